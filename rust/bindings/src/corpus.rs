//! `Corpus`: captions in, ids out, with the tokenizer's rules called back in Python.

use std::sync::Arc;

use capscore_core::captions::Strings;
use capscore_core::encode::{Answers, Chunked, Split};
use capscore_core::{Batch, Corpus, Error, Result, Vocabulary, Workers};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::call::{choice, detached, to_python};
use crate::captions;
use crate::text::PyText;

#[pyclass(name = "Corpus", module = "capscore._native", frozen)]
pub struct PyCorpus(pub Arc<Corpus>);

/// Calls one of a tokenizer's rules. Gives its answers, and the places where the answer is `None`.
fn ask<'a>(
    rule: &Bound<'_, PyAny>,
    texts: impl ExactSizeIterator<Item = &'a str>,
) -> PyResult<(Strings, Vec<usize>)> {
    let mut answers = Strings::with_capacity(texts.len(), 8 * texts.len());
    let mut declined = Vec::new();
    let reply = rule.call1((PyList::new(rule.py(), texts)?,))?;
    for answer in reply.cast::<PyList>()? {
        if answer.is_none() {
            declined.push(answers.len());
            answers.push("");
        } else {
            answers.push(&captions::text(answer.cast::<PyString>()?));
        }
    }
    Ok((answers, declined))
}

fn encode(
    strings: &Strings,
    groups: Option<Vec<usize>>,
    parent: Option<Arc<Vocabulary>>,
    tokenizer: &Bound<'_, PyAny>,
    threads: usize,
) -> PyResult<PyCorpus> {
    let py = tokenizer.py();
    let splits = [
        ("whitespace", Split::Whitespace),
        ("lines", Split::Lines),
        ("verbatim", Split::Verbatim),
        ("none", Split::None),
    ];
    let split = tokenizer.getattr(intern!(py, "split"))?;
    let split = choice("split", split.extract()?, &splits)?;
    let chunked = detached(py, threads, |workers| {
        Chunked::split(strings, split, workers)
    })?;

    let mut answers = Answers::default();
    let mut bound_chunks = Vec::new();
    let rule = tokenizer.getattr(intern!(py, "chunks"))?;
    if !rule.is_none() && chunked.chunks().len() > 0 {
        let (tokens, declined) = ask(&rule, chunked.chunks())?;
        (answers.chunks, bound_chunks) = (Some(tokens), declined);
    }
    answers.bound = chunked.bound_captions(&bound_chunks).map_err(to_python)?;
    if !answers.bound.is_empty() {
        let rule = tokenizer.getattr(intern!(py, "captions"))?;
        let (tokens, declined) = ask(&rule, answers.bound.iter().map(|&at| strings.get(at)))?;
        if !declined.is_empty() {
            let message = "the tokenizer gave None for a caption. It must give its tokens.";
            return Err(to_python(Error::Input(message.into())));
        }
        answers.captions = tokens;
    }
    let corpus = detached(py, threads, |workers| {
        chunked.expand(&answers, groups, parent, workers)
    })?;
    Ok(PyCorpus(Arc::new(corpus)))
}

impl PyCorpus {
    /// Pairs these candidates with their references and runs `work` on them, detached.
    pub fn against<T: Send>(
        &self,
        py: Python<'_>,
        references: &Corpus,
        items: Option<Vec<u32>>,
        threads: usize,
        work: impl FnOnce(Batch<'_>, Workers<'_>) -> Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, threads, |workers| {
            work(Batch::new(&self.0, references, items.as_deref())?, workers)
        })
    }

    /// The words of an n-gram, joined by spaces.
    pub fn phrase(&self, ids: &[u32]) -> String {
        self.0.spell(ids).join(" ")
    }

    /// The numbers of one item's sentences, or of all.
    fn sentences_of(&self, item: Option<usize>) -> PyResult<std::ops::Range<usize>> {
        match item {
            None => Ok(0..self.0.tokens().len()),
            Some(item) if item < self.0.items() => Ok(self.0.group(item)),
            Some(item) => Err(to_python(Error::Input(format!("there is no item {item}")))),
        }
    }
}

