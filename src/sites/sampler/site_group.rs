//! The arithmetic for one group of sites, in the notation of [`super::log_posterior`].

use super::batch::Batch;
use super::lanes::{LANES, Lanes};
use super::linear_algebra::{compute_dot, factorize_cholesky, solve_lower, solve_transposed};
use super::preconditioner::Preconditioner;
use super::problem::SamplingProblem;
use super::real::Real;

pub struct SiteGroup<'a> {
    /// C.
    pub factor: &'a mut [Lanes],
    /// μ.
    pub mean: &'a mut [Lanes],
    /// v.
    pub shift: &'a mut [Lanes],
    /// θ.
    pub effects: &'a mut [Lanes],
    /// ε = θ − μ.
    pub residual_effects: &'a mut [Lanes],
    /// Tε.
    pub weighted_residuals: &'a mut [Lanes],
    /// Each cell's odds against the first.
    pub odds: &'a mut [Lanes],
}

/// Removes the first `length` elements from `buffer` and returns them.
#[inline(always)]
pub(crate) fn split_off_front<'a, T>(buffer: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(buffer).split_at_mut(length);
    *buffer = rest;
    front
}

/// Adds `matrix`, which is the same for every site, times `x` to `total`.
#[inline(always)]
pub(crate) fn add_matrix_product(matrix: &[f64], x: &[Lanes], total: &mut [Lanes]) {
    let k = x.len();
    // Three independent accumulators hide the latency of addition.
    for first in (0..k - k % 3).step_by(3) {
        let rows = &matrix[first * k..][..3 * k];
        let (mut a, mut b, mut c) = (total[first], total[first + 1], total[first + 2]);
        for column in 0..k {
            a += Lanes::splat(rows[column]) * x[column];
            b += Lanes::splat(rows[k + column]) * x[column];
            c += Lanes::splat(rows[2 * k + column]) * x[column];
        }
        (total[first], total[first + 1], total[first + 2]) = (a, b, c);
    }
    for row in k - k % 3..k {
        let (entries, mut sum) = (&matrix[row * k..][..k], total[row]);
        for column in 0..k {
            sum += Lanes::splat(entries[column]) * x[column];
        }
        total[row] = sum;
    }
}

/// Writes μ = Bx.
#[inline(always)]
pub(crate) fn compute_prior_mean(
    problem: &SamplingProblem,
    index: usize,
    mut coefficients: &[f64],
    mean: &mut [Lanes],
) {
    let design = problem.design.get_group(index);
    for block in &problem.blocks {
        for effect in block.effects.clone() {
            let effect_coefficients;
            (effect_coefficients, coefficients) = coefficients.split_at(block.columns.len());
            let mut sum = Lanes::ZERO;
            for (&coefficient, &column) in effect_coefficients.iter().zip(&block.columns) {
                sum += Lanes::splat(coefficient) * design[column];
            }
            mean[effect] = sum;
        }
    }
}

impl<'a> SiteGroup<'a> {
    #[inline(always)]
    pub fn new(buffer: &mut &'a mut [Lanes], k: usize, cell_count: usize) -> Self {
        Self {
            factor: split_off_front(buffer, k * k),
            mean: split_off_front(buffer, k),
            shift: split_off_front(buffer, k),
            effects: split_off_front(buffer, k),
            residual_effects: split_off_front(buffer, k),
            weighted_residuals: split_off_front(buffer, k),
            odds: split_off_front(buffer, cell_count),
        }
    }

    /// Sets C for a batch of groups.
    #[inline(always)]
    pub(crate) fn factorize_batch(&mut self, batch: &Batch, precision: &[f64]) {
        let k = self.mean.len();
        let information = &batch.information[..k * (k + 1) / 2];
        for row in 0..k {
            let information_row = &information[row * (row + 1) / 2..][..row + 1];
            let (sum, precision) = (
                &mut self.factor[row * k..][..row + 1],
                &precision[row * k..][..row + 1],
            );
            for column in 0..row + 1 {
                sum[column] = information_row[column] + Lanes::splat(precision[column]);
            }
        }
        factorize_cholesky(self.factor, k);
    }

