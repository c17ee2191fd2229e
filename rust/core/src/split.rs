//! Cutting captions into chunks and numbering the distinct ones.
//!
//! Separators are found 64 bytes at a time, as bits. That leaves no branch for each byte and no
//! chain from one chunk to the next, so the processor overlaps the chunks' table look-ups.

use std::borrow::Cow;
use std::ops::Range;

use crate::captions::Strings;
use crate::corpus::Sentences;
use crate::error::Result;
use crate::interner::{Interner, Key};
use crate::parallel::{Workers, blocks};

const BLOCK: usize = u64::BITS as usize;
/// Bytes that go through each step together, within the first-level cache.
const STRETCH: usize = 2048;
/// Positions that are written at once. A block of English has 11 to 15 chunks.
const GROUP: usize = 8;
const STRETCHES_BETWEEN_CHECKS: usize = 64;

/// Where captions are cut into chunks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Split {
    /// At runs of space, tab, LF, CR, VT, FF, U+2028 and U+2029.
    Whitespace,
    /// The same, and each LF is a chunk.
    Lines,
    /// At every U+0020, keeping empty chunks. An empty caption has none.
    Verbatim,
    /// Nowhere: every caption goes to the tokenizer whole.
    None,
}

/// One bit for each byte of up to `BLOCK` that passes `test`, which 0 must fail.
#[inline]
fn marks(bytes: &[u8], test: impl Fn(u8) -> bool) -> u64 {
    let block = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; BLOCK];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let flags = block.map(|byte| u8::from(test(byte)));
    // The product gathers the lowest bits of eight bytes in its top byte.
    let gather = |eight| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (flags.as_chunks().0.iter().rev()).fold(0, |marks, &eight| marks << 8 | gather(eight))
}

/// Turns U+2028 and U+2029 into as many spaces as they have bytes, so that positions hold.
fn without_line_separators(text: &str) -> Cow<'_, str> {
    let separators = ['\u{2028}', '\u{2029}'];
    let mut leads = memchr::memchr_iter(0xe2, text.as_bytes());
    if leads.any(|at| text[at..].starts_with(separators)) {
        return text.replace(separators, "   ").into();
    }
    text.into()
}

/// The positions of set bits, gathered block by block.
struct Positions {
    all: Vec<usize>,
    len: usize,
}

impl Positions {
    /// There is room for a whole stretch, the start of a chunk from the one before, and overshoot.
    fn new(bytes: usize) -> Self {
        let all = vec![0; bytes.min(STRETCH) + 2 * GROUP];
        Self { all, len: 0 }
    }

    /// Writes whole groups, so that the number of rounds rarely changes and is predicted.
    #[inline]
    fn add(&mut self, block: usize, mut bits: u64) {
        let end = self.len + bits.count_ones() as usize;
        while self.len < end {
            for position in &mut self.all[self.len..][..GROUP] {
                *position = block + bits.trailing_zeros() as usize;
                bits &= bits.wrapping_sub(1);
            }
            self.len += GROUP;
        }
        self.len = end;
    }
}

/// Finds where chunks start and end in one block after another.
struct Edges {
    split: Split,
    /// Whether the last block ended in a separator, and in an LF that is a chunk.
    carries: (u64, u64),
}

impl Edges {
    /// One bit for the first byte of each chunk, and one for the byte after its last.
    #[inline]
    fn next(&mut self, bytes: &[u8]) -> (u64, u64) {
        let separators = match self.split {
            Split::Verbatim => marks(bytes, |byte| byte == b' '),
            _ => marks(bytes, |byte| matches!(byte, b' ' | b'\t'..=b'\r')),
        };
        let breaks = match self.split {
            Split::Lines => marks(bytes, |byte| byte == b'\n'),
            _ => 0,
        };
        let after_separator = separators << 1 | self.carries.0;
        let after_break = breaks << 1 | self.carries.1;
        self.carries = (separators >> 63, breaks >> 63);
        match self.split {
            Split::Verbatim => (after_separator, separators),
            _ => (
                after_separator & !separators | breaks,
                separators & !after_separator | after_break,
            ),
        }
    }
}

/// The captions of `run` as numbers of chunks, and those chunks.
pub(crate) fn split(
    captions: &Strings,
    run: Range<usize>,
    split: Split,
    workers: Workers<'_>,
) -> Result<(Sentences, Interner)> {
    let (text, offsets) = captions.run(run.clone());
    let text = match split {
        Split::None => return Ok((run.map(|_| []).collect(), Interner::with_capacity(0))),
        Split::Verbatim => text.into(),
        Split::Whitespace | Split::Lines => without_line_separators(text),
    };
    let bytes = text.as_bytes();
    let mut chunks = Interner::with_capacity((bytes.len() / 8).min(8000));
    let mut ids = Vec::with_capacity(bytes.len() / 4);
    // For each block, the chunks that end before it, and the bits of those that end in it.
    let mut ended = Vec::with_capacity(bytes.len() / BLOCK + 1);
    let carries = (1, 0);
    let mut edges = Edges { split, carries };
    let (mut starts, mut ends) = (Positions::new(bytes.len()), Positions::new(bytes.len()));
    let mut missed = vec![0; ends.all.len()];
    for (number, stretch) in blocks(bytes.len(), STRETCH).enumerate() {
        if number % STRETCHES_BETWEEN_CHECKS == 0 {
            workers.check()?;
        }
        let first = ids.len();
        for block in stretch.step_by(BLOCK) {
            let (start_bits, end_bits) = edges.next(&bytes[block..]);
            ended.push((first + ends.len, end_bits));
            starts.add(block, start_bits);
            ends.add(block, end_bits);
        }
        // First try every chunk in its first slot, then settle the few that were not there.
        let mut misses = 0;
        let spans = starts.all.iter().zip(&ends.all[..ends.len]);
        ids.extend(spans.enumerate().map(|(place, (&start, &end))| {
            let (id, found) = chunks.peek(Key::of(bytes, start..end));
            missed[misses] = place;
            misses += usize::from(!found);
            id
        }));
        for &place in &missed[..misses] {
            let span = starts.all[place]..ends.all[place];
            ids[first + place] = chunks.intern(Key::of(bytes, span.clone()), &text[span]);
        }
        // A chunk may have started that ends in the next stretch.
        starts.all[0] = starts.all[ends.len];
        (starts.len, ends.len) = (starts.len - ends.len, 0);
    }

    let chunks_before = |offset: &usize| match (offset - offsets[0]).checked_sub(1) {
        Some(space) => {
            let (earlier, bits) = ended[space / BLOCK];
            earlier + (bits << (BLOCK - 1 - space % BLOCK)).count_ones() as usize
        }
        None => 0,
    };
    let mut sentences = Sentences::from_parts(ids, offsets.iter().map(chunks_before).collect());
    if split == Split::Verbatim {
        let is_empty = |&place: &usize| offsets[place + 1] == offsets[place] + 1;
        let empty: Vec<usize> = (0..run.len()).filter(is_empty).collect();
        if !empty.is_empty() {
            sentences = sentences.rewrite(&empty, |_, _| ());
        }
    }
    Ok((sentences, chunks))
}
