//! METEOR 2005 and nltk's version of it: words are matched in three stages, each among the words
//! that the earlier ones left, and every match weighs the same.

use std::sync::Arc;

use foldhash::HashMap;

use super::limits::{check_lengths, check_matches};
use super::words::{Match, Matcher, Module, Text, Word, chunks};
use super::{Explanation, Parts, TASK_TOKENS, crossings};
use crate::batch::Pair;
use crate::lexicon::Senses;
use crate::{Batch, Corpus, Formula, Result, Rows, Vocabulary, Workers};

const FREE: u32 = u32::MAX;

/// Words in the candidate and in the reference, matches, chunks, the score, and 1 if an
/// alignment was not proven to be the best.
type Row = [f64; 6];
const SCORE: usize = 4;
pub const UNPROVEN: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Version {
    /// A stage takes the most matches, with the fewest crossings. A corpus pools its counts.
    Paper,
    /// A stage pairs the rightmost words that match, again and again. A corpus takes the mean.
    Nltk,
}

#[derive(Debug, Clone, Copy)]
pub struct Staged {
    pub version: Version,
    pub alpha: f64,
    pub beta: f64,
    pub gamma: f64,
}

/// What a word is matched by: its form, its stem and its senses.
pub type Description = (String, String, Vec<u32>);

/// Described words. Forms and stems are numbered by their place among the references'.
#[derive(Default)]
struct Glossary {
    words: Vec<Word>,
    numbers: Vec<u32>,
}

impl Glossary {
    fn new(descriptions: &[Description], mut number: impl FnMut(&str) -> u32) -> Self {
        let mut glossary = Self::default();
        for (form, stem, senses) in descriptions {
            let start = glossary.numbers.len();
            glossary.numbers.extend(senses);
            glossary.numbers[start..].sort_unstable();
            glossary.words.push(Word {
                key: number(form),
                stem: number(stem),
                senses: Senses([[start as u32, glossary.numbers.len() as u32], [0, 0]]),
                ..Word::default()
            });
        }
        glossary
    }

    fn text<'a>(&'a self, words: &'a [Word]) -> Text<'a> {
        let numbers = &self.numbers;
        Text { words, numbers }
    }
}

#[derive(Default)]
struct Aligner {
    matcher: Matcher,
    /// By module, every possible match, in the order of the reference and then of the candidate.
    possible: [Vec<Match>; 3],
    /// For each word of the candidate and of the reference, its partner, or `FREE`.
    partners: [Vec<u32>; 2],
    alignment: Vec<Match>,
}

impl Aligner {
    fn is_free(partners: &[Vec<u32>; 2], one: &Match) -> bool {
        partners[0][one.i as usize] == FREE && partners[1][one.j as usize] == FREE
    }

    /// Aligns a reference with the candidate that the matcher holds. Returns whether the
    /// alignment is certainly the one that `version` defines.
    fn align(&mut self, index: usize, texts: [Text; 2], version: Version) -> Result<bool> {
        let lengths = texts.map(|text| text.words.len());
        check_lengths(index, lengths[0], lengths[1])?;
        self.possible.iter_mut().for_each(Vec::clear);
        for j in 0..lengths[1] {
            let keep = |one: Match| self.possible[one.module as usize].push(one);
            self.matcher.find(texts[0], texts[1], j, keep);
            check_matches(index, self.possible.iter().map(Vec::len).sum())?;
        }
        for (partners, length) in self.partners.iter_mut().zip(lengths) {
            partners.clear();
            partners.resize(length, FREE);
        }
        self.alignment.clear();
        let mut proven = true;
        for stage in [Module::Exact, Module::Stem, Module::Synonym] {
            let possible = &mut self.possible[stage as usize];
            possible.retain(|one| Self::is_free(&self.partners, one));
            if version == Version::Paper && possible.len() > 1 {
                let longer = usize::from(lengths[1] > lengths[0]);
                let orient = |one: &Match| [(one.i, one.j), (one.j, one.i)][longer];
                let mut pairs: Vec<_> = possible.iter().map(orient).collect();
                pairs.sort_unstable();
                let mut settled = self.partners[longer].clone();
                proven &= crossings::settle(&pairs, &mut settled, lengths[1 - longer]);
                possible.retain(|one| settled[orient(one).0 as usize] == orient(one).1);
            }
            // nltk walks the candidate, not the reference, from the right. As the words of both
            // prefer their rightmost partner, either walk ends in the one stable matching.
            for one in possible.iter().rev() {
                if Self::is_free(&self.partners, one) {
                    self.partners[0][one.i as usize] = one.j;
                    self.partners[1][one.j as usize] = one.i;
                    self.alignment.push(*one);
                }
            }
        }
        self.alignment.sort_unstable_by_key(|one| one.i);
        Ok(proven)
    }
}

