//! An attempt in progress: the session's state machine, with a clock and an order of cases.

use std::sync::Arc;

use jiff::Timestamp;

use super::appraiser::Appraiser;
use crate::exam::definition::ExamPurpose;
use crate::exam::records::{
    ActionLog, AttemptSchedule, AttemptSettings, AttemptSummary, ExamStore, MarkingRules,
    ReceiptRecord, TimedAction,
};
use crate::session::{
    Access, Command, CommandError, LogWriter, Phase, Recording, Session, SessionController, View,
    ViewContext,
};

const TIME_EXPIRED_MESSAGE: &str = "time is up; the answers given in time are saved";
const CLOSED_MESSAGE: &str = "the exam has been closed; the answers given in time are saved";
const FINISHED_MESSAGE: &str = "this attempt is finished, and its answers are final";
pub(crate) const CASE_NUMBER_REQUIRED_MESSAGE: &str =
    "the cases are shuffled, so begin each one with `case N`";

/// Receives the full text of each storage error.
pub type ErrorReporter = Arc<dyn Fn(&dyn std::fmt::Display) + Send + Sync>;

pub struct Attempt {
    log: LogWriter,
    settings: AttemptSettings,
    store: ExamStore,
    error_reporter: ErrorReporter,
    /// An index into the log's cases.
    case_index: usize,
    /// The actions from which `schedule` was computed.
    action_log: Arc<ActionLog>,
    schedule: AttemptSchedule,
    /// Actions that concern this attempt and are not yet in its log.
    unlogged_actions: Vec<TimedAction>,
    is_expired: bool,
    /// Answers are taken only for a case that has been named, or is already under way.
    requires_case_number: bool,
    selected_case: Option<usize>,
    /// The receipt record is evidence of lost answers, and must not be overwritten.
    has_receipt_conflict: bool,
    appraiser: Appraiser,
    /// The latest time that a caller has given.
    last_tick: Timestamp,
}

impl Attempt {
    pub(crate) fn new(
        log: LogWriter,
        settings: AttemptSettings,
        store: ExamStore,
        error_reporter: ErrorReporter,
        now: Timestamp,
    ) -> Self {
        let recording = log.recording();
        let mut attempt = Self {
            case_index: settings.find_current_case(recording),
            schedule: AttemptSchedule::for_attempt(&settings, recording.metadata.started, &[]),
            action_log: store.load_action_log().unwrap_or_default(),
            unlogged_actions: Vec::new(),
            is_expired: false,
            requires_case_number: false,
            selected_case: None,
            appraiser: Appraiser::default(),
            last_tick: now,
            has_receipt_conflict: log
                .path()
                .is_some_and(|path| ReceiptRecord::find_conflict(path, recording).is_some()),
            log,
            settings,
            store,
            error_reporter,
        };
        attempt.update_schedule();
        (0..attempt.settings.order.len())
            .for_each(|case_index| attempt.schedule_appraisal(case_index));
        attempt.tick(now);
        attempt
    }

    /// Records that the time since the last answer was a break.
    pub(crate) fn record_resumption(&mut self, now: Timestamp) {
        if !self.is_over() {
            // Only a thinking time is lost with this. A full disk is reported at the next answer.
            let _ = self.log.record_resumption(now);
        }
    }

    pub fn settings(&self) -> &AttemptSettings {
        &self.settings
    }

    pub fn recording(&self) -> &Recording {
        self.log.recording()
    }

    /// For answers that may have been written unseen, which a shuffle would misfile. Returns what
    /// to tell the candidate, if this changes anything.
    pub(crate) fn require_case_numbers(&mut self) -> Option<String> {
        let cases = self.settings.order.len();
        self.requires_case_number = self.settings.shuffled && cases > 1;
        self.requires_case_number
            .then(|| format!("With no terminal, {CASE_NUMBER_REQUIRED_MESSAGE}, for N from 1 to {cases} in any order."))
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_expired || self.recording().is_finished()
    }

    fn schedule_appraisal(&mut self, case_index: usize) {
        if self.settings.marking_rules != MarkingRules::V1
            && self.settings.purpose != ExamPurpose::Study
        {
            self.appraiser
                .schedule_case(self.log.recording(), case_index);
        }
    }

    fn update_schedule(&mut self) {
        let recording = self.log.recording();
        let logged: Vec<TimedAction> = TimedAction::list_logged(recording)
            .map(|(_, action)| action)
            .collect();
        let mut actions = self
            .action_log
            .list_schedule_actions(&recording.metadata.subject, &logged);
        self.schedule =
            AttemptSchedule::for_attempt(&self.settings, recording.metadata.started, &actions);
        actions.retain(|action| !logged.contains(action));
        self.unlogged_actions = actions;
    }

