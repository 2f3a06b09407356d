//! The counts behind the memory gate, and what they come to against its thresholds.

use serde::{Deserialize, Serialize};

use super::labels::{Judgement, Label};
use crate::settings::memory::GateSettings;
use crate::state::memory_turn::MemoryTurn;
use crate::state::requests::Log;

/// Only so many of the latest requests count, so that a good past cannot hide a bad present. A gate that asks for more gets more.
const WINDOW: usize = 200;

/// So many out of so many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Count {
    pub yes: usize,
    pub of: usize,
}

impl Count {
    fn add(&mut self, yes: bool) {
        self.yes += usize::from(yes);
        self.of += 1;
    }
}

/// The evidence of one origin: fixtures or real use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Cases, or labelled requests.
    pub labelled: usize,
    /// Requests that are known only by what the agent loaded.
    pub observed: usize,
    /// Of the needed memories, those that reached the agent.
    pub needed: Count,
    /// Of the needed memories, those on a shortlist.
    pub shortlisted: Count,
    /// Of the shortlisted memories, those that have nothing to do with the request.
    pub unrelated: Count,
    /// Of the requests judged for it, those that got an outdated memory as current.
    pub outdated: Count,
    /// Of the requests judged for it, those whose shortlist contradicts them.
    pub contradicting: Count,
    /// Each labelled request's share of the full listing, in thousandths. An omission is charged that listing too.
    pub loads: Vec<u32>,
}

impl Tally {
    pub fn judge(&mut self, turn: &MemoryTurn, judgement: &Judgement) {
        let Judgement { required, stale, overridden } = judgement;
        self.labelled += 1;
        required.iter().for_each(|id| self.need(turn, id));
        turn.chosen.iter().for_each(|id| self.unrelated.add(!judgement.names(id)));
        if let Some(stale) = stale {
            self.outdated.add(stale.iter().any(|id| turn.reaches(id)));
        }
        if let Some(overridden) = overridden {
            self.contradicting.add(overridden.iter().any(|id| turn.offers(id)));
        }
        let omission = required.iter().any(|id| !turn.reaches(id));
        self.loads.push((1e3 * (turn.load + f64::from(u8::from(omission)))).round() as u32);
    }

    fn need(&mut self, turn: &MemoryTurn, id: &str) {
        self.needed.add(turn.reaches(id));
        self.shortlisted.add(turn.offers(id));
    }

    /// Real use under one selector. A load says that a memory was needed, unless a label speaks for its request.
    pub fn of_real_use(log: &Log, labels: &[Label], selector: &str, gate: &GateSettings) -> Tally {
        let window = WINDOW.max(gate.min_requests).max(gate.min_samples);
        let mut tally = Tally::default();
        let mut own: Vec<&Label> = labels.iter().filter(|label| label.turn.selector == selector).collect();
        own.sort_by_key(|label| label.time_ms);
        own.iter().rev().take(window).for_each(|label| tally.judge(&label.turn, &label.judgement));

        let labelled: rustc_hash::FxHashSet<&str> = own.iter().map(|label| label.request.as_str()).collect();
        let turns = || log.requests.iter().filter_map(|request| Some((request, request.route.memory.as_ref()?)));
        let observed = turns().filter(|(request, turn)| {
            turn.selector == selector && !request.loads.is_empty() && !labelled.contains(request.route.request.as_str())
        });
        for (request, turn) in observed.rev().take(window) {
            tally.observed += 1;
            let (route, mut ids) = (&request.route, request.loads.iter().map(|load| &load.id).collect::<Vec<_>>());
            ids.sort_unstable();
            ids.dedup();
            for id in ids {
                // What a conversation was offered earlier is still in front of the agent.
                let earlier = route.conversation.as_ref().filter(|_| !turn.reaches(id)).and_then(|_| {
                    let same = turns().filter(|(other, _)| other.route.conversation == route.conversation);
                    same.take_while(|(other, _)| other.route.request != route.request)
                        .find(|(_, turn)| turn.reaches(id))
                });
                tally.need(earlier.map_or(turn, |(_, turn)| turn), id);
            }
        }
        tally
    }

