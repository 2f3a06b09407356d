//! An open index: what a build saved, and any patch over it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_64;

use super::dictionary::Key;
use super::patch::Patch;
use super::postings::{Postings, Tier};
use super::saved::Saved;
use super::{Damaged, ExpansionTerms, Meta, Record, Unusable, name_hash, path_hash};
use crate::files;
use crate::source::Watch;
use crate::text::{self, Size};

pub struct Index {
    pub(super) saved: Saved,
    patch: Option<Box<Patch>>,
    all_records: OnceLock<Arc<[Record]>>,
}

impl Index {
    #[allow(unsafe_code)]
    pub fn open(path: &Path) -> Result<Index, Unusable> {
        let (file, _) = files::open_regular(path).map_err(|error| match error {
            crate::error::Error::Invalid { .. } => Unusable::Corrupt,
            _ => Unusable::Missing,
        })?;
        // SAFETY: an index file is only ever replaced by a rename, never changed in place.
        let map = unsafe { memmap2::Mmap::map(&file) }.map_err(|_| Unusable::Corrupt)?;
        // Windows lets nobody replace a file while it is mapped, and a router may live for days.
        #[cfg(windows)]
        let map = map.to_vec();
        Ok(Index::new(Saved::open(Box::new(map))?, None))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Index, Unusable> {
        Ok(Index::new(Saved::open(Box::new(bytes))?, None))
    }

    pub(super) fn new(saved: Saved, patch: Option<Patch>) -> Index {
        Index { saved, patch: patch.map(Box::new), all_records: OnceLock::new() }
    }

    pub fn meta(&self) -> &Meta {
        self.patch.as_ref().map_or(&self.saved.meta, |patch| &patch.meta)
    }

    pub fn entry_count(&self) -> usize {
        self.meta().entries as usize
    }

    /// Without any patch.
    pub fn file_bytes(&self) -> &[u8] {
        &self.saved.blocks.bytes
    }

    pub fn is_patched(&self) -> bool {
        self.patch.is_some()
    }

    /// Reads the whole file, after which no look-up can fail.
    pub fn verify(&self) -> Result<(), Damaged> {
        self.saved.blocks.verify_all()
    }

    pub fn watch(&self) -> Result<Watch, Damaged> {
        self.patch
            .as_ref()
            .map_or_else(|| self.saved.decoded(&self.saved.meta.layout.watch), |patch| Ok(patch.watch.clone()))
    }

    /// The stored size of a fixed text, or else an estimate.
    pub fn size_of(&self, text: &str) -> Size {
        let hash = xxh3_64(text.as_bytes());
        let stored = self.saved.meta.fixed_sizes.iter().find(|(found, _)| *found == hash);
        stored.map_or_else(|| Size::estimate(text), |(_, size)| *size)
    }

    fn holder_of(&self, entry: usize) -> (&Saved, usize) {
        self.patch.as_ref().map_or((&self.saved, entry), |patch| patch.holder_of(&self.saved, entry))
    }

    pub fn id(&self, entry: usize) -> Result<String, Damaged> {
        let (holder, number) = self.holder_of(entry);
        holder.id(number)
    }

    pub fn record(&self, entry: usize) -> Result<Record, Damaged> {
        let (holder, number) = self.holder_of(entry);
        holder.record(number)
    }

    /// Every record, manual-only ones included, in the order of entry numbers.
    pub fn records(&self) -> Result<Arc<[Record]>, Damaged> {
        if let Some(records) = self.all_records.get() {
            return Ok(records.clone());
        }
        let records = (0..self.entry_count()).map(|entry| self.record(entry)).collect::<Result<Arc<[_]>, _>>()?;
        Ok(self.all_records.get_or_init(|| records).clone())
    }

    /// The entry that a source read from this file, in an index that can be patched and is not.
    pub fn read_from(&self, source: usize, path: &Path) -> Result<Option<(usize, Record)>, Damaged> {
        let path = path.to_string_lossy();
        Ok(self.saved.find(path_hash(&path), |record| record.path == path && record.source as usize == source)?.pop())
    }

    /// The entries whose id or name is `name`, whatever its case or width. One with exactly this id comes first.
    pub fn named(&self, name: &str) -> Result<Vec<(usize, Record)>, Damaged> {
        let folded = text::fold_name(name);
        let is_named = |record: &Record| [&record.id, record.name()].iter().any(|it| text::fold_name(it) == folded);
        let mut found = self.saved.find(name_hash(&folded), is_named)?;
        if let Some(patch) = &self.patch {
            found = patch.renumbered(found, patch.added.find(name_hash(&folded), is_named)?);
        }
        found.sort_by_key(|(entry, record)| (record.id != name, text::fold_name(&record.id) != folded, *entry));
        Ok(found)
    }

    pub fn postings(&self, term: &str) -> Result<Option<Postings<'_>>, Damaged> {
        let key = Key::of(term);
        match &self.patch {
            None => self.saved.postings(key),
            Some(patch) => patch.postings(&self.saved, key),
        }
    }

