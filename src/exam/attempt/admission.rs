//! The conditions for starting an attempt: the current definition, the quota and mock retakes.

use std::sync::Arc;

use jiff::Timestamp;

use super::candidate_exam::{CandidateExam, ExamLoader, QuotaCheck};
use super::status::AttemptState;
use crate::exam::definition::{Exam, PatientIdentity};
use crate::exam::error::{AdmissionError, ExamError};
use crate::exam::records::{
    ActionLog, AttemptSchedule, AttemptSummary, ExamAction, ExamStore, Reservation,
};

impl CandidateExam {
    pub(crate) fn with_reservations(mut self, reservations: Arc<[Reservation]>) -> Self {
        self.admission.reservations = reservations;
        self
    }

    pub(crate) fn with_loader(mut self, loader: ExamLoader) -> Self {
        self.admission.loader = Some(loader);
        self
    }

    pub(crate) fn with_quota_check(mut self, quota_check: QuotaCheck) -> Self {
        self.admission.quota_check = Some(quota_check);
        self
    }

    /// Loads the exam again, and returns whether its definition changed.
    pub(crate) fn reload_exam(&mut self) -> bool {
        let Some(current) = self.admission.loader.as_ref().map(|load| load()) else {
            return false;
        };
        let get_digest = |exam: &Option<Arc<Exam>>| exam.as_ref().map(|exam| exam.source_digest);
        let has_changed = get_digest(&self.exam) != get_digest(&current.exam);
        self.exam = current.exam;
        self.admission.reservations = current.admission.reservations;
        has_changed
    }

    /// Makes the next start a new attempt, if the latest attempt at a mock is over.
    pub(crate) fn request_new_attempt(&mut self, now: Timestamp) -> Result<(), ExamError> {
        let status = self.get_status(now)?;
        if !status.is_over() {
            return Ok(());
        }
        if !self.is_mock() {
            return Err(AdmissionError::NotMock.into());
        }
        let action_log = self.store.load_action_log()?;
        if !(status.released && self.is_open_for_retake(&action_log, now)) {
            return Err(AdmissionError::RetakeUnavailable.into());
        }
        self.check_quota()?;
        self.admission.retake_after = Some(action_log.get_attempt_number(self.candidate()));
        Ok(())
    }

    /// A resit reopens a closed exam, so a candidate's own request must not be one until this holds.
    fn is_open_for_retake(&self, action_log: &ActionLog, now: Timestamp) -> bool {
        let Some(exam) = self.exam.as_ref().filter(|_| self.is_mock()) else {
            return false;
        };
        let mut actions = action_log.list_schedule_actions(self.candidate(), &[]);
        actions.retain(|timed| !matches!(timed.action, ExamAction::Resit { .. }));
        let timing = exam.get_timing(self.candidate());
        let schedule =
            AttemptSchedule::before_start(&timing, self.store.environment(), 1, &actions);
        schedule.has_opened(now) && !schedule.is_expired(now) && !self.is_mock_blocked()
    }

    /// Returns the action that starting now would record, if a retake was requested.
    pub(crate) fn get_pending_retake(
        &self,
        action_log: &ActionLog,
        now: Timestamp,
    ) -> Option<ExamAction> {
        let is_pending = self.admission.retake_after?
            == action_log.get_attempt_number(self.candidate())
            && self.is_open_for_retake(action_log, now);
        let candidate = self.candidate().to_owned();
        is_pending.then_some(ExamAction::Resit { candidate })
    }

    /// Returns the recorded actions, followed by any pending retake.
    pub(crate) fn load_effective_actions(
        &self,
        now: Timestamp,
    ) -> Result<Arc<ActionLog>, ExamError> {
        let mut action_log = self.store.load_action_log()?;
        if let Some(retake) = self.get_pending_retake(&action_log, now) {
            Arc::make_mut(&mut action_log).push(now, retake);
        }
        Ok(action_log)
    }

    pub(crate) fn check_quota(&self) -> Result<(), AdmissionError> {
        let quota_check = self.admission.quota_check.as_ref();
        quota_check
            .filter(|_| self.is_mock())
            .map_or(Ok(()), |check| check())
    }

    pub(crate) fn is_any_reserved(&self, patients: &[PatientIdentity]) -> bool {
        let mut reservations = self.admission.reservations.iter();
        reservations.any(|reservation| reservation.blocks_any(patients))
    }

    /// Returns whether this is a mock whose feedback would disclose a reserved patient.
    pub(crate) fn is_mock_blocked(&self) -> bool {
        let mock = self.exam.as_ref().filter(|_| self.is_mock());
        !self.admission.reservations.is_empty()
            && mock.is_some_and(|exam| self.is_any_reserved(&exam.list_patients()))
    }

    /// Returns whether released feedback has told the candidate the diagnosis of `patient`.
    pub(crate) fn was_disclosed(&self, patient: &PatientIdentity, action_log: &ActionLog) -> bool {
        let has_patient = |summary: Arc<AttemptSummary>| {
            summary.patients.iter().any(|other| other.matches(patient))
        };
        let load_summary = |store: &ExamStore, attempt| {
            let path = store.get_log_path(self.candidate(), attempt);
            store.load_summary(&path).ok().flatten()
        };
        // A missing or corrupt log may have been shown before it was lost.
        let was_released = action_log.has_release()
            && (1..action_log.get_attempt_number(self.candidate()))
                .any(|attempt| load_summary(&self.store, attempt).is_none_or(has_patient));
        let was_in_mock = self.store.open_former_mock().is_some_and(|mock| {
            let attempt_count = mock
                .load_action_log()
                .map_or(1, |log| log.get_attempt_number(self.candidate()));
            (1..=attempt_count).any(|attempt| load_summary(&mock, attempt).is_some_and(has_patient))
        });
        !self.is_mock() && (was_released || was_in_mock)
    }

    /// Returns whether recording `action` now would give this candidate more time that they can use.
    pub(crate) fn would_gain_time(
        &self,
        action: &ExamAction,
        now: Timestamp,
    ) -> Result<bool, ExamError> {
        let before = self.store.load_action_log()?;
        let mut after = ActionLog::clone(&before);
        after.push(now, action.clone());
        let attempt = before.get_attempt_number(self.candidate());
        let [old, new] =
            [&before, &after].map(|action_log| self.get_attempt_status(attempt, action_log, now));
        let (old, new) = (old?, new?);
        let compute_minutes = |action_log: &ActionLog| {
            let timing = self.exam.as_ref()?.get_timing(self.candidate());
            AttemptSchedule::compute_time_limit_minutes(
                &timing,
                attempt,
                &action_log.list_schedule_actions(self.candidate(), &[]),
                now,
            )
        };
        Ok(match new.state {
            AttemptState::Running => new.deadline > old.deadline,
            AttemptState::Ready | AttemptState::NotOpen { .. } => {
                new.deadline > old.deadline || compute_minutes(&after) > compute_minutes(&before)
            }
            AttemptState::Finished | AttemptState::Expired | AttemptState::Missed => false,
        })
    }
}
