//! The state machine that every session goes through.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::background::{Access, Deferred};
use super::command::{Command, CommandError};
use super::decision_point::DecisionPoint;
use super::step::{Finding, Step};
use crate::belief::{Belief, Measures};
use crate::case::{Case, CaseReview, IdealStep, Mode, Workup, compute_ideal_path};
use crate::planner::Move;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Nothing has been stated. Ordering a test accepts the default opening belief.
    Opening,
    Choosing,
    /// A result is showing, and awaits a belief.
    Answering,
    Finished,
}

/// A validated command, with its effects precomputed.
pub(super) enum StateChange {
    SetInitialBelief(Belief),
    OrderTest(Arc<Finding>, Workup),
    Answer(Arc<Step>),
    Preview(usize),
    Undo,
    Finish(Ending),
}

/// How a case ended.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Diagnose {
        diagnosis: usize,
        action: Option<usize>,
    },
    Act(usize),
}

/// Cheap to clone, so that a replay can keep every state.
#[derive(Clone)]
pub struct Session {
    initial_belief: Belief,
    is_initial_belief_stated: bool,
    first_initial_belief: Option<Belief>,
    steps: Vec<Arc<Step>>,
    /// One for the start, and one after each test that was not undone.
    decision_points: Vec<Arc<DecisionPoint>>,
    pending_finding: Option<Arc<Finding>>,
    ending: Option<Ending>,
    first_answers: Vec<Arc<Step>>,
    /// Tests whose Bayes moves the subject has been shown in advance.
    previewed_tests: Vec<usize>,
    previewed_this_step: bool,
    undone: bool,
    forked: bool,
    /// Time since the last belief or test.
    thinking_time: Duration,
    ideal_path: Deferred<Vec<IdealStep>>,
    review: OnceLock<CaseReview>,
}

impl Session {
    pub fn new(case: Arc<Case>) -> Self {
        Self {
            initial_belief: get_default_initial_belief(&case),
            is_initial_belief_stated: false,
            first_initial_belief: None,
            steps: Vec::new(),
            decision_points: vec![DecisionPoint::new(Workup::new(case))],
            pending_finding: None,
            ending: None,
            first_answers: Vec::new(),
            previewed_tests: Vec::new(),
            previewed_this_step: false,
            undone: false,
            forked: false,
            thinking_time: Duration::ZERO,
            ideal_path: Deferred::default(),
            review: OnceLock::new(),
        }
    }

    pub fn case(&self) -> &Arc<Case> {
        self.current_workup().case()
    }

    pub(crate) fn get_phase(&self) -> Phase {
        match (self.ending, &self.pending_finding) {
            (Some(_), _) => Phase::Finished,
            (_, Some(_)) => Phase::Answering,
            _ if self.is_initial_belief_stated || !self.steps.is_empty() => Phase::Choosing,
            _ => Phase::Opening,
        }
    }

    pub(crate) fn initial_belief(&self) -> &Belief {
        &self.initial_belief
    }

    /// The opening belief that the subject first gave, if they gave one.
    pub(crate) fn first_initial_belief(&self) -> Option<&Belief> {
        self.first_initial_belief.as_ref()
    }

    /// The subject's latest belief.
    pub fn current_belief(&self) -> &Belief {
        self.steps
            .last()
            .map_or(&self.initial_belief, |step| &step.after)
    }

    /// Returns the answered steps that were not undone.
    pub fn steps(&self) -> &[Arc<Step>] {
        &self.steps
    }

    /// The subject's own first answer to each test, whether or not it was later undone.
    pub(crate) fn first_answers(&self) -> &[Arc<Step>] {
        &self.first_answers
    }

    /// The test whose result awaits a belief.
    pub fn pending_finding(&self) -> Option<&Finding> {
        self.pending_finding.as_deref()
    }

    /// Returns every test ordered and not undone, answered or not.
    pub(crate) fn list_findings(&self) -> impl Iterator<Item = &Finding> {
        let answered = self.steps.iter().map(|step| &*step.finding);
        answered.chain(self.pending_finding())
    }

    /// Returns the tests of [`Self::list_findings`], and then any action.
    pub(crate) fn list_moves(&self) -> impl Iterator<Item = Move> {
        let tests = self.list_findings().map(|finding| Move::Test(finding.test));
        tests.chain(self.chosen_action().map(Move::Act))
    }

    pub fn is_finished(&self) -> bool {
        self.ending.is_some()
    }

    /// Returns `None` until the case ends, and if it ends with [`Command::Act`].
    pub fn declared_diagnosis(&self) -> Option<usize> {
        match self.ending? {
            Ending::Diagnose { diagnosis, .. } => Some(diagnosis),
            Ending::Act(_) => None,
        }
    }

