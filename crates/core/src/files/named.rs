//! Files that the user named. A failed write or a kill leaves the old content or the new.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::write::{self, ABANDONED_AFTER, folder_of, keep_private, private_file, remove_drafts};
use crate::error::{Error, Result};
use crate::limits;

const DRAFT_PREFIX: &str = ".skillroute-draft-";
const MOST_LINKS: usize = 40;

/// Writes a file that the user named, creating its folder. Its mode, and any link to it, stay as they are.
pub fn write_named(path: &Path, text: &str) -> Result<()> {
    put(path, text, false)
}

/// The same, but a new file is readable by its owner alone.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    put(path, text, true)
}

/// Removes the drafts beside a file, however young. The caller knows that nobody is writing there.
pub fn remove_every_draft(path: &Path) {
    remove_drafts(link_target(path).parent().unwrap_or(path), DRAFT_PREFIX, std::time::Duration::ZERO);
}

pub fn has_other_names(path: &Path) -> bool {
    cfg_select! {
        unix => { fs::metadata(path).is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) > 1) }
        _ => { super::windows::inspect(path).is_some_and(|file| super::windows::link_count(&file) > 1) }
    }
}

fn put(path: &Path, text: &str, is_private: bool) -> Result<()> {
    let write = || {
        fs::create_dir_all(folder_of(path))?;
        let real = link_target(&std::path::absolute(path)?);
        if is_stream(&real) || fs::metadata(&real).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, text);
        }
        // Opening it shows that its mode allows the change, which a rename would not ask.
        let old = match File::options().write(true).open(&real) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return replace(&real, text, None, is_private),
            other => other?.metadata()?,
        };
        if has_other_names(&real) {
            return overwrite(&real, text);
        }
        replace(&real, text, Some(old), is_private).or_else(|cause| match cause.kind() {
            // The folder is closed to us, or the file is mounted by itself.
            ErrorKind::PermissionDenied | ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem => {
                overwrite(&real, text)
            }
            _ => Err(cause),
        })
    };
    write().map_err(|cause| Error::write(path, cause))
}

/// The same for a report, which only replaces an earlier one: a file that holds `mark`.
pub fn write_report(path: &Path, text: &str, mark: &str) -> Result<()> {
    let is_file = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0);
    if is_file && !super::read_text(path, limits::DATA_FILE_BYTES).is_ok_and(|found| found.contains(mark)) {
        return Err(Error::invalid(
            path,
            None,
            "exists, and is not an earlier report; name another file, or remove it",
        ));
    }
    write_named(path, text)
}

/// Such as `/dev/stdout`, whose link says nothing of where a write goes.
fn is_stream(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc")
}

/// Where links lead, even if nothing is there yet.
pub fn link_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Some(target) = fs::read_link(&path).ok().filter(|_| !is_stream(&path)) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn replace(path: &Path, text: &str, old: Option<fs::Metadata>, is_private: bool) -> io::Result<()> {
    remove_drafts(folder_of(path), DRAFT_PREFIX, ABANDONED_AFTER);
    write::replace(path, DRAFT_PREFIX, if is_private { private_file() } else { File::options() }, |file, draft| {
        // The draft takes the old file's permissions before it holds anything.
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may give a file away, and only root's copy would otherwise change hands.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            #[cfg(windows)]
            super::windows::copy_permissions(path, draft);
            file.set_permissions(old.permissions())?;
        } else if is_private {
            keep_private(draft);
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()
    })
}

/// In place, where a rename would part hard links. One write covers all of the old content, with blank lines where the
/// new is shorter, so that a kill before the cut leaves a sound file. A write that fails is undone.
fn overwrite(path: &Path, text: &str) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let (mut old, mut new) = (Vec::new(), Vec::from(text));
    file.read_to_end(&mut old)?;
    new.resize(old.len().max(text.len()), b'\n');
    let mut put = |bytes: &[u8], length: usize| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(length as u64)?;
        file.sync_all()
    };
    put(&new, text.len()).inspect_err(|_| drop(put(&old, old.len())))
}
