//! Why a host cannot be wired or read.

use std::io;
use std::path::{Path, PathBuf};

use super::spec::Host;

#[derive(Debug, thiserror::Error)]
pub(crate) enum HostError {
    #[error(transparent)]
    Router(#[from] crate::error::Error),

    #[error("cannot {action} {}: {cause}; check its permissions and the free space, then run this again", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("cannot use {}: {cause}. Nothing was changed; correct the file and run this again", path.display())]
    Unreadable { path: PathBuf, cause: String },

    #[error(
        "cannot change `{keys}` in {} and keep the rest as it is. Nothing was changed; \
         write that setting out plainly, without anchors or repeated keys, and run this again",
        path.display()
    )]
    Uneditable { path: PathBuf, keys: String },

    #[error("{} is read-only. Nothing was changed; make it writable, or copy the changes from `--dry-run`", path.display())]
    ReadOnly { path: PathBuf },

    #[error("{} is in the way, and skillroute did not write it. Nothing was changed; move it", path.display())]
    Occupied { path: PathBuf },

    #[error("{} changed while this was running. Nothing was changed; run this again", path.display())]
    ChangedMeanwhile { path: PathBuf },

    #[error("cannot use {}: {cause}; upgrade skillroute", path.display())]
    Manifest { path: PathBuf, cause: String },

    #[error("another install or uninstall is changing {}; wait for it to end", folder.display())]
    Busy { folder: PathBuf },

    #[error("{host} has no folder at {}; run {host} once, or pass its folder with --home", folder.display())]
    NotFound { host: Host, folder: PathBuf },

    #[error("`skills` serves only the folder that {host} itself uses; leave out --home, or set {}", host.location.variables[0].0)]
    OtherHome { host: Host },

    #[error("`skills` uses the index and settings that its hook was wired with; leave out --index and --config")]
    OtherIndex,

    #[error("cannot tell where your home folder is; set HOME")]
    NoHome,

    #[error("{host} has no profile {name:?}; it has: {}", known.join(", "))]
    UnknownProfile { host: Host, name: String, known: Vec<String> },

    #[error("cannot read the past conversations in {}: {cause}; close {host} and try again, or upgrade skillroute", path.display())]
    History { host: Host, path: PathBuf, cause: rusqlite::Error },

    #[error("the hook failed its trial run ({cause}), so the listing was left whole; run `{command}` to see why")]
    Trial { command: String, cause: String },
}

impl HostError {
    pub fn io(action: &'static str, path: &Path, cause: io::Error) -> Self {
        Self::Io { action, path: path.to_owned(), cause }
    }

    pub fn unreadable(path: &Path, cause: impl Into<String>) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.into() }
    }
}
