//! Warms up and runs the parallel chains of one problem.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::gibbs::Gibbs;
use super::hmc::{Hmc, Target};
use super::lanes::SiteMatrix;
use super::linear_algebra::{compute_dot, invert_transposed};
use super::log_posterior::{LogPosterior, State};
use super::precision::WarmUpSample;
use super::preconditioner::Preconditioner;
use super::problem::SamplingProblem;
use super::random::SamplerRng;
use crate::progress::Progress;

pub(crate) const CHAIN_COUNT: usize = 4;
/// The iterations of each chain between consecutive fits of the preconditioner.
const WARM_UP_WINDOWS: [usize; 3] = [20, 30, 80];
/// The iterations after the last fit, which tune only the step size.
const FINAL_WINDOW: usize = 30;
/// The iterations between updates of `progress`, which all chains share.
const PROGRESS_INTERVAL: usize = 10;

pub struct Sampler<'a> {
    problem: &'a SamplingProblem,
    pub(super) preconditioner: Preconditioner,
    chains: Vec<Chain>,
    progress: &'a dyn Progress,
}

struct Chain {
    state: State,
    hmc: Hmc,
    gibbs: Gibbs,
    rng: SamplerRng,
    statistics: ChainStatistics,
}

/// A chain's sums and draws since the preconditioner last changed.
struct ChainStatistics {
    iteration_count: usize,
    effects: SiteMatrix,
    probabilities: SiteMatrix,
    log_likelihood: f64,
    /// Filled only during warm-up.
    warm_up_samples: Vec<WarmUpSample>,
    /// After warm-up, the draws of each parameter.
    draws: Vec<Vec<f32>>,
}

/// Posterior means. Log-likelihoods exclude the multinomial coefficient.
pub struct PosteriorMeans {
    /// By site, then cell.
    pub probabilities: Vec<Vec<f64>>,
    pub log_likelihood: f64,
    pub log_likelihood_at_mean: f64,
}

impl<'a> Sampler<'a> {
    /// Initialises dispersed chains and warms them up. Returns `None` on numerical failure.
    pub fn new(
        problem: &'a SamplingProblem,
        mut rng: SamplerRng,
        progress: &'a dyn Progress,
    ) -> Option<Self> {
        let preconditioner = Preconditioner::from_data(problem)?;
        let gibbs = Gibbs::new(problem);
        let dimension = LogPosterior::compute_dimension(problem);
        let chain = |_| {
            let mut rng = SamplerRng::from_rng(&mut rng);
            let position: Vec<f64> = (0..dimension).map(|_| rng.sample(StandardNormal)).collect();
            let mut posterior = LogPosterior::new(problem, &preconditioner);
            // A poor approximation can give initial points of negligible density, so they are
            // shrunk.
            let mut log_density_at = |scale: f64| {
                posterior.log_density(&position.iter().map(|x| x * scale).collect::<Vec<_>>())
            };
            let min_log_density = log_density_at(0.0) - dimension as f64 - 10.0;
            [1.0, 0.5, 0.25, 0.0]
                .into_iter()
                .find(|&scale| log_density_at(scale) > min_log_density)?;
            Some(Chain {
                state: posterior.state,
                hmc: Hmc::new(dimension),
                gibbs: gibbs.clone(),
                rng,
                statistics: ChainStatistics::new(problem),
            })
        };
        let chains = (0..CHAIN_COUNT).map(chain).collect::<Option<_>>()?;
        let mut sampler = Self {
            problem,
            preconditioner,
            chains,
            progress,
        };
        sampler.warm_up(1);
        Some(sampler)
    }

    /// Discards all draws, and repeats warm-up with more iterations and longer trajectories.
    pub(crate) fn retune(&mut self) {
        for chain in &mut self.chains {
            chain.hmc.trajectory_length *= 2.0;
        }
        self.warm_up(3);
    }

    fn warm_up(&mut self, length_multiplier: usize) {
        let iteration_count =
            (WARM_UP_WINDOWS.iter().sum::<usize>() + FINAL_WINDOW) * length_multiplier;
        self.progress
            .increase_total((CHAIN_COUNT * iteration_count) as u64);
        self.reset_statistics();
        for iteration_count in WARM_UP_WINDOWS {
            self.run_chains(iteration_count * length_multiplier, true);
            let (effects, probabilities) = self.compute_mean_state();
            let warm_up_samples: Vec<_> = self
                .chains
                .iter_mut()
                .flat_map(|chain| chain.statistics.warm_up_samples.drain(..))
                .collect();
            if let Some(preconditioner) = Preconditioner::from_warm_up(
                self.problem,
                &effects,
                &probabilities,
                &warm_up_samples,
            ) {
                self.preconditioner = preconditioner;
            }
            self.reset_statistics();
        }
        self.run_chains(FINAL_WINDOW * length_multiplier, true);
        self.reset_statistics();
    }

    /// Clears every chain's statistics, and sets its log step size to the mean over chains.
    fn reset_statistics(&mut self) {
        let log_steps = self.chains.iter().map(|chain| chain.hmc.log_step);
        let log_step = log_steps.sum::<f64>() / CHAIN_COUNT as f64;
        for chain in &mut self.chains {
            chain.hmc.log_step = log_step;
            chain.statistics = ChainStatistics::new(self.problem);
        }
    }

