//! The alpha vectors of one solve, and the backup that makes new ones. Policies are selected in
//! single precision, and their losses are then computed in double precision.

use std::rc::Rc;

use super::points::{Blocks, LANE_COUNT, Resources};
use super::select::{NO_BRANCH, RoundedBranch, Selection, Selector};
use crate::planner::problem::{AlphaVector, Charge, Move, Stakes};

/// The greatest loss of an action on the single-precision scale.
const MAX_SCALED_LOSS: f64 = 1e6;

/// Indices into the pool, starting with the actions.
pub type Table = Rc<[u32]>;

/// A test's likelihoods, by result and then diagnosis.
pub struct TestRows {
    pub test: usize,
    pub precise: Vec<f64>,
    pub rounded: Vec<f32>,
}

/// Ordering one test, and then following the best policy of `table`.
pub struct Branch<'a> {
    pub rows: &'a TestRows,
    pub charge: Charge,
    pub table: Table,
}

/// What is best at a point.
#[derive(Clone, Copy)]
pub enum Choice {
    Act,
    Skip,
    Order,
}

pub struct Pool {
    dimension: usize,
    is_limited: bool,
    /// By diagnosis: the least loss, which is subtracted from every vector.
    offsets: Vec<f64>,
    /// Converts a loss to the single-precision scale.
    scale: f64,
    losses: Vec<f64>,
    /// For each vector: its scaled losses, and then the most resources that its policy can use.
    rounded: Vec<f32>,
    /// For each vector after the actions.
    first_tests: Vec<u32>,
    pub actions: Table,
    selection: Selection,
}

impl Pool {
    /// The vectors cover only `diagnoses`.
    pub fn new(stakes: &Stakes, diagnoses: &[usize], is_limited: bool) -> Self {
        let min_losses = stakes.compute_min_losses();
        let mut losses = Vec::new();
        for row in &stakes.losses {
            losses.extend(diagnoses.iter().map(|&d| row[d] - min_losses[d]));
        }
        let mut pool = Self {
            dimension: diagnoses.len(),
            is_limited,
            offsets: diagnoses.iter().map(|&d| min_losses[d]).collect(),
            scale: MAX_SCALED_LOSS / losses.iter().copied().fold(1e-100, f64::max),
            losses,
            rounded: Vec::new(),
            first_tests: Vec::new(),
            actions: (0..stakes.losses.len() as u32).collect(),
            selection: Selection::new(diagnoses.len()),
        };
        for action in 0..stakes.losses.len() {
            pool.push_rounded(action * pool.dimension, [0.0; 2]);
        }
        pool
    }

    /// Drops every vector but the actions, and makes room for `capacity` more.
    pub(crate) fn reset(&mut self, capacity: usize) {
        self.losses.truncate(self.actions.len() * self.dimension);
        self.rounded
            .truncate(self.actions.len() * (self.dimension + 2));
        self.first_tests.clear();
        self.losses.reserve(capacity * self.dimension);
        self.rounded.reserve(capacity * (self.dimension + 2));
        self.first_tests.reserve(capacity);
    }

    pub(crate) fn get_vector(&self, index: u32) -> AlphaVector {
        let index = index as usize;
        let losses = &self.losses[index * self.dimension..];
        let first_test = index
            .checked_sub(self.actions.len())
            .map(|index| self.first_tests[index]);
        AlphaVector {
            first_move: first_test.map_or(Move::Act(index), |test| Move::Test(test as usize)),
            losses: self
                .offsets
                .iter()
                .zip(losses)
                .map(|(a, b)| a + b)
                .collect(),
        }
    }

    /// Returns the greatest loss that an action adds under each diagnosis, relative to the
    /// greatest under any.
    pub(crate) fn compute_loss_ranges(&self) -> Vec<f32> {
        let rows = self
            .rounded
            .chunks_exact(self.dimension + 2)
            .take(self.actions.len());
        let find_max =
            |diagnosis: usize| rows.clone().map(|row| row[diagnosis]).fold(0.0, f32::max);
        (0..self.dimension)
            .map(|diagnosis| find_max(diagnosis) / MAX_SCALED_LOSS as f32)
            .collect()
    }

    /// Appends to `rounded` the vector whose losses are at `start`.
    #[inline(always)]
    fn push_rounded(&mut self, start: usize, usage: Resources) {
        let losses = self.losses[start..][..self.dimension].iter();
        self.rounded
            .extend(losses.map(|&loss| round_loss(loss, self.scale)));
        self.rounded.extend_from_slice(&usage);
    }

