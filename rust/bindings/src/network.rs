//! The network of the approximate SPICE.

use std::collections::HashMap;

use capscore_core::network::{LONGEST_SENTENCE, Network};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::detached;

#[pyclass(frozen, module = "capscore._native")]
pub struct ParserNetwork(Network);

#[pymethods]
impl ParserNetwork {
    #[classattr]
    const LONGEST_SENTENCE: usize = LONGEST_SENTENCE;

    #[new]
    fn new(
        py: Python<'_>,
        arrays: HashMap<String, PyReadonlyArray1<'_, f32>>,
        features: usize,
        root_label: usize,
    ) -> PyResult<Self> {
        let copies = arrays
            .into_iter()
            .map(|(name, array)| Ok((name, array.to_vec()?)));
        let arrays = copies.collect::<PyResult<_>>()?;
        detached(py, 1, |_| Network::new(arrays, features, root_label)).map(Self)
    }

    /// Takes four features a word, and gives its tag, head and label.
    fn parse<'py>(
        &self,
        py: Python<'py>,
        features: PyReadonlyArray1<'py, u32>,
        lengths: Vec<usize>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let features = features.to_vec()?;
        let words = features.as_chunks().0;
        let analyses = detached(py, threads, |workers| {
            self.0.parse(words, &lengths, workers)
        })?;
        Ok(analyses.into_flattened().into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ParserNetwork>()
}
