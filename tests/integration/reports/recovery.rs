//! Reports recover known simulation parameters, and the results of Aitchison's data.

use std::fmt::Write;

use dxpath::storage::OverwritePolicy;
use serde_json::Value;

use super::subjects::{self, SimulatedSubject};
use super::{assert_near, read_csv_column};
use crate::support::{Sandbox, assert_contains, get_shared_path};

/// Logs a session for each of `seeds`.
fn write_simulated_logs(
    sandbox: &Sandbox,
    name: &str,
    seeds: std::ops::Range<u64>,
    subject: impl Fn(u64) -> SimulatedSubject,
) {
    let scenario = subjects::generate_scenario(4, 10, false);
    std::fs::create_dir_all(sandbox.path("logs")).unwrap();
    for seed in seeds {
        let mut log = subject(seed).simulate_session(name, &scenario, seed);
        let path = sandbox.path(&format!("logs/{name}-{seed}.jsonl"));
        log.save(&path, OverwritePolicy::Keep).unwrap();
    }
}

fn simulate_profile(subject: impl Fn(u64) -> SimulatedSubject) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    write_simulated_logs(&sandbox, "sim", 0..40, subject);
    let profile = sandbox.run(&["report", "logs", "--json"]).expect_json()["subjects"][0].take();
    (sandbox, profile)
}

#[test]
fn report_recovers_and_describes_known_weights() {
    for (prior, evidence, finding) in [
        (
            1.0,
            0.5,
            "You use about half of the evidence in test results.",
        ),
        (1.0, 1.0, "You give test results about the right weight."),
        (1.0, 2.0, "times the proper weight."),
        (0.5, 1.0, "You neglect base rates"),
    ] {
        let (_, profile) = simulate_profile(|_| SimulatedSubject {
            prior,
            skill: 1.0,
            ..SimulatedSubject::with_evidence_weight(evidence)
        });
        assert_near(&profile["grether"]["evidence"]["value"], evidence, 0.06);
        assert_near(&profile["grether"]["prior"]["value"], prior, 0.06);
        assert_contains(&profile["findings"].to_string(), finding);
    }
}

#[test]
fn drill_targets_underweighted_negative_results() {
    let (sandbox, profile) = simulate_profile(|_| SimulatedSubject {
        negative: 0.5,
        skill: 1.0,
        ..SimulatedSubject::with_evidence_weight(1.0)
    });
    let expected = "You use about half of the evidence in negative results.";
    assert_eq!(profile["findings"][0]["text"], expected);
    assert_eq!(profile["practice"]["focus"], "negative-results");
    let ideal = SimulatedSubject {
        noise: 0.0,
        skill: 1.0,
        ..SimulatedSubject::with_evidence_weight(1.0)
    };
    let scenario = subjects::generate_scenario(4, 10, false);
    let negatives = |seed: u64| {
        let log = ideal.simulate_session("ideal", &scenario, seed);
        let path = log.recording().first_session().ideal_path().iter();
        let results: Vec<_> = path
            .map(|step| scenario.tests[step.test].format_result(step.outcome))
            .collect();
        results
            .iter()
            .filter(|result| *result == "negative")
            .count() as f64
            / results.len() as f64
    };
    let seeds = profile["practice"]["seeds"].as_array().unwrap();
    let picked: f64 = seeds
        .iter()
        .map(|seed| negatives(seed.as_u64().unwrap()))
        .sum();
    assert!(picked / 3.0 > 0.2 + (0..40).map(negatives).sum::<f64>() / 40.0);
    insta::assert_snapshot!(sandbox.run(&["report", "logs"]).expect_success());
}

#[test]
fn trend_detects_improvement() {
    let (_, profile) =
        simulate_profile(|seed| SimulatedSubject::with_evidence_weight(0.2 + 0.02 * seed as f64));
    assert!(
        profile["trend"]["error_per_session"]["high"]
            .as_f64()
            .unwrap()
            < 0.0
    );
    assert_contains(&profile["findings"].to_string(), "You are improving");
}

#[test]
fn explain_finds_column_affecting_verdicts() {
    explain_simulated_class([1.0, 1.0]);
}

#[test]
#[ignore = "needs an optimised build"]
fn explain_finds_column_affecting_test_choice() {
    assert_contains(&explain_simulated_class([0.1, 0.9]), "year acts on choice");
}

