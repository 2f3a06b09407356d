//! What does use teach? Past requests become one more field of the entries that they led to,
//! and show which hints this user has no use for.
//!
//! Nothing is adopted on trust: see [`trial`] and [`hints`].

mod hints;
pub(crate) mod history;
pub(crate) mod pairs;
mod trial;

use std::time::Duration;

use serde::Serialize;

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::index::Index;
use crate::route::background_terms::Habits;
use crate::state::learned;
use crate::store::{Need, Store};
pub(crate) use hints::HintTrial;
pub(crate) use history::Past;
pub(crate) use pairs::Pair;
pub(crate) use trial::{Change, Trial};

/// One to learn from, and one to check that on.
const FEWEST_REQUESTS: usize = 2;
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Adopted,
    /// It passed a dry run.
    WouldAdopt,
    TooFew,
    RecallFell,
    CrowdsOut,
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub kind: Kind,
    pub verdict: Verdict,
    pub pairs: usize,
    /// Distinct pairs that were not learned before.
    pub new_pairs: usize,
    /// Ids that the registry does not hold. Their pairs are left out.
    pub unknown_ids: Vec<String>,
    #[serde(flatten)]
    pub trial: Option<Trial>,
    /// Judged and adopted apart from the pairs. Absent when the history is too short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hints: Option<HintTrial>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Adds the pairs to those learned before, and replaces the habits, each if it passes its trial. A dry run writes nothing.
pub(crate) fn learn(store: &Store, pairs: Vec<Pair>, history: Vec<Past>, is_dry_run: bool) -> Result<Report> {
    let _turn = (!is_dry_run).then(|| take_turn(store)).transpose()?;
    let need = if is_dry_run { Need::Unsaved } else { Need::Verified };
    let (index, health) = store.ask(need, |snapshot| snapshot.index().cloned())?;

    let (known, given) = (learned::requests_by_id(&store.folder, store.kind)?, pairs.len());
    let (uses, unknown_ids) = pairs::uses(&index, &store.redactor(), pairs)?;
    let uses = pairs::unlearned(uses, &known);
    let trial = (uses.len() >= FEWEST_REQUESTS).then(|| trial::run(store, &index, &known, &uses)).transpose()?;
    // On the index as it was, which has not learned the held-back requests.
    let (hints, habits) = try_habits(store, &index, history)?.unzip();
    if let Some(habits) = habits.filter(|_| !is_dry_run && hints.is_some_and(|trial| trial.is_better)) {
        learned::adopt_habits(&store.folder, store.kind, &habits)?;
    }

    let (mut verdict, mut warnings) = (trial.as_ref().map_or(Verdict::TooFew, Trial::verdict), health.warnings);
    if verdict == Verdict::WouldAdopt && !is_dry_run {
        learned::adopt(&store.folder, store.kind, pairs::added(&known, &uses))?;
        verdict = Verdict::Adopted;
        warnings.extend(store.freeze(Need::Verified)?.1.warnings);
        warnings.dedup();
    }
    let new_pairs = uses.iter().map(|each| each.ids.len()).sum();
    Ok(Report { kind: store.kind, verdict, pairs: given, new_pairs, unknown_ids, trial, hints, warnings })
}

/// Forgets all that was learned. Returns whether there was anything.
pub(crate) fn reset(store: &Store) -> Result<bool> {
    let _turn = take_turn(store)?;
    let forgot = learned::forget(&store.folder, store.kind)?;
    if forgot && !store.recipe.sources.is_empty() {
        // If this fails, the next route finds the index stale and says why.
        let _ = store.index();
    }
    Ok(forgot)
}

fn take_turn(store: &Store) -> Result<Lock> {
    let path = store.folder.join("locks/learn");
    Lock::acquire(&path, PATIENCE)?.ok_or_else(|| Error::invalid(&path, None, "another `learn` is running; try later"))
}

/// Memories get no hints. What is learned is stored, so it rests on no more of a request than the ledger may hold.
fn try_habits(store: &Store, index: &Index, history: Vec<Past>) -> Result<Option<(HintTrial, Habits)>> {
    if store.kind == Kind::Memory {
        return Ok(None);
    }
    let history = history::distinct(history, &store.redactor(), store.settings.ledger.query_chars);
    Ok(hints::try_out(index, &store.settings, &history)?)
}
