//! What a student's login or remote command leads to. Each is checked before it takes over, so a
//! rejected command leaves the student's other connection open.

use std::sync::Arc;

use jiff::Timestamp;

use super::access::{StudentAccess, locate_exam};
use super::practice::QuotaLimitedSession;
use crate::app::error::UserError;
use crate::app::exam_flow::ExamFlow;
use crate::app::workspace::get_log_key;
use crate::case::{Case, Mode, PatientSelection};
use crate::class::Location;
use crate::input::names;

pub enum Activity {
    Menu,
    Practice(Box<QuotaLimitedSession>),
    Exam(ExamFlow),
}

pub struct PracticeRequest {
    pub scenario: String,
    pub selection: PatientSelection,
    pub mode: Mode,
    /// Starts a new session even if a matching one was interrupted.
    pub is_new: bool,
}

impl PracticeRequest {
    /// Returns whether this request, which drew `new`, could also have drawn `old`.
    fn matches_case(&self, new: &Case, old: &Case) -> bool {
        names::fold_name(&new.scenario.name) == names::fold_name(&old.scenario.name)
            && (new.rules.mode, &new.patient.id) == (old.rules.mode, &old.patient.id)
            && (self.selection.seed.is_none() || new.seed == old.seed)
            && (self.selection.site.is_none() || new.patient.site == old.patient.site)
    }
}

impl From<QuotaLimitedSession> for Activity {
    fn from(session: QuotaLimitedSession) -> Self {
        Self::Practice(Box::new(session))
    }
}

impl StudentAccess {
    /// Handles a login with no command.
    pub(crate) fn connect_to_default(self: &Arc<Self>) -> Result<Activity, UserError> {
        Ok(self.restore_activity(self.connect()?))
    }

    /// Returns to the `interrupted` location if it is accessible, or else to a running attempt, or
    /// else to the menu.
    pub(crate) fn restore_activity(self: &Arc<Self>, interrupted: Option<Location>) -> Activity {
        let now = Timestamp::now();
        let restore = |location| {
            let exam = match location {
                Location::Exam { name } => self.load_exam(&name).ok()?,
                Location::Mock => self.load_mock().ok()?,
                Location::Practice { log, .. } => {
                    return self.resume_practice(&log, now).ok().map(Activity::from);
                }
                Location::Menu | Location::Review => return None,
            };
            // With piped input, returning to the instructions would start the attempt.
            (exam.0.has_started(now)).then(|| Activity::Exam(self.enter_exam(exam)))
        };
        let running = self.list_running_exams();
        let mut locations = interrupted
            .into_iter()
            .chain(running.iter().map(locate_exam));
        locations.find_map(restore).unwrap_or(Activity::Menu)
    }

    /// Resumes an interrupted session that matches `request`, or else starts one.
    pub(crate) fn connect_to_practice(
        self: &Arc<Self>,
        request: &PracticeRequest,
    ) -> Result<Activity, UserError> {
        let scenario = self.load_scenario(&request.scenario)?;
        let case = Case::draw_patient(scenario, &request.selection, request.mode)?;
        self.check_unreserved(&case)?;
        if let Some(Location::Practice { log, .. }) = self.connect()?
            && !request.is_new
            && let Ok(interrupted) = self.read_recording(&log)
            && !interrupted.is_finished()
            && request.matches_case(&case, interrupted.first_session().case())
        {
            return Ok(self.resume_practice(&log, Timestamp::now())?.into());
        }
        Ok(self.start_practice(&case, Timestamp::now())?.into())
    }

    pub(crate) fn connect_to_latest_practice(self: &Arc<Self>) -> Result<Activity, UserError> {
        self.check_practice_access()?;
        let path = (self.store).find_latest_unfinished(|error| self.service.log_error(error));
        let key = get_log_key(&path.ok_or(UserError::NoUnfinishedSession)?);
        self.connect()?;
        Ok(self.resume_practice(&key, Timestamp::now())?.into())
    }

    /// Enters the exam `name`, or the built-in mock if it is `None`.
    pub(crate) fn connect_to_exam(
        self: &Arc<Self>,
        name: Option<&str>,
        is_new_attempt: bool,
    ) -> Result<Activity, UserError> {
        let load = || name.map_or_else(|| self.load_mock(), |name| self.load_exam(name));
        load()?;
        self.connect()?;
        // Loaded again, since the previous connection may have started another exam meanwhile.
        let mut flow = self.enter_exam(load()?);
        if is_new_attempt {
            flow.request_new_attempt(Timestamp::now())?;
        }
        Ok(Activity::Exam(flow))
    }
}