    /// Returns the action that ended the case, whether it was named or follows from a diagnosis.
    pub(crate) fn chosen_action(&self) -> Option<usize> {
        match self.ending? {
            Ending::Diagnose { action, .. } => action,
            Ending::Act(action) => Some(action),
        }
    }

    /// Returns the initial state, and the state after each answered result.
    pub(super) fn list_decision_points(&self) -> std::slice::Iter<'_, Arc<DecisionPoint>> {
        self.decision_points[..=self.steps.len()].iter()
    }

    pub(super) fn current_point(&self) -> &DecisionPoint {
        &self.decision_points[self.steps.len()]
    }

    /// Returns the answered results.
    pub fn current_workup(&self) -> &Workup {
        &self.current_point().workup
    }

    /// Returns the gains by test, at the subject's latest belief.
    pub fn get_gains(&self) -> &Arc<[f64]> {
        self.current_point().get_gains(self.current_belief())
    }

    /// Waits for the planner.
    pub fn ideal_path(&self) -> &[IdealStep] {
        self.get_ideal_path(Access::Blocking).unwrap_or_default()
    }

    pub(super) fn get_ideal_path(&self, access: Access) -> Option<&[IdealStep]> {
        let path = self.ideal_path.get(access, self.case(), compute_ideal_path);
        path.map(Vec::as_slice)
    }

    /// Returns the review of every move so far, or `None` if the scenario has no actions. Waits
    /// for the planner.
    pub(crate) fn review_case(&self) -> Option<&CaseReview> {
        self.get_review(Access::Blocking)
    }

    pub(super) fn get_review(&self, access: Access) -> Option<&CaseReview> {
        if self.review.get().is_some() || self.case().scenario.actions.is_empty() {
            return self.review.get();
        }
        let moves = (self.decision_points.iter().zip(self.list_moves()))
            .map(|(point, choice)| point.get_advice(access)??.review_move(choice))
            .collect::<Option<_>>()?;
        Some(self.review.get_or_init(|| CaseReview { moves }))
    }

    /// Returns whether `test` was previewed during this step.
    pub(crate) fn has_previewed(&self, test: usize) -> bool {
        self.previewed_this_step && self.previewed_tests.contains(&test)
    }

    pub(crate) fn used_undo(&self) -> bool {
        self.undone
    }

    /// Returns whether it was forked from a recording, whose ending the subject may have seen.
    pub(crate) fn is_forked(&self) -> bool {
        self.forked
    }

    /// Validates and applies `command` without a log or a clock.
    pub(crate) fn execute_command(&mut self, command: Command) -> Result<(), CommandError> {
        let change = self.validate_command(command, Duration::ZERO)?;
        self.apply_change(change, Duration::ZERO);
        Ok(())
    }

    /// `elapsed` is the time since the log's last event.
    pub(super) fn validate_command(
        &self,
        command: Command,
        elapsed: Duration,
    ) -> Result<StateChange, CommandError> {
        let scenario = &self.case().scenario;
        let is_practice = self.case().rules.mode == Mode::Practice;
        let thinking_time = self.thinking_time.saturating_add(elapsed);
        let check_index = |kind, index: usize, count: usize| {
            (index < count)
                .then_some(())
                .ok_or(CommandError::IndexOutOfRange { kind, index })
        };
        match (command, &self.pending_finding) {
            _ if self.is_finished() => Err(CommandError::CaseFinished),
            (Command::StateBelief(belief), _) if belief.len() != self.initial_belief.len() => {
                Err(CommandError::BeliefLength {
                    expected: self.initial_belief.len(),
                    actual: belief.len(),
                })
            }
            (Command::StateBelief(belief), Some(finding)) => {
                Ok(self.prepare_answer(finding, belief, thinking_time))
            }
            (Command::StateBelief(belief), None) if self.get_phase() == Phase::Opening => {
                Ok(StateChange::SetInitialBelief(belief))
            }
            (Command::StateBelief(_), None) => Err(CommandError::BeliefAlreadyStated {
                ending_keyword: self.case().get_ending_keyword(),
            }),
            (Command::Preview(_) | Command::Undo, _) if !is_practice => {
                Err(CommandError::PracticeOnly)
            }
            (Command::Preview(test), _) => {
                self.current_workup().get_outcome(test)?;
                Ok(StateChange::Preview(test))
            }
            (Command::Undo, _) if self.get_phase() == Phase::Opening => {
                Err(CommandError::NothingToUndo)
            }
            (Command::Undo, _) => Ok(StateChange::Undo),
            (Command::OrderTest(_) | Command::Diagnose(_) | Command::Act(_), Some(finding)) => {
                let test_id = scenario.tests[finding.test].id.clone();
                Err(CommandError::BeliefRequired { test_id })
            }
            (Command::OrderTest(test), None) => self.prepare_order(test, thinking_time),
            (Command::Diagnose(diagnosis), None) => {
                check_index("diagnosis", diagnosis, scenario.diagnoses.len())?;
                let action = scenario.find_action_for(diagnosis);
                Ok(StateChange::Finish(Ending::Diagnose { diagnosis, action }))
            }
            (Command::Act(action), None) => {
                check_index("action", action, scenario.actions.len())?;
                Ok(StateChange::Finish(Ending::Act(action)))
            }
        }
    }

    fn prepare_order(
        &self,
        test: usize,
        time_to_choose: Duration,
    ) -> Result<StateChange, CommandError> {
        let (previous, model) = (self.current_workup(), &self.case().scenario.model);
        let mut workup = previous.clone();
        let outcome = workup.order_test(test)?;
        let mut available = Vec::with_capacity(self.get_gains().len());
        available.extend(previous.unused_tests());
        let finding = Finding {
            test,
            outcome,
            cost: previous.get_cost(test),
            harm: previous.get_harm(test),
            log_likelihood: model.compute_log_likelihood(previous.evidence(), test, outcome),
            available_tests: available,
            unaffordable: previous.list_unaffordable(),
            gains: self.get_gains().clone(),
            posterior: workup.compute_posterior(),
            time_to_choose,
        };
        Ok(StateChange::OrderTest(Arc::new(finding), workup))
    }

    fn prepare_answer(
        &self,
        finding: &Arc<Finding>,
        after: Belief,
        time_to_answer: Duration,
    ) -> StateChange {
        let before = self.current_belief().clone();
        let selection = self
            .current_workup()
            .compute_test_selection(&finding.gains, finding.test);
        StateChange::Answer(Arc::new(Step {
            number: self.steps.len() + 1,
            measures: Measures::from_update(&before, &finding.log_likelihood, &after, selection),
            assisted: self.previewed_this_step || self.previewed_tests.contains(&finding.test),
            finding: finding.clone(),
            before,
            after,
            time_to_answer,
        }))
    }

    pub(super) fn apply_change(&mut self, change: StateChange, elapsed: Duration) {
        let thinking_time = std::mem::take(&mut self.thinking_time);
        self.review.take();
        match change {
            StateChange::SetInitialBelief(belief) => {
                self.first_initial_belief
                    .get_or_insert_with(|| belief.clone());
                self.set_initial_belief(belief, true);
            }
            StateChange::OrderTest(finding, workup) => {
                self.pending_finding = Some(finding);
                self.decision_points.push(DecisionPoint::new(workup));
            }
            StateChange::Answer(step) => {
                let is_same_test = |other: &Arc<Step>| other.finding.test == step.finding.test;
                if !self.first_answers.iter().any(is_same_test) {
                    self.first_answers.push(step.clone());
                }
                self.steps.push(step);
                self.pending_finding = None;
                self.previewed_this_step = false;
                self.invalidate_gains();
            }
            StateChange::Preview(test) => {
                self.mark_previewed(test);
                self.previewed_this_step = true;
                self.thinking_time = thinking_time.saturating_add(elapsed);
            }
            StateChange::Undo => self.undo_last_command(),
            StateChange::Finish(ending) => self.ending = Some(ending),
        }
    }

    /// Excludes the copied answers from the profile, and marks the tests in `seen` as previewed.
    pub(super) fn mark_forked(&mut self, seen: &[usize]) {
        self.first_answers.clear();
        self.first_initial_belief = None;
        self.forked = true;
        seen.iter().for_each(|&test| self.mark_previewed(test));
    }

    fn mark_previewed(&mut self, test: usize) {
        if !self.previewed_tests.contains(&test) {
            self.previewed_tests.push(test);
        }
    }

    fn undo_last_command(&mut self) {
        self.undone = true;
        if self.pending_finding.take().is_some() {
            self.decision_points.pop();
        } else if let Some(step) = self.steps.pop() {
            self.pending_finding = Some(step.finding.clone());
        } else {
            self.set_initial_belief(get_default_initial_belief(self.case()), false);
        }
    }

    fn set_initial_belief(&mut self, belief: Belief, stated: bool) {
        self.initial_belief = belief;
        self.is_initial_belief_stated = stated;
        self.invalidate_gains();
    }

    fn invalidate_gains(&mut self) {
        self.decision_points[self.steps.len()].invalidate_gains();
    }
}

fn get_default_initial_belief(case: &Case) -> Belief {
    if case.rules.visibility.prior {
        case.get_prior().clone()
    } else {
        Belief::uniform(case.get_prior().len())
    }
}
