//! Recall against load, over a range of ranking settings.

use crate::error::Result;
use crate::metrics::case::Case;
use crate::metrics::registries::Registries;
use crate::metrics::report::EvalReport;
use crate::metrics::run::{self, Caller};
use crate::settings::Settings;

const KEEP_RATIOS: [f32; 5] = [0.15, 0.3, 0.5, 0.7, 1.0];
const MISS_BELOW: [f32; 6] = [0.0, 0.15, 0.3, 0.5, 0.8, 1.5];
const MIN_CONFIDENCE: [f32; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

pub(crate) struct Point {
    /// The settings that it stands for, in words.
    pub label: String,
    pub load: f64,
    pub recall: f64,
    pub false_alarms: Option<f64>,
}

impl Point {
    /// `None` when no case requires an entry.
    pub fn of(Settings { ranking, hint, .. }: &Settings, report: &EvalReport) -> Option<Point> {
        let label = match report.hints.requests {
            0 => format!("keep_ratio {}, miss_below {}", ranking.keep_ratio, ranking.miss_below),
            _ => format!("min_confidence {}", hint.min_confidence),
        };
        let false_alarms = report.false_alarms.map(|share| share.value);
        Some(Point { label, load: report.load?.value, recall: report.shortlist_recall?.value, false_alarms })
    }
}

/// The settings in force, which gave `report`, and a grid of others, by rising load.
pub(crate) fn sweep(
    registries: &Registries,
    cases: &[Case],
    caller: Caller,
    report: &EvalReport,
) -> Result<Vec<Point>> {
    let grid: Vec<Registries> = match report.hints.requests {
        0 => (KEEP_RATIOS.into_iter().flat_map(|ratio| MISS_BELOW.map(|threshold| (ratio, threshold))))
            .map(|pair| registries.with(|it| (it.ranking.keep_ratio, it.ranking.miss_below) = pair))
            .collect(),
        _ => MIN_CONFIDENCE.map(|least| registries.with(|it| it.hint.min_confidence = least)).into(),
    };
    let mut points = Vec::from_iter(Point::of(&registries.whole.settings, report));
    for trial in grid {
        points.extend(Point::of(&trial.whole.settings, &EvalReport::of(&run::run(&trial, cases, caller)?)));
    }
    points.sort_by(|a, b| a.load.total_cmp(&b.load).then(b.recall.total_cmp(&a.recall)));
    Ok(points)
}
