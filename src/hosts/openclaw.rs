//! OpenClaw. A plugin shortens the listing in its system prompt, and names the skills that it had cut from there.

mod gates;

use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use super::adapter::{Adapter, Deferral, Listed, Listing};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::Wanted;
use super::error::HostError;
use super::folders::children;
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::plugin;
use super::spec::{Compaction, Hook, Host, HostSpec, Location, SettingsFile, Shrink, Skills, Tools};
use crate::context::audit::Customs;
use crate::source::dialect::{Layout, Switch};
use crate::text;

const PLUGIN: &str = "skillroute";
const PLUGIN_FOLDER: &str = "extensions/skillroute";
const PACKAGE: &str =
    r#"{"name": "skillroute", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.mjs"]}}"#;
const ABOUT: &str = r#"{"id": "skillroute", "activation": {"onStartup": true}, "configSchema": {"type": "object"}}"#;
/// The heading with its four lines, a sentence about paths, and the tags.
const FRAMING_BYTES: u64 = 450;
const LISTED_SKILLS: u64 = 150;
const LISTING_CHARS: u64 = 18_000;
const INCLUDE_DEPTH: usize = 10;
/// OpenClaw compresses no larger entry of a transcript.
const ENTRY_BYTES: u64 = 4 << 20;
/// Opens what stands for a prompt in a turn that OpenClaw began itself.
const WAKE_MARK: &str = "[OpenClaw ";

pub(super) static SPEC: HostSpec = HostSpec {
    id: "openclaw",
    title: "OpenClaw",
    location: Location {
        folder: ".openclaw",
        on_windows: None,
        variables: &[("OPENCLAW_STATE_DIR", ""), ("OPENCLAW_HOME", ".openclaw")],
    },
    settings: SettingsFile { names: &["openclaw.json"], variable: Some("OPENCLAW_CONFIG_PATH"), is_json5: true },
    has_profiles: false,
    shrink: Shrink::Plugin,
    when_shortened: "This adds a plugin that shortens your skills' lines in each request, and lets it read prompts, to pass on hints.",
    hook: Hook { compaction: Compaction::EachPrompt, ..plugin::HOOK },
    tools: Tools { load: &[], list: &[], read: &["read", "memory_get"], shell: &["exec"], delegate: &[] },
    skills: Skills {
        loaded_with: Some("the read tool"),
        shell_bytes: None,
        read_by_path: true,
        only_user_starts_manual: false,
        lists_manual: false,
        typed_between: None,
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs {
        standing_files: &["SOUL.md", "IDENTITY.md", "USER.md"],
        own_bytes: [18_100, 9_800],
        ..Customs::NONE
    },
};

pub(super) struct OpenClaw;

/// With the files that `$include` names in its place.
fn settings_in(file: &Path, depth: usize) -> Value {
    fn include(value: &mut Value, folder: &Path, depth: usize) {
        let Value::Object(members) = value else { return };
        let files = members.shift_remove("$include").unwrap_or_default();
        members.values_mut().for_each(|member| include(member, folder, depth));
        for file in config::strings(&files).iter().rev().filter(|_| depth > 0) {
            for (key, included) in config::members(&settings_in(&folder.join(file), depth - 1)) {
                members.entry(key).or_insert_with(|| included.clone());
            }
        }
    }
    let mut settings = config::read_or_empty(file);
    include(&mut settings, file.parent().unwrap_or(file), depth);
    settings
}

fn settings(home: &HostHome) -> Value {
    settings_in(&home.settings_file(), INCLUDE_DEPTH)
}

/// In skills and in characters.
fn listing_limits(home: &HostHome) -> (usize, usize) {
    let limits = &settings(home)["skills"]["limits"];
    let limit = |key: &str, usual| limits[key].as_u64().unwrap_or(usual) as usize;
    (limit("maxSkillsInPrompt", LISTED_SKILLS), limit("maxSkillsPromptChars", LISTING_CHARS))
}

struct Agent<'a> {
    id: &'a str,
    workspace: PathBuf,
    /// The only skills that it may see.
    allowed: &'a Value,
    is_default: bool,
}

