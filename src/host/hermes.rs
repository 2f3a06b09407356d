//! Hermes Agent. It has no setting that shrinks its listing, so a small plugin does it in each request.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::adapter::{Adapter, Listed, Listing, counts_in};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::folders::{first_of, project_folders, repository_of};
use super::history::{self, Chat};
use super::plugin;
use super::servers::{self, GATEWAY, Rule, Servers};
use super::site::Site;
use super::spec::{Compaction, EventKind, Home, Hook, Host, HostSpec, SettingsFile, Shrink, Skills, Tools};
use super::wiring::{Mode, Traces, Wiring};
use crate::context::audit::{Ceiling, Customs, Inventory, Layer, Piece};
use crate::source::dialect::{Hidden, Layout, ToolsAtHand};
use crate::source::frontmatter;
use crate::text::{self, Size};

const PLUGIN: &str = "skillroute";
const PLUGIN_CODE: &str = include_str!("hermes_plugin.py");
/// The instructions before the listing, its tags, and the sentence after it.
const FRAMING_BYTES: u64 = 1_601;
const TOOL_TIMEOUT_SECONDS: u64 = 300;
const DESCRIPTION_CHARS: usize = 60;
/// Opens the summary that replaces a compacted history.
const SUMMARY_MARK: &str = "[CONTEXT COMPACTION";

/// As in Hermes 0.19.
const TOOLSETS: [(&str, &[&str]); 26] = [
    ("browser", &["browser_*"]),
    ("clarify", &["clarify"]),
    ("code_execution", &["execute_code"]),
    ("computer_use", &["computer_use"]),
    ("cronjob", &["cronjob"]),
    ("delegation", &["delegate_task"]),
    ("discord", &["discord"]),
    ("discord_admin", &["discord_admin"]),
    ("feishu_doc", &["feishu_doc_*"]),
    ("feishu_drive", &["feishu_drive_*"]),
    ("file", &["read_file", "write_file", "patch", "search_files"]),
    ("homeassistant", &["ha_*"]),
    ("image_gen", &["image_generate"]),
    ("kanban", &["kanban_*"]),
    ("memory", &["memory"]),
    ("project", &["project_*"]),
    ("session_search", &["session_search"]),
    ("skills", &["skills_list", "skill_view", "skill_manage"]),
    ("spotify", &["spotify_*"]),
    ("terminal", &["terminal", "process"]),
    ("todo", &["todo"]),
    ("tts", &["text_to_speech"]),
    ("video", &["video_analyze"]),
    ("video_gen", &["video_generate", "xai_video_*"]),
    ("vision", &["vision_analyze"]),
    ("web", &["web_search", "web_extract"]),
];
/// The toolsets that Hermes sends without any key or extra: bytes, o200k and cl100k tokens, as captured from 0.19.0.
const TOOLSET_SIZES: [(&str, [u64; 3]); 11] = [
    ("clarify", [1_919, 428, 426]),
    ("code_execution", [2_388, 581, 577]),
    ("cronjob", [7_816, 1_773, 1_770]),
    ("delegation", [5_919, 1_274, 1_273]),
    ("file", [5_730, 1_270, 1_245]),
    ("memory", [2_766, 602, 599]),
    ("session_search", [5_814, 1_319, 1_317]),
    ("skills", [5_239, 1_113, 1_116]),
    ("terminal", [6_769, 1_468, 1_470]),
    ("todo", [1_322, 295, 289]),
    ("vision", [903, 191, 190]),
];

