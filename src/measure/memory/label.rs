//! The real requests that wait for a label, and keeping the labels that they get.

use rustc_hash::FxHashSet;

use super::PATIENCE;
use crate::clock::day_of;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::Durability;
use crate::index::Record;
use crate::memory::labels::{self, Judgement, Label};
use crate::memory::promotion::Gate;
use crate::route::Why;
use crate::state::memory_turn::MemoryTurn;
use crate::state::requests::{self, Log};
use crate::store::Store;

/// One logged choice of the selector.
#[derive(Clone)]
pub(crate) struct Decision {
    pub request: String,
    pub time_ms: u64,
    /// `None` where the settings keep no queries, or the ledger has moved on.
    pub query: Option<String>,
    pub turn: MemoryTurn,
    /// What the agent then loaded, or its reply drew on.
    pub loaded: Vec<String>,
}

impl Decision {
    /// Every id that the ledger has for this request, those that the agent used first. Such an id is valid even if its memory is
    /// gone by now.
    pub fn ids(&self) -> Vec<&str> {
        let MemoryTurn { chosen, rules, left_out, .. } = &self.turn;
        let all = self.loaded.iter().chain(chosen).chain(rules).chain(left_out.iter().map(|left| &left.id));
        let mut seen = FxHashSet::default();
        all.map(String::as_str).filter(|id| seen.insert(*id)).collect()
    }

    /// What became of a memory in this choice, in a word or two.
    pub fn standing(&self, id: &str) -> &'static str {
        let Decision { turn, loaded, .. } = self;
        let is_in = |ids: &[String]| ids.iter().any(|known| known == id);
        match turn.left_out.iter().find(|left| left.id == id).map(|left| left.why) {
            _ if is_in(&turn.chosen) => "chosen",
            _ if is_in(&turn.rules) => "rule",
            _ if is_in(loaded) => "only used",
            Some(Why::NoRoom) => "out: no room",
            Some(Why::Superseded | Why::Expired) => "out: outdated",
            Some(Why::OtherProject) => "out: project",
            Some(Why::Overruled) => "out: overrule",
            None => "not chosen",
        }
    }

    pub fn label(&self, judgement: Judgement, records: &[Record]) -> Label {
        let mut turn = self.turn.clone();
        crate::memory::note_withheld(&mut turn, records, &judgement, &day_of(self.time_ms));
        Label { request: self.request.clone(), time_ms: self.time_ms, turn, judgement }
    }
}

/// Newest first.
pub(super) fn decisions(log: &Log) -> impl Iterator<Item = Decision> {
    log.requests.iter().rev().filter_map(|logged| {
        let route = &logged.route;
        Some(Decision {
            turn: route.memory.clone()?,
            request: route.request.clone(),
            time_ms: route.time_ms,
            query: route.query.clone(),
            loaded: logged.loads.iter().map(|load| &load.id).chain(logged.used.iter().flatten()).cloned().collect(),
        })
    })
}

/// The decisions of this selector that have no label, newest first. Nobody can judge one whose query was not kept.
pub(crate) fn pending(log: &Log, labels: &[Label], selector: &str) -> impl Iterator<Item = Decision> {
    let labelled: FxHashSet<&str> = labels.iter().map(|label| label.request.as_str()).collect();
    decisions(log).filter(move |decision| {
        decision.turn.selector == selector && decision.query.is_some() && !labelled.contains(&*decision.request)
    })
}

pub(crate) fn require_memories(store: &Store) -> Result<()> {
    let none = || Error::no_sources(Kind::Memory, &store.folder);
    (!store.recipe.sources.is_empty()).then_some(()).ok_or_else(none)
}

/// Keeps the labels, each in place of any earlier one on its request. Returns a notice if they end a promotion.
pub(crate) fn keep(store: &Store, new: Vec<Label>) -> Result<Option<String>> {
    let folder = &store.folder;
    let _lock = Gate::lock(folder, PATIENCE)?;
    let mut labels = labels::read(folder)?;
    let replaced: FxHashSet<&str> = new.iter().map(|label| label.request.as_str()).collect();
    labels.retain(|label| !replaced.contains(&*label.request));
    labels.extend(new);

    // The gate is written first, so that a kill between the two files cannot leave memory live beside a label against it.
    let (mut gate, mut notice) = (Gate::read(folder)?, None);
    if let Some(promotion) = &mut gate.promotion {
        let log = requests::read(folder)?;
        promotion.evidence.recount(&log, &labels, &promotion.selector, &store.settings.memory.gate);
        notice = crate::memory::settle(store, &super::selector(store, &log), &mut gate);
        gate.write(folder, Durability::Synced)?;
    }
    labels::write(folder, labels)?;
    Ok(notice)
}
