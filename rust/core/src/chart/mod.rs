//! SPICE's parser: the trees of Stanford's `englishPCFG` grammar, exactly as CoreNLP 3.6 gives them.
//!
//! `plain` defines the result. The fast parser gets the same in two passes: `fill` bounds every
//! score in 8 to 32 bits, for many sentences at once, and `replay` scores the few nodes that can win.

mod batches;
mod fill;
mod java;
mod layout;
mod lists;
mod margins;
mod odd;
mod plain;
mod program;
mod recipes;
mod repeats;
mod replay;
mod room;
mod rules;
mod source;
mod spelling;
mod tags;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Workers};
use program::Program;
use recipes::at;
use rules::Rules;
use tags::{Tagger, Word};

/// Raised whenever the compiled form or its meaning changes.
pub const FORMAT_VERSION: u32 = 3;
pub const MAX_TOKENS: usize = 300;
/// The compiled form is this, the version, the checksum of the rest, the [`Grammar`], and its
/// programs after their sizes.
const MAGIC: &[u8; 8] = b"CAPSPCFG";

/// Each program but the last leaves out punctuation and the closed tags with these labels, which
/// spares a sentence without them much of the work.
const LEFT_OUT: [&[&str]; 2] = [&["CC"], &[]];
const FULL: usize = LEFT_OUT.len();

#[derive(Serialize, Deserialize)]
pub struct Grammar {
    rules: Rules,
    tagger: Tagger,
    /// By state, the first program that has it as a tag.
    first_programs: Vec<u8>,
    /// Each is decoded when a sentence first needs it.
    #[serde(skip)]
    stored: Vec<Vec<u8>>,
    #[serde(skip)]
    programs: [OnceLock<Program>; FULL + 1],
    #[serde(skip)]
    spare: room::Spare,
}

impl Grammar {
    /// The compiled form of these rules and counts.
    fn store(rules: Rules, tagger: Tagger) -> Option<Vec<u8>> {
        let (mut first_programs, mut stored) = (vec![FULL as u8; rules.kinds.len()], Vec::new());
        for number in 0..=FULL {
            let is_left_out = |labels: &&[&str], tag| {
                labels
                    .iter()
                    .any(|one| *one.as_bytes() == rules.labels[tag])
            };
            let tags = tagger.tags(
                LEFT_OUT
                    .get(number)
                    .map(|labels| |tag| is_left_out(labels, tag)),
            );
            for &tag in &tags {
                first_programs[at(tag)] = first_programs[at(tag)].min(number as u8);
            }
            stored.push(postcard::to_allocvec(&Program::new(&rules, &tags)?).ok()?);
        }
        let sizes: Vec<_> = stored.iter().map(Vec::len).collect();
        let grammar = Self {
            rules,
            tagger,
            first_programs,
            stored: Vec::new(),
            programs: Default::default(),
            spare: Default::default(),
        };
        let body = [
            postcard::to_allocvec(&(grammar, sizes)).ok()?,
            stored.concat(),
        ]
        .concat();
        let [version, checksum] = [FORMAT_VERSION, crc32fast::hash(&body)].map(u32::to_le_bytes);
        Some([&MAGIC[..], &version, &checksum, &body].concat())
    }

    /// The first program that has all of a word's tags.
    fn first_program(&self, word: &Word) -> usize {
        let programs = word.tags.iter().map(|tag| self.first_programs[at(tag.0)]);
        programs.max().map_or(0, usize::from)
    }

    fn program(&self, number: usize) -> &Program {
        let decode = || postcard::from_bytes(&self.stored[number]).expect("its checksum is right");
        self.programs[number].get_or_init(decode)
    }

    /// Turns the bytes of `englishPCFG.ser.gz` into the form that [`Grammar::load`] takes.
    pub fn compile(zipped: &[u8]) -> Result<Vec<u8>> {
        let stored = source::read(zipped).and_then(|(rules, tagger)| Self::store(rules, tagger));
        stored.ok_or(Error::Stored(
            "it is damaged, or not Stanford's grammar".into(),
        ))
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
        let decode = || {
            let ((mut grammar, sizes), mut rest): ((Self, Vec<usize>), _) =
                postcard::take_from_bytes(body).ok()?;
            let next = |&size: &usize| rest.split_off(..size).map(<[u8]>::to_vec);
            grammar.stored = sizes.iter().map(next).collect::<Option<_>>()?;
            Some(grammar)
        };
        let grammar = (crc32fast::hash(body) == checksum).then(decode).flatten();
        grammar.ok_or(refuse("it is damaged or cut short"))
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
