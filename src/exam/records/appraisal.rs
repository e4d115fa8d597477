//! The planner's values along a candidate's path, as an attempt's log stores them.
//!
//! A mark is computed from the stored values, so it needs no planner and survives a change to it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::case::{Case, Policy, Workup};
use crate::planner::{Move, PLANNER_VERSION};
use crate::session::Recording;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Appraisal {
    pub planner_version: u32,
    #[serde(rename = "exact")]
    pub is_exact: bool,
    /// The value at the start, less the expected loss with the diagnosis known.
    pub avoidable_loss: f64,
    /// One for the start, and one after each answered test.
    pub states: Vec<StateValues>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct StateValues {
    /// Of the test or action that was chosen here; `None` if the path ends with no action.
    pub regret: Option<f64>,
    /// Of the best action: 0 where no test is better than acting.
    pub stop_regret: f64,
    /// The greatest regret that the planner calls reasonable.
    pub tolerance: f64,
    /// The index of the recommended test; `None` where acting is recommended.
    pub best_test: Option<usize>,
}

/// The detail of an exam event.
#[derive(Serialize, Deserialize)]
struct AppraisalEvent {
    case: usize,
    regrets: Appraisal,
}

impl Appraisal {
    /// Returns `None` if `policy` has no planner, or if `tests` cannot be ordered.
    pub fn compute(
        policy: &Policy,
        case: &Arc<Case>,
        tests: &[usize],
        action: Option<usize>,
    ) -> Option<Self> {
        let mut workup = Workup::new(case.clone());
        let mut appraisal = Self {
            planner_version: PLANNER_VERSION,
            is_exact: true,
            avoidable_loss: policy
                .compute_advice(&workup)?
                .evaluation
                .compute_avoidable_loss(),
            states: Vec::with_capacity(tests.len() + 1),
        };
        let moves = tests.iter().map(|&test| Some(Move::Test(test)));
        for choice in moves.chain([action.map(Move::Act)]) {
            let advice = policy.compute_advice(&workup)?;
            appraisal.is_exact &= advice.evaluation.is_exact;
            appraisal.states.push(StateValues {
                regret: choice.and_then(|choice| advice.get_regret(choice)),
                stop_regret: advice.get_best_action().regret,
                tolerance: advice.tolerance,
                best_test: match advice.list_recommended_moves()[0] {
                    Move::Test(test) => Some(test),
                    Move::Act(_) => None,
                },
            });
            if let Some(Move::Test(test)) = choice {
                workup.order_test(test).ok()?;
            }
        }
        Some(appraisal)
    }

    pub fn to_event(&self, case_index: usize) -> serde_json::Value {
        serde_json::json!(AppraisalEvent {
            case: case_index,
            regrets: self.clone()
        })
    }

    /// Returns the latest logged appraisal of a case that covers its first `step_count` steps.
    pub(crate) fn find_logged(
        recording: &Recording,
        case_index: usize,
        step_count: usize,
    ) -> Option<Self> {
        let details = recording.exam_events.iter().rev().map(|(_, detail)| detail);
        let detail = details
            .into_iter()
            .find(|detail| detail["case"] == case_index)?;
        let appraisal = AppraisalEvent::deserialize(detail).ok()?.regrets;
        let test_count = recording.sessions[case_index].case().scenario.tests.len();
        let is_valid = |state: &StateValues| state.best_test.is_none_or(|test| test < test_count);
        (appraisal.states.len() > step_count && appraisal.states.iter().all(is_valid))
            .then_some(appraisal)
    }
}
