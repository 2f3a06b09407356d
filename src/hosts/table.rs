//! Every host. A further one is one more file, and one more row here.

use std::path::{Path, PathBuf};

use super::adapter::Adapter;
use super::discovery::{Discovery, Place};
use super::folders::{fence_around, is_same};
use super::home::{Environment, HostHome};
use super::install_record::InstallRecord;
use super::spec::Host;
use super::{claude_code, codex, gemini, hermes, openclaw, opencode, pi};
use crate::source::Source;
use crate::source::dialect::{Dialect, Hidden};

static TABLE: [(Host, &dyn Adapter); 7] = [
    (Host(&hermes::SPEC), &hermes::Hermes),
    (Host(&claude_code::SPEC), &claude_code::ClaudeCode),
    (Host(&codex::SPEC), &codex::Codex),
    (Host(&gemini::SPEC), &gemini::Gemini),
    (Host(&pi::SPEC), &pi::Pi),
    (Host(&opencode::SPEC), &opencode::OpenCode),
    (Host(&openclaw::SPEC), &openclaw::OpenClaw),
];

impl Host {
    pub fn all() -> impl Iterator<Item = Host> {
        TABLE.iter().map(|(host, _)| *host)
    }

    /// The host that `--profile` is about where none is named.
    pub fn with_profiles() -> Host {
        Host::all().find(|host| host.has_profiles).unwrap_or(TABLE[0].0)
    }

    pub fn adapter(self) -> &'static dyn Adapter {
        TABLE.iter().find(|(host, _)| host.id == self.id).unwrap_or(&TABLE[0]).1
    }
}

/// The sources of exactly what this host can load in `place`, under the names that it loads them by.
pub(super) fn discover(home: &HostHome, place: Place, shrunk: &[String]) -> Discovery {
    let mut found = home.host.adapter().discover(home, place, shrunk);
    for source in &mut found.skills {
        let prefix = source.prefix.as_deref().unwrap_or_default();
        // A plugin's skills get their prefix only after the dialect has seen them.
        let names = found.hidden.names.iter().filter_map(|name| name.strip_prefix(prefix).map(str::to_owned));
        if let Dialect::Host(_, hidden) = &mut source.dialect {
            *hidden = Hidden { names: names.collect(), ..found.hidden.clone() };
        }
    }
    fence_projects(home, &mut found.skills, place.folder);
    found
}

/// A project's roots, such as `.agents/skills`, may link within the project and into the user's own roots.
fn fence_projects(home: &HostHome, sources: &mut [Source], folder: &Path) {
    let holder_of = |own: &Path| {
        let project = own.parent()?;
        let is_projects = folder.starts_with(project)
            && own.file_name()?.as_encoded_bytes().starts_with(b".")
            && own != home.folder
            && !is_same(project, &home.environment.user_home);
        is_projects.then(|| project.to_owned())
    };
    let project_of = |source: &Source| {
        source
            .path
            .ancestors()
            .skip(1)
            .take_while(|above| *above != home.folder && *above != home.environment.user_home)
            .find_map(holder_of)
    };
    let shared = Host::all().map(|host| host.location.folder).chain([".agents"]);
    let shared = shared.map(|own| home.environment.user_home.join(own).join("skills"));
    let users =
        sources.iter().filter(|it| it.fence.is_open() && project_of(it).is_none()).map(|source| source.path.clone());
    let users: Vec<PathBuf> = users.chain(shared).collect();
    // An adapter fences the paths that a project's settings name.
    for source in sources.iter_mut().filter(|source| source.fence.is_open()) {
        source.fence = project_of(source).map(|project| fence_around(&project, &users)).unwrap_or_default();
    }
}

/// The skill and memory sources of every host that is set up for this user and project.
pub(crate) fn discover_everything(project: &Path) -> Vec<Source> {
    let Ok(environment) = Environment::current() else { return Vec::new() };
    let mut sources: Vec<Source> = Vec::new();
    for home in Host::all().filter_map(|host| HostHome::find(host, environment.clone(), None, None).ok()) {
        let found = discover(&home, Place::at(project), &InstallRecord::of(&home).unwrap_or_default().shrunk);
        for source in found.skills.iter().cloned().chain(found.memories.iter().map(|path| found.memory_root(path))) {
            if source.path.exists() && sources.iter().all(|known| known.path != source.path) {
                sources.push(source);
            }
        }
    }
    sources
}
