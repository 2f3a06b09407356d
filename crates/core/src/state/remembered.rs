//! The sources and model of each kind. They are kept outside the index files, so that those can always be rebuilt.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stored;
use crate::entry::Kind;
use crate::error::{Error, Result};
use crate::files::{Durability, Lock};
use crate::source::Source;

const FILE_NAME: &str = "sources.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub sources: Vec<Source>,
    pub model: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    kinds: BTreeMap<Kind, Recipe>,
}

pub fn recipes(folder: &Path) -> Result<BTreeMap<Kind, Recipe>> {
    let remedy = "run `skillroute build SOURCE...` to name the sources again";
    Ok(stored::read::<Remembered>(&folder.join(FILE_NAME), VERSION, remedy)?.unwrap_or_default().kinds)
}

/// What [`remember`] put aside.
pub struct Replaced {
    pub recipe: Option<Recipe>,
    /// Set when the file was damaged, so that the other kinds' sources have to be named again.
    pub warning: Option<String>,
}

/// Replaces the recipe of one kind. A file that may be sound, but cannot be read here and now, is left alone.
pub fn remember(folder: &Path, kind: Kind, recipe: Recipe) -> Result<Replaced> {
    let path = folder.join(FILE_NAME);
    let busy = || Error::invalid(&path, None, "is being changed by another build; try again");
    let _lock = Lock::acquire(&folder.join("locks/sources"), Duration::from_secs(5))?.ok_or_else(busy)?;
    let (mut kinds, warning) = match recipes(folder) {
        Err(Error::Invalid { .. }) if !stored::is_newer(&path, VERSION) => {
            let aside = path.with_extension("json.unreadable");
            std::fs::rename(&path, &aside).map_err(|cause| Error::write(&aside, cause))?;
            let warning =
                format!("{FILE_NAME} was damaged, and is now {}; build any other kind again", aside.display());
            (BTreeMap::new(), Some(warning))
        }
        read => (read?, None),
    };
    let before = kinds.insert(kind, recipe.clone());
    if before.as_ref() != Some(&recipe) {
        stored::write(&path, VERSION, &Remembered { kinds }, Durability::Synced)?;
    }
    Ok(Replaced { recipe: before, warning })
}
