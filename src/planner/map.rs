//! The best move at any belief, for plots and thresholds.

use super::point_based;
use super::problem::{AlphaVector, Move, compute_dot, find_min_index, quantize_value};
use super::tier::{Capacity, Exhaustive, Instance, MIN_BAND_COUNT};
use crate::belief::Belief;
use crate::plot::{Corners, Regions};

/// Problems up to these sizes are solved exhaustively at each belief of a map.
const LINE_CAPACITY: Capacity = Capacity::for_binary_tests(12);
const SIMPLEX_CAPACITY: Capacity = Capacity::for_binary_tests(9);
const MAX_REFINEMENTS: usize = 60;
/// Grid beliefs are spread over this many of the likeliest diagnoses.
const MAX_GRID_DIAGNOSES: usize = 3;
/// Keeps every diagnosis possible at a belief that is solved for.
const MIN_PROBABILITY: f64 = 1e-12;
/// A policy must beat the earlier ones by this fraction, so that rounding opens no region.
const RELATIVE_TIE: f64 = 1e-11;

/// A set of policies whose lower envelope gives the best move at each belief.
#[derive(Clone, Debug)]
pub struct DecisionMap {
    /// The actions come first, so that they win ties.
    vectors: Vec<AlphaVector>,
    /// Whether the boundaries of the actions' regions are exact. The choice between tests inside
    /// the testing region is exact only at the beliefs that were solved for.
    pub is_exact: bool,
}

/// A range of one diagnosis's probability over which one choice is best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub start: f64,
    pub end: f64,
    /// The best action, or `None` where it is better to test.
    pub action: Option<usize>,
}

impl DecisionMap {
    /// Returns the map for acting at once, whose boundaries are the treatment thresholds.
    pub(crate) fn from_losses(losses: &[Vec<f64>]) -> Self {
        let build_vector = |(action, losses): (usize, &Vec<f64>)| AlphaVector {
            first_move: Move::Act(action),
            losses: losses.clone(),
        };
        Self {
            vectors: losses.iter().enumerate().map(build_vector).collect(),
            is_exact: true,
        }
    }

    pub(super) fn build(instance: &Instance, posterior: &Belief) -> Self {
        let mut map = Self::from_losses(&instance.problem.stakes.losses);
        if instance.problem.tests.is_empty() {
            return map;
        }
        let is_line = posterior.len() == 2;
        let centre = build_mixture(&[
            (posterior, 0.5),
            (&vec![1.0 / posterior.len() as f64; posterior.len()], 0.5),
        ]);
        let capacity = if is_line {
            LINE_CAPACITY
        } else {
            SIMPLEX_CAPACITY
        };
        map.is_exact = false;
        match instance.choose_method(capacity) {
            Some(method) if is_line => {
                let solver = instance.prepare_exhaustive(method, &centre);
                map.add_best_policy(&solver, posterior);
                map.is_exact =
                    map.refine_thresholds(&solver) && instance.find_measurement().is_none();
            }
            Some(method) => {
                let solver = instance.prepare_exhaustive(method, &centre);
                for belief in build_grid(posterior, 16) {
                    map.add_best_policy(&solver, &belief);
                }
            }
            None => {
                let grid = build_grid(posterior, if is_line { 128 } else { 22 });
                let beliefs: Vec<&[f64]> = [&centre]
                    .into_iter()
                    .chain(&grid)
                    .map(|belief| &belief[..])
                    .collect();
                let results = instance.build_results(&centre, MIN_BAND_COUNT);
                map.vectors.extend(point_based::list_policies(
                    &instance.problem,
                    &results,
                    &beliefs,
                ));
            }
        }
        map
    }

    /// Returns whether the best policy at `belief` beats those in the map, and so was added.
    fn add_best_policy(&mut self, solver: &Exhaustive, belief: &[f64]) -> bool {
        let belief: Vec<f64> = belief.iter().map(|p| p.max(MIN_PROBABILITY)).collect();
        self.vectors.push(solver.find_best_policy(&belief));
        let is_best = self.find_best_index(&belief) == self.vectors.len() - 1;
        self.vectors
            .truncate(self.vectors.len() - usize::from(!is_best));
        is_best
    }

    /// Solves at each boundary until none moves. The value is concave, so an action that is best
    /// at both ends of its interval is best throughout. Returns whether that point was reached.
    fn refine_thresholds(&mut self, solver: &Exhaustive) -> bool {
        let mut solved = Vec::new();
        for _ in 0..MAX_REFINEMENTS {
            let intervals = self.list_intervals(&[0.0, 1.0], &[1.0, 0.0]);
            let mut boundaries = intervals[1..].iter().map(|interval| interval.start);
            let Some(probability) = boundaries.find(|boundary| !solved.contains(boundary)) else {
                return true;
            };
            solved.push(probability);
            self.add_best_policy(solver, &[probability, 1.0 - probability]);
        }
        false
    }

