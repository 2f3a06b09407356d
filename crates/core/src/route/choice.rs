//! What was chosen for a request, before it is put into words.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::answer::{Candidate, Outcome, Reason, Via};
use super::features::Features;
use crate::entry::Kind;
use crate::index::{Record, Totals};

#[derive(Clone, Debug)]
pub struct Offer {
    pub candidate: Candidate,
    pub record: Record,
}

#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub kind: Kind,
    pub outcome: Outcome,
    pub reason: Option<Reason>,
    /// The shortlist. Beside a full listing, only a phase's entries, or manual ones that the request named.
    pub offers: Vec<Offer>,
    /// Every record, manual ones too, unless the outcome is a hit or a hint was asked for.
    pub everything: Option<Arc<[Record]>>,
    pub totals: Totals,
    /// The chance that the leading entries of the ranking hold a needed entry.
    pub confidence: f32,
    /// What that rests on, for fitting it.
    pub features: Features,
    /// Memories that matched as well, and were not chosen.
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeftOut {
    pub id: String,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    NoRoom,
    Superseded,
    Expired,
    OtherProject,
    /// Only what earlier releases stored has it.
    Overruled,
}

impl Offer {
    /// One that no word of the request has matched.
    pub fn new(kind: Kind, record: Record, via: Via) -> Offer {
        let candidate = Candidate {
            id: record.id.clone(),
            kind,
            score: 0.0,
            matched: Vec::new(),
            expanded: Vec::new(),
            via,
            manual: record.manual,
            repeated: false,
        };
        Offer { candidate, record }
    }
}

/// As an answer gives a score or a confidence.
pub fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e3).round() / 1e3
}

impl Choice {
    pub fn hit(kind: Kind, offers: Vec<Offer>, totals: Totals) -> Choice {
        Choice { kind, outcome: Outcome::Hit, offers, totals, ..Choice::default() }
    }

    /// The full listing, as a fallback for `reason` or else as a miss.
    pub fn everything(kind: Kind, records: Arc<[Record]>, reason: Option<Reason>) -> Choice {
        let outcome = if reason.is_some() { Outcome::Fallback } else { Outcome::Miss };
        let totals = Totals::of(kind, &records);
        Choice { kind, outcome, reason, everything: Some(records), totals, ..Choice::default() }
    }

    /// The shortlist's records, and then those of the full listing.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.offers.iter().map(|offer| &offer.record).chain(self.listed())
    }

    /// The records of the full listing; none for a hit.
    pub fn listed(&self) -> impl Iterator<Item = &Record> {
        self.everything.iter().flat_map(|records| records.iter()).filter(|record| !record.manual)
    }
}
