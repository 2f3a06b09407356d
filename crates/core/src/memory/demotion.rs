//! Whether a promotion still stands.
//!
//! A route only compares what is stored. Evidence is counted when it arrives, by `memory label` and by `load`.

use std::path::Path;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::labels;
use super::promotion::{Gate, Promotion};
use crate::entry::Kind;
use crate::error::Result;
use crate::files::Durability;
use crate::state::{learned, requests};
use crate::store::Store;
use crate::{files, limits};

/// Changing it puts every promoted index back in shadow and orphans its labels, so it changes only when memories are
/// chosen so differently that evidence about the old way says nothing about the new.
const SELECTION: &str = "2";
const REVIEW_PATIENCE: Duration = Duration::from_secs(10);

/// Names all that decides which memories are chosen, the memories themselves aside. Labels store it.
pub fn selector(store: &Store) -> String {
    let learned = files::read_bytes(&learned::path(&store.folder, Kind::Memory), limits::DATA_FILE_BYTES);
    let learned = learned.map_or("None".to_owned(), |bytes| format!("Some({})", xxh3_64(&bytes)));
    let model = store.recipe.model.as_ref().map_or("None".to_owned(), |model| format!("Some({model:?})"));
    let memory = &store.settings.memory;
    let cut = (memory.max_candidates, memory.keep_ratio, memory.max_share, store.settings.hint.min_confidence);
    let mut key = format!("{SELECTION} {model} {learned} {cut:?}");
    if !store.settings.aliases.is_empty() {
        key += &serde_json::to_string(&store.settings.aliases).unwrap_or_default();
    }
    format!("{:016x}", xxh3_64(key.as_bytes()))
}

/// Whether a memory route serves the selector's choice now.
pub fn is_live(store: &Store) -> bool {
    let promotion = gate_of(store).and_then(|gate| gate.ok()?.promotion);
    promotion.is_some_and(|promotion| fault_of(store, &selector(store), &promotion).is_none())
}

/// Sources given for one call are not the ones that the evidence was about.
fn gate_of(store: &Store) -> Option<Result<Gate>> {
    (store.kind == Kind::Memory && !store.transient).then(|| Gate::read(&store.folder))
}

fn fault_of(store: &Store, selector: &str, promotion: &Promotion) -> Option<String> {
    if promotion.selector != selector {
        return Some("a change of the selector, by an upgrade, a model, settings or `learn`".to_owned());
    }
    promotion.evidence.breach(&store.settings.memory.gate).map(|breach| format!("evidence from {breach}"))
}

/// Demotes if the promotion no longer holds, and returns the notice. The caller writes the gate.
pub fn settle(store: &Store, selector: &str, gate: &mut Gate) -> Option<String> {
    let fault = fault_of(store, selector, gate.promotion.as_ref()?)?;
    gate.demote(fault, false);
    gate.demotion.as_ref().map(|demotion| demotion.notice())
}

/// Ends a promotion that no longer holds, and says why memory is in shadow if the operator has not seen that yet.
pub fn notice_of_demotion(store: &Store) -> Option<String> {
    let mut gate = match gate_of(store).filter(|_| !store.is_frozen())? {
        Ok(gate) => gate,
        Err(error) => return Some(format!("memory selection stays in shadow: {error}")),
    };
    if gate.promotion.is_some() && settle(store, &selector(store), &mut gate).is_some() {
        // If this cannot be written now, the next route comes to the same conclusion.
        let _ = change_gate(&store.folder, Duration::ZERO, Durability::Cache, |gate| {
            Ok(settle(store, &selector(store), gate))
        });
    }
    gate.demotion.filter(|demotion| !demotion.acknowledged && gate.promotion.is_none()).map(|last| last.notice())
}

/// Counts real use again after a load, while memory is live. Returns a notice or a warning.
pub fn review_promotion(store: &Store) -> Option<String> {
    gate_of(store)?.ok()?.promotion?;
    let reviewed = change_gate(&store.folder, REVIEW_PATIENCE, Durability::Synced, |gate| {
        let Some(promotion) = &mut gate.promotion else { return Ok(None) };
        let (log, labels) = (requests::read(&store.folder)?, labels::read(&store.folder)?);
        promotion.evidence.recount(&log, &labels, &promotion.selector, &store.settings.memory.gate);
        Ok(settle(store, &selector(store), gate))
    });
    reviewed.unwrap_or_else(|error| Some(format!("this load was not weighed as evidence: {error}")))
}

/// Reads the gate under its lock, and writes it back if `change` changed it.
pub fn change_gate<T>(
    folder: &Path,
    patience: Duration,
    durability: Durability,
    change: impl FnOnce(&mut Gate) -> Result<T>,
) -> Result<T> {
    let _lock = Gate::lock(folder, patience)?;
    let before = Gate::read(folder)?;
    let mut gate = before.clone();
    let outcome = change(&mut gate)?;
    if gate != before {
        gate.write(folder, durability)?;
    }
    Ok(outcome)
}
