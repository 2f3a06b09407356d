//! Takes a host's files from how they are to how they are wanted, and back, whenever a run is killed.

mod diff;
mod files;
mod manifest;
mod save;

pub(super) use files::Files;
pub(crate) use files::Wanted;
pub(crate) use manifest::{Manifest, sha256};
pub(super) use save::put;
