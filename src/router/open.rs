//! Gets an index that can be trusted, or else the entries straight from the sources.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::build::Effort;
use super::{Repair, Router};
use crate::error::Result;
use crate::files::Lock;
use crate::index::{Damaged, Index, Record, Stopped, Unusable};
use crate::route::Reason;
use crate::source::Registry;

/// More text than this for each millisecond of the budget is not tried: the attempt would only delay the fallback.
const BYTES_PER_MILLISECOND: usize = 100_000;
/// So little text is indexed faster than a fallback is read, however busy the machine.
const ALWAYS_QUICK_BYTES: usize = 256 << 10;

/// What happened on the way to an answer.
#[derive(Clone, Debug, Default)]
pub(crate) struct Health {
    pub repaired: Option<Reason>,
    pub warnings: Vec<String>,
    /// Some source could not be read.
    pub incomplete: bool,
}

enum Recovered {
    Index(Arc<Index>),
    Records(Arc<[Record]>),
}

impl Router {
    /// Answers from a sound and current index if one can be had, and else from the sources' records.
    ///
    /// Blocks are verified as they are read, so damage can show in the middle of `ask`, which then runs again.
    pub(crate) fn consult<T>(
        &self,
        ask: impl Fn(&Arc<Index>) -> Result<T, Damaged>,
        without_index: impl FnOnce(Arc<[Record]>, Reason) -> T,
    ) -> Result<(T, Health)> {
        let started = Instant::now();
        let mut health = Health::default();
        let unusable = match self.current().and_then(|index| Ok((ask(&index)?, index))) {
            Ok((answer, index)) => return Ok((answer, self.health_of(&index, health))),
            Err(unusable) => unusable,
        };
        match self.recover(unusable, started, &mut health)? {
            Recovered::Index(index) => {
                let answer = ask(&index).map_err(|Damaged| self.cannot_build(Stopped::Unreadable))?;
                Ok((answer, self.health_of(&index, health)))
            }
            Recovered::Records(records) => Ok((without_index(records, unusable.into()), health)),
        }
    }

    /// A current index, verified from end to end, however long that takes. For many queries in a row.
    pub(crate) fn sound_index(&self) -> Result<(Arc<Index>, Health)> {
        let waiting = Router { repair: Repair::Wait, ..self.clone() };
        let (index, health) =
            waiting.consult(|index| index.verify().map(|()| Ok(index.clone())), |records, _| Err(records))?;
        // Waiting ends without an index only when every source has vanished.
        let gone = |_| crate::error::Error::invalid(&self.folder, None, health.warnings.join("; "));
        Ok((index.map_err(gone)?, health))
    }

    fn health_of(&self, index: &Index, mut health: Health) -> Health {
        let provenance = &index.meta().provenance;
        health.incomplete = !provenance.vanished.is_empty();
        health.warnings.extend(provenance.vanished.iter().cloned());
        if provenance.expansion_pending && self.repair == Repair::Quick {
            health.warnings.extend(self.rebuild_in_background());
        }
        health
    }

    /// The index in use or on disk, if it matches the sources and settings.
    pub(crate) fn current(&self) -> Result<Arc<Index>, Unusable> {
        let is_final = |index: &Arc<Index>| !index.meta().provenance.expansion_pending;
        let cached = self.cached.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(index) = cached.filter(|index| is_final(index) && self.check(index).is_ok()) {
            return Ok(index);
        }
        let index = Index::open(&self.index_path())?;
        self.check(&index)?;
        Ok(self.keep(index))
    }

    fn check(&self, index: &Index) -> Result<(), Unusable> {
        let provenance = &index.meta().provenance;
        let complete = !provenance.expansion_pending || self.repair != Repair::Wait;
        let current = complete && provenance.fingerprint == self.fingerprint() && index.watch()?.is_unchanged();
        if current { Ok(()) } else { Err(Unusable::Stale) }
    }

    fn keep(&self, index: Index) -> Arc<Index> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).insert(Arc::new(index)).clone()
    }

    fn recover(&self, unusable: Unusable, started: Instant, health: &mut Health) -> Result<Recovered> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).take();
        let first_use = self.transient && unusable == Unusable::Missing && self.repair == Repair::Quick;
        let repair = if first_use { Repair::Wait } else { self.repair };
        let budget = Duration::from_millis(self.settings.index.repair_budget_ms.into());
        let (lock, our_turn) = match repair {
            Repair::Never => (None, false),
            Repair::Wait => (self.build_lock(), true),
            // A folder that takes no lock takes no index either, but one built in memory still answers.
            Repair::Quick => match Lock::acquire(&self.lock_path("repair"), budget) {
                Ok(None) => (None, false),
                held => (held.ok().flatten(), true),
            },
        };
        // Whoever held the lock before may have done the work.
        if let Some(index) = lock.as_ref().and_then(|_| self.current().ok()).filter(|index| index.verify().is_ok()) {
            return Ok(Recovered::Index(index));
        }

        let registry = self.read_registry()?;
        let all_gone = registry.entries.is_empty() && !registry.vanished.is_empty();
        let earlier = Index::open(&self.index_path()).ok();
        let effort = match repair {
            Repair::Wait if !all_gone => Effort::Full(&|_| {}),
            _ => Effort::Quick { deadline: (text_bytes(&registry) > ALWAYS_QUICK_BYTES).then(|| started + budget) },
        };
        let records = self.records_of(&registry, earlier.as_ref(), effort);
        let fits = !budget.is_zero() && text_bytes(&registry) / BYTES_PER_MILLISECOND <= budget.as_millis() as usize;
        if our_turn
            && !all_gone
            && (repair == Repair::Wait || fits)
            && let Some(index) = self.assemble(&registry, &records, earlier.as_ref(), None, effort)?
        {
            health.warnings.extend(self.save(&index).err().map(|error| error.to_string()));
            health.warnings.extend(skipped_files(&registry, first_use));
            health.repaired = (!first_use).then_some(unusable.into());
            return Ok(Recovered::Index(self.keep(index)));
        }
        health.warnings.extend(skipped_files(&registry, false));
        health.incomplete = !registry.vanished.is_empty();
        health.warnings.extend(registry.vanished);
        if repair == Repair::Quick && our_turn && !all_gone {
            health.warnings.extend(self.rebuild_in_background());
        }
        Ok(Recovered::Records(records))
    }
}

fn text_bytes(registry: &Registry) -> usize {
    registry.entries.iter().map(|entry| entry.whole.len()).sum()
}

/// Nobody sees a build report here, and a file must not drop out without a word.
fn skipped_files(registry: &Registry, lenient_too: bool) -> Vec<String> {
    use crate::error::Action;
    const SHOWN: usize = 10;
    let is_notable = |action| action == Action::Skipped || (lenient_too && action == Action::Lenient);
    let notable = registry.notes.iter().filter(|note| is_notable(note.action)).map(ToString::to_string);
    let notable: Vec<String> = notable.filter(|note| !registry.vanished.contains(note)).collect();
    let more =
        (notable.len() > SHOWN).then(|| format!("{} more; `skillroute build` names them", notable.len() - SHOWN));
    notable.into_iter().take(SHOWN).chain(more).collect()
}
