//! The mark of one attempt: as it was sat, and then as the examiner's actions have changed it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::case_mark::{CaseAnswers, CaseMark};
use super::regrade::{mark_on_scenario, showed_incorrect_figures};
use super::warning::AttemptWarning;
use crate::exam::definition::Weights;
use crate::exam::error::ExamError;
use crate::exam::records::{
    ActionLog, Appraisal, AttemptSchedule, AttemptSettings, ExamAction, Receipt, ReceiptRecord,
    TimedAction,
};
use crate::scenario::Scenario;
use crate::scenario::ScenarioCache;
use crate::session::{Command, RecordedCommand, Recording};

/// How far a candidate, or one of their cases, has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionStatus {
    Finished,
    /// Begun, and marked on what was answered.
    Unfinished,
    /// Unfinished, and still accepting answers.
    Running,
    /// A case with no answer at all.
    Unopened,
    /// A candidate with no attempt.
    Absent,
    /// A candidate whose log is corrupt.
    Unreadable,
}

impl CompletionStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Unfinished | Self::Running => "unfinished",
            Self::Unopened => "unopened",
            Self::Absent => "absent",
            Self::Unreadable => "unreadable",
        }
    }
}

/// The figures on which a case was marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkingBasis {
    Original,
    Corrected,
    /// The wrong figures were shown, and they give this candidate the better mark.
    AsShown,
}

#[derive(Clone)]
pub struct MarkedCase {
    pub marks: CaseMark,
    pub status: CompletionStatus,
    pub weight: f64,
    pub void: bool,
    pub basis: MarkingBasis,
}

#[derive(Clone)]
pub struct MarkedAttempt {
    /// As the log spells it.
    pub candidate: String,
    pub log_path: PathBuf,
    pub settings: AttemptSettings,
    pub started: Timestamp,
    pub status: CompletionStatus,
    pub receipt: Receipt,
    /// In the order of the exam's file.
    pub cases: Vec<MarkedCase>,
    /// The weights of the parts, after any regrade.
    pub weights: Weights,
    /// A regrade has reached at least one of its cases.
    pub regraded: bool,
    /// The weighted mean of the cases that are not void, less their deductions, and at least 0.
    pub computed_mark: f64,
    /// The mark that the examiner set instead.
    pub override_mark: Option<f64>,
    pub pass_mark: Option<f64>,
    /// The actions that affect these marks.
    pub mark_actions: Vec<TimedAction>,
    /// The log differs from what was confirmed.
    pub is_altered: bool,
    /// What the examiner should look into.
    pub warnings: Vec<AttemptWarning>,
}

