//! Search, list and find: the ways to an entry that involve no decision.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::{Health, Need, Snapshot, Store};
use crate::clock::{day_of, now_ms};
use crate::entry::{Kind, MemoryFacts};
use crate::error::{Error, Result};
use crate::index::Record;
use crate::route::{self, Offer, Query};
use crate::settings::matches_pattern;
use crate::source::dialect::{self, Dialect};
use crate::state::redact::Redactor;
use crate::text;
use crate::{limits, source};

/// One entry of the full listing.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// What `load` takes.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// Its name, which other entries may share.
    pub name: String,
    /// On one line.
    pub description: String,
    /// A skill's category, or a tool's server.
    pub group: Option<String>,
    /// The file that holds it; empty if it was handed over in memory.
    pub path: PathBuf,
    /// Its line, where that file holds several entries and the format tells.
    pub line: Option<u32>,
    #[serde(flatten)]
    #[doc(hidden)]
    pub facts: Option<MemoryFacts>,
}

impl Listed {
    #[doc(hidden)]
    pub fn new(kind: Kind, record: &Record) -> Listed {
        Listed {
            id: record.id.clone(),
            kind,
            name: record.name().to_owned(),
            description: record.description.clone(),
            group: record.group.clone(),
            path: record.file().to_owned(),
            line: record.item.map(|item| item.line).filter(|&line| line > 0),
            facts: record.facts.as_deref().cloned(),
        }
    }
}

impl Store {
    /// The bare ranking, with no cut, fallback, shadow or ledger.
    pub fn search(&self, query: &str, top: usize) -> Result<(Vec<Offer>, Health)> {
        let query = Query { text: query, today: &self.today(), ..Query::default() };
        self.ask(Need::Index, |snapshot| Ok(route::search(snapshot.index()?, query, top)?))
    }

    /// Only memories have days, so no other kind pays for reading the time zone.
    pub(crate) fn today(&self) -> String {
        if self.kind == Kind::Memory { day_of(now_ms()) } else { String::new() }
    }

    pub fn redactor(&self) -> Redactor<'_> {
        Redactor::new(&self.folder, self.kind)
    }

    /// The full listing, which leaves out manual entries.
    pub fn listing(&self) -> Result<(Vec<Record>, Health)> {
        let (all, health) = self.records()?;
        Ok((all.iter().filter(|record| !record.manual).cloned().collect(), health))
    }

    /// Every record, manual ones too.
    pub fn records(&self) -> Result<(Arc<[Record]>, Health)> {
        self.ask(Need::Answer, Snapshot::records)
    }

    /// The entry with this id; else the only one with this name or folder, in any case. An id is only ever looked up.
    pub fn find(&self, id: &str) -> Result<(Record, Health)> {
        let (found, health) = self.ask(Need::Answer, |snapshot| {
            let named = snapshot.contents.as_ref().map_or(Ok(Vec::new()), |index| index.named(id))?;
            match named.into_iter().next() {
                Some((_, record)) if record.id == id => Ok(Ok(record)),
                _ => Ok(find_among(&snapshot.records()?, id)),
            }
        })?;
        match found {
            Ok(record) => Ok((record, health)),
            Err(_) if self.settings.exclude.iter().any(|pattern| matches_pattern(pattern, id)) => {
                Err(Error::Excluded { id: id.to_owned() })
            }
            Err(_) if health.incomplete => {
                Err(Error::invalid(&self.folder, None, format!("{id:?} was not found: {}", health.warnings.join("; "))))
            }
            Err(suggestions) => Err(self.switched_off(id).unwrap_or_else(|| Error::UnknownId {
                kind: self.kind,
                id: text::start_of(id, limits::ID_CHARS).to_owned(),
                suggestions,
            })),
        }
    }

    /// The index has no trace of a skill that its host has switched off, so this reads the sources.
    fn switched_off(&self, id: &str) -> Option<Error> {
        let reason = dialect::switched_off(id);
        let of_hosts = self.recipe.sources.iter().filter(|source| source.dialect != Dialect::Generic);
        let mut notes = of_hosts.flat_map(|source| source::read(source, &self.folder).notes);
        notes.find(|note| note.reason == reason).map(|note| Error::invalid(&note.path, None, reason))
    }

    /// The whole text of each record, from its source.
    pub fn read_each(&self, records: &[&Record]) -> Result<Vec<String>> {
        let given = |record: &Record| self.given.as_ref()?.whole(&record.id);
        let origins = records.iter().filter(|record| given(record).is_none()).map(|record| record.origin());
        let mut read = source::read_wholes(&self.recipe.sources, &origins.collect::<Vec<_>>())?.into_iter();
        Ok(records.iter().filter_map(|record| given(record).map(str::to_owned).or_else(|| read.next())).collect())
    }
}

/// Some hosts call a skill by its folder, whatever its frontmatter says.
fn folder_of(record: &Record) -> Option<&str> {
    let is_skill = record.file().file_name()?.eq_ignore_ascii_case("SKILL.md");
    record.file().parent().filter(|_| is_skill)?.file_name()?.to_str()
}

/// The record, or else the ids that were most likely meant.
fn find_among(records: &[Record], id: &str) -> Result<Record, Vec<String>> {
    let folded = text::fold_name(text::start_of(id, 2 * limits::ID_CHARS));
    let tests: [&dyn Fn(&Record) -> bool; 5] = [
        &|record| record.id == id || text::inert_id(&record.id) == id,
        &|record| source::tool::is_sent_as(&record.id, id),
        &|record| text::fold_name(&record.id) == folded,
        &|record| text::fold_name(record.name()) == folded,
        &|record| folder_of(record).is_some_and(|folder| text::fold_name(folder) == folded),
    ];
    for test in tests {
        match records.iter().filter(|record| test(record)).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(only.clone()),
            ref several => return Err(several.iter().take(10).map(|record| record.id.clone()).collect()),
        }
    }
    let likeness = |record: &Record| {
        let other = text::fold_name(record.name());
        let contains = folded.len() >= 3 && text::fold_name(&record.id).contains(&folded);
        strsim::normalized_damerau_levenshtein(&folded, &other).max(if contains { 0.7 } else { 0.0 })
    };
    // A manual-only entry is never suggested: it must be named on purpose.
    let mut near: Vec<_> = records.iter().filter(|record| !record.manual).map(|r| (likeness(r), &r.id)).collect();
    near.retain(|(likeness, _)| *likeness >= 0.5);
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    Err(near.into_iter().take(3).map(|(_, id)| id.clone()).collect())
}
