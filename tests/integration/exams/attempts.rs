use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::*;
use crate::support::pty::PtySession;
use crate::support::{assert_contains, get_project_path};

const TWIN_SCENARIO: &str = include_str!("../../fixtures/neck-twin.toml");

#[test]
fn script_and_line_mode_give_same_receipt_and_single_attempt() {
    let (scripted, typed) = (sandbox_with_exam(""), sandbox_with_exam(""));
    let output = take_scripted(&scripted, "Ann", &full_script()).expect_success();
    let dialogue = take_plain(&typed, "ann ", &full_script()).expect_success();
    assert_eq!(extract_receipt(&output), extract_receipt(&dialogue));
    assert_eq!(
        dialogue
            .lines()
            .filter(|line| line.starts_with("saved"))
            .count(),
        9
    );
    for part in ["30 minutes", "threshold 95%", "Inference, 50%"] {
        assert_contains(&dialogue[..dialogue.find("saved").unwrap()], part);
    }

    let log = &list_files(&scripted, "logs", "jsonl")[0];
    let original_log = fs::read(log).unwrap();
    assert_contains(
        &take_plain(&scripted, "ANN", FIRST_CASE_SCRIPT).expect_failure(),
        "final",
    );
    assert_contains(
        &take_scripted(&scripted, "ann", SECOND_CASE_SCRIPT).expect_failure(),
        "line 1",
    );
    assert_eq!(
        take_plain(&scripted, "ann", "")
            .expect_success()
            .lines()
            .next(),
        dialogue.lines().find(|line| line.starts_with("Receipt"))
    );
    assert_eq!(
        (fs::read(log).unwrap(), grade_candidates(&scripted).len()),
        (original_log, 1)
    );

    let check = |receipt| run_exam(&scripted, "receipt", &["--candidate", "ann", receipt]);
    check(extract_receipt(&output)).expect_success();
    assert_contains(
        &check("0000-0000-0000-0000").expect_failure(),
        "does not match",
    );
    scripted
        .run(&["replay", log.to_str().unwrap(), "--plain"])
        .expect_success();
}

#[test]
fn kill_at_any_step_preserves_confirmed_answers() {
    let reference = sandbox_with_exam("");
    let expected = take_scripted(&reference, "ann", &full_script()).expect_success();
    let script = full_script();
    let lines: Vec<&str> = script.lines().collect();
    for confirmed in 0..=lines.len() {
        let sandbox = sandbox_with_exam("");
        let mut command =
            sandbox.build_command(&build_exam_args("take", &["--candidate", "ann", "--plain"]));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut replies = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map(Result::unwrap);
        replies
            .find(|reply| reply.contains("A painless swelling"))
            .unwrap();
        for line in &lines[..confirmed] {
            writeln!(input, "{line}").unwrap();
            replies.find(|reply| reply.starts_with("saved")).unwrap();
        }
        // The next answer is in flight, and may or may not be saved.
        let _ = writeln!(input, "{}", lines.get(confirmed).unwrap_or(&""));
        child.kill().unwrap();
        child.wait().unwrap();

        let resumed = take_scripted(&sandbox, "ann", &script).expect_success();
        let has_saved_count = |count| resumed.contains(&format!("after {count} already"));
        assert!(
            has_saved_count(confirmed) || has_saved_count(confirmed + 1),
            "{confirmed}: {resumed}"
        );
        assert_eq!(extract_receipt(&resumed), extract_receipt(&expected));
    }
}

#[test]
fn piped_input_stops_at_error_and_resumes_without_exam_file() {
    let sandbox = sandbox_with_exam("");
    let stopped = take_plain(
        &sandbox,
        "ann",
        &full_script().replacen("10 85 5", "10 58 5", 1),
    );
    assert_contains(&stopped.expect_failure(), "line 3");
    assert_eq!(
        grade_candidates(&sandbox)[0]["cases"][1]["status"],
        "unopened"
    );
    fs::remove_file(sandbox.path("spring.toml")).unwrap();
    take_plain(
        &sandbox,
        "ann",
        &format!("belief 10 85 5\ndiagnose hashimoto\n{SECOND_CASE_SCRIPT}"),
    )
    .expect_success();
    assert_eq!(grade_candidates(&sandbox)[0]["status"], "finished");
    take_plain(&sandbox, "bob", "").expect_failure();
}

