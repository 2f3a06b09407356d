//! Hermes Agent. It has no setting that shrinks its listing, so a small plugin does it in each request.

mod toolsets;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::adapter::{Adapter, Deferral, Listed, Listing, counts_in};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::Wanted;
use super::error::HostError;
use super::folders::{first_of, project_folders, repository_of};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::plugin;
use super::spec::{Compaction, EventKind, Hook, Host, HostSpec, Location, SettingsFile, Shrink, Skills, Tools};
use crate::context::audit::{Ceiling, Customs, Inventory};
use crate::source::dialect::{Hidden, Layout, ToolsAtHand};
use crate::source::frontmatter;
use crate::text;

const PLUGIN: &str = "skillroute";
const PLUGIN_CODE: &str = include_str!("plugins/hermes.py");
/// The instructions before the listing, its tags, and the sentence after it.
const FRAMING_BYTES: u64 = 1_601;
const DESCRIPTION_CHARS: usize = 60;
/// Opens the summary that replaces a compacted history.
const SUMMARY_MARK: &str = "[CONTEXT COMPACTION";

pub(super) static SPEC: HostSpec = HostSpec {
    id: "hermes",
    title: "Hermes",
    location: Location { folder: ".hermes", on_windows: Some("hermes"), variables: &[("HERMES_HOME", "")] },
    settings: SettingsFile::named(&["config.yaml"]),
    has_profiles: true,
    shrink: Shrink::Plugin,
    when_shortened: plugin::WHEN_SHORTENED,
    hook: Hook {
        events: &[
            ("pre_llm_call", EventKind::Prompt),
            ("post_tool_call", EventKind::AfterTool),
            ("SkillListing", EventKind::Report),
        ],
        wired: &[],
        units_per_second: 1,
        input_field: "",
        wrapper_bytes: 0,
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
        typed_between: Some(("[IMPORTANT: The user has invoked the \"", '"')),
        platform_variable: Some("HERMES_SESSION_PLATFORM"),
    },
    memory_lines: None,
    customs: Customs {
        standing_files: &["SOUL.md", "HERMES.md", ".hermes.md", "USER.md", "memories/MEMORY.md", "memories/USER.md"],
        telltales: &["skill_view", "delegate_task", "Hermes Agent"],
        toolsets: &toolsets::ALL,
        own_bytes: [9_000, 0],
        unused_skills: "name them under `skills.disabled` in config.yaml, and delete .skills_prompt_snapshot.json",
        ceiling: ceiling_advice,
    },
};

pub(super) struct Hermes;