    /// Sets μ and v, which depend on B and T alone.
    #[inline(always)]
    pub(crate) fn compute_mean_and_shift(
        &mut self,
        problem: &SamplingProblem,
        preconditioner: &Preconditioner,
        index: usize,
        coefficients: &[f64],
        precision: &[f64],
    ) {
        compute_prior_mean(problem, index, coefficients, self.mean);
        self.shift
            .copy_from_slice(preconditioner.linear_term.get_group(index));
        add_matrix_product(precision, self.mean, self.shift);
        solve_lower(self.factor, self.shift);
    }

    /// Sets θ, ε and Tε from z (`whitened`). They are zero in lanes where `site_mask` is zero.
    #[inline(always)]
    pub(crate) fn unwhiten(
        &mut self,
        whitened: &[[f64; LANES]],
        site_mask: Lanes,
        precision: &[f64],
    ) {
        for (effect, &whitened) in whitened.iter().enumerate() {
            self.effects[effect] = Lanes(whitened) * site_mask + self.shift[effect];
        }
        solve_transposed(self.factor, self.effects);
        self.compute_residuals(precision);
    }

    /// Sets ε and Tε from θ.
    #[inline(always)]
    pub(crate) fn compute_residuals(&mut self, precision: &[f64]) {
        for effect in 0..self.mean.len() {
            self.residual_effects[effect] = self.effects[effect] - self.mean[effect];
            self.weighted_residuals[effect] = Lanes::ZERO;
        }
        add_matrix_product(precision, self.residual_effects, self.weighted_residuals);
    }

    /// Returns −½ εᵀTε.
    #[inline(always)]
    pub(crate) fn compute_log_prior(&self) -> Lanes {
        compute_dot(self.residual_effects, self.weighted_residuals) * Lanes::splat(-0.5)
    }

    /// Returns −log |C|.
    #[inline(always)]
    pub(crate) fn compute_log_jacobian(&self) -> Lanes {
        /// A logarithm is expensive, and a product of this many factors cannot underflow.
        const FACTORS_PER_LOG: usize = 16;
        let k = self.mean.len();
        let (mut sum, mut product) = (Lanes::ZERO, Lanes::splat(1.0));
        for effect in 0..k {
            product *= self.factor[effect * (k + 1)];
            if (effect + 1) % FACTORS_PER_LOG == 0 || effect + 1 == k {
                sum += product.ln();
                product = Lanes::splat(1.0);
            }
        }
        sum
    }

    /// Writes the log odds to `odds`, for [`Self::exponentiate_odds`].
    #[inline(always)]
    pub(crate) fn set_log_odds(&mut self, problem: &SamplingProblem) {
        for (odds, cell) in self.odds.iter_mut().zip(&problem.cells) {
            let mut sum = Lanes::ZERO;
            for &effect in cell {
                sum += self.effects[effect];
            }
            *odds = sum;
        }
    }

    /// Exponentiates `odds` in place, and returns their sum.
    #[inline(always)]
    pub(crate) fn exponentiate_odds(&mut self) -> Lanes {
        let mut sum = Lanes::splat(1.0);
        self.odds[0] = sum;
        for odds in &mut self.odds[1..] {
            *odds = odds.exp();
            sum += *odds;
        }
        sum
    }

    /// Writes the derivative in θ of the log-likelihood and the effects' prior.
    #[inline(always)]
    pub(crate) fn compute_effect_gradient(
        &mut self,
        problem: &SamplingProblem,
        index: usize,
        gradient: &mut [Lanes],
    ) {
        self.set_log_odds(problem);
        let scale = problem.totals.values[index] / self.exponentiate_odds();
        for (gradient, &weighted_residuals) in gradient.iter_mut().zip(&*self.weighted_residuals) {
            *gradient = Lanes::ZERO - weighted_residuals;
        }
        let counts = problem.counts.get_group(index);
        for ((cell, &odds), &count) in problem.cells.iter().zip(&*self.odds).zip(counts) {
            let residual = count - odds * scale;
            for &effect in cell {
                gradient[effect] += residual;
            }
        }
    }
}
