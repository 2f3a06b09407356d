//! Where a file lies: under which folder, and in which git repository.

use std::path::{Path, PathBuf};

use dunce::canonicalize;

use crate::limits;

/// Joins them with the system's own separator, whichever `relative` is written with.
pub fn under(folder: &Path, relative: impl AsRef<Path>) -> PathBuf {
    if cfg!(windows) { folder.join(relative).components().collect() } else { folder.join(relative) }
}

/// Whether they are written alike, or lead to one file.
pub fn is_same(one: &Path, other: &Path) -> bool {
    one == other || canonicalize(one).is_ok_and(|one| canonicalize(other).is_ok_and(|other| one == other))
}

pub fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The repository's own folder, if `folder` is in one of its linked worktrees.
pub fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let link = super::read::read_text(&repository_of(folder)?.join(".git"), limits::DOCUMENT_BYTES).ok()?;
    Some(link.strip_prefix("gitdir: ")?.split_once("/.git/worktrees/")?.0.into())
}
