//! OpenCode. A plugin shortens the listing in its system prompt, and its `skill` tool goes on loading every skill.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Map, Value, json};

use super::adapter::{Adapter, Listed, Listing};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::folders::{children, fence_around, first_of, is_same, repository_of};
use super::history::{self, Chat};
use super::servers::{self, Rule, Servers};
use super::site::Site;
use super::spec::{Home, Host, HostSpec, SettingsFile, Shrink, Skills, Tools};
use super::wiring::{Traces, Wiring};
use super::{config, plugin};
use crate::context::audit::Customs;
use crate::settings::matches_pattern;
use crate::source::dialect::{Layout, Switch};
use crate::source::{Source, frontmatter};

const PLUGIN_FOLDER: &str = "plugins/skillroute";
/// OpenCode loads only the files directly in `plugins/`.
const LOADER: &str = "export { default } from \"./skillroute/plugin.mjs\";\n";
/// Two sentences, and the tags.
const FRAMING_BYTES: u64 = 190;
/// The entry of the skill that is part of the program.
const BUILT_IN_BYTES: u64 = 510;
const TOOL_TIMEOUT_SECONDS: u64 = 60;
/// Follows a skill's text in the prompt of a user who typed its name.
const TYPED_MARK: &str = "\nBase directory for this skill: ";
const SYSTEM_FOLDER: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "C:/ProgramData/opencode",
    (_, true) => "/Library/Application Support/opencode",
    _ => "/etc/opencode",
};

pub(super) static SPEC: HostSpec = HostSpec {
    id: "opencode",
    title: "OpenCode",
    home: Home { folder: ".config/opencode", on_windows: None, variables: &[("XDG_CONFIG_HOME", "opencode")] },
    settings: SettingsFile::named(&["opencode.json", "opencode.jsonc", "config.json"]),
    has_profiles: false,
    shrink: Shrink::Plugin,
    when_live: plugin::WHEN_LIVE,
    hook: plugin::HOOK,
    tools: Tools { load: &["skill"], list: &[], read: &["read"], shell: &["bash"], delegate: &[] },
    skills: Skills {
        loaded_with: Some("the skill tool"),
        shell_bytes: Some(45_000),
        read_by_path: false,
        only_user_starts_manual: false,
        lists_manual: true,
        cuts_listing: false,
        typed_between: Some(("/", ' ')),
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs::NONE,
};

pub(super) struct OpenCode;

fn is_disabled(site: &Site, what: &str) -> bool {
    let value = site.environment.variable(&format!("OPENCODE_DISABLE_{what}"));
    value.is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase()))
}

/// `folder` and those above it, up to its repository's top or else to the root. The home is the user's, and no project.
fn projects_around<'a>(site: &'a Site, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
    let top = repository_of(folder).unwrap_or(Path::new(""));
    folder.ancestors().take_while(move |it| it.starts_with(top)).filter(|it| !is_same(it, &site.environment.home))
}

/// The user's folders of settings, skills and agents. A later one wins.
fn users_folders(site: &Site) -> Vec<PathBuf> {
    let further = site.environment.variable("OPENCODE_CONFIG_DIR").map(PathBuf::from);
    [site.folder.clone(), site.environment.home.join(".opencode")].into_iter().chain(further).collect()
}

fn settings_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    folders.into_iter().flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name))).collect()
}

/// All are merged, and a later one wins.
fn users_settings(site: &Site) -> Vec<PathBuf> {
    let named = site.environment.variable("OPENCODE_CONFIG").map(PathBuf::from);
    [site.folder.join("config.json")].into_iter().chain(settings_in(users_folders(site))).chain(named).collect()
}

fn projects_settings<'a>(projects: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    settings_in(projects.flat_map(|project| [project.to_owned(), project.join(".opencode")]))
}

/// Each tool pattern of `tools` and `permission`, with the pattern of its argument and its action. The last that fits holds.
fn permissions(settings: &Value) -> Vec<(&str, &str, &str)> {
    let switched = config::members(&settings["tools"])
        .map(|(tool, on)| (&**tool, "*", if *on == false { "deny" } else { "allow" }));
    let mut rules: Vec<_> = switched.chain(settings["permission"].as_str().map(|action| ("*", "*", action))).collect();
    for (tool, rule) in config::members(&settings["permission"]) {
        rules.extend(rule.as_str().map(|action| (&**tool, "*", action)));
        rules.extend(config::members(rule).filter_map(|(name, action)| Some((&**tool, &**name, action.as_str()?))));
    }
    rules
}

