//! The bootstrap and the permutation test.

use capscore_core::resample::{self, Draws, Series};
use pyo3::prelude::*;

use crate::call::detached;
use crate::rows::{PyFormula, PyRows};

type Given<'py> = (Bound<'py, PyFormula>, Bound<'py, PyRows>);

fn borrow<'a>((formula, rows): &'a Given<'_>) -> Series<'a> {
    Series {
        formula: &*formula.get().0,
        rows: &rows.get().0,
    }
}

#[pyfunction]
#[pyo3(signature = (series, resamples, seed, threads, units=None))]
fn bootstrap(
    py: Python<'_>,
    series: Vec<Given<'_>>,
    resamples: usize,
    seed: u64,
    threads: usize,
    units: Option<Vec<usize>>,
) -> PyResult<PyRows> {
    let series: Vec<_> = series.iter().map(borrow).collect();
    let draws = Draws {
        resamples,
        seed,
        units: units.as_deref(),
    };
    detached(py, threads, |workers| {
        resample::bootstrap(&series, draws, workers).map(PyRows)
    })
}

#[pyfunction]
#[pyo3(signature = (baseline, system, resamples, seed, threads, units=None))]
fn permutation_test(
    py: Python<'_>,
    baseline: Vec<Given<'_>>,
    system: Vec<Bound<'_, PyRows>>,
    resamples: usize,
    seed: u64,
    threads: usize,
    units: Option<Vec<usize>>,
) -> PyResult<Vec<f64>> {
    let baseline: Vec<_> = baseline.iter().map(borrow).collect();
    let system: Vec<_> = system.iter().map(|rows| &rows.get().0).collect();
    let draws = Draws {
        resamples,
        seed,
        units: units.as_deref(),
    };
    detached(py, threads, |workers| {
        resample::permutation_test(&baseline, &system, draws, workers)
    })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("RESAMPLING_TIE", resample::TIE)?;
    module.add_function(wrap_pyfunction!(bootstrap, module)?)?;
    module.add_function(wrap_pyfunction!(permutation_test, module)?)
}