    /// Copies new actions into the log, so that it alone shows why each answer was in time.
    fn log_pending_actions(&mut self, now: Timestamp) -> std::io::Result<()> {
        while let Some(action) = self.unlogged_actions.first() {
            self.log
                .record_exam_event(serde_json::to_value(action)?, now)?;
            self.unlogged_actions.remove(0);
        }
        Ok(())
    }

    fn get_closed_reason(&self) -> Option<&'static str> {
        let reason = if self.schedule.is_closed_manually() {
            CLOSED_MESSAGE
        } else {
            TIME_EXPIRED_MESSAGE
        };
        self.is_expired.then_some(reason)
    }

    fn check_open(&self) -> Result<(), CommandError> {
        let finished = self.recording().is_finished().then_some(FINISHED_MESSAGE);
        match finished.or(self.get_closed_reason()) {
            Some(reason) => Err(CommandError::Closed(reason.to_owned())),
            None => Ok(()),
        }
    }

    pub(crate) fn build_view<'a>(&'a self, session: &'a Session, case: usize) -> View<'a> {
        let context = ViewContext {
            title: Some(&self.settings.title),
            case_progress: Some((
                self.settings.get_case_number(case),
                self.settings.order.len(),
            )),
            deadline: self.schedule.get_deadline(),
            closed_reason: self.get_closed_reason(),
        };
        View::new(session, context)
    }

    pub(crate) fn set_case_index(&mut self, case: usize) {
        self.case_index = case;
    }
}

/// Returns the index of case `number`, if a candidate who is at `current` may turn to it.
pub(crate) fn validate_case_selection(
    sessions: &[Session],
    current: usize,
    number: usize,
) -> Result<usize, CommandError> {
    let reject = |reason: String| Err(CommandError::Invalid(reason));
    let case = number.wrapping_sub(1);
    match sessions.get(case).map(Session::get_phase) {
        None => reject(format!(
            "the cases are numbered from 1 to {}",
            sessions.len()
        )),
        Some(Phase::Finished) => reject(format!("case {number} is already finished")),
        Some(_) if case == current || sessions[current].get_phase() == Phase::Opening => Ok(case),
        Some(_) => reject("first close the case in hand with `diagnose` or `act`".to_owned()),
    }
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.appraiser
            .write_events(&mut self.log, Access::Blocking, self.last_tick);
    }
}

impl SessionController for Attempt {
    fn get_view(&self) -> View<'_> {
        self.build_view(&self.recording().sessions[self.case_index], self.case_index)
    }

    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError> {
        self.tick(now);
        self.check_open()?;
        let is_unstarted = self.recording().sessions[self.case_index].get_phase() == Phase::Opening;
        if self.requires_case_number && is_unstarted && self.selected_case != Some(self.case_index)
        {
            return Err(CommandError::Invalid(
                CASE_NUMBER_REQUIRED_MESSAGE.to_owned(),
            ));
        }
        let logged = self
            .log_pending_actions(now)
            .map_err(CommandError::NotSaved);
        let saved = logged.and_then(|()| self.log.submit_command(self.case_index, command, now));
        if let Err(error @ CommandError::NotSaved(_)) = &saved {
            (self.error_reporter)(error);
        }
        saved?;
        self.schedule_appraisal(self.case_index);
        self.appraiser
            .write_events(&mut self.log, Access::NonBlocking, now);
        self.case_index = self
            .settings
            .find_next_case(&self.recording().sessions, self.case_index);
        if let Some(path) = self.log.path() {
            if !self.has_receipt_conflict {
                // The answer is saved whether or not this succeeds.
                let _ = ReceiptRecord::write(path, self.recording(), &self.settings);
            }
            let summary = AttemptSummary::from_recording(self.recording(), self.settings.clone());
            self.store.cache_summary(path, summary);
        }
        Ok(())
    }

    fn tick(&mut self, now: Timestamp) {
        // Others learn from the file that the attempt is running. The next answer reports a failure.
        let _ = self.log.restore_file();
        self.last_tick = now;
        self.appraiser
            .write_events(&mut self.log, Access::NonBlocking, now);
        if self.recording().is_finished() {
            return;
        }
        // While the action log is unreadable, the last known actions apply.
        if let Ok(action_log) = self.store.load_action_log()
            && !Arc::ptr_eq(&action_log, &self.action_log)
        {
            self.action_log = action_log;
            self.update_schedule();
        }
        // A failure comes up again, and is reported, at the next answer.
        let _ = self.log_pending_actions(now);
        self.is_expired = self.schedule.is_expired(now);
    }

    fn select_case(&mut self, number: usize) -> Result<(), CommandError> {
        self.check_open()?;
        self.case_index =
            validate_case_selection(&self.recording().sessions, self.case_index, number)?;
        self.selected_case = Some(self.case_index);
        Ok(())
    }
}
