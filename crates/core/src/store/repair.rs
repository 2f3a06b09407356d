//! What is done without a current index: build one if that is allowed and fits, or else answer from the sources.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::build::Effort;
use super::snapshot::{Health, Need, Snapshot};
use super::{Repair, Store};
use crate::error::Result;
use crate::files::Lock;
use crate::index::{Index, Record, Unusable};
use crate::source::Registry;

/// More text than this for each millisecond of the budget is not tried: the attempt would only delay the fallback.
const BYTES_PER_MILLISECOND: usize = 100_000;
/// So little text is indexed faster than a fallback is read, however busy the machine.
const ALWAYS_QUICK_BYTES: usize = 256 << 10;

/// What was read for an index that was then not built.
pub(super) struct Unindexed {
    registry: Registry,
    records: Arc<[Record]>,
    /// Only time was lacking, and nobody else is at work on it.
    is_worth_building: bool,
}

impl Store {
    pub(super) fn rebuilt(&self, why: Unusable, need: Need, started: Instant) -> Result<Result<Snapshot, Unindexed>> {
        if need == Need::Unsaved {
            let index = self.trial(&self.peek_at_registry()?, None, None)?;
            return Ok(Ok(self.snapshot_of(index, need, Health::default())));
        }
        self.discard();
        let asked = if need == Need::Answer { self.repair } else { Repair::Wait };
        let is_first_use = self.transient && why == Unusable::Missing && asked == Repair::Quick;
        let repair = if is_first_use { Repair::Wait } else { asked };
        let budget = Duration::from_millis(self.settings.index.repair_budget_ms.into());
        let (lock, is_our_turn) = self.take_turn(repair, budget);
        // Whoever held the lock before may have done the work.
        let theirs = lock.as_ref().and_then(|_| self.current(repair == Repair::Wait).ok());
        if let Some(index) = theirs.filter(|index| index.verify().is_ok()) {
            return Ok(Ok(self.snapshot_of(index, need, Health::default())));
        }

        let registry = self.read_registry()?;
        let may_build = is_our_turn && (!registry.entries.is_empty() || registry.vanished.is_empty());
        let bytes: usize = registry.entries.iter().map(|entry| entry.whole.len()).sum();
        let fits = !budget.is_zero() && bytes / BYTES_PER_MILLISECOND <= budget.as_millis() as usize;
        let effort = match repair {
            Repair::Wait => Effort::Full(&|_| {}),
            _ => Effort::Quick { deadline: (bytes > ALWAYS_QUICK_BYTES).then(|| started + budget) },
        };
        let earlier = self.saved();
        let records = self.records_of(&registry, earlier.as_ref(), effort);
        if may_build
            && (repair == Repair::Wait || fits)
            && let Some(index) = self.assemble(&registry, &records, earlier.as_ref(), None, effort)?
        {
            let mut health = Health::after_reading(&registry, is_first_use);
            health.warnings.splice(..0, self.save(&index).err().map(|error| error.to_string()));
            health.repaired = (!is_first_use).then_some(why.into());
            return Ok(Ok(self.snapshot_of(self.keep(index), need, health)));
        }
        Ok(Err(Unindexed { registry, records, is_worth_building: may_build && repair == Repair::Quick }))
    }

    /// The lock, and whether to build.
    fn take_turn(&self, repair: Repair, patience: Duration) -> (Option<Lock>, bool) {
        match repair {
            Repair::Never => (None, false),
            Repair::Wait => (self.build_lock(), true),
            // A folder that takes no lock takes no index either, but one built in memory still answers.
            Repair::Quick => match Lock::acquire(&self.lock_path("repair"), patience) {
                Ok(None) => (None, false),
                held => (held.ok().flatten(), true),
            },
        }
    }

    /// The sources' records, or a `stand_in` for the index if there is a sound one.
    pub(super) fn fallback(&self, read: Unindexed, why: Unusable, stand_in: Option<Arc<Index>>) -> Snapshot {
        let mut health = Health::after_reading(&read.registry, false);
        health.note_vanished(&read.registry.vanished);
        if read.is_worth_building {
            health.warnings.extend(self.rebuild_in_background());
        }
        let contents = stand_in.filter(|index| index.verify().is_ok()).ok_or((read.records, why.into()));
        Snapshot { contents, health }
    }
}