/// The agent that works in `folder`, or else the default one.
fn agent<'a>(home: &HostHome, settings: &'a Value, folder: &Path) -> Agent<'a> {
    let (agents, defaults) = (&settings["agents"], &settings["agents"]["defaults"]);
    let listed = config::items(&agents["list"]).iter().filter_map(|own| Some((own["id"].as_str()?, own)));
    let mut all: Vec<_> = config::members(&agents["entries"]).map(|(id, own)| (&**id, own)).chain(listed).collect();
    all.sort_by_key(|(id, own)| (own["default"] != true, *id != "main"));
    let path = |written: &str| home.environment.expand(written, &home.folder);
    let shared = defaults["workspace"].as_str().map(path);
    let agent = |at: usize, (id, own): (&'a str, &'a Value)| {
        let usual = match (at, shared.clone()) {
            (0, Some(shared)) => shared,
            (0, None) => path(home.environment.variable("OPENCLAW_WORKSPACE_DIR").unwrap_or("workspace")),
            (_, Some(shared)) => shared.join(id),
            (_, None) => path(&format!("workspace-{id}")),
        };
        let allowed = own.get("skills").unwrap_or(&defaults["skills"]);
        Agent { id, workspace: own["workspace"].as_str().map_or(usual, path), allowed, is_default: at == 0 }
    };
    let all = || all.iter().enumerate().map(|(at, entry)| agent(at, *entry));
    let here =
        all().rev().filter(|it| folder.starts_with(&it.workspace)).max_by_key(|it| it.workspace.as_os_str().len());
    here.or_else(|| all().next()).unwrap_or_else(|| agent(0, ("main", &Value::Null)))
}

/// They lie beside the program.
fn bundled_skills(home: &HostHome) -> Option<PathBuf> {
    let beside = || Some(dunce::canonicalize(home.environment.program("openclaw")?).ok()?.with_file_name("skills"));
    home.environment.variable("OPENCLAW_BUNDLED_SKILLS_DIR").map(PathBuf::from).or_else(beside)
}

impl Adapter for OpenClaw {
    fn discover(&self, home: &HostHome, place: Place, _shrunk: &[String]) -> Discovery {
        let settings = settings(home);
        let (Agent { id, workspace, allowed, is_default }, skills) =
            (agent(home, &settings, place.folder), &settings["skills"]);
        let bundled = bundled_skills(home);
        let extra = config::strings(&skills["load"]["extraDirs"]);
        let roots = [
            Some(workspace.join("skills")),
            Some(workspace.join(".agents/skills")),
            home.is_usual().then(|| home.environment.user_home.join(".agents/skills")),
            Some(home.folder.join("skills")),
            Some(home.folder.join("agents").join(id).join("agent/workshop-skills")),
            bundled.clone(),
            bundled.as_ref().filter(|_| is_default).map(|folder| folder.with_file_name("custodian-skills")),
        ];
        let roots = roots.into_iter().flatten().chain(extra.iter().map(|it| home.environment.expand(it, &home.folder)));
        let mut found =
            Discovery { skills: roots.map(|path| root(path, Layout::OpenClaw)).collect(), ..Discovery::default() };
        found.skills.extend(project_root(home.folder.join("plugin-skills"), Layout::OpenClaw));

        let by_name = |name: &str, enabled| Switch { name: Some(name.to_owned()), path: None, enabled };
        let switches = &mut found.hidden.switches;
        switches.extend(allowed.is_array().then(|| by_name("*", false)));
        switches.extend(config::strings(allowed).iter().map(|name| by_name(name, true)));
        let disabled = config::members(&skills["entries"]).filter(|(_, entry)| entry["enabled"] == false);
        switches.extend(disabled.map(|(name, _)| by_name(name, false)));
        switches.extend(gates::unmet(home, &settings, &found.skills).iter().map(|name| by_name(name, false)));
        let wanted = config::strings(&skills["allowBundled"]);
        let shipped = bundled.iter().filter(|_| !wanted.is_empty());
        let shipped = shipped.flat_map(|it| [children(it), children(&it.with_file_name("custodian-skills"))]).flatten();
        let unwanted = shipped.filter(|folder| wanted.iter().all(|name| !folder.ends_with(name)));
        switches.extend(unwanted.map(|folder| Switch { name: None, path: Some(folder), enabled: false }));

        found.sent_memories = ["MEMORY.md", "USER.md"].map(|name| workspace.join(name)).into();
        found.memories = found.sent_memories.iter().cloned().chain([workspace.join("memory")]).collect();
        found
    }

    /// Over its budget, descriptions shrink and then go, and so do the last skills. What is left fills the budget.
    fn listing(&self, home: &HostHome, skills: &[Listed]) -> Listing {
        let (most_skills, most_chars) = listing_limits(home);
        let lines = match skills.iter().any(|skill| skill.shrunk) {
            true => plugin::entries_and_places(skills),
            false => {
                let whole = plugin::entries_and_places(&skills[..most_skills.min(skills.len())]);
                text::start_of(&whole, most_chars).to_owned()
            }
        };
        Listing { lines, framing_bytes: if skills.is_empty() { 0 } else { FRAMING_BYTES } }
    }

