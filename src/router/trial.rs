//! Indexes that exist only to be measured.

use std::sync::Arc;

use super::Router;
use super::build::Effort;
use crate::error::Result;
use crate::index::{Index, Stopped};
use crate::source::{self, Registry};
use crate::state::learned::Requests;

impl Router {
    /// Reads the sources without creating the index folder.
    pub(crate) fn peek_at_registry(&self) -> Result<Registry> {
        source::read_all(self.kind, &self.recipe.sources, &self.settings.exclude, &self.folder)
    }

    /// The index on disk if it is current, and else one built in memory.
    pub(crate) fn unsaved_index(&self) -> Result<Arc<Index>> {
        match self.current().ok().filter(|index| index.verify().is_ok()) {
            Some(index) => Ok(index),
            None => Ok(Arc::new(self.assemble_fully(&self.peek_at_registry()?, None, &|_| {})?)),
        }
    }

    /// What `current` would be with these learned requests. Its counts and expansions are reused, so no model runs.
    pub(crate) fn trial_index(&self, registry: &Registry, current: &Index, learned: &Requests) -> Result<Index> {
        let effort = Effort::Quick { deadline: None };
        let records = self.records_of(registry, Some(current), effort);
        let index = self.assemble(registry, &records, Some(current), Some(learned), effort)?;
        index.ok_or_else(|| self.cannot_build(Stopped::OutOfTime))
    }
}
