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

/// Gives equal tokens equal ids.
///
/// A corpus holds only words, which it would split at whitespace. Any other token gets a stand-in:
/// a NUL and a number. A string that starts with a NUL does too, so none can be mistaken.
struct Numbering<'py> {
    words: Vocabulary,
    /// For each id of `words`, whether it can stand for itself.
    plain: Vec<bool>,
    stand_ins: Bound<'py, PyDict>,
    /// Whether the last token was a string of several words.
    phrase: bool,
    unsplit: bool,
}

impl<'py> Numbering<'py> {
    #[inline]
    fn id(&mut self, token: &Bound<'py, PyAny>) -> PyResult<u32> {
        let string = (token.cast_exact::<PyString>()).or_else(|_| token.cast::<PyString>());
        self.phrase = false;
        if let Some(word) = string.ok().and_then(|string| string.to_str().ok()) {
            let id = self.intern(word);
            if self.plain[id as usize] {
                return Ok(id);
            }
            self.phrase = word.trim().contains(' ');
        }
        if let Some(known) = self.stand_ins.get_item(token)? {
            return known.extract();
        }
        let id = self.intern(&format!("\0{}", self.stand_ins.len()));
        self.stand_ins.set_item(token, id)?;
        Ok(id)
    }

    #[inline]
    fn intern(&mut self, word: &str) -> u32 {
        let id = self.words.intern(word);
        if id as usize == self.plain.len() {
            (self.plain).push(!word.contains(|c: char| c <= ' ' || c.is_whitespace()));
        }
        id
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
        let alone = to.get(to.len() - 1).len() == 1;
        self.unsplit |= alone && self.phrase || sentence.is_instance_of::<PyString>();
        Ok(())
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
            words: Vocabulary::new(None, 64),
            plain: vec![false],
            stand_ins: PyDict::new(py),
            phrase: false,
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

        let references = Corpus::new(numbering.words, theirs, Some(groups));
        let extension = Vocabulary::new(Some(Arc::clone(references.vocabulary())), 0);
        Ok(Self {
            candidates: Corpus::new(extension, ours, None),
            references,
            unsplit: numbering.unsplit,
        })
    }
}
