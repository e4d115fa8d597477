//! Whether a server is running, and when one last was.

use std::fs::{File, TryLockError};
use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};

use super::directory::Class;
use crate::storage::build_private_open_options;

/// A server whose last heartbeat is older than this is not responding.
pub(crate) const HEARTBEAT_TIMEOUT: SignedDuration = SignedDuration::from_secs(4);

/// A shared lock on a file that a running server touches. Several servers may hold it at once.
pub struct Heartbeat(File);

impl Heartbeat {
    pub fn start(class: &Class) -> io::Result<Self> {
        let file = build_private_open_options()
            .read(true)
            .open(class.heartbeat_path())?;
        let heartbeat = Self(file);
        heartbeat.touch()?;
        heartbeat.0.lock_shared()?;
        Ok(heartbeat)
    }

    pub(crate) fn touch(&self) -> io::Result<()> {
        self.0.set_modified(SystemTime::now())
    }
}

impl Class {
    pub(crate) fn is_server_running(&self) -> bool {
        let file = File::open(self.heartbeat_path());
        file.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Returns `None` while a server is responding, or if none has ever run. A frozen server keeps
    /// its lock, so the heartbeat's age is checked too.
    pub(crate) fn get_downtime_start(&self) -> Option<Timestamp> {
        let last_heartbeat = self.heartbeat_path().metadata().ok()?.modified().ok()?;
        let last_heartbeat = Timestamp::try_from(last_heartbeat).ok()?;
        let is_stale = Timestamp::now().duration_since(last_heartbeat) > HEARTBEAT_TIMEOUT;
        (is_stale || !self.is_server_running()).then_some(last_heartbeat)
    }

    fn heartbeat_path(&self) -> PathBuf {
        self.runtime_directory().join("heartbeat")
    }
}
