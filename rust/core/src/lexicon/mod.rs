//! METEOR's English data: WordNet's synonym sets and irregular forms, function words,
//! abbreviations and the paraphrase table, compiled to one file that is mapped into memory.

mod compile;
pub mod paraphrases;
mod stored;
pub mod wordnet;

use std::ops::Range;
use std::path::Path;

pub use compile::Sources;
use paraphrases::Paraphrases;
pub use stored::FORMAT_VERSION;
use stored::{Section, Stored};

use crate::Result;

/// WordNet's regular endings with what replaces them, in the order that METEOR tries them.
#[rustfmt::skip]
const ENDINGS: [(&str, &str); 18] = [
    ("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"),
    ("men", "man"), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""),
    ("ing", "e"), ("ing", ""), ("er", ""), ("est", ""), ("er", "e"), ("est", "e"),
];

/// A word's record. Its bases follow it in the text and their synsets follow its own; both end
/// where the next record starts. The low half of `FLAGS` is its number in the paraphrase table.
type Record = [u32; 5];
const WORD: usize = 0;
const BASES: usize = 1;
const OWN: usize = 2;
const INHERITED: usize = 3;
const FLAGS: usize = 4;

const FUNCTION_WORD: u32 = 1 << 16;
const ABBREVIATION: u32 = 1 << 17;
const NUMBER_ABBREVIATION: u32 = 1 << 18;
const VACANT: u32 = u32::MAX;

/// Where the search for `word` starts in a table of `slots`, a power of two (FNV-1a).
fn home(word: &str, slots: usize) -> usize {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = word.bytes().fold(0x811c_9dc5, mix);
    (hash ^ hash >> 15) as usize & (slots - 1)
}

pub struct Lexicon {
    stored: Stored,
}

/// What the lexicon knows of one spelling. The default knows nothing.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    record: Record,
    next: Record,
}

impl Entry {
    pub fn is_function_word(&self) -> bool {
        self.record[FLAGS] & FUNCTION_WORD != 0
    }

    /// Whether a dot after the word is part of it, as in `Mr.`.
    pub fn is_abbreviation(&self) -> bool {
        self.record[FLAGS] & ABBREVIATION != 0
    }

    /// Whether a dot after the word is part of it before a number, as in `No. 5`.
    pub fn is_number_abbreviation(&self) -> bool {
        self.record[FLAGS] & NUMBER_ABBREVIATION != 0
    }

    /// The word's number in the paraphrase table, or 0 if no phrase has it.
    pub fn phrase_word(&self) -> u16 {
        self.record[FLAGS] as u16
    }

    fn own(&self) -> [u32; 2] {
        [self.record[OWN], self.record[INHERITED]]
    }

    fn is_listed(&self) -> bool {
        self.record[OWN] < self.record[INHERITED]
    }

    fn bases(&self) -> Range<usize> {
        self.record[BASES] as usize..self.next[WORD] as usize
    }
}

/// The synsets of a word and those of its base form, as two ranges of one array.
#[derive(Clone, Copy, Default)]
pub struct Senses(pub [[u32; 2]; 2]);

impl Senses {
    /// The two lists, each sorted. `numbers` is [`Lexicon::numbers`].
    #[inline]
    pub fn lists(self, numbers: &[u32]) -> [&[u32]; 2] {
        self.0
            .map(|[start, end]| &numbers[start as usize..end as usize])
    }
}

impl Lexicon {
    /// Maps a compiled file, after checking its version, its length and its checksum.
    pub fn open(path: &Path) -> Result<Self> {
        Stored::open(path).map(|stored| Self { stored })
    }

    /// The contents of the file that [`Lexicon::open`] reads.
    pub fn bytes(&self) -> &[u8] {
        self.stored.bytes()
    }

    pub fn entry(&self, word: &str) -> Entry {
        let text: &[u8] = self.stored.section(Section::Text);
        let records: &[Record] = self.stored.section(Section::Entries);
        let slots: &[u32] = self.stored.section(Section::Slots);
        let mut slot = home(word, slots.len());
        while slots[slot] != VACANT {
            let record = records[slots[slot] as usize];
            if &text[record[WORD] as usize..record[BASES] as usize] == word.as_bytes() {
                let next = records[slots[slot] as usize + 1];
                return Entry { record, next };
            }
            slot = (slot + 1) & (slots.len() - 1);
        }
        Entry::default()
    }

    /// Whether WordNet lists `word` in exactly this form.
    pub fn contains(&self, word: &str) -> bool {
        self.entry(word).is_listed()
    }

    /// The base forms of an irregular word, in the order of the exceptions file.
    pub fn bases(&self, word: &str) -> impl Iterator<Item = &str> + use<'_> {
        let text: &[u8] = self.stored.section(Section::Text);
        let bases = str::from_utf8(&text[self.entry(word).bases()]);
        bases.unwrap_or_default().split_ascii_whitespace()
    }

    /// The synset numbers of `word` and of its base form, sorted and distinct.
    pub fn synsets(&self, word: &str) -> Vec<u32> {
        let senses = self.senses(word, &self.entry(word));
        let mut numbers = senses.lists(self.numbers()).concat();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    /// The synset numbers of exactly this form.
    pub fn own_synsets(&self, word: &str) -> &[u32] {
        let [start, end] = self.entry(word).own();
        &self.numbers()[start as usize..end as usize]
    }

    /// As [`Lexicon::synsets`], without a copy. `entry` is that of `word`.
    pub fn senses(&self, word: &str, entry: &Entry) -> Senses {
        let of_base = if !entry.bases().is_empty() {
            [entry.record[INHERITED], entry.next[OWN]]
        } else if word.ends_with("ss") || word.encode_utf16().nth(2).is_none() {
            [0, 0]
        } else {
            let base = |(ending, new): &(&str, &str)| {
                Some(self.entry(&[word.strip_suffix(ending)?, new].concat()))
            };
            let found = ENDINGS.iter().filter_map(base).find(Entry::is_listed);
            found.unwrap_or_default().own()
        };
        Senses([entry.own(), of_base])
    }

    /// The array that [`Senses`] point into.
    pub fn numbers(&self) -> &[u32] {
        self.stored.section(Section::Synsets)
    }

    pub fn paraphrases(&self) -> Paraphrases<'_> {
        Paraphrases {
            nodes: self.stored.section(Section::Nodes),
            targets: self.stored.section(Section::Targets),
        }
    }
}
