//! From entries to term dictionaries and posting lists, on every core. The result does not depend on their number.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use super::count::{Counts, Vocabulary};
use super::draft::{Draft, Stopped};
use super::postings::{self, Posting, Tier};
use super::weigh::Summary;
use super::{SHARDS, shard_of};
use crate::progress::Progress;

/// Fewer entries are not worth another thread's vocabulary.
const SMALLEST_PART: usize = 64;
/// A word that many bodies hold tells little and takes the most room and time, so it keeps only its strongest body
/// postings: this many, or this share of the entries.
const BODY_POSTINGS: f32 = 160.0;
const BODY_POSTINGS_SHARE: f32 = 0.0125;

pub(super) struct Inverted {
    pub summary: Summary,
    pub spellings: Vec<u8>,
    /// A term dictionary and its postings.
    pub shards: Vec<(Vec<u8>, Vec<u8>)>,
}

/// A run of entries that one thread counted.
struct Part {
    first_entry: usize,
    vocabulary: Vocabulary,
    counts: Vec<Counts>,
}

/// The postings of a part, grouped by term number.
struct Lists {
    starts: Vec<usize>,
    postings: Vec<Posting>,
}

pub(super) fn invert(draft: &Draft) -> Result<Inverted, Stopped> {
    let total = draft.entries.len();
    let part_size = total.div_ceil(rayon::current_num_threads()).max(SMALLEST_PART);
    let done = AtomicUsize::new(0);
    let count_part = |first_entry: usize| {
        let mut part = Part { first_entry, vocabulary: Vocabulary::default(), counts: Vec::new() };
        for at in first_entry..total.min(first_entry + part_size) {
            // A manual-only entry gets no postings: only its name finds it.
            let counts = (!draft.entries[at].manual).then(|| part.vocabulary.count(draft, at));
            part.counts.push(counts.unwrap_or_default());
            (draft.progress)(Progress { stage: "indexing", done: done.fetch_add(1, Ordering::Relaxed) + 1, total });
            if draft.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Err(Stopped::OutOfTime);
            }
        }
        Ok(part)
    };
    let parts: Vec<Part> = (0..total).into_par_iter().step_by(part_size).map(count_part).collect::<Result<_, _>>()?;
    let summary = Summary::of(draft.entries, parts.iter().flat_map(|part| &part.counts));
    let lists: Vec<Lists> = parts.par_iter().map(|part| lists_of(part, draft, &summary)).collect();

    let mut terms: Vec<Vec<(&str, usize, u32)>> = vec![Vec::new(); SHARDS];
    for (part_number, part) in parts.iter().enumerate() {
        for (term, &number) in &part.vocabulary.terms {
            terms[shard_of(term)].push((term, part_number, number));
        }
    }
    let most_bodies = (total as f32 * BODY_POSTINGS_SHARE).max(BODY_POSTINGS) as usize;
    let shards =
        terms.into_par_iter().map(|terms| write_shard(terms, &lists, most_bodies)).collect::<Result<_, _>>()?;
    let mut spellings: Vec<&str> = parts.iter().flat_map(|part| part.vocabulary.spellings()).collect();
    spellings.sort_unstable();
    spellings.dedup();
    let spellings = fst::Set::from_iter(spellings)?.into_fst().into_inner();
    Ok(Inverted { summary, spellings, shards })
}

fn lists_of(part: &Part, draft: &Draft, summary: &Summary) -> Lists {
    let mut unsorted = Vec::with_capacity(part.counts.iter().map(|counts| counts.terms.len()).sum());
    let mut starts = vec![0; part.vocabulary.terms.len() + 1];
    for (at, counts) in part.counts.iter().enumerate() {
        let entry = (part.first_entry + at) as u32;
        summary.weigh(draft.kind, counts, &mut |term, tier, impact| {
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

fn write_shard(
    mut terms: Vec<(&str, usize, u32)>,
    lists: &[Lists],
    most_bodies: usize,
) -> Result<(Vec<u8>, Vec<u8>), Stopped> {
    terms.sort_unstable();
    let mut dictionary = fst::MapBuilder::memory();
    let (mut bytes, mut merged, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
    for same_term in terms.chunk_by(|a, b| a.0 == b.0) {
        merged.clear();
        for &(_, part, number) in same_term {
            let Lists { starts, postings } = &lists[part];
            merged.extend_from_slice(&postings[starts[number as usize]..starts[number as usize + 1]]);
        }
        if !merged.is_empty() {
            dictionary.insert(same_term[0].0, bytes.len() as u64)?;
            let pruned = postings::prune(&mut merged, most_bodies);
            postings::encode(&merged, pruned, &mut bytes, &mut scratch);
        }
    }
    bytes.extend([0; postings::SLACK]);
    Ok((dictionary.into_inner()?, bytes))
}
