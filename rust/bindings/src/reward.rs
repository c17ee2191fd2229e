//! Rows of a model's token ids, as corpora.
//!
//! A token's word is its id in decimal, which is how tables of ids spell it. Only ids that no
//! reference has are ever spelled after the references are prepared.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use capscore_core::captions::{MAX_CAPTION_TOKENS, MAX_REFERENCES, past_limit};
use capscore_core::{Corpus, Error, Result, Sentences, Vocabulary};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::call::{detached, to_python};
use crate::corpus::PyCorpus;

/// Ids below this, as those of every real model are, are found by indexing.
const DENSE: i64 = 1 << 22;

/// Which of a row's ids make its caption.
#[pyclass(module = "capscore._native", frozen)]
struct TokenRules {
    end: Option<i64>,
    count_end: bool,
    skipped: Vec<i64>,
}

/// By token id, the id of its word, or 0 if that is not known.
#[derive(Default)]
struct Known(Vec<u32>);

impl Known {
    #[inline]
    fn get(&self, token: i64) -> Option<u32> {
        let word = self.0.get(usize::try_from(token).ok()?)?;
        (*word != 0).then_some(*word)
    }

    fn set(&mut self, token: i64, word: u32) -> u32 {
        if (0..DENSE).contains(&token) {
            self.0.resize(self.0.len().max(token as usize + 1), 0);
            self.0[token as usize] = word;
        }
        word
    }
}

impl TokenRules {
    fn is_padding(&self, token: i64) -> bool {
        Some(token) != self.end && (token < 0 || self.skipped.contains(&token))
    }

    /// Whether the row has no word before its end.
    fn is_empty(&self, row: &[i64]) -> bool {
        let first = row.iter().find(|&&token| !self.is_padding(token));
        first.is_none_or(|&token| Some(token) == self.end)
    }

    /// Whether an empty row has a caption after its end, as when the start token is the end token.
    ///
    /// One id that is repeated to the last place is padding, even if it is not among `skipped`.
    fn hides_text(&self, row: &[i64]) -> bool {
        let mut rest = (row.iter().copied())
            .filter(|&token| token >= 0)
            .skip_while(|&token| Some(token) == self.end || self.is_padding(token));
        let word = rest.next();
        rest.any(|token| Some(token) != word)
    }

    /// Adds a row as a sentence. `item` is for the error.
    #[inline]
    fn read(
        &self,
        row: &[i64],
        item: usize,
        to: &mut Sentences,
        mut word: impl FnMut(i64) -> u32,
    ) -> Result<()> {
        let end = row.iter().position(|&token| Some(token) == self.end);
        let row = &row[..end.map_or(row.len(), |at| at + usize::from(self.count_end))];
        let tokens = row.iter().filter(|&&token| !self.is_padding(token));
        to.extend(tokens.map(|&token| word(token)));
        to.close();
        match to.get(to.len() - 1).len() {
            ..=MAX_CAPTION_TOKENS => Ok(()),
            len => Err(past_limit(
                item,
                "a row has",
                len,
                "tokens",
                MAX_CAPTION_TOKENS,
            )),
        }
    }
}

fn misshapen() -> Error {
    Error::Input("the rows do not fit their ids".into())
}

#[pymethods]
impl TokenRules {
    #[new]
    fn new(end: Option<i64>, count_end: bool, skipped: Vec<i64>) -> Self {
        Self {
            end,
            count_end,
            skipped,
        }
    }

    fn __getnewargs__(&self) -> (Option<i64>, bool, Vec<i64>) {
        (self.end, self.count_end, self.skipped.clone())
    }

