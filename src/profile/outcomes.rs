//! Session outcomes, compared with those of the ideal diagnostician on the same patients.

use serde::Serialize;

use super::estimate::{Clustered, Estimate};
use super::record::{BAND_COUNT, Performance, SessionOutcome};
use super::sample::{Sample, filter_map_clustered};
use super::step_statistics::{NON_NEGATIVE_RANGE, UNIT_RANGE};

#[derive(Serialize)]
pub struct OutcomeStatistics {
    /// The number of sessions finished unassisted, which the statistics describe.
    pub sessions: usize,
    #[serde(rename = "helped")]
    pub assisted: usize,
    pub unfinished: usize,
    pub accuracy: IdealComparison,
    pub settled: IdealComparison,
    pub tests: IdealComparison,
    pub cost: IdealComparison,
    pub brier: IdealComparison,
    pub overconfidence: Option<Estimate>,
    pub calibration: Vec<CalibrationBand>,
}

#[derive(Serialize)]
pub struct IdealComparison {
    pub subject: Option<Estimate>,
    pub ideal: Option<Estimate>,
    /// The paired difference by patient: the subject minus the ideal.
    pub difference: Option<Estimate>,
}

/// The frequency with which a diagnosis was true when its final probability was in one band.
#[derive(Serialize)]
pub struct CalibrationBand {
    pub from: f64,
    pub to: f64,
    pub beliefs: usize,
    pub stated: f64,
    pub observed: Estimate,
}

impl OutcomeStatistics {
    pub(crate) fn from_sample(sample: &Sample) -> Self {
        let sessions: Vec<_> = sample.iter_sessions().collect();
        let outcomes: Vec<_> =
            filter_map_clustered(&sessions, |session| session.get_unaided_outcome()).collect();
        let finished = filter_map_clustered(&sessions, |session| session.outcome.as_ref()).count();
        let bands =
            (0..BAND_COUNT).filter_map(|band| CalibrationBand::from_outcomes(&outcomes, band));
        Self {
            sessions: outcomes.len(),
            assisted: finished - outcomes.len(),
            unfinished: sessions.len() - finished,
            accuracy: IdealComparison::from_events(&outcomes, |outcome| outcome.correct),
            settled: IdealComparison::from_events(&outcomes, |outcome| outcome.settled),
            tests: IdealComparison::from_values(&outcomes, NON_NEGATIVE_RANGE, |outcome| {
                outcome.tests as f64
            }),
            cost: IdealComparison::from_values(&outcomes, NON_NEGATIVE_RANGE, |outcome| {
                outcome.cost
            }),
            brier: IdealComparison::from_values(&outcomes, (0.0, 2.0), |outcome| outcome.brier),
            overconfidence: Estimate::compute_mean(filter_map_clustered(&outcomes, |outcome| {
                Some(outcome.overconfidence)
            }))
            .map(|mean| mean.clamp_interval(-1.0, 1.0)),
            calibration: bands.collect(),
        }
    }
}

impl IdealComparison {
    /// The subject, the ideal and the difference.
    pub(crate) fn get_estimates(&self) -> Option<[Estimate; 3]> {
        Some([self.subject?, self.ideal?, self.difference?])
    }

    fn from_values(
        outcomes: &[Clustered<&SessionOutcome>],
        (min, max): (f64, f64),
        select: impl Fn(&Performance) -> f64,
    ) -> Self {
        let mean = |value: &dyn Fn(&SessionOutcome) -> f64, min| {
            Estimate::compute_mean(filter_map_clustered(outcomes, |outcome| {
                Some(value(outcome))
            }))
            .map(|mean| mean.clamp_interval(min, max))
        };
        Self {
            subject: mean(&|outcome| select(&outcome.own), min),
            ideal: mean(&|outcome| select(&outcome.ideal), min),
            difference: mean(
                &|outcome| select(&outcome.own) - select(&outcome.ideal),
                min - max,
            ),
        }
    }

    fn from_events(
        outcomes: &[Clustered<&SessionOutcome>],
        select: impl Fn(&Performance) -> bool,
    ) -> Self {
        Self {
            subject: Estimate::event_proportion(filter_map_clustered(outcomes, |outcome| {
                Some(select(&outcome.own))
            })),
            ideal: Estimate::event_proportion(filter_map_clustered(outcomes, |outcome| {
                Some(select(&outcome.ideal))
            })),
            ..Self::from_values(outcomes, UNIT_RANGE, |outcome| f64::from(select(outcome)))
        }
    }
}

impl CalibrationBand {
    fn from_outcomes(outcomes: &[Clustered<&SessionOutcome>], band: usize) -> Option<Self> {
        let bands = || {
            outcomes
                .iter()
                .map(|(cluster, outcome)| (*cluster, outcome.bands[band]))
        };
        let tallies = bands().map(|(cluster, band)| {
            (
                cluster,
                (f64::from(band.has_true_diagnosis), band.diagnoses as f64),
            )
        });
        let beliefs: usize = bands().map(|(_, band)| band.diagnoses).sum();
        Some(Self {
            observed: Estimate::compute_proportion(tallies)?,
            from: band as f64 / BAND_COUNT as f64,
            to: (band + 1) as f64 / BAND_COUNT as f64,
            beliefs,
            stated: bands().map(|(_, band)| band.stated).sum::<f64>() / beliefs as f64,
        })
    }
}
