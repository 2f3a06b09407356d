//! For each skill, the requests that it misses and those that it steals.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::RIGHTFUL;
use crate::entry::Entry;
use crate::measure::eval::finding::{Concern, Finding};
use crate::metrics::case::Case;
use crate::metrics::run::CaseResult;
use crate::text;

#[derive(Default, Serialize)]
pub(crate) struct SkillReport {
    pub skill: String,
    /// Its requests of each sort, and those that came out as they should.
    pub should_trigger: usize,
    pub triggered: usize,
    pub should_not_trigger: usize,
    pub stayed_out: usize,
    /// Its own requests, for which it was not offered.
    pub misses: Vec<Request>,
    /// Requests that it was offered for against its tests, and neighbours' requests in which it came before them.
    pub steals: Vec<Request>,
}

impl SkillReport {
    pub fn total(&self) -> usize {
        self.should_trigger + self.should_not_trigger
    }
}

#[derive(Serialize)]
pub(crate) struct Request {
    pub id: String,
    pub query: String,
    /// For a miss, the skill that came first. For a steal, the one that should have.
    pub neighbour: Option<String>,
    /// No test says whose the request is, and the neighbour is only the best other one on offer.
    pub guessed: bool,
    pub candidates: Vec<String>,
    /// A test says outright that the skill must stay out of it.
    #[serde(skip)]
    is_forbidden: bool,
}

/// `results` are those of `cases`, in order.
pub(crate) fn by_skill(cases: &[Case], results: &[CaseResult]) -> Vec<SkillReport> {
    let mut wanted: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    cases.iter().for_each(|case| wanted.entry(&case.query).or_default().extend(&case.required));
    let mut reports: BTreeMap<&str, SkillReport> = BTreeMap::new();
    for (case, result) in cases.iter().zip(results) {
        let (offered, owners) = (&result.candidates, &wanted[case.query.as_str()]);
        let finding = |neighbour: Option<&String>, guessed| Request {
            id: result.id.clone(),
            query: result.query.clone(),
            neighbour: neighbour.cloned(),
            guessed,
            candidates: offered.clone(),
            is_forbidden: false,
        };
        let mut steals = Vec::new();
        for skill in &case.required {
            let report = reports.entry(skill).or_default();
            report.should_trigger += 1;
            if offered.contains(skill) {
                report.triggered += 1;
            } else {
                report.misses.push(finding(offered.first(), false));
            }
            let thief = offered.first().filter(|first| !owners.contains(first));
            steals.extend(thief.map(|thief| (thief, finding(Some(skill), false))));
        }
        for skill in &case.forbidden {
            let report = reports.entry(skill).or_default();
            report.should_not_trigger += 1;
            if !offered.contains(skill) {
                report.stayed_out += 1;
                continue;
            }
            let named = case.list(RIGHTFUL);
            let rightful = named.iter().chain(owners.iter().copied()).find(|other| *other != skill);
            let nearest = offered.iter().find(|other| *other != skill);
            let steal = finding(rightful.or(nearest), rightful.is_none() && nearest.is_some());
            steals.push((skill, Request { is_forbidden: true, ..steal }));
        }
        for (thief, steal) in steals {
            let known = &mut reports.entry(thief).or_default().steals;
            // Two skills' tests may both hold the request.
            match known.iter_mut().find(|earlier| earlier.query == steal.query) {
                Some(earlier) => earlier.is_forbidden |= steal.is_forbidden,
                None => known.push(steal),
            }
        }
    }
    reports.into_iter().map(|(skill, report)| SkillReport { skill: skill.to_owned(), ..report }).collect()
}

/// Any skill may come first for a loosely worded request, by a stray word. That is a steal only if it happens again, or if
/// the description lays claim to the request. If the neighbour loses its place, that is its miss in any case.
pub(crate) fn drop_accidents(reports: &mut Vec<SkillReport>, entries: &[Entry]) {
    let by_id: BTreeMap<&String, &Entry> = entries.iter().map(|entry| (&entry.id, entry)).collect();
    let claimed = |id: Option<&String>, asked: &BTreeSet<String>| {
        let Some(Entry { name, description, keywords, .. }) = id.and_then(|id| by_id.get(id)) else { return 0 };
        let said = text::terms(&format!("{name} {} {}", text::without_disclaimers(description), keywords.join(" ")));
        asked.iter().filter(|term| said.contains(term)).count()
    };
    for SkillReport { skill, steals, .. } in reports.iter_mut() {
        let victims: Vec<Option<String>> = steals.iter().map(|steal| steal.neighbour.clone()).collect();
        steals.retain(|steal| {
            let asked: BTreeSet<String> = text::terms(&steal.query).into_iter().collect();
            let (own, theirs) = (claimed(Some(skill), &asked), claimed(steal.neighbour.as_ref(), &asked));
            let is_repeated = victims.iter().filter(|victim| **victim == steal.neighbour).count() > 1;
            steal.is_forbidden || is_repeated || 2 * own >= asked.len() || own >= theirs + 2
        });
    }
    reports.retain(|report| report.total() + report.steals.len() > 0);
}

pub(crate) fn findings(reports: &[SkillReport]) -> Vec<Finding> {
    const WIDEN: &str = "add the missed requests' words to the description, or narrow the one that gets them";
    const NARROW: &str = "narrow the description to what only this one does, or correct the tests";
    let mut findings = Vec::new();
    for SkillReport { skill, misses, steals, .. } in reports {
        let finding = |kind, problem, remedy, request: &Request| Finding {
            others: Vec::from_iter(request.neighbour.clone()),
            detail: Some(request.query.clone()),
            ..Finding::new(kind, skill, problem, remedy)
        };
        for miss in misses {
            findings.push(finding(
                Concern::Miss,
                if miss.neighbour.is_some() { "misses, to" } else { "misses" },
                WIDEN,
                miss,
            ));
        }
        for steal in steals {
            let problem = match steal.neighbour {
                Some(_) if steal.guessed => "steals, perhaps from",
                Some(_) => "steals, from",
                None => "steals",
            };
            findings.push(finding(Concern::Steal, problem, NARROW, steal));
        }
    }
    findings
}
