//! Hamiltonian Monte Carlo for a target that is already close to standard normal.
//!
//! The standard normal's dynamics, a rotation, are integrated exactly, and only the residual
//! gradient is discretised. This is the rotate-kick-rotate integrator of Casas, Sanz-Serna and
//! Shaw, "Split Hamiltonian Monte Carlo revisited" (2022).

use rand::RngExt;
use rand_distr::StandardNormal;

use super::linear_algebra::dot_vectorized;
use super::random::SamplerRng;

const TARGET_ACCEPTANCE: f64 = 0.87;
const REFERENCE_STEP: f64 = 0.7;
const MAX_STEPS: f64 = 256.0;

pub trait Target {
    /// Returns the log density at `position`, up to a constant.
    fn log_density(&mut self, position: &[f64]) -> f64;

    fn gradient(&mut self, position: &[f64], gradient: &mut [f64]);
}

#[derive(Clone, Debug)]
pub struct Hmc {
    pub log_step: f64,
    /// The mean trajectory length in radians, for steps of at least `REFERENCE_STEP`. A quarter
    /// turn gives an independent draw of a standard normal.
    pub trajectory_length: f64,
    momentum: Vec<f64>,
    gradient: Vec<f64>,
}

impl Hmc {
    pub fn new(dimension: usize) -> Self {
        Self {
            log_step: -1.5,
            trajectory_length: 2.2,
            momentum: vec![0.0; dimension],
            gradient: vec![0.0; dimension],
        }
    }

    /// Moves `position` to a proposal, and returns whether to accept it. The last call on `target`
    /// is `log_density` at the proposal. During warm-up, `tuning_iteration` counts the transitions
    /// since `target` last changed.
    pub(crate) fn propose_transition(
        &mut self,
        target: &mut impl Target,
        position: &mut [f64],
        initial_log_density: f64,
        tuning_iteration: Option<usize>,
        rng: &mut SamplerRng,
    ) -> bool {
        self.momentum.fill_with(|| rng.sample(StandardNormal));
        let initial_log_joint =
            initial_log_density - 0.5 * dot_vectorized(&self.momentum, &self.momentum);
        // A target that needs short steps is far from normal, and also needs longer trajectories.
        let length_multiplier = (REFERENCE_STEP / self.log_step.exp())
            .sqrt()
            .clamp(1.0, 2.0);
        // Random lengths avoid resonance, and an occasional short step escapes regions of high
        // curvature.
        let duration = self.trajectory_length * length_multiplier * rng.random_range(0.6..1.35);
        let max_step = self.log_step.exp() * if rng.random_ratio(1, 16) { 0.4 } else { 1.0 };
        let step_count = (duration / max_step).ceil().min(MAX_STEPS);
        let step = max_step.min(duration / step_count);
        let (full_rotation, half_rotation) = (step.sin_cos(), (0.5 * step).sin_cos());

        self.gradient.fill(0.0);
        self.kick_and_rotate(position, 0.0, half_rotation);
        for remaining in (0..step_count as usize).rev() {
            target.gradient(position, &mut self.gradient);
            self.kick_and_rotate(
                position,
                step,
                if remaining == 0 {
                    half_rotation
                } else {
                    full_rotation
                },
            );
        }
        let final_log_joint =
            target.log_density(position) - 0.5 * dot_vectorized(&self.momentum, &self.momentum);
        let acceptance = if final_log_joint.is_finite() {
            (final_log_joint - initial_log_joint).exp().min(1.0)
        } else {
            0.0
        };
        if let Some(count) = tuning_iteration {
            let change = (acceptance - TARGET_ACCEPTANCE) * 3.0 / (count as f64 + 5.0).powf(0.8);
            self.log_step = (self.log_step + change).min(self.trajectory_length.ln());
        }
        rng.random::<f64>() < acceptance
    }

    /// Updates the momentum by the gradient in excess of a standard normal's, then rotates.
    fn kick_and_rotate(&mut self, position: &mut [f64], kick_size: f64, (sin, cos): (f64, f64)) {
        let n = position.len();
        let (momentum, gradient) = (&mut self.momentum[..n], &self.gradient[..n]);
        for index in 0..n {
            let kicked = momentum[index] + kick_size * (gradient[index] + position[index]);
            momentum[index] = cos * kicked - sin * position[index];
            position[index] = cos * position[index] + sin * kicked;
        }
    }
}

/// Returns the maximum difference between the gradient of `target` and central finite differences.
#[cfg(test)]
pub(crate) fn compute_gradient_error(target: &mut impl Target, position: &[f64]) -> f64 {
    let mut gradient = vec![0.0; position.len()];
    target.gradient(position, &mut gradient);
    let errors = gradient.iter().enumerate().map(|(index, derivative)| {
        let mut shifted = |offset: f64| {
            let mut position = position.to_vec();
            position[index] += offset;
            target.log_density(&position)
        };
        ((shifted(1e-5) - shifted(-1e-5)) / 2e-5 - derivative).abs()
    });
    errors.max_by(f64::total_cmp).unwrap()
}
