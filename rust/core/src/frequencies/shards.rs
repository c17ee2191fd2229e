//! Building shards from records.
//!
//! A record is a tag and then `orders` word ids, which end early at the first 0. Records are
//! sorted by shard in pieces, and then each shard is built from its part of every piece.

use std::ops::Range;

use super::table::{FIRST, Numbering, Slot, begin, extend, probe, shard_of};
use crate::error::Result;
use crate::parallel::Workers;

/// With this many records, the tables that build a shard stay in the second-level cache.
const RECORDS_PER_SHARD: usize = 1 << 12;
const FEW_SHARDS: usize = 1 << 8;
const MOST_SHARDS: usize = 1 << 15;
const RECORDS_BETWEEN_CHECKS: usize = 1 << 16;

pub fn shards_for(records: usize) -> usize {
    records.div_ceil(RECORDS_PER_SHARD).clamp(1, MOST_SHARDS)
}

/// What a record's tag means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// The item that the words and their prefixes were seen in. An item's records are adjacent.
    Item,
    /// A number of items to add for exactly these words.
    Count,
}

/// Records of a run of shards, sorted by shard.
pub struct Piece {
    cells: Vec<u32>,
    starts: Vec<u32>,
    /// The number of items that the tags count. The next piece's tags go on from there.
    items: u32,
}

/// A record before it is sorted: its shard within the run, its tag, and where its words start.
pub type Pending = [u32; 3];

impl Piece {
    pub fn sort(pending: &[Pending], words: &[u32], orders: usize, run: usize, items: u32) -> Self {
        let mut starts = vec![0; run + 2];
        (pending.iter()).for_each(|&[shard, ..]| starts[shard as usize + 2] += 1);
        (2..starts.len()).for_each(|shard| starts[shard] += starts[shard - 1]);
        let mut cells = vec![0; pending.len() * (orders + 1)];
        for &[shard, tag, at] in pending {
            let next = &mut starts[shard as usize + 1];
            let record = &mut cells[*next as usize * (orders + 1)..][..orders + 1];
            *next += 1;
            record[0] = tag;
            match (orders, &words[at as usize..]) {
                // A copy of constant length is one instruction, not a call.
                (4, words @ [_, _, _, _, ..]) => record[1..5].copy_from_slice(&words[..4]),
                (_, words) => {
                    let len = orders.min(words.len());
                    record[1..][..len].copy_from_slice(&words[..len]);
                }
            }
        }
        Self {
            cells,
            starts,
            items,
        }
    }

    /// Sorts whole records, whose tags are counts.
    pub fn of_counts(records: &[u32], orders: usize, shards: usize) -> Self {
        let pending: Vec<Pending> = (records.chunks_exact(orders + 1).enumerate())
            .map(|(place, record)| {
                let shard = shard_of(record[1], record[2], shards);
                [shard as u32, record[0], (place * (orders + 1) + 1) as u32]
            })
            .collect();
        Self::sort(&pending, records, orders, shards, 0)
    }

    fn records(&self, shard: usize, width: usize) -> &[u32] {
        &self.cells[self.starts[shard] as usize * width..self.starts[shard + 1] as usize * width]
    }
}

/// An n-gram of the shard. Its prefix is a word, marked `FIRST`, or an earlier entry.
#[derive(Clone, Copy, Default)]
struct Entry {
    prefix: u32,
    word: u32,
    count: u32,
    /// The last item counted; later, whether the entry is kept, and then its slot.
    mark: u32,
}

/// A record that is still being followed: its words from the next on, and their prefix.
#[derive(Clone, Copy)]
struct Walk<'a> {
    rest: &'a [u32],
    prefix: u32,
    tag: u32,
}

#[derive(Default)]
struct Scratch<'a> {
    walks: Vec<Walk<'a>>,
    numbering: Numbering,
    level: Vec<Entry>,
    entries: Vec<Entry>,
    hashes: Vec<u64>,
}

/// How records become shards.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub orders: usize,
    pub tag: Tag,
    /// The lowest frequency that is kept.
    pub least: u32,
    /// The number of shards in the whole table.
    pub total: usize,
}

