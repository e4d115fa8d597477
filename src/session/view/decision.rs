//! The part of a view that concerns actions, harms and the planner's advice.

use super::View;
use super::parts::{ActionView, Label, TestOption};
use crate::case::{Advice, MoveReview};
use crate::input::names::LookupError;
use crate::model::Outcome;
use crate::planner::{DecisionMap, Interval, Move};
use crate::session::background::Access;

/// A computed loss is shown to this many significant digits.
const LOSS_DIGITS: usize = 3;

impl<'a> View<'a> {
    /// Returns a view that waits for the planner instead of returning `None`.
    pub(crate) fn to_blocking(self) -> Self {
        let access = Access::Blocking;
        Self { access, ..self }
    }

    /// Queues everything of the planner's that this view may show, and returns whether any of it
    /// is pending. A screen calls it before drawing, and draws again soon if it returns true.
    pub(crate) fn poll_planner(&self) -> bool {
        if !self.shows_advice() {
            return false;
        }
        let (session, access) = (self.session, self.access);
        let points = session.list_decision_points().rev();
        let pending_count = points
            .filter(|point| point.get_advice(access).is_none())
            .count();
        let is_path_pending = session.is_finished() && session.get_ideal_path(access).is_none();
        let is_map_pending = session.current_point().get_map(access).is_none();
        pending_count > 0 || is_path_pending || is_map_pending
    }

    pub fn has_actions(&self) -> bool {
        self.action_count() > 0
    }

    pub(crate) fn action_count(&self) -> usize {
        self.scenario().actions.len()
    }

    pub(crate) fn get_action(&self, action: usize) -> ActionView<'a> {
        let action = &self.scenario().actions[action];
        ActionView {
            label: Label {
                id: &action.id,
                name: &action.name,
                description: action.description.as_deref(),
                teaching_note: self.if_feedback_visible(|| action.note.as_deref()),
            },
            losses: &action.losses,
        }
    }

    pub(crate) fn list_actions(&self) -> impl Iterator<Item = ActionView<'a>> + Clone + use<'a> {
        let view = *self;
        (0..self.action_count()).map(move |action| view.get_action(action))
    }

    pub(crate) fn find_action(&self, input: &str) -> Result<usize, LookupError> {
        self.scenario().find_action(input)
    }

    /// Returns the action that diagnosing `diagnosis` would take.
    pub fn find_action_for(&self, diagnosis: usize) -> Option<usize> {
        self.scenario().find_action_for(diagnosis)
    }

    pub(crate) fn get_move_name(&self, choice: Move) -> &'a str {
        match choice {
            Move::Act(action) => self.get_action(action).label.name,
            Move::Test(test) => self.get_test(test).label.name,
        }
    }

    pub(crate) fn loss_unit(&self) -> Option<&'a str> {
        self.scenario().loss_unit.as_deref()
    }

    /// Formats a computed `loss`, rounded and with its unit: "4.01 points of harm".
    pub(crate) fn format_loss(&self, loss: f64) -> String {
        self.scenario().format_rounded_loss(loss, LOSS_DIGITS)
    }

    /// Returns the harm of every test ordered, answered or not.
    pub(crate) fn total_harm(&self) -> f64 {
        let findings = self.session.list_findings();
        findings.fold(0.0, |sum, finding| sum + finding.harm)
    }

    /// Returns the results known on arrival, which [`Self::story`] includes.
    pub(crate) fn list_presenting_findings(&self) -> &'a [(usize, Outcome)] {
        self.case().presenting_findings()
    }

    /// Returns whether there is a planner whose advice may be shown.
    pub(crate) fn shows_advice(&self) -> bool {
        self.shows_feedback && self.has_actions()
    }

    /// Returns the advice at the true posterior after the answered results.
    pub(crate) fn get_advice(&self) -> Option<&'a Advice> {
        let point = self.shows_advice().then(|| self.session.current_point())?;
        point.get_advice(self.access)?
    }

    /// Returns the review of the test of step `number`, counted from 1.
    pub(crate) fn review_step(&self, number: usize) -> Option<MoveReview> {
        let index = number.checked_sub(1).filter(|_| self.shows_advice())?;
        let test = self.session.list_findings().nth(index)?.test;
        let point = self.session.list_decision_points().nth(index)?;
        point
            .get_advice(self.access)??
            .review_move(Move::Test(test))
    }

    /// As [`Self::list_test_options`], but least regret first where advice is shown.
    pub(crate) fn list_test_options_by_worth(&self) -> Vec<TestOption> {
        let get_regret = |option: &TestOption| option.regret.unwrap_or(f64::INFINITY);
        let mut options = self.list_test_options();
        options.sort_by(|a, b| {
            let by_worth = (a.worth.is_none(), a.worth).cmp(&(b.worth.is_none(), b.worth));
            by_worth.then(get_regret(a).total_cmp(&get_regret(b)))
        });
        options
    }

    /// Returns the best move at any belief, given the tests that are still unused.
    pub(crate) fn get_decision_map(&self) -> Option<&'a DecisionMap> {
        let point = self.shows_advice().then(|| self.session.current_point())?;
        point.get_map(self.access)?
    }

    /// Returns the diagnosis along whose probability [`Self::list_thresholds`] runs.
    pub(crate) fn get_target_diagnosis(&self) -> usize {
        self.scenario().find_target_diagnosis()
    }

    /// Returns the intervals between the test and treatment thresholds, if there are two diagnoses.
    pub(crate) fn list_thresholds(&self) -> Option<Vec<Interval>> {
        if self.diagnosis_count() != 2 {
            return None;
        }
        let (certainties, target) = ([[1.0, 0.0], [0.0, 1.0]], self.get_target_diagnosis());
        let map = self.get_decision_map()?;
        Some(map.list_intervals(&certainties[1 - target], &certainties[target]))
    }

    /// Returns each action's expected loss at the subject's belief.
    pub(crate) fn compute_expected_losses(&self) -> Option<Vec<f64>> {
        let compute_loss = |action: ActionView| {
            let terms = action.losses.iter().zip(self.current_belief().iter());
            terms.fold(0.0, |sum, (loss, probability)| sum + loss * probability)
        };
        self.shows_advice()
            .then(|| self.list_actions().map(compute_loss).collect())
    }
}
