//! Did a change cost any ability? A run is held against a baseline, line by line, and the receipt says so.
//!
//! What could not be measured never counts as passed.

mod baseline;
mod change;
mod condition;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::{files, limits};
pub(crate) use baseline::{Baseline, Served};
use baseline::{COUNTS, Inputs};
pub(crate) use change::Change;
use change::Section;
use condition::Condition;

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
        f.pad(match self {
            Verdict::Pass => "PASS",
            Verdict::NotMeasured => "NOT_MEASURED",
            Verdict::Fail => "FAIL",
        })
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
    pub fn of(change: Change, before: &Baseline, after: &Baseline) -> Receipt {
        let is_lost =
            |(id, was_listed): &(&String, &bool)| after.entries.get(*id).is_none_or(|listed| listed < was_listed);
        let mut receipt = Receipt {
            version: VERSION,
            change: change.title,
            verdict: Verdict::Pass,
            lines: Vec::new(),
            lost_entries: before.entries.iter().filter(is_lost).map(|(id, _)| id.clone()).collect(),
            changed_cases: changed_cases(before, after),
            files: BTreeMap::new(),
            before: before.inputs.clone(),
            after: after.inputs.clone(),
        };
        for (section, line) in change.lines {
            let outcome = match section {
                Section::Measure => {
                    condition::figure_named(&line).and_then(|name| measured(name, before, after)).map(|it| (true, it))
                }
                _ => Condition::parse(&line).and_then(|condition| receipt.test(&condition, before, after)),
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
    fn test(&self, condition: &Condition, before: &Baseline, after: &Baseline) -> Result<(bool, String), String> {
        let none_of = |ids: Vec<&str>, none: bool| {
            (ids.is_empty() == none, if ids.is_empty() { "none".to_owned() } else { ids.join(", ") })
        };
        match condition {
            Condition::EntriesLost(none) => Ok(none_of(self.lost_entries.iter().map(String::as_str).collect(), *none)),
            Condition::CasesWorse(none) => {
                comparable(before, after)?;
                let worse = self.changed_cases.iter().filter(|case| case.worse);
                Ok(none_of(worse.map(|case| case.after.id.as_str()).collect(), *none))
            }
            Condition::Figure { name, accepted, bound } => {
                let base = if bound.is_relative { comparable(before, after).and(figure(name, before))? } else { 0.0 };
                let holds = accepted.contains(&condition::compare(figure(name, after)?, bound.value(base)));
                Ok((holds, measured(name, before, after)?))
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

fn comparable(before: &Baseline, after: &Baseline) -> Result<(), String> {
    let (before, after) = (&before.inputs, &after.inputs);
    let differences = [
        (before.cases != after.cases, "other cases"),
        (before.kind != after.kind, "another --kind"),
        (before.in_prompt != after.in_prompt, "another --in-prompt"),
        (before.hint != after.hint, "another --hint"),
        (before.with_search != after.with_search, "another --with-search or --format"),
        (before.host != after.host, "another --host"),
    ];
    let differs = differences.iter().find(|(differs, _)| *differs);
    differs.map_or(Ok(()), |(_, what)| Err(format!("the baseline was saved with {what}; save it again")))
}

fn figure(name: &str, run: &Baseline) -> Result<f64, String> {
    run.figures.get(name).copied().ok_or_else(|| "no case bears on this figure".to_owned())
}

fn measured(name: &str, before: &Baseline, after: &Baseline) -> Result<String, String> {
    let show =
        |value: f64| if COUNTS.contains(&name) { format!("{value:.0}") } else { format!("{:.2}%", 100.0 * value) };
    let earlier = comparable(before, after).and(figure(name, before)).map(|value| format!("{} -> ", show(value)));
    Ok(earlier.unwrap_or_default() + &show(figure(name, after)?))
}

/// Cases are paired by their query, since one without an id is only numbered. The order of a shortlist does not count.
fn changed_cases(before: &Baseline, after: &Baseline) -> Vec<ChangedCase> {
    let mut earlier: BTreeMap<&str, VecDeque<&Served>> = BTreeMap::new();
    before.cases.iter().for_each(|case| earlier.entry(&case.query).or_default().push_back(case));
    let changed = |after: &Served| {
        let namesakes = earlier.get_mut(after.query.as_str())?;
        let before = namesakes.remove(namesakes.iter().position(|case| case.id == after.id).unwrap_or(0))?;
        let same_ids = before.candidates.len() == after.candidates.len()
            && before.candidates.iter().all(|id| after.candidates.contains(id));
        let is_same = same_ids && before.outcome == after.outcome && before.faults == after.faults;
        let worse = !after.faults.is_subset(&before.faults);
        (!is_same).then(|| ChangedCase { worse, before: before.clone(), after: after.clone() })
    };
    after.cases.iter().filter_map(changed).collect()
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
        let details: Vec<String> = outcome.into_iter().chain(faults).chain(offers.into_iter().flatten()).collect();
        let trend = match (self.worse, after.faults.len() < before.faults.len()) {
            (true, _) => "worse",
            (_, true) => "better",
            _ => "changed",
        };
        format!("{trend}: {}", details.join("; "))
    }
}
