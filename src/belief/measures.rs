//! Aitchison's measures of a step, with the weight of evidence and the verdict.

use serde::{Deserialize, Serialize};

use super::distribution::{Belief, EPSILON};
use crate::math;
use crate::text::ExtendedReal;

/// A stated zero counts as rounding where the Bayes probability is below this.
const MAX_ROUNDED_TO_ZERO: f64 = 0.005;
/// The evidence weight raises smaller probabilities to this value before taking logarithms.
const MIN_LOG_ARGUMENT: f64 = 0.001;
const MAX_ACCURATE_DISCREPANCY: f64 = 0.005;
const MAX_ACCURATE_LOG_ERROR: f64 = 0.75;
const EXACT_TOLERANCE: f64 = 1e-9;

/// Aitchison's reading of J.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum GainReading {
    Contrary,
    Conservative,
    Exact,
    Liberal,
}

impl GainReading {
    pub(crate) const ALL: [Self; 4] = [
        Self::Contrary,
        Self::Conservative,
        Self::Exact,
        Self::Liberal,
    ];

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    fn from_gain_index(gain_index: f64) -> Self {
        match gain_index {
            _ if (gain_index - 1.0).abs() <= EXACT_TOLERANCE => Self::Exact,
            ..0.0 => Self::Contrary,
            ..1.0 => Self::Conservative,
            _ => Self::Liberal,
        }
    }
}

/// How a stated belief compares with the Bayes update.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Accurate,
    Conservative,
    Liberal,
    Sideways,
    Contrary,
    Overconfident,
    RuledOut,
}

impl Verdict {
    pub(crate) const ALL: [Self; 7] = [
        Self::Accurate,
        Self::Conservative,
        Self::Liberal,
        Self::Sideways,
        Self::Contrary,
        Self::Overconfident,
        Self::RuledOut,
    ];

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// The measures of one update. Every field that depends on `bayes` is `None` if the subject had
/// ruled out every diagnosis that can give the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    /// The Bayes update of the subject's own previous belief.
    pub bayes: Option<Belief>,
    /// H before the step.
    pub uncertainty: f64,
    pub uncertainty_after: f64,
    /// I, the divergence of the stated belief from `bayes`.
    pub inference_discrepancy: Option<ExtendedReal>,
    /// J, the stated entropy reduction over that of `bayes`.
    pub gain_index: Option<ExtendedReal>,
    pub gain_reading: Option<GainReading>,
    /// T; `None` if all available tests had equal gain.
    pub test_selection: Option<f64>,
    /// w, the fraction of the evidence that the subject used.
    pub evidence_weight: Option<f64>,
    pub verdict: Verdict,
}

impl Measures {
    /// Formats H, I, J and T to two decimal places.
    pub(crate) fn format_indices(&self) -> [String; 4] {
        [
            Some(self.uncertainty),
            self.inference_discrepancy.map(|i| i.0),
            self.gain_index.map(|j| j.0),
            self.test_selection,
        ]
        .map(|value| crate::text::format_measure(value, 2))
    }

    pub(crate) fn from_update(
        before: &Belief,
        log_likelihood: &[f64],
        after: &Belief,
        test_selection: Option<f64>,
    ) -> Self {
        let (uncertainty, uncertainty_after) = (before.compute_entropy(), after.compute_entropy());
        let bayes = before.apply_likelihood(log_likelihood);
        let gain_index = bayes.as_ref().map(|bayes| {
            compute_gain_index(
                uncertainty - uncertainty_after,
                uncertainty - bayes.compute_entropy(),
            )
        });
        let (evidence_weight, verdict) = match &bayes {
            Some(bayes) => classify_update(before, bayes, after),
            None => (None, Verdict::RuledOut),
        };
        Self {
            uncertainty,
            uncertainty_after,
            inference_discrepancy: bayes
                .as_ref()
                .map(|r| ExtendedReal(r.compute_divergence(after))),
            gain_index: gain_index.map(ExtendedReal),
            gain_reading: gain_index.map(GainReading::from_gain_index),
            test_selection,
            evidence_weight,
            verdict,
            bayes,
        }
    }
}

/// Returns T: the position of `chosen_gain` from the minimum (0) to the maximum (1) of itself and
/// `available_gains`, or `None` if they are all equal.
pub(crate) fn compute_test_selection(
    chosen_gain: f64,
    available_gains: impl IntoIterator<Item = f64>,
) -> Option<f64> {
    let (worst, best) = available_gains
        .into_iter()
        .fold((chosen_gain, chosen_gain), |(worst, best), gain| {
            (worst.min(gain), best.max(gain))
        });
    match best - worst {
        ..=EPSILON => None,
        _ if best - chosen_gain <= EPSILON => Some(1.0),
        range => Some((chosen_gain - worst) / range),
    }
}

