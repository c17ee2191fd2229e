//! Document frequencies: for each n-gram, the number of items whose references hold it.

mod builder;
mod counter;
pub mod packed;
mod shards;
mod stored;
mod table;

use std::hint::select_unpredictable;
use std::sync::{Arc, OnceLock};

pub use builder::Builder;
pub use counter::{Counter, Rounds};
use table::{COUNT, FIRST, PREFIX, Slot, WORD, begin, extend, home, probe, shard_of};

use crate::error::{Error, Result};
use crate::parallel::Workers;
use crate::vocabulary::Vocabulary;

/// Frequencies up to this have their idf in a table, since a logarithm costs several look-ups.
const TABULATED: u32 = 1 << 14;

/// What becomes of the longer n-grams that one item alone has.
///
/// They weigh the same in CIDEr as those never seen, so only merging needs them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Singletons {
    Keep,
    Drop,
}

impl Singletons {
    fn least(self) -> u32 {
        1 + u32::from(self == Self::Drop)
    }
}

fn too_many_items() -> Error {
    Error::Input("document frequencies cannot count more than 4 billion items".into())
}

enum Shards {
    Owned(Vec<Box<[Slot]>>),
    Mapped(stored::Mapped),
}

impl Shards {
    #[inline]
    fn len(&self) -> usize {
        match self {
            Self::Owned(shards) => shards.len(),
            Self::Mapped(mapped) => mapped.len(),
        }
    }

    #[inline]
    fn get(&self, shard: usize) -> &[Slot] {
        match self {
            Self::Owned(shards) => &shards[shard],
            Self::Mapped(mapped) => mapped.get(shard),
        }
    }

    fn iter(&self) -> impl Iterator<Item = &[Slot]> {
        (0..self.len()).map(|shard| self.get(shard))
    }
}

/// A table that never changes once it is made.
pub struct Frequencies {
    documents: u32,
    orders: usize,
    singletons: Singletons,
    vocabulary: Arc<Vocabulary>,
    /// The frequency by word id.
    unigrams: Vec<u32>,
    /// The longer n-grams.
    shards: Shards,
    slots: usize,
    idf: Vec<f64>,
    fingerprint: OnceLock<u64>,
}

/// Where the look-up of the n-grams that start at one word has got to.
pub struct Cursor<'a> {
    shard: &'a [Slot],
    hash: u64,
    prefix: u32,
}

impl Frequencies {
    fn new(
        documents: u32,
        orders: usize,
        singletons: Singletons,
        vocabulary: Arc<Vocabulary>,
        unigrams: Vec<u32>,
    ) -> Self {
        let tabulated = 0..=documents.min(TABULATED);
        let log_documents = f64::from(documents).ln();
        Self {
            documents,
            orders,
            singletons,
            vocabulary,
            unigrams,
            shards: Shards::Owned(Vec::new()),
            slots: 0,
            idf: tabulated.map(|count| idf(log_documents, count)).collect(),
            fingerprint: OnceLock::new(),
        }
    }

    fn with(self, shards: Shards) -> Self {
        Self {
            slots: shards.iter().map(<[Slot]>::len).sum(),
            shards,
            ..self
        }
    }

    /// The number of items counted.
    pub fn documents(&self) -> u32 {
        self.documents
    }

    /// The length of the longest n-grams counted.
    pub fn orders(&self) -> usize {
        self.orders
    }

    /// About how many bytes the table takes.
    pub fn size(&self) -> usize {
        const PER_WORD: usize = 64;
        self.slots * size_of::<Slot>() + self.unigrams.len() * PER_WORD
    }

    pub fn singletons(&self) -> Singletons {
        self.singletons
    }

