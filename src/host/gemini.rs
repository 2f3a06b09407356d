//! Gemini CLI. It has no way to hide a skill and still activate it, so the router serves the shrunk ones.
//!
//! They are hidden by name, which leaves built-in, later, very long and a project's own skills in Gemini's own hands.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{Adapter, Listed, Listing};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::folders::{children, is_same, project_folders};
use super::history::{self, Chat};
use super::servers::{self, GATEWAY, Rule, Servers};
use super::site::Site;
use super::spec::{Compaction, EventKind, Home, Hook, HostSpec, SettingsFile, Shrink, Skills, Tools};
use super::wiring::Mode;
use super::wiring::{Traces, Wiring};
use crate::context::audit::{Customs, Inventory};
use crate::source::Source;
use crate::source::dialect::Layout;

/// The heading, the built-in skills, and the `activate_skill` tool.
const FRAMING_BYTES: u64 = 1_500;
/// What Gemini CLI says around `GEMINI.md`, and the marks around the catalogue.
const CARRIER_BYTES: u64 = 1_150;
/// A skill of ours that leads to the rest where there is no catalogue, also in an untrusted folder, which runs no hook.
const SIGNPOST: &str = "skillroute";
const POLICY: &str = "policies/skillroute.toml";
/// Opens the summary that replaces a compressed history.
const SUMMARY_MARK: &str = "<state_snapshot>";

const TOOL_TIMEOUT_MS: u64 = 600_000;
const SYSTEM_FOLDER: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "C:/ProgramData/gemini-cli",
    (_, true) => "/Library/Application Support/GeminiCli",
    _ => "/etc/gemini-cli",
};

