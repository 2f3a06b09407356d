//! What must last, kept in the index folder: the remembered sources, the ledger, conversations, learned pairs,
//! and the labels and evidence that decide memory's promotion.

pub(crate) mod conversation;
pub(crate) mod evidence;
pub(crate) mod host_turn;
pub(crate) mod labels;
pub(crate) mod learned;
pub(crate) mod ledger;
pub(crate) mod memory_turn;
pub(crate) mod promotion;
pub(crate) mod remembered;
pub(crate) mod requests;
pub(crate) mod shadow;
pub(crate) mod stored;

use std::path::PathBuf;
use std::time::SystemTime;

/// The per-user index folder: under `XDG_DATA_HOME` or `~/.local/share`, or `LOCALAPPDATA` on Windows.
///
/// `None` when the environment names no home.
pub fn default_index_folder() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_DATA_HOME" };
    let data = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(data.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?.join("skillroute"))
}

/// Milliseconds since 1970, UTC.
pub(crate) fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

/// The UTC day of such a time, as `YYYY-MM-DD`.
pub(crate) fn day_of(time_ms: u64) -> String {
    let time = i64::try_from(time_ms).ok().and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
    jiff::tz::Offset::UTC.to_datetime(time.unwrap_or(jiff::Timestamp::MAX)).date().to_string()
}
