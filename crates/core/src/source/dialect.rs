//! The rules by which a program finds and names skills.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Source;
use super::fence::Fence;
pub use super::hidden::{Hidden, Switch, ToolsAtHand};
use super::watch::Watch;
use crate::entry::Entry;
use crate::files::data::{Object, parse_yaml, text_field};
use crate::settings::matches_pattern;
use crate::{files, limits};

const PRUNED: [&str; 14] = [
    ".git",
    ".github",
    ".hub",
    ".archive",
    ".venv",
    "venv",
    "node_modules",
    "site-packages",
    "__pycache__",
    ".tox",
    ".nox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
];
const RESOURCES: [&str; 4] = ["references", "templates", "assets", "scripts"];
const POLICY_FILE: &str = "agents/openai.yaml";
const CODEX_DEPTH: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// Every `SKILL.md` at any depth, named by its frontmatter.
    #[default]
    Generic,
    Host(Layout, Hidden),
}

/// How a host arranges and names the skills under a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Folders of categories, at any depth, whose skills may set conditions.
    Hermes,
    /// One level of folders, each named by itself.
    ClaudeCode,
    /// Every Markdown file is a skill, named by its path.
    ClaudeCommands,
    /// A few levels of folders. Skills are read by path, and may have a policy file.
    Codex,
    /// One level of folders, each named by its frontmatter.
    Gemini,
    /// The source is one skill's file, named by its frontmatter.
    #[serde(rename = "single")]
    OneFile,
    /// Folders at any depth. A skill ends the walk below it. pi reads the shared `.agents/skills` so too.
    #[serde(rename = "leaves")]
    OpenClaw,
    /// The same, and the Markdown files directly in the source.
    #[serde(rename = "loose")]
    Pi,
    /// Folders at any depth, also inside a skill.
    #[serde(rename = "tree")]
    OpenCode,
    /// As `Pi`, with each skill named by its folder or file.
    #[serde(rename = "opencode-2")]
    OpenCode2,
}

/// What a walk does with a folder.
pub enum Descent {
    Enter,
    Pass,
    /// Leave it out, and say why.
    Report(&'static str),
}

impl Dialect {
    /// `depth` is 1 for a folder directly under the source. `in_skill` says that its parent holds a skill.
    pub fn descend(&self, name: &str, depth: usize, in_skill: bool) -> Descent {
        let Dialect::Host(layout, _) = self else { return descend_anywhere(name) };
        let enters = match layout {
            Layout::Hermes => !(PRUNED.contains(&name) || in_skill && RESOURCES.contains(&name)),
            Layout::ClaudeCode => depth == 1,
            Layout::ClaudeCommands => !name.starts_with('.'),
            Layout::Codex => depth <= CODEX_DEPTH && !name.starts_with('.'),
            Layout::Gemini => depth == 1 && !name.starts_with('.') && name != "node_modules",
            Layout::OneFile => false,
            _ if name.starts_with('.') || name == "node_modules" => false,
            Layout::OpenClaw => !in_skill,
            Layout::Pi | Layout::OpenCode2 => !in_skill || depth == 1,
            Layout::OpenCode => true,
        };
        if enters { Descent::Enter } else { Descent::Pass }
    }

    /// Whether a file in a folder at `depth` (0 is the source itself) is a skill.
    pub fn is_skill_file(&self, name: &str, depth: usize) -> bool {
        match self {
            Dialect::Generic => name.eq_ignore_ascii_case("SKILL.md"),
            Dialect::Host(Layout::ClaudeCommands, _) => name.ends_with(".md"),
            Dialect::Host(Layout::Pi | Layout::OpenCode2, _) if depth == 0 => name.ends_with(".md"),
            Dialect::Host(Layout::ClaudeCode, _) => depth == 1 && name == "SKILL.md",
            Dialect::Host(..) => name == "SKILL.md",
        }
    }

    /// Files beside a skill that [`adapt`] reads, and whose change must make the index stale.
    pub fn companions(&self) -> &'static [&'static str] {
        if matches!(self, Dialect::Host(Layout::Codex, _)) { &[POLICY_FILE] } else { &[] }
    }

    /// Whether a skill that loses its name to another can still be loaded. It can where skills are read by path.
    pub fn keeps_shadowed(&self) -> bool {
        matches!(self, Dialect::Generic | Dialect::Host(Layout::Codex, _))
    }
}

