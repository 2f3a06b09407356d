//! What a conversation has had from us since it began or was compacted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::surface::Repeats;
use crate::index::Record;
use crate::route::{Choice, Via};
use crate::text::Size;

/// It is a cache: losing it only repeats some text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    /// The hash of each entry when it was described, so that an edited one is described again.
    offered: BTreeMap<String, u64>,
    /// Entries that it knows by name alone.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub named: BTreeSet<String>,
    /// The hash of the full listing, if that was served.
    listing: Option<u64>,
    /// It was told how to read the full listing, in place of that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_pointer: bool,
    /// It was served the catalogue of memories.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_catalogue: bool,
    /// Its latest request for memories.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<Asked>,
    /// Set once it has had a tools array with `search_tools`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub array: Option<StandingArray>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StandingArray {
    pub api: String,
    /// Of its bytes.
    pub hash: u64,
    /// What the model reads of it.
    pub size: Size,
    /// Hints, searches and their results, which stay among the messages.
    pub carried: Size,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub scope: Option<String>,
    /// The hashes of those of its terms that some memory holds.
    pub terms: BTreeSet<u32>,
}

impl Conversation {
    pub fn holds(&self, record: &Record) -> bool {
        self.offered.get(&record.id) == Some(&record.hash)
    }

    pub fn add(&mut self, record: &Record) {
        self.offered.insert(record.id.clone(), record.hash);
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
        choice.everything.is_some() && self.listing.replace(sum()) == self.listing
    }
}
