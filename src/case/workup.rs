//! The tests ordered for a patient so far, and those that the rules still allow.

use std::sync::Arc;

use super::definition::Case;
use crate::belief::{self, Belief, EPSILON};
use crate::model::{Evidence, Outcome};
use crate::text;

/// Lets sums of costs such as 0.1 + 0.2 meet a budget of 0.3.
const BUDGET_TOLERANCE: f64 = 1e-9;
/// The divisor for a test of zero cost, so that such tests still rank by gain.
const MIN_COST: f64 = 1e-9;

/// Why a test cannot be ordered. `ending_keyword` is `diagnose` or `act`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OrderError {
    #[error("there is no test with index {index}")]
    UnknownTest { index: usize },
    #[error("`{id}` has already been done")]
    AlreadyOrdered { id: String },
    #[error("`{id}` is known on arrival, so it cannot be ordered")]
    Presenting { id: String },
    #[error("`{id}` is unavailable for this patient")]
    Unavailable { id: String },
    #[error("the order of tests is set, and `{next_id}` comes next")]
    OutOfOrder { next_id: String },
    #[error("the set tests are done: {ending_keyword} now")]
    OrderComplete { ending_keyword: &'static str },
    #[error(
        "the limit of {} is reached: {ending_keyword} now",
        text::format_count(*max_tests, "test")
    )]
    MaxTests {
        max_tests: usize,
        ending_keyword: &'static str,
    },
    #[error(
        "`{id}` costs {}, and only {} of the budget is left",
        text::format_amount(*cost),
        text::format_amount(*remaining_budget)
    )]
    OverBudget {
        id: String,
        cost: f64,
        remaining_budget: f64,
    },
    #[error("no diagnosis can give `{id}` = {result} after the earlier results")]
    ImpossibleResult { id: String, result: String },
}

/// The results so far and their cost, independent of the subject's beliefs.
#[derive(Clone)]
pub struct Workup {
    case: Arc<Case>,
    evidence: Evidence,
    ordered_tests: Vec<usize>,
    used: Vec<bool>,
    total_cost: f64,
}

impl Workup {
    pub fn new(case: Arc<Case>) -> Self {
        Self {
            evidence: case.initial_evidence().clone(),
            ordered_tests: Vec::new(),
            used: vec![false; case.scenario.tests.len()],
            total_cost: 0.0,
            case,
        }
    }

    pub fn case(&self) -> &Arc<Case> {
        &self.case
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    pub(crate) fn ordered_tests(&self) -> &[usize] {
        &self.ordered_tests
    }

    /// Returns the results of the ordered tests, without the presenting findings.
    pub(crate) fn list_results(&self) -> Vec<(usize, Outcome)> {
        let get_result = |&test: &usize| Some((test, self.case.patient.results[test]?));
        self.ordered_tests.iter().filter_map(get_result).collect()
    }

    /// Returns whether `test` has been ordered, or is a presenting finding.
    pub(crate) fn is_observed(&self, test: usize) -> bool {
        self.used[test] || self.case.scenario.tests[test].is_presenting
    }

    pub(crate) fn total_cost(&self) -> f64 {
        self.total_cost
    }

    /// The prior updated by every result so far.
    pub fn compute_posterior(&self) -> Belief {
        self.evidence.compute_posterior()
    }

    /// Lindley's gain of each of the scenario's tests.
    pub fn compute_gains(&self, belief: &Belief) -> Vec<f64> {
        self.case
            .scenario
            .model
            .compute_gains(&self.evidence, belief)
    }

    /// Returns the cost of `test` if it is ordered now.
    pub(crate) fn get_cost(&self, test: usize) -> f64 {
        self.case.scenario.compute_cost(test, &self.ordered_tests)
    }

    /// Returns the harm of `test` if it is ordered now.
    pub(crate) fn get_harm(&self, test: usize) -> f64 {
        self.case.scenario.compute_harm(test, &self.ordered_tests)
    }

    /// Returns the tests that are available for this patient and not yet observed.
    pub fn unused_tests(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.used.len()).filter(|&test| self.is_unused(test))
    }

    /// The unused tests that the rules allow next.
    pub(crate) fn allowed_tests(&self) -> impl Iterator<Item = usize> + Clone {
        self.unused_tests()
            .filter(|&test| self.find_rule_violation(test).is_none())
    }

    fn is_unused(&self, test: usize) -> bool {
        !self.is_observed(test) && self.case.patient.results[test].is_some()
    }

    fn find_rule_violation(&self, test: usize) -> Option<RuleViolation> {
        let rules = &self.case.rules;
        let ordered_count = self.ordered_tests.len();
        match (&rules.order, rules.max_tests, rules.budget) {
            (Some(order), ..) if order.get(ordered_count) != Some(&test) => {
                Some(RuleViolation::Order(order.get(ordered_count).copied()))
            }
            (_, Some(max_count), _) if ordered_count >= max_count => {
                Some(RuleViolation::MaxTests(max_count))
            }
            (.., Some(budget))
                if self.total_cost + self.get_cost(test) > budget * (1.0 + BUDGET_TOLERANCE) =>
            {
                Some(RuleViolation::Budget(budget))
            }
            _ => None,
        }
    }

