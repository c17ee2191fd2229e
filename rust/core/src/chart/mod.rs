//! SPICE's parser: the trees of Stanford's `englishPCFG` grammar, exactly as CoreNLP 3.6 gives them.

mod java;
mod lists;
mod plain;
mod rules;
mod source;
mod spelling;
mod tags;
mod tree;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Workers};
use rules::Rules;
use tags::Tagger;

/// Raised whenever the compiled form or its meaning changes.
pub const FORMAT_VERSION: u32 = 1;
pub const MAX_TOKENS: usize = 300;
/// The compiled form is this, the version, the checksum of the rest, and the [`Grammar`].
const MAGIC: &[u8; 8] = b"CAPSPCFG";

#[derive(Serialize, Deserialize)]
pub struct Grammar {
    rules: Rules,
    tagger: Tagger,
}

impl Grammar {
    /// Turns the bytes of `englishPCFG.ser.gz` into the form that [`Grammar::load`] takes.
    pub fn compile(zipped: &[u8]) -> Result<Vec<u8>> {
        let grammar = source::read(zipped).map(|(rules, tagger)| Self { rules, tagger });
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
        _plain: bool,
        workers: Workers,
    ) -> Result<Vec<String>> {
        let refused = |words: &Vec<_>| !(1..=MAX_TOKENS).contains(&words.len());
        if let Some(index) = sentences.iter().position(refused) {
            let length = sentences[index].len();
            return Err(Error::Input(format!(
                "Sentence {index} has {length} tokens. The parser takes 1 to {MAX_TOKENS}."
            )));
        }
        workers.map(
            sentences.iter(),
            || (),
            |(), words| self.parse_plainly(words, workers.alone()),
        )
    }

    fn parse_plainly(&self, words: &[&str], workers: Workers) -> Result<String> {
        for lenient in [false, true] {
            let tags = |(word, place): (&&str, _)| self.tagger.tags(word, place == 0, lenient);
            let tags: Vec<_> = words.iter().zip(0..).map(tags).collect();
            let tags: Vec<_> = tags.iter().collect();
            if let Some(tree) = plain::parse(&self.rules, words, &tags, workers)? {
                return Ok(tree);
            }
        }
        Err(Error::Input(format!(
            "The grammar has no tree of {} words.",
            words.len()
        )))
    }
}
