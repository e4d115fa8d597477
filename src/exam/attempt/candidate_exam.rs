//! One candidate's access to one exam: whether they may start it, and what they may see.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::controller::{Attempt, ErrorReporter};
use super::status::{AttemptState, AttemptStatus, ReleasedLog};
use crate::exam::definition::{Exam, ExamPurpose};
use crate::exam::error::{AdmissionError, ExamError};
use crate::exam::marking::MarkedAttempt;
use crate::exam::records::{
    ActionLog, AttemptSchedule, AttemptSummary, ExamEnvironment, ExamStore, Receipt, ReceiptRecord,
    Reservation, read_settings,
};
use crate::scenario::ScenarioCache;
use crate::session::{LogMetadata, LogWriter, Recording};
use crate::storage::OverwritePolicy;

const MAX_CANDIDATE_ID_CHARS: usize = 200;

/// Builds the candidate's exam again from its files as they are now.
pub type ExamLoader = Arc<dyn Fn() -> CandidateExam + Send + Sync>;
/// Fails if the candidate has no disk quota left for another attempt at a mock.
pub type QuotaCheck = Arc<dyn Fn() -> Result<(), AdmissionError> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Admission {
    /// Those of the other exams in the class.
    pub reservations: Arc<[Reservation]>,
    pub loader: Option<ExamLoader>,
    pub quota_check: Option<QuotaCheck>,
    /// The attempt at a mock after which the candidate asked for another. The request is recorded
    /// only when that attempt starts, so leaving the rules page changes nothing.
    pub retake_after: Option<u32>,
}

#[derive(Clone)]
pub struct CandidateExam {
    pub(crate) store: ExamStore,
    pub(crate) exam: Option<Arc<Exam>>,
    pub(crate) admission: Admission,
    candidate: String,
    error_reporter: ErrorReporter,
}

/// What a candidate is told before the clock starts. It depends on no hidden fact.
pub struct Instructions {
    pub exam: Arc<Exam>,
    /// This candidate's time limit, with any extra time.
    pub minutes: Option<f64>,
    pub closing_time: Option<Timestamp>,
}

/// What a candidate is told once an attempt is over.
pub struct Conclusion {
    pub status: AttemptStatus,
    pub receipt: Receipt,
    /// `None` until the results are released.
    pub released: Option<(MarkedAttempt, Recording)>,
}

impl ExamStore {
    /// With no `exam`, as when its file is invalid, an attempt can be resumed but not started.
    pub(crate) fn for_candidate(&self, exam: Option<Arc<Exam>>, candidate: &str) -> CandidateExam {
        CandidateExam {
            store: self.clone(),
            exam,
            admission: Admission::default(),
            candidate: candidate.trim().to_owned(),
            error_reporter: Arc::new(|_| {}),
        }
    }
}

impl CandidateExam {
    /// Sets the receiver of the storage errors that a candidate is told only in outline.
    pub(crate) fn with_error_reporter(self, error_reporter: ErrorReporter) -> Self {
        Self {
            error_reporter,
            ..self
        }
    }

    /// Returns the built-in mock exam, with its records under a student's own `directory`.
    pub(crate) fn for_mock_exam(
        directory: &Path,
        subject: &str,
        scenario_cache: ScenarioCache,
    ) -> Result<Self, ExamError> {
        let exam = Exam::load_mock()?;
        let store = ExamStore::new(
            &directory.join("mock"),
            &exam.name,
            ExamEnvironment::Local,
            scenario_cache,
        );
        Ok(store.for_candidate(Some(exam), subject))
    }

    pub fn candidate(&self) -> &str {
        &self.candidate
    }

    /// Returns whether the candidate may start again whenever an attempt is over.
    pub(crate) fn is_mock(&self) -> bool {
        self.exam
            .as_ref()
            .is_some_and(|exam| exam.purpose == ExamPurpose::Mock)
    }

    /// Returns the status of the latest attempt. A missed resit yields to the released attempt before
    /// it, since that is the one that counts.
    pub(crate) fn get_status(&self, now: Timestamp) -> Result<AttemptStatus, ExamError> {
        let latest = self.get_latest_granted_status(now)?;
        if latest.state != AttemptState::Missed {
            return Ok(latest);
        }
        let action_log = self.store.load_action_log()?;
        let mut earlier = (1..latest.attempt).rev();
        let taken =
            earlier.find(|&attempt| self.store.get_log_path(&self.candidate, attempt).exists());
        let taken =
            taken.and_then(|attempt| self.get_attempt_status(attempt, &action_log, now).ok());
        Ok(taken.filter(|taken| taken.released).unwrap_or(latest))
    }

