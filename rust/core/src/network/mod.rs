//! The tagger and dependency parser behind SPICE: stacked BiLSTMs with a biaffine arc scorer
//! (Dozat and Manning 2017), trained by `training/` to imitate the Java tool's parser.

mod eisner;
mod forward;
mod kernel;
mod weights;

use forward::{Batch, Scratch};
use pulp::Arch;
pub use weights::{Arrays, Network};

use crate::{Error, Result, Workers};

/// A word's rows in the embedding table.
pub type Word = [u32; 4];

/// A word's tag, head and label. Heads count from 1 in the sentence, and 0 marks its root.
pub type Analysis = [u32; 3];

const START: Word = [1; 4];
const END: Word = [2; 4];

/// Decoding is cubic, so callers cut longer text into pieces.
pub const LONGEST_SENTENCE: usize = 160;

/// Enough sentences to pay for reading the weights, few enough to stay in the second cache.
const BATCH_SENTENCES: usize = 32;

impl Network {
    /// Parses `words`, which are sentences of the given `lengths` laid end to end.
    pub fn parse(
        &self,
        words: &[Word],
        lengths: &[usize],
        workers: Workers,
    ) -> Result<Vec<Analysis>> {
        let features = self.embedding.len() / self.embedding_width;
        if lengths
            .iter()
            .any(|length| !(1..=LONGEST_SENTENCE).contains(length))
            || lengths.iter().sum::<usize>() != words.len()
            || words
                .iter()
                .chain([&END])
                .flatten()
                .any(|&row| row as usize >= features)
        {
            return Err(Error::Input(format!(
                "the parser takes sentences of 1 to {LONGEST_SENTENCE} words, with features below {features}"
            )));
        }
        let mut end = 0;
        let spans = lengths.iter().map(|length| {
            end += length;
            end - length..end
        });
        let mut spans: Vec<_> = spans.collect();
        // Longest first, so that no thread is left with a long task at the end.
        spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
        let batches: Vec<_> = spans
            .chunk_by(|a, b| a.len() == b.len())
            .flat_map(|group| group.chunks(BATCH_SENTENCES))
            .collect();
        let trees = workers.map(batches.into_iter(), Scratch::default, |scratch, batch| {
            let sentences: Vec<_> = batch.iter().map(|span| &words[span.clone()]).collect();
            Ok(Arch::new().dispatch(Batch {
                network: self,
                sentences: &sentences,
                scratch,
            }))
        })?;
        let mut analyses = vec![Analysis::default(); words.len()];
        for (span, tree) in spans.into_iter().zip(trees.iter().flatten()) {
            analyses[span].copy_from_slice(tree);
        }
        Ok(analyses)
    }
}
