//! Takes a host's files from how they are to how they are wanted, and back, whenever a run is killed.

mod diff;
mod files;
mod manifest;
mod save;

pub(crate) use files::{Files, Wanted};
pub(crate) use manifest::{Manifest, sha256};
pub(crate) use save::put;
