//! pi. An extension shortens the skills section of its system prompt, and the agent goes on reading skills by path.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{Adapter, Deferral, Listed, Listing};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::Wanted;
use super::error::HostError;
use super::folders::{fence_around, first_of, is_same, repository_of};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::spec::{HostSpec, Location, SettingsFile, Shrink, Skills, Tools};
use super::{config, plugin};
use crate::context::audit::Customs;
use crate::source::Source;
use crate::source::dialect::{Hidden, Layout, Switch};
use crate::source::plugin::declared_paths;

const PLUGIN_FOLDER: &str = "extensions/skillroute";
/// The section's tags and three sentences.
const FRAMING_BYTES: u64 = 330;

pub(super) static SPEC: HostSpec = HostSpec {
    id: "pi",
    title: "pi",
    location: Location { folder: ".pi/agent", on_windows: None, variables: &[("PI_CODING_AGENT_DIR", "")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::Plugin,
    when_shortened: plugin::WHEN_SHORTENED,
    hook: plugin::HOOK,
    tools: Tools { load: &[], list: &[], read: &["read"], shell: &["bash", "powershell"], delegate: &[] },
    skills: Skills {
        loaded_with: Some("the read tool"),
        shell_bytes: Some(45_000),
        read_by_path: true,
        only_user_starts_manual: false,
        lists_manual: false,
        typed_between: Some(("<skill name=\"", '"')),
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { standing_files: &["APPEND_SYSTEM.md"], own_bytes: [3_300, 4_500], ..Customs::NONE },
};

pub(super) struct Pi;

/// The nearest saved decision holds. One that was made for a single run is not known to us.
fn is_trusted(home: &HostHome, folder: &Path) -> bool {
    let decisions = config::read_or_empty(&home.folder.join("trust.json"));
    let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let saved = real.ancestors().find_map(|above| decisions[above.to_string_lossy().as_ref()].as_bool());
    saved.unwrap_or_else(|| home.settings()["defaultProjectTrust"] == "always")
}

/// The paths in a `skills` list. Its `!pattern`, `+path` and `-path` go to `hidden`, and count from each of `bases`.
fn listed_paths(home: &HostHome, list: &Value, bases: &[&Path], hidden: &mut Hidden) -> Vec<PathBuf> {
    let mut entries = config::strings(list);
    // An exclusion by path beats an inclusion.
    entries.sort_by_key(|entry| entry.starts_with('-'));
    let mut paths = Vec::new();
    for entry in entries {
        let from_each = |path| bases.iter().map(move |base| Source::new(home.environment.expand(path, base)).path);
        match entry.split_at_checked(1) {
            Some(("!", name)) if !name.contains('/') => hidden.names.push(name.to_owned()),
            Some(("!", path)) => hidden.names.extend(from_each(path).map(|it| it.to_string_lossy().into_owned())),
            Some((sign @ ("+" | "-"), path)) => {
                let switch = |path| Switch { name: None, path: Some(path), enabled: sign == "+" };
                hidden.switches.extend(from_each(path).map(switch));
            }
            _ if entry.contains('*') => {}
            _ => paths.extend(from_each(entry).take(1)),
        }
    }
    paths
}

/// Where pi has put a package that is given as `npm:NAME@VERSION`, a git address or a path.
fn package_folder(home: &HostHome, own: &Path, source: &str) -> PathBuf {
    let unpinned =
        |name: &str| name.rsplit_once('@').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or(name).to_owned();
    if let Some(name) = source.strip_prefix("npm:") {
        return own.join("npm/node_modules").join(unpinned(name));
    }
    match source.split_once("://").map(|(_, address)| address).or(source.strip_prefix("git:")) {
        Some(address) => own
            .join("git")
            .join(unpinned(address.trim_start_matches("git@")).trim_end_matches(".git").replace(':', "/")),
        None => home.environment.expand(source, own),
    }
}

fn package_paths(home: &HostHome, own: &Path, settings: &Value, hidden: &mut Hidden) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for package in config::items(&settings["packages"]) {
        let Some(source) = package.as_str().or(package["source"].as_str()) else { continue };
        let folder = package_folder(home, own, source);
        let declared = &config::read_or_empty(&folder.join("package.json"))["pi"];
        let chosen = listed_paths(home, &package["skills"], &[&folder], hidden);
        paths.extend(match () {
            _ if !chosen.is_empty() || package["skills"].as_array().is_some_and(Vec::is_empty) => chosen,
            _ if declared.is_object() => declared_paths(&folder, &declared["skills"]),
            _ => vec![folder.join("skills")],
        });
    }
    paths
}

impl Adapter for Pi {
    fn discover(&self, home: &HostHome, place: Place, _shrunk: &[String]) -> Discovery {
        let mut found = Discovery::default();
        let (own, shared) = (place.folder.join(".pi"), home.environment.user_home.join(".agents"));
        let mut packages = Vec::new();
        if !is_same(place.folder, &home.environment.user_home) && is_trusted(home, place.folder) {
            let settings = config::read_or_empty(&own.join("settings.json"));
            let fence = fence_around(place.folder, &[]);
            let fenced = |path| Source { fence: fence.clone(), ..root(path, Layout::Pi) };
            let bases = [&*own, &place.folder.join(".agents")];
            found
                .skills
                .extend(listed_paths(home, &settings["skills"], &bases, &mut found.hidden).into_iter().map(fenced));
            found.skills.extend(project_root(own.join("skills"), Layout::Pi));
            let top = repository_of(place.folder).unwrap_or(Path::new(""));
            let above = place.folder.ancestors().take_while(|it| it.starts_with(top)).map(|it| it.join(".agents"));
            let above = above.filter(|it| *it != shared);
            found.skills.extend(above.filter_map(|it| project_root(it.join("skills"), Layout::OpenClaw)));
            packages.extend(package_paths(home, &own, &settings, &mut found.hidden).into_iter().map(fenced));
        }
        let settings = home.settings();
        let named = listed_paths(home, &settings["skills"], &[&home.folder, &shared], &mut found.hidden);
        found.skills.extend(named.into_iter().chain([home.folder.join("skills")]).map(|it| root(it, Layout::Pi)));
        found.skills.push(root(shared.join("skills"), Layout::OpenClaw));
        let installed = package_paths(home, &home.folder, &settings, &mut found.hidden);
        found.skills.extend(packages.into_iter().chain(installed.iter().map(|it| root(it, Layout::Pi))));
        found
    }

    fn listing(&self, _home: &HostHome, skills: &[Listed]) -> Listing {
        let lines = plugin::entries_and_places(skills);
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        plugin::catalogue_file(&home.folder.join(PLUGIN_FOLDER))
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        plugin::files(&home.folder.join(PLUGIN_FOLDER), install, &[("index.js", include_str!("plugins/pi.mjs"))])
    }

    fn obstacle(&self, home: &HostHome, _install: &InstallRecord) -> Option<String> {
        let is_off = |entry: &&str| entry.starts_with(['-', '!']) && entry.contains("skillroute");
        let settings = home.settings();
        config::strings(&settings["extensions"]).iter().any(is_off).then(|| "switch it on in `pi config`".to_owned())
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (home.folder.join("mcp.json"), &["mcpServers"])
    }

    fn deferral(&self, _home: &HostHome, _settings: &Value) -> Deferral {
        Deferral::On("it sends no schema of a server unless you set its `exposure` to direct")
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let names = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
        let context = folder.ancestors().chain([home.folder.as_path()]).filter_map(|above| first_of(above, &names));
        context.chain(["SYSTEM.md", "APPEND_SYSTEM.md"].map(|name| home.folder.join(name))).collect()
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let settings = home.settings();
        let moved = home.environment.variable("PI_CODING_AGENT_SESSION_DIR").or(settings["sessionDir"].as_str());
        let folder = moved.map_or(home.folder.join("sessions"), |it| home.environment.expand(it, Path::new("")));
        Ok(Box::new(history::transcripts(home.host, folder, Chat::session_entry)))
    }
}
