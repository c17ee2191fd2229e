//! For each token, the positions where it stands in a short sentence, as the bits of a word.

/// The longest sentence that one word covers.
pub const WIDTH: usize = u64::BITS as usize;

/// One table for each byte of an id. A position holds a token only if all four bytes agree, so
/// the AND of four entries is exact, and 8 KB in the first-level cache serve any vocabulary.
pub struct PositionMasks {
    tables: [[u64; 256]; 4],
    loaded: Vec<u32>,
}

impl Default for PositionMasks {
    fn default() -> Self {
        Self {
            tables: [[0; 256]; 4],
            loaded: Vec::new(),
        }
    }
}

impl PositionMasks {
    /// Replaces the sentence by one of at most `WIDTH` tokens.
    #[inline]
    pub fn load(&mut self, sentence: &[u32]) {
        debug_assert!(sentence.len() <= WIDTH);
        for token in self.loaded.drain(..) {
            for (table, byte) in self.tables.iter_mut().zip(token.to_le_bytes()) {
                table[byte as usize] = 0;
            }
        }
        self.loaded.extend_from_slice(sentence);
        for (position, token) in sentence.iter().enumerate() {
            for (table, byte) in self.tables.iter_mut().zip(token.to_le_bytes()) {
                table[byte as usize] |= 1 << position;
            }
        }
    }

    #[inline]
    pub fn of(&self, token: u32) -> u64 {
        (self.tables.iter().zip(token.to_le_bytes()))
            .fold(u64::MAX, |mask, (table, byte)| mask & table[byte as usize])
    }
}
