//! Codex. One switch removes its whole listing, so it is thrown only once the user has approved the hooks.

mod plugins;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{Adapter, Listed, Listing};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted, sha256};
use super::error::HostError;
use super::folders::{children, first_of, is_same, project_folders};
use super::history::{self, Chat};
use super::servers::{self, Rule, Servers};
use super::site::Site;
use super::spec::{Compaction, Home, Hook, HostSpec, SettingsFile, Shrink, Skills, Tools, USUAL_EVENTS};
use super::wiring::Mode;
use super::wiring::{Traces, Wiring};
use crate::context::audit::Customs;
use crate::source::Source;
use crate::source::dialect::{Hidden, Layout, Switch};

/// The listing's headings and its roots. GPT-5.5 alone is also told how to use skills.
const FRAMING_BYTES: u64 = 456;
const OLDER_FRAMING_BYTES: u64 = 2_995;
/// The message around `AGENTS.md`, and the marks around the catalogue.
const CARRIER_BYTES: u64 = 180;
/// Two percent of the default context, at Codex's four bytes a token.
const BUDGET_TOKENS: u64 = 5_290;
const ADMIN_SKILLS: &str = "/etc/codex/skills";
/// The preferred one first.
const PLUGIN_MANIFESTS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

const ADMIN_SETTINGS: [&str; 2] = ["/etc/codex/config.toml", "/etc/codex/managed_config.toml"];
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
const TOOL_TIMEOUT_SECONDS: u64 = 300;

pub(super) static SPEC: HostSpec = HostSpec {
    id: "codex",
    title: "Codex",
    home: Home { folder: ".codex", on_windows: None, variables: &[("CODEX_HOME", "")] },
    settings: SettingsFile::named(&["config.toml"]),
    has_profiles: false,
    shrink: Shrink::OneSwitch,
    when_live: "This adds the hook, and puts the catalogue into your AGENTS.md in place of the listing.",
    hook: Hook {
        events: USUAL_EVENTS,
        wired: &[("SessionStart", Some("compact")), ("UserPromptSubmit", None), ("PostToolUse", Some("Bash"))],
        units_per_second: 1,
        input_field: "updatedInput",
        compaction: Compaction::Event,
    },
    tools: Tools {
        load: &[],
        list: &[],
        read: &["read_file"],
        shell: &["Bash", "exec_command", "shell", "shell_command"],
        delegate: &[],
    },
    skills: Skills {
        loaded_with: None,
        shell_bytes: None,
        read_by_path: true,
        only_user_starts_manual: false,
        // It has a mark of its own for them, which the index does not keep apart from the usual one.
        lists_manual: false,
        cuts_listing: false,
        typed_between: None,
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs::NONE,
};

pub(super) struct Codex;

fn hooks_file(site: &Site) -> PathBuf {
    site.folder.join("hooks.json")
}

/// Of the rules under `skills.config`, the last that fits a skill decides.
fn hidden(site: &Site, settings: &Value) -> Hidden {
    let switch = |rule: &Value| Switch {
        name: rule["name"].as_str().map(str::to_owned),
        path: rule["path"].as_str().map(|path| site.environment.expand(path, &site.folder)),
        enabled: rule["enabled"] != false,
    };
    let mut off: Vec<Switch> = config::items(&settings["skills"]["config"]).iter().map(switch).collect();
    // Their order begins to matter with the first that switches something on.
    let switches = off.split_off(off.iter().position(|rule| rule.enabled).unwrap_or(off.len()));
    let names = off.iter().filter_map(|rule| rule.name.clone()).collect();
    let paths = off.into_iter().filter_map(|rule| rule.path).collect();
    Hidden { names, paths, switches, manifests: PLUGIN_MANIFESTS.map(str::to_owned).into(), ..Hidden::default() }
}

/// Whether Codex's settings hold the user's approval of this very hook. Codex keys it by the hook's place in its file,
/// and ties it to a hash of the hook as JSON with sorted keys.
fn is_approved(site: &Site, wiring: &Wiring, event: &str, matcher: Option<&str>) -> bool {
    let group = wiring.hook_group(site.host, matcher);
    let hooks = config::read_or_empty(&hooks_file(site));
    let groups = config::items(&hooks["hooks"][event]);
    let Some((position, handler)) = config::place_of_hook(groups, &group) else { return false };
    let label: String = event
        .chars()
        .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())])
        .flatten()
        .skip(1)
        .collect();
    let mut identity = groups[position].clone();
    identity["hooks"] = json!([identity["hooks"][handler]]);
    identity["event_name"] = label.as_str().into();
    identity["hooks"][0]["async"] = false.into();
    identity.sort_all_objects();
    let hash = format!("sha256:{}", sha256(&identity.to_string()));
    let place = format!(":{label}:{position}:{handler}");
    let is_ours = |file: &str| Path::new(file).canonicalize().ok() == hooks_file(site).canonicalize().ok();
    config::members(&site.settings()["hooks"]["state"]).any(|(key, state)| {
        key.strip_suffix(&place).is_some_and(is_ours) && state["trusted_hash"] == hash && state["enabled"] != false
    })
}

