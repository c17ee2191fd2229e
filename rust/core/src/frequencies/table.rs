//! A shard of the trie of n-grams: a flat hash table with exact keys.
//!
//! An n-gram lives in the shard of its first two words, so its prefixes are there too, and shards
//! are built apart from each other, each within the processor's cache.

/// The prefix's slot in the same shard, the last word, and the frequency. Word 0 marks a free slot.
pub type Slot = [u32; 3];
pub const PREFIX: usize = 0;
pub const WORD: usize = 1;
pub const COUNT: usize = 2;

/// Marks a prefix that is a word's id, not a slot: that of a bigram.
pub const FIRST: u32 = 1 << 31;

/// The hash of an n-gram from its prefix's. It does not depend on where the prefix is stored, so
/// a look-up can fetch its slot early. Stored files depend on this function.
#[inline]
pub fn extend(hash: u64, word: u32) -> u64 {
    let product = u128::from(hash ^ u64::from(word)) * 0xd6e8_feb8_6659_fd93;
    product as u64 ^ (product >> 64) as u64
}

/// The hash of a single word.
#[inline]
pub fn begin(word: u32) -> u64 {
    u64::from(word) << 32 ^ 0x243f_6a88_85a3_08d3
}

/// Which of `shards` holds the n-grams that start with these words.
#[inline]
pub fn shard_of(first: u32, second: u32, shards: usize) -> usize {
    let hash = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((hash >> 32) * shards as u64) >> 32) as usize
}

#[inline]
pub fn home(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize
}

/// The slot that holds the n-gram, or the free one where it belongs. One must be free.
#[inline]
pub fn probe(slots: &[Slot], hash: u64, prefix: u32, word: u32) -> usize {
    let mut at = home(hash, slots.len());
    loop {
        let slot = &slots[at];
        // One branch for both ways to stop: which of the two it is cannot be predicted.
        if ((slot[PREFIX] ^ prefix) | (slot[WORD] ^ word)).min(slot[WORD]) == 0 {
            return at;
        }
        at = if at + 1 == slots.len() { 0 } else { at + 1 };
    }
}

/// Numbers distinct pairs of a prefix and a word, from 1 up. At most half its slots are in use.
#[derive(Default)]
pub struct Numbering {
    /// The place of the frequency holds the number.
    slots: Vec<Slot>,
    len: usize,
}

impl Numbering {
    pub fn reset(&mut self, pairs: usize) {
        self.slots.clear();
        self.slots.resize(2 * pairs + 2, [0; 3]);
        self.len = 0;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn number(&mut self, prefix: u32, word: u32) -> u32 {
        if 2 * (self.len + 1) > self.slots.len() {
            self.grow();
        }
        let at = probe(&self.slots, extend(begin(prefix), word), prefix, word);
        let found = self.slots[at][COUNT];
        self.len += usize::from(found == 0);
        let number = std::hint::select_unpredictable(found == 0, self.len as u32, found);
        self.slots[at] = [prefix, word, number];
        number
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![[0; 3]; 2 * self.slots.len()];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if let [prefix, word @ (1..), _] = slot {
                let at = probe(&self.slots, extend(begin(prefix), word), prefix, word);
                self.slots[at] = slot;
            }
        }
    }
}
