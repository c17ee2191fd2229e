//! BLEU (Papineni, Roukos, Ward and Zhu 2002).
//!
//! A row holds the candidate's length, the reference length, the clipped matches of each order,
//! and the candidate's n-grams of each order.

use std::array::from_fn;

use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::error::Result;
use crate::masks::{PositionMasks, WIDTH};
use crate::ngram::{Matcher, check_orders, ngrams_in};
use crate::parallel::Workers;
use crate::rows::{Formula, Rows};

/// Which of an item's references sets the brevity penalty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReferenceLength {
    /// The nearest to the candidate's; of two, the shorter.
    Closest,
    Shortest,
    Average,
}

/// `Floor`, `Add` and `Halving` are methods 1 to 3 of Chen and Cherry (2014). As in nltk and
/// sacreBLEU, they leave the score 0 where not one word matches.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Smoothing {
    /// An order without a match gives 0.
    None,
    /// pycocoevalcap's: 1e-15 is added to every numerator and 1e-9 to every denominator.
    Tiny,
    /// This number stands for a count of 0.
    Floor(f64),
    /// This number is added to both counts, from bigrams up.
    Add(f64),
    /// 1/2, 1/4 and so on stand for the counts of 0.
    Halving,
    /// This number is added to both counts of every order, as in Hugging Face evaluate.
    AddToAll(f64),
}

/// What becomes of an order of which a candidate is too short to have any n-gram.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MissingOrders {
    /// It is counted like any other.
    Keep,
    /// An item's own score leaves it out, and the corpus score keeps it, as in sacreBLEU.
    Skip,
    /// The candidate is taken to have one such n-gram, unmatched, as in nltk.
    CountOne,
}

#[derive(Debug, Clone)]
pub struct Bleu {
    orders: usize,
    /// With weights there is one score. Without, one for each order, with equal weights up to it.
    weights: Option<Vec<f64>>,
    reference_length: ReferenceLength,
    smoothing: Smoothing,
    missing_orders: MissingOrders,
}

/// An n-gram of the candidate, how often it stands there, and how many of those are credited.
pub struct Credit<'a> {
    pub ngram: &'a [u32],
    pub count: u32,
    pub matched: u32,
}

/// The number of orders that nearly everyone counts.
const USUAL: usize = 4;

struct Scratch {
    masks: PositionMasks,
    matcher: Matcher,
    /// For each slot of the matcher, the largest count in any one reference.
    most: Vec<u32>,
}

impl Bleu {
    /// Where there are `weights`, their number is the highest order and `orders` is not used.
    pub fn new(
        orders: usize,
        weights: Option<Vec<f64>>,
        reference_length: ReferenceLength,
        smoothing: Smoothing,
    ) -> Result<Self> {
        let orders = weights.as_ref().map_or(orders, Vec::len);
        check_orders(orders)?;
        Ok(Self {
            orders,
            weights,
            reference_length,
            smoothing,
            missing_orders: MissingOrders::Keep,
        })
    }

    pub fn with_missing_orders(self, missing_orders: MissingOrders) -> Self {
        Self {
            missing_orders,
            ..self
        }
    }

    fn scratch(&self) -> Scratch {
        Scratch {
            masks: PositionMasks::default(),
            matcher: Matcher::new(self.orders),
            most: Vec::new(),
        }
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let least = usize::from(self.missing_orders == MissingOrders::CountOne);
        let fill = |scratch: &mut Scratch, pair: Pair, row: &mut [f64]| {
            let candidate = batch.candidates.words().get(pair.candidate);
            let references = batch.references.words().range(pair.references.clone());
            let len = candidate.len();
            row[0] = len as f64;
            row[1] = self.length_to_reach(len, references.clone().map(<[u32]>::len));
            let (matched, total) = row[2..].split_at_mut(self.orders);
            for (order, total) in total.iter_mut().enumerate() {
                *total = ngrams_in(len, order + 1).max(least) as f64;
            }
            if len <= WIDTH && self.orders <= USUAL {
                scratch.masks.load(candidate);
                matched.copy_from_slice(&credited(&scratch.masks, references)[..self.orders]);
                return Ok(());
            }
            scratch.clip(batch, &pair, workers)?;
            let own = scratch.matcher.own();
            for (order, matched) in matched.iter_mut().enumerate() {
                let slots = (order..own.len()).step_by(self.orders);
                *matched = slots
                    .map(|slot| own[slot].min(scratch.most[slot]))
                    .sum::<u32>()
                    .into();
            }
            Ok(())
        };
        batch.rows(self.width(), LIGHT_TASK, workers, || self.scratch(), fill)
    }

