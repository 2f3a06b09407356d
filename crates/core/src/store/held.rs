//! A registry that a program has changed in memory. No file could stand for it, so its index is never saved.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::Store;
use super::build::Effort;
use crate::error::Result;
use crate::index::Index;
use crate::source::{InMemoryEntries, Registry};

impl Store {
    /// Returns their ids. An entry that had one of them is replaced.
    pub fn add(&mut self, values: Vec<Value>) -> Result<Vec<String>> {
        let kind = self.kind;
        self.change(|given| given.add(kind, values))
    }

    /// Either all are removed, or none.
    pub fn remove(&mut self, ids: impl Iterator<Item = String>) -> Result<()> {
        let is_given = |id: &str| self.given.as_ref().is_some_and(|given| given.has(id));
        let ids = ids.map(|id| if is_given(&id) { Ok(id) } else { Ok(self.find(&id)?.0.id) });
        let (ids, from_sources) = (ids.collect::<Result<Vec<_>>>()?, !self.recipe.sources.is_empty());
        self.change(|given| {
            given.remove(ids, from_sources);
            Ok(())
        })
    }

    /// A clone keeps what it had.
    fn change<T>(&mut self, change: impl FnOnce(&mut InMemoryEntries) -> Result<T>) -> Result<T> {
        let changed = change(Arc::make_mut(self.given.get_or_insert_default()));
        // A first change that was refused leaves the store as it was.
        self.given.take_if(|given| given.revision == 0);
        changed.inspect(|_| self.cached = Arc::new(Mutex::new(self.in_use())))
    }

    /// Indexes again if anything has changed, however long that takes: there is no process to leave the work to.
    /// Also gives what was read for that.
    pub(super) fn held_index(&self) -> Result<(Arc<Index>, Option<Registry>)> {
        if let Some(index) = self.in_use().filter(|index| self.is_current(index, false)) {
            return Ok((index, None));
        }
        let registry = self.peek_at_registry()?;
        Ok((self.hold(&registry, Effort::QUICK)?, Some(registry)))
    }

    pub(super) fn hold(&self, registry: &Registry, effort: Effort) -> Result<Arc<Index>> {
        let earlier = self.in_use().or_else(|| self.saved().map(Arc::new));
        Ok(self.keep(self.assemble_whole(registry, earlier.as_deref(), None, effort)?))
    }
}
