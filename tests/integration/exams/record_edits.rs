//! Exam files and records that are edited, moved or deleted after attempts.

use jiff::Timestamp;

use super::*;
use crate::support::{assert_contains, get_project_path};

const OVERRIDE_ARGS: [&str; 6] = ["--candidate", "ann", "--mark", "70", "--reason", "appeal"];

fn sandbox_with_attempt(settings: &str) -> Sandbox {
    let sandbox = sandbox_with_exam(settings);
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    sandbox
}

fn copy_fixture_logs(sandbox: &Sandbox, fixture: &str) {
    let directory = get_project_path(&format!("tests/fixtures/{fixture}/logs"));
    for entry in fs::read_dir(directory).unwrap().flatten() {
        let name = format!("logs/{}", entry.file_name().display());
        sandbox.write_file(&name, fs::read(entry.path()).unwrap());
    }
}

/// Replaces `spring.toml` with `final.toml`, and grades that.
fn rename_and_grade(sandbox: &Sandbox, definition: &str) -> ProcessOutput {
    let _ = fs::remove_file(sandbox.path("spring.toml"));
    sandbox.write_file("final.toml", definition);
    sandbox.run(&["exam", "grade", "final.toml", "--logs=logs", "--json"])
}

#[test]
fn deleted_log_is_unreadable_until_override_or_resit() {
    let sandbox = sandbox_with_attempt("");
    fs::remove_file(&list_files(&sandbox, "logs", "jsonl")[0]).unwrap();
    let expect_unreadable = || {
        let graded = run_exam(&sandbox, "grade", &["--json"]);
        let results: Value = serde_json::from_str(&graded.stdout).unwrap();
        let ann = &results["candidates"][0];
        assert!(
            ann["status"] == "unreadable" && ann["mark"].is_null(),
            "{ann}"
        );
        assert_contains(&graded.expect_failure(), "is missing");
        assert_contains(
            &take_scripted(&sandbox, "ann", &full_script()).expect_failure(),
            "is missing",
        );
        assert!(list_files(&sandbox, "logs", "jsonl").is_empty());
    };
    expect_unreadable();
    run_exam(&sandbox, "override", &OVERRIDE_ARGS).expect_success();
    assert_eq!(grade_candidates(&sandbox)[0]["mark"], 70.0);

    run_exam(&sandbox, "resit", &["--candidate", "ann"]).expect_success();
    take_plain(&sandbox, "ann", "").expect_success();
    assert_eq!(grade_candidates(&sandbox)[0]["status"], "unfinished");
    // The resit has no answer yet, and the override was for the first attempt.
    fs::remove_file(&list_files(&sandbox, "logs", "jsonl")[0]).unwrap();
    expect_unreadable();
}

#[test]
fn moved_log_grades_cleanly_and_allows_no_new_attempt() {
    for destination in ["logs/ann.jsonl", "logs/room 1/ann.jsonl"] {
        let sandbox = sandbox_with_attempt("");
        let mark = grade_candidates(&sandbox)[0]["mark"].clone();
        fs::create_dir(sandbox.path("logs/room 1")).unwrap();
        fs::rename(
            &list_files(&sandbox, "logs", "jsonl")[0],
            sandbox.path(destination),
        )
        .unwrap();
        assert_eq!(run_exam(&sandbox, "grade", &[]).stderr, "");
        take_scripted(&sandbox, "ann", &full_script()).expect_failure();
        assert_eq!(
            rename_and_grade(&sandbox, EXAM_SOURCE).expect_json()["candidates"][0]["mark"],
            mark
        );
    }
}

#[test]
fn mock_log_may_be_removed() {
    let sandbox = sandbox_with_attempt("mock = true");
    fs::remove_file(&list_files(&sandbox, "logs", "jsonl")[0]).unwrap();
    assert!(grade_candidates(&sandbox).is_empty());
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    assert_eq!(grade_candidates(&sandbox)[0]["status"], "finished");
}

#[test]
fn edited_and_renamed_file_continues_its_records() {
    let retitled = EXAM_SOURCE.replace("Spring", "Final");
    for definition in [
        format!("opens = 2001-01-01T09:00:00Z\n{retitled}"),
        retitled.replace("max_tests = 3", "max_tests = 2"),
        format!("{retitled}[[case]]\nscenario = 'goitre'\n"),
    ] {
        let sandbox = sandbox_with_attempt("");
        let expected = Value::from(grade_candidates(&sandbox));
        assert_eq!(
            rename_and_grade(&sandbox, &definition).expect_json()["candidates"],
            expected
        );
    }
}

