//! Tokenized captions: flat ids and offsets, grouped into items.

use std::ops::Range;
use std::sync::Arc;

use crate::vocabulary::{Vocabulary, is_python_space};

/// Lists of ids, stored end to end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sentences {
    ids: Vec<u32>,
    starts: Vec<usize>,
}

impl Default for Sentences {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl Sentences {
    pub fn with_capacity(sentences: usize, ids: usize) -> Self {
        let mut starts = Vec::with_capacity(sentences + 1);
        starts.push(0);
        let ids = Vec::with_capacity(ids);
        Self { ids, starts }
    }

    /// `starts` holds where each sentence starts in `ids`, and then the length of `ids`.
    pub(crate) fn from_parts(ids: Vec<u32>, starts: Vec<usize>) -> Self {
        debug_assert!(starts.is_sorted() && starts.last() == Some(&ids.len()));
        Self { ids, starts }
    }

    /// Adds an id to the sentence that the next `close` ends.
    #[inline]
    pub fn push(&mut self, id: u32) {
        self.ids.push(id);
    }

    /// Adds ids to the sentence that the next `close` ends.
    #[inline]
    pub fn extend(&mut self, ids: impl IntoIterator<Item = u32>) {
        self.ids.extend(ids);
    }

    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.ids.len());
    }

    pub fn append(&mut self, other: &Self) {
        self.append_range(other, 0..other.len());
    }

    fn append_range(&mut self, other: &Self, sentences: Range<usize>) {
        let (span, end) = (other.span(sentences.clone()), self.ids.len());
        let ends = other.starts[sentences.start + 1..=sentences.end].iter();
        (self.starts).extend(ends.map(|next| next - span.start + end));
        self.ids.extend_from_slice(&other.ids[span]);
    }

    pub(crate) fn ids_mut(&mut self) -> &mut [u32] {
        &mut self.ids
    }

    /// The numbers of the sentences that hold an id that passes `test`.
    ///
    /// This and `rewrite` are for rare ids. They run over the flat ids, since a loop for each
    /// sentence would end on a mispredicted branch.
    pub(crate) fn holding(&self, test: impl Fn(u32) -> bool) -> Vec<usize> {
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some(ahead) = self.ids[self.starts[next]..]
            .iter()
            .position(|&id| test(id))
        {
            let position = self.starts[next] + ahead;
            while self.starts[next] <= position {
                next += 1;
            }
            found.push(next - 1);
        }
        found
    }

    /// A copy in which `write` gives the ids of the `chosen` sentences, whose numbers rise.
    pub(crate) fn rewrite(
        &self,
        chosen: &[usize],
        mut write: impl FnMut(usize, &mut Self),
    ) -> Self {
        let mut copy = Self::with_capacity(self.len(), self.ids.len() + 2 * chosen.len());
        for &sentence in chosen {
            copy.append_range(self, copy.len()..sentence);
            write(sentence, &mut copy);
            copy.close();
        }
        copy.append_range(self, copy.len()..self.len());
        copy
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// All sentences' ids, end to end.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Where a run of sentences stands in `ids`.
    #[inline]
    pub fn span(&self, sentences: Range<usize>) -> Range<usize> {
        self.starts[sentences.start]..self.starts[sentences.end]
    }

    #[inline]
    pub fn get(&self, sentence: usize) -> &[u32] {
        &self.ids[self.span(sentence..sentence + 1)]
    }

    #[inline]
    pub fn range(&self, sentences: Range<usize>) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.starts[sentences.start..=sentences.end]
            .windows(2)
            .map(|ends| &self.ids[ends[0]..ends[1]])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.range(0..self.len())
    }
}

impl<S: IntoIterator<Item = u32>> FromIterator<S> for Sentences {
    fn from_iter<I: IntoIterator<Item = S>>(sentences: I) -> Self {
        let sentences = sentences.into_iter();
        let mut all = Self::with_capacity(sentences.size_hint().0, sentences.size_hint().0);
        for sentence in sentences {
            all.extend(sentence);
            all.close();
        }
        all
    }
}

