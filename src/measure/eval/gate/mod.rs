//! Did a change cost any ability? A run is held against a baseline, line by line, and the receipt says so.
//!
//! What could not be measured never counts as passed.

mod baseline;
mod change;
mod condition;
mod shared;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::measure::eval::finding::{Concern, Finding, some_of};
use crate::metrics::case::Case;
use crate::metrics::run::CaseResult;
use crate::{files, limits};
pub(crate) use baseline::{Baseline, Served};
use baseline::{COUNTS, Figures, Inputs};
pub(crate) use change::Change;
use change::Section;
use condition::Condition;
use shared::Shared;

const VERSION: u32 = 1;

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Verdict {
    Pass,
    NotMeasured,
    Fail,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Serialize)]
pub(crate) struct Receipt {
    version: u32,
    pub change: Option<String>,
    /// The worst of the lines outside `measure`.
    pub verdict: Verdict,
    pub lines: Vec<Line>,
    pub lost_entries: Vec<String>,
    pub changed_cases: Vec<ChangedCase>,
    /// How many cases both runs have, and how many only this run or the baseline has.
    pub shared_cases: usize,
    pub added_cases: usize,
    pub removed_cases: usize,
    /// The SHA-256 of each file given.
    files: BTreeMap<&'static str, String>,
    before: Inputs,
    after: Inputs,
}

#[derive(Serialize)]
pub(crate) struct Line {
    pub section: Section,
    pub line: String,
    pub verdict: Verdict,
    pub detail: String,
}

#[derive(Serialize)]
pub(crate) struct ChangedCase {
    /// It has a fault that it did not have.
    pub worse: bool,
    pub before: Served,
    pub after: Served,
}

impl Receipt {
    /// `after` is the run of `cases`. Its `findings` are told which of them are new.
    pub fn of(
        change: Change,
        (before, after): (&Baseline, &Baseline),
        cases: &[Case],
        results: &[CaseResult],
        findings: &mut Vec<Finding>,
    ) -> Receipt {
        let shared = Shared::of(before, after, cases, results);
        shared.blame(findings);
        let mut receipt = Receipt {
            version: VERSION,
            change: change.title,
            verdict: Verdict::Pass,
            lines: Vec::new(),
            lost_entries: newly(&[Concern::Lost], findings),
            changed_cases: changed_cases(&shared, findings),
            shared_cases: shared.count(),
            added_cases: cases.len() - shared.count(),
            removed_cases: before.cases.len().saturating_sub(shared.count()),
            files: BTreeMap::new(),
            before: before.inputs.clone(),
            after: after.inputs.clone(),
        };
        for (section, line) in change.lines {
            let outcome = match section {
                Section::Measure => {
                    condition::figure_named(&line).and_then(|it| measured(it, &shared)).map(|it| (true, it))
                }
                _ => Condition::parse(&line).and_then(|condition| receipt.test(&condition, &shared, findings)),
            };
            let (verdict, detail) = match outcome {
                Ok((holds, detail)) if holds == (section == Section::RollBackWhen) => (Verdict::Fail, detail),
                Ok((_, detail)) => (Verdict::Pass, detail),
                Err(why) => (Verdict::NotMeasured, why),
            };
            if section != Section::Measure {
                receipt.verdict = receipt.verdict.max(verdict);
            }
            receipt.lines.push(Line { section, line, verdict, detail });
        }
        receipt
    }

    /// Whether the condition holds, with the figures; or why that is unknown.
    fn test(&self, condition: &Condition, shared: &Shared, findings: &[Finding]) -> Result<(bool, String), String> {
        let none_of = |ids: Vec<String>, none: bool| {
            (ids.is_empty() == none, if ids.is_empty() { "none".to_owned() } else { some_of(&ids, 10, str::to_owned) })
        };
        match *condition {
            Condition::New([Concern::Lost], none) => Ok(none_of(self.lost_entries.clone(), none)),
            Condition::New(kinds, none) => shared.comparable().map(|()| none_of(newly(kinds, findings), none)),
            Condition::CasesWorse(none) => {
                let worse = self.changed_cases.iter().filter(|case| case.worse);
                shared.comparable().map(|()| none_of(worse.map(|case| case.after.id.clone()).collect(), none))
            }
            Condition::Figure { name, accepted, ref bound } if bound.is_relative => {
                let [then, now] = shared.figures()?;
                let order = condition::compare(figure(name, &now)?, bound.value(figure(name, &then)?));
                Ok((accepted.contains(&order), measured(name, shared)?))
            }
            Condition::Figure { name, accepted, ref bound } => {
                let value = figure(name, &shared.after.figures)?;
                Ok((accepted.contains(&condition::compare(value, bound.value(0.0))), shown(name, value)))
            }
        }
    }

