//! Gemini CLI. It has no way to hide a skill and still activate it, so the router serves the shrunk ones, and a
//! command of ours stands in for each one's `/name`.
//!
//! They are hidden by name, which leaves built-in, later, very long and a project's own skills in Gemini's own hands.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::adapter::{Adapter, Deferral, Listed, Listing, Recorded};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{self, Wanted};
use super::error::HostError;
use super::folders::{children, project_folders};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::spec::{Compaction, EventKind, Hook, HostSpec, Location, SettingsFile, Shrink, Skills, Tools};
use crate::context::audit::{Customs, Inventory};
use crate::source::dialect::Layout;
use crate::source::{self, Source};

/// The heading, the built-in skills, and the `activate_skill` tool.
const FRAMING_BYTES: u64 = 1_500;
/// What Gemini CLI says around `GEMINI.md`, and the marks around the catalogue.
const RULES_FILE_BYTES: u64 = 1_150;
/// An early install left a skill of this name, which is none of the user's.
const SIGNPOST: &str = "skillroute";
const COMMAND_MARK: &str = "# Written by `skillroute install gemini`";
const CHECK_NOTE: &str = "checked.json";
const POLICY: &str = "policies/skillroute.toml";
/// Opens the summary that replaces a compressed history.
const SUMMARY_MARK: &str = "<state_snapshot>";