#[test]
fn shuffled_exam_script_requires_case_numbers() {
    let (shuffled, plain) = (sandbox_with_exam("shuffle = true"), sandbox_with_exam(""));
    take_scripted(&plain, "ann", &full_script()).expect_success();
    assert_contains(
        &take_scripted(&shuffled, "ann", &full_script()).expect_failure(),
        "`case N`",
    );
    take_scripted(&shuffled, "ann", &format!("case 2\n{SECOND_CASE_SCRIPT}")).expect_success();
    take_scripted(
        &shuffled,
        "ann",
        &format!("case 2\n{SECOND_CASE_SCRIPT}case 1\n{FIRST_CASE_SCRIPT}"),
    )
    .expect_success();
    assert_contains(
        &take_plain(&shuffled, "bob", &full_script()).expect_failure(),
        "`case N`",
    );
    take_plain(
        &shuffled,
        "bob",
        &format!("case 1\n{FIRST_CASE_SCRIPT}case 2\n{SECOND_CASE_SCRIPT}"),
    )
    .expect_success();
    for candidate in grade_candidates(&shuffled) {
        assert_eq!(candidate["cases"], grade_candidates(&plain)[0]["cases"]);
    }
}

#[test]
fn exam_enforces_opening_hours_and_time_limit() {
    for (times, expected) in [
        ("opens = 2999-01-01T09:00:00Z", "not open until"),
        ("closes = 2001-01-01T09:00:00Z", "closed since"),
    ] {
        let sandbox = sandbox_with_exam(times);
        assert_contains(
            &take_plain(&sandbox, "ann", FIRST_CASE_SCRIPT).expect_failure(),
            expected,
        );
        assert!(!sandbox.path("logs").exists());
    }
    let sandbox = sandbox_with_exam("");
    sandbox.write_file(
        "spring.toml",
        EXAM_SOURCE.replace("minutes = 30", "minutes = 1e-9"),
    );
    assert_contains(
        &take_scripted(&sandbox, "ann", FIRST_CASE_SCRIPT).expect_failure(),
        "time is up",
    );
    take_plain(&sandbox, "bob", FIRST_CASE_SCRIPT).expect_failure();
    assert!(
        grade_candidates(&sandbox)
            .iter()
            .all(|late| late["mark"] == 0.0 && late["status"] == "unfinished")
    );
}

#[test]
fn bom_and_crlf_files_give_same_marks() {
    let (clean, saved) = (sandbox_with_exam(""), sandbox_with_exam(""));
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    saved.write_file("spring.toml", windows(EXAM_SOURCE));
    take_scripted(&clean, "ann", &full_script()).expect_success();
    take_scripted(&saved, "ann", &windows(&full_script())).expect_success();
    assert_eq!(
        grade_candidates(&saved)[0]["cases"],
        grade_candidates(&clean)[0]["cases"]
    );
}

#[test]
fn feedback_requires_release_except_in_mock() {
    let sandbox = sandbox_with_exam("");
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    take_scripted(&sandbox, "bob", FIRST_CASE_SCRIPT).expect_success();
    assert!(
        !take_plain(&sandbox, "ann", "")
            .expect_success()
            .contains("Your mark")
    );
    assert_contains(
        &run_exam(&sandbox, "release", &[]).expect_failure(),
        "still running",
    );
    run_exam(&sandbox, "release", &["--force"]).expect_success();
    let mark = grade_candidates(&sandbox)[0]["mark"].as_f64().unwrap();
    assert_contains(
        &take_plain(&sandbox, "ann", "").expect_success(),
        &format!("Your mark: {mark:.2}"),
    );
    assert_contains(&take_plain(&sandbox, "cy", "").expect_failure(), "closed");

    for _ in 0..2 {
        let mock = sandbox
            .run_with_input(&["exam", "mock", "--new"], &"diagnose simple\n".repeat(3))
            .expect_success();
        assert_eq!(mock.matches("saved:").count(), 3);
        assert_contains(&mock, "Your mark: 0.00");
    }
    let viewed = sandbox
        .run_with_input(&["exam", "mock"], "")
        .expect_success();
    assert_contains(&viewed, "Your mark: 0.00");
}