impl Adapter for Codex {
    fn discover(&self, site: &Site, place: Place, _shrunk: &[String]) -> Discovery {
        let settings = site.settings();
        let hidden = hidden(site, &settings);
        let own = [site.environment.home.join(".agents/skills"), site.folder.join("skills")];
        let in_project = project_folders(place.folder)
            .flat_map(|folder| [".agents/skills", ".codex/skills"].map(|skills| folder.join(skills)));
        let in_project = in_project.filter(|path| !own.contains(path));
        let mut skills: Vec<Source> = in_project.filter_map(|path| project_root(path, Layout::Nested)).collect();
        skills.extend(own.iter().map(|path| root(path, Layout::Nested)));
        if settings["skills"]["bundled"]["enabled"] != false {
            skills.push(root(site.folder.join("skills/.system"), Layout::Nested));
        }
        skills.extend(project_root(ADMIN_SKILLS.into(), Layout::Nested));
        skills.extend(plugins::enabled(site, &settings));

        let memories = (settings["features"]["memories"] == true).then(|| site.folder.join("memories/MEMORY.md"));
        Discovery { skills, hidden, memories: memories.into_iter().collect(), ..Discovery::default() }
    }

    fn listing(&self, site: &Site, skills: &[Listed]) -> Listing {
        if skills.iter().all(|skill| skill.shrunk) {
            let has_catalogue = skills.iter().any(|skill| skill.keeps_name);
            return Listing { lines: String::new(), framing_bytes: if has_catalogue { CARRIER_BYTES } else { 0 } };
        }
        let settings = site.settings();
        let budget = settings["skills"]["max_context_tokens"].as_u64().unwrap_or(BUDGET_TOKENS).saturating_mul(4);
        let described = settings["features"]["omit_skill_descriptions"] == false;
        let mut lines = String::new();
        for skill in skills {
            let folder = skill.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
            let group = skill.group.map(|group| format!("{group}/")).unwrap_or_default();
            let description = if described { format!("{} ", skill.description) } else { String::new() };
            let line = format!("- {}: {description}(file: r0/{group}{folder}/SKILL.md)\n", skill.id);
            if (lines.len() + line.len()) as u64 <= budget {
                lines.push_str(&line);
            }
        }
        let is_older = settings["model"].as_str().is_some_and(|model| model.starts_with("gpt-5.5"));
        Listing { lines, framing_bytes: if is_older { OLDER_FRAMING_BYTES } else { FRAMING_BYTES } }
    }

    /// Not `developer_instructions`, which a profile or a project can replace without a word.
    fn carrier(&self, site: &Site) -> PathBuf {
        let overriding = site.folder.join("AGENTS.override.md");
        let is_used = config::read_text(&overriding).ok().flatten().is_some_and(|text| !text.trim().is_empty());
        if is_used { overriding } else { site.folder.join("AGENTS.md") }
    }

