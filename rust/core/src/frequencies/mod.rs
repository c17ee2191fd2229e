//! Document frequencies: for each n-gram, the number of items whose references hold it.

mod table;

use std::ops::Range;

use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::ngram::check_orders;
use crate::parallel::Workers;
use table::{ABSENT, Slot, Table};

const ITEMS_BETWEEN_CHECKS: usize = 64;

/// The n-grams of one order above the first.
#[derive(Debug, Clone)]
struct Level {
    table: Table,
    /// The frequency by n-gram number. That of `ABSENT` is 0.
    frequencies: Vec<u32>,
}

/// A trie of the n-grams that occur in two items or more.
///
/// An n-gram of one item weighs the same in CIDEr as one never seen, so it is left out. So is
/// everything that contains it, without being counted.
#[derive(Debug, Clone)]
pub struct Frequencies {
    documents: u64,
    /// The frequency by word id. A word's number in the trie is its id, which is never `ABSENT`.
    unigrams: Vec<u32>,
    levels: Vec<Level>,
}

/// Counts items, given their n-grams one item after another.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    items: u32,
    /// The last item counted, plus 1.
    last: u32,
}

impl Tally {
    #[inline]
    fn see(&mut self, item: usize) {
        self.items += u32::from(self.last != item as u32 + 1);
        self.last = item as u32 + 1;
    }
}

impl Frequencies {
    /// Counts n-grams of up to `orders` words, one order after another.
    pub fn count(references: &Corpus, orders: usize, workers: Workers<'_>) -> Result<Self> {
        check_orders(orders)?;
        let words = references.words();
        if words.ids().len().max(references.items()) >= u32::MAX as usize {
            let message = "more than 4 billion words do not fit in one call. Score from files.";
            return Err(Error::Input(message.into()));
        }
        let mut tallies = vec![Tally::default(); references.vocabulary().len()];
        for_each_item(references, workers, |item, sentences| {
            for &word in &words.ids()[words.span(sentences)] {
                tallies[word as usize].see(item);
            }
        })?;
        let unigrams: Vec<u32> = tallies.iter().map(|tally| tally.items).collect();

        // For each position, the number of the kept n-gram that ends there.
        let kept = |&word: &u32| u32::from(unigrams[word as usize] > 1) * word;
        let mut nodes: Vec<u32> = words.ids().iter().map(kept).collect();
        let levels = (1..orders)
            .map(|_| Level::count(references, &mut nodes, workers))
            .collect::<Result<_>>()?;
        Ok(Self {
            documents: references.items() as u64,
            unigrams,
            levels,
        })
    }

    /// The number of items counted.
    pub fn documents(&self) -> u64 {
        self.documents
    }

    /// Writes the frequencies of a sentence's n-grams, in the slots of `ngram::Matcher`.
    ///
    /// 0 stands for 1 as well. `nodes` is scratch space.
    #[inline]
    pub fn look_up(&self, sentence: &[u32], nodes: &mut Vec<u32>, slots: &mut Vec<u32>) {
        let orders = self.levels.len() + 1;
        slots.clear();
        slots.resize(sentence.len() * orders, 0);
        nodes.clear();
        for (end, &word) in sentence.iter().enumerate() {
            slots[end * orders] = self.unigrams.get(word as usize).copied().unwrap_or(0);
            nodes.push(word);
        }
        for (level, order) in self.levels.iter().zip(1..) {
            for end in (order..sentence.len()).rev() {
                nodes[end] = level.table.get(nodes[end - 1], sentence[end]);
                slots[end * orders + order] = level.frequencies[nodes[end] as usize];
            }
        }
    }
}

impl Level {
    /// Counts the next order, and replaces `nodes` by its numbers.
    fn count(references: &Corpus, nodes: &mut [u32], workers: Workers<'_>) -> Result<Self> {
        let words = references.words();
        let mut all = Table::with_capacity((nodes.len() / 3).min(1 << 22));
        let mut tallies = vec![Tally::default()];
        let mut ends = Vec::new();
        for_each_item(references, workers, |item, sentences| {
            // First list the positions where both shorter n-grams were kept, without a branch.
            let span = words.span(sentences.clone());
            ends.resize(span.len().max(ends.len()), (0, 0));
            let mut listed = 0;
            for sentence in sentences {
                let mut prefix = ABSENT;
                for end in words.span(sentence..sentence + 1) {
                    let suffix = std::mem::replace(&mut nodes[end], ABSENT);
                    ends[listed] = (end as u32, prefix);
                    listed += usize::from(prefix.min(suffix) != ABSENT);
                    prefix = suffix;
                }
            }
            tallies.resize(tallies.len().max(all.len() + listed + 1), Tally::default());
            for &(end, prefix) in &ends[..listed] {
                let node = all.intern(prefix, words.ids()[end as usize]);
                tallies[node as usize].see(item);
                nodes[end as usize] = node;
            }
        })?;

        let mut frequencies = vec![0];
        let renumbered: Vec<u32> = (tallies.iter())
            .map(|tally| match tally.items {
                0 | 1 => ABSENT,
                items => {
                    frequencies.push(items);
                    frequencies.len() as u32 - 1
                }
            })
            .collect();
        workers.check()?;
        let mut table = Table::with_capacity(2 * frequencies.len());
        for slot in all.iter() {
            match renumbered[slot.node as usize] {
                ABSENT => {}
                node => table.place(Slot { node, ..*slot }),
            }
        }
        workers.check()?;
        (nodes.iter_mut()).for_each(|node| *node = renumbered[*node as usize]);
        Ok(Self { table, frequencies })
    }
}

fn for_each_item(
    corpus: &Corpus,
    workers: Workers<'_>,
    mut visit: impl FnMut(usize, Range<usize>),
) -> Result<()> {
    for item in 0..corpus.items() {
        if item % ITEMS_BETWEEN_CHECKS == 0 {
            workers.check()?;
        }
        visit(item, corpus.group(item));
    }
    Ok(())
}
