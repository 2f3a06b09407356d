//! Claude Code. A setting cuts the user's own skills down to their names, and a rules file holds their glosses.

mod listing;
mod plugins;
mod request;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::adapter::{Adapter, Deferral, Listed, Listing, Recorded, counts_in};
use super::config::{self, Change};
use super::discovery::{Discovery, Place, project_root, root};
use super::edits::Wanted;
use super::error::HostError;
use super::folders::{fence_around, files_under, main_checkout, repository_of};
use super::history::{self, Chat};
use super::home::HostHome;
use super::install_record::InstallRecord;
use super::install_record::Mode;
use super::spec::{Compaction, Hook, HostSpec, Location, SettingsFile, Shrink, Skills, Tools, USUAL_EVENTS};
use crate::context::audit::{Customs, Inventory};
use crate::source::dialect::Layout;
use crate::source::{Source, frontmatter};

const NAME_ONLY: &str = "name-only";
const RULES_DEPTH: usize = 6;

pub(super) static SPEC: HostSpec = HostSpec {
    id: "claude-code",
    title: "Claude Code",
    location: Location { folder: ".claude", on_windows: None, variables: &[("CLAUDE_CONFIG_DIR", "")] },
    settings: SettingsFile::named(&["settings.json"]),
    has_profiles: false,
    shrink: Shrink::NamesOnly,
    when_shortened: "This adds the hook, has Claude Code list your own skills by name, puts their glosses in rules/, and allows the read-only `skillroute skills claude-code`.",
    hook: Hook {
        events: USUAL_EVENTS,
        wired: &[
            ("SessionStart", Some("compact")),
            ("UserPromptSubmit", None),
            ("PreToolUse", Some("Agent|Task")),
            ("PostToolUse", Some("Skill|Read|Bash|PowerShell")),
            ("Stop", None),
        ],
        units_per_second: 1,
        input_field: "updatedInput",
        wrapper_bytes: 42,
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
        typed_between: Some(("/", ' ')),
        platform_variable: None,
    },
    memory_lines: Some(200),
    customs: Customs {
        standing_files: &["CLAUDE.md"],
        own_bytes: [12_000, 31_300],
        unused_skills: "set each to \"off\" under `skillOverrides` in settings.json",
        ..Customs::NONE
    },
};

pub(super) struct ClaudeCode;

/// Holds the user's MCP servers and the count of each skill's uses.
fn state_file(home: &HostHome) -> PathBuf {
    let is_moved = !home.is_usual() || home.environment.variable("CLAUDE_CONFIG_DIR").is_some();
    if is_moved { &home.folder } else { &home.environment.user_home }.join(".claude.json")
}

/// The settings that hold in `folder`, weakest first.
fn layers(home: &HostHome, folder: &Path) -> [Value; 3] {
    let project = folder.ancestors().find(|above| above.join(".claude").is_dir()).unwrap_or(folder).join(".claude");
    [home.settings_file(), project.join("settings.json"), project.join("settings.local.json")]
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
fn starting_folder<'a>(home: &HostHome, folder: &'a Path) -> &'a Path {
    let start = home.environment.variable("CLAUDE_PROJECT_DIR").map(Path::new);
    folder.ancestors().find(|above| Some(*above) == start).unwrap_or(folder)
}

/// Each `.claude` from `folder` up to the top of the repository, or outside one up to the user's home.
fn project_homes(home: &HostHome, folder: &Path) -> Vec<PathBuf> {
    let top = repository_of(starting_folder(home, folder));
    let is_within =
        |above: &&Path| *above != home.environment.user_home && top.is_none_or(|top| above.starts_with(top));
    folder
        .ancestors()
        .take_while(is_within)
        .map(|above| above.join(".claude"))
        .filter(|own| *own != home.folder)
        .collect()
}

fn is_trusted(home: &HostHome, folder: &Path) -> bool {
    let state = config::read_or_empty(&state_file(home));
    config::members(&state["projects"])
        .any(|(path, it)| folder.starts_with(path) && it["hasTrustDialogAccepted"] == true)
}

fn own_roots(folder: &Path) -> [Source; 2] {
    [root(folder.join("skills"), Layout::ClaudeCode), root(folder.join("commands"), Layout::ClaudeCommands)]
}

/// All worktrees of a repository share its memory.
fn memory_folder(home: &HostHome, layers: &[Value], folder: &Path) -> PathBuf {
    // A project's checked-in settings may not point at a folder of the user's.
    if let Some(moved) = [&layers[2], &layers[0]].iter().find_map(|layer| layer["autoMemoryDirectory"].as_str()) {
        return home.environment.expand(moved, &home.folder);
    }
    let project = main_checkout(folder).unwrap_or_else(|| repository_of(folder).unwrap_or(folder).to_owned());
    transcripts_of(home, &project).join("memory")
}