#[derive(Default)]
struct Scratch {
    words: [Vec<Word>; 2],
    aligner: Aligner,
    best: Vec<Match>,
}

impl Staged {
    fn parts(&self, row: &[f64]) -> Parts {
        let (matches, chunks) = (row[2], row[3]);
        if matches == 0.0 {
            return Parts::default();
        }
        let (precision, recall) = (matches / row[0], matches / row[1]);
        Parts {
            precision,
            recall,
            mean: precision * recall / (self.alpha * precision + (1.0 - self.alpha) * recall),
            penalty: self.gamma * (chunks / matches).powf(self.beta),
        }
    }

    fn row(&self, aligner: &mut Aligner, index: usize, texts: [Text; 2]) -> Result<Row> {
        let proven = aligner.align(index, texts, self.version)?;
        let [candidate, reference] = texts.map(|text| text.words.len());
        let (matches, chunks) = (aligner.alignment.len(), chunks(&aligner.alignment));
        let unproven = usize::from(!proven);
        let mut row = [candidate, reference, matches, chunks, 0, unproven].map(|n| n as f64);
        row[SCORE] = self.parts(&row).score();
        Ok(row)
    }

    /// The score of one candidate against each reference, from the descriptions of their words.
    pub fn scores(
        &self,
        candidate: &[Description],
        references: &[Vec<Description>],
        workers: Workers<'_>,
    ) -> Result<Vec<f64>> {
        let (mut spellings, mut aligner) = (Vocabulary::new(None, 64), Aligner::default());
        let ours = Glossary::new(candidate, |spelling| spellings.intern(spelling));
        aligner.matcher.set(ours.text(&ours.words));
        let score = |reference: &Vec<_>| {
            workers.check()?;
            let theirs = Glossary::new(reference, |spelling| spellings.intern(spelling));
            let texts = [ours.text(&ours.words), theirs.text(&theirs.words)];
            Ok(self.row(&mut aligner, 0, texts)?[SCORE])
        };
        references.iter().map(score).collect()
    }
}

impl Formula for Staged {
    fn width(&self) -> usize {
        UNPROVEN + 1
    }

    fn outputs(&self) -> usize {
        1
    }

    fn corpus(&self, sums: &[f64], count: f64, scores: &mut [f64]) {
        scores[0] = match self.version {
            Version::Paper => self.parts(sums).score(),
            Version::Nltk => sums[SCORE] / count,
        };
    }
}

/// The distinct words of a corpus, in order of arrival, and the place of each id among them.
pub struct Distinct<'a> {
    pub words: Vec<&'a str>,
    places: HashMap<u32, usize>,
}

impl<'a> Distinct<'a> {
    pub fn of(corpus: &'a Corpus) -> Self {
        let (mut words, mut places) = (Vec::new(), HashMap::default());
        for &id in corpus.words().ids() {
            places.entry(id).or_insert_with(|| {
                words.push(corpus.vocabulary().word(id));
                words.len() - 1
            });
        }
        Self { words, places }
    }
}

