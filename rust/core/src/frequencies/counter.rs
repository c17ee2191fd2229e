//! Counting frequencies on references, which need not fit in memory.
//!
//! References become *text*: word ids, with a 0 after each sentence and another after each item.
//! The caller keeps the text, on disk if it likes, and shows it again in each of a few rounds. A
//! round builds some of the shards, so the n-grams of a single item, which are the great majority,
//! are never all held at once, and yet every count is exact.

use std::ops::Range;
use std::sync::Arc;

use super::shards::{Pending, Piece, Recipe, Tag, shards_for};
use super::table::{FIRST, Slot, shard_of};
use super::{Frequencies, Shards, Singletons, too_many_items};
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::ngram::check_orders;
use crate::parallel::Workers;
use crate::vocabulary::Vocabulary;

const CELLS_PER_ROUND: usize = 1 << 23;
/// Each round reads all the text, so beyond this the rounds grow instead of their number.
const MOST_ROUNDS: usize = 16;
const SMALLEST_PIECE: usize = 1 << 14;
const LARGEST_PIECE: usize = 1 << 20;
const ITEMS_BETWEEN_CHECKS: usize = 256;

/// Turns references into text, and counts items and single words on the way.
#[derive(Default)]
struct Words {
    /// By word id: the number of items, and the last of them, from 1 up.
    tallies: Vec<[u32; 2]>,
    documents: u32,
    cells: usize,
}

impl Words {
    fn text(
        &mut self,
        references: &Corpus,
        known: usize,
        id_of: impl Fn(u32) -> u32,
        workers: Workers<'_>,
    ) -> Result<Vec<u32>> {
        if references.items() >= (u32::MAX - self.documents) as usize || known >= FIRST as usize {
            return Err(too_many_items());
        }
        self.tallies.resize(known, [0; 2]);
        let words = references.words();
        let mut text = Vec::with_capacity(words.ids().len() + words.len() + references.items());
        for item in 0..references.items() {
            if item % ITEMS_BETWEEN_CHECKS == 0 {
                workers.check()?;
            }
            self.documents += 1;
            let start = text.len();
            for sentence in words.range(references.group(item)) {
                if !sentence.is_empty() {
                    text.extend(sentence.iter().map(|&word| id_of(word)));
                    text.push(0);
                }
            }
            for &word in &text[start..] {
                let [items, last] = self.tallies[word as usize];
                let more = u32::from(last != self.documents);
                self.tallies[word as usize] = [items + more, self.documents];
            }
            if text.len() > start {
                text.push(0);
            }
        }
        self.cells += text.len();
        Ok(text)
    }
}

/// The first step: takes references in any number of parts.
#[derive(Default)]
pub struct Counter {
    vocabulary: Vocabulary,
    words: Words,
}

impl Counter {
    /// The references as text, for the caller to keep.
    pub fn add(&mut self, references: &Corpus, workers: Workers<'_>) -> Result<Vec<u32>> {
        let spelled = references.vocabulary().words_from(0);
        let ids: Vec<u32> = spelled.map(|word| self.vocabulary.intern(word)).collect();
        let id_of = |word: u32| ids[word as usize];
        (self.words).text(references, self.vocabulary.len(), id_of, workers)
    }

    pub fn into_rounds(self, orders: usize, singletons: Singletons) -> Result<Rounds> {
        Rounds::new(Arc::new(self.vocabulary), self.words, orders, singletons)
    }
}

/// The second step: while rounds remain, call `gather` on all the text and then `settle`.
pub struct Rounds {
    table: Frequencies,
    total: usize,
    per_round: usize,
    built: Vec<Box<[Slot]>>,
    pieces: Vec<Piece>,
}

