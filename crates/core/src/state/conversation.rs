//! Where the state of each conversation is kept. It is a cache: losing it only repeats some text.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::stored;
use crate::entry::Kind;
use crate::files::{self, Durability, Lock};

const VERSION: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);
const FILES_KEPT: usize = 10_000;
/// Conversations share this many locks, so that lock files do not pile up.
const LOCKS: u128 = 32;
/// After this long a stuck process is passed over, since an answer matters more than this cache.
const PATIENCE: Duration = Duration::from_secs(5);

/// One topic of one conversation, locked from the moment it is read until it is saved or dropped.
pub struct Locked<T> {
    pub state: T,
    /// `None` for a request that is part of no conversation.
    file: Option<(PathBuf, u128, Option<Lock>)>,
}

/// The id is hashed, because it is never to be a path.
fn path(folder: &Path, hash: u128, topic: &str) -> PathBuf {
    folder.join(format!("conversations/{hash:032x}-{topic}.json"))
}

impl<T: Default + PartialEq + Serialize + DeserializeOwned> Locked<T> {
    pub fn open(folder: &Path, id: Option<&str>, topic: &str) -> Locked<T> {
        let Some(hash) = id.map(|id| xxh3_128(id.as_bytes())) else {
            return Locked { state: T::default(), file: None };
        };
        let lock = Lock::acquire(&folder.join(format!("locks/conversation-{}.{topic}", hash % LOCKS)), PATIENCE);
        let path = path(folder, hash, topic);
        let state = stored::read(&path, VERSION, "").ok().flatten().unwrap_or_default();
        Locked { state, file: Some((path, hash, lock.ok().flatten())) }
    }

    /// Returns a warning if the new state could not be written.
    pub fn save(self, state: &T) -> Option<String> {
        let (path, hash, _lock) = self.file.filter(|_| *state != self.state)?;
        // One new conversation in 32 pays for the clean-up.
        if hash.is_multiple_of(32) && !path.exists() {
            path.parent().inspect(|folder| files::trim_cache(folder, FILES_KEPT, KEPT_FOR, &[]));
        }
        stored::write(&path, VERSION, state, Durability::Cache).err().map(|error| error.to_string())
    }
}

fn array_path(folder: &Path, hash: u64) -> PathBuf {
    folder.join(format!("conversations/{hash:016x}-array.json"))
}

/// Keeps a tools array for the conversations that begin with it, in case the registry changes under them.
/// Returns a warning if it could not be written.
pub(crate) fn keep_array(folder: &Path, hash: u64, array: &str) -> Option<String> {
    let kept = KeptArray { array: array.to_owned() };
    stored::write(&array_path(folder, hash), VERSION, &kept, Durability::Cache).err().map(|error| error.to_string())
}

pub(crate) fn kept_array(folder: &Path, hash: u64) -> Option<String> {
    Some(stored::read::<KeptArray>(&array_path(folder, hash), VERSION, "").ok()??.array)
}

#[derive(Serialize, Deserialize)]
struct KeptArray {
    array: String,
}

/// After a compaction the conversation no longer holds the entries that it was given.
pub fn forget(folder: &Path, id: &str) {
    for kind in Kind::ALL {
        let _ = fs::remove_file(path(folder, xxh3_128(id.as_bytes()), kind.singular()));
    }
}
