//! Projects, repositories and their folders.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) use crate::files::{is_same, main_checkout, repository_of};
use crate::source::Fence;

/// `folder` and those above it, up to the top of its repository.
pub(crate) fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = repository_of(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |above| above.starts_with(top))
}

/// Keeps a reader to the project in `folder`, and to `others`.
pub(crate) fn fence_around(folder: &Path, others: &[PathBuf]) -> Fence {
    let top = repository_of(folder).filter(|top| *top != folder);
    Fence::around([folder].into_iter().chain(top).map(Path::to_owned).chain(others.iter().cloned()))
}

pub(crate) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

/// The files with this extension in `folder`, and down to `depth` folders below it.
pub(crate) fn files_under(folder: &Path, extension: &str, depth: usize) -> Vec<PathBuf> {
    let within = |path: PathBuf| match path.is_dir() && depth > 0 {
        true => files_under(&path, extension, depth - 1),
        false => Vec::from_iter((path.is_file() && path.extension().is_some_and(|it| it == extension)).then_some(path)),
    };
    children(folder).into_iter().flat_map(within).collect()
}

/// The first of these files that `folder` has.
pub(crate) fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}
