//! The `[memory]` section.

use serde::{Deserialize, Serialize};

use super::share::share;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// Whether the selector runs, for comparison, while memory is in shadow.
    pub shadow: bool,
    /// The most memories in a shortlist, besides standing rules.
    pub max_candidates: usize,
    /// A memory in a shortlist scores at least this share of the best.
    #[serde(deserialize_with = "share")]
    pub keep_ratio: f64,
    pub gate: GateSettings,
}

impl Default for MemorySettings {
    fn default() -> Self {
        MemorySettings { shadow: true, max_candidates: 6, keep_ratio: 0.6, gate: GateSettings::default() }
    }
}

/// What `memory promote` asks of the evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    /// Labelled real requests.
    pub min_requests: usize,
    /// Fixture cases.
    pub min_cases: usize,
    /// Observations behind each criterion.
    pub min_samples: usize,
    #[serde(deserialize_with = "share")]
    pub min_needed: f64,
    #[serde(deserialize_with = "share")]
    pub max_unrelated: f64,
    #[serde(deserialize_with = "share")]
    pub max_outdated: f64,
    #[serde(deserialize_with = "share")]
    pub max_contradicting: f64,
    /// Fixtures count only the cases written to provoke a contradiction, where real use counts every request.
    #[serde(deserialize_with = "share")]
    pub max_contradicting_in_fixtures: f64,
    #[serde(deserialize_with = "share")]
    pub max_load: f64,
}

impl Default for GateSettings {
    fn default() -> Self {
        GateSettings {
            min_requests: 30,
            min_cases: 30,
            min_samples: 10,
            min_needed: 0.9,
            max_unrelated: 0.4,
            max_outdated: 0.0,
            max_contradicting: 0.05,
            max_contradicting_in_fixtures: 0.25,
            max_load: 0.6,
        }
    }
}
