//! Correlations of scores with ratings.

use capscore_core::agreement::{self, Statistic};
use capscore_core::resample::Draws;
use pyo3::prelude::*;

use crate::call::{choice, detached};
use crate::rows::PyRows;

const STATISTICS: [(&str, Statistic); 5] = [
    ("kendall-b", Statistic::KendallB),
    ("kendall-c", Statistic::KendallC),
    ("pearson", Statistic::Pearson),
    ("spearman", Statistic::Spearman),
    ("mean", Statistic::Mean),
];

#[pyfunction]
fn correlate(
    statistic: &str,
    scores: &Bound<'_, PyRows>,
    ratings: Vec<f64>,
    resamples: usize,
    seed: u64,
    threads: usize,
    units: Vec<usize>,
) -> PyResult<(Vec<f64>, PyRows)> {
    let statistic = choice("statistic", statistic, &STATISTICS)?;
    let draws = Draws {
        resamples,
        seed,
        units: Some(&units),
    };
    let rows = &scores.get().0;
    let (observed, drawn) = detached(scores.py(), threads, |workers| {
        agreement::correlate(statistic, rows, &ratings, draws, workers)
    })?;
    Ok((observed, PyRows(drawn)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(correlate, module)?)
}
