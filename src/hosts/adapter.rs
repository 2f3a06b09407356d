//! What each host's file implements.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config;
use super::discovery::{Discovery, Place};
use super::edits::Wanted;
use super::error::HostError;
use super::history::Chat;
use super::home::HostHome;
use super::install_record::InstallRecord;
use crate::context::audit::Inventory;

/// A skill, as far as a listing shows it.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub id: &'a str,
    pub description: &'a str,
    pub group: Option<&'a str>,
    pub path: &'a Path,
    /// The catalogue stands in for it.
    pub shrunk: bool,
}

/// Our estimate of a host's own listing of skills.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// The lines that the skills take.
    pub lines: String,
    /// The host's fixed English text around them, measured on the pinned version.
    pub framing_bytes: u64,
}

impl Listing {
    pub fn bytes(&self) -> usize {
        self.lines.len() + self.framing_bytes as usize
    }
}

/// What a host's transcript says of the listing that it sent.
pub(crate) enum Recorded {
    Nothing,
    /// It is not in the form that `install` asked for.
    Unshortened,
    /// In bytes: as it would have been, and as it was.
    Sizes {
        native: u64,
        sent: u64,
    },
}

/// A host's own way to hold MCP tools' schemas back until one is needed.
pub(crate) enum Deferral {
    None,
    /// Says how it works.
    On(&'static str),
    /// The setting that switches it on, and the change to that.
    Off(&'static str, Wanted),
}

/// All that differs between hosts and takes more than a fact to say.
pub(crate) trait Adapter: Sync {
    /// `shrunk` names the skills that `install` has cut through the host's settings.
    fn discover(&self, home: &HostHome, place: Place, shrunk: &[String]) -> Discovery;

    /// What the host sends with every request for these skills, apart from the catalogue's text.
    fn listing(&self, home: &HostHome, skills: &[Listed]) -> Listing;

    /// Why this user's listing must stay whole, if it must.
    fn reason_to_keep_listing(&self, _home: &HostHome) -> Option<String> {
        None
    }

    /// Reads the host's own record after a turn. `event` is what it sent to the hook.
    fn recorded_listing(&self, _home: &HostHome, _event: &Value, _skills: &[Listed]) -> Recorded {
        Recorded::Nothing
    }

    /// Whether the host would let the conversation of this event see the user's memories.
    fn allows_memory(&self, _event: &Value) -> bool {
        true
    }

    /// The file that takes the catalogue into every request, also after a resume or a compaction and in subagents.
    fn catalogue_file(&self, home: &HostHome) -> PathBuf;

    /// The files that add the hook and shorten the listing. The hook's come first.
    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted>;

    /// What the user has to do before the host will run the hook.
    fn obstacle(&self, home: &HostHome, install: &InstallRecord) -> Option<String>;

    /// How the commands begin that the host's settings let the agent run unasked.
    fn allowed_commands(&self, _home: &HostHome) -> Vec<String> {
        Vec::new()
    }

    /// The file that holds the user's MCP servers, and the keys that lead to them.
    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]);

    /// `settings` are the user's main ones, without our changes.
    fn deferral(&self, home: &HostHome, settings: &Value) -> Deferral;

    /// Past conversations, newest first.
    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError>;

    /// The files of standing instructions that may go into every request made in `folder`.
    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf>;

    /// How often the host has seen each skill used, where it keeps such a record.
    fn usage_counts(&self, _home: &HostHome) -> Vec<(String, u64)> {
        Vec::new()
    }

    /// The first request of a recent conversation, or as much of it as the host keeps.
    fn recorded_request(&self, _home: &HostHome, _folder: &Path) -> Option<Value> {
        None
    }

    /// Adds what else the host's settings tell of its requests, for `audit`.
    fn complete(&self, _home: &HostHome, _inventory: &mut Inventory) {}
}

/// The counts under `key` in a host's records of each skill.
pub(super) fn counts_in(records: &Value, key: &str) -> Vec<(String, u64)> {
    config::members(records).map(|(id, record)| (id.clone(), record[key].as_u64().unwrap_or(0))).collect()
}
