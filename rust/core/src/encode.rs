//! From captions to a corpus, around a tokenizer that lives elsewhere.
//!
//! `Chunked::split` cuts the captions into chunks and numbers the distinct ones. The tokenizer
//! answers once for each. It may say that a chunk is bound to its context, and then it is given
//! the captions that hold one. `Chunked::expand` turns the answers into ids.

use std::ops::Range;
use std::sync::Arc;

use crate::captions::{MAX_CAPTION_TOKENS, Strings, past_limit};
use crate::corpus::{Corpus, Sentences};
use crate::error::{Error, Result};
use crate::interner::{Interner, Key};
use crate::parallel::Workers;
pub use crate::split::Split;
use crate::vocabulary::Vocabulary;

/// Less text than this is split faster than a thread starts and its chunks are merged.
const BYTES_PER_THREAD: usize = 1 << 18;
const CAPTIONS_BETWEEN_CHECKS: usize = 256;

/// One thread's run of captions, as ids of its own chunks.
struct Piece {
    first: usize,
    sentences: Sentences,
    /// The common id of each of its chunks.
    common: Vec<u32>,
}

/// Captions cut into chunks.
pub struct Chunked {
    split: Split,
    chunks: Interner,
    pieces: Vec<Piece>,
}

/// What a tokenizer made of the chunks and captions that it was asked about.
#[derive(Default)]
pub struct Answers {
    /// For each distinct chunk, its tokens joined by spaces. `None` keeps chunks as they are.
    pub chunks: Option<Strings>,
    /// The captions that were tokenized whole, in rising order.
    pub bound: Vec<usize>,
    /// For each of those, its tokens joined by spaces.
    pub captions: Strings,
}

fn miscounted() -> Error {
    Error::Input("the tokenizer must give exactly one answer for each text".into())
}

impl Chunked {
    pub fn split(captions: &Strings, split: Split, workers: Workers<'_>) -> Result<Self> {
        let text = captions.buffer();
        let parts = (text.len() / BYTES_PER_THREAD).clamp(1, workers.threads());
        let split_run = |_: &mut (), run: Range<usize>| {
            let (sentences, chunks) = crate::split::split(captions, run.clone(), split, workers)?;
            Ok((run.start, sentences, chunks))
        };
        // Merging in order numbers the chunks by first occurrence, whatever the threads.
        let (mut all, mut pieces) = (None::<Interner>, Vec::with_capacity(parts));
        let runs = captions.divide(parts).into_iter();
        for (first, sentences, chunks) in workers.map(runs, || (), split_run)? {
            workers.check()?;
            let common = match &mut all {
                Some(all) => chunks
                    .entries()
                    .map(|(key, chunk)| all.intern(key, chunk))
                    .collect(),
                None => (0..all.insert(chunks).len() as u32).collect(),
            };
            pieces.push(Piece {
                first,
                sentences,
                common,
            });
        }
        let chunks = all.unwrap_or_else(|| Interner::with_capacity(0));
        Ok(Self {
            split,
            chunks,
            pieces,
        })
    }

    /// The distinct chunks.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = &str> {
        self.chunks.words()
    }

    /// The captions to tokenize whole, given the numbers of the chunks that are bound.
    pub fn bound_captions(&self, bound_chunks: &[usize]) -> Result<Vec<usize>> {
        if self.split == Split::None {
            let captions = self.pieces.iter().map(|piece| piece.sentences.len()).sum();
            return Ok((0..captions).collect());
        }
        if bound_chunks.is_empty() {
            return Ok(Vec::new());
        }
        let mut bound = vec![false; self.chunks.len()];
        for &chunk in bound_chunks {
            *bound.get_mut(chunk).ok_or_else(miscounted)? = true;
        }
        let mut captions = Vec::new();
        for piece in &self.pieces {
            let own: Vec<bool> = piece.common.iter().map(|&id| bound[id as usize]).collect();
            let places = piece.sentences.holding(|id| own[id as usize]);
            captions.extend(places.iter().map(|place| piece.first + place));
        }
        Ok(captions)
    }

    /// Builds the corpus. Its vocabulary extends `parent`; `groups` is as in `Corpus::new`.
    pub fn expand(
        self,
        answers: &Answers,
        groups: Option<Vec<usize>>,
        parent: Option<Arc<Vocabulary>>,
        workers: Workers<'_>,
    ) -> Result<Corpus> {
        let asked = self.chunks.len();
        if answers
            .chunks
            .as_ref()
            .is_some_and(|got| got.len() != asked)
            || answers.captions.len() != answers.bound.len()
        {
            return Err(miscounted());
        }
        let mut vocabulary = Vocabulary::new(parent, asked);
        let of_chunk = match &answers.chunks {
            Some(joined) => intern_joined(joined, &mut vocabulary, workers)?,
            None => (self.chunks.entries())
                .map(|(key, chunk)| [vocabulary.intern_by(key, chunk)])
                .collect(),
        };
        let of_caption = intern_joined(&answers.captions, &mut vocabulary, workers)?;

        let expand_piece =
            |_: &mut (), piece: Piece| Ok(piece.expand(&of_chunk, &answers.bound, &of_caption));
        let mut pieces = (workers.map(self.pieces.into_iter(), || (), expand_piece)?).into_iter();
        let mut tokens = pieces.next().unwrap_or_default();
        pieces.for_each(|piece| tokens.append(&piece));

        let corpus = Corpus::new(vocabulary, tokens, groups);
        let lengths = corpus.tokens().iter().map(<[u32]>::len);
        let too_long = lengths.enumerate().find(|&(_, n)| n > MAX_CAPTION_TOKENS);
        match too_long {
            Some((sentence, len)) => {
                let (item, limit) = (corpus.item_of(sentence), MAX_CAPTION_TOKENS);
                Err(past_limit(item, "a caption has", len, "tokens", limit))
            }
            None => Ok(corpus),
        }
    }
}

