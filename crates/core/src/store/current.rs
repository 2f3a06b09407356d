//! The index at hand: the one in use or on disk if it matches the sources, or that with a few edits laid over it.

use std::sync::{Arc, PoisonError};

use super::patch::{self, Edits};
use super::snapshot::{Health, Need, Snapshot};
use super::{Repair, Store};
use crate::index::{Index, Patching, Unusable};

/// Why there is no current index, and the few edits that are all it lacks.
pub(super) struct Outdated {
    why: Unusable,
    edits: Option<Box<Edits>>,
}

impl From<Unusable> for Outdated {
    fn from(why: Unusable) -> Outdated {
        Outdated { why, edits: None }
    }
}

impl Store {
    /// Fails with why neither will do, and with any rough patch that is still better than a fallback.
    pub(super) fn current_or_patched(&self, need: Need) -> Result<Snapshot, (Unusable, Option<Arc<Index>>)> {
        let Outdated { why, edits } = match self.current(need == Need::Verified || self.repair == Repair::Wait) {
            Ok(index) if need >= Need::Verified && index.verify().is_err() => return Err((Unusable::Corrupt, None)),
            Ok(index) => return Ok(self.snapshot_of(index, need, Health::default())),
            Err(outdated) => outdated,
        };
        let may_patch = need <= Need::Index && self.repair == Repair::Quick && self.settings.index.repair_budget_ms > 0;
        let edits = edits.filter(|_| may_patch).ok_or((why, None))?;
        let was = edits.index.meta().patching;
        let (index, read) = self.patch(*edits).ok_or((why, None))?;
        match (index.meta().patching, need) {
            (Patching::Rough, Need::Index) => Err((why, None)),
            // It is small enough that a rebuild may well fit.
            (Patching::Rough, _) if was == Patching::Exact => Err((why, Some(Arc::new(index)))),
            _ => Ok(self.snapshot_of(self.keep(index), need, Health::after_reading(&read, true))),
        }
    }

    pub(super) fn snapshot_of(&self, index: Arc<Index>, need: Need, mut health: Health) -> Snapshot {
        let provenance = &index.meta().provenance;
        health.note_vanished(&provenance.vanished);
        if provenance.provisional && self.repair == Repair::Quick && need == Need::Answer {
            health.warnings.extend(self.rebuild_in_background());
        }
        Snapshot { contents: Ok(index), health }
    }

    /// The index in use or on disk, if it matches the sources and settings. A `complete` one is as a build leaves it.
    pub(super) fn current(&self, complete: bool) -> Result<Arc<Index>, Outdated> {
        let will_do = |index: &Arc<Index>| !(complete && index.is_patched()) && self.is_current(index, true);
        if let Some(index) = self.in_use().filter(will_do) {
            return Ok(index);
        }
        let index = Index::open(&self.index_path())?;
        self.has_recipe_of(&index, complete).then_some(()).ok_or(Unusable::Stale)?;
        let watch = index.watch().map_err(Unusable::from)?;
        let most = if complete || index.meta().patching == Patching::Never { 0 } else { patch::MOST_CHANGES };
        match watch.changes(most).ok_or(Unusable::Stale)? {
            changes if changes.is_empty() => Ok(self.keep(index)),
            changes => Err(Outdated { why: Unusable::Stale, edits: Some(Box::new(Edits { index, watch, changes })) }),
        }
    }

    fn has_recipe_of(&self, index: &Index, complete: bool) -> bool {
        let provenance = &index.meta().provenance;
        !(complete && provenance.provisional) && provenance.fingerprint == self.fingerprint()
    }

    pub(super) fn is_current(&self, index: &Index, complete: bool) -> bool {
        self.has_recipe_of(index, complete) && index.watch().is_ok_and(|watch| watch.changes(0).is_some())
    }

    pub(super) fn in_use(&self) -> Option<Arc<Index>> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn keep(&self, index: Index) -> Arc<Index> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).insert(Arc::new(index)).clone()
    }

    pub(super) fn discard(&self) {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}
