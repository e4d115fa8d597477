//! Entropy contours over the probability triangle.

use std::f64::consts::LN_2;

use super::ternary::{Barycentric, Point};
use crate::belief::compute_entropy;

/// The uncertainties H at which contours are drawn. The centre has 1.0986 and the corners 0.
pub(crate) const CONTOUR_LEVELS: [f64; 4] = [1.05, 0.9, 0.7, 0.4];

/// The number of line segments in each of a contour's six symmetric sectors.
const SEGMENTS_PER_SECTOR: usize = 16;
const CENTRE: f64 = 1.0 / 3.0;

/// Returns polylines along which H equals `level`: one closed ring if `level` exceeds log 2, and
/// otherwise one arc across each corner.
pub(crate) fn compute_contour(level: f64) -> Vec<Vec<Point>> {
    // Entropy is concave, so it decreases monotonically along each ray from the centre to an edge.
    let first_ray = 0.5 + 0.5 * bisect_entropy(level, |t| [0.5 + t / 2.0, 0.5 - t / 2.0, 0.0]);
    let sector: Vec<Barycentric> = (0..=SEGMENTS_PER_SECTOR)
        .map(|index| {
            let ray_end = first_ray + (1.0 - first_ray) * index as f64 / SEGMENTS_PER_SECTOR as f64;
            let ray = |t: f64| [ray_end, 1.0 - ray_end, 0.0].map(|end| CENTRE + t * (end - CENTRE));
            ray(bisect_entropy(level, ray))
        })
        .collect();
    let mirrored = sector.iter().rev().skip(1).map(|&[a, b, c]| [a, c, b]);
    let arc: Vec<Barycentric> = sector.iter().copied().chain(mirrored).collect();
    let arcs = (0..3).map(|rotation| {
        let rotate = |mut coordinates: Barycentric| {
            coordinates.rotate_left(rotation);
            Point::from_barycentric(coordinates)
        };
        arc.iter().copied().map(rotate).collect::<Vec<_>>()
    });
    if level > LN_2 {
        vec![arcs.flatten().collect()]
    } else {
        arcs.collect()
    }
}

/// Returns the entropy curve for two diagnoses: `x` is the probability of the second, and `y` is H
/// divided by its maximum, so both range from 0 to 1.
pub(crate) fn compute_entropy_curve(segment_count: usize) -> Vec<Point> {
    let point = |index| {
        let x = index as f64 / segment_count as f64;
        let y = compute_entropy(&[x, 1.0 - x]) / LN_2;
        Point { x, y }
    };
    (0..=segment_count).map(point).collect()
}

/// Returns the parameter of `path`, from 0 to 1, at which the entropy decreases to `level`.
fn bisect_entropy(level: f64, path: impl Fn(f64) -> Barycentric) -> f64 {
    let (mut above, mut below) = (0.0, 1.0);
    for _ in 0..24 {
        let middle = (above + below) / 2.0;
        if compute_entropy(&path(middle)) > level {
            above = middle;
        } else {
            below = middle;
        }
    }
    above
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contour_points_have_entropy_of_level() {
        for level in CONTOUR_LEVELS {
            for point in compute_contour(level).concat() {
                assert!(
                    (compute_entropy(&point.to_barycentric()) - level).abs() < 1e-5,
                    "{level}"
                );
            }
        }
    }

    #[test]
    fn contour_is_closed_only_above_log_two() {
        let ring = &compute_contour(0.9)[0];
        let distance = |(a, b): (&Point, &Point)| (a.x - b.x).hypot(a.y - b.y);
        let mut neighbours = ring.iter().zip(ring.iter().cycle().skip(1));
        assert!(neighbours.all(|pair| distance(pair) < 0.05));

        let arcs = compute_contour(0.4);
        assert_eq!(arcs.len(), 3);
        let is_on_edge = |point: &Point| {
            point
                .to_barycentric()
                .iter()
                .any(|coordinate| coordinate.abs() < 1e-5)
        };
        assert!(
            arcs.iter()
                .all(|arc| is_on_edge(&arc[0]) && is_on_edge(&arc[2 * SEGMENTS_PER_SECTOR]))
        );
    }
}
