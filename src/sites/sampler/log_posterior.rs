//! The posterior density and its gradient, in coordinates that make it nearly standard normal.
//!
//! A site's effects θ have prior mean μ = Bx and precision T. With its approximate likelihood
//! (H, b) and CCᵀ = T + H, its coordinates z are defined by
//!
//! ```text
//! θ = C⁻ᵀ(z + v),  v = C⁻¹(b + Tμ).
//! ```
//!
//! This is the non-centred form for a site with few counts, the centred form for one with many, and
//! an interpolation between them otherwise. A padding lane has a standard normal z that affects
//! nothing. A position concatenates every z, the whitened B and T's coordinates.

use std::ops::Range;

use super::adjoint::Adjoint;
use super::hmc::Target;
use super::lanes::{Lanes, SiteMatrix, run_vectorized};
use super::linear_algebra::{compute_dot, multiply_transposed};
use super::precision::WarmUpSample;
use super::preconditioner::Preconditioner;
use super::problem::{COEFFICIENT_PRECISION, SamplingProblem};
use super::real::Real;
use super::site_group::SiteGroup;

/// A point of the posterior in the model's own parameters.
#[derive(Clone)]
pub struct State {
    pub coefficients: Vec<f64>,
    /// The lower triangular A with T = AAᵀ.
    pub factor: Vec<f64>,
    pub effects: SiteMatrix,
    pub probabilities: SiteMatrix,
    /// Excludes the multinomial coefficient.
    pub log_likelihood: f64,
}

impl State {
    pub(crate) fn zeros(problem: &SamplingProblem) -> Self {
        Self {
            coefficients: vec![0.0; problem.coefficients.len()],
            factor: vec![0.0; problem.effect_count.pow(2)],
            effects: SiteMatrix::zeros(problem.site_count, problem.effect_count),
            probabilities: SiteMatrix::zeros(problem.site_count, problem.cells.len()),
            log_likelihood: 0.0,
        }
    }
}

pub struct LogPosterior<'a> {
    problem: &'a SamplingProblem,
    preconditioner: &'a Preconditioner,
    /// The state at the last call of `log_density`.
    pub state: State,
    precision: Vec<f64>,
    coordinates: Vec<f64>,
    t_gradient: Vec<f64>,
    scratch: Vec<Lanes>,
}

