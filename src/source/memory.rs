//! Memories in Markdown notes.

use std::path::Path;

use super::dialect::Descent;
use super::{Parsed, Source};
use crate::entry::{Entry, Kind, MemoryFacts, Origin};
use crate::error::Result;
use crate::files::data::{Object, as_list, field, flag_field, text_field};
use crate::{files, limits};

pub(super) fn descend(name: &str) -> Descent {
    if matches!(name, ".obsidian" | ".trash" | ".git") { Descent::Pass } else { Descent::Enter }
}

pub(super) fn is_memory_file(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".md") || name.to_ascii_lowercase().ends_with(".jsonl")
}

pub(super) fn read(_source: &Source, path: &Path) -> Result<Parsed> {
    let whole = files::read_text(path, limits::DOCUMENT_BYTES)?.content;
    let document = super::frontmatter::parse(&whole);
    let stem = || path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let entry = Entry {
        id: text_field(&document.fields, &["id"]).unwrap_or_else(stem),
        kind: Kind::Memory,
        body: document.body.trim().to_owned(),
        facts: facts(&document.fields),
        origin: Origin { path: path.to_owned(), ..Origin::default() },
        whole,
        ..Entry::default()
    };
    Ok(Parsed { entries: vec![entry], ..Parsed::default() })
}

/// The facts in a note's frontmatter or a JSON item.
pub(super) fn facts(fields: &Object) -> MemoryFacts {
    MemoryFacts {
        date: text_field(fields, &["date"]),
        scope: text_field(fields, &["scope"]),
        supersedes: field(fields, &["supersedes"]).map(as_list).unwrap_or_default(),
        superseded_by: text_field(fields, &["superseded_by"]),
        expires: text_field(fields, &["expires"]),
        pinned: flag_field(fields, &["pinned"]).unwrap_or(false),
    }
}

/// Settles what memories say about each other, once all have their ids.
pub(super) fn link(_memories: &mut [Entry], _notes: &mut Vec<crate::error::Note>) {}
