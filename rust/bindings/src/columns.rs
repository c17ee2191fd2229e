//! `Column`, `Index` and `JsonRecords`: what the readers hold in place of Python's strings.

use std::ops::Range;

use capscore_core::captions::Strings;
use capscore_core::columns::{Column, Index, cut_table};
use capscore_core::json::Records;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyInt, PyList, PySlice, PyString};

use crate::captions::text;

#[pyclass(name = "Column", module = "capscore._native", frozen, sequence)]
pub struct PyColumn(pub Column);

fn numbers(values: impl IntoIterator<Item = i64>) -> PyColumn {
    PyColumn(Column::Numbers(values.into_iter().collect()))
}

fn pack(values: impl IntoIterator<Item = i64>) -> Vec<u8> {
    values.into_iter().flat_map(i64::to_ne_bytes).collect()
}

fn unpack(bytes: &[u8]) -> impl Iterator<Item = i64> {
    (bytes.as_chunks().0.iter()).map(|&one| i64::from_ne_bytes(one))
}

/// Whole numbers below `end`, from a column or any sequence.
fn below(given: &Bound<'_, PyAny>, end: usize) -> PyResult<Vec<usize>> {
    let found: Vec<usize> = match given.cast::<PyColumn>().map(|column| &column.get().0) {
        Ok(Column::Numbers(numbers)) => numbers.iter().map(|&number| number as usize).collect(),
        _ => given.extract()?,
    };
    let fits = found.iter().all(|&number| number < end);
    (fits.then_some(found)).ok_or_else(|| PyIndexError::new_err("there is no such row"))
}

