//! OpenCode 1 and 2, which share their folder. A plugin shortens the listing in its system prompt, and its `skill` tool goes on loading every skill.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;

use super::adapter::{Adapter, Deferral, Listed, Listing};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::Wanted;
use super::error::HostError;
use super::folders::{fence_around, first_of, is_same, repository_of};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::spec::{Host, HostSpec, Location, SettingsFile, Shrink, Skills, Tools};
use super::{config, plugin};
use crate::context::audit::{Customs, Inventory};
use crate::settings::matches_pattern;
use crate::source::Source;
use crate::source::dialect::{Layout, Switch};

const PLUGIN_FOLDER: &str = "plugins/skillroute";
/// OpenCode loads only the files directly in `plugins/`.
const LOADER: &str = "export { default } from \"./skillroute/plugin.mjs\";\n";
/// Two sentences, and the tags.
const FRAMING_BYTES: u64 = 190;
/// The entry of the skill that is part of the program.
const BUILT_IN_BYTES: u64 = 510;
/// Our plugin sets this to 1 in version 2 and to 0 before it, where the hook and the agent's commands inherit it.
const IN_SECOND_VERSION: &str = "SKILLROUTE_OPENCODE_2";
/// Follows a skill's text in the prompt of a user who typed its name.
const TYPED_MARK: &str = "\nBase directory for this skill: ";

pub(super) static SPEC: HostSpec = HostSpec {
    id: "opencode",
    title: "OpenCode",
    location: Location { folder: ".config/opencode", on_windows: None, variables: &[("XDG_CONFIG_HOME", "opencode")] },
    settings: SettingsFile::named(&["opencode.json", "opencode.jsonc", "config.json"]),
    has_profiles: false,
    shrink: Shrink::Plugin,
    when_shortened: plugin::WHEN_SHORTENED,
    hook: plugin::HOOK,
    tools: Tools { load: &["skill"], list: &[], read: &["read"], shell: &["bash", "shell"], delegate: &[] },
    skills: Skills {
        loaded_with: Some("the skill tool"),
        shell_bytes: Some(45_000),
        read_by_path: false,
        only_user_starts_manual: false,
        lists_manual: true,
        typed_between: Some(("/", ' ')),
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { own_bytes: [9_100, 20_800], ..Customs::NONE },
};

pub(super) struct OpenCode;

/// Outside the host, only the npm package that holds its program tells.
fn is_second_version(home: &HostHome) -> bool {
    let program = || dunce::canonicalize(home.environment.program("opencode")?).ok();
    let by_package = || program().is_some_and(|path| path.iter().any(|folder| folder == "@opencode"));
    home.environment.variable(IN_SECOND_VERSION).map_or_else(by_package, |value| value == "1")
}

fn is_disabled(home: &HostHome, what: &str) -> bool {
    let value = home.environment.variable(&format!("OPENCODE_DISABLE_{what}"));
    value.is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
}

/// `folder` and those above it, up to its repository's top or else to the root. The home is the user's, and no project.
fn projects_around<'a>(home: &'a HostHome, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    let top = repository_of(folder).unwrap_or(Path::new(""));
    folder.ancestors().take_while(move |it| it.starts_with(top)).filter(|it| !is_same(it, &home.environment.user_home))
}

/// The user's folders of settings, skills and agents. A later one wins.
fn users_folders(home: &HostHome) -> Vec<PathBuf> {
    let further = home.environment.variable("OPENCODE_CONFIG_DIR").map(PathBuf::from);
    [home.folder.clone(), home.environment.user_home.join(".opencode")].into_iter().chain(further).collect()
}

fn settings_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    folders.into_iter().flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name))).collect()
}

/// All are merged, and a later one wins.
fn users_settings(home: &HostHome) -> Vec<PathBuf> {
    let named = home.environment.variable("OPENCODE_CONFIG").map(PathBuf::from);
    [home.folder.join("config.json")].into_iter().chain(settings_in(users_folders(home))).chain(named).collect()
}

fn projects_settings<'a>(projects: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    settings_in(projects.flat_map(|project| [project.to_owned(), project.join(".opencode")]))
}

