//! The nearest consistent likelihoods for several one-against-the-rest comparisons.
//!
//! Levenberg-Marquardt minimises the squared errors of the log ratios over each row's logits.

use nalgebra::{DMatrix, DVector};

use super::figures::{Comparison, divide_rates};
use crate::math;

const MAX_ITERATIONS: usize = 100;
const MIN_IMPROVEMENT: f64 = 1e-13;
/// Keeps logarithms finite where a stated rate, ratio or prior is zero.
const MIN_RATE: f64 = 1e-4;
const MIN_PRIOR: f64 = 1e-12;
/// A weak penalty on leaving the starting rows. It fixes what the ratios leave open.
const REGULARIZATION: f64 = 1e-5;

/// Returns each diagnosis's likelihoods. Diagnoses with no comparison share one row.
pub(crate) fn reconcile_comparisons(
    prior: &[f64],
    comparisons: &[(usize, Comparison)],
) -> Vec<Vec<f64>> {
    let find_group = |diagnosis| {
        let index = comparisons
            .iter()
            .position(|(target, _)| *target == diagnosis);
        index.unwrap_or(comparisons.len())
    };
    let groups = Vec::from_iter((0..prior.len()).map(find_group));
    let rows = match comparisons {
        [(_, only)] => vec![only.with_target.clone(), only.without_target.clone()],
        _ => Problem::new(prior, &groups, comparisons).solve(),
    };
    groups
        .into_iter()
        .map(|group| rows[group].clone())
        .collect()
}

/// Returns each result's likelihood ratio for `target` against the others, mixed as in `prior`.
pub(crate) fn compute_ratios(prior: &[f64], rows: &[Vec<f64>], target: usize) -> Vec<f64> {
    let others = || (0..prior.len()).filter(|&other| other != target);
    let weight = |diagnosis: usize| prior[diagnosis].max(MIN_PRIOR);
    let total_weight: f64 = others().map(weight).sum();
    let compute_ratio = |(result, &rate): (usize, &f64)| {
        let joint: f64 = others()
            .map(|other| weight(other) * rows[other][result])
            .sum();
        divide_rates(rate, joint / total_weight)
    };
    rows[target].iter().enumerate().map(compute_ratio).collect()
}

/// A group is a diagnosis with a comparison or, last, all those without. Vectors are by group and
/// then by result.
struct Problem {
    group_priors: Vec<f64>,
    result_count: usize,
    stated_log_ratios: Vec<f64>,
    initial_logits: DVector<f64>,
}

impl Problem {
    fn new(prior: &[f64], groups: &[usize], comparisons: &[(usize, Comparison)]) -> Self {
        let mut group_priors = vec![0.0; prior.len().min(comparisons.len() + 1)];
        for (&group, probability) in groups.iter().zip(prior) {
            group_priors[group] += probability.max(MIN_PRIOR);
        }
        let comparisons = || comparisons.iter().map(|(_, comparison)| comparison);
        let result_count = comparisons().next().map_or(0, |first| first.ratios.len());
        let average_rest = |result: usize| {
            let total: f64 = comparisons().map(|each| each.without_target[result]).sum();
            total / comparisons().len() as f64
        };
        let rates = comparisons().flat_map(|each| each.with_target.iter().copied());
        let logits = rates
            .chain((0..result_count).map(average_rest))
            .map(|rate| rate.max(MIN_RATE).ln());
        let ratios = comparisons().flat_map(|each| &each.ratios);
        Self {
            initial_logits: DVector::from_iterator(group_priors.len() * result_count, logits),
            stated_log_ratios: ratios
                .map(|ratio| ratio.clamp(MIN_RATE, 1.0 / MIN_RATE).ln())
                .collect(),
            group_priors,
            result_count,
        }
    }

    fn compute_rows(&self, logits: &DVector<f64>) -> Vec<Vec<f64>> {
        let softmax = |logits: &[f64]| {
            let total = math::log_sum_exp(logits.iter().copied());
            logits.iter().map(|logit| (logit - total).exp()).collect()
        };
        logits
            .as_slice()
            .chunks(self.result_count)
            .map(softmax)
            .collect()
    }

    fn compute_residuals(&self, rows: &[Vec<f64>]) -> DVector<f64> {
        let ratios =
            (0..rows.len()).flat_map(|group| compute_ratios(&self.group_priors, rows, group));
        let residuals = ratios
            .zip(&self.stated_log_ratios)
            .map(|(ratio, stated)| ratio.ln() - stated);
        DVector::from_iterator(self.stated_log_ratios.len(), residuals)
    }

    fn compute_cost(&self, logits: &DVector<f64>) -> f64 {
        self.compute_residuals(&self.compute_rows(logits))
            .norm_squared()
            + REGULARIZATION * (logits - &self.initial_logits).norm_squared()
    }

    fn compute_jacobian(&self, rows: &[Vec<f64>]) -> DMatrix<f64> {
        let width = self.result_count;
        let mut jacobian = DMatrix::zeros(self.stated_log_ratios.len(), rows.len() * width);
        for residual in 0..jacobian.nrows() {
            let (target, result) = (residual / width, residual % width);
            let joint = |group: usize| self.group_priors[group] * rows[group][result];
            let rest: f64 = (0..rows.len())
                .filter(|&group| group != target)
                .map(joint)
                .sum();
            for (group, row) in rows.iter().enumerate() {
                let factor = if group == target {
                    1.0
                } else {
                    -joint(group) / rest
                };
                for (level, rate) in row.iter().enumerate() {
                    jacobian[(residual, group * width + level)] =
                        factor * (f64::from(level == result) - rate);
                }
            }
        }
        jacobian
    }

    fn compute_step(&self, logits: &DVector<f64>, damping: f64) -> Option<DVector<f64>> {
        let rows = self.compute_rows(logits);
        let jacobian = self.compute_jacobian(&rows);
        let gradient = jacobian.tr_mul(&self.compute_residuals(&rows))
            + (logits - &self.initial_logits) * REGULARIZATION;
        let mut normal_matrix = jacobian.tr_mul(&jacobian);
        for index in 0..logits.len() {
            normal_matrix[(index, index)] += REGULARIZATION + damping;
        }
        Some(normal_matrix.cholesky()?.solve(&gradient))
    }

    fn solve(&self) -> Vec<Vec<f64>> {
        let mut logits = self.initial_logits.clone();
        let (mut cost, mut damping) = (self.compute_cost(&logits), 0.1);
        for _ in 0..MAX_ITERATIONS {
            let Some(step) = self.compute_step(&logits, damping) else {
                break;
            };
            let candidate = &logits - step;
            let candidate_cost = self.compute_cost(&candidate);
            if (cost - candidate_cost).abs() < MIN_IMPROVEMENT {
                break;
            }
            if candidate_cost < cost {
                (logits, cost, damping) = (candidate, candidate_cost, damping / 4.0);
            } else {
                damping *= 8.0;
            }
        }
        self.compute_rows(&logits)
    }
}
