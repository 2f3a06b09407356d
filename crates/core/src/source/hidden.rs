//! What a host's settings and surroundings keep from its model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::data::{Object, as_list};
use crate::files::is_same;
use crate::settings::matches_pattern;

/// The toolsets that need no key or extra, with their tools. They stand in until the host has shown what it has.
const USUAL_TOOLSETS: [(&str, &[&str]); 11] = [
    ("clarify", &["clarify"]),
    ("code_execution", &["execute_code"]),
    ("cronjob", &["cronjob"]),
    ("delegation", &["delegate_task"]),
    ("file", &["read_file", "write_file", "patch", "search_files"]),
    ("memory", &["memory"]),
    ("session_search", &["session_search"]),
    ("skills", &["skills_list", "skill_view", "skill_manage"]),
    ("terminal", &["terminal", "process"]),
    ("todo", &["todo"]),
    ("vision", &["vision_analyze"]),
];

/// It is part of the source, so that two projects or channels with different settings each have an index.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hidden {
    /// `*` stands for any run of characters.
    pub names: Vec<String>,
    pub paths: Vec<PathBuf>,
    /// Toolsets that are switched off.
    pub toolsets: Vec<String>,
    /// Those of `kanban`, `docker` and `s6` that the host is not running in.
    pub environments: Vec<String>,
    /// The last that fits a skill decides, whatever `names` and `paths` say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<Switch>,
    /// `None` for the usual ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_hand: Option<ToolsAtHand>,
    /// Files, the preferred one first, that put a plugin's name before the skills below them.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub manifests: Box<[String]>,
}

/// Switches skills on or off, by a pattern of the whole id or by a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Switch {
    pub name: Option<String>,
    pub path: Option<PathBuf>,
    pub enabled: bool,
}

/// What the agent can call, which a skill may make its condition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolsAtHand {
    pub tools: BTreeSet<String>,
    pub toolsets: BTreeSet<String>,
}

impl ToolsAtHand {
    pub fn usual(switched_off: &[String]) -> Self {
        let usual = || USUAL_TOOLSETS.iter().filter(|(name, _)| switched_off.iter().all(|off| off != name));
        Self {
            tools: usual().flat_map(|(_, tools)| tools.iter().map(|tool| (*tool).to_owned())).collect(),
            toolsets: usual().map(|(name, _)| (*name).to_owned()).collect(),
        }
    }
}

impl Hidden {
    /// `is_named` says whether one of `names` means this skill.
    pub(super) fn covers(&self, is_named: impl Fn(&str) -> bool, id: &str, file: &Path) -> bool {
        let is_this_file = |path: &PathBuf| is_same(path, file) || is_same(&path.join("SKILL.md"), file);
        let fits = |it: &&Switch| {
            it.name.as_ref().is_some_and(|name| matches_pattern(name, id)) || it.path.as_ref().is_some_and(is_this_file)
        };
        match self.switches.iter().rfind(fits) {
            Some(switch) => !switch.enabled,
            None => self.names.iter().any(|name| is_named(name)) || self.paths.iter().any(is_this_file),
        }
    }

    pub(super) fn check_conditions(&self, frontmatter: &Object) -> Result<(), String> {
        let list = |value: Option<&Value>| -> Vec<String> {
            value.map(as_list).unwrap_or_default().iter().map(|item| item.to_lowercase()).collect()
        };
        let platforms = list(frontmatter.get("platforms"));
        if !platforms.is_empty() && !platforms.iter().any(|platform| is_this_platform(platform)) {
            return Err(format!("is only for {}", platforms.join(", ")));
        }
        let environments = list(frontmatter.get("environments"));
        if !environments.is_empty() && environments.iter().all(|wanted| self.environments.contains(wanted)) {
            return Err(format!("is only for {}", environments.join(", ")));
        }
        frontmatter.get("metadata").map_or(Ok(()), |metadata| self.check_tools(&metadata["hermes"]))
    }

    fn check_tools(&self, conditions: &Value) -> Result<(), String> {
        let ToolsAtHand { tools, mut toolsets } =
            self.at_hand.clone().unwrap_or_else(|| ToolsAtHand::usual(&self.toolsets));
        toolsets.retain(|toolset| !self.toolsets.contains(toolset));
        for (kind, at_hand) in [("toolset", toolsets), ("tool", tools)] {
            let named = |condition: &str| as_list(&conditions[format!("{condition}_{kind}s")]).into_iter();
            if let Some(name) = named("requires").find(|name| !at_hand.contains(name)) {
                return Err(format!("needs the {kind} {name}, which the agent has not been seen to have"));
            }
            if let Some(name) = named("fallback_for").find(|name| at_hand.contains(name)) {
                return Err(format!("only stands in for the {kind} {name}, which the agent has"));
            }
        }
        Ok(())
    }
}

fn is_this_platform(name: &str) -> bool {
    match (name, std::env::consts::OS) {
        ("darwin", "macos") | ("win32", "windows") | ("linux" | "termux", "android") => true,
        (name, system) => name == system,
    }
}
