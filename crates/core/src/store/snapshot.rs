//! Gets an index that can be trusted, or else the entries straight from the sources.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use super::build::Effort;
use super::patch::{self, Edits};
use super::{Repair, Store};
use crate::error::{Action, Error, Result};
use crate::files::Lock;
use crate::index::{Index, Patching, Record, Unusable};
use crate::route::Reason;
use crate::source::Registry;
use crate::text::Size;

/// More text than this for each millisecond of the budget is not tried: the attempt would only delay the fallback.
const BYTES_PER_MILLISECOND: usize = 100_000;
/// So little text is indexed faster than a fallback is read, however busy the machine.
const ALWAYS_QUICK_BYTES: usize = 256 << 10;

/// What happened on the way to an answer.
#[derive(Clone, Debug, Default)]
pub struct Health {
    pub repaired: Option<Reason>,
    pub warnings: Vec<String>,
    /// Some source could not be read.
    pub incomplete: bool,
}

/// What a caller needs of the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// An answer as soon as the store's [`Repair`] allows, from the sources alone if need be.
    Answer,
    /// An index, however long a rebuild takes.
    Index,
    /// One that is verified from end to end, for many queries in a row.
    Verified,
    /// The same with nothing written, so it may exist in memory alone.
    Unsaved,
}

/// The registry at one moment.
pub struct Snapshot {
    /// A current index; or else the sources' records, and why there is none.
    pub contents: Result<Arc<Index>, (Arc<[Record]>, Reason)>,
    pub health: Health,
}

impl Snapshot {
    /// Always there for any need but [`Need::Answer`].
    pub fn index(&self) -> Result<&Arc<Index>> {
        self.contents.as_ref().map_err(|_| Error::Damaged)
    }

    /// Manual ones too.
    pub fn records(&self) -> Result<Arc<[Record]>> {
        match &self.contents {
            Ok(index) => Ok(index.records()?),
            Err((records, _)) => Ok(records.clone()),
        }
    }

    /// The stored size of a fixed line, or else an estimate.
    pub fn size_of(&self, line: &str) -> Size {
        self.contents.as_ref().map_or_else(|_| Size::estimate(line), |index| index.size_of(line))
    }
}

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

enum Patched {
    Best(Snapshot),
    /// Better than a fallback.
    StandIn(Arc<Index>),
}

impl Store {
    /// The one way to an index. Blocks are verified as they are read, so damage can show in the middle of `question`,
    /// which then runs again after a repair.
    pub fn ask<T>(&self, need: Need, question: impl Fn(&Snapshot) -> Result<T>) -> Result<(T, Health)> {
        let started = Instant::now();
        let answer = |snapshot: Snapshot| Ok((question(&snapshot)?, snapshot.health));
        if let Some(index) = &self.frozen {
            return answer(Snapshot { contents: Ok(index.clone()), health: Health::default() });
        }
        if self.given.is_some() {
            let (index, read) = self.held_index()?;
            let warnings = read.map(|read| skipped_files(&read, false)).unwrap_or_default();
            return answer(self.snapshot_of(index, Need::Index, Health { warnings, ..Health::default() }));
        }
        let repair = if matches!(need, Need::Index | Need::Verified) { Repair::Wait } else { self.repair };
        let current = self.current(need == Need::Verified || self.repair == Repair::Wait).and_then(|index| {
            (need >= Need::Verified).then(|| index.verify()).transpose().map_err(Unusable::from)?;
            Ok(index)
        });
        let (current, stand_in) = match current {
            Ok(index) => (Ok(self.snapshot_of(index, need, Health::default())), None),
            Err(Outdated { why, edits }) => match edits.and_then(|edits| self.patched(*edits, need)) {
                Some(Patched::Best(snapshot)) => (Ok(snapshot), None),
                Some(Patched::StandIn(index)) => (Err(why), Some(index)),
                None => (Err(why), None),
            },
        };
        let unusable = match current.map(answer) {
            Ok(Err(Error::Damaged)) => Unusable::Corrupt,
            Ok(answered) => return answered,
            Err(unusable) => unusable,
        };
        let mut snapshot = match need {
            Need::Unsaved => {
                self.snapshot_of(self.trial(&self.peek_at_registry()?, None, None)?, need, Health::default())
            }
            _ => self.recover(unusable, need, repair, started)?,
        };
        if let Some(index) = stand_in.filter(|index| snapshot.contents.is_err() && index.verify().is_ok()) {
            snapshot.contents = Ok(index);
        }
        // Waiting ends without an index only when every source has vanished.
        if need != Need::Answer && snapshot.contents.is_err() {
            return Err(Error::invalid(&self.folder, None, snapshot.health.warnings.join("; ")));
        }
        answer(snapshot)
    }

