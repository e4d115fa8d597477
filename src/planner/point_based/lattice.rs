//! The forward passes that place points, and the backward pass that builds a table for each set
//! of remaining stages.

use std::collections::HashMap;

use super::cluster::cluster_points;
use super::points::{Blocks, Points};
use super::pool::{Branch, Choice, Pool, Table};
use super::resolution::Resolution;
use super::stage::{Node, Stage};
use crate::planner::problem::{AlphaVector, Problem};

/// A floor on a diagnosis's weight in the distance between points, relative to the greatest.
const MIN_LOSS_RANGE: f32 = 0.01;
/// The weight of a limit in that distance.
const RESOURCE_WEIGHT: f32 = 4.0;
/// The share of a point's mass that follows the worse of ordering and skipping.
const EXPLORATION: f32 = 0.02;
/// The share of its mass that a point keeps at each stage where acting is best. Such points need
/// no policy, but a finer pass may find that they do better by testing.
const STOPPED_FRACTION: f32 = 0.2;
/// The total mass of the root's successors, where the root has 1.
const FIRST_TEST_MASS: f32 = 0.2;
/// The second move at the root is chosen among this many stages.
const MAX_SECOND_TESTS: usize = 4;

pub struct Lattice<'a> {
    /// Every test, those outside the sequence last.
    stages: &'a [Stage],
    stage_count: usize,
    is_ordered: bool,
    has_jumps: bool,
    root: &'a Points,
    pool: Pool,
    /// By stage.
    points: Vec<Blocks>,
    tables: HashMap<Node, Table>,
}

impl<'a> Lattice<'a> {
    /// Places the points for the beliefs of `root`. Tables are built when they are first needed.
    pub fn new(
        problem: &Problem,
        stages: &'a [Stage],
        diagnoses: &[usize],
        root: &'a Points,
        resolution: Resolution,
    ) -> Self {
        let is_limited = root.resources[0].iter().any(|amount| amount.is_finite());
        let mut lattice = Self {
            stages,
            stage_count: resolution.stage_count,
            is_ordered: problem.is_ordered,
            has_jumps: false,
            root,
            pool: Pool::new(problem.stakes, diagnoses, is_limited),
            points: Vec::new(),
            tables: HashMap::new(),
        };
        for point_count in resolution.list_point_counts() {
            lattice.points = lattice.pass_forward(point_count);
            lattice.tables.clear();
            lattice
                .pool
                .reset(resolution.count_tables() * point_count / 4);
        }
        lattice.has_jumps = resolution.has_jumps;
        lattice
    }

    /// Returns the points of each stage, guided by the previous pass if there was one.
    fn pass_forward(&mut self, point_count: usize) -> Vec<Blocks> {
        let (root, all) = (self.root, Node::new(self.stage_count));
        let stages = &self.stages[..self.stage_count];
        let loss_ranges = self.pool.compute_loss_ranges().into_iter();
        let mut scales: Vec<f32> = loss_ranges.map(|range| range.max(MIN_LOSS_RANGE)).collect();
        scales.extend(root.resources[0].map(|amount| RESOURCE_WEIGHT / amount.max(1e-30)));
        let mut points = root.clone();
        if root.len() == 1 && !self.is_ordered {
            // Any test may be ordered first, so its successors need policies too.
            for (index, stage) in stages.iter().enumerate() {
                let mass_fraction = FIRST_TEST_MASS / stages.len() as f32;
                points.push_successors(
                    root,
                    0,
                    &stage.rows.rounded,
                    all.compute_charge(index, stage),
                    mass_fraction,
                );
            }
        }
        let mut by_stage = Vec::new();
        for (index, stage) in stages.iter().enumerate() {
            let current = cluster_points(points, point_count, &scales);
            let (blocks, node) = (current.to_blocks(), all.enter_stage(index, stage));
            let choices = (!self.is_ordered && !self.points.is_empty()).then(|| {
                let (retained, branch) = (
                    self.get_table(node.skip_to(index + 1)),
                    self.build_branch(node, index),
                );
                self.pool.list_choices(&blocks, &retained, branch)
            });
            let successor_count = stage.rows.rounded.len() / root.dimension + 1;
            points = Points::new(root.dimension, current.len() * successor_count);
            for point in 0..current.len() {
                let [skipped, ordered] = match choices.as_ref().map(|choices| choices[point]) {
                    None if self.is_ordered => [0.0, 1.0],
                    None => [0.5, 0.5],
                    Some(Choice::Act) => [STOPPED_FRACTION, STOPPED_FRACTION * EXPLORATION],
                    Some(Choice::Skip) => [1.0 - EXPLORATION, EXPLORATION],
                    Some(Choice::Order) => [EXPLORATION, 1.0 - EXPLORATION],
                };
                let belief = current.get_belief(point).iter().copied();
                points.push(
                    belief,
                    current.masses[point] * skipped,
                    current.resources[point],
                );
                points.push_successors(
                    &current,
                    point,
                    &stage.rows.rounded,
                    node.compute_charge(index, stage),
                    ordered,
                );
            }
            by_stage.push(blocks);
        }
        by_stage
    }

