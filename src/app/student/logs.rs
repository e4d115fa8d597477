//! Which logs a student may read: their own practice, and their released attempts.

use std::path::PathBuf;

use jiff::Timestamp;

use super::access::StudentAccess;
use crate::app::error::UserError;
use crate::app::workspace::get_log_key;
use crate::exam::ReleasedLog;
use crate::session::Recording;

impl StudentAccess {
    /// Returns the keys, newest first. An attempt is ordered by its release time, so that a release
    /// renumbers no earlier session.
    pub(super) fn list_log_keys(&self) -> Result<Vec<String>, UserError> {
        self.check_practice_access()?;
        let practice_logs = self.store.list_logs();
        let mut keys: Vec<String> = practice_logs.iter().map(|path| get_log_key(path)).collect();
        let mut attempts = self.list_released_logs();
        attempts.sort_by_key(|attempt| attempt.released_at);
        // Inserting the oldest first leaves only practice logs before each index.
        let mut index = keys.len();
        for attempt in attempts {
            // A practice log's name begins with its start time, to the millisecond.
            index = keys[..index].partition_point(|key| {
                let started = key.split('-').next().and_then(|time| time.parse().ok());
                started.is_none_or(|started: Timestamp| started > attempt.released_at)
            });
            keys.insert(index, get_log_key(&attempt.path));
        }
        Ok(keys)
    }

    pub(super) fn read_recording(&self, key: &str) -> Result<Recording, UserError> {
        self.check_practice_access()?;
        let recording = self.store.read_recording(&self.resolve_log_key(key)?);
        recording.map_err(|error| self.audience.disclose_record_error(error))
    }

    pub(super) fn resolve_log_key(&self, key: &str) -> Result<PathBuf, UserError> {
        let practice_path = self.store.directory.join(key);
        if get_log_key(&practice_path) == key && practice_path.is_file() {
            return Ok(practice_path);
        }
        let mut released = self.list_released_logs().into_iter();
        match released.find(|log| get_log_key(&log.path) == key) {
            Some(log) if log.is_withheld => Err(UserError::LogWithheld),
            Some(log) => Ok(log.path),
            None => Err(UserError::LogMissing),
        }
    }

    fn list_released_logs(&self) -> Vec<ReleasedLog> {
        let (snapshot, now) = (self.service.get_catalogue(), Timestamp::now());
        (snapshot.exams.iter())
            .flat_map(|entry| entry.for_candidate(self.id()).list_released_logs(now))
            .flatten()
            .collect()
    }
}
