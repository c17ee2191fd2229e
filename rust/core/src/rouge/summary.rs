//! The summary-level longest common subsequence, ROUGE-Lsum.

use hashbrown::HashMap;

use crate::error::{Error, Result};
use crate::lcs::Lcs;
use crate::parallel::Workers;

const MAX_LINE_PAIRS: usize = 10_000_000;

/// The lines of a caption that are not empty, each with the position where it starts.
fn lines(tokens: &[u32], end: u32) -> impl Iterator<Item = (usize, &[u32])> {
    let mut next = 0;
    let placed = tokens.split(move |&id| id == end).map(move |line| {
        next += line.len() + 1;
        (next - line.len() - 1, line)
    });
    placed.filter(|(_, line)| !line.is_empty())
}

/// The reference's words that are in the LCS of their line with some line of the candidate, as
/// positions in the candidate and the reference. No word counts more often than the candidate has
/// it. Which LCS is taken among equals changes the union; `Lcs::pairs` takes rouge-score's.
pub fn union_of_lines(
    lcs: &mut Lcs,
    candidate: &[u32],
    reference: &[u32],
    end: u32,
    workers: Workers<'_>,
) -> Result<Vec<(usize, usize)>> {
    let own_lines: Vec<_> = lines(candidate, end).collect();
    let (ours, theirs) = (own_lines.len(), lines(reference, end).count());
    if ours * theirs > MAX_LINE_PAIRS {
        return Err(Error::Input(format!(
            "texts of {ours} and {theirs} lines are too long for ROUGE-Lsum: the limit is \
             {MAX_LINE_PAIRS} pairs of lines"
        )));
    }
    let mut partners = vec![None; reference.len()];
    for (start, line) in lines(reference, end) {
        workers.check()?;
        for &(own_start, own) in &own_lines {
            for (theirs, ours) in lcs.pairs(line, own)? {
                partners[start + theirs].get_or_insert(own_start + ours);
            }
        }
    }
    let mut unused: HashMap<u32, usize> = HashMap::with_capacity(candidate.len());
    (candidate.iter()).for_each(|&id| *unused.entry(id).or_default() += 1);
    let credited = partners.iter().enumerate().filter_map(|(theirs, &ours)| {
        let (ours, left) = (ours?, unused.get_mut(&reference[theirs])?);
        *left = left.checked_sub(1)?;
        Some((ours, theirs))
    });
    Ok(credited.collect())
}
