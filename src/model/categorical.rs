//! Sampling from a categorical distribution.

use rand::{Rng, RngExt};

/// Samples an index with probability proportional to its weight. A zero weight is never sampled.
pub(crate) fn sample_index(weights: &[f64], rng: &mut impl Rng) -> usize {
    let mut remaining = rng.random::<f64>() * weights.iter().sum::<f64>();
    let index = weights.iter().position(|weight| {
        remaining -= weight;
        remaining < 0.0
    });
    index
        .or_else(|| weights.iter().rposition(|&weight| weight > 0.0))
        .unwrap_or(0)
}
