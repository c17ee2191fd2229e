//! The paraphrase table: a hashed trie of source phrases, each with its targets in file order.
//!
//! A source's targets are stored as one 16-bit mark each, then all their words. A mark is a hash
//! of the whole phrase with its length. Scanning marks against those of the other text's n-grams
//! rejects nearly every target unread; the rest are compared word by word.

use crate::{Error, Result};

pub const LONGEST_PHRASE: usize = 7;

/// The parent's slot; the word, the number of targets and `EXTENDS`; where the targets start.
/// Word 0 marks a vacant slot.
type Node = [u32; 3];
const ROOT: u32 = u32::MAX;
const EXTENDS: u32 = 1 << 31;
const MOST_TARGETS: usize = (1 << 15) - 1;

#[inline]
fn extend(hash: u32, word: u16) -> u32 {
    (hash.rotate_left(7) ^ u32::from(word)).wrapping_mul(0x9e37_79b1)
}

#[inline]
fn mark(hash: u32, length: usize) -> u16 {
    (hash >> 19) as u16 | (length as u16) << 13
}

fn length(mark: u16) -> usize {
    usize::from(mark >> 13)
}

/// Starts to load `items[place]`. The table is far larger than the processor's caches.
#[inline]
fn prefetch<T>(items: &[T], place: usize) {
    let _address = items.as_ptr().wrapping_add(place);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is only a hint, whatever the address, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// Where the search for a phrase's node starts. It depends on the phrase's hash, not on the
/// parent's slot, so that all the nodes of a text can be requested at once.
#[inline]
fn home(nodes: &[Node], hash: u32) -> usize {
    ((u64::from(hash) * nodes.len() as u64) >> 32) as usize
}

/// The slot that holds the child of `parent` for `word`, or the vacant one where it belongs.
#[inline]
fn slot(nodes: &[Node], hash: u32, parent: u32, word: u16) -> usize {
    let mut slot = home(nodes, hash);
    loop {
        let [above, label, _] = nodes[slot];
        if label as u16 == 0 || (above == parent && label as u16 == word) {
            return slot;
        }
        slot = if slot + 1 == nodes.len() { 0 } else { slot + 1 };
    }
}

/// An occurrence, in a text, of a phrase that has paraphrases.
#[derive(Clone, Copy)]
pub struct Source {
    pub start: u32,
    pub length: u8,
    count: u16,
    targets: u32,
}

/// The marks of all n-grams of one text.
pub struct Marks(Box<[u64; 1 << 10]>);

impl Default for Marks {
    fn default() -> Self {
        Self(Box::new([0; 1 << 10]))
    }
}

impl Marks {
    /// Forgets the previous text and takes in `words`.
    pub fn set(&mut self, words: &[u16]) {
        self.0.fill(0);
        for start in 0..words.len() {
            let mut hash = 0;
            for (before, &word) in words[start..].iter().take(LONGEST_PHRASE).enumerate() {
                hash = extend(hash, word);
                let mark = mark(hash, before + 1);
                self.0[usize::from(mark >> 6)] |= 1 << (mark & 63);
            }
        }
    }

    #[inline]
    fn has(&self, mark: u16) -> bool {
        self.0[usize::from(mark >> 6)] >> (mark & 63) & 1 != 0
    }
}

#[derive(Clone, Copy)]
pub struct Paraphrases<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) targets: &'a [u16],
}

impl<'a> Paraphrases<'a> {
    /// Requests the nodes that [`Paraphrases::sources`] will most likely read.
    pub fn expect(&self, words: &[u16]) {
        for start in 0..words.len() {
            let mut hash = 0;
            for &word in words[start..].iter().take(3) {
                hash = extend(hash, word);
                prefetch(self.nodes, home(self.nodes, hash));
            }
        }
    }

    /// Lists the source phrases in `words`, by start and then by length.
    pub fn sources(&self, words: &[u16], found: &mut Vec<Source>) {
        found.clear();
        for start in 0..words.len() {
            let (mut parent, mut hash) = (ROOT, 0);
            for (&word, length) in words[start..].iter().zip(1..) {
                hash = extend(hash, word);
                let place = slot(self.nodes, hash, parent, word);
                let [_, label, targets] = self.nodes[place];
                let count = ((label & !EXTENDS) >> 16) as u16;
                if count > 0 {
                    prefetch(self.targets, targets as usize);
                    prefetch(self.targets, targets as usize + usize::from(count));
                    found.push(Source {
                        start: start as u32,
                        length,
                        count,
                        targets,
                    });
                }
                if label & EXTENDS == 0 {
                    break;
                }
                parent = place as u32;
            }
        }
    }

    /// The targets of `source` that may occur in the text of `marks`, in file order.
    #[inline]
    pub fn targets(&self, source: Source, marks: &Marks) -> impl Iterator<Item = &'a [u16]> {
        let (mut own, mut words) =
            self.targets[source.targets as usize..].split_at(source.count.into());
        std::iter::from_fn(move || {
            let hit = own.iter().position(|&mark| marks.has(mark))?;
            let skipped: usize = own[..hit].iter().map(|&mark| length(mark)).sum();
            let (target, rest) = words[skipped..].split_at(length(own[hit]));
            (own, words) = (&own[hit + 1..], rest);
            Some(target)
        })
    }
}

/// Collects entries, which must come grouped by source.
#[derive(Default)]
pub(super) struct Builder {
    /// Each source with the number of its targets and their place.
    sources: Vec<(Vec<u16>, usize, usize)>,
    targets: Vec<u16>,
    /// The words of the latest source's targets, which go after all its marks.
    pending: Vec<u16>,
}

impl Builder {
    pub fn source(&mut self, words: &[u16]) {
        self.targets.append(&mut self.pending);
        self.sources.push((words.to_vec(), 0, self.targets.len()));
    }

    pub fn target(&mut self, words: &[u16]) {
        if let Some((_, count, _)) = self.sources.last_mut() {
            *count += 1;
            let hash = words.iter().copied().fold(0, extend);
            self.targets.push(mark(hash, words.len()));
            self.pending.extend(words);
        }
    }

    pub fn finish(mut self) -> Result<(Vec<Node>, Vec<u16>)> {
        self.targets.append(&mut self.pending);
        // At least the number of nodes: only a prefix shared with the previous source is not new.
        let (mut previous, mut needed) = (&[][..], 0);
        for (words, ..) in &self.sources {
            let shared = words.iter().zip(previous).take_while(|(a, b)| a == b);
            needed += words.len() - shared.count();
            previous = words;
        }
        let mut nodes = vec![[0; 3]; 2 * needed + 1];
        for (words, count, start) in &self.sources {
            let (mut parent, mut hash) = (ROOT, 0);
            for (depth, &word) in words.iter().enumerate() {
                hash = extend(hash, word);
                let place = slot(&nodes, hash, parent, word);
                let [above, label, targets] = &mut nodes[place];
                (*above, *label) = (parent, *label | u32::from(word));
                if depth + 1 < words.len() {
                    *label |= EXTENDS;
                } else if *count > MOST_TARGETS || (*label & !EXTENDS) >> 16 != 0 {
                    let problem = "the paraphrase table is unsorted or too large";
                    return Err(Error::Stored(problem.to_owned()));
                } else {
                    (*label, *targets) = (*label | (*count as u32) << 16, *start as u32);
                }
                parent = place as u32;
            }
        }
        Ok((nodes, self.targets))
    }
}