    /// Adds the policy that orders the test of `branch` and then follows `lane` of the selection.
    fn push_backup(&mut self, branch: &Branch, lane: usize) -> u32 {
        let (dimension, start) = (self.dimension, self.losses.len());
        let policies = self
            .selection
            .policies
            .iter()
            .map(|row| row.0[lane] as usize);
        let rows = branch.rows.precise.chunks_exact(dimension).zip(policies);
        for diagnosis in 0..dimension {
            let terms = rows
                .clone()
                .map(|(row, policy)| row[diagnosis] * self.losses[policy * dimension + diagnosis]);
            let loss = terms.fold(branch.charge.harm, |sum, term| sum + term);
            self.losses.push(loss);
        }
        let mut usage = [0f32; 2];
        if self.is_limited {
            for (_, policy) in rows {
                let later = &self.rounded[policy * (dimension + 2) + dimension..];
                usage = [usage[0].max(later[0]), usage[1].max(later[1])];
            }
        }
        self.push_rounded(
            start,
            [usage[0] + 1.0, usage[1] + branch.charge.cost as f32],
        );
        self.first_tests.push(branch.rows.test as u32);
        (self.actions.len() + self.first_tests.len() - 1) as u32
    }

    /// Returns the actions and, for each of `points`, the best policy of `kept` and `branches`.
    pub(crate) fn improve_policies(
        &mut self,
        points: &Blocks,
        retained: &[u32],
        branches: &[Branch],
    ) -> Table {
        let mut table = Vec::with_capacity(self.actions.len() + points.point_count);
        table.extend_from_slice(&self.actions);
        let mut seen = SignatureSet::new(points.point_count);
        self.select_each(points, retained, branches, |pool, lane| {
            let branch_index = pool.selection.branches.0[lane];
            let policies = pool.selection.policies.iter().map(|row| row.0[lane]);
            let retained = pool.selection.policies[0].0[lane];
            if let Some(branch) = branches.get(branch_index as usize) {
                if seen.insert(
                    branch_index,
                    policies.take(branch.rows.rounded.len() / pool.dimension),
                ) {
                    table.push(pool.push_backup(branch, lane));
                }
            } else if retained as usize >= pool.actions.len()
                && seen.insert(NO_BRANCH, policies.take(1))
            {
                table.push(retained);
            }
        });
        table.into()
    }

    /// Returns the best policy of `kept` and `branches` at the only point of `points`.
    pub(crate) fn find_best(
        &mut self,
        points: &Blocks,
        retained: &[u32],
        branches: &[Branch],
    ) -> AlphaVector {
        let mut best = 0;
        self.select_each(points, retained, branches, |pool, lane| {
            best = match branches.get(pool.selection.branches.0[lane] as usize) {
                Some(branch) => pool.push_backup(branch, lane),
                None => pool.selection.policies[0].0[lane],
            };
        });
        self.get_vector(best)
    }

    /// Returns whether each of `points` does best by `branch`, by an action or by the rest of `kept`.
    pub(crate) fn list_choices(
        &mut self,
        points: &Blocks,
        retained: &[u32],
        branch: Branch,
    ) -> Vec<Choice> {
        let mut choices = Vec::with_capacity(points.point_count);
        self.select_each(points, retained, &[branch], |pool, lane| {
            choices.push(match pool.selection.branches.0[lane] {
                NO_BRANCH if (pool.selection.policies[0].0[lane] as usize) < pool.actions.len() => {
                    Choice::Act
                }
                NO_BRANCH => Choice::Skip,
                _ => Choice::Order,
            });
        });
        choices
    }

    /// Calls `visit` for each of `points`, with its lane in `self.selection`.
    fn select_each(
        &mut self,
        points: &Blocks,
        retained: &[u32],
        branches: &[Branch],
        mut visit: impl FnMut(&mut Self, usize),
    ) {
        let branches = Vec::from_iter(branches.iter().map(|branch| RoundedBranch {
            likelihoods: &branch.rows.rounded,
            harm: round_loss(branch.charge.harm, self.scale),
            cost: branch.charge.cost as f32,
            table: &branch.table,
        }));
        let arch = pulp::Arch::new();
        for (index, block) in points.rows.chunks_exact(self.dimension + 2).enumerate() {
            arch.dispatch(Selector {
                vectors: &self.rounded,
                is_limited: self.is_limited,
                block,
                kept: retained,
                branches: &branches,
                selection: &mut self.selection,
            });
            for lane in 0..LANE_COUNT.min(points.point_count - index * LANE_COUNT) {
                visit(self, lane);
            }
        }
    }
}

/// The bounds keep products with probabilities clear of subnormals and of overflow.
fn round_loss(loss: f64, scale: f64) -> f32 {
    (loss * scale).clamp(1e-9, 1e30) as f32
}

/// An open-addressing set of 64-bit hashes. A collision only drops one policy from a table.
struct SignatureSet(Vec<u64>);

impl SignatureSet {
    fn new(capacity: usize) -> Self {
        Self(vec![0; (2 * capacity + 1).next_power_of_two()])
    }

    /// Returns whether this branch with these policies is new.
    fn insert(&mut self, branch: u32, policies: impl Iterator<Item = u32>) -> bool {
        let mix = |hash: u64, word: u32| {
            (hash.rotate_left(23) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let signature = policies.fold(mix(1, branch), mix) | 1;
        let mask = self.0.len() - 1;
        let mut slot = (signature >> 40) as usize & mask;
        while self.0[slot] != 0 && self.0[slot] != signature {
            slot = (slot + 1) & mask;
        }
        std::mem::replace(&mut self.0[slot], signature) == 0
    }
}