/// Captions as ids, in two views, because pycocoevalcap splits its text in two ways.
///
/// *Tokens* are the tokenized caption split at each U+0020, so joining them gives it back. *Words*
/// are the same text split at every run of whitespace. They differ where a token is empty or
/// holds a space of another kind, as PTB's `22 3/4` holds U+00A0.
#[derive(Debug)]
pub struct Corpus {
    vocabulary: Arc<Vocabulary>,
    tokens: Sentences,
    /// `None` where the words are the tokens.
    words: Option<Sentences>,
    /// The first sentence of each item, then the number of sentences.
    groups: Vec<usize>,
}

impl Corpus {
    /// `groups` holds the first sentence of each item, then the number of sentences. With `None`,
    /// each sentence is an item. Every id of `tokens` must be in `vocabulary`.
    pub fn new(mut vocabulary: Vocabulary, tokens: Sentences, groups: Option<Vec<usize>>) -> Self {
        let groups = groups.unwrap_or_else(|| (0..=tokens.len()).collect());
        assert!(groups.is_sorted() && groups.last() == Some(&tokens.len()));
        let words = split_into_words(&mut vocabulary, &tokens);
        Self {
            vocabulary: Arc::new(vocabulary),
            tokens,
            words,
            groups,
        }
    }

    /// A corpus of some of the items, whose vocabulary extends `parent` by their words alone.
    pub fn select(&self, items: &[usize], parent: Option<Arc<Vocabulary>>) -> Self {
        let mut vocabulary = Vocabulary::new(parent, items.len().min(self.vocabulary.len()));
        let (mut tokens, mut groups) = (Sentences::default(), vec![0]);
        for &item in items {
            for ids in self.tokens.range(self.group(item)) {
                let words = ids.iter().map(|&id| self.vocabulary.word(id));
                tokens.extend(words.map(|word| vocabulary.intern(word)));
                tokens.close();
            }
            groups.push(tokens.len());
        }
        Self::new(vocabulary, tokens, Some(groups))
    }

    pub fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.vocabulary
    }

    pub fn items(&self) -> usize {
        self.groups.len() - 1
    }

    /// The numbers of an item's sentences.
    #[inline]
    pub fn group(&self, item: usize) -> Range<usize> {
        self.groups[item]..self.groups[item + 1]
    }

    /// The item that a sentence belongs to.
    pub fn item_of(&self, sentence: usize) -> usize {
        self.groups.partition_point(|&start| start <= sentence) - 1
    }

    pub fn tokens(&self) -> &Sentences {
        &self.tokens
    }

    pub fn words(&self) -> &Sentences {
        self.words.as_ref().unwrap_or(&self.tokens)
    }

    /// The tokens of one sentence.
    #[inline]
    pub fn sentence(&self, sentence: usize) -> &[u32] {
        self.tokens.get(sentence)
    }

    /// The tokenized caption: its tokens, joined by spaces.
    pub fn text(&self, sentence: usize) -> String {
        self.spell(self.sentence(sentence)).join(" ")
    }

    pub fn spell(&self, ids: &[u32]) -> Vec<&str> {
        ids.iter().map(|&id| self.vocabulary.word(id)).collect()
    }
}

fn split_into_words(vocabulary: &mut Vocabulary, tokens: &Sentences) -> Option<Sentences> {
    if !vocabulary.may_be_spaced(tokens.ids()) {
        return None;
    }
    let spaced = tokens.holding(|id| vocabulary.is_spaced(id));
    let split = |sentence, words: &mut Sentences| {
        for &id in tokens.get(sentence) {
            if vocabulary.is_spaced(id) {
                let token = vocabulary.word(id).to_owned();
                let parts = token.split(is_python_space).filter(|part| !part.is_empty());
                words.extend(parts.map(|part| vocabulary.intern(part)));
            } else {
                words.push(id);
            }
        }
    };
    (!spaced.is_empty()).then(|| tokens.rewrite(&spaced, split))
}
