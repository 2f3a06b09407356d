//! What a conversation has had from us since it began or was compacted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::surface::Repeats;
use crate::index::Record;
use crate::route::{Choice, Via};
use crate::text::Size;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    #[serde(rename = "skills")]
    pub described: Described,
    /// Entries that it knows by name alone.
    pub named: BTreeSet<String>,
    /// It knows how to load an entry and how to search again.
    pub instructed: bool,
    /// It has had its one brief listing.
    pub listed: bool,
    /// The start of the last request that stood by itself.
    pub previous: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Described {
    /// The hash of each entry when it was offered, so that an edited one is offered again.
    offered: BTreeMap<String, u64>,
    /// Of the full listing, if that was served.
    listing: Option<u64>,
    /// Set once it has had a tools array with `search_tools`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub array: Option<GrownArray>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GrownArray {
    /// In the order in which they joined.
    pub ids: Vec<String>,
    /// The calls of `search_tools` and their results, which stay among the messages.
    pub searches: Size,
}

impl From<Described> for Conversation {
    fn from(described: Described) -> Conversation {
        Conversation { described, ..Conversation::default() }
    }
}

impl Conversation {
    pub fn holds(&self, record: &Record) -> bool {
        self.described.offered.get(&record.id) == Some(&record.hash)
    }

    pub fn add(&mut self, record: &Record) {
        self.described.offered.insert(record.id.clone(), record.hash);
    }

    /// A compaction keeps the gist of the task, so a follow-up still leans on the request before it.
    pub fn forget(&mut self) {
        *self = Conversation { previous: std::mem::take(&mut self.previous), ..Conversation::default() };
    }

    /// Marks the repeats, drops pins that were given before, and notes the choice as given.
    /// Returns whether it is a full listing that was given before, unchanged.
    pub fn follow(&mut self, choice: &mut Choice, repeats: Repeats) -> bool {
        choice.offers.retain(|offer| offer.candidate.via != Via::Pin || !self.holds(&offer.record));
        let names_repeats = match repeats {
            Repeats::Named => true,
            Repeats::NamedTogether => choice.offers.iter().all(|offer| self.holds(&offer.record)),
            Repeats::Described => false,
        };
        for offer in &mut choice.offers {
            offer.candidate.repeated = names_repeats && self.holds(&offer.record);
            self.add(&offer.record);
        }
        let sum = || choice.listed().fold(0, |sum: u64, record| sum.wrapping_add(record.hash));
        choice.everything.is_some() && self.described.listing.replace(sum()) == self.described.listing
    }
}
