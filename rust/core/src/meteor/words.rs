//! The exact, stem and synonym matchers, which every version of METEOR shares.

use std::borrow::Cow;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};

use crate::lexicon::Senses;

const SLOT_BITS: u32 = 13;
/// Past this many words, so many positions share a bit that hashing senses no longer filters.
const MOST_WORDS_HASHED: usize = 256;
/// The stemmer is quadratic in the number of `y`s.
const MOST_BYTES_STEMMED: usize = 10_000;

/// The Snowball English stem of a word in lower case.
pub fn stem(word: &str) -> Cow<'_, str> {
    if word.len() > MOST_BYTES_STEMMED {
        return word.into();
    }
    Stemmer::create(Algorithm::English).stem(word)
}

/// The ways two words or phrases can match, in the order they are tried.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Module {
    #[default]
    Exact,
    Stem,
    Synonym,
    Paraphrase,
}

impl Module {
    pub fn name(self) -> &'static str {
        ["exact", "stem", "synonym", "paraphrase"][self as usize]
    }
}

/// Words of the candidate, from position `i`, paired with words of the reference, from `j`.
#[derive(Clone, Copy, Default, Debug)]
pub struct Match {
    pub i: u32,
    pub j: u32,
    pub candidate_words: u8,
    pub reference_words: u8,
    pub module: Module,
}

impl Match {
    pub fn of_words(i: usize, j: usize, module: Module) -> Self {
        Self {
            i: i as u32,
            j: j as u32,
            candidate_words: 1,
            reference_words: 1,
            module,
        }
    }

    #[inline]
    pub fn candidate(&self) -> Range<usize> {
        self.i as usize..self.i as usize + usize::from(self.candidate_words)
    }

    #[inline]
    pub fn reference(&self) -> Range<usize> {
        self.j as usize..self.j as usize + usize::from(self.reference_words)
    }

    /// Whether `next` follows this match directly in both texts, and so is in the same chunk.
    #[inline]
    pub fn adjoins(&self, next: &Match) -> bool {
        self.candidate().end == next.i as usize && self.reference().end == next.j as usize
    }
}

/// The number of chunks in an alignment that is in the order of either text.
pub fn chunks(alignment: &[Match]) -> usize {
    alignment.chunk_by(Match::adjoins).count()
}

/// All that the matchers know of a word.
#[derive(Clone, Copy, Default)]
pub struct Word {
    pub key: u32,
    pub stem: u32,
    /// Two words are synonyms if they share a sense.
    pub senses: Senses,
    pub phrase_word: u16,
    pub is_function_word: bool,
}

/// A caption's words, with the array that their senses point into.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub words: &'a [Word],
    pub numbers: &'a [u32],
}

fn intersect(mut a: &[u32], mut b: &[u32]) -> bool {
    while let (Some(x), Some(y)) = (a.first(), b.first()) {
        if x == y {
            return true;
        }
        (a, b) = (&a[usize::from(x < y)..], &b[usize::from(y < x)..]);
    }
    false
}

#[inline]
fn slot(feature: u32) -> usize {
    (feature.wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

/// A candidate's keys, stems and senses, each hashed to a mask of its positions modulo 64.
///
/// One probe per feature of a reference word names the few positions worth comparing with it.
pub struct Matcher {
    masks: Vec<u64>,
    filled: Vec<u16>,
    /// For a long candidate only, each sense with its position, sorted.
    positions: Vec<(u32, u32)>,
}

impl Default for Matcher {
    fn default() -> Self {
        Self {
            masks: vec![0; 1 << SLOT_BITS],
            filled: Vec::new(),
            positions: Vec::new(),
        }
    }
}

impl Matcher {
    /// Forgets the previous candidate and takes in this one.
    pub fn set(&mut self, candidate: Text) {
        for slot in self.filled.drain(..) {
            self.masks[usize::from(slot)] = 0;
        }
        self.positions.clear();
        for (i, word) in candidate.words.iter().enumerate() {
            let [mut own, mut of_base] = word.senses.lists(candidate.numbers);
            if candidate.words.len() > MOST_WORDS_HASHED {
                let senses = own.iter().chain(of_base);
                self.positions
                    .extend(senses.map(|&sense| (sense, i as u32)));
                (own, of_base) = (&[], &[]);
            }
            for features in [own, of_base, &[word.key, word.stem]] {
                self.filled.extend(features.iter().map(|&feature| {
                    self.masks[slot(feature)] |= 1 << (i % 64);
                    slot(feature) as u16
                }));
            }
        }
        self.positions.sort_unstable();
    }

    /// The positions in a long candidate that have one of `senses`, as a bit set.
    #[cold]
    fn holders(&self, senses: [&[u32]; 2], length: usize) -> Vec<u64> {
        let mut holders = vec![0; length.div_ceil(64)];
        for &sense in senses.into_iter().flatten() {
            let first = self.positions.partition_point(|entry| entry.0 < sense);
            for (_, i) in self.positions[first..]
                .iter()
                .take_while(|entry| entry.0 == sense)
            {
                holders[*i as usize / 64] |= 1 << (i % 64);
            }
        }
        holders
    }

    /// Reports each match of the reference's word `j`, by rising candidate position. Words with
    /// the same key match only exactly; others can match both by stem and as synonyms.
    #[inline]
    pub fn find(&self, candidate: Text, reference: Text, j: usize, mut found: impl FnMut(Match)) {
        let masks = &self.masks[..1 << SLOT_BITS];
        let probe = |list: &[u32]| list.iter().fold(0, |all, &one| all | masks[slot(one)]);
        let word = &reference.words[j];
        let senses = word.senses.lists(reference.numbers);
        let by_spelling = probe(&[word.key, word.stem]);
        let hashed = probe(senses[0]) | probe(senses[1]);
        let length = candidate.words.len();
        let holders = (length > MOST_WORDS_HASHED).then(|| self.holders(senses, length));
        for (block, others) in candidate.words.chunks(64).enumerate() {
            let by_sense = holders.as_ref().map_or(hashed, |holders| holders[block]);
            let mut left = by_spelling | by_sense;
            while let Some(other) = others.get(left.trailing_zeros() as usize) {
                let bit = left.trailing_zeros() as usize;
                left &= left - 1;
                let mut report = |module| found(Match::of_words(64 * block + bit, j, module));
                if other.key == word.key {
                    report(Module::Exact);
                    continue;
                }
                if other.stem == word.stem {
                    report(Module::Stem);
                }
                let shared = |list: &&[u32]| senses.iter().any(|own| intersect(own, list));
                if by_sense >> bit & 1 != 0
                    && (holders.is_some()
                        || other.senses.lists(candidate.numbers).iter().any(shared))
                {
                    report(Module::Synonym);
                }
            }
        }
    }
}
