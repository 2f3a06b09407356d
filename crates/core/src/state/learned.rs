//! The (request, entry) pairs that `learn` adopted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::Durability;
use crate::secrets;

const VERSION: u32 = 1;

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
    let mut requests = stored::read::<Learned>(&path(folder, kind), VERSION, &remedy)?.unwrap_or_default().requests;
    // Not every release masked what it learned.
    requests.values_mut().flatten().for_each(|request| *request = secrets::mask(request).into_owned());
    Ok(requests)
}

pub fn adopt(folder: &Path, kind: Kind, requests: Requests) -> Result<()> {
    stored::write(&path(folder, kind), VERSION, &Learned { requests }, Durability::Synced)
}

/// Returns whether anything had been learned.
pub fn forget(folder: &Path, kind: Kind) -> Result<bool> {
    let path = path(folder, kind);
    match fs::remove_file(&path) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(Error::write(&path, cause)),
    }
}
