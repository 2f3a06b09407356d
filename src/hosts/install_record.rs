//! What `install` decided, kept for the hook to read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{self, Change};
use super::edits::{Manifest, Wanted};
use super::{Host, HostError, HostHome};

/// Version 1 has the same fields, but its switches could hide skills that we do not index.
pub(crate) const VERSION: u32 = 2;
pub(super) const TIMEOUT_SECONDS: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// The hook only records.
    Shadow,
    /// The hook gives hints, but the listing stays whole until the host is known to run the hook.
    #[default]
    Waiting,
    /// The hook gives hints, and the listing is shortened where that is safe and saves something.
    Live,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct InstallRecord {
    pub version: u32,
    pub mode: Mode,
    pub index: PathBuf,
    pub config: Option<PathBuf>,
    pub model: Option<String>,
    /// The program and arguments that the host runs.
    pub hook: Vec<String>,
    /// How the agent's own `find`, `list` and `load` commands begin.
    pub skills_command: String,
    /// The skills that are cut by name in the host's settings, sorted.
    pub shrunk: Vec<String>,
    /// The user has asked for `--tools`.
    pub tools: bool,
}

impl InstallRecord {
    /// From its file, or else from the manifest's copy. `None` where `install` has not run.
    pub fn of(home: &HostHome) -> Option<Self> {
        let spare = || Self::parse(Manifest::read(&home.record_folder()).ok()?.text_of(&home.record_file())?);
        Self::read(home).or_else(spare)
    }

    /// From its file alone.
    pub fn read(home: &HostHome) -> Option<Self> {
        Self::parse(&config::read_text(&home.record_file()).ok()??)
    }

    fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|install| install.version <= VERSION)
    }

    pub fn is_outdated(&self) -> bool {
        self.version < VERSION
    }

    pub fn file(&self, home: &HostHome) -> Result<Wanted, HostError> {
        let path = home.record_file();
        let text = serde_json::to_string_pretty(self).map_err(|error| HostError::io("write", &path, error.into()))?;
        Ok(Wanted::Whole(path, text + "\n"))
    }

    /// Gemini CLI takes any exit code above 1 as a refusal, so a program that is gone would block every prompt.
    /// PowerShell gives no such code.
    pub fn hook_line(&self, host: Host) -> String {
        command_line(&self.hook) + if host.id == "gemini" && cfg!(unix) { " || exit 1" } else { "" }
    }

    /// The hook's entry under one event. The hosts that need no plugin share this layout.
    pub(super) fn hook_group(&self, host: Host, matcher: Option<&str>) -> Value {
        let timeout = TIMEOUT_SECONDS * host.hook.units_per_second;
        let hooks = json!([{"type": "command", "command": self.hook_line(host), "timeout": timeout}]);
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

/// Words as one line for a host's shell.
pub(crate) fn command_line(words: &[String]) -> String {
    words.iter().map(|word| crate::text::shell_word(word)).collect::<Vec<_>>().join(" ")
}
