//! Which entries these files hold, and whether they have changed.
//!
//! Reading never fails as a whole because of one file: what cannot be used becomes a [`Note`].

pub mod dialect;
mod fence;
mod field_names;
mod fields;
mod foreign;
pub mod frontmatter;
mod hidden;
mod ids;
mod in_memory;
mod item;
mod listing;
mod manifest;
pub mod markdown;
pub mod memory;
pub mod plugin;
mod pointer;
mod registry_file;
mod revise;
mod skill;
pub mod skill_folder;
mod stamp;
pub mod tool;
mod tree;
mod walk;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::entry::{Entry, Kind, Origin};
use crate::error::{Action, Error, Note, Result};
use crate::{files, limits};
use dialect::Dialect;
pub use fence::Fence;
pub use ids::{Registry, combine};
pub use in_memory::InMemoryEntries;
pub use memory::prose_of;
pub use revise::{Revision, revise};
pub use stamp::stamp_of;
pub use watch::{Changes, Watch};

/// Rises when an unchanged file comes to be read or indexed differently, so that older indexes are rebuilt.
pub const READER_VERSION: u32 = 4;

/// A folder or file that holds entries. When two sources hold the same name, the earlier one keeps the plain id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    #[doc(hidden)]
    pub path: PathBuf,
    #[serde(default)]
    #[doc(hidden)]
    pub memory: bool,
    /// Whose rules decide what counts as a skill here.
    #[serde(default)]
    #[doc(hidden)]
    pub dialect: Dialect,
    /// Put before every id, such as `server/` or `plugin:`.
    #[serde(default)]
    #[doc(hidden)]
    pub prefix: Option<String>,
    /// A place where entries may appear, and whose absence is normal.
    #[serde(default)]
    #[doc(hidden)]
    pub optional: bool,
    /// Set where the files are a project's, and not the user's own.
    #[serde(default, skip_serializing_if = "Fence::is_open")]
    #[doc(hidden)]
    pub fence: Fence,
}

impl Source {
    /// A tree of `SKILL.md` files, a registry file, tool JSON or JSON Lines.
    pub fn new(path: impl AsRef<Path>) -> Source {
        let path = path.as_ref();
        // Links stay unresolved, so that re-pointing one is a change of content rather than a vanished source.
        let path = std::path::absolute(path).map_or_else(|_| path.to_owned(), |path| path.components().collect());
        Source {
            path,
            memory: false,
            dialect: Dialect::default(),
            prefix: None,
            optional: false,
            fence: Fence::default(),
        }
    }

    /// A folder of notes, a bullet list, or another file of memories.
    pub fn memory(path: impl AsRef<Path>) -> Source {
        Source { memory: true, ..Source::new(path) }
    }

    /// Of an item that does not show its own.
    fn usual_kind(&self) -> Kind {
        if self.memory { Kind::Memory } else { Kind::Skill }
    }

    /// A source named just now that does not exist is a slip of the finger, not a folder that has vanished.
    #[doc(hidden)]
    pub fn require(&self) -> Result<()> {
        if self.path.to_str().is_none() {
            return Err(Error::invalid(&self.path, None, "the path is not UTF-8; rename it"));
        }
        std::fs::metadata(&self.path).map(drop).map_err(|cause| Error::read(&self.path, cause))
    }
}

/// What one source held at one moment.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Of any kind, with ids that may still clash.
    pub entries: Vec<Entry>,
    pub notes: Vec<Note>,
    pub watch: Watch,
    /// Why the source itself, which should be there, could not be read.
    pub vanished: Option<String>,
    /// What each kind's entries were read from, such as "table rows".
    pub formats: BTreeSet<(Kind, &'static str)>,
}

/// Entries and notes from one file.
#[derive(Default)]
pub struct Parsed {
    pub entries: Vec<Entry>,
    pub notes: Vec<Note>,
    /// Other files that the entries were read from, stamped before they were read.
    pub watch: Watch,
    /// What an entry is there.
    pub format: &'static str,
}

impl Parsed {
    fn failed(path: &Path, error: Error) -> Parsed {
        Parsed { notes: vec![Note::from_error(path, error)], ..Parsed::default() }
    }
}

/// A note at the entry's file and line.
fn note_on(entry: &Entry, action: Action, reason: impl Into<String>) -> Note {
    Note::new(action, &entry.origin.path, reason).at(entry.origin.item.map_or(0, |item| item.line as usize))
}

