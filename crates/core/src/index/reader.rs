//! An open index.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use fst::Streamer;
use xxhash_rust::xxh3::xxh3_64;

use super::blocks::{Blocks, Bytes};
use super::postings::{self, Postings, Tier};
use super::weigh::WEIGHING_VERSION;
use super::{Damaged, ExpansionTerms, Meta, Record, Shard, Unusable, codec, name_hash, shard_of};
use crate::files;
use crate::source::Sentry;
use crate::text::{self, CHAIN_VERSION, Size};

pub struct Index {
    blocks: Blocks,
    meta: Meta,
    all_records: OnceLock<Arc<[Record]>>,
    sentry: Sentry,
}

impl Index {
    /// Opens the meta section, because these decide its shape and the meaning of every term and impact.
    pub(super) const CODE_VERSIONS: [u8; 2] = [CHAIN_VERSION as u8, WEIGHING_VERSION as u8];

    pub fn open(path: &Path) -> Result<Index, Unusable> {
        let (file, _) = files::open_regular(path).map_err(|error| match error {
            crate::error::Error::Invalid { .. } => Unusable::Corrupt,
            _ => Unusable::Missing,
        })?;
        Index::new(Bytes::map(&file).map_err(|_| Unusable::Corrupt)?)
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Index, Unusable> {
        Index::new(Bytes::Owned(bytes))
    }

    fn new(bytes: Bytes) -> Result<Index, Unusable> {
        let blocks = Blocks::open(bytes)?;
        let meta = codec::decode(blocks.meta()?.strip_prefix(&Index::CODE_VERSIONS).ok_or(Unusable::Stale)?)?;
        Ok(Index { blocks, meta, all_records: OnceLock::new(), sentry: Sentry::default() })
    }

    pub fn meta(&self) -> &Meta {
        &self.meta
    }

    /// The path of each source.
    pub fn roots(&self) -> &[String] {
        &self.meta().roots
    }

    pub fn entry_count(&self) -> usize {
        self.meta.entries as usize
    }

    pub fn file_bytes(&self) -> &[u8] {
        self.blocks.file()
    }

    /// Reads the whole file, after which no look-up can fail.
    pub fn verify(&self) -> Result<(), Damaged> {
        self.blocks.verify_all()
    }

    /// Whether the files that it was built from are as they were.
    pub fn is_current(&self) -> Result<bool, Damaged> {
        self.sentry.is_unchanged(|| codec::decode(self.blocks.read(self.meta.layout.watch.clone())?))
    }

    /// The stored size of a fixed text, or else an estimate.
    pub fn size_of(&self, text: &str) -> Size {
        let hash = xxh3_64(text.as_bytes());
        let stored = self.meta.fixed_sizes.iter().find(|(found, _)| *found == hash);
        stored.map_or_else(|| Size::estimate(text), |(_, size)| *size)
    }

    fn part(&self, section: &Range<usize>, offset: usize, length: usize) -> Result<&[u8], Damaged> {
        let start = section.start.checked_add(offset).ok_or(Damaged)?;
        self.blocks.read(start..start.checked_add(length).filter(|&end| end <= section.end).ok_or(Damaged)?)
    }

    fn number<const N: usize>(&self, section: &Range<usize>, at: usize) -> Result<[u8; N], Damaged> {
        self.part(section, at.saturating_mul(N), N)?.try_into().map_err(|_| Damaged)
    }

    pub fn record(&self, entry: usize) -> Result<Record, Damaged> {
        let offset = |at| self.number(&self.meta.layout.record_offsets, at).map(|n| u32::from_le_bytes(n) as usize);
        let (start, end) = (offset(entry)?, offset(entry + 1)?);
        let bytes = self.part(&self.meta.layout.records, start, end.checked_sub(start).ok_or(Damaged)?)?;
        codec::decode(bytes).map(|record: Record| record.restore(&self.meta.roots))
    }

    /// Every record, manual-only ones included, in the order of entry numbers.
    pub fn records(&self) -> Result<Arc<[Record]>, Damaged> {
        if let Some(records) = self.all_records.get() {
            return Ok(records.clone());
        }
        let records = (0..self.entry_count()).map(|entry| self.record(entry)).collect::<Result<Arc<[_]>, _>>()?;
        Ok(self.all_records.get_or_init(|| records).clone())
    }

    /// The entries whose id or name is `name`, whatever its case or width. One with exactly this id comes first.
    pub fn named(&self, name: &str) -> Result<Vec<(usize, Record)>, Damaged> {
        let folded = text::fold_name(name);
        let (names, hash) = (&self.meta.layout.names, u64::from(name_hash(&folded)));
        let row = |at| self.number(names, at).map(u64::from_le_bytes);
        let (mut low, mut high) = (0, names.len() / 8);
        while low < high {
            let middle = low.midpoint(high);
            if row(middle)? >> 32 < hash { low = middle + 1 } else { high = middle }
        }
        let mut found = Vec::new();
        while low < names.len() / 8 && row(low)? >> 32 == hash {
            let entry = row(low)? as u32 as usize;
            let record = self.record(entry)?;
            if [&record.id, record.name()].iter().any(|name| text::fold_name(name) == folded) {
                found.push((entry, record));
            }
            low += 1;
        }
        found.sort_by_key(|(_, record)| (record.id != name, text::fold_name(&record.id) != folded));
        Ok(found)
    }

    fn dictionary(&self, shard: &Shard) -> Result<fst::Map<&[u8]>, Damaged> {
        fst::Map::new(self.blocks.read(shard.terms.clone())?).map_err(|_| Damaged)
    }

    fn postings_at(&self, shard: &Shard, offset: usize) -> Result<Postings<'_>, Damaged> {
        let header_bytes = shard.postings.len().saturating_sub(offset).min(postings::LONGEST_HEADER);
        let header = self.part(&shard.postings, offset, header_bytes)?;
        Postings::decode(header, |skip, length| self.part(&shard.postings, offset + skip, length))
    }

