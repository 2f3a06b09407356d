//! The (request, entry) pairs that `learn` adopted, and the habits that it found for hints.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::{migrate, stored};
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::route::background_terms::Habits;
use crate::{limits, secrets};

const VERSION: u32 = 1;
const HABITS_HEADER: &str = "# version 1\n";

/// Past requests, oldest first, by the id that they led to.
pub type Requests = BTreeMap<String, Vec<String>>;

#[derive(Default, Serialize, Deserialize)]
struct Learned {
    requests: Requests,
}

/// A change to this file makes the kind's indexes stale.
pub fn path(folder: &Path, kind: Kind) -> PathBuf {
    folder.join(format!("learned-{kind}.json"))
}

pub fn requests_by_id(folder: &Path, kind: Kind) -> Result<Requests> {
    let remedy = format!("run `skillroute learn --reset --kind {kind}`");
    // A folder that cannot be upgraded still ranks by its pairs, which are never shown.
    let _ = migrate::before_reading(folder);
    Ok(stored::read::<Learned>(&path(folder, kind), VERSION, &remedy)?.unwrap_or_default().requests)
}

pub fn adopt(folder: &Path, kind: Kind, requests: Requests) -> Result<()> {
    migrate::before_writing(folder)?;
    stored::write(&path(folder, kind), VERSION, &Learned { requests }, Durability::Synced)
}

/// Apart from the pairs, because it changes no index.
fn habits_path(folder: &Path, kind: Kind) -> PathBuf {
    folder.join(format!("learned-{kind}-hints.txt"))
}

/// The table of this user's habits. Without a readable one of this version, hints are as shipped.
pub(crate) fn habits(folder: &Path, kind: Kind) -> String {
    let bytes = files::read_bytes(&habits_path(folder, kind), limits::DATA_FILE_BYTES).unwrap_or_default();
    String::from_utf8(bytes).ok().filter(|table| table.starts_with(HABITS_HEADER)).unwrap_or_default()
}

pub fn adopt_habits(folder: &Path, kind: Kind, habits: &Habits) -> Result<()> {
    let table = [HABITS_HEADER, &secrets::ordinary_rows(&habits.table())].concat();
    files::write_atomically(&habits_path(folder, kind), table.as_bytes(), Durability::Synced)
}

/// Returns whether anything had been learned.
pub fn forget(folder: &Path, kind: Kind) -> Result<bool> {
    let remove = |path: PathBuf| match fs::remove_file(&path) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(Error::write(&path, cause)),
    };
    Ok(remove(path(folder, kind))? | remove(habits_path(folder, kind))?)
}
