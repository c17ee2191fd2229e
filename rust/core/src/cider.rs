//! CIDEr and CIDEr-D (Vedantam, Zitnick and Parikh 2015).
//!
//! A row holds an item's score, and the corpus takes the mean.

use std::sync::Arc;

use crate::batch::{Batch, LIGHT_TASK, Pair};
use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::frequencies::{Cursor, Frequencies, Singletons};
use crate::masks::WIDTH;
use crate::ngram::{MAX_ORDER, Matcher, check_orders, ngrams_in};
use crate::parallel::Workers;
use crate::rows::Rows;
use crate::vocabulary::Vocabulary;

#[derive(Debug, Clone)]
pub struct Cider {
    /// The weight of each order, from unigrams up.
    pub weights: Vec<f64>,
    /// Whether an n-gram counts at most as often as the reference has it.
    pub clip: bool,
    /// The width of the Gaussian length penalty, if there is one.
    pub sigma: Option<f64>,
    pub scale: f64,
}

/// A table, as the sentences of one corpus see it.
#[derive(Clone, Copy)]
struct View<'a> {
    frequencies: &'a Frequencies,
    /// The table's id of each word of the references, and of each further word. `None` where the
    /// table was counted on these references and so has their ids.
    ids: Option<(&'a [u32], &'a [u32])>,
}

/// One sentence as tf-idf vectors, in the slots of its matcher.
struct Vectors<'a> {
    view: View<'a>,
    matcher: Matcher,
    orders: usize,
    translated: Vec<u32>,
    cursors: Vec<Cursor<'a>>,
    idf: Vec<f64>,
    norms: Vec<f64>,
}

/// References with their document frequencies and the norms of their vectors.
pub struct Prepared {
    cider: Cider,
    references: Arc<Corpus>,
    frequencies: Arc<Frequencies>,
    /// As in `View`.
    ids: Option<Vec<u32>>,
    /// A row for each reference, a column for each order.
    norms: Rows,
}

/// Where one candidate's score comes from.
pub struct Explanation<'a> {
    pub ngrams: Vec<Contribution<'a>>,
    /// The length penalty against each reference.
    pub penalties: Vec<f64>,
}

pub struct Contribution<'a> {
    pub ngram: &'a [u32],
    pub idf: f64,
    /// Its part of the score.
    pub score: f64,
}

/// The table's ids for the words of `vocabulary` from `start` on. It lacks the empty word.
fn translate(frequencies: &Frequencies, vocabulary: &Vocabulary, start: usize) -> Vec<u32> {
    let find = |word| frequencies.vocabulary().find(word);
    let words = vocabulary.words_from(start);
    (words.map(|word| find(word).unwrap_or(Vocabulary::EMPTY))).collect()
}

/// How many of a corpus's words a table has counted, how many of its pairs of words, and the
/// highest count of any of those words.
pub fn coverage(frequencies: &Frequencies, corpus: &Corpus) -> (usize, usize, u32) {
    let ids = translate(frequencies, corpus.vocabulary(), 0);
    let id = |word: u32| ids[word as usize];
    let words = corpus.words().ids().iter();
    let counts = words.map(|&word| frequencies.of_word(id(word)));
    let pairs = corpus.words().iter().flat_map(|words| words.windows(2));
    let is_known = |pair: &&[u32]| frequencies.of_pair(id(pair[0]), id(pair[1])) > 0;
    (
        counts.clone().filter(|&count| count > 0).count(),
        pairs.filter(is_known).count(),
        counts.max().unwrap_or(0),
    )
}

impl View<'_> {
    #[inline]
    fn id(&self, word: u32) -> u32 {
        self.ids.map_or(word, |(known, further)| {
            let word = word as usize;
            *known
                .get(word)
                .unwrap_or_else(|| &further[word - known.len()])
        })
    }
}

impl<'a> Vectors<'a> {
    fn new(view: View<'a>, orders: usize) -> Self {
        Self {
            view,
            matcher: Matcher::new(orders),
            orders,
            translated: Vec::new(),
            cursors: Vec::new(),
            idf: Vec::new(),
            norms: vec![0.0; orders],
        }
    }

    /// Looks up the idf of the sentence's n-grams, doing `meanwhile` while they are fetched.
    #[inline]
    fn look_up<T>(&mut self, sentence: &[u32], meanwhile: impl FnOnce(&mut Matcher) -> T) -> T {
        let mut words = sentence;
        if self.view.ids.is_some() {
            self.translated.clear();
            (self.translated).extend(sentence.iter().map(|&word| self.view.id(word)));
            words = &self.translated;
        }
        let table = self.view.frequencies;
        table.approach(words, self.orders, &mut self.cursors);
        let outcome = meanwhile(&mut self.matcher);
        table.weigh(words, self.orders, &mut self.cursors, &mut self.idf);
        outcome
    }

