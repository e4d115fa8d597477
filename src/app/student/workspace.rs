//! The workspace of a student in a class.

use std::sync::Arc;

use jiff::Timestamp;

use super::access::StudentAccess;
use crate::app::error::UserError;
use crate::app::exam_flow::ExamFlow;
use crate::app::workspace::{ExamListing, Workspace};
use crate::case::Case;
use crate::class::Location;
use crate::scenario::{Listing, Scenario};
use crate::session::{Recording, Session, SessionController};

pub struct ClassWorkspace(pub Arc<StudentAccess>);

impl Workspace for ClassWorkspace {
    fn get_user_label(&self) -> String {
        let (enrolment, id) = (self.0.service.load_enrolment(), self.0.id());
        let student = enrolment.find_student(id).ok();
        let name = student.and_then(|student| student.name.as_ref());
        name.map_or(id.to_owned(), |name| format!("{name} ({id})"))
    }

    fn set_location(&self, location: Location) {
        self.0.set_location(location);
    }

    fn list_scenarios(&self) -> Result<Vec<Listing>, UserError> {
        self.0.check_practice_access()?;
        Ok(self.0.service.get_catalogue().list_scenarios())
    }

    fn load_scenario(&self, name: &str) -> Result<Arc<Scenario>, UserError> {
        self.0.load_scenario(name)
    }

    fn start_session(
        &self,
        case: Case,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        Ok(Box::new(self.0.start_practice(&case, now)?))
    }

    fn resume_session(
        &self,
        key: &str,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        Ok(Box::new(self.0.resume_practice(key, now)?))
    }

    fn fork_session(
        &self,
        recording: &Recording,
        fork_point: &Session,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        let session = self.0.open_practice(fork_point.case(), |store| {
            store.fork_session(recording, fork_point, now)
        });
        Ok(Box::new(session?))
    }

    fn list_log_keys(&self) -> Result<Vec<String>, UserError> {
        self.0.list_log_keys()
    }

    fn read_recording(&self, key: &str) -> Result<Recording, UserError> {
        self.0.read_recording(key)
    }

    fn list_exams(&self) -> Vec<ExamListing> {
        let exams = self.0.list_visible_exams().into_iter();
        let listings = exams.map(|(entry, status)| {
            let name = entry.name().to_owned();
            ExamListing { name, status }
        });
        listings.collect()
    }

    fn enter_exam(&self, name: &str) -> Result<ExamFlow, UserError> {
        Ok(self.0.enter_exam(self.0.load_exam(name)?))
    }

    fn enter_mock(&self) -> Result<ExamFlow, UserError> {
        Ok(self.0.enter_exam(self.0.load_mock()?))
    }
}
