//! The priors and likelihoods estimated from a subset of the records.

use super::error::FitError;
use super::estimate::Estimate;
use super::records::Records;
use super::site_priors;
use crate::math::log_sum_exp;

/// All the parameters of a scenario. Cross-validation fits one for each fold with the same code.
pub struct FittedModel {
    pub estimate: Estimate,
    pub prior: Vec<f64>,
    /// By site; empty when the records name none.
    pub site_priors: Vec<Vec<f64>>,
}

impl FittedModel {
    pub fn new(records: &Records, rows: &[usize]) -> Result<Self, FitError> {
        let sample = records.sample.select_subset(rows);
        let prior = sample.estimate_prior();
        Ok(Self {
            site_priors: site_priors::estimate_priors(records, rows, &prior)?,
            estimate: Estimate::from_sample(&sample),
            prior,
        })
    }

    pub fn get_prior(&self, site: Option<usize>) -> &[f64] {
        site.map_or(&self.prior, |site| &self.site_priors[site])
    }

    /// Returns the log posterior over diagnoses of each patient in `rows`.
    pub(crate) fn compute_log_posteriors(
        &self,
        records: &Records,
        rows: &[usize],
    ) -> Vec<Vec<f64>> {
        let scores = self
            .estimate
            .compute_log_likelihoods(&records.sample.select_subset(rows));
        let patients = scores.chunks(self.prior.len()).zip(rows);
        let posteriors = patients.map(|(scores, &row)| {
            let prior = self.get_prior(records.get_site(row));
            let joint = scores
                .iter()
                .zip(prior)
                .map(|(score, probability)| score + probability.ln());
            let total = log_sum_exp(joint.clone());
            joint.map(|joint| joint - total).collect()
        });
        posteriors.collect()
    }
}
