//! Replaces a user's settings whole or not at all. A file with hard links is written in place, under a journal.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::files::{self, link_target};
use crate::hosts::HostError;

/// A rename would get around the mode that the user chose.
pub(super) fn check_writable(path: &Path) -> Result<(), HostError> {
    match fs::metadata(path) {
        Ok(found) if found.permissions().readonly() => Err(HostError::ReadOnly { path: path.to_owned() }),
        _ => Ok(()),
    }
}

/// Writes the file, or removes it for `None`. A new file is private, since settings hold keys.
pub(crate) fn put(path: &Path, text: Option<&str>) -> Result<(), HostError> {
    check_writable(path)?;
    let Some(text) = text else { return remove(&link_target(path)) };
    if !files::has_other_names(path) {
        return Ok(files::write_private(path, text)?);
    }
    // The journal shows that there is room, and lets the next run finish.
    let old = fs::read_to_string(path).map_err(|error| HostError::io("read", path, error))?;
    files::write_private(&journal_of(path), &format!("{}\n{old}{text}", old.len()))?;
    files::write_private(path, text)?;
    remove(&journal_of(path))
}

fn remove(path: &Path) -> Result<(), HostError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(HostError::io("remove", path, error)),
        _ => Ok(()),
    }
}

/// Holds the old text's length, a line break, the old text and the new one.
fn journal_of(path: &Path) -> PathBuf {
    let real = link_target(path);
    real.with_file_name(format!(".{}.skillroute-journal", real.file_name().unwrap_or_default().to_string_lossy()))
}

/// Completes a write in place that was cut short. A file that someone has edited since is left as it is.
pub(super) fn finish(path: &Path) -> Result<(), HostError> {
    let Ok(journal) = fs::read_to_string(journal_of(path)) else { return Ok(()) };
    let unfinished = || {
        let (length, texts) = journal.split_once('\n')?;
        let (old, new) = texts.split_at_checked(length.parse().ok()?)?;
        let now = fs::read(path).ok().filter(|now| now.len() >= old.len() && now != old.as_bytes())?;
        // A shorter text is padded with blank lines until the file is cut to length.
        let padded = new.bytes().chain(std::iter::repeat(b'\n')).take(old.len().max(new.len()));
        let written = now.iter().zip(padded).take_while(|(a, b)| *a == b).count();
        (now[written..] == *old.as_bytes().get(written..).unwrap_or_default()).then_some(new)
    };
    unfinished().map(|new| files::write_private(path, new)).transpose()?;
    remove(&journal_of(path))
}