    /// Returns the patient's result for `test`, if it may be ordered now.
    pub(crate) fn get_outcome(&self, test: usize) -> Result<Outcome, OrderError> {
        let tests = &self.case.scenario.tests;
        let entry = tests
            .get(test)
            .ok_or(OrderError::UnknownTest { index: test })?;
        let (id, ending_keyword) = (|| entry.id.clone(), self.case.get_ending_keyword());
        Err(
            match (
                self.case.patient.results[test],
                self.find_rule_violation(test),
            ) {
                _ if self.used[test] => OrderError::AlreadyOrdered { id: id() },
                (None, _) => OrderError::Unavailable { id: id() },
                _ if entry.is_presenting => OrderError::Presenting { id: id() },
                (Some(outcome), None) => return Ok(outcome),
                (_, Some(RuleViolation::Order(Some(next)))) => OrderError::OutOfOrder {
                    next_id: tests[next].id.clone(),
                },
                (_, Some(RuleViolation::Order(None))) => {
                    OrderError::OrderComplete { ending_keyword }
                }
                (_, Some(RuleViolation::MaxTests(max_tests))) => OrderError::MaxTests {
                    max_tests,
                    ending_keyword,
                },
                (_, Some(RuleViolation::Budget(budget))) => OrderError::OverBudget {
                    id: id(),
                    cost: self.get_cost(test),
                    remaining_budget: (budget - self.total_cost).max(0.0),
                },
            },
        )
    }

    /// Orders `test` and returns its result. On error, nothing changes.
    pub(crate) fn order_test(&mut self, test: usize) -> Result<Outcome, OrderError> {
        let outcome = self.get_outcome(test)?;
        let scenario = &self.case.scenario;
        let observed = (scenario.model).observe_result(&mut self.evidence, test, outcome);
        observed.map_err(|_| OrderError::ImpossibleResult {
            id: scenario.tests[test].id.clone(),
            result: scenario.tests[test].format_result(outcome),
        })?;
        self.total_cost += self.get_cost(test);
        self.ordered_tests.push(test);
        self.used[test] = true;
        Ok(outcome)
    }

    /// T of ordering `test` now, over the tests that the rules allow. Under a budget it is the
    /// larger of T by gain and T by gain per cost. `None` when there is no real choice.
    pub(crate) fn compute_test_selection(&self, gains: &[f64], test: usize) -> Option<f64> {
        let compute_by = |value: &dyn Fn(usize) -> f64| {
            belief::compute_test_selection(value(test), self.allowed_tests().map(value))
        };
        let by_gain = compute_by(&|test| gains[test]);
        let budget = self.case.rules.budget;
        let by_value = budget.and_then(|_| {
            compute_by(&|test| compute_gain_per_cost(gains[test], self.get_cost(test)))
        });
        by_gain.into_iter().chain(by_value).reduce(f64::max)
    }

    /// The unused tests that cost more than the remaining budget, in ascending order.
    pub(crate) fn list_unaffordable(&self) -> Vec<usize> {
        if self.case.rules.budget.is_none() {
            return Vec::new();
        }
        let is_unaffordable = |&test: &usize| {
            matches!(
                self.find_rule_violation(test),
                Some(RuleViolation::Budget(_))
            )
        };
        self.unused_tests().filter(is_unaffordable).collect()
    }

    /// The allowed test with the greatest gain, or gain per cost under a budget, if any has some.
    pub fn find_best_test(&self, gains: &[f64]) -> Option<usize> {
        let informative = self.allowed_tests().filter(|&test| gains[test] > EPSILON);
        if self.case.rules.budget.is_some() {
            let value = |(test, &gain)| compute_gain_per_cost(gain, self.get_cost(test));
            let values: Vec<f64> = gains.iter().enumerate().map(value).collect();
            find_first_max(&values, informative)
        } else {
            find_first_max(gains, informative)
        }
    }
}

/// Returns the first of `tests` whose value is within `EPSILON` of the maximum.
pub(crate) fn find_first_max(
    values: &[f64],
    mut tests: impl Iterator<Item = usize> + Clone,
) -> Option<usize> {
    let max_value = tests.clone().map(|test| values[test]).reduce(f64::max)?;
    tests.find(|&test| values[test] >= max_value - EPSILON)
}

enum RuleViolation {
    Order(Option<usize>),
    MaxTests(usize),
    Budget(f64),
}

pub(crate) fn compute_gain_per_cost(gain: f64, cost: f64) -> f64 {
    if gain <= EPSILON {
        return 0.0;
    }
    gain / cost.max(MIN_COST)
}
