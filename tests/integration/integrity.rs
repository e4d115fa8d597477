//! Log contents, information leaks and tamper detection.

use std::fs;

use serde_json::Value;

use crate::sessions::{SCRIPT, sandbox_with_neck};
use crate::support::{Sandbox, assert_contains, get_project_path};

const V1_ATTEMPT: &str = "logs/spring-3f005089fe41d248.ann-ffa842c32eb10df6.1.jsonl";
const OTHER_PATIENT: &str = "\n# Confidential comment\n[[patient]]\nid = 'z'\ndiagnosis = 'carcinoma'\nstory = 'Confidential story'\n";
const EXAM: &str = "[[case]]\nscenario = 'neck.toml'\npatient = 'a'\n";

fn copy_fixture(sandbox: &Sandbox, fixture: &str, name: &str) {
    let path = get_project_path(&format!("tests/fixtures/{fixture}"));
    sandbox.write_file(name, fs::read(path).unwrap());
}

fn record_session(sandbox: &Sandbox, options: &[&str], script: &str) -> String {
    let args = ["run", "neck.toml", "-", "--patient=a", "--log=log.jsonl"];
    sandbox
        .run_with_input(&[&args, options].concat(), script)
        .expect_success()
}

/// Returns the name of the attempt's log.
fn take_exam(sandbox: &Sandbox, script: &str) -> String {
    sandbox.write_file("spring.toml", EXAM);
    let args = [
        "exam",
        "take",
        "spring.toml",
        "--logs=logs",
        "--candidate=ann",
        "--plain",
    ];
    sandbox.run_with_input(&args, script).expect_success();
    V1_ATTEMPT.to_owned()
}

fn remove_last_line(log: &str) -> &str {
    &log[..=log.trim_end().rfind('\n').unwrap()]
}

#[test]
fn log_omits_other_patients_and_comments() {
    let sandbox = sandbox_with_neck();
    sandbox.write_file("neck.toml", sandbox.read_file("neck.toml") + OTHER_PATIENT);
    record_session(&sandbox, &[], SCRIPT);
    for name in ["log.jsonl".to_owned(), take_exam(&sandbox, SCRIPT)] {
        let log = sandbox.read_file(&name);
        assert_contains(&log, "[[diagnosis]]");
        assert!(!log.contains("Confidential") && !log.contains("[[patient]]"));
    }
}

#[test]
fn export_strips_patients_from_version_1_log() {
    let sandbox = Sandbox::new();
    for name in [
        "spring.toml",
        V1_ATTEMPT,
        "logs/spring-3f005089fe41d248.acts",
    ] {
        copy_fixture(&sandbox, &format!("exam-v1/{name}"), name);
    }
    assert_contains(&sandbox.read_file(V1_ATTEMPT), "[[patient]]");
    assert_contains(
        &sandbox.run(&["check", V1_ATTEMPT]).expect_success(),
        "receipt is",
    );
    let args = [
        "exam",
        "export",
        "spring.toml",
        "--logs=logs",
        "-o",
        "shared",
    ];
    sandbox.run(&args).expect_success();
    let mut copies = fs::read_dir(sandbox.path("shared/logs")).unwrap();
    let copy = copies.next().unwrap().unwrap().path().display().to_string();
    assert!(!sandbox.read_file(&copy).contains("[[patient]]"));
    let replay = |name| sandbox.run(&["replay", name, "--json"]).expect_json();
    assert_eq!(replay(&copy), replay(V1_ATTEMPT));
}

#[test]
fn large_scenario_is_compressed_and_replays_from_log() {
    let sandbox = sandbox_with_neck();
    let note = format!("note = '{}'\n", "long ".repeat(100_000));
    sandbox.write_file("neck.toml", note + &sandbox.read_file("neck.toml"));
    let printed = record_session(&sandbox, &["--json"], SCRIPT);
    fs::remove_file(sandbox.path("neck.toml")).unwrap();
    assert!(sandbox.read_file("log.jsonl").len() < 20_000);
    assert_eq!(
        sandbox
            .run(&["replay", "log.jsonl", "--json"])
            .expect_success(),
        printed
    );
}

