//! The file that holds a table. Its shards are used as they stand.
//!
//! After the magic, everything is a 32-bit little-endian number, or text padded to a multiple of
//! four bytes:
//!
//! - the version, and the CRC-32 of all that follows;
//! - the documents, the orders, whether singletons are kept, and the fingerprint (two numbers);
//! - the tokenizer's name: its size in bytes, then its text;
//! - the number of words, the frequency of each, the size of each, then their text;
//! - the number of shards, the slots in each, then the slots.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

use super::table::{FIRST, Slot};
use super::{Frequencies, Shards, Singletons};
use crate::error::{Error, Result};
use crate::ngram::check_orders;
use crate::parallel::Workers;
use crate::vocabulary::Vocabulary;

const MAGIC: &[u8; 8] = b"CAPSDFRQ";
/// Raised whenever the layout or a hash function changes. Numbers are read in place, so on a
/// big-endian machine a file from elsewhere fails the check of this number.
const VERSION: u32 = 1;
const PREAMBLE: usize = 16;

pub(super) struct Mapped {
    bytes: Mmap,
    shards: Vec<Range<usize>>,
}

impl Mapped {
    #[inline]
    pub fn len(&self) -> usize {
        self.shards.len()
    }

    #[inline]
    pub fn get(&self, shard: usize) -> &[Slot] {
        bytemuck::cast_slice(&self.bytes[self.shards[shard].clone()])
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..self.at.checked_add(size)?)?;
        self.at += size.next_multiple_of(4);
        Some(taken)
    }

    fn numbers(&mut self, count: u32) -> Option<&'a [u32]> {
        bytemuck::try_cast_slice(self.take((count as usize).checked_mul(4)?)?).ok()
    }

    fn number(&mut self) -> Option<u32> {
        Some(self.numbers(1)?[0])
    }

    fn text(&mut self, size: usize) -> Option<&'a str> {
        std::str::from_utf8(self.take(size)?).ok()
    }
}

/// A copy in pages of its own, where numbers can be read in place and forked children share it.
fn aligned(size: usize, mut from: impl Read) -> io::Result<Mmap> {
    let mut copy = MmapMut::map_anon(size)?;
    from.read_exact(&mut copy)?;
    copy.make_read_only()
}

/// Whether look-ups in this shard end, and stay within it and the vocabulary.
fn is_sound(shard: &[Slot], words: u32) -> bool {
    let in_range = |&[prefix, word, _]: &Slot| match prefix {
        FIRST.. => (prefix ^ FIRST).max(word) < words,
        _ => (prefix as usize) < shard.len() && word < words,
    };
    shard.contains(&[0; 3]) && shard.iter().all(in_range)
}

/// The table without its shards, the tokenizer's name, and where each shard is.
fn parse(bytes: &[u8]) -> Option<(Frequencies, String, Vec<Range<usize>>)> {
    let at = PREAMBLE;
    let mut reader = Reader { bytes, at };
    let &[documents, orders, kept, low, high, name] = reader.numbers(6)? else {
        return None;
    };
    let orders = orders as usize;
    check_orders(orders).ok()?;
    let tokenizer = reader.text(name as usize)?.to_owned();

    let words = reader.number()?;
    let (unigrams, sizes) = (reader.numbers(words)?.to_vec(), reader.numbers(words)?);
    let mut text = reader.text(sizes.iter().map(|&size| size as usize).sum())?;
    let mut vocabulary = Vocabulary::new(None, sizes.len());
    for (id, &size) in (0..).zip(sizes) {
        let word;
        (word, text) = text.split_at_checked(size as usize)?;
        (vocabulary.intern(word) == id).then_some(())?;
    }

    let count = reader.number()?;
    let mut shards = Vec::new();
    for &slots in reader.numbers(count)? {
        let start = reader.at;
        let shard = bytemuck::cast_slice(reader.numbers(slots.checked_mul(3)?)?);
        is_sound(shard, words).then_some(())?;
        shards.push(start..reader.at);
    }
    (reader.at == bytes.len() && (count > 0 || orders == 1)).then_some(())?;

    let singletons = [Singletons::Drop, Singletons::Keep][usize::from(kept != 0)];
    let table = Frequencies::new(
        documents,
        orders,
        singletons,
        Arc::new(vocabulary),
        unigrams,
    );
    (table.fingerprint).get_or_init(|| u64::from(high) << 32 | u64::from(low));
    Some((table, tokenizer, shards))
}

