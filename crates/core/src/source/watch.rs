//! Whether the sources have changed, and where, from metadata alone.
//!
//! Files are stamped for edits, and folders for files that come and go.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::stamp::{Folder, Stamp, hash_of};

/// The unit of work of a check.
const PATHS_PER_BATCH: usize = 128;
/// Fewer batches are checked before a thread would have started.
const BATCHES_PER_THREAD: usize = 3;
/// Worth waiting for a clock tick to pass; coarser file systems get an index that counts as stale instead.
pub(super) const SHORT_WAIT: Duration = Duration::from_millis(30);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watch {
    batches: Vec<Batch>,
    /// A stamp was too fresh to show a further edit within the file system's clock tick.
    pub(super) unsettled: bool,
    /// Some folder can be reached by two paths, and was entered by the first alone.
    pub(super) has_twins: bool,
    /// Some skill is not simply the content of one file in the list.
    pub(super) has_indirect_skills: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Batch {
    /// Its place among the sources.
    pub source: usize,
    /// Empty when the paths are absolute.
    pub root: String,
    rows: Vec<Row>,
}

/// One watched path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub relative: String,
    stamp: u32,
    /// For a skill's file, a hash of the id that it asks for; else 0.
    pub claim: u32,
}

/// A batch, and a path's place in it.
pub(super) type Place = (usize, usize);

/// The paths that are not as they were, each with what is there now.
pub type Changes = BTreeMap<Place, Option<Stamp>>;

impl Watch {
    /// `relative` is `.` for the root itself.
    pub(super) fn add(&mut self, root: &str, relative: &str, stamp: Option<Stamp>) -> Place {
        if self.batches.last().is_none_or(|batch| batch.root != root || batch.rows.len() == PATHS_PER_BATCH) {
            self.batches.push(Batch { root: root.to_owned(), ..Batch::default() });
        }
        let last = self.batches.len() - 1;
        let rows = &mut self.batches[last].rows;
        rows.push(Row { relative: relative.to_owned(), stamp: hash_of(stamp) as u32, claim: 0 });
        (last, rows.len() - 1)
    }

    pub(super) fn add_outside(&mut self, path: &Path, stamp: Option<Stamp>) -> Place {
        self.add("", &path.to_string_lossy(), stamp)
    }

    /// Stamps a file that is about to be read, and says whether it is there.
    pub(super) fn add_now(&mut self, path: &Path) -> bool {
        let wait_for = |stamp: Option<Stamp>| stamp.map(|it| it.settles_in(SystemTime::now())).unwrap_or_default();
        let mut stamp = Stamp::of(path);
        if (Duration::from_nanos(1)..=SHORT_WAIT).contains(&wait_for(stamp)) {
            std::thread::sleep(wait_for(stamp));
            stamp = Stamp::of(path);
        }
        self.unsettled |= !wait_for(stamp).is_zero();
        self.add_outside(path, stamp);
        stamp.is_some()
    }

    /// The same for a folder whose content is watched otherwise: only its coming matters.
    pub(super) fn add_presence(&mut self, folder: &Path) -> bool {
        folder.is_dir() || self.add_now(folder) && folder.is_dir()
    }

    pub(super) fn extend(&mut self, other: Watch) {
        self.batches.extend(other.batches);
        self.unsettled |= other.unsettled;
        self.has_twins |= other.has_twins;
        self.has_indirect_skills |= other.has_indirect_skills;
    }

    /// Says whose paths these are.
    pub(super) fn of_source(mut self, source: usize) -> Watch {
        self.batches.iter_mut().for_each(|batch| batch.source = source);
        self
    }

    pub(super) fn claim(&mut self, (batch, row): Place, claim: u32) {
        self.batches[batch].rows[row].claim = claim;
    }

    /// Takes its own changes as seen.
    pub(super) fn accept(&mut self, changes: &Changes) {
        for (&(batch, row), &stamp) in changes {
            self.batches[batch].rows[row].stamp = hash_of(stamp) as u32;
            self.unsettled |= stamp.is_some_and(|stamp| !stamp.settles_in(SystemTime::now()).is_zero());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn has_a_file_for_each_skill(&self) -> bool {
        !self.has_indirect_skills && !self.batches.is_empty()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = (Place, &Batch, &Row)> {
        self.batches
            .iter()
            .enumerate()
            .flat_map(|(number, batch)| batch.rows.iter().enumerate().map(move |(at, row)| ((number, at), batch, row)))
    }

    /// `None` if there are more than `most`, or if it cannot be told.
    pub fn changes(&self, most: usize) -> Option<Changes> {
        if self.unsettled {
            return None;
        }
        let next = AtomicUsize::new(0);
        let check = || {
            let mut changes = Changes::new();
            while changes.len() <= most {
                let number = next.fetch_add(1, Ordering::Relaxed);
                let Some(batch) = self.batches.get(number) else { return Some(changes) };
                let folder = Folder::open(&batch.root)?;
                for (at, row) in batch.rows.iter().enumerate() {
                    let stamp = folder.stamp(Path::new(&row.relative));
                    changes.extend((hash_of(stamp) as u32 != row.stamp).then_some(((number, at), stamp)));
                }
            }
            None
        };
        let wanted = (self.batches.len() / BATCHES_PER_THREAD).min(4);
        let threads =
            if wanted > 1 { std::thread::available_parallelism().map_or(1, usize::from).min(wanted) } else { 1 };
        std::thread::scope(|scope| {
            // If no thread can be had, this one does all the work.
            let others: Vec<_> =
                (1..threads).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, check)).collect();
            let mut changes = check()?;
            for other in others {
                changes.extend(other.join().ok()??);
            }
            (changes.len() <= most).then_some(changes)
        })
    }
}

impl Batch {
    pub fn path_of(&self, row: &Row) -> PathBuf {
        Path::new(&self.root).join(&row.relative).components().collect()
    }
}
