//! METEOR 1.5, "Meteor Universal": from sentences to the statistics of the best reference.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::beam::Beam;
use super::counts::{Bound, Counts, Pooled, count, parts};
use super::described::{describe, describe_again};
use super::listing::{Lister, Listing};
use super::normalize::{is_plain, normalize};
use super::words::{Match, Module, Text, Word};
use super::{Explanation, TASK_TOKENS};
use crate::batch::Pair;
use crate::lexicon::Lexicon;
use crate::{Batch, Corpus, Formula, Result, Rows, Workers};

/// References whose matches are held at once, to be searched from the most promising down.
const REFERENCES_AT_ONCE: usize = 8;
/// Covers the rounding of a bound, which adds its terms in another order than the score.
const BOUND_SLACK: f64 = 1e-9;
const LONG_LISTING: usize = 1 << 10;
/// References with fewer distinct words than this are those of a few items.
const FEW_WORDS: usize = 512;

/// By vocabulary id, each token's word, found on first use; `None` if it must be normalised.
type Words = Vec<OnceLock<Option<Word>>>;

/// A sentence as words, with its matches if it is a reference.
#[derive(Default)]
struct Listed {
    words: Vec<Word>,
    listing: Listing,
}

#[derive(Default)]
struct Best {
    score: f64,
    reference: usize,
    counts: Counts,
    alignment: Vec<Match>,
}

#[derive(Default)]
struct Scratch {
    normalized: HashMap<Box<str>, Word>,
    candidate: Vec<Word>,
    references: [Listed; REFERENCES_AT_ONCE],
    /// Each listed reference's bound and place.
    order: Vec<(f64, usize)>,
    lister: Lister,
    bound: Bound,
    beam: Beam,
    alignment: Vec<Match>,
    best: Best,
}

pub struct Prepared {
    lexicon: Arc<Lexicon>,
    references: Arc<Corpus>,
    words: Words,
}

/// One call's view of the prepared references, with the words that only its candidates have.
struct Scoring<'a> {
    prepared: &'a Prepared,
    batch: Batch<'a>,
    new_words: Words,
    workers: Workers<'a>,
}

impl Scoring<'_> {
    fn read(
        &self,
        (corpus, sentence): (&Corpus, usize),
        normalized: &mut HashMap<Box<str>, Word>,
        words: &mut Vec<Word>,
    ) {
        let (lexicon, known) = (&self.prepared.lexicon, &self.prepared.words);
        let tokens = corpus.sentence(sentence);
        words.clear();
        words.extend(tokens.iter().map_while(|&id| {
            let cell = known.get(id as usize);
            let cell = cell.unwrap_or_else(|| &self.new_words[id as usize - known.len()]);
            *cell.get_or_init(|| {
                let token = corpus.vocabulary().word(id);
                is_plain(token).then(|| match known.len() < FEW_WORDS {
                    true => describe_again(&token.to_ascii_lowercase(), lexicon),
                    false => describe(&token.to_ascii_lowercase(), lexicon),
                })
            })
        }));
        if words.len() < tokens.len() {
            words.clear();
            for word in normalize(&corpus.text(sentence), lexicon).split_ascii_whitespace() {
                let seen = normalized.get(word).copied();
                let add = || {
                    *normalized
                        .entry(word.into())
                        .or_insert(describe(word, lexicon))
                };
                words.push(seen.unwrap_or_else(add));
            }
        }
    }

    /// Leaves the result for the best reference, the first of equals, in `scratch.best`.
    fn score(&self, scratch: &mut Scratch, pair: Pair) -> Result<()> {
        let lexicon = &self.prepared.lexicon;
        let (numbers, table) = (lexicon.numbers(), lexicon.paraphrases());
        let Scratch {
            normalized,
            order,
            alignment,
            best,
            ..
        } = scratch;
        let sentence = (self.batch.candidates, pair.candidate);
        self.read(sentence, normalized, &mut scratch.candidate);
        let words = &scratch.candidate;
        let candidate = Text { words, numbers };
        scratch.lister.set(candidate, table);
        best.score = f64::NEG_INFINITY;
        let mut offer = |reference, texts: [Text; 2], alignment: &mut Vec<Match>| {
            let counts = count(texts, alignment);
            let score = parts(&counts).score();
            if score > best.score || (score == best.score && reference < best.reference) {
                (best.score, best.reference, best.counts) = (score, reference, counts);
                std::mem::swap(&mut best.alignment, alignment);
            }
            best.score
        };
        let mut to_beat = f64::NEG_INFINITY;
        for first in (0..pair.references.len()).step_by(REFERENCES_AT_ONCE) {
            order.clear();
            let sentences = pair.references.clone().skip(first);
            for (place, (sentence, own)) in sentences.zip(&mut scratch.references).enumerate() {
                self.read(
                    (self.batch.references, sentence),
                    normalized,
                    &mut own.words,
                );
                let words = &own.words;
                let texts = [candidate, Text { words, numbers }];
                let keys = |side: usize| texts[side].words.iter().map(|word| word.key);
                if keys(0).eq(keys(1)) {
                    alignment.clear();
                    alignment
                        .extend((0..words.len()).map(|i| Match::of_words(i, i, Module::Exact)));
                    to_beat = offer(first + place, texts, alignment);
                } else {
                    (scratch.lister).list(pair.candidate, texts, table, &mut own.listing)?;
                    order.push((scratch.bound.of(texts, &own.listing), place));
                }
            }
            order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            for &(bound, place) in &*order {
                if bound + BOUND_SLACK < to_beat {
                    break;
                }
                let Listed { words, listing } = &scratch.references[place];
                if listing.matches.len() > LONG_LISTING {
                    self.workers.check()?;
                }
                let lengths = [candidate.words.len(), words.len()];
                scratch.beam.search(listing, lengths, alignment);
                to_beat = offer(
                    first + place,
                    [candidate, Text { words, numbers }],
                    alignment,
                );
            }
        }
        Ok(())
    }
}

impl Prepared {
    pub fn new(lexicon: Arc<Lexicon>, references: Arc<Corpus>) -> Self {
        let words = vec![OnceLock::new(); references.vocabulary().len()];
        Self {
            lexicon,
            references,
            words,
        }
    }

    pub fn references(&self) -> &Corpus {
        &self.references
    }

    fn scoring<'a>(&'a self, batch: Batch<'a>, workers: Workers<'a>) -> Scoring<'a> {
        let new = batch.candidates.vocabulary().len() - self.words.len();
        Scoring {
            prepared: self,
            batch,
            new_words: vec![OnceLock::new(); new],
            workers,
        }
    }

    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let scoring = self.scoring(batch, workers);
        let fill = |scratch: &mut Scratch, pair, row: &mut [f64]| {
            scoring.score(scratch, pair)?;
            row.copy_from_slice(&scratch.best.counts);
            Ok(())
        };
        batch.rows(Pooled.width(), TASK_TOKENS, workers, Scratch::default, fill)
    }

    pub fn explain(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Explanation> {
        let (mut scratch, pair) = (Scratch::default(), batch.pair(0));
        let first = pair.references.start;
        self.scoring(batch, workers).score(&mut scratch, pair)?;
        let best = scratch.best;
        let texts = [
            batch.candidates.text(0),
            batch.references.text(first + best.reference),
        ];
        let words = texts.map(|text| {
            let text = normalize(&text, &self.lexicon);
            text.split_ascii_whitespace().map(String::from).collect()
        });
        let parts = parts(&best.counts);
        Ok(Explanation::new(
            best.reference,
            words,
            &best.alignment,
            parts,
        ))
    }
}
