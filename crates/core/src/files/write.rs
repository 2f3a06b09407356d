//! Private folders and atomic replacement.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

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
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_private_folder(folder)?;
    let write = || {
        let mut file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
        bytes.chunks(WRITE_BYTES).try_for_each(|piece| file.as_file_mut().write_all(piece))?;
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        // Windows refuses the rename while a scanner or a reader holds the old file.
        let retries = if cfg!(windows) { 10 } else { 0 };
        for _ in 0..retries {
            match file.persist(path) {
                Ok(_) => return Ok(()),
                Err(refused) => file = refused.file,
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        file.persist(path).map(drop).map_err(|refused| refused.error)
    };
    write().map_err(|cause| Error::write(path, cause))
}

pub fn create_private_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|cause| Error::write(folder, cause))
}

/// Options that create a file readable by its owner alone, and never wait on a pipe.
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
