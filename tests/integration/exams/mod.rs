//! Exams through the real binary.

mod attempts;
mod marking;
mod pass_marks;
mod record_edits;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{ProcessOutput, Sandbox};

const NECK_SCENARIO: &str = include_str!("../../fixtures/neck.toml");
const EXAM_SOURCE: &str = r#"title = "Spring exam"
minutes = 30

[[case]]
scenario = "neck.toml"
patient = "a"
max_tests = 3

[[case]]
scenario = "neck.toml"
patient = "a"
tests = ["age", "antibodies"]
"#;
const FIRST_CASE_SCRIPT: &str =
    "belief 60 30 10\ntest antibodies\nbelief 10 85 5\ndiagnose hashimoto\n";
const SECOND_CASE_SCRIPT: &str =
    "test age\nbelief 40 45 15\ntest antibodies\nbelief hashimoto=90\ndiagnose hashimoto\n";

fn full_script() -> String {
    format!("{FIRST_CASE_SCRIPT}{SECOND_CASE_SCRIPT}")
}

/// Returns a sandbox with `spring.toml`, which holds `settings` and then [`EXAM_SOURCE`].
fn sandbox_with_exam(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("neck.toml", NECK_SCENARIO);
    sandbox.write_file("spring.toml", format!("{settings}\n{EXAM_SOURCE}"));
    sandbox
}

/// Returns the arguments of the `exam` subcommand `command` on `spring.toml`.
fn build_exam_args<'a>(command: &'a str, extra_args: &[&'a str]) -> Vec<&'a str> {
    [
        &["exam", command, "spring.toml", "--logs", "logs"],
        extra_args,
    ]
    .concat()
}

fn run_exam(sandbox: &Sandbox, command: &str, extra_args: &[&str]) -> ProcessOutput {
    sandbox.run(&build_exam_args(command, extra_args))
}

fn take_scripted(sandbox: &Sandbox, candidate: &str, script: &str) -> ProcessOutput {
    sandbox.run_with_input(
        &build_exam_args("take", &["--candidate", candidate, "--script", "-"]),
        script,
    )
}

fn take_plain(sandbox: &Sandbox, candidate: &str, input: &str) -> ProcessOutput {
    sandbox.run_with_input(
        &build_exam_args("take", &["--candidate", candidate, "--plain"]),
        input,
    )
}

fn grade_candidates(sandbox: &Sandbox) -> Vec<Value> {
    let graded = run_exam(sandbox, "grade", &["--json"]).expect_json();
    graded["candidates"].as_array().unwrap().clone()
}

fn list_files(sandbox: &Sandbox, directory: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.path(directory)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}

fn extract_receipt(output: &str) -> &str {
    let found = output
        .lines()
        .find_map(|line| line.strip_prefix("Receipt: "));
    found.unwrap_or_else(|| panic!("no receipt in {output}"))
}