    pub fn postings(&self, term: &str) -> Result<Option<Postings<'_>>, Damaged> {
        let shard = self.meta.layout.shards.get(shard_of(term)).ok_or(Damaged)?;
        self.dictionary(shard)?.get(term).map(|offset| self.postings_at(shard, offset as usize)).transpose()
    }

    /// The words of names and descriptions as written, for correcting typos.
    pub fn spellings(&self) -> Result<fst::Set<&[u8]>, Damaged> {
        fst::Set::new(self.blocks.read(self.meta.layout.spellings.clone())?).map_err(|_| Damaged)
    }

    /// Each entry's expansion terms with their impacts, so that a repair can keep them without the model.
    pub fn expansions(&self) -> Result<Vec<ExpansionTerms>, Damaged> {
        let mut expansions = vec![Vec::new(); self.records()?.len()];
        for shard in &self.meta.layout.shards {
            let dictionary = self.dictionary(shard)?;
            let mut terms = dictionary.stream();
            while let Some((term, offset)) = terms.next() {
                let mut shared: Option<Arc<str>> = None;
                self.postings_at(shard, offset as usize)?.for_each(Tier::Expansion, |entry, impact| {
                    if let Some(words) = expansions.get_mut(entry) {
                        words
                            .push((shared.get_or_insert_with(|| String::from_utf8_lossy(term).into()).clone(), impact));
                    }
                });
            }
        }
        Ok(expansions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After a deliberate change, raise a version and build the sample again as `index/FORMAT.md` says.
    #[test]
    fn the_sample_of_this_format_version_is_read() {
        let path =
            format!("{}/../../index/sample-v{}.idx", env!("CARGO_MANIFEST_DIR"), super::super::blocks::FORMAT_VERSION);
        let index = Index::open(Path::new(&path)).unwrap();
        index.verify().unwrap();
        let ids: Vec<String> = index.records().unwrap().iter().map(|record| record.id.clone()).collect();
        assert_eq!(ids, ["image-resize", "tide-report", "회의록"]);
        assert_eq!(index.named("TIDE-REPORT").unwrap()[0].1.description, "Write the harbour tide report");
        for (term, tier, entry) in [("photo", Tier::Head, 0), ("gaug", Tier::Body, 1), ("회의", Tier::Head, 2)] {
            let mut found = Vec::new();
            index.postings(term).unwrap().unwrap().for_each(tier, |entry, _| found.push(entry));
            assert_eq!(found, [entry], "{term}");
        }
        assert!(index.spellings().unwrap().contains("harbour"));
    }
}
