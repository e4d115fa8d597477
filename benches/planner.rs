//! The planner's speed and quality, beside the peers and reference values in `$DXPATH_SHARED`.
//!
//! Arguments select sections: `exact`, `reference`, `played`, `goitre`, `pathfinder`, `many` and `map`.
//! `DXPATH_PATIENTS` sets the number of simulated patients.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use dxpath::model::{self, Outcome};
use dxpath::planner::{Effort, Limits, Move, Planner, Setup};
use dxpath::scenario::Scenario;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

type Results = [(usize, Outcome)];

const BINARY: &str = env!("CARGO_BIN_EXE_dxpath");
const FAMILIES: [(&str, usize); 6] = [
    ("tiered", 2),
    ("tiered", 3),
    ("tiered", 6),
    ("uniform", 2),
    ("uniform", 3),
    ("uniform", 6),
];

fn main() {
    if std::env::var_os("DXPATH_SHARED").is_none() {
        return println!("skipped: DXPATH_SHARED is not set");
    }
    let sections: [(&str, fn()); 7] = [
        ("exact", compare_with_numpy),
        ("reference", compare_with_reference),
        ("played", measure_played_loss),
        ("goitre", play_goitre),
        ("pathfinder", play_pathfinder),
        ("many", play_many_diagnoses),
        ("map", time_map),
    ];
    let selected: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    for (name, run) in sections {
        if selected.is_empty() || selected.iter().any(|word| word == name) {
            println!("\n{name}");
            run();
        }
    }
}

fn get_shared_path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("DXPATH_SHARED").unwrap()).join(name)
}

fn capture_output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Returns the peer's scenario for each tuple of tests, diagnoses, seed and family.
fn generate_scenarios(arguments: &[(usize, usize, u64, &str)]) -> Vec<String> {
    let program = format!(
        "import plan_peers\nfor a in {arguments:?}: print(plan_peers.generate_scenario(*a), end='\\0')"
    );
    let mut command = Command::new("python3");
    command
        .args(["-B", "-c", &program])
        .current_dir(get_shared_path("peers"));
    capture_output(&mut command)
        .split_terminator('\0')
        .map(str::to_owned)
        .collect()
}

/// Compiles `text` afresh, so that nothing is cached.
fn open_planner(text: &str, effort: Effort) -> (Arc<Scenario>, Arc<Planner>) {
    let scenario = Scenario::compile("bench", text).unwrap();
    let setup = Setup {
        effort,
        ..Setup::new(scenario.get_prior(None).clone())
    };
    let planner = scenario.get_planner(setup).unwrap();
    (scenario, planner)
}

fn time_milliseconds<T>(run: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (run(), 1e3 * start.elapsed().as_secs_f64())
}

fn compute_quantile(values: &[f64], fraction: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() - 1) as f64 * fraction).round() as usize]
}

fn compute_mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn format_mean(values: &[f64]) -> String {
    let mean = compute_mean(values);
    let squares: Vec<f64> = values.iter().map(|value| (value - mean).powi(2)).collect();
    format!(
        "{mean:.3} +- {:.3}",
        (compute_mean(&squares) / (values.len() - 1) as f64).sqrt()
    )
}

fn compare_with_numpy() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for test_count in [12, 14, 15] {
        std::fs::write(
            &file,
            &generate_scenarios(&[(test_count, 3, 100, "uniform")])[0],
        )
        .unwrap();
        let parse = |text: String| serde_json::from_str::<serde_json::Value>(&text).unwrap();
        let mut peer = Command::new("python3");
        peer.arg("-B")
            .arg(get_shared_path("peers/plan_peers.py"))
            .arg("solve")
            .arg(file.path());
        let expected = parse(capture_output(&mut peer));
        let time_run = |_| {
            let mut command = Command::new(BINARY);
            command.args(["plan", "--json"]).arg(file.path());
            let (output, milliseconds) = time_milliseconds(|| capture_output(&mut command));
            let error = parse(output)["value"].as_f64().unwrap()
                - expected["expected_loss"].as_f64().unwrap();
            assert!(error.abs() < 1e-9, "error of {error}");
            milliseconds
        };
        let own = compute_quantile(&Vec::from_iter((0..9).map(time_run)), 0.5);
        let numpy = 1e3 * expected["seconds"].as_f64().unwrap();
        println!(
            "{test_count} tests: {own:.1} ms as a process, NumPy {numpy:.0} ms solving, {:.0} times",
            numpy / own
        );
    }
}

