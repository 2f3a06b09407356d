//! What the hosts with a JavaScript plugin share: its files, its events, and the listing that it shortens.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::json;

use super::adapter::Listed;
use super::config;
use super::edits::Wanted;
use super::spec::{Compaction, Hook, USUAL_EVENTS};
use super::wiring::{Mode, TIMEOUT_SECONDS, Traces, Wiring};

const ROUTER_CODE: &str = include_str!("plugins/router.mjs");
const ROUTER_SETTINGS: &str = "router.json";

pub(super) const WHEN_LIVE: &str =
    "This adds a plugin that shortens the listing to names in each request, and passes on hints.";
pub(super) const HOOK: Hook =
    Hook { events: USUAL_EVENTS, wired: &[], units_per_second: 1, input_field: "", compaction: Compaction::Event };

pub(super) fn carrier(folder: &Path) -> PathBuf {
    folder.join("catalogue.md")
}

/// `own` are the host's files, by their paths from `folder`. The one that makes the host load the plugin comes last.
pub(super) fn files(folder: &Path, wiring: &Wiring, own: &[(&str, &str)]) -> Vec<Wanted> {
    let settings = json!({"version": 1, "command": wiring.hook, "timeout_seconds": TIMEOUT_SECONDS});
    let shared = [(ROUTER_SETTINGS, &*format!("{settings:#}\n")), ("router.mjs", ROUTER_CODE)];
    shared.iter().chain(own).map(|(name, text)| Wanted::Whole(folder.join(name), (*text).to_owned())).collect()
}

pub(super) fn traces(folder: &Path) -> Traces {
    let router = config::read_or_empty(&folder.join(ROUTER_SETTINGS));
    let hook = serde_json::from_value::<Vec<String>>(router["command"].clone()).ok();
    let mode = if carrier(folder).exists() { Mode::Live } else { Mode::Shadow };
    Traces { is_installed: hook.is_some(), hook, mode, ..Traces::default() }
}

/// One entry of `<available_skills>`.
pub(super) fn entry(Listed { id, description, path, .. }: &Listed) -> String {
    format!(
        "  <skill>\n    <name>{id}</name>\n    <description>{description}</description>\n    \
         <location>{}</location>\n  </skill>\n",
        path.display()
    )
}

/// The same, in a host that escapes its descriptions.
pub(super) fn escaped_entry(skill: &Listed) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
    let escaped =
        entities.iter().fold(skill.description.to_owned(), |text, (sign, entity)| text.replace(*sign, entity));
    entry(&Listed { description: &escaped, ..*skill })
}

/// The names at each place: a file, with `NAME` for a folder that is named as its skill is.
pub(super) fn places<'a>(skills: impl Iterator<Item = (&'a str, &'a Path)>) -> BTreeMap<String, Vec<&'a str>> {
    let mut places: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (id, path) in skills {
        let path = path.to_string_lossy();
        let in_folder = |name: &str| format!("{MAIN_SEPARATOR}{name}{MAIN_SEPARATOR}SKILL.md");
        let place = path.strip_suffix(&in_folder(id)).map(|root| root.to_owned() + &in_folder("NAME"));
        places.entry(place.unwrap_or_else(|| path.into_owned())).or_default().push(id);
    }
    places
}

/// The text that the plugin leaves of a listing whose skills are read by path, for sizing.
/// `None` for one that it has not shrunk.
pub(super) fn names_by_place(skills: &[Listed]) -> Option<String> {
    let lines = || {
        let places = places(skills.iter().map(|skill| (skill.id, skill.path))).into_keys();
        let names = skills.iter().filter(|skill| skill.is_bare).map(|skill| format!("{},", skill.id));
        places.map(|place| format!("<location>{place}</location> ")).chain(names).collect()
    };
    skills.iter().any(|skill| skill.shrunk).then(lines)
}
