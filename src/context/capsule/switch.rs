//! The projects whose capsule the hook injects. The list is the user's own, so that no cloned repository can join it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::{self, Durability, Lock};
use crate::state::stored;

const FILE_NAME: &str = "capsules.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Switches {
    /// Each project's folder, with its capsule.
    projects: BTreeMap<PathBuf, PathBuf>,
}

fn read(index_folder: &Path) -> Result<Switches> {
    let remedy = "delete it, and run `skillroute capsule on` in each project again";
    Ok(stored::read(&index_folder.join(FILE_NAME), VERSION, remedy)?.unwrap_or_default())
}

/// Switches injection on or off for the folder that holds `capsule`.
pub(crate) fn set_injected(index_folder: &Path, capsule: &Path, injected: bool) -> Result<()> {
    files::create_private_folder(index_folder)?;
    let _lock = Lock::acquire(&index_folder.join("locks/capsules"), Duration::from_secs(5));
    let mut switches = read(index_folder)?;
    let project = capsule.parent().unwrap_or(capsule).to_owned();
    if injected {
        switches.projects.insert(project, capsule.to_owned());
    } else {
        switches.projects.remove(&project);
    }
    stored::write(&index_folder.join(FILE_NAME), VERSION, &switches, Durability::Synced)
}

/// The capsule of the nearest project, at or above `folder`, that is switched on.
pub(super) fn injected_at(index_folder: &Path, folder: &Path) -> Option<PathBuf> {
    let mut projects = read(index_folder).ok().filter(|switches| !switches.projects.is_empty())?.projects;
    dunce::canonicalize(folder).ok()?.ancestors().find_map(|above| projects.remove(above))
}
