//! What `install` decided, kept for the hook to read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::config::{self, Change};
use super::edits::Wanted;
use super::{Host, HostError, Site};

pub(super) const VERSION: u32 = 1;
pub(super) const TIMEOUT_SECONDS: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// The hook only records.
    Shadow,
    /// The hook offers skills, but the listing stays whole until the host is known to run the hook.
    #[default]
    Waiting,
    Live,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// The agent has the catalogue, and gets hints. An older install hid the listing, and goes on getting shortlists.
    #[serde(default)]
    pub(super) has_catalogue: bool,
}

impl Wiring {
    /// From its file alone. [`Site::wiring`] also gets by without that.
    pub(super) fn read(site: &Site) -> Option<Self> {
        Self::parse(&config::read_text(&site.wiring_file()).ok()??)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        serde_json::from_str::<Self>(text).ok().filter(|wiring| wiring.version == VERSION)
    }

    pub(super) fn file(&self, site: &Site) -> Result<Wanted, HostError> {
        let path = site.wiring_file();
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

/// What a host's own files show of us, whether `install` put it there or the user.
#[derive(Default)]
pub(super) struct Traces {
    pub hook: Option<Vec<String>>,
    /// The hook is wired as only `install` does it.
    pub is_installed: bool,
    pub mode: Mode,
    /// How the `skills` commands begin that the agent may run unasked.
    pub approved: Option<String>,
    /// The skills that are hidden by name in the way that `install` hides them. Some may be the user's choice.
    pub hidden: Vec<String>,
}

impl Traces {
    /// From settings in the layout of [`Wiring::hook_group`].
    pub fn of_hooks(host: Host, settings: &Value) -> Traces {
        let groups = config::members(&settings["hooks"]).flat_map(|(_, groups)| config::items(groups));
        let ours = groups.flat_map(|group| config::items(&group["hooks"])).filter_map(|handler| {
            let words = shlex::split(handler["command"].as_str()?)?;
            let is_usual = handler["timeout"] == TIMEOUT_SECONDS * host.hook.units_per_second
                && words.get(3).is_some_and(|word| word == "--index");
            words.windows(2).any(|pair| pair == ["hook", host.id]).then_some((is_usual, words))
        });
        let ours: Vec<(bool, Vec<String>)> = ours.collect();
        let is_installed = ours.len() > 2 && ours.iter().any(|(is_usual, _)| *is_usual);
        Traces { hook: ours.into_iter().max().map(|(_, words)| words), is_installed, ..Traces::default() }
    }
}

/// The path that follows `flag` on a command line.
pub(super) fn flag_in(words: &[String], flag: &str) -> Option<PathBuf> {
    let joined = || words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    words.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_str()).or_else(joined).map(PathBuf::from)
}

/// How the agent's own commands begin, where it types this program as `program`.
pub(super) fn skills_command(site: &Site, program: &str) -> String {
    let home = ["--home".to_owned(), site.folder.to_string_lossy().into_owned()];
    let words = [program, "skills", site.host.id].map(str::to_owned).into_iter();
    command_line(&words.chain(home.into_iter().filter(|_| !site.is_usual())).collect::<Vec<_>>())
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
