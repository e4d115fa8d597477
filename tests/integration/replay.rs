//! Replaying and verifying a log.

use crate::sessions::{SCRIPT, sandbox_with_neck};
use crate::support::{Sandbox, assert_contains};

/// Returns a sandbox with `log.jsonl` and no scenario file, and the output of `run --json`.
fn sandbox_with_log() -> (Sandbox, String) {
    let sandbox = sandbox_with_neck();
    let args = [
        "run",
        "neck.toml",
        "-",
        "--patient=a",
        "--log=log.jsonl",
        "--json",
    ];
    let printed = sandbox.run_with_input(&args, SCRIPT).expect_success();
    std::fs::remove_file(sandbox.path("neck.toml")).unwrap();
    (sandbox, printed)
}

#[test]
fn replay_needs_only_log_file() {
    let (sandbox, printed) = sandbox_with_log();
    assert_eq!(
        sandbox
            .run(&["replay", "log.jsonl", "--json"])
            .expect_success(),
        printed
    );
    let transcript = sandbox
        .run(&["replay", "log.jsonl", "--plain"])
        .expect_success();
    assert_contains(&transcript, "Step 1: antibodies: positive");
    assert_contains(
        &transcript,
        "Bayes: Simple goitre 10%, hashimoto 87%, carcinoma 3%",
    );
}

#[test]
fn check_locates_altered_measure() {
    let (sandbox, printed) = sandbox_with_log();
    sandbox.run(&["check", "log.jsonl"]).expect_success();
    let altered = sandbox
        .read_file("log.jsonl")
        .replace("\"test_selection\":1.0", "\"test_selection\":0.5");
    sandbox.write_file("log.jsonl", altered);
    let expected = "line 4, step 1: test_selection is recorded as 0.500000";
    assert_contains(
        &sandbox.run(&["check", "log.jsonl"]).expect_failure(),
        expected,
    );
    let replayed = sandbox.run(&["replay", "log.jsonl", "--json"]);
    assert_contains(&replayed.stderr, expected);
    assert_eq!(replayed.expect_success(), printed);
}

#[test]
fn check_warns_of_truncated_line_until_resume() {
    let (sandbox, _) = sandbox_with_log();
    let complete_log = sandbox.read_file("log.jsonl");
    let check = |log: &str| {
        sandbox.write_file("log.jsonl", log);
        let checked = sandbox.run(&["check", "log.jsonl"]);
        assert_eq!(checked.status, Some(0), "{}", checked.stderr);
        checked.stderr
    };
    assert_eq!(check(complete_log.trim_end()), "");
    assert_contains(
        &check(&format!("{complete_log}{{\"n\":")),
        "nothing is lost",
    );

    let warning = check(&complete_log[..complete_log.len() - 10]);
    let line = complete_log.lines().count();
    assert_contains(
        &warning,
        &format!("line {line}: the last line is truncated"),
    );
    assert_contains(&warning, "`dxpath resume` repairs it");
    sandbox.run(&["resume", "log.jsonl"]).expect_success();
    assert_eq!(check(&sandbox.read_file("log.jsonl")), "");
}
