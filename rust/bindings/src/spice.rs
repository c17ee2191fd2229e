//! SPICE's merged scene graphs.

use capscore_core::Error;
use capscore_core::spice::{self, CATEGORIES, Fact, SceneGraph, Scores, Tuple};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::call::{detached, to_python};
use crate::lexicon::Lexicon;
use crate::rows::{PyFormula, PyRows};

/// The strings of each part of a tuple, and whether the other graph matches it.
type Verdict<'a> = (Vec<Vec<&'a str>>, bool);

#[pyclass(frozen, module = "capscore._native")]
pub struct SceneGraphs(Vec<SceneGraph>);

fn fact(index: usize, parts: &[PyBackedStr]) -> Result<Fact<'_>, Error> {
    match parts {
        [object] => Ok(Fact::Object(object)),
        [object, attribute] => Ok(Fact::Attribute(object, attribute)),
        [subject, relation, object] => Ok(Fact::Relation(subject, relation, object)),
        _ => {
            let problem = format!("a tuple has {} parts. It must have 1, 2 or 3.", parts.len());
            Err(Error::Item { index, problem })
        }
    }
}

impl SceneGraphs {
    fn graph(&self, index: usize) -> PyResult<&SceneGraph> {
        let missing = || to_python(Error::Input(format!("there is no scene graph {index}")));
        self.0.get(index).ok_or_else(missing)
    }
}

#[pymethods]
impl SceneGraphs {
    #[classattr]
    const CATEGORIES: [&'static str; 7] = CATEGORIES;

    /// One graph for each list of tuples.
    #[new]
    fn new(
        py: Python<'_>,
        tuples: Vec<Vec<Vec<PyBackedStr>>>,
        lexicon: &Lexicon,
        threads: usize,
    ) -> PyResult<Self> {
        detached(py, threads, |workers| {
            let lists = tuples.iter().enumerate();
            let facts =
                lists.map(|(index, list)| list.iter().map(|parts| fact(index, parts)).collect());
            SceneGraph::merge_each(&facts.collect::<Result<Vec<_>, _>>()?, &lexicon.0, workers)
                .map(Self)
        })
    }

    #[staticmethod]
    fn formula() -> PyFormula {
        PyFormula::of(Scores)
    }

    /// Scores each of `candidates` against one of these graphs.
    fn statistics(
        &self,
        py: Python<'_>,
        candidates: &Self,
        items: Option<Vec<u32>>,
        threads: usize,
    ) -> PyResult<PyRows> {
        let items = items.unwrap_or_else(|| (0..self.0.len() as u32).collect());
        detached(py, threads, |workers| {
            spice::statistics(&candidates.0, &self.0, &items, workers).map(PyRows)
        })
    }

    /// The tuples of graph `index`, judged against graph `other_index` of `other`.
    fn compare(
        &self,
        index: usize,
        other: &Self,
        other_index: usize,
    ) -> PyResult<Vec<Verdict<'_>>> {
        let mut verdicts = Vec::new();
        self.graph(index)?
            .compare(other.graph(other_index)?, |tuple: Tuple, matched| {
                let parts = tuple.concepts().map(|concept| concept.strings().collect());
                verdicts.push((parts.collect(), matched));
            });
        Ok(verdicts)
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<SceneGraphs>()
}
