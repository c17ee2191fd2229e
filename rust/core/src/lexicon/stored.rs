//! The file that holds a compiled lexicon: a header, then flat arrays that are read in place.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use bytemuck::Pod;
use memmap2::{Mmap, MmapMut};

use crate::{Error, Result};

/// Raised whenever the layout or a hash function changes.
pub const FORMAT_VERSION: u32 = 2;
const MAGIC: &[u8; 8] = b"CAPSLEXI";
const SECTIONS: usize = 6;
/// The magic, the version and the checksum of all that follows. Then come the sections' sizes.
const PREAMBLE: usize = 16;
const HEADER: usize = PREAMBLE + 4 * SECTIONS;

/// The arrays of the file, in order.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Text,
    Entries,
    Slots,
    Synsets,
    Nodes,
    Targets,
}

pub(super) struct Stored {
    bytes: Mmap,
    sections: [Range<usize>; SECTIONS],
}

/// Numbers are in the machine's byte order, so a file of the other order fails the version check.
fn number(header: &[u8], offset: usize) -> u32 {
    bytemuck::pod_read_unaligned(&header[offset..offset + 4])
}

fn layout(sizes: impl Fn(usize) -> usize) -> [Range<usize>; SECTIONS] {
    let mut end = HEADER;
    std::array::from_fn(|section| {
        let start = end.next_multiple_of(8);
        end = start + sizes(section);
        start..end
    })
}

impl Stored {
    pub fn assemble(parts: [&[u8]; SECTIONS]) -> Result<Self> {
        let sections = layout(|section| parts[section].len());
        let build = || {
            let mut bytes = MmapMut::map_anon(sections[SECTIONS - 1].end)?;
            for (place, (part, range)) in parts.iter().zip(&sections).enumerate() {
                let size = u32::try_from(part.len()).map_err(io::Error::other)?;
                bytes[PREAMBLE + 4 * place..][..4].copy_from_slice(&size.to_ne_bytes());
                bytes[range.clone()].copy_from_slice(part);
            }
            let checksum = crc32fast::hash(&bytes[PREAMBLE..]);
            bytes[..8].copy_from_slice(MAGIC);
            bytes[8..PREAMBLE].copy_from_slice(bytemuck::bytes_of(&[FORMAT_VERSION, checksum]));
            bytes.make_read_only()
        };
        let bytes = build().map_err(|error| Error::Stored(format!("no room for it: {error}")))?;
        Ok(Self { bytes, sections })
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::verified(path).map_err(|error| {
            Error::Stored(match error.kind() {
                ErrorKind::UnexpectedEof => "it is cut short".to_owned(),
                _ => error.to_string(),
            })
        })
    }

    fn verified(path: &Path) -> io::Result<Self> {
        let refuse = |problem: String| Err(io::Error::other(problem));
        let mut file = File::open(path)?;
        let mut header = [0; HEADER];
        file.read_exact(&mut header)?;
        if !header.starts_with(MAGIC) {
            return refuse("it is not a capscore lexicon".to_owned());
        }
        let version = number(&header, 8);
        if version != FORMAT_VERSION {
            return refuse(format!("it has format {version}, not {FORMAT_VERSION}"));
        }
        let sections = layout(|section| number(&header, PREAMBLE + 4 * section) as usize);
        let (expected, found) = (sections[SECTIONS - 1].end, file.metadata()?.len());
        if found != expected as u64 {
            return refuse(format!("it has {found} bytes, not {expected}"));
        }
        // Reading through a buffer, not the map, keeps the file out of our resident memory.
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&header[PREAMBLE..]);
        let mut buffer = vec![0; 1 << 17];
        for start in (HEADER..expected).step_by(buffer.len()) {
            let block = &mut buffer[..(expected - start).min(1 << 17)];
            file.read_exact(block)?;
            checksum.update(block);
        }
        if checksum.finalize() != number(&header, 12) {
            return refuse("its checksum is wrong".to_owned());
        }
        // SAFETY: the file is only ever replaced by renaming, never written in place.
        let bytes = unsafe { Mmap::map(&file)? };
        Ok(Self { bytes, sections })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn section<T: Pod>(&self, section: Section) -> &[T] {
        bytemuck::cast_slice(&self.bytes[self.sections[section as usize].clone()])
    }
}
