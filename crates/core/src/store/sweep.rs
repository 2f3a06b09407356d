//! Keeps the index folder from growing with every project, worktree and `--from` that it has ever seen.

use std::fs;
use std::path::{Path, PathBuf};

use super::Store;
use crate::files;
use crate::index::Index;
use crate::state::remembered;

/// Beside those of the remembered sources. One that is removed too early is built again when it is asked for.
const INDEXES_KEPT: usize = 24;

impl Store {
    pub(super) fn remove_unused_indexes(&self) {
        let remembered = remembered::recipes(&self.folder).unwrap_or_default().into_iter();
        let in_use = remembered.map(|(kind, recipe)| Store::new(&self.folder, kind, recipe.sources).index_path());
        let in_use: Vec<PathBuf> = in_use.chain([self.index_path()]).collect();
        let files = files::cached_files(&self.folder).into_iter().map(|(_, file)| file);
        for (place, file) in files.filter(|file| is_index(file) && !in_use.contains(file)).enumerate() {
            if place + 1 >= INDEXES_KEPT || is_orphan(&file) {
                self.remove_index(&file);
            }
        }
    }

    pub(super) fn remove_index(&self, file: &Path) {
        let _ = fs::remove_file(file);
        let lock = self.folder.join("locks").join(file.file_name().unwrap_or_default());
        ["repair", "build", "job"].iter().for_each(|purpose| drop(fs::remove_file(lock.with_extension(purpose))));
    }
}

/// Named as [`Store::index_path`] names them. The folder may hold the user's own files too.
fn is_index(file: &Path) -> bool {
    let parts = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".idx")?.rsplit_once('-'));
    parts.is_some_and(|(_, hash)| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Whether it covers a project that is gone. A root such as `PROJECT/.agents/skills` may itself be absent.
fn is_orphan(file: &Path) -> bool {
    let is_gone = |root: &String| Path::new(root).ancestors().nth(2).is_some_and(|project| !project.exists());
    Index::open(file).is_ok_and(|index| index.meta().roots.iter().any(is_gone))
}