impl MarkedAttempt {
    pub fn new(
        log: &Path,
        recording: &Recording,
        settings: AttemptSettings,
        action_log: &ActionLog,
        scenario_cache: &ScenarioCache,
        now: Timestamp,
    ) -> Result<Self, ExamError> {
        let (candidate, started) = (&recording.metadata.subject, recording.metadata.started);
        let logged: Vec<TimedAction> = TimedAction::list_logged(recording)
            .map(|(_, action)| action)
            .collect();
        let schedule = AttemptSchedule::for_attempt(
            &settings,
            started,
            &action_log.list_schedule_actions(candidate, &logged),
        );
        let in_time = filter_before_deadline(recording, &settings, &schedule);
        let alteration = Self::describe_alteration(log, recording);
        let mut marked_attempt = Self {
            candidate: candidate.clone(),
            log_path: log.to_owned(),
            started,
            status: CompletionStatus::Finished,
            receipt: Receipt::from_recording(recording),
            cases: Vec::new(),
            weights: settings.weights,
            regraded: false,
            computed_mark: 0.0,
            override_mark: None,
            pass_mark: settings.pass_mark,
            mark_actions: Vec::new(),
            is_altered: alteration.is_some(),
            warnings: list_integrity_warnings(recording, in_time.len(), alteration),
            settings,
        };
        let (revised, voids) = marked_attempt.apply_mark_actions(action_log, scenario_cache);
        for (case_index, (tests, answers)) in group_answers_by_case(recording, in_time)
            .into_iter()
            .enumerate()
        {
            let original = recording.sessions[case_index].case();
            let (scenario, weight) = match &revised {
                Some(revised) => (&revised[case_index].0, revised[case_index].1),
                None => (
                    &original.scenario,
                    marked_attempt.settings.case_weights[case_index],
                ),
            };
            let warnings = marked_attempt.warnings.len();
            let logged = Appraisal::find_logged(recording, case_index, tests.len());
            let marks = marked_attempt.settings.marking_rules.mark_case(
                original,
                &tests,
                answers,
                marked_attempt.weights,
                logged,
            );
            let marks = marks.map_err(|cause| ExamError::from_case(case_index, cause))?;
            let (marks, basis) = marked_attempt.regrade_case(case_index, marks, scenario);
            marked_attempt.regraded |=
                revised.is_some() && marked_attempt.warnings.len() == warnings;
            let status = if marks.answers.is_finished() {
                CompletionStatus::Finished
            } else if in_time.iter().any(|recorded| recorded.case == case_index) {
                CompletionStatus::Unfinished
            } else {
                CompletionStatus::Unopened
            };
            let void = voids.contains(&(case_index + 1));
            marked_attempt.cases.push(MarkedCase {
                marks,
                status,
                weight,
                void,
                basis,
            });
        }
        if marked_attempt
            .cases
            .iter()
            .any(|case| case.status != CompletionStatus::Finished)
        {
            marked_attempt.status = if schedule.is_running(recording.is_finished(), now) {
                CompletionStatus::Running
            } else {
                CompletionStatus::Unfinished
            };
        }
        let counted_cases = || marked_attempt.cases.iter().filter(|case| !case.void);
        let points: f64 = counted_cases()
            .map(|case| case.weight * (case.marks.scores.compute_net_mark() / 100.0))
            .sum();
        let available: f64 = counted_cases().map(|case| case.weight).sum();
        marked_attempt.computed_mark = if available > 0.0 {
            100.0 * (points / available).max(0.0)
        } else {
            0.0
        };
        Ok(marked_attempt)
    }

    /// Applies the actions that affect marks. Returns each case's corrected scenario and weight if there was
    /// a regrade, and the numbers of the void cases.
    fn apply_mark_actions(
        &mut self,
        action_log: &ActionLog,
        scenario_cache: &ScenarioCache,
    ) -> (Option<RevisedCases>, Vec<usize>) {
        let (mut regrade, mut voids) = (None, Vec::new());
        for &(timestamp, ref action) in action_log.filter_by_candidate(&self.candidate) {
            // An attempt begun after a correction was sat on the corrected files.
            let is_after_start = timestamp >= self.started;
            match action {
                ExamAction::Regrade { revision, .. } if is_after_start => regrade = Some(revision),
                ExamAction::Override { mark, .. } if is_after_start => self.override_mark = *mark,
                // A resit may have other cases, but a first attempt is at the same exam.
                ExamAction::Void { case, void, .. }
                    if is_after_start || self.settings.attempt == 1 =>
                {
                    voids.retain(|other| other != case);
                    voids.extend(void.then_some(*case));
                }
                ExamAction::PassMark { mark } => self.pass_mark = Some(*mark),
                _ => continue,
            }
            if !matches!(action, ExamAction::PassMark { .. }) {
                self.mark_actions.push(TimedAction {
                    timestamp,
                    action: action.clone(),
                });
            }
        }
        let revised = regrade.and_then(|revision| {
            match revision.compile_cases(self.settings.order.len(), scenario_cache) {
                Ok(cases) => {
                    self.weights = revision.weights;
                    Some(cases)
                }
                Err(cause) => {
                    self.warnings
                        .push(AttemptWarning::NotRegraded(cause.to_string()));
                    None
                }
            }
        });
        (revised, voids)
    }

    /// Marks the answers of `original` on `scenario`, if that differs from the one that was sat.
    fn regrade_case(
        &mut self,
        case_index: usize,
        original: CaseMark,
        scenario: &Arc<Scenario>,
    ) -> (CaseMark, MarkingBasis) {
        let sat = &original.case().scenario;
        if Arc::ptr_eq(scenario, sat) || scenario.text == sat.text {
            return (original, MarkingBasis::Original);
        }
        match mark_on_scenario(
            &original,
            scenario,
            self.settings.marking_rules,
            self.weights,
        ) {
            Ok(corrected)
                if corrected.scores.compute_net_mark() < original.scores.compute_net_mark()
                    && showed_incorrect_figures(original.case(), corrected.case()) =>
            {
                (original, MarkingBasis::AsShown)
            }
            Ok(corrected) => (corrected, MarkingBasis::Corrected),
            Err(cause) => {
                self.warnings.push(AttemptWarning::CaseNotRegraded {
                    case_number: case_index + 1,
                    cause: cause.to_string(),
                });
                (original, MarkingBasis::Original)
            }
        }
    }

