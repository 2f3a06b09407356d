//! From entries to term dictionaries and posting lists, on every core. The result does not depend on their number.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use super::count::{Counts, Footprint, Vocabulary};
use super::dictionary::{self, Key, SHARDS};
use super::draft::{Draft, Patching, Stopped};
use super::postings::{self, Posting, Tier};
use super::weigh::Summary;
use crate::progress::Progress;

/// Fewer entries are not worth another thread's vocabulary.
const SMALLEST_PART: usize = 64;

pub(super) struct Inverted {
    pub summary: Summary,
    pub spellings: Vec<u8>,
    pub footprints: Vec<Footprint>,
    pub shards: Vec<Vec<u8>>,
}

/// The entries that one thread counted, each with its number, in their order.
#[derive(Default)]
struct Part {
    vocabulary: Vocabulary,
    counts: Vec<(usize, Counts)>,
}

/// The postings of a part, grouped by term number.
struct Lists {
    starts: Vec<usize>,
    postings: Vec<Posting>,
}

/// `others` sums up the entries beside the draft's, of which a patch has many.
pub(super) fn invert(draft: &Draft, others: Summary) -> Result<Inverted, Stopped> {
    let total = draft.entries.len();
    let is_small = total <= SMALLEST_PART;
    let next = AtomicUsize::new(0);
    // Entries differ too much in length and script for equal shares to end together.
    let count_part = |_| {
        let mut part = Part::default();
        while let Some(at) = Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < total) {
            let counts = (!draft.entries[at].manual).then(|| part.vocabulary.count(draft, at));
            part.counts.push((at, counts.unwrap_or_default()));
            (draft.progress)(Progress { stage: "indexing", done: at + 1, total });
            if draft.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(Stopped::OutOfTime);
            }
        }
        Ok(part)
    };
    let threads = if is_small { 1 } else { rayon::current_num_threads().min(total / SMALLEST_PART) };
    let parts: Vec<Part> = map_all(vec![(); threads], is_small, count_part).into_iter().collect::<Result<_, _>>()?;
    let mut footprints = vec![Footprint::default(); total];
    parts.iter().flat_map(|part| &part.counts).for_each(|(at, counts)| footprints[*at] = counts.footprint);
    let summary = others.changed(&footprints, &[]);
    let lists = map_all(parts.iter().collect(), is_small, |part| lists_of(part, draft, &summary));

    let mut terms: Vec<Vec<(Key, u32, u32)>> = vec![Vec::new(); SHARDS];
    for (part_number, part) in (0..).zip(&parts) {
        for (&key, &number) in &part.vocabulary.numbers {
            terms[key.shard()].push((key, part_number, number));
        }
    }
    let shards = map_all(terms, is_small, |terms| write_shard(terms, &lists, draft));
    let shards = shards.into_iter().collect::<Option<_>>().ok_or(Stopped::TooLarge)?;
    let mut spellings: Vec<&str> = parts.iter().flat_map(|part| &part.vocabulary.spellings).map(|it| &**it).collect();
    spellings.sort_unstable();
    spellings.dedup();
    let spellings = fst::Set::from_iter(spellings)?.into_fst().into_inner();
    Ok(Inverted { summary, spellings, footprints, shards })
}

/// Starting threads would take longer than a small job.
fn map_all<T: Send, U: Send>(items: Vec<T>, is_small: bool, work: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if is_small { items.into_iter().map(work).collect() } else { items.into_par_iter().map(work).collect() }
}

fn lists_of(part: &Part, draft: &Draft, summary: &Summary) -> Lists {
    let mut unsorted = Vec::with_capacity(part.counts.iter().map(|(_, counts)| counts.terms.len()).sum());
    let mut starts = vec![0; part.vocabulary.numbers.len() + 1];
    for (at, counts) in &part.counts {
        let entry = *at as u32;
        summary.weigh(draft.kind, draft.patching, counts, &mut |term, tier, impact| {
            starts[term as usize + 1] += 1;
            unsorted.push((term, Posting { entry, tier, impact }));
        });
    }
    (1..starts.len()).for_each(|term| starts[term] += starts[term - 1]);
    let mut next = starts.clone();
    let mut postings = vec![Posting { entry: 0, tier: Tier::Head, impact: 0 }; unsorted.len()];
    for (term, posting) in unsorted {
        postings[next[term as usize]] = posting;
        next[term as usize] += 1;
    }
    Lists { starts, postings }
}

fn write_shard(mut terms: Vec<(Key, u32, u32)>, lists: &[Lists], draft: &Draft) -> Option<Vec<u8>> {
    terms.sort_unstable();
    let most_bodies = postings::most_bodies(draft.entries.len());
    let (mut places, mut bytes, mut merged) = (Vec::new(), Vec::new(), Vec::new());
    for same_term in terms.chunk_by(|a, b| a.0 == b.0) {
        merged.clear();
        for &(_, part, number) in same_term {
            let Lists { starts, postings } = &lists[part as usize];
            merged.extend_from_slice(&postings[starts[number as usize]..starts[number as usize + 1]]);
        }
        if !merged.is_empty() {
            let (start, mut weak) = (bytes.len(), postings::prune(&mut merged, most_bodies));
            merged.sort_by_key(|posting| posting.entry);
            let counted = if draft.patching == Patching::Exact { 0 } else { weak.drain(..).count() };
            weak.sort_by_key(|posting| posting.entry);
            postings::encode(&merged, &weak, counted, &mut bytes);
            places.push((same_term[0].0, start..bytes.len()));
        }
    }
    dictionary::write(&places, &bytes)
}