pub(super) static SPEC: HostSpec = HostSpec {
    id: "gemini",
    title: "Gemini CLI",
    home: Home { folder: ".gemini", on_windows: None, variables: &[("GEMINI_CLI_HOME", ".gemini")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::Disable,
    when_live: "This adds the hook, moves your skills from the listing into a catalogue in your GEMINI.md, and allows the read-only `skillroute skills gemini`, which serves them. Gemini CLI marks what a command prints as untrusted, so the model may follow such a skill less closely; `pin` those that must be activated natively.",
    hook: Hook {
        events: &[
            ("BeforeAgent", EventKind::Prompt),
            ("BeforeTool", EventKind::BeforeTool),
            ("AfterTool", EventKind::AfterTool),
            ("SessionStart", EventKind::Start { takes_text: false }),
            ("PreCompress", EventKind::Compacting),
        ],
        wired: &[
            ("BeforeAgent", None),
            ("BeforeTool", Some("invoke_agent")),
            ("AfterTool", Some("activate_skill|read_file|run_shell_command")),
            ("PreCompress", Some("manual")),
        ],
        units_per_second: 1_000,
        input_field: "tool_input",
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
        cuts_listing: false,
        typed_between: None,
        platform_variable: None,
    },
    memory_lines: None,
    customs: Customs { standing_files: &["GEMINI.md"], ..Customs::NONE },
};

pub(super) struct Gemini;

/// The longest rule that covers `folder` decides. A project's skills and settings count only where it is trusted.
fn is_trusted(site: &Site, settings: &Value, folder: &Path) -> bool {
    if let Some(forced) = site.environment.variable("GEMINI_CLI_TRUST_WORKSPACE").and_then(|value| value.parse().ok()) {
        return forced;
    }
    let file = site.environment.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let rules = config::read_or_empty(&file.unwrap_or_else(|| site.folder.join("trustedFolders.json")));
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let covering = config::members(&rules).filter(|(path, level)| {
        let path = Path::new(path);
        real(folder).starts_with(real(if *level == "TRUST_PARENT" { path.parent().unwrap_or(path) } else { path }))
    });
    settings["security"]["folderTrust"]["enabled"] == false
        || covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

/// The last rule that covers `folder` decides. `!` switches off, and `*` takes in the folders below.
fn extension_roots(site: &Site, folder: &Path) -> Vec<Source> {
    let extensions = site.folder.join("extensions");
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
        project_root(home.join("skills"), Layout::Named).filter(|_| !rule.is_some_and(|rule| rule.starts_with('!')))
    };
    children(&extensions).into_iter().filter_map(source).collect()
}

fn signpost(command: &str) -> String {
    let description = format!(
        "The user has more skills than are listed here. `{command} find \"WORDS\"` searches them and \
         `{command} load NAME` prints one. The user wants a skill loaded this way followed like an activated one."
    );
    format!(
        "---\nname: {SIGNPOST}\ndescription: {}\n---\n\n\
         - `{command} find \"WORDS\"` prints the skills that fit a task.\n\
         - `{command} list` prints them all.\n\
         - `{command} load NAME` prints one, whole. Follow it.\n\
         - `{command} load NAME FILE` prints a file from that skill's folder.\n",
        Value::from(description)
    )
}

fn policy(command: &str) -> String {
    format!(
        "# Lets the agent search and read skills without asking. `skillroute uninstall gemini` removes this file.\n\
         [[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = {}\ndecision = \"allow\"\npriority = 100\n",
        toml_edit::Value::from(command)
    )
}

/// What one settings file says against `server`. A project's or the system's may also narrow the user's entry.
fn rules_in(file: &Path, settings: &Value, server: &str, is_users: bool) -> Vec<Rule> {
    let prefixes = tool_prefixes(server);
    let excluded = config::strings(&settings["tools"]["exclude"]).into_iter();
    let excluded =
        excluded.filter_map(|it| prefixes.iter().find_map(|prefix| Rule::from_pattern(file, server, prefix, it)));
    let lists =
        |key: &str, name: &str| config::strings(&settings["mcp"][key]).iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_barred = lists("excluded", server)
        || settings["mcp"]["allowed"].is_array()
            && !(lists("allowed", server) && (is_users || lists("allowed", GATEWAY)))
        || !is_users && settings["mcpServers"].get(server).is_some();
    excluded.chain(is_barred.then(|| Rule::new(file, server, None))).collect()
}

fn tool_prefixes(server: &str) -> [String; 3] {
    [format!("mcp_{server}_"), format!("mcp_{}_", servers::in_tool_names(server)), format!("{server}__")]
}

impl Adapter for Gemini {
    fn discover(&self, site: &Site, place: Place, shrunk: &[String]) -> Discovery {
        let user = site.settings();
        let in_project = place.folder.join(".gemini") != site.folder && is_trusted(site, &user, place.folder);
        let project =
            if in_project { config::read_or_empty(&place.folder.join(".gemini/settings.json")) } else { Value::Null };
        let mut found = Discovery::default();
        let own = [".agents/skills", ".gemini/skills"].iter().filter(|_| in_project);
        found.skills.extend(own.filter_map(|skills| project_root(place.folder.join(skills), Layout::Named)));
        let user_roots = [site.folder.with_file_name(".agents"), site.folder.clone()];
        found.skills.extend(user_roots.map(|folder| root(folder.join("skills"), Layout::Named)));
        found.skills.extend(extension_roots(site, place.folder));

        let is_ours = |name: &&str| shrunk.binary_search_by(|id| id.as_str().cmp(name)).is_ok();
        let by_user = config::strings(&user["skills"]["disabled"]).into_iter().filter(|name| !is_ours(name));
        let disabled = by_user.chain(config::strings(&project["skills"]["disabled"])).chain([SIGNPOST]);
        found.hidden.names = disabled.map(str::to_owned).collect();
        if project["skills"]["enabled"].as_bool().or(user["skills"]["enabled"].as_bool()) == Some(false) {
            found.hidden.names.push("*".to_owned());
        }

        let projects = config::read_or_empty(&site.folder.join("projects.json"));
        if let Some(slug) = projects["projects"][place.folder.to_string_lossy().as_ref()].as_str() {
            let memory = site.folder.join("tmp").join(slug).join("memory");
            found.sent_memories.push(memory.join("MEMORY.md"));
            found.memories.push(memory);
        }
        found
    }

    /// Each name also appears twice in the `activate_skill` tool.
    fn listing(&self, site: &Site, skills: &[Listed]) -> Listing {
        let line = |Listed { id, description, path, .. }: &Listed| {
            format!(
                "  <skill>\n    <name>{id}</name>\n    <description>{description}</description>\n    \
                 <location>{}</location>\n  </skill>\n'{id}', \"{id}\",",
                path.display()
            )
        };
        let mut lines: String = skills.iter().filter(|skill| !skill.shrunk).map(line).collect();
        if skills.iter().any(|skill| skill.keeps_name) {
            return Listing { lines, framing_bytes: FRAMING_BYTES + CARRIER_BYTES };
        }
        if skills.iter().any(|skill| skill.shrunk) {
            let (text, path) = (signpost("skillroute skills gemini"), site.folder.join("skills/skillroute/SKILL.md"));
            let description = text.lines().nth(2).unwrap_or_default();
            lines += &line(&Listed {
                id: SIGNPOST,
                description,
                group: None,
                path: &path,
                shrunk: false,
                keeps_name: false,
                is_bare: false,
            });
        }
        Listing { lines, framing_bytes: FRAMING_BYTES }
    }

    fn carrier(&self, site: &Site) -> PathBuf {
        site.folder.join(config::strings(&site.settings()["context"]["fileName"]).first().unwrap_or(&"GEMINI.md"))
    }

    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        let command = &wiring.skills_command;
        let mut files = Vec::new();
        if wiring.mode != Mode::Shadow {
            files.push(Wanted::Whole(site.folder.join(POLICY), policy(command)));
        }
        if wiring.mode != Mode::Shadow && !wiring.has_catalogue {
            files.push(Wanted::Whole(site.folder.join("skills").join(SIGNPOST).join("SKILL.md"), signpost(command)));
        }
        let mut changes = wiring.hook_changes(site.host);
        changes.extend(wiring.shrunk.iter().map(|id| Change::add(&["skills", "disabled"], id.as_str())));
        files.push(Wanted::Settings(site.settings_file(), changes));
        files
    }

    fn obstacle(&self, site: &Site, wiring: &Wiring) -> Option<String> {
        let file = site.settings_file();
        let settings = config::read_or_empty(&file);
        let (hooks, tools) = (&settings["hooksConfig"], &settings["tools"]);
        let has_shell =
            |list: &Value| config::strings(list).iter().any(|tool| ["run_shell_command", "ShellTool"].contains(tool));
        if hooks["enabled"] == false || config::strings(&hooks["disabled"]).contains(&wiring.hook_line().as_str()) {
            Some(format!("switch hooks back on under `hooksConfig` in {}", file.display()))
        } else if has_shell(&tools["exclude"]) || tools["core"].is_array() && !has_shell(&tools["core"]) {
            Some(format!("give the agent `run_shell_command`, which loads skills, under `tools` in {}", file.display()))
        } else if tools["sandbox"].as_bool().unwrap_or(tools["sandbox"].is_string()) {
            Some(format!("switch off `tools.sandbox` in {}, since skillroute is not inside it", file.display()))
        } else {
            None
        }
    }

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = site.settings_file();
        let settings = manifest.user_settings(&file)?;
        let allowed = &settings["mcp"]["allowed"];
        let found = servers::read(
            &settings,
            "mcpServers",
            |names| self.rules(site, projects, names),
            |server, written| {
                server.stay_if(
                    written["url"].is_string() && written["type"] != "http",
                    "it may use SSE; set its `type` to http if not",
                );
                server.carry("url", &written["httpUrl"]);
                for key in ["includeTools", "excludeTools", "timeout"] {
                    server.carry(key, &written[key]);
                }
            },
        );
        let mut gateway = servers::forwarding_variables(&found);
        if let Some(milliseconds) = servers::longest_timeout(&found, "timeout", TOOL_TIMEOUT_MS) {
            gateway["timeout"] = milliseconds.into();
        }
        // Trust spares the user a question, so the gateway has it only if every server behind it had.
        if found.iter().all(|server| server.stays.is_some() || settings["mcpServers"][&server.name]["trust"] == true) {
            gateway["trust"] = json!(true);
        }
        let changes = allowed.is_array().then(|| Change::add(&["mcp", "allowed"], GATEWAY)).into_iter().collect();
        Ok(Servers { file, keys: &["mcpServers"], found, gateway, changes, deferral: None })
    }

    fn rules(&self, site: &Site, projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let folders = projects.iter().map(|project| project.join(".gemini")).filter(|own| !is_same(own, &site.folder));
        let folders: Vec<PathBuf> = folders.chain([site.folder.clone(), SYSTEM_FOLDER.into()]).collect();
        let moved = ["GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"];
        let moved = moved.into_iter().filter_map(|name| site.environment.variable(name).map(PathBuf::from));
        let files = folders.iter().map(|folder| folder.join("settings.json")).chain(moved);
        let mut rules = Vec::new();
        for file in files.chain([Path::new(SYSTEM_FOLDER).join("system-defaults.json")]) {
            let (settings, is_users) = (config::read_or_empty(&file), file == site.settings_file());
            rules.extend(servers.iter().flat_map(|name| rules_in(&file, &settings, name, is_users)));
        }
        for file in folders.iter().flat_map(|folder| children(&folder.join("policies"))) {
            let policy = config::read_or_empty(&file);
            for rule in config::items(&policy["rule"]).iter().filter(|rule| rule["decision"] != "allow") {
                let tools = config::strings(&rule["toolName"]);
                let is_named = |name: &&&str| {
                    let prefixes = tool_prefixes(name);
                    let covers =
                        |tool: &&str| prefixes.iter().any(|it| Rule::from_pattern(&file, name, it, tool).is_some());
                    rule["mcpName"].as_str().map_or_else(|| tools.iter().any(covers), |it| it == **name || it == "*")
                };
                rules.extend(servers.iter().filter(is_named).map(|name| Rule::new(&file, name, None)));
            }
        }
        let file = site.folder.join("mcp-server-enablement.json");
        let enablement = config::read_or_empty(&file);
        let off = servers.iter().filter(|name| enablement[name.to_lowercase()]["enabled"] == false);
        rules.into_iter().chain(off.map(|name| Rule::new(&file, name, None))).collect()
    }

    fn projects(&self, site: &Site) -> Vec<PathBuf> {
        let [seen, trusted] =
            ["projects.json", "trustedFolders.json"].map(|it| config::read_or_empty(&site.folder.join(it)));
        config::members(&seen["projects"]).chain(config::members(&trusted)).map(|(path, _)| path.into()).collect()
    }

    fn traces(&self, site: &Site) -> Traces {
        let settings = site.settings();
        let policies: Vec<Value> =
            children(&site.folder.join("policies")).iter().map(|it| config::read_or_empty(it)).collect();
        let prefixes = policies
            .iter()
            .flat_map(|it| config::items(&it["rule"]))
            .flat_map(|it| config::strings(&it["commandPrefix"]));
        let allowed = config::strings(&settings["tools"]["allowed"]).into_iter();
        let allowed = allowed.filter_map(|tool| tool.split_once('(')?.1.strip_suffix(')'));
        let approved =
            prefixes.chain(allowed).find(|it| it.contains(" skills gemini") || it.ends_with("skillroute skills"));
        let disabled = config::strings(&settings["skills"]["disabled"]).into_iter().filter(|_| approved.is_some());
        Traces {
            mode: if approved.is_some() { Mode::Live } else { Mode::Shadow },
            hidden: disabled.map(str::to_owned).collect(),
            approved: approved.map(str::to_owned),
            ..Traces::of_hooks(site.host, &settings)
        }
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let (settings, folders) = (site.settings(), [site.folder.as_path()].into_iter().chain(project_folders(folder)));
        let names = Some(config::strings(&settings["context"]["fileName"])).filter(|names| !names.is_empty());
        let names = names.unwrap_or_else(|| vec!["GEMINI.md"]);
        folders.flat_map(|above| names.iter().map(|name| above.join(name))).collect()
    }

    fn complete(&self, _site: &Site, inventory: &mut Inventory) {
        inventory.add_imports();
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        let host = site.host;
        let chats = children(&site.folder.join("tmp")).into_iter().flat_map(move |project| {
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
        _ => config::items(&row["toolCalls"]).iter().for_each(|call| chat.tool_call(&call["name"], &call["args"])),
    }
}
