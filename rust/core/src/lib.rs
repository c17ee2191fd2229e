//! The kernels of capscore. Nothing here knows of Python.

pub mod error;
pub mod lexicon;
pub mod meteor;
pub mod parallel;
pub mod parser;
pub mod spice;

pub use error::{Error, Result};
pub use parallel::Workers;
