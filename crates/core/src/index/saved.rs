//! The bytes of one build.

use std::ops::Range;

use serde::de::DeserializeOwned;

use super::blocks::{Blocks, Bytes};
use super::count::Footprint;
use super::dictionary::{self, Key};
use super::postings::Postings;
use super::weigh::WEIGHING_VERSION;
use super::{Damaged, Meta, Record, Unusable, codec};
use crate::text::CHAIN_VERSION;

pub(super) struct Saved {
    pub blocks: Blocks,
    pub meta: Meta,
}

impl Saved {
    /// Opens the meta section, because these decide its shape and the meaning of every term and impact.
    pub const CODE_VERSIONS: [u8; 2] = [CHAIN_VERSION as u8, WEIGHING_VERSION as u8];

    pub fn open(bytes: Bytes) -> Result<Saved, Unusable> {
        let blocks = Blocks::open(bytes)?;
        let meta = codec::decode(blocks.meta()?.strip_prefix(&Saved::CODE_VERSIONS).ok_or(Unusable::Stale)?)?;
        Ok(Saved { blocks, meta })
    }

    fn number<const N: usize>(&self, section: &Range<usize>, at: usize) -> Result<[u8; N], Damaged> {
        self.blocks.part(section, at.saturating_mul(N), N)?.try_into().map_err(|_| Damaged)
    }

    pub fn decoded<T: DeserializeOwned>(&self, section: &Range<usize>) -> Result<T, Damaged> {
        codec::decode(self.blocks.read(section.clone())?)
    }

    /// A record, and then its footprint. Each starts with the id.
    fn record_bytes(&self, entry: usize) -> Result<&[u8], Damaged> {
        let offset = |at| self.number(&self.meta.layout.record_offsets, at).map(|n| u32::from_le_bytes(n) as usize);
        let (start, end) = (offset(entry)?, offset(entry + 1)?);
        self.blocks.part(&self.meta.layout.records, start, end.checked_sub(start).ok_or(Damaged)?)
    }

    pub fn id(&self, entry: usize) -> Result<String, Damaged> {
        codec::decode(self.record_bytes(entry)?)
    }

    pub fn record(&self, entry: usize) -> Result<Record, Damaged> {
        codec::decode(self.record_bytes(entry)?).map(|record: Record| record.restore(&self.meta.roots))
    }

    pub fn footprint(&self, entry: usize) -> Result<Footprint, Damaged> {
        codec::decode(self.record_bytes(entry)?).map(|(_, footprint): (Record, Footprint)| footprint)
    }

    /// The entries that have a row with this hash among the names, and that `fits` accepts.
    pub fn find(&self, hash: u32, fits: impl Fn(&Record) -> bool) -> Result<Vec<(usize, Record)>, Damaged> {
        let (names, hash) = (&self.meta.layout.names, u64::from(hash));
        let row = |at| self.number(names, at).map(u64::from_le_bytes);
        let (mut low, mut high) = (0, names.len() / 8);
        while low < high {
            let middle = low.midpoint(high);
            if row(middle)? >> 32 < hash { low = middle + 1 } else { high = middle }
        }
        let mut found = Vec::new();
        while low < names.len() / 8 && row(low)? >> 32 == hash {
            let entry = row(low)? as u32 as usize;
            found.extend(Some((entry, self.record(entry)?)).filter(|(_, record)| fits(record)));
            low += 1;
        }
        Ok(found)
    }

    pub fn postings(&self, key: Key) -> Result<Option<Postings<'_>>, Damaged> {
        dictionary::look_up(&self.blocks, self.meta.layout.shards.get(key.shard()).ok_or(Damaged)?, key)
    }

    pub fn spellings(&self) -> Result<fst::Set<&[u8]>, Damaged> {
        fst::Set::new(self.blocks.read(self.meta.layout.spellings.clone())?).map_err(|_| Damaged)
    }
}
