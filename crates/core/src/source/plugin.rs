//! Where a plugin keeps its skills and commands, by its manifest and by its marketplace's entry.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::dialect::Layout;
use crate::files::data::as_list;

/// A path that a manifest gives. Hosts ignore one that leaves the plugin.
pub(super) fn inside(plugin: &Path, written: &str) -> Option<PathBuf> {
    let stays = Path::new(written).components().all(|it| matches!(it, Component::CurDir | Component::Normal(_)));
    stays.then(|| plugin.join(written).components().collect())
}

/// The paths in a field, which may hold one or a list.
pub(super) fn written_paths(written: &Value) -> impl Iterator<Item = &str> {
    written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// Those of them that stay inside the plugin.
pub fn declared_paths(plugin: &Path, written: &Value) -> Vec<PathBuf> {
    written_paths(written).filter_map(|path| inside(plugin, path)).collect()
}

/// For a host in which declared folders replace `skills/`.
pub fn skill_folders(plugin: &Path, manifest: &Value) -> Vec<PathBuf> {
    Some(declared_paths(plugin, &manifest["skills"])).filter(|it| !it.is_empty()).unwrap_or(vec![plugin.join("skills")])
}

/// For a host in which declared skills add to `skills/`, unless the whole marketplace shares that folder, and declared
/// commands replace `commands/`.
pub fn roots(plugin: &Path, manifest: &Value, entry: &Value, shares_folder: bool) -> Vec<(PathBuf, Layout)> {
    let declared = |key: &str| [manifest, entry].map(|it| declared_paths(plugin, &it[key])).concat();
    let (mut skills, mut commands) = (declared("skills"), declared("commands"));
    let usual = plugin.join("skills");
    if skills.is_empty() && !usual.is_dir() && plugin.join("SKILL.md").is_file() {
        skills.push(plugin.to_owned());
    }
    let is_subset = shares_folder && !as_list(&entry["skills"]).is_empty();
    if !is_subset && !skills.contains(&usual) {
        skills.insert(0, usual.clone());
    }
    if commands.is_empty() {
        commands.push(plugin.join("commands"));
    }
    let skill_root = |path: PathBuf| match path.join("SKILL.md") {
        file if file.is_file() => (file, Layout::OneFile),
        _ => (path, Layout::ClaudeCode),
    };
    // One that is declared, and lies in `skills/`, would be found twice.
    let skills = skills.into_iter().filter(|path| is_subset || path.parent() != Some(&usual));
    skills.map(skill_root).chain(commands.into_iter().map(|path| (path, Layout::ClaudeCommands))).collect()
}
