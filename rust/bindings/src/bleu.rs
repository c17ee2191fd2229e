//! BLEU's kernel.

use capscore_core::bleu::{Bleu, ReferenceLength, Smoothing};
use pyo3::prelude::*;

use crate::call::{choice, to_python};
use crate::corpus::PyCorpus;
use crate::rows::{PyFormula, PyRows};

#[pyclass(name = "Bleu", module = "capscore._native", frozen)]
struct PyBleu(Bleu);

#[pymethods]
impl PyBleu {
    #[new]
    fn new(
        orders: usize,
        weights: Option<Vec<f64>>,
        reference_length: &str,
        smoothing: &str,
    ) -> PyResult<Self> {
        let lengths = [
            ("closest", ReferenceLength::Closest),
            ("shortest", ReferenceLength::Shortest),
            ("average", ReferenceLength::Average),
        ];
        let smoothings = [("tiny", Smoothing::Tiny), ("none", Smoothing::None)];
        let reference_length = choice("reference_length", reference_length, &lengths)?;
        let smoothing = choice("smoothing", smoothing, &smoothings)?;
        let bleu = Bleu::new(orders, weights, reference_length, smoothing);
        bleu.map(Self).map_err(to_python)
    }

    fn formula(&self) -> PyFormula {
        PyFormula::of(self.0.clone())
    }

    fn statistics(
        &self,
        py: Python<'_>,
        references: &PyCorpus,
        candidates: &PyCorpus,
        items: Option<Vec<u32>>,
        threads: usize,
    ) -> PyResult<PyRows> {
        candidates.against(py, &references.0, items, threads, |batch, workers| {
            self.0.statistics(batch, workers).map(PyRows)
        })
    }

    fn explain(
        &self,
        py: Python<'_>,
        references: &PyCorpus,
        candidate: &PyCorpus,
        item: u32,
    ) -> PyResult<Vec<(String, u32, u32)>> {
        candidate.against(py, &references.0, Some(vec![item]), 1, |batch, _| {
            let credits = self.0.explain(batch, 0)?.into_iter();
            let spelled = credits.map(|one| (candidate.phrase(one.ngram), one.count, one.matched));
            Ok(spelled.collect())
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyBleu>()
}
