//! The likelihood ratios that a scenario's model implies for a first test.

use super::{Scenario, TestKind};
use crate::model::{Outcome, Predictive};

impl Scenario {
    /// Returns every named result of `test`, or for a measurement the medians of the
    /// `diagnosis_count` likeliest diagnoses.
    pub(crate) fn list_typical_results(&self, test: usize, diagnosis_count: usize) -> Vec<Outcome> {
        let model = &self.model;
        match (
            model.compute_predictive(&model.create_evidence(model.prior()), test),
            &self.tests[test].kind,
        ) {
            (Predictive::Measured(densities), TestKind::Measured { decimals, .. }) => {
                let most_likely = model
                    .prior()
                    .rank_diagnoses()
                    .into_iter()
                    .take(diagnosis_count);
                let median =
                    |diagnosis: usize| densities[diagnosis].get_rounded_value_at(0.0, *decimals);
                let mut medians: Vec<f64> = most_likely.map(median).collect();
                medians.sort_by(f64::total_cmp);
                medians.dedup();
                medians.into_iter().map(Outcome::Value).collect()
            }
            (Predictive::Levels(levels), _) => (0..levels[0].len()).map(Outcome::Level).collect(),
            (Predictive::Measured(_), TestKind::Discrete { .. }) => Vec::new(),
        }
    }

    /// Returns the ratio of each diagnosis against all the others, or NaN where neither can give
    /// `outcome`.
    pub(crate) fn compute_likelihood_ratios(&self, test: usize, outcome: Outcome) -> Vec<f64> {
        let (model, prior) = (&self.model, self.model.prior());
        let log_likelihoods =
            model.compute_log_likelihood(&model.create_evidence(prior), test, outcome);
        let max_log = log_likelihoods
            .iter()
            .copied()
            .fold(f64::NEG_INFINITY, f64::max);
        // Only an impossible result may read as a ratio of zero.
        let relative = |&log: &f64| {
            if log.is_finite() {
                (log - max_log).exp().max(1e-100)
            } else {
                0.0
            }
        };
        let likelihood: Vec<f64> = log_likelihoods.iter().map(relative).collect();
        let joint: Vec<f64> = likelihood
            .iter()
            .zip(prior.iter())
            .map(|(l, p)| l * p)
            .collect();
        let others = compute_leave_one_out_sums(&joint)
            .into_iter()
            .zip(compute_leave_one_out_sums(prior));
        let pairs = likelihood.iter().zip(others);
        pairs
            .map(|(likelihood, (joint, other_prior))| likelihood * other_prior / joint)
            .collect()
    }
}

/// Subtracting each term from the total would lose the others when they are small.
fn compute_leave_one_out_sums(terms: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; terms.len()];
    let (mut before, mut after) = (0.0, 0.0);
    for (low, high) in (0..terms.len()).zip((0..terms.len()).rev()) {
        sums[low] += before;
        before += terms[low];
        sums[high] += after;
        after += terms[high];
    }
    sums
}
