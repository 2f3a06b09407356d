//! Codex. Its listing stays whole: the one switch for it also hides an account's plugins, which come from the network in
//! each session, and which neither its offline commands nor its transcripts then name.

mod plugins;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{Adapter, Deferral, Listed, Listing};
use super::config;
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Wanted, sha256};
use super::error::HostError;
use super::folders::{first_of, is_same, project_folders};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::spec::{Compaction, Hook, HostSpec, Location, SettingsFile, Shrink, Skills, Tools, USUAL_EVENTS};
use crate::context::audit::Customs;
use crate::source::Source;
use crate::source::dialect::{Hidden, Layout, Switch};

/// The listing's headings and its roots. GPT-5.5 alone is also told how to use skills.
const FRAMING_BYTES: u64 = 456;
const OLDER_FRAMING_BYTES: u64 = 2_995;
/// Two percent of the default context, at Codex's four bytes a token.
const BUDGET_TOKENS: u64 = 5_290;
const ADMIN_SKILLS: &str = "/etc/codex/skills";
/// The preferred one first.
const PLUGIN_MANIFESTS: [&str; 3] =
    [".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json"];

pub(super) static SPEC: HostSpec = HostSpec {
    id: "codex",
    title: "Codex",
    location: Location { folder: ".codex", on_windows: None, variables: &[("CODEX_HOME", "")] },
    settings: SettingsFile::named(&["config.toml"]),
    has_profiles: false,
    shrink: Shrink::Never,
    when_shortened: "",
    hook: Hook {
        events: USUAL_EVENTS,
        wired: &[("SessionStart", Some("compact")), ("UserPromptSubmit", None), ("PostToolUse", Some("Bash"))],
        units_per_second: 1,
        input_field: "updatedInput",
        wrapper_bytes: 128,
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
        typed_between: None,
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { own_bytes: [25_000, 20_000], ..Customs::NONE },
};

pub(super) struct Codex;

fn hooks_file(home: &HostHome) -> PathBuf {
    home.folder.join("hooks.json")
}

/// Of the rules under `skills.config`, the last that fits a skill decides.
fn hidden(home: &HostHome, settings: &Value) -> Hidden {
    let switch = |rule: &Value| Switch {
        name: rule["name"].as_str().map(str::to_owned),
        path: rule["path"].as_str().map(|path| home.environment.expand(path, &home.folder)),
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
fn is_approved(home: &HostHome, install: &InstallRecord, event: &str, matcher: Option<&str>) -> bool {
    let group = install.hook_group(home.host, matcher);
    let hooks = config::read_or_empty(&hooks_file(home));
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
    let is_ours = |file: &str| is_same(Path::new(file), &hooks_file(home));
    config::members(&home.settings()["hooks"]["state"]).any(|(key, state)| {
        key.strip_suffix(&place).is_some_and(is_ours) && state["trusted_hash"] == hash && state["enabled"] != false
    })
}

impl Adapter for Codex {
    fn discover(&self, home: &HostHome, place: Place, _shrunk: &[String]) -> Discovery {
        let settings = home.settings();
        let hidden = hidden(home, &settings);
        let own = [home.environment.user_home.join(".agents/skills"), home.folder.join("skills")];
        let in_project = project_folders(place.folder)
            .flat_map(|folder| [".agents/skills", ".codex/skills"].map(|skills| folder.join(skills)));
        let in_project = in_project.filter(|path| !own.contains(path));
        let mut skills: Vec<Source> = in_project.filter_map(|path| project_root(path, Layout::Codex)).collect();
        skills.extend(own.iter().map(|path| root(path, Layout::Codex)));
        if settings["skills"]["bundled"]["enabled"] != false {
            skills.push(root(home.folder.join("skills/.system"), Layout::Codex));
        }
        skills.extend(project_root(ADMIN_SKILLS.into(), Layout::Codex));
        skills.extend(plugins::enabled(home, &settings));

        let memories = (settings["features"]["memories"] == true).then(|| home.folder.join("memories/MEMORY.md"));
        let has_no_listing = settings["skills"]["include_instructions"] == false;
        Discovery { skills, hidden, has_no_listing, memories: memories.into_iter().collect(), ..Discovery::default() }
    }

    fn listing(&self, home: &HostHome, skills: &[Listed]) -> Listing {
        let settings = home.settings();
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

    fn reason_to_keep_listing(&self, _home: &HostHome) -> Option<String> {
        Some(
            "its one switch would also hide skills that skillroute cannot see, such as your account's plugins"
                .to_owned(),
        )
    }

    /// Installs of version 1 left a catalogue here.
    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        let overriding = home.folder.join("AGENTS.override.md");
        let is_used = config::read_text(&overriding).ok().flatten().is_some_and(|text| !text.trim().is_empty());
        if is_used { overriding } else { home.folder.join("AGENTS.md") }
    }

    /// Codex runs read-only commands in its sandbox without asking, so nothing needs allowing.
    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        vec![Wanted::Settings(hooks_file(home), install.hook_changes(home.host))]
    }

    fn obstacle(&self, home: &HostHome, install: &InstallRecord) -> Option<String> {
        let settings = home.settings();
        if ["hooks", "codex_hooks"].iter().any(|name| settings["features"][name] == false) {
            return Some(format!("switch `hooks` on under [features] in {}", home.settings_file().display()));
        }
        let approved = SPEC.hook.wired.iter().all(|(event, matcher)| is_approved(home, install, event, *matcher));
        (!approved).then(|| "start Codex, type /hooks and trust skillroute's three hooks".to_owned())
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (home.settings_file(), &["mcp_servers"])
    }

    fn deferral(&self, _home: &HostHome, _settings: &Value) -> Deferral {
        Deferral::On("it keeps them behind its own tool search")
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let folders = [home.folder.as_path()].into_iter().chain(project_folders(folder));
        folders.filter_map(|above| first_of(above, &["AGENTS.override.md", "AGENTS.md"])).collect()
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let host = home.host;
        let folders = ["sessions", "archived_sessions"].map(|name| home.folder.join(name));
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
        (Some("response_item"), Some("message")) if item["role"] == "assistant" => chat.reply(&item["content"]),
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