pub struct Prepared {
    staged: Staged,
    references: Arc<Corpus>,
    spellings: Vocabulary,
    glossary: Glossary,
}

/// Candidates whose words have been described.
pub struct Candidates<'a> {
    distinct: Distinct<'a>,
    glossary: Glossary,
}

impl Prepared {
    /// `descriptions` are those of the references' whole vocabulary, by id.
    pub fn new(staged: Staged, references: Arc<Corpus>, descriptions: &[Description]) -> Self {
        let mut spellings = Vocabulary::new(None, 2 * descriptions.len());
        let glossary = Glossary::new(descriptions, |spelling| spellings.intern(spelling));
        Self {
            staged,
            references,
            spellings,
            glossary,
        }
    }

    pub fn references(&self) -> &Corpus {
        &self.references
    }

    /// `descriptions` are those of `distinct.words`.
    pub fn candidates<'a>(
        &self,
        distinct: Distinct<'a>,
        descriptions: &[Description],
    ) -> Candidates<'a> {
        let number = |spelling: &str| self.spellings.find(spelling).unwrap_or(u32::MAX);
        let glossary = Glossary::new(descriptions, number);
        Candidates { distinct, glossary }
    }

    /// The row of the best reference, the first of equals, and its place. Its alignment is left
    /// in `scratch.best`.
    fn best(
        &self,
        scratch: &mut Scratch,
        (batch, pair): (Batch<'_>, Pair),
        Candidates { distinct, glossary }: &Candidates,
        workers: Workers<'_>,
    ) -> Result<(Row, usize)> {
        let ([ours, theirs], aligner) = (&mut scratch.words, &mut scratch.aligner);
        let ids = batch.candidates.words().get(pair.candidate);
        ours.clear();
        ours.extend(ids.iter().map(|id| glossary.words[distinct.places[id]]));
        aligner.matcher.set(glossary.text(ours));
        let (mut best, mut unproven) = ((Row::default(), 0), 0.0f64);
        for (place, ids) in batch.references.words().range(pair.references).enumerate() {
            if ids.len().min(ours.len()) > 32 {
                workers.check()?;
            }
            theirs.clear();
            theirs.extend(ids.iter().map(|&id| self.glossary.words[id as usize]));
            let texts = [glossary.text(ours), self.glossary.text(theirs)];
            let row = self.staged.row(aligner, pair.candidate, texts)?;
            unproven = unproven.max(row[UNPROVEN]);
            if place == 0 || row[SCORE] > best.0[SCORE] {
                best = (row, place);
                std::mem::swap(&mut scratch.best, &mut aligner.alignment);
            }
        }
        best.0[UNPROVEN] = unproven;
        Ok(best)
    }

    pub fn statistics(
        &self,
        batch: Batch<'_>,
        candidates: &Candidates,
        workers: Workers<'_>,
    ) -> Result<Rows> {
        let fill = |scratch: &mut Scratch, pair, row: &mut [f64]| {
            row.copy_from_slice(&self.best(scratch, (batch, pair), candidates, workers)?.0);
            Ok(())
        };
        let width = self.staged.width();
        batch.rows(width, TASK_TOKENS, workers, Scratch::default, fill)
    }

    pub fn explain(
        &self,
        batch: Batch<'_>,
        candidates: &Candidates,
        workers: Workers<'_>,
    ) -> Result<Explanation> {
        let (mut scratch, pair) = (Scratch::default(), batch.pair(0));
        let first = pair.references.start;
        let (row, place) = self.best(&mut scratch, (batch, pair), candidates, workers)?;
        let sentences = [(batch.candidates, 0), (batch.references, first + place)];
        let words = sentences.map(|(corpus, sentence)| {
            let words = corpus.spell(corpus.words().get(sentence));
            words.into_iter().map(String::from).collect()
        });
        let parts = self.staged.parts(&row);
        Ok(Explanation::new(place, words, &scratch.best, parts))
    }
}
