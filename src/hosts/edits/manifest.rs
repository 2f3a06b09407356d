//! What `install` has done to each file, and the backups. Enough to undo it at any moment, also after a crash.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::save;
use crate::hosts::HostError;
use crate::hosts::config::{self, Step};
use crate::hosts::folders::children;

const VERSION: u32 = 1;
const FILE: &str = "manifest.json";

pub(crate) fn sha256(text: &str) -> String {
    crate::files::sha256(text.as_bytes())
}

/// Without the manifest nothing can be undone, so a spare one is kept outside its folder.
fn copies(folder: &Path) -> [PathBuf; 2] {
    [folder.join(FILE), folder.with_file_name(".skillroute").join(FILE)]
}

fn version_of(text: &str) -> Option<u32> {
    serde_json::from_str::<Value>(text).ok()?["version"].as_u64()?.try_into().ok()
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub path: PathBuf,
    /// Of the file without our changes, and the name of its backup. `None` if there was no file.
    pub original_sha256: Option<String>,
    /// Of the file as we left it. While an install is under way, also as the one before left it.
    pub written_sha256: Vec<String>,
    /// `None` for a file that is ours from top to bottom.
    pub steps: Option<Vec<Step>>,
    /// Of such a file in the manifest's own folder, which would be lost with it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    pub(super) files: Vec<Record>,
    pub(super) created_folders: Vec<PathBuf>,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    /// Both copies say this.
    #[serde(skip)]
    pub(super) is_saved: bool,
}

impl Manifest {
    /// From either copy. It is empty if neither can be read.
    pub fn read(folder: &Path) -> Result<Self, HostError> {
        let texts = copies(folder).map(|path| config::read_text(&path).ok().flatten());
        if let Some(version) = texts.iter().flatten().filter_map(|text| version_of(text)).find(|it| *it > VERSION) {
            let cause = format!("it has version {version}, and this program reads {VERSION}");
            return Err(HostError::Manifest { path: folder.join(FILE), cause });
        }
        let found = texts.iter().flatten().find_map(|text| serde_json::from_str::<Self>(text).ok());
        let is_saved = found.is_some() && texts[0] == texts[1];
        Ok(Self { version: VERSION, folder: folder.to_owned(), is_saved, ..found.unwrap_or_default() })
    }

    /// The manifest's path, unless it is sound. Quick enough for a hook.
    pub fn damaged_in(folder: &Path) -> Option<PathBuf> {
        let path = folder.join(FILE);
        config::read_text(&path).ok().flatten().and_then(|text| version_of(&text)).is_none().then_some(path)
    }

    pub(super) fn write(&self) -> Result<(), HostError> {
        let text = serde_json::to_string_pretty(self)
            .map_err(|error| HostError::io("write", &self.folder.join(FILE), error.into()))?;
        copies(&self.folder).iter().try_for_each(|path| save::put(path, Some(&text)))
    }

    /// Only one that holds the home's lock may.
    pub(super) fn clear_draft(&self) {
        copies(&self.folder).iter().for_each(|path| crate::files::remove_every_draft(path));
    }

    pub(super) fn remove(&self) -> Result<(), HostError> {
        for path in copies(&self.folder).iter().rev() {
            save::put(path, None)?;
            let _ = path.parent().map(fs::remove_dir);
        }
        Ok(())
    }

    /// Completes what a killed run was writing in place.
    pub fn finish_writes(&self) -> Result<(), HostError> {
        self.files.iter().try_for_each(|record| save::finish(&record.path))
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The changes that were made in a settings file.
    pub fn steps(&self, path: &Path) -> &[Step] {
        self.record(path).and_then(|record| record.steps.as_deref()).unwrap_or_default()
    }

    /// What we wrote to a file of our own in the manifest's folder.
    pub fn text_of(&self, path: &Path) -> Option<&str> {
        self.record(path)?.text.as_deref()
    }

    /// A file's text. One of our own may have been damaged into any bytes, and must still be replaceable.
    pub(super) fn current(&self, path: &Path) -> Result<Option<String>, HostError> {
        config::read_text(path).or_else(|error| match self.is_own(path) && path.is_file() {
            true => fs::read(path).map(|bytes| Some(bytes.escape_ascii().to_string())).map_err(|_| error),
            false => Err(error),
        })
    }

    pub(super) fn is_own(&self, path: &Path) -> bool {
        path.parent() == Some(&self.folder)
    }

    /// Each install after an edit makes a new backup, and the one before then has no use.
    pub(super) fn remove_stale_backups(&self) {
        let is_needed = |file: &PathBuf| {
            self.files.iter().filter_map(|record| record.original_sha256.as_ref()).any(|hash| file.ends_with(hash))
        };
        children(&self.backups()).iter().filter(|file| !is_needed(file)).for_each(|file| drop(fs::remove_file(file)));
    }

    pub(super) fn record(&self, path: &Path) -> Option<&Record> {
        self.files.iter().find(|record| record.path == path)
    }

    pub(super) fn backups(&self) -> PathBuf {
        self.folder.join("backups")
    }

    fn backup(&self, hash: &str) -> Option<String> {
        config::read_text(&self.backups().join(hash)).ok().flatten().filter(|text| sha256(text) == hash)
    }

    pub(super) fn back_up(&self, text: &str) -> Result<(), HostError> {
        let hash = sha256(text);
        if self.backup(&hash).is_some() { Ok(()) } else { save::put(&self.backups().join(hash), Some(text)) }
    }

    /// The file as it would be without us: the backup while nobody else has touched it, else with our steps undone.
    pub(super) fn original(&self, path: &Path, current: Option<&str>) -> Result<Option<String>, HostError> {
        let (Some(record), Some(text)) = (self.record(path), current) else { return Ok(current.map(str::to_owned)) };
        if self.is_own(path) && (text.trim().is_empty() || record.steps.is_none()) {
            return Ok(None);
        }
        if self.is_own(path) && config::parse(path, text).is_err() {
            return Ok(Some(text.to_owned()));
        }
        let backup = record.original_sha256.as_deref().and_then(|hash| self.backup(hash));
        if record.written_sha256.contains(&sha256(text)) && (backup.is_some() || record.original_sha256.is_none()) {
            return Ok(backup);
        }
        match (&record.steps, backup) {
            (Some(steps), Some(backup)) => config::restore(path, text, &backup, steps).map(Some),
            (Some(steps), None) => config::undo(path, text, steps).map(Some),
            (None, _) => Ok(Some(text.to_owned())),
        }
    }

    /// The user's own settings in `path`, without our changes.
    pub fn user_settings(&self, path: &Path) -> Result<Value, HostError> {
        let original = self.original(path, config::read_text(path)?.as_deref())?;
        config::parse(path, &original.unwrap_or_default())
    }
}