impl Recipe {
    /// Builds the shards that `pieces` were sorted into.
    pub fn build(
        self,
        pieces: &[Piece],
        shards: Range<usize>,
        workers: Workers<'_>,
    ) -> Result<Vec<Box<[Slot]>>> {
        let width = self.orders + 1;
        workers.map(0..shards.len(), Scratch::default, |scratch, shard| {
            scratch.walks.clear();
            scratch.entries.clear();
            let mut before = 0;
            for piece in pieces {
                let records = piece.records(shard, width).chunks_exact(width);
                scratch.walks.extend(records.map(|record| Walk {
                    rest: &record[2..],
                    prefix: record[1] | FIRST,
                    tag: record[0] + before,
                }));
                before += piece.items;
            }
            while !scratch.walks.is_empty() {
                self.count_level(scratch, workers)?;
            }
            Ok(self.lay_out(&mut scratch.entries, &mut scratch.hashes))
        })
    }

    /// Takes every walk one word further, and ends those that lead to nothing worth keeping.
    fn count_level(self, scratch: &mut Scratch<'_>, workers: Workers<'_>) -> Result<()> {
        let Scratch {
            walks,
            numbering,
            level,
            entries,
            ..
        } = scratch;
        numbering.reset(walks.len().min(16 * RECORDS_PER_SHARD));
        level.clear();
        for (place, walks) in walks.chunks_mut(RECORDS_BETWEEN_CHECKS).enumerate() {
            if place > 0 {
                workers.check()?;
            }
            level.resize(numbering.len() + walks.len() + 1, Entry::default());
            for walk in walks {
                let (word, rest) = (walk.rest[0], &walk.rest[1..]);
                let number = numbering.number(walk.prefix, word);
                let entry = &mut level[number as usize];
                let more = match self.tag {
                    Tag::Item => u32::from(entry.mark != walk.tag),
                    Tag::Count => walk.tag * u32::from(rest.first().is_none_or(|&next| next == 0)),
                };
                *entry = Entry {
                    prefix: walk.prefix,
                    word,
                    count: entry.count.saturating_add(more),
                    mark: walk.tag,
                };
                (walk.prefix, walk.rest) = (number, rest);
            }
        }

        // An n-gram is in no more items than its prefix, but given counts need not say so.
        let least = self.least * u32::from(self.tag == Tag::Item);
        let mut kept = entries.len();
        entries.resize(kept + numbering.len(), Entry::default());
        for entry in &mut level[1..=numbering.len()] {
            entries[kept] = Entry { mark: 0, ..*entry };
            entry.mark = kept as u32;
            kept += usize::from(entry.count >= least);
        }
        entries.truncate(kept);

        let mut going = 0;
        if !walks[0].rest.is_empty() {
            for place in 0..walks.len() {
                let walk = walks[place];
                let Entry { count, mark, .. } = level[walk.prefix as usize];
                walks[going] = Walk {
                    prefix: mark,
                    ..walk
                };
                going += usize::from((count >= least) & (walk.rest[0] != 0));
            }
        }
        walks.truncate(going);
        Ok(())
    }

    /// The table of the entries that are frequent enough, and of their prefixes.
    fn lay_out(self, entries: &mut [Entry], hashes: &mut Vec<u64>) -> Box<[Slot]> {
        let mut kept = 0;
        for place in (0..entries.len()).rev() {
            let entry = entries[place];
            if entry.count >= self.least || entry.mark != 0 {
                kept += 1;
                entries[place].mark = 1;
                if entry.prefix & FIRST == 0 {
                    entries[entry.prefix as usize].mark = 1;
                }
            }
        }
        // Free slots shorten the look-ups that miss. A small table can afford more, a huge one not.
        let free = match self.total {
            ..=FEW_SHARDS if self.least > 1 => 3 * kept,
            MOST_SHARDS => kept / 2,
            _ => kept,
        };
        let mut slots = vec![[0; 3]; kept + free + 1].into_boxed_slice();
        hashes.resize(entries.len(), 0);
        for place in 0..entries.len() {
            let entry = entries[place];
            if entry.mark != 0 {
                let (prefix, hash) = match entry.prefix {
                    word @ FIRST.. => (word, begin(word ^ FIRST)),
                    earlier => (entries[earlier as usize].mark, hashes[earlier as usize]),
                };
                hashes[place] = extend(hash, entry.word);
                let at = probe(&slots, hashes[place], prefix, entry.word);
                slots[at] = [prefix, entry.word, entry.count];
                entries[place].mark = at as u32;
            }
        }
        slots
    }
}
