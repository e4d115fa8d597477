//! Chooses a solver for one state, by size alone, and prepares its input.

use super::dense::{DenseTable, Group};
use super::likelihood::{Predictor, Results};
use super::point_based;
use super::problem::{AlphaVector, Move, Problem, compute_dot, find_min_index};
use super::sparse;
use crate::model::{Model, Predictive};

/// The bands of a measurement, from the most that are tried to the fewest that are accepted.
const BAND_COUNTS: [usize; 4] = [64, 32, 16, MIN_BAND_COUNT];
pub(crate) const MIN_BAND_COUNT: usize = 8;
/// The work of one dense cell beside that of its actions, in multiplications.
const CELL_WORK: f64 = 20.0;
/// The work of conditioning a group on one result, per member and diagnosis.
const CONDITIONING_WORK: f64 = 300.0;

/// The size up to which a problem is solved by exhaustive search.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// Eight-byte cells in the dense array, and also in its tables of weights.
    pub max_cells: f64,
    /// Arithmetic operations, as estimated.
    pub max_work: f64,
}

impl Capacity {
    /// Admits `3^test_count` states with up to six diagnoses and actions.
    pub(crate) const fn for_binary_tests(test_count: u32) -> Self {
        let max_cells = 3u64.pow(test_count) as f64 * 1.05;
        Self {
            max_cells,
            max_work: max_cells * (CELL_WORK + 36.0),
        }
    }
}

/// An exhaustive solver, which is exact unless measurements are cut into bands.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Dense,
    Sparse,
}

/// The problem at one state, with its view of the model.
pub struct Instance<'a> {
    pub problem: Problem<'a>,
    pub predictor: Predictor<'a>,
    /// By position: the number of results, or `None` for a measurement.
    result_counts: Vec<Option<usize>>,
    /// Positions whose tests depend on each other; every position is in one.
    groups: Vec<Vec<usize>>,
}

/// An exhaustive solver with its input, ready for any number of beliefs.
pub struct Exhaustive<'a> {
    instance: &'a Instance<'a>,
    method: Method,
    results: Vec<Results>,
    groups: Vec<Group>,
}

impl<'a> Instance<'a> {
    pub fn new(problem: Problem<'a>, predictor: Predictor<'a>, facts: &[TestFacts]) -> Self {
        let get_group = |&position: &usize| facts[problem.tests[position]].group;
        let mut positions: Vec<usize> = (0..problem.tests.len()).collect();
        positions.sort_by_key(get_group);
        let groups = positions.chunk_by(|a, b| get_group(a) == get_group(b));
        Self {
            groups: groups.map(<[usize]>::to_vec).collect(),
            result_counts: problem
                .tests
                .iter()
                .map(|&test| facts[test].result_count)
                .collect(),
            problem,
            predictor,
        }
    }

    /// Returns a remaining test that is a measurement, if there is one.
    pub(crate) fn find_measurement(&self) -> Option<usize> {
        let position = self.result_counts.iter().position(Option::is_none)?;
        Some(self.problem.tests[position])
    }

    /// Returns the number of cells in the dense array, which may be infinite. A test with one
    /// result counts as two, which also bounds the number of tests.
    fn count_cells(&self, band_count: usize) -> f64 {
        let counts = self.result_counts.iter();
        counts
            .map(|count| count.unwrap_or(band_count).max(2) as f64 + 1.0)
            .product()
    }

    /// Returns the bytes that the dense table keeps, for a problem with no measurement.
    pub(crate) fn estimate_table_size(&self) -> usize {
        let count_states = |group: &Vec<usize>| -> usize {
            group
                .iter()
                .map(|&position| self.result_counts[position].unwrap_or(0) + 1)
                .product()
        };
        let cell_count = self.count_cells(0) as usize;
        let largest_group = self.groups.iter().map(count_states).max().unwrap_or(1);
        let weight_count = cell_count.min(largest_group + cell_count / 500 + 3000);
        1024 + 8 * (cell_count + weight_count * self.problem.stakes.losses[0].len())
    }

    /// Returns the exhaustive method that fits `capacity`, with the most bands that it can have.
    pub(crate) fn choose_method(&self, capacity: Capacity) -> Option<(Method, usize)> {
        let skipped = if self.find_measurement().is_some() {
            0
        } else {
            BAND_COUNTS.len() - 1
        };
        BAND_COUNTS[skipped..].iter().find_map(|&band_count| {
            let counts: Vec<usize> = self
                .result_counts
                .iter()
                .map(|count| count.unwrap_or(band_count).max(2))
                .collect();
            if self.fits_dense(&counts, band_count, capacity) {
                return Some((Method::Dense, band_count));
            }
            let fits_sparse = sparse::is_within_limit(
                &self.problem,
                &counts,
                &self.list_dependence(),
                capacity.max_work,
            );
            fits_sparse.then_some((Method::Sparse, band_count))
        })
    }

