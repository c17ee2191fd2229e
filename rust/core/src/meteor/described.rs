//! What METEOR 1.5 knows of a word, and a memory of it for callers that score item by item.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::{Arc, Weak};

use foldhash::fast::FixedState;

use super::words::{Word, stem};
use crate::lexicon::Lexicon;

const REMEMBERED_WORDS: usize = 1 << 12;

/// The words that a thread has described, each in the place of the last with a like hash.
#[derive(Default)]
struct Recent {
    lexicon: Weak<Lexicon>,
    words: Vec<Option<(Box<str>, Word)>>,
}

thread_local!(static RECENT: RefCell<Recent> = RefCell::default());

/// Java's `String.hashCode`. The tool compares these, not the words, so `as` matches `c5`.
fn key(word: &str) -> u32 {
    let mix = |hash: u32, unit| hash.wrapping_mul(31).wrapping_add(u32::from(unit));
    word.encode_utf16().fold(0, mix)
}

pub fn describe(word: &str, lexicon: &Lexicon) -> Word {
    let entry = lexicon.entry(word);
    Word {
        key: key(word),
        stem: key(&stem(word)),
        senses: lexicon.senses(word, &entry),
        phrase_word: entry.phrase_word(),
        is_function_word: entry.is_function_word(),
    }
}

/// As `describe`. Small calls meet the same words again and again, and mostly wait for this.
pub fn describe_again(word: &str, lexicon: &Arc<Lexicon>) -> Word {
    RECENT.with_borrow_mut(|recent| {
        if recent.lexicon.as_ptr() != Arc::as_ptr(lexicon) {
            recent.lexicon = Arc::downgrade(lexicon);
            recent.words = vec![None; REMEMBERED_WORDS];
        }
        let place = FixedState::default().hash_one(word) as usize % REMEMBERED_WORDS;
        match &mut recent.words[place] {
            Some((known, described)) if **known == *word => *described,
            other => other.insert((word.into(), describe(word, lexicon))).1,
        }
    })
}
