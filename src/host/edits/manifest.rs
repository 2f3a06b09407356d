//! What `install` has done to each file, and the backups. Enough to undo it at any moment, also after a crash.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::save;
use crate::host::HostError;
use crate::host::config::{self, Step};

const VERSION: u32 = 1;
const FILE: &str = "manifest.json";

pub(crate) fn sha256(text: &str) -> String {
    crate::files::sha256(text.as_bytes())
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub path: PathBuf,
    /// Of the file without our changes, and the name of its backup. `None` if there was no file.
    pub original_sha256: Option<String>,
    /// Of the file as we left it. While an install is under way, also as the one before left it.
    pub written_sha256: Vec<String>,
    /// `None` for a file that is ours from top to bottom.
    pub steps: Option<Vec<Step>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    version: u32,
    pub(super) files: Vec<Record>,
    pub(super) created_folders: Vec<PathBuf>,
    #[serde(skip)]
    pub(super) folder: PathBuf,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, HostError> {
        let path = folder.join(FILE);
        let Some(text) = config::read_text(&path)? else {
            return Ok(Self { version: VERSION, folder: folder.to_owned(), ..Self::default() });
        };
        let refuse = |cause: String| HostError::Manifest { path: path.clone(), cause };
        let manifest: Self = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
        if manifest.version != VERSION {
            return Err(refuse(format!("it has version {}, and this program reads {VERSION}", manifest.version)));
        }
        Ok(Self { folder: folder.to_owned(), ..manifest })
    }

    pub(super) fn write(&self) -> Result<(), HostError> {
        let path = self.folder.join(FILE);
        let text = serde_json::to_string_pretty(self).map_err(|error| HostError::io("write", &path, error.into()))?;
        save::put(&path, Some(&text))
    }

    pub(super) fn clear_draft(&self) {
        save::clear_draft(&self.folder.join(FILE));
    }

    pub(super) fn remove(&self) -> Result<(), HostError> {
        save::put(&self.folder.join(FILE), None)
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

    /// The user's own settings in `path`, without what we added and with what we moved away.
    pub fn user_settings(&self, path: &Path) -> Result<Value, HostError> {
        let original = self.original(path, config::read_text(path)?.as_deref())?;
        config::parse(path, &original.unwrap_or_default())
    }
}
