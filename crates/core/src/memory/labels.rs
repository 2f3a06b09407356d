//! Judgements on real memory requests. Each holds the decision that it judges, so it outlives the ledger's rotation.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::Durability;
use crate::state::memory_turn::MemoryTurn;
use crate::state::stored;

const VERSION: u32 = 1;

/// What was right for one request. A list that is `None` was not judged; an empty one says "none".
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub required: Vec<String>,
    pub stale: Option<Vec<String>>,
    pub overridden: Option<Vec<String>>,
}

impl Judgement {
    /// An id that is given twice counts once.
    pub fn new(required: Vec<String>, stale: Option<Vec<String>>, overridden: Option<Vec<String>>) -> Judgement {
        let set = |ids: Vec<String>| Vec::from_iter(BTreeSet::from_iter(ids));
        Judgement { required: set(required), stale: stale.map(set), overridden: overridden.map(set) }
    }

    /// Whether the memory has to do with the request, for good or ill.
    pub fn names(&self, id: &str) -> bool {
        self.required.iter().chain(self.stale.iter().chain(&self.overridden).flatten()).any(|named| named == id)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// The ledger's name for the request.
    pub request: String,
    /// When the request was made.
    pub time_ms: u64,
    pub turn: MemoryTurn,
    pub judgement: Judgement,
}

#[derive(Default, Serialize, Deserialize)]
struct Labels {
    labels: Vec<Label>,
}

fn path(folder: &Path) -> PathBuf {
    folder.join("memory-labels.json")
}

pub fn read(folder: &Path) -> Result<Vec<Label>> {
    let remedy = "restore it, or remove it and label again";
    Ok(stored::read::<Labels>(&path(folder), VERSION, remedy)?.unwrap_or_default().labels)
}

/// Replaces the file whole, so that a kill leaves the labels as they were or as they are now.
pub fn write(folder: &Path, labels: Vec<Label>) -> Result<()> {
    stored::write(&path(folder), VERSION, &Labels { labels }, Durability::Synced)
}
