//! The `[ranking]` section.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::share::share;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RankingSettings {
    #[serde(deserialize_with = "at_least_one")]
    pub max_candidates: usize,
    /// A candidate scores about this share of the best: more for a confident request, less for a doubtful one.
    #[serde(deserialize_with = "share")]
    pub keep_ratio: f32,
    /// Up to this strength of match a request is a miss.
    #[serde(deserialize_with = "not_negative")]
    pub miss_below: f32,
}

impl Default for RankingSettings {
    fn default() -> Self {
        RankingSettings { max_candidates: 20, keep_ratio: 0.4, miss_below: 0.2 }
    }
}

impl RankingSettings {
    /// Stored evidence and baselines are keyed by this text, so it must not follow a renamed field.
    pub fn key(&self) -> String {
        let RankingSettings { max_candidates, keep_ratio, miss_below } = self;
        format!(
            "RankingSettings {{ max_candidates: {max_candidates}, keep_ratio: {keep_ratio:?}, miss_below: {miss_below:?} }}"
        )
    }
}

fn at_least_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Some(usize::deserialize(deserializer)?).filter(|&count| count > 0).ok_or(D::Error::custom("expected 1 or more"))
}

fn not_negative<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    Some(f32::deserialize(deserializer)?).filter(|&number| number >= 0.0).ok_or(D::Error::custom("expected 0 or more"))
}
