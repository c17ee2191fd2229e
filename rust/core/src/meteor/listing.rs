//! Listing every possible match of a candidate and a reference, as METEOR 1.5 does.
//!
//! The order of the list and its duplicates both steer the search, so both are kept.

use super::limits::{check_lengths, check_matches};
use super::words::{Match, Matcher, Module, Text};
use crate::Result;
use crate::lexicon::paraphrases::{Marks, Paraphrases, Source};

/// Matches, grouped by the reference position at which they start.
#[derive(Default)]
pub struct Listing {
    pub matches: Vec<Match>,
    /// Where each position's matches start, and where the last one's end.
    pub starts: Vec<u32>,
}

impl Listing {
    #[inline]
    pub fn at(&self, j: usize) -> &[Match] {
        &self.matches[self.starts[j] as usize..self.starts[j + 1] as usize]
    }

    /// A stable counting sort.
    fn group(&mut self, matches: &[Match], positions: usize) {
        self.starts.clear();
        self.starts.resize(positions + 2, 0);
        for one in matches {
            self.starts[one.j as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.matches.resize(matches.len(), Match::default());
        for one in matches {
            let next = &mut self.starts[one.j as usize + 1];
            self.matches[*next as usize] = *one;
            *next += 1;
        }
        self.starts.pop();
    }
}

/// A text as the paraphrase table sees it.
#[derive(Default)]
struct Phrases {
    words: Vec<u16>,
    sources: Vec<Source>,
    marks: Marks,
}

impl Phrases {
    /// Takes in a text, but for its sources, whose nodes need time to load.
    fn set(&mut self, text: Text, table: Paraphrases) {
        self.words.clear();
        self.words
            .extend(text.words.iter().map(|word| word.phrase_word));
        table.expect(&self.words);
        self.marks.set(&self.words);
    }

    /// Reports the start and length of each source here and of each of its targets in `other`.
    #[inline]
    fn find(
        &self,
        other: &Self,
        table: Paraphrases,
        mut found: impl FnMut((u32, u8), (u32, u8)) -> Result<()>,
    ) -> Result<()> {
        for &source in &self.sources {
            for target in table.targets(source, &other.marks) {
                for (start, words) in (0..).zip(other.words.windows(target.len())) {
                    if words.iter().zip(target).all(|(a, b)| a == b) {
                        found((source.start, source.length), (start, target.len() as u8))?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Lister {
    matcher: Matcher,
    candidate: Phrases,
    reference: Phrases,
    /// Matches of single words, by module. Paraphrases go after the synonyms.
    found: [Vec<Match>; 3],
}

impl Lister {
    pub fn set(&mut self, candidate: Text, table: Paraphrases) {
        self.candidate.set(candidate, table);
        self.matcher.set(candidate);
        table.sources(&self.candidate.words, &mut self.candidate.sources);
    }

    /// `candidate` is the text last given to [`Lister::set`]. `index` names the item in errors.
    pub fn list(
        &mut self,
        index: usize,
        [candidate, reference]: [Text; 2],
        table: Paraphrases,
        listing: &mut Listing,
    ) -> Result<()> {
        check_lengths(index, candidate.words.len(), reference.words.len())?;
        self.reference.set(reference, table);
        self.found.iter_mut().for_each(Vec::clear);
        for j in 0..reference.words.len() {
            self.matcher.find(candidate, reference, j, |one| {
                self.found[one.module as usize].push(one);
            });
            check_matches(index, self.found.iter().map(Vec::len).sum())?;
        }
        let [all, later, synonyms] = &mut self.found;
        all.append(later);
        all.append(synonyms);
        let mut total = all.len();
        let mut add = |list: &mut Vec<_>, (i, candidate_words), (j, reference_words)| {
            list.push(Match {
                i,
                j,
                candidate_words,
                reference_words,
                module: Module::Paraphrase,
            });
            total += 1;
            check_matches(index, total)
        };
        // The candidate's phrases are listed last, but found while the reference's are loading.
        table.sources(&self.reference.words, &mut self.reference.sources);
        let (ours, theirs) = (&self.candidate, &self.reference);
        ours.find(theirs, table, |source, target| add(later, source, target))?;
        theirs.find(ours, table, |source, target| add(all, target, source))?;
        all.append(later);
        listing.group(all, reference.words.len());
        Ok(())
    }
}
