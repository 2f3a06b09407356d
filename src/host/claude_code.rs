//! Claude Code. With no budget for descriptions it lists every name itself, a plugin's and a project's too.

mod plugins;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::adapter::{Adapter, Listed, Listing, counts_in};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::{Manifest, Wanted};
use super::error::HostError;
use super::folders::{children, fence_around, main_checkout, repository_of};
use super::history::{self, Chat};
use super::servers::{self, Rule, Servers};
use super::site::Site;
use super::spec::{Compaction, Home, Hook, HostSpec, SettingsFile, Shrink, Skills, Tools, USUAL_EVENTS};
use super::wiring::Mode;
use super::wiring::{Traces, Wiring};
use crate::context::audit::{Customs, Inventory};
use crate::source::Source;
use crate::source::dialect::Layout;
use crate::text;

/// The heading and the bundled skills.
const FRAMING_BYTES: u64 = 6_540;
/// On the default model. One with a 200K context has 8,000.
const BUDGET_CHARS: f64 = 30_000.0;
const USUAL_BUDGET_FRACTION: f64 = 0.01;
const BUDGET: &str = "skillListingBudgetFraction";
const NO_BUDGET: f64 = 0.00001;
const DESCRIPTION_CHARS: u64 = 1_536;

const MANAGED_FOLDER: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "C:/Program Files/ClaudeCode",
    (_, true) => "/Library/Application Support/ClaudeCode",
    _ => "/etc/claude-code",
};

pub(super) static SPEC: HostSpec = HostSpec {
    id: "claude-code",
    title: "Claude Code",
    home: Home { folder: ".claude", on_windows: None, variables: &[("CLAUDE_CONFIG_DIR", "")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::NamesOnly,
    when_live: "This adds the hook, has Claude Code list skills by name only, puts a few glosses in rules/, and allows the read-only `skillroute skills claude-code`.",
    hook: Hook {
        events: USUAL_EVENTS,
        wired: &[
            ("SessionStart", Some("compact")),
            ("UserPromptSubmit", None),
            ("PreToolUse", Some("Agent|Task")),
            ("PostToolUse", Some("Skill|Read|Bash|PowerShell")),
        ],
        units_per_second: 1,
        input_field: "updatedInput",
        compaction: Compaction::Event,
    },
    tools: Tools {
        load: &["Skill"],
        list: &[],
        read: &["Read"],
        shell: &["Bash", "PowerShell"],
        delegate: &["Agent", "Task"],
    },
    skills: Skills {
        loaded_with: Some("the Skill tool"),
        shell_bytes: None,
        read_by_path: false,
        only_user_starts_manual: true,
        lists_manual: false,
        cuts_listing: false,
        typed_between: Some(("/", ' ')),
        platform_variable: None,
    },
    memory_lines: Some(200),
    customs: Customs { standing_files: &["CLAUDE.md"], ..Customs::NONE },
};

pub(super) struct ClaudeCode;

/// Holds the user's MCP servers and the count of each skill's uses.
fn state_file(site: &Site) -> PathBuf {
    let is_moved = !site.is_usual() || site.environment.variable("CLAUDE_CONFIG_DIR").is_some();
    if is_moved { &site.folder } else { &site.environment.home }.join(".claude.json")
}

/// The settings that hold in `folder`, weakest first.
fn layers(site: &Site, folder: &Path) -> [Value; 3] {
    let project = folder.ancestors().find(|above| above.join(".claude").is_dir()).unwrap_or(folder).join(".claude");
    [site.settings_file(), project.join("settings.json"), project.join("settings.local.json")]
        .map(|path| config::read_or_empty(&path))
}

fn setting<'a>(layers: &'a [Value], keys: &[&str]) -> &'a Value {
    let in_layer = |layer: &'a Value| keys.iter().try_fold(layer, |value, key| value.get(key));
    layers.iter().rev().find_map(in_layer).unwrap_or(&Value::Null)
}

fn denied(layers: &[Value]) -> impl Iterator<Item = &str> {
    layers.iter().flat_map(|layer| config::strings(&layer["permissions"]["deny"]))
}

