//! Locks that the operating system releases, so that a killed process leaves none behind.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{create_private_folder, private_file};
use crate::error::{Error, Result};

/// An exclusive lock, held until dropped.
pub struct Lock {
    file: File,
}

impl Drop for Lock {
    /// Closing would not do: a process that was forked meanwhile has the file open too.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl Lock {
    /// Waits at most `patience`; `None` means that another process still holds the lock.
    pub fn acquire(path: &Path, patience: Duration) -> Result<Option<Lock>> {
        if let Some(folder) = path.parent() {
            create_private_folder(folder)?;
        }
        let file = private_file().write(true).truncate(false).open(path).map_err(|cause| Error::write(path, cause))?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Lock { file })),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => return Ok(None),
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(
                        (start.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)),
                    );
                }
                Err(TryLockError::Error(cause)) => return Err(Error::write(path, cause)),
            }
        }
    }
}