/// Each tool pattern of `tools`, `permission` and `permissions`, with the pattern of its argument and its action. The last that fits holds.
fn permissions(settings: &Value) -> Vec<(&str, &str, &str)> {
    let switched = config::members(&settings["tools"])
        .map(|(tool, on)| (&**tool, "*", if *on == false { "deny" } else { "allow" }));
    let mut rules: Vec<_> = switched.chain(settings["permission"].as_str().map(|action| ("*", "*", action))).collect();
    for (tool, rule) in config::members(&settings["permission"]) {
        rules.extend(rule.as_str().map(|action| (&**tool, "*", action)));
        rules.extend(config::members(rule).filter_map(|(name, action)| Some((&**tool, &**name, action.as_str()?))));
    }
    let listed = config::items(&settings["permissions"]).iter();
    rules.extend(listed.filter_map(|it| {
        Some((it["action"].as_str()?, it["resource"].as_str().unwrap_or("*"), it["effect"].as_str()?))
    }));
    rules
}

fn skill_switches(settings: &Value) -> impl Iterator<Item = Switch> {
    let agent = &settings["agent"][settings["default_agent"].as_str().unwrap_or("build")];
    let rules = permissions(settings).into_iter().chain(permissions(agent));
    let rules = rules.filter(|(tool, ..)| matches_pattern(tool, "skill"));
    rules.map(|(_, name, action)| Switch { name: Some(name.to_owned()), path: None, enabled: action != "deny" })
}

fn database(home: &HostHome) -> PathBuf {
    let data = home
        .environment
        .variable("XDG_DATA_HOME")
        .map_or(home.environment.user_home.join(".local/share"), PathBuf::from);
    data.join("opencode").join(home.environment.variable("OPENCODE_DB").unwrap_or("opencode.db"))
}

impl Adapter for OpenCode {
    fn discover(&self, home: &HostHome, place: Place, _shrunk: &[String]) -> Discovery {
        let mut found = Discovery::default();
        let is_second = is_second_version(home);
        let layout = if is_second { Layout::OpenCode2 } else { Layout::OpenCode };
        let projects: Vec<&Path> = projects_around(home, place.folder).collect();
        let configured = if is_disabled(home, "PROJECT_CONFIG") { &[][..] } else { &projects };
        let files = users_settings(home).into_iter().map(|file| (file, false));
        let mut named = Vec::new();
        for (file, is_projects) in
            files.chain(projects_settings(configured.iter().rev().copied()).into_iter().map(|file| (file, true)))
        {
            let settings = config::read_or_empty(&file);
            found.hidden.switches.extend(skill_switches(&settings));
            let source = |written: &&str| {
                let source = root(home.environment.expand(written, place.folder), layout);
                let is_users = !is_projects && (written.starts_with('~') || Path::new(written).is_absolute());
                if is_users { source } else { Source { fence: fence_around(place.folder, &[]), ..source } }
            };
            let paths = if settings["skills"].is_array() { &settings["skills"] } else { &settings["skills"]["paths"] };
            if paths.is_array() {
                named = config::strings(paths).iter().rev().map(source).collect();
            }
        }
        found.skills.extend(named.into_iter().filter(|source| source.path.is_dir()));

        let own = configured.iter().rev().map(|project| project.join(".opencode"));
        let is_read = |folder: &PathBuf| !is_second || *folder != home.environment.user_home.join(".opencode");
        for folder in own.chain(users_folders(home).into_iter().rev().filter(is_read)) {
            let skills = ["skills", "skill"].map(|name| folder.join(name));
            let is_home = |path: &PathBuf| *path == home.folder.join("skills");
            found.skills.extend(skills.iter().filter(|it| it.is_dir() || is_home(it)).map(|it| root(it, layout)));
        }
        let has_claude = !is_disabled(home, "CLAUDE_CODE") && !is_disabled(home, "CLAUDE_CODE_SKILLS");
        let external = [".agents/skills"].into_iter().chain(has_claude.then_some(".claude/skills"));
        let external = external.filter(|_| !is_disabled(home, "EXTERNAL_SKILLS"));
        for folder in projects.into_iter().rev().chain([home.environment.user_home.as_path()]) {
            found.skills.extend(external.clone().filter_map(|skills| project_root(folder.join(skills), layout)));
        }
        found
    }

    fn listing(&self, home: &HostHome, skills: &[Listed]) -> Listing {
        let with_id = |Listed { id, description, .. }: &Listed| {
            format!(
                "  <skill>\n    <id>{id}</id>\n    <name>{id}</name>\n    \
                 <description>{description}</description>\n  </skill>\n"
            )
        };
        let entry: fn(&Listed) -> String = if is_second_version(home) { with_id } else { plugin::entry };
        let lines = skills.iter().filter(|skill| !skill.shrunk).map(entry).collect();
        Listing { lines, framing_bytes: FRAMING_BYTES + BUILT_IN_BYTES }
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        plugin::catalogue_file(&home.folder.join(PLUGIN_FOLDER))
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        let folder = home.folder.join(PLUGIN_FOLDER);
        let mut files = plugin::files(&folder, install, &[("plugin.mjs", include_str!("plugins/opencode.mjs"))]);
        files.push(Wanted::Whole(folder.with_extension("js"), LOADER.to_owned()));
        files
    }

