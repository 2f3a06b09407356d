//! The `[hint]` and `[catalogue]` sections.

use serde::{Deserialize, Serialize};

use super::share::share;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HintSettings {
    /// A less sure request gets no hint.
    #[serde(deserialize_with = "share")]
    pub min_confidence: f32,
}

impl Default for HintSettings {
    fn default() -> Self {
        HintSettings { min_confidence: 0.47 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CatalogueSettings {
    /// Past this, names give way to groups with counts.
    pub budget_bytes: usize,
}

impl Default for CatalogueSettings {
    fn default() -> Self {
        CatalogueSettings { budget_bytes: 26_000 }
    }
}
