//! BLEU (Papineni, Roukos, Ward and Zhu 2002).
//!
//! A row holds the candidate's length, the reference length, the clipped matches of each order,
//! and the candidate's n-grams of each order.

use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::error::Result;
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Smoothing {
    /// An order without a match gives 0.
    None,
    /// pycocoevalcap's: 1e-15 is added to every numerator and 1e-9 to every denominator.
    Tiny,
}

#[derive(Debug, Clone)]
pub struct Bleu {
    orders: usize,
    /// With weights there is one score. Without, one for each order, with equal weights up to it.
    weights: Option<Vec<f64>>,
    reference_length: ReferenceLength,
    smoothing: Smoothing,
}

/// An n-gram of the candidate, how often it stands there, and how many of those are credited.
pub struct Credit<'a> {
    pub ngram: &'a [u32],
    pub count: u32,
    pub matched: u32,
}

struct Scratch {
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
        })
    }

    fn scratch(&self) -> Scratch {
        let (matcher, most) = (Matcher::new(self.orders), Vec::new());
        Scratch { matcher, most }
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let fill = |scratch: &mut Scratch, pair: Pair, row: &mut [f64]| {
            scratch.clip(batch, &pair, workers)?;
            let len = batch.candidates.words().get(pair.candidate).len();
            let references = batch.references.words().range(pair.references);
            row[0] = len as f64;
            row[1] = self.length_to_reach(len, references.map(<[u32]>::len));
            let own = scratch.matcher.own();
            for order in 0..self.orders {
                let slots = (order..own.len()).step_by(self.orders);
                let matched: u32 = slots.map(|slot| own[slot].min(scratch.most[slot])).sum();
                row[2 + order] = f64::from(matched);
                row[2 + self.orders + order] = ngrams_in(len, order + 1) as f64;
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

    fn ratio(&self, above: f64, below: f64) -> f64 {
        match self.smoothing {
            Smoothing::Tiny => (above + 1e-15) / (below + 1e-9),
            Smoothing::None if above == 0.0 => 0.0,
            Smoothing::None => above / below,
        }
    }

    fn main_scores(&self) -> usize {
        self.weights.as_ref().map_or(self.orders, |_| 1)
    }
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
        let (matched, total) = sums[2..].split_at(self.orders);
        let (bleu, parts) = scores.split_at_mut(self.main_scores());
        let ratio = self.ratio(sums[0], sums[1]);
        let penalty = if ratio < 1.0 {
            (1.0 - 1.0 / ratio).exp()
        } else {
            1.0
        };
        parts[self.orders] = penalty;
        let precisions = &mut parts[..self.orders];
        for (order, precision) in precisions.iter_mut().enumerate() {
            *precision = self.ratio(matched[order], total[order]);
        }
        if let Some(weights) = &self.weights {
            let factors = precisions.iter().zip(weights).map(|(p, &w)| p.powf(w));
            bleu[0] = factors.product::<f64>() * penalty;
            return;
        }
        let mut product = 1.0;
        for (order, (score, precision)) in bleu.iter_mut().zip(precisions).enumerate() {
            product *= *precision;
            *score = product.powf(1.0 / (order + 1) as f64) * penalty;
        }
    }
}
