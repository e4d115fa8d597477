//! Exact backward induction over every partial observation, in one dense array.
//!
//! The array has an axis for each test. Digit `r` is result `r`, and the last digit means
//! unobserved. A cell holds its state's probability times the least total loss, harms already
//! incurred included. A backup is then a sum along an axis followed by a minimum.

mod cells;
mod induction;
mod layout;

use super::problem::{Problem, compute_dot, find_min_index};
use cells::Cells;
pub(crate) use layout::Group;
use layout::Layout;

/// Below this probability, underflow may have cost a state's cells their precision.
const MIN_STATE_PROBABILITY: f64 = 1e-200;

/// The solved array for one problem and belief.
pub struct DenseTable {
    layout: Layout,
    cells: Cells,
}

/// One state: its cell, and a bit for each observed axis.
#[derive(Clone, Copy)]
struct State {
    index: usize,
    mask: usize,
}

impl DenseTable {
    /// `groups` partition the positions of `problem`, which has no set order.
    pub fn solve(problem: &Problem, groups: Vec<Group>, belief: &[f64]) -> Self {
        let layout = Layout::new(problem, groups, belief);
        let cells = induction::solve(&layout, &problem.stakes.losses);
        Self { layout, cells }
    }

    /// Returns the posterior after `observed`, and then Q of each of `tests`; `None` if the table
    /// cannot resolve that state. `observed` pairs a scenario's test index with a result.
    pub(crate) fn look_up(
        &self,
        observed: &[(usize, usize)],
        tests: &[usize],
    ) -> Option<(Vec<f64>, Vec<f64>)> {
        let mut state = self.get_root();
        for &(test, result) in observed {
            let axis = self
                .layout
                .find_axis(test)
                .filter(|axis| state.mask >> axis & 1 == 0)?;
            state = self.observe(state, axis, result);
        }
        let weights = self.layout.compute_weights(state.index);
        let probability: f64 = weights.iter().sum();
        let incurred_harm = self.layout.harms[state.mask];
        if probability < MIN_STATE_PROBABILITY || incurred_harm.is_infinite() {
            return None;
        }
        let compute_q = |&test: &usize| {
            let total = self.sum_successors(state, self.layout.find_axis(test)?);
            Some(total / probability - incurred_harm).filter(|q| q.is_finite())
        };
        let q_values = tests.iter().map(compute_q).collect::<Option<_>>()?;
        Some((weights, q_values))
    }

    /// Returns the loss by diagnosis of the best policy that starts with `test`. `belief` is the
    /// one that was solved for, and has no zero.
    pub(crate) fn compute_policy_losses(
        &self,
        test: usize,
        losses: &[Vec<f64>],
        belief: &[f64],
    ) -> Vec<f64> {
        let first_axis = self.layout.find_axis(test).expect("the test has an axis");
        let mut totals = vec![0.0; belief.len()];
        let mut stack: Vec<State> = self.list_successors(self.get_root(), first_axis).collect();
        while let Some(state) = stack.pop() {
            let weights = self.layout.compute_weights(state.index);
            let harm = self.layout.harms[state.mask];
            let action = find_min_index(losses.iter().map(|row| compute_dot(row, &weights)));
            let stop = compute_dot(&losses[action], &weights) + harm * weights.iter().sum::<f64>();
            let best_axis = (0..self.layout.axes.len())
                .filter(|axis| state.mask >> axis & 1 == 0)
                .map(|axis| (axis, self.sum_successors(state, axis)))
                .min_by(|a, b| a.1.total_cmp(&b.1));
            match best_axis {
                Some((axis, value)) if value < stop => {
                    stack.extend(self.list_successors(state, axis))
                }
                _ => {
                    for ((total, weight), loss) in
                        totals.iter_mut().zip(weights).zip(&losses[action])
                    {
                        *total += weight * (loss + harm);
                    }
                }
            }
        }
        totals
            .iter()
            .zip(belief)
            .map(|(total, p)| total / p)
            .collect()
    }

    fn get_root(&self) -> State {
        State {
            index: self.layout.state_count - 1,
            mask: 0,
        }
    }

    fn observe(&self, state: State, axis_index: usize, result: usize) -> State {
        let axis = &self.layout.axes[axis_index];
        State {
            index: state.index - (axis.result_count - result) * axis.stride,
            mask: state.mask | 1 << axis_index,
        }
    }

    fn list_successors(&self, state: State, axis: usize) -> impl Iterator<Item = State> {
        (0..self.layout.axes[axis].result_count)
            .map(move |result| self.observe(state, axis, result))
    }

    fn sum_successors(&self, state: State, axis: usize) -> f64 {
        self.list_successors(state, axis)
            .map(|next| self.cells[next.index])
            .sum()
    }
}
