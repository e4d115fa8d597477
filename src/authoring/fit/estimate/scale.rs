//! Transformations under which a measurement may follow a Student t distribution.

use crate::math::find_nearest_quantile;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Plain,
    /// The logarithm of the value plus the shift.
    Log {
        shift: f64,
    },
}

/// A measured column and its scale.
pub type Member = (usize, Scale);

impl Scale {
    /// `None` where the logarithm is undefined.
    pub(crate) fn transform_value(self, value: f64) -> Option<f64> {
        match self {
            Self::Plain => Some(value),
            Self::Log { shift } => (value + shift > 0.0).then(|| (value + shift).ln()),
        }
    }

    /// Returns the log Jacobian of the transformation at the transformed value `scaled`.
    pub(crate) fn log_jacobian(self, scaled: f64) -> f64 {
        match self {
            Self::Plain => 0.0,
            Self::Log { .. } => -scaled,
        }
    }

    /// Returns the candidate log scales. Each shift leaves a margin below the observed minimum, so
    /// that a smaller value, such as zero, still has a density.
    pub(crate) fn list_log_candidates(sorted: &[f64], step: f64) -> Vec<Self> {
        let Some(&min) = sorted.first() else {
            return Vec::new();
        };
        let median = find_nearest_quantile(sorted, 0.5);
        let range = (find_nearest_quantile(sorted, 0.75) - min).max(step);
        let smallest = match min {
            ..0.0 => round_up(-2.0 * min + 0.1 * (median - min) + step),
            _ if min > 0.25 * median && min > 3.0 * step => 0.0,
            _ => round_up(step.max(0.02 * (median - min))),
        };
        let larger = [0.1, 0.5].map(|fraction| round_up(fraction * range));
        let larger = larger
            .into_iter()
            .filter(|&shift| smallest > 0.0 && shift > smallest);
        let shifts = [smallest].into_iter().chain(larger);
        shifts.map(|shift| Self::Log { shift }).collect()
    }
}

/// Rounds `value` to a multiple of the largest power of ten that is at most `precision`.
pub(crate) fn round_to(value: f64, precision: f64) -> f64 {
    let exponent = (precision.log10() + 1e-9).floor() as i32;
    let units = (value / 10f64.powi(exponent)).round() + 0.0;
    format!("{units}e{exponent}").parse().unwrap_or(value)
}

/// Rounds a positive `value` up to one significant digit.
fn round_up(value: f64) -> f64 {
    let unit = round_to(10f64.powf(value.log10().floor()), value);
    round_to((value / unit - 1e-9).ceil() * unit, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_candidates_cover_values_below_observed_minimum() {
        for (sorted, lower) in [([0.1, 1.2, 50.0], 0.0), ([-0.7, 2.5, 56.0], -1.3)] {
            let scales = Scale::list_log_candidates(&sorted, 0.1);
            assert!(
                !scales.is_empty() && scales.iter().all(|s| s.transform_value(lower).is_some())
            );
        }
        assert_eq!(
            Scale::list_log_candidates(&[90.0, 120.0, 200.0], 1.0),
            [Scale::Log { shift: 0.0 }]
        );
    }

    #[test]
    fn rounding_gives_short_decimals() {
        assert_eq!(round_to(0.1 + 0.2, 0.05), 0.3);
        assert_eq!(round_to(1234.0, 100.0), 1200.0);
        assert_eq!([0.1, 0.21, 950.0].map(round_up), [0.1, 0.3, 1000.0]);
    }
}
