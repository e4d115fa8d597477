//! The size of a point-based solve, chosen so that its work is bounded.

use super::points::LANE_COUNT;
use crate::planner::likelihood::Results;
use crate::planner::problem::Problem;

/// The most tests in the sequence. The others can only be ordered first.
const MAX_STAGES: usize = 40;
const MIN_STAGES: usize = 4;
/// A set order has one table for each stage, and no need to select tests.
const MAX_ORDERED_STAGES: usize = 63;
const MAX_POINTS: usize = 160;
/// Stages are dropped before the points fall below this.
const PREFERRED_MIN_POINTS: usize = 64;
/// The inner products of a belief and a policy in the last pass, as estimated.
const MAX_PRODUCTS: f64 = 30e6;
const QUICK_WORK_DIVISOR: f64 = 4.0;
/// Above this many diagnoses, the number of inner products falls in proportion.
const MAX_FULL_WORK_DIAGNOSES: f64 = 36.0;

#[derive(Clone, Copy)]
pub struct Resolution {
    pub stage_count: usize,
    /// The points at each stage in the last pass.
    point_count: usize,
    /// Whether tests may be taken out of turn after the first.
    pub has_jumps: bool,
    is_quick: bool,
}

impl Resolution {
    pub(crate) fn from_problem(problem: &Problem, results: &[Results], is_quick: bool) -> Self {
        let losses = &problem.stakes.losses;
        let max_stages = if problem.is_ordered {
            MAX_ORDERED_STAGES
        } else {
            MAX_STAGES
        };
        let mut resolution = Self {
            stage_count: results.len().min(max_stages),
            point_count: if is_quick { LANE_COUNT } else { MAX_POINTS },
            has_jumps: !is_quick && !problem.is_ordered,
            is_quick,
        };
        let result_count: usize = results.iter().map(|results| results.outcomes.len()).sum();
        let query_count = 1.0 + 2.0 * result_count as f64 / results.len() as f64;
        let max_products = MAX_PRODUCTS
            * (MAX_FULL_WORK_DIAGNOSES / losses[0].len() as f64).min(1.0)
            / if is_quick { QUICK_WORK_DIVISOR } else { 1.0 };
        loop {
            let Self {
                stage_count,
                point_count,
                ..
            } = resolution;
            let products = resolution.count_tables() * point_count * (point_count + losses.len());
            if products as f64 * query_count <= max_products {
                return resolution;
            } else if stage_count > MIN_STAGES && point_count <= PREFERRED_MIN_POINTS {
                resolution.stage_count -= 1;
            } else if point_count > LANE_COUNT {
                resolution.point_count -= LANE_COUNT;
            } else {
                return resolution;
            }
        }
    }

    /// Returns the number of tables in the last pass, if no charge is shared.
    pub(crate) fn count_tables(self) -> usize {
        self.stage_count * (self.stage_count + 1) / 2
    }

    /// Returns the same stages with few points and no jumps.
    pub(crate) fn to_rough(self) -> Self {
        Self {
            point_count: LANE_COUNT,
            has_jumps: false,
            is_quick: true,
            ..self
        }
    }

    /// Returns the points at each stage in each pass.
    pub(crate) fn list_point_counts(self) -> Vec<usize> {
        if self.is_quick {
            vec![self.point_count / 2, self.point_count]
        } else {
            vec![
                LANE_COUNT,
                self.point_count.min(2 * LANE_COUNT),
                self.point_count,
            ]
        }
    }
}