    /// The words, whose ids are those that the other methods take and give.
    pub fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.vocabulary
    }

    /// The frequency of a single word, or 0 for an id that the table lacks.
    #[inline]
    pub fn of_word(&self, word: u32) -> u32 {
        self.unigrams.get(word as usize).copied().unwrap_or(0)
    }

    /// The frequency of two words in a row. The table must count bigrams.
    pub fn of_pair(&self, first: u32, second: u32) -> u32 {
        let shard = self.shards.get(shard_of(first, second, self.shards.len()));
        shard[probe(shard, extend(begin(first), second), first | FIRST, second)][COUNT]
    }

    #[inline]
    fn idf(&self, count: u32) -> f64 {
        match self.idf.get(count as usize) {
            Some(&tabulated) => tabulated,
            // The first entry, that of an unseen n-gram, is the logarithm of the documents.
            None => idf(self.idf[0], count),
        }
    }

    /// Starts the look-ups of a sentence's n-grams of up to `orders` words.
    ///
    /// Their slots are seldom in the nearest caches, and waiting for them one after another would
    /// take most of CIDEr's time. So all are asked for here, and other work can go before `weigh`.
    #[inline]
    pub fn approach<'a>(&'a self, sentence: &[u32], orders: usize, cursors: &mut Vec<Cursor<'a>>) {
        cursors.clear();
        if orders == 1 {
            return;
        }
        let shards = self.shards.len();
        cursors.extend(sentence.windows(2).enumerate().map(|(start, pair)| {
            let shard = self.shards.get(shard_of(pair[0], pair[1], shards));
            let mut hash = begin(pair[0]);
            for &word in sentence[start + 1..].iter().take(orders - 1) {
                hash = extend(hash, word);
                prefetch(&shard[home(hash, shard.len())]);
            }
            Cursor {
                shard,
                hash: begin(pair[0]),
                prefix: pair[0] | FIRST,
            }
        }));
    }

    /// After `approach`, writes the inverse document frequencies in the slots of `ngram::Matcher`.
    #[inline]
    pub fn weigh(
        &self,
        sentence: &[u32],
        orders: usize,
        cursors: &mut [Cursor<'_>],
        weights: &mut Vec<f64>,
    ) {
        weights.clear();
        weights.resize(sentence.len() * orders, 0.0);
        for (end, &word) in sentence.iter().enumerate() {
            weights[end * orders] = self.idf(self.of_word(word));
        }
        for order in 1..orders.min(sentence.len()) {
            for ((cursor, &word), end) in cursors.iter_mut().zip(&sentence[order..]).zip(order..) {
                cursor.hash = extend(cursor.hash, word);
                let at = probe(cursor.shard, cursor.hash, cursor.prefix, word);
                let slot = cursor.shard[at];
                weights[end * orders + order] = self.idf(slot[COUNT]);
                cursor.prefix = at as u32;
                // After a miss the longer n-grams miss too, and in an empty shard they do at once.
                cursor.shard = select_unpredictable(slot[WORD] == 0, &[[0; 3]], cursor.shard);
            }
        }
    }

    /// Calls `visit` with every n-gram and its frequency.
    pub fn for_each(&self, workers: Workers<'_>, mut visit: impl FnMut(&[u32], u32)) -> Result<()> {
        for (word, &count) in (0..).zip(&self.unigrams) {
            if count > 0 {
                visit(&[word], count);
            }
        }
        let mut ngram = vec![0; self.orders];
        for shard in self.shards.iter() {
            workers.check()?;
            for last in shard.iter().filter(|slot| slot[COUNT] > 0) {
                let mut slot = last;
                for place in (1..self.orders).rev() {
                    ngram[place] = slot[WORD];
                    if slot[PREFIX] & FIRST != 0 {
                        ngram[place - 1] = slot[PREFIX] ^ FIRST;
                        visit(&ngram[place - 1..], last[COUNT]);
                        break;
                    }
                    slot = &shard[slot[PREFIX] as usize];
                }
            }
        }
        Ok(())
    }

    /// A hash of each word's spelling, the same on every machine.
    fn word_hashes(&self) -> Vec<u64> {
        let hash = |word: &str| (word.bytes()).fold(begin(0), |to, byte| extend(to, byte.into()));
        self.vocabulary.words_from(0).map(hash).collect()
    }

    /// A hash of all that scores depend on, whatever way the table was made.
    pub fn fingerprint(&self, workers: Workers<'_>) -> Result<u64> {
        if let Some(&known) = self.fingerprint.get() {
            return Ok(known);
        }
        let (hashes, mut sum) = (self.word_hashes(), extend(begin(self.documents), 0));
        self.for_each(workers, |ngram, count| {
            if count > 1 {
                let words = ngram.iter().map(|&word| hashes[word as usize]);
                let hash = words.fold(begin(count), |hash, word| extend(hash ^ word, 0));
                sum = sum.wrapping_add(extend(hash, 0));
            }
        })?;
        Ok(*self.fingerprint.get_or_init(|| sum))
    }
}

fn idf(log_documents: f64, count: u32) -> f64 {
    log_documents - f64::from(count.max(1)).ln()
}

/// Starts to bring a slot into the cache.
#[inline]
fn prefetch(slot: &Slot) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault, whatever the address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(slot.as_ptr().cast());
        // A probe often goes on to the next slot, which may be in the next line.
        _mm_prefetch::<_MM_HINT_T0>(slot.as_ptr().wrapping_add(5).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(slot[WORD]);
}