impl Piece {
    /// Most chunks are one token, which takes their place. Only other captions are written anew.
    fn expand(
        mut self,
        of_chunk: &Sentences,
        bound: &[usize],
        of_caption: &Sentences,
    ) -> Sentences {
        // This bit marks a chunk that is not one token. No vocabulary that fits in memory has it.
        const CHUNK: u32 = 1 << 31;
        for id in &mut self.common {
            *id = match of_chunk.get(*id as usize) {
                &[token] => token,
                _ => CHUNK | *id,
            };
        }
        (self.sentences.ids_mut().iter_mut()).for_each(|id| *id = self.common[*id as usize]);

        let mut unfinished = Vec::new();
        if self.common.iter().any(|&id| id >= CHUNK) {
            unfinished = self.sentences.holding(|id| id >= CHUNK);
        }
        let places = bound
            .iter()
            .filter_map(|caption| caption.checked_sub(self.first));
        unfinished.extend(places.take_while(|&place| place < self.sentences.len()));
        if unfinished.is_empty() {
            return self.sentences;
        }
        unfinished.sort();
        unfinished.dedup();
        self.sentences.rewrite(&unfinished, |place, tokens| {
            if let Ok(answer) = bound.binary_search(&(self.first + place)) {
                return tokens.extend(of_caption.get(answer).iter().copied());
            }
            for &id in self.sentences.get(place) {
                match id.checked_sub(CHUNK) {
                    Some(chunk) => tokens.extend(of_chunk.get(chunk as usize).iter().copied()),
                    None => tokens.push(id),
                }
            }
        })
    }
}

fn intern_joined(
    joined: &Strings,
    vocabulary: &mut Vocabulary,
    workers: Workers<'_>,
) -> Result<Sentences> {
    let mut tokens = Sentences::with_capacity(joined.len(), joined.len());
    for index in 0..joined.len() {
        if index % CAPTIONS_BETWEEN_CHECKS == 0 {
            workers.check()?;
        }
        let (text, span) = (joined.buffer(), joined.span(index));
        let mut start = span.start;
        while start <= span.end && !span.is_empty() {
            let len = text.as_bytes()[start..]
                .iter()
                .take_while(|&&byte| byte != b' ')
                .count();
            let key = Key::of(text.as_bytes(), start..start + len);
            tokens.push(vocabulary.intern_by(key, &text[start..start + len]));
            start += len + 1;
        }
        tokens.close();
    }
    Ok(tokens)
}

/// A corpus of text that is already tokenized. The arguments are those of `Chunked::expand`.
pub fn tokenized(
    captions: &Strings,
    groups: Option<Vec<usize>>,
    parent: Option<Arc<Vocabulary>>,
    workers: Workers<'_>,
) -> Result<Corpus> {
    let answers = Answers::default();
    Chunked::split(captions, Split::Verbatim, workers)?.expand(&answers, groups, parent, workers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunks_of(text: &str, split: Split) -> Vec<String> {
        let chunked =
            Chunked::split(&[text].into_iter().collect(), split, Workers::new(1)).unwrap();
        let ids = chunked.pieces[0].sentences.get(0);
        ids.iter()
            .map(|&id| chunked.chunks.word(id).into())
            .collect()
    }

    #[test]
    fn each_split_cuts_where_it_says() {
        let text = "a  b\u{1}c\nd\u{2028}é\u{a0}f ";
        let (b, e) = ("b\u{1}c", "é\u{a0}f");
        assert_eq!(chunks_of(text, Split::Whitespace), ["a", b, "d", e]);
        assert_eq!(chunks_of(text, Split::Lines), ["a", b, "\n", "d", e]);
        assert_eq!(
            chunks_of(text, Split::Verbatim),
            Vec::from_iter(text.split(' '))
        );
        assert!(chunks_of("", Split::Verbatim).is_empty());
    }

    #[test]
    fn words_split_tokens_at_other_whitespace() {
        let captions = ["22\u{a0}3/4  cups"].into_iter().collect();
        let corpus = tokenized(&captions, None, None, Workers::new(1)).unwrap();
        assert_eq!(corpus.text(0), captions.get(0));
        assert_eq!(corpus.spell(corpus.words().get(0)), ["22", "3/4", "cups"]);
    }
}
