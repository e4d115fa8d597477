//! The axes of the dense array, and the probability and harm of each of its states.

use crate::planner::problem::Problem;

/// A block of about this many cells is solved at a time, within the first-level cache.
const BLOCK_SIZE: usize = 729;

/// Tests that depend on each other given the diagnosis, or one independent test.
#[derive(Clone)]
pub struct Group {
    /// Each member's position in the problem, and its number of results.
    pub members: Vec<(usize, usize)>,
    /// By combination of results, the last member varying fastest, and then by diagnosis.
    pub joint: Vec<f64>,
}

pub struct Axis {
    pub test: usize,
    pub result_count: usize,
    pub stride: usize,
}

pub struct Layout {
    /// From stride 1 upwards.
    pub axes: Vec<Axis>,
    /// The number of leading axes that make up a block.
    pub block_axis_count: usize,
    pub state_count: usize,
    /// By mask of observed axes: the total harm, or infinity if the limits forbid that set.
    pub harms: Vec<f64>,
    /// By diagnosis. State `i` has weight `inner[i % n] * outer[i / n]`, where `n` is the length
    /// of `inner`, a multiple of the size of a block.
    pub inner: Vec<Vec<f64>>,
    pub outer: Vec<Vec<f64>>,
}

impl Group {
    fn count_states(&self) -> usize {
        self.members.iter().map(|(_, count)| count + 1).product()
    }

    /// Returns the likelihood of every partial observation of the group under `diagnosis`.
    fn expand(&self, diagnosis: usize, diagnosis_count: usize) -> Vec<f64> {
        let column = self.joint[diagnosis..].iter().step_by(diagnosis_count);
        let mut cells: Vec<f64> = column.copied().collect();
        let mut stride = 1;
        for &(_, result_count) in self.members.iter().rev() {
            let mut expanded = Vec::with_capacity(cells.len() / result_count * (result_count + 1));
            for run in cells.chunks_exact(stride * result_count) {
                expanded.extend_from_slice(run);
                expanded.extend(
                    (0..stride).map(|offset| run[offset..].iter().step_by(stride).sum::<f64>()),
                );
            }
            cells = expanded;
            stride *= result_count + 1;
        }
        cells
    }
}

impl Layout {
    pub fn new(problem: &Problem, mut groups: Vec<Group>, belief: &[f64]) -> Self {
        // With the largest group innermost, neither factor is much larger than that group.
        groups.sort_by_key(|group| std::cmp::Reverse(group.count_states()));
        let mut inner = vec![vec![1.0]; belief.len()];
        let mut outer: Vec<Vec<f64>> = belief.iter().map(|&p| vec![p]).collect();
        let (mut axes, mut positions, mut state_count) = (Vec::new(), Vec::new(), 1);
        for group in &groups {
            let factors = if state_count < BLOCK_SIZE {
                &mut inner
            } else {
                &mut outer
            };
            for (diagnosis, factor) in factors.iter_mut().enumerate() {
                let likelihoods = group.expand(diagnosis, belief.len());
                let scale_factor = |&scale: &f64| factor.iter().map(move |cell| cell * scale);
                *factor = likelihoods.iter().flat_map(scale_factor).collect();
            }
            for &(position, result_count) in group.members.iter().rev() {
                axes.push(Axis {
                    test: problem.tests[position],
                    result_count,
                    stride: state_count,
                });
                positions.push(position);
                state_count *= result_count + 1;
            }
        }
        let block_axis_count = axes.partition_point(|axis| axis.stride < BLOCK_SIZE);
        Self {
            block_axis_count,
            axes,
            state_count,
            harms: tabulate_harms(problem, &positions),
            inner,
            outer,
        }
    }

    pub(crate) fn find_axis(&self, test: usize) -> Option<usize> {
        self.axes.iter().position(|axis| axis.test == test)
    }

    /// Returns the joint probability of the state at `index` and each diagnosis.
    pub(crate) fn compute_weights(&self, index: usize) -> Vec<f64> {
        let factors = self.inner.iter().zip(&self.outer);
        factors
            .map(|(inner, outer)| inner[index % inner.len()] * outer[index / inner.len()])
            .collect()
    }
}

/// `positions` gives the position in `problem` of each axis.
fn tabulate_harms(problem: &Problem, positions: &[usize]) -> Vec<f64> {
    let mut totals = vec![(0.0, problem.allowance)];
    for (axis, &position) in positions.iter().enumerate() {
        for mask in 0..totals.len() {
            let observed = (0..axis).filter(|other| mask >> other & 1 == 1);
            let charge = problem.compute_charge(position, observed.map(|other| positions[other]));
            let (harm, allowance) = totals[mask];
            totals.push((harm + charge.harm, allowance.subtract_cost(charge.cost)));
        }
    }
    let totals = totals.into_iter();
    totals
        .map(|(harm, left)| {
            if left.is_overdrawn() {
                f64::INFINITY
            } else {
                harm
            }
        })
        .collect()
}
