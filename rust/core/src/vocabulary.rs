//! Words to dense ids and back.

use std::sync::Arc;

use crate::interner::{Interner, Key};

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
    /// Whether any word, own or inherited, holds whitespace.
    has_spaces: bool,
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
            has_spaces: parent.as_ref().is_some_and(|parent| parent.has_spaces),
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
        self.find_by(Key::of_word(word), word)
    }

    fn find_by(&self, key: Key, word: &str) -> Option<u32> {
        (self.find_inherited(key, word))
            .or_else(|| Some(self.inherited + self.own.find(key, word)?))
    }

    #[inline]
    pub fn intern(&mut self, word: &str) -> u32 {
        self.intern_by(Key::of_word(word), word)
    }

    #[inline]
    pub(crate) fn intern_by(&mut self, key: Key, word: &str) -> u32 {
        self.find_inherited(key, word).unwrap_or_else(|| {
            let own = self.own.intern(key, word);
            if own as usize == self.spaced.len() {
                let is_plain = word.bytes().all(|byte| byte.is_ascii_graphic());
                let has_space = !is_plain && word.contains(is_python_space);
                self.spaced.push(word.is_empty() || has_space);
                self.has_spaces |= has_space;
            }
            self.inherited + own
        })
    }

    /// A quick test, which fails only if none of `ids` is spaced.
    pub(crate) fn may_be_spaced(&self, ids: &[u32]) -> bool {
        self.has_spaces || ids.contains(&Self::EMPTY)
    }

    /// Whether `str.split()` would drop or divide this word.
    #[inline]
    pub(crate) fn is_spaced(&self, id: u32) -> bool {
        let mut holder = self;
        while let Some(parent) = holder.parent.as_ref().filter(|_| id < holder.inherited) {
            holder = parent;
        }
        holder.spaced[(id - holder.inherited) as usize]
    }

    fn find_inherited(&self, key: Key, word: &str) -> Option<u32> {
        self.parent.as_ref()?.find_by(key, word)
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
