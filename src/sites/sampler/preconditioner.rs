//! A normal approximation to the posterior, which gives the sampler its coordinates.
//!
//! Each site's log-likelihood is approximated by b·θ − ½ θᵀHθ. The approximation affects only the
//! sampler's efficiency: its draws are from the exact posterior.

use nalgebra::{DMatrix, DVector};

use super::batch::{self, Batch, Curvature};
use super::lanes::SiteMatrix;
use super::linear_algebra::Normal;
use super::precision::{PrecisionMap, WarmUpSample};
use super::problem::{COEFFICIENT_PRECISION, SamplingProblem, WISHART_RATE};

const INITIAL_ITERATIONS: usize = 8;

pub struct Preconditioner {
    /// H, shared within each batch.
    pub batches: Vec<Batch>,
    /// b, for each site.
    pub linear_term: SiteMatrix,
    /// The coefficients' posterior at a typical precision, with the sites' effects integrated out.
    pub coefficients: Normal,
    pub precision: PrecisionMap,
}

/// The point about which a site's log-likelihood is expanded.
struct Expansion {
    probabilities: DVector<f64>,
    log_odds: DVector<f64>,
}

/// A site's H and b.
struct Quadratic {
    information: DMatrix<f64>,
    linear_term: DVector<f64>,
}

impl Preconditioner {
    /// Builds it from the data alone: Newton's method for the effects, and EM for their covariance.
    pub(crate) fn from_data(problem: &SamplingProblem) -> Option<Self> {
        let k = problem.effect_count;
        let mut expansions = compute_initial_expansions(problem);
        let mut precision = DMatrix::identity(k, k);
        for _ in 0..INITIAL_ITERATIONS {
            let quadratics = compute_quadratics(problem, &expansions);
            let curvatures = compute_curvatures(&quadratics, &precision)?;
            let coefficients =
                compute_coefficient_posterior(problem, &quadratics, &curvatures, &precision)?.mean;
            let mut scatter = DMatrix::identity(k, k) * WISHART_RATE;
            for (site, quadratic) in quadratics.iter().enumerate() {
                let (mean, covariance) = (
                    compute_prior_mean(problem, site, &coefficients),
                    &curvatures[site].covariance,
                );
                let residual_effects =
                    covariance * (&quadratic.linear_term - &quadratic.information * &mean);
                scatter += &residual_effects * residual_effects.transpose() + covariance;
                expansions[site]
                    .step_towards(problem.compute_log_odds((mean + residual_effects).as_slice()));
            }
            for block in &problem.blocks {
                let (offset, size) = (block.effects.start, block.effects.len());
                let scatter = scatter.view((offset, offset), (size, size)).into_owned();
                let mean = scatter.cholesky()?.inverse() * (problem.site_count + size + 1) as f64;
                precision
                    .view_mut((offset, offset), (size, size))
                    .copy_from(&mean);
            }
        }
        let reference = precision.cholesky()?.l().transpose().data.into();
        Self::new(
            problem,
            &expansions,
            PrecisionMap::from_reference(problem, reference),
        )
    }

    /// Builds it from the posterior means `effects` and `probabilities`, and the `warm_up_samples`
    /// of T. The mean gradient and curvature approximate a skewed likelihood better than those at
    /// its mode.
    pub(crate) fn from_warm_up(
        problem: &SamplingProblem,
        effects: &SiteMatrix,
        probabilities: &SiteMatrix,
        warm_up_samples: &[WarmUpSample],
    ) -> Option<Self> {
        let expansions = (0..problem.site_count).map(|site| Expansion {
            probabilities: DVector::from_vec(probabilities.get_row(site).collect()),
            log_odds: problem.compute_log_odds(&effects.get_row(site).collect::<Vec<_>>()),
        });
        let expansions: Vec<_> = expansions.collect();
        Self::new(
            problem,
            &expansions,
            PrecisionMap::from_warm_up(problem, warm_up_samples),
        )
    }

    fn new(
        problem: &SamplingProblem,
        expansions: &[Expansion],
        precision: PrecisionMap,
    ) -> Option<Self> {
        let (quadratics, typical) = (
            compute_quadratics(problem, expansions),
            precision.compute_typical_precision(),
        );
        let mut curvatures = compute_curvatures(&quadratics, &typical)?;
        let coefficients =
            compute_coefficient_posterior(problem, &quadratics, &curvatures, &typical)?;
        let batches = batch::partition_into_batches(problem, &typical, &mut curvatures);
        // Under a shared H, b is adjusted to preserve the site's own posterior mean.
        let mut linear_term = SiteMatrix::zeros(problem.site_count, problem.effect_count);
        for (site, (quadratic, curvature)) in quadratics.iter().zip(&curvatures).enumerate() {
            let from_prior = &typical * compute_prior_mean(problem, site, &coefficients.mean);
            let mean = &curvature.covariance * (&quadratic.linear_term + from_prior);
            let change = (&curvature.precision - (&typical + &quadratic.information)) * mean;
            linear_term.set_row(site, (change + &quadratic.linear_term).iter().copied());
        }
        Some(Self {
            batches,
            linear_term,
            coefficients,
            precision,
        })
    }
}

