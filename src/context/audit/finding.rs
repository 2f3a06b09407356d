//! Something that an audit proposes to trim or mend.

use std::cmp::Reverse;

use serde::Serialize;

use super::amount::Amount;
use crate::measure::eval::finding::some_of;
use crate::text;

/// Findings that are no levers are listed in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Concern {
    ToolSchemas,
    SkillListing,
    RepeatedRules,
    LongRules,
    LongMemory,
    UnusedSkills,
    BrokenReference,
    NearDuplicates,
    Unfindable,
    CostlyText,
    PassingState,
    UnusedToolset,
    HistoryCeiling,
}

/// What it gains to act on a finding that makes every request smaller.
#[derive(Serialize)]
pub(crate) struct Lever {
    /// Of the whole request. `None` where the size of that is not known.
    pub share: Option<f64>,
    /// The fresh tokens that it saves in thirty turns with a prompt cache.
    pub priced: i64,
    /// `None` where nothing is lost.
    pub loses: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Finding {
    pub(super) kind: Concern,
    /// Of the fixed input that it is about.
    #[serde(flatten)]
    pub size: Amount,
    pub(super) summary: String,
    /// The ids, paths or lines.
    pub(super) subjects: Vec<String>,
    pub remedy: String,
    #[serde(flatten)]
    pub lever: Option<Lever>,
}

impl Finding {
    pub(super) fn new(kind: Concern, size: Amount, summary: impl Into<String>, remedy: impl Into<String>) -> Finding {
        Finding { kind, size, summary: summary.into(), subjects: Vec::new(), remedy: remedy.into(), lever: None }
    }

    pub(super) fn naming(self, subjects: impl IntoIterator<Item = String>) -> Finding {
        Finding { subjects: subjects.into_iter().collect(), ..self }
    }

    pub fn is_lossless(&self) -> bool {
        self.lever.as_ref().is_some_and(|lever| lever.loses.is_none())
    }

    /// What loses nothing comes first, and then the other levers.
    pub(super) fn place(&self) -> impl Ord + use<> {
        (!self.is_lossless(), self.lever.is_none().then_some(self.kind), Reverse(self.size.bytes))
    }

    /// One line, which names at most `most` subjects.
    pub fn describe(&self, most: usize) -> String {
        let subjects = if self.subjects.is_empty() {
            String::new()
        } else {
            format!(": {}", some_of(&self.subjects, most, text::one_line))
        };
        text::one_line(&format!("{}{subjects}", self.summary))
    }
}
