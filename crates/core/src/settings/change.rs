//! Settings made in code.

use serde::Serialize;
use serde_json::{Value, json};

use super::Settings;
use crate::error::{Error, Result};

/// Their keys are ids and names, which may hold dots.
const FREE_TABLES: [&str; 3] = ["aliases", "phases", "requires"];

impl Settings {
    /// Changes one key of a `skillroute.toml`, and checks the value as a file's is checked. A table changes only the
    /// keys that it has.
    ///
    /// ```
    /// # use skillroute_core::Settings;
    /// let settings = Settings::default().with("hint.min_confidence", 0.6)?.with("aliases.notion", ["노션", "wiki"])?;
    /// assert!(settings.with("hint.min_confidence", 60).is_err());
    /// # Ok::<(), skillroute_core::Error>(())
    /// ```
    pub fn with(self, key: &str, value: impl Serialize) -> Result<Settings> {
        let refuse = |error: serde_json::Error| {
            Error::argument("settings", format!("`{key}`: {error}; correct this setting or leave it out"))
        };
        let depth = if FREE_TABLES.contains(&key.split('.').next().unwrap_or_default()) { 2 } else { 4 };
        let steps: Vec<&str> = key.splitn(depth, '.').collect();
        let value = serde_json::to_value(value).map_err(refuse)?;
        let mut all = serde_json::to_value(self).map_err(refuse)?;
        merge(&mut all, steps.into_iter().rfold(value, |inner, step| json!({step: inner})));
        serde_json::from_value(all).map_err(refuse)
    }
}

fn merge(into: &mut Value, change: Value) {
    match (into, change) {
        (Value::Object(table), Value::Object(change)) => {
            change.into_iter().for_each(|(key, value)| merge(table.entry(key).or_insert(Value::Null), value));
        }
        (into, change) => *into = change,
    }
}
