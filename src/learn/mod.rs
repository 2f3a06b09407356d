//! What does use teach? Past requests become one more field of the entries that they led to.
//!
//! Nothing is adopted on trust: see [`trial`].

pub(crate) mod pairs;
mod trial;

use std::time::Duration;

use serde::Serialize;

use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::index::Index;
use crate::router::Router;
use crate::state::learned;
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Adds the pairs to those learned before, if they pass their trial.
pub(crate) fn learn(router: &Router, pairs: Vec<Pair>) -> Result<Report> {
    let _turn = take_turn(router)?;
    let (index, health) = router.sound_index()?;
    let (mut report, learned) = try_out(router, &index, pairs)?;
    report.warnings = health.warnings;
    if report.verdict == Verdict::WouldAdopt {
        learned::adopt(&router.folder, router.kind, learned)?;
        report.verdict = Verdict::Adopted;
        report.warnings.extend(router.sound_index()?.1.warnings);
        report.warnings.dedup();
    }
    Ok(report)
}

/// What [`learn`] would find, writing nothing.
pub(crate) fn preview(router: &Router, pairs: Vec<Pair>) -> Result<Report> {
    let index = router.unsaved_index()?;
    Ok(Report { warnings: index.meta().provenance.vanished.clone(), ..try_out(router, &index, pairs)?.0 })
}

/// Forgets all that was learned. Returns whether there was anything.
pub(crate) fn reset(router: &Router) -> Result<bool> {
    let _turn = take_turn(router)?;
    let forgot = learned::forget(&router.folder, router.kind)?;
    if forgot && !router.recipe.sources.is_empty() {
        // If this fails, the next route finds the index stale and says why.
        let _ = router.sound_index();
    }
    Ok(forgot)
}

fn take_turn(router: &Router) -> Result<Lock> {
    let path = router.folder.join("locks/learn");
    Lock::acquire(&path, PATIENCE)?.ok_or_else(|| Error::invalid(&path, None, "another `learn` is running; try later"))
}

fn try_out(router: &Router, index: &Index, pairs: Vec<Pair>) -> Result<(Report, learned::Requests)> {
    let known = learned::requests_by_id(&router.folder, router.kind)?;
    let given = pairs.len();
    let (uses, unknown_ids) = pairs::uses(index, pairs).map_err(|_| router.damaged())?;
    let uses = pairs::unlearned(uses, &known);
    let trial = (uses.len() >= FEWEST_REQUESTS).then(|| trial::run(router, index, &known, &uses)).transpose()?;
    let report = Report {
        kind: router.kind,
        verdict: trial.as_ref().map_or(Verdict::TooFew, Trial::verdict),
        pairs: given,
        new_pairs: uses.iter().map(|each| each.ids.len()).sum(),
        unknown_ids,
        trial,
        warnings: Vec::new(),
    };
    Ok((report, pairs::added(&known, &uses)))
}
