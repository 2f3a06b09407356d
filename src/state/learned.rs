//! The (request, entry) pairs that `learn` adopted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::stored;
use crate::entry::Kind;
use crate::error::Result;

const VERSION: u32 = 1;

#[derive(Default, Deserialize)]
struct Learned {
    requests: BTreeMap<String, Vec<String>>,
}

/// A change to this file makes the kind's indexes stale.
pub(crate) fn path(folder: &Path, kind: Kind) -> PathBuf {
    folder.join(format!("learned-{kind}.json"))
}

/// Past requests, by the id that they led to.
pub(crate) fn requests_by_id(folder: &Path, kind: Kind) -> Result<BTreeMap<String, Vec<String>>> {
    Ok(stored::read::<Learned>(&path(folder, kind), VERSION, "run `skillroute learn --reset`")?
        .unwrap_or_default()
        .requests)
}
