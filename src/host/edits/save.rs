//! Replaces a user's file whole or not at all, keeping its links, mode and owner.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::host::HostError;

const MAX_LINKS: usize = 40;

/// Where `path` really leads, even if nothing is there yet.
fn destination(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// The name is fixed, so that the next run clears what a killed one left.
fn draft_of(path: &Path) -> PathBuf {
    path.with_file_name(format!(".{}.skillroute-draft", path.file_name().unwrap_or_default().to_string_lossy()))
}

/// A rename would get around the mode that the user chose.
pub(super) fn check_writable(path: &Path) -> Result<(), HostError> {
    match fs::metadata(path) {
        Ok(found) if found.permissions().readonly() => Err(HostError::ReadOnly { path: path.to_owned() }),
        _ => Ok(()),
    }
}

/// Writes the file, or removes it for `None`. A new file is private, since settings hold keys.
pub(super) fn put(path: &Path, text: Option<&str>) -> Result<(), HostError> {
    let real = destination(path);
    let result = remove(&draft_of(&real)).and_then(|()| match text {
        Some(text) => replace(&real, text.as_bytes()),
        None => remove(&real),
    });
    result.map_err(|error| HostError::io("write", path, error))
}

pub(super) fn clear_draft(path: &Path) {
    let _ = remove(&draft_of(&destination(path)));
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let old = fs::metadata(path).ok();
    let draft = draft_of(path);
    let result = write_draft(&draft, bytes, old.as_ref()).and_then(|()| {
        if !old.as_ref().is_some_and(has_other_names) {
            return fs::rename(&draft, path);
        }
        // A rename would part the hard links. The draft has shown that there is room.
        fs::remove_file(&draft)?;
        let mut file = OpenOptions::new().write(true).open(path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    });
    result.inspect_err(|_| drop(remove(&draft)))
}

fn write_draft(draft: &Path, bytes: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(draft)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root's copy would otherwise change hands.
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        }
        file.set_permissions(old.permissions())?;
    }
    file.sync_all()
}

#[cfg(unix)]
fn has_other_names(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(file) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    false
}
