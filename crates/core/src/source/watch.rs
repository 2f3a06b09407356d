//! Whether the sources have changed, and where, from metadata alone.
//!
//! Files are stamped for edits, and folders for files that come and go.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Deserializer, Serialize};

use super::stamp::{Folder, MISSING, Stamp};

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
    #[serde(skip)]
    previous: Vec<u8>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Batch {
    /// Its place among the sources.
    source: usize,
    /// Empty when the paths are absolute.
    root: String,
    /// Each path: how many bytes it shares with the one before, the rest, and a NUL.
    #[serde(deserialize_with = "in_one_piece")]
    paths: Vec<u8>,
    /// For each path, four bytes of its stamp and four of its claim.
    #[serde(deserialize_with = "in_one_piece")]
    marks: Vec<u8>,
}

fn in_one_piece<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(from).map(<[u8]>::to_vec)
}

/// A batch, and a path's place in it.
pub(super) type Place = (usize, usize);

/// One watched path.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub place: Place,
    pub source: usize,
    pub root: &'a str,
    pub relative: &'a str,
    /// For a skill's file, a hash of the id that it asks for; else 0.
    pub claim: u32,
}

impl Row<'_> {
    pub fn path(&self) -> PathBuf {
        Path::new(self.root).join(self.relative).components().collect()
    }
}

/// The paths that are not as they were, in the order of the list, each with what is there now.
pub struct Changes(pub(super) Vec<(Place, Option<Stamp>)>);

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn mark_of(stamp: u64) -> [u8; 4] {
    (stamp as u32).to_le_bytes()
}

impl Watch {
    /// `relative` is `.` for the root itself.
    pub(super) fn add(&mut self, root: &str, relative: &str, stamp: u64) -> Place {
        if self.batches.last().is_none_or(|batch| batch.root != root || batch.marks().len() == PATHS_PER_BATCH) {
            self.batches.push(Batch { root: root.to_owned(), ..Batch::default() });
            self.previous.clear();
        }
        let last = self.batches.len() - 1;
        let batch = &mut self.batches[last];
        let shared = relative.bytes().zip(&self.previous).take(255).take_while(|(a, b)| a == *b).count();
        batch.paths.push(shared as u8);
        batch.paths.extend_from_slice(&relative.as_bytes()[shared..]);
        batch.paths.push(0);
        batch.marks.extend([mark_of(stamp), [0; 4]].as_flattened());
        self.previous = relative.into();
        (last, batch.marks().len() - 1)
    }

    pub(super) fn add_outside(&mut self, path: &Path, stamp: u64) -> Place {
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
        self.add_outside(path, stamp.map_or(MISSING, |stamp| stamp.hash()));
        stamp.is_some()
    }

    /// The same for a folder whose content is watched otherwise: only its coming matters.
    pub(super) fn add_presence(&mut self, folder: &Path) -> bool {
        folder.is_dir() || self.add_now(folder) && folder.is_dir()
    }

    pub(super) fn extend(&mut self, other: Watch) {
        if !other.batches.is_empty() {
            self.previous = other.previous;
        }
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

    fn mark(&mut self, (batch, row): Place, offset: usize, mark: [u8; 4]) {
        let marks = self.batches.get_mut(batch).and_then(|batch| batch.marks.as_chunks_mut::<8>().0.get_mut(row));
        marks.into_iter().for_each(|marks| marks[offset..][..4].copy_from_slice(&mark));
    }

    pub(super) fn claim(&mut self, place: Place, claim: u32) {
        self.mark(place, 4, claim.to_le_bytes());
    }

    /// Takes the changes as seen.
    pub(super) fn accept(&mut self, changes: &Changes) {
        for (place, stamp) in &changes.0 {
            self.mark(*place, 0, mark_of(stamp.map_or(MISSING, |stamp| stamp.hash())));
            self.unsettled |= stamp.is_some_and(|stamp| !stamp.settles_in(SystemTime::now()).is_zero());
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn has_a_file_for_each_skill(&self) -> bool {
        !self.has_indirect_skills && !self.batches.is_empty()
    }

    /// `None` if the list is damaged.
    pub(super) fn each_row(&self, mut visit: impl FnMut(Row)) -> Option<()> {
        self.batches.iter().enumerate().try_for_each(|(number, batch)| {
            batch.each_path(|row, path, [.., a, b, c, d]| {
                let (source, root, claim) = (batch.source, batch.root.as_str(), u32::from_le_bytes([a, b, c, d]));
                visit(Row { place: (number, row), source, root, relative: path.to_str().unwrap_or_default(), claim });
            })
        })
    }

    pub fn is_unchanged(&self) -> bool {
        self.changes(0).is_some()
    }

    /// `None` if there are more than `most`, or if it cannot be told.
    pub fn changes(&self, most: usize) -> Option<Changes> {
        let (next, given_up, changes) = (AtomicUsize::new(0), AtomicBool::new(self.unsettled), Mutex::new(Vec::new()));
        let check_next = || {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let batch = self.batches.get(number).filter(|_| !given_up.load(Ordering::Relaxed))?;
            let within_limit = batch.changes().zip(changes.lock().ok()).is_some_and(|(found, mut changes)| {
                changes.extend(found.into_iter().map(|(row, stamp)| ((number, row), stamp)));
                changes.len() <= most
            });
            given_up.fetch_or(!within_limit, Ordering::Relaxed);
            Some(())
        };
        let check = || while check_next().is_some() {};
        let wanted = (self.batches.len() / BATCHES_PER_THREAD).min(4);
        let threads =
            if wanted > 1 { std::thread::available_parallelism().map_or(1, usize::from).min(wanted) } else { 1 };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // If no thread can be had, this one does all the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, check);
            }
            check();
        });
        let mut changes = changes.into_inner().ok().filter(|_| !given_up.into_inner())?;
        changes.sort_unstable_by_key(|(place, _)| *place);
        Some(Changes(changes))
    }
}

impl Batch {
    fn marks(&self) -> &[[u8; 8]] {
        self.marks.as_chunks().0
    }

    fn each_path(&self, mut visit: impl FnMut(usize, &CStr, [u8; 8])) -> Option<()> {
        let (mut path, mut rest) = (Vec::new(), self.paths.as_slice());
        for (row, marks) in self.marks().iter().enumerate() {
            let (&shared, tail) = rest.split_first()?;
            let (suffix, after) = tail.split_at(tail.iter().position(|&byte| byte == 0)? + 1);
            path.truncate(shared.into());
            path.extend_from_slice(suffix);
            visit(row, CStr::from_bytes_with_nul(&path).ok()?, *marks);
            rest = after;
        }
        Some(())
    }

    fn changes(&self) -> Option<Vec<(usize, Option<Stamp>)>> {
        let (folder, mut changes) = (Folder::open(&self.root)?, Vec::new());
        self.each_path(|row, path, marks| {
            let stamp = folder.stamp(path);
            if !marks.starts_with(&mark_of(stamp.map_or(MISSING, |stamp| stamp.hash()))) {
                changes.push((row, stamp));
            }
        })?;
        Some(changes)
    }
}
