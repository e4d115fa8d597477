//! Weighted beliefs at which policies are optimised.

use crate::planner::problem::{Allowance, Charge};

pub(crate) const LANE_COUNT: usize = 32;
/// A floor on probabilities in single precision, which keeps products clear of subnormals.
pub(crate) const MIN_PROBABILITY: f32 = 1e-12;
/// The tests left and the budget left, or the most of each that a policy can use.
pub type Resources = [f32; 2];

/// One number for each of [`LANE_COUNT`] points.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes<T>(pub [T; LANE_COUNT]);

/// Beliefs in single precision. They only select policies, and never enter a reported value.
#[derive(Clone)]
pub struct Points {
    pub dimension: usize,
    /// By point, then by diagnosis. Each point sums to 1.
    beliefs: Vec<f32>,
    pub masses: Vec<f32>,
    pub resources: Vec<Resources>,
}

/// Points transposed for SIMD: by block of [`LANE_COUNT`] points, a row for each diagnosis and
/// then one for each resource.
pub struct Blocks {
    pub point_count: usize,
    pub rows: Vec<Lanes<f32>>,
}

/// Converts `allowance`, with a margin for the rounding of sums in single precision.
pub(crate) fn convert_allowance(allowance: Allowance) -> Resources {
    [allowance.test_count, allowance.budget].map(|amount| (amount * (1.0 + 2e-6)) as f32)
}

impl Points {
    pub fn new(dimension: usize, capacity: usize) -> Self {
        Self {
            dimension,
            beliefs: Vec::with_capacity(capacity * dimension),
            masses: Vec::with_capacity(capacity),
            resources: Vec::with_capacity(capacity),
        }
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    pub(crate) fn get_belief(&self, index: usize) -> &[f32] {
        &self.beliefs[index * self.dimension..][..self.dimension]
    }

    /// Adds the belief proportional to `weights`, with `mass` times their sum as its mass.
    pub fn push(&mut self, weights: impl Iterator<Item = f32>, mass: f32, resources: Resources) {
        let start = self.beliefs.len();
        self.beliefs.extend(weights);
        let belief = &mut self.beliefs[start..];
        let total = belief.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let scale = 1.0 / total;
        for weight in belief {
            *weight = (*weight * scale).max(MIN_PROBABILITY);
        }
        self.masses.push((mass * total).max(MIN_PROBABILITY));
        self.resources.push(resources);
    }

    /// Adds the successor of point `index` of `parents` for each row of `likelihoods`, with
    /// `share` of its mass. Adds nothing if the point cannot pay `charge`.
    pub(crate) fn push_successors(
        &mut self,
        parents: &Self,
        index: usize,
        likelihoods: &[f32],
        charge: Charge,
        mass_fraction: f32,
    ) {
        let [test_count, budget] = parents.resources[index];
        let remaining_resources = [test_count - 1.0, budget - charge.cost as f32];
        if remaining_resources[0] < 0.0 || remaining_resources[1] < 0.0 {
            return;
        }
        for row in likelihoods.chunks_exact(self.dimension) {
            let weights = parents
                .get_belief(index)
                .iter()
                .zip(row)
                .map(|(p, l)| p * l);
            self.push(
                weights,
                parents.masses[index] * mass_fraction,
                remaining_resources,
            );
        }
    }

    pub(crate) fn to_blocks(&self) -> Blocks {
        let row_count = self.dimension + 2;
        let mut rows = vec![Lanes::default(); self.len().div_ceil(LANE_COUNT) * row_count];
        let points = self
            .beliefs
            .chunks_exact(self.dimension)
            .zip(&self.resources);
        for (index, (belief, resources)) in points.enumerate() {
            let block = &mut rows[index / LANE_COUNT * row_count..][..row_count];
            for (row, &probability) in block.iter_mut().zip(belief) {
                row.0[index % LANE_COUNT] = probability;
            }
            block[self.dimension].0[index % LANE_COUNT] = resources[0];
            block[self.dimension + 1].0[index % LANE_COUNT] = resources[1];
        }
        Blocks {
            point_count: self.len(),
            rows,
        }
    }
}
