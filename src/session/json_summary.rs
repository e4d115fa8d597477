//! A session as `run --json` and `replay --json` print it.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::state_machine::Session;
use super::step::Step;
use super::stored_outcome::serialize_outcome;
use crate::belief::{Belief, Measures};
use crate::case::CaseReview;
use crate::scenario::Scenario;

#[derive(Serialize)]
pub struct SessionSummary<'a> {
    diagnoses: Vec<&'a str>,
    start: &'a Belief,
    steps: Vec<StepSummary<'a>>,
    declared: Option<&'a str>,
    truth: Option<&'a str>,
    #[serde(flatten)]
    decision: Option<DecisionSummary<'a>>,
}

/// Present if the scenario has actions.
#[derive(Serialize)]
struct DecisionSummary<'a> {
    action: Option<&'a str>,
    action_regret: Option<f64>,
    /// False if any regret is an estimate.
    exact: bool,
}

#[derive(Serialize)]
struct StepSummary<'a> {
    test: &'a str,
    result: Value,
    gains: IndexMap<&'a str, f64>,
    before: &'a Belief,
    after: &'a Belief,
    posterior: &'a Belief,
    #[serde(flatten)]
    measures: &'a Measures,
    assisted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    regret: Option<f64>,
}

impl<'a> SessionSummary<'a> {
    pub(crate) fn from_session(session: &'a Session) -> Self {
        let (case, declared) = (session.case(), session.declared_diagnosis());
        let id = |diagnosis: usize| case.scenario.diagnoses[diagnosis].id.as_str();
        let review = session.review_case();
        let steps = session.steps().iter();
        let summarise_decision = |review: &CaseReview| DecisionSummary {
            action: (session.chosen_action()).map(|action| &*case.scenario.actions[action].id),
            action_regret: review.get_action_review().map(|entry| entry.regret),
            exact: review.is_exact(),
        };
        Self {
            diagnoses: (0..session.initial_belief().len()).map(id).collect(),
            start: session.initial_belief(),
            steps: steps
                .map(|step| summarise_step(step, &case.scenario, review))
                .collect(),
            declared: declared.map(id),
            truth: session.is_finished().then(|| id(case.patient.diagnosis)),
            decision: review.map(summarise_decision),
        }
    }
}

fn summarise_step<'a>(
    step: &'a Step,
    scenario: &'a Scenario,
    review: Option<&CaseReview>,
) -> StepSummary<'a> {
    let finding = &step.finding;
    let test = &scenario.tests[finding.test];
    let gain = |&test: &usize| (scenario.tests[test].id.as_str(), finding.gains[test]);
    StepSummary {
        test: &test.id,
        result: serialize_outcome(test, finding.outcome),
        gains: finding.available_tests.iter().map(gain).collect(),
        before: &step.before,
        after: &step.after,
        posterior: &finding.posterior,
        measures: &step.measures,
        assisted: step.assisted,
        regret: review.map(|review| review.moves[step.number - 1].regret),
    }
}
