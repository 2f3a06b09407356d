//! What a file's metadata says of its content.
//!
//! A stamp covers size, inode, and the times of modification and of status change in nanoseconds; the latter cannot be
//! set back.

use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

pub(super) use platform::Folder;

/// A little over the step by which the clock for files advances.
const CLOCK_TICK: Duration = Duration::from_millis(if cfg!(windows) { 18 } else { 12 });

#[derive(Clone, Copy)]
pub struct Stamp {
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
        Folder::open("")?.stamp(path)
    }

    pub fn age(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(self.changed)
    }

    /// How long until another edit would be sure to get another stamp.
    pub fn settles_in(&self, now: SystemTime) -> Duration {
        let tick = if self.changed.subsec_nanos() == 0 { Duration::from_secs(2) } else { CLOCK_TICK };
        let now = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // A time far ahead comes from another machine's clock, and waiting for it would never end.
        Some(self.changed.saturating_add(tick).saturating_sub(now)).filter(|wait| *wait <= 2 * tick).unwrap_or_default()
    }
}

/// A number that changes whenever the file does.
pub fn stamp_of(path: &Path) -> u64 {
    hash_of(Stamp::of(path))
}

/// 0 when nothing is there.
pub(super) fn hash_of(stamp: Option<Stamp>) -> u64 {
    let Some(Stamp { identity, size, modified, changed, .. }) = stamp else { return 0 };
    // The device is left out: its number can change at a reboot.
    let fields = [size, identity.map_or(0, |(_, inode)| inode), modified.as_nanos() as u64, changed.as_nanos() as u64];
    xxh3_64(fields.map(u64::to_le_bytes).as_flattened()) | 1
}

#[cfg(unix)]
mod platform {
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

        pub fn stamp(&self, path: &Path) -> Option<Stamp> {
            let folder = self.0.as_ref().map_or(CWD, AsFd::as_fd);
            rustix::fs::statat(folder, path, AtFlags::empty()).ok().map(convert)
        }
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

#[cfg(windows)]
mod platform {
    use std::path::{Path, PathBuf};
    use std::time::{Duration, SystemTime};

    use super::Stamp;
    use crate::files::windows;

    const FROM_1601_TO_1970: Duration = Duration::from_secs(11_644_473_600);

    pub struct Folder(PathBuf);

    impl Folder {
        pub fn open(root: &str) -> Option<Folder> {
            Some(Folder(root.into()))
        }

        pub fn stamp(&self, path: &Path) -> Option<Stamp> {
            let file = windows::inspect(&self.0.join(path))?;
            let metadata = file.metadata().ok()?;
            let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            let changed = Duration::from_nanos(windows::change_time(&file) as u64) * 100;
            let changed = changed.checked_sub(FROM_1601_TO_1970).unwrap_or(modified);
            // Some network drives give several files one number.
            Some(Stamp { identity: None, is_folder: metadata.is_dir(), size: metadata.len(), modified, changed })
        }
    }
}