fn compute_prior_mean(
    problem: &SamplingProblem,
    site: usize,
    coefficients: &[f64],
) -> DVector<f64> {
    let design: Vec<f64> = problem.design.get_row(site).collect();
    let mut mean = DVector::zeros(problem.effect_count);
    for (&(effect, column), value) in problem.coefficients.iter().zip(coefficients) {
        mean[effect] += value * design[column];
    }
    mean
}

fn compute_curvatures(
    quadratics: &[Quadratic],
    precision: &DMatrix<f64>,
) -> Option<Vec<Curvature>> {
    let curvature = |quadratic: &Quadratic| {
        let precision = precision + &quadratic.information;
        let covariance = precision.clone().cholesky()?.inverse();
        Some(Curvature {
            precision,
            covariance,
        })
    };
    quadratics.iter().map(curvature).collect()
}

impl Expansion {
    /// Newton's method overshoots where a probability is small, so each cell's increase is bounded.
    fn step_towards(&mut self, log_odds: DVector<f64>) {
        let change = log_odds - &self.log_odds;
        let max_increase = change.max() - change.dot(&self.probabilities);
        self.log_odds += change * (2.0 / max_increase.max(2.0));
        let odds = self.log_odds.add_scalar(-self.log_odds.max()).map(f64::exp);
        self.probabilities = &odds / odds.sum();
    }
}

/// Returns each site's observed proportions, shrunk towards the pooled ones so that none is zero.
fn compute_initial_expansions(problem: &SamplingProblem) -> Vec<Expansion> {
    let cell_count = problem.cells.len();
    let counts = |site| DVector::from_iterator(cell_count, problem.counts.get_row(site));
    let pooled = (0..problem.site_count).fold(DVector::repeat(cell_count, 0.5), |sum, site| {
        sum + counts(site)
    });
    let pseudocounts = &pooled * (cell_count as f64 / pooled.sum());
    let expansion = |site| {
        let counts = counts(site) + &pseudocounts;
        let probabilities = &counts / counts.sum();
        let log_odds = probabilities.map(f64::ln);
        Expansion {
            probabilities,
            log_odds,
        }
    };
    (0..problem.site_count).map(expansion).collect()
}

fn compute_quadratics(problem: &SamplingProblem, expansions: &[Expansion]) -> Vec<Quadratic> {
    let k = problem.effect_count;
    let quadratic = |(site, expansion): (usize, &Expansion)| {
        let total: f64 = problem.totals.get_row(site).sum();
        let centre = expansion.log_odds.dot(&expansion.probabilities);
        let (mut linear_term, mut marginals) = (DVector::zeros(k), DVector::zeros(k));
        let mut information = DMatrix::zeros(k, k);
        for (cell, count) in problem.counts.get_row(site).enumerate() {
            let probability = expansion.probabilities[cell];
            for &effect in &problem.cells[cell] {
                linear_term[effect] +=
                    count + total * probability * (expansion.log_odds[cell] - centre - 1.0);
                marginals[effect] += probability;
                for &other in &problem.cells[cell] {
                    information[(effect, other)] += probability;
                }
            }
        }
        information.ger(-total, &marginals, &marginals, total);
        Quadratic {
            information,
            linear_term,
        }
    };
    expansions.iter().enumerate().map(quadratic).collect()
}

/// Returns the coefficients' approximate posterior given T, with the sites' effects integrated out.
fn compute_coefficient_posterior(
    problem: &SamplingProblem,
    quadratics: &[Quadratic],
    curvatures: &[Curvature],
    precision: &DMatrix<f64>,
) -> Option<Normal> {
    let size = problem.coefficients.len();
    let (mut linear, mut curvature) = (vec![0.0; size], vec![0.0; size * size]);
    for (site, quadratic) in quadratics.iter().enumerate() {
        let shrinkage = precision * &curvatures[site].covariance;
        let (weight, linear_term) = (
            &shrinkage * &quadratic.information,
            &shrinkage * &quadratic.linear_term,
        );
        let design: Vec<f64> = problem.design.get_row(site).collect();
        let active: Vec<_> = (problem.coefficients.iter().enumerate())
            .map(|(index, &(effect, column))| (index, effect, design[column]))
            .filter(|&(.., value)| value != 0.0)
            .collect();
        for (position, &(row, effect, value)) in active.iter().enumerate() {
            linear[row] += value * linear_term[effect];
            let weight = &weight.as_slice()[effect * problem.effect_count..];
            for &(column, other, other_value) in &active[..=position] {
                curvature[row * size + column] += value * other_value * weight[other];
            }
        }
    }
    for diagonal in curvature.iter_mut().step_by(size + 1) {
        *diagonal += COEFFICIENT_PRECISION;
    }
    let normal = Normal::from_canonical(linear, curvature);
    normal
        .mean
        .iter()
        .all(|mean| mean.is_finite())
        .then_some(normal)
}
