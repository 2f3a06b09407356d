//! The `[memory]` section.

use serde::de::IgnoredAny;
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
    /// The chosen memories take at most this share of the store's bytes.
    #[serde(deserialize_with = "share")]
    pub max_share: f64,
    pub gate: GateSettings,
}

impl Default for MemorySettings {
    fn default() -> Self {
        MemorySettings {
            shadow: true,
            max_candidates: 100,
            keep_ratio: 0.2,
            max_share: 0.14,
            gate: GateSettings::default(),
        }
    }
}

/// What `memory promote` asks of the evidence.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    /// Real requests that were labelled, or whose reply drew on a memory.
    pub min_requests: usize,
    /// Cases in a file, if one is given.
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
    pub max_load: f64,
    /// Earlier releases had these two.
    #[serde(rename = "max_contradicting", skip_serializing)]
    _contradicting: IgnoredAny,
    #[serde(rename = "max_contradicting_in_fixtures", skip_serializing)]
    _contradicting_in_fixtures: IgnoredAny,
}

impl Default for GateSettings {
    fn default() -> Self {
        GateSettings {
            min_requests: 30,
            min_cases: 30,
            min_samples: 10,
            min_needed: 0.8,
            max_unrelated: 0.4,
            max_outdated: 0.05,
            max_load: 0.6,
            _contradicting: IgnoredAny,
            _contradicting_in_fixtures: IgnoredAny,
        }
    }
}
