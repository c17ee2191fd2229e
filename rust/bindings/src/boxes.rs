//! Matching boxes, and mean average precision.

use capscore_core::Error;
use capscore_core::boxes::images::{Protocol, Regions};
use capscore_core::boxes::ranking::{OVERLAPS, Predictions, Ranking};
use capscore_core::boxes::{self, Boxes, Match, Overlap, scenes};
use capscore_core::summed::Summed;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::call::{choice, detached, to_python};
use crate::rows::{PyFormula, PyRows};

/// For each box, its partner's number and their overlap, or else -1 and 0.
type Matches<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f64>>);

fn to_arrays(py: Python<'_>, matches: Vec<Option<Match>>) -> Matches<'_> {
    let pair = |one: Option<Match>| one.map_or((-1, 0.0), |m| (m.partner as i64, m.overlap));
    let (partners, overlaps): (Vec<_>, Vec<_>) = matches.into_iter().map(pair).unzip();
    (partners.into_pyarray(py), overlaps.into_pyarray(py))
}

#[pyclass(name = "Boxes", module = "capscore._native", frozen)]
struct PyBoxes(Boxes);

#[pymethods]
impl PyBoxes {
    #[new]
    fn new(
        corners: PyReadonlyArray1<'_, f64>,
        dimensions: usize,
        counts: Vec<usize>,
    ) -> PyResult<Self> {
        let boxes = Boxes::new(corners.as_slice()?, dimensions, &counts);
        boxes.map(Self).map_err(to_python)
    }

    fn closest<'py>(
        &self,
        py: Python<'py>,
        predictions: &Self,
        overlap: &str,
        threads: usize,
    ) -> PyResult<Matches<'py>> {
        let ways = [
            ("IoU", Overlap::Plain),
            ("IoU-32", Overlap::Single),
            ("GIoU", Overlap::Generalised),
            ("IoU-over-a-pixel", Overlap::OverAPixel),
        ];
        let overlap = choice("overlap", overlap, &ways)?;
        let matches = detached(py, threads, |workers| {
            boxes::closest(&self.0, &predictions.0, overlap, workers)
        })?;
        Ok(to_arrays(py, matches))
    }

    fn match_objects<'py>(
        &self,
        py: Python<'py>,
        predictions: &Self,
        protocol: &str,
        threads: usize,
    ) -> PyResult<Matches<'py>> {
        let one_to_one = choice(
            "protocol",
            protocol,
            &[("vote2cap", false), ("scan2cap", true)],
        )?;
        let matcher = if one_to_one {
            scenes::pair_off
        } else {
            scenes::keep_best
        };
        let matches = detached(py, threads, |workers| {
            matcher(&self.0, &predictions.0, workers)
        })?;
        Ok(to_arrays(py, matches))
    }
}

#[pyclass(name = "Regions", module = "capscore._native", frozen)]
struct PyRegions(Regions);

#[pymethods]
impl PyRegions {
    #[classattr]
    const OVERLAPS: [f64; OVERLAPS.len()] = OVERLAPS;

    #[new]
    fn new(py: Python<'_>, references: &PyBoxes, protocol: &str, threads: usize) -> PyResult<Self> {
        let protocols = [
            ("densecap", Protocol::DenseCap),
            ("python", Protocol::Python),
        ];
        let protocol = choice("protocol", protocol, &protocols)?;
        detached(py, threads, |workers| {
            Regions::merge(&references.0, protocol, workers).map(Self)
        })
    }

    fn gather<'py>(
        &self,
        regions: Vec<usize>,
        values: &Bound<'py, PyList>,
    ) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
        let of_region = |region: usize| {
            let unknown = || to_python(Error::Input(format!("there is no region {region}")));
            let members = self.0.members.get(region).ok_or_else(unknown)?;
            members
                .iter()
                .map(|&member| values.get_item(member))
                .collect()
        };
        regions.into_iter().map(of_region).collect()
    }

    fn take<'py>(
        &self,
        py: Python<'py>,
        predictions: &PyBoxes,
        scores: PyReadonlyArray1<'_, f64>,
        threads: usize,
    ) -> PyResult<Matches<'py>> {
        let scores = scores.to_vec()?;
        let matches = detached(py, threads, |workers| {
            self.0.take(&predictions.0, &scores, workers)
        })?;
        Ok(to_arrays(py, matches))
    }

    fn rank(
        &self,
        py: Python<'_>,
        images: PyReadonlyArray1<'_, u32>,
        scores: PyReadonlyArray1<'_, f64>,
        overlaps: PyReadonlyArray1<'_, f64>,
        meteors: PyReadonlyArray1<'_, f64>,
    ) -> PyResult<PyRanking> {
        let predictions = Predictions {
            images: &images.to_vec()?,
            scores: &scores.to_vec()?,
            overlaps: &overlaps.to_vec()?,
            meteors: &meteors.to_vec()?,
        };
        let Regions {
            protocol, boxes, ..
        } = &self.0;
        let counts = (0..boxes.items()).map(|image| boxes.numbers(image).len() as u32);
        let counts: Vec<_> = counts.collect();
        detached(py, 1, |_| {
            Ranking::new(*protocol, &counts, &predictions).map(PyRanking)
        })
    }
}

#[pyclass(name = "Ranking", module = "capscore._native", frozen)]
struct PyRanking(Ranking);

#[pymethods]
impl PyRanking {
    fn counted(&self) -> Vec<bool> {
        self.0.counted()
    }

    fn select(&self, images: Vec<usize>) -> PyResult<Self> {
        self.0.select(&images).map(Self).map_err(to_python)
    }

    fn only(&self, kept: Vec<bool>) -> Self {
        Self(self.0.only(&kept))
    }

    fn beside(&self, other: &Self) -> Self {
        Self(self.0.beside(&other.0))
    }

    fn scores(
        &self,
        py: Python<'_>,
        weights: Option<PyReadonlyArray1<'_, u32>>,
        threads: usize,
    ) -> PyResult<PyRows> {
        let weights = match weights {
            Some(given) => given.to_vec()?,
            None => vec![1; self.0.counted().len()],
        };
        detached(py, threads, |workers| self.0.scores(&weights, workers)).map(PyRows)
    }

    fn item_scores(&self, py: Python<'_>, threads: usize) -> PyResult<PyRows> {
        detached(py, threads, |workers| self.0.item_scores(workers)).map(PyRows)
    }
}

#[pyfunction]
fn summed(formula: &PyFormula) -> PyFormula {
    PyFormula::of(Summed(formula.0.clone()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyBoxes>()?;
    module.add_class::<PyRegions>()?;
    module.add_class::<PyRanking>()?;
    module.add_function(wrap_pyfunction!(summed, module)?)
}
