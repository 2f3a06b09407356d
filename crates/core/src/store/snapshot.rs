//! The registry at one moment, and what happened on the way to it.

use std::sync::Arc;

use crate::error::{Action, Error, Result};
use crate::index::{Index, Record};
use crate::route::Reason;
use crate::source::Registry;

/// What happened on the way to an answer.
#[derive(Clone, Debug, Default)]
pub struct Health {
    pub repaired: Option<Reason>,
    pub warnings: Vec<String>,
    /// Some source could not be read.
    pub incomplete: bool,
}

impl Health {
    /// Names the files that were skipped. Nobody sees a build report here, and none must drop out without a word.
    pub(super) fn after_reading(registry: &Registry, lenient_too: bool) -> Health {
        const SHOWN: usize = 10;
        let is_notable = |action| action == Action::Skipped || (lenient_too && action == Action::Lenient);
        let notable = registry.notes.iter().filter(|note| is_notable(note.action)).map(ToString::to_string);
        let notable: Vec<String> = notable.filter(|note| !registry.vanished.contains(note)).collect();
        let more =
            (notable.len() > SHOWN).then(|| format!("{} more; `skillroute build` names them", notable.len() - SHOWN));
        Health { warnings: notable.into_iter().take(SHOWN).chain(more).collect(), ..Health::default() }
    }

    pub(super) fn note_vanished(&mut self, causes: &[String]) {
        self.incomplete = !causes.is_empty();
        self.warnings.extend_from_slice(causes);
    }
}

/// What a caller needs of the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// An answer as soon as the store's [`Repair`](super::Repair) allows, from the sources alone if need be.
    Answer,
    /// An index, however long a rebuild takes.
    Index,
    /// One that is verified from end to end, for many queries in a row.
    Verified,
    /// The same with nothing written, so it may exist in memory alone.
    Unsaved,
}

/// The registry at one moment.
pub struct Snapshot {
    /// A current index; or else the sources' records, and why there is none.
    pub contents: Result<Arc<Index>, (Arc<[Record]>, Reason)>,
    pub health: Health,
}

impl Snapshot {
    /// Always there for any need but [`Need::Answer`].
    pub fn index(&self) -> Result<&Arc<Index>> {
        self.contents.as_ref().map_err(|_| Error::Damaged)
    }

    /// Manual ones too.
    pub fn records(&self) -> Result<Arc<[Record]>> {
        match &self.contents {
            Ok(index) => Ok(index.records()?),
            Err((records, _)) => Ok(records.clone()),
        }
    }
}
