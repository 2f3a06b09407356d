//! May memory go live? The comparison, the labels behind it, and the gate.
//!
//! Only [`promote`] ever makes memory live. Whatever adds evidence may end a promotion, and says so.

mod fixtures;
pub(crate) mod label;
pub(crate) mod label_file;
mod samples;
pub(crate) mod sheet;
pub(crate) mod status;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::files::Durability;
use crate::memory::evidence::{Evidence, Tally};
use crate::memory::labels;
use crate::memory::promotion::{Gate, Promotion};
use crate::source::Source;
use crate::state::requests;
use crate::store::Store;
use status::Status;

/// The lock is only held while real use is counted, never while fixtures run.
const PATIENCE: Duration = Duration::from_secs(30);
const DEMOTION_PATIENCE: Duration = Duration::from_secs(10);

/// Measures afresh. `cases` replaces the built-in fixtures with cases about the user's own memories.
pub(crate) fn status(store: &Store, cases: Option<&Path>) -> Result<Status> {
    review(store, cases, false)
}

/// Makes memory live if the evidence lacks nothing. The status says which way it went.
pub(crate) fn promote(store: &Store, cases: Option<&Path>) -> Result<Status> {
    review(store, cases, true)
}

fn review(store: &Store, cases: Option<&Path>, promotes: bool) -> Result<Status> {
    let (folder, selector, thresholds) = (&store.folder, crate::memory::selector(store), &store.settings.memory.gate);
    let standing_on = |gate: &Gate| gate.promotion.as_ref().and_then(|_| gate.cases.clone());
    let before = Gate::read(folder)?;
    let cases: Option<PathBuf> = cases.map(|path| Source::new(path).path).or_else(|| standing_on(&before));
    let (fixtures, warnings) = fixtures::measure(store, cases.as_deref())?;

    let weigh = |gate: &mut Gate| {
        let (log, labels) = (requests::read(folder)?, labels::read(folder)?);
        let real_use = Tally::of_real_use(&log, &labels, &selector, thresholds);
        let evidence = Evidence { fixtures: fixtures.clone(), real_use };
        let same_cases = standing_on(gate) == cases;
        if let Some(promotion) = gate.promotion.as_mut().filter(|promotion| promotion.selector == selector) {
            promotion.evidence.real_use = evidence.real_use.clone();
            // Trying other cases is a question, and must not change the grounds of a promotion.
            if same_cases {
                promotion.evidence.fixtures = fixtures.clone();
            }
        }
        crate::memory::settle(store, gate);
        let lacking = evidence.lacking(thresholds);
        if promotes && lacking.is_empty() {
            let promotion = Promotion { time_ms: now_ms(), selector: selector.clone(), evidence: evidence.clone() };
            *gate = Gate { cases: cases.clone(), promotion: Some(promotion), demotion: None };
        }
        gate.demotion.iter_mut().for_each(|demotion| demotion.acknowledged = true);
        Ok(Status {
            gate: gate.clone(),
            cases: cases.clone(),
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