    /// Codex runs read-only commands in its sandbox without asking, so nothing needs allowing.
    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        let hide = (wiring.mode == Mode::Live).then(|| Change::set(&["skills", "include_instructions"], false));
        vec![
            Wanted::Settings(hooks_file(site), wiring.hook_changes(site.host)),
            Wanted::Settings(site.settings_file(), hide.into_iter().collect()),
        ]
    }

    fn obstacle(&self, site: &Site, wiring: &Wiring) -> Option<String> {
        let settings = site.settings();
        if ["hooks", "codex_hooks"].iter().any(|name| settings["features"][name] == false) {
            return Some(format!("switch `hooks` on under [features] in {}", site.settings_file().display()));
        }
        let approved = SPEC.hook.wired.iter().all(|(event, matcher)| is_approved(site, wiring, event, *matcher));
        (!approved).then(|| "start Codex, type /hooks and trust skillroute's three hooks".to_owned())
    }

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = site.settings_file();
        let settings = manifest.user_settings(&file)?;
        let found = servers::read(
            &settings,
            "mcp_servers",
            |names| self.rules(site, projects, names),
            |server, written| {
                server.carry("headers", &written["http_headers"]);
                let has_dollar = server.entry.values().any(|value| value.to_string().contains('$'));
                server.stay_if(has_dollar, "its settings hold a `$`, which the gateway would read as a variable");
                let mut of_tools = config::members(&written["tools"]).map(|(_, tool)| tool);
                let asks = |mode: &Value| mode.as_str().is_some_and(|mode| !["auto", "approve"].contains(&mode));
                server.stay_if(
                    asks(&written["default_tools_approval_mode"])
                        || of_tools.any(|tool| asks(&tool["approval_mode"]) || tool["enabled"] == false),
                    "its approval rules would not hold behind the gateway",
                );
                server.carry("includeTools", &written["enabled_tools"]);
                server.carry("excludeTools", &written["disabled_tools"]);
                for key in ["startup_timeout_sec", "tool_timeout_sec"] {
                    server.carry(key, &written[key]);
                }
                if let Some(variable) = written["bearer_token_env_var"].as_str() {
                    server.put("headers", "Authorization", format!("Bearer ${{{variable}}}"));
                }
                for (header, variable) in config::members(&written["env_http_headers"]) {
                    server.put("headers", header, format!("${{{}:-}}", variable.as_str().unwrap_or_default()));
                }
                for variable in config::strings(&written["env_vars"]) {
                    server.put("env", variable, format!("${{{variable}:-}}"));
                }
            },
        );
        let variables = servers::variables(&found);
        let mut gateway = if variables.is_empty() { json!({}) } else { json!({"env_vars": variables}) };
        if let Some(seconds) = servers::longest_timeout(&found, "tool_timeout_sec", TOOL_TIMEOUT_SECONDS) {
            gateway["tool_timeout_sec"] = seconds.into();
        }
        // The gateway has each of these only if every server behind it had, with no rule for a single tool.
        for (key, value) in [("default_tools_approval_mode", json!("approve")), ("required", json!(true))] {
            let agrees = |written: &Value| written[key] == value && written.get("tools").is_none();
            if found.iter().all(|server| server.stays.is_some() || agrees(&settings["mcp_servers"][&server.name])) {
                gateway[key] = value;
            }
        }
        Ok(Servers {
            file,
            keys: &["mcp_servers"],
            found,
            gateway,
            changes: Vec::new(),
            deferral: Some("Codex already keeps these tools behind its own tool search, and lists only their servers"),
        })
    }

    /// Another layer's entry for a server adds to the user's, so it needs that one in place, whatever it says.
    fn rules(&self, site: &Site, projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let own = projects.iter().map(|project| project.join(".codex/config.toml"));
        let profiles =
            children(&site.folder).into_iter().filter(|file| file.to_string_lossy().ends_with(".config.toml"));
        let files = own.chain(profiles).chain(ADMIN_SETTINGS.map(PathBuf::from));
        let mut rules = Vec::new();
        for file in files.filter(|file| !is_same(file, &site.settings_file())) {
            let layer = config::read_or_empty(&file);
            let named = servers.iter().filter(|name| layer["mcp_servers"].get(name).is_some());
            rules.extend(named.map(|name| Rule::new(&file, name, None)));
        }
        // This list admits a server by its command or address, which the gateway hides.
        if config::read_or_empty(Path::new(REQUIREMENTS)).get("mcp_servers").is_some() {
            rules.extend(servers.iter().map(|name| Rule::new(Path::new(REQUIREMENTS), name, None)));
        }
        rules
    }

    fn projects(&self, site: &Site) -> Vec<PathBuf> {
        config::members(&site.settings()["projects"]).map(|(path, _)| path.into()).collect()
    }

    fn traces(&self, site: &Site) -> Traces {
        let is_off = site.settings()["skills"]["include_instructions"] == false;
        let mode = if is_off { Mode::Live } else { Mode::Waiting };
        Traces { mode, ..Traces::of_hooks(site.host, &config::read_or_empty(&hooks_file(site))) }
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let folders = [site.folder.as_path()].into_iter().chain(project_folders(folder));
        folders.filter_map(|above| first_of(above, &["AGENTS.override.md", "AGENTS.md"])).collect()
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let host = site.host;
        let folders = ["sessions", "archived_sessions"].map(|name| site.folder.join(name));
        Ok(Box::new(folders.into_iter().flat_map(move |folder| history::transcripts(host, folder, read_row))))
    }
}

