//! Line mode, and resuming after an interruption.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use crate::sessions::{SCRIPT, sandbox_with_neck};
use crate::support::{Sandbox, assert_contains};

const PLAY_ARGS: [&str; 6] = [
    "play",
    "neck.toml",
    "--patient=a",
    "--seed=1",
    "--log",
    "log.jsonl",
];

fn count_confirmations(output: &str) -> usize {
    output
        .lines()
        .filter(|line| line.starts_with("saved"))
        .count()
}

/// Returns a running session that has confirmed every line of `commands`.
fn spawn_session(sandbox: &Sandbox, commands: &str) -> Child {
    let mut command = sandbox.build_command(&PLAY_ARGS);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(commands.as_bytes())
        .unwrap();
    let replies = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    let confirmations = replies
        .map(Result::unwrap)
        .filter(|line| line.starts_with("saved"));
    let expected = commands.lines().count();
    assert_eq!(confirmations.take(expected).count(), expected);
    child
}

#[test]
fn full_session_matches_snapshot() {
    let input = "show age\ntest nonsense\npreview consistency\ntest consistency\nbelief 40 50 10\n\
                 test antibodies\nbelief 60 30 10\nundo\nbelief 10 85 5\nwhy\ndiagnose hashimoto\n";
    let output = sandbox_with_neck()
        .run_with_input(&PLAY_ARGS, input)
        .expect_success();
    assert_eq!(count_confirmations(&output), 8);
    insta::assert_snapshot!(output);
}

#[test]
fn blind_mode_hides_feedback_until_finished() {
    let output = sandbox_with_neck()
        .run_with_input(&[&PLAY_ARGS[..], &["--blind"]].concat(), SCRIPT)
        .expect_success();
    let (during, after) = output.split_once("saved: diagnose").unwrap();
    for hidden in ["Prior", "gain", "Bayes", "Verdict", "In hashimoto"] {
        assert!(
            !during.contains(hidden),
            "unexpected `{hidden}` in {during}"
        );
    }
    assert_contains(after, "Ideal path");
}

#[test]
fn resume_opens_latest_default_log() {
    let sandbox = sandbox_with_neck();
    sandbox
        .run_with_input(&PLAY_ARGS[..3], "test antibodies\n")
        .expect_success();
    sandbox.run_with_input(&PLAY_ARGS[..3], "").expect_success();
    let output = sandbox
        .run_with_input(&["resume"], "belief 10 85 5\ndiagnose hashimoto\n")
        .expect_success();
    assert_eq!(count_confirmations(&output), 2);
    assert_eq!(sandbox.path("data/logs").read_dir().unwrap().count(), 2);
}

#[test]
fn resume_hint_is_shell_quoted() {
    let quoted = if cfg!(windows) {
        "\"my log\""
    } else {
        "'my log'"
    };
    let left = Sandbox::new().run(&["play", "thyroid", "--log", "my log"]);
    assert_contains(&left.stderr, &format!("dxpath resume {quoted}"));
}

#[test]
fn resume_skips_truncated_line_and_rejects_locked_log() {
    let sandbox = sandbox_with_neck();
    let mut child = spawn_session(&sandbox, "belief 60 30 10\ntest antibodies\n");
    assert_contains(
        &sandbox.run(&["resume", "log.jsonl"]).expect_failure(),
        "in use",
    );
    child.kill().unwrap();
    child.wait().unwrap();
    sandbox.write_file(
        "log.jsonl",
        sandbox.read_file("log.jsonl") + "{\"n\":3,\"at\":\"20",
    );
    let rest = "belief 10 85 5\ndiagnose hashimoto\n";
    assert_eq!(
        count_confirmations(
            &sandbox
                .run_with_input(&["resume", "log.jsonl"], rest)
                .expect_success()
        ),
        2
    );
    let scripted =
        sandbox.run_with_input(&["run", "neck.toml", "-", "--patient=a", "--json"], SCRIPT);
    assert_eq!(
        sandbox
            .run(&["replay", "log.jsonl", "--json"])
            .expect_json(),
        scripted.expect_json()
    );
}

#[test]
fn corrupt_log_is_reported_and_unmodified() {
    let sandbox = sandbox_with_neck();
    sandbox
        .run_with_input(
            &PLAY_ARGS,
            "belief 60 30 10\ntest antibodies\nbelief 10 85 5\n",
        )
        .expect_success();
    let corrupt = sandbox
        .read_file("log.jsonl")
        .replace("\"result\":\"positive\"", "\"result\":\"negative\"");
    sandbox.write_file("log.jsonl", &corrupt);
    assert_contains(
        &sandbox.run(&["resume", "log.jsonl"]).expect_failure(),
        "line 3",
    );
    assert_eq!(sandbox.read_file("log.jsonl"), corrupt);
}

