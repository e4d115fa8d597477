//! Reduces a set of points by farthest-point selection on mass times squared Hellinger distance.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use super::points::{LANE_COUNT, Lanes, Points};
use crate::planner::problem::find_min_index;

/// Vectors that are processed together, which is a whole block with eight lanes to a vector.
const UNROLL: usize = 4;

/// Merges `points` into at most `max_count`. `scales` weights each diagnosis and then each
/// resource in the distance, and is 0 for an unlimited resource.
pub(crate) fn cluster_points(points: Points, max_count: usize, scales: &[f32]) -> Points {
    if points.len() <= max_count {
        return points;
    }
    let selection = CentreSelection {
        points: &points,
        max_count,
        scales,
    };
    let (centres, assignments) = pulp::Arch::new().dispatch(selection);
    let dimension = points.dimension;
    let mut sums = vec![0.0; centres.len() * dimension];
    for (index, mass) in points.masses.iter().enumerate() {
        let centre = assignments[index / LANE_COUNT].0[index % LANE_COUNT] as usize;
        for (sum, probability) in sums[centre * dimension..]
            .iter_mut()
            .zip(points.get_belief(index))
        {
            *sum += mass * probability;
        }
    }
    let mut merged = Points::new(dimension, centres.len());
    for (sum, &centre) in sums.chunks_exact(dimension).zip(&centres) {
        merged.push(sum.iter().copied(), 1.0, points.resources[centre]);
    }
    merged
}

struct CentreSelection<'a> {
    points: &'a Points,
    max_count: usize,
    scales: &'a [f32],
}

impl WithSimd for CentreSelection<'_> {
    /// The index of each centre, and each point's nearest centre.
    type Output = (Vec<usize>, Vec<Lanes<u32>>);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self {
            points,
            max_count,
            scales,
        } = self;
        let block_count = points.len().div_ceil(LANE_COUNT);
        let used: Vec<usize> = (0..scales.len()).filter(|&row| scales[row] > 0.0).collect();
        let mut coordinates = Vec::with_capacity(block_count * used.len());
        for block in points.to_blocks().rows.chunks_exact(scales.len()) {
            for &row in &used {
                let mut lanes = block[row];
                lanes
                    .0
                    .iter_mut()
                    .for_each(|value| *value = (*value * scales[row]).sqrt());
                coordinates.push(lanes);
            }
        }
        let mut masses = vec![Lanes::default(); block_count];
        for (lanes, chunk) in masses.iter_mut().zip(points.masses.chunks(LANE_COUNT)) {
            lanes.0[..chunk.len()].copy_from_slice(chunk);
        }
        let mut scores = vec![Lanes([f32::INFINITY; LANE_COUNT]); block_count];
        let mut assignments = vec![Lanes::default(); block_count];
        let mut next = find_min_index(points.masses.iter().map(|&mass| -f64::from(mass)));
        let (mut centres, mut centre) = (Vec::with_capacity(max_count), vec![0.0; used.len()]);
        for label in 0..max_count as u32 {
            centres.push(next);
            for (value, row) in centre
                .iter_mut()
                .zip(&coordinates[next / LANE_COUNT * used.len()..])
            {
                *value = row.0[next % LANE_COUNT];
            }
            // By lane: the greatest score in any block.
            let mut tops = Lanes::<f32>::default();
            let blocks = coordinates.chunks_exact(used.len()).zip(&masses);
            for ((block, masses), (scores, labels)) in
                blocks.zip(scores.iter_mut().zip(&mut assignments))
            {
                let (masses, scores) = (
                    S::as_simd_f32s(&masses.0).0,
                    S::as_mut_simd_f32s(&mut scores.0).0,
                );
                let (labels, tops) = (
                    S::as_mut_simd_u32s(&mut labels.0).0,
                    S::as_mut_simd_f32s(&mut tops.0).0,
                );
                for start in (0..masses.len()).step_by(UNROLL) {
                    let mut distances: [S::f32s; UNROLL] = from_fn(|_| simd.splat_f32s(0.0));
                    for (row, &value) in block.iter().zip(&centre) {
                        for (distance, &coordinate) in distances
                            .iter_mut()
                            .zip(&S::as_simd_f32s(&row.0).0[start..])
                        {
                            let offset = simd.sub_f32s(coordinate, simd.splat_f32s(value));
                            *distance = simd.add_f32s(*distance, simd.mul_f32s(offset, offset));
                        }
                    }
                    for (index, distance) in (start..).zip(distances) {
                        let score = simd.mul_f32s(distance, masses[index]);
                        let is_nearer = simd.less_than_f32s(score, scores[index]);
                        labels[index] =
                            simd.select_u32s(is_nearer, simd.splat_u32s(label), labels[index]);
                        scores[index] = simd.min_f32s(score, scores[index]);
                        tops[index] = simd.max_f32s(tops[index], scores[index]);
                    }
                }
            }
            // Scores are not negative, so their bits sort as they do.
            let top = tops.0.iter().fold(0, |top, score| top.max(score.to_bits()));
            if top == 0 {
                break;
            }
            let lane = tops
                .0
                .iter()
                .position(|score| score.to_bits() == top)
                .unwrap_or(0);
            let block = scores
                .iter()
                .position(|scores| scores.0[lane].to_bits() == top)
                .unwrap_or(0);
            next = block * LANE_COUNT + lane;
        }
        (centres, assignments)
    }
}