impl Rounds {
    fn new(
        vocabulary: Arc<Vocabulary>,
        words: Words,
        orders: usize,
        singletons: Singletons,
    ) -> Result<Self> {
        check_orders(orders)?;
        let mut unigrams: Vec<u32> = words.tallies.iter().map(|tally| tally[0]).collect();
        unigrams.resize(vocabulary.len(), 0);
        unigrams[Vocabulary::EMPTY as usize] = 0;
        let total = shards_for(words.cells) * usize::from(orders > 1);
        let rounds = words.cells.div_ceil(CELLS_PER_ROUND).clamp(1, MOST_ROUNDS);
        Ok(Self {
            table: Frequencies::new(words.documents, orders, singletons, vocabulary, unigrams),
            total,
            per_round: total.div_ceil(rounds),
            built: Vec::with_capacity(total),
            pieces: Vec::new(),
        })
    }

    /// The number of rounds still to come.
    pub fn remaining(&self) -> usize {
        (self.total - self.built.len()).div_ceil(self.per_round.max(1))
    }

    fn shards(&self) -> Range<usize> {
        self.built.len()..self.total.min(self.built.len() + self.per_round)
    }

    /// Takes this round's n-grams from a text that `Counter::add` gave.
    pub fn gather(&mut self, text: &[u32], workers: Workers<'_>) -> Result<()> {
        let size = (text.len().div_ceil(workers.threads())).clamp(SMALLEST_PIECE, LARGEST_PIECE);
        let (mut parts, mut rest) = (Vec::new(), text);
        while !rest.is_empty() {
            let from = size.min(rest.len());
            let end = rest[from..].windows(2).position(|pair| pair == [0, 0]);
            let part;
            (part, rest) = rest.split_at(end.map_or(rest.len(), |at| from + at + 2));
            parts.push(part);
        }
        let sort = |pending: &mut Vec<Pending>, part| self.piece(part, pending);
        let pieces = workers.map(parts.into_iter(), Vec::new, sort)?;
        self.pieces.extend(pieces);
        Ok(())
    }

    fn piece(&self, text: &[u32], pending: &mut Vec<Pending>) -> Result<Piece> {
        if u32::try_from(text.len()).is_err() {
            let message = "an item's references have over 4 billion words. Shorten them.";
            return Err(Error::Input(message.into()));
        }
        let shards = self.shards();
        if pending.len() < text.len() {
            *pending = vec![[0; 3]; text.len()];
        }
        let (mut items, mut listed) = (0, 0);
        for (at, pair) in text.windows(2).enumerate() {
            let shard = shard_of(pair[0], pair[1], self.total).wrapping_sub(shards.start);
            pending[listed] = [shard as u32, items + 1, at as u32];
            listed += usize::from((pair[0].min(pair[1]) != 0) & (shard < shards.len()));
            items += u32::from(pair[0] | pair[1] == 0);
        }
        let (pending, orders) = (&pending[..listed], self.table.orders);
        Ok(Piece::sort(pending, text, orders, shards.len(), items))
    }

    /// Ends a round.
    pub fn settle(&mut self, workers: Workers<'_>) -> Result<()> {
        let recipe = Recipe {
            orders: self.table.orders,
            tag: Tag::Item,
            least: self.table.singletons.least(),
            total: self.total,
        };
        let pieces = std::mem::take(&mut self.pieces);
        let shards = recipe.build(&pieces, self.shards(), workers)?;
        self.built.extend(shards);
        Ok(())
    }

    /// The table. No round may remain.
    pub fn finish(self) -> Frequencies {
        assert_eq!(self.remaining(), 0);
        self.table.with(Shards::Owned(self.built))
    }
}

impl Frequencies {
    /// Counts n-grams of up to `orders` words. The table shares the references' vocabulary.
    pub fn count(
        references: &Corpus,
        orders: usize,
        singletons: Singletons,
        workers: Workers<'_>,
    ) -> Result<Self> {
        let (vocabulary, mut words) = (references.vocabulary().clone(), Words::default());
        let text = words.text(references, vocabulary.len(), |word| word, workers)?;
        let mut rounds = Rounds::new(vocabulary, words, orders, singletons)?;
        while rounds.remaining() > 0 {
            rounds.gather(&text, workers)?;
            rounds.settle(workers)?;
        }
        Ok(rounds.finish())
    }
}
