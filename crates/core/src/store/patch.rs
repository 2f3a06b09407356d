//! An edit costs an edit: a few changed skills are laid over the saved index, and nothing is written.

use std::time::Duration;

use super::Store;
use super::build::Effort;
use crate::index::{self, Counting, Draft, Index, Record};
use crate::source::{self, Changes, Registry, Revision, Watch};

/// Changed files and folders.
pub(super) const MOST_CHANGES: usize = 200;
/// Each route pays for the patch again, so past this many skills, or once the edits have rested, it is built in.
const SKILLS_WORTH_A_BUILD: usize = 8;
const AGE_WORTH_A_BUILD: Duration = Duration::from_secs(60);

/// A saved index with its watch list, and what has changed since.
pub(super) struct Edits {
    pub index: Index,
    pub watch: Watch,
    pub changes: Changes,
}

impl Store {
    /// The patched index, and what was read for it. `None` where only a build will do.
    pub(super) fn patch(&self, Edits { index: saved, watch, changes }: Edits) -> Option<(Index, Registry)> {
        let Revision { mut registry, replaced, age } =
            source::revise(&self.recipe.sources, &self.settings.exclude, &self.folder, watch, &changes)?;
        let held = replaced.iter().map(|(source, path)| saved.read_from(*source, path));
        let mut removed: Vec<(usize, Record)> = held.filter_map(Result::transpose).collect::<Result<_, _>>().ok()?;
        let earlier: Vec<Record> = removed.iter().map(|(_, record)| record.clone()).collect();
        let mut records = index::records_of(&registry.entries, &earlier, Counting::Estimate, &|_| {});

        // One that is as it was keeps its place, and its expansion.
        removed.retain(|(_, record)| !records.contains(record));
        records.retain(|record| !earlier.contains(record));
        registry.entries.retain(|entry| records.iter().any(|record| record.id == entry.id));
        let removed: Vec<usize> = removed.into_iter().map(|(entry, _)| entry).collect();
        for Record { id, .. } in &records {
            // Only an id with a folder in it can be taken by an entry that asked for another.
            let is_taken = |(entry, other): &(usize, Record)| other.id == *id && !removed.contains(entry);
            (!saved.named(id).ok()?.iter().any(is_taken)).then_some(())?;
        }

        let mut provenance = saved.meta().provenance.clone();
        provenance.provisional |= (provenance.model.is_some() && !records.is_empty())
            || records.len() >= SKILLS_WORTH_A_BUILD
            || age >= AGE_WORTH_A_BUILD;
        let learned = self.adopted();
        let draft = self.draft(&registry, &records, &learned, Effort::QUICK);
        let draft = Draft { provenance, patching: saved.meta().patching, ..draft };
        Some((index::patch(saved, removed, draft).ok()?, registry))
    }
}
