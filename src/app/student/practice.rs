//! A student's practice sessions, limited by their quota and reported in their presence.

use std::sync::Arc;

use jiff::Timestamp;

use super::access::StudentAccess;
use crate::app::error::UserError;
use crate::app::workspace::get_log_key;
use crate::case::Case;
use crate::class::{DiskUsage, Location};
use crate::scenario::Scenario;
use crate::session::{
    Command, CommandError, LogStore, LogStoreError, PracticeController, SessionController, View,
};

impl StudentAccess {
    pub(super) fn load_scenario(&self, name: &str) -> Result<Arc<Scenario>, UserError> {
        self.check_practice_access()?;
        Ok(self.service.get_catalogue().find_scenario(name)?.clone())
    }

    /// Fails if `case` has a listed patient of an unreleased exam.
    pub(super) fn check_unreserved(&self, case: &Case) -> Result<(), UserError> {
        if self.service.get_catalogue().is_reserved(case) {
            return Err(UserError::PatientReserved);
        }
        Ok(())
    }

    /// Calls `open` to start, resume or fork a session on `case`, if the student may practise it.
    pub(super) fn open_practice(
        self: &Arc<Self>,
        case: &Case,
        open: impl FnOnce(&LogStore) -> Result<PracticeController, LogStoreError>,
    ) -> Result<QuotaLimitedSession, UserError> {
        self.check_unreserved(case)?;
        self.check_practice_access()?;
        let initial_usage = self.measure_usage();
        initial_usage.check_quota(0)?;
        let practice =
            open(&self.store).map_err(|error| self.audience.disclose_record_error(error))?;
        let session = QuotaLimitedSession {
            initial_usage,
            initial_log_size: practice.log().size_in_bytes(),
            practice,
            student: self.clone(),
        };
        session.update_location();
        Ok(session)
    }

    pub(super) fn start_practice(
        self: &Arc<Self>,
        case: &Case,
        now: Timestamp,
    ) -> Result<QuotaLimitedSession, UserError> {
        self.open_practice(case, |store| store.start_session(case.clone(), now))
    }

    pub(super) fn resume_practice(
        self: &Arc<Self>,
        key: &str,
        now: Timestamp,
    ) -> Result<QuotaLimitedSession, UserError> {
        let recording = self.read_recording(key)?;
        if recording.is_finished() || recording.metadata.exam.is_some() {
            return Err(UserError::SessionOver);
        }
        let (case, path) = (recording.first_session().case(), self.resolve_log_key(key)?);
        self.open_practice(case, |store| store.resume_session(&path, now))
    }
}

pub struct QuotaLimitedSession {
    practice: PracticeController,
    student: Arc<StudentAccess>,
    /// The student's usage when the log had `initial_log_size` bytes.
    initial_usage: DiskUsage,
    initial_log_size: u64,
}

impl QuotaLimitedSession {
    pub fn case(&self) -> &Arc<Case> {
        self.practice.log().recording().first_session().case()
    }

    fn update_location(&self) {
        let log = self.practice.log();
        self.student.set_location(Location::Practice {
            scenario: self.case().scenario.name.clone(),
            step: log.recording().first_session().steps().len() + 1,
            log: log.path().map(get_log_key).unwrap_or_default(),
        });
    }
}

impl SessionController for QuotaLimitedSession {
    fn get_view(&self) -> View<'_> {
        self.practice.get_view()
    }

    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError> {
        let added_bytes = self.practice.log().size_in_bytes() - self.initial_log_size;
        (self.initial_usage.check_quota(added_bytes))
            .map_err(|error| CommandError::Closed(error.to_string()))?;
        let result = self.practice.submit_command(command, now);
        if let Err(error @ CommandError::NotSaved(_)) = &result {
            self.student.audience.report_error(error);
        }
        self.update_location();
        result
    }

    /// A front end calls this when the user navigates back to the session.
    fn tick(&mut self, _: Timestamp) {
        self.update_location();
    }
}
