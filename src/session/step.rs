//! One test, its result, and the belief that followed.

use std::sync::Arc;
use std::time::Duration;

use crate::belief::{Belief, Measures};
use crate::case::find_first_max;
use crate::model::{self, Outcome};

/// An ordered test, with the alternatives at that time.
#[derive(Clone, Debug)]
pub struct Finding {
    pub test: usize,
    pub outcome: Outcome,
    pub cost: f64,
    pub harm: f64,
    /// Of the result under each diagnosis, given the earlier results.
    pub log_likelihood: Vec<f64>,
    /// The tests that were unused before this one, in the scenario's order.
    pub available_tests: Vec<usize>,
    /// Those of `available_tests` that the budget did not allow.
    pub unaffordable: Vec<usize>,
    /// By test, at the subject's belief.
    pub gains: Arc<[f64]>,
    /// The scenario's prior updated by every result up to this one.
    pub posterior: Belief,
    pub time_to_choose: Duration,
}

impl Finding {
    fn list_affordable(&self) -> impl Iterator<Item = usize> + Clone {
        let offered = self.available_tests.iter().copied();
        offered.filter(|test| self.unaffordable.binary_search(test).is_err())
    }

    /// The affordable tests, from the most informative down.
    pub fn rank_tests(&self) -> Vec<usize> {
        model::rank_tests(&self.gains, self.list_affordable())
    }

    pub fn find_best_test(&self) -> usize {
        find_first_max(&self.gains, self.list_affordable()).unwrap_or(self.test)
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    /// Its position in the path, from 1.
    pub number: usize,
    pub finding: Arc<Finding>,
    pub before: Belief,
    pub after: Belief,
    pub measures: Measures,
    /// The subject had been shown where the results would lead.
    pub assisted: bool,
    pub time_to_answer: Duration,
}

impl Step {
    /// Returns the total variation distance of the stated belief from the true posterior.
    pub(crate) fn compute_drift(&self) -> f64 {
        self.after.compute_distance(&self.finding.posterior)
    }

    pub(crate) fn thinking_time(&self) -> Duration {
        self.finding.time_to_choose + self.time_to_answer
    }
}
