//! Corpora from lists of tokens, which may be any hashable objects, as nltk takes them.

use std::sync::Arc;

use capscore_core::corpus::Sentences;
use capscore_core::{Corpus, Error, Vocabulary};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::call::to_python;
use crate::captions::for_each;

pub struct TokenLists {
    pub references: Corpus,
    pub candidates: Corpus,
    /// Whether some sentence was a string, or one token with spaces in it.
    pub unsplit: bool,
}

/// Numbers tokens so that equal ones get equal ids: strings odd ones, other objects even ones.
/// No token gets 0, the id of the empty word, which a corpus would drop.
struct Numbering<'py> {
    strings: Vocabulary,
    others: Bound<'py, PyDict>,
    unsplit: bool,
}

impl<'py> Numbering<'py> {
    #[inline]
    fn id(&mut self, token: &Bound<'py, PyAny>) -> PyResult<u32> {
        let string = (token.cast_exact::<PyString>()).or_else(|_| token.cast::<PyString>());
        if let Some(word) = string.ok().and_then(|string| string.to_str().ok()) {
            return Ok(2 * self.strings.intern(word) + 1);
        }
        if let Some(known) = self.others.get_item(token)? {
            return known.extract();
        }
        let id = 2 * self.others.len() as u32 + 2;
        self.others.set_item(token, id)?;
        Ok(id)
    }

    fn add(&mut self, sentence: &Bound<'py, PyAny>, to: &mut Sentences) -> PyResult<()> {
        let tolist = intern!(sentence.py(), "tolist");
        // The elements of a tensor are hashed by identity, and would never match.
        let sentence = if !sentence.is_exact_instance_of::<PyList>() && sentence.hasattr(tolist)? {
            &sentence.call_method0(tolist)?
        } else {
            sentence
        };
        for_each(sentence, |_, token| self.id(token).map(|id| to.push(id)))?;
        to.close();
        self.unsplit |= sentence.is_instance_of::<PyString>()
            || matches!(to.get(to.len() - 1), &[id] if self.is_phrase(id));
        Ok(())
    }

    fn is_phrase(&self, id: u32) -> bool {
        id % 2 == 1 && self.strings.word(id / 2).trim().contains(' ')
    }
}

fn misshapen(py: Python<'_>, index: usize, cause: PyErr) -> PyErr {
    if !cause.is_instance_of::<pyo3::exceptions::PyTypeError>(py) {
        return cause;
    }
    let problem = format!(
        "{}. A hypothesis is a list of tokens, and its references are a list of such lists.",
        cause.value(py)
    );
    to_python(Error::Item { index, problem })
}

impl TokenLists {
    pub fn new(references: &Bound<'_, PyAny>, candidates: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = references.py();
        let mut numbering = Numbering {
            strings: Vocabulary::default(),
            others: PyDict::new(py),
            unsplit: false,
        };
        let (mut theirs, mut ours) = (Sentences::default(), Sentences::default());
        let mut groups = vec![0];
        for_each(references, |index, item| {
            for_each(item, |_, sentence| numbering.add(sentence, &mut theirs))
                .map_err(|cause| misshapen(py, index, cause))?;
            groups.push(theirs.len());
            Ok(())
        })?;
        for_each(candidates, |index, sentence| {
            (numbering.add(sentence, &mut ours)).map_err(|cause| misshapen(py, index, cause))
        })?;

        // A corpus would split a token at its spaces, so each id is spelled as its number.
        let size = 2 * numbering.strings.len().max(numbering.others.len());
        let mut numerals = Vocabulary::new(None, size);
        (1..=size).for_each(|id| _ = numerals.intern(&id.to_string()));
        let references = Corpus::new(numerals, theirs, Some(groups));
        let extension = Vocabulary::new(Some(Arc::clone(references.vocabulary())), 0);
        Ok(Self {
            candidates: Corpus::new(extension, ours, None),
            references,
            unsplit: numbering.unsplit,
        })
    }
}
