//! `Rows`, `Totals` and `Formula`: what every metric's statistics and scores travel in.

use std::num::NonZeroUsize;
use std::sync::Arc;

use capscore_core::rows::{Average, DefinedMean, Mean, TotalsState};
use capscore_core::{Error, Formula, Rows, Totals};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::{detached, to_python};

#[pyclass(name = "Rows", module = "capscore._native", frozen)]
pub struct PyRows(pub Rows);

impl PyRows {
    fn column_values(&self, column: usize) -> PyResult<Vec<f64>> {
        if column >= self.0.width() {
            let message = format!("there is no column {column}");
            return Err(to_python(Error::Input(message)));
        }
        Ok(self.0.iter().map(|row| row[column]).collect())
    }
}

#[pymethods]
impl PyRows {
    /// `values` is a flat sequence of floats, or their little-endian bytes.
    #[new]
    fn new(width: usize, values: &Bound<'_, PyAny>) -> PyResult<Self> {
        let values = match values.cast::<PyBytes>() {
            Ok(bytes) => {
                let (numbers, []) = bytes.as_bytes().as_chunks() else {
                    return Err(to_python(Error::Input("the rows are cut short".into())));
                };
                numbers.iter().copied().map(f64::from_le_bytes).collect()
            }
            Err(_) => values.extract()?,
        };
        Rows::new(width, values).map(Self).map_err(to_python)
    }

    #[staticmethod]
    fn concatenate(width: usize, parts: Vec<Bound<'_, Self>>) -> PyResult<Self> {
        let size = parts.iter().map(|part| part.get().0.values().len()).sum();
        let mut values = Vec::with_capacity(size);
        for part in &parts {
            part.get().0.expect_width(width).map_err(to_python)?;
            values.extend_from_slice(part.get().0.values());
        }
        Rows::new(width, values).map(Self).map_err(to_python)
    }

    fn select(&self, rows: Vec<usize>) -> PyResult<Self> {
        self.0.select(&rows).map(Self).map_err(to_python)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(usize, Bound<'py, PyBytes>)> {
        let values = self.0.values();
        let bytes = PyBytes::new_with(py, size_of_val(values), |buffer| {
            let numbers = buffer.as_chunks_mut().0.iter_mut().zip(values);
            numbers.for_each(|(bytes, value)| *bytes = value.to_le_bytes());
            Ok(())
        })?;
        Ok((self.0.width(), bytes))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    fn tolist(&self) -> Vec<&[f64]> {
        self.0.iter().collect()
    }

    fn column(&self, column: usize) -> PyResult<Vec<f64>> {
        self.column_values(column)
    }

    fn array<'py>(&self, py: Python<'py>, column: usize) -> PyResult<Bound<'py, PyArray1<f64>>> {
        // Without this, a failure to import numpy (Ctrl-C, say) would be a panic in the crate.
        py.import(pyo3::intern!(py, "numpy"))?;
        Ok(self.column_values(column)?.into_pyarray(py))
    }
}

#[pyclass(name = "Totals", module = "capscore._native")]
pub struct PyTotals(pub Totals);

#[pymethods]
impl PyTotals {
    #[new]
    fn new(width: usize) -> Self {
        Self(Totals::new(width))
    }

    fn add(&mut self, py: Python<'_>, rows: &PyRows) -> PyResult<()> {
        detached(py, 1, |_| self.0.add(&rows.0))
    }

    fn state(&self) -> TotalsState {
        self.0.state()
    }

    fn merge(&mut self, state: TotalsState) -> PyResult<()> {
        self.0.merge(&state).map_err(to_python)
    }

    fn sums(&self) -> Vec<f64> {
        self.0.sums()
    }
}

#[pyclass(name = "Formula", module = "capscore._native", frozen)]
pub struct PyFormula(pub Arc<dyn Formula>);

impl PyFormula {
    pub fn of(formula: impl Formula + 'static) -> Self {
        Self(Arc::new(formula))
    }
}

#[pymethods]
impl PyFormula {
    #[staticmethod]
    fn mean(width: usize) -> Self {
        Self::of(Mean(width))
    }

    #[staticmethod]
    fn defined_mean(scores: usize) -> Self {
        Self::of(DefinedMean(scores))
    }

    #[getter]
    fn width(&self) -> usize {
        self.0.width()
    }

    #[getter]
    fn is_mean(&self) -> bool {
        self.0.is_mean()
    }

    fn average(&self, corpora: NonZeroUsize) -> Self {
        let (formula, corpora) = (self.0.clone(), corpora.get());
        Self::of(Average { formula, corpora })
    }

    fn corpus(&self, totals: &PyTotals) -> PyResult<Vec<f64>> {
        self.0.corpus_scores(&totals.0).map_err(to_python)
    }

    fn items(&self, py: Python<'_>, rows: &PyRows, threads: usize) -> PyResult<PyRows> {
        detached(py, threads, |workers| self.0.item_scores(&rows.0, workers)).map(PyRows)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyRows>()?;
    module.add_class::<PyTotals>()?;
    module.add_class::<PyFormula>()
}
