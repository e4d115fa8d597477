use super::*;
use crate::planner::planning::Branch;

fn list_limits() -> [Limits; 5] {
    let build_limits = |max_tests, budget, order| Limits {
        max_tests,
        budget,
        order,
    };
    [
        build_limits(None, None, None),
        build_limits(Some(2), None, None),
        build_limits(None, Some(6.0), None),
        build_limits(Some(3), Some(8.0), None),
        build_limits(None, Some(11.0), Some(vec![3, 0, 4, 1])),
    ]
}

#[track_caller]
fn assert_matches_brute_force(scenario: &Scenario, limits: &Limits, results: &[(usize, Outcome)]) {
    let planner = get_planner(scenario, limits);
    let expected = solve_by_brute_force(scenario, limits, results);
    let looked_up = planner.evaluate(results).unwrap();
    let solved = planner.evaluate_at(results, &looked_up.belief).unwrap();
    for evaluation in [&*looked_up, &solved] {
        assert!(evaluation.is_exact);
        assert_eq!(
            evaluation.tests.len() + evaluation.actions.len(),
            expected.len()
        );
        for &(choice, q) in &expected {
            assert_close(evaluation.find_move(choice).unwrap().expected_loss, q, 1e-9);
        }
    }
}

#[test]
fn small_networks_match_brute_force_under_every_limit() {
    for seed in 0..8 {
        let shape = Shape {
            diagnosis_count: 2 + seed as usize % 3,
            test_count: 5,
            has_links: seed & 1 == 0,
            has_shared_charges: seed & 2 == 0,
            has_irregular_results: seed & 4 == 0,
        };
        let scenario = generate_scenario(shape, seed);
        for limits in list_limits() {
            let results = [(3, Outcome::Level(1)), (0, Outcome::Level(1))];
            (0..=2).for_each(|count| {
                assert_matches_brute_force(&scenario, &limits, &results[..count])
            });
        }
    }
}

#[test]
fn tight_limits_keep_many_tests_exact() {
    let shape = Shape {
        diagnosis_count: 3,
        test_count: 24,
        has_links: true,
        has_shared_charges: true,
        has_irregular_results: true,
    };
    let scenario = generate_scenario(shape, 1);
    for (max_tests, budget) in [(Some(2), None), (None, Some(3.0))] {
        assert_matches_brute_force(
            &scenario,
            &Limits {
                max_tests,
                budget,
                order: None,
            },
            &[],
        );
    }
}

#[test]
fn threaded_table_satisfies_bellman_equation() {
    let shape = Shape {
        diagnosis_count: 2,
        test_count: 11,
        has_links: true,
        has_shared_charges: true,
        has_irregular_results: true,
    };
    let scenario = generate_scenario(shape, 2);
    let limits = Limits {
        max_tests: Some(9),
        ..Limits::default()
    };
    let planner = get_planner(&scenario, &limits);
    let mut results = Vec::new();
    for next in [7, 2, 9, 0, 4, 10] {
        for entry in &planner.evaluate(&results).unwrap().tests {
            let Move::Test(test) = entry.choice else {
                unreachable!()
            };
            let compute_term = |branch: Branch| {
                let successor = [&results[..], &[(test, branch.outcome)]].concat();
                branch.probability * planner.evaluate(&successor).unwrap().value
            };
            let later: f64 = planner
                .list_branches(&results, test)
                .unwrap()
                .into_iter()
                .map(compute_term)
                .sum();
            assert_close(entry.expected_loss, entry.harm + later, 1e-9);
        }
        results.push((next, Outcome::Level(1)));
    }
    assert_matches_brute_force(&scenario, &limits, &results);
}

/// OpenMarkov's `diabetes` network, with utilities as losses from 10.
const DIABETES: &str = "diagnosis = [{ id = 'ill', prior = 0.07 }, { id = 'well', prior = 0.93 }]
action = [{ id = 'wait', loss = { ill = 7, well = 0 } }, { id = 'treat', loss = { ill = 2, well = 1 } }]
test = [
  { id = 'symptom', presenting = true, target = 'ill', sensitivity = 0.85, specificity = 0.999 },
  { id = 'blood', harm = 0.05, target = 'ill', sensitivity = 0.96, specificity = 0.98 },
  { id = 'urine', harm = 0.03, target = 'ill', sensitivity = 0.97, specificity = 0.99 },
]";

#[test]
fn presenting_finding_gives_openmarkov_diabetes_utility() {
    let scenario = Scenario::compile("diabetes", DIABETES).unwrap();
    let unseen = get_planner(&scenario, &Limits::default());
    assert!(
        unseen
            .evaluate(&[])
            .unwrap()
            .find_move(Move::Test(0))
            .is_none()
    );
    let compute_term = |branch: Branch| {
        let setup = Setup {
            presenting: vec![(0, branch.outcome)],
            limits: Limits {
                max_tests: Some(2),
                ..Limits::default()
            },
            ..Setup::new(scenario.get_prior(None).clone())
        };
        branch.probability
            * scenario
                .get_planner(setup)
                .unwrap()
                .evaluate(&[])
                .unwrap()
                .value
    };
    let loss: f64 = unseen
        .list_branches(&[], 0)
        .unwrap()
        .into_iter()
        .map(compute_term)
        .sum();
    assert_close(10.0 - loss, 9.826111, 1e-6);
}

#[test]
fn underflowing_state_is_solved_afresh() {
    let text = DIABETES.replace(
        "presenting = true, target = 'ill', sensitivity = 0.85, specificity = 0.999",
        "positive = { ill = 3e-250, well = 1e-250 }",
    );
    let scenario = Scenario::compile("rare", &text).unwrap();
    assert_matches_brute_force(&scenario, &Limits::default(), &[(0, Outcome::Level(0))]);
}

#[test]
fn equal_setups_share_one_planner_and_its_results() {
    let scenario = Scenario::compile("diabetes", DIABETES).unwrap();
    let planner = get_planner(&scenario, &Limits::default());
    let results = [(1, Outcome::Level(0)), (2, Outcome::Level(1))];
    let evaluation =
        std::thread::scope(|scope| scope.spawn(|| planner.evaluate(&results)).join()).unwrap();
    let cached = get_planner(&scenario, &Limits::default()).evaluate(&[results[1], results[0]]);
    assert!(Arc::ptr_eq(&evaluation.unwrap(), &cached.unwrap()));
}