fn transcripts_of(home: &HostHome, project: &Path) -> PathBuf {
    home.folder.join("projects").join(project.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

impl Adapter for ClaudeCode {
    fn discover(&self, home: &HostHome, place: Place, shrunk: &[String]) -> Discovery {
        let layers = layers(home, starting_folder(home, place.folder));
        let mut found = Discovery { skills: own_roots(&home.folder).into(), ..Discovery::default() };
        let switch = |id: &str| setting(&layers, &["enabledPlugins", id]).as_bool();
        let among_skills = |own: &Path| plugins::among_skills(&own.join("skills"), |id| switch(id) != Some(false));
        let mut plugins = plugins::installed(home, place.folder, |id| switch(id) == Some(true));
        plugins.extend(among_skills(&home.folder));
        for project in project_homes(home, place.folder) {
            found.skills.extend(project_root(project.join("skills"), Layout::ClaudeCode));
            found.skills.extend(project_root(project.join("commands"), Layout::ClaudeCommands));
            let own = among_skills(&project);
            if !own.is_empty() && is_trusted(home, place.folder) {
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
        for id in layers.iter().flat_map(|layer| config::members(&layer["skillOverrides"])).map(|(id, _)| id) {
            match setting(&layers, &["skillOverrides", id]).as_str() {
                Some(NAME_ONLY) if shrunk.binary_search(id).is_ok() => drop(found.shrunk.insert(id.clone())),
                Some(NAME_ONLY) => drop(found.bare.insert(id.clone())),
                Some("on") => found.pinned.push(id.clone()),
                _ => {}
            }
        }
        found.skills.extend(plugins);
        let forbidden = denied(&layers).filter_map(|rule| rule.strip_prefix("Skill(")?.strip_suffix(')'));
        found.hidden.names.extend(forbidden.map(|id| id.trim_end_matches(" *").replace(":*", "*")));

        let is_off = *setting(&layers, &["autoMemoryEnabled"]) == false
            || home.environment.variable("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == Some("1");
        if !is_off {
            let memory = memory_folder(home, &layers, place.folder);
            // A repository can hold its "local" settings too.
            if layers[2]["autoMemoryDirectory"].is_string() {
                found.memory_fence = fence_around(place.folder, &[]);
            }
            found.sent_memories.push(memory.join("MEMORY.md"));
            found.memories.push(memory);
        }
        found
    }

    fn listing(&self, home: &HostHome, skills: &[Listed]) -> Listing {
        listing::estimate(home, skills)
    }

    fn recorded_listing(&self, home: &HostHome, event: &Value, skills: &[Listed]) -> Recorded {
        listing::recorded(home, event, skills)
    }

    fn catalogue_file(&self, home: &HostHome) -> PathBuf {
        home.folder.join("rules/skillroute.md")
    }

    fn wire(&self, home: &HostHome, install: &InstallRecord) -> Vec<Wanted> {
        let mut changes = install.hook_changes(home.host);
        if install.mode != Mode::Shadow {
            let shells = if cfg!(windows) { SPEC.tools.shell } else { &["Bash"] };
            let allow =
                |shell| Change::add(&["permissions", "allow"], format!("{shell}({}:*)", install.skills_command));
            changes.extend(shells.iter().map(allow));
        }
        changes.extend(install.shrunk.iter().map(|id| Change::set(&["skillOverrides", id], NAME_ONLY)));
        vec![Wanted::Settings(home.settings_file(), changes)]
    }

    fn obstacle(&self, home: &HostHome, _install: &InstallRecord) -> Option<String> {
        let file = home.settings_file();
        (config::read_or_empty(&file)["disableAllHooks"] == true)
            .then(|| format!("remove `disableAllHooks` from {}", file.display()))
    }

    fn allowed_commands(&self, home: &HostHome) -> Vec<String> {
        let command = |rule: &str| Some(rule.strip_prefix("Bash(")?.trim_end_matches([')', '*', ':', ' ']).to_owned());
        config::strings(&home.settings()["permissions"]["allow"]).into_iter().filter_map(command).collect()
    }

    fn servers(&self, home: &HostHome) -> (PathBuf, &'static [&'static str]) {
        (state_file(home), &["mcpServers"])
    }

    fn deferral(&self, home: &HostHome, settings: &Value) -> Deferral {
        const SWITCH: &str = "ENABLE_TOOL_SEARCH";
        match settings["env"][SWITCH].as_str().or(home.environment.variable(SWITCH)) {
            None | Some("true" | "1") => Deferral::On("it lists them by name, and fetches a schema when it needs one"),
            Some(_) => {
                let change = Change::set(&["env", SWITCH], "true");
                Deferral::Off("env.ENABLE_TOOL_SEARCH", Wanted::Settings(home.settings_file(), vec![change]))
            }
        }
    }

    fn rules_files(&self, home: &HostHome, folder: &Path) -> Vec<PathBuf> {
        let names = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
        let folders = [home.folder.as_path()].into_iter().chain(folder.ancestors());
        let rules = [home.folder.join("rules"), folder.join(".claude/rules")];
        // One that names `paths` loads only when such a file is read.
        let is_standing = |file: &PathBuf| {
            let text = config::read_text(file).ok().flatten().unwrap_or_default();
            frontmatter::parse(text.trim_start_matches('\u{feff}')).fields.get("paths").is_none_or(Value::is_null)
        };
        let rules = rules.iter().flat_map(|folder| files_under(folder, "md", RULES_DEPTH)).filter(is_standing);
        folders.flat_map(|above| names.map(|name| above.join(name))).chain(rules).collect()
    }

    fn usage_counts(&self, home: &HostHome) -> Vec<(String, u64)> {
        counts_in(&config::read_or_empty(&state_file(home))["skillUsage"], "usageCount")
    }

    fn recorded_request(&self, home: &HostHome, folder: &Path) -> Option<Value> {
        request::latest(&transcripts_of(home, folder)).or_else(|| request::latest(&home.folder.join("projects")))
    }

    fn complete(&self, _home: &HostHome, inventory: &mut Inventory) {
        inventory.add_imports();
    }

    fn history(&self, home: &HostHome) -> Result<Box<dyn Iterator<Item = Chat>>, HostError> {
        Ok(Box::new(history::transcripts(home.host, home.folder.join("projects"), read_row)))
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
        Some("assistant") => {
            chat.reply(content);
            blocks("tool_use").for_each(|call| chat.tool_call(&call["name"], &call["input"]));
        }
        _ => {}
    }
}