/// The folder in which the conversation began. Hooks are told of it, since the agent may have moved below it.
fn starting_folder<'a>(site: &Site, folder: &'a Path) -> &'a Path {
    let start = site.environment.variable("CLAUDE_PROJECT_DIR").map(Path::new);
    folder.ancestors().find(|above| Some(*above) == start).unwrap_or(folder)
}

/// Each `.claude` from `folder` up to the top of the repository, or outside one up to the user's home.
fn project_homes(site: &Site, folder: &Path) -> Vec<PathBuf> {
    let top = repository_of(starting_folder(site, folder));
    let is_within = |above: &&Path| *above != site.environment.home && top.is_none_or(|top| above.starts_with(top));
    folder
        .ancestors()
        .take_while(is_within)
        .map(|above| above.join(".claude"))
        .filter(|own| *own != site.folder)
        .collect()
}

fn is_trusted(site: &Site, folder: &Path) -> bool {
    let state = config::read_or_empty(&state_file(site));
    config::members(&state["projects"])
        .any(|(path, it)| folder.starts_with(path) && it["hasTrustDialogAccepted"] == true)
}

fn own_roots(folder: &Path) -> [Source; 2] {
    [root(folder.join("skills"), Layout::Folders), root(folder.join("commands"), Layout::Commands)]
}

/// All worktrees of a repository share its memory.
fn memory_folder(site: &Site, layers: &[Value], folder: &Path) -> PathBuf {
    // A project's checked-in settings may not point at a folder of the user's.
    if let Some(moved) = [&layers[2], &layers[0]].iter().find_map(|layer| layer["autoMemoryDirectory"].as_str()) {
        return site.environment.expand(moved, &site.folder);
    }
    let project = main_checkout(folder).unwrap_or_else(|| repository_of(folder).unwrap_or(folder).to_owned());
    let slug: String =
        project.to_string_lossy().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    site.folder.join("projects").join(slug).join("memory")
}

/// What one settings file, or one project's part of the state file, says against `server`.
fn rules_in(file: &Path, settings: &Value, server: &str) -> Vec<Rule> {
    let prefix = format!("mcp__{}__", servers::in_tool_names(server));
    let patterns = ["deny", "ask"].into_iter().flat_map(|list| config::strings(&settings["permissions"][list]));
    let mut rules: Vec<Rule> = patterns.filter_map(|it| Rule::from_pattern(file, server, &prefix, it)).collect();
    let lists =
        |key: &str, name: &str| config::items(&settings[key]).iter().any(|it| it == name || it["serverName"] == name);
    let mut guards =
        config::items(&settings["hooks"]["PreToolUse"]).iter().filter_map(|group| group["matcher"].as_str());
    let is_barred = ["disabledMcpServers", "disabledMcpjsonServers", "deniedMcpServers"].iter().any(|key| lists(key, server))
        // An entry may name a command or an address, which the gateway hides.
        || config::items(&settings["deniedMcpServers"]).iter().any(|it| it.is_object() && it.get("serverName").is_none())
        || settings["allowedMcpServers"].is_array()
            && !(lists("allowedMcpServers", server) && lists("allowedMcpServers", servers::GATEWAY))
        || guards.any(|matcher| matcher.contains(&prefix));
    rules.extend(is_barred.then(|| Rule::new(file, server, None)));
    rules
}