    /// It withholds them from groups, channels, subagents and scheduled runs. A plugin is not told a chat's type, so only
    /// a session whose key shows that it is private counts.
    fn allows_memory(&self, event: &Value) -> bool {
        let key = event["session_key"].as_str().or(event["session_id"].as_str()).unwrap_or_default().to_lowercase();
        let parts: Vec<&str> = key.split(':').skip(2).collect();
        let kind = parts.iter().find(|it| ["direct", "dm", "group", "channel", "subagent", "cron"].contains(it));
        let is_private = parts == ["main"] || matches!(kind, Some(&("direct" | "dm")));
        is_private && event["trigger"].as_str().is_none_or(|trigger| trigger == "user")
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        plugin::catalogue_file(&home.folder.join(PLUGIN_FOLDER))
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        let own = [
            ("index.mjs", include_str!("plugins/openclaw.mjs")),
            ("package.json", PACKAGE),
            ("openclaw.plugin.json", ABOUT),
        ];
        let mut files = plugin::files(&home.folder.join(PLUGIN_FOLDER), install, &own);
        let mut changes = vec![Change::set(&["plugins", "entries", PLUGIN, "hooks", "allowConversationAccess"], true)];
        // An empty list allows every plugin, and one that held only ours would bar the others.
        if config::strings(&home.settings()["plugins"]["allow"]).iter().any(|id| *id != PLUGIN) {
            changes.push(Change::add(&["plugins", "allow"], PLUGIN));
        }
        files.push(Wanted::Settings(home.settings_file(), changes));
        files
    }

    fn obstacle(&self, home: &HostHome, _install: &InstallRecord) -> Option<String> {
        let (settings, own_settings) = (settings(home), home.settings());
        let (plugins, own) = (&settings["plugins"], &own_settings["plugins"]);
        let entry = &plugins["entries"][PLUGIN];
        let allowed = config::strings(&plugins["allow"]);
        let switch_on = |key: &str, value: &Value| (*value == false).then(|| format!("set `plugins.{key}` to true"));
        let is_denied = config::strings(&plugins["deny"]).contains(&PLUGIN);
        let is_left_out = own["allow"].is_null() && !allowed.is_empty() && !allowed.contains(&PLUGIN);
        let steps = [
            switch_on("enabled", &plugins["enabled"]),
            switch_on(&format!("entries.{PLUGIN}.enabled"), &entry["enabled"]),
            switch_on(&format!("entries.{PLUGIN}.hooks.allowPromptInjection"), &entry["hooks"]["allowPromptInjection"]),
            is_denied.then(|| format!("take \"{PLUGIN}\" out of `plugins.deny`")),
            is_left_out.then(|| format!("add \"{PLUGIN}\" to `plugins.allow`")),
        ];
        let steps = steps.into_iter().flatten().collect::<Vec<_>>().join(" and ");
        let included = if settings == own_settings { "" } else { " or in a file that its `$include` names" };
        let file = home.settings_file();
        (!steps.is_empty()).then(|| format!("let the plugin {PLUGIN} run: {steps}, in {}{included}", file.display()))
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (home.settings_file(), &["mcp", "servers"])
    }

    fn deferral(&self, home: &HostHome, settings: &Value) -> Deferral {
        let written = &settings["tools"]["toolSearch"];
        let keys: &[&str] = match () {
            () if *written == false => &["tools", "toolSearch"],
            () if written["enabled"] == false => &["tools", "toolSearch", "enabled"],
            () => return Deferral::On("it keeps them behind its own tool search"),
        };
        Deferral::Off("tools.toolSearch", Wanted::Settings(home.settings_file(), vec![Change::set(keys, true)]))
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let workspace = agent(home, &settings(home), folder).workspace;
        ["AGENTS.md", "SOUL.md", "IDENTITY.md", "BOOTSTRAP.md"].map(|name| workspace.join(name)).into()
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let mut chats = Vec::new();
        for agent in children(&home.folder.join("agents")) {
            chats.extend(history::database(home.host, &agent.join("agent/openclaw-agent.sqlite"), read_chats)?);
        }
        chats.sort_by_key(|chat| std::cmp::Reverse(chat.turns.last().map(|turn| turn.time_ms)));
        Ok(Box::new(chats.into_iter()))
    }
}

fn read_chats(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
    let mut query = database.prepare(
        "SELECT session_id, event_json, event_zstd, spawned_by FROM transcript_events \
         LEFT JOIN session_windows USING (session_id) ORDER BY session_id, seq",
    )?;
    history::chats_of_rows(Host(&SPEC), query.query([])?, |chat, row| {
        let unpacked = || {
            let (packed, mut text) = (row.get::<_, Vec<u8>>(2).ok()?, String::new());
            ruzstd::decoding::StreamingDecoder::new(&packed[..])
                .ok()?
                .take(ENTRY_BYTES)
                .read_to_string(&mut text)
                .ok()?;
            Some(text)
        };
        let text = row.get::<_, String>(1).ok().or_else(unpacked).unwrap_or_default();
        let mut entry: Value = serde_json::from_str(&text).unwrap_or_default();
        let is_prompt = entry["message"]["role"] == "user";
        if is_prompt && history::message_text(&entry["message"]["content"]).starts_with(WAKE_MARK) {
            entry["message"]["content"] = json!("");
        }
        // A subagent's task is no prompt of the user's.
        if !is_prompt || row.get::<_, String>(3).is_err() {
            chat.session_entry(&entry);
        }
    })
}