#[test]
fn unfinished_blind_session_hides_feedback() {
    let sandbox = sandbox_with_neck();
    let script = "belief 60 30 10\ntest antibodies\nbelief 10 85 5\n";
    assert!(!record_session(&sandbox, &["--blind"], script).contains("Bayes"));
    for options in [&["--plain"][..], &["--json"], &["--cast", "out.cast"]] {
        let rejected_run = sandbox.run(&[&["replay", "log.jsonl"], options].concat());
        assert_contains(
            &rejected_run.expect_failure(),
            "shows nothing until it is finished",
        );
    }
    assert_contains(
        &sandbox.run(&["report", "log.jsonl"]).expect_failure(),
        "no sessions",
    );
    let probe = sandbox.read_file("log.jsonl");
    sandbox.write_file(
        "probe.jsonl",
        probe.replace("\"uncertainty\":0.", "\"uncertainty\":1."),
    );
    assert!(
        !sandbox
            .run(&["check", "probe.jsonl"])
            .expect_failure()
            .contains("recomputes to")
    );

    sandbox
        .run_with_input(&["resume", "log.jsonl"], "diagnose hashimoto\n")
        .expect_success();
    assert_contains(
        &sandbox.run(&["replay", "log.jsonl"]).expect_success(),
        "Bayes",
    );
}

#[test]
fn check_and_grade_detect_every_kind_of_edit() {
    let sandbox = sandbox_with_neck();
    let name = take_exam(&sandbox, SCRIPT);
    let log = sandbox.read_file(&name);
    let grade = || sandbox.run(&["exam", "grade", "spring.toml", "--logs=logs"]);
    let (before, after) = log.rsplit_once("hashimoto").unwrap();
    for (edited, expected) in [
        (
            format!("{before}carcinoma{after}"),
            "differs from what was confirmed",
        ),
        (
            log.replace("\"assisted\":false", "\"assisted\":true"),
            "assisted",
        ),
        (
            log.replace("\"threshold\":0.95", "\"threshold\":0.5"),
            "line 1:",
        ),
        (log.replace("\"version\":2", "\"version\":1"), "line 1:"),
        (remove_last_line(&log).to_owned(), "last lines are missing"),
    ] {
        sandbox.write_file(&name, &edited);
        sandbox.write_file("copy.jsonl", &edited);
        assert_contains(
            &sandbox.run(&["check", "copy.jsonl"]).expect_failure(),
            expected,
        );
        assert_contains(&grade().expect_failure(), expected);
    }
    sandbox.write_file(&name, format!("\u{feff}{}", log.replace('\n', "\r\n")));
    sandbox.run(&["check", &name]).expect_success();
    grade().expect_success();
}

#[test]
fn attempt_rollback_is_detected_after_resume() {
    let sandbox = sandbox_with_neck();
    let name = take_exam(&sandbox, "test antibodies\nbelief 10 85 5\n");
    let earlier_copy = sandbox.read_file(&name);
    take_exam(&sandbox, "diagnose carcinoma\n");
    sandbox.write_file(&name, earlier_copy);
    for script in ["", "diagnose hashimoto\n"] {
        take_exam(&sandbox, script);
        assert_contains(
            &sandbox.run(&["check", &name]).expect_failure(),
            "3 answers",
        );
        let graded = sandbox.run(&["exam", "grade", "spring.toml", "--logs=logs"]);
        assert_contains(&graded.expect_failure(), "3 answers");
    }
}

#[test]
fn edited_assisted_flag_is_detected_in_version_1() {
    let sandbox = Sandbox::new();
    copy_fixture(&sandbox, "session-v1.jsonl", "old.jsonl");
    let edited = sandbox
        .read_file("old.jsonl")
        .replace("\"assisted\":true", "\"assisted\":false");
    sandbox.write_file("old.jsonl", edited);
    assert_contains(
        &sandbox.run(&["check", "old.jsonl"]).expect_failure(),
        "assisted",
    );
}

#[test]
fn stored_logs_verify_and_test_selection_ignores_unaffordable_tests() {
    let sandbox = Sandbox::new();
    for fixture in ["session-v1-budget.jsonl", "session-v2.jsonl"] {
        copy_fixture(&sandbox, fixture, "log.jsonl");
        assert_contains(
            &sandbox.run(&["check", "log.jsonl"]).expect_success(),
            "sound",
        );
        let replayed = sandbox
            .run(&["replay", "log.jsonl", "--json"])
            .expect_json();
        let step = &replayed["cases"][0]["steps"][0];
        assert_eq!(step["test"], "consistency");
        assert_eq!(step["test_selection"], Value::from(1.0));
    }
}
