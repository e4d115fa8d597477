//! One model of the responses, fitted.

use rand::SeedableRng;
use rayon::prelude::*;
use statrs::function::gamma::ln_gamma;

use super::data::{self, Data};
use super::error::{ConvergenceError, SitesError};
use super::graph::{self, Edge, PreservationFailure, UserGraph};
use super::parameter::{DrawSource, Link, Parameter, ParameterRole, sample_until_converged};
use super::request::{Model, Request};
use super::sampler::{CHAIN_COUNT, Sampler, SamplerRng};
use super::structure::Part;
use crate::progress::Progress;

/// The approximate multiplications in the first round of draws, per chain and trajectory step.
/// Cheap draws beyond convergence reduce the Monte Carlo error of the DIC and the intervals.
const FIRST_ROUND_WORK: usize = 400_000_000;
const FIRST_ROUND_DRAWS: (usize, usize) = (500, 2_000);

#[derive(Clone, Debug)]
pub struct Fit {
    pub model: Model,
    pub dic: f64,
    /// The effective number of parameters.
    pub pd: f64,
    /// Coefficients, then the random effects' sds, then their correlations.
    pub parameters: Vec<Parameter>,
    /// Directed edges to the responses and undirected edges between them, in alphabetical order.
    pub edges: Vec<Edge>,
    /// `None` if the model is preservative.
    pub preservation_failure: Option<PreservationFailure>,
    /// The posterior mean probability of each cell, by site.
    pub compositions: Vec<Vec<f64>>,
    pub(super) shape: Vec<usize>,
}

impl DrawSource for Vec<Sampler<'_>> {
    fn extend(&mut self, draws: usize) -> Vec<Vec<f32>> {
        self.par_iter_mut()
            .for_each(|sampler| sampler.extend_chains(draws));
        self.iter().flat_map(Sampler::collect_draws).collect()
    }

    fn retune(&mut self) -> bool {
        self.par_iter_mut().for_each(Sampler::retune);
        true
    }
}

impl Fit {
    pub(super) fn sample_posterior(
        data: &Data,
        model: Model,
        parts: &[Part],
        given: Option<&UserGraph>,
        request: &Request,
        mut random: SamplerRng,
        progress: &dyn Progress,
    ) -> Result<Self, SitesError> {
        let work: usize = parts
            .iter()
            .map(|part| part.problem.estimate_gradient_cost())
            .sum();
        let default_draws =
            (FIRST_ROUND_WORK / work).clamp(FIRST_ROUND_DRAWS.0, FIRST_ROUND_DRAWS.1);
        // Until sampling starts, this stops warm-up alone from completing the progress total.
        let expected = (CHAIN_COUNT * parts.len() * default_draws) as u64;
        progress.increase_total(expected);
        let seeded: Vec<_> = parts
            .iter()
            .map(|part| (&part.problem, SamplerRng::from_rng(&mut random)))
            .collect();
        let start = |(problem, random)| Sampler::new(problem, random, progress);
        let samplers: Option<Vec<_>> = seeded.into_par_iter().map(start).collect();
        progress.decrease_total(expected);
        let mut samplers = samplers.ok_or_else(|| SitesError::NotConverged {
            model: model.as_str(),
            error: ConvergenceError::Initialisation,
        })?;
        let labels = parts
            .iter()
            .flat_map(|part| part.list_labels(data))
            .collect();
        let mut parameters = sample_until_converged(
            model.as_str(),
            labels,
            &mut samplers,
            default_draws,
            request,
        )?;
        parameters.sort_by_key(|parameter| {
            (
                parameter.role == ParameterRole::Correlation,
                parameter.role == ParameterRole::StandardDeviation,
            )
        });

        let mut compositions = vec![vec![1.0; data.counts.ncols()]; data.sites.len()];
        let (mut mean_deviance, mut pd) = (-2.0 * log_multinomial_coefficients(data), 0.0);
        for (part, sampler) in parts.iter().zip(&samplers) {
            let means = sampler.compute_means();
            mean_deviance -= 2.0 * means.log_likelihood;
            pd += 2.0 * (means.log_likelihood_at_mean - means.log_likelihood);
            for (composition, probabilities) in compositions.iter_mut().zip(&means.probabilities) {
                for (probability, &cell) in composition.iter_mut().zip(&part.margin_cell_indices) {
                    *probability *= probabilities[cell];
                }
            }
        }

        let columns = parts
            .iter()
            .flat_map(|part| &part.problem.blocks)
            .map(|block| block.columns.len());
        let residual_site_count = data.sites.len().saturating_sub(columns.max().unwrap_or(0));
        let mut edges = graph::select_edges(data, &parameters, residual_site_count);
        edges.sort_by_cached_key(Edge::to_string);
        let links: Vec<Link> = match given {
            Some(given) if model == Model::Graph => given.links.clone(),
            _ => edges.iter().map(|edge| edge.link).collect(),
        };
        let connected_sets: Vec<&[usize]> = parts.iter().map(|part| &part.responses[..]).collect();
        Ok(Self {
            model,
            dic: mean_deviance + pd,
            pd,
            parameters,
            preservation_failure: graph::find_preservation_failure(data, &links, &connected_sets),
            edges,
            compositions,
            shape: data.get_shape(),
        })
    }

    /// A site's posterior mean probabilities of one response's levels.
    pub(crate) fn compute_margin(&self, site: usize, response: usize) -> Vec<f64> {
        data::compute_margin(
            &self.shape,
            response,
            self.compositions[site].iter().copied(),
        )
    }

    /// Returns the number of draws in each chain.
    pub fn draws_per_chain(&self) -> usize {
        self.parameters[0].draws.len() / CHAIN_COUNT
    }

    pub(crate) fn min_ess(&self) -> f64 {
        let values = self
            .parameters
            .iter()
            .map(|parameter| parameter.estimate.ess_bulk);
        values.fold(f64::INFINITY, f64::min)
    }

    pub(crate) fn max_rhat(&self) -> f64 {
        let values = self
            .parameters
            .iter()
            .map(|parameter| parameter.estimate.rhat);
        values.fold(0.0, f64::max)
    }
}

fn log_multinomial_coefficients(data: &Data) -> f64 {
    let log_factorial = |count: f64| ln_gamma(count + 1.0);
    let totals: f64 = data
        .counts
        .column_sum()
        .iter()
        .copied()
        .map(log_factorial)
        .sum();
    totals - data.counts.iter().copied().map(log_factorial).sum::<f64>()
}
