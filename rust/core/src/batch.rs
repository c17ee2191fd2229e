//! Candidates paired with the items that they are scored against.

use std::ops::Range;

use crate::corpus::Corpus;
use crate::error::{Error, Result};
use crate::parallel::Workers;
use crate::rows::Rows;

/// Tokens in a task of the n-gram metrics: about 100 µs of work.
pub const LIGHT_TASK: usize = 1 << 14;
/// Starting and joining a thread takes about as long as one light task, so each thread needs more.
const TASKS_PER_THREAD: usize = 2;

/// One candidate and its references, as sentence numbers in their corpora.
#[derive(Debug, Clone)]
pub struct Pair {
    pub candidate: usize,
    pub item: usize,
    pub references: Range<usize>,
}

/// The input of a metric's `statistics`, checked so that the kernels can index without fear.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub candidates: &'a Corpus,
    pub references: &'a Corpus,
    items: Option<&'a [u32]>,
}

impl<'a> Batch<'a> {
    /// Candidate `n` is scored against item `items[n]`, or against item `n` if there is no list.
    pub fn new(
        candidates: &'a Corpus,
        references: &'a Corpus,
        items: Option<&'a [u32]>,
    ) -> Result<Self> {
        if !candidates.vocabulary().extends(references.vocabulary()) {
            let message = "the candidates were not encoded against these references";
            return Err(Error::Input(message.into()));
        }
        let (given, known) = (candidates.tokens().len(), references.items());
        let expected = items.map_or(known, <[u32]>::len);
        if given != expected {
            return Err(Error::Input(format!(
                "there are {given} candidates for {expected} items. Give one for each."
            )));
        }
        let batch = Self {
            candidates,
            references,
            items,
        };
        for index in 0..given {
            let item = batch.item(index);
            if item >= known || references.group(item).is_empty() {
                let problem = format!("there are no references at position {item} of {known}.");
                return Err(Error::Item { index, problem });
            }
        }
        Ok(batch)
    }

    pub fn len(&self) -> usize {
        self.candidates.tokens().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn item(&self, candidate: usize) -> usize {
        (self.items).map_or(candidate, |items| items[candidate] as usize)
    }

    #[inline]
    pub fn pair(&self, candidate: usize) -> Pair {
        let item = self.item(candidate);
        let references = self.references.group(item);
        Pair {
            candidate,
            item,
            references,
        }
    }

    /// The candidates that have the very tokens of one of their references.
    pub fn copies(&self) -> Vec<usize> {
        let is_copy = |&candidate: &usize| {
            let tokens = self.candidates.sentence(candidate);
            let references = self.pair(candidate).references;
            (self.references.tokens().range(references)).any(|reference| reference == tokens)
        };
        (0..self.len()).filter(is_copy).collect()
    }

    /// One row for each candidate, filled in parallel in tasks of about `task_tokens` tokens.
    pub fn rows<Scratch>(
        &self,
        width: usize,
        task_tokens: usize,
        workers: Workers<'_>,
        scratch: impl Fn() -> Scratch + Sync,
        fill: impl Fn(&mut Scratch, Pair, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Rows> {
        let per_item = tokens_per_item(self.candidates) + tokens_per_item(self.references);
        let block = task_tokens.div_ceil(per_item).max(1);
        let workers = workers.at_most(self.len() * per_item / (TASKS_PER_THREAD * task_tokens));
        let fill = |scratch: &mut Scratch, candidate, row: &mut [f64]| {
            let pair = self.pair(candidate);
            // Tasks are cut by the average item, so one can hold many that are far larger.
            let references = self.references.tokens().span(pair.references.clone());
            if references.len() + self.candidates.sentence(candidate).len() > 4 * per_item {
                workers.check()?;
            }
            fill(scratch, pair, row)
        };
        Rows::build((self.len(), width), block, workers, scratch, fill)
    }
}

/// The size of an average item, never 0.
pub fn tokens_per_item(corpus: &Corpus) -> usize {
    let tokens = corpus.tokens();
    (tokens.ids().len() + tokens.len()) / corpus.items().max(1) + 1
}
