//! Tables of document frequencies, and what counts them on more references than memory holds.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::sync::Arc;

use capscore_core::frequencies::{Builder, Counter, Frequencies, Rounds, Singletons, packed};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use crate::call::{InputError, detached, to_python};
use crate::captions::text;
use crate::corpus::PyCorpus;

const ENTRIES_BETWEEN_SIGNAL_CHECKS: usize = 1 << 14;

#[pyclass(name = "Frequencies", module = "capscore._native", frozen)]
pub struct PyFrequencies(pub Arc<Frequencies>);

impl From<Frequencies> for PyFrequencies {
    fn from(table: Frequencies) -> Self {
        Self(Arc::new(table))
    }
}

fn singletons(keep: bool) -> Singletons {
    [Singletons::Drop, Singletons::Keep][usize::from(keep)]
}

fn tables<'a>(given: &'a [Bound<'_, PyFrequencies>]) -> Vec<&'a Frequencies> {
    given.iter().map(|table| &*table.get().0).collect()
}

/// Adds one entry of a mapping, and gives its count.
fn add_entry(builder: &mut Builder, entry: &Bound<'_, PyAny>) -> PyResult<u32> {
    let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = entry.extract()?;
    let whole = |count: &f64| *count == f64::from(*count as u32);
    let Some(count) = value.extract().ok().filter(whole) else {
        return Err(InputError::new_err(format!(
            "the frequency of {key:?} is {value:?}, but must be a whole number of items"
        )));
    };
    let words = key.cast::<PyTuple>().ok().and_then(|words| {
        let strings = words.iter().map(|word| word.cast_into::<PyString>().ok());
        strings.collect::<Option<Vec<_>>>()
    });
    let Some(words) = words else {
        return Err(InputError::new_err(format!(
            "an n-gram must be a tuple of strings, such as ('a', 'dog'), not {key:?}"
        )));
    };
    let words: Vec<_> = words.iter().map(text).collect();
    builder.add(words.iter().map(AsRef::as_ref), count as u32);
    Ok(count as u32)
}

#[pymethods]
impl PyFrequencies {
    #[classattr]
    const MAGIC: &[u8] = Frequencies::MAGIC;

    #[staticmethod]
    fn count(
        py: Python<'_>,
        references: &PyCorpus,
        orders: usize,
        keep: bool,
        threads: usize,
    ) -> PyResult<Self> {
        detached(py, threads, |workers| {
            Frequencies::count(&references.0, orders, singletons(keep), workers).map(Self::from)
        })
    }

    #[staticmethod]
    fn of_entries(
        entries: &Bound<'_, PyAny>,
        documents: u32,
        orders: usize,
        threads: usize,
    ) -> PyResult<(Self, u32)> {
        let (mut builder, mut highest) = (Builder::new(orders).map_err(to_python)?, 0);
        for (place, entry) in entries.try_iter()?.enumerate() {
            if place % ENTRIES_BETWEEN_SIGNAL_CHECKS == 0 {
                entries.py().check_signals()?;
            }
            highest = highest.max(add_entry(&mut builder, &entry?)?);
        }
        detached(entries.py(), threads, |workers| {
            let table = builder.finish(documents, Singletons::Keep, workers)?;
            Ok((table.into(), highest))
        })
    }

    #[staticmethod]
    fn merge(
        py: Python<'_>,
        given: Vec<Bound<'_, Self>>,
        keep: bool,
        threads: usize,
    ) -> PyResult<Self> {
        let tables = tables(&given);
        detached(py, threads, |workers| {
            Frequencies::merge(&tables, singletons(keep), workers).map(Self::from)
        })
    }

    fn divide(&self, py: Python<'_>, parts: usize, threads: usize) -> PyResult<Vec<Self>> {
        let parts = detached(py, threads, |workers| self.0.divide(parts, workers))?;
        Ok(parts.into_iter().map(Self::from).collect())
    }

    #[staticmethod]
    fn join(py: Python<'_>, parts: Vec<Bound<'_, Self>>, threads: usize) -> PyResult<Self> {
        let parts = tables(&parts);
        detached(py, threads, |workers| Frequencies::join(&parts, workers)).map(Self::from)
    }

    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<(Self, String)> {
        let (table, tokenizer) = detached(py, 1, |workers| Frequencies::open(&path, workers))?;
        Ok((table.into(), tokenizer))
    }

    fn save(&self, py: Python<'_>, path: PathBuf, tokenizer: &str) -> PyResult<()> {
        let written = detached(py, 1, |workers| {
            let stored = self.0.stored(tokenizer, workers)?;
            Ok(File::create(path).and_then(|file| stored.write(BufWriter::new(file))))
        })?;
        Ok(written?)
    }

    #[new]
    fn new(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        let (table, _) = detached(py, 1, |workers| Frequencies::from_bytes(stored, workers))?;
        Ok(table.into())
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let stored = detached(py, 1, |workers| self.0.stored("", workers))?;
        let bytes = PyBytes::new_with(py, stored.size(), |buffer| Ok(stored.write(buffer)?))?;
        Ok((bytes,))
    }

    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        // Each n-gram as its count, its length and its words.
        let mut flat = Vec::new();
        detached(py, 1, |workers| {
            self.0.for_each(workers, |ngram, count| {
                flat.extend([count, ngram.len() as u32].iter().chain(ngram));
            })
        })?;
        let words = self.0.vocabulary().words_from(0);
        let words: Vec<_> = words.map(|word| PyString::new(py, word)).collect();
        let (mapping, mut rest) = (PyDict::new(py), &flat[..]);
        while let &[count, len, ref tail @ ..] = rest {
            if mapping.len() % ENTRIES_BETWEEN_SIGNAL_CHECKS == 0 {
                py.check_signals()?;
            }
            let ngram: &[u32];
            (ngram, rest) = tail.split_at(len as usize);
            let key = PyTuple::new(py, ngram.iter().map(|&word| &words[word as usize]))?;
            mapping.set_item(key, f64::from(count))?;
        }
        Ok(mapping)
    }

    fn __sizeof__(&self) -> usize {
        self.0.size()
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<u64> {
        detached(py, 1, |workers| self.0.fingerprint(workers))
    }

    #[getter]
    fn documents(&self) -> u32 {
        self.0.documents()
    }

    #[getter]
    fn orders(&self) -> usize {
        self.0.orders()
    }
}

#[pyclass(name = "FrequencyCounter", module = "capscore._native")]
#[derive(Default)]
struct PyCounter(Counter);

#[pymethods]
impl PyCounter {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add<'py>(&mut self, py: Python<'py>, corpus: &PyCorpus) -> PyResult<Bound<'py, PyBytes>> {
        let text = detached(py, 1, |workers| self.0.add(&corpus.0, workers))?;
        PyBytes::new_with(py, size_of_val(&text[..]), |buffer| {
            let cells = buffer.as_chunks_mut().0.iter_mut().zip(&text);
            cells.for_each(|(bytes, cell)| *bytes = cell.to_ne_bytes());
            Ok(())
        })
    }

    fn finish(
        &mut self,
        texts: &Bound<'_, PyAny>,
        orders: usize,
        keep: bool,
        threads: usize,
    ) -> PyResult<PyFrequencies> {
        let (py, counter) = (texts.py(), std::mem::take(&mut self.0));
        let mut rounds: Rounds =
            (counter.into_rounds(orders, singletons(keep))).map_err(to_python)?;
        let (total, mut text) = (rounds.remaining(), Vec::new());
        for _ in 0..total {
            for bytes in texts.call1((total,))?.try_iter()? {
                let bytes = bytes?;
                let cells = bytes.cast::<PyBytes>()?.as_bytes().as_chunks().0;
                detached(py, threads, |workers| {
                    text.clear();
                    text.extend(cells.iter().copied().map(u32::from_ne_bytes));
                    rounds.gather(&text, workers)
                })?;
            }
            detached(py, threads, |workers| rounds.settle(workers))?;
        }
        Ok(rounds.finish().into())
    }
}

#[pyfunction]
fn pack(py: Python<'_>, corpora: Vec<Bound<'_, PyCorpus>>) -> PyResult<Vec<u8>> {
    let corpora: Vec<_> = corpora.iter().map(|one| &*one.get().0).collect();
    let chained =
        |pair: &[&capscore_core::Corpus]| pair[1].vocabulary().extends(pair[0].vocabulary());
    if !corpora.windows(2).all(chained) {
        let message = "the candidates were not encoded against these references";
        return Err(InputError::new_err(message));
    }
    Ok(py.detach(|| packed::pack(&corpora)))
}

#[pyfunction]
fn unpack(py: Python<'_>, bytes: &[u8]) -> PyResult<Vec<PyCorpus>> {
    let corpora = detached(py, 1, |_| packed::unpack(bytes))?.into_iter();
    Ok(corpora.map(|one| PyCorpus(Arc::new(one))).collect())
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyFrequencies>()?;
    module.add_class::<PyCounter>()?;
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)
}
