//! The file that a host starts as its hook. It must outlive the way in which this program was started.

use std::fs;
use std::path::{Path, PathBuf};

use crate::hosts::folders::is_same;
use crate::hosts::{HostError, HostHome};

fn own() -> Result<PathBuf, HostError> {
    std::env::current_exe().map_err(|error| HostError::io("find", Path::new("skillroute"), error))
}

pub(super) fn copy_in(home: &HostHome) -> PathBuf {
    home.record_folder().join("bin").join("skillroute").with_extension(std::env::consts::EXE_EXTENSION)
}

/// Node's packages go with a cache, a project or a version of Node. `uvx` and `pipx run` make an environment in a cache.
fn is_transient(program: &Path) -> bool {
    let mut above = program.ancestors().skip_while(|folder| !folder.join("pyvenv.cfg").is_file()).skip(1);
    program.iter().any(|name| name == "node_modules") || above.any(|folder| folder.join("CACHEDIR.TAG").is_file())
}

/// This program as the host should start it, and as the agent should type it.
pub(super) fn for_host(home: &HostHome) -> Result<(PathBuf, PathBuf), HostError> {
    let own = own()?;
    // A link on the PATH outlives an upgrade that moves the file behind it.
    Ok(match home.environment.program("skillroute").filter(|file| file.is_absolute() && is_same(file, &own)) {
        _ if is_transient(&own) => (copy_in(home), copy_in(home)),
        Some(link) => (link, "skillroute".into()),
        None => (own.clone(), own),
    })
}

pub(super) fn is_copy_current(copy: &Path) -> bool {
    fs::read(copy).is_ok_and(|copied| own().is_ok_and(|own| fs::read(own).is_ok_and(|own| own == copied)))
}

/// Only one that holds the home's lock may.
pub(super) fn write_copy(copy: &Path) -> Result<(), HostError> {
    let (own, draft) = (own()?, copy.with_extension("draft"));
    crate::files::create_private_folder(copy.parent().unwrap_or(copy))?;
    fs::copy(own, &draft).and_then(|_| fs::rename(&draft, copy)).map_err(|error| HostError::io("write", copy, error))
}

pub(super) fn remove_copy(home: &HostHome) {
    let copy = copy_in(home);
    [copy.with_extension("draft"), copy.clone()].iter().for_each(|file| drop(fs::remove_file(file)));
    copy.ancestors().skip(1).take(2).for_each(|emptied| drop(fs::remove_dir(emptied)));
}