    pub fn hash_file(&mut self, role: &'static str, path: &Path) -> Result<()> {
        self.files.insert(role, files::sha256(&files::read_bytes(path, limits::DATA_FILE_BYTES)?));
        Ok(())
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_report(path, &format!("{:#}\n", serde_json::json!(self)), "\"verdict\":")
    }
}

/// The skills with a new finding of these kinds.
fn newly(kinds: &[Concern], findings: &[Finding]) -> Vec<String> {
    let new = findings.iter().filter(|finding| finding.new && kinds.contains(&finding.kind));
    let named = new.flat_map(|finding| finding.twins().iter().chain([&finding.skill]));
    Vec::from_iter(named.cloned().collect::<BTreeSet<_>>())
}

fn figure(name: &str, figures: &Figures) -> Result<f64, String> {
    figures.get(name).copied().ok_or_else(|| "no case bears on this figure".to_owned())
}

fn shown(name: &str, value: f64) -> String {
    if COUNTS.contains(&name) { format!("{value:.0}") } else { format!("{:.2}%", 100.0 * value) }
}

/// Then and now on the shared cases, or failing that, now on all.
fn measured(name: &str, shared: &Shared) -> Result<String, String> {
    let show = |figures: &Figures| figure(name, figures).map(|value| shown(name, value));
    let both = shared.figures().and_then(|[then, now]| Ok(format!("{} -> {}", show(&then)?, show(&now)?)));
    both.or_else(|_| show(&shared.after.figures))
}

/// The order of a shortlist counts only where it makes a steal.
fn changed_cases(shared: &Shared, findings: &[Finding]) -> Vec<ChangedCase> {
    let harmed: BTreeSet<&str> = findings.iter().filter(|finding| finding.new).filter_map(Finding::request).collect();
    let changed = |(before, after): (&Option<&Served>, &Served)| {
        let before = (*before)?;
        let same_ids = before.candidates.len() == after.candidates.len()
            && before.candidates.iter().all(|id| after.candidates.contains(id));
        let is_same = same_ids && before.outcome == after.outcome && before.faults == after.faults;
        let is_harmed = harmed.contains(&*after.query) && before.candidates != after.candidates;
        let worse = is_harmed || !after.faults.is_subset(&before.faults);
        (worse || !is_same).then(|| ChangedCase { worse, before: before.clone(), after: after.clone() })
    };
    shared.earlier.iter().zip(&shared.after.cases).filter_map(changed).collect()
}

impl ChangedCase {
    /// Such as "worse: hit -> miss; omitted kiln; no longer offers kiln".
    pub fn describe(&self) -> String {
        let ChangedCase { before, after, .. } = self;
        let only_in = |a: &Served, b: &Served, verb: &str| {
            let ids: Vec<&str> =
                a.candidates.iter().filter(|id| !b.candidates.contains(id)).map(String::as_str).collect();
            (!ids.is_empty()).then(|| format!("{verb} {}", ids.join(", ")))
        };
        let outcome = (before.outcome != after.outcome).then(|| format!("{} -> {}", before.outcome, after.outcome));
        let faults = after.faults.difference(&before.faults).cloned();
        let offers = [only_in(after, before, "now offers"), only_in(before, after, "no longer offers")];
        let first = after.candidates.first().filter(|first| before.candidates.first().is_some_and(|it| it != *first));
        let offers = offers.into_iter().chain([first.map(|first| format!("{first} now comes first"))]);
        let details: Vec<String> = outcome.into_iter().chain(faults).chain(offers.flatten()).collect();
        let trend = match (self.worse, after.faults.len() < before.faults.len()) {
            (true, _) => "worse",
            (_, true) => "better",
            _ => "changed",
        };
        format!("{trend}: {}", details.join("; "))
    }
}
