//! Small JSON files that carry a format version.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::limits;

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Versioned<T> {
    pub version: u32,
    #[serde(flatten)]
    pub content: T,
}

/// `None` when the file does not exist. `remedy` says what to do about a damaged one.
pub fn read<T: DeserializeOwned>(path: &Path, version: u32, remedy: &str) -> Result<Option<T>> {
    let text = match files::read_text(path, limits::DATA_FILE_BYTES) {
        Err(error) if error.is_not_found() => return Ok(None),
        other => other?,
    };
    let damaged = |error: serde_json::Error| Error::invalid(path, None, format!("is damaged ({error}); {remedy}"));
    let found = serde_json::from_str::<Header>(&text).map_err(damaged)?.version;
    if found > version {
        return Err(Error::invalid(path, None, format!("has format version {found}; upgrade skillroute to read it")));
    }
    serde_json::from_str(&text).map(Some).map_err(damaged)
}

/// Whether a later release wrote the file.
pub(super) fn is_newer(path: &Path, version: u32) -> bool {
    read::<Header>(path, u32::MAX, "").is_ok_and(|header| header.is_some_and(|header| header.version > version))
}

pub fn write<T: Serialize>(path: &Path, version: u32, content: &T, durability: Durability) -> Result<()> {
    let json = serde_json::to_string_pretty(&Versioned { version, content });
    let json = json.map_err(|error| Error::invalid(path, None, format!("cannot be written ({error})")))?;
    files::write_atomically(path, (json + "\n").as_bytes(), durability)
}