    fn references(
        &self,
        ids: PyReadonlyArray1<'_, i64>,
        lengths: Vec<usize>,
        sizes: Vec<usize>,
    ) -> PyResult<PyCorpus> {
        let mut rest = ids.as_slice()?;
        detached(ids.py(), 1, |workers| {
            let (mut vocabulary, mut known) = (Vocabulary::default(), Known::default());
            let (mut tokens, mut groups) = (Sentences::default(), vec![0]);
            let mut lengths = lengths.into_iter();
            for (index, size) in sizes.into_iter().enumerate() {
                workers.check()?;
                for len in lengths.by_ref().take(size) {
                    let row = rest.split_off(..len).ok_or_else(misshapen)?;
                    // Empty rows fill up an array where items have fewer references than others.
                    if !self.is_empty(row) {
                        self.read(row, index, &mut tokens, |token| {
                            let found = known.get(token);
                            found.unwrap_or_else(|| {
                                known.set(token, vocabulary.intern(&token.to_string()))
                            })
                        })?;
                    } else if self.hides_text(row) {
                        let problem = "a reference starts with the end token, so the text after \
                            that would be lost. Cut off a start token that equals the end token."
                            .into();
                        return Err(Error::Item { index, problem });
                    }
                }
                match tokens.len() - groups[index] {
                    0 => {
                        let problem =
                            "it has no references, or only empty ones. Give it one.".into();
                        return Err(Error::Item { index, problem });
                    }
                    1..=MAX_REFERENCES => groups.push(tokens.len()),
                    found => {
                        return Err(past_limit(
                            index,
                            "it has",
                            found,
                            "references",
                            MAX_REFERENCES,
                        ));
                    }
                }
            }
            let corpus = Corpus::new(vocabulary, tokens, Some(groups));
            Ok(PyCorpus(Arc::new(corpus)))
        })
    }
}

/// Encodes samples against references that `TokenRules` made.
#[pyclass(module = "capscore._native", frozen)]
struct TokenEncoder {
    rules: Py<TokenRules>,
    vocabulary: Arc<Vocabulary>,
    known: Known,
    has_seen_text: AtomicBool,
}

#[pymethods]
impl TokenEncoder {
    #[new]
    fn new(rules: Py<TokenRules>, references: &PyCorpus) -> Self {
        let (vocabulary, mut known) = (references.0.vocabulary().clone(), Known::default());
        for (id, word) in (0..).zip(vocabulary.words_from(0)) {
            if let Ok(token) = word.parse() {
                known.set(token, id);
            }
        }
        Self {
            rules,
            vocabulary,
            known,
            has_seen_text: AtomicBool::new(false),
        }
    }

    fn samples(&self, ids: PyReadonlyArray1<'_, i64>, rows: usize) -> PyResult<PyCorpus> {
        let ids = ids.as_slice()?;
        let width = ids.len() / rows.max(1);
        if width * rows != ids.len() {
            return Err(to_python(misshapen()));
        }
        // A model may write empty captions, but not text after the end of every one. A lone
        // sample shows less, so it stops only if none has yet begun with a word.
        let (rules, each_row) = (self.rules.get(), || ids.chunks(width.max(1)));
        let is_telling = rows > 1 || !self.has_seen_text.load(Relaxed);
        if !each_row().all(|row| rules.is_empty(row)) {
            self.has_seen_text.store(true, Relaxed);
        } else if is_telling && each_row().any(|row| rules.hides_text(row)) {
            return Err(to_python(Error::Input(
                "every sample starts with the end token and has its text after that, as BART's \
                 do, so all would count as empty. Cut off the first token: samples[:, 1:]."
                    .into(),
            )));
        }
        let mut vocabulary = Vocabulary::new(Some(self.vocabulary.clone()), 0);
        let mut tokens = Sentences::with_capacity(rows, ids.len());
        for row in 0..rows {
            let word = |token: i64| {
                let found = self.known.get(token);
                found.unwrap_or_else(|| vocabulary.intern(&token.to_string()))
            };
            let read = rules.read(&ids[row * width..][..width], row, &mut tokens, word);
            read.map_err(to_python)?;
        }
        Ok(PyCorpus(Arc::new(Corpus::new(vocabulary, tokens, None))))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<TokenRules>()?;
    module.add_class::<TokenEncoder>()
}
