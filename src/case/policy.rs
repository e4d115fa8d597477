//! Which move is best, and when to stop.

use std::sync::Arc;

use super::advice::{Advice, CaseReview};
use super::definition::Case;
use super::workup::{Workup, find_first_max};
use crate::belief::Belief;
use crate::model::Outcome;
use crate::planner::{Effort, Limits, Move, Planner};

/// The ideal diagnostician, for practice, debriefs, marks and simulated candidates alike.
/// Its methods wait for the planner.
#[derive(Clone)]
pub enum Policy {
    /// Orders the most informative test until the case is settled, and follows a set order to its
    /// end. Marking rules 1 are defined by it, so it must never change.
    InformationGain,
    /// Minimises expected loss. Of the moves that are nearly tied, it takes the least harmful.
    /// It too follows a set order to its end.
    Planner(Arc<Planner>),
}

/// One test of a policy's path.
#[derive(Clone, Debug)]
pub struct IdealStep {
    pub test: usize,
    pub outcome: Outcome,
    pub cost: f64,
    pub harm: f64,
    pub posterior: Belief,
}

impl Policy {
    /// Returns the planner under the limits of `case` if its scenario has actions, and otherwise
    /// [`Self::InformationGain`].
    pub(crate) fn for_case(case: &Case) -> Self {
        Self::with_effort(case, Effort::default())
    }

    pub(crate) fn with_effort(case: &Case, effort: Effort) -> Self {
        if case.scenario.actions.is_empty() {
            return Self::InformationGain;
        }
        let limits = Limits {
            max_tests: case.rules.max_tests,
            budget: case.rules.budget,
            order: case.rules.order.clone(),
        };
        let mut setup = case.scenario.build_setup(&case.patient, limits);
        setup.effort = effort;
        let planner = case.scenario.get_planner(setup);
        planner.map_or(Self::InformationGain, Self::Planner)
    }

    pub fn get_planner(&self) -> Option<&Arc<Planner>> {
        match self {
            Self::InformationGain => None,
            Self::Planner(planner) => Some(planner),
        }
    }

    /// Returns the next test at the true posterior, or `None` to stop.
    pub fn choose_test(&self, workup: &Workup) -> Option<usize> {
        let posterior = workup.compute_posterior();
        let compute_gains = || workup.compute_gains(&posterior).into();
        self.choose_test_at(workup, &posterior, compute_gains)
    }

    /// Returns the next test of someone who holds `belief`, or `None` to stop. `get_gains` returns
    /// the gains by test; the planner needs them only to break a tie.
    pub(crate) fn choose_test_at(
        &self,
        workup: &Workup,
        belief: &Belief,
        get_gains: impl FnOnce() -> Arc<[f64]>,
    ) -> Option<usize> {
        match self {
            Self::Planner(_) => {
                let mut tests = self.advise_at(workup, belief)?.list_first_choice_tests();
                // Of equally good tests the cheapest goes first, so the bedside precedes the laboratory.
                let costs = tests.iter().map(|&test| workup.get_cost(test));
                let least_cost = costs.fold(f64::INFINITY, f64::min);
                tests.retain(|&test| workup.get_cost(test) == least_cost);
                match tests[..] {
                    [] => None,
                    [only] => Some(only),
                    _ => find_first_max(&get_gains(), tests.iter().copied()),
                }
            }
            _ if self.should_stop(workup, belief) => None,
            _ if workup.case().rules.order.is_some() => workup.allowed_tests().next(),
            _ => workup.find_best_test(&get_gains()),
        }
    }

    /// Returns whether someone who holds `belief` has enough to end the case.
    pub(crate) fn should_stop(&self, workup: &Workup, belief: &Belief) -> bool {
        let case = workup.case();
        match self {
            Self::InformationGain => case.rules.order.is_none() && case.is_settled(belief),
            Self::Planner(_) => self
                .advise_at(workup, belief)
                .is_none_or(|advice| matches!(advice.list_recommended_moves()[0], Move::Act(_))),
        }
    }

    /// Returns the value of every move at the true posterior, or `None` without a planner.
    pub(crate) fn compute_advice(&self, workup: &Workup) -> Option<Advice> {
        Advice::compute(self.get_planner()?, &workup.list_results()).ok()
    }

    fn advise_at(&self, workup: &Workup, belief: &Belief) -> Option<Advice> {
        let mut advice = self.compute_advice(workup)?;
        if *belief != workup.compute_posterior() {
            let evaluation = self
                .get_planner()?
                .evaluate_at(&workup.list_results(), belief);
            advice.evaluation = Arc::new(evaluation.ok()?);
        }
        Some(advice)
    }

    /// Reviews `moves`, made in that order in `case`. Returns `None` without a planner, or if a
    /// move is not allowed.
    pub(crate) fn review_moves(&self, case: &Arc<Case>, moves: &[Move]) -> Option<CaseReview> {
        self.get_planner()?;
        let mut workup = Workup::new(case.clone());
        let review_move = |&choice: &Move| {
            let review = self.compute_advice(&workup)?.review_move(choice)?;
            if let Move::Test(test) = choice {
                workup.order_test(test).ok()?;
            }
            Some(review)
        };
        let moves = moves.iter().map(review_move).collect::<Option<_>>()?;
        Some(CaseReview { moves })
    }

    /// Returns the tests that this policy orders for the patient of `case`.
    pub(crate) fn compute_path(&self, case: &Arc<Case>) -> Vec<IdealStep> {
        let mut workup = Workup::new(case.clone());
        let take_step = || {
            let test = self.choose_test(&workup)?;
            Some(IdealStep {
                test,
                cost: workup.get_cost(test),
                harm: workup.get_harm(test),
                outcome: workup.order_test(test).ok()?,
                posterior: workup.compute_posterior(),
            })
        };
        std::iter::from_fn(take_step).collect()
    }
}

/// Returns the path of [`Policy::for_case`].
pub fn compute_ideal_path(case: &Arc<Case>) -> Vec<IdealStep> {
    Policy::for_case(case).compute_path(case)
}