#[pymethods]
impl PyColumn {
    /// From Arrow's buffers, with offsets of 64 bits. `gap` bytes follow each string.
    #[new]
    fn new(values: &[u8], data: Option<&[u8]>, lists: Option<&[u8]>, gap: i64) -> PyResult<Self> {
        let Some(data) = data else {
            return Ok(numbers(unpack(values)));
        };
        let damaged = || PyValueError::new_err("the text is damaged");
        let mut strings = Strings::with_capacity(values.len() / 8, data.len() + values.len() / 8);
        for (start, end) in unpack(values).zip(unpack(values).skip(1)) {
            let bytes = data.get(start as usize..end.wrapping_sub(gap) as usize);
            strings.push(str::from_utf8(bytes.ok_or_else(damaged)?).map_err(|_| damaged())?);
        }
        let starts = lists.map(|bytes| unpack(bytes).map(|at| at as usize).collect::<Vec<_>>());
        let fits = |all: &Vec<usize>| {
            all.is_sorted() && all.first() == Some(&0) && all.last() == Some(&strings.len())
        };
        if !starts.as_ref().is_none_or(fits) {
            return Err(damaged());
        }
        Ok(Self(Column::Texts(strings, starts)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let offsets = |all: &[usize]| pack(all.iter().map(|&at| at as i64));
        let arguments = match &self.0 {
            Column::Numbers(numbers) => (pack(numbers.iter().copied()), None, None, 0),
            Column::Texts(strings, lists) => {
                let (text, starts) = strings.run(0..strings.len());
                let lists = lists.as_deref().map(offsets);
                (offsets(starts), Some(text.as_bytes()), lists, 1)
            }
        };
        (py.get_type::<Self>(), arguments).into_bound_py_any(py)
    }

    #[staticmethod]
    fn of(values: &Bound<'_, PyList>) -> Option<Self> {
        let whole = |value: Bound<'_, PyAny>| value.cast_exact::<PyInt>().ok()?.extract().ok();
        if let Some(all) = values.iter().map(whole).collect::<Option<Vec<_>>>()
            && !all.is_empty()
        {
            return Some(numbers(all));
        }
        let (mut strings, mut starts, mut listed) = (Strings::default(), vec![0], false);
        for value in values {
            if let Ok(list) = value.cast::<PyList>() {
                listed = true;
                for one in list {
                    strings.push(&text(one.cast::<PyString>().ok()?));
                }
            } else {
                strings.push(&text(value.cast::<PyString>().ok()?));
            }
            starts.push(strings.len());
        }
        Some(Self(Column::Texts(strings, listed.then_some(starts))))
    }

    /// The columns of a table's lines, or None if any line is unusual.
    #[staticmethod]
    fn of_table(
        py: Python<'_>,
        lines: Vec<PyBackedStr>,
        separator: char,
        width: usize,
        header: Vec<String>,
    ) -> Option<Vec<Self>> {
        let cut = || cut_table(lines.iter().map(|line| &**line), separator, width, &header);
        Some(py.detach(cut)?.into_iter().map(Self).collect())
    }

    #[staticmethod]
    fn concat(py: Python<'_>, parts: Vec<Py<Self>>) -> Option<Self> {
        let parts: Vec<_> = parts.iter().map(|part| &part.get().0).collect();
        py.detach(|| Column::concat(&parts)).map(Self)
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn __getitem__<'py>(&self, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, size) = (key.py(), self.0.rows() as isize);
        if let Ok(slice) = key.cast::<PySlice>() {
            let cut = slice.indices(size)?;
            let rows = (0..cut.slicelength as isize).map(|n| (cut.start + n * cut.step) as usize);
            return Self(self.0.take(&rows.collect::<Vec<_>>())).into_bound_py_any(py);
        }
        let row: isize = key.extract()?;
        if !(-size..size).contains(&row) {
            return Err(PyIndexError::new_err("there is no such row"));
        }
        let row = row.rem_euclid(size) as usize;
        match &self.0 {
            Column::Numbers(numbers) => numbers[row].into_bound_py_any(py),
            Column::Texts(strings, None) => strings.get(row).into_bound_py_any(py),
            Column::Texts(..) => self.0.texts(row).collect::<Vec<_>>().into_bound_py_any(py),
        }
    }

    /// Equal to a list of the same values.
    fn __eq__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<bool> {
        match other.cast::<Self>() {
            Ok(other) => Ok(this.get().0 == other.get().0),
            Err(_) => this.py().get_type::<PyList>().call1((this,))?.eq(other),
        }
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match self.0 {
            Column::Numbers(_) => "numbers",
            Column::Texts(_, None) => "texts",
            Column::Texts(..) => "lists",
        }
    }

    #[getter]
    fn text_bytes(&self) -> usize {
        match &self.0 {
            Column::Texts(strings, _) => strings.buffer().len(),
            Column::Numbers(_) => 0,
        }
    }

    /// The fewest and the most strings in a row.
    #[getter]
    fn extremes(&self) -> (usize, usize) {
        let sizes = || (0..self.0.rows()).map(|row| self.0.span(row).len());
        (sizes().min().unwrap_or(1), sizes().max().unwrap_or(1))
    }

    #[getter]
    fn holds_tidy_ids(&self) -> bool {
        self.0.holds_tidy_ids()
    }

    /// Whether any string starts with one of these characters.
    fn any_starts(&self, marks: &str) -> bool {
        let mut all = (0..self.0.rows()).flat_map(|row| self.0.texts(row));
        all.any(|text| text.starts_with(|first| marks.contains(first)))
    }

    /// Some rows or, with `counts`, the strings of each run of that many of them, as a list.
    #[pyo3(signature = (rows, counts = None))]
    fn take(&self, rows: &Bound<'_, PyAny>, counts: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let (py, rows) = (rows.py(), below(rows, self.0.rows())?);
        let counts = counts.map(|all| below(all, rows.len() + 1)).transpose()?;
        Ok(Self(py.detach(|| match counts {
            Some(counts) => self.0.merge(&rows, &counts),
            None => self.0.take(&rows),
        })))
    }

    /// Every string in a row of its own.
    fn flat(&self) -> Self {
        let all = (0..self.0.rows()).flat_map(|row| self.0.texts(row));
        Self(Column::Texts(all.collect(), None))
    }

    /// Each row as a list without its empty strings. With `one`, a row of no others keeps one.
    fn filled(&self, one: bool) -> Self {
        Self(Column::of_lists((0..self.0.rows()).map(|row| {
            let blank = (one && self.0.texts(row).all(str::is_empty)).then_some("");
            self.0.texts(row).filter(|t| !t.is_empty()).chain(blank)
        })))
    }

    fn hashes(&self) -> Self {
        numbers((0..self.0.rows()).map(|row| self.0.hash(row) as i64))
    }
}

#[pyclass(name = "Index", module = "capscore._native", frozen)]
struct PyIndex(Index, Py<PyColumn>);

#[pymethods]
impl PyIndex {
    #[new]
    fn new(py: Python<'_>, ids: Py<PyColumn>) -> Self {
        Self(py.detach(|| Index::new(&ids.get().0)), ids)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        (py.get_type::<Self>(), (&self.1,)).into_bound_py_any(py)
    }

    fn __len__(&self) -> usize {
        self.0.distinct()
    }

    /// For each of `ids`, or else of its own, the first row that has it, or -1.
    #[pyo3(signature = (ids = None))]
    fn find(&self, py: Python<'_>, ids: Option<&PyColumn>) -> PyColumn {
        let own = self.1.get();
        numbers(py.detach(|| self.0.find(&own.0, &ids.unwrap_or(own).0)))
    }

    fn groups(&self, py: Python<'_>) -> (PyColumn, PyColumn, PyColumn) {
        let groups = py.detach(|| self.0.groups(&self.1.get().0));
        groups.map(numbers).into()
    }
}

#[pyclass(module = "capscore._native", frozen)]
struct JsonRecords {
    records: Records,
    /// The records were scanned in the part `span` of this text.
    whole: PyBackedStr,
    span: Range<usize>,
}

impl JsonRecords {
    fn text(&self) -> &str {
        &self.whole[self.span.clone()]
    }
}

#[pymethods]
impl JsonRecords {
    #[staticmethod]
    fn scan(text: &Bound<'_, PyString>, lines: bool) -> Option<Self> {
        let (py, text) = (text.py(), PyBackedStr::try_from(text.clone()).ok()?);
        let scan = if lines {
            Records::of_lines
        } else {
            Records::of_document
        };
        Some(Self {
            records: py.detach(|| scan(&text))?,
            span: 0..text.len(),
            whole: text,
        })
    }

    /// The records that a field of the first record lists.
    fn listed(&self, py: Python<'_>, field: &str) -> Option<Self> {
        let value = self.records.values(self.text(), field).next();
        let list = value.filter(|value| value.starts_with('['))?;
        let start = list.as_ptr().addr() - self.whole.as_ptr().addr();
        Some(Self {
            records: py.detach(|| Records::of_document(list))?,
            whole: self.whole.clone_ref(py),
            span: start..start + list.len(),
        })
    }

    #[getter]
    fn fields(&self) -> &[String] {
        &self.records.fields
    }

    fn places(&self, first: usize) -> PyColumn {
        numbers(
            self.records
                .places
                .iter()
                .map(|place| (first + place) as i64),
        )
    }

    fn column(&self, py: Python<'_>, field: &str) -> Option<PyColumn> {
        py.detach(|| self.records.column(self.text(), field))
            .map(PyColumn)
    }

    /// A field's values as a JSON array: all, or the first `few` that are not null.
    #[pyo3(signature = (field, few = None))]
    fn spelled(&self, field: &str, few: Option<usize>) -> String {
        let values =
            (self.records.values(self.text(), field)).filter(|&v| few.is_none() || v != "null");
        let values: Vec<_> = values.take(few.unwrap_or(usize::MAX)).collect();
        format!("[{}]", values.join(","))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<PyColumn>()?;
    module.add_class::<PyIndex>()?;
    module.add_class::<JsonRecords>()
}
