//! The one module that starts threads.
//!
//! Threads live for one call. There is no pool, so a forked child inherits nothing that could
//! hang it, and results come back in input order, so they never depend on the number of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::error::{Error, Result};

/// How many threads a call may use, and how it learns that it should stop.
#[derive(Clone, Copy)]
pub struct Workers<'a> {
    threads: usize,
    interrupted: &'a (dyn Fn() -> bool + Sync),
}

impl Workers<'static> {
    /// Workers that are never interrupted.
    pub fn new(threads: usize) -> Self {
        Workers::interruptible(threads, &|| false)
    }
}

impl<'a> Workers<'a> {
    /// `interrupted` is asked between tasks, on any thread, so it must be cheap.
    pub fn interruptible(threads: usize, interrupted: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let threads = threads.max(1);
        Self {
            threads,
            interrupted,
        }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Fails if the caller asked for a stop. Long loops call this every few milliseconds.
    pub fn check(&self) -> Result<()> {
        if (self.interrupted)() {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    /// Runs `work` on every task and returns the results in order, or the earliest task's error.
    ///
    /// Each thread makes one `scratch` value. A single task runs on the calling thread.
    pub fn map<Task: Send, Scratch, Output: Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        scratch: impl Fn() -> Scratch + Sync,
        work: impl Fn(&mut Scratch, Task) -> Result<Output> + Sync,
    ) -> Result<Vec<Output>> {
        let helpers = self.threads.min(tasks.len()).saturating_sub(1);
        let queue = Mutex::new(tasks.enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let failed = AtomicBool::new(false);
        let drain = || {
            let (mut scratch, mut done) = (scratch(), Vec::new());
            while !failed.load(Ordering::Relaxed) {
                let Some((place, task)) = next() else { break };
                let outcome = self.check().and_then(|()| work(&mut scratch, task));
                failed.fetch_or(outcome.is_err(), Ordering::Relaxed);
                done.push((place, outcome));
            }
            done
        };
        let mut done = thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let started: Vec<_> = (0..helpers)
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, drain).ok())
                .collect();
            let mut done = drain();
            for helper in started {
                match helper.join() {
                    Ok(share) => done.extend(share),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            done
        });
        done.sort_unstable_by_key(|&(place, _)| place);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

/// Cuts `0..len` into ranges of at most `size`.
pub fn blocks(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}
