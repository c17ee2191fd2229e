//! The three versions of METEOR.

use capscore_core::meteor::staged::{self, Description, Distinct, Staged, UNPROVEN, Version};
use capscore_core::meteor::{self, Explanation, Match, Pooled};
use capscore_core::{Batch, Result, Workers};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{choice, detached};
use crate::corpus::PyCorpus;
use crate::lexicon::Lexicon;
use crate::rows::{PyFormula, PyRows};

#[derive(IntoPyObject)]
struct Matched {
    module: &'static str,
    candidate: [usize; 2],
    reference: [usize; 2],
}

fn explained(py: Python<'_>, explanation: Explanation) -> PyResult<Bound<'_, PyDict>> {
    let matched = |one: &Match| Matched {
        module: one.module.name(),
        candidate: [one.candidate().start, one.candidate().end],
        reference: [one.reference().start, one.reference().end],
    };
    let chunks = explanation.chunks.iter();
    let chunks: Vec<Vec<_>> = chunks
        .map(|chunk| chunk.iter().map(matched).collect())
        .collect();
    let (fields, parts) = (PyDict::new(py), explanation.parts);
    fields.set_item("score", parts.score())?;
    fields.set_item("precision", parts.precision)?;
    fields.set_item("recall", parts.recall)?;
    fields.set_item("f_mean", parts.mean)?;
    fields.set_item("penalty", parts.penalty)?;
    fields.set_item("reference", explanation.reference)?;
    fields.set_item("candidate_words", &explanation.words[0])?;
    fields.set_item("reference_words", &explanation.words[1])?;
    fields.set_item("chunks", chunks)?;
    Ok(fields)
}

#[pyclass(module = "capscore._native", frozen)]
struct MeteorReferences(meteor::Prepared);

#[pymethods]
impl MeteorReferences {
    #[new]
    fn new(lexicon: &Lexicon, references: &PyCorpus) -> Self {
        Self(meteor::Prepared::new(
            lexicon.0.clone(),
            references.0.clone(),
        ))
    }

    #[staticmethod]
    fn formula() -> PyFormula {
        PyFormula::of(Pooled)
    }

    fn statistics(
        &self,
        py: Python<'_>,
        candidates: &PyCorpus,
        items: Option<Vec<u32>>,
        threads: usize,
    ) -> PyResult<PyRows> {
        candidates.against(py, self.0.references(), items, threads, |batch, workers| {
            self.0.statistics(batch, workers).map(PyRows)
        })
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        candidate: &PyCorpus,
        item: u32,
    ) -> PyResult<Bound<'py, PyDict>> {
        let explain = |batch: Batch, workers: Workers| self.0.explain(batch, workers);
        let explanation = candidate.against(py, self.0.references(), Some(vec![item]), 1, explain);
        explained(py, explanation?)
    }
}

#[pyclass(module = "capscore._native", frozen)]
struct StagedMeteor(Staged);

#[pymethods]
impl StagedMeteor {
    #[classattr]
    const UNPROVEN: usize = UNPROVEN;

    #[new]
    fn new(version: &str, alpha: f64, beta: f64, gamma: f64) -> PyResult<Self> {
        let versions = [("2005", Version::Paper), ("nltk", Version::Nltk)];
        let version = choice("version", version, &versions)?;
        Ok(Self(Staged {
            version,
            alpha,
            beta,
            gamma,
        }))
    }

    fn formula(&self) -> PyFormula {
        PyFormula::of(self.0)
    }

    fn prepare(
        &self,
        references: &PyCorpus,
        describe_reference_word: &Bound<'_, PyAny>,
        describe_candidate_word: Py<PyAny>,
    ) -> PyResult<StagedMeteorReferences> {
        let words = references.0.vocabulary().words_from(0);
        let descriptions = describe(describe_reference_word, words)?;
        Ok(StagedMeteorReferences {
            prepared: staged::Prepared::new(self.0, references.0.clone(), &descriptions),
            describe_candidate_word,
        })
    }

    fn scores(
        &self,
        py: Python<'_>,
        candidate: Vec<Description>,
        references: Vec<Vec<Description>>,
    ) -> PyResult<Vec<f64>> {
        detached(py, 1, |workers| {
            self.0.scores(&candidate, &references, workers)
        })
    }
}

fn describe<'a>(
    function: &Bound<'_, PyAny>,
    words: impl Iterator<Item = &'a str>,
) -> PyResult<Vec<Description>> {
    words
        .map(|word| function.call1((word,))?.extract())
        .collect()
}

#[pyclass(module = "capscore._native", frozen)]
struct StagedMeteorReferences {
    prepared: staged::Prepared,
    describe_candidate_word: Py<PyAny>,
}

impl StagedMeteorReferences {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        candidates: &PyCorpus,
        (items, threads): (Option<Vec<u32>>, usize),
        work: fn(&staged::Prepared, Batch, &staged::Candidates, Workers) -> Result<T>,
    ) -> PyResult<T> {
        let (prepared, distinct) = (&self.prepared, Distinct::of(&candidates.0));
        let words = distinct.words.iter().copied();
        let descriptions = describe(self.describe_candidate_word.bind(py), words)?;
        let described = prepared.candidates(distinct, &descriptions);
        candidates.against(
            py,
            prepared.references(),
            items,
            threads,
            |batch, workers| work(prepared, batch, &described, workers),
        )
    }
}

#[pymethods]
impl StagedMeteorReferences {
    fn statistics(
        &self,
        py: Python<'_>,
        candidates: &PyCorpus,
        items: Option<Vec<u32>>,
        threads: usize,
    ) -> PyResult<PyRows> {
        let rows = self.run(
            py,
            candidates,
            (items, threads),
            staged::Prepared::statistics,
        );
        rows.map(PyRows)
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        candidate: &PyCorpus,
        item: u32,
    ) -> PyResult<Bound<'py, PyDict>> {
        let explanation = self.run(
            py,
            candidate,
            (Some(vec![item]), 1),
            staged::Prepared::explain,
        );
        explained(py, explanation?)
    }
}

#[pyfunction]
fn snowball_stem(word: &str) -> String {
    meteor::stem(word).into_owned()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<MeteorReferences>()?;
    module.add_class::<StagedMeteor>()?;
    module.add_class::<StagedMeteorReferences>()?;
    module.add_function(wrap_pyfunction!(snowball_stem, module)?)
}
