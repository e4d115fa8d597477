//! Measurements that are jointly normal or Student t under each diagnosis.

use rand::Rng;

use super::density::Density;
use super::outcome::{Finding, Outcome, list_unobserved_members};

/// The minimum fraction of a member's variance that the other members must leave unexplained.
const MIN_RESIDUAL_VARIANCE: f64 = 1e-10;

/// Correlated measurements. An independent measurement is a panel of one member.
pub struct Panel {
    pub members: Vec<PanelMember>,
    /// A row-major matrix for each diagnosis. Empty if the panel has one member.
    pub correlations: Vec<Vec<f64>>,
}

pub struct PanelMember {
    pub test: usize,
    pub decimals: usize,
    /// One for each diagnosis. Under a diagnosis, all members have the same degrees of freedom.
    pub densities: Vec<Density>,
}

/// Returns whether the symmetric `matrix` of order `size` is positive definite, with every squared
/// Cholesky pivot above `MIN_RESIDUAL_VARIANCE`.
pub(crate) fn is_positive_definite(matrix: &[f64], size: usize) -> bool {
    let cholesky = nalgebra::DMatrix::from_row_slice(size, size, matrix).cholesky();
    cholesky.is_some_and(|factor| factor.l_dirty().diagonal().min().powi(2) > MIN_RESIDUAL_VARIANCE)
}

/// A panel's distribution under one diagnosis. Each observation adds a column to its Cholesky
/// factor.
struct ConditionalDistribution<'a> {
    panel: &'a Panel,
    diagnosis: usize,
    columns: Vec<f64>,
    /// Each member's mean and variance, in units of its own scale.
    moments: Vec<(f64, f64)>,
    observed_count: f64,
    /// The squared Mahalanobis distance of the results so far.
    squared_distance: f64,
}

impl<'a> ConditionalDistribution<'a> {
    fn new(panel: &'a Panel, diagnosis: usize) -> Self {
        Self {
            panel,
            diagnosis,
            columns: Vec::new(),
            moments: vec![(0.0, 1.0); panel.members.len()],
            observed_count: 0.0,
            squared_distance: 0.0,
        }
    }

    /// Returns the conditional density of `member`, following Ding (2016), "On the conditional
    /// distribution of the multivariate t distribution".
    fn compute_density(&self, member: usize) -> Density {
        let marginal = self.panel.members[member].densities[self.diagnosis];
        let (mean, variance) = self.moments[member];
        let inflation =
            (1.0 + self.squared_distance / marginal.df) / (1.0 + self.observed_count / marginal.df);
        Density {
            axis: marginal.axis,
            location: marginal.location + marginal.scale * mean,
            scale: marginal.scale * (variance * inflation).sqrt(),
            df: marginal.df + self.observed_count,
        }
    }

    /// Conditions on `value` for `member`, and returns its log likelihood.
    fn observe_value(&mut self, member: usize, value: f64) -> f64 {
        let log_likelihood = self.compute_density(member).log_pdf(value);
        let Some(correlation) = self.panel.correlations.get(self.diagnosis) else {
            return log_likelihood;
        };
        if log_likelihood == f64::NEG_INFINITY {
            return log_likelihood;
        }
        let size = self.moments.len();
        let marginal = self.panel.members[member].densities[self.diagnosis];
        let (mean, variance) = self.moments[member];
        let standard_deviation = variance.sqrt();
        let z = ((marginal.axis.transform_value(value) - marginal.location) / marginal.scale
            - mean)
            / standard_deviation;
        let offset = self.columns.len();
        self.columns.extend(&correlation[member * size..][..size]);
        let (earlier, column) = self.columns.split_at_mut(offset);
        for earlier in earlier.chunks_exact(size) {
            for (cell, loading) in column.iter_mut().zip(earlier) {
                *cell -= loading * earlier[member];
            }
        }
        for (loading, (mean, variance)) in column.iter_mut().zip(&mut self.moments) {
            *loading /= standard_deviation;
            *mean += *loading * z;
            *variance = (*variance - *loading * *loading).max(1e-3 * MIN_RESIDUAL_VARIANCE);
        }
        self.observed_count += 1.0;
        self.squared_distance += z * z;
        log_likelihood
    }
}

impl Panel {
    fn condition_diagnosis(
        &self,
        diagnosis: usize,
        findings: &[Finding],
    ) -> (ConditionalDistribution<'_>, f64) {
        let mut conditional = ConditionalDistribution::new(self, diagnosis);
        let observe = |finding: &Finding| match finding.outcome {
            Outcome::Value(value) => conditional.observe_value(finding.member, value),
            Outcome::Level(_) => f64::NEG_INFINITY,
        };
        let log_likelihood = findings.iter().map(observe).sum();
        (conditional, log_likelihood)
    }

    /// Returns the log likelihood of `findings` under each diagnosis, and the conditional densities
    /// by member and then diagnosis. An observed member keeps its marginal densities.
    pub(super) fn condition_on_findings(&self, findings: &[Finding]) -> (Vec<f64>, Vec<Density>) {
        let diagnosis_count = self.members[0].densities.len();
        let mut densities = Vec::with_capacity(diagnosis_count * self.members.len());
        for member in &self.members {
            densities.extend_from_slice(&member.densities);
        }
        let condition = |diagnosis| {
            let (conditional, log_likelihood) = self.condition_diagnosis(diagnosis, findings);
            for member in list_unobserved_members(self.members.len(), findings) {
                densities[member * diagnosis_count + diagnosis] =
                    conditional.compute_density(member);
            }
            log_likelihood
        };
        ((0..diagnosis_count).map(condition).collect(), densities)
    }

    pub(super) fn is_possible(&self, diagnosis: usize, findings: &[Finding]) -> bool {
        self.condition_diagnosis(diagnosis, findings).1 > f64::NEG_INFINITY
    }

    /// Samples the members that have no finding into `results`.
    pub(super) fn sample_results(
        &self,
        diagnosis: usize,
        findings: &[Finding],
        results: &mut [Outcome],
        rng: &mut impl Rng,
    ) {
        let (mut conditional, _) = self.condition_diagnosis(diagnosis, findings);
        for index in list_unobserved_members(self.members.len(), findings) {
            let member = &self.members[index];
            let value = conditional
                .compute_density(index)
                .sample_value(member.decimals, rng);
            conditional.observe_value(index, value);
            results[member.test] = Outcome::Value(value);
        }
    }
}
