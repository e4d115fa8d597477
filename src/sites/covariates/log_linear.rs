//! The log-linear model (λ) of how many sites have each combination of the categorical covariates.

use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::error::CovariateModelError;
use super::parameters::{group_draws_by_parameter, list_pairwise_links};
use crate::math::normalize_weights;
use crate::progress::Progress;
use crate::sites::design::{CovariateValues, Design, Product};
use crate::sites::parameter::{DrawSource, Label, ParameterRole};
use crate::sites::sampler::hmc::{Hmc, Target};
use crate::sites::sampler::linear_algebra::{Normal, compute_dot};
use crate::sites::sampler::problem::COEFFICIENT_PRECISION;
use crate::sites::sampler::{CHAIN_COUNT, SamplerRng};
use crate::sites::structure::{list_complete_sets, list_effects, list_effects_by_cell};

const MAX_CELLS: usize = 20_000;
const MAX_EFFECTS: usize = 1_000;
/// A larger table has terms of one and two covariates only.
const MAX_SATURATED_CELLS: usize = 256;
const MAX_NEWTON_STEPS: usize = 25;
const WARM_UP_ITERATIONS: usize = 150;

pub struct LogLinear {
    effects: Vec<Product>,
    /// The effects that apply to each cell.
    cells: Vec<Vec<usize>>,
    counts: Vec<f64>,
    site_count: f64,
}

impl LogLinear {
    pub fn new(
        design: &Design,
        is_adjacent: impl Fn(usize, usize) -> bool,
    ) -> Result<Option<Self>, CovariateModelError> {
        let levels = design.covariates.iter().map(|covariate| {
            covariate
                .as_factor()
                .map_or(1, |factor| factor.levels.len())
        });
        let shape: Vec<usize> = levels.collect();
        let cell_count = shape.iter().fold(1_usize, |cell_count, &levels| {
            cell_count.saturating_mul(levels)
        });
        if cell_count == 1 {
            return Ok(None);
        } else if cell_count > MAX_CELLS {
            return Err(CovariateModelError::TooManyCells { limit: MAX_CELLS });
        }
        let categorical: Vec<usize> = (0..shape.len()).filter(|&index| shape[index] > 1).collect();
        let max_order = if cell_count <= MAX_SATURATED_CELLS {
            categorical.len()
        } else {
            2
        };
        let terms = list_complete_sets(&categorical, max_order, is_adjacent);
        let effects: Vec<Product> = terms
            .iter()
            .flat_map(|term| list_effects(term, &shape))
            .collect();
        if effects.len() > MAX_EFFECTS {
            return Err(CovariateModelError::TooManyEffects {
                count: effects.len(),
                limit: MAX_EFFECTS,
            });
        }
        let mut site_cells = vec![0; design.site_count];
        for (covariate, levels) in design.covariates.iter().zip(&shape) {
            if let CovariateValues::Categorical { codes, .. } = &covariate.values {
                site_cells
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(cell, code)| *cell = *cell * levels + code);
            }
        }
        let mut counts = vec![0.0; cell_count];
        site_cells.iter().for_each(|&cell| counts[cell] += 1.0);
        let cells = list_effects_by_cell(&shape, &effects);
        Ok(Some(Self {
            effects,
            cells,
            counts,
            site_count: design.site_count as f64,
        }))
    }

    pub(crate) fn list_labels(&self, design: &Design) -> Vec<Label> {
        let label = |effect: &Product| Label {
            name: format!("lambda({})", design.format_product(effect)),
            role: ParameterRole::Covariates,
            links: list_pairwise_links(effect.iter().map(|&(covariate, _)| covariate)),
        };
        self.effects.iter().map(label).collect()
    }

    /// Returns the log density at `lambda`, and writes each cell's probability to `probabilities`.
    fn compute_log_density(&self, lambda: &[f64], probabilities: &mut [f64]) -> f64 {
        for (probability, cell) in probabilities.iter_mut().zip(&self.cells) {
            *probability = cell.iter().map(|&effect| lambda[effect]).sum();
        }
        let weighted_log_odds = compute_dot(probabilities, &self.counts);
        probabilities
            .iter_mut()
            .for_each(|probability| *probability = probability.exp());
        let normaliser = normalize_weights(probabilities);
        weighted_log_odds
            - self.site_count * normaliser.ln()
            - 0.5 * COEFFICIENT_PRECISION * compute_dot(lambda, lambda)
    }

    fn compute_gradient(&self, lambda: &[f64], probabilities: &[f64], gradient: &mut [f64]) {
        for (gradient, value) in gradient.iter_mut().zip(lambda) {
            *gradient = -COEFFICIENT_PRECISION * value;
        }
        for ((cell, count), probability) in self.cells.iter().zip(&self.counts).zip(probabilities) {
            cell.iter()
                .for_each(|&effect| gradient[effect] += count - self.site_count * probability);
        }
    }

    fn compute_curvature(&self, probabilities: &[f64]) -> Vec<f64> {
        let n = self.effects.len();
        let (mut curvature, mut marginals) = (vec![0.0; n * n], vec![0.0; n]);
        for (cell, probability) in self.cells.iter().zip(probabilities) {
            for &effect in cell {
                marginals[effect] += probability;
                cell.iter().for_each(|&other| {
                    curvature[effect * n + other] += self.site_count * probability
                });
            }
        }
        for (effect, row) in curvature.chunks_mut(n).enumerate() {
            row.iter_mut()
                .zip(&marginals)
                .for_each(|(entry, other)| *entry -= self.site_count * marginals[effect] * other);
            row[effect] += COEFFICIENT_PRECISION;
        }
        curvature
    }

    /// Returns the normal approximation at the mode, found by Newton's method with a bounded step.
    fn compute_laplace_approximation(&self) -> Normal {
        let (mut lambda, mut probabilities) =
            (vec![0.0; self.effects.len()], vec![0.0; self.cells.len()]);
        for _ in 0..MAX_NEWTON_STEPS {
            let mut gradient = vec![0.0; lambda.len()];
            self.compute_log_density(&lambda, &mut probabilities);
            self.compute_gradient(&lambda, &probabilities, &mut gradient);
            let step =
                Normal::from_canonical(gradient, self.compute_curvature(&probabilities)).mean;
            let changes = self
                .cells
                .iter()
                .map(|cell| cell.iter().map(|&effect| step[effect]).sum::<f64>().abs());
            let max_change = changes.fold(0.0, f64::max);
            lambda
                .iter_mut()
                .zip(step)
                .for_each(|(value, step)| *value += step / (0.5 * max_change).max(1.0));
            if max_change < 0.01 {
                break;
            }
        }
        Normal::new(lambda, self.compute_curvature(&probabilities))
    }

    pub(crate) fn create_chains<'a>(
        &'a self,
        rng: &mut SamplerRng,
        progress: &'a dyn Progress,
    ) -> Vec<Chain<'a>> {
        let (n, approximation) = (self.effects.len(), self.compute_laplace_approximation());
        let chain = |_| Chain {
            target: WhitenedTarget {
                model: self,
                approximation: approximation.clone(),
                lambda: vec![0.0; n],
                probabilities: vec![0.0; self.cells.len()],
            },
            position: (0..n).map(|_| rng.random_range(-0.5..0.5)).collect(),
            hmc: Hmc::new(n),
            rng: SamplerRng::from_rng(rng),
            iteration_count: 0,
            draws: Vec::new(),
            progress,
        };
        (0..CHAIN_COUNT).map(chain).collect()
    }
}