pub(super) static SPEC: HostSpec = HostSpec {
    id: "hermes",
    title: "Hermes",
    home: Home { folder: ".hermes", on_windows: Some("hermes"), variables: &[("HERMES_HOME", "")] },
    settings: SettingsFile::named(&["config.yaml"]),
    has_profiles: true,
    shrink: Shrink::Plugin,
    when_live: plugin::WHEN_LIVE,
    hook: Hook {
        events: &[("pre_llm_call", EventKind::Prompt), ("post_tool_call", EventKind::AfterTool)],
        wired: &[],
        units_per_second: 1,
        input_field: "",
        compaction: Compaction::InPayload(SUMMARY_MARK),
    },
    tools: Tools {
        load: &["skill_view"],
        list: &["skills_list"],
        read: &["read_file"],
        shell: &["terminal"],
        delegate: &[],
    },
    skills: Skills {
        loaded_with: Some("skill_view"),
        shell_bytes: None,
        read_by_path: false,
        only_user_starts_manual: false,
        lists_manual: true,
        cuts_listing: false,
        typed_between: Some(("[IMPORTANT: The user has invoked the \"", '"')),
        platform_variable: Some("HERMES_SESSION_PLATFORM"),
    },
    memory_lines: None,
    customs: Customs {
        standing_files: &["SOUL.md", "HERMES.md", ".hermes.md", "USER.md", "memories/MEMORY.md", "memories/USER.md"],
        telltales: &["skill_view", "delegate_task", "Hermes Agent"],
        toolsets: &TOOLSETS,
        unused_skills: "`skillroute install hermes` takes them out of the listing and keeps them loadable. Or name them \
            under `skills.disabled` in config.yaml; Hermes caches its listing in .skills_prompt_snapshot.json, so delete \
            that file and start a new conversation to see the change",
        unused_toolset: "Hermes switches off only whole toolsets: add `NAME` to `agent.disabled_toolsets` in config.yaml",
        ceiling: ceiling_advice,
    },
};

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
    let toolsets = names(&settings["agent"]["disabled_toolsets"]);
    // The usual ones go unsaid, so that the first request does not call for another index.
    let at_hand = tools_last_seen(site, platform).filter(|seen| *seen != ToolsAtHand::usual(&toolsets));
    // On the command line Hermes applies no platform's list, though it calls itself `cli` in hooks.
    let platform = site.environment.variable("HERMES_PLATFORM").or(platform.filter(|name| *name != "cli"));
    let skills = &settings["skills"];
    Hidden {
        names: [names(&skills["disabled"]), names(&skills["platform_disabled"][platform.unwrap_or_default()])].concat(),
        toolsets,
        at_hand,
        environments: environments.iter().filter(|(_, present)| !present).map(|(name, _)| (*name).to_owned()).collect(),
        ..Hidden::default()
    }
}

/// Hermes hides skills by the tools at hand, which depend on keys and programs. Our plugin notes those of each request.
fn tools_last_seen(site: &Site, platform: Option<&str>) -> Option<ToolsAtHand> {
    let file = format!("plugins/{PLUGIN}/cache/tools-{}.json", platform.unwrap_or("cli"));
    serde_json::from_value(config::read_or_empty(&site.folder.join(file))).ok()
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
            let own = [".hermes/skills", ".agents/skills"]
                .map(|skills| project_root(project.join(skills), Layout::Categories));
            found.skills.extend(own.into_iter().flatten());
        }
        let roots = [vec![site.folder.join("skills")], paths("create_dir"), paths("external_dirs")].concat();
        found.skills.extend(roots.iter().map(|path| root(path, Layout::Categories)));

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
        let names: Vec<&str> = skills.iter().filter(|skill| skill.keeps_name).map(|skill| skill.id).collect();
        if !names.is_empty() {
            lines += &format!("  other [names only]: {}\n", names.join(", "));
        } else if skills.iter().any(|skill| skill.shrunk) {
            lines += &self.note("skillroute skills hermes");
        }
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    fn carrier(&self, site: &Site) -> PathBuf {
        plugin::carrier(&site.folder.join("plugins").join(PLUGIN))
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

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = site.settings_file();
        let settings = manifest.user_settings(&file)?;
        let toolsets = || {
            config::members(&settings["platform_toolsets"])
                .map(|(_, list)| list)
                .chain([&settings["agent"]["disabled_toolsets"]])
        };
        let found = servers::read(
            &settings,
            "mcp_servers",
            |names| self.rules(site, projects, names),
            |server, written| {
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
            },
        );
        let mut gateway = servers::forwarding_variables(&found);
        if let Some(seconds) = servers::longest_timeout(&found, "tool_timeout_sec", TOOL_TIMEOUT_SECONDS) {
            gateway["timeout"] = seconds.into();
        }
        let deferral =
            Some("Hermes puts MCP tools behind its own search once their schemas reach a tenth of the context");
        Ok(Servers { file, keys: &["mcp_servers"], found, gateway, changes: Vec::new(), deferral })
    }

    fn rules(&self, site: &Site, _projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let settings = site.settings();
        let disabled = config::strings(&settings["agent"]["disabled_toolsets"]);
        let is_off =
            |name: &&&str| disabled.iter().any(|it| it.trim_start_matches("mcp-") == name.trim_start_matches("mcp-"));
        servers.iter().filter(is_off).map(|name| Rule::new(&site.settings_file(), name, None)).collect()
    }

    fn traces(&self, site: &Site) -> Traces {
        // An install without a catalogue is live too, so the lack of one tells nothing.
        Traces { mode: Mode::Waiting, ..plugin::traces(&site.folder.join("plugins").join(PLUGIN)) }
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let project = project_folders(folder).find_map(|above| first_of(above, &[".hermes.md", "HERMES.md"]));
        let others = || first_of(folder, &["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules"]);
        [site.folder.join("SOUL.md")].into_iter().chain(project.or_else(others)).collect()
    }

    fn usage_counts(&self, site: &Site) -> Vec<(String, u64)> {
        counts_in(&config::read_or_empty(&site.folder.join("skills/.usage.json")), "use_count")
    }

    fn complete(&self, site: &Site, inventory: &mut Inventory) {
        let settings = site.settings();
        inventory.pieces.extend(toolsets(&settings));
        inventory.ceiling = ceiling(&settings);
    }

    fn note(&self, command: &str) -> String {
        format!(
            "  Most skills are not listed here. Those that fit a request come with it, and skill_view loads them all the same. \
         For others, run `{command} find \"WORDS\"` in the terminal, or call skills_list."
        )
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::database(site.host, &site.folder.join("state.db"), read_chats)?.into_iter().rev()))
    }
}

