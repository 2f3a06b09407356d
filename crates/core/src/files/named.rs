//! Files that the user named. A failed write or a kill leaves the old content or the new.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::write::{ABANDONED_AFTER, private_file, remove_drafts};
use crate::error::{Error, Result};
use crate::limits;

const DRAFT_PREFIX: &str = ".skillroute-draft-";
const MOST_LINKS: usize = 40;

/// Writes a file that the user named, creating its folder. Its mode, and any link to it, stay as they are.
pub fn write_named(path: &Path, text: &str) -> Result<()> {
    put(path, text, File::options())
}

/// The same, but a new file is readable by its owner alone.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    put(path, text, private_file())
}

/// Removes the drafts beside a file, however young. The caller knows that nobody is writing there.
pub fn remove_every_draft(path: &Path) {
    remove_drafts(link_target(path).parent().unwrap_or(path), DRAFT_PREFIX, std::time::Duration::ZERO);
}

pub fn has_other_names(file: &fs::Metadata) -> bool {
    cfg_select! {
        unix => { std::os::unix::fs::MetadataExt::nlink(file) > 1 }
        _ => { let _ = file; false }
    }
}

fn put(path: &Path, text: &str, new_file: OpenOptions) -> Result<()> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        let real = link_target(&std::path::absolute(path)?);
        if is_stream(&real) || fs::metadata(&real).is_ok_and(|found| !found.is_file()) {
            return fs::write(path, text);
        }
        // Opening it also shows that its mode allows the change, which a rename would not ask.
        let mut old = match File::options().read(true).write(true).open(&real) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return replace(&real, text, None, &new_file),
            other => other?,
        };
        let metadata = old.metadata()?;
        if has_other_names(&metadata) {
            return overwrite(&mut old, text);
        }
        replace(&real, text, Some(&metadata), &new_file).or_else(|cause| match cause.kind() {
            // The folder is closed to us, or the file is mounted by itself.
            ErrorKind::PermissionDenied | ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem => {
                overwrite(&mut old, text)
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

fn replace(path: &Path, text: &str, old: Option<&fs::Metadata>, new_file: &OpenOptions) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    remove_drafts(folder, DRAFT_PREFIX, ABANDONED_AFTER);
    // The draft takes the mode of any new file, or else the old one's before it holds anything.
    let create = |draft: &Path| new_file.clone().write(true).create_new(true).open(draft);
    let mut draft = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, create)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and only root's copy would otherwise change hands.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|refused| refused.error)
}

/// In place, where a rename would part hard links. One write covers all of the old content, with blank lines where the
/// new is shorter, so that a kill before the cut leaves a sound file. A write that fails is undone.
fn overwrite(file: &mut File, text: &str) -> io::Result<()> {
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
