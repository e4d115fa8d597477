//! Which students are connected, and their locations. Each has one lock across all processes.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::directory::Class;
use crate::exam::to_file_stem;
use crate::storage::{self, FileLock, build_private_open_options};
use crate::text;

/// Distinguishes this process's takeover requests from those of others.
static PROCESS_PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("{:016x}-", rand::random::<u64>()));
/// An older request was left by a process that crashed.
const TAKEOVER_REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Location {
    Menu,
    Practice {
        scenario: String,
        step: usize,
        /// A file name in the student's practice directory.
        log: String,
    },
    /// Past sessions or the profile.
    Review,
    Mock,
    Exam {
        name: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PresenceRecord {
    pub since: Timestamp,
    pub address: String,
    #[serde(rename = "place")]
    pub location: Location,
}

/// Held while a student is connected. Unless [`Self::clear_record`] is called, the record outlives
/// it, so that the next login can return to the same location.
pub struct PresenceLock {
    path: PathBuf,
    file: Option<File>,
    record: PresenceRecord,
    /// Where the previous connection was interrupted.
    pub interrupted_location: Option<Location>,
    _lock: FileLock,
}

impl PresenceLock {
    /// Fails with [`storage::Error::Locked`] while another connection holds the lock for `id`.
    pub(crate) fn acquire(class: &Class, id: &str, address: &str) -> Result<Self, storage::Error> {
        let path = get_record_path(class, id);
        let lock = FileLock::acquire(&path)?;
        let interrupted = read_record(class, id).map(|record| record.location);
        let mut presence = Self {
            // On a full disk a student can still log in, but is not shown by `class watch`.
            file: build_private_open_options().open(&path).ok(),
            path,
            record: PresenceRecord {
                since: Timestamp::now(),
                address: address.to_owned(),
                location: interrupted.clone().unwrap_or(Location::Menu),
            },
            interrupted_location: interrupted,
            _lock: lock,
        };
        let _ = presence.write_record();
        Ok(presence)
    }

    pub fn location(&self) -> &Location {
        &self.record.location
    }

    pub(crate) fn set_location(&mut self, location: Location) {
        if self.record.location != location {
            self.record.location = location;
            let _ = self.write_record();
        }
    }

    /// Overwrites without truncating or syncing, since the record is advisory. Readers parse only
    /// the first line.
    fn write_record(&mut self) -> io::Result<()> {
        let mut line = Vec::new();
        text::write_json(&mut line, &self.record)?;
        line.push(b'\n');
        self.file.as_mut().map_or(Ok(()), |file| {
            file.rewind()?;
            file.write_all(&line)
        })
    }

    pub(crate) fn clear_record(&mut self) {
        self.file = None;
        let _ = fs::remove_file(&self.path);
    }

    /// Returns the record of `id`, if there is one, and whether they are connected.
    pub(super) fn read_status(class: &Class, id: &str) -> Option<(PresenceRecord, bool)> {
        let record = read_record(class, id)?;
        let lock = FileLock::acquire(&get_record_path(class, id));
        Some((record, matches!(lock, Err(storage::Error::Locked { .. }))))
    }
}

fn get_record_path(class: &Class, id: &str) -> PathBuf {
    class.runtime_directory().join(to_file_stem(id) + ".place")
}

fn read_record(class: &Class, id: &str) -> Option<PresenceRecord> {
    let record = fs::read(get_record_path(class, id)).ok()?;
    serde_json::from_slice(record.split(|&byte| byte == b'\n').next()?).ok()
}

/// Asks the process that holds a student's [`PresenceLock`] to release it.
pub struct TakeoverRequest(PathBuf);

impl TakeoverRequest {
    pub fn create(class: &Class, id: &str) -> io::Result<Self> {
        let path = class
            .takeover_directory()
            .join(PROCESS_PREFIX.clone() + &to_file_stem(id));
        build_private_open_options().open(&path).map(|_| Self(path))
    }

    /// Returns those of `ids` whose locks other processes have requested.
    pub(crate) fn list_requested_ids(
        class: &Class,
        ids: impl FnOnce() -> Vec<String>,
    ) -> Vec<String> {
        let entries = fs::read_dir(class.takeover_directory())
            .into_iter()
            .flatten()
            .flatten();
        let requested = entries.filter_map(|entry| {
            let age = entry.metadata().ok()?.modified().ok()?.elapsed();
            if age.is_ok_and(|age| age > TAKEOVER_REQUEST_TIMEOUT) {
                drop(Self(entry.path()));
                return None;
            }
            let name = entry.file_name().into_string().ok()?;
            let (process, student) = name.split_at_checked(PROCESS_PREFIX.len())?;
            (process != *PROCESS_PREFIX).then(|| student.to_owned())
        });
        let requested: Vec<String> = requested.collect();
        let mut ids = if requested.is_empty() {
            Vec::new()
        } else {
            ids()
        };
        ids.retain(|id| requested.contains(&to_file_stem(id)));
        ids
    }
}

impl Drop for TakeoverRequest {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
