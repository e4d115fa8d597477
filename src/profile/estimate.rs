//! Estimates with cluster-robust 95% intervals.
//!
//! One session's steps are correlated, and so are one subject's sessions. Each standard error is
//! therefore a leave-one-cluster-out jackknife, used with Student's t with one degree of freedom
//! fewer than there are clusters.

use std::sync::LazyLock;

use serde::ser::{Serialize, SerializeStruct, Serializer};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::text::ExtendedReal;

/// With fewer sessions, or subjects, than this there is no interval.
pub(crate) const MIN_CLUSTERS: usize = 3;
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;
const TABULATED_QUANTILE_COUNT: usize = 100;

/// A value with the index of its cluster. The values of a cluster are always contiguous.
pub type Clustered<T> = (usize, T);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    /// `None` when there is too little data.
    interval: Option<Interval>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Interval {
    low: f64,
    high: f64,
    standard_error: f64,
    degrees_of_freedom: f64,
}

impl Estimate {
    fn without_interval(value: f64) -> Self {
        let interval = None;
        Self { value, interval }
    }

    fn from_standard_error(value: f64, standard_error: f64, degrees_of_freedom: f64) -> Self {
        let half_width = compute_t_quantile(degrees_of_freedom) * standard_error;
        let interval = half_width.is_finite().then_some(Interval {
            low: value - half_width,
            high: value + half_width,
            standard_error,
            degrees_of_freedom,
        });
        Self { value, interval }
    }

    /// `leave_one_out` has the estimate with each cluster omitted in turn, or `None` where it is
    /// undefined.
    pub(crate) fn from_jackknife(
        value: f64,
        leave_one_out: impl IntoIterator<Item = Option<f64>>,
    ) -> Self {
        let (mut clusters, mut squares) = (0, 0.0);
        for replicate in leave_one_out {
            let Some(replicate) = replicate else {
                return Self::without_interval(value);
            };
            clusters += 1;
            squares += (replicate - value).powi(2);
        }
        if clusters < MIN_CLUSTERS {
            return Self::without_interval(value);
        }
        let degrees_of_freedom = clusters as f64 - 1.0;
        Self::from_standard_error(
            value,
            (squares * degrees_of_freedom / clusters as f64).sqrt(),
            degrees_of_freedom,
        )
    }

    /// The sum of the numerators over the sum of the denominators, which are non-negative.
    pub(crate) fn compute_ratio(
        parts: impl IntoIterator<Item = Clustered<(f64, f64)>>,
    ) -> Option<Self> {
        let mut sums: Vec<(f64, f64)> = Vec::new();
        let mut current = None;
        for (cluster, (numerator, denominator)) in
            parts.into_iter().filter(|(_, part)| part.1 > 0.0)
        {
            match sums.last_mut() {
                Some(sum) if current == Some(cluster) => {
                    *sum = (sum.0 + numerator, sum.1 + denominator)
                }
                _ => sums.push((numerator, denominator)),
            }
            current = Some(cluster);
        }
        let (numerator, denominator) =
            sums.iter().copied().reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
        let replicate = |sum: &(f64, f64)| {
            (denominator > sum.1).then(|| (numerator - sum.0) / (denominator - sum.1))
        };
        let estimate = Self::from_jackknife(numerator / denominator, sums.iter().map(replicate));
        // Costs near `f64::MAX` can overflow their sum.
        Some(estimate).filter(|estimate| !estimate.value.is_nan())
    }

    /// The mean of finite values.
    pub fn compute_mean(values: impl IntoIterator<Item = Clustered<f64>>) -> Option<Self> {
        Self::compute_ratio(
            values
                .into_iter()
                .map(|(cluster, value)| (cluster, (value, 1.0))),
        )
    }

    /// Estimates a proportion from (successes, trials) pairs, with Wilson's interval at the
    /// effective sample size, so that 3 of 3 does not give a zero-width interval.
    pub(crate) fn compute_proportion(
        tallies: impl IntoIterator<Item = Clustered<(f64, f64)>>,
    ) -> Option<Self> {
        let mut trial_count = 0.0;
        let mut estimate = Self::compute_ratio(
            tallies
                .into_iter()
                .inspect(|(_, part)| trial_count += part.1),
        )?;
        let proportion = estimate.value;
        if let Some(interval) = &mut estimate.interval {
            let (effective, quantile) = match proportion * (1.0 - proportion) {
                ..=0.0 => (interval.degrees_of_freedom + 1.0, NORMAL_QUANTILE),
                variance => (
                    (variance / interval.standard_error.powi(2)).min(trial_count),
                    compute_t_quantile(interval.degrees_of_freedom),
                ),
            };
            (interval.low, interval.high) =
                compute_wilson_interval(proportion, effective, quantile);
            // A difference of proportions must be no more precise than their own intervals are.
            let implied = (interval.high - interval.low) / (2.0 * quantile);
            interval.standard_error = interval.standard_error.max(implied);
        }
        Some(estimate)
    }

