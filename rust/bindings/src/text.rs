//! `Text`: one side's raw captions, copied out of Python once for all that reads them.

use capscore_core::Error;
use capscore_core::text::{Needles, Text};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::call::to_python;
use crate::captions;

#[pyclass(name = "Needles", module = "capscore._native", frozen)]
pub struct PyNeedles(Needles);

#[pymethods]
impl PyNeedles {
    #[new]
    #[pyo3(signature = (*needles))]
    fn new(needles: Vec<PyBackedStr>) -> Self {
        let needles: Vec<&str> = needles.iter().map(|needle| &**needle).collect();
        Self(Needles::new(&needles))
    }
}

#[pyclass(name = "Text", module = "capscore._native", frozen)]
pub struct PyText(pub Text);

impl PyText {
    fn check(&self, items: impl IntoIterator<Item = usize>) -> PyResult<()> {
        match items.into_iter().find(|&item| item >= self.0.items()) {
            Some(item) => Err(to_python(Error::Input(format!("there is no item {item}")))),
            None => Ok(()),
        }
    }
}

#[pymethods]
impl PyText {
    #[new]
    fn new(references: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (strings, groups) = captions::references(references)?;
        Ok(Self(Text::new(strings, Some(groups))))
    }

    #[staticmethod]
    fn of_candidates(captions: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(Text::new(captions::candidates(captions)?, None)))
    }

    #[staticmethod]
    fn concatenate(parts: Vec<Bound<'_, Self>>) -> Self {
        let texts = parts.iter().map(|part| &part.get().0);
        let items = texts.flat_map(|text| (0..text.items()).map(move |item| (text, item)));
        Self(Text::gather(items))
    }

    fn __getnewargs__(&self) -> (Vec<Vec<&str>>,) {
        (self.tolist(),)
    }

    fn __len__(&self) -> usize {
        self.0.items()
    }

    #[getter]
    fn caption_count(&self) -> usize {
        self.0.strings().len()
    }

    #[getter]
    fn byte_count(&self) -> usize {
        self.0.strings().buffer().len()
    }

    fn is_ascii(&self) -> bool {
        self.0.is_ascii()
    }

    fn joined(&self) -> &str {
        self.0.strings().buffer()
    }

    fn captions(&self, item: usize) -> PyResult<Vec<&str>> {
        self.check([item])?;
        Ok(self.0.captions(item).collect())
    }

    fn tolist(&self) -> Vec<Vec<&str>> {
        let items = 0..self.0.items();
        items.map(|item| self.0.captions(item).collect()).collect()
    }

    fn select(&self, items: Vec<usize>) -> PyResult<Self> {
        self.check(items.iter().copied())?;
        let items = items.into_iter().map(|item| (&self.0, item));
        Ok(Self(Text::gather(items)))
    }

    fn holding(&self, needles: &PyNeedles) -> Vec<usize> {
        self.0.holding(&needles.0)
    }

    fn beyond_ascii(&self) -> Vec<usize> {
        self.0.beyond_ascii()
    }

    fn of_single_words(&self) -> Vec<usize> {
        self.0.of_single_words()
    }

    #[pyo3(signature = (size, times=None))]
    fn sample(
        &self,
        size: usize,
        times: Option<Vec<usize>>,
    ) -> PyResult<(Self, Vec<usize>, Vec<usize>, bool)> {
        if times.as_ref().is_some_and(|t| t.len() != self.0.items()) {
            return Err(to_python(Error::Input("each item needs its times".into())));
        }
        let sample = self.0.sample(size, times.as_deref());
        let text = Text::gather(sample.items.iter().map(|&item| (&self.0, item)));
        Ok((Self(text), sample.items, sample.times, sample.complete))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyNeedles>()?;
    module.add_class::<PyText>()
}
