//! A set of strings, numbered in order of arrival: the innermost loop of tokenization.

use std::hash::BuildHasher;
use std::ops::Range;

/// Bytes of a word that fit in its key. That covers 99% of English tokens.
const INLINE: usize = 11;
const LONG: u32 = 0xff << 24;

/// A short word itself with its length, or a long word's hash. It is never all zero.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Key {
    head: u64,
    tail: u32,
    hash: u32,
}

/// A key beside its id, so that a look-up is one probe with no second visit to the text.
#[derive(Debug, Clone, Copy, Default)]
struct Slot {
    head: u64,
    /// 0 in a free slot.
    tail: u32,
    id: u32,
}

/// Up to 12 bytes as a number, by three reads that may overlap, since a loop's end is mispredicted.
#[inline]
fn gather(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    let byte = |at: usize| u128::from(bytes[at]) << (8 * at);
    let four = |at: usize| {
        let chunk = bytes[at..].first_chunk().copied().unwrap_or_default();
        u128::from(u32::from_le_bytes(chunk)) << (8 * at)
    };
    match len {
        0 => 0,
        1..4 => byte(0) | byte(len / 2) | byte(len - 1),
        _ => four(0) | four((len - 4) / 2) | four(len - 4),
    }
}

impl Key {
    #[inline]
    fn new(head: u64, tail: u32) -> Self {
        let product = u128::from(head ^ 0x243f_6a88_85a3_08d3)
            * u128::from(u64::from(tail) ^ 0x9e37_79b9_7f4a_7c15);
        let hash = ((product as u64 ^ (product >> 64) as u64) >> 32) as u32;
        Self { head, tail, hash }
    }

    /// The key of `text[span]`. It is quickest where 16 bytes can be read from the start.
    #[inline(always)]
    pub fn of(text: &[u8], span: Range<usize>) -> Self {
        const MASKS: [u128; INLINE + 1] = {
            let (mut masks, mut len) = ([0; INLINE + 1], 0);
            while len <= INLINE {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let len = span.end - span.start;
        let Some(mask) = MASKS.get(len) else {
            return Self::of_long(&text[span]);
        };
        let word = match text[span.start..].first_chunk() {
            Some(&window) => u128::from_le_bytes(window) & mask,
            None => gather(&text[span]),
        };
        Self::new(word as u64, (word >> 64) as u32 | (len as u32 + 1) << 24)
    }

    #[inline(never)]
    fn of_long(word: &[u8]) -> Self {
        Self::new(foldhash::fast::FixedState::default().hash_one(word), LONG)
    }

    #[inline]
    pub fn of_word(word: &str) -> Self {
        Self::of(word.as_bytes(), 0..word.len())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Interner {
    /// Open addressing with linear probing. At most half are in use.
    slots: Vec<Slot>,
    text: String,
    starts: Vec<usize>,
}

impl Interner {
    pub fn with_capacity(words: usize) -> Self {
        let mut starts = Vec::with_capacity(words + 1);
        starts.push(0);
        Self {
            slots: vec![Slot::default(); (2 * words + 2).next_power_of_two()],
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

    /// The words with their keys, in order of their ids.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (Key, &str)> {
        let spans = self.starts.windows(2).map(|ends| ends[0]..ends[1]);
        spans.map(|span| {
            (
                Key::of(self.text.as_bytes(), span.clone()),
                &self.text[span],
            )
        })
    }

    #[inline]
    fn home(&self, key: Key) -> usize {
        key.hash as usize & (self.slots.len() - 1)
    }

    /// The word's id, or the free slot where it belongs.
    #[inline]
    fn probe(&self, key: Key, word: &str) -> Result<u32, usize> {
        let mut at = self.home(key);
        loop {
            let slot = self.slots[at];
            if (slot.head, slot.tail) == (key.head, key.tail)
                && (key.tail != LONG || self.word(slot.id) == word)
            {
                return Ok(slot.id);
            }
            if slot.tail == 0 {
                return Err(at);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline]
    pub fn find(&self, key: Key, word: &str) -> Option<u32> {
        self.probe(key, word).ok()
    }

    /// The id of a short word that is in the first slot tried, as most are, without a branch.
    #[inline]
    pub fn peek(&self, key: Key) -> (u32, bool) {
        let slot = self.slots[self.home(key)];
        (
            slot.id,
            (slot.head == key.head) & (slot.tail == key.tail) & (key.tail != LONG),
        )
    }

    #[inline]
    pub fn intern(&mut self, key: Key, word: &str) -> u32 {
        (self.probe(key, word)).unwrap_or_else(|free| self.insert(key, word, free))
    }

    fn insert(&mut self, Key { head, tail, .. }: Key, word: &str, free: usize) -> u32 {
        let id = self.len() as u32;
        self.text.push_str(word);
        self.starts.push(self.text.len());
        self.slots[free] = Slot { head, tail, id };
        if 2 * self.len() >= self.slots.len() {
            self.grow();
        }
        id
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        let mut used = std::mem::replace(&mut self.slots, larger);
        used.retain(|slot| slot.tail != 0);
        // The earliest words are the commonest, so they get the first choice of slots.
        let mut by_id = used.clone();
        used.iter().for_each(|&slot| by_id[slot.id as usize] = slot);
        for slot in by_id {
            let mut at = self.home(Key::new(slot.head, slot.tail));
            while self.slots[at].tail != 0 {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_has_the_same_key_alone_and_within_a_text() {
        let text = "abcdefghijklmnopqrstuvwxyz";
        for len in 0..=INLINE + 2 {
            let (alone, within) = (Key::of_word(&text[..len]), Key::of(text.as_bytes(), 0..len));
            assert_eq!((alone.head, alone.tail), (within.head, within.tail));
        }
    }
}
