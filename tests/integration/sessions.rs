//! Scripted sessions, and their measures against independent values.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, assert_contains, get_project_path};

pub const SCRIPT: &str = "belief 60 30 10\ntest antibodies\nbelief 10 85 5\ndiagnose hashimoto\n";

pub fn sandbox_with_neck() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("neck.toml", include_str!("../fixtures/neck.toml"));
    sandbox
}

const RUN_ARGS: [&str; 6] = ["run", "neck.toml", "-", "--patient", "a", "--json"];

/// `actual` may have more keys than `expected`, though not more gains.
#[track_caller]
pub fn assert_json_contains(actual: &Value, expected: &Value, location: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            assert!(!location.ends_with("gains") || actual.len() == expected.len());
            for (key, value) in expected {
                assert_json_contains(&actual[key], value, &format!("{location}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) => {
            assert_eq!(actual.len(), expected.len(), "{location}");
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_json_contains(actual, expected, &format!("{location}[{index}]"));
            }
        }
        (Value::Number(actual), Value::Number(expected)) => {
            let tolerance = if location.contains("gains") {
                1e-6
            } else {
                2e-5
            };
            let error = actual.as_f64().unwrap() - expected.as_f64().unwrap();
            assert!(
                error.abs() <= tolerance,
                "{location}: expected {expected}, got {actual}"
            );
        }
        _ => assert_eq!(actual, expected, "{location}"),
    }
}

#[test]
fn sessions_match_reference_values() {
    let directory = get_project_path("tests/fixtures/sessions");
    let scenario = format!("{directory}/corners.toml");
    let files = fs::read_dir(&directory)
        .unwrap()
        .map(|file| file.unwrap().path());
    let scripts: Vec<_> = files
        .filter(|path| path.extension().unwrap() == "txt")
        .collect();
    assert_eq!(scripts.len(), 12);
    for script in scripts {
        let expected = fs::read(script.with_extension("json")).unwrap();
        let script = script.to_str().unwrap();
        let run = Sandbox::new().run(&["run", &scenario, script, "--patient", "a", "--json"]);
        assert_json_contains(
            &run.expect_json(),
            &serde_json::from_slice(&expected).unwrap(),
            script,
        );
    }
}

#[test]
fn script_tolerates_case_spacing_and_comments() {
    let sandbox = sandbox_with_neck();
    let input = "\u{feff}# mine\r\n\r\nBelief\t0,6; 0,3; 0,1\r\n  TEST \"Antibodies\" # best\r\n\
                 belief Simple goitre=10, hashimoto=85\r\nDiagnose Hashimoto";
    let clean = sandbox.run_with_input(&RUN_ARGS, SCRIPT).expect_json();
    assert_json_contains(
        &sandbox.run_with_input(&RUN_ARGS, input).expect_json(),
        &clean,
        "",
    );
    assert!(!sandbox.path("data").exists());
}

#[test]
fn invalid_script_reports_line_number() {
    for (script, cause) in [
        (
            "test age\ntest antibodies",
            "line 2: first state your belief",
        ),
        (
            "test age\ndiagnose simple",
            "line 2: first state your belief",
        ),
        (
            "test age\nbelief 1:1:1\ntest AGE",
            "line 3: `age` has already",
        ),
        (
            "belief 1:1:1\nbelief 1:1:1",
            "line 2: this belief is already",
        ),
        ("\nbelief 60 30 20", "line 2: the probabilities sum to 110"),
        ("test antibodys", "did you mean `antibodies`?"),
        (
            "diagnose simple\ntest age",
            "line 2: this case has already ended",
        ),
        ("60 30 10", "type `belief 60 30 10`"),
    ] {
        assert_contains(
            &sandbox_with_neck()
                .run_with_input(&RUN_ARGS, script)
                .expect_failure(),
            cause,
        );
    }
}

#[test]
fn unfinished_script_hides_true_diagnosis() {
    let session = sandbox_with_neck()
        .run_with_input(&RUN_ARGS, "test age\n")
        .expect_json();
    assert_eq!(session["steps"], Value::Array(Vec::new()));
    assert!(session["declared"].is_null() && session["truth"].is_null());
}

#[test]
fn same_seed_draws_same_patient() {
    let age = |seed| {
        let args = ["run", "neck.toml", "-", "--seed", seed, "--json"];
        sandbox_with_neck()
            .run_with_input(&args, "test age\nbelief 1:1:1")
            .expect_json()["steps"][0]["result"]
            .take()
    };
    assert_eq!(age("1"), age("1"));
    assert!(
        ["2", "3", "4"]
            .into_iter()
            .any(|seed| age(seed) != age("1"))
    );
}

#[test]
fn log_overwrite_requires_force() {
    let sandbox = sandbox_with_neck();
    sandbox.write_file("log.jsonl", "precious");
    let args = [&RUN_ARGS[..], &["--log", "log.jsonl"]].concat();
    assert_contains(
        &sandbox.run_with_input(&args, SCRIPT).expect_failure(),
        "--force",
    );
    assert_eq!(sandbox.read_file("log.jsonl"), "precious");
    sandbox
        .run_with_input(&[&args[..], &["--force"]].concat(), SCRIPT)
        .expect_success();
    assert_contains(&sandbox.read_file("log.jsonl"), "hashimoto");
}
