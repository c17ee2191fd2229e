//! SPICE's parser: the trees of Stanford's `englishPCFG` grammar, exactly as CoreNLP 3.6 gives them.
//!
//! `plain` defines the result. The fast parser gets the same in two passes: `fill` bounds every
//! score in 16 bits, for many sentences at once, and `replay` scores the few nodes that can win.

mod batches;
mod fill;
mod java;
mod lists;
mod plain;
mod program;
mod recipes;
mod replay;
mod rules;
mod source;
mod spelling;
mod tags;
#[cfg(test)]
mod tests;
mod tree;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Workers};
use program::Program;
use rules::Rules;
use tags::{Tagger, Word};

/// Raised whenever the compiled form or its meaning changes.
pub const FORMAT_VERSION: u32 = 2;
pub const MAX_TOKENS: usize = 300;
/// The compiled form is this, the version, the checksum of the rest, and the [`Grammar`].
const MAGIC: &[u8; 8] = b"CAPSPCFG";

#[derive(Serialize, Deserialize)]
pub struct Grammar {
    rules: Rules,
    tagger: Tagger,
    /// For sentences without punctuation, which need a third less work, and for any.
    programs: [Program; 2],
}

impl Grammar {
    fn new(rules: Rules, tagger: Tagger) -> Option<Self> {
        let program = |punctuation| Program::new(&rules, &tagger.tags(punctuation));
        let programs = [program(false)?, program(true)?];
        Some(Self {
            rules,
            tagger,
            programs,
        })
    }

    /// Turns the bytes of `englishPCFG.ser.gz` into the form that [`Grammar::load`] takes.
    pub fn compile(zipped: &[u8]) -> Result<Vec<u8>> {
        let grammar = source::read(zipped).and_then(|(rules, tagger)| Self::new(rules, tagger));
        let body = grammar.and_then(|grammar| postcard::to_allocvec(&grammar).ok());
        let body = body.ok_or(Error::Stored(
            "it is damaged, or not Stanford's grammar".into(),
        ))?;
        let [version, checksum] = [FORMAT_VERSION, crc32fast::hash(&body)].map(u32::to_le_bytes);
        Ok([&MAGIC[..], &version, &checksum, &body].concat())
    }

    pub fn load(compiled: &[u8]) -> Result<Self> {
        let refuse = |problem: &str| Error::Stored(problem.into());
        let parts = (compiled.strip_prefix(MAGIC)).and_then(|rest| rest.split_first_chunk::<8>());
        let (header, body) = parts.ok_or(refuse("it is not a compiled grammar"))?;
        let [version, checksum] = bytemuck::cast::<_, [u32; 2]>(*header).map(u32::from_le);
        if version != FORMAT_VERSION {
            return Err(refuse(&format!(
                "it has format {version}, not {FORMAT_VERSION}"
            )));
        }
        let grammar = (crc32fast::hash(body) == checksum).then(|| postcard::from_bytes(body).ok());
        grammar
            .flatten()
            .ok_or(refuse("it is damaged or cut short"))
    }

    /// A bracketed tree for each sentence. `plain` gives the same trees, slowly, as a check.
    pub fn parse(
        &self,
        sentences: &[Vec<&str>],
        plain: bool,
        workers: Workers,
    ) -> Result<Vec<String>> {
        let refused = |words: &Vec<_>| !(1..=MAX_TOKENS).contains(&words.len());
        if let Some(index) = sentences.iter().position(refused) {
            let length = sentences[index].len();
            return Err(Error::Input(format!(
                "Sentence {index} has {length} tokens. The parser takes 1 to {MAX_TOKENS}."
            )));
        }
        if plain {
            let parse = |(): &mut (), text: &Vec<_>| self.parse_plainly(text, workers.at_most(1));
            return workers.map(sentences.iter(), || (), parse);
        }
        batches::parse(self, sentences, workers)
    }

    fn words(&self, text: &[&str], lenient: bool) -> Vec<Word> {
        let word = |(word, place): (&&str, _)| self.tagger.word(word, place == 0, lenient);
        text.iter().zip(0..).map(word).collect()
    }

    fn parse_plainly(&self, text: &[&str], workers: Workers) -> Result<String> {
        for lenient in [false, true] {
            let words = self.words(text, lenient);
            let words: Vec<_> = words.iter().collect();
            if let Some(tree) = plain::parse(&self.rules, text, &words, workers)? {
                return Ok(tree);
            }
        }
        Err(Error::Input(format!(
            "The grammar has no tree of {} words.",
            text.len()
        )))
    }
}