    pub(crate) fn event_proportion(
        events: impl IntoIterator<Item = Clustered<bool>>,
    ) -> Option<Self> {
        let events = events.into_iter();
        Self::compute_proportion(
            events.map(|(cluster, is_success)| (cluster, (f64::from(is_success), 1.0))),
        )
    }

    /// Infinite values keep their rank. The interval is Woodruff's: that of the proportion of
    /// values under the median, mapped through the empirical quantile function.
    pub(crate) fn compute_median(values: &[Clustered<f64>]) -> Option<Self> {
        let mut ordered: Vec<f64> = values.iter().map(|&(_, value)| value).collect();
        let last = ordered.len().checked_sub(1)?;
        let mut select = |rank| *ordered.select_nth_unstable_by(rank, f64::total_cmp).1;
        let value = select(last / 2).midpoint(select(last.div_ceil(2)));
        if value.is_nan() {
            return None;
        }
        let weight_below = |other: f64| f64::from(other < value) + f64::from(other == value) / 2.0;
        let proportion = Self::compute_mean(
            values
                .iter()
                .map(|&(cluster, other)| (cluster, weight_below(other))),
        )?;
        let interval = proportion.interval.map(|proportion| {
            // Clusters that happen to balance are no more precise than independent values.
            let error = proportion
                .standard_error
                .max(0.5 / (values.len() as f64).sqrt());
            let quantile = compute_t_quantile(proportion.degrees_of_freedom);
            let tail_rank = ((0.5 - quantile * error) * last as f64).round().max(0.0) as usize;
            let (low, high) = (select(tail_rank), select(last - tail_rank));
            Interval {
                low,
                high,
                standard_error: (high - low) / (2.0 * quantile),
                degrees_of_freedom: proportion.degrees_of_freedom,
            }
        });
        Some(Self { value, interval })
    }

    /// Subtracts the independent estimate `other`, with Welch's degrees of freedom.
    pub(crate) fn subtract(self, other: Self) -> Option<Self> {
        let value = Some(self.value - other.value).filter(|value| !value.is_nan())?;
        let Some((a, b)) = self.interval.zip(other.interval) else {
            return Some(Self::without_interval(value));
        };
        let (first, second) = (a.standard_error.powi(2), b.standard_error.powi(2));
        let welch = (first + second).powi(2)
            / (first.powi(2) / a.degrees_of_freedom + second.powi(2) / b.degrees_of_freedom);
        let degrees_of_freedom = welch.max(a.degrees_of_freedom.min(b.degrees_of_freedom));
        Some(Self::from_standard_error(
            value,
            (first + second).sqrt(),
            degrees_of_freedom,
        ))
    }

    /// Clamps the interval to the possible values, from `min` to `max`.
    pub(crate) fn clamp_interval(mut self, min: f64, max: f64) -> Self {
        if let Some(interval) = &mut self.interval {
            (interval.low, interval.high) = (interval.low.max(min), interval.high.min(max));
        }
        self
    }

    pub(crate) fn interval(self) -> Option<(f64, f64)> {
        self.interval.map(|interval| (interval.low, interval.high))
    }

    /// Whether the whole interval lies to one side of `reference`, by more than rounding.
    pub(crate) fn excludes(self, reference: f64) -> bool {
        let is_clear = |(low, high)| low > reference + 1e-6 || high < reference - 1e-6;
        self.interval().is_some_and(is_clear)
    }
}

impl Serialize for Estimate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Estimate", 3)?;
        fields.serialize_field("value", &ExtendedReal(self.value))?;
        fields.serialize_field(
            "low",
            &self.interval.map(|interval| ExtendedReal(interval.low)),
        )?;
        fields.serialize_field(
            "high",
            &self.interval.map(|interval| ExtendedReal(interval.high)),
        )?;
        fields.end()
    }
}

/// Wilson's 95% interval for a `proportion` of `trial_count` independent trials.
pub(crate) fn compute_proportion_interval(proportion: f64, trial_count: usize) -> (f64, f64) {
    compute_wilson_interval(proportion, trial_count as f64, NORMAL_QUANTILE)
}

fn compute_wilson_interval(proportion: f64, trial_count: f64, quantile: f64) -> (f64, f64) {
    let correction = quantile * quantile / trial_count;
    let centre = (proportion + correction / 2.0) / (1.0 + correction);
    let half_width = (correction * proportion * (1.0 - proportion) + correction * correction / 4.0)
        .sqrt()
        / (1.0 + correction);
    (
        (centre - half_width).max(0.0).min(proportion),
        (centre + half_width).min(1.0).max(proportion),
    )
}

