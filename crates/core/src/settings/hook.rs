//! The `[hook]` section.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HookSettings {
    /// The most that a conversation's first miss injects.
    pub listing_bytes: usize,
}

impl Default for HookSettings {
    fn default() -> Self {
        HookSettings { listing_bytes: 2_000 }
    }
}