    /// The first sign that the attempt at `path` differs from what was confirmed.
    pub(crate) fn describe_alteration(path: &Path, recording: &Recording) -> Option<String> {
        let mismatch = recording.mismatches.first().map(ToString::to_string);
        mismatch.or_else(|| Some(ReceiptRecord::find_conflict(path, recording)?.to_string()))
    }

    /// The mark that counts.
    pub(crate) fn final_mark(&self) -> f64 {
        self.override_mark.unwrap_or(self.computed_mark)
    }

    /// Returns the fraction of the exam's mark that `case` carries.
    pub(crate) fn get_weight_fraction(&self, case: &MarkedCase) -> f64 {
        let counted_cases = self.cases.iter().filter(|case| !case.void);
        if case.void {
            return 0.0;
        }
        case.weight / counted_cases.map(|case| case.weight).sum::<f64>()
    }
}

type RevisedCases = Vec<(Arc<Scenario>, f64)>;

/// Formats `mark` to two decimal places.
pub(crate) fn format_mark(mark: f64) -> String {
    format!("{:.2}", round_mark(mark))
}

/// Judged on the mark as it is reported, so that nobody fails with 50.00 out of a needed 50.
pub(crate) fn is_passing(mark: f64, pass_mark: f64) -> bool {
    round_mark(mark) >= pass_mark
}

fn round_mark(mark: f64) -> f64 {
    (100.0 * mark).round() / 100.0 + 0.0
}

/// Returns the commands up to the first late one. An answer that was confirmed before its writer could know
/// of a closing is not late.
fn filter_before_deadline<'a>(
    recording: &'a Recording,
    settings: &AttemptSettings,
    schedule: &AttemptSchedule,
) -> &'a [RecordedCommand] {
    let is_expired_for_writer = |timestamp: Timestamp| {
        let known_actions =
            TimedAction::list_logged(recording).filter(|(logged, _)| *logged <= timestamp);
        let known_actions: Vec<TimedAction> = known_actions.map(|(_, action)| action).collect();
        AttemptSchedule::for_attempt(settings, recording.metadata.started, &known_actions)
            .is_expired(timestamp)
    };
    let is_late = |recorded: &RecordedCommand| {
        schedule.is_expired(recorded.timestamp) && is_expired_for_writer(recorded.timestamp)
    };
    let first_late = recording.commands.iter().position(is_late);
    &recording.commands[..first_late.unwrap_or(recording.commands.len())]
}

/// Returns each case's answered tests, and its answers.
fn group_answers_by_case(
    recording: &Recording,
    commands: &[RecordedCommand],
) -> Vec<(Vec<usize>, CaseAnswers)> {
    let mut cases = vec![(Vec::new(), CaseAnswers::default()); recording.sessions.len()];
    for recorded in commands {
        let (tests, answers) = &mut cases[recorded.case];
        match &recorded.command {
            Command::OrderTest(test) => tests.push(*test),
            Command::StateBelief(belief) if tests.is_empty() => {
                answers.opening_belief = Some(belief.clone())
            }
            Command::StateBelief(belief) => answers.beliefs.push(belief.clone()),
            &Command::Diagnose(diagnosis) => {
                answers.declared_diagnosis = Some(diagnosis);
                answers.action = recording.sessions[recorded.case].chosen_action();
            }
            &Command::Act(action) => answers.action = Some(action),
            Command::Preview(_) | Command::Undo => {}
        }
    }
    cases
        .iter_mut()
        .for_each(|(tests, answers)| tests.truncate(answers.beliefs.len()));
    cases
}

/// Signs that a log is not as its writer left it.
fn list_integrity_warnings(
    recording: &Recording,
    in_time: usize,
    alteration: Option<String>,
) -> Vec<AttemptWarning> {
    let late_count = recording.commands.len() - in_time;
    let late = (late_count > 0).then_some(AttemptWarning::LateAnswers(late_count));
    late.into_iter()
        .chain(alteration.map(AttemptWarning::Altered))
        .collect()
}
