//! A plugin's or a marketplace's manifest, which stands for the skills that it points to.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::dialect::{Dialect, Hidden, Layout};
use super::{Parsed, Source, foreign, plugin, skill, walk};
use crate::error::Note;
use crate::files::data;
use crate::{files, limits};

const NOTHING: &str = "seems to be a plugin's or marketplace's manifest, but no skill that it points to is here; pass \
                       it where it lies in its repository, or pass the skills' folder";

/// Hosts keep manifests in a hidden folder such as `.tool-plugin`.
fn is_manifest_folder(folder: &Path) -> bool {
    folder.file_name().and_then(|name| name.to_str()).is_some_and(|it| it.starts_with('.') && it.ends_with("-plugin"))
}

fn plugins_of(manifest: &Value) -> Option<&Vec<Value>> {
    manifest["plugins"].as_array().filter(|plugins| plugins.iter().any(|plugin| plugin.get("source").is_some()))
}

pub(super) fn is_manifest(path: &Path, value: &Value) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_called_one = ["plugin.json", "marketplace.json", "-extension.json"].iter().any(|end| name.ends_with(end));
    let has_paths = plugin::written_paths(&value["skills"]).any(|path| path.starts_with("./"));
    let is_items = |it: &Value| it[0].is_object() || it.as_object().is_some_and(|map| !map.is_empty());
    let lists_its_own = is_items(&value["skills"]) || is_items(&value["tools"]);
    !lists_its_own && (plugins_of(value).is_some() || has_paths || is_called_one && value.is_object())
}

pub(super) fn read(source: &Source, path: &Path, manifest: &Value, own_folder: &Path) -> Parsed {
    let folder = path.parent().unwrap_or(Path::new(""));
    let above = if folder.ends_with(".agents/plugins") { 2 } else { usize::from(is_manifest_folder(folder)) };
    let top = folder.ancestors().nth(above).unwrap_or(folder);
    let parsed = Parsed { format: "a manifest's skill files", ..Parsed::default() };
    let mut reader = Reader { source, path, own_folder, parsed, seen: FxHashSet::default() };
    match plugins_of(manifest) {
        Some(plugins) => reader.marketplace(top, manifest, plugins),
        None => reader.plugin(top, manifest, &Value::Null, false),
    }
    if reader.parsed.entries.is_empty() {
        reader.parsed.notes.insert(0, Note::skipped(path, NOTHING));
    }
    reader.parsed
}

struct Reader<'a> {
    source: &'a Source,
    path: &'a Path,
    own_folder: &'a Path,
    parsed: Parsed,
    /// Plugins of one marketplace may share skills.
    seen: FxHashSet<PathBuf>,
}

impl Reader<'_> {
    fn marketplace(&mut self, top: &Path, manifest: &Value, plugins: &[Value]) {
        let base = manifest["metadata"]["pluginRoot"].as_str().and_then(|root| plugin::inside(top, root));
        let (mut elsewhere, mut lost) = (Vec::new(), Vec::new());
        for entry in plugins {
            let source = &entry["source"];
            let written = source.as_str().or(source["path"].as_str().filter(|_| source["source"] == "local"));
            let places = [base.as_deref(), Some(top)].into_iter().flatten();
            let mut folders = places.filter_map(|place| plugin::inside(place, written?));
            match folders.find(|folder| self.parsed.watch.add_presence(folder)) {
                Some(folder) => {
                    let own = self.manifest_in(&folder);
                    self.plugin(&folder, &own, entry, folder == top);
                }
                None => match written.filter(|path| !path.contains("://")) {
                    Some(path) => lost.push(path.to_owned()),
                    None => elsewhere.push(entry["name"].as_str().unwrap_or("?").to_owned()),
                },
            }
        }
        let why = "these paths lead nowhere, or out of the marketplace";
        self.parsed.notes.extend(Note::unindexed(self.path, why, lost.iter()));
        let why = "these plugins are kept elsewhere; fetch them and pass their folders";
        self.parsed.notes.extend(Note::unindexed(self.path, why, elsewhere.iter()));
    }

    /// A plugin's own manifest, preferably that for the same host as the marketplace.
    fn manifest_in(&mut self, plugin: &Path) -> Value {
        let own = self.path.parent().filter(|it| is_manifest_folder(it)).and_then(Path::file_name);
        let children = std::fs::read_dir(plugin).into_iter().flatten().flatten().map(|child| child.path());
        let mut others: Vec<PathBuf> = children.filter(|child| is_manifest_folder(child)).collect();
        others.sort();
        let folders = own.map(|name| plugin.join(name)).into_iter().chain(others).chain([plugin.to_owned()]);
        let Some(file) = folders.map(|it| it.join("plugin.json")).find(|file| self.parsed.watch.add_now(file)) else {
            return Value::Null;
        };
        let text = self.source.fence.check(&file).and_then(|()| files::read_text(&file, limits::DOCUMENT_BYTES));
        let manifest = text.and_then(|text| data::parse_json(&text).map_err(|syntax| syntax.in_file(&file)));
        manifest.map_err(|error| self.parsed.notes.push(Note::from_error(&file, error))).unwrap_or_default()
    }

    fn plugin(&mut self, folder: &Path, manifest: &Value, entry: &Value, shares_folder: bool) {
        let declared = [manifest, entry].into_iter().flat_map(|it| plugin::written_paths(&it["skills"]));
        let is_lost = |path: &&str| plugin::inside(folder, path).is_none_or(|it| !it.exists());
        let lost: Vec<String> = declared.filter(is_lost).map(str::to_owned).collect();
        let why = "these paths lead nowhere, or out of the plugin";
        self.parsed.notes.extend(Note::unindexed(self.path, why, lost.iter()));
        self.parsed.watch.add_now(&folder.join("SKILL.md"));

        let name = entry["name"].as_str().or(manifest["name"].as_str());
        let mut ids = FxHashSet::default();
        for (path, layout) in plugin::roots(folder, manifest, entry, shares_folder) {
            let is_commands = layout == Layout::ClaudeCommands;
            let dialect = if is_commands { Dialect::Host(layout, Hidden::default()) } else { Dialect::Generic };
            let root = Source { dialect, optional: true, fence: self.source.fence.clone(), ..Source::new(path) };
            let mut found = walk::walk(&root, self.own_folder);
            self.parsed.watch.extend(found.watch);
            self.parsed.notes.append(&mut found.notes);
            found.files.retain(|file| !foreign::is_data_file(file) && self.seen.insert(file.clone()));
            let read = |file: &PathBuf| skill::read(&root, file).unwrap_or_else(|error| Parsed::failed(file, error));
            for mut file in found.files.par_iter().map(read).collect::<Vec<_>>() {
                self.parsed.notes.append(&mut file.notes);
                for mut entry in file.entries {
                    entry.group = name.map(str::to_owned).or(entry.group);
                    if ids.insert(entry.id.clone()) || !is_commands {
                        self.parsed.entries.push(entry);
                    } else {
                        let reason = "a skill of its plugin has the same name; rename one";
                        self.parsed.notes.push(Note::skipped(&entry.origin.path, reason));
                    }
                }
            }
        }
    }
}
