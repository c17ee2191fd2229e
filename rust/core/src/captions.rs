//! Raw captions in one buffer, and the limits on their size.

use std::ops::Range;

use crate::error::Error;

/// Limits far above real use. They bound the time and memory that one item can take.
pub const MAX_CAPTION_BYTES: usize = 1_000_000;
pub const MAX_CAPTION_TOKENS: usize = 100_000;
pub const MAX_REFERENCES: usize = 100_000;

/// Strings stored end to end, each followed by a space, at which a scan for a chunk's end stops.
#[derive(Debug, Clone, PartialEq)]
pub struct Strings {
    text: String,
    starts: Vec<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Strings {
    pub fn with_capacity(strings: usize, bytes: usize) -> Self {
        let mut starts = Vec::with_capacity(strings + 1);
        starts.push(0);
        let text = String::with_capacity(bytes);
        Self { text, starts }
    }

    #[inline]
    pub fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.text.push(' ');
        self.starts.push(self.text.len());
    }

    pub fn extend(&mut self, other: &Self) {
        let offset = self.text.len();
        self.text.push_str(&other.text);
        (self.starts).extend(other.starts[1..].iter().map(|start| offset + start));
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }

    pub fn buffer(&self) -> &str {
        &self.text
    }

    /// Where a string stands in the buffer, without its space.
    #[inline]
    pub(crate) fn span(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1] - 1
    }

    /// Cuts the strings into `parts` runs of about the same number of bytes.
    pub(crate) fn divide(&self, parts: usize) -> Vec<Range<usize>> {
        let cut = |part: usize| {
            let bytes = self.text.len() * part / parts;
            self.starts.partition_point(|&start| start < bytes)
        };
        (0..parts).map(|part| cut(part)..cut(part + 1)).collect()
    }

    /// The text of some strings, and where in the whole buffer each starts and the last ends.
    pub fn run(&self, strings: Range<usize>) -> (&str, &[usize]) {
        let text = &self.text[self.starts[strings.start]..self.starts[strings.end]];
        (text, &self.starts[strings.start..=strings.end])
    }
}

impl<S: AsRef<str>> FromIterator<S> for Strings {
    fn from_iter<I: IntoIterator<Item = S>>(strings: I) -> Self {
        let mut all = Self::default();
        strings.into_iter().for_each(|one| all.push(one.as_ref()));
        all
    }
}

/// The error for an item that is past a limit: `what` is, say, "a caption has", `unit` "tokens".
pub fn past_limit(index: usize, what: &str, found: usize, unit: &str, limit: usize) -> Error {
    let problem = format!(
        "{what} {found} {unit}, and the limit is {limit}. Check that the input was read as \
         intended, or shorten it."
    );
    Error::Item { index, problem }
}
