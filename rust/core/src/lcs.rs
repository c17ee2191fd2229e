//! The longest common subsequence, by the bit-parallel method of Crochemore, Iliopoulos, Pinzon
//! and Reid (2001): O(⌈m/64⌉ n) time for sentences of m and n tokens.

use crate::error::{Error, Result};
use crate::masks::{PositionMasks, WIDTH};
use crate::parallel::Workers;

/// The largest table, in words of 64 cells, that `Lcs::table` builds: 128 MB.
const MAX_TABLE: usize = 1 << 24;

#[derive(Default)]
pub struct Lcs {
    masks: PositionMasks,
    /// For each token of the other sentences, the carry out of the block before.
    carries: Vec<bool>,
    lengths: Vec<usize>,
}

/// One column of the classic table from the one before. A 0 bit marks a row where the LCS grows.
#[inline]
fn step(column: u64, matches: u64, carry: &mut bool) -> u64 {
    let (sum, first) = column.overflowing_add(column & matches);
    let (sum, second) = sum.overflowing_add(u64::from(*carry));
    *carry = first | second;
    sum | column & !matches
}

impl Lcs {
    /// The length of the LCS of `sentence` with each of `others`.
    #[inline]
    pub fn lengths<'a>(
        &mut self,
        sentence: &[u32],
        others: impl Iterator<Item = &'a [u32]> + Clone,
        workers: Workers<'_>,
    ) -> Result<&[usize]> {
        self.lengths.clear();
        if sentence.len() <= WIDTH {
            self.masks.load(sentence);
            let advance = |column, &token: &u32| step(column, self.masks.of(token), &mut false);
            let length = |other: &[u32]| other.iter().fold(u64::MAX, advance).count_zeros();
            (self.lengths).extend(others.map(|other| length(other) as usize));
            return Ok(&self.lengths);
        }
        self.lengths.resize(others.clone().count(), 0);
        self.carries.clear();
        (self.carries).resize(others.clone().map(<[u32]>::len).sum(), false);
        for block in sentence.chunks(WIDTH) {
            workers.check()?;
            self.masks.load(block);
            let mut carries = self.carries.iter_mut();
            for (length, other) in self.lengths.iter_mut().zip(others.clone()) {
                let mut column = u64::MAX;
                for (&token, carry) in other.iter().zip(&mut carries) {
                    column = step(column, self.masks.of(token), carry);
                }
                *length += column.count_zeros() as usize;
            }
        }
        Ok(&self.lengths)
    }

    /// The whole table of two sentences, from which a subsequence can be read.
    pub fn table(&mut self, sentence: &[u32], other: &[u32]) -> Result<Table> {
        let size = sentence.len().div_ceil(WIDTH) * other.len();
        if size > MAX_TABLE {
            let (first, second) = (sentence.len(), other.len());
            return Err(Error::Input(format!(
                "texts of {first} and {second} tokens are too long to align: the limit is {} for \
                 the product of their lengths",
                MAX_TABLE * WIDTH
            )));
        }
        let mut columns = Vec::with_capacity(size);
        self.carries.clear();
        self.carries.resize(other.len(), false);
        for block in sentence.chunks(WIDTH) {
            self.masks.load(block);
            let mut column = u64::MAX;
            for (&token, carry) in other.iter().zip(&mut self.carries) {
                column = step(column, self.masks.of(token), carry);
                columns.push(column);
            }
        }
        let stride = other.len();
        Ok(Table { columns, stride })
    }

    /// One longest common subsequence, as rising positions in `sentence` and in `other`.
    pub fn pairs(&mut self, sentence: &[u32], other: &[u32]) -> Result<Vec<(usize, usize)>> {
        let table = self.table(sentence, other)?;
        let (mut i, mut j, mut pairs) = (sentence.len(), other.len(), Vec::new());
        while i > 0 && j > 0 {
            if sentence[i - 1] == other[j - 1] {
                (i, j) = (i - 1, j - 1);
                pairs.push((i, j));
            } else if table.grows(i - 1, j - 1) {
                j -= 1;
            } else {
                i -= 1;
            }
        }
        pairs.reverse();
        Ok(pairs)
    }
}

pub struct Table {
    columns: Vec<u64>,
    stride: usize,
}

impl Table {
    /// Whether `sentence[..=i]` has a longer LCS with `other[..=j]` than `sentence[..i]` has.
    pub fn grows(&self, i: usize, j: usize) -> bool {
        self.columns[i / WIDTH * self.stride + j] >> (i % WIDTH) & 1 == 0
    }
}
