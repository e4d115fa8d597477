//! Student t predictive distributions for panels of measurements.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};

use super::hyperparameters::{Hyperparameter, Hyperparameters};
use super::moments::{ClassMoments, Moments};
use super::sample::Sample;
use super::scale::Member;

/// Keeps the variance of the t distribution finite and moderate.
const MIN_DF: f64 = 3.0;

pub struct StudentT {
    pub location: DVector<f64>,
    pub scale: DVector<f64>,
    pub correlation: DMatrix<f64>,
    pub df: f64,
}

pub struct Panel {
    pub members: Vec<Member>,
    /// By diagnosis.
    pub given: Vec<StudentT>,
}

/// Statistics pooled over the diagnoses.
struct Pooled {
    covariance: DMatrix<f64>,
    degrees_of_freedom: f64,
    /// The mean of the diagnoses' means, and their variance about it.
    grand_mean: DVector<f64>,
    between_variance: DVector<f64>,
}

impl Pooled {
    fn new(classes: &[ClassMoments]) -> Self {
        let sum = |part: fn(&ClassMoments) -> &DMatrix<f64>| {
            let first = part(&classes[0]).clone();
            classes[1..]
                .iter()
                .fold(first, |sum, class| sum + part(class))
        };
        let degrees_of_freedom = sum(|class| &class.degrees_of_freedom);
        let mut covariance =
            sum(|class| &class.scatter).zip_map(&degrees_of_freedom, |s, f| s / f.max(1.0));
        let mut grand_mean = DVector::zeros(degrees_of_freedom.nrows());
        let mut between_variance = grand_mean.clone();
        for index in 0..grand_mean.len() {
            let observed = classes.iter().filter(|class| class.counts[index] > 0.0);
            let count = observed.clone().count().max(1) as f64;
            grand_mean[index] = observed
                .clone()
                .map(|class| class.means[index])
                .sum::<f64>()
                / count;
            let squares = observed.map(|class| (class.means[index] - grand_mean[index]).powi(2));
            between_variance[index] = squares.sum::<f64>() / (count - 1.0).max(1.0);
            // One pseudo-observation keeps the variance positive when the few observed values are
            // equal.
            let diagonal_df = degrees_of_freedom[(index, index)];
            let pseudo_variance = between_variance[index] / (diagonal_df + 1.0).powi(2);
            covariance[(index, index)] += pseudo_variance;
        }
        Self {
            covariance,
            degrees_of_freedom: degrees_of_freedom.diagonal().mean(),
            grand_mean,
            between_variance,
        }
    }

    /// Returns an entry of a diagnosis's covariance, shrunk towards the pooled one by
    /// `pseudo_count`.
    fn shrink_covariance(
        &self,
        class: &ClassMoments,
        index: (usize, usize),
        pseudo_count: f64,
    ) -> f64 {
        let rounding_variance = if index.0 == index.1 {
            class.rounding_variance[index.0]
        } else {
            0.0
        };
        (class.scatter[index] + pseudo_count * self.covariance[index])
            / (class.degrees_of_freedom[index] + pseudo_count)
            + rounding_variance
    }
}

impl Panel {
    pub fn new(moments: &Moments, hyperparameters: &Hyperparameters) -> Self {
        let pooled = Pooled::new(&moments.classes);
        let classes = moments.classes.iter();
        Self {
            members: moments.members.clone(),
            given: classes
                .map(|class| StudentT::new(class, &pooled, hyperparameters))
                .collect(),
        }
    }

    /// Adds each patient's log density under each diagnosis.
    pub(crate) fn add_log_densities(&self, batches: &[Batch], scores: &mut [f64]) {
        for batch in batches {
            for (diagnosis, density) in self.given.iter().enumerate() {
                for (&(row, log_jacobian), value) in batch.rows.iter().zip(density.log_pdf(batch)) {
                    scores[row * self.given.len() + diagnosis] += value + log_jacobian;
                }
            }
        }
    }
}

impl StudentT {
    fn new(class: &ClassMoments, pooled: &Pooled, hyperparameters: &Hyperparameters) -> Self {
        let (pseudo_count, max_df) = (
            hyperparameters[Hyperparameter::VariancePooling],
            hyperparameters[Hyperparameter::MaxDegreesOfFreedom],
        );
        let mut location = pooled.grand_mean.clone();
        let mut scale = DVector::zeros(location.len());
        for index in 0..location.len() {
            let variance = pooled.shrink_covariance(class, (index, index), pseudo_count);
            let between_variance = pooled.between_variance[index];
            let mut mean_variance = between_variance;
            if class.counts[index] > 0.0 {
                mean_variance = variance / class.counts[index];
                let weight = between_variance
                    / (between_variance
                        + hyperparameters[Hyperparameter::MeanShrinkage] * mean_variance)
                        .max(f64::MIN_POSITIVE);
                location[index] += weight * (class.means[index] - pooled.grand_mean[index]);
            }
            // Heavy tails account for part of the variance.
            scale[index] = ((variance + mean_variance)
                * hyperparameters[Hyperparameter::VarianceInflation]
                * (1.0 - 1.2 / max_df))
                .sqrt();
        }
        let degrees_of_freedom = class.degrees_of_freedom.diagonal().mean()
            + pseudo_count.min(pooled.degrees_of_freedom);
        Self {
            location,
            scale,
            correlation: estimate_correlation(class, pooled, hyperparameters),
            df: (max_df * degrees_of_freedom / (max_df + degrees_of_freedom)).max(MIN_DF),
        }
    }