/// Returns J, the ratio of the stated entropy reduction to that of the Bayes update.
fn compute_gain_index(stated_reduction: f64, bayes_reduction: f64) -> f64 {
    let is_zero = |reduction: f64| reduction.abs() <= EPSILON;
    if is_zero(stated_reduction) {
        if is_zero(bayes_reduction) { 1.0 } else { 0.0 }
    } else if is_zero(bayes_reduction) {
        f64::INFINITY.copysign(stated_reduction)
    } else {
        stated_reduction / bayes_reduction
    }
}

/// Returns the evidence weight w, if the result was informative, and the verdict on `after`.
fn classify_update(before: &Belief, bayes: &Belief, after: &Belief) -> (Option<f64>, Verdict) {
    let stated = restore_rounded_zeros(bayes, after);
    let floored_log = |x: f64| x.max(MIN_LOG_ARGUMENT).ln();
    let weights: Vec<f64> = (0..before.len())
        .map(|i| (before[i] + bayes[i]) / 2.0)
        .collect();
    let centred_log_ratio = |to: &[f64]| {
        let pairs = to.iter().zip(before.iter());
        let mut log_ratios: Vec<f64> = pairs
            .map(|(&to, &from)| floored_log(to) - floored_log(from))
            .collect();
        let mean: f64 = log_ratios.iter().zip(&weights).map(|(x, u)| x * u).sum();
        log_ratios.iter_mut().for_each(|x| *x -= mean);
        log_ratios
    };
    let (bayes_change, stated_change) = (centred_log_ratio(bayes), centred_log_ratio(&stated));
    let weighted_sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let terms = weights.iter().zip(bayes_change.iter().zip(&stated_change));
        terms.map(|(u, (&a, &b))| u * term(a, b)).sum()
    };
    let evidence = weighted_sum(&|a, _| a * a);
    let weight = (evidence > EPSILON).then(|| weighted_sum(&|a, b| a * b) / evidence);

    let discrepancy = bayes.compute_divergence(&stated);
    let is_near = |(&s, &r)| (floored_log(s) - floored_log(r)).abs() <= MAX_ACCURATE_LOG_ERROR;
    let verdict = match weight {
        _ if discrepancy <= MAX_ACCURATE_DISCREPANCY
            && stated.iter().zip(bayes.iter()).all(is_near) =>
        {
            Verdict::Accurate
        }
        _ if discrepancy.is_infinite() => Verdict::Overconfident,
        None => Verdict::Liberal,
        Some(w) if w < -EXACT_TOLERANCE => Verdict::Contrary,
        Some(w) if weighted_sum(&|a, b| (b - w * a).powi(2)) > (w - 1.0).powi(2) * evidence => {
            Verdict::Sideways
        }
        Some(..1.0) => Verdict::Conservative,
        Some(_) => Verdict::Liberal,
    };
    (weight, verdict)
}

/// Returns `stated`, renormalised after each rounded zero is replaced by its value in `bayes`.
fn restore_rounded_zeros(bayes: &Belief, stated: &Belief) -> Vec<f64> {
    let restore = |(&s, &r): (&f64, &f64)| {
        if s == 0.0 && r < MAX_ROUNDED_TO_ZERO {
            r
        } else {
            s
        }
    };
    let mut restored: Vec<f64> = stated.iter().zip(bayes.iter()).map(restore).collect();
    math::normalize_weights(&mut restored);
    restored
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn evidence_weight_is_half_for_square_root_likelihood() {
        let before = Belief::from_stated(vec![0.5, 0.3, 0.2]).unwrap();
        let likelihood = [0.8f64, 0.1, 0.3].map(f64::ln);
        let after = before
            .apply_likelihood(&likelihood.map(|l| l / 2.0))
            .unwrap();
        let measures = Measures::from_update(&before, &likelihood, &after, None);
        assert!((measures.evidence_weight.unwrap() - 0.5).abs() < 1e-12);
        assert_eq!(measures.verdict, Verdict::Conservative);
    }

    #[test]
    fn test_selection_is_none_when_gains_tie() {
        assert_eq!(compute_test_selection(0.3, [0.3]), None);
        assert_eq!(compute_test_selection(0.3, [0.3, 0.3 + 1e-13]), None);
        assert_eq!(compute_test_selection(0.25, [0.0, 0.25, 1.0]), Some(0.25));
    }

    fn edge_case_weights() -> impl Strategy<Value = Vec<f64>> {
        let weight = prop_oneof![Just(0.0), Just(1e-320), Just(1.0), 0.0..1.0];
        prop::collection::vec(weight, 4)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn measures_are_valid_for_edge_case_weights(
            before in edge_case_weights(), likelihood in edge_case_weights(), after in edge_case_weights()
        ) {
            let beliefs = (Belief::from_weights(before), Belief::from_weights(after));
            let (Ok(before), Ok(after)) = beliefs else { return Ok(()) };
            let log_likelihood: Vec<f64> = likelihood.iter().map(|l| l.ln()).collect();
            let measures = Measures::from_update(&before, &log_likelihood, &after, None);
            let debug_text = format!("{measures:?}");
            prop_assert!(!debug_text.contains("NaN"), "{}", debug_text);
            prop_assert!(measures.inference_discrepancy.is_none_or(|i| i.0 >= 0.0));
        }
    }
}