    fn obstacle(&self, home: &HostHome, _install: &InstallRecord) -> Option<String> {
        let is_pure = home.environment.variable("OPENCODE_PURE").is_some_and(|value| ["1", "true"].contains(&value));
        is_pure.then(|| "unset OPENCODE_PURE, under which no plugin is loaded".to_owned())
    }

    /// The one of the user's main files that holds servers.
    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        let mut files = SPEC.settings.names.iter().map(|name| home.folder.join(name));
        let file = files.find(|file| config::read_or_empty(file)["mcp"].is_object());
        (file.unwrap_or_else(|| home.settings_file()), &["mcp"])
    }

    fn deferral(&self, _home: &HostHome, _settings: &Value) -> Deferral {
        Deferral::On("from version 2, unless you set a server's `codemode` to false. Version 1 has no such setting")
    }

    fn complete(&self, home: &HostHome, inventory: &mut Inventory) {
        inventory.is_eager = !is_second_version(home);
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let users = [home.folder.join("AGENTS.md"), home.environment.user_home.join(".claude/CLAUDE.md")];
        let named = |name| projects_around(home, folder).filter_map(|above| first_of(above, &[name])).collect();
        let mut projects = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"].into_iter().map(named);
        let mut files: Vec<PathBuf> = projects.find(|files: &Vec<_>| !files.is_empty()).unwrap_or_default();
        files.extend(users.into_iter().find(|file| file.is_file()));
        let settings = home.settings();
        files.extend(config::strings(&settings["instructions"]).iter().map(|it| home.environment.expand(it, folder)));
        files
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::database(home.host, &database(home), read_chats)?.into_iter()))
    }
}

/// Each version has tables of its own.
fn read_chats(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
    let mut chats = if database.table_exists(None, "session_v2")? { read_messages(database)? } else { Vec::new() };
    if chats.is_empty() && database.table_exists(None, "part")? {
        chats = read_parts(database)?;
    }
    Ok(chats)
}

fn read_messages(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
    let mut query = database.prepare(
        "SELECT s.id, s.directory, s.parent_id, m.type, m.data, m.time_created FROM session_v2 s \
         JOIN session_message m ON m.session_id = s.id ORDER BY s.time_created DESC, s.id, m.seq",
    )?;
    history::chats_of_rows(Host(&SPEC), query.query([])?, |chat, row| {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        let message: Value = serde_json::from_str(&text(4)).unwrap_or_default();
        chat.started_in(&text(1).into());
        match &*text(3) {
            "compaction" => chat.compaction(),
            "user" if text(2).is_empty() => {
                let seconds = row.get::<_, f64>(5).ok().map(|milliseconds| milliseconds / 1e3);
                chat.prompt(&message["text"], &seconds.into());
            }
            kind => {
                chat.reply(if kind == "assistant" { &message["content"] } else { &Value::Null });
                let calls = config::items(&message["content"]).iter().filter(|part| part["type"] == "tool");
                calls.for_each(|call| chat.tool_call(&call["name"], &call["state"]["input"]));
            }
        }
    })
}

fn read_parts(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
    let mut query = database.prepare(
        "SELECT s.id, s.directory, s.parent_id, m.data, p.data, p.time_created FROM session s \
         JOIN message m ON m.session_id = s.id JOIN part p ON p.message_id = m.id \
         ORDER BY s.time_updated DESC, s.id, m.id, p.id",
    )?;
    history::chats_of_rows(Host(&SPEC), query.query([])?, |chat, row| {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        let [message, part] = [3, 4].map(|column| serde_json::from_str::<Value>(&text(column)).unwrap_or_default());
        chat.started_in(&text(1).into());
        let is_users = message["role"] == "user" && part["synthetic"] != true && text(2).is_empty();
        match (part["type"].as_str(), part["text"].as_str()) {
            (Some("compaction"), _) => chat.compaction(),
            (Some("tool"), _) => chat.tool_call(&part["tool"], &part["state"]["input"]),
            (Some("text"), _) if message["role"] == "assistant" && message["summary"] != true => {
                chat.reply(&part["text"])
            }
            (Some("text"), Some(words)) if is_users => {
                let seconds = row.get::<_, f64>(5).ok().map(|milliseconds| milliseconds / 1e3);
                chat.prompt(&if words.contains(TYPED_MARK) { "" } else { words }.into(), &seconds.into());
            }
            _ => {}
        }
    })
}
