//! A directory of one subject's practice logs.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use jiff::Timestamp;

use super::controller::PracticeController;
use super::error::LogStoreError;
use super::log_header::LogMetadata;
use super::log_writer::LogWriter;
use super::recording::Recording;
use super::state_machine::Session;
use crate::case::Case;
use crate::scenario::ScenarioCache;
use crate::storage::{self, OverwritePolicy};

#[derive(Clone)]
pub struct LogStore {
    pub directory: PathBuf,
    pub subject: String,
    pub scenario_cache: ScenarioCache,
}

impl LogStore {
    /// Returns `DXPATH_DATA`, or else the platform's data directory for dxpath.
    fn get_data_directory() -> Result<PathBuf, LogStoreError> {
        if let Some(directory) =
            env::var_os("DXPATH_DATA").filter(|directory| !directory.is_empty())
        {
            return Ok(directory.into());
        }
        let system = etcetera::choose_base_strategy();
        let system = system.map_err(|_| LogStoreError::NoHomeDirectory)?;
        Ok(system.data_dir().join("dxpath"))
    }

    /// The name under which this user's sessions are logged.
    pub(crate) fn get_login_name() -> String {
        let name = env::var("USER").or_else(|_| env::var("USERNAME"));
        name.unwrap_or_else(|_| "me".to_owned())
    }

    /// This user's own logs.
    pub fn for_current_user() -> Result<Self, LogStoreError> {
        Ok(Self {
            directory: Self::get_data_directory()?.join("logs"),
            subject: Self::get_login_name(),
            scenario_cache: ScenarioCache::default(),
        })
    }

    pub fn start_session(
        &self,
        case: Case,
        now: Timestamp,
    ) -> Result<PracticeController, LogStoreError> {
        self.save_log(LogWriter::new(
            LogMetadata::for_practice(&self.subject, now),
            vec![case],
        ))
    }

    /// Starts a session from `fork_point`, a frame of `recording`.
    pub(crate) fn fork_session(
        &self,
        recording: &Recording,
        fork_point: &Session,
        now: Timestamp,
    ) -> Result<PracticeController, LogStoreError> {
        let metadata = LogMetadata::for_practice(&self.subject, now);
        self.save_log(LogWriter::fork(metadata, recording, fork_point)?)
    }

    fn save_log(&self, mut log: LogWriter) -> Result<PracticeController, LogStoreError> {
        storage::create_private_directory(&self.directory).map_err(|source| {
            LogStoreError::CreateDirectory {
                path: self.directory.clone(),
                source,
            }
        })?;
        log.save(
            &self.directory.join(build_file_name(log.recording())),
            OverwritePolicy::Keep,
        )?;
        Ok(PracticeController::new(log))
    }

    /// Returns every log, newest first; none if the directory does not exist.
    pub fn list_logs(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.directory)
            .into_iter()
            .flatten()
            .flatten();
        let mut paths: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == "jsonl")
            })
            .collect();
        paths.sort_unstable_by(|a, b| b.cmp(a));
        paths
    }

    /// Returns the newest unfinished practice log, preferring one that has commands. `on_error` is
    /// called for each unreadable log.
    pub(crate) fn find_latest_unfinished(
        &self,
        mut on_error: impl FnMut(storage::Error),
    ) -> Option<PathBuf> {
        let mut empty_log = None;
        for path in self.list_logs() {
            match self.read_recording(&path) {
                Ok(recording) if recording.is_finished() || recording.metadata.exam.is_some() => {}
                Ok(recording) if recording.commands.is_empty() => {
                    empty_log = empty_log.or(Some(path))
                }
                Ok(_) => return Some(path),
                Err(error) => on_error(error),
            }
        }
        empty_log
    }

    pub fn read_recording(&self, path: &Path) -> Result<Recording, storage::Error> {
        Recording::read(path, &self.scenario_cache)
    }

    pub(crate) fn resume_session(
        &self,
        path: &Path,
        now: Timestamp,
    ) -> Result<PracticeController, LogStoreError> {
        PracticeController::resume(path, &self.scenario_cache, now)
    }
}

/// Sorts by time, and ends in the log's random id so that no two collide.
fn build_file_name(recording: &Recording) -> String {
    let scenario = recording.first_session().case().scenario.name.chars();
    let scenario = scenario.map(|c| if c.is_alphanumeric() { c } else { '-' });
    format!(
        "{}-{}-{}.jsonl",
        recording.metadata.started.strftime("%Y%m%dT%H%M%S%.3fZ"),
        scenario.take(30).collect::<String>(),
        &recording.id[..12]
    )
}
