//! Private folders and atomic replacement.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

const TEMPORARY_PREFIX: &str = ".partial-";
pub(super) const ABANDONED_AFTER: Duration = Duration::from_secs(600);
/// Linux caches a file in runs as large as its writes, and makes a whole run resident when a map touches one byte of it.
const WRITE_BYTES: usize = 64 << 10;

/// Whether a file must outlive a power cut. A sync takes milliseconds, which a route cannot spare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Cache,
    Synced,
}

/// Replaces `path` with a private (0600) file, creating its folder. Readers see the old content or the new.
pub fn write_atomically(path: &Path, bytes: &[u8], durability: Durability) -> Result<()> {
    create_private_folder(folder_of(path))?;
    let fill = |file: &mut File, draft: &Path| {
        keep_private(draft);
        bytes.chunks(WRITE_BYTES).try_for_each(|piece| file.write_all(piece))?;
        if durability == Durability::Synced { file.sync_all() } else { Ok(()) }
    };
    replace(path, TEMPORARY_PREFIX, private_file(), fill).map_err(|cause| Error::write(path, cause))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Has `fill` write a draft, whose name starts with `prefix`, and renames that to `path`.
pub(super) fn replace(
    path: &Path,
    prefix: &str,
    mut options: OpenOptions,
    fill: impl FnOnce(&mut File, &Path) -> io::Result<()>,
) -> io::Result<()> {
    let create = |draft: &Path| options.write(true).create_new(true).open(draft);
    let (mut file, draft) = tempfile::Builder::new().prefix(prefix).make_in(folder_of(path), create)?.into_parts();
    fill(&mut file, &draft)?;
    drop(file);
    // Windows refuses the rename while a scanner or a reader holds the old file.
    let deadline = Instant::now() + Duration::from_millis(if cfg!(windows) { 500 } else { 0 });
    loop {
        match fs::rename(&draft, path) {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(20)),
            renamed => return renamed,
        }
    }
}

pub fn create_private_folder(folder: &Path) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map(|()| keep_private(folder)).map_err(|cause| Error::write(folder, cause))
}

/// Windows has no modes. What lies in the user's home is private there, and all else is made as private as that.
pub fn keep_private(_new: &Path) {
    #[cfg(windows)]
    if let Some(home) = std::env::home_dir().filter(|home| !_new.starts_with(home)) {
        super::windows::copy_permissions(&home, _new);
    }
}

/// Options that create a file readable by its owner alone, with [`keep_private`], and never wait on a pipe.
pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.create(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32);
    }
    options
}

/// Removes the temporary files of writers that were killed.
pub fn remove_abandoned(folder: &Path) {
    remove_drafts(folder, TEMPORARY_PREFIX, ABANDONED_AFTER);
}

pub(super) fn remove_drafts(folder: &Path, prefix: &str, least_age: Duration) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
        if file.file_name().to_string_lossy().starts_with(prefix) && age().unwrap_or_default() >= least_age {
            let _ = fs::remove_file(file.path());
        }
    }
}
