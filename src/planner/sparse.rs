//! Exact memoised search, for limits that leave few states reachable.

use std::collections::HashMap;
use std::rc::Rc;

use super::likelihood::{Predictor, Results};
use super::problem::{Allowance, Problem, compute_dot, multiply_elementwise};
use crate::model::Outcome;

/// The work of visiting a state, beside that of comparing its actions.
const STATE_WORK: f64 = 100.0;
/// The work of conditioning one dependent test on a result, per result and diagnosis.
const CONDITIONING_WORK: f64 = 150.0;

/// Returns whether [`solve`] needs at most `max_work` operations. `result_counts` and
/// `is_dependent` are by position.
pub(crate) fn is_within_limit(
    problem: &Problem,
    result_counts: &[usize],
    is_dependent: &[bool],
    max_work: f64,
) -> bool {
    let losses = &problem.stakes.losses;
    let dependent_counts = result_counts
        .iter()
        .zip(is_dependent)
        .filter(|(_, is)| **is);
    let dependent_results: usize = dependent_counts.map(|(count, _)| count).sum();
    let mut counter = WorkCounter {
        problem,
        result_counts,
        state_work: STATE_WORK + 2.0 * (losses.len() * losses[0].len()) as f64,
        expansion_work: CONDITIONING_WORK * (dependent_results * losses[0].len().max(4)) as f64,
        done: Vec::new(),
        work_left: max_work,
    };
    counter.count_supersets(1.0, problem.allowance);
    counter.work_left >= 0.0
}

struct WorkCounter<'a> {
    problem: &'a Problem<'a>,
    result_counts: &'a [usize],
    state_work: f64,
    expansion_work: f64,
    done: Vec<usize>,
    work_left: f64,
}

impl WorkCounter<'_> {
    /// Counts the sets that extend `done`, which has `state_count` states, by later positions.
    fn count_supersets(&mut self, state_count: f64, allowance: Allowance) {
        if allowance.test_count < 1.0 {
            return;
        }
        let test_count = self.problem.tests.len();
        self.work_left -= state_count * (self.expansion_work + 4.0 * test_count as f64);
        let start = self.done.last().map_or(0, |last| last + 1);
        let (end, parent_count) = if self.problem.is_ordered {
            (test_count.min(start + 1), 1)
        } else {
            (test_count, self.done.len() + 1)
        };
        for position in start..end {
            let remaining_allowance = allowance.subtract_cost(
                self.problem
                    .compute_charge(position, self.done.iter().copied())
                    .cost,
            );
            if self.work_left < 0.0 {
                return;
            }
            if !remaining_allowance.is_overdrawn() {
                let state_count = state_count * self.result_counts[position] as f64;
                self.work_left -= state_count * self.state_work * parent_count as f64;
                self.done.push(position);
                self.count_supersets(state_count, remaining_allowance);
                self.done.pop();
            }
        }
    }
}

/// Returns, for each allowed position, the loss by diagnosis of the best policy at `belief`
/// that starts with that test.
pub fn solve(
    problem: &Problem,
    predictor: &Predictor,
    results: &[Results],
    is_dependent: &[bool],
    belief: &[f64],
) -> Vec<Vec<f64>> {
    let mut search = Search {
        problem,
        results,
        is_dependent,
        actions: problem
            .stakes
            .losses
            .iter()
            .map(|row| row[..].into())
            .collect(),
        path: Vec::new(),
        memo: HashMap::new(),
    };
    let back_up = |position| search.back_up(position, predictor, belief, problem.allowance);
    (0..problem.count_allowed()).filter_map(back_up).collect()
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    results: &'a [Results],
    is_dependent: &'a [bool],
    actions: Vec<Rc<[f64]>>,
    /// The positions of the tests done, with their results.
    path: Vec<(usize, usize)>,
    memo: HashMap<Vec<(usize, usize)>, Rc<[f64]>>,
}

impl Search<'_> {
    /// Returns `None` if `allowance` does not cover the test at `position`.
    fn back_up(
        &mut self,
        position: usize,
        predictor: &Predictor,
        weights: &[f64],
        allowance: Allowance,
    ) -> Option<Vec<f64>> {
        let charge = self
            .problem
            .compute_charge(position, self.path.iter().map(|step| step.0));
        let allowance = allowance.subtract_cost(charge.cost);
        if allowance.is_overdrawn() {
            return None;
        }
        let (test, results) = (self.problem.tests[position], &self.results[position]);
        let is_dependent = self.is_dependent[position];
        let conditional = is_dependent.then(|| predictor.compute_likelihoods(test, results));
        let likelihoods = conditional.as_ref().unwrap_or(&results.likelihoods);
        let mut losses = vec![charge.harm; weights.len()];
        for (result, row) in likelihoods.chunks(weights.len()).enumerate() {
            self.path.push((position, result));
            let weights = multiply_elementwise(weights, row);
            let pending = is_dependent.then_some((test, results.outcomes[result]));
            let successor = self.solve_state(predictor, pending, &weights, allowance);
            self.path.pop();
            for ((loss, likelihood), later) in losses.iter_mut().zip(row).zip(&*successor) {
                *loss += likelihood * later;
            }
        }
        Some(losses)
    }

    /// `pending` is the last result, which `predictor` observes only if the state is expanded.
    fn solve_state(
        &mut self,
        predictor: &Predictor,
        pending: Option<(usize, Outcome)>,
        weights: &[f64],
        allowance: Allowance,
    ) -> Rc<[f64]> {
        let problem = self.problem;
        let mut best = self.actions[problem.stakes.find_best_action(weights)].clone();
        if allowance.test_count < 1.0 || weights.iter().all(|&weight| weight == 0.0) {
            return best;
        }
        let positions = if problem.is_ordered {
            self.path.len()..problem.tests.len().min(self.path.len() + 1)
        } else {
            0..problem.tests.len()
        };
        let is_open = |&position: &usize| {
            problem.charges[position].own.cost <= allowance.budget
                && self.path.iter().all(|step| step.0 != position)
        };
        let positions: Vec<usize> = positions.filter(is_open).collect();
        if positions.is_empty() {
            return best;
        }
        let mut key = self.path.clone();
        key.sort_unstable();
        if let Some(solved) = self.memo.get(&key) {
            return solved.clone();
        }
        let informed = pending.map(|(test, outcome)| predictor.with_result(test, outcome));
        let predictor = informed.as_ref().unwrap_or(predictor);
        for position in positions {
            if let Some(losses) = self.back_up(position, predictor, weights, allowance)
                && compute_dot(&losses, weights) < compute_dot(&best, weights)
            {
                best = losses.into();
            }
        }
        self.memo.insert(key, best.clone());
        best
    }
}
