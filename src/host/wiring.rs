//! What `install` decided, kept for the hook to read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{self, Change};
use super::edits::Wanted;
use super::{Host, HostError, Site};

pub(super) const VERSION: u32 = 1;
const FILE: &str = "wiring.json";
const TIMEOUT_SECONDS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// The hook only records.
    Shadow,
    /// The hook offers skills, but the listing stays whole until the host is known to run the hook.
    Waiting,
    Live,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Wiring {
    pub(super) version: u32,
    pub mode: Mode,
    pub index: PathBuf,
    pub config: Option<PathBuf>,
    pub(super) model: Option<String>,
    /// The program and arguments that the host runs.
    pub(super) hook: Vec<String>,
    /// How the agent's own `find`, `list` and `load` commands begin.
    pub(super) skills_command: String,
    /// The skills hidden by name in the host's settings, sorted.
    pub(super) shrunk: Vec<String>,
    /// Whether the host's servers are behind the gateway.
    pub(super) tools: bool,
}

impl Wiring {
    pub fn read(site: &Site) -> Result<Option<Self>, HostError> {
        let path = site.record_folder().join(FILE);
        let Some(text) = config::read_text(&path)? else { return Ok(None) };
        let remedy = format!("`skillroute install {}` writes it anew", site.host.id);
        match serde_json::from_str::<Self>(&text) {
            Ok(wiring) if wiring.version == VERSION => Ok(Some(wiring)),
            Ok(wiring) => Err(HostError::unreadable(&path, format!("it has version {} ({remedy})", wiring.version))),
            Err(error) => Err(HostError::unreadable(&path, format!("{error} ({remedy})"))),
        }
    }

    pub(super) fn file(&self, site: &Site) -> Result<Wanted, HostError> {
        let path = site.record_folder().join(FILE);
        let text = serde_json::to_string_pretty(self).map_err(|error| HostError::io("write", &path, error.into()))?;
        Ok(Wanted::Whole(path, text + "\n"))
    }

    pub(super) fn hook_line(&self) -> String {
        command_line(&self.hook)
    }

    /// The hook's entry under one event. The hosts that need no plugin share this layout.
    pub(super) fn hook_group(&self, host: Host, matcher: Option<&str>) -> Value {
        let timeout = TIMEOUT_SECONDS * host.hook.units_per_second;
        let hooks = json!([{"type": "command", "command": self.hook_line(), "timeout": timeout}]);
        matcher.map_or_else(|| json!({"hooks": hooks}), |matcher| json!({"matcher": matcher, "hooks": hooks}))
    }

    pub(super) fn hook_changes(&self, host: Host) -> Vec<Change> {
        host.hook
            .wired
            .iter()
            .map(|(event, matcher)| Change::add(&["hooks", event], self.hook_group(host, *matcher)))
            .collect()
    }
}

/// Words as one line for a host's shell. Forward slashes and double quotes are what all shells on Windows accept.
pub(super) fn command_line(words: &[String]) -> String {
    let quoted = |word: &String| match word.replace('\\', "/") {
        _ if !cfg!(windows) => crate::text::shell_word(word),
        word if word.contains(' ') => format!("\"{word}\""),
        word => word,
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
