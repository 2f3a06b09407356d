//! What each host's file implements.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::config;
use super::discovery::{Discovery, Place};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::history::Chat;
use super::servers::{Rule, Servers};
use super::site::Site;
use super::wiring::{Traces, Wiring};
use crate::context::audit::Inventory;

/// A skill, as far as a listing shows it.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub id: &'a str,
    pub description: &'a str,
    pub group: Option<&'a str>,
    pub path: &'a Path,
    /// Cut from the host's own listing, or down to its name.
    pub shrunk: bool,
    /// A plugin of ours leaves its name there.
    pub keeps_name: bool,
    /// The catalogue has neither a line nor a group in the place of that name.
    pub is_bare: bool,
}

/// A host's own listing of skills.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// The lines that the skills take.
    pub lines: String,
    /// The host's fixed English text around them, measured on the pinned version.
    pub framing_bytes: u64,
}

/// All that differs between hosts and takes more than a fact to say.
pub(super) trait Adapter: Sync {
    /// `shrunk` names the skills that `install` has hidden through the host's settings.
    fn discover(&self, site: &Site, place: Place, shrunk: &[String]) -> Discovery;

    /// What the host sends with every request for these skills.
    fn listing(&self, site: &Site, skills: &[Listed]) -> Listing;

    /// The most that the host spends on that listing, if it leaves skills out to keep to it.
    fn listing_cap(&self, _site: &Site) -> Option<usize> {
        None
    }

    /// The file that takes the catalogue into every request, also after a resume or a compaction and in subagents.
    fn carrier(&self, site: &Site) -> PathBuf;

    /// The files that add the hook and, when the wiring is live, shrink the listing. The hook's come first.
    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted>;

    /// What the user has to do before the host will run the hook.
    fn obstacle(&self, site: &Site, wiring: &Wiring) -> Option<String>;

    /// What [`Adapter::wire`] or the user has put into the host's files, for when our own records are gone.
    fn traces(&self, site: &Site) -> Traces {
        Traces::of_hooks(site.host, &site.settings())
    }

    /// The host's own MCP servers, and how to put the gateway in their place. The rules of `projects` count too.
    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError>;

    /// The rules that deny, ask about or disable any of `servers`: the user's, the administrator's and those of `projects`.
    fn rules(&self, _site: &Site, _projects: &[PathBuf], _servers: &[&str]) -> Vec<Rule> {
        Vec::new()
    }

    /// The folders in which the host remembers having worked.
    fn projects(&self, _site: &Site) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Past conversations, newest first.
    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError>;

    /// The files of standing instructions that may go into every request made in `folder`.
    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf>;

    /// How often the host has seen each skill used, where it keeps such a record.
    fn usage_counts(&self, _site: &Site) -> Vec<(String, u64)> {
        Vec::new()
    }

    /// Adds what else the host's settings tell of its requests, for `audit`.
    fn complete(&self, _site: &Site, _inventory: &mut Inventory) {}

    /// What the plugin of an install without a catalogue puts in the listing's place. It never changes, since it stands in the system prompt.
    fn note(&self, _command: &str) -> String {
        String::new()
    }
}

/// The counts under `key` in a host's records of each skill.
pub(super) fn counts_in(records: &Value, key: &str) -> Vec<(String, u64)> {
    config::members(records).map(|(id, record)| (id.clone(), record[key].as_u64().unwrap_or(0))).collect()
}
