//! Applies the limits of a case to the results so far.

use super::problem::{Allowance, Problem, Stakes, TestCharge};
use super::setup::{Setup, encode_results};
use crate::model::Outcome;

/// Returns the tests that the limits may still allow after `results`. `setup.unavailable` is sorted.
pub(crate) fn build_problem<'a>(
    stakes: &'a Stakes,
    setup: &Setup,
    results: &[(usize, Outcome)],
) -> Problem<'a> {
    let limits = &setup.limits;
    let mut is_open = vec![true; stakes.tests.len()];
    let mut is_paid = vec![false; stakes.shared.len()];
    let mut allowance = Allowance::new(limits.max_tests, limits.budget);
    setup
        .presenting
        .iter()
        .for_each(|&(test, _)| is_open[test] = false);
    let mut ordered = Vec::new();
    for (test, _) in encode_results(results) {
        if std::mem::take(&mut is_open[test]) {
            allowance =
                allowance.subtract_cost(stakes.compute_charge(test, ordered.iter().copied()).cost);
            stakes.tests[test]
                .shared
                .iter()
                .for_each(|&shared| is_paid[shared] = true);
            ordered.push(test);
        }
    }
    let get_charge = |test: usize| TestCharge {
        shared: stakes.tests[test].shared.filter(|&shared| !is_paid[shared]),
        ..stakes.tests[test]
    };
    let compute_cost = |test: usize| {
        let TestCharge { own, shared } = get_charge(test);
        own.cost + shared.map_or(0.0, |shared| stakes.shared[shared].cost)
    };
    let is_allowed = |&test: &usize| {
        setup.unavailable.binary_search(&test).is_err()
            && !allowance.subtract_cost(compute_cost(test)).is_overdrawn()
    };
    let tests: Vec<usize> = match &limits.order {
        Some(order) => {
            let open = order.iter().copied().filter(|&test| is_open[test]);
            open.take_while(is_allowed)
                .take(allowance.test_count as usize)
                .collect()
        }
        None => (0..is_open.len())
            .filter(|&test| is_open[test])
            .filter(is_allowed)
            .collect(),
    };
    // A limit that cannot bind would only slow the solvers.
    if allowance.test_count >= tests.len() as f64 {
        allowance.test_count = f64::INFINITY;
    }
    if allowance.budget >= 1.001 * tests.iter().map(|&test| compute_cost(test)).sum::<f64>() {
        allowance.budget = f64::INFINITY;
    }
    Problem {
        stakes,
        charges: tests.iter().map(|&test| get_charge(test)).collect(),
        tests,
        allowance,
        is_ordered: limits.order.is_some(),
    }
}
