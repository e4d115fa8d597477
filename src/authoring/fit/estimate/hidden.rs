//! One hidden state, such as severity, that raises or lowers many graded findings together.
//!
//! Each finding is a thresholded normal variable with a loading on the state, as in a one-factor
//! probit model. One parameter per finding suits small samples.

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::encoding::{EncodedColumn, compute_mean_grade};
use super::sample::Sample;
use crate::math::normalize_weights;

/// The probabilities of the states, one standard deviation apart: a binomial approximation of the
/// normal.
pub(crate) const HIDDEN_STATE_PRIOR: [f64; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// With two findings, a link is equivalent and simpler.
const MIN_FINDINGS: usize = 3;
const MIN_LOADING: f64 = 0.25;
const MAX_LOADING: f64 = 0.92;
/// The mixture weight of the marginal in each row, which bounds probabilities away from zero.
const MARGINAL_WEIGHT: f64 = 0.02;

/// Returns the loading of each column that depends on the hidden state.
pub(crate) fn estimate_loadings(
    encoded: &[Option<EncodedColumn>],
    sample: &Sample,
) -> Vec<Option<f64>> {
    let mut loadings = vec![None; encoded.len()];
    let columns = encoded
        .iter()
        .enumerate()
        .filter_map(|(index, encoded)| Some((index, encoded.as_ref()?)));
    let columns: Vec<_> = columns
        .filter(|(_, encoded)| encoded.is_ordered || encoded.level_count == 2)
        .collect();
    if columns.len() < MIN_FINDINGS {
        return loadings;
    }
    let mut residuals = DMatrix::zeros(sample.len(), columns.len());
    let slopes = columns
        .iter()
        .zip(residuals.as_mut_slice().chunks_mut(sample.len()));
    let slopes: Vec<f64> = slopes
        .map(|((_, encoded), out)| standardise_grades(encoded, sample, out))
        .collect();
    let factor = compute_principal_factor(&residuals);
    for (((column, _), slope), weight) in columns.iter().zip(slopes).zip(&factor) {
        let loading = (weight / slope).clamp(-MAX_LOADING, MAX_LOADING);
        let noise_floor = 2.0 / (sample.len() as f64).sqrt();
        loadings[*column] =
            (loading.abs() > MIN_LOADING && weight.abs() > noise_floor).then_some(loading);
    }
    if loadings.iter().flatten().count() < MIN_FINDINGS {
        loadings.fill(None);
    }
    loadings
}

/// Fills `out` with grades minus their diagnosis's mean, scaled to unit length. Returns their
/// correlation with the latent normal variable, which thresholding and missing values attenuate.
fn standardise_grades(encoded: &EncodedColumn, sample: &Sample, out: &mut [f64]) -> f64 {
    let counts = encoded.count_levels(None, sample);
    let (mut means, mut slope) = (Vec::new(), 0.0);
    for row in counts.chunks(encoded.level_count) {
        let patient_count = row.iter().sum::<f64>().max(1.0);
        let probabilities: Vec<f64> = row.iter().map(|count| count / patient_count).collect();
        slope += patient_count
            * compute_thresholds(&probabilities)
                .map(|threshold| Normal::standard().pdf(threshold))
                .sum::<f64>();
        means.push(compute_mean_grade(&probabilities));
    }
    for ((out, code), &true_diagnosis) in out
        .iter_mut()
        .zip(&encoded.codes)
        .zip(&sample.true_diagnoses)
    {
        *out = code.map_or(0.0, |code| f64::from(code) - means[true_diagnosis]);
    }
    let length = out
        .iter()
        .map(|residual| residual * residual)
        .sum::<f64>()
        .sqrt()
        .max(1e-9);
    out.iter_mut().for_each(|residual| *residual /= length);
    (slope / length / (sample.len() as f64).sqrt()).max(1e-9)
}

/// Returns the standard normal quantiles that separate consecutive results.
fn compute_thresholds(probabilities: &[f64]) -> impl Iterator<Item = f64> {
    probabilities[..probabilities.len() - 1].iter().scan(
        0.0,
        |cumulative: &mut f64, probability| {
            *cumulative += probability;
            Some(Normal::standard().inverse_cdf(cumulative.clamp(1e-12, 1.0 - 1e-12)))
        },
    )
}

/// The loadings whose products best match the columns' correlations, by power iteration.
fn compute_principal_factor(residuals: &DMatrix<f64>) -> DVector<f64> {
    let squared_residuals = residuals.map(|residual| residual * residual).row_sum_tr();
    // The initial vector is non-uniform, so that negatively correlated findings do not cancel.
    let mut factor = DVector::from_fn(squared_residuals.len(), |index, _| {
        0.3 + 0.2 * (index as f64).sin()
    });
    for _ in 0..20 {
        let shared =
            residuals.tr_mul(&(residuals * &factor)) - squared_residuals.component_mul(&factor);
        let others = factor.map(|loading| (factor.norm_squared() - loading * loading).max(1e-9));
        factor = (&factor + shared.component_div(&others)).map(|sum| (sum / 2.0).clamp(-1.0, 1.0));
    }
    factor
}

/// Returns a diagnosis's row for each state. Their mean, weighted by [`HIDDEN_STATE_PRIOR`], is
/// `row`.
pub(crate) fn condition_on_states(row: &[f64], loading: f64) -> Vec<f64> {
    let residual_sd = (1.0 - loading * loading).sqrt();
    let edges: Vec<f64> = compute_thresholds(row).collect();
    let rows = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|state: f64| {
        let cumulative = edges
            .iter()
            .map(|edge| Normal::standard().cdf((edge - loading * state) / residual_sd));
        let cumulative: Vec<f64> = [0.0].into_iter().chain(cumulative).chain([1.0]).collect();
        let moved = cumulative
            .windows(2)
            .zip(row)
            .map(|(ends, squared_residuals)| {
                (1.0 - MARGINAL_WEIGHT) * (ends[1] - ends[0]) + MARGINAL_WEIGHT * squared_residuals
            });
        Vec::from_iter(moved)
    });
    let mean = |level: usize| {
        rows.iter()
            .zip(HIDDEN_STATE_PRIOR)
            .map(|(row, probability)| probability * row[level])
            .sum::<f64>()
    };
    let corrections: Vec<f64> = (0..row.len())
        .map(|level| row[level] / mean(level))
        .collect();
    let rows = rows.into_iter().flat_map(|mut row| {
        row.iter_mut()
            .zip(&corrections)
            .for_each(|(probability, correction)| *probability *= correction);
        normalize_weights(&mut row);
        row
    });
    rows.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn condition_on_states_preserves_marginal() {
        let row = [0.6, 0.3, 0.1];
        let rows = condition_on_states(&row, 0.8);
        assert!(rows[0] > 0.95 && rows[14] > 0.6);
        for (level, probability) in row.iter().enumerate() {
            let mean: f64 = rows
                .chunks(3)
                .zip(HIDDEN_STATE_PRIOR)
                .map(|(row, s)| s * row[level])
                .sum();
            assert!((mean - probability).abs() < 0.01);
        }
    }
}
