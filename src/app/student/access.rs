//! A student's presence, and the checks that apply to everything they do.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use crate::app::class_service::ClassService;
use crate::app::disclosure::Audience;
use crate::app::error::UserError;
use crate::app::session_control::{DisconnectReason, SessionControl};
use crate::class::{Credential, DiskUsage, ExamEntry, Location, PresenceLock, TakeoverRequest};
use crate::exam::{AttemptState, AttemptStatus};
use crate::presentation::class::describe_location;
use crate::session::LogStore;
use crate::storage;

/// How long a new login waits for the previous one to release the presence lock.
const TAKEOVER_TIMEOUT: Duration = Duration::from_secs(10);
const TAKEOVER_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// One student's access to a class, for the duration of one remote command.
pub struct StudentAccess {
    pub(super) service: Arc<ClassService>,
    pub(super) audience: Audience,
    pub(super) store: LogStore,
    credential: Credential,
    address: String,
    control: Arc<dyn SessionControl>,
    /// `None` for a command that only prints.
    presence: Mutex<Option<PresenceLock>>,
}

impl StudentAccess {
    pub fn new(
        service: Arc<ClassService>,
        credential: Credential,
        address: String,
        control: Arc<dyn SessionControl>,
    ) -> Arc<Self> {
        let id = credential.id.clone();
        Arc::new(Self {
            store: (service.class).get_practice_store(&id, service.scenario_cache.clone()),
            audience: Audience::Student {
                service: service.clone(),
                id,
            },
            service,
            credential,
            address,
            control,
            presence: Mutex::default(),
        })
    }

    pub fn id(&self) -> &str {
        &self.credential.id
    }

    /// Takes over from any other connection. Returns where the previous one was interrupted.
    pub fn connect(&self) -> Result<Option<Location>, UserError> {
        (self.service).register_session((self.credential.clone(), self.control.clone()));
        let presence = self.acquire_presence()?;
        (self.service).log_message(format!("{} connected from {}", self.id(), self.address));
        let interrupted_location = presence.interrupted_location.clone();
        *self.presence.lock() = Some(presence);
        Ok(interrupted_location)
    }

    fn acquire_presence(&self) -> Result<PresenceLock, UserError> {
        let (class, start_time) = (&self.service.class, Instant::now());
        let mut request = None;
        loop {
            self.control.disconnect_reason().map_or(Ok(()), Err)?;
            match PresenceLock::acquire(class, self.id(), &self.address) {
                Err(storage::Error::Locked { .. }) if start_time.elapsed() < TAKEOVER_TIMEOUT => {
                    request = request.or_else(|| TakeoverRequest::create(class, self.id()).ok());
                    thread::sleep(TAKEOVER_POLL_INTERVAL);
                }
                result => {
                    return result.map_err(|error| self.audience.disclose_record_error(error));
                }
            }
        }
    }

    /// Releases the presence lock. Unless the student quit, their next login returns to the same
    /// location.
    pub(crate) fn disconnect(&self) {
        if let Some(mut presence) = self.presence.lock().take() {
            let reason = self.control.disconnect_reason();
            self.service.log_message(format!(
                "{} disconnected ({}) in {}",
                self.id(),
                reason.map_or("left", DisconnectReason::get_log_label),
                describe_location(presence.location()),
            ));
            if reason.is_none() {
                presence.clear_record();
            }
        }
        self.service.unregister_session(self.id(), &self.control);
    }

    /// Logs a panic in this student's session, and returns the error to show them.
    pub(crate) fn report_crash(&self) -> UserError {
        (self.audience).report_error("their program crashed, which is a bug in dxpath");
        UserError::Crashed
    }

    pub(super) fn set_location(&self, location: Location) {
        if let Some(presence) = &mut *self.presence.lock() {
            presence.set_location(location);
        }
    }

    /// Must be called before any input is handled, so that a teacher's action applies immediately.
    pub(crate) fn check_access(&self) -> Result<(), UserError> {
        if !(self.service.load_enrolment()).is_credential_valid(&self.credential) {
            return Err(self
                .control
                .request_disconnect(DisconnectReason::AccessRevoked)
                .into());
        }
        self.control.disconnect_reason().map_or(Ok(()), Err)?;
        let location = (self.presence.lock().as_ref()).map(|presence| presence.location().clone());
        // The mock exam can be retaken without leaving its screen.
        if location == Some(Location::Mock) {
            self.measure_usage().check_quota(0)?;
        }
        location.map_or(Ok(()), |location| self.check_location_access(&location))
    }

    /// While an attempt is running, only that exam and the menu are accessible.
    pub(super) fn check_location_access(&self, location: &Location) -> Result<(), UserError> {
        if *location == Location::Menu {
            return Ok(());
        }
        let running = self.list_running_exams();
        match running.first() {
            Some(entry) if !running.iter().any(|other| locate_exam(other) == *location) => {
                let name = entry.name().to_owned();
                Err(UserError::ExamInProgress { name })
            }
            _ => Ok(()),
        }
    }

    /// Fails while an attempt is running. Covers past sessions as well as new ones.
    pub(super) fn check_practice_access(&self) -> Result<(), UserError> {
        self.check_location_access(&Location::Review)
    }

    pub(super) fn measure_usage(&self) -> DiskUsage {
        DiskUsage::measure_student(
            &self.store.directory,
            &self.service.get_catalogue(),
            self.id(),
        )
    }

    /// Returns `None` for a draft: an exam that has no opening time and has never been opened.
    pub(super) fn get_exam_status(
        &self,
        entry: &ExamEntry,
    ) -> Result<Option<AttemptStatus>, UserError> {
        let status = entry.for_candidate(self.id()).get_status(Timestamp::now());
        let status = status.map_err(|error| self.audience.disclose_exam_error(error))?;
        Ok((status.state != AttemptState::NotOpen { opening_time: None }).then_some(status))
    }

    /// Omits drafts, and exams whose records are unreadable.
    pub(super) fn list_visible_exams(&self) -> Vec<(ExamEntry, AttemptStatus)> {
        let snapshot = self.service.get_catalogue();
        (snapshot.exams.iter())
            .filter_map(|entry| Some((entry.clone(), self.get_exam_status(entry).ok()??)))
            .collect()
    }

    pub(super) fn list_running_exams(&self) -> Vec<ExamEntry> {
        (self.list_visible_exams().into_iter())
            .filter_map(|(entry, status)| (status.state == AttemptState::Running).then_some(entry))
            .collect()
    }
}

/// Uses the name of the exam's records, which a rename of its file does not change.
pub(super) fn locate_exam(entry: &ExamEntry) -> Location {
    let name = entry.store.name().to_owned();
    Location::Exam { name }
}
