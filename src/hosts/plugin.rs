//! What the hosts with a JavaScript plugin share: its files, its events, and the listing that it shortens.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::json;

use super::adapter::Listed;
use super::edits::Wanted;
use super::install_record::{InstallRecord, TIMEOUT_SECONDS};
use super::spec::{Compaction, Hook, USUAL_EVENTS};

const ROUTER_CODE: &str = include_str!("plugins/router.mjs");
const ROUTER_SETTINGS: &str = "router.json";

pub(super) const WHEN_SHORTENED: &str =
    "This adds a plugin that shortens your skills' lines in each request, and passes on hints.";
pub(super) const HOOK: Hook = Hook {
    events: USUAL_EVENTS,
    wired: &[],
    units_per_second: 1,
    input_field: "",
    wrapper_bytes: 0,
    compaction: Compaction::Event,
};

pub(super) fn catalogue_file(folder: &Path) -> PathBuf {
    folder.join("catalogue.md")
}

/// `own` are the host's files, by their paths from `folder`. The one that makes the host load the plugin comes last.
pub(super) fn files(folder: &Path, install: &InstallRecord, own: &[(&str, &str)]) -> Vec<Wanted> {
    let settings = json!({"version": 1, "command": install.hook, "timeout_seconds": TIMEOUT_SECONDS});
    let shared = [(ROUTER_SETTINGS, &*format!("{settings:#}\n")), ("router.mjs", ROUTER_CODE)];
    shared.iter().chain(own).map(|(name, text)| Wanted::Whole(folder.join(name), (*text).to_owned())).collect()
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
fn escaped_entry(skill: &Listed) -> String {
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

/// What the plugin leaves of a listing whose skills are read by path: each place once, and the other skills' entries.
pub(super) fn entries_and_places(skills: &[Listed]) -> String {
    let places = places(skills.iter().filter(|skill| skill.shrunk).map(|skill| (skill.id, skill.path))).into_keys();
    let whole = skills.iter().filter(|skill| !skill.shrunk).map(escaped_entry);
    whole.chain(places.map(|place| format!("<location>{place}</location>\n"))).collect()
}
