//! Assembles an index in memory.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64;

use super::blocks::Writer;
use super::draft::{Draft, Stopped};
use super::record::{Counting, Record, Totals, records_of};
use super::{Index, Layout, Meta, Provenance, Shard, codec, invert, name_hash};
use crate::entry::{Entry, Kind};
use crate::source::Watch;
use crate::text;

pub fn build(draft: Draft) -> Result<Index, Stopped> {
    let inverted = invert::invert(&draft)?;
    let mut writer = Writer::new();
    let mut layout = Layout { watch: writer.section(|bytes| codec::encode(draft.watch, bytes)), ..Layout::default() };
    layout.names = writer.section(|bytes| bytes.extend(names(draft.records).into_iter().flat_map(u64::to_le_bytes)));
    layout.spellings = writer.section(|bytes| bytes.extend(&inverted.spellings));

    let mut offsets = vec![0];
    layout.records = writer.section(|bytes| {
        let start = bytes.len();
        for record in draft.records {
            codec::encode(&record.shortened(&draft.roots), bytes);
            offsets.push(bytes.len() - start);
        }
    });
    u32::try_from(layout.records.len()).map_err(|_| Stopped::TooLarge)?;
    layout.record_offsets =
        writer.section(|bytes| bytes.extend(offsets.iter().flat_map(|&at| (at as u32).to_le_bytes())));
    for (terms, postings) in &inverted.shards {
        let terms = writer.section(|bytes| bytes.extend(terms));
        layout.shards.push(Shard { terms, postings: writer.section(|bytes| bytes.extend(postings)) });
    }

    let meta = Meta {
        kind: draft.kind,
        entries: draft.records.len() as u32,
        totals: Totals::of(draft.kind, draft.records),
        summary: inverted.summary,
        provenance: draft.provenance,
        fixed_sizes: draft.fixed_texts.iter().map(|(text, size)| (xxh3_64(text.as_bytes()), *size)).collect(),
        roots: draft.roots,
        layout,
    };
    let meta = writer.section(|bytes| {
        bytes.extend(Index::CODE_VERSIONS);
        codec::encode(&meta, bytes);
    });
    Index::from_bytes(writer.finish(meta.start)).map_err(|_| Stopped::Unreadable)
}

/// An index of entries that have no source to watch, such as the turns of a conversation.
pub fn build_plain(kind: Kind, entries: &[Entry], counting: Counting) -> Result<Index, Stopped> {
    build(Draft {
        kind,
        entries,
        records: &records_of(entries, &[], counting, &|_| {}),
        expansions: &[],
        learned: &BTreeMap::new(),
        aliases: &BTreeMap::new(),
        roots: Vec::new(),
        watch: &Watch::default(),
        provenance: Provenance::default(),
        fixed_texts: Vec::new(),
        deadline: None,
        progress: &|_| {},
    })
}

/// The hash of each id and name above its entry's number, sorted.
fn names(records: &[Record]) -> Vec<u64> {
    let row = |name: &str, entry: usize| u64::from(name_hash(&text::fold_name(name))) << 32 | entry as u64;
    let mut rows: Vec<u64> =
        records.iter().enumerate().flat_map(|(at, record)| [row(&record.id, at), row(record.name(), at)]).collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}
