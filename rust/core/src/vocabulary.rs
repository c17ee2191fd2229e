//! Words to dense ids and back.

use std::hash::BuildHasher;
use std::sync::Arc;

/// Bytes of a word that fit in its key. That covers 99% of English tokens.
const INLINE: usize = 11;
const KEY_BITS: u128 = (1 << 96) - 1;
const LONG: u128 = 0xff << 88;

/// The first 16 bytes of `bytes`, padded with zeros.
#[inline]
pub(crate) fn window(bytes: &[u8]) -> u128 {
    match bytes.first_chunk() {
        Some(&window) => u128::from_le_bytes(window),
        None => (bytes.iter().rev()).fold(0, |window, &byte| window << 8 | u128::from(byte)),
    }
}

/// 96 bits that are never all zero: a short word itself with its length, or a long word's hash.
#[inline]
fn key(word: &[u8], window: u128) -> u128 {
    const MASKS: [u128; INLINE + 1] = {
        let (mut masks, mut len) = ([0; INLINE + 1], 0);
        while len <= INLINE {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    match MASKS.get(word.len()) {
        Some(mask) => window & mask | (word.len() as u128 + 1) << 88,
        None => LONG | u128::from(foldhash::fast::FixedState::default().hash_one(word)),
    }
}

/// A set of strings, numbered in order of arrival.
///
/// This is the innermost loop of tokenization. A slot holds a short word next to its id, so a
/// look-up is one probe and one integer comparison, with no second visit to the text.
#[derive(Debug, Clone)]
pub(crate) struct Interner {
    /// The id in the top 32 bits, the key below; 0 is free. At most half are in use.
    slots: Vec<u128>,
    text: String,
    starts: Vec<usize>,
}

impl Interner {
    pub fn with_capacity(words: usize) -> Self {
        let mut starts = Vec::with_capacity(words + 1);
        starts.push(0);
        Self {
            slots: vec![0; (2 * words + 2).next_power_of_two()],
            text: String::with_capacity(8 * words),
            starts,
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn word(&self, id: u32) -> &str {
        &self.text[self.starts[id as usize]..self.starts[id as usize + 1]]
    }

    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.word(id))
    }

    #[inline]
    fn home(&self, key: u128) -> usize {
        let (low, high) = (key as u64, (key >> 64) as u64);
        let product =
            u128::from(low ^ 0x243f_6a88_85a3_08d3) * u128::from(high ^ 0x9e37_79b9_7f4a_7c15);
        let mixed = (product as u64 ^ (product >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93);
        (mixed >> 32) as usize & (self.slots.len() - 1)
    }

    /// The word's id, or the free slot where it belongs.
    #[inline]
    fn probe(&self, word: &[u8], key: u128) -> Result<u32, usize> {
        let mut at = self.home(key);
        loop {
            let slot = self.slots[at];
            let id = (slot >> 96) as u32;
            if slot & KEY_BITS == key && (word.len() <= INLINE || self.word(id).as_bytes() == word)
            {
                return Ok(id);
            }
            if slot == 0 {
                return Err(at);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    pub fn find(&self, word: &str) -> Option<u32> {
        let word = word.as_bytes();
        self.probe(word, key(word, window(word))).ok()
    }

    pub fn intern(&mut self, word: &str) -> u32 {
        self.intern_part(word, 0, word.len(), window(word.as_bytes()))
    }

    /// Interns `text[start..end]`, given the `window` at `start`, which a splitter has at hand.
    #[inline]
    pub fn intern_part(&mut self, text: &str, start: usize, end: usize, window: u128) -> u32 {
        let word = &text.as_bytes()[start..end];
        let key = key(word, window);
        self.probe(word, key)
            .unwrap_or_else(|free| self.insert(&text[start..end], key, free))
    }

    #[inline(never)]
    fn insert(&mut self, word: &str, key: u128, free: usize) -> u32 {
        let id = self.len() as u32;
        self.text.push_str(word);
        self.starts.push(self.text.len());
        self.slots[free] = u128::from(id) << 96 | key;
        if 2 * self.len() >= self.slots.len() {
            let larger = vec![0; 2 * self.slots.len()];
            for slot in std::mem::replace(&mut self.slots, larger) {
                if slot != 0 {
                    let mut at = self.home(slot & KEY_BITS);
                    while self.slots[at] != 0 {
                        at = (at + 1) & (self.slots.len() - 1);
                    }
                    self.slots[at] = slot;
                }
            }
        }
        id
    }
}

/// What Python's `str.split()` splits at.
pub(crate) fn is_python_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

/// The words of a corpus.
///
/// The candidates' vocabulary extends the references': it has the same ids, then its own. So
/// prepared references never change, are shared between threads, and do not grow with use.
#[derive(Debug, Clone)]
pub struct Vocabulary {
    parent: Option<Arc<Vocabulary>>,
    inherited: u32,
    own: Interner,
    /// For each own word, whether it is empty or holds whitespace.
    spaced: Vec<bool>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self::new(None, 0)
    }
}

impl Vocabulary {
    /// The id of the empty word, which every vocabulary has.
    pub const EMPTY: u32 = 0;

    /// A vocabulary that starts with the words of `parent` and has room for `capacity` more.
    pub fn new(parent: Option<Arc<Vocabulary>>, capacity: usize) -> Self {
        let mut vocabulary = Self {
            inherited: parent.as_ref().map_or(0, |parent| parent.len() as u32),
            parent,
            own: Interner::with_capacity(capacity + 1),
            spaced: Vec::with_capacity(capacity + 1),
        };
        vocabulary.intern("");
        vocabulary
    }

    #[allow(clippy::len_without_is_empty, reason = "it is never empty")]
    pub fn len(&self) -> usize {
        self.inherited as usize + self.own.len()
    }

    pub fn word(&self, id: u32) -> &str {
        match &self.parent {
            Some(parent) if id < self.inherited => parent.word(id),
            _ => self.own.word(id - self.inherited),
        }
    }

    /// The words in order of their ids, from id `start` on.
    pub fn words_from(&self, start: usize) -> impl ExactSizeIterator<Item = &str> {
        (start as u32..self.len() as u32).map(|id| self.word(id))
    }

    pub fn find(&self, word: &str) -> Option<u32> {
        (self.find_inherited(word)).or_else(|| Some(self.inherited + self.own.find(word)?))
    }

    pub fn intern(&mut self, word: &str) -> u32 {
        self.find_inherited(word).unwrap_or_else(|| {
            let own = self.own.intern(word);
            if own as usize == self.spaced.len() {
                (self.spaced).push(word.is_empty() || word.contains(is_python_space));
            }
            self.inherited + own
        })
    }

    /// Whether `str.split()` would drop or divide any of these.
    pub(crate) fn any_spaced(&self, ids: &[u32]) -> bool {
        ids.iter().any(|&id| self.is_spaced(id))
    }

    #[inline]
    fn is_spaced(&self, id: u32) -> bool {
        let mut holder = self;
        while let Some(parent) = holder.parent.as_ref().filter(|_| id < holder.inherited) {
            holder = parent;
        }
        holder.spaced[(id - holder.inherited) as usize]
    }

    fn find_inherited(&self, word: &str) -> Option<u32> {
        self.parent.as_ref()?.find(word)
    }

    /// Whether every id of `other` means the same word here.
    pub fn extends(&self, other: &Vocabulary) -> bool {
        std::ptr::eq(self, other) || (self.parent.as_ref()).is_some_and(|up| up.extends(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_that_differ_only_in_padding_or_tail_get_their_own_ids() {
        let mut words: Vec<String> = (1..40).map(|len| "\0".repeat(len)).collect();
        words.extend((0..5000).map(|n| format!("{n:>width$}", width = 8 + n % 12)));
        let mut vocabulary = Vocabulary::default();
        for (place, word) in words.iter().enumerate() {
            assert_eq!(vocabulary.intern(word) as usize, place + 1);
        }
        for (place, word) in words.iter().enumerate() {
            assert_eq!(vocabulary.find(word), Some(place as u32 + 1));
            assert_eq!(vocabulary.word(place as u32 + 1), word);
        }
    }

    #[test]
    fn an_extension_keeps_its_parents_ids_and_leaves_it_alone() {
        let mut parent = Vocabulary::default();
        let kite = parent.intern("kite");
        let parent = Arc::new(parent);
        let mut child = Vocabulary::new(Some(parent.clone()), 0);
        assert_eq!((child.intern("kite"), child.intern("heron")), (kite, 2));
        assert_eq!((child.word(2), parent.find("heron")), ("heron", None));
        assert!(child.extends(&parent) && !parent.extends(&child));
    }
}