fn skill_switches(settings: &Value) -> impl Iterator<Item = Switch> {
    let agent = &settings["agent"][settings["default_agent"].as_str().unwrap_or("build")];
    let rules = permissions(settings).into_iter().chain(permissions(agent));
    let rules = rules.filter(|(tool, ..)| matches_pattern(tool, "skill"));
    rules.map(|(_, name, action)| Switch { name: Some(name.to_owned()), path: None, enabled: action != "deny" })
}

/// The one of the user's main files that holds servers.
fn servers_file(site: &Site) -> PathBuf {
    let mut files = SPEC.settings.names.iter().map(|name| site.folder.join(name));
    files.find(|file| config::read_or_empty(file)["mcp"].is_object()).unwrap_or_else(|| site.settings_file())
}

fn database(site: &Site) -> PathBuf {
    let data =
        site.environment.variable("XDG_DATA_HOME").map_or(site.environment.home.join(".local/share"), PathBuf::from);
    data.join("opencode").join(site.environment.variable("OPENCODE_DB").unwrap_or("opencode.db"))
}

impl Adapter for OpenCode {
    fn discover(&self, site: &Site, place: Place, _shrunk: &[String]) -> Discovery {
        let mut found = Discovery::default();
        let projects: Vec<&Path> = projects_around(site, place.folder).collect();
        let configured = if is_disabled(site, "PROJECT_CONFIG") { &[][..] } else { &projects };
        let files = users_settings(site).into_iter().map(|file| (file, false));
        let mut named = Vec::new();
        for (file, is_projects) in
            files.chain(projects_settings(configured.iter().rev().copied()).into_iter().map(|file| (file, true)))
        {
            let settings = config::read_or_empty(&file);
            found.hidden.switches.extend(skill_switches(&settings));
            let source = |written: &&str| {
                let source = root(site.environment.expand(written, place.folder), Layout::Tree);
                let is_users = !is_projects && (written.starts_with('~') || Path::new(written).is_absolute());
                if is_users { source } else { Source { fence: fence_around(place.folder, &[]), ..source } }
            };
            if settings["skills"]["paths"].is_array() {
                named = config::strings(&settings["skills"]["paths"]).iter().rev().map(source).collect();
            }
        }
        found.skills.extend(named.into_iter().filter(|source| source.path.is_dir()));

        let own = configured.iter().rev().map(|project| project.join(".opencode"));
        for folder in own.chain(users_folders(site).into_iter().rev()) {
            let skills = ["skills", "skill"].map(|name| folder.join(name));
            let is_home = |path: &PathBuf| *path == site.folder.join("skills");
            found.skills.extend(skills.iter().filter(|it| it.is_dir() || is_home(it)).map(|it| root(it, Layout::Tree)));
        }
        let has_claude = !is_disabled(site, "CLAUDE_CODE") && !is_disabled(site, "CLAUDE_CODE_SKILLS");
        let external = [".agents/skills"].into_iter().chain(has_claude.then_some(".claude/skills"));
        let external = external.filter(|_| !is_disabled(site, "EXTERNAL_SKILLS"));
        for folder in projects.into_iter().rev().chain([site.environment.home.as_path()]) {
            found.skills.extend(external.clone().filter_map(|skills| project_root(folder.join(skills), Layout::Tree)));
        }
        found
    }

    fn listing(&self, _site: &Site, skills: &[Listed]) -> Listing {
        if !skills.iter().any(|skill| skill.shrunk) {
            return Listing {
                lines: skills.iter().map(plugin::entry).collect(),
                framing_bytes: FRAMING_BYTES + BUILT_IN_BYTES,
            };
        }
        let names = skills.iter().filter(|skill| skill.is_bare).flat_map(|skill| [skill.id, ","]);
        Listing { lines: names.collect(), framing_bytes: FRAMING_BYTES }
    }