    #[inline]
    fn load(&mut self, sentence: &[u32]) {
        self.look_up(sentence, |matcher| matcher.load(sentence));
        write_norms(&mut self.norms, self.matcher.own(), &self.idf);
    }
}

#[inline]
fn write_norms(norms: &mut [f64], counts: &[u32], idf: &[f64]) {
    let idf = &idf[..counts.len()];
    sum_by_order(norms, counts.len(), |slot| {
        (f64::from(counts[slot]) * idf[slot]).powi(2)
    });
    norms.iter_mut().for_each(|norm| *norm = norm.sqrt());
}

/// Counts the n-grams of a short sentence in which no bigram repeats, as in most references. That
/// takes a fraction of the time of loading a `Matcher`.
struct PlainCounter {
    /// By word id, its positions in the sentence so far.
    positions: Vec<u64>,
    counts: Vec<u32>,
}

impl PlainCounter {
    fn new(words: usize) -> Self {
        let (positions, counts) = (vec![0; words], Vec::new());
        Self { positions, counts }
    }

    /// Whether the sentence is such a one. Slots that hold no n-gram count 1 too; their idf is 0.
    #[inline]
    fn count(&mut self, sentence: &[u32], orders: usize) -> bool {
        if sentence.len() > WIDTH {
            return false;
        }
        self.counts.clear();
        self.counts.resize(sentence.len() * orders, 1);
        let (mut previous, mut repeated) = (0, 0);
        for (end, &word) in sentence.iter().enumerate() {
            let earlier = self.positions[word as usize];
            let all = earlier | 1 << end;
            self.positions[word as usize] = all;
            self.counts[end * orders] = 0;
            self.counts[all.trailing_zeros() as usize * orders] += 1;
            repeated |= earlier & previous << 1;
            previous = earlier;
        }
        (sentence.iter()).for_each(|&word| self.positions[word as usize] = 0);
        repeated == 0
    }
}

/// Adds up a term of each slot, order by order, from the sentence's start to its end.
#[inline]
fn sum_by_order(sums: &mut [f64], slots: usize, term: impl Fn(usize) -> f64) {
    let add_up = |sums: &mut [f64]| {
        sums.fill(0.0);
        for first in (0..slots).step_by(sums.len()) {
            (sums.iter_mut().zip(first..)).for_each(|(sum, slot)| *sum += term(slot));
        }
    };
    // With a constant length, the usual case is unrolled and kept in registers.
    if let Ok(sums) = <&mut [f64; 4]>::try_from(&mut *sums) {
        let mut local = [0.0; 4];
        for first in (0..slots / 4).map(|end| 4 * end) {
            (0..4).for_each(|order| local[order] += term(first + order));
        }
        *sums = local;
    } else {
        add_up(sums);
    }
}

impl Cider {
    /// Prepares references. Without a `table`, document frequencies are counted on them.
    pub fn prepare(
        self,
        references: Arc<Corpus>,
        table: Option<Arc<Frequencies>>,
        workers: Workers<'_>,
    ) -> Result<Prepared> {
        let orders = self.weights.len();
        check_orders(orders)?;
        let ids = (table.as_ref()).map(|table| translate(table, references.vocabulary(), 0));
        let count = || Frequencies::count(&references, orders, Singletons::Drop, workers);
        let frequencies = table.map_or_else(|| count().map(Arc::new), Ok)?;
        if frequencies.orders() < orders {
            let message = "the document frequencies lack the longest n-grams";
            return Err(Error::Input(message.into()));
        }
        let view = View {
            frequencies: &frequencies,
            ids: ids.as_deref().map(|known| (known, &[][..])),
        };
        let words = references.words();
        let block = (LIGHT_TASK / 4 * words.len()).div_ceil(words.ids().len() + 1);
        let fill = |(vectors, plain): &mut (Vectors, PlainCounter), reference, row: &mut [f64]| {
            let sentence = words.get(reference);
            if vectors.look_up(sentence, |_| plain.count(sentence, orders)) {
                write_norms(row, &plain.counts, &vectors.idf);
            } else {
                vectors.matcher.load(sentence);
                write_norms(row, vectors.matcher.own(), &vectors.idf);
            }
            Ok(())
        };
        let (shape, known) = ((words.len(), orders), references.vocabulary().len());
        let scratch = || (Vectors::new(view, orders), PlainCounter::new(known));
        let norms = Rows::build(shape, block.clamp(1, 512), workers, scratch, fill)?;
        Ok(Prepared {
            cider: self,
            references,
            frequencies,
            ids,
            norms,
        })
    }

    /// One n-gram's term of the dot product.
    #[inline]
    fn product(&self, idf: f64, in_candidate: u32, in_reference: u32) -> f64 {
        let (candidate, reference) = (f64::from(in_candidate) * idf, f64::from(in_reference) * idf);
        if self.clip && reference < candidate {
            reference * reference
        } else {
            candidate * reference
        }
    }

