//! METEOR: version 1.5 (Denkowski and Lavie 2014) as its Java tool computes it, the first version
//! (Banerjee and Lavie 2005), and nltk's.

mod beam;
mod counts;
mod crossings;
mod described;
mod limits;
mod listing;
mod normalize;
pub mod staged;
mod universal;
mod words;

pub use counts::Pooled;
pub use universal::Prepared;
pub use words::{Match, Module, stem};

/// Tokens in one task: about a millisecond of work.
const TASK_TOKENS: usize = 1 << 12;

/// What a score is made of: it is `mean * (1 - penalty)`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Parts {
    pub precision: f64,
    pub recall: f64,
    pub mean: f64,
    pub penalty: f64,
}

impl Parts {
    pub fn score(&self) -> f64 {
        self.mean * (1.0 - self.penalty)
    }
}

/// How one candidate was scored against the best of its references.
#[derive(Debug, Clone, Default)]
pub struct Explanation {
    /// The place of that reference among the item's.
    pub reference: usize,
    /// The words of the candidate and of that reference.
    pub words: [Vec<String>; 2],
    /// The matches, one list for each chunk.
    pub chunks: Vec<Vec<Match>>,
    pub parts: Parts,
}

impl Explanation {
    fn new(reference: usize, words: [Vec<String>; 2], alignment: &[Match], parts: Parts) -> Self {
        let mut chunks: Vec<_> = alignment.chunk_by(Match::adjoins).map(Vec::from).collect();
        chunks.sort_unstable_by_key(|chunk| chunk[0].i);
        Self {
            reference,
            words,
            chunks,
            parts,
        }
    }
}
