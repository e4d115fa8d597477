//! Exact draws of T, then B, given the sites' effects.
//!
//! With few sites the variance of B depends strongly on T, a funnel that no fixed coordinates
//! remove. These conjugate draws traverse it in one transition.

use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

use super::lanes::{Lanes, run_vectorized};
use super::linear_algebra::{compute_dot, factorize_cholesky, solve_lower, solve_transposed};
use super::log_posterior::State;
use super::problem::{COEFFICIENT_PRECISION, SamplingProblem, WISHART_RATE};
use super::random::SamplerRng;
use super::real::Real;
use super::site_group::{compute_prior_mean, split_off_front};

/// The eigenvectors of a block's XᵀX, along which its coefficients are independent.
#[derive(Clone)]
struct Eigenbasis {
    values: Vec<f64>,
    vectors: Vec<f64>,
}

#[derive(Clone)]
pub struct Gibbs {
    eigenbases: Vec<Eigenbasis>,
    /// Σ εεᵀ, then Σ εxᵀ by coefficient, then a buffer for one group's ε.
    sums: Vec<Lanes>,
    scratch: Vec<f64>,
}

impl Gibbs {
    pub fn new(problem: &SamplingProblem) -> Self {
        let cross = |left: usize, right: usize| {
            let groups = (0..problem.count_groups()).map(|index| problem.design.get_group(index));
            groups
                .map(|design| (design[left] * design[right]).sum())
                .sum::<f64>()
        };
        let eigenbases = problem.blocks.iter().map(|block| {
            let (columns, p) = (&block.columns, block.columns.len());
            let eigen =
                DMatrix::from_fn(p, p, |a, b| cross(columns[a], columns[b])).symmetric_eigen();
            Eigenbasis {
                values: eigen
                    .eigenvalues
                    .iter()
                    .map(|value| value.max(0.0))
                    .collect(),
                vectors: eigen.eigenvectors.data.into(),
            }
        });
        let (k, coefficient_count) = (problem.effect_count, problem.coefficients.len());
        Self {
            eigenbases: eigenbases.collect(),
            sums: vec![Lanes::ZERO; k * k + coefficient_count + k],
            scratch: vec![0.0; 2 * k * k + coefficient_count + k],
        }
    }

    #[inline(always)]
    fn accumulate_sums(&mut self, problem: &SamplingProblem, state: &State) {
        let k = problem.effect_count;
        self.sums.fill(Lanes::ZERO);
        let buffer = &mut &mut self.sums[..];
        let (scatter, cross) = (
            split_off_front(buffer, k * k),
            split_off_front(buffer, problem.coefficients.len()),
        );
        let residual_effects = split_off_front(buffer, k);
        for index in 0..problem.count_groups() {
            compute_prior_mean(problem, index, &state.coefficients, residual_effects);
            for (row, &effect) in state.effects.get_group(index).iter().enumerate() {
                residual_effects[row] = effect - residual_effects[row];
                for column in problem.block_ranges[row].start..row + 1 {
                    scatter[row * k + column] += residual_effects[row] * residual_effects[column];
                }
            }
            let design = problem.design.get_group(index);
            for (total, &(effect, column)) in cross.iter_mut().zip(&problem.coefficients) {
                *total += residual_effects[effect] * design[column];
            }
        }
    }

    pub(crate) fn update_state(
        &mut self,
        problem: &SamplingProblem,
        state: &mut State,
        rng: &mut SamplerRng,
    ) {
        run_vectorized(
            #[inline(always)]
            || self.accumulate_sums(problem, state),
        );
        let k = problem.effect_count;
        let (scatter, mut cross) = self.sums.split_at(k * k);
        let mut coefficients = &mut state.coefficients[..];
        for (block, eigenbasis) in problem.blocks.iter().zip(&self.eigenbases) {
            let (first, n, p) = (
                block.effects.start,
                block.effects.len(),
                block.columns.len(),
            );
            let buffer = &mut &mut self.scratch[..];
            let (matrix, precision) = (
                split_off_front(buffer, n * n),
                split_off_front(buffer, n * n),
            );
            let (gradient, vector) = (split_off_front(buffer, n * p), split_off_front(buffer, n));
            let flat_index = |row: usize, column: usize| (first + row) * k + first + column;

            // Factorising the rate in reverse order makes Bartlett's product lower triangular.
            for row in 0..n {
                for column in 0..=row {
                    matrix[row * n + column] =
                        scatter[flat_index(n - 1 - column, n - 1 - row)].sum();
                }
                matrix[row * (n + 1)] += WISHART_RATE;
            }
            factorize_cholesky(matrix, n);
            for column in 0..n {
                sample_bartlett_column((problem.site_count + n + 1) as f64, column, vector, rng);
                vector.reverse();
                solve_transposed(matrix, vector);
                for row in column..n {
                    state.factor[flat_index(row, column)] = vector[n - 1 - row];
                }
            }

            let block_coefficients = split_off_front(&mut coefficients, n * p);
            for (gradient, value) in gradient.iter_mut().zip(&*block_coefficients) {
                *gradient = -COEFFICIENT_PRECISION * value;
            }
            let factor = |row: usize| &state.factor[flat_index(row, 0)..][..n];
            for other in 0..n {
                for row in 0..n {
                    precision[row * n + other] = compute_dot(factor(row), factor(other));
                }
                for column in 0..p {
                    let sum = cross[other * p + column].sum();
                    for row in 0..n {
                        gradient[row * p + column] += precision[row * n + other] * sum;
                    }
                }
            }
            cross = &cross[n * p..];
            for (value, eigenvector) in eigenbasis.values.iter().zip(eigenbasis.vectors.chunks(p)) {
                for (entry, precision) in matrix.iter_mut().zip(&*precision) {
                    *entry = value * precision;
                }
                for row in 0..n {
                    matrix[row * (n + 1)] += COEFFICIENT_PRECISION;
                    vector[row] = compute_dot(eigenvector, &gradient[row * p..]);
                }
                factorize_cholesky(matrix, n);
                solve_lower(matrix, vector);
                for entry in vector.iter_mut() {
                    *entry += rng.sample::<f64, _>(StandardNormal);
                }
                solve_transposed(matrix, vector);
                for (row, change) in block_coefficients.chunks_mut(p).zip(&*vector) {
                    for (coefficient, weight) in row.iter_mut().zip(eigenvector) {
                        *coefficient += change * weight;
                    }
                }
            }
        }
    }
}

/// Samples one `column` of the Cholesky factor of a standard Wishart matrix into `entries`.
pub(crate) fn sample_bartlett_column(
    degrees_of_freedom: f64,
    column: usize,
    entries: &mut [f64],
    rng: &mut SamplerRng,
) {
    entries[..column].fill(0.0);
    entries[column] = sample_chi_squared(degrees_of_freedom - column as f64, rng).sqrt();
    entries[column + 1..].fill_with(|| rng.sample(StandardNormal));
}

pub(crate) fn sample_chi_squared(degrees_of_freedom: f64, rng: &mut SamplerRng) -> f64 {
    rng.sample(ChiSquared::new(degrees_of_freedom).expect("degrees of freedom are positive"))
}
