//! What each conversation has already been given. This is a cache: losing it only repeats some text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::stored;
use crate::entry::Kind;
use crate::error::Result;
use crate::files::Durability;
use crate::index::Record;
use crate::route::{Choice, Via};

const VERSION: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

/// What one conversation holds of one kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Conversation {
    /// The hash of each entry when it was offered, so that an edited one is offered again.
    offered: BTreeMap<String, u64>,
    /// Of the full listing, if that was served.
    listing: Option<u64>,
}

/// The file in which `topic` is kept for a conversation. The id is hashed, because it is never to be a path.
pub(crate) fn path(folder: &Path, id: &str, topic: &str) -> PathBuf {
    folder.join(format!("conversations/{:032x}-{topic}.json", xxh3_128(id.as_bytes())))
}

impl Conversation {
    pub fn read(folder: &Path, id: &str, kind: Kind) -> Conversation {
        stored::read(&path(folder, id, kind.singular()), VERSION, "").ok().flatten().unwrap_or_default()
    }

    pub fn write(&self, folder: &Path, id: &str, kind: Kind) -> Result<()> {
        let path = path(folder, id, kind.singular());
        // One new conversation in 32 pays for the clean-up.
        if xxh3_128(id.as_bytes()).is_multiple_of(32) && !path.exists() {
            remove_old(&folder.join("conversations"));
        }
        stored::write(&path, VERSION, self, Durability::Cache)
    }

    /// After a compaction the conversation no longer holds what it was given.
    pub fn forget(folder: &Path, id: &str) {
        for kind in Kind::ALL {
            let _ = fs::remove_file(path(folder, id, kind.singular()));
        }
    }

    pub fn holds(&self, record: &Record) -> bool {
        self.offered.get(&record.id) == Some(&record.hash)
    }

    pub fn add(&mut self, record: &Record) {
        self.offered.insert(record.id.clone(), record.hash);
    }

    /// Marks the candidates that were offered before, and drops pins that were.
    pub fn mark_repeats(&self, choice: &mut Choice) {
        choice.offers.retain(|offer| offer.candidate.via != Via::Pin || !self.holds(&offer.record));
        choice.offers.iter_mut().for_each(|offer| offer.candidate.repeated = self.holds(&offer.record));
    }

    /// Whether the choice is a full listing that this conversation has had, unchanged.
    pub fn holds_listing(&self, choice: &Choice) -> bool {
        self.listing.is_some() && self.listing == listing_hash(choice)
    }

    pub fn add_choice(&mut self, choice: &Choice) {
        choice.offers.iter().for_each(|offer| self.add(&offer.record));
        self.listing = listing_hash(choice).or(self.listing);
    }
}

fn listing_hash(choice: &Choice) -> Option<u64> {
    choice.everything.as_ref().map(|_| choice.listed().fold(0, |sum: u64, record| sum.wrapping_add(record.hash)))
}

fn remove_old(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
        if age() > Some(KEPT_FOR) {
            let _ = fs::remove_file(file.path());
        }
    }
}