    fn build_branch(&mut self, node: Node, index: usize) -> Branch<'a> {
        let stage = &self.stages[index];
        Branch {
            rows: &stage.rows,
            charge: node.compute_charge(index, stage),
            table: self.get_table(node.order_stage(index, stage)),
        }
    }

    fn get_table(&mut self, node: Node) -> Table {
        let Some(first) = node.list_stages().next() else {
            return self.pool.actions.clone();
        };
        if let Some(table) = self.tables.get(&node) {
            return table.clone();
        }
        let retained = if self.is_ordered {
            self.pool.actions.clone()
        } else {
            self.get_table(node.skip_to(first + 1))
        };
        let can_jump = self.has_jumps && node == Node::new(self.stage_count).skip_to(first);
        let indices = node
            .list_stages()
            .take(if can_jump { usize::MAX } else { 1 });
        let branches: Vec<_> = indices
            .map(|index| self.build_branch(node, index))
            .collect();
        let table = self
            .pool
            .improve_policies(&self.points[first], &retained, &branches);
        self.tables.insert(node, table.clone());
        table
    }

    /// Returns the best policy found at the root that starts with stage `index`. Its second move
    /// is chosen at the true successors.
    pub(crate) fn expand_root(&mut self, index: usize) -> AlphaVector {
        let all = Node::new(self.stage_count);
        let mut branch = self.build_branch(all, index);
        if index < self.stage_count {
            let mut successors = Points::new(self.root.dimension, 0);
            successors.push_successors(self.root, 0, &branch.rows.rounded, branch.charge, 1.0);
            let node = all.order_stage(index, &self.stages[index]);
            let seconds =
                node.list_stages()
                    .take(if self.has_jumps { MAX_SECOND_TESTS } else { 1 });
            // Skipping the stages before both tests leaves a table that exists already.
            let seconds: Vec<_> = seconds
                .map(|second| self.build_branch(node.skip_to(second.min(index)), second))
                .collect();
            branch.table =
                self.pool
                    .improve_policies(&successors.to_blocks(), &branch.table, &seconds);
        }
        self.pool.find_best(&self.root.to_blocks(), &[], &[branch])
    }

    /// Returns the best policy at the root among those of the first stage's table.
    pub(crate) fn find_root_policy(&mut self) -> AlphaVector {
        let table = self.get_table(Node::new(self.stage_count));
        self.pool.find_best(&self.root.to_blocks(), &table, &[])
    }

    /// Returns the policies that are best at some belief of the root, among those that start
    /// with one of the first `branch_count` stages.
    pub(crate) fn list_root_policies(&mut self, branch_count: usize) -> Vec<AlphaVector> {
        let all = Node::new(self.stage_count);
        let branches: Vec<_> = (0..branch_count)
            .map(|index| self.build_branch(all, index))
            .collect();
        let actions = self.pool.actions.clone();
        let table = self
            .pool
            .improve_policies(&self.root.to_blocks(), &actions, &branches);
        table[actions.len()..]
            .iter()
            .map(|&index| self.pool.get_vector(index))
            .collect()
    }
}