    fn find_best_index(&self, belief: &[f64]) -> usize {
        let mut best = (0, f64::INFINITY);
        for (index, vector) in self.vectors.iter().enumerate() {
            let loss = compute_dot(&vector.losses, belief);
            if loss + RELATIVE_TIE * loss.abs() < best.1 {
                best = (index, loss);
            }
        }
        best.0
    }

    /// Returns the best move at `belief`, which need not sum to 1.
    pub fn find_best_move(&self, belief: &[f64]) -> Move {
        self.vectors[self.find_best_index(belief)].first_move
    }

    /// Returns the actions' regions in the triangle of `corners`, whose top corner is divided
    /// among the other diagnoses in proportion to `reference`.
    pub(crate) fn compute_regions(&self, corners: Corners, reference: &Belief) -> Regions {
        // With two diagnoses, the top corner has no belief.
        let top = corners.compute_belief([0.0, 0.0, 1.0], reference);
        let project = |AlphaVector { first_move, losses }: &AlphaVector| {
            let top_loss = top.as_ref().map_or(0.0, |top| compute_dot(losses, top));
            let action = match *first_move {
                Move::Act(action) => Some(action),
                Move::Test(_) => None,
            };
            (
                action,
                [losses[corners.left], losses[corners.right], top_loss],
            )
        };
        Regions::from_policies(&self.vectors.iter().map(project).collect::<Vec<_>>())
    }

    /// Divides the segment of beliefs from `origin` (0) to `target` (1) by what is best. With two
    /// diagnoses and the two certainties, the boundaries are the test and treatment thresholds.
    pub(crate) fn list_intervals(&self, origin: &[f64], target: &[f64]) -> Vec<Interval> {
        let project = |vector: &AlphaVector| {
            let intercept = compute_dot(&vector.losses, origin);
            (intercept, compute_dot(&vector.losses, target) - intercept)
        };
        let lines: Vec<(f64, f64)> = self.vectors.iter().map(project).collect();
        let mut current = find_min_index(lines.iter().map(|line| line.0));
        let mut intervals: Vec<Interval> = Vec::new();
        let mut start = 0.0;
        // The slope falls at each turn, so the walk along the envelope ends.
        while start < 1.0 {
            let (intercept, slope) = lines[current];
            let compute_crossing = |line: &(f64, f64)| {
                let is_steeper = line.1 < slope - RELATIVE_TIE * slope.abs();
                if is_steeper {
                    (line.0 - intercept) / (slope - line.1)
                } else {
                    f64::INFINITY
                }
            };
            let next = find_min_index(lines.iter().map(compute_crossing));
            let end = compute_crossing(&lines[next]).clamp(start, 1.0);
            let action = match self.vectors[current].first_move {
                Move::Act(action) => Some(action),
                Move::Test(_) => None,
            };
            match intervals.last_mut() {
                Some(last) if last.action == action || end - start < MIN_PROBABILITY => {
                    last.end = end
                }
                None if end < MIN_PROBABILITY => {}
                None => intervals.push(Interval {
                    start: 0.0,
                    end,
                    action,
                }),
                Some(_) => intervals.push(Interval { start, end, action }),
            }
            (current, start) = (next, end);
        }
        intervals
    }
}

fn build_mixture(parts: &[(&[f64], f64)]) -> Vec<f64> {
    let compute_sum = |diagnosis: usize| {
        parts
            .iter()
            .map(|(belief, weight)| belief[diagnosis] * weight)
            .sum()
    };
    (0..parts[0].0.len()).map(compute_sum).collect()
}

/// Returns `posterior` and a lattice over its likeliest diagnoses, with `divisions` steps along
/// each edge. A power of the coordinates makes it denser near the edges, where thresholds lie.
fn build_grid(posterior: &Belief, divisions: usize) -> Vec<Vec<f64>> {
    let ranked = posterior.rank_diagnoses();
    let mut spanned = ranked[..ranked.len().min(MAX_GRID_DIAGNOSES)].to_vec();
    spanned.sort_unstable();
    let mut grid = vec![
        posterior
            .iter()
            .map(|&p| quantize_value(p))
            .collect::<Vec<f64>>(),
    ];
    let spanned_mass: f64 = spanned.iter().map(|&diagnosis| grid[0][diagnosis]).sum();
    for first in 0..=divisions {
        let second_min = if spanned.len() == 2 {
            divisions - first
        } else {
            0
        };
        for second in second_min..=divisions - first {
            let steps = [first, second, divisions - first - second];
            let weights = steps
                .map(|step| step as f64 + 0.25)
                .map(|x| x * x * x.sqrt());
            let total: f64 = weights[..spanned.len()].iter().sum();
            let mut belief = grid[0].clone();
            for (&diagnosis, weight) in spanned.iter().zip(weights) {
                belief[diagnosis] = spanned_mass * weight / total;
            }
            grid.push(belief);
        }
    }
    grid
}