/// First-years have a lower evidence weight, and choose tests with `skills[0]`. Age has no effect.
fn explain_simulated_class(skills: [f64; 2]) -> String {
    let sandbox = Sandbox::new();
    let mut roster = "id,year,age,subject\n".to_owned();
    for student in 0..16 {
        let (year, weight) = [("first", 0.4), ("final", 1.0)][student as usize % 2];
        let subject = SimulatedSubject {
            noise: 0.03,
            skill: skills[student as usize % 2],
            ..SimulatedSubject::with_evidence_weight(weight)
        };
        write_simulated_logs(
            &sandbox,
            &format!("s{student}"),
            4 * student..4 * student + 4,
            |_| subject,
        );
        writeln!(roster, "s{student},{year},{},", 20 + student / 2 % 4).unwrap();
    }
    sandbox.write_file("roster.csv", &roster);
    let report = |more: &[&str]| {
        sandbox.run(&[&["report", "logs", "--roster", "roster.csv"], more].concat())
    };
    let actual = report(&["--by", "year", "--explain", "year,age", "--json"]).expect_json();
    let gap = &actual["groups"][1]["differences"]["weight_on_evidence"];
    assert_near(&gap["low"], 0.57, 0.05);
    assert_eq!(actual["misjudged"][0]["commonest_verdict"], "conservative");
    let summary = actual["explain"]["summary"].as_str().unwrap();
    let firm: Vec<&str> = summary
        .lines()
        .filter(|line| line.starts_with("- "))
        .collect();
    assert!(
        firm.iter()
            .any(|line| line.contains("year") && line.contains("verdict")),
        "{summary}"
    );
    assert!(
        !firm.iter().any(|line| line.starts_with("- age")),
        "{summary}"
    );

    sandbox.write_file("roster.csv", roster.replace("s5,final,22", "s5,final,"));
    assert_contains(
        &report(&["--explain", "age"]).expect_failure(),
        "roster.csv, line 7",
    );
    assert_contains(
        &report(&["--explain", "subject"]).expect_failure(),
        "in column `subject`, the covariate of subject `s0` is missing",
    );
    firm.concat()
}

/// One result that updates a uniform prior to the posterior of Aitchison's case.
const AITCHISON: &str = r#"title = "Aitchison's case"
diagnosis = [{ id = "a" }, { id = "b" }, { id = "c" }]
test = [{ id = "findings", positive = { a = 0.08, b = 0.05, c = 0.87 } }]
patient = [{ id = "p", diagnosis = "c", results = { findings = "positive" } }]
"#;

#[test]
#[ignore = "needs the published answers"]
fn report_compares_aitchison_groups() {
    let sandbox = Sandbox::new();
    let roster = get_shared_path("data/published/aitchison_diagnostic_prob.csv");
    sandbox.write_file("case.toml", AITCHISON);
    sandbox.write_file("logs/.keep", "");
    let mut expected = Vec::new();
    for line in std::fs::read_to_string(&roster).unwrap().lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let script = format!("test findings\nbelief {}\n", cells[2..].join(" "));
        let log = format!("logs/{}.jsonl", cells[0]);
        let args = [
            "run",
            "case.toml",
            "-",
            "--patient",
            "p",
            "--subject",
            cells[0],
            "--log",
            &log,
        ];
        sandbox.run_with_input(&args, &script).expect_success();
        let stated: Vec<f64> = cells[2..]
            .iter()
            .map(|cell| cell.parse().unwrap())
            .collect();
        let sum: f64 = stated.iter().sum();
        let terms = stated
            .iter()
            .zip([0.08, 0.05, 0.87])
            .map(|(s, r)| r * (r * sum / s).ln());
        expected.push(terms.sum::<f64>());
    }
    let args = ["report", "logs", "--roster", &roster, "--by", "profession"];
    println!("{}", sandbox.run(&args).expect_success());
    let report = sandbox
        .run(&[&args[..], &["--json", "--csv", "steps.csv"]].concat())
        .expect_json();
    let rows = sandbox.read_file("steps.csv");
    let actual = read_csv_column(&rows, "inference_discrepancy");
    assert_eq!(actual.len(), 30);
    for (subject, actual) in read_csv_column(&rows, "subject").iter().zip(actual) {
        let expected = expected[subject.parse::<usize>().unwrap() - 1];
        assert_near(&actual.parse().unwrap(), expected, 1e-12);
    }
    for (group, values) in expected.chunks_mut(15).enumerate() {
        values.sort_by(f64::total_cmp);
        let group = &report["groups"][group];
        assert_near(&group["median_inference_discrepancy"], values[7], 1e-12);
        let mean = &group["measures"]["inference_discrepancy"]["mean"]["value"];
        assert_near(mean, values.iter().sum::<f64>() / 15.0, 1e-12);
    }
    let gap = &report["groups"][1]["differences"]["mean_inference_discrepancy"];
    assert!(gap["low"].as_f64() < Some(0.0) && gap["high"].as_f64() > Some(0.0));
}