    fn run_chains(&mut self, iteration_count: usize, is_warm_up: bool) {
        self.chains.par_iter_mut().for_each(|chain| {
            let mut posterior = LogPosterior::new(self.problem, &self.preconditioner);
            let mut position = vec![0.0; LogPosterior::compute_dimension(self.problem)];
            for iteration in 0..iteration_count {
                let Chain {
                    state,
                    hmc,
                    gibbs,
                    rng,
                    statistics,
                } = chain;
                let initial_log_density = posterior.compute_position(state, &mut position);
                if is_warm_up {
                    statistics
                        .warm_up_samples
                        .push(posterior.evaluate_warm_up_sample(&position));
                }
                let tuning_iteration = is_warm_up.then_some(iteration);
                if hmc.propose_transition(
                    &mut posterior,
                    &mut position,
                    initial_log_density,
                    tuning_iteration,
                    rng,
                ) {
                    std::mem::swap(state, &mut posterior.state);
                }
                gibbs.update_state(self.problem, state, rng);
                statistics.record_state(self.problem, state, is_warm_up);
                if iteration % PROGRESS_INTERVAL == 0 {
                    self.progress
                        .advance(PROGRESS_INTERVAL.min(iteration_count - iteration) as u64);
                }
            }
        });
    }

    /// Samples until each chain has `draw_count` draws.
    pub(crate) fn extend_chains(&mut self, draw_count: usize) {
        let iteration_count = draw_count - self.chains[0].statistics.iteration_count;
        self.progress
            .increase_total((CHAIN_COUNT * iteration_count) as u64);
        self.run_chains(iteration_count, false);
    }

    /// Returns each parameter's draws, concatenated over the chains.
    pub(crate) fn collect_draws(&self) -> impl Iterator<Item = Vec<f32>> {
        (0..self.problem.count_parameters()).map(|parameter| {
            let chains = self
                .chains
                .iter()
                .map(|chain| &chain.statistics.draws[parameter][..]);
            chains.collect::<Vec<_>>().concat()
        })
    }

    fn compute_draw_weight(&self) -> f64 {
        1.0 / (CHAIN_COUNT * self.chains[0].statistics.iteration_count) as f64
    }

    fn compute_mean_state(&self) -> (SiteMatrix, SiteMatrix) {
        let State {
            mut effects,
            mut probabilities,
            ..
        } = State::zeros(self.problem);
        for chain in &self.chains {
            effects.add_scaled(&chain.statistics.effects, self.compute_draw_weight());
            probabilities.add_scaled(&chain.statistics.probabilities, self.compute_draw_weight());
        }
        (effects, probabilities)
    }

    pub(crate) fn compute_means(&self) -> PosteriorMeans {
        let (effects, probabilities) = self.compute_mean_state();
        let log_likelihood_at_mean = |site| {
            let log_odds = self
                .problem
                .compute_log_odds(&effects.get_row(site).collect::<Vec<_>>());
            let normaliser = log_odds.map(f64::exp).sum().ln();
            let counts = self.problem.counts.get_row(site).zip(&log_odds);
            counts
                .map(|(count, log_odds)| count * (log_odds - normaliser))
                .sum::<f64>()
        };
        let totals = self
            .chains
            .iter()
            .map(|chain| chain.statistics.log_likelihood);
        let sites = self.problem.ranks.iter().copied();
        PosteriorMeans {
            probabilities: sites
                .clone()
                .map(|site| probabilities.get_row(site).collect())
                .collect(),
            log_likelihood: totals.sum::<f64>() * self.compute_draw_weight(),
            log_likelihood_at_mean: sites.map(log_likelihood_at_mean).sum(),
        }
    }
}

impl ChainStatistics {
    fn new(problem: &SamplingProblem) -> Self {
        let State {
            effects,
            probabilities,
            ..
        } = State::zeros(problem);
        Self {
            iteration_count: 0,
            effects,
            probabilities,
            log_likelihood: 0.0,
            warm_up_samples: Vec::new(),
            draws: vec![Vec::new(); problem.count_parameters()],
        }
    }

    fn record_state(&mut self, problem: &SamplingProblem, state: &State, is_warm_up: bool) {
        self.iteration_count += 1;
        self.effects.add_scaled(&state.effects, 1.0);
        self.probabilities.add_scaled(&state.probabilities, 1.0);
        self.log_likelihood += state.log_likelihood;
        if is_warm_up {
            return;
        }
        let mut factor = state.factor.clone();
        let k = problem.effect_count;
        for diagonal in factor.iter_mut().step_by(k + 1) {
            *diagonal = diagonal.recip();
        }
        let mut root = vec![0.0; k * k];
        invert_transposed(&factor, k, &mut root);
        let covariance = |a: usize, b: usize| compute_dot(&root[b * k..][b..k], &root[a * k + b..]);
        let standard_deviations: Vec<f64> = (0..k)
            .map(|effect| covariance(effect, effect).sqrt())
            .collect();
        let correlations = problem
            .list_correlated_pairs()
            .map(|(a, b)| covariance(a, b) / (standard_deviations[a] * standard_deviations[b]));
        let values = state
            .coefficients
            .iter()
            .chain(&standard_deviations)
            .copied()
            .chain(correlations);
        for (draws, value) in self.draws.iter_mut().zip(values) {
            draws.push(value as f32);
        }
    }
}
