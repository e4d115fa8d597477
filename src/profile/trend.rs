//! The trend in performance across sessions.

use serde::Serialize;

use super::estimate::{Clustered, Estimate};
use super::record::{SessionRecord, StepRecord};
use super::sample::Sample;

const MAX_PERIODS: usize = 8;
/// The minimum number of a subject's sessions for a slope.
pub(crate) const MIN_TREND_SESSIONS: usize = 5;

#[derive(Serialize)]
pub struct Trend {
    /// The change from one session to the next in the error of an answer.
    pub error_per_session: Option<Estimate>,
    pub test_selection_per_session: Option<Estimate>,
    pub periods: Vec<Period>,
}

/// Every subject's sessions from `first` to `last`, one-based.
#[derive(Serialize)]
pub struct Period {
    pub first: usize,
    pub last: usize,
    pub error: Option<Estimate>,
    pub test_selection: Option<Estimate>,
}

type Measure = fn(&StepRecord) -> Option<f64>;

/// The mean of a measure in each session that has it, by subject and then by session number.
struct Series<'a> {
    sample: &'a Sample<'a>,
    subjects: Vec<Vec<(usize, f64)>>,
}

impl Trend {
    pub(crate) fn from_sample(sample: &Sample) -> Self {
        let errors = Series::new(sample, |step| step.error);
        let selections = Series::new(sample, |step| step.test_selection);
        let max_sessions = sample.subjects.iter().map(|sessions| sessions.len()).max();
        let max_sessions = max_sessions.unwrap_or(0);
        let length = max_sessions.div_ceil(MAX_PERIODS).max(1);
        let period = |start: usize| Period {
            first: start + 1,
            last: max_sessions.min(start + length),
            error: errors.compute_mean(start..start + length),
            test_selection: selections.compute_mean(start..start + length),
        };
        Self {
            error_per_session: errors.compute_slope(),
            test_selection_per_session: selections.compute_slope(),
            periods: (0..max_sessions).step_by(length).map(period).collect(),
        }
    }

    /// Returns the largest session count of any subject, minus one.
    pub(crate) fn compute_session_span(&self) -> usize {
        self.periods.last().map_or(0, |period| period.last - 1)
    }
}

impl<'a> Series<'a> {
    fn new(sample: &'a Sample, measure: Measure) -> Self {
        let in_session = |(session_index, session): (usize, &SessionRecord)| {
            let values = session.iter_profiled_steps().filter_map(measure);
            let count = values.clone().count();
            (count > 0).then(|| (session_index, values.sum::<f64>() / count as f64))
        };
        let subjects = sample.subjects.iter();
        let subjects =
            subjects.map(|sessions| sessions.iter().enumerate().filter_map(in_session).collect());
        Self {
            sample,
            subjects: subjects.collect(),
        }
    }

    fn compute_mean(&self, sessions: std::ops::Range<usize>) -> Option<Estimate> {
        let mut values = Vec::new();
        for (subject, points) in self.subjects.iter().enumerate() {
            let within = points
                .iter()
                .filter(|(session_index, _)| sessions.contains(session_index));
            values.extend(within.map(|&(session_index, value)| {
                (self.sample.get_cluster(subject, session_index), value)
            }));
        }
        Estimate::compute_mean(values).map(|mean| mean.clamp_interval(0.0, 1.0))
    }

    /// Returns the within-subject slope, so that strong students who practise more do not appear as
    /// a trend.
    fn compute_slope(&self) -> Option<Estimate> {
        let min_sessions = if self.sample.is_group() {
            2
        } else {
            MIN_TREND_SESSIONS
        };
        let mut products: Vec<Clustered<(f64, f64)>> = Vec::new();
        for (subject, points) in self.subjects.iter().enumerate() {
            if points.len() < min_sessions {
                continue;
            }
            let count = points.len() as f64;
            let mean_index = points.iter().map(|point| point.0 as f64).sum::<f64>() / count;
            let mean_value = points.iter().map(|point| point.1).sum::<f64>() / count;
            products.extend(points.iter().map(|&(session_index, value)| {
                let time = session_index as f64 - mean_index;
                let cluster = self.sample.get_cluster(subject, session_index);
                (cluster, (time * (value - mean_value), time * time))
            }));
        }
        Estimate::compute_ratio(products)
    }
}