    /// pycocoevalcap measures length in bigrams, so 0 words and 1 word are equally long.
    fn penalty(&self, candidate: &[u32], reference: &[u32]) -> f64 {
        let gap = ngrams_in(candidate.len(), 2).abs_diff(ngrams_in(reference.len(), 2)) as f64;
        (self.sigma).map_or(1.0, |sigma| (-gap * gap / (2.0 * sigma * sigma)).exp())
    }
}

impl Prepared {
    pub fn references(&self) -> &Corpus {
        &self.references
    }

    /// Runs `work` with the table as `candidates` see it.
    fn viewing<T>(&self, candidates: &Corpus, work: impl FnOnce(View<'_>) -> T) -> T {
        let frequencies = &*self.frequencies;
        let Some(known) = &self.ids else {
            let ids = None;
            return work(View { frequencies, ids });
        };
        let further = translate(frequencies, candidates.vocabulary(), known.len());
        let ids = Some((&known[..], &further[..]));
        work(View { frequencies, ids })
    }

    /// Calls `each` for every reference with the penalty, what a unit of each order's dot product
    /// adds to the score, and the matcher's idf, own counts and counts in that reference.
    #[inline]
    fn compare(
        &self,
        vectors: &mut Vectors<'_>,
        batch: Batch<'_>,
        pair: Pair,
        workers: Workers<'_>,
        mut each: impl FnMut(f64, &[f64], (&[f64], &[u32], &[u32])),
    ) -> Result<()> {
        let candidate = batch.candidates.words().get(pair.candidate);
        vectors.load(candidate);
        let share = self.cider.scale / pair.references.len() as f64;
        let units = &mut [0.0; MAX_ORDER][..vectors.orders];
        for number in pair.references {
            let reference = self.references.words().get(number);
            let penalty = self.cider.penalty(candidate, reference);
            for (order, unit) in units.iter_mut().enumerate() {
                let norms = vectors.norms[order] * self.norms.row(number)[order];
                let weight = self.cider.weights[order] * penalty * share;
                *unit = if norms == 0.0 { 0.0 } else { weight / norms };
            }
            let (own, found) = vectors.matcher.count(reference, workers)?;
            each(penalty, units, (&vectors.idf, own, found));
        }
        Ok(())
    }

    /// The rows of a batch that was made with `references`.
    pub fn statistics(&self, batch: Batch<'_>, workers: Workers<'_>) -> Result<Rows> {
        let orders = self.cider.weights.len();
        let fill = |vectors: &mut Vectors, pair, row: &mut [f64]| {
            let dots = &mut [0.0; MAX_ORDER][..orders];
            self.compare(
                vectors,
                batch,
                pair,
                workers,
                |_, units, (idf, own, found)| {
                    sum_by_order(dots, own.len(), |slot| {
                        self.cider.product(idf[slot], own[slot], found[slot])
                    });
                    row[0] += (dots.iter().zip(units).map(|(dot, unit)| dot * unit)).sum::<f64>();
                },
            )
        };
        self.viewing(batch.candidates, |view| {
            let scratch = || Vectors::new(view, orders);
            batch.rows(1, LIGHT_TASK / 2, workers, scratch, fill)
        })
    }

    pub fn explain<'a>(&self, batch: Batch<'a>, candidate: usize) -> Result<Explanation<'a>> {
        self.viewing(batch.candidates, |view| {
            self.explain_with(view, batch, candidate)
        })
    }

    fn explain_with<'a>(
        &self,
        view: View<'_>,
        batch: Batch<'a>,
        candidate: usize,
    ) -> Result<Explanation<'a>> {
        let orders = self.cider.weights.len();
        let sentence = batch.candidates.words().get(candidate);
        let (mut vectors, mut penalties) = (Vectors::new(view, orders), Vec::new());
        let mut scores = vec![0.0; sentence.len() * orders];
        let add = |penalty, units: &[f64], (idf, own, found): (&[f64], &[u32], &[u32])| {
            penalties.push(penalty);
            for (slot, score) in scores.iter_mut().enumerate() {
                let product = self.cider.product(idf[slot], own[slot], found[slot]);
                *score += product * units[slot % orders];
            }
        };
        let pair = batch.pair(candidate);
        self.compare(&mut vectors, batch, pair, Workers::new(1), add)?;
        let ngrams = (0..scores.len())
            .filter(|&slot| vectors.matcher.own()[slot] > 0)
            .map(|slot| Contribution {
                ngram: vectors.matcher.ngram(sentence, slot),
                idf: vectors.idf[slot],
                score: scores[slot],
            })
            .collect();
        Ok(Explanation { ngrams, penalties })
    }
}
