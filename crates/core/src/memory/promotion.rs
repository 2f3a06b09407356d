//! Whether memory selection is live, and on what grounds. No file, or one that cannot be read, means shadow.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::criteria::Evidence;
use crate::error::{Error, Result};
use crate::files::{Durability, Lock};
use crate::state::stored;

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// The file of cases that the promotion also rests on.
    pub cases: Option<PathBuf>,
    pub promotion: Option<Promotion>,
    /// Why the last promotion ended.
    pub demotion: Option<Demotion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Promotion {
    pub time_ms: u64,
    pub selector: String,
    /// Kept up to date by whatever adds evidence, so that a route can check it without reading any.
    pub evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demotion {
    pub time_ms: u64,
    pub reason: String,
    /// Routes repeat the reason until someone has seen it in `memory status`, since a hook's warnings go unread.
    pub acknowledged: bool,
}

fn path(folder: &Path) -> PathBuf {
    folder.join("memory-gate.json")
}

impl Gate {
    pub fn read(folder: &Path) -> Result<Gate> {
        Ok(stored::read(&path(folder), VERSION, "run `skillroute memory demote` to start afresh")?.unwrap_or_default())
    }

    pub fn write(&self, folder: &Path, durability: Durability) -> Result<()> {
        stored::write(&path(folder), VERSION, self, durability)
    }

    /// Held while the gate or the labels are read, changed and written back.
    pub fn lock(folder: &Path, patience: Duration) -> Result<Lock> {
        let path = folder.join("locks/memory");
        let busy = || Error::invalid(&path, None, "another `memory` command is running; try again");
        Lock::acquire(&path, patience)?.ok_or_else(busy)
    }

    /// Ends a promotion where nothing can be written, as on a full disk.
    pub fn remove(folder: &Path) -> std::io::Result<()> {
        std::fs::remove_file(path(folder))
    }

    pub fn demote(&mut self, reason: String, acknowledged: bool) {
        self.promotion = None;
        self.demotion = Some(Demotion { time_ms: crate::clock::now_ms(), reason, acknowledged });
    }
}

impl Demotion {
    pub fn notice(&self) -> String {
        format!("memory selection is back in shadow, because of {}; see `skillroute memory status`", self.reason)
    }
}