/// Values against the prototype's upper bounds, and against the optimum where it is known.
fn compare_with_reference() {
    let table = std::fs::read_to_string(get_shared_path("reference/plan-values.csv")).unwrap();
    let rows: Vec<Vec<&str>> = table
        .lines()
        .skip(1)
        .map(|line| line.split(',').collect())
        .collect();
    for group in rows.chunk_by(|a, b| a[..3] == b[..3]) {
        let parse_row = |row: &Vec<&'_ str>| {
            (
                row[2].parse().unwrap(),
                row[1].parse().unwrap(),
                row[3].parse().unwrap(),
                group[0][0],
            )
        };
        let texts = generate_scenarios(&Vec::from_iter(group.iter().map(parse_row)));
        let (mut line, mut times) = (String::new(), Vec::new());
        for (row, text) in group.iter().zip(texts) {
            let (_, planner) = open_planner(&text, Effort::Standard);
            let (evaluation, milliseconds) = time_milliseconds(|| planner.evaluate(&[]).unwrap());
            let compute_excess =
                |column: usize| Some(evaluation.value / row[column].parse::<f64>().ok()? - 1.0);
            let min_excess = compute_excess(4).unwrap_or(0.0);
            assert!(
                min_excess > -1e-8 && (min_excess < 1e-8 || !evaluation.is_exact),
                "{row:?}: {}",
                evaluation.value
            );
            write!(line, " {:+7.3}%", 100.0 * compute_excess(5).unwrap()).unwrap();
            times.push(milliseconds);
        }
        println!(
            "{:14} against the prototype:{line}; {:.1} ms",
            group[0][..3].join(" "),
            compute_quantile(&times, 0.5)
        );
    }
}

/// Returns the harm of `test`, plus the mean of `compute_value` over its results.
fn back_up(
    scenario: &Scenario,
    planner: &Planner,
    results: &Results,
    test: usize,
    compute_value: impl Fn(&Results) -> f64,
) -> f64 {
    let branches = planner.list_branches(results, test).unwrap().into_iter();
    let terms = branches.map(|branch| {
        branch.probability * compute_value(&[results, &[(test, branch.outcome)]].concat())
    });
    scenario.tests[test].harm + terms.sum::<f64>()
}

/// Returns the exact expected loss of planning afresh at every step.
fn compute_played_loss(scenario: &Scenario, planner: &Planner, results: &Results) -> f64 {
    let evaluation = planner.evaluate(results).unwrap();
    match evaluation.get_best_move() {
        Move::Test(test) if !evaluation.is_exact => {
            back_up(scenario, planner, results, test, |next| {
                compute_played_loss(scenario, planner, next)
            })
        }
        _ => evaluation.value,
    }
}

/// Uses seeds that are not among the reference values.
fn measure_played_loss() {
    for max_tests in [None, Some(6)] {
        let limits = Limits {
            max_tests,
            ..Limits::default()
        };
        for (family, diagnosis_count) in FAMILIES {
            let texts = generate_scenarios(&Vec::from_iter(
                (100..105).map(|seed| (16, diagnosis_count, seed, family)),
            ));
            let compute_excess = |text: &String| {
                let scenario = Scenario::compile("bench", text).unwrap();
                let [exact, standard] = [Effort::Exact, Effort::Standard].map(|effort| {
                    let start = Setup::new(scenario.get_prior(None).clone());
                    scenario
                        .get_planner(Setup {
                            effort,
                            limits: limits.clone(),
                            ..start
                        })
                        .unwrap()
                });
                100.0
                    * (compute_played_loss(&scenario, &standard, &[])
                        / exact.evaluate(&[]).unwrap().value
                        - 1.0)
            };
            let excesses: Vec<f64> = texts.iter().map(compute_excess).collect();
            let (mean, worst) = (compute_mean(&excesses), compute_quantile(&excesses, 1.0));
            println!(
                "{family}, {diagnosis_count} diagnoses, max_tests {max_tests:?}: {mean:.3}% over the optimum, at worst {worst:.3}%"
            );
        }
    }
}

