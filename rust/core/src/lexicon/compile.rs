//! Compiling the text files of METEOR 1.5 into a lexicon.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};

use bytemuck::cast_slice;
use flate2::bufread::GzDecoder;
use foldhash::HashMap;

use super::paraphrases::{Builder, LONGEST_PHRASE};
use super::stored::Stored;
use super::{ABBREVIATION, FUNCTION_WORD, Lexicon, NUMBER_ABBREVIATION, Record, VACANT, home};
use crate::{Error, Result};

const ENTRIES_BETWEEN_REPORTS: usize = 1 << 16;

/// The contents of the files.
pub struct Sources<'a> {
    pub function_words: &'a str,
    pub prefixes: &'a str,
    pub synsets: &'a str,
    pub exceptions: &'a str,
    /// Still gzipped.
    pub paraphrases: &'a [u8],
}

#[derive(Default)]
struct Facts<'a> {
    synsets: Vec<u32>,
    bases: Vec<&'a str>,
    flags: u32,
}

fn malformed(problem: impl std::fmt::Display) -> Error {
    Error::Stored(format!("METEOR's data is malformed: {problem}"))
}

fn line_pairs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().step_by(2).zip(text.lines().skip(1).step_by(2))
}

/// Numbers the words of the paraphrase table from 1.
#[derive(Default)]
struct PhraseWords(HashMap<Box<[u8]>, u16>);

impl PhraseWords {
    fn read(&mut self, line: &[u8], phrase: &mut Vec<u16>) -> Result<()> {
        phrase.clear();
        for word in line.trim_ascii_end().split(|&byte| byte == b' ') {
            phrase.push(match self.0.get(word) {
                Some(&number) => number,
                None => {
                    let number = u16::try_from(self.0.len() + 1).map_err(malformed)?;
                    self.0.insert(word.into(), number);
                    number
                }
            });
        }
        if line.is_empty() || phrase.len() > LONGEST_PHRASE {
            return Err(malformed("a paraphrase is missing or too long"));
        }
        Ok(())
    }
}

fn read_paraphrases(
    gzipped: &[u8],
    mut advance: impl FnMut(usize) -> Result<()>,
) -> Result<(PhraseWords, Builder)> {
    let mut reader = BufReader::with_capacity(1 << 17, GzDecoder::new(gzipped));
    let (mut words, mut table) = (PhraseWords::default(), Builder::default());
    let (mut lines, mut previous) = ([const { Vec::new() }; 3], Vec::new());
    let (mut phrase, mut unread) = (Vec::new(), gzipped.len());
    for entry in 0.. {
        for line in &mut lines {
            line.clear();
            reader.read_until(b'\n', line).map_err(malformed)?;
        }
        let [probability, source, target] = &lines;
        if probability.is_empty() || entry % ENTRIES_BETWEEN_REPORTS == 0 {
            let left = reader.get_ref().get_ref().len();
            advance(std::mem::replace(&mut unread, left) - left)?;
        }
        if probability.is_empty() {
            break;
        }
        if *source != previous {
            words.read(source, &mut phrase)?;
            table.source(&phrase);
            previous.clone_from(source);
        }
        words.read(target, &mut phrase)?;
        table.target(&phrase);
    }
    Ok((words, table))
}

fn gather<'a>(
    sources: &Sources<'a>,
    phrase_words: &'a PhraseWords,
) -> Result<BTreeMap<&'a str, Facts<'a>>> {
    let mut words = BTreeMap::<&str, Facts>::new();
    for (word, numbers) in line_pairs(sources.synsets) {
        let synsets = &mut words.entry(word).or_default().synsets;
        for number in numbers.split_ascii_whitespace() {
            synsets.push(number.parse().map_err(malformed)?);
        }
    }
    for (base, forms) in line_pairs(sources.exceptions) {
        for form in forms.split_ascii_whitespace() {
            words.entry(form).or_default().bases.push(base);
        }
    }
    for word in sources.function_words.lines() {
        words.entry(word).or_default().flags |= FUNCTION_WORD;
    }
    for line in sources.prefixes.lines() {
        let mut fields = line.split_ascii_whitespace();
        if let Some(prefix) = fields.next().filter(|first| !first.starts_with('#')) {
            words.entry(prefix).or_default().flags |= match fields.next() {
                Some("#NUMERIC_ONLY#") => NUMBER_ABBREVIATION,
                _ => ABBREVIATION,
            };
        }
    }
    for (word, &number) in &phrase_words.0 {
        let word = str::from_utf8(word).map_err(malformed)?;
        words.entry(word).or_default().flags |= u32::from(number);
    }
    Ok(words)
}

impl Lexicon {
    /// Compiles a lexicon in memory. `advance` hears how many more bytes of the paraphrase file
    /// have been read, and stops the work if it fails.
    pub fn compile(sources: &Sources, advance: impl FnMut(usize) -> Result<()>) -> Result<Self> {
        let (phrase_words, table) = read_paraphrases(sources.paraphrases, advance)?;
        let (nodes, targets) = table.finish()?;
        let words = gather(sources, &phrase_words)?;

        let (mut text, mut records, mut synsets) = (String::new(), Vec::<Record>::new(), vec![]);
        let mut slots = vec![VACANT; (2 * words.len() + 1).next_power_of_two()];
        let mut add_synsets = |of: &[&str]| {
            let known = of.iter().filter_map(|word| words.get(word));
            let mut numbers: Vec<u32> = known.flat_map(|facts| &facts.synsets).copied().collect();
            numbers.sort_unstable();
            numbers.dedup();
            let start = synsets.len() as u32;
            synsets.extend(numbers);
            start
        };
        for (&word, facts) in &words {
            let mut slot = home(word, slots.len());
            while slots[slot] != VACANT {
                slot = (slot + 1) & (slots.len() - 1);
            }
            slots[slot] = records.len() as u32;
            let start = text.len() as u32;
            let (own, inherited) = (add_synsets(&[word]), add_synsets(&facts.bases));
            let bases = start + word.len() as u32;
            records.push([start, bases, own, inherited, facts.flags]);
            text.extend([word, &facts.bases.join(" ")]);
        }
        records.push([text.len() as u32, 0, synsets.len() as u32, 0, 0]);

        let stored = Stored::assemble([
            text.as_bytes(),
            cast_slice(&records),
            cast_slice(&slots),
            cast_slice(&synsets),
            cast_slice(&nodes),
            cast_slice(&targets),
        ])?;
        Ok(Self { stored })
    }
}