impl Adapter for ClaudeCode {
    fn discover(&self, site: &Site, place: Place, _shrunk: &[String]) -> Discovery {
        let layers = layers(site, starting_folder(site, place.folder));
        let mut found = Discovery { skills: own_roots(&site.folder).into(), ..Discovery::default() };
        let switch = |id: &str| setting(&layers, &["enabledPlugins", id]).as_bool();
        let among_skills = |own: &Path| plugins::among_skills(&own.join("skills"), |id| switch(id) != Some(false));
        let mut plugins = plugins::installed(site, place.folder, |id| switch(id) == Some(true));
        plugins.extend(among_skills(&site.folder));
        for project in project_homes(site, place.folder) {
            found.skills.extend(project_root(project.join("skills"), Layout::Folders));
            found.skills.extend(project_root(project.join("commands"), Layout::Commands));
            let own = among_skills(&project);
            if !own.is_empty() && is_trusted(site, place.folder) {
                plugins.extend(own);
            }
        }

        let overridden = layers.iter().flat_map(|layer| config::members(&layer["skillOverrides"])).map(|(id, _)| id);
        let is_refused = |id: &&String| {
            matches!(setting(&layers, &["skillOverrides", id]).as_str(), Some("off" | "user-invocable-only"))
        };
        // Overrides do not reach a plugin's skills.
        let is_reached = |id: &&String| plugins.iter().flat_map(|root| &root.prefix).all(|it| !id.starts_with(it));
        found.hidden.names.extend(overridden.filter(is_refused).filter(is_reached).cloned());
        found.skills.extend(plugins);
        let forbidden = denied(&layers).filter_map(|rule| rule.strip_prefix("Skill(")?.strip_suffix(')'));
        found.hidden.names.extend(forbidden.map(|id| id.trim_end_matches(" *").replace(":*", "*")));

        let is_off = *setting(&layers, &["autoMemoryEnabled"]) == false
            || site.environment.variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == Some("1");
        if !is_off {
            let memory = memory_folder(site, &layers, place.folder);
            // A repository can hold its "local" settings too.
            if layers[2]["autoMemoryDirectory"].is_string() {
                found.memory_fence = fence_around(place.folder, &[]);
            }
            found.sent_memories.push(memory.join("MEMORY.md"));
            found.memories.push(memory);
        }
        found
    }

    /// Every name is listed. Descriptions are added, in order, while the budget lasts.
    fn listing(&self, site: &Site, skills: &[Listed]) -> Listing {
        let mut settings = site.settings();
        if settings[BUDGET] == NO_BUDGET {
            let users = Manifest::read(&site.record_folder()).and_then(|it| it.user_settings(&site.settings_file()));
            settings = users.ok().filter(|users| users[BUDGET] != NO_BUDGET).unwrap_or_default();
        }
        let scale = settings[BUDGET].as_f64().map_or(1.0, |share| share / USUAL_BUDGET_FRACTION);
        let budget = site.environment.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET").and_then(|chars| chars.parse().ok());
        let longest = settings["skillListingMaxDescChars"].as_u64().unwrap_or(DESCRIPTION_CHARS) as usize;
        let names: usize = skills.iter().map(|skill| skill.id.chars().count() + "- \n".len()).sum();
        let mut room = budget.unwrap_or((BUDGET_CHARS * scale) as usize).saturating_sub(names + FRAMING_BYTES as usize);
        let mut lines = String::new();
        for skill in skills {
            lines.extend(["- ", skill.id]);
            let description = text::start_of(skill.description, longest);
            if let Some(left) = room.checked_sub(description.chars().count() + 2).filter(|_| !skill.shrunk) {
                lines.extend([": ", description]);
                room = left;
            }
            lines.push('\n');
        }
        Listing { lines, framing_bytes: FRAMING_BYTES }
    }

    fn carrier(&self, site: &Site) -> PathBuf {
        site.folder.join("rules/skillroute.md")
    }

    fn wire(&self, site: &Site, wiring: &Wiring) -> Vec<Wanted> {
        let mut changes = wiring.hook_changes(site.host);
        if wiring.mode != Mode::Shadow {
            changes.push(Change::add(&["permissions", "allow"], format!("Bash({}:*)", wiring.skills_command)));
        }
        changes.extend((wiring.mode == Mode::Live && wiring.has_catalogue).then(|| Change::set(&[BUDGET], NO_BUDGET)));
        changes.extend(wiring.shrunk.iter().map(|id| Change::set(&["skillOverrides", id], "name-only")));
        vec![Wanted::Settings(site.settings_file(), changes)]
    }

    fn obstacle(&self, site: &Site, _wiring: &Wiring) -> Option<String> {
        let file = site.settings_file();
        (config::read_or_empty(&file)["disableAllHooks"] == true)
            .then(|| format!("remove `disableAllHooks` from {}", file.display()))
    }