    /// For each patient, the log density of the measurements that the batch has.
    fn log_pdf(&self, batch: &Batch) -> Vec<f64> {
        let (observed, size) = (&batch.observed, batch.observed.len());
        let part = DMatrix::from_fn(size, size, |a, b| {
            self.correlation[(observed[a], observed[b])]
        });
        let factor = part
            .cholesky()
            .expect("shrinkage keeps it positive definite")
            .unpack();
        let mut standard = batch.values.clone();
        for (mut column, &index) in standard.column_iter_mut().zip(observed) {
            column.apply(|value| *value = (*value - self.location[index]) / self.scale[index]);
        }
        // Forward substitution, on all the patients at once.
        let patient_count = batch.rows.len();
        let mut distances = vec![0.0; patient_count];
        let mut log_volume = 0.0;
        for index in 0..size {
            let (solved, rest) = standard.as_mut_slice().split_at_mut(index * patient_count);
            let current = &mut rest[..patient_count];
            for (before, earlier) in solved.chunks_exact(patient_count).enumerate() {
                let weight = factor[(index, before)];
                current
                    .iter_mut()
                    .zip(earlier)
                    .for_each(|(z, e)| *z -= weight * e);
            }
            let pivot = factor[(index, index)];
            for (z, distance) in current.iter_mut().zip(&mut distances) {
                *z /= pivot;
                *distance += *z * *z;
            }
            log_volume += (pivot * self.scale[observed[index]]).ln();
        }
        let (df, size) = (self.df, size as f64);
        let power = (df + size) / 2.0;
        let gammas = libm::lgamma(power) - libm::lgamma(df / 2.0);
        let peak = gammas - size / 2.0 * (df * PI).ln() - log_volume;
        let density = |distance: f64| peak - power * (1.0 + distance / df).ln();
        distances.into_iter().map(density).collect()
    }
}

fn estimate_correlation(
    class: &ClassMoments,
    pooled: &Pooled,
    hyperparameters: &Hyperparameters,
) -> DMatrix<f64> {
    let (size, pseudo_count) = (
        class.counts.len(),
        hyperparameters[Hyperparameter::CorrelationPooling],
    );
    let mut matrix = DMatrix::from_fn(size, size, |a, b| {
        pooled.shrink_covariance(class, (a, b), pseudo_count)
    });
    scale_to_unit_diagonal(&mut matrix);
    // Pairwise estimates from different patients may not be positive definite.
    if size > 1 && matrix.clone().cholesky().is_none() {
        let mut spectrum = matrix.symmetric_eigen();
        spectrum.eigenvalues.apply(|value| *value = value.abs());
        matrix = spectrum.recompose();
        scale_to_unit_diagonal(&mut matrix);
    }
    matrix *= 1.0 - hyperparameters[Hyperparameter::CorrelationShrinkage];
    matrix.fill_diagonal(1.0);
    matrix.fill_upper_triangle_with_lower_triangle();
    matrix
}

pub(crate) fn scale_to_unit_diagonal(matrix: &mut DMatrix<f64>) {
    let standard_deviations = matrix
        .diagonal()
        .map(|variance| variance.sqrt().max(1e-100));
    *matrix = matrix
        .map_with_location(|a, b, entry| entry / (standard_deviations[a] * standard_deviations[b]));
}

/// Patients with the same missingness pattern in a panel.
pub struct Batch {
    /// The indices of the observed panel members.
    observed: Vec<usize>,
    /// Each patient's row, and the log Jacobian that converts their density to the plain scale.
    rows: Vec<(usize, f64)>,
    /// A row for each patient, on the measurements' scales.
    values: DMatrix<f64>,
}

pub(crate) fn group_by_missingness(sample: &Sample, members: &[Member]) -> Vec<Batch> {
    let value = |row: usize, index: usize| {
        members[index]
            .1
            .transform_value(sample.get_values(members[index].0).0[row]?)
    };
    // A panel has at most 64 members, so a pattern fits in a word.
    let mut patterns = BTreeMap::<u64, (Vec<_>, Vec<_>)>::new();
    let mut scaled = Vec::new();
    for row in 0..sample.len() {
        let (mut pattern, mut log_jacobian) = (0, 0.0);
        for (index, value) in
            (0..members.len()).filter_map(|index| Some((index, value(row, index)?)))
        {
            pattern |= 1 << index;
            log_jacobian += members[index].1.log_jacobian(value);
            scaled.push(value);
        }
        let (rows, values) = patterns.entry(pattern).or_default();
        rows.push((row, log_jacobian));
        values.append(&mut scaled);
    }
    patterns.remove(&0);
    let batches = patterns.into_iter().map(|(pattern, (rows, values))| {
        let observed: Vec<usize> = (0..members.len())
            .filter(|index| pattern >> index & 1 == 1)
            .collect();
        let values = DMatrix::from_row_slice(rows.len(), observed.len(), &values);
        Batch {
            observed,
            rows,
            values,
        }
    });
    batches.collect()
}
