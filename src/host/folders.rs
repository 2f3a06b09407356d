//! Projects, repositories and their folders.

use std::fs;
use std::path::{Path, PathBuf};

use super::config;
use crate::source::Fence;

pub(super) fn repository_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The repository's own folder, if `folder` is in one of its linked worktrees.
pub(super) fn main_checkout(folder: &Path) -> Option<PathBuf> {
    let link = config::read_text(&repository_of(folder)?.join(".git")).ok()??;
    Some(link.strip_prefix("gitdir: ")?.split_once("/.git/worktrees/")?.0.into())
}

/// Whose memories hold in `folder`. All worktrees of a repository are one project.
pub(super) fn memory_scope(folder: &Path) -> String {
    main_checkout(folder).as_deref().unwrap_or(folder).to_string_lossy().into_owned()
}

/// `folder` and those above it, up to the top of its repository.
pub(super) fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_of(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |above| above.starts_with(top))
}

/// Keeps a reader to the project in `folder`, and to `others`.
pub(super) fn fence_around(folder: &Path, others: &[PathBuf]) -> Fence {
    let top = repository_of(folder).filter(|top| *top != folder);
    Fence::around([folder].into_iter().chain(top).map(Path::to_owned).chain(others.iter().cloned()))
}

pub(super) fn is_same(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

/// The first of these files that `folder` has.
pub(super) fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}
