//! Brings an index folder that an earlier release wrote up to date, once. That takes secrets off the disk.
//!
//! Each file is replaced whole, every step can be repeated, and the marker is written last. So after a kill the next
//! process finishes the work.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::{redact, remembered};
use crate::entry::{Entry, Kind};
use crate::error::{Error, Result};
use crate::files::{self, Durability, Lock};
use crate::{limits, secrets, source};

/// Its presence says that the folder has this layout or a later one.
const MARKER: &str = "layout-2";
const PATIENCE: Duration = Duration::from_secs(5);

/// Before a request's text is stored. Once done, this costs one `stat`.
pub(crate) fn before_writing(folder: &Path) -> Result<()> {
    let marker = folder.join(MARKER);
    if marker.exists() {
        return Ok(());
    }
    let busy = || Error::invalid(folder, None, "is being upgraded by another process; try again");
    // The ledger's own lock, so that it is not rotated meanwhile.
    let _lock = Lock::acquire(&folder.join("locks/ledger"), PATIENCE)?.ok_or_else(busy)?;
    if marker.exists() {
        return Ok(());
    }
    Migration { folder, registry_words: OnceCell::new() }.run()?;
    files::write_atomically(&marker, b"", Durability::Cache)
}

/// Before one is read. A folder that holds none is left as it is.
pub fn before_reading(folder: &Path) -> Result<()> {
    let holds_text = |file: &Path| is_ledger(file) || learned_kind(file).is_some() || file.ends_with("summaries");
    let is_due = !folder.join(MARKER).exists() && files_in(folder).iter().any(|file| holds_text(file));
    if is_due { before_writing(folder) } else { Ok(()) }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path()).collect()
}

fn is_ledger(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("ledger.") && name.ends_with(".jsonl") && file.is_file()
}

fn learned_kind(file: &Path) -> Option<Kind> {
    let name = file.file_name()?.to_str()?.strip_prefix("learned-")?;
    name.strip_suffix(".json").or(name.strip_suffix("-hints.txt"))?.parse().ok()
}

struct Migration<'a> {
    folder: &'a Path,
    /// The odd words of the remembered sources. An old index will not do: it holds the words of learned requests too.
    registry_words: OnceCell<FxHashSet<String>>,
}

impl Migration<'_> {
    fn run(&self) -> Result<()> {
        for file in files_in(self.folder) {
            match learned_kind(&file) {
                Some(kind) if file.extension().is_some_and(|it| it == "json") => self.learned(&file, kind)?,
                Some(_) => rewrite(&file, secrets::ordinary_rows)?,
                None if is_ledger(&file) => rewrite(&file, |lines| self.ledger(lines))?,
                None => {}
            }
        }
        for (_, file) in files::cached_files(&self.folder.join("summaries")) {
            rewrite_json(&file, |stored| stored.get_mut("summary").into_iter().for_each(|it| self.redact(it)))?;
        }
        for (_, file) in files::cached_files(&self.folder.join("conversations")) {
            rewrite_json(&file, forget_previous_request)?;
        }
        Ok(())
    }

    fn redact(&self, value: &mut Value) {
        let is_known =
            |word: &str| self.registry_words.get_or_init(|| self.read_registry()).contains(&word.to_lowercase());
        if let Value::String(text) = value {
            *text = secrets::redact(text, usize::MAX, &is_known);
        }
    }

    fn read_registry(&self) -> FxHashSet<String> {
        let recipes = remembered::recipes(self.folder).unwrap_or_default().into_values();
        let entries = recipes.flat_map(|it| it.sources).flat_map(|it| source::read(&it, self.folder).entries);
        let words = |Entry { id, whole, .. }: Entry| {
            let mut words: Vec<_> = secrets::odd_words(&whole).map(|word| whole[word].to_lowercase()).collect();
            words.push(id.to_lowercase());
            words
        };
        entries.flat_map(words).collect()
    }

    fn learned(&self, file: &Path, kind: Kind) -> Result<()> {
        rewrite_json(file, |stored| {
            let Some(Value::Object(by_id)) = stored.get_mut("requests") else { return };
            let before = by_id.clone();
            by_id.values_mut().filter_map(Value::as_array_mut).flatten().for_each(|request| self.redact(request));
            if *by_id != before {
                // They hold the same words, and are rebuilt when they are next asked for.
                redact::index_files(self.folder, kind).for_each(|index| drop(fs::remove_file(index)));
            }
        })
    }

    fn ledger(&self, text: &str) -> String {
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        // By conversation, the last line if that was memory's in shadow and does not say that it came from a hook.
        let mut unclaimed: FxHashMap<String, (usize, Value)> = FxHashMap::default();
        for at in 0..lines.len() {
            let Ok(mut line) = serde_json::from_str::<Value>(&lines[at]) else {
                // It stays torn, and is still counted as that.
                lines[at] = secrets::redact(&lines[at], usize::MAX, &|_| false);
                continue;
            };
            let query = line["query"].clone();
            line.get_mut("query").into_iter().for_each(|query| self.redact(query));
            if line["query"] != query {
                lines[at] = line.to_string();
            }
            let (conversation, host) = (line["conversation"].to_string(), &line["host"]);
            if line["kind"] == "memory" && line["reason"] == "shadow" && host.is_null() {
                unclaimed.insert(conversation, (at, line));
            } else if line["kind"] == "skill"
                && host.is_object()
                && host["mid_turn"] != true
                && let Some((at, mut memory)) = unclaimed.remove(&conversation)
                && memory["query"] == line["query"]
            {
                // The hook's own line follows it.
                memory["host"] = json!({"name": host["name"], "mid_turn": true});
                lines[at] = memory.to_string();
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

fn forget_previous_request(state: &mut Value) {
    for (key, value) in state.as_object_mut().into_iter().flatten() {
        match value {
            Value::String(request) if key == "previous" => request.clear(),
            _ => forget_previous_request(value),
        }
    }
}

fn rewrite(file: &Path, change: impl FnOnce(&str) -> String) -> Result<()> {
    let bytes = match files::read_bytes(file, limits::LINES_FILE_BYTES) {
        Err(error) if error.is_not_found() => return Ok(()),
        read => read?,
    };
    let changed = change(&String::from_utf8_lossy(&bytes));
    if changed.as_bytes() == bytes {
        return Ok(());
    }
    // Conversations are many, and a cache.
    let is_cache = file.parent().is_some_and(|folder| folder.ends_with("conversations"));
    let durability = if is_cache { Durability::Cache } else { Durability::Synced };
    files::write_atomically(&files::link_target(file), changed.as_bytes(), durability)
}

/// A damaged file, or one of a later version, is left to its reader.
fn rewrite_json(file: &Path, change: impl FnOnce(&mut Value)) -> Result<()> {
    rewrite(file, |text| {
        let before = serde_json::from_str::<Value>(text).unwrap_or_default();
        let mut after = before.clone();
        if before["version"] == 1 {
            change(&mut after);
        }
        if after == before { text.to_owned() } else { format!("{after:#}\n") }
    })
}
