//! The sources and model of each kind. They are kept outside the index files, so that those can always be rebuilt.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stored;
use crate::entry::Kind;
use crate::error::Result;
use crate::files::{Durability, Lock};
use crate::source::Source;

const FILE_NAME: &str = "sources.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub sources: Vec<Source>,
    pub model: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    kinds: BTreeMap<Kind, Recipe>,
}

pub(crate) fn recipes(folder: &Path) -> Result<BTreeMap<Kind, Recipe>> {
    let remedy = "run `skillroute build SOURCE...` to name the sources again";
    Ok(stored::read::<Remembered>(&folder.join(FILE_NAME), VERSION, remedy)?.unwrap_or_default().kinds)
}

/// Replaces the recipe of one kind, and returns the one before.
pub(crate) fn remember(folder: &Path, kind: Kind, recipe: Recipe) -> Result<Option<Recipe>> {
    let _lock = Lock::acquire(&folder.join("locks/sources"), Duration::from_secs(5))?;
    let path = folder.join(FILE_NAME);
    let mut kinds = recipes(folder).unwrap_or_else(|_| {
        // Keep what cannot be read: it may be a newer version's.
        let _ = std::fs::rename(&path, path.with_extension("json.unreadable"));
        BTreeMap::new()
    });
    let before = kinds.insert(kind, recipe.clone());
    if before.as_ref() != Some(&recipe) {
        stored::write(&path, VERSION, &Remembered { kinds }, Durability::Synced)?;
    }
    Ok(before)
}
