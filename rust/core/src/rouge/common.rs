//! How many n-grams of one order two sentences have in common, repeats included.

use crate::error::Result;
use crate::masks::{PositionMasks, WIDTH};
use crate::ngram::{MAX_ORDER, Matcher, ngrams_in};
use crate::parallel::Workers;

/// Masks take a pass for every `WIDTH` words, so beyond this the matcher's trie is faster.
const LONGEST_FOR_MASKS: usize = 6 * WIDTH;

/// Only the total is wanted, so there is no need to count each n-gram: every n-gram of the other
/// sentence takes the first equal one that is still free, and the taken ones are counted.
pub struct CommonNgrams {
    order: usize,
    masks: PositionMasks,
    matcher: Option<Box<Matcher>>,
    /// For each word of the other sentences, whether the n-gram that ends there has a partner.
    paired: Vec<bool>,
    counts: Vec<usize>,
}

impl CommonNgrams {
    pub fn new(order: usize) -> Self {
        Self {
            order,
            masks: PositionMasks::default(),
            matcher: None,
            paired: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// What `sentence` has in common with each of `others`.
    #[inline]
    pub fn counts<'a>(
        &mut self,
        sentence: &[u32],
        others: impl ExactSizeIterator<Item = &'a [u32]> + Clone,
        workers: Workers<'_>,
    ) -> Result<&[usize]> {
        let order = self.order;
        self.counts.clear();
        self.counts.resize(others.len(), 0);
        if sentence.len() > LONGEST_FOR_MASKS {
            let matcher = (self.matcher).get_or_insert_with(|| Box::new(Matcher::new(order)));
            matcher.load(sentence);
            for (count, other) in self.counts.iter_mut().zip(others) {
                let (own, found) = matcher.count(other, workers)?;
                let slots = (order - 1..own.len()).step_by(order);
                *count = slots.map(|slot| own[slot].min(found[slot]) as usize).sum();
            }
            return Ok(&self.counts);
        }
        self.paired.clear();
        (self.paired).resize(others.clone().map(<[u32]>::len).sum(), false);
        // Blocks overlap so that each n-gram lies in exactly one.
        for start in (0..ngrams_in(sentence.len(), order)).step_by(ngrams_in(WIDTH, order)) {
            (self.masks).load(&sentence[start..sentence.len().min(start + WIDTH)]);
            let mut rest = self.paired.as_mut_slice();
            for (count, other) in self.counts.iter_mut().zip(others.clone()) {
                let paired;
                (paired, rest) = rest.split_at_mut(other.len());
                // With a constant, the usual orders are kept in registers.
                *count += match order {
                    1 => take(&self.masks, other, paired, &mut [0; 1]),
                    2 => take(&self.masks, other, paired, &mut [0; 2]),
                    _ => take(&self.masks, other, paired, &mut [0; MAX_ORDER][..order]),
                };
            }
        }
        Ok(&self.counts)
    }
}

/// Pairs the n-grams of `other` with the loaded ones. `ends` has a zero for each order.
#[inline(always)]
fn take(masks: &PositionMasks, other: &[u32], paired: &mut [bool], ends: &mut [u64]) -> usize {
    let mut free = u64::MAX;
    for (&word, paired) in other.iter().zip(paired) {
        let here = masks.of(word);
        for order in (1..ends.len()).rev() {
            ends[order] = ends[order - 1] << 1 & here;
        }
        ends[0] = here;
        let open = ends[ends.len() - 1] & u64::from(*paired).wrapping_sub(1) & free;
        free ^= open & open.wrapping_neg();
        *paired |= open != 0;
    }
    free.count_zeros() as usize
}