/// Returns the results that `choose_test` sees for the patient drawn with `seed`.
fn play_patient(
    scenario: &Scenario,
    seed: u64,
    mut choose_test: impl FnMut(&Results) -> Option<usize>,
) -> Vec<(usize, Outcome)> {
    let patient = scenario
        .create_patient(None, None, &mut ChaCha8Rng::seed_from_u64(seed))
        .unwrap();
    let mut results = Vec::new();
    while let Some(test) = choose_test(&results) {
        results.push((test, patient.results[test].unwrap()));
    }
    results
}

fn choose_planned_test(planner: &Planner, results: &Results) -> Option<usize> {
    match planner.evaluate(results).unwrap().get_best_move() {
        Move::Test(test) => Some(test),
        Move::Act(_) => None,
    }
}

fn time_steps(text: &str, effort: Effort, patient_count: u64) {
    let mut times = Vec::new();
    for seed in 0..patient_count {
        let (scenario, planner) = open_planner(text, effort);
        play_patient(&scenario, seed, |results| {
            let (test, milliseconds) = time_milliseconds(|| choose_planned_test(&planner, results));
            times.push(milliseconds);
            test
        });
    }
    let [median, worst] = [0.5, 1.0].map(|fraction| compute_quantile(&times, fraction));
    println!("{effort:?}: {median:.2} ms a step, at worst {worst:.2} ms");
}

fn get_patient_count(default: u64) -> u64 {
    std::env::var("DXPATH_PATIENTS").map_or(default, |count| count.parse().unwrap())
}

/// The played loss is the first value plus the expected change of value at each step. That sum
/// has the mean of the patients' losses, with a small part of their variance.
fn play_goitre() {
    let text = std::fs::read_to_string(get_shared_path("reference/goitre-decision.toml")).unwrap();
    for effort in [Effort::Standard, Effort::Quick] {
        time_steps(&text, effort, 5);
        let (scenario, planner) = open_planner(&text, effort);
        let get_value = |results: &Results| planner.evaluate(results).unwrap().value;
        let estimate_loss = |seed| {
            let mut loss = get_value(&[]);
            play_patient(&scenario, seed, |results| {
                let test = choose_planned_test(&planner, results)?;
                loss += back_up(&scenario, &planner, results, test, get_value) - get_value(results);
                Some(test)
            });
            loss
        };
        let losses: Vec<f64> = (0..get_patient_count(200))
            .into_par_iter()
            .map(estimate_loss)
            .collect();
        println!(
            "  value {:.3}, played loss {}",
            get_value(&[]),
            format_mean(&losses)
        );
    }
}

/// Returns Pathfinder with harms from 0.1 to 3, and an action for each diagnosis that loses from
/// 20 to 100 when it is wrong.
fn build_pathfinder() -> String {
    let mut import = Command::new(BINARY);
    import
        .arg("import")
        .arg(get_shared_path("data/networks/pathfinder.bif"));
    let imported =
        capture_output(import.args(["--diagnosis", "Fault", "--tests", "all", "-o", "-"]));
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let mut text = String::new();
    for line in imported.lines() {
        writeln!(text, "{line}").unwrap();
        if line == "[[test]]" {
            writeln!(text, "harm = {}", 0.1 * 30f64.powf(rng.random())).unwrap();
        }
    }
    let scenario = Scenario::compile("pathfinder", &imported).unwrap();
    for target in scenario.list_diagnosis_ids() {
        writeln!(text, "[[action]]\nid = {target:?}").unwrap();
        for diagnosis in scenario.list_diagnosis_ids() {
            let loss = if diagnosis == target {
                0
            } else {
                rng.random_range(20..=100)
            };
            writeln!(text, "loss.{diagnosis:?} = {loss}").unwrap();
        }
    }
    text
}

fn play_pathfinder() {
    compare_with_heuristics(&build_pathfinder());
}

fn play_many_diagnoses() {
    for text in generate_scenarios(&[(40, 20, 100, "tiered"), (80, 60, 100, "uniform")]) {
        compare_with_heuristics(&text);
    }
}

