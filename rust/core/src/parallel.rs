//! The one module that starts threads.
//!
//! Threads live for one call. There is no pool, so a forked child inherits nothing that could
//! hang it, and results come back in input order, so they never depend on the number of threads.

use std::iter::repeat_n;
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::error::{Error, Result};

/// How often the calling thread looks for a stop while it waits for the others.
const PATIENCE: Duration = Duration::from_millis(20);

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

    /// The same workers with no more than `threads`: one, for use inside a task.
    pub fn at_most(&self, threads: usize) -> Self {
        Self::interruptible(self.threads.min(threads), self.interrupted)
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
        let mut done = if helpers == 0 {
            drain()
        } else {
            self.share(helpers, drain)
        };
        done.sort_unstable_by_key(|&(place, _)| place);
        done.into_iter().map(|(_, outcome)| outcome).collect()
    }

    /// Runs `drain` here and on `helpers` other threads, and joins what they return.
    fn share<T: Send>(&self, helpers: usize, drain: impl Fn() -> Vec<T> + Sync) -> Vec<T> {
        thread::scope(|scope| {
            // Nothing is sent: the channel closes when the last helper ends.
            let (working, ended) = mpsc::channel::<()>();
            let start = |working| {
                let help = || {
                    let _until_done = working;
                    drain()
                };
                // If the system refuses a thread, the others do its share.
                thread::Builder::new().spawn_scoped(scope, help).ok()
            };
            let started: Vec<_> = repeat_n(working, helpers).filter_map(start).collect();
            let mut done = drain();
            // Only this thread may be able to see a signal, so it keeps asking for the others.
            while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                (self.interrupted)();
            }
            for helper in started {
                done.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            done
        })
    }
}

/// Cuts `0..len` into ranges of at most `size`.
pub fn blocks(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    (0..len)
        .step_by(size)
        .map(move |start| start..len.min(start + size))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::time::Instant;

    use super::*;

    #[test]
    fn a_stop_that_only_the_idle_caller_can_see_reaches_the_others() {
        let caller = thread::current().id();
        let (signalled, seen) = (AtomicBool::new(false), AtomicBool::new(false));
        let interrupted = || {
            if thread::current().id() == caller && signalled.load(Ordering::SeqCst) {
                seen.store(true, Ordering::SeqCst);
            }
            seen.load(Ordering::SeqCst)
        };
        let workers = Workers::interruptible(2, &interrupted);
        let (both, start) = (Barrier::new(2), Instant::now());
        let work = |(): &mut (), _| {
            both.wait();
            signalled.store(true, Ordering::SeqCst);
            while thread::current().id() != caller && start.elapsed().as_secs() < 10 {
                workers.check()?;
                thread::yield_now();
            }
            Ok(())
        };
        assert_eq!(workers.map(0..2, || (), work), Err(Error::Interrupted));
    }
}