    /// Returns the status of the attempt that new actions affect, whether or not it has started.
    pub(crate) fn get_latest_granted_status(
        &self,
        now: Timestamp,
    ) -> Result<AttemptStatus, ExamError> {
        let action_log = self.load_effective_actions(now)?;
        self.get_attempt_status(
            action_log.get_attempt_number(&self.candidate),
            &action_log,
            now,
        )
    }

    pub(crate) fn get_attempt_status(
        &self,
        attempt: u32,
        action_log: &ActionLog,
        now: Timestamp,
    ) -> Result<AttemptStatus, ExamError> {
        let log = self.store.get_log_path(&self.candidate, attempt);
        let summary = self.store.load_summary(&log)?;
        let (state, schedule) = match &summary {
            Some(summary) => self.compute_started_state(summary, action_log, now),
            None => self.compute_unstarted_state(attempt, action_log, now),
        };
        let settings = summary.as_ref().map(|summary| &summary.settings);
        let title = settings.map(|settings| &settings.title);
        let title = title.or(self.exam.as_ref().map(|exam| &exam.title));
        let ended = summary.as_ref().filter(|_| state != AttemptState::Running);
        let released_at = ended.and_then(|summary| match summary.settings.purpose {
            // Older records of a real exam may hold attempts from when it was a mock.
            ExamPurpose::Mock if self.exam.is_some() && !self.is_mock() => schedule.released_at,
            // No other session can start while it runs, so its start orders it as its end would.
            ExamPurpose::Mock => Some(summary.started),
            ExamPurpose::Exam | ExamPurpose::Study => schedule.released_at,
        });
        Ok(AttemptStatus {
            state,
            title: title.map_or(self.store.name(), String::as_str).to_owned(),
            attempt,
            deadline: schedule.get_deadline(),
            closed_manually: schedule.is_closed_manually(),
            released: released_at.is_some()
                && ended.is_some_and(|summary| !self.is_any_reserved(&summary.patients)),
            released_at,
            log_path: log,
            progress: summary.as_ref().map(|summary| summary.progress),
            time_zone: self
                .exam
                .as_ref()
                .map_or_else(TimeZone::system, |exam| exam.time_zone.clone()),
        })
    }

    fn compute_started_state(
        &self,
        summary: &AttemptSummary,
        action_log: &ActionLog,
        now: Timestamp,
    ) -> (AttemptState, AttemptSchedule) {
        let actions = action_log.list_schedule_actions(&self.candidate, &summary.logged_actions);
        let schedule = AttemptSchedule::for_attempt(&summary.settings, summary.started, &actions);
        let state = if schedule.is_running(summary.finished, now) {
            AttemptState::Running
        } else if summary.finished {
            AttemptState::Finished
        } else {
            AttemptState::Expired
        };
        (state, schedule)
    }

    fn compute_unstarted_state(
        &self,
        attempt: u32,
        action_log: &ActionLog,
        now: Timestamp,
    ) -> (AttemptState, AttemptSchedule) {
        let exam = self.exam.as_ref();
        let timing = exam.map(|exam| exam.get_timing(&self.candidate));
        let actions = action_log.list_schedule_actions(&self.candidate, &[]);
        let schedule = AttemptSchedule::before_start(
            &timing.unwrap_or_default(),
            self.store.environment(),
            attempt,
            &actions,
        );
        let is_held_back = || {
            self.store.environment() == ExamEnvironment::Class
                && exam.is_some_and(|exam| exam.check_opening(&self.store).is_err())
        };
        let state = match schedule.opening_time() {
            _ if schedule.is_draft() => AttemptState::NotOpen { opening_time: None },
            _ if schedule.is_expired(now) => AttemptState::Missed,
            _ if exam.is_none() || self.is_mock_blocked() => {
                AttemptState::NotOpen { opening_time: None }
            }
            _ if schedule.has_opened(now) && is_held_back() => {
                AttemptState::NotOpen { opening_time: None }
            }
            _ if schedule.has_opened(now) => AttemptState::Ready,
            opens => AttemptState::NotOpen {
                opening_time: opens,
            },
        };
        (state, schedule)
    }

