//! Whether the sources have changed, from metadata alone.
//!
//! Files are stamped for edits, and folders for files that come and go. A stamp covers size, inode, and the times of
//! modification and of status change in nanoseconds; the latter cannot be set back.

use std::ffi::CStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The unit of work of a check.
const PATHS_PER_BATCH: u32 = 128;
/// Fewer batches are checked before a thread would have started.
const BATCHES_PER_THREAD: usize = 3;
const MISSING: u64 = 0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Watch {
    batches: Vec<Batch>,
    /// A stamp was too fresh to show a further edit within the file system's clock tick.
    pub(super) unsettled: bool,
    #[serde(skip)]
    previous: Vec<u8>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Batch {
    /// Empty when the paths are absolute.
    root: String,
    /// Each path: how many bytes it shares with the one before, the rest, and a NUL.
    paths: Vec<u8>,
    count: u32,
    digest: u64,
}

impl Watch {
    /// `relative` is `.` for the root itself.
    pub(super) fn add(&mut self, root: &str, relative: &str, stamp: u64) {
        if self.batches.last().is_none_or(|batch| batch.root != root || batch.count == PATHS_PER_BATCH) {
            self.batches.push(Batch { root: root.to_owned(), ..Batch::default() });
            self.previous.clear();
        }
        let Some(batch) = self.batches.last_mut() else { return };
        let shared = relative.bytes().zip(&self.previous).take(255).take_while(|(a, b)| a == *b).count();
        batch.paths.push(shared as u8);
        batch.paths.extend_from_slice(&relative.as_bytes()[shared..]);
        batch.paths.push(0);
        batch.count += 1;
        batch.digest = fold(batch.digest, stamp);
        self.previous = relative.into();
    }

    pub(super) fn add_outside(&mut self, path: &Path, stamp: u64) {
        self.add("", &path.to_string_lossy(), stamp);
    }

    pub(super) fn extend(&mut self, other: Watch) {
        self.batches.extend(other.batches);
        self.unsettled |= other.unsettled;
        self.previous = other.previous;
    }

    /// `None` if the list is damaged.
    pub(super) fn paths(&self) -> Option<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for batch in &self.batches {
            let root = Path::new(&batch.root);
            batch.each_path(|path| paths.push(root.join(&*path.to_string_lossy()).components().collect()))?;
        }
        Some(paths)
    }

    pub fn is_unchanged(&self) -> bool {
        let (next, changed) = (AtomicUsize::new(0), AtomicBool::new(self.unsettled));
        let check = || {
            while let Some(batch) = self.batches.get(next.fetch_add(1, Ordering::Relaxed)) {
                if changed.load(Ordering::Relaxed) || batch.digest_now() != Some(batch.digest) {
                    changed.store(true, Ordering::Relaxed);
                    return;
                }
            }
        };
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
        !changed.into_inner()
    }
}

impl Batch {
    fn each_path(&self, mut visit: impl FnMut(&CStr)) -> Option<()> {
        let (mut path, mut rest) = (Vec::new(), self.paths.as_slice());
        while let Some((&shared, tail)) = rest.split_first() {
            let (suffix, after) = tail.split_at(tail.iter().position(|&byte| byte == 0)? + 1);
            path.truncate(shared.into());
            path.extend_from_slice(suffix);
            visit(CStr::from_bytes_with_nul(&path).ok()?);
            rest = after;
        }
        Some(())
    }

    fn digest_now(&self) -> Option<u64> {
        let (folder, mut digest) = (platform::Folder::open(&self.root)?, 0);
        self.each_path(|path| digest = fold(digest, folder.stamp(path).map_or(MISSING, |stamp| stamp.hash())))?;
        Some(digest)
    }
}

fn fold(digest: u64, stamp: u64) -> u64 {
    xxh3_64_with_seed(&stamp.to_le_bytes(), digest)
}

#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// Device and inode, where the platform has them.
    pub identity: Option<(u64, u64)>,
    pub is_folder: bool,
    size: u64,
    modified: Duration,
    changed: Duration,
}

impl Stamp {
    /// Follows links. `None` when nothing is there.
    pub fn of(path: &Path) -> Option<Stamp> {
        platform::stamp(path)
    }

    pub fn hash(&self) -> u64 {
        // The device is left out: its number can change at a reboot.
        let inode = self.identity.map_or(0, |(_, inode)| inode);
        let fields = [self.size, inode, self.modified.as_nanos() as u64, self.changed.as_nanos() as u64];
        xxh3_64_with_seed(fields.map(u64::to_le_bytes).as_flattened(), 0) | 1
    }

    /// How long until another edit would be sure to get another stamp.
    pub fn settles_in(&self, now: SystemTime) -> Duration {
        let tick = Duration::from_millis(if self.changed.subsec_nanos() == 0 { 2_000 } else { 12 });
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // A time far ahead comes from another machine's clock, and waiting for it would never end.
        Some(self.changed.saturating_add(tick).saturating_sub(now)).filter(|wait| *wait <= 2 * tick).unwrap_or_default()
    }
}

/// A number that changes whenever the file does.
pub fn stamp_of(path: &Path) -> u64 {
    Stamp::of(path).map_or(MISSING, |stamp| stamp.hash())
}

#[cfg(unix)]
mod platform {
    use std::ffi::CStr;
    use std::os::fd::{AsFd, OwnedFd};
    use std::path::Path;
    use std::time::Duration;

    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Stat};

    use super::Stamp;

    /// An open folder spares the kernel the walk from `/` for every path.
    pub struct Folder(Option<OwnedFd>);

    impl Folder {
        pub fn open(root: &str) -> Option<Folder> {
            if root.is_empty() {
                return Some(Folder(None));
            }
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            rustix::fs::open(root, flags, Mode::empty()).ok().map(|folder| Folder(Some(folder)))
        }

        pub fn stamp(&self, path: &CStr) -> Option<Stamp> {
            let folder = self.0.as_ref().map_or(CWD, AsFd::as_fd);
            rustix::fs::statat(folder, path, AtFlags::empty()).ok().map(convert)
        }
    }

    pub fn stamp(path: &Path) -> Option<Stamp> {
        rustix::fs::stat(path).ok().map(convert)
    }

    #[allow(clippy::unnecessary_cast, reason = "the field types differ between platforms")]
    fn convert(stat: Stat) -> Stamp {
        let time = |seconds: i64, nanos: u32| Duration::new(seconds.max(0) as u64, nanos % 1_000_000_000);
        Stamp {
            identity: Some((stat.st_dev as u64, stat.st_ino as u64)),
            is_folder: FileType::from_raw_mode(stat.st_mode).is_dir(),
            size: stat.st_size as u64,
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
            changed: time(stat.st_ctime as i64, stat.st_ctime_nsec as u32),
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use std::ffi::CStr;
    use std::path::{Path, PathBuf};
    use std::time::SystemTime;

    use super::Stamp;

    pub struct Folder(PathBuf);

    impl Folder {
        pub fn open(root: &str) -> Option<Folder> {
            Some(Folder(root.into()))
        }

        pub fn stamp(&self, path: &CStr) -> Option<Stamp> {
            stamp(&self.0.join(path.to_str().ok()?))
        }
    }

    pub fn stamp(path: &Path) -> Option<Stamp> {
        let metadata = std::fs::metadata(path).ok()?;
        let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Some(Stamp { identity: None, is_folder: metadata.is_dir(), size: metadata.len(), modified, changed: modified })
    }
}
