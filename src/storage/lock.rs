//! Exclusive write locks on files.

use std::ffi::OsString;
use std::fs::{self, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

use super::Error;
use super::atomic::{build_private_open_options, get_parent_directory};

/// Windows denies access to a removed file until its last handle closes, as when a lock changes
/// owner.
const REMOVAL_TIMEOUT: Duration = Duration::from_millis(500);
/// A journal shared between processes is locked only for one append.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_millis(5);

/// Retries `operation` for up to `LOCK_TIMEOUT` while another writer holds the lock.
pub(crate) fn retry_while_locked<T>(operation: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
    let start_time = Instant::now();
    loop {
        match operation() {
            Err(Error::Locked { .. }) if start_time.elapsed() < LOCK_TIMEOUT => {
                thread::sleep(RETRY_INTERVAL)
            }
            result => return result,
        }
    }
}

/// An exclusive write lock on a file, held until it is dropped or the process exits.
///
/// It locks a hidden sibling file, because on Windows a lock also blocks readers.
pub struct FileLock {
    path: PathBuf,
    handle: Handle,
}

impl FileLock {
    pub(crate) fn acquire(target_path: &Path) -> Result<Self, Error> {
        let path = target_path.to_owned();
        let start_time = Instant::now();
        loop {
            match Self::try_acquire(target_path) {
                Ok(lock) => return Ok(lock),
                Err(TryLockError::WouldBlock) => return Err(Error::Locked { path }),
                Err(TryLockError::Error(cause)) => {
                    let is_denied = cause.kind() == io::ErrorKind::PermissionDenied;
                    if !(cfg!(windows) && is_denied && start_time.elapsed() < REMOVAL_TIMEOUT) {
                        return Err(Error::Write { path, cause });
                    }
                    thread::sleep(RETRY_INTERVAL);
                }
            }
        }
    }

    /// Reacquires the lock if the lock file was deleted or replaced.
    pub(super) fn reacquire_if_lost(&mut self, target_path: &Path) -> Result<(), Error> {
        if !self.is_held() {
            *self = Self::acquire(target_path)?;
        }
        Ok(())
    }

    fn is_held(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|current_handle| current_handle == self.handle)
    }

    fn try_acquire(target_path: &Path) -> Result<Self, TryLockError> {
        // A symbolic link must resolve to the same lock as its target.
        let target_path = target_path.canonicalize().unwrap_or(target_path.to_owned());
        let mut name = OsString::from(".");
        name.push(target_path.file_name().unwrap_or_default());
        name.push(".lock");
        let path = get_parent_directory(&target_path).join(name);
        loop {
            let file = build_private_open_options()
                .open(&path)
                .map_err(TryLockError::Error)?;
            file.try_lock()?;
            let handle = Handle::from_file(file).map_err(TryLockError::Error)?;
            // The previous holder removes the lock file, possibly just after it was opened here.
            match Handle::from_path(&path) {
                Ok(current_handle) if current_handle == handle => return Ok(Self { path, handle }),
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(TryLockError::Error(cause));
                }
                _ => {}
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // A stale lock file is harmless, but another writer's must not be removed.
        if self.is_held() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