    /// What `find` picks from the words of names and descriptions as written, sorted.
    pub fn spelled(&self, find: impl Fn(&fst::Set<&[u8]>) -> fst::Result<Vec<String>>) -> Result<Vec<String>, Damaged> {
        let found_in = |saved: &Saved| find(&saved.spellings()?).map_err(|_| Damaged);
        let Some(patch) = &self.patch else { return found_in(&self.saved) };
        let mut words = found_in(&patch.added)?;
        for word in found_in(&self.saved)? {
            let writers = self.saved.postings(Key::of_spelling(&word))?;
            words.extend(writers.is_none_or(|writers| patch.keeps_any(writers)).then_some(word));
        }
        words.sort_unstable();
        words.dedup();
        Ok(words)
    }

    /// Each entry's expansion terms with their impacts, so that a repair can keep them without the model.
    pub fn expansions(&self) -> Result<Vec<ExpansionTerms>, Damaged> {
        let mut expansions = vec![Vec::new(); self.records()?.len()];
        let terms: Vec<String> = self.saved.decoded(&self.saved.meta.layout.expansion_terms)?;
        for term in terms.into_iter().map(Arc::<str>::from) {
            self.postings(&term)?.unwrap_or_default().for_each(Tier::Expansion, |entry, impact| {
                expansions.get_mut(entry).into_iter().for_each(|words| words.push((term.clone(), impact)));
            });
        }
        Ok(expansions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(version: u32) -> Result<Index, Unusable> {
        Index::open(Path::new(&format!("{}/../../index/sample-v{version}.idx", env!("CARGO_MANIFEST_DIR"))))
    }

    /// After a deliberate change, raise a version and build the sample again as `index/FORMAT.md` says.
    #[test]
    fn the_sample_of_this_format_version_is_read() {
        let index = sample(super::super::blocks::FORMAT_VERSION).unwrap();
        index.verify().unwrap();
        let ids: Vec<String> = index.records().unwrap().iter().map(|record| record.id.clone()).collect();
        assert_eq!(ids, ["image-resize", "tide-report", "회의록"]);
        assert_eq!(index.named("TIDE-REPORT").unwrap()[0].1.description, "Write the harbour tide report");
        for (term, tier, entry) in [("photo", Tier::Head, 0), ("gaug", Tier::Body, 1), ("회의", Tier::Head, 2)] {
            let mut found = Vec::new();
            index.postings(term).unwrap().unwrap().for_each(tier, |entry, _| found.push(entry));
            assert_eq!(found, [entry], "{term}");
        }
        assert!(index.saved.spellings().unwrap().contains("harbour"));
    }

    #[test]
    fn the_samples_of_earlier_versions_are_stale() {
        (1..super::super::blocks::FORMAT_VERSION).for_each(|it| assert_eq!(sample(it).err(), Some(Unusable::Stale)));
    }
}