/// Reads a source. `own_folder` is the index folder, whose changes must not make a source around it look stale.
pub fn read(source: &Source, own_folder: &Path) -> Reading {
    let found = walk::walk(source, own_folder);
    let mut reading =
        Reading { notes: found.notes, watch: found.watch, vanished: found.vanished, ..Reading::default() };
    let parsed: Vec<Parsed> = found.files.par_iter().map(|path| read_file(source, path, own_folder)).collect();
    let mut refusal = None;
    for ((path, place), file) in found.files.iter().zip(found.places).zip(parsed) {
        match ids::claim_of(source, path, &file) {
            Some(claim) => reading.watch.claim(place, claim),
            None => reading.watch.has_indirect_skills = true,
        }
        if !source.optional && foreign::is_data_file(path) {
            refusal = refusal.or(file.notes.first().filter(|note| note.action == Action::Skipped).cloned());
        }
        reading.formats.extend(file.entries.iter().map(|entry| (entry.kind, file.format)));
        reading.entries.extend(file.entries);
        reading.notes.extend(file.notes);
        reading.watch.extend(file.watch);
    }
    // A source that is one file, or stands for the data files in it, and yields nothing but complaints, is as good as gone.
    let complaint = reading.notes.first().filter(|note| note.path == source.path && !source.path.is_dir());
    if let Some(complaint) = complaint.or(refusal.as_ref()).filter(|_| reading.entries.is_empty()) {
        reading.vanished = Some(complaint.to_string());
    }
    reading.notes.extend(unindexed_fields(source, &reading.entries));
    reading
}

/// One note for each file of several entries, and one for all the entries that are files of their own.
fn unindexed_fields(source: &Source, entries: &[Entry]) -> Vec<Note> {
    let mut by_file: BTreeMap<&Path, BTreeSet<&String>> = BTreeMap::new();
    for entry in entries.iter().filter(|entry| !entry.left_out.is_empty()) {
        let file = if entry.origin.item.is_some() { &entry.origin.path } else { &source.path };
        by_file.entry(file).or_default().extend(&entry.left_out);
    }
    let why = "no request is matched against these fields, though `load` returns them";
    by_file.into_iter().filter_map(|(file, fields)| Note::unindexed(file, why, fields.into_iter())).collect()
}

/// Reads all the sources and settles the ids of one kind.
pub fn read_all(kind: Kind, sources: &[Source], exclude: &[String], own_folder: &Path) -> Result<Registry> {
    read_with(kind, sources, exclude, own_folder, &InMemoryEntries::default())
}

/// The same, with a program's changes.
pub fn read_with(
    kind: Kind,
    sources: &[Source],
    exclude: &[String],
    own_folder: &Path,
    given: &InMemoryEntries,
) -> Result<Registry> {
    let readings: Vec<Reading> = sources.iter().map(|source| read(source, own_folder)).collect();
    let slip = other_kind_alone(kind, sources, &readings);
    let mut registry = ids::gather(kind, sources, readings, exclude)?;
    registry.vanished.extend(slip);
    given.apply(&mut registry.entries, exclude);
    Ok(registry.ordered(kind))
}

/// A forgotten `--kind` must not pass for an empty registry.
fn other_kind_alone(kind: Kind, sources: &[Source], readings: &[Reading]) -> Option<String> {
    let held =
        || sources.iter().zip(readings).flat_map(|(source, read)| read.entries.iter().map(move |e| (source, e.kind)));
    let (source, other) =
        held().find(|(source, _)| !source.optional).filter(|_| held().all(|(_, found)| found != kind))?;
    Some(format!("{} holds {} and no {}; add `--kind {other}`", source.path.display(), other.plural(), kind.plural()))
}

fn read_file(source: &Source, path: &Path, own_folder: &Path) -> Parsed {
    let parsed = if source.memory && !foreign::is_data_file(path) {
        memory::read(source, path)
    } else if skill::is_skill_file(path) || skill::is_loose_file(source, path) || source.dialect != Dialect::Generic {
        skill::read(source, path)
    } else {
        registry_file::read(source, path, own_folder)
    };
    parsed.unwrap_or_else(|error| Parsed::failed(path, error))
}

/// The whole text of each entry, as its source holds it now. A file with several of them is parsed once.
pub fn read_wholes(sources: &[Source], origins: &[Origin]) -> Result<Vec<String>> {
    let mut parsed: HashMap<&Path, HashMap<u32, String>> = HashMap::new();
    let mut wholes = Vec::with_capacity(origins.len());
    for origin in origins {
        sources.get(origin.source).map(|source| source.fence.check(&origin.path)).transpose()?;
        let Some((item, source)) = origin.item.zip(sources.get(origin.source)) else {
            wholes.push(files::read_text(&origin.path, limits::DOCUMENT_BYTES)?);
            continue;
        };
        let items = parsed.entry(&origin.path).or_insert_with(|| {
            let entries = read_file(source, &origin.path, Path::new("")).entries.into_iter();
            entries.filter_map(|entry| Some((entry.origin.item?.number, entry.whole))).collect()
        });
        let changed = || Error::invalid(&origin.path, None, "changed while it was being read; try again");
        wholes.push(items.get(&item.number).ok_or_else(changed)?.clone());
    }
    Ok(wholes)
}
