//! What a build is given, and why it may stop.

use std::collections::BTreeMap;
use std::time::Instant;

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
    /// Texts whose size a route should know without a tokenizer.
    pub fixed_texts: Vec<(String, Size)>,
    pub deadline: Option<Instant>,
    pub progress: OnProgress<'a>,
}

#[derive(Debug, thiserror::Error)]
pub enum Stopped {
    #[error("the index could not be built in time")]
    OutOfTime,
    #[error("the entries' descriptions pass 4 GiB; index fewer sources")]
    TooLarge,
    #[error("the term dictionary could not be built ({0}); please report this")]
    Dictionary(#[from] fst::Error),
    #[error("the new index does not open; please report this")]
    Unreadable,
}