    /// Each criterion against its threshold.
    pub fn checks(&self, origin: Origin, gate: &GateSettings) -> [Check; 5] {
        let check = |criterion, samples: usize, sum: f64, limit: f64| {
            let value = (samples > 0).then(|| sum / samples as f64);
            let passes = |value| if criterion == Criterion::Needed { value >= limit } else { value <= limit };
            let verdict = match value {
                None => Verdict::NotMeasured,
                Some(value) if !passes(value) => Verdict::Fail,
                Some(_) if samples < gate.min_samples => Verdict::TooFew,
                Some(_) => Verdict::Pass,
            };
            Check { criterion, value, samples, limit, verdict }
        };
        let share = |criterion, count: Count, limit| check(criterion, count.of, count.yes as f64, limit);
        let contradicting = match origin {
            Origin::Fixtures => gate.max_contradicting_in_fixtures,
            Origin::RealUse => gate.max_contradicting,
        };
        let load = self.loads.iter().map(|&load| f64::from(load)).sum::<f64>() / 1e3;
        [
            share(Criterion::Needed, self.needed, gate.min_needed),
            share(Criterion::Unrelated, self.unrelated, gate.max_unrelated),
            share(Criterion::Outdated, self.outdated, gate.max_outdated),
            share(Criterion::Contradicting, self.contradicting, contradicting),
            check(Criterion::Load, self.loads.len(), load, gate.max_load),
        ]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Fixtures,
    RealUse,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Fixtures => "fixtures",
            Origin::RealUse => "real use",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Needed,
    Unrelated,
    Outdated,
    Contradicting,
    /// Without it, a selector that always serves the full listing would look perfect.
    Load,
}

impl Criterion {
    /// Its name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Criterion::Needed => "needed",
            Criterion::Unrelated => "unrelated",
            Criterion::Outdated => "outdated",
            Criterion::Contradicting => "contradicting",
            Criterion::Load => "load",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Criterion::Needed => "(a) needed memories retrieved",
            Criterion::Unrelated => "(b) unrelated ones mixed in",
            Criterion::Outdated => "(c) outdated ones offered as current",
            Criterion::Contradicting => "(d) ones that contradict the request",
            Criterion::Load => "load against the full listing",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    TooFew,
    NotMeasured,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "PASS",
            Verdict::Fail => "FAIL",
            Verdict::TooFew => "TOO_FEW",
            Verdict::NotMeasured => "NOT_MEASURED",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub criterion: Criterion,
    pub value: Option<f64>,
    pub samples: usize,
    pub limit: f64,
    pub verdict: Verdict,
}

impl Check {
    /// "at least 90%".
    pub fn demand(&self) -> String {
        let side = if self.criterion == Criterion::Needed { "least" } else { "most" };
        format!("at {side} {}%", (1e3 * self.limit).round() / 10.0)
    }

    /// Why it fails, if it does.
    pub fn failure(&self, origin: Origin) -> Option<String> {
        let value = 100.0 * self.value.filter(|_| self.verdict == Verdict::Fail)?;
        let (title, samples) = (self.criterion.title(), self.samples);
        Some(format!("{}: {title} is {value:.1}% (n={samples}), and must be {}", origin.name(), self.demand()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub fixtures: Tally,
    pub real_use: Tally,
}

impl Evidence {
    pub fn tallies(&self) -> [(Origin, &Tally); 2] {
        [(Origin::Fixtures, &self.fixtures), (Origin::RealUse, &self.real_use)]
    }

    /// All that stands between this evidence and a promotion.
    pub fn lacking(&self, gate: &GateSettings) -> Vec<String> {
        let mut lacking = Vec::new();
        for (origin, tally) in self.tallies() {
            let (name, labelled) = (origin.name(), tally.labelled);
            let (wanted, what) = match origin {
                Origin::Fixtures => (gate.min_cases, "cases"),
                Origin::RealUse => (gate.min_requests, "labelled requests"),
            };
            if labelled < wanted {
                lacking.push(format!("{name}: has {labelled} of the {wanted} {what} that it needs"));
            }
            lacking.extend(tally.checks(origin, gate).iter().filter_map(|check| {
                let (title, samples, wanted) = (check.criterion.title(), check.samples, gate.min_samples);
                match check.verdict {
                    Verdict::Pass | Verdict::Fail => check.failure(origin),
                    Verdict::NotMeasured => Some(format!("{name}: {title} is {}", check.verdict.name())),
                    Verdict::TooFew => {
                        Some(format!("{name}: {title} has {samples} of the {wanted} samples that it needs"))
                    }
                }
            }));
        }
        lacking
    }

    /// The first criterion that the evidence breaks. A mere lack of evidence breaks none.
    pub fn breach(&self, gate: &GateSettings) -> Option<String> {
        let failure =
            |(origin, tally): (Origin, &Tally)| tally.checks(origin, gate).iter().find_map(|c| c.failure(origin));
        self.tallies().into_iter().find_map(failure)
    }
}