pub(super) static SPEC: HostSpec = HostSpec {
    id: "gemini",
    title: "Gemini CLI",
    location: Location { folder: ".gemini", on_windows: None, variables: &[("GEMINI_CLI_HOME", ".gemini")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::Disable,
    when_shortened: "This adds the hook, moves your skills from the listing into a catalogue in your GEMINI.md, and allows the read-only `skillroute skills gemini`, which serves them. Each keeps its /command. Gemini CLI marks what a command prints as untrusted, so the model may follow such a skill less closely; `pin` those that must be activated natively.",
    hook: Hook {
        events: &[
            ("BeforeAgent", EventKind::Prompt),
            ("BeforeTool", EventKind::BeforeTool),
            ("AfterTool", EventKind::AfterTool),
            ("AfterAgent", EventKind::TurnEnd),
            ("SessionStart", EventKind::Start { takes_text: false }),
            ("PreCompress", EventKind::Compacting),
        ],
        wired: &[
            ("BeforeAgent", None),
            ("BeforeTool", Some("invoke_agent")),
            ("AfterTool", Some("activate_skill|read_file|run_shell_command")),
            ("AfterAgent", None),
            ("PreCompress", Some("manual")),
        ],
        units_per_second: 1_000,
        input_field: "tool_input",
        wrapper_bytes: 0,
        compaction: Compaction::InTranscript(SUMMARY_MARK),
    },
    tools: Tools {
        load: &["activate_skill"],
        list: &[],
        read: &["read_file"],
        shell: &["run_shell_command"],
        delegate: &["invoke_agent"],
    },
    skills: Skills {
        loaded_with: None,
        shell_bytes: Some(36_000),
        read_by_path: false,
        only_user_starts_manual: false,
        lists_manual: true,
        typed_between: Some(("[The user has invoked the skill ", ']')),
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { standing_files: &["GEMINI.md"], own_bytes: [30_200, 9_600], ..Customs::NONE },
};

pub(super) struct Gemini;

/// The longest rule that covers `folder` decides. A project's skills and settings count only where it is trusted.
fn is_trusted(home: &HostHome, settings: &Value, folder: &Path) -> bool {
    if let Some(forced) = home.environment.variable("GEMINI_CLI_TRUST_WORKSPACE").and_then(|value| value.parse().ok()) {
        return forced;
    }
    let file = home.environment.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let rules = config::read_or_empty(&file.unwrap_or_else(|| home.folder.join("trustedFolders.json")));
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let covering = config::members(&rules).filter(|(path, level)| {
        let path = Path::new(path);
        real(folder).starts_with(real(if *level == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path }))
    });
    settings["security"]["folderTrust"]["enabled"] == false
        || covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

/// The last rule that covers `folder` decides. `!` switches off, and `*` takes in the folders below.
fn extension_roots(home: &HostHome, folder: &Path) -> Vec<Source> {
    let extensions = home.folder.join("extensions");
    let enablement = config::read_or_empty(&extensions.join("extension-enablement.json"));
    let covers = |rule: &&str| match rule.trim_start_matches('!').strip_suffix('*') {
        Some(top) => folder.starts_with(top),
        None => folder == Path::new(rule.trim_start_matches('!')),
    };
    let source = |installed: PathBuf| {
        let origin = config::read_or_empty(&installed.join(".gemini-extension-install.json"));
        let home = origin["source"].as_str().filter(|_| origin["type"] == "link").map_or(installed, PathBuf::from);
        let manifest = config::read_or_empty(&home.join("gemini-extension.json"));
        let rule = config::strings(&enablement[manifest["name"].as_str()?]["overrides"]).into_iter().rfind(covers);
        project_root(home.join("skills"), Layout::Gemini).filter(|_| !rule.is_some_and(|rule| rule.starts_with('!')))
    };
    children(&extensions).into_iter().filter_map(source).collect()
}

fn policy(command: &str) -> String {
    format!(
        "# Lets the agent search and read skills without asking. `skillroute uninstall gemini` removes this file.\n\
         [[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\ndecision = \"allow\"\npriority = 100\n",
        toml_edit::Value::from(command)
    )
}

/// `/name` for a disabled skill, unless the user has a command of that name. Gemini CLI puts what `!{…}` prints into
/// the prompt.
fn slash_command(home: &HostHome, skills_command: &str, id: &str) -> Option<Wanted> {
    let file = home.folder.join(format!("commands/{id}.toml"));
    let prompt = format!("[The user has invoked the skill {id}]\n\n!{{{skills_command} load {id}}}\n\n{{{{args}}}}");
    let text =
        format!("{COMMAND_MARK}\ndescription = \"Use the skill {id}\"\nprompt = {}\n", toml_edit::Value::from(prompt));
    let is_free = config::read_text(&file).ok()?.is_none_or(|found| found.starts_with(COMMAND_MARK));
    is_free.then_some(Wanted::Whole(file, text))
}

/// Whether a rule or a hook of the user's watches `activate_skill`, which our own `load` would go around.
fn guards_activation(home: &HostHome, settings: &Value) -> bool {
    let policies = children(&home.folder.join("policies")).into_iter().map(|file| config::read_or_empty(&file));
    let restricts = |rule: &Value| rule["decision"] != "allow" && rule["toolName"].to_string().contains("skill");
    let watches = |group: &Value| {
        let matcher = group["matcher"].as_str().unwrap_or_default();
        matcher.contains("skill") || matcher.contains("activate") || !matcher.contains(char::is_alphanumeric)
    };
    policies.into_iter().any(|policy| config::items(&policy["rule"]).iter().any(restricts))
        || config::items(&settings["hooks"]["BeforeTool"]).iter().any(watches)
        || settings["tools"]["exclude"].to_string().contains("activate_skill")
}

/// Whether Gemini CLI's own list shows `id` as enabled. That takes seconds, so it is asked once after each update.
fn is_still_enabled(home: &HostHome, id: &str) -> Option<bool> {
    let (program, file) = (home.environment.program("gemini")?, home.note_file(CHECK_NOTE));
    let (stamp, noted) = (source::stamp_of(&program), config::read_or_empty(&file));
    if noted["program"] == stamp {
        return noted["enabled"].as_bool();
    }
    let note = |enabled| {
        edits::put(&file, Some(&json!({"version": 1, "program": stamp, "enabled": enabled}).to_string())).ok()
    };
    // A run that the hook cannot wait for is not tried again.
    note(None)?;
    // In a folder that it does not trust, it starts no server.
    let mut list = Command::new(&program);
    list.args(["skills", "list"]).env("GEMINI_CLI_TRUST_WORKSPACE", "false").stdin(Stdio::null());
    let output = list.output().ok()?;
    let is_enabled = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        .lines()
        .any(|line| line.starts_with(&format!("{id} [Enabled]")));
    note(Some(is_enabled)).map(|()| is_enabled)
}

impl Adapter for Gemini {
    fn discover(&self, home: &HostHome, place: Place, shrunk: &[String]) -> Discovery {
        let user = home.settings();
        let in_project = place.folder.join(".gemini") != home.folder && is_trusted(home, &user, place.folder);
        let project =
            if in_project { config::read_or_empty(&place.folder.join(".gemini/settings.json")) } else { Value::Null };
        let mut found = Discovery::default();
        let own = [".agents/skills", ".gemini/skills"].iter().filter(|_| in_project);
        found.skills.extend(own.filter_map(|skills| project_root(place.folder.join(skills), Layout::Gemini)));
        let user_roots = [home.folder.with_file_name(".agents"), home.folder.clone()];
        found.skills.extend(user_roots.map(|folder| root(folder.join("skills"), Layout::Gemini)));
        found.skills.extend(extension_roots(home, place.folder));

        let is_ours = |name: &&str| shrunk.binary_search_by(|id| id.as_str().cmp(name)).is_ok();
        let (ours, by_user): (Vec<_>, Vec<_>) =
            config::strings(&user["skills"]["disabled"]).into_iter().partition(is_ours);
        found.shrunk = ours.into_iter().map(str::to_owned).collect();
        let disabled = by_user.into_iter().chain(config::strings(&project["skills"]["disabled"])).chain([SIGNPOST]);
        found.hidden.names = disabled.map(str::to_owned).collect();
        if project["skills"]["enabled"].as_bool().or(user["skills"]["enabled"].as_bool()) == Some(false) {
            found.hidden.names.push("*".to_owned());
        }

        let projects = config::read_or_empty(&home.folder.join("projects.json"));
        let key = place.folder.to_string_lossy();
        if let Some(slug) = projects["projects"][if cfg!(windows) { key.to_lowercase() } else { key.into() }].as_str() {
            let memory = home.folder.join("tmp").join(slug).join("memory");
            found.sent_memories.push(memory.join("MEMORY.md"));
            found.memories.push(memory);
        }
        found
    }

    /// Each name also appears twice in the `activate_skill` tool.
    fn listing(&self, _home: &HostHome, skills: &[Listed]) -> Listing {
        let line = |Listed { id, description, path, .. }: &Listed| {
            format!(
                "  <skill>\n    <name>{id}</name>\n    <description>{description}</description>\n    \
                 <location>{}</location>\n  </skill>\n'{id}', \"{id}\",",
                path.display()
            )
        };
        let rules_file = if skills.iter().any(|skill| skill.shrunk) { RULES_FILE_BYTES } else { 0 };
        let lines = skills.iter().filter(|skill| !skill.shrunk).map(line).collect();
        Listing { lines, framing_bytes: FRAMING_BYTES + rules_file }
    }

    fn reason_to_keep_listing(&self, home: &HostHome) -> Option<String> {
        let (settings, file) = (home.settings(), home.settings_file());
        let tools = &settings["tools"];
        let has_shell =
            |list: &Value| config::strings(list).iter().any(|tool| ["run_shell_command", "ShellTool"].contains(tool));
        if has_shell(&tools["exclude"]) || tools["core"].is_array() && !has_shell(&tools["core"]) {
            Some(format!("the agent would load skills with `run_shell_command`, which {} takes away", file.display()))
        } else if tools["sandbox"].as_bool().unwrap_or(tools["sandbox"].is_string()) {
            Some(format!("skillroute could not serve skills inside the `tools.sandbox` of {}", file.display()))
        } else {
            guards_activation(home, &settings)
                .then(|| "a rule or hook of yours watches `activate_skill`, and would no longer see a load".to_owned())
        }
    }

    /// Its transcripts do not hold the listing, so a saving stays an estimate.
    fn recorded_listing(&self, home: &HostHome, _event: &Value, skills: &[Listed]) -> Recorded {
        match skills.iter().find(|skill| skill.shrunk).and_then(|skill| is_still_enabled(home, skill.id)) {
            Some(true) => Recorded::Unshortened,
            _ => Recorded::Nothing,
        }
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        home.folder.join(config::strings(&home.settings()["context"]["fileName"]).first().unwrap_or(&"GEMINI.md"))
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        let command = &install.skills_command;
        let mut files: Vec<Wanted> = install.shrunk.iter().filter_map(|id| slash_command(home, command, id)).collect();
        files.extend((!install.shrunk.is_empty()).then(|| Wanted::Whole(home.folder.join(POLICY), policy(command))));
        let mut changes = install.hook_changes(home.host);
        changes.extend(install.shrunk.iter().map(|id| Change::add(&["skills", "disabled"], id.as_str())));
        files.push(Wanted::Settings(home.settings_file(), changes));
        files
    }

    fn obstacle(&self, home: &HostHome, install: &InstallRecord) -> Option<String> {
        let hooks = &home.settings()["hooksConfig"];
        (hooks["enabled"] == false
            || config::strings(&hooks["disabled"]).contains(&install.hook_line(home.host).as_str()))
        .then(|| format!("switch hooks back on under `hooksConfig` in {}", home.settings_file().display()))
    }

    fn allowed_commands(&self, home: &HostHome) -> Vec<String> {
        let policies: Vec<Value> =
            children(&home.folder.join("policies")).iter().map(|file| config::read_or_empty(file)).collect();
        let rules = policies.iter().flat_map(|policy| config::items(&policy["rule"]));
        let settings = home.settings();
        let allowed = config::strings(&settings["tools"]["allowed"]).into_iter();
        let allowed = allowed.filter_map(|tool| tool.split_once('(')?.1.strip_suffix(')'));
        rules.flat_map(|rule| config::strings(&rule["commandPrefix"])).chain(allowed).map(str::to_owned).collect()
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (home.settings_file(), &["mcpServers"])
    }

    fn deferral(&self, _home: &HostHome, _settings: &Value) -> Deferral {
        Deferral::None
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let (settings, folders) = (home.settings(), [home.folder.as_path()].into_iter().chain(project_folders(folder)));
        let names = Some(config::strings(&settings["context"]["fileName"])).filter(|names| !names.is_empty());
        let names = names.unwrap_or_else(|| vec!["GEMINI.md"]);
        folders.flat_map(|above| names.iter().map(|name| above.join(name))).collect()
    }

    fn complete(&self, _home: &HostHome, inventory: &mut Inventory) {
        inventory.add_imports();
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let host = home.host;
        let chats = children(&home.folder.join("tmp")).into_iter().flat_map(move |project| {
            let folder = config::read_text(&project.join(".project_root")).ok().flatten();
            let folder = Value::from(folder.as_deref().map(str::trim));
            history::transcripts(host, project.join("chats"), move |chat, row| {
                chat.started_in(&folder);
                read_row(chat, row);
            })
        });
        Ok(Box::new(chats))
    }
}

fn read_row(chat: &mut Chat, row: &Value) {
    let text = history::message_text(&row["content"]);
    match row["type"].as_str() {
        Some("user") if text.contains(SUMMARY_MARK) => chat.compaction(),
        Some("user") if !text.is_empty() && !text.starts_with("<session_context>") => {
            chat.prompt(&row["content"], &row["timestamp"])
        }
        kind => {
            chat.reply(if kind == Some("gemini") { &row["content"] } else { &Value::Null });
            config::items(&row["toolCalls"]).iter().for_each(|call| chat.tool_call(&call["name"], &call["args"]));
        }
    }
}
