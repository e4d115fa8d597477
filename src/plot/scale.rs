//! The linear and log-odds scales of the probability line and the triangle.

use std::f64::consts::LN_10;

use super::ternary::Barycentric;

/// Replaces zero, whose logarithm is infinite.
const MIN_PROBABILITY: f64 = 1e-15;
/// The range of the odds at the plot's edge, in powers of ten.
const MIN_DECADES: f64 = 2.0;
const MAX_DECADES: f64 = 4.0;

/// A mapping from probabilities to the barycentric coordinates at which they are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    /// Aitchison's centred log-ratios, in which a result moves every belief by the same vector.
    LogOdds {
        /// 2 for the line, 3 for the triangle.
        corner_count: usize,
        /// At an edge, the opposite corner's probability is 10^-`decades` times the geometric mean
        /// of the others.
        decades: f64,
    },
}

impl Scale {
    /// Returns the narrowest log-odds scale that contains `points`, except those with a zero.
    pub(crate) fn fit_log_odds(
        corner_count: usize,
        points: impl Iterator<Item = Barycentric>,
    ) -> Self {
        let count = corner_count as f64;
        let ratios = points
            .filter(|point| point[..corner_count].iter().all(|&p| p > 0.0))
            .flat_map(|point| compute_log_ratios(point, corner_count));
        let required = -ratios.fold(0.0, f64::min) * count / (count - 1.0) / LN_10;
        let decades = required.ceil().clamp(MIN_DECADES, MAX_DECADES);
        Self::LogOdds {
            corner_count,
            decades,
        }
    }

    /// Returns the coordinates of `probabilities`. A point beyond the range is put on the edge.
    pub(crate) fn to_coordinates(self, probabilities: Barycentric) -> Barycentric {
        let Self::LogOdds {
            corner_count,
            decades,
        } = self
        else {
            return probabilities;
        };
        let span = compute_span(corner_count, decades);
        let mut coordinates = compute_log_ratios(probabilities, corner_count);
        let used = &mut coordinates[..corner_count];
        used.iter_mut()
            .for_each(|x| *x = *x / span + 1.0 / corner_count as f64);
        // Michelot's projection onto the simplex: each pass zeroes at least one coordinate.
        while used.iter().any(|&x| x < 0.0) {
            let positive = used.iter().filter(|&&x| x > 0.0);
            let shift = (positive.clone().sum::<f64>() - 1.0) / positive.count() as f64;
            used.iter_mut()
                .for_each(|x| *x = if *x > 0.0 { *x - shift } else { 0.0 });
        }
        coordinates
    }

    /// The inverse of [`Self::to_coordinates`].
    pub(crate) fn to_probabilities(self, mut coordinates: Barycentric) -> Barycentric {
        if let Self::LogOdds {
            corner_count,
            decades,
        } = self
        {
            let span = compute_span(corner_count, decades);
            let used = &mut coordinates[..corner_count];
            used.iter_mut().for_each(|x| *x = (*x * span).exp());
            crate::math::normalize_weights(used);
        }
        coordinates
    }
}

/// Returns the change in a log-ratio between a corner and the opposite edge.
fn compute_span(corner_count: usize, decades: f64) -> f64 {
    (corner_count - 1) as f64 * decades * LN_10
}

/// Returns each log probability less their mean, and 0 from index `corner_count`.
fn compute_log_ratios(probabilities: Barycentric, corner_count: usize) -> Barycentric {
    let logs = probabilities.map(|p| p.max(MIN_PROBABILITY).ln());
    let mean = logs[..corner_count].iter().sum::<f64>() / corner_count as f64;
    std::array::from_fn(|index| {
        if index < corner_count {
            logs[index] - mean
        } else {
            0.0
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_close(actual: Barycentric, expected: Barycentric) {
        let is_close = actual
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-9);
        assert!(is_close, "expected {expected:?}, got {actual:?}");
    }

    #[test]
    fn line_position_is_linear_in_log_odds() {
        let scale = Scale::fit_log_odds(2, [[0.998, 0.002, 0.0]].into_iter());
        // Odds of 10 are one decade right of the centre, on a range of three each way.
        let coordinates = scale.to_coordinates([1.0 / 11.0, 10.0 / 11.0, 0.0]);
        assert_close(coordinates, [1.0 / 3.0, 2.0 / 3.0, 0.0]);
        assert_close(
            scale.to_probabilities(coordinates),
            [1.0 / 11.0, 10.0 / 11.0, 0.0],
        );
    }

    #[test]
    fn result_translates_every_belief_equally() {
        let scale = Scale::fit_log_odds(3, std::iter::empty());
        let compute_shift = |before: Barycentric| -> Barycentric {
            let after = [before[0] * 0.2, before[1] * 0.9, before[2] * 0.4];
            let [from, to] = [before, after].map(|point| scale.to_coordinates(point));
            std::array::from_fn(|index| to[index] - from[index])
        };
        assert_close(
            compute_shift([0.9, 0.07, 0.03]),
            compute_shift([0.2, 0.3, 0.5]),
        );
    }

    #[test]
    fn zero_probability_maps_to_edge() {
        let scale = Scale::fit_log_odds(3, [[1.0, 0.0, 0.0]].into_iter());
        assert_close(scale.to_coordinates([1.0, 0.0, 0.0]), [1.0, 0.0, 0.0]);
        assert_close(scale.to_coordinates([0.5, 0.0, 0.5]), [0.5, 0.0, 0.5]);
    }
}
