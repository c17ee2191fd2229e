//! WordNet's own database files, read as nltk reads them.
//!
//! METEOR's copy of WordNet has lost the parts of speech and the capitals, and nltk's scores
//! depend on both. The format is that of the `wndb(5)` manual page.

use crate::Vocabulary;

/// The regular endings of nouns, verbs, adjectives and adverbs, with what replaces them.
#[rustfmt::skip]
const ENDINGS: [&[(&str, &str)]; 4] = [
    &[("s", ""), ("ses", "s"), ("ves", "f"), ("xes", "x"), ("zes", "z"), ("ches", "ch"),
      ("shes", "sh"), ("men", "man"), ("ies", "y")],
    &[("s", ""), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"),
      ("ing", "")],
    &[("er", ""), ("est", ""), ("er", "e"), ("est", "e")],
    &[],
];

/// The line that starts at `offset`, or nothing if there is none.
fn line(text: &str, offset: usize) -> &str {
    let rest = text.get(offset..).and_then(|rest| rest.lines().next());
    rest.unwrap_or_default()
}

/// A text file in which lines are found by their first field.
struct Keyed {
    text: String,
    keys: Vocabulary,
    /// For each key, where the rest of the last line that has it starts.
    rests: Vec<usize>,
}

impl Keyed {
    fn new(text: String) -> Self {
        let mut keys = Vocabulary::new(None, text.len() / 48);
        let (mut rests, mut start) = (vec![text.len()], 0);
        for line in text.split_inclusive('\n') {
            // The lines of the licence start with a space.
            if let Some(end @ 1..) = line.find(' ') {
                let key = keys.intern(&line[..end]) as usize;
                rests.resize(keys.len(), 0);
                rests[key] = start + end;
            }
            start += line.len();
        }
        Self { text, keys, rests }
    }

    fn get(&self, key: &str) -> Option<&str> {
        Some(line(&self.text, self.rests[self.keys.find(key)? as usize]))
    }
}

struct Part {
    index: Keyed,
    data: String,
    exceptions: Keyed,
}

impl Part {
    /// The offsets of the synsets of `lemma`, which are the last fields of its line.
    fn offsets(&self, lemma: &str) -> impl Iterator<Item = u32> + use<'_> {
        let mut fields = self
            .index
            .get(lemma)
            .unwrap_or_default()
            .split_ascii_whitespace();
        let count = fields.nth(1).and_then(|count| count.parse().ok());
        let offsets = fields.rev().take(count.unwrap_or(0));
        offsets.filter_map(|offset| offset.parse().ok())
    }

    /// The words of a synset, with their capitals but without an adjective's marker, `(p)`.
    fn names(&self, offset: u32) -> impl Iterator<Item = &str> {
        let mut fields = line(&self.data, offset as usize).split(' ');
        let count = fields.nth(3).map(|count| usize::from_str_radix(count, 16));
        let names = fields
            .step_by(2)
            .take(count.and_then(Result::ok).unwrap_or(0));
        names.map(|name| name.split_once('(').map_or(name, |(bare, _)| bare))
    }
}

pub struct WordNet([Part; 4]);

impl WordNet {
    /// Takes the index, data and exception files of nouns, verbs, adjectives and adverbs.
    /// Returns nothing if an index does not agree with its data.
    pub fn new(files: [[String; 3]; 4]) -> Option<Self> {
        let parts = files.map(|[index, data, exceptions]| Part {
            index: Keyed::new(index),
            data,
            exceptions: Keyed::new(exceptions),
        });
        let is_whole = |part: &Part| {
            let keys = (0..part.index.keys.len() as u32).rev().step_by(97);
            let lemmas = keys.map(|key| part.index.keys.word(key));
            let mut offsets = lemmas.flat_map(|lemma| part.offsets(lemma)).peekable();
            let is_line = |at| line(&part.data, at as usize).starts_with(&format!("{at:08}"));
            offsets.peek().is_some() && offsets.all(is_line)
        };
        parts.iter().all(is_whole).then_some(Self(parts))
    }

    fn numbered(&self, offsets: impl Fn(usize, &Part) -> Vec<u32>) -> Vec<u32> {
        let mut numbers = Vec::new();
        for (place, part) in self.0.iter().enumerate() {
            let number = |offset| offset << 2 | place as u32;
            numbers.extend(offsets(place, part).into_iter().map(number));
        }
        numbers
    }

    /// Numbers for the synsets of `word` and of all its base forms.
    pub fn synsets(&self, word: &str) -> Vec<u32> {
        let word = word.to_lowercase();
        self.numbered(|place, part| {
            let regular =
                |(ending, new): &(&str, &str)| Some([word.strip_suffix(ending)?, new].concat());
            let bases: Vec<String> = match part.exceptions.get(&word) {
                Some(bases) => bases.split_ascii_whitespace().map(String::from).collect(),
                None => ENDINGS[place].iter().filter_map(regular).collect(),
            };
            let forms = bases.iter().chain([&word]);
            forms.flat_map(|form| part.offsets(form)).collect()
        })
    }

    /// Numbers for the synsets that list exactly `word`.
    pub fn own_synsets(&self, word: &str) -> Vec<u32> {
        let lemma = word.to_lowercase();
        self.numbered(|_, part| {
            let lists_it = |&offset: &u32| part.names(offset).any(|name| name == word);
            part.offsets(&lemma).filter(lists_it).collect()
        })
    }
}