/// Returns the 97.5% quantile of Student's t. A large report calls this a million times.
fn compute_t_quantile(degrees_of_freedom: f64) -> f64 {
    fn compute_exact(degrees_of_freedom: f64) -> f64 {
        StudentsT::new(0.0, 1.0, degrees_of_freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
    }
    static QUANTILES: LazyLock<[f64; TABULATED_QUANTILE_COUNT]> = LazyLock::new(|| {
        std::array::from_fn(|degrees_of_freedom| compute_exact(degrees_of_freedom as f64))
    });
    match QUANTILES.get(degrees_of_freedom as usize) {
        Some(&tabulated) if degrees_of_freedom.fract() == 0.0 => tabulated,
        Some(_) => compute_exact(degrees_of_freedom),
        // Fisher's expansion in powers of 1 / `degrees_of_freedom`.
        None => {
            NORMAL_QUANTILE
                + 2.372_271 / degrees_of_freedom
                + 2.822_499 / degrees_of_freedom.powi(2)
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    fn assert_interval(estimate: Option<Estimate>, expected: (f64, f64)) {
        let (low, high) = estimate.unwrap().interval().unwrap();
        let is_close = (low - expected.0).abs() < 1e-3 && (high - expected.1).abs() < 1e-3;
        assert!(is_close, "{low} to {high}");
    }

    fn independent_mean(values: &[f64]) -> Option<Estimate> {
        Estimate::compute_mean(values.iter().copied().enumerate())
    }

    #[test]
    fn independent_values_give_textbook_intervals() {
        assert_interval(
            independent_mean(&[1.0, 2.0, 3.0, 4.0, 5.0]),
            (1.0368, 4.9632),
        );
        let (first, second) = (
            independent_mean(&[1.0, 2.0, 3.0]),
            independent_mean(&[2.0, 4.0, 6.0, 8.0]),
        );
        assert_interval(second.unwrap().subtract(first.unwrap()), (-0.8970, 6.8970));
        let all_right = Estimate::event_proportion((0..3).map(|cluster| (cluster, true)));
        assert_interval(all_right, (0.4385, 1.0));
        assert!((compute_t_quantile(120.0) - 1.979_930).abs() < 1e-5);
    }

    #[test]
    fn subtract_with_homogeneous_clusters_keeps_binomial_width() {
        let group = |successes: [f64; 6]| {
            Estimate::compute_proportion(
                successes
                    .map(|successes| (successes, 15.0))
                    .into_iter()
                    .enumerate(),
            )
        };
        let (high, low) = (
            group([8.0, 8.0, 8.0, 8.0, 7.0, 9.0]),
            group([4.0, 4.0, 4.0, 4.0, 3.0, 5.0]),
        );
        let (from, to) = high
            .unwrap()
            .subtract(low.unwrap())
            .unwrap()
            .interval()
            .unwrap();
        // For 48 and 24 of 90 independent trials, Wald's interval has a half-width of 0.138.
        assert!(
            (0.138..0.16).contains(&((to - from) / 2.0)),
            "{from} to {to}"
        );
    }

    #[test]
    fn mean_with_repeats_within_cluster_gains_no_precision() {
        let repeated = (0..50).map(|n| (n / 10, (n / 10 + 1) as f64));
        assert_interval(Estimate::compute_mean(repeated), (1.0368, 4.9632));
        let two_clusters = Estimate::compute_mean((0..50).map(|n| (n / 25, n as f64)));
        assert_eq!(two_clusters, Some(Estimate::without_interval(24.5)));
    }

    #[test]
    fn median_ranks_infinite_values() {
        let median = |values: &[f64]| {
            let values: Vec<_> = values.iter().copied().enumerate().collect();
            Estimate::compute_median(&values).map(|estimate| estimate.value)
        };
        let inf = f64::INFINITY;
        assert_eq!(median(&[inf, 1.0, 2.0, 4.0]), Some(3.0));
        assert_eq!(median(&[inf, inf, 2.0]), Some(inf));
        assert_eq!((median(&[inf, -inf]), median(&[])), (None, None));
    }

    #[test]
    fn intervals_cover_with_unequal_clusters() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut noise = || -> f64 { StandardNormal.sample(&mut rng) };
        let mut covered = [0; 3];
        for _ in 0..1000 {
            let mut values = Vec::new();
            for cluster in 0..12 {
                let level = noise();
                values.extend((0..=cluster % 8).map(|_| (cluster, level + noise())));
            }
            let positive = values
                .iter()
                .map(|&(cluster, value)| (cluster, value > 0.0));
            let estimates = [
                (Estimate::compute_mean(values.iter().copied()), 0.0),
                (Estimate::compute_median(&values), 0.0),
                (Estimate::event_proportion(positive), 0.5),
            ];
            for (count, (estimate, truth)) in covered.iter_mut().zip(estimates) {
                *count += usize::from(!estimate.unwrap().excludes(truth));
            }
        }
        assert!(
            covered.iter().all(|n| (925..985).contains(n)),
            "{covered:?}"
        );
    }
}