/// Evaluates `$body` under runtime SIMD dispatch, with `$k` bound to the effect count. A small
/// count is a constant, so that the loops over effects are unrolled.
macro_rules! dispatch_effect_count {
    ($posterior:ident, $k:ident => $body:expr) => {
        dispatch_effect_count!($posterior, $k => $body; 1 2 3 4 5)
    };
    ($posterior:ident, $k:ident => $body:expr; $($small:literal)*) => {
        match $posterior.problem.effect_count {
            $(#[cfg(not(debug_assertions))]
            $small => run_vectorized(#[inline(always)] || { let $k = $small; $body }),)*
            $k => run_vectorized(#[inline(always)] || $body),
        }
    };
}

impl<'a> LogPosterior<'a> {
    pub fn new(problem: &'a SamplingProblem, preconditioner: &'a Preconditioner) -> Self {
        let k = problem.effect_count;
        let scratch_length = 5 * k * k + 8 * k + problem.cells.len() + problem.coefficients.len();
        Self {
            problem,
            preconditioner,
            state: State::zeros(problem),
            precision: vec![0.0; k * k],
            coordinates: vec![0.0; preconditioner.precision.len()],
            t_gradient: vec![0.0; k * k],
            scratch: vec![Lanes::ZERO; scratch_length],
        }
    }

    pub(crate) fn compute_dimension(problem: &SamplingProblem) -> usize {
        problem.count_padded_sites() * problem.effect_count + problem.count_parameters()
    }

    /// Returns the ranges of B and T within a position.
    fn get_global_ranges(&self) -> (Range<usize>, Range<usize>) {
        let start = self.problem.count_padded_sites() * self.problem.effect_count;
        let middle = start + self.problem.coefficients.len();
        (start..middle, middle..middle + self.coordinates.len())
    }

    pub(crate) fn evaluate_warm_up_sample(&mut self, position: &[f64]) -> WarmUpSample {
        self.gradient(position, &mut vec![0.0; position.len()]);
        WarmUpSample {
            factor: self.state.factor.clone(),
            t_gradient: self.t_gradient.clone(),
        }
    }

    #[inline(always)]
    fn set_precision(&mut self, k: usize) {
        for row in 0..k {
            for column in 0..=row {
                let factor = &self.state.factor;
                let entry = compute_dot(&factor[column * k..][..=column], &factor[row * k..]);
                self.precision[row * k + column] = entry;
                self.precision[column * k + row] = entry;
            }
        }
    }

    #[inline(always)]
    fn set_globals(&mut self, k: usize, position: &[f64]) {
        let (coefficients, precision) = self.get_global_ranges();
        self.state
            .coefficients
            .copy_from_slice(&position[coefficients]);
        self.preconditioner
            .coefficients
            .unwhiten(&mut self.state.coefficients);
        self.coordinates.copy_from_slice(&position[precision]);
        self.preconditioner
            .precision
            .unwhiten(&mut self.coordinates, &mut self.state.factor);
        self.set_precision(k);
    }

    fn compute_log_prior(&self) -> f64 {
        let State {
            coefficients,
            factor,
            ..
        } = &self.state;
        self.preconditioner.precision.compute_log_density(factor)
            - 0.5 * COEFFICIENT_PRECISION * compute_dot(coefficients, coefficients)
    }

    /// Writes the coordinates of `state` to `position`, and returns its log density.
    pub(crate) fn compute_position(&mut self, state: &State, position: &mut [f64]) -> f64 {
        let (coefficients, precision) = self.get_global_ranges();
        self.state.coefficients.copy_from_slice(&state.coefficients);
        self.state.factor.copy_from_slice(&state.factor);
        position[coefficients.clone()].copy_from_slice(&state.coefficients);
        self.preconditioner
            .coefficients
            .whiten(&mut position[coefficients]);
        self.preconditioner
            .precision
            .whiten(&state.factor, &mut position[precision]);
        let site_log_density = dispatch_effect_count!(self, k => self.compute_site_positions(k, &state.effects, position));
        site_log_density + state.log_likelihood + self.compute_log_prior()
    }

    #[inline(always)]
    fn compute_site_positions(
        &mut self,
        k: usize,
        effects: &SiteMatrix,
        position: &mut [f64],
    ) -> f64 {
        self.set_precision(k);
        let (problem, preconditioner, precision) =
            (self.problem, self.preconditioner, &self.precision);
        let mut group = SiteGroup::new(&mut &mut self.scratch[..], k, problem.cells.len());
        let mut total = Lanes::ZERO;
        for batch in &preconditioner.batches {
            group.factorize_batch(batch, precision);
            total += batch.site_counts * group.compute_log_jacobian();
            for index in batch.groups.clone() {
                group.compute_mean_and_shift(
                    problem,
                    preconditioner,
                    index,
                    &self.state.coefficients,
                    precision,
                );
                group.effects.copy_from_slice(effects.get_group(index));
                group.compute_residuals(precision);
                total += group.compute_log_prior();
                multiply_transposed(group.factor, group.effects);
                let whitened = &mut position.as_chunks_mut().0[index * k..][..k];
                for (effect, whitened) in whitened.iter_mut().enumerate() {
                    *whitened = (group.effects[effect] - group.shift[effect]).0;
                }
            }
        }
        total.sum()
    }

    #[inline(always)]
    fn evaluate_sites(&mut self, k: usize, position: &[f64]) -> f64 {
        self.set_globals(k, position);
        let (problem, preconditioner, precision) =
            (self.problem, self.preconditioner, &self.precision);
        let mut group = SiteGroup::new(&mut &mut self.scratch[..], k, problem.cells.len());
        let (mut total, mut log_likelihood) = (Lanes::ZERO, Lanes::ZERO);
        for batch in &preconditioner.batches {
            group.factorize_batch(batch, precision);
            total += batch.site_counts * group.compute_log_jacobian();
            for index in batch.groups.clone() {
                let whitened = &position.as_chunks().0[index * k..][..k];
                let site_mask = problem.site_mask.values[index];
                group.compute_mean_and_shift(
                    problem,
                    preconditioner,
                    index,
                    &self.state.coefficients,
                    precision,
                );
                group.unwhiten(whitened, site_mask, precision);
                total += group.compute_log_prior();
                let padding_mask = (Lanes::splat(1.0) - site_mask) * Lanes::splat(0.5);
                for &whitened in whitened {
                    total -= padding_mask * Lanes(whitened) * Lanes(whitened);
                }
                group.set_log_odds(problem);
                log_likelihood += compute_dot(group.odds, problem.counts.get_group(index));
                let normaliser = group.exponentiate_odds();
                log_likelihood -= problem.totals.values[index] * normaliser.ln();

                self.state
                    .effects
                    .get_group_mut(index)
                    .copy_from_slice(group.effects);
                let (probabilities, scale) = (
                    self.state.probabilities.get_group_mut(index),
                    site_mask / normaliser,
                );
                for (probability, &odds) in probabilities.iter_mut().zip(&*group.odds) {
                    *probability = odds * scale;
                }
            }
        }
        self.state.log_likelihood = log_likelihood.sum();
        total.sum() + self.state.log_likelihood
    }

    #[inline(always)]
    fn compute_gradient(&mut self, k: usize, position: &[f64], gradient: &mut [f64]) {
        self.set_globals(k, position);
        let (problem, preconditioner, precision) =
            (self.problem, self.preconditioner, &self.precision);
        let buffer = &mut &mut self.scratch[..];
        let mut group = SiteGroup::new(buffer, k, problem.cells.len());
        let mut adjoint = Adjoint::new(buffer, k, problem.coefficients.len());
        for batch in &preconditioner.batches {
            group.factorize_batch(batch, precision);
            for index in batch.groups.clone() {
                let whitened = &position.as_chunks().0[index * k..][..k];
                group.compute_mean_and_shift(
                    problem,
                    preconditioner,
                    index,
                    &self.state.coefficients,
                    precision,
                );
                group.unwhiten(whitened, problem.site_mask.values[index], precision);
                let whitened_gradient = &mut gradient.as_chunks_mut().0[index * k..][..k];
                adjoint.add_group(
                    problem,
                    index,
                    &mut group,
                    precision,
                    whitened,
                    whitened_gradient,
                );
            }
            adjoint.finish_batch(problem, batch, group.factor);
        }

        let Adjoint {
            precision_gradient,
            coefficient_gradient,
            ..
        } = adjoint;
        for row in 0..k {
            for column in problem.block_ranges[row].start..=row {
                let t_gradient = -0.5 * precision_gradient[row * k + column].sum();
                self.t_gradient[row * k + column] = t_gradient;
                self.t_gradient[column * k + row] = t_gradient;
            }
        }
        let start = problem.count_padded_sites() * k;
        let (coefficients, precision) = gradient[start..].split_at_mut(coefficient_gradient.len());
        for (index, total) in coefficient_gradient.iter().enumerate() {
            coefficients[index] =
                total.sum() - COEFFICIENT_PRECISION * self.state.coefficients[index];
        }
        self.preconditioner
            .coefficients
            .whiten_gradient(coefficients);

        self.preconditioner.precision.compute_gradient(
            &self.state.factor,
            &self.t_gradient,
            precision,
        );
    }
}

impl Target for LogPosterior<'_> {
    fn log_density(&mut self, position: &[f64]) -> f64 {
        dispatch_effect_count!(self, k => self.evaluate_sites(k, position))
            + self.compute_log_prior()
    }

    fn gradient(&mut self, position: &[f64], gradient: &mut [f64]) {
        dispatch_effect_count!(self, k => self.compute_gradient(k, position, gradient));
    }
}
