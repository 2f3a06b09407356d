//! Hermes Agent. It has no setting that shrinks its listing, so a small plugin does it in each request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use super::config::{self, Change};
use super::history::Chat;
use super::install::{Manifest, Wanted};
use super::servers::{self, GATEWAY, Servers};
use super::{Adapter, Discovery, HostError, Listed, Listing, Place, Site, Wiring};
use super::{project_root, repository_of, root};
use crate::source::dialect::{Hidden, Layout};
use crate::source::frontmatter;
use crate::text;

const PLUGIN: &str = "skillroute";
const PLUGIN_CODE: &str = include_str!("hermes_plugin.py");
/// The instructions before the listing, its tags, and the sentence after it.
const FRAMING_BYTES: u64 = 1_601;
const DESCRIPTION_CHARS: usize = 60;
/// Opens the summary that replaces a compacted history.
pub(super) const SUMMARY_MARK: &str = "[CONTEXT COMPACTION";

pub(super) struct Hermes;

fn hidden(site: &Site, settings: &Value, platform: Option<&str>) -> Hidden {
    let names =
        |value: &Value| -> Vec<String> { config::strings(value).iter().map(|name| name.trim().to_owned()).collect() };
    let has = |variable| site.environment.variable(variable).is_some();
    let exists = |paths: [&str; 2]| paths.iter().any(|path| Path::new(path).exists());
    let in_kanban = has("HERMES_KANBAN_TASK")
        || has("HERMES_KANBAN_BOARD")
        || config::strings(&settings["toolsets"]).contains(&"kanban");
    let environments = [
        ("kanban", in_kanban),
        ("docker", exists(["/.dockerenv", "/run/.containerenv"]) || has("KUBERNETES_SERVICE_HOST")),
        ("s6", exists(["/run/s6", "/package/admin/s6-overlay"])),
    ];
    // On the command line Hermes applies no platform's list, though it calls itself `cli` in hooks.
    let platform = site.environment.variable("HERMES_PLATFORM").or(platform.filter(|name| *name != "cli"));
    let skills = &settings["skills"];
    Hidden {
        paths: Vec::new(),
        names: [names(&skills["disabled"]), names(&skills["platform_disabled"][platform.unwrap_or_default()])].concat(),
        toolsets: names(&settings["agent"]["disabled_toolsets"]),
        environments: environments.iter().filter(|(_, present)| !present).map(|(name, _)| (*name).to_owned()).collect(),
    }
}

/// A top-level skill is a category of its own.
fn category<'a>(skill: &Listed<'a>) -> (&'a str, Option<&'a Path>) {
    let folder = skill.path.parent();
    match skill.group {
        Some(group) => (group, folder.and_then(Path::parent)),
        None => (folder.and_then(Path::file_name).and_then(|name| name.to_str()).unwrap_or(skill.id), folder),
    }
}

fn category_description(folder: &Path) -> Option<String> {
    let text = config::read_text(&folder.join("DESCRIPTION.md")).ok()??;
    let fields = frontmatter::parse(text.trim_start_matches('\u{feff}')).fields;
    Some(format!(" {}", fields.get("description")?.as_str()?.trim()))
}

impl Adapter for Hermes {
    fn discover(&self, site: &Site, place: Place, _shrunk: &[String]) -> Discovery {
        let settings = site.settings();
        let paths = |key: &str| -> Vec<PathBuf> {
            config::strings(&settings["skills"][key])
                .iter()
                .map(|path| site.environment.expand(path, &site.folder))
                .collect()
        };
        let mut found = Discovery { hidden: hidden(site, &settings, place.platform), ..Discovery::default() };
        let project = repository_of(place.folder).unwrap_or(place.folder);
        if paths("trusted_project_dirs").iter().any(|trusted| trusted == project) {
            let own =
                [".hermes/skills", ".agents/skills"].map(|skills| project_root(project.join(skills), Layout::Hermes));
            found.skills.extend(own.into_iter().flatten());
        }
        let roots = [vec![site.folder.join("skills")], paths("create_dir"), paths("external_dirs")].concat();
        found.skills.extend(roots.iter().map(|path| root(path, Layout::Hermes)));

        let usage = config::read_or_empty(&site.folder.join("skills/.usage.json"));
        let pinned = config::members(&usage).filter(|(_, record)| record["pinned"] == true);
        found.pinned = pinned.map(|(name, _)| name.clone()).chain(["plan".to_owned()]).collect();

        for (switch, file) in [("memory_enabled", "MEMORY.md"), ("user_profile_enabled", "USER.md")] {
            if settings["memory"][switch] != false {
                found.memories.push(site.folder.join("memories").join(file));
            }
        }
        found.sent_memories = found.memories.clone();
        found
    }

