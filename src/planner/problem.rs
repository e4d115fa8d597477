//! The numerical form of the decision at one state, which is all that the solvers see.

use serde::Serialize;

/// Lets sums of costs such as 0.1 + 0.2 meet a budget of 0.3.
const BUDGET_TOLERANCE: f64 = 1e-9;

/// A choice at one state: an index into the scenario's actions or tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Move {
    Act(usize),
    Test(usize),
}

/// The harm that a test or shared procedure incurs, and the cost that a budget counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    pub harm: f64,
    pub cost: f64,
}

impl std::ops::Add for Charge {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            harm: self.harm + other.harm,
            cost: self.cost + other.cost,
        }
    }
}

/// The charges of one test.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TestCharge {
    pub own: Charge,
    /// An index into [`Stakes::shared`].
    pub shared: Option<usize>,
}

/// The losses and charges of a scenario.
#[derive(Clone, Debug, Default)]
pub struct Stakes {
    /// By action, then by diagnosis.
    pub losses: Vec<Vec<f64>>,
    pub tests: Vec<TestCharge>,
    /// Each is incurred by the first test that needs it.
    pub shared: Vec<Charge>,
}

impl Stakes {
    /// Returns the charge of `test` once the tests in `ordered` have been done.
    pub(crate) fn compute_charge(
        &self,
        test: usize,
        ordered: impl IntoIterator<Item = usize>,
    ) -> Charge {
        let TestCharge { own, shared } = self.tests[test];
        let mut ordered = ordered.into_iter();
        match shared {
            Some(index) if !ordered.any(|other| self.tests[other].shared == shared) => {
                own + self.shared[index]
            }
            _ => own,
        }
    }

    /// Returns the action with the least expected loss at `weights`, the first of equals.
    pub fn find_best_action(&self, weights: &[f64]) -> usize {
        find_min_index(
            self.losses
                .iter()
                .map(|losses| compute_dot(losses, weights)),
        )
    }

    /// Returns the least loss of any action, by diagnosis.
    pub(crate) fn compute_min_losses(&self) -> Vec<f64> {
        let diagnosis_count = self.losses.first().map_or(0, Vec::len);
        let get_column = |diagnosis: usize| self.losses.iter().map(move |row| row[diagnosis]);
        (0..diagnosis_count)
            .map(|diagnosis| get_column(diagnosis).fold(f64::INFINITY, f64::min))
            .collect()
    }
}

/// What the limits still allow. Each field is infinite when unlimited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Allowance {
    pub test_count: f64,
    pub budget: f64,
}

impl Allowance {
    pub fn new(max_tests: Option<usize>, budget: Option<f64>) -> Self {
        Self {
            test_count: max_tests.map_or(f64::INFINITY, |count| count as f64),
            budget: budget.map_or(f64::INFINITY, |budget| budget * (1.0 + BUDGET_TOLERANCE)),
        }
    }

    /// Returns what is left after one test of this `cost`.
    pub(crate) fn subtract_cost(self, cost: f64) -> Self {
        Self {
            test_count: self.test_count - 1.0,
            budget: self.budget - cost,
        }
    }

    pub(crate) fn is_overdrawn(self) -> bool {
        self.test_count < 0.0 || self.budget < 0.0
    }
}

/// The tests that may still be ordered, with their charges and limits.
#[derive(Clone)]
pub struct Problem<'a> {
    pub stakes: &'a Stakes,
    /// Ascending, or in the set order. Solvers identify a test by its position in this list.
    pub tests: Vec<usize>,
    /// By position. `shared` is `None` where the shared charge has been incurred already.
    pub charges: Vec<TestCharge>,
    pub allowance: Allowance,
    /// Whether `tests` must be done in their order, with none skipped.
    pub is_ordered: bool,
}

impl Problem<'_> {
    /// Returns the charge of the test at `position` after those at the positions in `done`.
    pub(crate) fn compute_charge(
        &self,
        position: usize,
        done: impl IntoIterator<Item = usize>,
    ) -> Charge {
        let TestCharge { own, shared } = self.charges[position];
        if shared.is_none() {
            return own;
        }
        let ordered = done.into_iter().map(|other| self.tests[other]);
        self.stakes.compute_charge(self.tests[position], ordered)
    }

    /// Returns the number of leading positions that may be ordered next.
    pub(crate) fn count_allowed(&self) -> usize {
        if self.is_ordered {
            self.tests.len().min(1)
        } else {
            self.tests.len()
        }
    }
}

/// The expected loss of one policy under each diagnosis, harms included.
#[derive(Clone, Debug)]
pub struct AlphaVector {
    pub first_move: Move,
    pub losses: Vec<f64>,
}

pub(crate) fn compute_dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).fold(0.0, |sum, (a, b)| sum + a * b)
}

pub(crate) fn multiply_elementwise(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(a, b)| a * b).collect()
}

/// Returns the index of the least of `values`, the first of equals; 0 if there is none.
pub(crate) fn find_min_index(values: impl IntoIterator<Item = f64>) -> usize {
    let mut best = (0, f64::INFINITY);
    for (index, value) in values.into_iter().enumerate() {
        if value < best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// Rounds `value` to 36 significant bits. Platforms differ in the last bits of `exp` and `ln`,
/// and an estimate must not depend on those.
pub(crate) fn quantize_value(value: f64) -> f64 {
    const DROPPED_BITS: u32 = 17;
    let rounded = value.to_bits() + (1 << (DROPPED_BITS - 1));
    f64::from_bits(rounded >> DROPPED_BITS << DROPPED_BITS)
}
