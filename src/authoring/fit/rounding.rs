//! Rounding of estimates for a readable file, with enough precision for the posteriors.

use super::estimate::{StudentT, round_to};
use crate::math::find_nearest_quantile;
use crate::scenario::write::{Density, JointDensity};

/// Rounds to four significant digits.
fn round_significant(value: f64) -> f64 {
    round_to(value, value / 1e3)
}

pub(crate) fn round_probabilities(row: &[f64]) -> Vec<f64> {
    row.iter().copied().map(round_significant).collect()
}

pub(crate) fn round_density(t: &StudentT, member: usize) -> Density {
    Density {
        location: round_to(t.location[member], t.scale[member] / 1e3),
        scale: round_significant(t.scale[member]),
        df: Some(round_to(t.df, 0.01)),
    }
}

pub(crate) fn round_joint_density(t: &StudentT) -> JointDensity {
    let members: Vec<Density> = (0..t.location.len())
        .map(|member| round_density(t, member))
        .collect();
    let rows = t.correlation.row_iter();
    JointDensity {
        location: members.iter().map(|member| member.location).collect(),
        scale: members.iter().map(|member| member.scale).collect(),
        correlation: rows
            .map(|row| row.iter().map(|&r| round_to(r, 1e-4)).collect())
            .collect(),
        df: members[0].df,
    }
}

/// Returns rounded bounds for simulated values, slightly wider than the 0.2% and 99.8% quantiles.
/// They stay within 0 and 100 if the records do, and do not pass a point mass at either end.
pub(crate) fn compute_plausible_range(sorted: &[f64], step: f64) -> [f64; 2] {
    let (low, high) = (
        find_nearest_quantile(sorted, 0.002),
        find_nearest_quantile(sorted, 0.998),
    );
    let margin = (0.1 * (high - low)).max(step);
    let is_point_mass = |end: f64| sorted.iter().filter(|&&value| value == end).count() > 4;
    let mut lower = if is_point_mass(low) {
        low
    } else {
        low - margin
    };
    let mut upper = if is_point_mass(high) && low < high {
        high
    } else {
        high + margin
    };
    if low >= 0.0 {
        lower = lower.max(0.5 * low);
    }
    if high <= 100.0 {
        upper = upper.min(100.0);
    }
    let precision = |end: f64| (margin / 2.0).min(end.abs() / 10.0).max(step);
    let lower = round_to(lower, precision(lower));
    [
        lower,
        round_to(upper, precision(upper)).max(round_to(lower + step, step)),
    ]
}
