//! Indexes that exist only to be measured.

use super::Router;
use super::build::Effort;
use crate::error::Result;
use crate::index::{Index, Stopped};
use crate::source::Registry;
use crate::state::learned::Requests;

impl Router {
    /// What `current` would be with these learned requests. Its counts and expansions are reused, so no model runs.
    pub(crate) fn trial_index(&self, registry: &Registry, current: &Index, learned: &Requests) -> Result<Index> {
        let effort = Effort::Quick { deadline: None };
        let records = self.records_of(registry, Some(current), effort);
        let index = self.assemble(registry, &records, Some(current), Some(learned), effort)?;
        index.ok_or_else(|| self.cannot_build(Stopped::OutOfTime))
    }
}
