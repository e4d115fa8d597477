//! Named parameters, and sampling until all of them have converged.

use rayon::prelude::*;

use super::design::Product;
use super::diagnostics::{Estimate, MAX_RHAT, MIN_ESS, Summariser};
use super::error::{ConvergenceError, SitesError};
use super::request::Request;
use super::sampler::CHAIN_COUNT;

const MIN_DRAWS: usize = 20;
/// For one model: 400 MB.
const MAX_STORED_DRAWS: usize = 100_000_000;
/// With a lower ratio of effective to actual draws, a second warm-up is cheaper than continuing.
const MIN_EFFICIENCY: f64 = 0.04;
const MAX_RETUNINGS: usize = 2;

/// Two vertices of the graph, the lower first.
pub type Link = (usize, usize);

#[derive(Clone, Debug, PartialEq)]
pub enum ParameterRole {
    /// Of a column of the design, on the effect of these responses at these levels.
    Coefficient {
        levels: Product,
        column: usize,
    },
    /// The sd of a random effect.
    StandardDeviation,
    Correlation,
    /// Any parameter of the covariate model.
    Covariates,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: String,
    pub role: ParameterRole,
    /// The edges that the parameter implies if it is not zero.
    pub links: Vec<Link>,
}

impl Label {
    pub fn new(name: String, role: ParameterRole) -> Self {
        Self {
            name,
            role,
            links: Vec::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub role: ParameterRole,
    pub estimate: Estimate,
    /// The chains, concatenated.
    pub(crate) draws: Vec<f32>,
    pub(super) links: Vec<Link>,
}

pub trait DrawSource {
    /// Samples until each chain has this many draws, and returns them all, by parameter.
    fn extend(&mut self, draws: usize) -> Vec<Vec<f32>>;

    /// Repeats warm-up and discards the draws, if there is anything to tune. Returns whether it
    /// did.
    fn retune(&mut self) -> bool {
        false
    }
}

/// Samples from `source` until every parameter has converged or the draw limit is reached. The
/// first round has `default_draws` per chain, unless the request overrides it.
pub(crate) fn sample_until_converged(
    model: &'static str,
    labels: Vec<Label>,
    source: &mut impl DrawSource,
    default_draws: usize,
    request: &Request,
) -> Result<Vec<Parameter>, SitesError> {
    let round_to_even = |draws: usize| draws.max(MIN_DRAWS) / 2 * 2;
    let draw_limit = round_to_even(
        request
            .max_draws
            .min(MAX_STORED_DRAWS / (CHAIN_COUNT * labels.len()).max(1)),
    );
    let first = round_to_even(request.initial_draws.unwrap_or(default_draws)).min(draw_limit);
    let (mut length, mut retunings) = (first, 0);
    loop {
        let draws = source.extend(length);
        let summariser = Summariser::new(length);
        let estimates: Vec<Estimate> = draws
            .par_iter()
            .map(|draws| summariser.summarise_draws(draws))
            .collect();
        let factors = estimates.iter().map(compute_draw_factor).enumerate();
        let worst = factors.max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((worst, factor)) = worst.filter(|&(_, factor)| factor >= 1.0) else {
            let parameter = |((Label { name, role, links }, estimate), draws)| Parameter {
                name,
                role,
                estimate,
                draws,
                links,
            };
            return Ok(labels
                .into_iter()
                .zip(estimates)
                .zip(draws)
                .map(parameter)
                .collect());
        };
        let min_ess = estimates
            .iter()
            .map(|estimate| estimate.ess_bulk)
            .fold(f64::INFINITY, f64::min);
        let is_poor = min_ess < MIN_EFFICIENCY * (CHAIN_COUNT * length) as f64;
        if is_poor && retunings < MAX_RETUNINGS && source.retune() {
            (length, retunings) = (first, retunings + 1);
        } else if length < draw_limit {
            length = round_to_even((length as f64 * (1.2 * factor).clamp(1.3, 3.0)) as usize)
                .min(draw_limit);
        } else {
            let (name, Estimate { rhat, ess_bulk, .. }) = (&labels[worst].name, estimates[worst]);
            let error = ConvergenceError::DrawLimit {
                max_draws: draw_limit,
                parameter: name.clone(),
                rhat,
                ess: ess_bulk,
            };
            return Err(SitesError::NotConverged { model, error });
        }
    }
}

/// Returns the approximate factor by which the draw count must grow; under 1 once the parameter has
/// converged.
fn compute_draw_factor(estimate: &Estimate) -> f64 {
    if !(estimate.sd.is_normal() && estimate.rhat.is_finite() && estimate.ess_bulk.is_finite()) {
        return f64::INFINITY;
    }
    (MIN_ESS / estimate.ess_bulk).max((estimate.rhat - 1.0) / (MAX_RHAT - 1.0) + 1e-12)
}
