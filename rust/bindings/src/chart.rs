//! Stanford's grammar, which gives SPICE its phrase trees.

use capscore_core::chart;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::call::detached;

#[pyclass(frozen, module = "capscore._native")]
pub struct Grammar(chart::Grammar);

#[pymethods]
impl Grammar {
    #[classattr]
    const VERSION: u32 = chart::FORMAT_VERSION;
    #[classattr]
    const MAX_TOKENS: usize = chart::MAX_TOKENS;

    /// Turns the bytes of `englishPCFG.ser.gz` into those that the constructor takes.
    #[staticmethod]
    fn compile(py: Python<'_>, ser_gz: &[u8]) -> PyResult<Vec<u8>> {
        detached(py, 1, |_| chart::Grammar::compile(ser_gz))
    }

    #[new]
    fn new(py: Python<'_>, compiled: &[u8]) -> PyResult<Self> {
        detached(py, 1, |_| chart::Grammar::load(compiled)).map(Self)
    }

    /// A bracketed tree for each sentence. `plain` gives the same trees, slowly, as a check.
    #[pyo3(signature = (sentences, threads, plain = false))]
    fn parse(
        &self,
        py: Python<'_>,
        sentences: Vec<Vec<PyBackedStr>>,
        threads: usize,
        plain: bool,
    ) -> PyResult<Vec<String>> {
        let borrowed = sentences
            .iter()
            .map(|words| words.iter().map(|word| &**word).collect());
        let sentences: Vec<_> = borrowed.collect();
        detached(py, threads, |workers| {
            self.0.parse(&sentences, plain, workers)
        })
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Grammar>()
}
