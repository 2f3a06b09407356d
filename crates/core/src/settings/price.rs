//! What a prompt cache charges.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

/// A cached token's price, over a fresh one's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    #[serde(deserialize_with = "ratio")]
    pub cache_read: f64,
    #[serde(deserialize_with = "ratio")]
    pub cache_write: f64,
}

impl Default for Prices {
    fn default() -> Self {
        Prices { cache_read: 0.1, cache_write: 1.25 }
    }
}

fn ratio<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let refusal = "expected a cached token's price over a fresh one's, from 0 to 100, such as 0.1";
    Some(f64::deserialize(from)?).filter(|ratio| (0.0..=100.0).contains(ratio)).ok_or(D::Error::custom(refusal))
}
