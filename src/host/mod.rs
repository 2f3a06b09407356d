//! How each agent program speaks to the router: where its skills are, how it is wired, and what its hook answers.

pub(crate) mod audit;
mod claude_code;
mod codex;
pub(crate) mod config;
mod error;
mod gemini;
mod hermes;
pub(crate) mod history;
pub(crate) mod hook;
pub(crate) mod install;
mod inventory;
mod library;
mod prompt;
pub(crate) mod replay;
pub(crate) mod servers;
mod session;
mod site;
pub(crate) mod skills;
pub(crate) mod stats;
mod usage;
mod wiring;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

pub(crate) use error::HostError;
use history::Chat;
use install::{Manifest, Wanted};
pub(crate) use library::{Library, Setup};
use servers::Servers;
pub(crate) use site::{Environment, Site};
pub(crate) use wiring::Wiring;

use crate::source::Source;
use crate::source::dialect::{Dialect, Hidden, Layout};

/// An agent program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    Hermes,
    ClaudeCode,
    Codex,
    Gemini,
}

impl Host {
    pub const ALL: [Host; 4] = [Host::Hermes, Host::ClaudeCode, Host::Codex, Host::Gemini];

    /// As typed on the command line and written to the ledger.
    pub fn id(self) -> &'static str {
        match self {
            Host::Hermes => "hermes",
            Host::ClaudeCode => "claude-code",
            Host::Codex => "codex",
            Host::Gemini => "gemini",
        }
    }

    fn adapter(self) -> &'static dyn Adapter {
        match self {
            Host::Hermes => &hermes::Hermes,
            Host::ClaudeCode => &claude_code::ClaudeCode,
            Host::Codex => &codex::Codex,
            Host::Gemini => &gemini::Gemini,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Host::Hermes => "Hermes",
            Host::ClaudeCode => "Claude Code",
            Host::Codex => "Codex",
            Host::Gemini => "Gemini CLI",
        })
    }
}

/// Where a prompt is typed.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub folder: &'a Path,
    /// The Hermes gateway's channel, which may have its own list of disabled skills.
    pub platform: Option<&'a str>,
}

impl<'a> Place<'a> {
    pub fn at(folder: &'a Path) -> Self {
        Self { folder, platform: None }
    }
}

/// What a host can load in one place.
#[derive(Clone, Debug, Default)]
pub(crate) struct Discovery {
    /// Highest precedence first.
    pub skills: Vec<Source>,
    hidden: Hidden,
    /// Ids that stay in the host's own listing.
    pub pinned: Vec<String>,
    /// Files and folders of memories.
    pub memories: Vec<PathBuf>,
    /// The memory files that the host puts into every request itself.
    pub sent_memories: Vec<PathBuf>,
}

/// A skill, as far as a listing shows it.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub id: &'a str,
    pub description: &'a str,
    pub group: Option<&'a str>,
    pub path: &'a Path,
    /// Cut from the host's own listing, or down to its name.
    pub shrunk: bool,
}

/// A host's own listing of skills.
#[derive(Debug, Default)]
pub(crate) struct Listing {
    /// The lines that the skills take.
    pub lines: String,
    /// The host's fixed English text around them, measured on the pinned version.
    pub framing_bytes: u64,
}

/// All that differs between hosts, besides the shape of a hook's messages.
trait Adapter {
    /// `shrunk` names the skills that `install` has hidden through the host's settings.
    fn discover(&self, site: &Site, place: Place, shrunk: &[String]) -> Discovery;

    /// What the host sends with every request for these skills.
    fn listing(&self, site: &Site, skills: &[Listed]) -> Listing;

    /// Those of `ids` that the host's settings can hide one by one. None where the host has one switch for all.
    fn hideable(&self, _site: &Site, _manifest: &Manifest, _ids: Vec<String>) -> Result<Vec<String>, HostError> {
        Ok(Vec::new())
    }

    /// The files that add the hook and, when the wiring is live, shrink the listing. The hook's come first.
    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted>;

    /// What the user has to do before the host will run the hook.
    fn obstacle(&self, site: &Site, wiring: &Wiring) -> Option<String>;

    /// The host's own MCP servers, and how to put the gateway in their place.
    fn servers(&self, site: &Site, manifest: &Manifest) -> Result<Servers, HostError>;

    /// Past conversations, newest first.
    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError>;
}

impl Site {
    /// The sources of exactly what this host can load in `place`, under the names that it loads them by.
    pub fn discover(&self, place: Place, wiring: Option<&Wiring>) -> Discovery {
        let mut found = self.host.adapter().discover(self, place, wiring.map_or(&[], |wiring| &wiring.shrunk));
        for source in &mut found.skills {
            let prefix = source.prefix.as_deref().unwrap_or_default();
            // A plugin's skills get their prefix only after the dialect has seen them.
            let names = found.hidden.names.iter().filter_map(|name| name.strip_prefix(prefix).map(str::to_owned));
            if let Dialect::Host(_, hidden) = &mut source.dialect {
                *hidden = Hidden { names: names.collect(), ..found.hidden.clone() };
            }
        }
        found
    }
}

/// The skill and memory sources of every host that is set up for this user and project.
pub(crate) fn discover_everything(project: &Path) -> Vec<Source> {
    let Ok(environment) = Environment::current() else { return Vec::new() };
    let mut sources: Vec<Source> = Vec::new();
    for site in Host::ALL.into_iter().filter_map(|host| Site::find(host, environment.clone(), None, None).ok()) {
        let found = site.discover(Place::at(project), Wiring::read(&site).ok().flatten().as_ref());
        for source in found.skills.into_iter().chain(found.memories.iter().map(memory_root)) {
            if source.path.exists() && sources.iter().all(|known| known.path != source.path) {
                sources.push(source);
            }
        }
    }
    sources
}

fn memory_root(path: impl AsRef<Path>) -> Source {
    Source { optional: true, ..Source::memory(path) }
}

/// A place where a host looks for skills, whether or not it exists yet.
fn root(path: impl AsRef<Path>, layout: Layout) -> Source {
    Source { dialect: Dialect::Host(layout, Hidden::default()), optional: true, ..Source::new(path) }
}

/// A project's root counts only if it is there, so that all projects without skills of their own share one index.
fn project_root(path: PathBuf, layout: Layout) -> Option<Source> {
    path.is_dir().then(|| root(path, layout))
}

fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The repository's own folder, if `folder` is in one of its linked worktrees.
fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let link = config::read_text(&repository_of(folder)?.join(".git")).ok()??;
    Some(link.strip_prefix("gitdir: ")?.split_once("/.git/worktrees/")?.0.into())
}

/// Whose memories hold in `folder`. All worktrees of a repository are one project.
fn memory_scope(folder: &Path) -> String {
    main_checkout(folder).as_deref().unwrap_or(folder).to_string_lossy().into_owned()
}

/// `folder` and those above it, up to the top of its repository.
fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_of(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |above| above.starts_with(top))
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}
