//! pi. An extension shortens the skills section of its system prompt, and the agent goes on reading skills by path.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{Adapter, Listed, Listing};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::folders::{fence_around, first_of, is_same, repository_of};
use super::history::{self, Chat};
use super::servers::{self, Rule, Servers};
use super::site::Site;
use super::spec::{Home, HostSpec, SettingsFile, Shrink, Skills, Tools};
use super::wiring::{Traces, Wiring};
use super::{config, plugin};
use crate::context::audit::Customs;
use crate::source::Source;
use crate::source::dialect::{Hidden, Layout, Switch};
use crate::source::plugin::declared_paths;

const PLUGIN_FOLDER: &str = "extensions/skillroute";
/// The section's tags and three sentences.
const FRAMING_BYTES: u64 = 330;
const TOOL_TIMEOUT_SECONDS: u64 = 60;

pub(super) static SPEC: HostSpec = HostSpec {
    id: "pi",
    title: "pi",
    home: Home { folder: ".pi/agent", on_windows: None, variables: &[("PI_CODING_AGENT_DIR", "")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::Plugin,
    when_live: plugin::WHEN_LIVE,
    hook: plugin::HOOK,
    tools: Tools { load: &[], list: &[], read: &["read"], shell: &["bash", "powershell"], delegate: &[] },
    skills: Skills {
        loaded_with: Some("the read tool"),
        shell_bytes: Some(45_000),
        read_by_path: true,
        only_user_starts_manual: false,
        lists_manual: false,
        cuts_listing: false,
        typed_between: Some(("<skill name=\"", '"')),
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { standing_files: &["APPEND_SYSTEM.md"], ..Customs::NONE },
};

pub(super) struct Pi;

/// The nearest saved decision holds. One that was made for a single run is not known to us.
fn is_trusted(site: &Site, folder: &Path) -> bool {
    let decisions = config::read_or_empty(&site.folder.join("trust.json"));
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let saved = real.ancestors().find_map(|above| decisions[above.to_string_lossy().as_ref()].as_bool());
    saved.unwrap_or_else(|| site.settings()["defaultProjectTrust"] == "always")
}

/// The paths in a `skills` list. Its `!pattern`, `+path` and `-path` go to `hidden`, and count from each of `bases`.
fn listed_paths(site: &Site, list: &Value, bases: &[&Path], hidden: &mut Hidden) -> Vec<PathBuf> {
    let mut entries = config::strings(list);
    // An exclusion by path beats an inclusion.
    entries.sort_by_key(|entry| entry.starts_with('-'));
    let mut paths = Vec::new();
    for entry in entries {
        let from_each = |path| bases.iter().map(move |base| Source::new(site.environment.expand(path, base)).path);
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
fn package_folder(site: &Site, own: &Path, source: &str) -> PathBuf {
    let unpinned =
        |name: &str| name.rsplit_once('@').map(|it| it.0).filter(|it| !it.is_empty()).unwrap_or(name).to_owned();
    if let Some(name) = source.strip_prefix("npm:") {
        return own.join("npm/node_modules").join(unpinned(name));
    }
    match source.split_once("://").map(|(_, address)| address).or(source.strip_prefix("git:")) {
        Some(address) => own
            .join("git")
            .join(unpinned(address.trim_start_matches("git@")).trim_end_matches(".git").replace(':', "/")),
        None => site.environment.expand(source, own),
    }
}

fn package_paths(site: &Site, own: &Path, settings: &Value, hidden: &mut Hidden) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for package in config::items(&settings["packages"]) {
        let Some(source) = package.as_str().or(package["source"].as_str()) else { continue };
        let folder = package_folder(site, own, source);
        let declared = &config::read_or_empty(&folder.join("package.json"))["pi"];
        let chosen = listed_paths(site, &package["skills"], &[&folder], hidden);
        paths.extend(match () {
            _ if !chosen.is_empty() || package["skills"].as_array().is_some_and(Vec::is_empty) => chosen,
            _ if declared.is_object() => declared_paths(&folder, &declared["skills"]),
            _ => vec![folder.join("skills")],
        });
    }
    paths
}

impl Adapter for Pi {
    fn discover(&self, site: &Site, place: Place, _shrunk: &[String]) -> Discovery {
        let mut found = Discovery::default();
        let (own, shared) = (place.folder.join(".pi"), site.environment.home.join(".agents"));
        let mut packages = Vec::new();
        if !is_same(place.folder, &site.environment.home) && is_trusted(site, place.folder) {
            let settings = config::read_or_empty(&own.join("settings.json"));
            let fence = fence_around(place.folder, &[]);
            let fenced = |path| Source { fence: fence.clone(), ..root(path, Layout::Loose) };
            let bases = [&*own, &place.folder.join(".agents")];
            found
                .skills
                .extend(listed_paths(site, &settings["skills"], &bases, &mut found.hidden).into_iter().map(fenced));
            found.skills.extend(project_root(own.join("skills"), Layout::Loose));
            let top = repository_of(place.folder).unwrap_or(Path::new(""));
            let above = place.folder.ancestors().take_while(|it| it.starts_with(top)).map(|it| it.join(".agents"));
            let above = above.filter(|it| *it != shared);
            found.skills.extend(above.filter_map(|it| project_root(it.join("skills"), Layout::Leaves)));
            packages.extend(package_paths(site, &own, &settings, &mut found.hidden).into_iter().map(fenced));
        }
        let settings = site.settings();
        let named = listed_paths(site, &settings["skills"], &[&site.folder, &shared], &mut found.hidden);
        found.skills.extend(named.into_iter().chain([site.folder.join("skills")]).map(|it| root(it, Layout::Loose)));
        found.skills.push(root(shared.join("skills"), Layout::Leaves));
        let installed = package_paths(site, &site.folder, &settings, &mut found.hidden);
        found.skills.extend(packages.into_iter().chain(installed.iter().map(|it| root(it, Layout::Loose))));
        found
    }

    fn listing(&self, _site: &Site, skills: &[Listed]) -> Listing {
        let lines =
            plugin::names_by_place(skills).unwrap_or_else(|| skills.iter().map(plugin::escaped_entry).collect());
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    fn carrier(&self, site: &Site) -> PathBuf {
        plugin::carrier(&site.folder.join(PLUGIN_FOLDER))
    }

    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        plugin::files(&site.folder.join(PLUGIN_FOLDER), wiring, &[("index.js", include_str!("plugins/pi.mjs"))])
    }

    fn obstacle(&self, site: &Site, _wiring: &Wiring) -> Option<String> {
        let is_off = |entry: &&str| entry.starts_with(['-', '!']) && entry.contains("skillroute");
        let settings = site.settings();
        config::strings(&settings["extensions"]).iter().any(is_off).then(|| "switch it on in `pi config`".to_owned())
    }

    fn traces(&self, site: &Site) -> Traces {
        plugin::traces(&site.folder.join(PLUGIN_FOLDER))
    }

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = site.folder.join("mcp.json");
        let found = servers::read(
            &manifest.user_settings(&file)?,
            "mcpServers",
            |names| self.rules(site, projects, names),
            |server, written| {
                let mut exposures =
                    config::members(&written["toolExposure"]).map(|it| it.1).chain([&written["exposure"]]);
                server.stay_if(exposures.any(|it| it == "hidden"), "its `exposure` hides tools");
                server.stay_if(written["auth"].is_object(), "it signs in as one of pi's providers");
                let values = ["env", "headers"].iter().flat_map(|key| config::members(&written[key])).map(|it| it.1);
                let mut words = values.chain([&written["command"], &written["args"]]).flat_map(config::strings);
                server.stay_if(words.any(|it| it.starts_with(['!', '~'])), "only pi fills in its `!command` or `~`");
                server.carry("tool_timeout_sec", &written["timeout"]);
            },
        );
        let mut gateway = servers::forwarding_variables(&found);
        gateway["exposure"] = "direct".into();
        if let Some(seconds) = servers::longest_timeout(&found, "tool_timeout_sec", TOOL_TIMEOUT_SECONDS) {
            gateway["timeout"] = seconds.into();
        }
        let deferral = Some("pi sends no schema of a server unless its `exposure` is direct");
        Ok(Servers { file, keys: &["mcpServers"], found, gateway, changes: Vec::new(), deferral })
    }

    /// A project's entry replaces or narrows the user's of the same name.
    fn rules(&self, _site: &Site, projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let mut rules = Vec::new();
        for file in projects.iter().map(|project| project.join(".pi/mcp.json")) {
            let own = config::read_or_empty(&file);
            let named = servers.iter().filter(|name| own["mcpServers"].get(name).is_some());
            rules.extend(named.map(|name| Rule::new(&file, name, None)));
        }
        rules
    }

    fn projects(&self, site: &Site) -> Vec<PathBuf> {
        config::members(&config::read_or_empty(&site.folder.join("trust.json"))).map(|(path, _)| path.into()).collect()
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let names = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
        let context = folder.ancestors().chain([site.folder.as_path()]).filter_map(|above| first_of(above, &names));
        context.chain(["SYSTEM.md", "APPEND_SYSTEM.md"].map(|name| site.folder.join(name))).collect()
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let settings = site.settings();
        let moved = site.environment.variable("PI_CODING_AGENT_SESSION_DIR").or(settings["sessionDir"].as_str());
        let folder = moved.map_or(site.folder.join("sessions"), |it| site.environment.expand(it, Path::new("")));
        Ok(Box::new(history::transcripts(site.host, folder, Chat::session_entry)))
    }
}
