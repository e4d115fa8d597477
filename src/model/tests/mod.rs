//! Compares the engine with naive reference implementations.

mod measurements;
mod networks;

use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};

use super::*;
use crate::belief::Belief;

fn create_rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// Samples `size` probabilities of widely varying magnitude, each zero with `zero_probability`.
fn sample_belief(size: usize, zero_probability: f64, rng: &mut impl Rng) -> Belief {
    let weight = |_| f64::from(!rng.random_bool(zero_probability)) * rng.random::<f64>().powi(3);
    Belief::from_weights((0..size).map(weight).collect()).unwrap_or(Belief::uniform(size))
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance;
    assert!(
        actual.iter().zip(expected).all(is_close),
        "expected {expected:?}, got {actual:?}"
    );
}

#[test]
fn rank_orders_tied_gains_by_test_index() {
    let gains = [0.1, 0.3, 0.1 + 1e-13, 0.3 + 1e-13, 0.1 + 1e-9];
    assert_eq!(rank_tests(&gains, 0..5), [1, 3, 4, 0, 2]);
}
