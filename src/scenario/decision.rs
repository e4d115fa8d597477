//! The conversion of a scenario's actions and harms into the planner's model.

use std::sync::Arc;

use super::{Patient, Scenario, SharedCost, Test};
use crate::planner::{Charge, DecisionModel, Limits, Move, Planner, Setup, Stakes, TestCharge};
use crate::text;

/// The nouns of a `loss_unit` whose singular lacks only the final "s".
const REGULAR_UNIT_NOUNS: [&str; 14] = [
    "points", "units", "minutes", "hours", "days", "weeks", "months", "years", "deaths", "QALYs",
    "DALYs", "dollars", "euros", "pounds",
];

/// Returns `unit` with its first known noun in the singular. Any other unit is unchanged.
fn to_singular_unit(unit: &str) -> String {
    let mut words = unit.split([' ', '-']);
    match words.find(|word| REGULAR_UNIT_NOUNS.contains(word)) {
        Some(noun) => unit.replacen(noun, &noun[..noun.len() - 1], 1),
        None => unit.to_owned(),
    }
}

impl Scenario {
    /// Returns `None` if the scenario has no actions.
    pub fn get_decision_model(&self) -> Option<&Arc<DecisionModel>> {
        let build = || DecisionModel::new(self.model.clone(), self.build_stakes());
        (!self.actions.is_empty()).then(|| self.decision_model.get_or_init(build))
    }

    /// Returns the shared planner for `setup`, or `None` if the scenario has no actions.
    /// Presenting tests are never ordered, whether or not `setup` has their results.
    pub fn get_planner(&self, mut setup: Setup) -> Option<Arc<Planner>> {
        setup.unavailable.extend(self.list_presenting_tests());
        if let Some(order) = &mut setup.limits.order {
            order.retain(|&test| !self.tests[test].is_presenting);
        }
        Some(self.get_decision_model()?.get_planner(setup))
    }

    /// Returns the initial state of the case of `patient`, with only the presenting findings.
    pub(crate) fn build_setup(&self, patient: &Patient, limits: Limits) -> Setup {
        let prior = self.resolve_prior(patient);
        let get_result = |test: usize| Some((test, patient.results[test]?));
        let is_unavailable = |&test: &usize| patient.results[test].is_none();
        Setup {
            presenting: self
                .list_presenting_tests()
                .filter_map(get_result)
                .collect(),
            unavailable: (0..self.tests.len()).filter(is_unavailable).collect(),
            limits,
            ..Setup::new(prior.clone())
        }
    }

    /// Returns the id of the action or test of `choice`.
    pub(crate) fn get_move_id(&self, choice: Move) -> &str {
        match choice {
            Move::Act(action) => &self.actions[action].id,
            Move::Test(test) => &self.tests[test].id,
        }
    }

    /// Formats `loss` with the scenario's unit, as in "4.013 points of harm".
    pub(crate) fn format_loss(&self, loss: f64) -> String {
        let amount = text::format_amount(loss);
        match &self.loss_unit {
            Some(unit) if amount == "1" => format!("1 {}", to_singular_unit(unit)),
            Some(unit) => format!("{amount} {unit}"),
            None => amount,
        }
    }

    /// As [`Self::format_loss`], for a computed `loss`: rounds to `digit_count` significant digits.
    pub(crate) fn format_rounded_loss(&self, loss: f64, digit_count: usize) -> String {
        let decimals = digit_count - 1;
        self.format_loss(format!("{loss:.decimals$e}").parse().unwrap_or(loss))
    }

    fn build_stakes(&self) -> Stakes {
        let convert_test = |&Test {
                                harm,
                                cost,
                                shared_cost,
                                ..
                            }: &Test| TestCharge {
            own: Charge { harm, cost },
            shared: shared_cost,
        };
        let convert_shared = |&SharedCost { harm, cost, .. }: &SharedCost| Charge { harm, cost };
        Stakes {
            losses: self
                .actions
                .iter()
                .map(|action| action.losses.clone())
                .collect(),
            tests: self.tests.iter().map(convert_test).collect(),
            shared: self.shared_costs.iter().map(convert_shared).collect(),
        }
    }
}
