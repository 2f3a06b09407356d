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
    /// To fit this, glosses shorten and then go. Names give way to groups with counts last.
    pub budget_bytes: usize,
    /// The longest gloss, where a Korean, Japanese or Chinese letter counts as two. 0 gives names only.
    pub gloss_chars: usize,
}

impl Default for CatalogueSettings {
    fn default() -> Self {
        CatalogueSettings { budget_bytes: 26_000, gloss_chars: 90 }
    }
}
