//! The kernels of capscore. Nothing here knows of Python.
//!
//! Captions become a [`Corpus`] (`encode`). A metric turns a [`Batch`] of candidates and references
//! into [`Rows`] of statistics, and its [`Formula`] turns rows, or their [`Totals`], into scores.

pub mod agreement;
pub mod batch;
pub mod bleu;
pub mod boxes;
pub mod captions;
pub mod chart;
pub mod cider;
pub mod columns;
pub mod corpus;
pub mod encode;
pub mod error;
pub mod frequencies;
mod interner;
pub mod json;
pub mod lcs;
pub mod lexicon;
pub mod masks;
pub mod meteor;
pub mod network;
pub mod ngram;
pub mod parallel;
pub mod resample;
pub mod rouge;
pub mod rows;
pub mod spice;
mod split;
pub mod summed;
pub mod text;
pub mod vocabulary;

pub use batch::{Batch, Pair};
pub use corpus::{Corpus, Sentences};
pub use error::{Error, Result};
pub use parallel::Workers;
pub use rows::{Formula, Rows, Totals};
pub use vocabulary::Vocabulary;
