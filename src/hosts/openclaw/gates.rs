//! The conditions under which OpenClaw offers a skill: a system, programs, variables and settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts::config;
use crate::hosts::folders::children;
use crate::hosts::home::HostHome;
use crate::source::{Source, frontmatter};

const MAX_DEPTH: usize = 6;
/// The keys under `metadata`, the current one first.
const SECTIONS: [&str; 2] = ["openclaw", "clawdbot"];
const ON_BY_DEFAULT: [&str; 2] = ["browser.enabled", "browser.evaluateEnabled"];

/// The names of the skills whose conditions do not hold here. They depend on more than the skills' files, so they are
/// found anew each time, and become part of the source.
pub(super) fn unmet(home: &HostHome, settings: &Value, sources: &[Source]) -> Vec<String> {
    let mut folders = Vec::new();
    sources.iter().for_each(|source| collect_skills(&source.path, MAX_DEPTH, &mut folders));
    // One that overrides another has its own conditions.
    let mut seen = BTreeSet::new();
    let winners = folders.iter().filter(|folder| seen.insert(folder.file_name()));
    let name_if_unmet = |folder: &PathBuf| {
        let text = config::read_text(&folder.join("SKILL.md")).ok()??;
        SECTIONS.iter().find(|section| text.contains(*section))?;
        let fields = Value::Object(frontmatter::parse(text.trim_start_matches('\u{feff}')).fields);
        let as_text = fields["metadata"].as_str().and_then(|text| config::parse(Path::new(""), text).ok());
        let gate = SECTIONS.iter().find_map(|section| as_text.as_ref().unwrap_or(&fields["metadata"]).get(section))?;
        let name = fields["name"].as_str().or(folder.file_name()?.to_str())?;
        (!holds(home, settings, name, gate)).then(|| name.to_owned())
    };
    winners.filter_map(name_if_unmet).collect()
}

fn collect_skills(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    if folder.join("SKILL.md").is_file() {
        found.push(folder.to_owned());
    } else if let Some(depth) = depth.checked_sub(1) {
        let is_walked = |name: &str| !name.starts_with('.') && name != "node_modules";
        let inner =
            children(folder).into_iter().filter(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_walked));
        inner.for_each(|inner| collect_skills(&inner, depth, found));
    }
}

fn holds(home: &HostHome, settings: &Value, name: &str, gate: &Value) -> bool {
    let entry = &settings["skills"]["entries"][gate["skillKey"].as_str().unwrap_or(name)];
    let system = match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let has_program = |program: &&str| home.environment.program(program).is_some();
    let has_variable = |variable: &&str| {
        home.environment.variable(variable).is_some()
            || [&entry["env"], &settings["env"], &settings["env"]["vars"]].iter().any(|env| is_set(&env[variable]))
            || gate["primaryEnv"] == *variable && is_set(&entry["apiKey"])
    };
    let has_setting = |keys: &&str| match keys.split('.').fold(settings, |value, key| &value[key]) {
        Value::Null => ON_BY_DEFAULT.contains(keys),
        value => is_set(value),
    };
    let (systems, needs) = (config::strings(&gate["os"]), |kind: &str| config::strings(&gate["requires"][kind]));
    let has_needs = || {
        needs("bins").iter().all(has_program)
            && (needs("anyBins").is_empty() || needs("anyBins").iter().any(has_program))
            && needs("env").iter().all(has_variable)
            && needs("config").iter().all(has_setting)
    };
    entry["enabled"] != false
        && (systems.is_empty() || systems.contains(&system))
        && (gate["always"] == true || has_needs())
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != false && *value != 0 && *value != ""
}
