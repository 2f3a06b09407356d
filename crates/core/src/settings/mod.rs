//! What the user asked for, resolved once. `docs/commands.md` describes every key.

mod change;
pub mod gateway;
pub mod hint;
pub mod memory;
mod pattern;
pub mod price;
pub mod ranking;
mod share;

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result};
use crate::{files, limits};
pub use pattern::matches_pattern;

const VERSION: u32 = 1;
pub const FILE_NAME: &str = "skillroute.toml";

/// The content of a `skillroute.toml`. The default is what an empty file gives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: Option<u32>,
    #[serde(deserialize_with = "one_or_many")]
    #[doc(hidden)]
    pub pin: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    #[doc(hidden)]
    pub exclude: Vec<String>,
    #[doc(hidden)]
    pub phases: BTreeMap<String, Vec<String>>,
    #[doc(hidden)]
    pub requires: BTreeMap<String, Vec<String>>,
    #[serde(deserialize_with = "words_by_id")]
    #[doc(hidden)]
    pub aliases: BTreeMap<String, Vec<String>>,
    #[doc(hidden)]
    pub index: IndexSettings,
    #[doc(hidden)]
    pub ledger: LedgerSettings,
    #[doc(hidden)]
    pub ranking: ranking::RankingSettings,
    #[doc(hidden)]
    pub memory: memory::MemorySettings,
    #[doc(hidden)]
    pub catalogue: hint::CatalogueSettings,
    #[doc(hidden)]
    pub hint: hint::HintSettings,
    #[doc(hidden)]
    pub price: price::Prices,
    /// Earlier releases had settings here.
    #[serde(rename = "hook", skip_serializing)]
    _hook: IgnoredAny,
    #[doc(hidden)]
    pub gateway: gateway::GatewaySettings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IndexSettings {
    /// How long a route may spend rebuilding before it falls back.
    pub repair_budget_ms: u32,
    /// Counting would take most of a large build's time, so unless this is set, it depends on the size.
    pub exact_tokens: Option<bool>,
}

impl Default for IndexSettings {
    fn default() -> Self {
        IndexSettings { repair_budget_ms: 300, exact_tokens: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LedgerSettings {
    /// How much of a query is kept; 0 keeps none.
    pub query_chars: usize,
    pub rotate_bytes: u64,
    /// Rotated files kept beside the current one.
    pub keep_files: usize,
}

impl Default for LedgerSettings {
    fn default() -> Self {
        LedgerSettings { query_chars: 200, rotate_bytes: 8 << 20, keep_files: 4 }
    }
}

impl Settings {
    /// Reads a settings file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Settings> {
        let path = path.as_ref();
        let text = files::read_text(path, limits::DOCUMENT_BYTES)?;
        let settings: Settings = toml_edit::de::from_str(&text).map_err(|error| {
            let line = error.span().and_then(|span| text.get(..span.start)).map(|before| before.split('\n').count());
            Error::invalid(path, line, format!("{}; correct this setting or remove it", error.message().trim()))
        })?;
        match settings.version {
            Some(found) if found > VERSION => {
                Err(Error::invalid(path, None, format!("has settings version {found}; upgrade skillroute to read it")))
            }
            _ => Ok(settings),
        }
    }

    /// Reads the `skillroute.toml` of an index folder, or gives the defaults when there is none.
    pub fn from_index_folder(folder: impl AsRef<Path>) -> Result<Settings> {
        let path = folder.as_ref().join(FILE_NAME);
        match Settings::from_file(&path) {
            // A dead link stands for settings that we cannot see.
            Err(error) if error.is_not_found() && !path.is_symlink() => Ok(Settings::default()),
            other => other,
        }
    }

    /// For a caller that must go on although this file cannot be used. No request is kept, since the file may forbid
    /// it, and `exclude` still holds if it can be made out.
    #[doc(hidden)]
    pub fn salvaged_from(path: &Path) -> Settings {
        let text = files::read_text(path, limits::DOCUMENT_BYTES).unwrap_or_default();
        let sets_exclude =
            |line: &str| line.split('=').next().is_some_and(|key| key.trim().trim_matches('"') == "exclude");
        let lines = text.lines().skip_while(|line| !sets_exclude(line)).take(1_000);
        let mut statement = String::new();
        let mut parsed = lines.filter_map(|line| {
            statement.extend([line, "\n"]);
            toml_edit::de::from_str::<Settings>(&statement).ok()
        });
        let mut settings = parsed.next().unwrap_or_default();
        settings.ledger.query_chars = 0;
        settings
    }
}

/// An entry without words is left out, so that it changes no index and no stored evidence.
fn words_by_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "expected a word or a list of words in quotes, after an id that is quoted if it has a dot"
    )]
    enum Words {
        One(String),
        Many(Vec<String>),
    }
    let listed = BTreeMap::<String, Words>::deserialize(deserializer)?.into_iter().map(|(id, words)| match words {
        Words::One(word) => (id, vec![word]),
        Words::Many(words) => (id, words),
    });
    Ok(listed.filter(|(_, words)| !words.is_empty()).collect())
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected an id or a list of ids in quotes")]
    enum Ids {
        One(String),
        Many(Vec<String>),
    }
    Ok(match Ids::deserialize(deserializer)? {
        Ids::One(id) => vec![id],
        Ids::Many(ids) => ids,
    })
}
