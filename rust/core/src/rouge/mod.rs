//! ROUGE-N and ROUGE-L (Lin 2004). A row holds an item's scores, and the corpus takes their mean.

mod common;
mod summary;

use self::common::CommonNgrams;
use self::summary::union_of_lines;
use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::corpus::Corpus;
use crate::error::Result;
use crate::lcs::Lcs;
use crate::ngram::{check_orders, ngrams_in};
use crate::parallel::Workers;
use crate::rows::Rows;
use crate::vocabulary::Vocabulary;

/// How an item's references give one precision and one recall.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum References {
    /// The best precision and the best recall, which may come from different references.
    Separate,
    /// Both from the reference with the best F-score; of equals, the first.
    Best,
    /// Both from the counts of all references, added up.
    Pooled,
}

/// How overlaps with the references become a row: F-score, precision, recall.
#[derive(Debug, Clone, Copy)]
pub struct Measure {
    /// How many times more recall counts than precision. With infinity, F is the recall.
    pub beta: f64,
    pub references: References,
}

/// The units that a candidate and a reference share, the candidate's, and the reference's.
type Overlap = [usize; 3];

impl Measure {
    pub const WIDTH: usize = 3;

    fn row(&self, precision: f64, recall: f64) -> [f64; Self::WIDTH] {
        let weight = self.beta * self.beta;
        let f_score = if recall == 0.0 || weight.is_infinite() {
            recall
        } else {
            (1.0 + weight) * precision * recall / (recall + weight * precision)
        };
        [f_score, precision, recall]
    }

    #[inline]
    fn combine(&self, overlaps: impl Iterator<Item = Overlap>) -> [f64; Self::WIDTH] {
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let shares = |[common, own, other]: Overlap| (share(common, own), share(common, other));
        let (precision, recall) = match self.references {
            References::Separate => {
                (overlaps.map(shares)).fold((0.0, 0.0), |a, b| (b.0.max(a.0), b.1.max(a.1)))
            }
            References::Pooled => {
                shares(overlaps.fold([0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]))
            }
            References::Best => {
                let rows = overlaps.map(shares).map(|(p, r)| self.row(p, r));
                return rows.fold([0.0; 3], |a, b| if b[0] > a[0] { b } else { a });
            }
        };
        self.row(precision, recall)
    }
}

/// The overlap of n-grams.
#[derive(Debug, Clone)]
pub struct RougeN {
    order: usize,
    measure: Measure,
}

impl RougeN {
    pub fn new(order: usize, measure: Measure) -> Result<Self> {
        check_orders(order)?;
        Ok(Self { order, measure })
    }

    #[inline]
    fn overlaps<'a>(
        &self,
        common: &'a mut CommonNgrams,
        batch: Batch<'a>,
        pair: Pair,
        workers: Workers<'_>,
    ) -> Result<impl Iterator<Item = Overlap> + use<'a>> {
        let candidate = batch.candidates.words().get(pair.candidate);
        let references = batch.references.words().range(pair.references);
        let counts = common.counts(candidate, references.clone(), workers)?;
        let order = self.order;
        let all = move |sentence: &[u32]| ngrams_in(sentence.len(), order);
        Ok((counts.iter().zip(references)).map(move |(&n, other)| [n, all(candidate), all(other)]))
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let fill = |common: &mut CommonNgrams, pair, row: &mut [f64]| {
            let overlaps = self.overlaps(common, batch, pair, workers)?;
            row.copy_from_slice(&self.measure.combine(overlaps));
            Ok(())
        };
        let scratch = || CommonNgrams::new(self.order);
        batch.rows(Measure::WIDTH, LIGHT_TASK, workers, scratch, fill)
    }

    /// For each reference of one candidate, its matched n-grams and all its n-grams.
    pub fn explain(&self, batch: Batch<'_>, candidate: usize) -> Result<Vec<(usize, usize)>> {
        let mut common = CommonNgrams::new(self.order);
        let overlaps = self.overlaps(&mut common, batch, batch.pair(candidate), Workers::new(1))?;
        Ok(overlaps.map(|[matched, _, all]| (matched, all)).collect())
    }
}

/// What a caption is a sequence of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Units {
    /// Tokens. As in pycocoevalcap, an empty caption is one empty token, so two of them match.
    Tokens,
    Words,
    /// Sentences, which end at a line-feed token: Lin's summary-level LCS.
    Lines,
}

/// The longest common subsequence.
#[derive(Debug, Clone)]
pub struct RougeL {
    pub measure: Measure,
    pub units: Units,
}

impl RougeL {
    #[inline]
    fn sequence<'a>(&self, corpus: &'a Corpus, sentence: usize) -> &'a [u32] {
        match (self.units, corpus.sentence(sentence)) {
            (Units::Words, _) => corpus.words().get(sentence),
            (Units::Tokens, []) => &[Vocabulary::EMPTY],
            (_, tokens) => tokens,
        }
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let line_end = self.line_end(batch);
        let fill = |lcs: &mut Lcs, pair: Pair, row: &mut [f64]| {
            let candidate = self.sequence(batch.candidates, pair.candidate);
            let references = pair.references.map(|n| self.sequence(batch.references, n));
            let broken =
                |end| candidate.contains(end) || references.clone().any(|r| r.contains(end));
            let scores = if let Some(&end) = line_end.as_ref().filter(|&end| broken(end)) {
                let len = |tokens: &[u32]| tokens.iter().filter(|&&id| id != end).count();
                let overlaps = references.map(|reference| {
                    let common = union_of_lines(lcs, candidate, reference, end, workers)?;
                    Ok([common.len(), len(candidate), len(reference)])
                });
                (self.measure).combine(overlaps.collect::<Result<Vec<_>>>()?.into_iter())
            } else {
                let lengths = lcs.lengths(candidate, references.clone(), workers)?;
                let overlaps = lengths.iter().zip(references);
                (self.measure)
                    .combine(overlaps.map(|(&n, other)| [n, candidate.len(), other.len()]))
            };
            row.copy_from_slice(&scores);
            Ok(())
        };
        batch.rows(Measure::WIDTH, LIGHT_TASK, workers, Lcs::default, fill)
    }

    /// For each reference of one candidate, what it shares with it as pairs of positions.
    pub fn explain(&self, batch: Batch<'_>, candidate: usize) -> Result<Vec<Vec<(usize, usize)>>> {
        let mut lcs = Lcs::default();
        let sentence = self.sequence(batch.candidates, candidate);
        (batch.pair(candidate).references)
            .map(|n| self.sequence(batch.references, n))
            .map(|reference| match self.line_end(batch) {
                Some(end) => union_of_lines(&mut lcs, sentence, reference, end, Workers::new(1)),
                None => lcs.pairs(sentence, reference),
            })
            .collect()
    }

    fn line_end(&self, batch: Batch<'_>) -> Option<u32> {
        let vocabulary = batch.candidates.vocabulary();
        vocabulary.find("\n").filter(|_| self.units == Units::Lines)
    }
}
