//! The counts behind the memory gate, and what they come to against its thresholds.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::labels::{Judgement, Label};
use crate::settings::memory::GateSettings;
use crate::state::memory_turn::MemoryTurn;
use crate::state::requests::{Log, LoggedRequest};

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

/// The evidence of one origin: a file of cases, or real use. The yardstick is an agent that gets every memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scorecard {
    /// Cases, or labelled requests.
    pub labelled: usize,
    /// Requests that are known only by the memories that the agent used or loaded.
    pub observed: usize,
    /// Of the memories that replies drew on, those that the selector chose.
    pub used: Count,
    /// How often each memory that a reply drew on would not have reached the agent.
    pub missed: BTreeMap<String, usize>,
    /// Of the needed memories, those that reached the agent.
    pub needed: Count,
    /// Of the needed memories, those on a shortlist.
    pub shortlisted: Count,
    /// Of the memories that have nothing to do with a request, those that are still sent.
    pub unrelated: Count,
    /// Of the requests judged for it, those that got an outdated memory and lacked a needed one.
    pub outdated: Count,
    /// Of the requests judged for it, those that still got a memory which they contradict.
    pub contradicting: Count,
    /// Each request's share of the full listing, in thousandths. An omission is charged that listing too.
    pub loads: Vec<u32>,
}

impl Scorecard {
    /// `earlier` are the turns of the same conversation, whose memories are still in front of the agent.
    fn weigh(&mut self, turn: &MemoryTurn, earlier: &[&MemoryTurn], judgement: &Judgement) {
        let Judgement { required, stale, overridden } = judgement;
        let turns = || earlier.iter().chain([&turn]);
        let reaches = |id: &String| turns().any(|turn| turn.reaches(id));
        for id in required {
            self.needed.add(reaches(id));
            self.shortlisted.add(turns().any(|turn| turn.offers(id)));
        }
        let sent = turn.chosen.iter().filter(|id| !judgement.names(id)).count();
        let named =
            required.iter().chain(stale.iter().chain(overridden).flatten()).filter(|id| !turn.rules.contains(id));
        let unrelated = turn.memories.saturating_sub(named.count() + turn.rules.len()).max(sent);
        self.unrelated.yes += if turn.is_listing() { unrelated } else { sent };
        self.unrelated.of += unrelated;
        let is_omission = !required.iter().all(reaches);
        // Without us the outdated memory is sent too, but never without the one that corrects it.
        stale.iter().for_each(|stale| self.outdated.add(is_omission && stale.iter().any(reaches)));
        overridden.iter().for_each(|overridden| self.contradicting.add(overridden.iter().any(reaches)));
        self.loads.push((1e3 * (turn.load + f64::from(u8::from(is_omission)))).round() as u32);
    }

    pub fn judge(&mut self, turn: &MemoryTurn, judgement: &Judgement) {
        self.labelled += 1;
        self.weigh(turn, &[], judgement);
    }

    /// Adds real use under one selector. A memory that was used or loaded was needed, unless a label speaks for its request.
    pub fn with_real_use(mut self, log: &Log, labels: &[Label], selector: &str, gate: &GateSettings) -> Scorecard {
        let window = WINDOW.max(gate.min_requests).max(gate.min_samples);
        let mut own: Vec<&Label> = labels.iter().filter(|label| label.turn.selector == selector).collect();
        own.sort_by_key(|label| label.time_ms);
        own.iter().rev().take(window).for_each(|label| self.judge(&label.turn, &label.judgement));

        let labelled: FxHashSet<&str> = own.iter().map(|label| label.request.as_str()).collect();
        let needed = |request: &LoggedRequest| -> Vec<String> {
            request.used.iter().flatten().chain(request.loads.iter().map(|load| &load.id)).cloned().collect()
        };
        let turns = log.requests.iter().filter_map(|request| Some((request, request.route.memory.as_ref()?)));
        let turns: Vec<_> = turns.filter(|(_, turn)| turn.selector == selector).collect();
        let first = (0..turns.len()).rev().filter(|&at| !needed(turns[at].0).is_empty()).nth(window - 1).unwrap_or(0);
        let mut conversations = FxHashMap::<_, Vec<&MemoryTurn>>::default();
        for (at, (request, turn)) in turns.into_iter().enumerate() {
            let earlier = conversations.entry(&request.route.conversation).or_default();
            if at >= first && (request.used.is_some() || !request.loads.is_empty()) {
                for id in request.used.iter().flatten() {
                    let turns = || earlier.iter().chain([&turn]);
                    self.used.add(turns().any(|turn| turn.offers(id)));
                    if !turns().any(|turn| turn.reaches(id)) {
                        *self.missed.entry(id.clone()).or_default() += 1;
                    }
                }
                if !labelled.contains(request.route.request.as_str()) {
                    let judgement = Judgement::new(needed(request), None, None);
                    self.observed += usize::from(!judgement.required.is_empty());
                    self.weigh(turn, earlier, &judgement);
                }
            }
            earlier.extend(request.route.conversation.as_ref().map(|_| turn));
        }
        self
    }

