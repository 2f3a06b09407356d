//! May memory go live? The comparison, the labels behind it, and the gate.
//!
//! Only [`promote`] ever makes memory live. Whatever adds evidence may end a promotion, and says so.

mod fixtures;
pub(crate) mod label;
pub(crate) mod label_file;
pub(crate) mod sheet;
pub(crate) mod status;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::files::Durability;
use crate::memory::criteria::{Evidence, Scorecard};
use crate::memory::labels;
use crate::memory::promotion::{Gate, Promotion};
use crate::source::Source;
use crate::state::requests::{self, Log};
use crate::store::Store;
use status::Status;

/// The lock is only held while real use is counted, never while cases run.
const PATIENCE: Duration = Duration::from_secs(30);
const DEMOTION_PATIENCE: Duration = Duration::from_secs(10);

/// The selector whose evidence counts. A program that gives its memories in code has settings that no command can read,
/// so where the folder has no sources it is the one that chose last.
pub(crate) fn selector(store: &Store, log: &Log) -> String {
    let latest = log.requests.iter().rev().find_map(|request| request.route.memory.as_ref());
    latest
        .filter(|_| store.recipe.sources.is_empty())
        .map_or_else(|| crate::memory::selector(store), |it| it.selector.clone())
}

/// Measures afresh, and if it `promotes`, makes memory live where the evidence lacks nothing.
///
/// `cases` must pass too, if given. `transcripts` are the events of each host whose replies were read.
pub(crate) fn review(store: &Store, cases: Option<&Path>, transcripts: &[Log], promotes: bool) -> Result<Status> {
    let (folder, thresholds) = (&store.folder, &store.settings.memory.gate);
    let standing_on = |gate: &Gate| gate.promotion.as_ref().and_then(|_| gate.cases.clone());
    let before = Gate::read(folder)?;
    let cases: Option<PathBuf> = cases.map(|path| Source::new(path).path).or_else(|| standing_on(&before));
    let (fixtures, warnings) = cases.as_ref().map(|it| fixtures::measure(store, it)).transpose()?.unwrap_or_default();

    let weigh = |gate: &mut Gate| {
        let (log, labels) = (requests::read(folder)?, labels::read(folder)?);
        let selector = selector(store, &log);
        let add = |sum: Scorecard, log| sum.with_real_use(log, &[], &selector, thresholds);
        let (transcripts, is_read) = (transcripts.iter().fold(Scorecard::default(), add), !transcripts.is_empty());
        let mut evidence = Evidence { fixtures: fixtures.clone(), transcripts, ..Evidence::default() };
        let same_cases = standing_on(gate) == cases;
        let promotion = gate.promotion.as_mut().filter(|promotion| promotion.selector == selector);
        promotion.iter().filter(|_| !is_read).for_each(|it| evidence.transcripts = it.evidence.transcripts.clone());
        evidence.recount(&log, &labels, &selector, thresholds);
        if let Some(promotion) = promotion {
            // Trying other cases is a question, and must not change the grounds of a promotion.
            let fixtures = if same_cases { &fixtures } else { &promotion.evidence.fixtures }.clone();
            promotion.evidence = Evidence { fixtures, ..evidence.clone() };
        }
        crate::memory::settle(store, &selector, gate);
        let lacking = evidence.lacking(thresholds);
        if promotes && lacking.is_empty() {
            let promotion = Promotion { time_ms: now_ms(), selector: selector.clone(), evidence: evidence.clone() };
            *gate = Gate { cases: cases.clone(), promotion: Some(promotion), demotion: None };
        }
        gate.demotion.iter_mut().for_each(|demotion| demotion.acknowledged = true);
        Ok(Status {
            gate: gate.clone(),
            cases: cases.clone(),
            priced: status::price(&log, &selector, store.settings.price),
            evidence,
            lacking,
            unlabelled: label::pending(&log, &labels, &selector).count(),
            outdated_labels: labels.iter().filter(|label| label.turn.selector != selector).count(),
            skipped_lines: log.skipped_lines,
            warnings: warnings.clone(),
        })
    };
    if !promotes && before.promotion.is_none() && before.demotion.as_ref().is_none_or(|demotion| demotion.acknowledged)
    {
        return weigh(&mut before.clone());
    }
    match crate::memory::change_gate(folder, PATIENCE, Durability::Synced, weigh) {
        // A folder that cannot be written can still be asked.
        Err(error @ Error::Write { .. }) if !promotes => {
            let mut status = weigh(&mut before.clone())?;
            status.warnings.push(error.to_string());
            Ok(status)
        }
        outcome => outcome,
    }
}

/// Puts memory back in shadow, whatever state its files are in. Returns whether it may have been live.
pub(crate) fn demote(folder: &Path) -> Result<bool> {
    // A stuck process must not be able to keep memory live.
    let _lock = folder.is_dir().then(|| Gate::lock(folder, DEMOTION_PATIENCE));
    if Gate::read(folder).is_ok_and(|gate| gate.promotion.is_none()) {
        return Ok(false);
    }
    let mut gate = Gate::default();
    gate.demote("`memory demote`".to_owned(), true);
    gate.write(folder, Durability::Synced).or_else(|error| Gate::remove(folder).map_err(|_| error))?;
    Ok(true)
}