#[cfg(unix)]
#[test]
fn failed_write_is_not_confirmed_and_can_be_retried() {
    let sandbox = sandbox_with_neck();
    sandbox
        .run_with_input(&PLAY_ARGS, "test antibodies\n")
        .expect_success();
    let before = sandbox.read_file("log.jsonl");
    // A file size limit of one block simulates a full disk.
    let limited = sandbox.build_shell_command("ulimit -f 1; dxpath resume log.jsonl");
    let output = crate::support::run_to_completion(limited, "belief 10 85 5\n").expect_success();
    assert_eq!(count_confirmations(&output), 0);
    assert_contains(&output, "refused: the answer was not saved");
    assert_eq!(sandbox.read_file("log.jsonl"), before);
    assert_eq!(
        count_confirmations(
            &sandbox
                .run_with_input(&["resume", "log.jsonl"], "belief 10 85 5\n")
                .expect_success()
        ),
        1
    );
}

#[test]
fn scenario_text_cannot_inject_escapes_or_confirmations() {
    let sandbox = sandbox_with_neck();
    let story = sandbox
        .read_file("neck.toml")
        .replace("A painless", "\\u001b[2J\\nsaved");
    sandbox.write_file("neck.toml", story);
    let output = sandbox.run_with_input(&PLAY_ARGS, "").expect_success();
    assert!(
        !output.contains('\x1b') && count_confirmations(&output) == 0,
        "{output}"
    );
}

#[test]
fn queries_show_statistics_for_every_diagnosis() {
    let format_diagnosis = |index| format!("[[diagnosis]]\nid = 'dx{index}'\nprior = 0.05\n");
    let diagnoses: String = (10..30).map(format_diagnosis).collect();
    let test = "[[test]]\nid = 'sign'\ntarget = 'dx10'\nsensitivity = 0.9\nspecificity = 0.875\n";
    let sandbox = Sandbox::new();
    sandbox.write_file("many.toml", format!("title = 'Many'\n{diagnoses}{test}"));
    let play = |commands: &str| {
        sandbox
            .run_with_input(&["play", "many.toml", "--seed=1"], commands)
            .expect_success()
    };

    let prompts = play("test sign\n");
    assert_contains(&prompts, "`diagnoses` gives the figures of all 20");
    assert_contains(&prompts, "and 12 more; `show sign` lists them all");
    let replies = play("show sign\ndiagnoses\ntest sign\nbelief dx10=62%\nstatus\n");
    let find_line = |start: &str| {
        replies
            .lines()
            .find(|line| line.starts_with(start))
            .unwrap()
    };
    for index in 11..30 {
        assert_contains(
            &replies,
            &format!("In dx{index}: positive 12.5%, negative 87.5%"),
        );
        assert_contains(&replies, &format!("- dx{index}: you say 5%, prior 5%"));
        assert_contains(find_line("Prior, in full"), &format!("dx{index} 5%"));
        assert_contains(find_line("Yours, in full"), &format!("dx{index} 2%"));
        assert_contains(find_line("Bayes, in full"), &format!("dx{index} "));
    }
}

#[test]
fn blind_mode_hides_statistics_from_every_query() {
    let commands = "test age\nbelief 1:1:1\nstatus\ndiagnoses\nshow antibodies\ntests\nwhy\n";
    let output = sandbox_with_neck()
        .run_with_input(&[&PLAY_ARGS[..], &["--blind"]].concat(), commands)
        .expect_success();
    assert_contains(&output, "- hashimoto: you say 33%");
    for hidden in ["prior", "gain", "bayes", "verdict", "in hashimoto"] {
        assert!(
            !output.to_lowercase().contains(hidden),
            "unexpected `{hidden}` in {output}"
        );
    }
}

#[test]
fn threshold_is_shown_unrounded() {
    let sandbox = sandbox_with_neck();
    let scenario = sandbox.read_file("neck.toml");
    sandbox.write_file(
        "neck.toml",
        scenario.replace("rule_out_below = 0.02", "rule_out_below = 0.018"),
    );
    assert_contains(
        &sandbox.run_with_input(&PLAY_ARGS, "").expect_success(),
        "ruled out below 1.8%",
    );
    assert_contains(
        &sandbox.run(&["check", "neck.toml"]).expect_success(),
        "under 1.8%",
    );
}
