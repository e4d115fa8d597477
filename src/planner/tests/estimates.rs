use statrs::distribution::{ContinuousCDF, Normal};

use super::*;
use crate::planner::likelihood::Predictor;
use crate::planner::problem::{Allowance, Problem};
use crate::planner::tier::{Instance, collect_test_facts};

/// Runs the point-based solver at the start, however small the problem is.
fn estimate_q_values(scenario: &Scenario, limits: &Limits) -> Vec<(usize, f64)> {
    let stakes = scenario.get_decision_model().unwrap().get_stakes();
    let tests = limits
        .order
        .clone()
        .unwrap_or_else(|| (0..stakes.tests.len()).collect());
    let problem = Problem {
        stakes,
        charges: tests.iter().map(|&test| stakes.tests[test]).collect(),
        tests: tests.clone(),
        allowance: Allowance::new(limits.max_tests, limits.budget),
        is_ordered: limits.order.is_some(),
    };
    let (model, prior) = (&*scenario.model, scenario.get_prior(None));
    let predictor = Predictor {
        model,
        evidence: model.create_evidence(prior),
    };
    let instance = Instance::new(
        problem,
        predictor,
        &collect_test_facts(model, stakes.tests.len()),
    );
    tests
        .into_iter()
        .zip(instance.estimate_losses(prior, false))
        .collect()
}

#[test]
fn point_based_values_are_close_upper_bounds_under_every_limit() {
    for seed in 0..4 {
        let shape = Shape {
            diagnosis_count: 2 + seed as usize % 3,
            test_count: 9,
            has_links: false,
            has_shared_charges: seed & 1 == 0,
            has_irregular_results: seed & 2 == 0,
        };
        let scenario = generate_scenario(shape, seed);
        for (max_tests, budget, order) in [
            (None, None, None),
            (Some(4), None, None),
            (Some(5), Some(9.0), None),
            (None, None, Some(vec![8, 1, 5, 0, 3, 2])),
        ] {
            let limits = Limits {
                max_tests,
                budget,
                order,
            };
            let exact = get_planner(&scenario, &limits).evaluate(&[]).unwrap();
            let estimates = estimate_q_values(&scenario, &limits);
            let mut value = exact.actions[0].expected_loss;
            for (test, q) in estimates {
                let ratio = q / exact.find_move(Move::Test(test)).unwrap().expected_loss;
                assert!(
                    ratio > 1.0 - 1e-9,
                    "seed {seed}, {limits:?}, test {test}: {ratio}"
                );
                value = value.min(q);
            }
            let ratio = value / exact.value;
            let max_ratio = if max_tests.is_some() { 1.05 } else { 1.01 };
            assert!(ratio < max_ratio, "seed {seed}, {limits:?}: {ratio}");
        }
    }
}

#[test]
fn large_problem_is_an_estimate_that_ignores_result_order() {
    let shape = Shape {
        diagnosis_count: 3,
        test_count: 20,
        has_links: true,
        ..Shape::default()
    };
    let mut results = [0, 5, 2].map(|test| (test, Outcome::Level(0)));
    let evaluate = |results: &[_]| {
        get_planner(&generate_scenario(shape, 3), &Limits::default())
            .evaluate(results)
            .unwrap()
    };
    let evaluation = evaluate(&results);
    results.reverse();
    assert_eq!(evaluation, evaluate(&results));
    assert!(!evaluation.is_exact);
    // Logged regrets must reproduce: a change to this value needs a new `PLANNER_VERSION`.
    insta::assert_snapshot!(format!(
        "version {PLANNER_VERSION}: {:.9}",
        evaluation.value
    ));
    assert!(
        evaluation
            .tests
            .iter()
            .all(|entry| entry.regret <= entry.harm + 1e-12)
    );
    let moves = evaluation.list_reasonable_moves(0.3);
    assert!(moves.len() > 1 && moves.is_sorted_by_key(|entry| entry.harm));
}

const PANEL: &str = "diagnosis = [{ id = 'a' }, { id = 'b' }]
action = [{ id = 'a', loss = { a = 0, b = 100 } }, { id = 'b', loss = { a = 100, b = 0 } }]
test = [{ id = 'x' }, { id = 'y' }]
[[panel]]
tests = ['x', 'y']
given.a = { location = [0, 0], scale = [1, 1], correlation = [[1], [0.8, 1]] }
given.b = { location = [2, 0], scale = [1, 1], correlation = [[1], [0.8, 1]] }";

#[test]
fn panel_is_close_to_normal_closed_form_and_never_exact() {
    let scenario = Scenario::compile("panel", PANEL).unwrap();
    // The error rate is that of a normal beyond half the Mahalanobis distance. `y` says nothing
    // by itself, but shrinks the noise of `x` to 0.6.
    for (max_tests, distance) in [(1, 2.0), (2, 2.0 / 0.6)] {
        let planner = get_planner(
            &scenario,
            &Limits {
                max_tests: Some(max_tests),
                ..Limits::default()
            },
        );
        let evaluation = planner.evaluate(&[]).unwrap();
        assert!(!evaluation.is_exact);
        assert_close(
            evaluation.value,
            100.0 * Normal::standard().cdf(-distance / 2.0),
            0.1,
        );
    }
    let setup = Setup {
        effort: Effort::Exact,
        ..Setup::new(scenario.get_prior(None).clone())
    };
    let planner = scenario.get_planner(setup).unwrap();
    assert_eq!(
        planner.evaluate(&[]),
        Err(PlanError::Measurement { test: 0 })
    );
    assert!(
        planner
            .evaluate(&[(0, Outcome::Value(1.0)), (1, Outcome::Value(0.5))])
            .unwrap()
            .is_exact
    );
}
