//! Tables made of given counts: imported, merged or divided.

use std::sync::Arc;

use super::shards::{Piece, Recipe, Tag, shards_for};
use super::table::extend;
use super::{Frequencies, Shards, Singletons, too_many_items};
use crate::error::{Error, Result};
use crate::ngram::check_orders;
use crate::parallel::Workers;
use crate::vocabulary::Vocabulary;

const RECORDS_PER_PIECE: usize = 1 << 18;

/// Adds up the counts of n-grams.
pub struct Builder {
    orders: usize,
    vocabulary: Vocabulary,
    unigrams: Vec<u32>,
    records: Vec<u32>,
}

impl Builder {
    pub fn new(orders: usize) -> Result<Self> {
        check_orders(orders)?;
        Ok(Self {
            orders,
            vocabulary: Vocabulary::default(),
            unigrams: Vec::new(),
            records: Vec::new(),
        })
    }

    /// Adds to an n-gram's count. One that no caption could match is left out.
    pub fn add<'a>(&mut self, ngram: impl ExactSizeIterator<Item = &'a str>, count: u32) {
        let (start, len) = (self.records.len(), ngram.len());
        if count == 0 || !(1..=self.orders).contains(&len) {
            return;
        }
        self.records.push(count);
        (self.records).extend(ngram.map(|word| self.vocabulary.intern(word)));
        match self.records[start + 1..] {
            ref words if words.contains(&Vocabulary::EMPTY) => self.records.truncate(start),
            [word] => {
                self.unigrams.resize(self.vocabulary.len(), 0);
                let sum = &mut self.unigrams[word as usize];
                *sum = sum.saturating_add(count);
                self.records.truncate(start);
            }
            _ => self.records.resize(start + 1 + self.orders, 0),
        }
    }

    /// The table, with the n-grams of one item or without.
    pub fn finish(
        mut self,
        documents: u32,
        singletons: Singletons,
        workers: Workers<'_>,
    ) -> Result<Frequencies> {
        let (orders, width) = (self.orders, self.orders + 1);
        let total = shards_for(self.records.len() / width) * usize::from(orders > 1);
        let sort = |_: &mut (), records| Ok(Piece::of_counts(records, orders, total));
        let pieces = workers.map(self.records.chunks(RECORDS_PER_PIECE * width), || (), sort)?;
        drop(self.records);
        let recipe = Recipe {
            orders,
            tag: Tag::Count,
            least: singletons.least(),
            total,
        };
        let shards = Shards::Owned(recipe.build(&pieces, 0..total, workers)?);
        self.unigrams.resize(self.vocabulary.len(), 0);
        let vocabulary = Arc::new(self.vocabulary);
        Ok(Frequencies::new(documents, orders, singletons, vocabulary, self.unigrams).with(shards))
    }
}

impl Frequencies {
    fn spell<'a>(&'a self, ngram: &'a [u32]) -> impl ExactSizeIterator<Item = &'a str> {
        ngram.iter().map(|&word| self.vocabulary.word(word))
    }

    fn sum(
        tables: &[&Self],
        documents: u32,
        singletons: Singletons,
        workers: Workers<'_>,
    ) -> Result<Self> {
        let mut builder = Builder::new(tables.iter().map(|one| one.orders).min().unwrap_or(1))?;
        for table in tables {
            table.for_each(workers, |ngram, count| {
                builder.add(table.spell(ngram), count);
            })?;
        }
        builder.finish(documents, singletons, workers)
    }

    /// The table of all the tables' items together.
    pub fn merge(tables: &[&Self], singletons: Singletons, workers: Workers<'_>) -> Result<Self> {
        if tables.len() > 1 && tables.iter().any(|one| one.singletons == Singletons::Drop) {
            return Err(Error::Input(
                "a table without the n-grams of single items cannot be merged, since such an \
                 n-gram may be in the other table too. Merge first, and drop them afterwards."
                    .into(),
            ));
        }
        let documents = (tables.iter()).try_fold(0u32, |sum, one| sum.checked_add(one.documents));
        Self::sum(
            tables,
            documents.ok_or_else(too_many_items)?,
            singletons,
            workers,
        )
    }

    /// Shares the n-grams out among `parts` tables, in a way that depends on their spelling alone.
    pub fn divide(&self, parts: usize, workers: Workers<'_>) -> Result<Vec<Self>> {
        let builders = (0..parts.max(1)).map(|_| Builder::new(self.orders));
        let mut builders = builders.collect::<Result<Vec<_>>>()?;
        let hashes = self.word_hashes();
        self.for_each(workers, |ngram, count| {
            let start = ngram.iter().take(2).map(|&word| hashes[word as usize]);
            let part = start.fold(0, |hash, word| extend(hash ^ word, 0)) % builders.len() as u64;
            builders[part as usize].add(self.spell(ngram), count);
        })?;
        let finish = |one: Builder| one.finish(self.documents, self.singletons, workers);
        builders.into_iter().map(finish).collect()
    }

    /// Undoes `divide`, for parts that have lost their singletons since.
    pub fn join(parts: &[&Self], workers: Workers<'_>) -> Result<Self> {
        let documents = parts.first().map_or(0, |part| part.documents);
        Self::sum(parts, documents, Singletons::Drop, workers)
    }
}
