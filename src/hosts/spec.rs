//! The facts in which hosts differ. Each host's file holds its own.

use std::fmt;
use std::ops::Deref;

use crate::context::audit::Customs;

/// An agent program.
#[derive(Clone, Copy)]
pub(crate) struct Host(pub &'static HostSpec);

pub(crate) struct HostSpec {
    /// As typed on the command line and written to the ledger.
    pub id: &'static str,
    pub title: &'static str,
    pub location: Location,
    pub settings: SettingsFile,
    /// Its folder can hold `profiles/NAME`, each a home of its own.
    pub has_profiles: bool,
    pub shrink: Shrink,
    /// What shortening the listing does, for the user to agree to.
    pub when_shortened: &'static str,
    pub hook: Hook,
    pub tools: Tools,
    pub skills: Skills,
    /// It sends only so many lines of a memory file.
    pub memory_lines: Option<u32>,
    pub customs: Customs,
}

/// Where a host keeps its settings.
pub(crate) struct Location {
    /// Under the user's home.
    pub folder: &'static str,
    /// Under `LOCALAPPDATA`, if it is elsewhere on Windows.
    pub on_windows: Option<&'static str>,
    /// The first of these that is set moves it, to the path beside it under the variable's value.
    pub variables: &'static [(&'static str, &'static str)],
}

/// The user's main settings, in the host's folder.
pub(crate) struct SettingsFile {
    /// The first that exists, or else the first.
    pub names: &'static [&'static str],
    /// Names a file in their place.
    pub variable: Option<&'static str>,
    /// Keys need no quotes, and strings may have single ones.
    pub is_json5: bool,
}

impl SettingsFile {
    pub const fn named(names: &'static [&'static str]) -> Self {
        Self { names, variable: None, is_json5: false }
    }
}

/// How `install` shrinks the host's own listing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shrink {
    /// A plugin of ours rewrites it in each request, and runs the hook without a shell.
    Plugin,
    /// A setting cuts skills down to their names, one by one.
    NamesOnly,
    /// A setting disables skills one by one.
    Disable,
    /// It does not, since every way would hide skills that we cannot see.
    Never,
}

pub(crate) struct Hook {
    /// The first is assumed where a payload names none.
    pub events: &'static [(&'static str, EventKind)],
    /// The events that `install` wires, each with its matcher.
    pub wired: &'static [(&'static str, Option<&'static str>)],
    /// In a hook's `timeout`.
    pub units_per_second: u32,
    /// The field of a reply that replaces a tool's input.
    pub input_field: &'static str,
    /// What the host adds to a request around the hook's text.
    pub wrapper_bytes: u64,
    pub compaction: Compaction,
}

/// The events that most hosts share.
pub(super) const USUAL_EVENTS: &[(&str, EventKind)] = &[
    ("UserPromptSubmit", EventKind::Prompt),
    ("PreToolUse", EventKind::BeforeTool),
    ("PostToolUse", EventKind::AfterTool),
    ("SessionStart", EventKind::Start { takes_text: true }),
    ("PostCompact", EventKind::Compacted),
    ("Stop", EventKind::TurnEnd),
    ("SkillListing", EventKind::Report),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventKind {
    Prompt,
    BeforeTool,
    AfterTool,
    /// Its `source` says whether the history was compacted or cleared.
    Start {
        takes_text: bool,
    },
    Compacted,
    /// An automatic one is announced before every request, whether or not it follows.
    Compacting,
    TurnEnd,
    /// A plugin of ours says what it made of the listing.
    Report,
}

/// How a compaction shows, if no event follows it. Each text opens the summary that replaces the history.
#[derive(Clone, Copy)]
pub(crate) enum Compaction {
    Event,
    InPayload(&'static str),
    InTranscript(&'static str),
    /// The history never holds the hook's text, so to us each prompt follows one.
    EachPrompt,
}

/// The names of the host's own tools, in hooks and in past transcripts.
pub(crate) struct Tools {
    pub load: &'static [&'static str],
    pub list: &'static [&'static str],
    pub read: &'static [&'static str],
    pub shell: &'static [&'static str],
    /// Hands a task to a subagent whose own prompt fires no hook.
    pub delegate: &'static [&'static str],
}

/// How the host's agent deals with skills.
pub(crate) struct Skills {
    /// A phrase for the host's own way to load one, if that still works once the listing is shrunk.
    pub loaded_with: Option<&'static str>,
    /// The most of a command's output that reaches the agent whole.
    pub shell_bytes: Option<usize>,
    pub read_by_path: bool,
    pub only_user_starts_manual: bool,
    /// Its own listing shows manual skills too.
    pub lists_manual: bool,
    /// What stands before and after the name in a prompt by which the user starts one. Space ends a name too.
    pub typed_between: Option<(&'static str, char)>,
    /// Tells the agent's shell which channel the conversation is on.
    pub platform_variable: Option<&'static str>,
}

impl Deref for Host {
    type Target = HostSpec;

    fn deref(&self) -> &HostSpec {
        self.0
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.title)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

impl HostSpec {
    /// The name of a skill or command that the user typed, and that the host runs by itself.
    pub fn typed_skill<'a>(&self, prompt: &'a str) -> Option<&'a str> {
        let (before, after) = self.skills.typed_between?;
        let name = prompt.strip_prefix(before)?.split(after).next()?;
        let name = if after == ' ' { name.split(char::is_whitespace).next()? } else { name };
        // A prompt may also open with a path.
        (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))).then_some(name)
    }
}
