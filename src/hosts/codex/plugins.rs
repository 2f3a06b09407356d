//! Where Codex finds a plugin's skills, and what it calls them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::PLUGIN_MANIFESTS;
use crate::hosts::config;
use crate::hosts::discovery::project_root;
use crate::hosts::folders::{children, first_of};
use crate::hosts::home::HostHome;
use crate::source::dialect::Layout;
use crate::source::{Source, plugin};

/// Marks a plugin of the user's account, which the settings need not name.
const ACCOUNT_MARK: &str = ".codex-remote-plugin-install.json";

/// Only a plugin that the settings name or the account has counts, whatever else the cache holds.
pub(super) fn enabled(home: &HostHome, settings: &Value) -> Vec<Source> {
    let by_default = settings["plugins"]["_default"]["enabled"] != false;
    let roots = |plugin: PathBuf| {
        let name = plugin.file_name()?.to_str()?;
        let entry = settings["plugins"].get(format!("{name}@{}", plugin.parent()?.file_name()?.to_str()?));
        let is_enabled = match entry {
            Some(entry) => entry["enabled"].as_bool().unwrap_or(by_default),
            None => plugin.join(ACCOUNT_MARK).is_file(),
        };
        Some(roots_of(&active_version(&plugin).filter(|_| is_enabled)?, name))
    };
    let markets = children(&home.folder.join("plugins/cache"));
    let plugins = markets.iter().filter(|_| settings["features"]["plugins"] != false).flat_map(|it| children(it));
    let mut roots: Vec<Source> = plugins.filter_map(roots).flatten().collect();
    roots.sort_by(|one, other| one.path.cmp(&other.path));
    roots
}

/// `local`, or else the highest.
fn active_version(plugin: &Path) -> Option<PathBuf> {
    children(plugin).into_iter().filter(|version| version.is_dir()).max_by_key(|version| {
        let name = version.file_name().unwrap_or_default().to_string_lossy();
        let release = name.split(['-', '+']).next().unwrap_or_default();
        let numbers: Vec<u64> = release.split('.').map_while(|number| number.parse().ok()).collect();
        (name == "local", numbers, !name.contains('-'))
    })
}

fn roots_of(plugin: &Path, entry_name: &str) -> Vec<Source> {
    let manifest = first_of(plugin, &PLUGIN_MANIFESTS).map(|file| config::read_or_empty(&file)).unwrap_or_default();
    let folders = plugin::skill_folders(plugin, &manifest);
    let prefix = format!("{}:", manifest["name"].as_str().unwrap_or(entry_name));
    let roots = folders.into_iter().filter_map(|folder| project_root(folder, Layout::Codex));
    roots.map(|source| Source { prefix: Some(prefix.clone()), ..source }).collect()
}
