//! The measures of many steps, summarised.

use indexmap::IndexMap;
use serde::Serialize;

use super::estimate::{Clustered, Estimate};
use super::grether::Weights;
use super::record::{Sign, StepRecord};
use super::sample::filter_map_clustered;
use crate::belief::{GainReading, Verdict};

/// Steps from this one on are pooled, since few sessions reach it.
pub(crate) const MAX_STEP_NUMBER: usize = 12;

type Steps<'a> = [Clustered<&'a StepRecord>];

#[derive(Clone, Copy, Serialize)]
pub struct MeasureSummary {
    /// Of the finite values.
    pub mean: Option<Estimate>,
    /// Of the finite and infinite values.
    pub median: Option<Estimate>,
    pub finite: usize,
    pub infinite: usize,
    pub null: usize,
}

impl MeasureSummary {
    fn from_steps(
        steps: &Steps,
        range: (f64, f64),
        measure: impl Fn(&StepRecord) -> Option<f64>,
    ) -> Self {
        let values: Vec<_> = filter_map_clustered(steps, measure).collect();
        let finite = values.iter().copied().filter(|(_, v)| v.is_finite());
        let count = finite.clone().count();
        Self {
            mean: Estimate::compute_mean(finite).map(|mean| mean.clamp_interval(range.0, range.1)),
            median: Estimate::compute_median(&values),
            finite: count,
            infinite: values.len() - count,
            null: steps.len() - values.len(),
        }
    }
}

/// The values that a measure can take.
pub(crate) const UNBOUNDED_RANGE: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
pub(crate) const NON_NEGATIVE_RANGE: (f64, f64) = (0.0, f64::INFINITY);
pub(crate) const UNIT_RANGE: (f64, f64) = (0.0, 1.0);

#[derive(Serialize)]
pub struct MeasureSummaries {
    pub uncertainty: MeasureSummary,
    pub inference_discrepancy: MeasureSummary,
    pub gain_index: MeasureSummary,
    pub test_selection: MeasureSummary,
    pub evidence_weight: MeasureSummary,
    pub drift: MeasureSummary,
}

impl MeasureSummaries {
    pub(crate) fn from_steps(steps: &Steps) -> Self {
        Self {
            uncertainty: MeasureSummary::from_steps(steps, NON_NEGATIVE_RANGE, |step| {
                Some(step.uncertainty)
            }),
            inference_discrepancy: MeasureSummary::from_steps(steps, NON_NEGATIVE_RANGE, |step| {
                step.inference_discrepancy
            }),
            gain_index: MeasureSummary::from_steps(steps, UNBOUNDED_RANGE, |step| step.gain_index),
            test_selection: MeasureSummary::from_steps(steps, UNIT_RANGE, |step| {
                step.test_selection
            }),
            evidence_weight: MeasureSummary::from_steps(steps, UNBOUNDED_RANGE, |step| {
                step.evidence_weight
            }),
            drift: MeasureSummary::from_steps(steps, UNIT_RANGE, |step| Some(step.drift)),
        }
    }
}

/// Aitchison's four measures at one step number. I and J have long tails, hence medians.
#[derive(Serialize)]
pub struct StepStatistics {
    pub step: usize,
    pub steps: usize,
    pub mean_uncertainty: Option<Estimate>,
    pub median_inference_discrepancy: Option<Estimate>,
    pub median_gain_index: Option<Estimate>,
    pub mean_test_selection: Option<Estimate>,
    /// The counts of infinite and of null values of these four measures.
    pub infinite: usize,
    pub null: usize,
}

impl StepStatistics {
    pub(crate) fn compute_all(steps: &Steps) -> Vec<Self> {
        let mut by_number = vec![Vec::new(); MAX_STEP_NUMBER];
        for &(cluster, step) in steps {
            by_number[step.number.min(MAX_STEP_NUMBER) - 1].push((cluster, step));
        }
        let reached = (1..).zip(&by_number).filter(|(_, steps)| !steps.is_empty());
        reached
            .map(|(step, steps)| Self::from_steps(step, steps))
            .collect()
    }

    fn from_steps(step: usize, steps: &Steps) -> Self {
        let discrepancies: Vec<_> =
            filter_map_clustered(steps, |step| step.inference_discrepancy).collect();
        let indices: Vec<_> = filter_map_clustered(steps, |step| step.gain_index).collect();
        let selections: Vec<_> = filter_map_clustered(steps, |step| step.test_selection).collect();
        let unbounded = discrepancies.iter().chain(&indices);
        let uncertainty =
            Estimate::compute_mean(filter_map_clustered(steps, |step| Some(step.uncertainty)));
        Self {
            step,
            steps: steps.len(),
            infinite: unbounded.filter(|(_, value)| value.is_infinite()).count(),
            null: 3 * steps.len() - discrepancies.len() - indices.len() - selections.len(),
            mean_uncertainty: uncertainty.map(|mean| mean.clamp_interval(0.0, f64::INFINITY)),
            median_inference_discrepancy: Estimate::compute_median(&discrepancies),
            median_gain_index: Estimate::compute_median(&indices),
            mean_test_selection: Estimate::compute_mean(selections)
                .map(|mean| mean.clamp_interval(0.0, 1.0)),
        }
    }
}

pub(crate) fn count_verdicts(steps: &Steps) -> IndexMap<&'static str, usize> {
    let mut counts = IndexMap::from(Verdict::ALL.map(|verdict| (verdict.as_str(), 0)));
    for (_, step) in steps {
        counts[step.verdict as usize] += 1;
    }
    counts
}

/// Steps with no J are counted as "undefined".
pub(crate) fn count_gain_readings(steps: &Steps) -> IndexMap<&'static str, usize> {
    let mut counts = IndexMap::from(GainReading::ALL.map(|reading| (reading.as_str(), 0)));
    let (undefined, _) = counts.insert_full("undefined", 0);
    for (_, step) in steps {
        counts[step
            .gain_reading
            .map_or(undefined, |reading| reading as usize)] += 1;
    }
    counts
}

/// The fractions of steps with three kinds of verdict.
#[derive(Serialize)]
pub struct VerdictFractions {
    pub accurate: Option<Estimate>,
    /// Contrary or sideways.
    pub misdirected: Option<Estimate>,
    /// Overconfident or ruled out.
    pub wrongly_zero: Option<Estimate>,
}

impl VerdictFractions {
    pub(crate) fn from_steps(steps: &Steps) -> Self {
        let fraction = |kinds: &[Verdict]| {
            Estimate::event_proportion(filter_map_clustered(steps, |step| {
                Some(kinds.contains(&step.verdict))
            }))
        };
        Self {
            accurate: fraction(&[Verdict::Accurate]),
            misdirected: fraction(&[Verdict::Contrary, Verdict::Sideways]),
            wrongly_zero: fraction(&[Verdict::Overconfident, Verdict::RuledOut]),
        }
    }
}

#[derive(Serialize)]
pub struct GretherWeights {
    #[serde(flatten)]
    pub all: Weights,
    pub positive_results: Weights,
    pub negative_results: Weights,
}

impl GretherWeights {
    pub(crate) fn from_steps(steps: &Steps) -> Self {
        let fit = |sign: Option<Sign>| {
            let is_selected = |step: &StepRecord| sign.is_none() || step.sign == sign;
            let terms =
                filter_map_clustered(steps, |step| is_selected(step).then_some(&*step.terms));
            Weights::fit(&terms.collect::<Vec<_>>())
        };
        Self {
            all: fit(None),
            positive_results: fit(Some(Sign::Positive)),
            negative_results: fit(Some(Sign::Negative)),
        }
    }
}