struct WhitenedTarget<'a> {
    model: &'a LogLinear,
    approximation: Normal,
    lambda: Vec<f64>,
    probabilities: Vec<f64>,
}

impl Target for WhitenedTarget<'_> {
    fn log_density(&mut self, position: &[f64]) -> f64 {
        self.lambda.copy_from_slice(position);
        self.approximation.unwhiten(&mut self.lambda);
        self.model
            .compute_log_density(&self.lambda, &mut self.probabilities)
    }

    fn gradient(&mut self, position: &[f64], gradient: &mut [f64]) {
        self.log_density(position);
        self.model
            .compute_gradient(&self.lambda, &self.probabilities, gradient);
        self.approximation.whiten_gradient(gradient);
    }
}

pub struct Chain<'a> {
    target: WhitenedTarget<'a>,
    position: Vec<f64>,
    hmc: Hmc,
    rng: SamplerRng,
    iteration_count: usize,
    draws: Vec<f32>,
    progress: &'a dyn Progress,
}

impl Chain<'_> {
    fn run_until(&mut self, iteration_count: usize) {
        self.progress
            .increase_total((iteration_count - self.iteration_count) as u64);
        let mut log_density = self.target.log_density(&self.position);
        for iteration in
            std::mem::replace(&mut self.iteration_count, iteration_count)..iteration_count
        {
            let (mut proposal, tuning_iteration) = (
                self.position.clone(),
                (iteration < WARM_UP_ITERATIONS).then_some(iteration),
            );
            if self.hmc.propose_transition(
                &mut self.target,
                &mut proposal,
                log_density,
                tuning_iteration,
                &mut self.rng,
            ) {
                self.position = proposal;
            }
            log_density = self.target.log_density(&self.position);
            if tuning_iteration.is_none() {
                self.draws
                    .extend(self.target.lambda.iter().map(|&value| value as f32));
            }
            self.progress.advance(1);
        }
    }
}

impl DrawSource for Vec<Chain<'_>> {
    fn extend(&mut self, draw_count: usize) -> Vec<Vec<f32>> {
        self.par_iter_mut()
            .for_each(|chain| chain.run_until(WARM_UP_ITERATIONS + draw_count));
        let chains: Vec<&[f32]> = self.iter().map(|chain| &chain.draws[..]).collect();
        group_draws_by_parameter(&chains, self[0].position.len())
    }

    fn retune(&mut self) -> bool {
        for chain in self {
            chain.hmc.trajectory_length *= 2.0;
            chain.iteration_count = 0;
            chain.draws.clear();
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::SilentProgress;
    use crate::sites::sampler::hmc::compute_gradient_error;

    #[test]
    fn gradient_matches_finite_differences() {
        let shape = [2, 3];
        let effects: Vec<Product> = [&[0][..], &[1], &[0, 1]]
            .iter()
            .flat_map(|term| list_effects(term, &shape))
            .collect();
        let cells = list_effects_by_cell(&shape, &effects);
        let model = LogLinear {
            effects,
            cells,
            counts: vec![5.0, 0.0, 2.0, 9.0, 1.0, 3.0],
            site_count: 20.0,
        };

        let chain = &mut model.create_chains(&mut SamplerRng::seed_from_u64(1), &SilentProgress)[0];
        assert!(compute_gradient_error(&mut chain.target, &chain.position) < 1e-7);
    }
}