fn read_chats(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
    let mut query = database.prepare(
        "SELECT session_id, role, content, tool_calls, timestamp FROM messages WHERE role IN ('user', 'assistant') ORDER BY session_id, id",
    )?;
    history::chats_of_rows(Host(&SPEC), query.query([])?, |chat, row| {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        let content = text(2);
        if content.contains(SUMMARY_MARK) {
            chat.compaction();
        } else if text(1) == "user" {
            // A message with images is stored as JSON behind this prefix.
            let parts = content.strip_prefix("\0json:").and_then(|parts| serde_json::from_str(parts).ok());
            chat.prompt(&parts.unwrap_or(Value::String(content)), &row.get::<_, f64>(4).ok().into());
        }
        for call in config::items(&serde_json::from_str(&text(3)).unwrap_or_default()) {
            let (name, arguments) = (&call["function"]["name"], &call["function"]["arguments"]);
            chat.tool_call(name, arguments);
            // A deferred tool is called through this one.
            if name == "tool_call" {
                let parsed = arguments.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
                chat.called(&parsed.as_ref().unwrap_or(arguments)["name"]);
            }
        }
    })
}

/// The toolsets of the command line, as far as we know their contents.
fn toolsets(settings: &Value) -> impl Iterator<Item = Piece> {
    let chosen = &settings["platform_toolsets"]["cli"];
    let is_chosen = move |name: &str| {
        chosen.is_null() || config::strings(chosen).iter().any(|it| *it == name || it.starts_with("hermes-"))
    };
    let disabled = config::strings(&settings["agent"]["disabled_toolsets"]);
    let piece = |(name, [bytes, o200k, cl100k]): (&str, [u64; 3])| {
        Piece::of_size(Layer::Tools, format!("toolset {name}"), Size { bytes, cl100k, o200k, estimated: true })
    };
    TOOLSET_SIZES.into_iter().filter(move |(name, _)| is_chosen(name) && !disabled.contains(name)).map(piece)
}

/// Hermes raises the threshold to 0.75 in a context under 512,000 tokens.
fn ceiling(settings: &Value) -> Ceiling {
    let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.replace([',', '_'], "").parse().ok());
    let context_length = number(&settings["model"]["context_length"]).map(|length| length as u64);
    let threshold = match number(&settings["compression"]["threshold"]).unwrap_or(0.5) {
        _ if settings["compression"]["enabled"] == false => 1.0,
        written if context_length.is_none_or(|length| length < 512_000) => written.max(0.75),
        written => written,
    };
    Ceiling { context_length, threshold: Some(threshold) }
}

fn ceiling_advice(tokens: u64) -> String {
    let least = if tokens < 64_000 { "; Hermes 0.19 may wait until 64,000 tokens all the same" } else { "" };
    format!(
        ". In Hermes these are `model.context_length` and `compression.threshold`, which counts as at least 0.75 in a \
         context under 512,000{least}"
    )
}
