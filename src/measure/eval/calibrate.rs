//! The cheapest settings that keep a recall, and how well such a choice holds on cases that it has not seen.

use serde::Serialize;

use crate::error::Result;
use crate::metrics::case::Case;
use crate::metrics::interval::Estimate;
use crate::metrics::registries::Registries;
use crate::metrics::run::{self, Caller};
use crate::route::{self, evidence::evidence, rank::rank};
use crate::settings::ranking::RankingSettings;

const FOLDS: usize = 5;
const KEEP_RATIOS: [f32; 8] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9];
const MAX_CANDIDATES: [usize; 4] = [3, 6, 12, 25];
const MISS_BELOW: [f32; 13] = [0.08, 0.12, 0.15, 0.18, 0.2, 0.22, 0.25, 0.3, 0.35, 0.4, 0.5, 0.7, 1.0];

#[derive(Serialize)]
pub(crate) struct Calibration {
    pub settings: RankingSettings,
    /// Whether `settings` keep the recall on these cases. If none do, they are those that come nearest.
    pub reached: bool,
    /// With the settings in force.
    pub current: Figures,
    /// With `settings`, on the cases that chose them.
    pub fitted: Figures,
    /// Each fifth of the cases, with the settings that the others chose. This is what to expect on new requests.
    pub cross_validated: Figures,
}

#[derive(Serialize)]
pub(crate) struct Figures {
    pub recall: Option<Estimate>,
    pub load: Option<Estimate>,
    pub false_alarms: Option<Estimate>,
}

/// What one case got under one setting.
#[derive(Clone, Copy)]
struct Mark {
    required: usize,
    /// Pointed out, and not merely in the full listing.
    served: usize,
    load: f64,
    is_false_alarm: bool,
}

/// Settings, and a mark for each case.
struct Trial {
    settings: RankingSettings,
    marks: Vec<Mark>,
}

/// `None` when too few cases require an entry for each fold to have one.
pub(crate) fn calibrate(registries: &Registries, cases: &[Case], min_recall: f64) -> Result<Option<Calibration>> {
    // Dealt out in turn, so that each fold has its share of the cases that need nothing.
    let mut order: Vec<usize> = (0..cases.len()).collect();
    order.sort_by_key(|&at| cases[at].required.is_empty());
    if order.get(FOLDS - 1).is_none_or(|&at| cases[at].required.is_empty()) {
        return Ok(None);
    }
    let trials = trials(registries, cases)?;
    let mut held_out = Vec::new();
    for fold in 0..FOLDS {
        let others: Vec<usize> = (0..order.len()).filter(|n| n % FOLDS != fold).map(|n| order[n]).collect();
        let (chosen, _) = cheapest(&trials, &others, min_recall);
        held_out.extend(order.iter().skip(fold).step_by(FOLDS).map(|&at| chosen.marks[at]));
    }
    let (chosen, reached) = cheapest(&trials, &order, min_recall);
    Ok(Some(Calibration {
        settings: chosen.settings.clone(),
        reached,
        current: figures(&trials[0].marks),
        fitted: figures(&chosen.marks),
        cross_validated: figures(&held_out),
    }))
}

/// The settings in force come first. A threshold only turns shortlists into misses, so it needs no run of its own.
fn trials(registries: &Registries, cases: &[Case]) -> Result<Vec<Trial>> {
    let marks_with = |settings: &RankingSettings| -> Result<Vec<Mark>> {
        let mark = |result: run::CaseResult| Mark {
            required: result.required.len(),
            served: result.required.iter().filter(|id| result.candidates.contains(id)).count(),
            load: result.load(),
            is_false_alarm: result.is_false_alarm(),
        };
        Ok(run::run(&registries.with(|it| it.ranking = settings.clone()), cases, Caller::Route)?
            .into_iter()
            .map(mark)
            .collect())
    };
    let strength = |case: &Case| {
        let index = &*registries.of(case).index()?;
        let ranking = rank(index, &route::bounded(&case.query), 1)?;
        Ok(evidence(index, &ranking).strength)
    };
    let strengths = cases.iter().map(strength).collect::<Result<Vec<f32>>>()?;
    let current = &registries.whole.settings.ranking;
    let missed = marks_with(&RankingSettings { miss_below: f32::INFINITY, ..current.clone() })?;
    // Without cases that need nothing, the harm of a lower threshold would go unseen.
    let lowest = if cases.iter().any(|case| case.required.is_empty()) { 0.0 } else { current.miss_below };

    let mut trials = vec![Trial { settings: current.clone(), marks: marks_with(current)? }];
    for (keep_ratio, max_candidates) in
        KEEP_RATIOS.into_iter().flat_map(|ratio| MAX_CANDIDATES.map(|most| (ratio, most)))
    {
        let offered = marks_with(&RankingSettings { max_candidates, keep_ratio, miss_below: 0.0 })?;
        for miss_below in MISS_BELOW.into_iter().filter(|&threshold| threshold >= lowest) {
            let marks = (0..cases.len()).map(|at| if strengths[at] > miss_below { offered[at] } else { missed[at] });
            trials.push(Trial {
                settings: RankingSettings { max_candidates, keep_ratio, miss_below },
                marks: marks.collect(),
            });
        }
    }
    Ok(trials)
}

/// The cheapest trial on `cases`, and whether it keeps the recall.
///
/// A false alarm is cheaper than a miss, so trials that raise more of them than the present settings are passed over.
fn cheapest<'a>(trials: &'a [Trial], cases: &[usize], min_recall: f64) -> (&'a Trial, bool) {
    let sum = |trial: &Trial, of: fn(&Mark) -> f64| cases.iter().map(|&at| of(&trial.marks[at])).sum::<f64>();
    let alarms = |trial| sum(trial, |mark| f64::from(mark.is_false_alarm));
    let wanted = min_recall * sum(&trials[0], |mark| mark.required as f64) - 1e-6;
    let allowed_alarms = alarms(&trials[0]);
    let (shortfall, _, trial) = trials
        .iter()
        .filter(|trial| alarms(trial) <= allowed_alarms)
        .map(|trial| ((wanted - sum(trial, |mark| mark.served as f64)).max(0.0), sum(trial, |mark| mark.load), trial))
        .min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))
        .unwrap_or((wanted, 0.0, &trials[0]));
    (trial, shortfall <= 0.0)
}

fn figures(marks: &[Mark]) -> Figures {
    let needing_nothing = marks.iter().filter(|mark| mark.required == 0);
    Figures {
        recall: Estimate::share(marks.iter().map(|m| m.served).sum(), marks.iter().map(|m| m.required).sum()),
        load: Estimate::mean(marks.iter().map(|mark| mark.load)),
        false_alarms: Estimate::share_of(needing_nothing.map(|mark| mark.is_false_alarm)),
    }
}
