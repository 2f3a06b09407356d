//! The one way to a registry: a current or patched index, else a rebuilt one, else the sources.

use std::sync::Arc;
use std::time::Instant;

use super::Store;
use super::snapshot::{Health, Need, Snapshot};
use crate::error::{Error, Result};
use crate::index::{Index, Unusable};

impl Store {
    /// Blocks are verified as they are read, so damage can show in the middle of `question`, which then runs again after
    /// a repair.
    pub fn ask<T>(&self, need: Need, question: impl Fn(&Snapshot) -> Result<T>) -> Result<(T, Health)> {
        let started = Instant::now();
        let answer = |snapshot: Snapshot| {
            self.check(&snapshot, need)?;
            Ok((question(&snapshot)?, snapshot.health))
        };
        if let Some(snapshot) = self.in_memory()? {
            return answer(snapshot);
        }
        let (why, stand_in) = match self.current_or_patched(need).map(answer) {
            Ok(Err(Error::Damaged)) => (Unusable::Corrupt, None),
            Ok(answered) => return answered,
            Err(lack) => lack,
        };
        answer(self.rebuilt(why, need, started)?.unwrap_or_else(|read| self.fallback(read, why, stand_in)))
    }

    /// For a store that is frozen, or whose entries a program has changed. No file stands for those.
    fn in_memory(&self) -> Result<Option<Snapshot>> {
        if let Some(index) = &self.frozen {
            return Ok(Some(Snapshot { contents: Ok(index.clone()), health: Health::default() }));
        }
        if self.given.is_none() {
            return Ok(None);
        }
        let (index, read) = self.held_index()?;
        let health = read.map(|read| Health::after_reading(&read, false)).unwrap_or_default();
        Ok(Some(self.snapshot_of(index, Need::Index, health)))
    }

    fn check(&self, snapshot: &Snapshot, need: Need) -> Result<()> {
        let causes = || snapshot.health.warnings.join("; ");
        if self.needs_every_source && snapshot.health.incomplete {
            return Err(Error::argument("--from", causes()));
        }
        // Waiting ends without an index only when every source has vanished.
        if need != Need::Answer && snapshot.contents.is_err() {
            return Err(Error::invalid(&self.folder, None, causes()));
        }
        Ok(())
    }

    /// This store as it is now, for many requests in a row. They check nothing and leave no trace.
    pub fn freeze(&self, need: Need) -> Result<(Store, Health)> {
        self.ask(need, |snapshot| Ok(self.frozen_at(snapshot.index()?.clone())))
    }

    pub fn index(&self) -> Result<Arc<Index>> {
        Ok(self.ask(Need::Verified, |snapshot| snapshot.index().cloned())?.0)
    }
}
