//! Recall against load, over a range of ranking settings.

use super::cases::Case;
use super::registries::Registries;
use super::report::Report;
use super::run::{self, Caller};
use crate::error::Result;
use crate::settings::ranking::RankingSettings;

const KEEP_RATIOS: [f32; 5] = [0.15, 0.3, 0.5, 0.7, 1.0];
const MISS_BELOW: [f32; 6] = [0.0, 0.15, 0.3, 0.5, 0.8, 1.5];

pub(crate) struct Point {
    pub settings: RankingSettings,
    pub load: f64,
    pub recall: f64,
    pub false_alarms: Option<f64>,
}

impl Point {
    /// `None` when no case requires an entry.
    pub fn of(settings: RankingSettings, report: &Report) -> Option<Point> {
        let false_alarms = report.false_alarms.map(|share| share.value);
        Some(Point { settings, load: report.load?.value, recall: report.recall?.value, false_alarms })
    }
}

/// The settings in force and a grid of others, by rising load.
pub(crate) fn sweep(registries: &Registries, cases: &[Case], caller: Caller) -> Result<Vec<Point>> {
    let current = &registries.whole.settings.ranking;
    let grid = KEEP_RATIOS.into_iter().flat_map(|ratio| MISS_BELOW.map(|threshold| (ratio, threshold)));
    let grid = grid.map(|(keep_ratio, miss_below)| RankingSettings { keep_ratio, miss_below, ..current.clone() });
    let mut points = Vec::new();
    for settings in [current.clone()].into_iter().chain(grid) {
        let results = run::run(&registries.with_ranking(&settings), cases, caller)?;
        points.extend(Point::of(settings, &Report::of(&results)));
    }
    points.sort_by(|a, b| a.load.total_cmp(&b.load).then(b.recall.total_cmp(&a.recall)));
    Ok(points)
}
