//! The `[gateway]` section. It names no server and no command: those come only from the file given to `--servers`.

use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const LONGEST_SECONDS: f64 = 24.0 * 3600.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GatewaySettings {
    /// Offer only the tools that their servers mark `readOnlyHint`.
    pub read_only: bool,
    /// How long a search waits for a server that is listing its tools.
    #[serde(rename = "wait_seconds", deserialize_with = "seconds", serialize_with = "as_seconds")]
    pub wait: Duration,
    /// How long a server may take to start and list its tools.
    #[serde(rename = "start_timeout_seconds", deserialize_with = "seconds", serialize_with = "as_seconds")]
    pub start_timeout: Duration,
    /// How long a call may go without a result or a progress report.
    #[serde(rename = "call_timeout_seconds", deserialize_with = "seconds", serialize_with = "as_seconds")]
    pub call_timeout: Duration,
}

impl Default for GatewaySettings {
    fn default() -> Self {
        let [wait, start_timeout, call_timeout] = [2, 30, 300].map(Duration::from_secs);
        GatewaySettings { read_only: false, wait, start_timeout, call_timeout }
    }
}

fn as_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match f64::deserialize(deserializer)? {
        seconds @ 0.0..=LONGEST_SECONDS => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(D::Error::custom(format!("expected 0 to {LONGEST_SECONDS} seconds"))),
    }
}
