//! Reads one item of a large JSON Lines file by its offset.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::tree::{self, Place};
use crate::entry::{Entry, Kind, Shortcut};
use crate::files::{self, data};
use crate::limits;

/// A smaller file is parsed in a few milliseconds.
const LEAST_BYTES: u64 = 256 << 10;

fn hash_of(entry: &Entry) -> u32 {
    xxhash_rust::xxh3::xxh3_64(entry.whole.as_bytes()) as u32
}

/// Gives the file's entries their shortcuts. It is read again, since decoding has moved its text.
pub(super) fn mark(path: &Path, entries: &mut [Entry]) -> Option<()> {
    let (file, _) = files::open_regular(path).ok().filter(|(_, length)| *length >= LEAST_BYTES)?;
    let (mut reader, mut line, mut offset) = (BufReader::with_capacity(1 << 16, file), 1, 0);
    for entry in entries {
        let hash = hash_of(entry);
        let Some(item) = &mut entry.origin.item else { continue };
        while line < item.line {
            (line, offset) = (line + 1, offset + reader.skip_until(b'\n').ok()? as u64);
        }
        item.shortcut = Some(Shortcut { offset, hash });
    }
    Some(())
}

/// The item's whole text. `None` if it is not there, as in a file that is not UTF-8.
pub(super) fn follow(path: &Path, Shortcut { offset, hash }: Shortcut, usual: Kind) -> Option<String> {
    let ((mut file, _), mut line) = (files::open_regular(path).ok()?, String::new());
    file.seek(SeekFrom::Start(offset)).ok()?;
    BufReader::new(file).take(limits::LINE_BYTES).read_line(&mut line).ok()?;
    let value = data::parse_json(data::value_lines(&line).next()?.1).ok()?;
    let entries = tree::harvest(value, usual, Place::Listed).items.into_iter().filter_map(|(_, item)| item.ok());
    entries.map(|(entry, _)| entry).find(|entry| hash_of(entry) == hash).map(|entry| entry.whole)
}
