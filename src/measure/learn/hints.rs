//! Adapts hints to one user: the words that are ordinary in their talk, and the hints that they follow or ignore.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::history::Past;
use super::trial::ONE_IN;
use crate::index::{Damaged, Index};
use crate::route::background_terms::{BackgroundTerms, Habits, PER};
use crate::route::{self, Query, Via};
use crate::settings::Settings;

/// Of requests that led to a load, and of the others. With no load at all, silence would always seem best.
const FEWEST: [usize; 2] = [2, 10];
/// A word of fewer requests is a detail of some task, and is not stored.
const FEWEST_HOLDERS: f32 = 3.0;
/// Rates are taken as if this many more requests had lacked the word, so that a short history moves them little.
const UNSEEN_REQUESTS: f32 = 200.0;
/// In log odds. An entry that was always ignored can still be hinted for a plain request.
const MOST_LEAN: f32 = 4.0;
const LEAST_LEAN: f32 = 0.3;

/// What the held-back requests would have been given.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct HintCounts {
    /// Hints that hold an entry which was then loaded, and the others.
    pub followed: usize,
    pub ignored: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct HintTrial {
    pub held_back: usize,
    /// With hints as shipped, and with the habits of the older requests.
    pub before: HintCounts,
    pub after: HintCounts,
    pub is_better: bool,
}

/// The best entry for a past request, were it hinted however unsure.
struct Hinted {
    first: String,
    confidence: f32,
    is_followed: bool,
}

/// The trial, and the habits of the whole `history`, which is oldest first. `None` if that is too short.
pub(super) fn try_out(
    index: &Index,
    settings: &Settings,
    history: &[Past],
) -> Result<Option<(HintTrial, Habits)>, Damaged> {
    let (needy, needless): (Vec<&Past>, Vec<&Past>) = history.iter().partition(|past| !past.loaded.is_empty());
    if needy.len() < FEWEST[0] || needless.len() < FEWEST[1] {
        return Ok(None);
    }
    // Loads are rare, so a fifth of each sort is held back.
    let [needy, needless] = [&needy, &needless].map(|all| all.split_at(all.len() - all.len().div_ceil(ONE_IN)));
    let (older, newest) = ([needy.0, needless.0].concat(), [needy.1, needless.1].concat());
    let tally = |habits: &Habits| {
        let mut hints = hinted(index, settings, &newest, habits)?;
        hints.retain(|hint| hint.confidence >= settings.hint.min_confidence);
        let followed = hints.iter().filter(|hint| hint.is_followed).count();
        Ok::<_, Damaged>(HintCounts { followed, ignored: hints.len() - followed })
    };
    let (before, after) = (tally(&Habits::default())?, tally(&habits_of(index, settings, &older)?)?);
    let is_no_worse = after.followed >= before.followed && after.ignored <= before.ignored;
    let is_better = is_no_worse && (after.followed > before.followed || after.ignored < before.ignored);
    let trial = HintTrial { held_back: newest.len(), before, after, is_better };
    Ok(Some((trial, habits_of(index, settings, &[older, newest].concat())?)))
}

fn habits_of(index: &Index, settings: &Settings, history: &[&Past]) -> Result<Habits, Damaged> {
    let mut habits = Habits { rates: ordinary_words(index, history)?, ..Habits::default() };
    // One Newton step for each entry's own bias, from a prior of 0 with unit variance.
    let mut sums: BTreeMap<String, (f32, f32)> = BTreeMap::new();
    for Hinted { first, confidence, is_followed } in hinted(index, settings, history, &habits)? {
        let (surprise, variance) = sums.entry(first).or_insert((0.0, 1.0));
        *surprise += f32::from(is_followed) - confidence;
        *variance += confidence * (1.0 - confidence);
    }
    let leans = sums.into_iter().map(|(id, (surprise, variance))| (id, surprise / variance));
    let leans = leans.filter(|(_, lean)| lean.abs() >= LEAST_LEAN);
    habits.leans = leans.map(|(id, lean)| (id, lean.clamp(-MOST_LEAN, MOST_LEAN))).collect();
    Ok(habits)
}

/// The words that are more frequent in requests without a load than in those with one.
fn ordinary_words(index: &Index, history: &[&Past]) -> Result<BTreeMap<String, f32>, Damaged> {
    let (mut holders, mut totals) = (BTreeMap::<String, [f32; 2]>::new(), [0.0; 2]);
    for past in history {
        let sort = usize::from(!past.loaded.is_empty());
        totals[sort] += 1.0;
        route::terms_of(index, &past.query)?.into_iter().for_each(|term| holders.entry(term).or_default()[sort] += 1.0);
    }
    holders.retain(|_, [needless, needy]| *needless >= FEWEST_HOLDERS && *needless * totals[1] > *needy * totals[0]);
    Ok(holders.into_iter().map(|(term, [count, _])| (term, PER * count / (totals[0] + UNSEEN_REQUESTS))).collect())
}

/// Leaves out the requests that say nothing about the model: those that name an entry, or match one that was at hand.
fn hinted(index: &Index, settings: &Settings, history: &[&Past], habits: &Habits) -> Result<Vec<Hinted>, Damaged> {
    let (mut eager, table) = (settings.clone(), habits.table());
    eager.hint.min_confidence = 0.0;
    let hint = |past: &&Past| {
        let background = BackgroundTerms { habits: &table, ..BackgroundTerms::default() };
        let choice =
            route::choose(index, Query { text: &past.query, as_hint: true, background, ..Query::default() }, &eager)?;
        let holds = |ids: &[String]| {
            choice.records().any(|record| ids.iter().any(|id| *id == record.id || id == record.name()))
        };
        let is_followed = holds(&past.loaded);
        let first = choice.offers.first().filter(|offer| offer.candidate.via == Via::Match);
        let first = first.filter(|_| is_followed || !holds(&past.at_hand));
        Ok(first.map(|offer| Hinted { first: offer.record.id.clone(), confidence: choice.confidence, is_followed }))
    };
    history.par_iter().map(hint).filter_map(Result::transpose).collect()
}
