//! Measures new pairs before they are adopted, on requests that the measured index has not seen.
//!
//! Recall here counts shortlists alone: a full listing holds every entry, whatever was learned.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::Verdict;
use super::pairs::{self, Use};
use crate::error::Result;
use crate::index::{Damaged, Index};
use crate::metrics::interval::Estimate;
use crate::route::{self, Query};
use crate::state::learned::Requests;
use crate::store::Store;

/// One in this many requests is held back, and one in this many entries stands in for those never used.
pub(super) const ONE_IN: usize = 5;
/// Bounds the time that a long history takes.
const MOST_CHECKED: usize = 2_000;
/// Never-used entries may lose this much recall.
const TOLERATED_LOSS: f64 = 0.15;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Change {
    pub before: Estimate,
    pub after: Estimate,
}

#[derive(Debug, Serialize)]
pub(crate) struct Trial {
    /// Recall on the newest requests, with only the older ones learned.
    pub held_back: Option<Change>,
    /// Recall on the requests for some entries, with only the other entries' requests learned.
    pub never_used: Option<Change>,
}

impl Trial {
    pub(super) fn verdict(&self) -> Verdict {
        // The loss must show beyond the interval, since one request in a handful would otherwise decide.
        let is_crowded =
            |Change { before, after }| before.value - after.value > TOLERATED_LOSS && after.high < before.value;
        match self.held_back {
            None => Verdict::TooFew,
            Some(Change { before, after }) if after.value < before.value => Verdict::RecallFell,
            Some(_) if self.never_used.is_some_and(is_crowded) => Verdict::CrowdsOut,
            Some(_) => Verdict::WouldAdopt,
        }
    }
}

/// `uses` are oldest first, and `current` holds `known`.
pub(super) fn run(store: &Store, current: &Index, known: &Requests, uses: &[Use]) -> Result<Trial> {
    let registry = store.peek_at_registry()?;
    let compare = |learned: &Requests, checked: &[Use]| -> Result<Option<Change>> {
        let Some(before) = recall(store, current, checked)? else { return Ok(None) };
        let after = recall(store, &*store.trial(&registry, Some(learned), Some(current))?, checked)?;
        Ok(after.map(|after| Change { before, after }))
    };
    let (older, newest) = uses.split_at(uses.len() - uses.len().div_ceil(ONE_IN).min(MOST_CHECKED));
    let held_back = compare(&pairs::added(known, older), newest)?;

    // An entry that was never used has no requests to check, so some used ones give up theirs and stand in.
    let stand_ins = stand_ins(known, uses);
    let mut others = pairs::added(known, uses);
    others.retain(|id, _| !stand_ins.contains(id));
    let theirs = uses.iter().rev().filter(|each| each.ids.iter().all(|id| stand_ins.contains(id)));
    let never_used = compare(&others, &theirs.take(MOST_CHECKED).cloned().collect::<Vec<_>>())?;
    Ok(Trial { held_back, never_used })
}

/// A fifth of the entries that nothing has been learned for yet, picked by hash so that a run repeats.
fn stand_ins<'a>(known: &Requests, uses: &'a [Use]) -> BTreeSet<&'a String> {
    let fresh: BTreeSet<&String> =
        uses.iter().flat_map(|each| &each.ids).filter(|id| !known.contains_key(*id)).collect();
    let mut fresh: Vec<&String> = fresh.into_iter().collect();
    fresh.sort_by_key(|id| xxh3_64(id.as_bytes()));
    fresh.truncate(fresh.len().div_ceil(ONE_IN));
    fresh.into_iter().collect()
}

fn recall(store: &Store, index: &Index, uses: &[Use]) -> Result<Option<Estimate>> {
    let found = |Use { query, ids }: &Use| {
        let offers = route::choose(index, Query { text: query, ..Query::default() }, &store.settings)?.offers;
        Ok(ids.iter().map(|id| offers.iter().any(|offer| offer.record.id == *id)).collect())
    };
    let found: Result<Vec<Vec<bool>>, Damaged> = uses.par_iter().map(found).collect();
    Ok(Estimate::share_of(found?.concat()))
}
