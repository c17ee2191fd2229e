//! How much one candidate and one reference may hold. Alignment is quadratic or worse.

use crate::{Error, Result};

pub const MOST_WORDS: usize = 50_000;
/// The shorter text has at most this many words, and the product of the lengths is at most its
/// square.
pub const MOST_WORDS_IN_BOTH: usize = 5_000;
pub const MOST_MATCHES: usize = 2_000_000;

const REMEDY: &str = "Shorten the text, score it in parts, or leave METEOR out";

pub fn check_lengths(index: usize, candidate: usize, reference: usize) -> Result<()> {
    let most_pairs = MOST_WORDS_IN_BOTH.pow(2);
    if candidate.max(reference) <= MOST_WORDS && candidate * reference <= most_pairs {
        return Ok(());
    }
    let problem = format!(
        "the candidate has {candidate} words and a reference has {reference}; METEOR takes at \
         most {MOST_WORDS} words in a text and {most_pairs} as the product of the two. {REMEDY}"
    );
    Err(Error::Item { index, problem })
}

#[inline]
pub fn check_matches(index: usize, matches: usize) -> Result<()> {
    if matches <= MOST_MATCHES {
        return Ok(());
    }
    let problem = format!(
        "the candidate's words can be paired with a reference's in over {MOST_MATCHES} ways, \
         which is METEOR's limit. {REMEDY}"
    );
    Err(Error::Item { index, problem })
}