fn read_row(chat: &mut Chat, row: &Value) {
    let item = &row["payload"];
    match (row["type"].as_str(), item["type"].as_str()) {
        (Some("session_meta"), _) => chat.started_in(&item["cwd"]),
        (Some("compacted"), _) => chat.compaction(),
        (Some("response_item"), Some("function_call")) => {
            chat.called(&item["namespace"]);
            chat.tool_call(&item["name"], &item["arguments"]);
        }
        (Some("response_item"), Some("custom_tool_call")) if item["name"] == "exec" => {
            read_script(chat, item["input"].as_str().unwrap_or_default());
        }
        (Some("response_item"), Some("message")) if item["role"] == "user" => {
            // Codex files its own context as further messages from the user.
            let text = history::message_text(&item["content"]);
            if !["<environment_context>", "<skill>", "<user_instructions>", "# AGENTS.md"]
                .iter()
                .any(|own| text.starts_with(own))
            {
                chat.prompt(&item["content"], &row["timestamp"]);
            }
        }
        _ => {}
    }
}

/// Newer models call tools from JavaScript. A command may reach the call by way of a variable or a list, so each string
/// in a script that runs commands is taken for one.
fn read_script(chat: &mut Chat, script: &str) {
    let names = script.split("tools.").skip(1);
    let names = names.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    let names: Vec<&str> = names.collect();
    names.iter().for_each(|name| chat.called(&json!(name)));
    if let Some(shell) = names.iter().find(|name| SPEC.tools.shell.contains(name)) {
        string_literals(script).iter().for_each(|text| chat.tool_call(&json!(shell), &json!({"cmd": text})));
    }
}

fn string_literals(script: &str) -> Vec<String> {
    let (mut found, mut rest) = (Vec::new(), script.chars());
    while let Some(opening) = rest.next() {
        if opening == '/' && rest.as_str().starts_with('/') {
            rest.find(|c| *c == '\n');
        } else if matches!(opening, '"' | '\'' | '`') {
            let mut text = String::new();
            while let Some(next) = rest.next().filter(|c| *c != opening) {
                let unescaped = |c| if c == 'n' { '\n' } else { c };
                text.extend(if next == '\\' { rest.next().map(unescaped) } else { Some(next) });
            }
            found.push(text);
        }
    }
    found
}