    fn servers(&self, site: &Site, manifest: &Manifest, projects: &[PathBuf]) -> Result<Servers, HostError> {
        let file = state_file(site);
        let found = servers::read(
            &manifest.user_settings(&file)?,
            "mcpServers",
            |names| self.rules(site, projects, names),
            |server, written| {
                server.stay_if(written.get("headersHelper").is_some(), "a program makes its headers");
                server.carry("timeout", &written["timeout"]);
            },
        );
        Ok(Servers {
            file,
            keys: &["mcpServers"],
            found,
            gateway: json!({"alwaysLoad": true}),
            changes: Vec::new(),
            deferral: Some(
                "Claude Code already lists these tools by name only, and fetches a schema when it needs one",
            ),
        })
    }

    fn rules(&self, site: &Site, projects: &[PathBuf], servers: &[&str]) -> Vec<Rule> {
        let folders = [site.folder.clone()].into_iter().chain(projects.iter().map(|project| project.join(".claude")));
        let written = folders.flat_map(|folder| ["settings.json", "settings.local.json"].map(|name| folder.join(name)));
        let managed = Path::new(MANAGED_FOLDER);
        let files = written
            .chain([managed.join("managed-settings.json"), site.folder.join("remote-settings.json")])
            .chain(children(&managed.join("managed-settings.d")));
        let mut layers: Vec<(Value, PathBuf)> = files.map(|file| (config::read_or_empty(&file), file)).collect();
        let state = config::read_or_empty(&state_file(site));
        let own = config::members(&state["projects"]).filter(|(path, _)| projects.contains(&PathBuf::from(path)));
        layers.extend(own.map(|(_, project)| (project.clone(), state_file(site))));
        layers.iter().flat_map(|(layer, file)| servers.iter().flat_map(|name| rules_in(file, layer, name))).collect()
    }

    fn projects(&self, site: &Site) -> Vec<PathBuf> {
        config::members(&config::read_or_empty(&state_file(site))["projects"]).map(|(path, _)| path.into()).collect()
    }

    fn traces(&self, site: &Site) -> Traces {
        let settings = site.settings();
        let allowed = config::strings(&settings["permissions"]["allow"]).into_iter();
        let mut commands =
            allowed.filter_map(|rule| Some(rule.strip_prefix("Bash(")?.trim_end_matches([')', '*', ':', ' '])));
        let approved = commands.find(|it| it.contains(" skills claude-code") || it.ends_with("skillroute skills"));
        let cut =
            config::members(&settings["skillOverrides"]).filter(|(_, it)| approved.is_some() && *it == "name-only");
        Traces {
            mode: if approved.is_some() { Mode::Live } else { Mode::Shadow },
            hidden: cut.map(|(id, _)| id.clone()).collect(),
            approved: approved.map(str::to_owned),
            ..Traces::of_hooks(site.host, &settings)
        }
    }

    fn rules_files(&self, site: &Site, folder: &Path) -> Vec<PathBuf> {
        let names = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
        let folders = [site.folder.as_path()].into_iter().chain(folder.ancestors());
        let rules = [site.folder.join("rules"), folder.join(".claude/rules")].into_iter().flat_map(|it| children(&it));
        let rules = rules.filter(|file| file.extension().is_some_and(|extension| extension == "md"));
        folders.flat_map(|above| names.map(|name| above.join(name))).chain(rules).collect()
    }

    fn usage_counts(&self, site: &Site) -> Vec<(String, u64)> {
        counts_in(&config::read_or_empty(&state_file(site))["skillUsage"], "usageCount")
    }

    fn complete(&self, _site: &Site, inventory: &mut Inventory) {
        inventory.add_imports();
    }

    fn history(&self, site: &Site) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::transcripts(site.host, site.folder.join("projects"), read_row)))
    }
}

fn read_row(chat: &mut Chat, row: &Value) {
    let content = &row["message"]["content"];
    let blocks = |kind: &'static str| config::items(content).iter().filter(move |block| block["type"] == kind);
    match row["type"].as_str() {
        _ if row["isSidechain"] == true || row["isMeta"] == true => {
            blocks("tool_use").for_each(|call| chat.called(&call["name"]))
        }
        _ if row["isCompactSummary"] == true => chat.compaction(),
        Some("user") if blocks("tool_result").next().is_none() => {
            chat.started_in(&row["cwd"]);
            chat.prompt(content, &row["timestamp"]);
        }
        Some("assistant") => blocks("tool_use").for_each(|call| chat.tool_call(&call["name"], &call["input"])),
        _ => {}
    }
}
