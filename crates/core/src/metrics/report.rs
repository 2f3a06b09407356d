//! The figures of a run of cases.

use serde::{Deserialize, Serialize};

use super::interval::Estimate;
use super::run::CaseResult;
use super::stats::Hints;
use crate::cost::Priced;
use crate::route::Outcome;

/// What `skillroute eval` reports. Shares are from 0 to 1; a figure without samples is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EvalReport {
    /// How many were run.
    pub cases: usize,
    /// Required entries put before the agent, in a shortlist, a hint or the full listing. A catalogue does not count.
    pub recall: Option<Estimate>,
    /// Required entries that were pointed out, in a shortlist or a hint.
    pub shortlist_recall: Option<Estimate>,
    /// Required entries that only the full listing had.
    #[serde(default)]
    pub fallback_share: Option<Estimate>,
    /// Required entries among the first five of the bare ranking.
    pub recall_at_5: Option<Estimate>,
    /// Cases that got every required entry.
    pub complete: Option<Estimate>,
    /// Candidates that their case does not require.
    pub unneeded: Option<Estimate>,
    /// Cases with a `forbidden` list whose shortlist held one of them.
    pub forbidden: Option<Estimate>,
    /// Cases that need nothing, yet got a shortlist.
    pub false_alarms: Option<Estimate>,
    /// Cases that got a shortlist or a hint.
    pub hit_rate: Option<Estimate>,
    /// Bytes charged, over those of the full registry.
    pub load: Option<Estimate>,
    /// The same for hits alone.
    pub load_on_hits: Option<Estimate>,
    /// Misses and fallbacks.
    pub load_on_misses: Option<Estimate>,
    /// What a miss costs beyond the full registry.
    pub fallback_overhead: Option<Estimate>,
    /// One less the load.
    pub net_saving: Option<Estimate>,
    /// All cases with a prompt cache, each as a request whose catalogue or registry is cached already.
    #[serde(default)]
    pub priced: Priced,
    /// Where the agent has a catalogue. It is taken to load what its case requires.
    pub hints: Hints,
    /// The cases whose shortlist alone was not right.
    pub failures: Vec<CaseResult>,
}

#[doc(hidden)]
impl EvalReport {
    pub fn of(results: &[CaseResult]) -> EvalReport {
        let is_hit = |result: &&CaseResult| result.outcome == Outcome::Hit;
        let required = || results.iter().flat_map(|result| result.required.iter().map(move |id| (result, id)));
        let judged = results.iter().filter(|result| !result.is_partial);
        let offered = judged.flat_map(|result| result.candidates.iter().map(move |id| (result, id)));
        let needing = results.iter().filter(|result| !result.required.is_empty());
        let load = Estimate::mean(results.iter().map(CaseResult::load));
        let load_on_misses = Estimate::mean(results.iter().filter(|result| !is_hit(result)).map(CaseResult::load));
        let mut priced = Priced::default();
        results.iter().for_each(|result| priced += result.priced);
        EvalReport {
            priced,
            cases: results.len(),
            recall: Estimate::share_of(required().map(|(result, id)| !result.missing.contains(id))),
            shortlist_recall: Estimate::share_of(required().map(|(result, id)| result.candidates.contains(id))),
            fallback_share: Estimate::share_of(
                required().map(|(result, id)| !result.candidates.contains(id) && !result.missing.contains(id)),
            ),
            recall_at_5: Estimate::share_of(required().map(|(result, id)| result.ranking.contains(id))),
            complete: Estimate::share_of(needing.map(|result| result.missing.is_empty())),
            unneeded: Estimate::share_of(offered.map(|(result, id)| !result.required.contains(id))),
            forbidden: Estimate::share_of(results.iter().filter(|r| r.has_forbidden).map(|r| !r.forbidden.is_empty())),
            false_alarms: Estimate::share_of(
                results.iter().filter(|r| r.needs_nothing()).map(CaseResult::is_false_alarm),
            ),
            hit_rate: Estimate::share_of(results.iter().map(|result| is_hit(&result))),
            load,
            load_on_hits: Estimate::mean(results.iter().filter(is_hit).map(CaseResult::load)),
            load_on_misses,
            fallback_overhead: load_on_misses
                .filter(|_| results.iter().all(|it| it.hints.requests == 0))
                .map(|load| load.map(|share| share - 1.0)),
            net_saving: load.map(|load| load.map(|share| 1.0 - share)),
            hints: results.iter().fold(Hints::default(), |sum, result| sum + result.hints),
            failures: results.iter().filter(|result| result.is_failure()).cloned().collect(),
        }
    }

    /// Each figure with its name in JSON, and the one that people read.
    pub fn named_figures(&self) -> [(&'static str, &'static str, Option<Estimate>); 14] {
        [
            ("shortlist_recall", "recall, pointed out", self.shortlist_recall),
            ("fallback_share", "  left to the fallback", self.fallback_share),
            ("fallback_overhead", "  fallback overhead", self.fallback_overhead),
            ("recall", "recall with the fallback", self.recall),
            ("recall_at_5", "in the first five", self.recall_at_5),
            ("complete", "cases with every entry", self.complete),
            ("unneeded", "unneeded candidates", self.unneeded),
            ("forbidden", "forbidden candidates", self.forbidden),
            ("false_alarms", "false alarms", self.false_alarms),
            ("hit_rate", "hit rate", self.hit_rate),
            ("load", "mean load", self.load),
            ("load_on_hits", "  on hits", self.load_on_hits),
            ("load_on_misses", "  on misses", self.load_on_misses),
            ("net_saving", "net saving", self.net_saving),
        ]
    }

    pub fn figures(&self) -> [(&'static str, Option<Estimate>); 14] {
        self.named_figures().map(|(_, title, figure)| (title, figure))
    }
}
