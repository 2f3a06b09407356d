//! A project is someone else's text: its links must not lead a reader to the user's other files.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The folders in which a source's files must really lie. Without any, links may lead anywhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fence(Vec<PathBuf>);

impl Fence {
    pub fn around(folders: impl IntoIterator<Item = PathBuf>) -> Fence {
        Fence(folders.into_iter().collect())
    }

    pub fn is_open(&self) -> bool {
        self.0.is_empty()
    }

    /// Asks the disk each time, since a link can be re-pointed. A path that leads nowhere is left for its reader to report.
    pub fn admits(&self, path: &Path) -> bool {
        if self.is_open() {
            return true;
        }
        dunce::canonicalize(path).map_or_else(|_| !path.exists(), |real| self.holds(&real))
    }

    /// Whether a path lies inside as it is written, wherever its links lead.
    pub fn holds(&self, path: &Path) -> bool {
        let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
        self.0.iter().filter_map(|folder| dunce::canonicalize(folder).ok()).any(|folder| {
            // A repository of dotfiles does not make the whole home a project.
            let by_way_of_home = home.as_ref().is_some_and(|home| home.starts_with(&folder) && path.starts_with(home));
            !by_way_of_home && path.strip_prefix(&folder).is_ok_and(|within| !is_private(within))
        })
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        let problem = "leads out of the project, or to its credentials; copy what it needs into the project";
        if self.admits(path) { Ok(()) } else { Err(Error::invalid(path, None, problem)) }
    }
}

/// Whether a relative path names, or passes through, a place for credentials.
pub(super) fn is_private(path: &Path) -> bool {
    path.iter().map(|name| name.to_string_lossy().to_lowercase()).any(|name| {
        let is_template = [".example", ".sample", ".template"].iter().any(|ending| name.ends_with(ending));
        name == ".git" || name == ".env" || name.starts_with(".env.") && !is_template
    })
}
