//! Numerical functions that several modules share.

/// Returns the largest of `values`, ignoring NaN, or negative infinity if there is none.
pub(crate) fn find_max(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::NEG_INFINITY, f64::max)
}

/// Returns ln Σ exp(term) without overflow: negative infinity if the sum is zero.
pub(crate) fn log_sum_exp(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let max_term = find_max(terms.clone());
    if max_term.is_infinite() {
        return max_term;
    }
    max_term + terms.map(|term| (term - max_term).exp()).sum::<f64>().ln()
}

/// Returns the log odds of `probability`.
pub(crate) fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

/// Scales `weights` to sum to 1, and returns their previous sum, which must be positive.
pub(crate) fn normalize_weights(weights: &mut [f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    total
}

/// Returns the element of `sorted` nearest to the quantile at `probability`, from 0 to 1.
/// Panics if `sorted` is empty.
pub(crate) fn find_nearest_quantile(sorted: &[f64], probability: f64) -> f64 {
    sorted[((sorted.len() - 1) as f64 * probability).round() as usize]
}

/// Returns the quantile of `sorted` at `probability`, from 0 to 1, interpolated linearly between
/// adjacent elements, or `None` if `sorted` is empty.
pub(crate) fn interpolate_quantile(sorted: &[f64], probability: f64) -> Option<f64> {
    let rank = probability * sorted.len().checked_sub(1)? as f64;
    let (low, high) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    Some(low + rank.fract() * (high - low))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use super::*;

    #[test]
    fn log_sum_exp_handles_large_terms_and_zero_sum() {
        assert_eq!(log_sum_exp([1000.0; 2].into_iter()), 1000.0 + LN_2);
        let zero_sum = log_sum_exp([f64::NEG_INFINITY; 2].into_iter());
        assert_eq!(zero_sum, f64::NEG_INFINITY);
    }

    #[test]
    fn quantiles_round_or_interpolate_between_elements() {
        let sorted = [1.0, 2.0, 4.0, 8.0];
        assert_eq!(find_nearest_quantile(&sorted, 0.75), 4.0);
        assert_eq!(interpolate_quantile(&sorted, 0.75), Some(5.0));
        assert_eq!(interpolate_quantile(&[], 0.5), None);
    }
}
