//! The `[ranking]` section.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RankingSettings {
    pub max_candidates: usize,
    /// A candidate scores at least this share of the best.
    pub keep_ratio: f32,
    /// Below this confidence a request is a miss.
    pub miss_below: f32,
}

impl Default for RankingSettings {
    fn default() -> Self {
        RankingSettings { max_candidates: 15, keep_ratio: 0.4, miss_below: 0.12 }
    }
}
