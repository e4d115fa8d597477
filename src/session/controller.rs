//! The interface through which every front end runs a practice session or an exam.

use std::path::Path;

use jiff::Timestamp;

use super::command::{Command, CommandError};
use super::error::LogStoreError;
use super::log_writer::LogWriter;
use super::view::{View, ViewContext};
use crate::scenario::ScenarioCache;
use crate::storage::{self, OverwritePolicy};

pub trait SessionController: Send {
    /// Returns the view of the current case. Its phase is `Finished` only after the last case.
    fn get_view(&self) -> View<'_>;

    /// Returns once the command is on disk.
    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError>;

    /// Updates the state for the time `now`, and for external changes such as a new deadline.
    fn tick(&mut self, _now: Timestamp) {}

    /// Handles `case N`: selects the case, counted from 1, for the next commands.
    fn select_case(&mut self, number: usize) -> Result<(), CommandError> {
        match number {
            1 => Ok(()),
            _ => Err(CommandError::SingleCase { number }),
        }
    }
}

/// One patient, in practice or blind mode.
pub struct PracticeController(LogWriter);

impl PracticeController {
    pub fn new(log: LogWriter) -> Self {
        Self(log)
    }

    pub fn resume(
        path: &Path,
        scenario_cache: &ScenarioCache,
        now: Timestamp,
    ) -> Result<Self, LogStoreError> {
        let mut log = LogWriter::open(path, scenario_cache)?;
        let (recording, path) = (log.recording(), path.to_owned());
        if recording.metadata.exam.is_some() {
            return Err(LogStoreError::ExamAttempt { path });
        }
        if recording.is_finished() {
            return Err(LogStoreError::Finished { path });
        }
        // A failure only inflates one thinking time. A full disk is reported at the next answer.
        let _ = log.record_resumption(now);
        Ok(Self(log))
    }

    pub fn save(&mut self, path: &Path, existing: OverwritePolicy) -> Result<(), storage::Error> {
        self.0.save(path, existing)
    }

    pub fn log(&self) -> &LogWriter {
        &self.0
    }
}

impl SessionController for PracticeController {
    fn get_view(&self) -> View<'_> {
        View::new(self.0.recording().first_session(), ViewContext::default())
    }

    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError> {
        self.0.submit_command(0, command, now)
    }
}
