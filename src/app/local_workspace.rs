//! The workspace of a user on their own machine.

use std::sync::Arc;

use jiff::Timestamp;

use super::disclosure::Audience;
use super::error::UserError;
use super::exam_flow::ExamFlow;
use super::workspace::{ExamListing, Workspace, get_log_key};
use crate::case::Case;
use crate::class::Location;
use crate::input::names;
use crate::scenario::{self, Listing, Scenario};
use crate::session::{LogStore, Recording, Session, SessionController};

/// The built-in scenarios and mock exam, and a directory of logs.
pub struct LocalWorkspace(pub LogStore);

fn to_user_error(error: impl Into<anyhow::Error>) -> UserError {
    UserError::Local(error.into())
}

impl Workspace for LocalWorkspace {
    fn get_user_label(&self) -> String {
        self.0.subject.clone()
    }

    fn set_location(&self, _: Location) {}

    fn list_scenarios(&self) -> Result<Vec<Listing>, UserError> {
        Ok(scenario::get_built_in_listings().to_vec())
    }

    fn load_scenario(&self, name: &str) -> Result<Arc<Scenario>, UserError> {
        let built_ins: Vec<_> = scenario::list_built_ins().collect();
        let index =
            names::find_name_index("scenario", name, built_ins.iter().map(|(name, _)| *name))?;
        let (name, text) = built_ins[index];
        (self.0.scenario_cache.get_or_compile(name, text)).map_err(to_user_error)
    }

    fn start_session(
        &self,
        case: Case,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        let practice = self.0.start_session(case, now);
        Ok(Box::new(practice.map_err(to_user_error)?))
    }

    fn resume_session(
        &self,
        key: &str,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        let practice = self.0.resume_session(&self.0.directory.join(key), now);
        Ok(Box::new(practice.map_err(to_user_error)?))
    }

    fn fork_session(
        &self,
        recording: &Recording,
        fork_point: &Session,
        now: Timestamp,
    ) -> Result<Box<dyn SessionController>, UserError> {
        let practice = self.0.fork_session(recording, fork_point, now);
        Ok(Box::new(practice.map_err(to_user_error)?))
    }

    fn list_log_keys(&self) -> Result<Vec<String>, UserError> {
        Ok(self
            .0
            .list_logs()
            .iter()
            .map(|path| get_log_key(path))
            .collect())
    }

    fn read_recording(&self, key: &str) -> Result<Recording, UserError> {
        (self.0.read_recording(&self.0.directory.join(key))).map_err(to_user_error)
    }

    fn list_exams(&self) -> Vec<ExamListing> {
        Vec::new()
    }

    fn enter_exam(&self, name: &str) -> Result<ExamFlow, UserError> {
        Err(UserError::ExamNotListed {
            name: name.to_owned(),
        })
    }

    fn enter_mock(&self) -> Result<ExamFlow, UserError> {
        ExamFlow::for_mock(&self.0, Audience::Owner)
    }
}