fn hidden(home: &HostHome, settings: &Value, platform: Option<&str>) -> Hidden {
    let names =
        |value: &Value| -> Vec<String> { config::strings(value).iter().map(|name| name.trim().to_owned()).collect() };
    let has = |variable| home.environment.variable(variable).is_some();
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
    let at_hand = tools_last_seen(home, platform).filter(|seen| *seen != ToolsAtHand::usual(&toolsets));
    // On the command line Hermes applies no platform's list, though it calls itself `cli` in hooks.
    let platform = home.environment.variable("HERMES_PLATFORM").or(platform.filter(|name| *name != "cli"));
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
fn tools_last_seen(home: &HostHome, platform: Option<&str>) -> Option<ToolsAtHand> {
    let file = format!("plugins/{PLUGIN}/cache/tools-{}.json", platform.unwrap_or("cli"));
    serde_json::from_value(config::read_or_empty(&home.folder.join(file))).ok()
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
    fn discover(&self, home: &HostHome, place: Place, _shrunk: &[String]) -> Discovery {
        let settings = home.settings();
        let paths = |key: &str| -> Vec<PathBuf> {
            config::strings(&settings["skills"][key])
                .iter()
                .map(|path| home.environment.expand(path, &home.folder))
                .collect()
        };
        let mut found = Discovery { hidden: hidden(home, &settings, place.platform), ..Discovery::default() };
        let project = repository_of(place.folder).unwrap_or(place.folder);
        if paths("trusted_project_dirs").iter().any(|trusted| trusted == project) {
            let own =
                [".hermes/skills", ".agents/skills"].map(|skills| project_root(project.join(skills), Layout::Hermes));
            found.skills.extend(own.into_iter().flatten());
        }
        let roots = [vec![home.folder.join("skills")], paths("create_dir"), paths("external_dirs")].concat();
        found.skills.extend(roots.iter().map(|path| root(path, Layout::Hermes)));

        let usage = config::read_or_empty(&home.folder.join("skills/.usage.json"));
        let pinned = config::members(&usage).filter(|(_, record)| record["pinned"] == true);
        found.pinned = pinned.map(|(name, _)| name.clone()).chain(["plan".to_owned()]).collect();

        for (switch, file) in [("memory_enabled", "MEMORY.md"), ("user_profile_enabled", "USER.md")] {
            if settings["memory"][switch] != false {
                found.memories.push(home.folder.join("memories").join(file));
            }
        }
        found.sent_memories = found.memories.clone();
        found
    }

    fn listing(&self, _home: &HostHome, skills: &[Listed]) -> Listing {
        let mut categories: BTreeMap<&str, (Option<&Path>, Vec<&Listed>)> = BTreeMap::new();
        for skill in skills {
            let (name, folder) = if skill.shrunk && skill.group.is_none() { ("other", None) } else { category(skill) };
            categories.entry(name).or_insert((folder, Vec::new())).1.push(skill);
        }
        let mut lines = String::new();
        for (name, (folder, members)) in categories {
            lines += &format!("  {name}:{}\n", folder.and_then(category_description).unwrap_or_default());
            for skill in members {
                if skill.shrunk {
                    // The catalogue's line is indented.
                    lines += "    ";
                    continue;
                }
                let whole = skill.description.trim_matches(['"', '\'']);
                let is_long = whole.chars().nth(DESCRIPTION_CHARS).is_some();
                let shown = if is_long { [text::start_of(whole, DESCRIPTION_CHARS - 3), "..."] } else { [whole, ""] };
                lines.extend(["    - ", skill.id, ": ", shown[0], shown[1], "\n"]);
            }
        }
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        plugin::catalogue_file(&home.folder.join("plugins").join(PLUGIN))
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        let folder = home.folder.join("plugins").join(PLUGIN);
        let version = env!("CARGO_PKG_VERSION");
        let about = format!(
            "name: {PLUGIN}\nversion: \"{version}\"\ndescription: Offers only the skills that a prompt needs\n"
        );
        vec![
            Wanted::Whole(
                folder.join("router.json"),
                format!("{:#}\n", json!({"version": 1, "command": install.hook})),
            ),
            Wanted::Whole(folder.join("__init__.py"), PLUGIN_CODE.to_owned()),
            Wanted::Whole(folder.join("plugin.yaml"), about),
            Wanted::Settings(home.settings_file(), vec![Change::add(&["plugins", "enabled"], PLUGIN)]),
        ]
    }

    fn obstacle(&self, home: &HostHome, _install: &InstallRecord) -> Option<String> {
        let settings = home.settings();
        config::strings(&settings["plugins"]["disabled"])
            .contains(&PLUGIN)
            .then(|| format!("run `hermes plugins enable {PLUGIN}`"))
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (home.settings_file(), &["mcp_servers"])
    }

    /// By default it waits until the schemas take a tenth of the context.
    fn deferral(&self, home: &HostHome, settings: &Value) -> Deferral {
        let written = &settings["tools"]["tool_search"];
        if written["enabled"] == "on" || written["enabled"] == true {
            return Deferral::On("it keeps them behind its own tool search");
        }
        // The whole section may be written as one true or false.
        let change = match written.is_boolean() {
            true => Change::set(&["tools", "tool_search"], json!({"enabled": "on"})),
            false => Change::set(&["tools", "tool_search", "enabled"], "on"),
        };
        Deferral::Off("tools.tool_search.enabled", Wanted::Settings(home.settings_file(), vec![change]))
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let project = project_folders(folder).find_map(|above| first_of(above, &[".hermes.md", "HERMES.md"]));
        let others = || first_of(folder, &["AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules"]);
        [home.folder.join("SOUL.md")].into_iter().chain(project.or_else(others)).collect()
    }

    fn usage_counts(&self, home: &HostHome) -> Vec<(String, u64)> {
        counts_in(&config::read_or_empty(&home.folder.join("skills/.usage.json")), "use_count")
    }

    /// Hermes keeps each system prompt, and our plugin the tools.
    fn recorded_request(&self, home: &HostHome, _folder: &Path) -> Option<Value> {
        let system =
            history::database(home.host, &home.folder.join("state.db"), read_system_prompt).unwrap_or_default();
        let noted = config::read_or_empty(&home.folder.join(format!("plugins/{PLUGIN}/cache/schemas.json")));
        Some(json!({"system": system, "tools": noted["tools"]}))
    }

    fn complete(&self, home: &HostHome, inventory: &mut Inventory) {
        let settings = home.settings();
        toolsets::add(home, &settings, matches!(self.deferral(home, &settings), Deferral::On(_)), inventory);
        inventory.ceiling = ceiling(&settings);
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::database(home.host, &home.folder.join("state.db"), read_chats)?.into_iter().rev()))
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
        } else {
            chat.reply(&content.into());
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

fn read_system_prompt(database: &Connection) -> rusqlite::Result<Vec<String>> {
    let latest = "SELECT system_prompt FROM sessions WHERE system_prompt <> '' AND source NOT IN ('subagent', 'cron')
        ORDER BY started_at DESC LIMIT 1";
    database.prepare(latest)?.query_map([], |row| row.get(0))?.collect()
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