#[pymethods]
impl PyCorpus {
    #[staticmethod]
    fn of_references(
        items: &Bound<'_, PyAny>,
        tokenizer: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<Self> {
        let (strings, groups) = captions::references(items)?;
        encode(&strings, Some(groups), None, tokenizer, threads)
    }

    #[staticmethod]
    fn of_candidates(
        captions: &Bound<'_, PyAny>,
        references: Option<&Self>,
        tokenizer: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<Self> {
        let parent = references.map(|references| references.0.vocabulary().clone());
        let strings = captions::candidates(captions)?;
        encode(&strings, None, parent, tokenizer, threads)
    }

    #[staticmethod]
    fn of_text(
        text: &PyText,
        references: Option<&Self>,
        tokenizer: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<Self> {
        let parent = references.map(|references| references.0.vocabulary().clone());
        let groups = Some(text.0.groups().to_vec());
        encode(text.0.strings(), groups, parent, tokenizer, threads)
    }

    fn copies(&self, references: &Self, items: Option<Vec<u32>>) -> PyResult<Vec<usize>> {
        let batch = Batch::new(&self.0, &references.0, items.as_deref());
        Ok(batch.map_err(to_python)?.copies())
    }

    fn select(
        &self,
        py: Python<'_>,
        items: Vec<usize>,
        references: Option<&Self>,
    ) -> PyResult<Self> {
        self.sentences_of(items.iter().copied().max())?;
        let parent = references.map(|references| references.0.vocabulary().clone());
        Ok(Self(Arc::new(py.detach(|| self.0.select(&items, parent)))))
    }

    fn __len__(&self) -> usize {
        self.0.items()
    }

    #[getter]
    fn sentence_count(&self) -> usize {
        self.0.tokens().len()
    }

    #[getter]
    fn token_count(&self) -> usize {
        self.0.tokens().ids().len()
    }

    fn sizes(&self) -> Vec<usize> {
        let size = |item| self.0.group(item).len();
        (0..self.0.items()).map(size).collect()
    }

    fn lengths(&self) -> Vec<usize> {
        self.0.tokens().iter().map(<[u32]>::len).collect()
    }

    fn empty_items(&self) -> Vec<usize> {
        let sentences = self.0.tokens().iter().enumerate();
        let empty = sentences.filter(|(_, tokens)| tokens.is_empty());
        empty.map(|(number, _)| self.0.item_of(number)).collect()
    }

    #[pyo3(signature = (item=None))]
    fn texts<'py>(&self, py: Python<'py>, item: Option<usize>) -> PyResult<Bound<'py, PyList>> {
        // One buffer for all, since allocating for each sentence takes longer than tokenizing it.
        let mut text = String::new();
        let sentences = self.sentences_of(item)?.map(|number| {
            text.clear();
            for &id in self.0.sentence(number) {
                text.push_str(self.0.vocabulary().word(id));
                text.push(' ');
            }
            text.pop();
            PyString::new(py, &text)
        });
        PyList::new(py, sentences)
    }

    #[pyo3(signature = (item=None))]
    fn tokens(&self, item: Option<usize>) -> PyResult<Vec<Vec<&str>>> {
        let sentences = self.0.tokens().range(self.sentences_of(item)?);
        Ok(sentences.map(|ids| self.0.spell(ids)).collect())
    }

    fn vocabulary(&self) -> Vec<&str> {
        self.0.vocabulary().words_from(0).collect()
    }

    fn count(&self, token: &str) -> usize {
        self.0.vocabulary().find(token).map_or(0, |wanted| {
            let ids = self.0.tokens().ids().iter();
            ids.filter(|&&id| id == wanted).count()
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyCorpus>()
}
