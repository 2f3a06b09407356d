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

pub(crate) fn put_unless_read_only(path: &Path, text: Option<&str>) -> Result<(), HostError> {
    check_writable(path).and_then(|()| put(path, text))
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
    let result = if old.as_ref().is_some_and(has_other_names) {
        // A rename would part the hard links. The journal shows that there is room, and lets the next run finish.
        fs::read(path).and_then(|before| {
            write_draft(
                &draft,
                &[&before.len().to_string().into_bytes(), &b"\n"[..], &before, bytes].concat(),
                old.as_ref(),
            )?;
            fs::rename(&draft, journal_of(path))?;
            overwrite(path, bytes, before.len())
        })
    } else {
        write_draft(&draft, bytes, old.as_ref()).and_then(|()| fs::rename(&draft, path))
    };
    result.inspect_err(|_| drop(remove(&draft)))
}

/// Holds the old text's length, a line break, the old text and the new one, while a file is written in place.
fn journal_of(path: &Path) -> PathBuf {
    draft_of(path).with_extension("skillroute-journal")
}

/// Blank lines cover the rest of a longer old text, so that the file parses before it is cut to length.
fn padded(bytes: &[u8], length: usize) -> Vec<u8> {
    let mut padded = bytes.to_vec();
    padded.resize(length.max(bytes.len()), b'\n');
    padded
}

fn overwrite(path: &Path, bytes: &[u8], old_length: usize) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(&padded(bytes, old_length))?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()?;
    remove(&journal_of(path))
}

/// Completes a write in place that was cut short. A file that someone has edited since is left as it is.
pub(super) fn finish(path: &Path) -> Result<(), HostError> {
    let real = destination(path);
    let Ok(journal) = fs::read(journal_of(&real)) else { return Ok(()) };
    let unfinished = || {
        let (length, texts) = journal.split_at(journal.iter().position(|&byte| byte == b'\n')?);
        let (old, new) = texts[1..].split_at_checked(str::from_utf8(length).ok()?.parse().ok()?)?;
        let now = fs::read(&real).ok().filter(|now| now.len() >= old.len() && now != old)?;
        let written = now.iter().zip(padded(new, old.len())).take_while(|(a, b)| *a == b).count();
        (now[written..] == *old.get(written..).unwrap_or_default()).then_some((new, old.len()))
    };
    match unfinished() {
        Some((new, old_length)) => overwrite(&real, new, old_length),
        None => remove(&journal_of(&real)),
    }
    .map_err(|error| HostError::io("write", path, error))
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
