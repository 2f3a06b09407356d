//! How entries and terms are stored and opened. The only module that knows bytes; `index/FORMAT.md` describes them.
//!
//! An index is a cache. Every read is checked, and answers [`Damaged`] instead of a wrong value.

mod blocks;
mod build;
mod codec;
mod count;
mod dictionary;
mod draft;
mod fields;
#[cfg(fuzzing)]
mod forge;
mod invert;
mod patch;
mod postings;
mod reader;
mod record;
mod saved;
pub mod weigh;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::entry::Kind;
use crate::error::Error;
use crate::text::Size;
pub use build::{build, build_plain, patch};
pub use draft::{Draft, Patching, Stopped};
pub use postings::{Mark, Postings, Tier};
pub use reader::Index;
pub use record::{CUT, Counting, Record, Totals, records_of};

/// The terms that a model gave one entry, with their impacts.
pub type ExpansionTerms = Vec<(Arc<str>, u8)>;

/// The bytes are not those that were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", Error::Damaged)]
pub struct Damaged;

impl From<Damaged> for Error {
    fn from(_: Damaged) -> Error {
        Error::Damaged
    }
}

/// Why an index file cannot answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unusable {
    Missing,
    Corrupt,
    /// Sound, but made from other sources or settings, or by another version.
    Stale,
}

impl From<Damaged> for Unusable {
    fn from(_: Damaged) -> Self {
        Unusable::Corrupt
    }
}

fn name_hash(folded_name: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(folded_name.as_bytes()) as u32
}

fn path_hash(path: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64_with_seed(path.as_bytes(), 1) as u32
}

/// What is known about an index as a whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Meta {
    pub kind: Kind,
    pub entries: u32,
    pub totals: Totals,
    pub summary: weigh::Summary,
    pub provenance: Provenance,
    pub patching: Patching,
    /// Exact sizes of the fixed lines around an answer, by their hash.
    fixed_sizes: Vec<(u64, Size)>,
    /// The path of each source.
    pub roots: Vec<String>,
    layout: Layout,
}

/// What an index was built from, besides the files that its watch list covers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Provenance {
    /// Of the sources, the settings that shape the index, and the learned pairs.
    pub fingerprint: u64,
    pub model: Option<String>,
    /// It answers for now, and should be built again: a repair never loads the model, and a patch may be rough or old.
    pub provisional: bool,
    /// One message for each source that could not be read.
    pub vanished: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Layout {
    watch: Range<usize>,
    record_offsets: Range<usize>,
    records: Range<usize>,
    names: Range<usize>,
    spellings: Range<usize>,
    expansion_terms: Range<usize>,
    shards: Vec<dictionary::Shard>,
}
