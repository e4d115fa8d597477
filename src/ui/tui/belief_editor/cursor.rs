//! Moves a belief by arrow key or mouse. Neither sets a probability to zero.

use crate::plot::Barycentric;

/// Smaller percentages must be typed.
const MIN_PERCENT: f64 = 1.0;
const STEP_PERCENT: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

/// Returns the next grid value above or below `probability`, within `total`. The step is one
/// percentage point if `fine` or near either bound.
pub(crate) fn step_probability(probability: f64, total: f64, upwards: bool, fine: bool) -> f64 {
    let (value, total) = (100.0 * probability, 100.0 * total);
    // The offset makes a value on the grid move to the next grid value.
    let from = value + if upwards { 1e-6 } else { -1e-6 };
    let step_size = if fine || from.min(total - from) < STEP_PERCENT {
        1.0
    } else {
        STEP_PERCENT
    };
    let moved = if upwards {
        ((from / step_size).ceil() * step_size)
            .min(total - MIN_PERCENT)
            .max(value)
    } else {
        ((from / step_size).floor() * step_size)
            .max(MIN_PERCENT)
            .min(value)
    };
    moved / 100.0
}

pub(crate) fn move_cursor(
    [left, right, top]: Barycentric,
    direction: Direction,
    fine: bool,
) -> Barycentric {
    let lower = left + right;
    if let Direction::Left | Direction::Right = direction {
        let moved = step_probability(right, lower, direction == Direction::Right, fine);
        return if moved == right {
            [left, right, top]
        } else {
            [lower - moved, moved, top]
        };
    }
    let moved = step_probability(top, 1.0, direction == Direction::Up, fine);
    if moved == top {
        return [left, right, top];
    }
    // Both lower corners change equally, which is a vertical move, until one reaches the minimum.
    let rest = 1.0 - moved;
    let floor = (MIN_PERCENT / 100.0).min(rest / 2.0);
    let level = (100.0 * (left + (rest - lower) / 2.0)).round_ties_even() / 100.0;
    let left = level.max(floor).min(rest - floor);
    [left, rest - left, moved]
}

/// Returns the integer percentages nearest to `clicked`, clamped to the triangle or line.
pub(crate) fn snap_to_grid(clicked: Barycentric, corners: usize) -> Barycentric {
    let inside = clicked.map(|probability| probability.max(0.0));
    let total: f64 = inside.iter().sum();
    let mut percents = [0.0; 3];
    for corner in 0..corners {
        percents[corner] = (100.0 * inside[corner] / total).round().max(MIN_PERCENT);
    }
    let largest = (0..corners).max_by(|&a, &b| percents[a].total_cmp(&percents[b]));
    percents[largest.unwrap_or(0)] += 100.0 - percents.iter().sum::<f64>();
    percents.map(|percent| percent / 100.0)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand::rngs::ChaCha8Rng;

    use super::Direction::*;
    use super::*;

    #[test]
    fn step_snaps_to_grid_and_shrinks_near_bounds() {
        let down = |probability| (100.0 * step_probability(probability, 1.0, false, false)).round();
        assert_eq!(
            [0.33, 0.3, 0.05, 0.01, 0.99].map(down),
            [30.0, 25.0, 4.0, 1.0, 98.0]
        );
        assert_eq!(step_probability(0.002, 1.0, false, false), 0.002);
    }

    #[test]
    fn cursor_and_click_never_reach_zero() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let mut probabilities = [1.0 / 3.0; 3];
        for _ in 0..500 {
            let (direction, fine) = (
                *[Left, Right, Up, Down].choose(&mut rng).unwrap(),
                rng.random(),
            );
            for _ in 0..rng.random_range(1..40) {
                probabilities = move_cursor(probabilities, direction, fine);
                assert!(
                    probabilities.iter().all(|&probability| probability > 0.004),
                    "{probabilities:?}"
                );
                assert!((probabilities.iter().sum::<f64>() - 1.0).abs() < 1e-9);
            }
        }
        assert_eq!(snap_to_grid([1.4, -0.1, -0.3], 3), [0.98, 0.01, 0.01]);
        assert_eq!(snap_to_grid([-0.1, 1.1, 0.0], 2), [0.01, 0.99, 0.0]);
    }
}
