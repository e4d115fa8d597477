//! What a planner is built for, and why it may fail.

use crate::belief::Belief;
use crate::model::{ImpossibleResultsError, Outcome};

/// The rules that restrict which tests may be ordered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub max_tests: Option<usize>,
    pub budget: Option<f64>,
    /// The only tests, in the only order. Acting before its end is allowed.
    pub order: Option<Vec<usize>>,
}

/// How much work a planner spends on a state. No level depends on the time that it takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Effort {
    /// As `Standard` where the whole case fits one table, and otherwise a rougher estimate that
    /// is several times cheaper. For simulating many cases.
    Quick,
    /// Exact where that is fast, and otherwise an estimate.
    #[default]
    Standard,
    /// Exact, or an error.
    Exact,
}

/// The start of a case.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub prior: Belief,
    /// Results that are known on arrival. They have no harm or cost, and count against no limit.
    pub presenting: Vec<(usize, Outcome)>,
    /// Tests that cannot be ordered.
    pub unavailable: Vec<usize>,
    pub limits: Limits,
    pub effort: Effort,
}

/// A hashable form of a result.
pub type ResultKey = (usize, u64);

impl Setup {
    /// Returns the setup with every test available, no results and no limits.
    pub fn new(prior: Belief) -> Self {
        Self {
            prior,
            presenting: Vec::new(),
            unavailable: Vec::new(),
            limits: Limits::default(),
            effort: Effort::default(),
        }
    }

    /// Returns words that are equal exactly when two setups are.
    pub(super) fn to_cache_key(&self) -> Vec<u64> {
        let Limits {
            max_tests,
            budget,
            order,
        } = &self.limits;
        let to_words = |indices: &[usize]| indices.iter().map(|&index| index as u64).collect();
        let presenting = encode_results(&self.presenting).into_iter();
        let sections: [Vec<u64>; 6] = [
            self.prior.iter().map(|p| p.to_bits()).collect(),
            presenting
                .flat_map(|(test, word)| [test as u64, word])
                .collect(),
            to_words(&self.unavailable),
            to_words(max_tests.as_slice()),
            budget.iter().map(|budget| budget.to_bits()).collect(),
            to_words(order.as_deref().unwrap_or_default()),
        ];
        let lengths = sections.each_ref().map(|section| section.len() as u64);
        [
            &[self.effort as u64, order.is_some().into()],
            &lengths[..],
            &sections.concat(),
        ]
        .concat()
    }
}

/// Returns the keys of `results`, sorted by test.
pub(crate) fn encode_results(results: &[(usize, Outcome)]) -> Vec<ResultKey> {
    let encode = |&(test, outcome): &(usize, Outcome)| match outcome {
        Outcome::Level(level) => (test, level as u64),
        Outcome::Value(value) => (test, value.to_bits()),
    };
    let mut keys: Vec<ResultKey> = results.iter().map(encode).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum PlanError {
    #[error(transparent)]
    Impossible(#[from] ImpossibleResultsError),
    #[error("no exact plan exists while a measurement can still be ordered")]
    Measurement { test: usize },
    #[error(
        "too large to plan exactly: {test_count} tests remain, and the limit is the work of \
         {max_binary_tests} independent tests with two results each"
    )]
    TooLarge {
        test_count: usize,
        max_binary_tests: u32,
    },
}
