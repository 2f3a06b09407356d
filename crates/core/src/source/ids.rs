//! Turns the readings of several sources into one registry in which every id is unique.
//!
//! Of entries with one name, the plain id goes to the earliest source, then to a path that does not look like a backup,
//! then to the shallowest path, then to the first by spelling. The others get ids qualified by their folders.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::{Parsed, Reading, Source, Watch, memory, note_on, skill};
use crate::entry::{Entry, Kind};
use crate::error::{Action, Error, Note, Result};
use crate::settings::matches_pattern;
use crate::{limits, text};

/// All enabled entries of a kind: skills and tools by id, memories in the order written.
#[derive(Debug, Default)]
pub struct Registry {
    pub entries: Vec<Entry>,
    pub notes: Vec<Note>,
    pub watch: Watch,
    /// One message for each source that could not be read.
    pub vanished: Vec<String>,
}

/// `readings` has one reading for each of `sources`.
pub fn combine(kind: Kind, sources: &[Source], readings: Vec<Reading>, exclude: &[String]) -> Result<Registry> {
    Ok(gather(kind, sources, readings, exclude)?.ordered(kind))
}

impl Registry {
    pub(super) fn ordered(mut self, kind: Kind) -> Registry {
        match kind {
            Kind::Memory => memory::link(&mut self.entries, &mut self.notes),
            _ => self.entries.sort_by_cached_key(|entry| entry.id.clone()),
        }
        self
    }
}

pub(super) fn gather(kind: Kind, sources: &[Source], readings: Vec<Reading>, exclude: &[String]) -> Result<Registry> {
    let mut registry = Registry::default();
    for (position, (source, reading)) in sources.iter().zip(readings).enumerate() {
        registry.notes.extend(reading.notes);
        registry.watch.extend(reading.watch.of_source(position));
        registry.vanished.extend(reading.vanished);
        for mut entry in reading.entries.into_iter().filter(|entry| entry.kind == kind) {
            entry.origin.source = position;
            match settle_id(&mut entry, source.prefix.as_deref()) {
                Ok(()) => registry.entries.push(entry),
                Err(reason) => registry.notes.push(note_on(&entry, Action::Skipped, reason)),
            }
        }
        if registry.entries.len() > limits::ENTRIES {
            let problem = format!("brings the registry to over {} entries; index fewer sources", limits::ENTRIES);
            return Err(Error::invalid(&source.path, None, problem));
        }
    }
    resolve_clashes(&mut registry, sources, exclude);
    Ok(registry)
}

/// macOS hands out decomposed folder names, while people type composed ones.
fn clean(id: &str) -> String {
    let id = text::one_line(id);
    if id.is_ascii() { id } else { id.nfc().collect() }
}

pub(super) fn settle_id(entry: &mut Entry, prefix: Option<&str>) -> Result<(), String> {
    let id = clean(&entry.id);
    if id.is_empty() || id.chars().count() > limits::ID_CHARS {
        return Err(format!("an id or name must have 1 to {} characters; rename it", limits::ID_CHARS));
    }
    entry.name = clean(text::start_of(&entry.name, limits::ID_CHARS));
    entry.id = match prefix {
        Some(prefix) => {
            entry.group = Some(prefix.trim_end_matches(['/', ':']).to_owned());
            clean(prefix) + &id
        }
        None => id,
    };
    entry.group = entry.group.as_deref().map(clean);
    Ok(())
}

/// A hash of the id that a file's skill asks for, and 0 if it has none. `None` if its skills are not simply its content.
pub(super) fn claim_of(source: &Source, path: &Path, file: &Parsed) -> Option<u32> {
    match &file.entries[..] {
        _ if !file.watch.is_empty() || skill::is_loose_file(source, path) => None,
        entries if entries.iter().all(|entry| entry.kind != Kind::Skill) => Some(0),
        [only] if only.origin.item.is_none() && only.origin.path == path => {
            let id = clean(source.prefix.as_deref().unwrap_or_default()) + &clean(&only.id);
            Some(xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as u32 | 1)
        }
        _ => None,
    }
}

