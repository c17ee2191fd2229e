//! Tokenized captions as bytes, to be set aside until the frequencies are known.
//!
//! Every number takes seven bits a byte. Frequent words come early in a vocabulary, so a token
//! takes under two bytes.

use std::sync::Arc;

use crate::corpus::{Corpus, Sentences};
use crate::error::{Error, Result};
use crate::vocabulary::Vocabulary;

const VERSION: u8 = 1;

#[inline]
fn put(to: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        to.push(number as u8 | 0x80);
        number >>= 7;
    }
    to.push(number as u8);
}

#[inline]
fn take(from: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *from.split_off_first()?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// Packs corpora, each of whose vocabularies extends that of the one before.
pub fn pack(corpora: &[&Corpus]) -> Vec<u8> {
    let (mut bytes, mut inherited) = (vec![VERSION], 1);
    for corpus in corpora {
        let words = corpus.vocabulary().words_from(inherited);
        inherited = corpus.vocabulary().len();
        put(&mut bytes, words.len());
        for word in words {
            put(&mut bytes, word.len());
            bytes.extend(word.bytes());
        }
        put(&mut bytes, corpus.items());
        for item in 0..corpus.items() {
            put(&mut bytes, corpus.group(item).len());
            for sentence in corpus.tokens().range(corpus.group(item)) {
                put(&mut bytes, sentence.len());
                sentence.iter().for_each(|&id| put(&mut bytes, id as usize));
            }
        }
    }
    bytes
}

fn unpack_one(from: &mut &[u8], parent: Option<Arc<Vocabulary>>) -> Option<Corpus> {
    let words = take(from)?;
    let mut vocabulary = Vocabulary::new(parent, words.min(from.len()));
    for _ in 0..words {
        let size = take(from)?;
        vocabulary.intern(std::str::from_utf8(from.split_off(..size)?).ok()?);
    }
    let (mut tokens, mut groups, known) = (Sentences::default(), vec![0], vocabulary.len());
    for _ in 0..take(from)? {
        for _ in 0..take(from)? {
            for _ in 0..take(from)? {
                tokens.push(take(from).filter(|&id| id < known)? as u32);
            }
            tokens.close();
        }
        groups.push(tokens.len());
    }
    Some(Corpus::new(vocabulary, tokens, Some(groups)))
}

pub fn unpack(mut bytes: &[u8]) -> Result<Vec<Corpus>> {
    let unreadable =
        || Error::Input("the stored captions are damaged, or of another capscore version".into());
    if bytes.split_off_first() != Some(&VERSION) {
        return Err(unreadable());
    }
    let mut corpora: Vec<Corpus> = Vec::new();
    while !bytes.is_empty() {
        let parent = corpora.last().map(|last| last.vocabulary().clone());
        corpora.push(unpack_one(&mut bytes, parent).ok_or_else(unreadable)?);
    }
    Ok(corpora)
}
