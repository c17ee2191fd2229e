//! The statistics of METEOR 1.5 and the score they give.

use super::Parts;
use super::listing::Listing;
use super::words::{Match, Text, chunks};
use crate::Formula;

/// The Java tool's 23 counts, then the number of full matches. Counts come in pairs, candidate
/// then reference.
pub type Counts = [f64; 24];
const WORDS: usize = 0;
const FUNCTION_WORDS: usize = 2;
/// For each module, a pair of content words matched and a pair of function words matched.
const BY_MODULE: usize = 4;
const CHUNKS: usize = 20;
const MATCHED: usize = 21;
/// A full match covers both texts in one chunk, which is not penalised.
const FULL_MATCHES: usize = 23;

// The parameters tuned for ranking English.
const ALPHA: f64 = 0.85;
const BETA: f64 = 0.2;
const GAMMA: f64 = 0.6;
const DELTA: f64 = 0.75;
const WEIGHTS: [f64; 4] = [1.0, 0.6, 0.8, 0.6];

/// Beyond this many matches the bound costs more than it saves.
const MOST_MATCHES_BOUNDED: usize = 256;

pub fn count(texts: [Text; 2], alignment: &[Match]) -> Counts {
    let mut counts = [0u32; 24];
    for (side, text) in texts.iter().enumerate() {
        counts[WORDS + side] = text.words.len() as u32;
        let function_words = text.words.iter().filter(|word| word.is_function_word);
        counts[FUNCTION_WORDS + side] = function_words.count() as u32;
        for one in alignment {
            for word in &text.words[[one.candidate(), one.reference()][side].clone()] {
                let class = 2 * usize::from(word.is_function_word);
                counts[BY_MODULE + 4 * one.module as usize + class + side] += 1;
                counts[MATCHED + side] += 1;
            }
        }
    }
    counts[CHUNKS] = chunks(alignment) as u32;
    let is_whole = counts[WORDS..][..2] == counts[MATCHED..][..2];
    counts[FULL_MATCHES] = u32::from(is_whole && counts[CHUNKS] == 1);
    counts.map(f64::from)
}

fn combine(precision: f64, recall: f64, fragmentation: f64) -> Parts {
    Parts {
        precision,
        recall,
        mean: 1.0 / ((1.0 - ALPHA) / precision + ALPHA / recall),
        penalty: GAMMA * fragmentation.powf(BETA),
    }
}

/// The order of the operations is the Java tool's, so the last bit agrees.
pub fn parts(counts: &[f64]) -> Parts {
    if counts[MATCHED] == 0.0 {
        return Parts::default();
    }
    let [precision, recall] = [0, 1].map(|side| {
        let mut matched = 0.0;
        for (class, share) in [(0, DELTA), (2, 1.0 - DELTA)] {
            for (module, weight) in WEIGHTS.iter().enumerate() {
                matched += counts[BY_MODULE + 4 * module + class + side] * weight * share;
            }
        }
        let (words, function_words) = (counts[WORDS + side], counts[FUNCTION_WORDS + side]);
        matched / (DELTA * (words - function_words) + (1.0 - DELTA) * function_words)
    });
    let matched = (counts[MATCHED] + counts[MATCHED + 1]) / 2.0;
    let fragmentation = (counts[CHUNKS] - counts[FULL_MATCHES]) / matched;
    combine(precision, recall, fragmentation)
}

/// A score that no alignment from a listing can beat, so that most references need no search.
#[derive(Default)]
pub struct Bound {
    weights: Vec<f64>,
    chains: Vec<usize>,
}

impl Bound {
    pub fn of(&mut self, texts: [Text; 2], listing: &Listing) -> f64 {
        match listing.matches.len() {
            0 => return 0.0,
            1..=MOST_MATCHES_BOUNDED => {}
            _ => return 1.0,
        }
        // Each word counts with the heaviest match that covers it.
        let [precision, recall] = [0, 1].map(|side| {
            self.weights.clear();
            self.weights.resize(texts[side].words.len(), 0.0);
            for one in &listing.matches {
                for weight in &mut self.weights[[one.candidate(), one.reference()][side].clone()] {
                    *weight = weight.max(WEIGHTS[one.module as usize]);
                }
            }
            let (mut matched, mut length) = (0.0, 0.0);
            for (word, weight) in texts[side].words.iter().zip(&self.weights) {
                let share = [DELTA, 1.0 - DELTA][usize::from(word.is_function_word)];
                (matched, length) = (matched + share * weight, length + share);
            }
            matched / length
        });
        // No chunk holds more words than the longest chain of adjacent matches.
        let (matches, starts) = (&listing.matches, &listing.starts);
        self.chains.resize(matches.len(), 0);
        let mut longest = 0;
        for (place, one) in matches.iter().enumerate().rev() {
            let end = one.reference().end;
            let next = starts[end] as usize..*starts.get(end + 1).unwrap_or(&0) as usize;
            let chains =
                next.map(|next| self.chains[next] * usize::from(one.adjoins(&matches[next])));
            let own = usize::from(one.candidate_words + one.reference_words);
            self.chains[place] = own + chains.max().unwrap_or(0);
            longest = longest.max(self.chains[place]);
        }
        let may_be_full = longest == texts[0].words.len() + texts[1].words.len();
        let fragmentation = if may_be_full {
            0.0
        } else {
            2.0 / longest as f64
        };
        combine(precision, recall, fragmentation).score()
    }
}

/// The corpus score: that of the summed counts, not the mean of the items' scores.
pub struct Pooled;

impl Formula for Pooled {
    fn width(&self) -> usize {
        FULL_MATCHES + 1
    }

    fn outputs(&self) -> usize {
        1
    }

    fn corpus(&self, sums: &[f64], _count: f64, scores: &mut [f64]) {
        scores[0] = parts(sums).score();
    }
}
