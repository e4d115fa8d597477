//! What one user may start and see, on their own machine or in a class.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::error::UserError;
use super::exam_flow::ExamFlow;
use crate::case::Case;
use crate::class::Location;
use crate::exam::AttemptStatus;
use crate::scenario::{Listing, Scenario};
use crate::session::{Recording, Session, SessionController};

pub struct ExamListing {
    /// The argument for [`Workspace::enter_exam`].
    pub name: String,
    pub status: AttemptStatus,
}

/// One user's scenarios, exams and logs. Starting, resuming, forking and entering also set the
/// user's location; `get_`, `list_`, `load_` and `read_` methods change nothing.
pub trait Workspace {
    fn get_user_label(&self) -> String;

    /// Records that the user has navigated to `location`. In a class, the teacher sees it, and it
    /// determines whether a running attempt interrupts the user.
    fn set_location(&self, location: Location);

    /// Returns the scenarios available for practice.
    fn list_scenarios(&self) -> Result<Vec<Listing>, UserError>;

    fn load_scenario(&self, name: &str) -> Result<Arc<Scenario>, UserError>;

    /// Starts a logged session on `case`.
    fn start_session(
        &self,
        case: Case,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError>;

    fn resume_session(
        &self,
        key: &str,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError>;

    /// Starts a logged session from `fork_point`, one of the frames of `recording`.
    fn fork_session(
        &self,
        recording: &Recording,
        fork_point: &Session,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError>;

    /// Returns a key for each session that may be replayed or resumed, newest first.
    fn list_log_keys(&self) -> Result<Vec<String>, UserError>;

    fn read_recording(&self, key: &str) -> Result<Recording, UserError>;

    /// As [`Self::read_recording`], for a replay, which would disclose the feedback of an
    /// unfinished blind session.
    fn read_reviewable(&self, key: &str) -> Result<Recording, UserError> {
        let recording = self.read_recording(key)?;
        recording.check_reviewable()?;
        Ok(recording)
    }

    /// Returns the exams that the user may know of, other than the built-in mock.
    fn list_exams(&self) -> Vec<ExamListing>;

    fn enter_exam(&self, name: &str) -> Result<ExamFlow, UserError>;

    /// Enters the built-in mock exam.
    fn enter_mock(&self) -> Result<ExamFlow, UserError>;
}

/// A log's key is its file name.
pub(super) fn get_log_key(log_path: &Path) -> String {
    let file_name = log_path.file_name().unwrap_or_default();
    file_name.to_string_lossy().into_owned()
}
