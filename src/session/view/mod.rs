//! The one place that decides what a subject may see.
//!
//! Whatever the mode hides is `None` here, so no panel needs to ask which mode it is in.
//! A view never waits for the planner unless it is made [`View::blocking`].

mod decision;
mod parts;

pub(crate) use parts::{Debrief, Feedback, Label, StepView, TestOption, TestView, ViewContext};

use super::background::Access;
use super::preview::{self, Preview};
use super::state_machine::{Phase, Session};
use super::step::Step;
use crate::belief::{Belief, ParseBeliefError};
use crate::case::{Advice, Case, IdealStep, Mode, compute_gain_per_cost};
use crate::input::names::LookupError;
use crate::model::{self, Outcome, Predictive};
use crate::planner::Move;
use crate::scenario::Scenario;

#[derive(Clone, Copy)]
pub struct View<'a> {
    session: &'a Session,
    pub context: ViewContext<'a>,
    /// Gains, Bayes moves, measures and teaching notes may be shown.
    shows_feedback: bool,
    access: Access,
}

impl<'a> View<'a> {
    /// Returns the view of a live session, which its mode restricts.
    pub fn new(session: &'a Session, context: ViewContext<'a>) -> Self {
        let feedback = match session.case().rules.mode {
            Mode::Practice => true,
            Mode::Blind => session.get_phase() == Phase::Finished,
            Mode::Exam => false,
        };
        Self {
            session,
            context,
            shows_feedback: feedback,
            access: Access::NonBlocking,
        }
    }

    /// Returns a view with all feedback. The true diagnosis is still hidden until the case ends.
    pub(crate) fn for_replay(session: &'a Session, context: ViewContext<'a>) -> Self {
        Self {
            session,
            context,
            shows_feedback: true,
            access: Access::NonBlocking,
        }
    }

