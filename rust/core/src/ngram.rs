//! Counting one sentence's n-grams in other sentences, for BLEU, ROUGE-N and CIDEr.

use std::array::from_fn;
use std::hint::select_unpredictable;

use hashbrown::HashMap;

use crate::error::{Error, Result};
use crate::masks::{PositionMasks, WIDTH};
use crate::parallel::Workers;

pub const MAX_ORDER: usize = 32;

/// Fails unless n-grams of up to `orders` words can be counted.
pub fn check_orders(orders: usize) -> Result<()> {
    if !(1..=MAX_ORDER).contains(&orders) {
        return Err(Error::Input(format!(
            "the n-gram order must be from 1 to {MAX_ORDER}, not {orders}"
        )));
    }
    Ok(())
}

/// The number of n-grams of `order` words in a sentence of `len` words.
#[inline]
pub fn ngrams_in(len: usize, order: usize) -> usize {
    (len + 1).saturating_sub(order)
}

/// The n-grams of one sentence, ready to be counted in others.
///
/// Counts come as a table with one *slot* for each position and order, `end * orders + order - 1`.
/// An n-gram is counted in the slot of its first occurrence, and the other slots stay 0.
///
/// Up to 256 words need no hashing: the positions where an n-gram ends are those of its last word,
/// ANDed with those of its prefix moved on by one. Longer sentences go into a trie.
pub struct Matcher {
    orders: usize,
    len: usize,
    /// For each block of `WIDTH` words.
    masks: Vec<PositionMasks>,
    /// From the slot of a prefix (or `ROOT`) and a word to the slot of both together.
    trie: HashMap<u64, u32>,
    own: Vec<u32>,
    found: Vec<u32>,
}

const ROOT: u32 = u32::MAX;
const MOST_BLOCKS: usize = 4;

fn edge(prefix: u32, word: u32) -> u64 {
    u64::from(prefix) << 32 | u64::from(word)
}

impl Matcher {
    /// A matcher of 1-grams to `orders`-grams; see `check_orders`.
    pub fn new(orders: usize) -> Self {
        assert!(check_orders(orders).is_ok());
        Self {
            orders,
            len: 0,
            masks: Vec::new(),
            trie: HashMap::new(),
            own: Vec::new(),
            found: Vec::new(),
        }
    }

    pub fn load(&mut self, sentence: &[u32]) {
        self.len = sentence.len();
        let blocks = self.blocks();
        if blocks <= MOST_BLOCKS {
            if self.masks.len() < blocks {
                self.masks.resize_with(blocks, PositionMasks::default);
            }
            let mut parts = sentence.chunks(WIDTH);
            for masks in &mut self.masks[..blocks] {
                masks.load(parts.next().unwrap_or_default());
            }
        } else {
            self.trie.clear();
            // Clearing takes time by capacity, which one huge sentence must not leave behind.
            self.trie.shrink_to(8 * self.len * self.orders);
            for start in 0..self.len {
                let mut prefix = ROOT;
                for (order, &word) in sentence[start..].iter().take(self.orders).enumerate() {
                    let slot = ((start + order) * self.orders + order) as u32;
                    prefix = *self.trie.entry(edge(prefix, word)).or_insert(slot);
                }
            }
        }
        self.fill(sentence);
        std::mem::swap(&mut self.own, &mut self.found);
    }

    #[inline]
    fn blocks(&self) -> usize {
        self.len.div_ceil(WIDTH).max(1)
    }

    /// How often each n-gram occurs in the loaded sentence.
    #[inline]
    pub fn own(&self) -> &[u32] {
        &self.own[..self.len * self.orders]
    }

    /// How often each n-gram occurs in the loaded sentence, and how often in `other`.
    #[inline]
    pub fn count(&mut self, other: &[u32], workers: Workers<'_>) -> Result<(&[u32], &[u32])> {
        if self.len > 16 * WIDTH {
            workers.check()?;
        }
        self.fill(other);
        Ok((self.own(), &self.found[..self.len * self.orders]))
    }

    /// The n-gram that a slot stands for, within the loaded `sentence`.
    pub fn ngram<'s>(&self, sentence: &'s [u32], slot: usize) -> &'s [u32] {
        let end = slot / self.orders;
        &sentence[end - slot % self.orders..=end]
    }

    #[inline]
    fn fill(&mut self, other: &[u32]) {
        // One more row takes the n-grams that match nothing, so that counting needs no branch.
        self.found.clear();
        self.found.resize((self.len + 1) * self.orders, 0);
        match self.blocks() {
            1 => self.fill_by_masks::<1>(other),
            2 => self.fill_by_masks::<2>(other),
            3 => self.fill_by_masks::<3>(other),
            MOST_BLOCKS => self.fill_by_masks::<MOST_BLOCKS>(other),
            _ => self.fill_by_trie(other),
        }
    }

    fn fill_by_masks<const BLOCKS: usize>(&mut self, other: &[u32]) {
        match self.orders {
            // With a constant, the usual case is unrolled and kept in registers.
            4 => self.follow(other, &mut [[0; BLOCKS]; 4]),
            orders => self.follow(other, &mut [[0; BLOCKS]; MAX_ORDER][..orders]),
        }
    }

    /// `ends` holds, for each order, where the n-gram that `other` has reached ends here.
    #[inline(always)]
    fn follow<const BLOCKS: usize>(&mut self, other: &[u32], ends: &mut [[u64; BLOCKS]]) {
        let (orders, masks) = (ends.len(), &self.masks[..BLOCKS]);
        let last = BLOCKS - 1;
        let spare = (1u64.checked_shl((self.len - last * WIDTH) as u32)).unwrap_or(0);
        for &word in other {
            let here: [u64; BLOCKS] = from_fn(|block| masks[block].of(word));
            for order in (1..orders).rev() {
                let prefix = ends[order - 1];
                let carry = |block: usize| block.checked_sub(1).map_or(0, |low| prefix[low] >> 63);
                ends[order] = from_fn(|block| (prefix[block] << 1 | carry(block)) & here[block]);
            }
            ends[0] = here;
            for (order, mask) in ends.iter().enumerate() {
                let lowest =
                    |block: usize, bits: u64| block * WIDTH + bits.trailing_zeros() as usize;
                let first = (0..last).rfold(lowest(last, mask[last] | spare), |later, block| {
                    select_unpredictable(mask[block] == 0, later, lowest(block, mask[block]))
                });
                self.found[first * orders + order] += 1;
            }
        }
    }

    fn fill_by_trie(&mut self, other: &[u32]) {
        for start in 0..other.len() {
            let mut prefix = ROOT;
            for &word in other[start..].iter().take(self.orders) {
                let Some(&slot) = self.trie.get(&edge(prefix, word)) else {
                    break;
                };
                self.found[slot as usize] += 1;
                prefix = slot;
            }
        }
    }
}
