//! The data that a view returns.

use jiff::Timestamp;

use crate::belief::{Belief, Measures};
use crate::case::{Case, CaseReview, IdealStep, Worth};
use crate::model::Outcome;
use crate::scenario::TestKind;
use crate::session::state_machine::Session;
use crate::session::step::Step;

/// What the controller knows about the current case, beyond its session.
#[derive(Clone, Copy, Debug, Default)]
pub struct ViewContext<'a> {
    /// Shown in place of the scenario's title.
    pub title: Option<&'a str>,
    /// This case's number, from 1, and the case count.
    pub case_progress: Option<(usize, usize)>,
    pub deadline: Option<Timestamp>,
    /// Why no more answers are accepted although the case is unfinished, as after the deadline.
    pub closed_reason: Option<&'a str>,
}

/// The visible text of a diagnosis, a test or an action.
#[derive(Clone, Copy, Debug)]
pub struct Label<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub description: Option<&'a str>,
    pub teaching_note: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct TestView<'a> {
    pub label: Label<'a>,
    pub category: Option<&'a str>,
    pub kind: &'a TestKind,
}

#[derive(Clone, Copy)]
pub struct ActionView<'a> {
    pub label: Label<'a>,
    /// By diagnosis.
    pub losses: &'a [f64],
}

/// An unused test.
#[derive(Clone, Copy, Debug)]
pub struct TestOption {
    pub test: usize,
    pub cost: f64,
    /// With any shared harm that is still due.
    pub harm: f64,
    /// At the subject's belief.
    pub gain: Option<f64>,
    /// At the true posterior. `None` if it is hidden or pending, or the test is not allowed.
    pub worth: Option<Worth>,
    /// Present when `worth` is.
    pub regret: Option<f64>,
    /// The limits and any set order permit it now.
    pub allowed: bool,
}

#[derive(Clone, Copy)]
pub struct StepView<'a> {
    /// From 1.
    pub number: usize,
    pub test: usize,
    pub outcome: Outcome,
    pub cost: f64,
    pub before: &'a Belief,
    pub after: &'a Belief,
    pub feedback: Option<Feedback<'a>>,
}

/// The correct answer to a step and the measures of the subject's. `presentation::session` puts
/// it into words.
#[derive(Clone, Copy)]
pub struct Feedback<'a> {
    session: &'a Session,
    pub step: &'a Step,
    pub measures: &'a Measures,
}

impl<'a> Feedback<'a> {
    pub fn new(session: &'a Session, step: &'a Step) -> Self {
        let measures = &step.measures;
        Self {
            session,
            step,
            measures,
        }
    }

    pub(crate) fn case(&self) -> &'a Case {
        self.session.case()
    }

    /// Returns the tests whose results were known before this step, presenting findings included.
    pub(crate) fn list_earlier_tests(&self) -> impl Iterator<Item = usize> + use<'a> {
        let presenting = self.case().presenting_findings().iter();
        let ordered = self.session.list_findings().take(self.step.number - 1);
        (presenting.map(|&(test, _)| test)).chain(ordered.map(|finding| finding.test))
    }
}

/// What is revealed when the case has ended.
#[derive(Clone)]
pub struct Debrief<'a> {
    /// `None` if the case ended with `act`.
    pub declared_diagnosis: Option<usize>,
    /// `None` if the scenario has no actions.
    pub action: Option<usize>,
    pub true_diagnosis: usize,
    /// After all the subject's results.
    pub posterior: Belief,
    pub settled: bool,
    /// Diagnoses that must be ruled out, and were not.
    pub not_ruled_out: Vec<usize>,
    /// While true, `review` and `ideal_action` are `None` and `ideal_path` is empty.
    pub is_pending: bool,
    pub review: Option<&'a CaseReview>,
    pub ideal_path: &'a [IdealStep],
    pub ideal_action: Option<usize>,
    /// With these, `play` gives the same patient again.
    pub patient_id: Option<&'a str>,
    pub seed: Option<u64>,
    /// A listed patient's teaching point. Logs do not store it.
    pub patient_note: Option<&'a str>,
}

impl Debrief<'_> {
    pub(crate) fn compute_ideal_cost(&self) -> f64 {
        let steps = self.ideal_path.iter();
        steps.fold(0.0, |sum, step| sum + step.cost)
    }

    pub(crate) fn compute_ideal_harm(&self) -> f64 {
        let steps = self.ideal_path.iter();
        steps.fold(0.0, |sum, step| sum + step.harm)
    }
}
