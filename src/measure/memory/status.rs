//! Where memory stands, and each criterion with its sample size and interval.

use std::path::PathBuf;

use serde::Serialize;

use crate::memory::evidence::{Check, Count, Criterion, Evidence, Origin, Tally};
use crate::memory::promotion::Gate;
use crate::score::interval::Estimate;
use crate::settings::memory::GateSettings;

pub(crate) struct Status {
    pub gate: Gate,
    /// `None` stands for the built-in samples.
    pub cases: Option<PathBuf>,
    pub evidence: Evidence,
    /// What `promote` would refuse for.
    pub lacking: Vec<String>,
    /// Logged requests that could be labelled.
    pub unlabelled: usize,
    /// Labels on the choices of another model or ranking, which do not count.
    pub outdated_labels: usize,
    pub skipped_lines: usize,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    #[serde(skip)]
    pub check: Check,
    verdict: &'static str,
    limit: f64,
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
}

pub(crate) fn share(count: Count) -> Option<Estimate> {
    Estimate::share(count.yes, count.of)
}

pub(crate) fn rows(tally: &Tally, origin: Origin, gate: &GateSettings) -> [Row; 5] {
    tally.checks(origin, gate).map(|check| {
        let estimate = match check.criterion {
            Criterion::Needed => share(tally.needed),
            Criterion::Unrelated => share(tally.unrelated),
            Criterion::Outdated => share(tally.outdated),
            Criterion::Contradicting => share(tally.contradicting),
            Criterion::Load => mean_load(&tally.loads),
        };
        Row { check, verdict: check.verdict.name(), limit: check.limit, estimate }
    })
}

fn mean_load(thousandths: &[u32]) -> Option<Estimate> {
    let mean = Estimate::mean(thousandths.iter().map(|&load| f64::from(load) / 1e3))?;
    // One request says nothing about the spread, and a load can be anything up to about two listings.
    Some(if mean.samples == 1 { Estimate { low: 0.0, high: mean.value.max(2.0), ..mean } } else { mean })
}
