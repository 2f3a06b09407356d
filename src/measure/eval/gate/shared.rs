//! What a run has in common with its baseline, and what the change between them is to blame for.

use std::collections::{BTreeMap, BTreeSet};

use super::baseline::{self, Baseline, Figures, Served};
use crate::measure::eval::finding::{Concern, Finding};
use crate::measure::eval::triggers::report;
use crate::metrics::case::Case;
use crate::metrics::run::CaseResult;

pub(super) struct Shared<'a> {
    pub before: &'a Baseline,
    pub after: &'a Baseline,
    /// For each case of the run, what it got in the baseline.
    pub earlier: Vec<Option<&'a Served>>,
    results: &'a [CaseResult],
    /// Those that both have, with their results then and now.
    cases: Vec<Case>,
    then: Vec<CaseResult>,
    now: Vec<CaseResult>,
}

impl<'a> Shared<'a> {
    pub fn of(before: &'a Baseline, after: &'a Baseline, cases: &[Case], results: &'a [CaseResult]) -> Shared<'a> {
        let mut by_query: BTreeMap<&str, Vec<&Served>> = BTreeMap::new();
        before.cases.iter().for_each(|case| by_query.entry(&case.query).or_default().push(case));
        // An id may be only a number, so it merely breaks ties.
        let earlier = |case: &Served| {
            let same = by_query.get(&*case.query)?.iter().filter(|it| it.key == case.key || !before.is_detailed());
            same.min_by_key(|it| it.id != case.id).copied()
        };
        let earlier: Vec<_> = after.cases.iter().map(earlier).collect();
        let pairs = || earlier.iter().enumerate().filter_map(|(at, served)| Some((at, (*served)?)));
        Shared {
            cases: pairs().map(|(at, _)| cases[at].clone()).collect(),
            then: pairs().map(|(at, served)| served.replay(&cases[at], &results[at])).collect(),
            now: pairs().map(|(at, _)| results[at].clone()).collect(),
            before,
            after,
            earlier,
            results,
        }
    }

    pub fn count(&self) -> usize {
        self.cases.len()
    }

    pub fn comparable(&self) -> Result<(), String> {
        let (before, after) = (&self.before.inputs, &self.after.inputs);
        let differences = [
            (before.kind != after.kind, "--kind"),
            (before.in_prompt != after.in_prompt, "--in-prompt"),
            (before.hint != after.hint, "--hint"),
            (before.with_search != after.with_search, "--with-search or --format"),
            (before.host != after.host, "--host"),
        ];
        let differs = differences.iter().find(|(differs, _)| *differs);
        differs.map_or(Ok(()), |(_, what)| Err(format!("the baseline was saved with another {what}; save it again")))
    }

    /// Of the shared cases, then and now.
    pub fn figures(&self) -> Result<[Figures; 2], String> {
        self.comparable()?;
        let then = if self.before.is_detailed() {
            baseline::measured(&self.then)
        } else if baseline::digest_of_cases(&self.cases) == self.before.inputs.cases {
            self.before.figures.clone()
        } else {
            return Err("this older baseline has no figures for single cases, and some changed; save it again".into());
        };
        Ok([then, baseline::measured(&self.now)])
    }

    /// Marks the findings that the baseline lacks and the change explains, and adds the entries that were lost.
    pub fn blame(&self, findings: &mut Vec<Finding>) {
        let Shared { before, after, .. } = *self;
        let mut known = before.findings.clone();
        if !before.is_detailed() {
            known.extend(baseline::keys(&report::findings(&report::by_skill(&self.cases, &self.then))));
        }
        let is_touched = |id: &String| match before.is_detailed() {
            true => after.texts.get(id).is_none_or(|text| before.texts.get(id) != Some(text)),
            false => after.has(id) && !before.has(id),
        };
        // Any new text shifts the weight of words, and with it near ties that it has no part in.
        let (a, b) = (&before.inputs, &after.inputs);
        let only_entries_differ = before.is_detailed()
            && a.registry != b.registry
            && (&a.settings, &a.skillroute) == (&b.settings, &b.skillroute);
        let is_explained = |(result, earlier): &(&CaseResult, &Option<&Served>)| {
            let Some(earlier) = earlier.filter(|_| only_entries_differ) else { return true };
            let leaders =
                result.ranking.iter().take(2).chain(result.candidates.first()).chain(earlier.candidates.first());
            leaders.chain(&result.required).chain(&result.forbidden).any(is_touched)
        };
        let explained = self.results.iter().zip(&self.earlier).filter(is_explained);
        let explained: BTreeSet<&str> = explained.map(|(result, _)| &*result.query).collect();
        for finding in findings.iter_mut().filter(|_| self.comparable().is_ok()) {
            let is_new = baseline::keys_of(finding).any(|(key, other)| {
                let is_its_doing = || is_touched(&finding.skill) || other.is_some_and(is_touched);
                !known.contains(&key) && finding.request().map_or_else(is_its_doing, |it| explained.contains(it))
            });
            finding.new = is_new;
        }
        let is_lost = |(id, was_listed): &(&String, &bool)| after.entries.get(*id).is_none_or(|is| is < was_listed);
        findings.extend(before.entries.iter().filter(is_lost).map(|(id, _)| {
            let remedy = "bring it back, or if that was meant, save a new baseline";
            Finding { new: true, ..Finding::new(Concern::Lost, id, "is gone from the listing", remedy) }
        }));
    }
}