    fn listing(&self, _site: &Site, skills: &[Listed]) -> Listing {
        let mut categories: BTreeMap<&str, (Option<&Path>, Vec<&Listed>)> = BTreeMap::new();
        for skill in skills.iter().filter(|skill| !skill.shrunk) {
            let (name, folder) = category(skill);
            categories.entry(name).or_insert((folder, Vec::new())).1.push(skill);
        }
        let mut lines = String::new();
        for (name, (folder, members)) in categories {
            lines += &format!("  {name}:{}\n", folder.and_then(category_description).unwrap_or_default());
            for skill in members {
                let whole = skill.description.trim_matches(['"', '\'']);
                let is_long = whole.chars().nth(DESCRIPTION_CHARS).is_some();
                let shown = if is_long { [text::start_of(whole, DESCRIPTION_CHARS - 3), "..."] } else { [whole, ""] };
                lines.extend(["    - ", skill.id, ": ", shown[0], shown[1], "\n"]);
            }
        }
        if skills.iter().any(|skill| skill.shrunk) {
            lines += &note("skillroute skills hermes");
        }
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        let folder = site.folder.join("plugins").join(PLUGIN);
        let version = env!("CARGO_PKG_VERSION");
        let about = format!(
            "name: {PLUGIN}\nversion: \"{version}\"\ndescription: Offers only the skills that a prompt needs\n"
        );
        vec![
            Wanted::Whole(folder.join("router.json"), format!("{:#}\n", json!({"version": 1, "command": wiring.hook}))),
            Wanted::Whole(folder.join("__init__.py"), PLUGIN_CODE.to_owned()),
            Wanted::Whole(folder.join("plugin.yaml"), about),
            Wanted::Settings(site.settings_file(), vec![Change::add(&["plugins", "enabled"], PLUGIN)]),
        ]
    }

    fn obstacle(&self, site: &Site, _wiring: &Wiring) -> Option<String> {
        let settings = site.settings();
        config::strings(&settings["plugins"]["disabled"])
            .contains(&PLUGIN)
            .then(|| format!("run `hermes plugins enable {PLUGIN}`"))
    }

    fn servers(&self, site: &Site, manifest: &Manifest) -> Result<Servers, HostError> {
        let file = site.settings_file();
        let settings = manifest.user_settings(&file)?;
        let toolsets = || {
            config::members(&settings["platform_toolsets"])
                .map(|(_, list)| list)
                .chain([&settings["agent"]["disabled_toolsets"]])
        };
        let found = servers::read(&settings, "mcp_servers", |server, written| {
            // In Hermes an empty `include` filters nothing, and any other makes `exclude` void.
            let filters = [("includeTools", "include"), ("excludeTools", "exclude")];
            let filters = filters.map(|(ours, theirs)| (ours, config::strings(&written["tools"][theirs])));
            if let Some((key, tools)) = filters.iter().find(|(_, tools)| !tools.is_empty()) {
                server.carry(key, &json!(tools));
            }
            server.carry("tool_timeout_sec", &written["timeout"]);
            server.carry("startup_timeout_sec", &written["connect_timeout"]);
            let is_named = toolsets()
                .flat_map(config::strings)
                .any(|toolset| toolset.trim_start_matches("mcp-") == server.name.trim_start_matches("mcp-"));
            server.stay_if(
                is_named && server.name != GATEWAY,
                "a list of toolsets names it, which decides where it may be used",
            );
        });
        let gateway = servers::forwarding_variables(&found);
        let deferral =
            Some("Hermes puts MCP tools behind its own search once their schemas reach a tenth of the context");
        Ok(Servers { file, key: "mcp_servers", found, gateway, changes: Vec::new(), deferral })
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let path = site.folder.join("state.db");
        let chats = if path.is_file() { read_database(&path) } else { Ok(Vec::new()) };
        Ok(Box::new(chats.map_err(|cause| HostError::History { path, cause })?.into_iter().rev()))
    }
}

/// Stands in the system prompt for the skills that were cut, so it never changes.
pub(super) fn note(command: &str) -> String {
    format!(
        "  Most skills are not listed here. Those that fit a request come with it, and skill_view loads them all the same. \
         For others, run `{command} find \"WORDS\"` in the terminal, or call skills_list."
    )
}

fn read_database(path: &Path) -> rusqlite::Result<Vec<Chat>> {
    // Even a read-only connection makes journal files. Without a journal no writer is at work, and we need none.
    let is_idle = !path.with_extension("db-wal").exists();
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let address = format!("file:{escaped}?mode=ro{}", if is_idle { "&immutable=1" } else { "" });
    let database = Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    let mut query = database.prepare(
        "SELECT session_id, role, content, tool_calls, timestamp FROM messages WHERE role IN ('user', 'assistant') ORDER BY session_id, id",
    )?;
    let mut rows = query.query([])?;
    let mut chats: Vec<(String, Chat)> = Vec::new();
    while let Some(row) = rows.next()? {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        if chats.last().is_none_or(|(session, _)| *session != text(0)) {
            chats.push((text(0), Chat::default()));
        }
        let Some((_, chat)) = chats.last_mut() else { continue };
        let content = text(2);
        if content.contains(SUMMARY_MARK) {
            chat.compaction();
        } else if text(1) == "user" {
            // A message with images is stored as JSON behind this prefix.
            let parts = content.strip_prefix("\0json:").and_then(|parts| serde_json::from_str(parts).ok());
            chat.prompt(&parts.unwrap_or(Value::String(content)), &row.get::<_, f64>(4).ok().into());
        }
        for call in config::items(&serde_json::from_str(&text(3)).unwrap_or_default()) {
            chat.tool_call(&call["function"]["name"], &call["function"]["arguments"]);
        }
    }
    Ok(chats.into_iter().map(|(_, chat)| chat).collect())
}
