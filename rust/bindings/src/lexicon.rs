//! METEOR's English data, which SPICE shares.

use std::path::PathBuf;
use std::sync::Arc;

use capscore_core::Error;
use capscore_core::lexicon::{self, FORMAT_VERSION, Sources, wordnet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::call::detached;

#[pyclass(frozen, module = "capscore._native")]
pub struct Lexicon(pub Arc<lexicon::Lexicon>);

#[pymethods]
impl Lexicon {
    #[classattr]
    const FORMAT_VERSION: u32 = FORMAT_VERSION;

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, 1, |_| lexicon::Lexicon::open(&path)).map(|opened| Self(opened.into()))
    }

    #[staticmethod]
    fn compile(
        py: Python<'_>,
        word_lists: [String; 4],
        paraphrases: &[u8],
        advance: Py<PyAny>,
    ) -> PyResult<Self> {
        let [function_words, prefixes, synsets, exceptions] = &word_lists;
        let sources = Sources {
            function_words,
            prefixes,
            synsets,
            exceptions,
            paraphrases,
        };
        let mut raised = None;
        let compiled = detached(py, 1, |workers| {
            lexicon::Lexicon::compile(&sources, |bytes| {
                raised = Python::attach(|py| advance.call1(py, (bytes,))).err();
                match raised {
                    Some(_) => Err(Error::Interrupted),
                    None => workers.check(),
                }
            })
        });
        raised.map_or_else(|| Ok(Self(compiled?.into())), Err)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        Ok(py.detach(|| std::fs::write(path, self.0.bytes()))?)
    }

    fn synsets(&self, word: &str) -> Vec<u32> {
        self.0.synsets(word)
    }

    fn own_synsets(&self, word: &str) -> &[u32] {
        self.0.own_synsets(word)
    }

    fn bases(&self, word: &str) -> Vec<&str> {
        self.0.bases(word).collect()
    }

    fn is_function_word(&self, word: &str) -> bool {
        self.0.entry(word).is_function_word()
    }

    fn __contains__(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

#[pyclass(frozen, module = "capscore._native")]
struct WordNet(wordnet::WordNet);

#[pymethods]
impl WordNet {
    #[new]
    fn new(py: Python<'_>, files: [[String; 3]; 4]) -> PyResult<Self> {
        let read = py.detach(|| wordnet::WordNet::new(files)).map(Self);
        read.ok_or_else(|| PyValueError::new_err("its index and data files do not agree"))
    }

    fn synsets(&self, word: &str) -> Vec<u32> {
        self.0.synsets(word)
    }

    fn own_synsets(&self, word: &str) -> Vec<u32> {
        self.0.own_synsets(word)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Lexicon>()?;
    module.add_class::<WordNet>()
}
