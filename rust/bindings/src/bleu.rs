//! BLEU's kernel.

use capscore_core::bleu::{Bleu, MissingOrders, ReferenceLength, Smoothing};
use capscore_core::{Batch, Formula, Totals};
use pyo3::prelude::*;

use crate::call::{choice, detached, to_python};
use crate::corpus::PyCorpus;
use crate::rows::{PyFormula, PyRows};
use crate::token_lists::TokenLists;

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
        smoothing_value: f64,
        missing_orders: &str,
    ) -> PyResult<Self> {
        let lengths = [
            ("closest", ReferenceLength::Closest),
            ("shortest", ReferenceLength::Shortest),
            ("average", ReferenceLength::Average),
        ];
        let smoothings = [
            ("tiny", Smoothing::Tiny),
            ("none", Smoothing::None),
            ("floor", Smoothing::Floor(smoothing_value)),
            ("add-k", Smoothing::Add(smoothing_value)),
            ("exp", Smoothing::Halving),
            ("add-all", Smoothing::AddToAll(smoothing_value)),
        ];
        let policies = [
            ("keep", MissingOrders::Keep),
            ("skip", MissingOrders::Skip),
            ("count-one", MissingOrders::CountOne),
        ];
        let missing_orders = choice("missing_orders", missing_orders, &policies)?;
        let reference_length = choice("reference_length", reference_length, &lengths)?;
        let smoothing = choice("smoothing", smoothing, &smoothings)?;
        let bleu = Bleu::new(orders, weights, reference_length, smoothing);
        Ok(Self(
            bleu.map_err(to_python)?.with_missing_orders(missing_orders),
        ))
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

    /// The summed statistics, and whether some sentence seems not to have been split into tokens.
    fn sums_of_token_lists(
        &self,
        references: &Bound<'_, PyAny>,
        candidates: &Bound<'_, PyAny>,
        threads: usize,
    ) -> PyResult<(Vec<u64>, bool)> {
        let lists = TokenLists::new(references, candidates)?;
        detached(references.py(), threads, |workers| {
            let batch = Batch::new(&lists.candidates, &lists.references, None)?;
            let mut totals = Totals::new(self.0.width());
            totals.add(&self.0.statistics(batch, workers)?)?;
            let sums = totals.sums().into_iter().map(|sum| sum as u64);
            Ok((sums.collect(), lists.unsplit))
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
