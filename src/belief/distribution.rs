//! A validated probability distribution over the diagnoses.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::{math, text};

/// Differences of entropy or gain up to this tolerance count as zero.
pub(crate) const EPSILON: f64 = 1e-12;
/// The maximum difference between a stated sum and 1. Answers in Aitchison's data sum to 0.98-1.03.
pub(super) const SUM_TOLERANCE: f64 = 0.035 + 1e-9;

/// One probability for each diagnosis: finite, not negative, and summing to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Belief(Vec<f64>);

/// Why a list of numbers is not a list of probabilities.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ProbabilityListError {
    #[error("probabilities must be finite and not negative, got {value}")]
    NotProbabilities { value: f64 },
    #[error("the probabilities are all zero")]
    AllZero,
    #[error("the probabilities sum to {}, not to 1 or 100", text::format_amount(*sum))]
    InvalidSum { sum: f64, normalized: Belief },
    #[error("the probabilities sum to {}%, not to 100%", text::format_amount(100.0 * sum))]
    InvalidPercentSum { sum: f64, normalized: Belief },
}

impl ProbabilityListError {
    /// Returns the normalised belief, if only the sum is invalid.
    pub(crate) fn get_normalized(&self) -> Option<&Belief> {
        match self {
            Self::InvalidSum {
                normalized: scaled, ..
            }
            | Self::InvalidPercentSum {
                normalized: scaled, ..
            } => Some(scaled),
            Self::NotProbabilities { .. } | Self::AllZero => None,
        }
    }
}

impl Belief {
    pub fn uniform(diagnosis_count: usize) -> Self {
        Self(vec![1.0 / diagnosis_count as f64; diagnosis_count])
    }

    /// Normalises `weights`, which may have any positive sum.
    pub fn from_weights(mut weights: Vec<f64>) -> Result<Self, ProbabilityListError> {
        let sum = sum_valid_weights(&weights)?;
        // Adding zero turns a typed -0 into 0.
        weights.iter_mut().for_each(|w| *w = *w / sum + 0.0);
        Ok(Self(weights))
    }

    /// Normalises probabilities that a user wrote. `numbers` must sum to 1 or 100, within a
    /// relative `SUM_TOLERANCE`.
    pub(crate) fn from_stated(numbers: Vec<f64>) -> Result<Self, ProbabilityListError> {
        let sum = sum_valid_weights(&numbers)?;
        let normalized = Self::from_weights(numbers)?;
        if is_near_one(sum) || is_near_one(sum / 100.0) {
            Ok(normalized)
        } else {
            Err(ProbabilityListError::InvalidSum { sum, normalized })
        }
    }

    /// Returns `None` if every weight is zero. A positive weight that underflows becomes the
    /// smallest normal `f64`, so that zero always means impossible.
    pub fn from_log_weights(log_weights: &[f64]) -> Option<Self> {
        let total = math::log_sum_exp(log_weights.iter().copied());
        if !total.is_finite() {
            return None;
        }
        let probability = |&log_weight: &f64| match log_weight {
            f64::NEG_INFINITY => 0.0,
            _ => (log_weight - total).exp().max(f64::MIN_POSITIVE),
        };
        Self::from_weights(log_weights.iter().map(probability).collect()).ok()
    }

    /// Returns the Bayes update, or `None` if this belief is zero wherever `log_likelihood` is
    /// finite.
    pub(crate) fn apply_likelihood(&self, log_likelihood: &[f64]) -> Option<Self> {
        let terms = self.iter().zip(log_likelihood);
        Self::from_log_weights(&terms.map(|(p, l)| p.ln() + l).collect::<Vec<_>>())
    }

    /// Returns the uncertainty H, in nats.
    pub(crate) fn compute_entropy(&self) -> f64 {
        compute_entropy(self)
    }

    /// Returns the index of the most likely diagnosis; the lowest index in a tie.
    pub fn find_most_likely_diagnosis(&self) -> usize {
        (1..self.len()).fold(0, |best, i| if self[i] > self[best] { i } else { best })
    }

    /// Returns the diagnosis indices by descending probability, with ties in index order.
    pub(crate) fn rank_diagnoses(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(|&a, &b| self[b].total_cmp(&self[a]));
        order
    }

    /// Returns the Kullback-Leibler divergence of `other` from this belief, in nats.
    pub(crate) fn compute_divergence(&self, other: &[f64]) -> f64 {
        let positive = self.iter().zip(other).filter(|(r, _)| **r > 0.0);
        let sum: f64 = positive.map(|(r, s)| r * (r.ln() - s.ln())).sum();
        sum.max(0.0)
    }

    /// Returns the total variation distance to `other`: half the sum of the absolute differences.
    pub(crate) fn compute_distance(&self, other: &Self) -> f64 {
        let pairs = self.iter().zip(other.iter());
        0.5 * pairs.map(|(a, b)| (a - b).abs()).sum::<f64>()
    }
}

/// Returns the entropy in nats of `probabilities`, which must sum to 1.
pub(crate) fn compute_entropy(probabilities: &[f64]) -> f64 {
    let positive = probabilities.iter().filter(|&&p| p > 0.0);
    positive.fold(0.0, |sum, p| sum - p * p.ln()).max(0.0)
}

pub(super) fn is_near_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= SUM_TOLERANCE
}

fn sum_valid_weights(weights: &[f64]) -> Result<f64, ProbabilityListError> {
    let sum: f64 = weights.iter().sum();
    let negative = weights.iter().copied().find(|&weight| weight < 0.0);
    if let Some(value) = negative.or((!sum.is_finite()).then_some(sum)) {
        Err(ProbabilityListError::NotProbabilities { value })
    } else if sum == 0.0 {
        Err(ProbabilityListError::AllZero)
    } else {
        Ok(sum)
    }
}

impl Deref for Belief {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

/// Deserialises a normalised belief bit for bit, so that a replay reproduces its session exactly.
impl TryFrom<Vec<f64>> for Belief {
    type Error = ProbabilityListError;

    fn try_from(stored: Vec<f64>) -> Result<Self, ProbabilityListError> {
        let sum = sum_valid_weights(&stored)?;
        if (sum - 1.0).abs() < 1e-9 {
            return Ok(Self(stored));
        }
        Self::from_stated(stored)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entropy_matches_aitchison_reference_values() {
        assert!((compute_entropy(&[0.7, 0.2, 0.1]) - 0.802).abs() < 5e-4);
        assert!((compute_entropy(&[0.5, 0.5, 0.0]) - 2f64.ln()).abs() < 1e-15);
        assert!((Belief::uniform(3).compute_entropy() - 1.0986).abs() < 5e-5);
    }

    #[test]
    fn from_stated_requires_sum_near_one_or_hundred() {
        assert!(Belief::from_stated(vec![0.535, 0.5]).is_ok());
        assert!(Belief::from_stated(vec![46.5, 50.0]).is_ok());
        let error = Belief::from_stated(vec![60.0, 30.0]).unwrap_err();
        assert!(error.to_string().contains("sum to 90"));
        assert!(Belief::from_stated(vec![f64::NAN, 1.0]).is_err());
    }

    #[test]
    fn update_with_tiny_likelihood_keeps_probability_positive() {
        let updated = Belief::uniform(3).apply_likelihood(&[-5e5, -1.0, f64::NEG_INFINITY]);
        assert_eq!(updated.unwrap()[..], [f64::MIN_POSITIVE, 1.0, 0.0]);
    }
}
