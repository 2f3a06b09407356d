//! What must last, kept in the index folder: the remembered sources, the ledger, conversations and learned pairs.

pub mod conversation;
pub mod host_turn;
pub mod learned;
pub mod ledger;
pub mod memory_turn;
pub mod migrate;
pub mod redact;
pub mod remembered;
pub mod requests;
pub mod stored;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

/// The per-user index folder: under `XDG_DATA_HOME` or `~/.local/share`, or `LOCALAPPDATA` on Windows.
///
/// `None` when the environment names no home.
pub fn default_index_folder() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" };
    let data = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(data.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?.join("skillroute"))
}