#[test]
fn line_output_does_not_depend_on_hidden_facts() {
    let queries = "help\ntests\nvalue\nshow age\nwhy\nstatus\nmeasures\n";
    let typed = full_script().replace('\n', &format!("\n{queries}"));
    for typed in [
        typed.as_str(),
        "preview age",
        "test age\nundo",
        "test age\nbelief simple=20\ntest agee",
    ] {
        let [one, other] = [NECK_SCENARIO, TWIN_SCENARIO].map(|scenario| {
            let sandbox = sandbox_with_exam("show = []");
            sandbox.write_file("neck.toml", scenario);
            // With no time limit, the output contains no timestamps.
            sandbox.write_file(
                "spring.toml",
                sandbox.read_file("spring.toml").replace("minutes = 30", ""),
            );
            let output = take_plain(&sandbox, "ann", typed);
            (output.status, output.stdout, output.stderr)
        });
        assert_eq!(one, other);
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn mock_exam_from_menu_shows_feedback() {
    // End, then Up, selects the entry above Quit.
    let sandbox = Sandbox::new();
    let mut terminal = PtySession::spawn(&sandbox.build_command(&[]));
    terminal
        .wait_for("Mock exam")
        .send("\x1b[F\x1b[A")
        .wait_for("> Mock exam")
        .send("\r")
        .wait_for("20 minutes")
        .send("s");
    for case in ["1 of 3", "2 of 3", "3 of 3"] {
        terminal.wait_for(case).send("\ryd\ry");
    }
    terminal
        .wait_for("Your mark: 0.00")
        .send("n")
        .wait_for("press s to start");
    assert!(terminal.send("\x03").wait_for_exit().success());
}

fn grade_file(sandbox: &Sandbox, file: &str) -> Value {
    let args = ["exam", "grade", file, "--logs", "logs", "--json"];
    sandbox.run(&args).expect_json()["candidates"].clone()
}

#[test]
fn renamed_file_keeps_version_1_records() {
    let sandbox = Sandbox::new();
    let fixture = PathBuf::from(get_project_path("tests/fixtures/exam-v1"));
    for entry in fs::read_dir(fixture.join("logs")).unwrap().flatten() {
        let name = format!("logs/{}", entry.file_name().display());
        sandbox.write_file(&name, fs::read(entry.path()).unwrap());
    }
    let definition = fs::read_to_string(fixture.join("spring.toml")).unwrap();
    sandbox.write_file("neck.toml", NECK_SCENARIO);
    sandbox.write_file(
        "spring.toml",
        definition.replace("../neck.toml", "neck.toml"),
    );
    let expected = grade_file(&sandbox, "spring.toml");
    assert_eq!(expected[0]["status"], "finished");

    fs::copy(sandbox.path("spring.toml"), sandbox.path("copy.toml")).unwrap();
    assert_eq!(grade_file(&sandbox, "copy.toml"), Value::Array(Vec::new()));
    fs::remove_file(sandbox.path("copy.toml")).unwrap();
    fs::rename(sandbox.path("spring.toml"), sandbox.path("final.toml")).unwrap();
    assert_eq!(grade_file(&sandbox, "final.toml"), expected);
    let take = [
        "exam",
        "take",
        "final.toml",
        "--logs",
        "logs",
        "--candidate",
        "ann",
    ];
    assert_contains(
        &sandbox.run_with_input(&take, "").expect_success(),
        "You have finished",
    );
}

#[test]
fn ending_untimed_running_attempt_requires_force() {
    let sandbox = sandbox_with_exam("");
    sandbox.write_file("spring.toml", EXAM_SOURCE.replace("minutes = 30", ""));
    take_scripted(&sandbox, "ann", FIRST_CASE_SCRIPT).expect_success();
    assert_contains(
        &run_exam(&sandbox, "release", &[]).expect_failure(),
        "1 running attempt",
    );
    let resit = run_exam(&sandbox, "resit", &["--candidate", "ann"]);
    assert_contains(&resit.expect_failure(), "running attempt of ann");
    run_exam(&sandbox, "release", &["--force"]).expect_success();
    run_exam(&sandbox, "resit", &["--candidate", "ann"]).expect_success();
}