    fn fits_dense(&self, result_counts: &[usize], band_count: usize, capacity: Capacity) -> bool {
        let losses = &self.problem.stakes.losses;
        let diagnosis_count = losses[0].len() as f64;
        let cell_count = self.count_cells(band_count);
        let mut work = cell_count * (CELL_WORK + losses.len() as f64 * diagnosis_count);
        let mut weight_count = 0.0;
        for group in self.groups.iter().filter(|group| group.len() > 1) {
            let counts = group.iter().map(|&position| result_counts[position] as f64);
            weight_count +=
                diagnosis_count * counts.clone().map(|count| count + 1.0).product::<f64>();
            work +=
                counts.product::<f64>() * CONDITIONING_WORK * group.len() as f64 * diagnosis_count;
        }
        !self.problem.is_ordered
            && cell_count.max(weight_count / 2.0) <= capacity.max_cells
            && work + CELL_WORK * weight_count <= capacity.max_work
    }

    fn list_dependence(&self) -> Vec<bool> {
        let mut is_dependent = vec![false; self.problem.tests.len()];
        for &position in self.groups.iter().filter(|group| group.len() > 1).flatten() {
            is_dependent[position] = true;
        }
        is_dependent
    }

    /// Returns the results of each position, with measurements banded around `belief`.
    pub(crate) fn build_results(&self, belief: &[f64], band_count: usize) -> Vec<Results> {
        let tests = self.problem.tests.iter();
        tests
            .map(|&test| self.predictor.build_results(test, belief, band_count))
            .collect()
    }

    pub(crate) fn prepare_exhaustive(
        &self,
        (method, band_count): (Method, usize),
        belief: &[f64],
    ) -> Exhaustive<'_> {
        let results = self.build_results(belief, band_count);
        let build_group = |positions: &Vec<usize>| {
            let members: Vec<_> = positions
                .iter()
                .map(|&position| (self.problem.tests[position], &results[position]))
                .collect();
            Group {
                members: positions
                    .iter()
                    .map(|&position| (position, results[position].outcomes.len()))
                    .collect(),
                joint: self.predictor.compute_joint(&members),
            }
        };
        let groups = match method {
            Method::Dense => self.groups.iter().map(build_group).collect(),
            Method::Sparse => Vec::new(),
        };
        Exhaustive {
            instance: self,
            method,
            results,
            groups,
        }
    }

    /// Returns an estimate of Q for each allowed position.
    pub(crate) fn estimate_losses(&self, belief: &[f64], is_quick: bool) -> Vec<f64> {
        let results = self.build_results(belief, MIN_BAND_COUNT);
        point_based::compute_q_values(&self.problem, &results, belief, is_quick)
    }
}

impl Exhaustive<'_> {
    /// Only for [`Method::Dense`].
    pub(crate) fn solve_dense(&self, belief: &[f64]) -> DenseTable {
        DenseTable::solve(&self.instance.problem, self.groups.clone(), belief)
    }

    /// Returns Q for each allowed position.
    pub(crate) fn compute_q_values(&self, belief: &[f64]) -> Vec<f64> {
        match self.method {
            Method::Dense => self.read_root(&self.solve_dense(belief)),
            Method::Sparse => self
                .solve_sparse(belief)
                .iter()
                .map(|losses| compute_dot(losses, belief))
                .collect(),
        }
    }

    /// Returns the best first test at `belief`, which has no zero, and its policy's losses.
    pub(crate) fn find_best_policy(&self, belief: &[f64]) -> AlphaVector {
        let problem = &self.instance.problem;
        let (position, losses) = match self.method {
            Method::Dense => {
                let table = self.solve_dense(belief);
                let position = find_min_index(self.read_root(&table));
                (
                    position,
                    table.compute_policy_losses(
                        problem.tests[position],
                        &problem.stakes.losses,
                        belief,
                    ),
                )
            }
            Method::Sparse => {
                let mut policies = self.solve_sparse(belief);
                let position =
                    find_min_index(policies.iter().map(|losses| compute_dot(losses, belief)));
                (position, policies.swap_remove(position))
            }
        };
        AlphaVector {
            first_move: Move::Test(problem.tests[position]),
            losses,
        }
    }

    fn read_root(&self, table: &DenseTable) -> Vec<f64> {
        let root = table.look_up(&[], &self.instance.problem.tests);
        root.expect("the root has probability 1, and every test is allowed there")
            .1
    }

    fn solve_sparse(&self, belief: &[f64]) -> Vec<Vec<f64>> {
        let Instance {
            problem, predictor, ..
        } = self.instance;
        sparse::solve(
            problem,
            predictor,
            &self.results,
            &self.instance.list_dependence(),
            belief,
        )
    }
}

/// What the choice of a solver needs to know of a test.
#[derive(Clone, Copy, Default)]
pub struct TestFacts {
    /// `None` for a measurement.
    pub result_count: Option<usize>,
    /// Equal for tests that depend on each other.
    pub group: usize,
}

pub(crate) fn collect_test_facts(model: &Model, test_count: usize) -> Vec<TestFacts> {
    let evidence = model.create_evidence(model.prior());
    let mut facts = vec![TestFacts::default(); test_count];
    for (group, tests) in model.list_groups().enumerate() {
        for test in tests {
            let result_count = match model.compute_predictive(&evidence, test) {
                Predictive::Levels(rows) => Some(rows[0].len()),
                Predictive::Measured(_) => None,
            };
            facts[test] = TestFacts {
                result_count,
                group,
            };
        }
    }
    facts
}