fn looks_like_backup(path: &Path) -> bool {
    let folders = path.parent().unwrap_or(path).to_string_lossy().to_lowercase();
    let marks = ["archive", "archived", "backup", "backups", "bak", "old", "copy", "deprecated", "orig"];
    folders
        .rsplit(['/', '\\'])
        .take(3)
        .any(|folder| folder.split(['-', '_', '.', ' ']).any(|word| marks.contains(&word)))
}

fn resolve_clashes(Registry { entries, notes, .. }: &mut Registry, sources: &[Source], exclude: &[String]) {
    let is_excluded = |id: &str| exclude.iter().any(|pattern| matches_pattern(pattern, id));
    let mut by_id: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (at, entry) in entries.iter().enumerate() {
        by_id.entry(entry.id.clone()).or_default().push(at);
    }
    let mut clashes: Vec<Vec<usize>> = by_id.values().filter(|places| places.len() > 1).cloned().collect();
    clashes.retain(|places| !is_excluded(&entries[places[0]].id));
    clashes.sort_unstable();
    let mut taken: FxHashSet<String> = by_id.into_keys().collect();
    let mut redundant = vec![false; entries.len()];

    for mut places in clashes {
        places.sort_by_cached_key(|&at| {
            let origin = &entries[at].origin;
            (origin.source, looks_like_backup(&origin.path), origin.path.components().count(), origin.path.clone())
        });
        let mut first_with_text: FxHashMap<(u128, Option<String>), usize> = FxHashMap::default();
        for (rank, &at) in places.iter().enumerate() {
            // Two people may have said the same.
            let text = xxhash_rust::xxh3::xxh3_128(entries[at].whole.as_bytes());
            let original = *first_with_text.entry((text, memory::owner_of(&entries[at]).cloned())).or_insert(at);
            if original != at {
                let reason = format!("an exact copy of {}", entries[original].origin.path.display());
                notes.push(note_on(&entries[at], Action::Merged, reason));
                redundant[at] = true;
            } else if rank > 0 && !sources[entries[at].origin.source].dialect.keeps_shadowed() {
                let reason =
                    format!("the host loads {} under this name; rename one", entries[places[0]].origin.path.display());
                notes.push(note_on(&entries[at], Action::Skipped, reason));
                redundant[at] = true;
            } else if rank > 0 {
                let id = qualified(&entries[at], rank, &taken);
                let winner = &entries[places[0]];
                let reason =
                    format!("{} keeps the id {:?}, so this one is {id:?}", winner.origin.path.display(), winner.id);
                notes.push(note_on(&entries[at], Action::Renamed, reason));
                taken.insert(id.clone());
                entries[at].id = id;
            }
        }
    }
    let mut redundant = redundant.into_iter();
    entries.retain(|_| redundant.next() == Some(false));
    for entry in entries.extract_if(.., |entry| is_excluded(&entry.id)) {
        notes.push(note_on(&entry, Action::Excluded, format!("the settings exclude {:?}", entry.id)));
    }
}

/// The id behind the nearest folder or file name that tells it apart, else with a number.
fn qualified(entry: &Entry, rank: usize, taken: &FxHashSet<String>) -> String {
    let path = &entry.origin.path;
    let file = path.file_stem().filter(|_| entry.origin.item.is_some());
    let folders = path.parent().into_iter().flat_map(|folder| folder.iter().rev());
    let names = file.into_iter().chain(folders.take(if file.is_some() { 1 } else { 6 }));
    let group = entry.group.clone().filter(|_| file.is_some());
    let places = group.into_iter().chain(names.map(|name| clean(&name.to_string_lossy())));
    let telling = places.filter(|place| !["skills", "/", "..", "", &entry.id].contains(&place.as_str()));
    let by_place = telling.map(|place| format!("{place}/{}", entry.id));
    let by_number = (rank + 1..).map(|number| format!("{}~{number}", entry.id));
    by_place.chain(by_number).find(|id| !taken.contains(id)).unwrap_or_default()
}
