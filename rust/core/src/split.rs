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

/// The captions of `run` as numbers of chunks, and those chunks.
pub(crate) fn split(
    captions: &Strings,
    run: Range<usize>,
    split: Split,
    workers: Workers<'_>,
) -> Result<(Sentences, Interner)> {
    if split == Split::None {
        return Ok((run.map(|_| []).collect(), Interner::with_capacity(0)));
    }
    let (text, offsets) = captions.run(run);
    let verbatim = split == Split::Verbatim;
    let text = if verbatim {
        text.into()
    } else {
        without_line_separators(text)
    };
    let bytes = text.as_bytes();
    let controls = if verbatim { 0 } else { b'\r' - b'\t' + 1 };
    let separates = |byte: u8| (byte == b' ') | (byte.wrapping_sub(b'\t') < controls);

    let mut chunks = Interner::with_capacity((bytes.len() / 8).min(8000));
    let mut ids = Vec::with_capacity(bytes.len() / 4);
    let mut starts = Vec::with_capacity(offsets.len());
    starts.push(0);
    let (mut spans, mut missed) = (Vec::<Range<usize>>::new(), Vec::new());
    let mut ends = offsets[1..].iter().map(|next| next - offsets[0]).peekable();
    let (mut start, mut caption_start) = (0, 0);
    for (number, stretch) in blocks(bytes.len(), STRETCH).enumerate() {
        if number % STRETCHES_BETWEEN_CHECKS == 0 {
            workers.check()?;
        }
        spans.clear();
        for block in stretch.clone().step_by(BLOCK) {
            let mut separators = marks(&bytes[block..], separates);
            while separators != 0 {
                let end = block + separators.trailing_zeros() as usize;
                separators &= separators - 1;
                let is_last = ends.peek() == Some(&(end + 1));
                if end > start || verbatim && !(is_last && start == caption_start) {
                    spans.push(start..end);
                }
                if split == Split::Lines && bytes[end] == b'\n' {
                    spans.push(end..end + 1);
                }
                start = end + 1;
                if is_last {
                    starts.push(ids.len() + spans.len());
                    caption_start = start;
                    ends.next();
                }
            }
        }
        // First try every chunk in its first slot, then settle the few that were not there.
        let (first, mut misses) = (ids.len(), 0);
        missed.resize(missed.len().max(spans.len()), 0);
        ids.extend(spans.iter().enumerate().map(|(place, span)| {
            let (id, found) = chunks.peek(Key::of(bytes, span.clone()));
            missed[misses] = place;
            misses += usize::from(!found);
            id
        }));
        for &place in &missed[..misses] {
            let span = spans[place].clone();
            ids[first + place] = chunks.intern(Key::of(bytes, span.clone()), &text[span]);
        }
    }
    Ok((Sentences::from_parts(ids, starts), chunks))
}
