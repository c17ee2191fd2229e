//! Calling the core: without the GIL, open to Ctrl-C, with errors translated in one place.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::Instant;

use capscore_core::{Error, Result, Workers};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

pyo3::import_exception!(capscore.errors, InputError);
pyo3::import_exception!(capscore.errors, ItemError);
pyo3::import_exception!(capscore.errors, ResourceError);

/// Looking for signals takes the GIL, which can mean a wait of several milliseconds.
const MILLISECONDS_BETWEEN_SIGNAL_CHECKS: u64 = 100;
/// A tiny call ends within so many checks, and reading the clock would be much of its time.
const UNTIMED_CHECKS: u64 = 4;

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Item { index, problem } => ItemError::new_err((index, problem)),
        Error::Input(message) => InputError::new_err(message),
        Error::Stored(message) => ResourceError::new_err(message),
    }
}

/// Runs `work` detached from the interpreter. An exception from a signal handler stops it.
pub fn detached<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce(Workers<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let (caller, start) = (thread::current().id(), OnceLock::new());
    let checks = AtomicU64::new(0);
    let due = AtomicU64::new(MILLISECONDS_BETWEEN_SIGNAL_CHECKS);
    let raised = Mutex::new(None);
    let slot = || raised.lock().unwrap_or_else(PoisonError::into_inner);
    let interrupted = || {
        if start.get().is_none() && checks.fetch_add(1, Ordering::Relaxed) < UNTIMED_CHECKS {
            return false;
        }
        let now = start.get_or_init(Instant::now).elapsed().as_millis() as u64;
        if now >= due.load(Ordering::Relaxed) && thread::current().id() == caller {
            due.store(now + MILLISECONDS_BETWEEN_SIGNAL_CHECKS, Ordering::Relaxed);
            if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
                *slot() = Some(error);
            }
        }
        slot().is_some()
    };
    let outcome = py.detach(|| work(Workers::interruptible(threads, &interrupted)));
    let signal = slot().take();
    signal.map_or_else(|| outcome.map_err(to_python), Err)
}

/// The value that a name stands for, or an error that lists the names.
pub fn choice<T: Copy>(option: &str, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(known, _)| *known).collect();
        let names = names.join(", ");
        InputError::new_err(format!(
            "{option} cannot be {name:?}. Choose from: {names}."
        ))
    })
}
