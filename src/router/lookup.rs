//! Search, list and load: the ways to an entry that involve no decision.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::{Health, Repair, Router};
use crate::entry::{Kind, MemoryFacts};
use crate::error::{Error, Result};
use crate::index::{Damaged, Index, Record};
use crate::route::{self, Candidate};
use crate::settings::matches_pattern;
use crate::state::ledger::{Line, LoadLine};
use crate::text::{self, Size};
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
    /// The file that holds it.
    pub path: PathBuf,
    /// Its line, where that file holds several entries and the format tells.
    pub line: Option<u32>,
    #[serde(flatten)]
    pub(crate) facts: Option<MemoryFacts>,
}

/// A whole entry.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// Its id, as listed.
    pub id: String,
    /// Its kind.
    pub kind: Kind,
    /// The whole file or item; for a tool, its JSON definition.
    pub text: String,
    /// The file that it was read from.
    pub path: PathBuf,
    /// The size of `text` in o200k tokens.
    pub tokens: u64,
    /// That count was not stored, and had to be estimated.
    pub estimated: bool,
    /// For the operator, not the agent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Listed {
    pub(crate) fn new(kind: Kind, record: &Record) -> Listed {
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

impl Router {
    /// The bare ranking, for inspection: no cut, fallback, shadow or ledger. It waits for a rebuild if one is needed.
    pub fn search(&self, query: &str, top: usize) -> Result<Vec<Candidate>> {
        let (offers, _) = self.insist(|index| route::search(index, query, top))?;
        Ok(offers.into_iter().map(|offer| offer.candidate).collect())
    }

    /// The full listing, which leaves out manual-only entries.
    pub fn list(&self) -> Result<Vec<Listed>> {
        let (records, _) = self.records()?;
        Ok(records.iter().filter(|record| !record.manual).map(|record| Listed::new(self.kind, record)).collect())
    }

    /// Reads a whole entry from its source, and logs the load against its request.
    pub fn load(&self, id: &str, conversation: Option<&str>) -> Result<Loaded> {
        let (record, health) = self.find(id)?;
        let text = self.read_each(&[&record])?.concat();
        let unchanged = record.whole_size.bytes == text.len() as u64;
        let size = if unchanged { record.whole_size } else { Size::estimate(&text) };
        let mut warnings = health.warnings;
        warnings.extend(Router::warn_if_outdated(&record));
        warnings.extend(self.log(Line::Load(LoadLine::new(self.kind, &record.id, conversation, size))));
        let path = record.file().to_owned();
        Ok(Loaded {
            id: record.id,
            kind: self.kind,
            text,
            path,
            tokens: size.o200k,
            estimated: size.estimated,
            warnings,
        })
    }

    /// Asks the index, waiting for a rebuild if a quick repair is not enough.
    pub(crate) fn insist<T>(&self, ask: impl Fn(&Index) -> Result<T, Damaged>) -> Result<(T, Health)> {
        if let Some(index) = self.current().ok().filter(|_| self.repair != Repair::Wait)
            && let Ok(answer) = ask(&index)
        {
            return Ok((answer, Health { warnings: index.meta().provenance.vanished.clone(), ..Health::default() }));
        }
        let (index, health) = self.sound_index()?;
        Ok((ask(&index).map_err(|Damaged| self.damaged())?, health))
    }

    /// Every record, manual ones too.
    pub(crate) fn records(&self) -> Result<(Arc<[Record]>, Health)> {
        self.consult(|index| index.records(), |records, _| records)
    }

    /// The entry with this id; else the only one with this name, in any case. An id is only ever looked up.
    pub(crate) fn find(&self, id: &str) -> Result<(Record, Health)> {
        let by_index = |index: &Arc<Index>| match index.named(id)?.into_iter().next() {
            Some((_, record)) if record.id == id => Ok(Ok(record)),
            _ => Ok(find_among(&index.records()?, id)),
        };
        let (found, health) = self.consult(by_index, |records, _| find_among(&records, id))?;
        match found {
            Ok(record) => Ok((record, health)),
            Err(_) if self.settings.exclude.iter().any(|pattern| matches_pattern(pattern, id)) => {
                Err(Error::Excluded { id: id.to_owned() })
            }
            Err(_) if health.incomplete => {
                Err(Error::invalid(&self.folder, None, format!("{id:?} was not found: {}", health.warnings.join("; "))))
            }
            Err(suggestions) => Err(Error::UnknownId {
                kind: self.kind,
                id: text::start_of(id, limits::ID_CHARS).to_owned(),
                suggestions,
            }),
        }
    }

    /// The whole text of each record, from its source.
    pub(crate) fn read_each(&self, records: &[&Record]) -> Result<Vec<String>> {
        source::read_wholes(&self.recipe.sources, &records.iter().map(|record| record.origin()).collect::<Vec<_>>())
    }
}

/// The record, or else the ids that were most likely meant.
fn find_among(records: &[Record], id: &str) -> Result<Record, Vec<String>> {
    let folded = text::fold_name(text::start_of(id, 2 * limits::ID_CHARS));
    let tests: [&dyn Fn(&Record) -> bool; 3] = [
        &|record| record.id == id || text::inert_id(&record.id) == id,
        &|record| text::fold_name(&record.id) == folded,
        &|record| text::fold_name(record.name()) == folded,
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
