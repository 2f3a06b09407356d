//! Whether the sources have changed, for a process that keeps asking.
//!
//! Checking a thousand skills takes longer than routing among them. Linux queues word of a change before the call that
//! made it returns, so an empty queue says as much as a check.

use std::sync::{Mutex, PoisonError};

use super::watch::Watch;

/// Posting costs about as much as this many checks, so a process that asks only a few times never pays for it.
const CHECKS_BEFORE_POSTING: u32 = 8;

/// Belongs to one watch list.
#[derive(Default)]
pub struct Sentry(Mutex<Duty>);

#[derive(Default)]
struct Duty {
    checks: u32,
    post: Option<platform::Post>,
}

impl Sentry {
    /// As [`Watch::is_unchanged`]. `watch` is called only when the answer is not known.
    pub fn is_unchanged<E>(&self, watch: impl FnOnce() -> Result<Watch, E>) -> Result<bool, E> {
        let duty = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let checks = {
            let mut duty = duty();
            match &duty.post {
                Some(post) if post.is_quiet() => return Ok(true),
                Some(_) => *duty = Duty::default(),
                None => duty.checks = duty.checks.saturating_add(1),
            }
            duty.checks
        };
        let watch = watch()?;
        // Before the check, so that no change falls between the two.
        let post = || {
            let mut paths = Vec::new();
            watch.each_row(|row| paths.push(row.path()))?;
            platform::Post::at(&paths)
        };
        let post = (checks == CHECKS_BEFORE_POSTING).then(post).flatten();
        let is_unchanged = watch.is_unchanged();
        if is_unchanged && post.is_some() {
            duty().post = post;
        }
        Ok(is_unchanged)
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    use rustc_hash::FxHashSet;
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// Fewer are checked in a moment, and a user has only so many queues.
    const FEWEST_PATHS: usize = 200;
    /// ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Elsewhere another machine may change a file unannounced.
    const LOCAL_FILE_SYSTEMS: [u32; 7] =
        [0xEF53, 0x5846_5342, 0x9123_683E, 0x2FC1_2FC1, 0xF2F5_2010, 0x0102_1994, 0x794C_7630];

    pub struct Post {
        /// Never read, so that a forked process cannot take its parent's news.
        queue: OwnedFd,
        /// Links, which can come to lead elsewhere unannounced, and paths with nothing there to watch.
        polled: Vec<(PathBuf, Option<(u64, u64)>)>,
    }

    fn identity(path: &Path) -> Option<(u64, u64)> {
        path.metadata().ok().map(|found| (found.dev(), found.ino()))
    }

    impl Post {
        pub fn at(paths: &[PathBuf]) -> Option<Post> {
            let allowed: usize =
                std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
            // The user's editor needs its share.
            (FEWEST_PATHS..allowed / 4).contains(&paths.len()).then_some(())?;
            let mut post = Post { queue: inotify::init(CreateFlags::CLOEXEC).ok()?, polled: Vec::new() };
            let (mut placed, mut devices) = (FxHashSet::default(), FxHashSet::default());
            for path in paths {
                for step in path.ancestors().take_while(|step| placed.insert(*step)) {
                    post.watch_place(step);
                }
                let Ok(found) = path.metadata() else { continue };
                if devices.insert(found.dev()) {
                    LOCAL_FILE_SYSTEMS.contains(&(rustix::fs::statfs(path).ok()?.f_type as u32)).then_some(())?;
                }
                let content = if found.is_dir() {
                    WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE
                } else {
                    WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE
                };
                inotify::add_watch(&post.queue, path, content | WatchFlags::ATTRIB | WatchFlags::MASK_ADD).ok()?;
            }
            Some(post)
        }

        /// Makes sure that we hear if `path` comes to name something else.
        fn watch_place(&mut self, path: &Path) {
            let flags = WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF | WatchFlags::MASK_ADD;
            if path.is_symlink() || inotify::add_watch(&self.queue, path, flags).is_err() {
                self.polled.push((path.to_owned(), identity(path)));
            }
        }

        pub fn is_quiet(&self) -> bool {
            rustix::io::ioctl_fionread(&self.queue) == Ok(0)
                && self.polled.iter().all(|(path, known)| identity(path) == *known)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    pub enum Post {}

    impl Post {
        pub fn at(_: &[std::path::PathBuf]) -> Option<Post> {
            None
        }

        pub fn is_quiet(&self) -> bool {
            false
        }
    }
}
