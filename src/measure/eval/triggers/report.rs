//! For each skill, the requests that it misses and those that it steals.

use std::collections::BTreeMap;

use serde::Serialize;

use super::RIGHTFUL;
use crate::score::case::Case;
use crate::score::run::CaseResult;

#[derive(Default, Serialize)]
pub(crate) struct SkillReport {
    pub skill: String,
    /// Its requests of each sort, and those that came out as they should.
    pub should_trigger: usize,
    pub triggered: usize,
    pub should_not_trigger: usize,
    pub stayed_out: usize,
    /// Its own requests, for which it was not offered.
    pub misses: Vec<Finding>,
    /// Requests that it was offered for against its tests, and neighbours' requests in which it came before them.
    pub steals: Vec<Finding>,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    pub id: String,
    pub query: String,
    /// For a miss, the skill that came first. For a steal, the one that should have.
    pub neighbour: Option<String>,
    /// No test says whose the request is, and the neighbour is only the best other one on offer.
    pub guessed: bool,
    pub candidates: Vec<String>,
}

/// `results` are those of `cases`, in order.
pub(crate) fn by_skill(cases: &[Case], results: &[CaseResult]) -> Vec<SkillReport> {
    let mut wanted: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    cases.iter().for_each(|case| wanted.entry(&case.query).or_default().extend(&case.required));
    let mut reports: BTreeMap<&str, SkillReport> = BTreeMap::new();
    for (case, result) in cases.iter().zip(results) {
        let (offered, owners) = (&result.candidates, &wanted[case.query.as_str()]);
        let finding = |neighbour: Option<&String>, guessed| Finding {
            id: result.id.clone(),
            query: result.query.clone(),
            neighbour: neighbour.cloned(),
            guessed,
            candidates: offered.clone(),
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
            steals.push((skill, finding(rightful.or(nearest), rightful.is_none() && nearest.is_some())));
        }
        for (thief, steal) in steals {
            let known = &mut reports.entry(thief).or_default().steals;
            // Two skills' tests may both hold the request.
            if known.iter().all(|earlier| earlier.query != steal.query) {
                known.push(steal);
            }
        }
    }
    reports.into_iter().map(|(skill, report)| SkillReport { skill: skill.to_owned(), ..report }).collect()
}
