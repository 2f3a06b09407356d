//! Where Claude Code finds a plugin's skills and commands, and what it calls them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::hosts::config;
use crate::hosts::discovery::root;
use crate::hosts::folders::children;
use crate::hosts::home::HostHome;
use crate::source::{Source, plugin};

const MANIFEST: &str = ".claude-plugin/plugin.json";

/// Of the plugins from marketplaces that hold in `folder`.
pub(super) fn installed(home: &HostHome, folder: &Path, is_enabled: impl Fn(&str) -> bool) -> Vec<Source> {
    let installed = config::read_or_empty(&home.folder.join("plugins/installed_plugins.json"));
    let markets = config::read_or_empty(&home.folder.join("plugins/known_marketplaces.json"));
    let roots = |(id, copies): (&String, &Value)| {
        let applies = |copy: &&Value| copy["projectPath"].as_str().is_none_or(|project| folder.starts_with(project));
        let copy = config::items(copies).iter().find(applies)?;
        let (name, market) = id.split_once('@').map_or((id.as_str(), &Value::Null), |(name, at)| (name, &markets[at]));
        let market_folder = market["installLocation"].as_str().map(Path::new);
        let is_local = market["source"]["source"] == "directory";
        // Older versions kept no copy of the marketplace's entry.
        let kept = copy.get("entryDeclarations");
        let current = market_folder.filter(|_| is_local || kept.is_none()).and_then(|at| market_entry(at, name));
        let entry = current.as_ref().or(kept).unwrap_or(&Value::Null);
        let source = entry["relativeSource"].as_str().or(entry["source"].as_str());
        // A marketplace that is a folder is read where it lies.
        let in_place = market_folder.zip(source).filter(|_| is_local).map(|(at, source)| at.join(source));
        let plugin = in_place.or(copy["installPath"].as_str().map(PathBuf::from))?;
        let shares_folder = source.is_some_and(|source| matches!(source, "." | "./"));
        Some(roots_of(&plugin, name, entry, shares_folder))
    };
    config::members(&installed["plugins"]).filter(|(id, _)| is_enabled(id)).filter_map(roots).flatten().collect()
}

/// Of the folders among `skills` that have a plugin's manifest.
pub(super) fn among_skills(skills: &Path, is_enabled: impl Fn(&str) -> bool) -> Vec<Source> {
    let roots = |plugin: PathBuf| {
        let manifest = config::read_or_empty(&plugin.join(MANIFEST));
        let name = manifest["name"].as_str().filter(|name| is_enabled(&format!("{name}@skills-dir")))?;
        // A `SKILL.md` at its top is a skill of the folder above already.
        let own_skill = plugin.join("SKILL.md");
        Some(roots_of(&plugin, name, &Value::Null, false).into_iter().filter(move |root| root.path != own_skill))
    };
    children(skills).into_iter().filter_map(roots).flatten().collect()
}

fn market_entry(market: &Path, name: &str) -> Option<Value> {
    let listed = config::read_or_empty(&market.join(".claude-plugin/marketplace.json"));
    config::items(&listed["plugins"]).iter().find(|entry| entry["name"] == name).cloned()
}

fn roots_of(plugin: &Path, entry_name: &str, entry: &Value, shares_folder: bool) -> Vec<Source> {
    let manifest = config::read_or_empty(&plugin.join(MANIFEST));
    let roots = plugin::roots(plugin, &manifest, entry, shares_folder).into_iter().map(|(path, it)| root(path, it));
    let prefix = format!("{}:", manifest["name"].as_str().unwrap_or(entry_name));
    roots.map(|source| Source { prefix: Some(prefix.clone()), ..source }).collect()
}
