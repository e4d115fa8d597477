//! Opening scenarios and ranking their tests, in process.

mod support;

use std::fmt::Write;
use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use dxpath::model;
use dxpath::scenario::Scenario;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// Returns the TOML of a scenario whose tests each have one entry under `key` for every diagnosis.
fn build_independent_scenario(
    diagnosis_count: usize,
    test_count: usize,
    key: &'static str,
    format_entry: fn(f64, f64) -> String,
) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    support::generate_independent_scenario(diagnosis_count, test_count, |_| {
        (key, format_entry(rng.random(), rng.random()))
    })
}

fn build_panel_scenario(diagnosis_count: usize, test_count: usize) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let mut text = build_independent_scenario(diagnosis_count, 0, "", |_, _| String::new());
    let ids: Vec<String> = (0..test_count).map(|test| format!("t{test}")).collect();
    for id in &ids {
        writeln!(text, "[[test]]\nid = '{id}'").unwrap();
    }
    writeln!(text, "[[panel]]\ntests = {ids:?}").unwrap();
    let row = |i: usize| (0..=i).map(|j| 0.6f64.powi((i - j) as i32)).collect();
    let correlation: Vec<Vec<f64>> = (0..test_count).map(row).collect();
    for diagnosis in 0..diagnosis_count {
        let mut sample_values = || {
            (0..test_count)
                .map(|_| rng.random_range(0.5..2.5))
                .collect::<Vec<f64>>()
        };
        let (location, scale) = (sample_values(), sample_values());
        let joint =
            format!("location = {location:?}, scale = {scale:?}, correlation = {correlation:?}");
        writeln!(text, "given.d{diagnosis} = {{ {joint}, df = 8 }}").unwrap();
    }
    text
}

/// Ranks the tests before each of the first ten `results`, as a session does.
fn run_workup(scenario: &Scenario, results: &[model::Outcome]) {
    let model = &scenario.model;
    let mut evidence = model.create_evidence(model.prior());
    for (test, &outcome) in results.iter().enumerate().take(10) {
        let gains = model.compute_gains(&evidence, &evidence.compute_posterior());
        black_box(model::rank_tests(&gains, test..gains.len()));
        model.observe_result(&mut evidence, test, outcome).unwrap();
    }
}

fn benchmark_ranking(criterion: &mut Criterion) {
    let format_probability = |p: f64, _| format!("{:.3}", 0.01 + 0.98 * p);
    let format_normal = |a: f64, b: f64| format!("{{ mean = {}, sd = {} }}", 3.0 * a, 0.5 + b);
    let sources = [
        (
            "100x1000 yes-no",
            build_independent_scenario(100, 1000, "positive", format_probability),
        ),
        (
            "3x30 measured",
            build_independent_scenario(3, 30, "normal", format_normal),
        ),
        (
            "20x30 measured",
            build_independent_scenario(20, 30, "normal", format_normal),
        ),
        ("3x5 panel", build_panel_scenario(3, 5)),
        ("3x30 panel", build_panel_scenario(3, 30)),
    ];
    for (name, text) in &sources {
        let open = || -> Arc<Scenario> { Scenario::compile(name, text).unwrap() };
        let scenario = open();
        let (model, prior) = (&scenario.model, scenario.model.prior());
        let results = model.sample_results(0, &[], &mut ChaCha8Rng::seed_from_u64(3));
        let evidence = model.create_evidence(prior);
        let mut group = criterion.benchmark_group(*name);
        group.bench_function("open and first gains", |b| {
            b.iter(|| open().model.compute_gains(&evidence, prior))
        });
        group.bench_function("gains", |b| {
            b.iter(|| model.compute_gains(&evidence, prior))
        });
        group.bench_function("gains and order", |b| {
            b.iter(|| model::rank_tests(&model.compute_gains(&evidence, prior), 0..results.len()));
        });
        group.bench_function("work-up", |b| b.iter(|| run_workup(&scenario, &results)));
    }
}

criterion_group!(ranking, benchmark_ranking);
criterion_main!(ranking);
