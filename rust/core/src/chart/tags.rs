//! The score of each tag for a word, from the treebank's counts.

use serde::{Deserialize, Serialize};

use super::lists::Lists;
use super::rules::State;
use super::spelling::{american, shape};

/// A word that was seen more often than this gets only the tags that it was seen with.
const RARE: f64 = 100.0;
/// An unknown word gets the tags that new words had more often than this.
const OPEN: f64 = 50.0;
const SMOOTHING: f64 = 0.2;
/// A score that is not above this is impossible.
const LOWEST: f32 = -100.0;
/// What an impossible tag scores when the sentence has no parse without it.
const LAST_RESORT: f32 = -1000.0;

/// A word, a tag and their count. `None` stands for any word or any tag.
pub type Count = (Option<usize>, Option<usize>, f64);

pub struct Word {
    /// The possible tags, as states in rising order, with their scores.
    pub tags: Vec<(State, f32)>,
    pub best: f32,
}

impl Word {
    pub fn new(mut tags: Vec<(State, f32)>) -> Self {
        tags.sort_by_key(|tag| tag.0);
        let best = tags.iter().map(|tag| tag.1).fold(LAST_RESORT, f32::max);
        Self { tags, best }
    }

    pub fn score(&self, tag: State) -> Option<f32> {
        let place = self.tags.binary_search_by_key(&tag, |tag| tag.0).ok()?;
        Some(self.tags[place].1)
    }
}

/// Counts by word and tag. The last list is for any word, and the last tag for any tag.
#[derive(Serialize, Deserialize)]
struct Counts(Lists<(u16, f64)>);

impl Counts {
    fn of(&self, word: Option<usize>, tags: usize) -> Vec<f64> {
        let mut counts = vec![0.0; tags + 1];
        for &(tag, count) in word.map_or(&[][..], |word| &self.0[word]) {
            counts[usize::from(tag)] = count;
        }
        counts
    }
}

#[derive(Serialize, Deserialize)]
pub struct Tagger {
    /// The state of each tag.
    states: Vec<State>,
    /// Words and shapes, in order of their bytes.
    words: Lists<u8>,
    seen: Counts,
    /// Counts of words that were new late in the treebank, by shape.
    unseen: Counts,
}

impl Tagger {
    pub fn new(states: Vec<State>, words: &[&str], seen: &[Count], unseen: &[Count]) -> Self {
        let mut order: Vec<_> = (0..words.len()).collect();
        order.sort_by_key(|&word| words[word]);
        let mut places = vec![0; words.len()];
        for (place, &word) in order.iter().enumerate() {
            places[word] = place;
        }
        let by_word = |counts: &[Count]| {
            let keyed = counts.iter().map(|&(word, tag, count)| {
                let place = word.map_or(words.len(), |word| places[word]);
                (place, (tag.unwrap_or(states.len()) as u16, count))
            });
            Counts(Lists::grouped(words.len() + 1, keyed))
        };
        Self {
            words: order.iter().map(|&word| words[word].bytes()).collect(),
            seen: by_word(seen),
            unseen: by_word(unseen),
            states,
        }
    }

    /// All tags or else the open ones, and those others of words with a letter or digit that are
    /// not `left_out`.
    pub fn tags(&self, left_out: Option<impl Fn(State) -> bool>) -> Vec<State> {
        let Some(left_out) = left_out else {
            return self.states.clone();
        };
        let is_text = |word: &[u8]| word.iter().any(u8::is_ascii_alphanumeric) && word[0] != b'-';
        let words = (0..self.words.len()).filter(|&word| is_text(&self.words[word]));
        let mut kept = vec![false; self.states.len() + 1];
        for &(tag, _) in words.flat_map(|word| &self.seen.0[word]) {
            kept[usize::from(tag)] = !self
                .states
                .get(usize::from(tag))
                .is_some_and(|&tag| left_out(tag));
        }
        for &(tag, _) in &self.unseen.0[self.words.len()] {
            kept[usize::from(tag)] = true;
        }
        let tags = self.states.iter().zip(kept);
        tags.filter_map(|(&state, kept)| kept.then_some(state))
            .collect()
    }

    fn find(&self, word: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.words.len());
        while low < high {
            let middle = low.midpoint(high);
            match self.words[middle].cmp(word.as_bytes()) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// With `lenient`, every tag is possible: that is for a sentence that has no parse otherwise.
    pub fn word(&self, word: &str, starts_sentence: bool, lenient: bool) -> Word {
        let (word, any) = (american(word), self.states.len());
        let all = self.seen.of(Some(self.words.len()), any);
        let new = self.unseen.of(Some(self.words.len()), any);
        let mut own = self.seen.of(self.find(&word), any);
        let count = own[any];
        if count == 0.0 {
            own = (self.unseen).of(self.find(&shape(&word, starts_sentence)), any);
        }
        let score = |tag: usize| {
            let novelty = || new[tag] / new[any];
            let (share, count) = if count == 0.0 {
                let offered = new[tag] > OPEN || lenient || word == "UNK";
                offered.then(|| ((own[tag] + novelty()) / (own[any] + 1.0), 1.0))?
            } else if count > RARE && own[tag] > 0.0 {
                (own[tag] / count, count)
            } else {
                let offered = count <= RARE || lenient;
                offered.then(|| {
                    (
                        (own[tag] + SMOOTHING * novelty()) / (count + SMOOTHING),
                        count,
                    )
                })?
            };
            let likelihood = || share * (count / all[any]) / (all[tag] / all[any]);
            let score = (share > 0.0).then(|| likelihood().ln() as f32)?;
            (score > LOWEST && score.is_finite()).then_some(score)
        };
        let scored = |(tag, &state)| Some((state, score(tag).or(lenient.then_some(LAST_RESORT))?));
        Word::new(self.states.iter().enumerate().filter_map(scored).collect())
    }
}
