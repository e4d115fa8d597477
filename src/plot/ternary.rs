//! Converts between beliefs and points in the probability triangle.

use crate::belief::Belief;

/// The height of the triangle with unit sides: √3 / 2.
pub(crate) const TRIANGLE_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// Barycentric coordinates: the probabilities of the left, right and top corners.
pub type Barycentric = [f64; 3];

/// The left corner is (0, 0), the right (1, 0) and the top (0.5, √3 / 2): `y` increases upwards.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub(crate) fn from_barycentric([_, right, top]: Barycentric) -> Self {
        Self {
            x: right + top / 2.0,
            y: top * TRIANGLE_HEIGHT,
        }
    }

    /// Returns the barycentric coordinates. Outside the triangle, one or two of them are negative.
    pub(crate) fn to_barycentric(self) -> Barycentric {
        let top = self.y / TRIANGLE_HEIGHT;
        let right = self.x - top / 2.0;
        [1.0 - right - top, right, top]
    }
}

/// The diagnoses at the two lower corners. The top corner aggregates all the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corners {
    pub left: usize,
    pub right: usize,
}

impl Corners {
    /// Uses index order if `belief` has at most three diagnoses, and otherwise the two most likely.
    pub(crate) fn for_belief(belief: &Belief) -> Self {
        match belief.rank_diagnoses()[..] {
            [left, right, _, _, ..] => Self { left, right },
            _ => Self { left: 0, right: 1 },
        }
    }

    /// Assigns `left` to the left corner, swapping the corners if it was at the right.
    pub(crate) fn with_left(self, left: usize) -> Self {
        let right = if left == self.right {
            self.left
        } else {
            self.right
        };
        Self { left, right }
    }

    /// Assigns `right` to the right corner, swapping the corners if it was at the left.
    pub(crate) fn with_right(self, right: usize) -> Self {
        let left = if right == self.left {
            self.right
        } else {
            self.left
        };
        Self { left, right }
    }

    /// Returns the diagnosis at the top corner if `diagnosis_count` is 3.
    pub(crate) fn get_top_diagnosis(self, diagnosis_count: usize) -> Option<usize> {
        self.list_other_diagnoses(diagnosis_count)
            .next()
            .filter(|_| diagnosis_count == 3)
    }

    pub(crate) fn compute_barycentric(self, belief: &[f64]) -> Barycentric {
        let top = self
            .list_other_diagnoses(belief.len())
            .map(|other| belief[other])
            .sum();
        [belief[self.left], belief[self.right], top]
    }

    pub(crate) fn compute_point(self, belief: &[f64]) -> Point {
        Point::from_barycentric(self.compute_barycentric(belief))
    }

    /// Returns the belief with these barycentric coordinates, dividing `top` in proportion to
    /// `reference` (equally, if its other diagnoses are all zero). `None` if the coordinates are
    /// not probabilities.
    pub(crate) fn compute_belief(
        self,
        [left, right, top]: Barycentric,
        reference: &Belief,
    ) -> Option<Belief> {
        let [_, _, reference_top] = self.compute_barycentric(reference);
        let probability = |diagnosis| match diagnosis {
            _ if diagnosis == self.left => left,
            _ if diagnosis == self.right => right,
            _ if reference_top > 0.0 => top * (reference[diagnosis] / reference_top),
            _ => top / (reference.len() - 2) as f64,
        };
        Belief::from_weights((0..reference.len()).map(probability).collect()).ok()
    }

    fn list_other_diagnoses(self, diagnosis_count: usize) -> impl Iterator<Item = usize> {
        (0..diagnosis_count).filter(move |&other| other != self.left && other != self.right)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(actual: &[f64], expected: &[f64]) {
        let is_close = actual
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-12);
        assert!(is_close, "expected {expected:?}, got {actual:?}");
    }

    #[test]
    fn coordinate_is_distance_from_opposite_edge() {
        let point = Point::from_barycentric([0.5, 0.2, 0.3]);
        let from_right_side = (3f64.sqrt() * (1.0 - point.x) - point.y) / 2.0;
        assert_close(
            &[from_right_side, point.y],
            &[0.5 * TRIANGLE_HEIGHT, 0.3 * TRIANGLE_HEIGHT],
        );
        assert_close(&point.to_barycentric(), &[0.5, 0.2, 0.3]);
    }

    #[test]
    fn top_corner_aggregates_other_diagnoses_proportionally() {
        let belief = Belief::from_weights(vec![1.0, 2.5, 1.5, 5.0]).unwrap();
        let corners = Corners::for_belief(&belief);
        assert_eq!(
            (corners.left, corners.right, corners.get_top_diagnosis(4)),
            (3, 1, None)
        );
        assert_close(&corners.compute_barycentric(&belief), &[0.5, 0.25, 0.25]);
        let moved = corners.compute_belief([0.3, 0.2, 0.5], &belief).unwrap();
        assert_close(&moved, &[0.2, 0.2, 0.3, 0.3]);
    }
}
