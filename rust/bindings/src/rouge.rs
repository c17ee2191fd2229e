//! The kernels of ROUGE-N and ROUGE-L.

use capscore_core::rouge::{Measure, References, RougeL, RougeN, Units};
use pyo3::prelude::*;

use crate::call::{choice, to_python};
use crate::corpus::PyCorpus;
use crate::rows::PyRows;

fn measure(beta: f64, references: &str) -> PyResult<Measure> {
    let choices = [
        ("separate", References::Separate),
        ("best", References::Best),
        ("pooled", References::Pooled),
    ];
    let references = choice("references", references, &choices)?;
    Ok(Measure { beta, references })
}

#[pyclass(name = "RougeN", module = "capscore._native", frozen)]
struct PyRougeN(RougeN);

#[pymethods]
impl PyRougeN {
    #[new]
    fn new(order: usize, beta: f64, references: &str) -> PyResult<Self> {
        RougeN::new(order, measure(beta, references)?)
            .map(Self)
            .map_err(to_python)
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
    ) -> PyResult<Vec<(usize, usize)>> {
        candidate.against(py, &references.0, Some(vec![item]), 1, |batch, _| {
            self.0.explain(batch, 0)
        })
    }
}

#[pyclass(name = "RougeL", module = "capscore._native", frozen)]
struct PyRougeL(RougeL);

#[pymethods]
impl PyRougeL {
    #[new]
    fn new(beta: f64, references: &str, units: &str) -> PyResult<Self> {
        let choices = [
            ("tokens", Units::Tokens),
            ("words", Units::Words),
            ("lines", Units::Lines),
        ];
        let (measure, units) = (
            measure(beta, references)?,
            choice("units", units, &choices)?,
        );
        Ok(Self(RougeL { measure, units }))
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
    ) -> PyResult<Vec<Vec<(usize, usize)>>> {
        candidate.against(py, &references.0, Some(vec![item]), 1, |batch, _| {
            self.0.explain(batch, 0)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyRougeN>()?;
    module.add_class::<PyRougeL>()
}
