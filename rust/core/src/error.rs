//! What can go wrong in the kernels. The bindings map each kind to one Python exception.

#[derive(Debug, thiserror::Error, PartialEq, Eq, Clone)]
pub enum Error {
    /// The caller asked for a stop, as Ctrl-C does.
    #[error("interrupted")]
    Interrupted,
    /// One item cannot be scored. The caller knows its id and puts that before `problem`.
    #[error("item {index}: {problem}")]
    Item { index: usize, problem: String },
    /// An argument is out of range, or the input is too large as a whole.
    #[error("{0}")]
    Input(String),
    /// A stored file is unreadable, damaged or of another version.
    #[error("{0}")]
    Stored(String),
}

pub type Result<T> = std::result::Result<T, Error>;