/// Renames or marks a parsed skill as its source's host would. An error is the reason why it does not load the skill.
pub(super) fn adapt(source: &Source, entry: &mut Entry, frontmatter: &Object, watch: &mut Watch) -> Result<(), String> {
    let Source { dialect: Dialect::Host(layout, hidden), path: root, prefix, fence, .. } = source else {
        return Ok(());
    };
    let has = |field| text_field(frontmatter, &[field]).is_some();
    match layout {
        Layout::Hermes => hidden.check_conditions(frontmatter)?,
        Layout::ClaudeCode | Layout::ClaudeCommands | Layout::OneFile
            if prefix.is_some() && !has("description") && !has("when_to_use") =>
        {
            return Err("the host lists it only with a `description`; add one".to_owned());
        }
        Layout::ClaudeCode | Layout::OneFile if has("paths") => {
            return Err("has `paths`, so the host itself offers it once a matching file is in play".to_owned());
        }
        Layout::ClaudeCode => entry.id = folder_name(entry),
        Layout::ClaudeCommands => {
            let top = root.parent().filter(|_| entry.origin.path == *root).unwrap_or(root);
            let relative = entry.origin.path.strip_prefix(top).unwrap_or(&entry.origin.path).with_extension("");
            entry.id = relative.to_string_lossy().replace(['/', '\\'], ":");
            entry.name = entry.id.clone();
        }
        Layout::Codex | Layout::OpenClaw | Layout::Pi | Layout::OpenCode2 if !has("description") => {
            return Err("the host needs a `description`; add one".to_owned());
        }
        Layout::Codex => {
            let policy = entry.origin.path.with_file_name(POLICY_FILE);
            entry.manual |= fence.admits(&policy) && forbids_implicit_use(&policy);
            if prefix.is_none()
                && let Some(plugin) = plugin_around(&entry.origin.path, &hidden.manifests, fence, watch)
            {
                entry.id = format!("{plugin}:{}", entry.id);
            }
        }
        Layout::Gemini | Layout::OpenCode if !has("name") || !has("description") => {
            return Err("the host needs a `name` and a `description`; add them".to_owned());
        }
        Layout::Gemini => entry.id = entry.id.replace([':', '\\', '/', '<', '>', '*', '?', '"', '|'], "-"),
        Layout::OpenCode2 if entry.origin.path.ends_with("SKILL.md") => entry.id = folder_name(entry),
        Layout::OpenCode2 => {
            entry.id = entry.origin.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        Layout::OneFile | Layout::OpenClaw | Layout::Pi | Layout::OpenCode => {}
    }
    let is_named = |name: &str| match layout {
        Layout::Hermes => name == entry.id || name == folder_name(entry),
        Layout::Gemini => matches_pattern(&name.to_lowercase(), &entry.id.to_lowercase()),
        Layout::OpenClaw | Layout::Pi => entry.origin.path.ancestors().take(2).any(|path| {
            let spellings = [path.as_os_str(), path.file_name().unwrap_or_default()];
            spellings.iter().any(|it| matches_pattern(name, &it.to_string_lossy()))
        }),
        _ => matches_pattern(name, &entry.id),
    };
    let id = [prefix.as_deref().unwrap_or_default(), &entry.id].concat();
    if hidden.covers(is_named, &id, &entry.origin.path) { Err(switched_off(&id)) } else { Ok(()) }
}

/// Why a host does not load this skill.
pub fn switched_off(id: &str) -> String {
    format!("{id:?} is switched off in the host's settings; only its user can switch it on, there")
}

fn descend_anywhere(name: &str) -> Descent {
    match name {
        ".git" | ".hg" | ".svn" | "__pycache__" | "__MACOSX" | ".mypy_cache" | ".pytest_cache" | ".ruff_cache" => {
            Descent::Pass
        }
        "node_modules" | ".venv" | "site-packages" | ".tox" | ".nox" => {
            Descent::Report("holds installed packages; pass it as a source to index it")
        }
        ".archive" | ".archived" | ".trash" | ".Trash" | ".hub" => {
            Descent::Report("holds archived copies; pass it as a source to index it")
        }
        _ => Descent::Enter,
    }
}

fn folder_name(entry: &Entry) -> String {
    entry.origin.path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

fn forbids_implicit_use(policy: &Path) -> bool {
    let documents = files::read_text(policy, limits::DOCUMENT_BYTES).ok().and_then(|text| parse_yaml(&text).ok());
    documents.into_iter().flatten().any(|document| document["policy"]["allow_implicit_invocation"] == false)
}

/// The name of the nearest plugin above a skill, which need not be an installed one.
fn plugin_around(skill: &Path, manifests: &[String], fence: &Fence, watch: &mut Watch) -> Option<String> {
    let real = dunce::canonicalize(skill).ok()?;
    let manifests = real.ancestors().skip(1).flat_map(|folder| manifests.iter().map(|name| folder.join(name)));
    manifests.filter(|file| file.is_file() && fence.admits(file)).find_map(|file| {
        watch.add_now(&file);
        let text = files::read_text(&file, limits::DOCUMENT_BYTES).ok()?;
        text_field(&serde_json::from_str(&text).ok()?, &["name"])
    })
}