    fn case(&self) -> &'a Case {
        self.session.case()
    }

    fn scenario(&self) -> &'a Scenario {
        &self.case().scenario
    }

    fn if_feedback_visible<T>(&self, visible: impl FnOnce() -> Option<T>) -> Option<T> {
        self.shows_feedback.then(visible).flatten()
    }

    pub(crate) fn get_title(&self) -> &'a str {
        self.context.title.unwrap_or(&self.scenario().title)
    }

    /// "practice", "blind" or "exam", for the title bar.
    pub(crate) fn mode_name(&self) -> &'static str {
        match self.case().rules.mode {
            Mode::Practice => "practice",
            Mode::Blind => "blind",
            Mode::Exam => "exam",
        }
    }

    pub(crate) fn get_description(&self) -> Option<&'a str> {
        self.scenario().description.as_deref()
    }

    pub(crate) fn get_source(&self) -> Option<&'a str> {
        self.scenario().source.as_deref()
    }

    /// Returns the sampled population, which is hidden with the prior because it implies it.
    pub(crate) fn get_population(&self) -> Option<&'a str> {
        self.visible_prior()
            .and(self.scenario().population.as_deref())
    }

    pub(crate) fn teaching_note(&self) -> Option<&'a str> {
        self.if_feedback_visible(|| self.scenario().note.as_deref())
    }

    /// Returns the caveat on illustrative figures, for every screen that shows them.
    pub fn format_caveat(&self) -> Option<String> {
        self.scenario().format_caveat()
    }

    pub(crate) fn get_story(&self) -> Option<&'a str> {
        self.case().get_story()
    }

    pub fn diagnosis_count(&self) -> usize {
        self.scenario().diagnoses.len()
    }

    pub(crate) fn get_diagnosis(&self, diagnosis: usize) -> Label<'a> {
        let diagnosis = &self.scenario().diagnoses[diagnosis];
        Label {
            id: &diagnosis.id,
            name: &diagnosis.name,
            description: diagnosis.description.as_deref(),
            teaching_note: self.if_feedback_visible(|| diagnosis.note.as_deref()),
        }
    }

    pub(crate) fn list_diagnoses(&self) -> impl Iterator<Item = Label<'a>> + Clone + use<'a> {
        let view = *self;
        (0..self.diagnosis_count()).map(move |diagnosis| view.get_diagnosis(diagnosis))
    }

    /// The probability under which a diagnosis that must not be missed counts as ruled out.
    pub(crate) fn get_rule_out_threshold(&self, diagnosis: usize) -> Option<f64> {
        self.scenario().diagnoses[diagnosis].rule_out_below
    }

    pub fn find_diagnosis(&self, input: &str) -> Result<usize, LookupError> {
        self.scenario().find_diagnosis(input)
    }

    pub fn find_test(&self, input: &str) -> Result<usize, LookupError> {
        self.scenario().find_test(input)
    }

    pub(crate) fn get_test(&self, test: usize) -> TestView<'a> {
        let test = &self.scenario().tests[test];
        TestView {
            label: Label {
                id: &test.id,
                name: &test.name,
                description: test.description.as_deref(),
                teaching_note: self.if_feedback_visible(|| test.note.as_deref()),
            },
            category: test.category.as_deref(),
            kind: &test.kind,
        }
    }

    /// "firm", or "55 years".
    pub fn format_result(&self, test: usize, outcome: Outcome) -> String {
        self.scenario().tests[test].format_result(outcome)
    }

    /// "Antibodies: positive".
    pub(crate) fn format_finding(&self, test: usize, outcome: Outcome) -> String {
        format!(
            "{}: {}",
            self.get_test(test).label.name,
            self.format_result(test, outcome)
        )
    }

    pub(crate) fn get_phase(&self) -> Phase {
        match self.context.closed_reason {
            Some(_) => Phase::Finished,
            None => self.session.get_phase(),
        }
    }

    /// Returns whether answers cannot be undone, so that a screen should confirm them.
    pub(crate) fn answers_are_final(&self) -> bool {
        self.case().rules.mode == Mode::Exam
    }

    /// Returns whether `Undo` and `Preview` are accepted.
    pub(crate) fn allows_undo_and_preview(&self) -> bool {
        self.case().rules.mode == Mode::Practice
    }

    pub fn max_tests(&self) -> Option<usize> {
        self.case().rules.max_tests
    }

    pub(crate) fn get_budget(&self) -> Option<f64> {
        self.case().rules.budget
    }

    pub(crate) fn prescribed_order(&self) -> Option<&'a [usize]> {
        self.case().rules.order.as_deref()
    }

    /// The cost of every test ordered, answered or not.
    pub(crate) fn total_cost(&self) -> f64 {
        self.session.current_workup().total_cost()
            + self
                .session
                .pending_finding()
                .map_or(0.0, |finding| finding.cost)
    }

    /// Returns `None` if the prior is hidden; a screen then asks for an opening belief.
    pub(crate) fn visible_prior(&self) -> Option<&'a Belief> {
        (self.shows_feedback || self.case().rules.visibility.prior).then(|| self.case().get_prior())
    }

    pub(crate) fn initial_belief(&self) -> &'a Belief {
        self.session.initial_belief()
    }

    /// The subject's latest belief.
    pub fn current_belief(&self) -> &'a Belief {
        self.session.current_belief()
    }

    /// Parses a belief, in which diagnoses are given by id or by name.
    pub(crate) fn parse_belief(&self, input: &str) -> Result<Belief, ParseBeliefError> {
        self.parse_belief_relative_to(input, self.current_belief())
    }

    /// As [`Self::parse_belief`], with the diagnoses that are not named sharing as in `before`.
    pub(crate) fn parse_belief_relative_to(
        &self,
        input: &str,
        before: &Belief,
    ) -> Result<Belief, ParseBeliefError> {
        self.scenario().parse_belief(input, before)
    }

    /// The test whose result awaits a belief.
    pub(crate) fn pending_result(&self) -> Option<(usize, Outcome)> {
        let finding = self.session.pending_finding();
        finding.map(|finding| (finding.test, finding.outcome))
    }

    /// The unused tests, the awaited one among them: best first where gains are shown, and
    /// otherwise in the scenario's order.
    pub(crate) fn list_test_options(&self) -> Vec<TestOption> {
        let workup = self.session.current_workup();
        let gains = self.shows_feedback.then(|| self.session.get_gains());
        let tests = match gains {
            Some(gains) => model::rank_tests(gains, workup.unused_tests()),
            None => workup.unused_tests().collect(),
        };
        let allowed: Vec<usize> = workup.allowed_tests().collect();
        let advice = self.get_advice();
        let option = |test| TestOption {
            test,
            cost: workup.get_cost(test),
            harm: workup.get_harm(test),
            gain: gains.map(|gains| gains[test]),
            worth: advice.and_then(|advice| advice.get_worth(test)),
            regret: advice.and_then(|advice| advice.get_regret(Move::Test(test))),
            allowed: allowed.binary_search(&test).is_ok(),
        };
        tests.into_iter().map(option).collect()
    }

    /// As [`Self::list_test_options`], but by gain per cost where gains are shown.
    pub(crate) fn list_test_options_by_value(&self) -> Vec<TestOption> {
        let value =
            |option: &TestOption| compute_gain_per_cost(option.gain.unwrap_or(0.0), option.cost);
        let mut options = self.list_test_options();
        options.sort_by(|a, b| value(b).total_cmp(&value(a)));
        options
    }

    /// Returns the distribution of an unobserved `test` by diagnosis, given the answered results.
    pub(crate) fn compute_likelihoods(&self, test: usize) -> Option<Predictive> {
        let workup = self.session.current_workup();
        let visible = self.shows_feedback || self.case().rules.visibility.likelihoods;
        (visible && !workup.is_observed(test)).then(|| {
            self.scenario()
                .model
                .compute_predictive(workup.evidence(), test)
        })
    }

    /// The low, typical and high values of a measurement with this density.
    pub(crate) fn compute_typical_range(&self, test: usize, density: &model::Density) -> [f64; 3] {
        self.scenario().tests[test].compute_typical_values(density)
    }

    /// `None` until `Command::Preview` for this test has been logged.
    pub(crate) fn compute_previews(&self, test: usize) -> Option<Vec<Preview>> {
        let logged = self.session.has_previewed(test);
        let likelihoods = self.compute_likelihoods(test).filter(|_| logged)?;
        Some(preview::compute_previews(self.session, test, &likelihoods))
    }

    pub(crate) fn list_steps(
        &self,
    ) -> impl ExactSizeIterator<Item = StepView<'a>> + DoubleEndedIterator + use<'a> {
        let view = *self;
        self.session
            .steps()
            .iter()
            .map(move |step| view.build_step_view(step))
    }

    fn build_step_view(&self, step: &'a Step) -> StepView<'a> {
        StepView {
            number: step.number,
            test: step.finding.test,
            outcome: step.finding.outcome,
            cost: step.finding.cost,
            before: &step.before,
            after: &step.after,
            feedback: self
                .shows_feedback
                .then(|| Feedback::new(self.session, step)),
        }
    }

    /// Returns whether the answered results are enough to end the case: with actions, whether
    /// acting now is reasonable.
    pub(crate) fn is_settled(&self) -> Option<bool> {
        if self.has_actions() {
            return self.get_advice().map(Advice::is_acting_reasonable);
        }
        let workup = self.if_feedback_visible(|| Some(self.session.current_workup()))?;
        Some(self.case().is_settled(&workup.compute_posterior()))
    }

    pub fn declared_diagnosis(&self) -> Option<usize> {
        self.session.declared_diagnosis()
    }

    /// Returns whether the subject ended the case, with a diagnosis or an action.
    pub(crate) fn is_concluded(&self) -> bool {
        self.session.is_finished()
    }

    pub(crate) fn build_debrief(&self) -> Option<Debrief<'a>> {
        if !(self.shows_feedback && self.is_concluded()) {
            return None;
        }
        let (case, session) = (self.case(), self.session);
        let posterior = session.current_workup().compute_posterior();
        let (review, ideal_path) = if self.has_actions() {
            let planned = (
                session.get_review(self.access),
                session.get_ideal_path(self.access),
            );
            planned.0.zip(planned.1).unzip()
        } else {
            (None, Some(session.ideal_path()))
        };
        let find_ideal_action = |path: &[IdealStep]| {
            let belief = path.last().map_or(case.get_prior(), |step| &step.posterior);
            case.scenario.find_best_action(belief)
        };
        Some(Debrief {
            declared_diagnosis: session.declared_diagnosis(),
            action: session.chosen_action(),
            true_diagnosis: case.patient.diagnosis,
            settled: self.is_settled().unwrap_or(false),
            not_ruled_out: case.find_not_ruled_out(&posterior).collect(),
            is_pending: ideal_path.is_none(),
            review,
            ideal_path: ideal_path.unwrap_or_default(),
            ideal_action: ideal_path.and_then(find_ideal_action),
            patient_id: case.patient.id.as_deref(),
            seed: case.seed,
            patient_note: (case.patient.id.as_deref())
                .and_then(|id| case.scenario.get_patient_note(id)),
            posterior,
        })
    }
}