impl Frequencies {
    pub const MAGIC: &[u8] = MAGIC;

    /// The stored form, as a head and the shards that follow it.
    pub fn stored(&self, tokenizer: &str, workers: Workers<'_>) -> Result<Stored<'_>> {
        fn numbers(head: &mut Vec<u8>, values: impl IntoIterator<Item = u32>) {
            head.resize(head.len().next_multiple_of(4), 0);
            head.extend(values.into_iter().flat_map(u32::to_ne_bytes));
        }
        let (mut head, fingerprint) = (MAGIC.to_vec(), self.fingerprint(workers)?);
        let kept = u32::from(self.singletons == Singletons::Keep);
        let (low, high) = (fingerprint as u32, (fingerprint >> 32) as u32);
        numbers(&mut head, [VERSION, 0, self.documents, self.orders as u32]);
        numbers(&mut head, [kept, low, high, tokenizer.len() as u32]);
        head.extend(tokenizer.bytes());
        let words = || self.vocabulary.words_from(0);
        numbers(&mut head, [words().len() as u32]);
        numbers(&mut head, self.unigrams.iter().copied());
        numbers(&mut head, words().map(|word| word.len() as u32));
        head.extend(words().flat_map(str::bytes));
        numbers(&mut head, [self.shards.len() as u32]);
        numbers(&mut head, self.shards.iter().map(|one| one.len() as u32));

        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&head[PREAMBLE..]);
        for shard in self.shards.iter() {
            workers.check()?;
            checksum.update(bytemuck::cast_slice(shard));
        }
        head[12..PREAMBLE].copy_from_slice(&checksum.finalize().to_ne_bytes());
        Ok(Stored { head, table: self })
    }

    /// Reads a file. Gives the table and its tokenizer's name.
    ///
    /// The file is not mapped: users copy over such files, which would change a table in use.
    pub fn open(path: &Path, workers: Workers<'_>) -> Result<(Self, String)> {
        let read = File::open(path).and_then(|file| aligned(file.metadata()?.len() as usize, file));
        Self::verified(read, workers)
    }

    /// The same for a file's content.
    pub fn from_bytes(bytes: &[u8], workers: Workers<'_>) -> Result<(Self, String)> {
        Self::verified(aligned(bytes.len(), bytes), workers)
    }

    fn verified(bytes: io::Result<Mmap>, workers: Workers<'_>) -> Result<(Self, String)> {
        let bytes = bytes.map_err(|error| Error::Stored(error.to_string()))?;
        let damaged =
            |how: &str| Error::Stored(format!("it is damaged ({how}). Copy it or build it again"));
        let at = MAGIC.len();
        let mut reader = Reader { bytes: &bytes, at };
        let (Some(&[version, expected]), true) = (reader.numbers(2), bytes.starts_with(MAGIC))
        else {
            return Err(damaged("its header is missing"));
        };
        if version != VERSION {
            return Err(Error::Stored(format!(
                "it has format {version}, and this capscore reads format {VERSION}. Upgrade \
                 capscore, or build the table again"
            )));
        }
        let mut checksum = crc32fast::Hasher::new();
        for block in bytes[PREAMBLE..].chunks(1 << 22) {
            workers.check()?;
            checksum.update(block);
        }
        if checksum.finalize() != expected {
            return Err(damaged("its checksum is wrong, or it is cut short"));
        }
        let (table, tokenizer, shards) =
            parse(&bytes).ok_or_else(|| damaged("its parts do not fit together"))?;
        let shards = Shards::Mapped(Mapped { bytes, shards });
        Ok((table.with(shards), tokenizer))
    }
}

pub struct Stored<'a> {
    head: Vec<u8>,
    table: &'a Frequencies,
}

impl Stored<'_> {
    pub fn size(&self) -> usize {
        self.head.len() + self.table.slots * size_of::<Slot>()
    }

    pub fn write(&self, mut to: impl Write) -> io::Result<()> {
        to.write_all(&self.head)?;
        (self.table.shards.iter()).try_for_each(|one| to.write_all(bytemuck::cast_slice(one)))?;
        to.flush()
    }
}
