//! Validating and recording the examiner's actions.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::exam::attempt::AttemptState;
use crate::exam::definition::Exam;
use crate::exam::error::{ActionError, ExamError};
use crate::exam::records::{ExamAction, ExamStore};
use crate::exam::time_format::MAX_MINUTES;
use crate::input::names;

impl ExamStore {
    /// Appends `action` to the action log, unless it is invalid or would have no effect.
    pub(crate) fn record_action(
        &self,
        action: ExamAction,
        now: Timestamp,
    ) -> Result<(), ExamError> {
        validate_values(&action, now)?;
        self.append_action(&action, now, || self.check_action(&action, now))
    }

    /// Fails if [`Self::record_action`] would reject `action`.
    pub(crate) fn check_action(
        &self,
        action: &ExamAction,
        now: Timestamp,
    ) -> Result<(), ExamError> {
        validate_values(action, now)?;
        if let ExamAction::Outage { from, to } = *action
            && self.load_action_log()?.subtract_outages(from, to) != [(from, to)]
        {
            return Err(ActionError::OverlappingOutage { from, to }.into());
        }
        match action.get_candidate().filter(|_| !action.affects_marks()) {
            Some(candidate) => self.check_candidate_action(action, candidate.to_owned(), now),
            None => Ok(()),
        }
    }

    fn check_candidate_action(
        &self,
        action: &ExamAction,
        candidate: String,
        now: Timestamp,
    ) -> Result<(), ExamError> {
        let candidate_exam = self.for_candidate(None, &candidate);
        let load_status = || candidate_exam.get_latest_granted_status(now);
        if matches!(action, ExamAction::Resit { .. }) {
            // An existing log is not read, since a corrupt or missing log is one reason for a resit.
            let attempt = self.load_action_log()?.get_attempt_number(&candidate);
            if self.has_attempt(&candidate, attempt)
                || (attempt > 1 && load_status()?.state == AttemptState::Missed)
            {
                return Ok(());
            }
            return Err(ActionError::AttemptNotStarted { candidate }.into());
        }
        let status = load_status()?;
        if status.state == AttemptState::Finished {
            Err(ActionError::AttemptFinished { candidate }.into())
        } else if status.released {
            Err(ActionError::AttemptReleased { candidate }.into())
        } else if status.closed_manually && !matches!(action, ExamAction::Reopen { .. }) {
            Err(ActionError::ExamClosed { candidate }.into())
        } else {
            Ok(())
        }
    }

    /// Returns the candidates who have been granted a resit, have not begun it, and still may.
    pub(crate) fn list_pending_resits(
        &self,
        exam: Option<Arc<Exam>>,
        now: Timestamp,
    ) -> Result<Vec<String>, ExamError> {
        let action_log = self.load_action_log()?;
        let granted = action_log
            .entries
            .iter()
            .filter_map(|(_, action)| match action {
                ExamAction::Resit { candidate } => {
                    Some((names::fold_name(candidate), candidate.clone()))
                }
                _ => None,
            });
        let is_pending = |candidate: &String| {
            let status = self
                .for_candidate(exam.clone(), candidate)
                .get_latest_granted_status(now);
            status.is_ok_and(|resit| {
                matches!(
                    resit.state,
                    AttemptState::Ready | AttemptState::NotOpen { .. }
                )
            })
        };
        let granted: BTreeMap<String, String> = granted.collect();
        Ok(granted.into_values().filter(is_pending).collect())
    }
}

fn validate_values(action: &ExamAction, now: Timestamp) -> Result<(), ActionError> {
    match *action {
        ExamAction::Regrade { ref reason, .. }
        | ExamAction::Void { ref reason, .. }
        | ExamAction::Override { ref reason, .. }
            if reason.trim().is_empty() =>
        {
            Err(ActionError::MissingReason)
        }
        ExamAction::AddTime { minutes, .. } | ExamAction::Reopen { minutes, .. }
            if !(minutes > 0.0 && minutes <= MAX_MINUTES) =>
        {
            Err(ActionError::InvalidMinutes {
                minutes,
                max_minutes: MAX_MINUTES,
            })
        }
        ExamAction::Outage { from, to } if from >= to => Err(ActionError::EmptyOutage { from, to }),
        ExamAction::Outage { to, .. } if to > now => Err(ActionError::UnfinishedOutage { to }),
        ExamAction::PassMark { mark }
        | ExamAction::Override {
            mark: Some(mark), ..
        } if !(0.0..=100.0).contains(&mark) => Err(ActionError::InvalidMark { mark }),
        _ => Ok(()),
    }
}
