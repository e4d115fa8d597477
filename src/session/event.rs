//! The log's events on disk.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::state_machine::{Ending, StateChange};
use super::stored_outcome::serialize_outcome;
use crate::belief::{Belief, Measures};
use crate::scenario::Scenario;

/// `case` is an index into the header's `cases`.
#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Opening {
        case: usize,
        belief: Belief,
    },
    Test {
        case: usize,
        test: String,
        result: Value,
    },
    Belief {
        case: usize,
        belief: Belief,
        assisted: bool,
        posterior: Belief,
        measures: Measures,
        /// Under a budget, version 1 measured T over unaffordable tests too.
        #[serde(skip)]
        is_version_1: bool,
    },
    Preview {
        case: usize,
        test: String,
    },
    Undo {
        case: usize,
    },
    Diagnose {
        case: usize,
        diagnosis: String,
        /// The action that follows from the diagnosis, if the scenario has actions.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        action: Option<String>,
    },
    Act {
        case: usize,
        action: String,
    },
    /// The time since the previous event is excluded from thinking time.
    Resume,
    /// The preceding events were copied from the log `from`, which ordered the tests in `seen`.
    TakeOver {
        from: String,
        seen: Vec<String>,
    },
    Exam {
        detail: Value,
    },
}

impl Event {
    pub(crate) fn from_change(change: &StateChange, case: usize, scenario: &Scenario) -> Self {
        let test_id = |test: usize| scenario.tests[test].id.clone();
        let action_id = |action: usize| scenario.actions[action].id.clone();
        match change {
            StateChange::SetInitialBelief(belief) => Self::Opening {
                case,
                belief: belief.clone(),
            },
            StateChange::OrderTest(finding, _) => Self::Test {
                case,
                test: test_id(finding.test),
                result: serialize_outcome(&scenario.tests[finding.test], finding.outcome),
            },
            StateChange::Answer(step) => Self::Belief {
                case,
                belief: step.after.clone(),
                assisted: step.assisted,
                posterior: step.finding.posterior.clone(),
                measures: step.measures.clone(),
                is_version_1: false,
            },
            StateChange::Preview(test) => Self::Preview {
                case,
                test: test_id(*test),
            },
            StateChange::Undo => Self::Undo { case },
            StateChange::Finish(Ending::Diagnose { diagnosis, action }) => Self::Diagnose {
                case,
                diagnosis: scenario.diagnoses[*diagnosis].id.clone(),
                action: action.map(action_id),
            },
            StateChange::Finish(Ending::Act(action)) => Self::Act {
                case,
                action: action_id(*action),
            },
        }
    }
}
