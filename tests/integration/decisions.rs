//! Cases that end with an action: scripts, line mode, logs and reports.

use serde_json::Value;

use crate::support::{Sandbox, assert_contains};

/// With one perfect test, discharging loses 100p, treating 20 - 10p, and testing 5 + 10p.
const SCENARIO: &str = "
title = 'Clot'
loss_unit = 'points'
diagnosis = [{ id = 'clot', prior = 0.1 }, { id = 'none', prior = 0.9 }]
action = [
  { id = 'discharge', loss = { clot = 100, none = 0 } },
  { id = 'treat', loss = { clot = 10, none = 20 } },
]
test = [
  { id = 'scan', harm = 5, positive = { clot = 1, none = 0 } },
  { id = 'pulse', harm = 0.01, positive = { clot = 0.52, none = 0.5 } },
]
patient = [
  { id = 'well', diagnosis = 'none', results = { pulse = 'negative' } },
  { id = 'unlucky', diagnosis = 'clot', prior = { clot = 0.02, none = 0.98 } },
  { id = 'low', diagnosis = 'none', prior = { clot = 0.02, none = 0.98 } },
]
";
const SOUND_SCRIPT: &str = "test scan\nbelief 0 100\nact discharge\n";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("clot.toml", SCENARIO);
    sandbox.write_file("embolism.toml", include_str!("../fixtures/embolism.toml"));
    sandbox
}

fn run_line(sandbox: &Sandbox, line: &str, input: &str) -> String {
    let args: Vec<&str> = line.split(' ').collect();
    sandbox.run_with_input(&args, input).expect_success()
}

fn run_json(sandbox: &Sandbox, line: &str, input: &str) -> Value {
    serde_json::from_str(&run_line(sandbox, line, input)).unwrap()
}

#[track_caller]
fn assert_close(actual: &Value, expected: f64) {
    assert!(
        (actual.as_f64().unwrap() - expected).abs() < 1e-9,
        "{actual} is not {expected}"
    );
}

#[test]
fn run_and_replay_json_report_regrets() {
    let sandbox = create_sandbox();
    let script = "test scan\nbelief 0 100\ndiagnose clot\n";
    let summary = run_json(
        &sandbox,
        "run clot.toml - --patient low --log a.jsonl --json",
        script,
    );
    assert_close(&summary["steps"][0]["regret"], 5.2 - 2.0);
    assert_close(&summary["action_regret"], 20.0);
    assert_eq!(
        (&summary["action"], &summary["exact"]),
        (&"treat".into(), &true.into())
    );
    assert_eq!(run_json(&sandbox, "replay a.jsonl --json", ""), summary);
    assert_contains(
        &sandbox.read_file("a.jsonl"),
        r#""diagnosis":"clot","action":"treat""#,
    );
}

#[test]
fn scenario_without_actions_rejects_act_and_adds_no_keys() {
    let sandbox = Sandbox::new();
    let output = sandbox.run_with_input(&["run", "tutorial", "-"], "act treat\n");
    assert_contains(
        &output.expect_failure(),
        "`act` needs a scenario with actions",
    );
    assert!(
        run_json(&sandbox, "run tutorial - --json", "")
            .get("action")
            .is_none()
    );
}

#[test]
fn presenting_findings_and_own_prior_set_start_and_story() {
    let sandbox = create_sandbox();
    let play = "play embolism.toml --patient after-surgery --log a.jsonl";
    let output = run_line(&sandbox, play, "test breathless\nact anticoagulate\n");
    assert_contains(&output, "Patient: Known on arrival: breathless (positive).");
    assert_contains(&output, "refused: `breathless` is known on arrival");
    assert!(!output.contains("- breathless"));
    assert!(!run_line(&sandbox, "rank embolism.toml", "").contains("breathless"));
    let summary = run_json(&sandbox, "replay a.jsonl --json", "");
    assert_close(&summary["start"][0], 0.6 * 0.8 / (0.6 * 0.8 + 0.4 * 0.5));
    assert_eq!(
        (&summary["declared"], &summary["truth"]),
        (&Value::Null, &"embolism".into())
    );
}

#[test]
fn debrief_separates_decision_from_luck() {
    let sandbox = create_sandbox();
    for (patient, script, expected) in [
        ("well", SOUND_SCRIPT, "was sound, and it turned out well"),
        (
            "unlucky",
            "act discharge",
            "bad luck, not a bad decision: with clot at 2%",
        ),
        (
            "well",
            "act discharge",
            "luck helped: with clot at 10%, it was too early",
        ),
        (
            "low",
            "act treat",
            "a bad decision, not bad luck: with none at 98%",
        ),
    ] {
        let output = run_line(
            &sandbox,
            &format!("run clot.toml - --patient {patient}"),
            script,
        );
        assert_contains(&output, expected);
    }
}

#[test]
fn early_wrong_action_is_blamed_on_larger_part_of_regret() {
    // Of the regret of 13, stopping accounts for 4 and the choice of action for 9.
    let sandbox = create_sandbox();
    let run = "run clot.toml - --patient well --log a.jsonl";
    let output = run_line(&sandbox, run, "act treat\n");
    let output = Vec::from_iter(output.split_whitespace()).join(" ");
    assert_contains(
        &output,
        "Even with no more tests, discharge was better by 9 points.",
    );
    assert_contains(&output, "treat: the results favoured another action");
    let report = run_json(&sandbox, "report a.jsonl --json", "");
    let decisions = &report["subjects"][0]["decisions"];
    assert_close(&decisions["wrong_action"]["value"], 1.0);
    assert_close(&decisions["stopping_early"]["value"], 0.0);
}

