//! One level of a trie of n-grams, as a flat hash table with exact keys.

/// An n-gram: the number of its prefix in the level before, and its last word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Slot {
    pub prefix: u32,
    pub word: u32,
    pub node: u32,
}

/// The number of no n-gram. Numbers start at 1, so zeroed memory is an empty table.
pub const ABSENT: u32 = 0;

const FREE: Slot = Slot {
    prefix: 0,
    word: 0,
    node: ABSENT,
};

/// Open addressing with linear probing. At most half of the slots are in use.
#[derive(Debug, Clone)]
pub struct Table {
    slots: Vec<Slot>,
    len: usize,
}

impl Table {
    pub fn with_capacity(ngrams: usize) -> Self {
        let slots = vec![FREE; 2 * ngrams + 2];
        Self { slots, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The slot that holds the n-gram, or the free one where it belongs.
    #[inline]
    fn probe(&self, prefix: u32, word: u32) -> usize {
        let key = u64::from(prefix) << 32 | u64::from(word);
        let hash = (key ^ key >> 19).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut at = ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize;
        loop {
            let slot = &self.slots[at];
            // One branch for both ways to stop: which of the two it is cannot be predicted.
            if ((slot.prefix ^ prefix) | (slot.word ^ word)).min(slot.node) == 0 {
                return at;
            }
            at = if at + 1 == self.slots.len() {
                0
            } else {
                at + 1
            };
        }
    }

    /// The n-gram's number, or `ABSENT`.
    #[inline]
    pub fn get(&self, prefix: u32, word: u32) -> u32 {
        self.slots[self.probe(prefix, word)].node
    }

    /// The n-gram's number. A new one gets the next, counting from 1.
    #[inline]
    pub fn intern(&mut self, prefix: u32, word: u32) -> u32 {
        if 2 * (self.len + 1) > self.slots.len() {
            self.grow();
        }
        let at = self.probe(prefix, word);
        let found = self.slots[at].node;
        self.len += usize::from(found == ABSENT);
        let node = std::hint::select_unpredictable(found == ABSENT, self.len as u32, found);
        self.slots[at] = Slot { prefix, word, node };
        node
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().filter(|slot| slot.node != ABSENT)
    }

    /// Adds an n-gram that is not there yet, under the number it has. There must be room.
    pub fn place(&mut self, slot: Slot) {
        let at = self.probe(slot.prefix, slot.word);
        self.slots[at] = slot;
        self.len += 1;
    }

    #[cold]
    fn grow(&mut self) {
        let mut larger = Self::with_capacity(self.slots.len());
        self.iter().for_each(|&slot| larger.place(slot));
        *self = larger;
    }
}