    fn carrier(&self, site: &Site) -> PathBuf {
        plugin::carrier(&site.folder.join(PLUGIN_FOLDER))
    }

    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        let folder = site.folder.join(PLUGIN_FOLDER);
        let mut files = plugin::files(&folder, wiring, &[("plugin.mjs", include_str!("plugins/opencode.mjs"))]);
        files.push(Wanted::Whole(folder.with_extension("js"), LOADER.to_owned()));
        files
    }

    fn obstacle(&self, site: &Site, _wiring: &Wiring) -> Option<String> {
        let is_pure = site.environment.variable("OPENCODE_PURE").is_some_and(|value| ["1", "true"].contains(&value));
        is_pure.then(|| "unset OPENCODE_PURE, under which no plugin is loaded".to_owned())
    }

    fn traces(&self, site: &Site) -> Traces {
        plugin::traces(&site.folder.join(PLUGIN_FOLDER))
    }

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = servers_file(site);
        let settings = manifest.user_settings(&file)?;
        let usual: Map<_, _> =
            config::members(&settings["mcp"]).map(|(name, it)| (name.clone(), servers::split_command(it))).collect();
        let found = servers::read(
            &json!({"mcp": usual}),
            "mcp",
            |names| self.rules(site, projects, names),
            |server, entry| {
                let written = settings["mcp"][&server.name].to_string();
                server.stay_if(written.contains("{file:"), "only OpenCode fills in its `{file:…}`");
                server.stay_if(
                    written.contains('$'),
                    "its settings hold a `$`, which the gateway would read as a variable",
                );
                server.carry(
                    "tool_timeout_sec",
                    &entry["timeout"].as_f64().map(|milliseconds| milliseconds / 1e3).into(),
                );
            },
        );
        let mut gateway = json!({"type": "local", "command": []});
        if let Some(seconds) = servers::longest_timeout(&found, "tool_timeout_sec", TOOL_TIMEOUT_SECONDS) {
            gateway["timeout"] = seconds.saturating_mul(1_000).into();
        }
        Ok(Servers { file, keys: &["mcp"], found, gateway, changes: Vec::new(), deferral: None })
    }

    fn rules(&self, site: &Site, projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let projects = || projects.iter().map(PathBuf::as_path);
        let files = [users_settings(site), projects_settings(projects()), settings_in([SYSTEM_FOLDER.into()])].concat();
        let settings = files.into_iter().map(|file| (config::read_or_empty(&file), file));
        let folders = users_folders(site).into_iter().chain(projects().map(|project| project.join(".opencode")));
        let agents = folders.flat_map(|folder| ["agent", "agents"].map(|name| children(&folder.join(name)))).flatten();
        let agents = agents.filter_map(|file| {
            let text = config::read_text(&file).ok()??;
            Some((Value::Object(frontmatter::parse(text.trim_start_matches('\u{feff}')).fields), file))
        });
        let (mut rules, main) = (Vec::new(), servers_file(site));
        for (settings, file) in settings.chain(agents) {
            let scopes = config::members(&settings["agent"]).map(|(_, agent)| agent).chain([&settings]);
            let limits: Vec<_> = scopes.flat_map(permissions).filter(|(.., action)| *action != "allow").collect();
            for name in servers {
                let prefix = format!("{}_", servers::in_tool_names(name));
                rules.extend(limits.iter().filter_map(|(tool, ..)| Rule::from_pattern(&file, name, &prefix, tool)));
                rules.extend(
                    (file != main && settings["mcp"].get(name).is_some()).then(|| Rule::new(&file, name, None)),
                );
            }
        }
        rules
    }

    fn projects(&self, site: &Site) -> Vec<PathBuf> {
        let folders = |database: &Connection| {
            let mut query = database.prepare("SELECT DISTINCT directory FROM session")?;
            query.query_map([], |row| row.get::<_, String>(0).map(PathBuf::from))?.collect()
        };
        history::database(site.host, &database(site), folders).unwrap_or_default()
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let users = [site.folder.join("AGENTS.md"), site.environment.home.join(".claude/CLAUDE.md")];
        let named = |name| projects_around(site, folder).filter_map(|above| first_of(above, &[name])).collect();
        let mut projects = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"].into_iter().map(named);
        let mut files: Vec<PathBuf> = projects.find(|files: &Vec<_>| !files.is_empty()).unwrap_or_default();
        files.extend(users.into_iter().find(|file| file.is_file()));
        let settings = site.settings();
        files.extend(config::strings(&settings["instructions"]).iter().map(|it| site.environment.expand(it, folder)));
        files
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::database(site.host, &database(site), read_chats)?.into_iter()))
    }
}

fn read_chats(database: &Connection) -> rusqlite::Result<Vec<Chat>> {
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
            (Some("text"), Some(words)) if is_users => {
                let seconds = row.get::<_, f64>(5).ok().map(|milliseconds| milliseconds / 1e3);
                chat.prompt(&if words.contains(TYPED_MARK) { "" } else { words }.into(), &seconds.into());
            }
            _ => {}
        }
    })
}
