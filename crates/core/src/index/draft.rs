//! What a build is given, and why it may stop.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::{ExpansionTerms, Provenance};
use crate::entry::{Entry, Kind};
use crate::progress::OnProgress;
use crate::source::Watch;
use crate::text::Size;

/// Everything that goes into an index.
pub struct Draft<'a> {
    pub kind: Kind,
    pub entries: &'a [Entry],
    /// One for each entry.
    pub records: &'a [Record],
    /// Terms with their impacts, for each entry; or none at all.
    pub expansions: &'a [ExpansionTerms],
    /// Past requests, by the id that they led to.
    pub learned: &'a BTreeMap<String, Vec<String>>,
    /// The user's own words, by the id, name or pattern of their entries.
    pub aliases: &'a BTreeMap<String, Vec<String>>,
    /// The path of each source.
    pub roots: Vec<String>,
    pub watch: &'a Watch,
    pub provenance: Provenance,
    pub patching: Patching,
    /// Texts whose size a route should know without a tokenizer.
    pub fixed_texts: Vec<(String, Size)>,
    pub deadline: Option<Instant>,
    pub progress: OnProgress<'a>,
}

/// Whether a few changed files can be laid over an index, in place of building it again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Patching {
    #[default]
    Never,
    /// With the answers of a fresh build. For that it keeps its weak postings, and who writes each word.
    Exact,
    /// Those would take too much room, so common words of bodies count a little differently until it is rebuilt.
    Rough,
}

impl Patching {
    /// A smaller registry is rebuilt in a few milliseconds.
    const FEWEST_ENTRIES: usize = 100;
    const MOST_FOR_EXACT: usize = 4_000;

    /// Memories are left out because they speak of each other.
    pub fn of(kind: Kind, entries: usize, watch: &Watch) -> Patching {
        match entries {
            _ if kind != Kind::Skill || !watch.has_a_file_for_each_skill() => Patching::Never,
            ..Patching::FEWEST_ENTRIES => Patching::Never,
            Patching::FEWEST_ENTRIES..=Patching::MOST_FOR_EXACT => Patching::Exact,
            _ => Patching::Rough,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("the index could not be built in time")]
    OutOfTime,
    #[error("a part of the index would pass 4 GiB; index fewer sources")]
    TooLarge,
    #[error("the list of spellings could not be built ({0}); please report this")]
    Dictionary(#[from] fst::Error),
    #[error("the new index does not open; please report this")]
    Unreadable,
}
