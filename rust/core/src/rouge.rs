//! ROUGE-N and ROUGE-L (Lin 2004). A row holds an item's scores, and the corpus takes their mean.

use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::error::Result;
use crate::lcs::Lcs;
use crate::ngram::{Matcher, check_orders, ngrams_in};
use crate::parallel::Workers;
use crate::rows::Rows;
use crate::vocabulary::Vocabulary;

/// The recall of n-grams, pooled over an item's references.
#[derive(Debug, Clone)]
pub struct RougeN {
    order: usize,
}

impl RougeN {
    pub fn new(order: usize) -> Result<Self> {
        check_orders(order)?;
        Ok(Self { order })
    }

    /// Calls `each` for every reference, with its matched n-grams and all its n-grams.
    fn overlaps(
        &self,
        matcher: &mut Matcher,
        batch: Batch<'_>,
        pair: Pair,
        workers: Workers<'_>,
        mut each: impl FnMut(usize, usize),
    ) -> Result<()> {
        matcher.load(batch.candidates.words().get(pair.candidate));
        for reference in batch.references.words().range(pair.references) {
            let (own, found) = matcher.count(reference, workers)?;
            let slots = (self.order - 1..own.len()).step_by(self.order);
            let matched: u32 = slots.map(|slot| own[slot].min(found[slot])).sum();
            each(matched as usize, ngrams_in(reference.len(), self.order));
        }
        Ok(())
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let fill = |matcher: &mut Matcher, pair, row: &mut [f64]| {
            let (mut matched, mut total) = (0, 0);
            self.overlaps(matcher, batch, pair, workers, |found, all| {
                (matched, total) = (matched + found, total + all);
            })?;
            row[0] = matched as f64 / total.max(1) as f64;
            Ok(())
        };
        batch.rows(1, LIGHT_TASK, workers, || Matcher::new(self.order), fill)
    }

    /// For each reference of one candidate, its matched n-grams and all its n-grams.
    pub fn explain(&self, batch: Batch<'_>, candidate: usize) -> Result<Vec<(usize, usize)>> {
        let (mut matcher, mut counts) = (Matcher::new(self.order), Vec::new());
        let keep = |matched, total| counts.push((matched, total));
        let pair = batch.pair(candidate);
        self.overlaps(&mut matcher, batch, pair, Workers::new(1), keep)?;
        Ok(counts)
    }
}

/// How an item's references give one precision and one recall.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum References {
    /// The best precision and the best recall, which may come from different references.
    Separate,
    /// Both from the reference with the best F-score; of equals, the first.
    Best,
}

/// The F-score of the longest common subsequence. A row is F, precision, recall.
#[derive(Debug, Clone)]
pub struct RougeL {
    pub beta: f64,
    pub references: References,
}

/// pycocoevalcap sees an empty caption as one empty word, so two of them match.
fn never_empty(sentence: &[u32]) -> &[u32] {
    if sentence.is_empty() {
        &[Vocabulary::EMPTY]
    } else {
        sentence
    }
}

impl RougeL {
    pub const WIDTH: usize = 3;

    fn f_score(&self, precision: f64, recall: f64) -> f64 {
        if precision == 0.0 || recall == 0.0 {
            return 0.0;
        }
        let weight = self.beta * self.beta;
        (1.0 + weight) * precision * recall / (recall + weight * precision)
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let fill = |lcs: &mut Lcs, pair: Pair, row: &mut [f64]| {
            let candidate = never_empty(batch.candidates.sentence(pair.candidate));
            let references = (batch.references.tokens().range(pair.references)).map(never_empty);
            let lengths = lcs.lengths(candidate, references.clone(), workers)?;
            let mut best = (0.0, 0.0);
            for (&common, reference) in lengths.iter().zip(references) {
                let precision = common as f64 / candidate.len() as f64;
                let recall = common as f64 / reference.len() as f64;
                if self.references == References::Separate {
                    best = (precision.max(best.0), recall.max(best.1));
                } else if self.f_score(precision, recall) > self.f_score(best.0, best.1) {
                    best = (precision, recall);
                }
            }
            row.copy_from_slice(&[self.f_score(best.0, best.1), best.0, best.1]);
            Ok(())
        };
        batch.rows(Self::WIDTH, LIGHT_TASK, workers, Lcs::default, fill)
    }

    /// For each reference of one candidate, a longest common subsequence as pairs of positions.
    pub fn explain(&self, batch: Batch<'_>, candidate: usize) -> Result<Vec<Vec<(usize, usize)>>> {
        let mut lcs = Lcs::default();
        let sentence = never_empty(batch.candidates.sentence(candidate));
        (batch.references.tokens())
            .range(batch.pair(candidate).references)
            .map(|reference| lcs.pairs(sentence, never_empty(reference)))
            .collect()
    }
}
