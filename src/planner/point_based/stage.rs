//! The tests in sequence, and sets of them.

use super::points::MIN_PROBABILITY;
use super::pool::TestRows;
use crate::planner::likelihood::Results;
use crate::planner::problem::{Charge, Problem, quantize_value};

/// One test, at its index in the sequence.
pub struct Stage {
    pub rows: TestRows,
    own: Charge,
    shared: Charge,
    /// A mask of the stages that have the same shared charge.
    sharers: u64,
}

/// A set of remaining stages, and those of them whose shared charge has been incurred.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    remaining: u64,
    prepaid: u64,
}

/// Returns a stage for each of `positions`, of which the first `stage_count` are the sequence.
/// Likelihoods are kept only for `diagnoses`.
pub(crate) fn build_stages(
    problem: &Problem,
    results: &[Results],
    positions: &[usize],
    stage_count: usize,
    diagnoses: &[usize],
) -> Vec<Stage> {
    let diagnosis_count = problem.stakes.losses[0].len();
    let build_stage = |&position: &usize| {
        let rows = results[position].likelihoods.chunks_exact(diagnosis_count);
        let precise: Vec<f64> = rows
            .flat_map(|row| diagnoses.iter().map(|&d| quantize_value(row[d])))
            .collect();
        let charge = problem.charges[position];
        let is_sharer = |&index: &usize| {
            charge.shared.is_some() && problem.charges[positions[index]].shared == charge.shared
        };
        Stage {
            rows: TestRows {
                test: problem.tests[position],
                rounded: precise
                    .iter()
                    .map(|&p| (p as f32).max(MIN_PROBABILITY))
                    .collect(),
                precise,
            },
            own: charge.own,
            shared: charge
                .shared
                .map_or_else(Charge::default, |index| problem.stakes.shared[index]),
            sharers: (0..stage_count).filter(is_sharer).map(get_bit).sum(),
        }
    };
    positions.iter().map(build_stage).collect()
}

/// Returns the mask of stage `index`, which is empty from 64 up.
fn get_bit(index: usize) -> u64 {
    1u64.checked_shl(index as u32).unwrap_or(0)
}

impl Node {
    /// Returns the first `stage_count` stages, with nothing prepaid.
    pub fn new(stage_count: usize) -> Self {
        Self {
            remaining: get_bit(stage_count).wrapping_sub(1),
            prepaid: 0,
        }
    }

    fn remove(self, mask: u64) -> Self {
        Self {
            remaining: self.remaining & !mask,
            prepaid: self.prepaid & !mask,
        }
    }

    /// Returns this set without the stages before `index`.
    pub(crate) fn skip_to(self, index: usize) -> Self {
        self.remove(get_bit(index).wrapping_sub(1))
    }

    /// Returns this set once `stage`, which is at `index`, has been ordered.
    pub(crate) fn order_stage(self, index: usize, stage: &Stage) -> Self {
        let prepaid = self.prepaid | stage.sharers & self.remaining;
        Self { prepaid, ..self }.remove(get_bit(index))
    }

    /// Returns the stages from `index` on, as they are if every earlier sharer was ordered.
    pub(crate) fn enter_stage(self, index: usize, stage: &Stage) -> Self {
        let is_prepaid = stage.sharers & (get_bit(index) - 1) != 0;
        let prepaid = if is_prepaid { stage.sharers } else { 0 };
        Self { prepaid, ..self }.skip_to(index)
    }

    pub(crate) fn compute_charge(self, index: usize, stage: &Stage) -> Charge {
        if self.prepaid & get_bit(index) == 0 {
            stage.own + stage.shared
        } else {
            stage.own
        }
    }

    pub(crate) fn list_stages(self) -> impl Iterator<Item = usize> {
        (self.remaining.trailing_zeros() as usize..64)
            .filter(move |index| self.remaining >> index & 1 == 1)
    }
}
