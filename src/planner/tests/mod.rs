//! The planner against closed forms, published values and a brute-force search.

mod estimates;
mod exact;
mod thresholds;

use std::fmt::Write;
use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::model::Outcome;
use crate::scenario::Scenario;

/// The shape of a random scenario.
#[derive(Clone, Copy, Default)]
struct Shape {
    diagnosis_count: usize,
    test_count: usize,
    /// Some tests depend on earlier ones or on a hidden state.
    has_links: bool,
    has_shared_charges: bool,
    /// Some tests have three results, and some results are impossible.
    has_irregular_results: bool,
}

fn generate_scenario(shape: Shape, seed: u64) -> Arc<Scenario> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let generate_row = |rng: &mut ChaCha8Rng, size: usize, has_zero: bool| {
        let mut row: Vec<f64> = (0..size)
            .map(|_| rng.random_range(0.2..1.0f64).powi(2))
            .collect();
        if has_zero && rng.random_bool(0.15) {
            row[0] = 0.0;
        }
        let total: f64 = row.iter().sum();
        Vec::from_iter(row.iter().map(|weight| weight / total))
    };
    let diagnoses = 0..shape.diagnosis_count;
    let mut text = String::from(
        "shared_cost = [{ id = 0, harm = 1.5, cost = 2 }, { id = 1, harm = 0.4, cost = 1 }]\n",
    );
    for (index, prior) in generate_row(rng, diagnoses.len(), false)
        .into_iter()
        .enumerate()
    {
        writeln!(
            text,
            "[[diagnosis]]\nid = {index}\nprior = {prior}\n[[action]]\nid = {index}"
        )
        .unwrap();
        for other in diagnoses.clone() {
            let loss = if other == index {
                2
            } else {
                rng.random_range(40..100)
            };
            writeln!(text, "loss.{other} = {loss}").unwrap();
        }
    }
    let rows = Vec::from_iter(diagnoses.clone().map(|_| generate_row(rng, 2, false)));
    writeln!(
        text,
        "[[hidden]]\nid = 'h'\nby_diagnosis = true\nrows = {rows:?}"
    )
    .unwrap();
    let mut previous_count = 0;
    for test in 0..shape.test_count {
        let result_count = if shape.has_irregular_results && test % 3 == 1 {
            3
        } else {
            2
        };
        let (harm, cost) = (
            rng.random_range(0.0..1.2f64).powi(2),
            rng.random_range(1..4),
        );
        let results = Vec::from_iter(0..result_count);
        writeln!(
            text,
            "[[test]]\nid = {test}\nharm = {harm}\ncost = {cost}\nresults = {results:?}"
        )
        .unwrap();
        if shape.has_shared_charges && test % 3 < 2 {
            writeln!(text, "shared_cost = {}", test % 3).unwrap();
        }
        let (given, parent_count) = match test % 4 {
            1 if shape.has_links => (format!("[{}]", test - 1), previous_count),
            0 | 2 if shape.has_links => ("['h']".to_owned(), 2),
            _ => ("[]".to_owned(), 1),
        };
        let row_count = parent_count * diagnoses.len();
        let rows = Vec::from_iter(
            (0..row_count).map(|_| generate_row(rng, result_count, shape.has_irregular_results)),
        );
        writeln!(
            text,
            "given = {given}\nby_diagnosis = true\nrows = {rows:?}"
        )
        .unwrap();
        previous_count = result_count;
    }
    Scenario::compile("random", &text).unwrap()
}

fn get_planner(scenario: &Scenario, limits: &Limits) -> Arc<Planner> {
    let setup = Setup {
        limits: limits.clone(),
        ..Setup::new(scenario.get_prior(None).clone())
    };
    scenario.get_planner(setup).unwrap()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "expected {expected}, got {actual}"
    );
}

/// Returns Q of every allowed move by plain recursion over sequences of tests, using only the
/// model and the scenario's own account of costs and harms.
fn solve_by_brute_force(
    scenario: &Scenario,
    limits: &Limits,
    results: &[(usize, Outcome)],
) -> Vec<(Move, f64)> {
    let model = &scenario.model;
    let mut evidence = model.create_evidence(scenario.get_prior(None));
    model.observe_results(&mut evidence, results).unwrap();
    let posterior = evidence.compute_posterior();
    let compute_mean = |values: &[f64]| {
        values
            .iter()
            .zip(posterior.iter())
            .map(|(a, b)| a * b)
            .sum::<f64>()
    };
    let actions = scenario.actions.iter().enumerate();
    let mut q_values: Vec<_> = actions
        .map(|(index, action)| (Move::Act(index), compute_mean(&action.losses)))
        .collect();
    let done: Vec<usize> = results.iter().map(|result| result.0).collect();
    let spent: f64 = (0..done.len())
        .map(|index| scenario.compute_cost(done[index], &done[..index]))
        .sum();
    for test in (0..scenario.tests.len()).filter(|test| !done.contains(test)) {
        if limits.max_tests.is_some_and(|count| done.len() >= count)
            || limits
                .budget
                .is_some_and(|budget| spent + scenario.compute_cost(test, &done) > budget)
            || limits
                .order
                .as_ref()
                .is_some_and(|order| order.get(done.len()) != Some(&test))
        {
            continue;
        }
        let mut q = scenario.compute_harm(test, &done);
        for outcome in (0..3).map(Outcome::Level) {
            let logs = model.compute_log_likelihood(&evidence, test, outcome);
            let probability = compute_mean(&Vec::from_iter(logs.iter().map(|log| log.exp())));
            if probability > 0.0 {
                let later =
                    solve_by_brute_force(scenario, limits, &[results, &[(test, outcome)]].concat());
                q += probability
                    * later
                        .iter()
                        .map(|entry| entry.1)
                        .fold(f64::INFINITY, f64::min);
            }
        }
        q_values.push((Move::Test(test), q));
    }
    q_values
}
