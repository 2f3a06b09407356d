//! Bounds the folders that would otherwise only grow.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::write::remove_abandoned;

/// Leaves the `most` newest files that are no older than `longest`, beside those `in_use`.
pub fn trim_cache(folder: &Path, most: usize, longest: Duration, in_use: &[PathBuf]) {
    remove_abandoned(folder);
    let others = cached_files(folder).into_iter().filter(|(_, file)| !in_use.contains(file));
    for (place, (age, file)) in others.enumerate() {
        if place >= most || age > longest {
            let _ = fs::remove_file(file);
        }
    }
}

/// The files that are named by a hash, with their ages, newest first. The folder may hold the user's own files too.
pub fn cached_files(folder: &Path) -> Vec<(Duration, PathBuf)> {
    let is_hash = |part: &str| matches!(part.len(), 16 | 32 | 64) && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let ours = files.filter(|file| file.file_name().to_string_lossy().split(['-', '.']).any(is_hash));
    let aged =
        |file: fs::DirEntry| Some((file.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), file.path()));
    let mut found: Vec<_> = ours.filter_map(aged).collect();
    found.sort_unstable();
    found
}
