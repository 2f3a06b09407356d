//! Assembles an index in memory.

use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64;

use super::blocks::Writer;
use super::draft::{Draft, Patching, Stopped};
use super::patch::Patch;
use super::record::{Counting, Record, Totals, records_of};
use super::saved::Saved;
use super::weigh::Summary;
use super::{Damaged, Index, Layout, Meta, Provenance, codec, dictionary, invert, name_hash, path_hash};
use crate::entry::{Entry, Kind};
use crate::source::Watch;
use crate::text;

pub fn build(draft: Draft) -> Result<Index, Stopped> {
    build_among(draft, Summary::default())
}

/// `saved` without the entries `removed`, and with the draft's, whose watch list and provenance are of the whole.
pub fn patch(saved: Index, mut removed: Vec<usize>, draft: Draft) -> Result<Index, Damaged> {
    removed.sort_unstable();
    let (saved, watch) = (saved.saved, draft.watch.clone());
    let footprints = removed.iter().map(|&entry| saved.footprint(entry)).collect::<Result<Vec<_>, _>>()?;
    let records = removed.iter().map(|&entry| saved.record(entry)).collect::<Result<Vec<_>, _>>()?;
    let others = saved.meta.summary.changed(&[], &footprints);
    let added = build_among(Draft { watch: &Watch::default(), ..draft }, others).map_err(|_| Damaged)?.saved;

    let (before, mut meta) = (&saved.meta, added.meta.clone());
    meta.entries += before.entries.saturating_sub(removed.len() as u32);
    meta.totals = before.totals.changed(meta.totals, Totals::of(meta.kind, &records));
    let usual_lengths = |meta: &Meta| meta.summary.usual_lengths(meta.kind, meta.patching);
    let weighs_alike = usual_lengths(&meta) == usual_lengths(before);
    let is_exact = weighs_alike && Patching::of(meta.kind, meta.entries as usize, &watch) == Patching::Exact;
    meta.patching = if is_exact { before.patching } else { Patching::Rough };
    meta.provenance.provisional |= meta.patching != Patching::Exact;
    let patch = Patch::new(&saved, removed, added, meta, watch)?;
    Ok(Index::new(saved, Some(patch)))
}

fn build_among(draft: Draft, others: Summary) -> Result<Index, Stopped> {
    let inverted = invert::invert(&draft, others)?;
    let mut writer = Writer::new();
    let mut layout = Layout { watch: writer.section(|bytes| codec::encode(draft.watch, bytes)), ..Layout::default() };
    layout.names = writer.section(|bytes| bytes.extend(names(&draft).into_iter().flat_map(u64::to_le_bytes)));
    layout.spellings = writer.section(|bytes| bytes.extend(&inverted.spellings));

    let mut offsets = vec![0];
    layout.records = writer.section(|bytes| {
        let start = bytes.len();
        for (record, footprint) in draft.records.iter().zip(&inverted.footprints) {
            codec::encode(&(record.shortened(&draft.roots), footprint), bytes);
            offsets.push(bytes.len() - start);
        }
    });
    u32::try_from(layout.records.len()).map_err(|_| Stopped::TooLarge)?;
    layout.record_offsets =
        writer.section(|bytes| bytes.extend(offsets.iter().flat_map(|&at| (at as u32).to_le_bytes())));
    let expansion_terms: BTreeSet<&str> = draft.expansions.iter().flatten().map(|(term, _)| &**term).collect();
    layout.expansion_terms = writer.section(|bytes| codec::encode(&expansion_terms, bytes));
    for shard in &inverted.shards {
        layout.shards.push((writer.section(|bytes| bytes.extend(shard)), dictionary::buckets_of(shard)));
    }

    let meta = Meta {
        kind: draft.kind,
        entries: draft.records.len() as u32,
        totals: Totals::of(draft.kind, draft.records),
        summary: inverted.summary,
        provenance: draft.provenance,
        patching: draft.patching,
        fixed_sizes: draft.fixed_texts.iter().map(|(text, size)| (xxh3_64(text.as_bytes()), *size)).collect(),
        roots: draft.roots,
        layout,
    };
    let meta = writer.section(|bytes| {
        bytes.extend(Saved::CODE_VERSIONS);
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
        patching: Patching::Never,
        fixed_texts: Vec::new(),
        deadline: None,
        progress: &|_| {},
    })
}

/// The hash of each id and name, and for a patch of each file, above its entry's number; sorted.
fn names(draft: &Draft) -> Vec<u64> {
    let hashes = |record: &Record| {
        let file = (draft.patching != Patching::Never).then(|| path_hash(&record.path));
        [&record.id, record.name()].map(|name| name_hash(&text::fold_name(name))).into_iter().chain(file)
    };
    let rows = (0..).zip(draft.records).flat_map(|(at, record)| hashes(record).map(move |it| u64::from(it) << 32 | at));
    let mut rows: Vec<u64> = rows.collect();
    rows.sort_unstable();
    rows.dedup();
    rows
}