#[test]
fn ambiguous_rename_is_refused_until_opens_is_after_last_attempt() {
    let other_patients = EXAM_SOURCE.replace("patient = \"a\"\n", "");
    for (definition, is_released) in [
        (other_patients, false),
        (EXAM_SOURCE.replace("Spring", "Final"), true),
    ] {
        let sandbox = sandbox_with_attempt("");
        if is_released {
            run_exam(&sandbox, "release", &[]).expect_success();
        }
        assert_contains(
            &rename_and_grade(&sandbox, &definition).expect_failure(),
            "name the file spring.toml",
        );
        let take_args = [
            "exam",
            "take",
            "final.toml",
            "--logs=logs",
            "--candidate=ann",
        ];
        assert_contains(&sandbox.run(&take_args).expect_failure(), "set its `opens`");

        let new_sitting = format!("opens = '{}'\n{definition}", Timestamp::now());
        assert_eq!(
            rename_and_grade(&sandbox, &new_sitting).expect_json()["candidates"],
            Value::Array(Vec::new())
        );
        sandbox.run(&take_args).expect_success();
    }
}

#[test]
fn unrelated_file_is_new_exam() {
    let graded = rename_and_grade(&sandbox_with_attempt(""), "[[case]]\nscenario = 'goitre'\n");
    assert_eq!(graded.expect_json()["candidates"], Value::Array(Vec::new()));
}

#[test]
fn mock_attempts_in_real_records_do_not_count() {
    let sandbox = sandbox_with_attempt("");
    let mock = sandbox_with_exam("mock = true");
    take_scripted(&mock, "bob", &full_script()).expect_success();
    let path = &list_files(&mock, "logs", "jsonl")[0];
    fs::copy(path, sandbox.path("logs").join(path.file_name().unwrap())).unwrap();
    assert_eq!(grade_candidates(&sandbox).len(), 1);
    assert_contains(&run_exam(&sandbox, "grade", &[]).stderr, "1 mock attempt");
    assert!(
        !take_plain(&sandbox, "bob", "")
            .expect_success()
            .contains("Your mark")
    );
}

#[test]
fn local_exam_with_attempts_cannot_become_mock() {
    let sandbox = sandbox_with_attempt("");
    sandbox.write_file("spring.toml", format!("mock = true\n{EXAM_SOURCE}"));
    assert_contains(
        &take_plain(&sandbox, "bob", "").expect_failure(),
        "cannot become a mock",
    );
    assert!(
        !take_plain(&sandbox, "ann", "")
            .expect_success()
            .contains("Your mark")
    );
}

#[test]
fn grade_and_check_detect_altered_action_log() {
    let sandbox = sandbox_with_attempt("");
    run_exam(&sandbox, "override", &OVERRIDE_ARGS).expect_success();
    let name = list_files(&sandbox, "logs", "acts")[0]
        .display()
        .to_string();
    let original = sandbox.read_file(&name);
    let header = format!("{}\n", original.lines().next().unwrap());
    for (altered, expected) in [
        (
            original.replace("\"mark\":70", "\"mark\":90"),
            "line 2: it differs",
        ),
        (
            original.replace("\"version\":2", "\"version\":1"),
            "line 1: it differs",
        ),
        (header, "last lines"),
    ] {
        sandbox.write_file(&name, altered);
        assert_contains(&sandbox.run(&["check", &name]).expect_failure(), expected);
        assert_contains(&run_exam(&sandbox, "grade", &[]).expect_failure(), expected);
        run_exam(&sandbox, "pass-mark", &["50"]).expect_success();
        assert_contains(&run_exam(&sandbox, "grade", &[]).expect_failure(), expected);
    }
    sandbox.write_file(&name, original.replace('\n', "\r\n"));
    assert_contains(&sandbox.run(&["check", &name]).expect_success(), "1 action");
    assert_eq!(grade_candidates(&sandbox)[0]["mark"], 70.0);
}

#[test]
fn stored_action_logs_open_and_keep_their_version() {
    for (fixture, version) in [("exam-v1", 1), ("exam-v2", 2)] {
        let sandbox = Sandbox::new();
        copy_fixture_logs(&sandbox, fixture);
        assert_eq!(grade_candidates(&sandbox)[0]["mark"], 80.0);
        run_exam(&sandbox, "override", &OVERRIDE_ARGS).expect_success();
        assert_eq!(grade_candidates(&sandbox)[0]["mark"], 70.0);
        let name = list_files(&sandbox, "logs", "acts")[0]
            .display()
            .to_string();
        assert_contains(&sandbox.read_file(&name), &format!("\"version\":{version}"));
        let checked = sandbox.run(&["check", &name]).expect_success();
        assert_eq!(checked.contains("no digests"), version == 1);
    }
}