#[test]
fn marginal_test_is_not_urged_where_acting_is_reasonable() {
    // The scan saves 90p - 5 = 0.04, within 2% of the avoidable loss of 5.
    let sandbox = create_sandbox();
    let scenario = SCENARIO.replace("clot = 0.02, none = 0.98", "clot = 0.056, none = 0.944");
    sandbox.write_file("clot.toml", scenario.replace("harm = 0.01", "harm = 1"));
    let output = run_line(&sandbox, "play clot.toml --patient low", "");
    assert_contains(&output, "It is reasonable to act now");
    assert_contains(&output, "harm 5; marginally better than acting now");
    assert!(!output.contains("worth doing"), "{output}");
}

#[test]
fn best_move_is_contrasted_with_harmful_informative_test() {
    let sandbox = create_sandbox();
    let screening = "harm = 0.1, positive = { clot = 0.99, none = 0.3 }";
    let scenario = SCENARIO.replace(
        "harm = 0.01, positive = { clot = 0.52, none = 0.5 }",
        screening,
    );
    sandbox.write_file("clot.toml", scenario);
    assert_contains(
        &run_line(
            &sandbox,
            "play clot.toml --patient well",
            "test pulse\nbelief 1 99\n",
        ),
        "The best move. scan is more informative, but too harmful to do first.",
    );
}

#[test]
fn check_marks_presenting_findings_and_recommends_no_futile_test() {
    let sandbox = create_sandbox();
    let output = run_line(&sandbox, "check embolism.toml", "");
    let row = output.lines().find(|line| line.starts_with("breathless"));
    assert_contains(row.unwrap(), "presenting");

    let scenario = SCENARIO.replace("clot = 0.52", "clot = 0.5");
    sandbox.write_file("clot.toml", scenario);
    let output = run_line(&sandbox, "check clot.toml", "");
    assert_contains(&output, "The best first move is the test `scan`");
    assert!(!output.contains("Nearly"), "{output}");
}

#[test]
fn line_mode_shows_worth_thresholds_and_review() {
    let input = "actions\nworth\ntest pulse\nbelief 2 98\ntest scan\nbelief 0 100\nact discharge\n";
    let play = "play clot.toml --patient low --seed 1";
    insta::assert_snapshot!(run_line(&create_sandbox(), play, input));
}

#[test]
fn blind_mode_shows_losses_and_harms_but_no_advice() {
    let input = "belief 1:1\nactions\nworth\nshow scan\ntest pulse\nbelief 1:1\nstatus\n";
    let output = run_line(
        &create_sandbox(),
        "play clot.toml --patient low --blind",
        input,
    );
    assert_contains(&output, "discharge: clot 100, none 0\n");
    assert_contains(&output, "scan: cost 1, harm 5\n");
    for advice in [
        "hreshold",
        "orth",
        "enough",
        "informative",
        "choice",
        "would not",
    ] {
        assert!(!output.contains(advice), "`{advice}` in:\n{output}");
    }
}

#[test]
fn resumed_version_1_log_records_action() {
    let sandbox = create_sandbox();
    let header = include_str!("../fixtures/session-v1.jsonl").lines().next();
    let mut header: Value = serde_json::from_str(header.unwrap()).unwrap();
    header["scenarios"][0]["toml"] = SCENARIO.into();
    header["cases"][0]["patient"]["diagnosis"] = "none".into();
    header["cases"][0]["patient"]["results"] = serde_json::json!({ "scan": "negative" });
    sandbox.write_file("a.jsonl", format!("{header}\n"));
    run_line(&sandbox, "resume a.jsonl", SOUND_SCRIPT);
    assert_eq!(
        run_json(&sandbox, "replay a.jsonl --json", "")["action"],
        "discharge"
    );
}

#[test]
fn report_names_decision_habits_and_accepts_sound_low_gain_tests() {
    let sandbox = create_sandbox();
    for (subject, patient, script, expected) in [
        (
            "tester",
            "low",
            SOUND_SCRIPT,
            "You over-test: in 100% of cases",
        ),
        (
            "hasty",
            "well",
            "act discharge",
            "You stop early: in 100% of cases",
        ),
        (
            "treater",
            "low",
            "act treat",
            "You treat too readily: in 100% of cases",
        ),
        (
            "sound",
            "low",
            "test pulse\nbelief 2 98\nact discharge",
            "100% of your tests and actions",
        ),
    ] {
        std::fs::create_dir(sandbox.path(subject)).unwrap();
        for seed in 0..8 {
            let options = format!("--patient {patient} --seed {seed} --log {subject}/{seed}.jsonl");
            run_line(&sandbox, &format!("run clot.toml - {options}"), script);
        }
        let report = run_line(&sandbox, &format!("report {subject}"), "");
        assert_contains(&report, expected);
        assert!(subject != "sound" || !report.contains("pass over") && !report.contains("poorly"));
    }
    let report = run_json(&sandbox, "report tester --json", "");
    assert_close(&report["subjects"][0]["decisions"]["regret"]["value"], 3.2);
}