    /// The distinct n-grams of one candidate, with what each earned.
    pub fn explain<'a>(&self, batch: Batch<'a>, candidate: usize) -> Result<Vec<Credit<'a>>> {
        let mut scratch = self.scratch();
        scratch.clip(batch, &batch.pair(candidate), Workers::new(1))?;
        let sentence = batch.candidates.words().get(candidate);
        let slots = scratch.matcher.own().iter().zip(&scratch.most).enumerate();
        let credits = slots
            .filter(|(_, (count, _))| **count > 0)
            .map(|(slot, (&count, &most))| Credit {
                ngram: scratch.matcher.ngram(sentence, slot),
                count,
                matched: count.min(most),
            });
        Ok(credits.collect())
    }

    fn length_to_reach(&self, len: usize, lengths: impl ExactSizeIterator<Item = usize>) -> f64 {
        let count = lengths.len() as f64;
        match self.reference_length {
            ReferenceLength::Closest => {
                (lengths.min_by_key(|&other| (other.abs_diff(len), other))).unwrap_or(0) as f64
            }
            ReferenceLength::Shortest => lengths.min().unwrap_or(0) as f64,
            ReferenceLength::Average => lengths.sum::<usize>() as f64 / count,
        }
    }

    fn brevity_penalty(&self, len: f64, reference: f64) -> f64 {
        let ratio = match self.smoothing {
            Smoothing::Tiny => (len + 1e-15) / (reference + 1e-9),
            _ => len / reference,
        };
        if ratio < 1.0 {
            (1.0 - 1.0 / ratio).exp()
        } else {
            1.0
        }
    }

    /// Writes each order's precision, and returns how many orders have any n-grams.
    fn precisions(&self, matched: &[f64], total: &[f64], precisions: &mut [f64]) -> usize {
        let (mut half, mut present) = (1.0, 0);
        for (order, precision) in precisions.iter_mut().enumerate() {
            let (above, below) = (matched[order], total[order]);
            let (above, below) = match self.smoothing {
                Smoothing::Tiny => (above + 1e-15, below + 1e-9),
                Smoothing::AddToAll(k) => (above + k, below + k),
                _ if matched[0] == 0.0 => (0.0, below),
                Smoothing::Add(k) if order > 0 => (above + k, below + k),
                Smoothing::Floor(least) if above == 0.0 => (least, below),
                Smoothing::Halving if above == 0.0 => {
                    half /= 2.0;
                    (half, below)
                }
                _ => (above, below),
            };
            *precision = if below > 0.0 { above / below } else { 0.0 };
            present += usize::from(below > 0.0);
        }
        present
    }

    fn scores(&self, sums: &[f64], skip_missing: bool, scores: &mut [f64]) {
        let (matched, total) = sums[2..].split_at(self.orders);
        let (bleu, parts) = scores.split_at_mut(self.main_scores());
        let penalty = self.brevity_penalty(sums[0], sums[1]);
        parts[self.orders] = penalty;
        // Smoothing must not lift a candidate without words, even beside an empty reference.
        let penalty = if sums[0] == 0.0 { 0.0 } else { penalty };
        let present = self.precisions(matched, total, &mut parts[..self.orders]);
        let used = if skip_missing {
            present.max(1)
        } else {
            self.orders
        };
        let precisions = &parts[..used];
        if let Some(weights) = &self.weights {
            // The weight of skipped orders goes to the others.
            let kept: f64 = weights[..used].iter().sum();
            let scale = weights.iter().sum::<f64>() / kept;
            let factors = (precisions.iter().zip(weights)).map(|(p, w)| p.powf(w * scale));
            bleu[0] = if kept > 0.0 {
                factors.product::<f64>() * penalty
            } else {
                0.0
            };
            return;
        }
        let mut product = 1.0;
        for (order, score) in bleu.iter_mut().enumerate() {
            product *= precisions.get(order).unwrap_or(&1.0);
            *score = product.powf(1.0 / used.min(order + 1) as f64) * penalty;
        }
    }

    fn main_scores(&self) -> usize {
        self.weights.as_ref().map_or(self.orders, |_| 1)
    }
}

/// The clipped matches of a short candidate, found without counting.
///
/// Each n-gram of a reference takes the first equal one of the candidate that is still free. So the
/// reference that has it most often takes all that any other does.
#[inline]
fn credited<'a>(
    masks: &PositionMasks,
    references: impl Iterator<Item = &'a [u32]>,
) -> [f64; USUAL] {
    let mut taken = [0; USUAL];
    for reference in references {
        let (mut ends, mut free) = ([0; USUAL], [u64::MAX; USUAL]);
        for &word in reference {
            let here = masks.of(word);
            ends = from_fn(|order| {
                order
                    .checked_sub(1)
                    .map_or(here, |less| ends[less] << 1 & here)
            });
            for (free, ends) in free.iter_mut().zip(ends) {
                *free ^= ends & *free & (ends & *free).wrapping_neg();
            }
        }
        taken = from_fn(|order| taken[order] | !free[order]);
    }
    taken.map(|bits| bits.count_ones().into())
}

impl Scratch {
    #[inline]
    fn clip(&mut self, batch: Batch<'_>, pair: &Pair, workers: Workers<'_>) -> Result<()> {
        (self.matcher).load(batch.candidates.words().get(pair.candidate));
        self.most.clear();
        self.most.resize(self.matcher.own().len(), 0);
        for reference in batch.references.words().range(pair.references.clone()) {
            let (_, found) = self.matcher.count(reference, workers)?;
            (self.most.iter_mut().zip(found)).for_each(|(most, &count)| *most = count.max(*most));
        }
        Ok(())
    }
}

/// The scores are the BLEU values, the precision of each order, and the brevity penalty.
impl Formula for Bleu {
    fn width(&self) -> usize {
        2 + 2 * self.orders
    }

    fn outputs(&self) -> usize {
        self.main_scores() + self.orders + 1
    }

    fn corpus(&self, sums: &[f64], _count: f64, scores: &mut [f64]) {
        self.scores(sums, false, scores);
    }

    fn item(&self, row: &[f64], scores: &mut [f64]) {
        self.scores(row, self.missing_orders == MissingOrders::Skip, scores);
    }
}
