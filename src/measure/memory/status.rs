//! Where memory stands, and each criterion with its sample size and interval.

use std::path::PathBuf;

use serde::Serialize;

use crate::cost::{Charge, Priced, PromptCache};
use crate::memory::criteria::{Check, Count, Criterion, Evidence, Scorecard};
use crate::memory::promotion::Gate;
use crate::metrics::interval::Estimate;
use crate::present::Form;
use crate::settings::memory::GateSettings;
use crate::settings::price::Prices;
use crate::state::ledger::Standing;
use crate::state::requests::Log;

pub(crate) struct Status {
    pub gate: Gate,
    pub cases: Option<PathBuf>,
    pub evidence: Evidence,
    /// `None` without requests from outside a host.
    pub priced: Option<Priced>,
    /// What `promote` would refuse for.
    pub lacking: Vec<String>,
    /// Logged requests that could be labelled.
    pub unlabelled: usize,
    /// Labels on the choices of another selector, which do not count.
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

/// What the logged requests cost with this selector live, beside sending every memory. A host sends its own either way.
pub(super) fn price(log: &Log, selector: &str, prices: Prices) -> Option<Priced> {
    let (mut cache, mut sum) = (PromptCache::new(prices), None);
    for request in log.requests.iter().filter(|request| request.route.host.is_none()) {
        let Some(turn) = request.route.memory.as_ref().filter(|turn| turn.selector == selector) else { continue };
        let mut live = request.clone();
        (live.route.reason, live.route.catalogue) =
            (None, turn.catalogue.map(|size| Standing { form: Form::Groups, size }));
        *sum.get_or_insert_default() += cache.price(&live, Charge::if_live(&live));
    }
    sum
}

pub(crate) fn share(count: Count) -> Option<Estimate> {
    Estimate::share(count.yes, count.of)
}

pub(crate) fn rows(scorecard: &Scorecard, gate: &GateSettings) -> [Row; 4] {
    scorecard.checks(gate).map(|check| {
        let estimate = match check.criterion {
            Criterion::Needed => share(scorecard.needed),
            Criterion::Unrelated => share(scorecard.unrelated),
            Criterion::Outdated => share(scorecard.outdated),
            Criterion::Load => mean_load(&scorecard.loads),
        };
        Row { check, verdict: check.verdict.name(), limit: check.limit, estimate }
    })
}

fn mean_load(thousandths: &[u32]) -> Option<Estimate> {
    let mean = Estimate::mean(thousandths.iter().map(|&load| f64::from(load) / 1e3))?;
    // One request says nothing about the spread, and a load can be anything up to about two listings.
    Some(if mean.samples == 1 { Estimate { low: 0.0, high: mean.value.max(2.0), ..mean } } else { mean })
}
