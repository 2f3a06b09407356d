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
use crate::route::talk::Habits;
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

/// Adds the pairs to those learned before, and replaces the habits, each if it passes its trial.
pub(crate) fn learn(store: &Store, pairs: Vec<Pair>, history: Vec<Past>) -> Result<Report> {
    let _turn = take_turn(store)?;
    let (index, health) = store.ask(Need::Verified, |snapshot| snapshot.index().cloned())?;
    let (mut report, learned) = try_out(store, &index, pairs)?;
    report.warnings = health.warnings;
    // On the index as it was, which has not learned the held-back requests.
    if let Some((trial, habits)) = try_habits(store, &index, history)? {
        report.hints = Some(trial);
        if trial.is_better {
            learned::adopt_habits(&store.folder, store.kind, &habits)?;
        }
    }
    if report.verdict == Verdict::WouldAdopt {
        learned::adopt(&store.folder, store.kind, learned)?;
        report.verdict = Verdict::Adopted;
        report.warnings.extend(store.freeze(Need::Verified)?.1.warnings);
        report.warnings.dedup();
    }
    Ok(report)
}

/// What [`learn`] would find, writing nothing.
pub(crate) fn preview(store: &Store, pairs: Vec<Pair>, history: Vec<Past>) -> Result<Report> {
    let index = store.freeze(Need::Unsaved)?.0.index()?;
    let hints = try_habits(store, &index, history)?.map(|(trial, _)| trial);
    Ok(Report { hints, warnings: index.meta().provenance.vanished.clone(), ..try_out(store, &index, pairs)?.0 })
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
    Ok(hints::try_out(index, &store.settings, &history::distinct(history, store.settings.ledger.query_chars))?)
}

fn try_out(store: &Store, index: &Index, pairs: Vec<Pair>) -> Result<(Report, learned::Requests)> {
    let known = learned::requests_by_id(&store.folder, store.kind)?;
    let given = pairs.len();
    let (uses, unknown_ids) = pairs::uses(index, pairs)?;
    let uses = pairs::unlearned(uses, &known);
    let trial = (uses.len() >= FEWEST_REQUESTS).then(|| trial::run(store, index, &known, &uses)).transpose()?;
    let report = Report {
        kind: store.kind,
        verdict: trial.as_ref().map_or(Verdict::TooFew, Trial::verdict),
        pairs: given,
        new_pairs: uses.iter().map(|each| each.ids.len()).sum(),
        unknown_ids,
        trial,
        hints: None,
        warnings: Vec::new(),
    };
    Ok((report, pairs::added(&known, &uses)))
}
