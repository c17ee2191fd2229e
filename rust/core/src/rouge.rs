//! ROUGE-N and ROUGE-L (Lin 2004). A row holds an item's scores, and the corpus takes their mean.

use hashbrown::HashMap;

use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::lcs::Lcs;
use crate::ngram::{Matcher, check_orders, ngrams_in};
use crate::parallel::Workers;
use crate::rows::Rows;
use crate::vocabulary::Vocabulary;

const MAX_LINE_PAIRS: usize = 10_000_000;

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
        let scratch = || (Matcher::new(self.order), Vec::new());
        let fill =
            |(matcher, overlaps): &mut (Matcher, Vec<Overlap>), pair: Pair, row: &mut [f64]| {
                let own = ngrams_in(
                    batch.candidates.words().get(pair.candidate).len(),
                    self.order,
                );
                self.overlaps(matcher, batch, pair, workers, |common, other| {
                    overlaps.push([common, own, other]);
                })?;
                row.copy_from_slice(&self.measure.combine(overlaps.drain(..)));
                Ok(())
            };
        batch.rows(Measure::WIDTH, LIGHT_TASK, workers, scratch, fill)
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

/// The lines of a caption that are not empty, each with the position where it starts.
fn lines(tokens: &[u32], end: u32) -> impl Iterator<Item = (usize, &[u32])> {
    let mut next = 0;
    let placed = tokens.split(move |&id| id == end).map(move |line| {
        next += line.len() + 1;
        (next - line.len() - 1, line)
    });
    placed.filter(|(_, line)| !line.is_empty())
}

/// The reference's words that are in the LCS of their line with some line of the candidate, as
/// positions in the candidate and the reference. No word counts more often than the candidate has
/// it. Which LCS is taken among equals changes the union; `Lcs::pairs` takes rouge-score's.
fn union_of_lines(
    lcs: &mut Lcs,
    candidate: &[u32],
    reference: &[u32],
    end: u32,
    workers: Workers<'_>,
) -> Result<Vec<(usize, usize)>> {
    let own_lines: Vec<_> = lines(candidate, end).collect();
    let (ours, theirs) = (own_lines.len(), lines(reference, end).count());
    if ours * theirs > MAX_LINE_PAIRS {
        return Err(Error::Input(format!(
            "texts of {ours} and {theirs} lines are too long for ROUGE-Lsum: the limit is \
             {MAX_LINE_PAIRS} pairs of lines"
        )));
    }
    let mut partners = vec![None; reference.len()];
    for (start, line) in lines(reference, end) {
        workers.check()?;
        for &(own_start, own) in &own_lines {
            for (theirs, ours) in lcs.pairs(line, own)? {
                partners[start + theirs].get_or_insert(own_start + ours);
            }
        }
    }
    let mut unused: HashMap<u32, usize> = HashMap::with_capacity(candidate.len());
    (candidate.iter()).for_each(|&id| *unused.entry(id).or_default() += 1);
    let credited = partners.iter().enumerate().filter_map(|(theirs, &ours)| {
        let (ours, left) = (ours?, unused.get_mut(&reference[theirs])?);
        *left = left.checked_sub(1)?;
        Some((ours, theirs))
    });
    Ok(credited.collect())
}
