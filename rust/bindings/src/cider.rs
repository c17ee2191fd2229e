//! CIDEr's prepared references.

use capscore_core::cider::{self, Cider, Prepared};
use pyo3::prelude::*;

use crate::call::detached;
use crate::corpus::PyCorpus;
use crate::frequencies::PyFrequencies;
use crate::rows::PyRows;

/// Each n-gram with its idf and its part of the score, and the penalty against each reference.
type Explanation = (Vec<(String, f64, f64)>, Vec<f64>);

#[pyclass(module = "capscore._native", frozen)]
struct CiderReferences(Prepared);

#[pymethods]
impl CiderReferences {
    #[new]
    fn new(
        references: &Bound<'_, PyCorpus>,
        table: Option<&PyFrequencies>,
        weights: Vec<f64>,
        clip: bool,
        sigma: Option<f64>,
        scale: f64,
        threads: usize,
    ) -> PyResult<Self> {
        let cider = Cider {
            weights,
            clip,
            sigma,
            scale,
        };
        let (corpus, table) = (references.get().0.clone(), table.map(|one| one.0.clone()));
        detached(references.py(), threads, |workers| {
            cider.prepare(corpus, table, workers).map(Self)
        })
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

    fn explain(&self, py: Python<'_>, candidate: &PyCorpus, item: u32) -> PyResult<Explanation> {
        candidate.against(py, self.0.references(), Some(vec![item]), 1, |batch, _| {
            let explanation = self.0.explain(batch, 0)?;
            let ngrams = explanation.ngrams.iter();
            let spelled = ngrams.map(|one| (candidate.phrase(one.ngram), one.idf, one.score));
            Ok((spelled.collect(), explanation.penalties))
        })
    }
}

#[pyfunction]
fn coverage(table: &PyFrequencies, corpus: &PyCorpus) -> (usize, usize, u32) {
    cider::coverage(&table.0, &corpus.0)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(coverage, module)?)?;
    module.add_class::<CiderReferences>()
}