    /// This store as it is now, for many requests in a row. They check nothing and leave no trace.
    pub fn freeze(&self, need: Need) -> Result<(Store, Health)> {
        self.ask(need, |snapshot| Ok(self.frozen_at(snapshot.index()?.clone())))
    }

    /// The same with another index.
    pub fn frozen_at(&self, index: Arc<Index>) -> Store {
        Store { frozen: Some(index), logs: false, ..self.clone() }
    }

    pub fn index(&self) -> Result<Arc<Index>> {
        Ok(self.ask(Need::Verified, |snapshot| snapshot.index().cloned())?.0)
    }

    fn snapshot_of(&self, index: Arc<Index>, need: Need, mut health: Health) -> Snapshot {
        let provenance = &index.meta().provenance;
        health.incomplete = !provenance.vanished.is_empty();
        health.warnings.extend(provenance.vanished.iter().cloned());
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
        self.has_recipe_of(index, complete) && index.is_current() == Ok(true)
    }

    fn patched(&self, edits: Edits, need: Need) -> Option<Patched> {
        let may_patch = need <= Need::Index && self.repair == Repair::Quick && self.settings.index.repair_budget_ms > 0;
        let was = edits.index.meta().patching;
        let (index, read) = may_patch.then(|| self.patch(edits))??;
        match (index.meta().patching, need) {
            (Patching::Rough, Need::Index) => None,
            // It is small enough that a rebuild may well fit.
            (Patching::Rough, _) if was == Patching::Exact => Some(Patched::StandIn(Arc::new(index))),
            _ => {
                let health = Health { warnings: skipped_files(&read, true), ..Health::default() };
                Some(Patched::Best(self.snapshot_of(self.keep(index), need, health)))
            }
        }
    }

    pub(super) fn in_use(&self) -> Option<Arc<Index>> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn keep(&self, index: Index) -> Arc<Index> {
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).insert(Arc::new(index)).clone()
    }

    fn recover(&self, unusable: Unusable, need: Need, repair: Repair, started: Instant) -> Result<Snapshot> {
        let mut health = Health::default();
        self.cached.lock().unwrap_or_else(PoisonError::into_inner).take();
        let first_use = self.transient && unusable == Unusable::Missing && repair == Repair::Quick;
        let repair = if first_use { Repair::Wait } else { repair };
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
        if let Some(index) =
            lock.as_ref().and_then(|_| self.current(repair == Repair::Wait).ok()).filter(|index| index.verify().is_ok())
        {
            return Ok(self.snapshot_of(index, need, health));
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
            return Ok(self.snapshot_of(self.keep(index), need, health));
        }
        health.warnings.extend(skipped_files(&registry, false));
        health.incomplete = !registry.vanished.is_empty();
        health.warnings.extend(registry.vanished);
        if repair == Repair::Quick && our_turn && !all_gone {
            health.warnings.extend(self.rebuild_in_background());
        }
        Ok(Snapshot { contents: Err((records, unusable.into())), health })
    }
}

fn text_bytes(registry: &Registry) -> usize {
    registry.entries.iter().map(|entry| entry.whole.len()).sum()
}

/// Nobody sees a build report here, and a file must not drop out without a word.
fn skipped_files(registry: &Registry, lenient_too: bool) -> Vec<String> {
    const SHOWN: usize = 10;
    let is_notable = |action| action == Action::Skipped || (lenient_too && action == Action::Lenient);
    let notable = registry.notes.iter().filter(|note| is_notable(note.action)).map(ToString::to_string);
    let notable: Vec<String> = notable.filter(|note| !registry.vanished.contains(note)).collect();
    let more =
        (notable.len() > SHOWN).then(|| format!("{} more; `skillroute build` names them", notable.len() - SHOWN));
    notable.into_iter().take(SHOWN).chain(more).collect()
}
