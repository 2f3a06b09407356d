//! Whether a promotion still stands.
//!
//! A route only compares what is stored. Evidence is counted when it arrives, by `memory label` and by `load`.

use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::select::SELECTION_VERSION;
use crate::entry::Kind;
use crate::error::Result;
use crate::files::Durability;
use crate::index::weigh::WEIGHING_VERSION;
use crate::router::Router;
use crate::state::evidence::Tally;
use crate::state::promotion::{Gate, Promotion};
use crate::state::{labels, learned, requests};
use crate::text::CHAIN_VERSION;
use crate::{files, limits};

const REVIEW_PATIENCE: Duration = Duration::from_secs(10);

impl Router {
    /// Names all that decides which memories are chosen, the memories themselves aside.
    pub(crate) fn selector(&self) -> String {
        let learned = files::read_bytes(&learned::path(&self.folder, Kind::Memory), limits::DATA_FILE_BYTES);
        let (settings, memory) = (&self.settings, &self.settings.memory);
        let inputs = (
            (CHAIN_VERSION, WEIGHING_VERSION, SELECTION_VERSION),
            (&self.recipe.model, learned.ok().map(|bytes| xxh3_64(&bytes))),
            (&settings.ranking, memory.max_candidates, memory.keep_ratio),
        );
        format!("{:016x}", xxh3_64(format!("{inputs:?}").as_bytes()))
    }

    /// Whether a memory route would serve the selector's choice now.
    pub(crate) fn memory_is_live(&self) -> bool {
        let promotion = Gate::read(&self.folder).ok().and_then(|gate| gate.promotion);
        !self.transient && promotion.is_some_and(|promotion| self.fault_of(&promotion).is_none())
    }

    fn fault_of(&self, promotion: &Promotion) -> Option<String> {
        if promotion.selector != self.selector() {
            return Some("a change of model or ranking".to_owned());
        }
        promotion.evidence.breach(&self.settings.memory.gate).map(|breach| format!("evidence from {breach}"))
    }

    /// Demotes if the promotion no longer holds, and returns the notice. The caller writes the gate.
    pub(crate) fn settle(&self, gate: &mut Gate) -> Option<String> {
        let fault = self.fault_of(gate.promotion.as_ref()?)?;
        gate.demote(fault, false);
        gate.demotion.as_ref().map(|demotion| demotion.notice())
    }

    /// Whether memory is live, and a notice for the operator. A promotion that no longer holds ends here.
    pub(super) fn standing(&self) -> (bool, Option<String>) {
        // Sources given for one call are not the ones that the evidence was about.
        if self.transient {
            return (false, None);
        }
        let mut gate = match Gate::read(&self.folder) {
            Ok(gate) => gate,
            Err(error) => return (false, Some(format!("memory selection stays in shadow: {error}"))),
        };
        if self.settle(&mut gate).is_some() {
            // If this cannot be written now, the next route comes to the same conclusion.
            let _ = self.change_gate(Duration::ZERO, Durability::Cache, |gate| Ok(self.settle(gate)));
        }
        let unseen = gate.demotion.filter(|demotion| !demotion.acknowledged && gate.promotion.is_none());
        (gate.promotion.is_some(), unseen.map(|demotion| demotion.notice()))
    }

    /// Counts real use again after a load, while memory is live. Returns a notice or a warning.
    pub(in crate::router) fn review_promotion(&self) -> Option<String> {
        Gate::read(&self.folder).ok().filter(|_| !self.transient)?.promotion?;
        let reviewed = self.change_gate(REVIEW_PATIENCE, Durability::Synced, |gate| {
            let Some(promotion) = &mut gate.promotion else { return Ok(None) };
            let (log, labels) = (requests::read(&self.folder)?, labels::read(&self.folder)?);
            promotion.evidence.real_use =
                Tally::of_real_use(&log, &labels, &promotion.selector, &self.settings.memory.gate);
            Ok(self.settle(gate))
        });
        reviewed.unwrap_or_else(|error| Some(format!("this load was not weighed as evidence: {error}")))
    }

    /// Reads the gate under its lock, and writes it back if `change` changed it.
    pub(crate) fn change_gate<T>(
        &self,
        patience: Duration,
        durability: Durability,
        change: impl FnOnce(&mut Gate) -> Result<T>,
    ) -> Result<T> {
        let _lock = Gate::lock(&self.folder, patience)?;
        let before = Gate::read(&self.folder)?;
        let mut gate = before.clone();
        let outcome = change(&mut gate)?;
        if gate != before {
            gate.write(&self.folder, durability)?;
        }
        Ok(outcome)
    }
}