    /// Fails with the reason if the candidate cannot start.
    pub(crate) fn load_instructions(&self, now: Timestamp) -> Result<Instructions, ExamError> {
        let status = self.get_status(now)?;
        let exam = self.check_admission(&status)?;
        let actions = self
            .load_effective_actions(now)?
            .list_schedule_actions(&self.candidate, &[]);
        let timing = exam.get_timing(&self.candidate);
        let minutes =
            AttemptSchedule::compute_time_limit_minutes(&timing, status.attempt, &actions, now);
        Ok(Instructions {
            exam: exam.clone(),
            minutes,
            closing_time: status.deadline,
        })
    }

    fn check_admission(&self, status: &AttemptStatus) -> Result<&Arc<Exam>, AdmissionError> {
        let (length, max_length) = (self.candidate.chars().count(), MAX_CANDIDATE_ID_CHARS);
        if !(1..=max_length).contains(&length) {
            return Err(AdmissionError::InvalidCandidateId { length, max_length });
        }
        self.check_quota()?;
        let exam = self
            .exam
            .as_ref()
            .filter(|_| status.state == AttemptState::Ready);
        exam.ok_or_else(|| AdmissionError::Unavailable {
            title: status.title.clone(),
            status: status.to_string(),
        })
    }

    /// Starts the attempt and its clock, or returns to it. One that is over takes no answers.
    pub(crate) fn start_or_resume(&self, now: Timestamp) -> Result<Attempt, ExamError> {
        let status = self.get_status(now)?;
        let create_attempt = |log, settings| {
            Attempt::new(
                log,
                settings,
                self.store.clone(),
                self.error_reporter.clone(),
                now,
            )
        };
        if status.progress.is_some() {
            let log = LogWriter::open(&status.log_path, self.store.scenario_cache())?;
            let settings = read_settings(log.recording(), &status.log_path)?;
            let mut attempt = create_attempt(log, settings);
            attempt.record_resumption(now);
            return Ok(attempt);
        }
        let exam = self.check_admission(&status)?;
        let (secret, action_log) = (
            self.store.get_or_create_secret()?,
            self.store.load_action_log()?,
        );
        let (mut settings, cases) =
            exam.draw_attempt(&secret, &self.candidate, status.attempt, |patient| {
                self.was_disclosed(patient, &action_log)
            })?;
        // They differ once the exam's file has been renamed.
        self.store.name().clone_into(&mut settings.name);
        if let Some(retake) = self.get_pending_retake(&action_log, now) {
            self.store.record_action(retake, now)?;
        }
        let metadata = LogMetadata {
            subject: self.candidate.clone(),
            started: now,
            exam: Some(settings.to_json()),
        };
        let mut log = LogWriter::new(metadata, cases);
        log.save(&status.log_path, OverwritePolicy::Keep)?;
        // The attempt has started whether or not this succeeds.
        let _ = ReceiptRecord::write(&status.log_path, log.recording(), &settings);
        Ok(create_attempt(log, settings))
    }

    /// Returns the logs of this candidate's attempts whose results have been released.
    pub(crate) fn list_released_logs(&self, now: Timestamp) -> Result<Vec<ReleasedLog>, ExamError> {
        let action_log = self.store.load_action_log()?;
        let mut logs = Vec::new();
        for attempt in 1..=action_log.get_attempt_number(&self.candidate) {
            // A corrupt log must not hide the resit that it led to.
            let status = self.get_attempt_status(attempt, &action_log, now).ok();
            logs.extend(status.and_then(|status| {
                Some(ReleasedLog {
                    released_at: status.released_at?,
                    is_withheld: !status.released,
                    path: status.log_path,
                })
            }));
        }
        Ok(logs)
    }

    /// `status` is that of an attempt that is over.
    pub(crate) fn load_conclusion(
        &self,
        status: &AttemptStatus,
        now: Timestamp,
    ) -> Result<Conclusion, ExamError> {
        let (path, scenario_cache) = (&status.log_path, self.store.scenario_cache());
        let recording = Recording::read(path, scenario_cache)?;
        let receipt = Receipt::from_recording(&recording);
        let mut released = None;
        if status.released {
            let settings = read_settings(&recording, path)?;
            let action_log = self.store.load_action_log()?;
            let marked =
                MarkedAttempt::new(path, &recording, settings, &action_log, scenario_cache, now)?;
            released = Some((marked, recording));
        }
        Ok(Conclusion {
            status: status.clone(),
            receipt,
            released,
        })
    }
}
