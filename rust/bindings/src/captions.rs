//! Copying Python's strings into one buffer, with a clear error for whatever is not a caption.

use std::borrow::Cow;

use capscore_core::Error;
use capscore_core::captions::{MAX_CAPTION_BYTES, MAX_REFERENCES, Strings, past_limit};
use capscore_core::columns::Column;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyString, PyType};

use crate::call::to_python;
use crate::columns::PyColumn;

const ITEMS_BETWEEN_SIGNAL_CHECKS: usize = 4096;
const ITEMS_FETCHED_TOGETHER: usize = 32;
/// A guess that saves most callers the buffer's growing.
const BYTES_PER_CAPTION: usize = 64;

fn fault(index: usize, problem: String) -> PyErr {
    to_python(Error::Item { index, problem })
}

/// The start of a value's `repr`, for a message.
fn brief(value: &Bound<'_, PyAny>) -> String {
    let full = value.repr().map_or("?".into(), |repr| repr.to_string());
    match full.char_indices().nth(60) {
        Some((cut, _)) => format!("{}...", &full[..cut]),
        None => full,
    }
}

/// A lone surrogate, which UTF-8 cannot hold, becomes U+FFFD.
#[inline]
pub fn text<'a>(string: &'a Bound<'_, PyString>) -> Cow<'a, str> {
    (string.to_str()).map_or_else(|_| string.to_string_lossy(), Cow::Borrowed)
}

#[inline]
pub fn for_each<'py>(
    values: &Bound<'py, PyAny>,
    mut visit: impl FnMut(usize, &Bound<'py, PyAny>) -> PyResult<()>,
) -> PyResult<()> {
    let mut visit = |place: usize, value: Bound<'py, PyAny>| {
        if place % ITEMS_BETWEEN_SIGNAL_CHECKS == ITEMS_BETWEEN_SIGNAL_CHECKS - 1 {
            value.py().check_signals()?;
        }
        visit(place, &value)
    };
    match values.cast_exact::<PyList>() {
        Ok(list) => (list.iter().enumerate()).try_for_each(|(place, value)| visit(place, value)),
        Err(_) => (values.try_iter()?.enumerate()).try_for_each(|(at, value)| visit(at, value?)),
    }
}

#[inline]
fn push(to: &mut Strings, value: &Bound<'_, PyAny>, index: usize, role: &str) -> PyResult<()> {
    let string = (value.cast_exact::<PyString>()).or_else(|_| value.cast::<PyString>());
    let Ok(string) = string else {
        let fix = if value.is_instance_of::<PyBytes>() {
            "Decode it first."
        } else if value.try_iter().is_ok() {
            "Give each caption as one string; join tokens with spaces."
        } else {
            "Give the caption's text, or \"\" for an empty one."
        };
        let problem = format!("{role} is {}, not a string. {fix}", brief(value));
        return Err(fault(index, problem));
    };
    let caption = text(string);
    if caption.len() > MAX_CAPTION_BYTES {
        let (what, limit) = (format!("{role} has"), MAX_CAPTION_BYTES);
        let error = past_limit(index, &what, caption.len(), "bytes", limit);
        return Err(to_python(error));
    }
    to.push(&caption);
    Ok(())
}

/// A copy of a native column's text. Any that may be at fault is left to the loops that say why.
fn native(given: &Bound<'_, PyAny>) -> Option<(Strings, Option<Vec<usize>>)> {
    let column = &given.cast_exact::<PyColumn>().ok()?.get().0;
    let Column::Texts(strings, groups) = column else {
        return None;
    };
    let fits = |row| {
        (1..=MAX_REFERENCES).contains(&column.span(row).len())
            && (column.texts(row)).all(|text| text.len() <= MAX_CAPTION_BYTES)
    };
    let copy = || (strings.clone(), groups.clone());
    (0..column.rows()).all(fits).then(copy)
}

/// One caption for each item.
pub fn candidates(captions: &Bound<'_, PyAny>) -> PyResult<Strings> {
    if let Some((strings, None)) = native(captions) {
        return Ok(strings);
    }
    let count = captions.len()?;
    let mut strings = Strings::with_capacity(count, count * BYTES_PER_CAPTION);
    for_each(captions, |index, caption| {
        push(&mut strings, caption, index, "the candidate")
    })?;
    Ok(strings)
}

/// Asks for the text of a short string, which follows its header in memory.
#[inline]
fn prefetch(string: &Bound<'_, PyAny>) {
    #[cfg(target_arch = "x86_64")]
    for offset in [48, 112] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: a prefetch reads nothing, so any address will do.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(string.as_ptr().cast::<i8>().wrapping_add(offset)) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = string;
}

/// Whether each of the values is of exactly this type.
#[pyfunction]
pub fn all_are(values: &Bound<'_, PyAny>, kind: &Bound<'_, PyType>) -> PyResult<bool> {
    let mut all = true;
    for_each(values, |_, value| {
        all &= value.get_type_ptr() == kind.as_type_ptr();
        Ok(())
    })?;
    Ok(all)
}

/// Touches the next items' strings, which lie scattered in memory. In a loop this short the
/// processor waits for many of them at once, where the loop that copies them waits for each.
fn fetch_ahead(items: &Bound<'_, PyAny>, first: usize) {
    if let Ok(items) = items.cast_exact::<PyList>() {
        for item in items.get_slice(first, first + ITEMS_FETCHED_TOGETHER) {
            if let Ok(captions) = item.cast_exact::<PyList>() {
                captions.iter().for_each(|caption| prefetch(&caption));
            }
        }
    }
}

/// The captions of all items, and the number of each item's first, as `Corpus::new` takes them.
pub fn references(items: &Bound<'_, PyAny>) -> PyResult<(Strings, Vec<usize>)> {
    if let Some((strings, Some(groups))) = native(items) {
        return Ok((strings, groups));
    }
    let count = items.len()?;
    let mut strings = Strings::with_capacity(5 * count + 64, 5 * count * BYTES_PER_CAPTION);
    let mut groups = Vec::with_capacity(count + 1);
    groups.push(0);
    for_each(items, |index, captions| {
        if index % ITEMS_FETCHED_TOGETHER == 0 && count > ITEMS_FETCHED_TOGETHER {
            fetch_ahead(items, index);
        }
        if !captions.is_exact_instance_of::<PyList>() {
            expect_list(captions, index)?;
        }
        for_each(captions, |_, caption| {
            push(&mut strings, caption, index, "a reference")
        })?;
        let found = strings.len() - groups[index];
        if found == 0 {
            let problem = "it has no references. Give it at least one, or leave the item out.";
            return Err(fault(index, problem.into()));
        }
        if found > MAX_REFERENCES {
            let error = past_limit(index, "it has", found, "references", MAX_REFERENCES);
            return Err(to_python(error));
        }
        groups.push(strings.len());
        Ok(())
    })?;
    Ok((strings, groups))
}

/// Refuses what cannot be iterated, and what would give characters or keys if it were.
fn expect_list(captions: &Bound<'_, PyAny>, index: usize) -> PyResult<()> {
    let problem = if captions.is_instance_of::<PyString>() {
        let shown = brief(captions);
        format!("its references are one string, not a list. Write [{shown}].")
    } else if captions.is_instance_of::<PyBytes>()
        || captions.is_instance_of::<PyDict>()
        || captions.try_iter().is_err()
    {
        let shown = brief(captions);
        format!("its references are {shown}. Give a list of strings.")
    } else {
        return Ok(());
    };
    Err(fault(index, problem))
}