    /// Each criterion against its threshold.
    pub fn checks(&self, gate: &GateSettings) -> [Check; 4] {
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
        let load = self.loads.iter().map(|&load| f64::from(load)).sum::<f64>() / 1e3;
        [
            share(Criterion::Needed, self.needed, gate.min_needed),
            share(Criterion::Unrelated, self.unrelated, gate.max_unrelated),
            share(Criterion::Outdated, self.outdated, gate.max_outdated),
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
            Origin::Fixtures => "cases",
            Origin::RealUse => "real use",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Needed,
    Unrelated,
    Outdated,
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
            Criterion::Load => "load",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Criterion::Needed => "needed memories sent",
            Criterion::Unrelated => "unrelated ones still sent",
            Criterion::Outdated => "outdated ones without the current",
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
    /// Empty unless the user gave a file of cases.
    pub fixtures: Scorecard,
    pub real_use: Scorecard,
    /// The part of real use that came from a host's transcripts, which only the command can read again.
    #[serde(default)]
    pub transcripts: Scorecard,
}

impl Evidence {
    pub fn scorecards(&self) -> impl Iterator<Item = (Origin, &Scorecard)> {
        let cases = (self.fixtures.labelled > 0).then_some((Origin::Fixtures, &self.fixtures));
        [(Origin::RealUse, &self.real_use)].into_iter().chain(cases)
    }

    /// Counts the ledger and the labels afresh.
    pub fn recount(&mut self, log: &Log, labels: &[Label], selector: &str, gate: &GateSettings) {
        self.real_use = self.transcripts.clone().with_real_use(log, labels, selector, gate);
    }

    /// All that stands between this evidence and a promotion.
    pub fn lacking(&self, gate: &GateSettings) -> Vec<String> {
        let mut lacking = Vec::new();
        for (origin, scorecard) in self.scorecards() {
            let (name, judged) = (origin.name(), scorecard.labelled + scorecard.observed);
            let (wanted, what) = match origin {
                Origin::Fixtures => (gate.min_cases, "cases"),
                Origin::RealUse => (gate.min_requests, "requests with a label, or with a reply that used a memory,"),
            };
            if judged < wanted.max(1) {
                lacking.push(format!("{name}: has {judged} of the {wanted} {what} that it needs"));
            }
            lacking.extend(scorecard.checks(gate).iter().filter_map(|check| {
                let (title, samples, wanted) = (check.criterion.title(), check.samples, gate.min_samples);
                // Only labels show what is outdated, and none are demanded.
                let is_short = samples < wanted.max(1) && check.criterion != Criterion::Outdated && judged > 0;
                let short = || format!("{name}: {title} has {samples} of the {wanted} samples that it needs");
                check.failure(origin).or(is_short.then(short))
            }));
        }
        lacking
    }

    /// The first criterion that the evidence breaks. A mere lack of evidence breaks none.
    pub fn breach(&self, gate: &GateSettings) -> Option<String> {
        self.scorecards().find_map(|(origin, card)| card.checks(gate).iter().find_map(|check| check.failure(origin)))
    }
}