/// A patient's loss is the harms plus the expected loss of the best action at the end.
fn compare_with_heuristics(text: &str) {
    time_steps(text, Effort::Standard, 2);
    let (scenario, planner) = open_planner(text, Effort::Standard);
    let (model, tests) = (&scenario.model, &scenario.tests);
    let observe = |results: &Results| {
        let mut evidence = model.create_evidence(model.prior());
        model.observe_results(&mut evidence, results).unwrap();
        evidence
    };
    let compute_stop_loss = |weights: &[f64]| {
        let losses = scenario
            .actions
            .iter()
            .map(|action| action.losses.iter().zip(weights).map(|(a, b)| a * b).sum());
        losses.fold(f64::INFINITY, f64::min)
    };
    let find_best_test = |results: &Results, compute_score: &dyn Fn(usize) -> f64| {
        let unused = (0..tests.len()).filter(|&test| results.iter().all(|result| result.0 != test));
        let scores = unused
            .map(|test| (test, compute_score(test)))
            .filter(|entry| entry.1 > 1e-9);
        scores
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|entry| entry.0)
    };
    let choose_by_gain = |results: &Results| {
        let evidence = observe(results);
        let posterior = evidence.compute_posterior();
        let gains = model.compute_gains(&evidence, &posterior);
        find_best_test(results, &|test| gains[test] / tests[test].harm)
            .filter(|_| posterior.iter().all(|&p| p < 0.95))
    };
    let choose_by_one_step = |results: &Results| {
        let evidence = observe(results);
        let posterior = evidence.compute_posterior();
        find_best_test(results, &|test| {
            let model::Predictive::Levels(rows) = model.compute_predictive(&evidence, test) else {
                unreachable!()
            };
            let weigh = |result: usize| {
                Vec::from_iter(
                    rows.iter()
                        .zip(posterior.iter())
                        .map(|(row, p)| row[result] * p),
                )
            };
            let later: f64 = (0..rows[0].len())
                .map(|result| compute_stop_loss(&weigh(result)))
                .sum();
            compute_stop_loss(&posterior) - later - tests[test].harm
        })
    };
    let play_all = |choose_test: &(dyn Fn(&Results) -> Option<usize> + Sync)| -> Vec<f64> {
        let compute_loss = |seed| {
            let results = play_patient(&scenario, seed, choose_test);
            let harm: f64 = results.iter().map(|result| tests[result.0].harm).sum();
            harm + compute_stop_loss(&observe(&results).compute_posterior())
        };
        (0..get_patient_count(400))
            .into_par_iter()
            .map(compute_loss)
            .collect()
    };
    let planned = play_all(&|results| choose_planned_test(&planner, results));
    println!(
        "planner: value {:.3}, played loss {}",
        planner.evaluate(&[]).unwrap().value,
        format_mean(&planned)
    );
    for (name, losses) in [
        ("gain per harm", play_all(&choose_by_gain)),
        ("one-step value", play_all(&choose_by_one_step)),
    ] {
        let excesses: Vec<f64> = losses.iter().zip(&planned).map(|(a, b)| a - b).collect();
        println!(
            "{name}: {}, which is more by {}",
            format_mean(&losses),
            format_mean(&excesses)
        );
    }
}

/// Times building a map, and classing a 60 by 30 triangle with it.
fn time_map() {
    for text in generate_scenarios(&[5, 9, 14, 30].map(|test_count| (test_count, 3, 100, "tiered")))
    {
        let (scenario, planner) = open_planner(&text, Effort::Standard);
        let (map, build_time) = time_milliseconds(|| planner.build_map(&[]).unwrap());
        let beliefs = (0..30).flat_map(|row| {
            (0..60 - 2 * row)
                .map(move |column| [2 * row, column, 60 - 2 * row - column].map(f64::from))
        });
        let (_, class_time) = time_milliseconds(|| {
            std::hint::black_box(Vec::from_iter(
                beliefs.map(|belief| map.find_best_move(&belief)),
            ))
        });
        println!(
            "{} tests: built in {build_time:.1} ms, triangle classed in {class_time:.2} ms",
            scenario.tests.len()
        );
    }
}
