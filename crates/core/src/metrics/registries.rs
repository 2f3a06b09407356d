//! The registries that cases are run against, fixed for the length of a run.

use std::collections::BTreeMap;

use super::case::Case;
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::index::Record;
use crate::settings::Settings;
use crate::source::Registry;
use crate::store::{Need, Store};

/// The registry of each case: the whole registry's, or its group's.
#[derive(Clone)]
pub struct Registries {
    pub whole: Store,
    groups: BTreeMap<String, Store>,
    pub warnings: Vec<String>,
}

impl Registries {
    /// Fails on the first id, in any of the `lists` of a case, that its registry lacks and `may_lack` does not accept.
    /// `blame` words that error, given the case, the word at fault and the problem.
    pub fn open(
        store: &Store,
        cases: &[Case],
        lists: &[&str],
        may_lack: &dyn Fn(&str) -> bool,
        blame: &dyn Fn(&Case, &str, String) -> Error,
    ) -> Result<Registries> {
        let (whole, health) = store.freeze(Need::Verified)?;
        let mut registries = Registries { whole, groups: BTreeMap::new(), warnings: health.warnings };
        let grouped = cases.iter().any(|case| case.group.is_some());
        let all = if grouped { store.read_registry()?.entries } else { Vec::new() };
        for case in cases {
            if let Some(group) = case.group.as_ref().filter(|group| !registries.groups.contains_key(*group)) {
                let entries: Vec<Entry> = all.iter().filter(|entry| entry.group == case.group).cloned().collect();
                if entries.is_empty() {
                    return Err(blame(case, group, format!("no {} has the group {group:?}; correct it", store.kind)));
                }
                let index = store.trial(&Registry { entries, ..Registry::default() }, None, None)?;
                registries.groups.insert(group.clone(), store.frozen_at(index));
            }
            for id in lists.iter().flat_map(|list| case.list(list)) {
                if record_of(registries.of(case), &id).is_none() && !may_lack(&id) {
                    return Err(blame(case, &id, unknown_id(store, case, &id)));
                }
            }
        }
        Ok(registries)
    }

    pub fn of(&self, case: &Case) -> &Store {
        case.group.as_ref().and_then(|group| self.groups.get(group)).unwrap_or(&self.whole)
    }

    pub fn with(&self, change: impl Fn(&mut Settings)) -> Registries {
        let mut changed = self.clone();
        changed.groups.values_mut().chain([&mut changed.whole]).for_each(|store| change(&mut store.settings));
        changed
    }
}

pub(super) fn record_of(store: &Store, id: &str) -> Option<Record> {
    store.index().ok()?.named(id).ok()?.into_iter().map(|(_, record)| record).find(|record| record.id == id)
}

fn unknown_id(store: &Store, case: &Case, id: &str) -> String {
    match (store.find(id), &case.group) {
        (Ok((record, _)), Some(group)) if record.id == id => format!("{id:?} is not in the case's group {group:?}"),
        (Ok((record, _)), _) => format!("no {} has the id {id:?}; did you mean {}?", store.kind, record.id),
        (Err(error), _) => error.to_string(),
    }
}
