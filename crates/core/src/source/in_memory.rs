//! Entries that a program hands over, and those that it takes away.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::ids::settle_id;
use super::memory;
use super::tree::{self, Place};
use crate::entry::{Entry, Item, Kind, Origin};
use crate::error::{Error, Result};
use crate::limits;
use crate::settings::matches_pattern;

/// The place among the sources of an entry that has none.
const NO_SOURCE: usize = u32::MAX as usize;

#[derive(Clone, Debug, Default)]
pub struct InMemoryEntries {
    /// By id. Each one's item number is its place in the order of arrival.
    entries: BTreeMap<String, Entry>,
    /// Ids that the sources may go on holding.
    removed: BTreeSet<String>,
    arrivals: u32,
    /// Rises with every change.
    pub revision: u64,
}

impl InMemoryEntries {
    /// Each value is read as an item of a registry file is. Either all are added, or none.
    pub fn add(&mut self, kind: Kind, values: Vec<Value>) -> Result<Vec<String>> {
        let refuse = |problem| Error::argument("entries", problem);
        if values.len() + self.entries.len() > limits::ENTRIES {
            return Err(refuse(format!("a registry holds at most {}; add fewer", limits::ENTRIES)));
        }
        let (mut entries, mut places) = (Vec::new(), BTreeMap::new());
        for (at, value) in values.into_iter().enumerate() {
            for entry in read(kind, value).map_err(|problem| refuse(format!("item {} {problem}", at + 1)))? {
                // A memory's id may come from its words, and the same words twice are no mistake.
                if let Some((first, whole)) = places.insert(entry.id.clone(), (at, entry.whole.clone()))
                    && whole != entry.whole
                {
                    let id = &entry.id;
                    return Err(refuse(format!(
                        "items {} and {} both have the id {id:?}; rename one",
                        first + 1,
                        at + 1
                    )));
                }
                entries.push(entry);
            }
        }
        let ids = entries.iter().map(|entry| entry.id.clone()).collect();
        for mut entry in entries {
            self.arrivals = self.arrivals.saturating_add(1);
            let item = Some(Item { number: self.arrivals, line: 0 });
            entry.origin = Origin { source: NO_SOURCE, item, ..Origin::default() };
            self.entries.insert(entry.id.clone(), entry);
        }
        self.revision += 1;
        Ok(ids)
    }

    pub fn has(&self, id: &str) -> bool {
        self.entries.contains_key(id)
    }

    /// `from_sources` says whether there are any, in which an id would otherwise be found again.
    pub fn remove(&mut self, ids: Vec<String>, from_sources: bool) {
        ids.iter().for_each(|id| drop(self.entries.remove(id)));
        self.removed.extend(ids.into_iter().filter(|_| from_sources));
        self.revision += 1;
    }

    /// What `load` returns, if the entry was handed over.
    pub fn whole(&self, id: &str) -> Option<&str> {
        self.entries.get(id).map(|entry| entry.whole.as_str())
    }

    /// Changes what the sources hold into what the program wants.
    pub(super) fn apply(&self, entries: &mut Vec<Entry>, exclude: &[String]) {
        entries.retain(|entry| !self.removed.contains(&entry.id) && !self.has(&entry.id));
        let is_wanted = |entry: &&Entry| !exclude.iter().any(|pattern| matches_pattern(pattern, &entry.id));
        let mut own: Vec<&Entry> = self.entries.values().filter(is_wanted).collect();
        own.sort_by_key(|entry| entry.origin.item.map(|item| item.number));
        entries.extend(own.into_iter().cloned());
    }
}

/// One value may wrap several, as Gemini's `functionDeclarations` does.
fn read(kind: Kind, value: Value) -> Result<Vec<Entry>, String> {
    let value = match value {
        // It marks a place in Bedrock's array, and is no tool.
        Value::Object(item) if kind == Kind::Tool && item.keys().eq(["cachePoint"]) => return Ok(Vec::new()),
        Value::String(text) if kind == Kind::Memory => json!({"id": memory::id_of(&text, None), "text": text}),
        Value::Object(_) => value,
        Value::String(_) => return Err("is not an object; give a path as a source instead".to_owned()),
        _ => return Err("is not an object; give it an `id` and a `description`".to_owned()),
    };
    let entries = tree::harvest(value, kind, Place::Listed).items.into_iter().map(|(_, item)| {
        let (mut entry, _) = item?;
        if entry.kind != kind {
            return Err(format!("is a {}, and this routes {}; use the kind {0}", entry.kind, kind.plural()));
        }
        if entry.whole.len() as u64 > limits::DOCUMENT_BYTES {
            return Err(format!("has over {} bytes; shorten it", limits::DOCUMENT_BYTES));
        }
        settle_id(&mut entry, None).map_err(|problem| format!("cannot be used: {problem}"))?;
        Ok(entry)
    });
    let entries: Vec<Entry> = entries.collect::<Result<_, _>>()?;
    if entries.is_empty() { Err("has no `id` or `name`; add one".to_owned()) } else { Ok(entries) }
}
