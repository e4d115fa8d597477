//! The distribution of one measurement under one diagnosis.

use std::f64::consts::{PI, TAU};
use std::fmt;

use rand::{Rng, RngExt};
use rand_distr::{StandardNormal, StudentT};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::text;

/// The maximum magnitude of a measurement, location or scale. Its reciprocal is the minimum scale.
/// These bounds keep squared distances finite.
pub(crate) const MAX_MEASUREMENT: f64 = 1e30;
/// Above these degrees of freedom, Student's t equals the normal to within rounding error.
const MAX_STUDENT_DF: f64 = 1e8;

/// The scale on which a measurement is normal or Student t.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    Linear,
    /// The logarithm of the measurement plus `shift`.
    Log {
        shift: f64,
    },
}

impl Axis {
    /// Maps `value` to a coordinate on this axis: negative infinity if it is outside the support.
    pub(super) fn transform_value(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Log { shift } => (value + shift).max(0.0).ln(),
        }
    }

    pub(super) fn invert_coordinate(self, coordinate: f64) -> f64 {
        match self {
            Self::Linear => coordinate,
            Self::Log { shift } => coordinate.exp() - shift,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Density {
    pub axis: Axis,
    pub location: f64,
    pub scale: f64,
    /// Degrees of freedom of Student's t; infinite for the normal.
    pub df: f64,
}

impl Density {
    fn is_normal(&self) -> bool {
        self.df > MAX_STUDENT_DF
    }

    pub(super) fn get_finite_df(&self) -> f64 {
        self.df.min(MAX_STUDENT_DF)
    }

    /// Returns the measurement at the standardised coordinate `z`.
    pub(crate) fn get_value_at(&self, z: f64) -> f64 {
        let value = self.axis.invert_coordinate(self.location + self.scale * z);
        value.clamp(-MAX_MEASUREMENT, MAX_MEASUREMENT)
    }

    pub(crate) fn log_pdf(&self, value: f64) -> f64 {
        let coordinate = self.axis.transform_value(value);
        if !coordinate.is_finite() {
            return f64::NEG_INFINITY;
        }
        let z = (coordinate - self.location) / self.scale;
        let standard_log_pdf = if self.is_normal() {
            -0.5 * (z * z + TAU.ln())
        } else {
            let (df, power) = (self.df, 0.5 * (self.df + 1.0));
            let constant = libm::lgamma(power) - libm::lgamma(0.5 * df) - 0.5 * (df * PI).ln();
            constant - power * (z * z / df).ln_1p()
        };
        let log_jacobian = if self.axis == Axis::Linear {
            0.0
        } else {
            coordinate
        };
        standard_log_pdf - self.scale.ln() - log_jacobian
    }

    /// Returns the measurement whose cumulative probability is `probability`.
    pub fn compute_quantile(&self, probability: f64) -> f64 {
        let probability = probability.clamp(1e-12, 1.0 - 1e-12);
        // statrs's inverse CDF is inaccurate at high `df`, where the normal one is a close
        // approximation.
        self.get_value_at(match StudentsT::new(0.0, 1.0, self.df) {
            Ok(student) if self.df < 1e4 => student.inverse_cdf(probability),
            _ => Normal::standard().inverse_cdf(probability),
        })
    }

    pub(super) fn sample_value(&self, decimals: usize, rng: &mut impl Rng) -> f64 {
        let z = match StudentT::new(self.df) {
            Ok(student) if !self.is_normal() => rng.sample(student),
            _ => rng.sample(StandardNormal),
        };
        self.get_rounded_value_at(z, decimals)
    }

    /// Returns the measurement at `z`, rounded to `decimals` decimal places and within the support.
    pub(crate) fn get_rounded_value_at(&self, z: f64, decimals: usize) -> f64 {
        let round = |value: f64| format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0;
        let mut rounded = round(self.get_value_at(z));
        let mut step = 0.1f64.powi(decimals as i32);
        while !self.axis.transform_value(rounded).is_finite() {
            rounded = round(rounded + step);
            step *= 2.0;
        }
        rounded
    }
}

/// Formats the median and the central 95% interval, which apply to every distribution family.
impl fmt::Display for Density {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [low, high] = [0.025, 0.975]
            .map(|probability| text::format_amount(self.compute_quantile(probability)));
        write!(
            formatter,
            "{} (95%: {low} to {high})",
            text::format_amount(self.get_value_at(0.0))
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_pdf_and_quantile_match_closed_forms() {
        let cauchy = Density {
            axis: Axis::Log { shift: 1.0 },
            location: 0.0,
            scale: 2.0,
            df: 1.0,
        };
        let upper_quartile = 2f64.exp() - 1.0;
        assert!((cauchy.compute_quantile(0.75) - upper_quartile).abs() < 1e-6);
        let expected_density = 1.0 / (4.0 * PI * 2f64.exp());
        assert!((cauchy.log_pdf(upper_quartile) - expected_density.ln()).abs() < 1e-12);
        assert_eq!(cauchy.log_pdf(-1.0), f64::NEG_INFINITY);
        let normal = Density {
            axis: Axis::Linear,
            df: f64::INFINITY,
            ..cauchy
        };
        assert_eq!(normal.to_string(), "0 (95%: -3.92 to 3.92)");
    }
}
