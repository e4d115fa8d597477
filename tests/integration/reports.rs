//! `dxpath report`, on scripted, simulated, corrupt and malicious logs.

mod recovery;
mod subjects;

use serde_json::Value;

use crate::support::pty::{DOWN, ENTER, PtySession};
use crate::support::{Sandbox, assert_contains, get_project_path};

const CONSERVATIVE_SCRIPT: &str = "belief 40 40 20\ntest antibodies\nbelief 20 70 10\n\
                     test consistency\nbelief 15 78 7\ndiagnose hashimoto\n";
const OVERCONFIDENT_SCRIPT: &str =
    "test antibodies\nbelief 0 100 0\ntest age\nbelief 0 100 0\ndiagnose simple\n";

/// Logs `script` on patient `a` of the neck scenario, and returns the session as JSON.
fn record_session(sandbox: &Sandbox, subject: &str, log: &str, script: &str) -> Value {
    std::fs::create_dir_all(sandbox.path(log).parent().unwrap()).unwrap();
    let neck = get_project_path("tests/fixtures/neck.toml");
    let args = [
        "run",
        &neck,
        "-",
        "--patient",
        "a",
        "--json",
        "--subject",
        subject,
        "--log",
        log,
    ];
    sandbox.run_with_input(&args, script).expect_json()
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    let is_near = actual
        .as_f64()
        .is_some_and(|actual| (actual - expected).abs() <= tolerance);
    assert!(is_near, "expected {expected}, got {actual}");
}

fn read_csv_column(text: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let column = reader
        .headers()
        .unwrap()
        .iter()
        .position(|heading| heading == name);
    let cell = |row: csv::Result<csv::StringRecord>| row.unwrap()[column.unwrap()].to_owned();
    reader.records().map(cell).collect()
}

#[test]
fn profile_matches_session_and_independent_sums() {
    let sandbox = Sandbox::new();
    let steps =
        record_session(&sandbox, "ann", "logs/1.jsonl", CONSERVATIVE_SCRIPT)["steps"].take();
    let ann = sandbox.run(&["report", "logs", "--json"]).expect_json()["subjects"][0].take();
    let middle = |measure: &str| {
        (steps[0][measure].as_f64().unwrap() + steps[1][measure].as_f64().unwrap()) / 2.0
    };
    assert_eq!(
        (&ann["subject"], &ann["sessions"], &ann["steps"]),
        (&"ann".into(), &1.into(), &2.into())
    );
    assert_near(&ann["mean_test_selection"], middle("test_selection"), 1e-12);
    assert_near(
        &ann["median_inference_discrepancy"],
        middle("inference_discrepancy"),
        1e-12,
    );
    assert_near(
        &ann["median_evidence_weight"],
        middle("evidence_weight"),
        1e-12,
    );
    assert_eq!(ann["verdicts"]["conservative"], 2);
    assert_near(&ann["opening"]["distance_from_prior"]["value"], 0.2, 1e-12);
    let endings = &ann["endings"];
    let brier = 0.15f64.powi(2) + 0.22f64.powi(2) + 0.07f64.powi(2);
    assert_near(&endings["brier"]["subject"]["value"], brier, 1e-12);
    assert_near(&endings["cost"]["subject"]["value"], 3.0, 0.0);
    assert_eq!(endings["accuracy"]["subject"]["low"], Value::Null);
    assert_contains(&ann["findings"].to_string(), "too little data");
}

#[test]
fn profile_counts_infinite_and_null_measures_outside_means() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "bob", "logs/1.jsonl", OVERCONFIDENT_SCRIPT);
    let bob = sandbox.run(&["report", "logs", "--json"]).expect_json()["subjects"][0].take();
    assert_eq!(bob["median_inference_discrepancy"], "inf");
    let measures = &bob["measures"];
    assert_eq!(measures["inference_discrepancy"]["infinite"], 1);
    assert_eq!(measures["inference_discrepancy"]["mean"]["value"], 0.0);
    assert_eq!(measures["test_selection"]["null"], 1);
    let rows = sandbox
        .run(&["report", "logs", "--csv", "-"])
        .expect_success();
    assert_eq!(
        read_csv_column(&rows, "inference_discrepancy"),
        ["inf", "0.0"]
    );
    assert_eq!(read_csv_column(&rows, "test_selection"), ["1.0", ""]);
}

#[test]
fn profile_uses_only_unassisted_first_answers() {
    let sandbox = Sandbox::new();
    let script = "test antibodies\nbelief 80 10 10\nundo\nbelief 10 87 3\n\
                  preview consistency\ntest consistency\nbelief 5 94 1\ndiagnose hashimoto\n";
    record_session(&sandbox, "cy", "cy.jsonl", script);
    let cy = sandbox.run(&["report", "cy.jsonl", "--json"]).expect_json()["subjects"][0].take();
    let counts = ["steps", "assisted_steps", "repeated_steps"].map(|key| cy[key].as_u64());
    assert_eq!(counts, [Some(1); 3]);
    assert_eq!(
        (&cy["verdicts"]["contrary"], &cy["endings"]["helped"]),
        (&1.into(), &1.into())
    );
    let rows = sandbox
        .run(&["report", "cy.jsonl", "--csv", "-"])
        .expect_success();
    assert_eq!(
        read_csv_column(&rows, "first_answer"),
        ["TRUE", "FALSE", "TRUE"]
    );
    assert_eq!(
        read_csv_column(&rows, "in_profile"),
        ["TRUE", "FALSE", "FALSE"]
    );
}

#[test]
fn report_of_unfinished_sessions_omits_true_diagnosis() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "dee", "logs/1.jsonl", "");
    record_session(&sandbox, "eve", "logs/2.jsonl", "diagnose simple\n");
    record_session(
        &sandbox,
        "fay",
        "logs/3.jsonl",
        "test age\nbelief 40 40 20\n",
    );
    let tables = sandbox.run(&["report", "logs"]).expect_success();
    assert_contains(&tables, "too little data");
    sandbox
        .run(&["report", "logs", "--html", "r.html", "--csv", "r.csv"])
        .expect_success();
    assert!(!(tables + &sandbox.read_file("r.html")).contains("NaN"));
    assert_eq!(read_csv_column(&sandbox.read_file("r.csv"), "truth"), [""]);
    assert_contains(
        &sandbox
            .run(&["report", "logs", "--csv", "r.csv"])
            .expect_failure(),
        "--force",
    );
    assert_contains(
        &sandbox.run(&["report"]).expect_failure(),
        "no sessions yet",
    );
}

#[test]
fn report_skips_invalid_files_and_deduplicates_logs() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "ann", "logs/b.jsonl", CONSERVATIVE_SCRIPT);
    let original_content = sandbox.read_file("logs/b.jsonl");
    let shorter: String = original_content.split_inclusive('\n').take(4).collect();
    sandbox.write_file("logs/a-earlier-copy.jsonl", shorter);
    sandbox.write_file("logs/.b.jsonl.lock", "");
    #[cfg(unix)]
    std::os::unix::fs::symlink(sandbox.path("logs"), sandbox.path("logs/loop")).unwrap();
    let report = sandbox
        .run(&["report", "logs", "logs/b.jsonl", "--json"])
        .expect_json();
    assert_eq!(report["subjects"][0]["steps"], 2);

    sandbox.write_file(
        "logs/deep/broken.jsonl",
        original_content.replacen("\"n\":2", "\"n\":", 1),
    );
    sandbox.write_file("logs/notes.txt", "remember the room");
    let finished = sandbox.run(&["report", "logs", "absent", "--json"]);
    let report: Value = serde_json::from_str(&finished.stdout).unwrap();
    assert_eq!(report["subjects"][0]["sessions"], 1);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 3);
    let error_text = finished.expect_failure();
    for named in ["broken.jsonl is damaged at line 3", "notes.txt", "absent"] {
        assert_contains(&error_text, named);
    }
}

#[test]
fn report_escapes_names_in_every_format() {
    let sandbox = Sandbox::new();
    let neck = std::fs::read_to_string(get_project_path("tests/fixtures/neck.toml")).unwrap();
    let hostile = neck.replace("Neck swelling", "</title><script>alert(1)</script>");
    let hostile = hostile.replace("Simple goitre", "<img src=x>\\u001b[2J");
    sandbox.write_file("$(x).toml", hostile.replace("\"firm\"", "\"@SUM(A1)\""));
    for (log, subject) in [("1.jsonl", "=cmd|<b>\x1b[31m"), ("2.jsonl", "ann")] {
        let args = [
            "run",
            "$(x).toml",
            "-",
            "--patient",
            "a",
            "--subject",
            subject,
            "--log",
            log,
        ];
        sandbox
            .run_with_input(&args, CONSERVATIVE_SCRIPT)
            .expect_success();
    }
    sandbox.write_file("roster.csv", "id,name,=year\nann,<i>Ann,+1+1\n");
    let report = |more: &[&str]| {
        let args = [
            "report",
            "1.jsonl",
            "2.jsonl",
            "--roster",
            "roster.csv",
            "--by",
            "=year",
        ];
        sandbox.run(&[&args, more].concat()).expect_success()
    };
    let printed = report(&[]) + &report(&["--json", "--csv", "r.csv", "--html", "r.html"]);
    let (rows, page) = (sandbox.read_file("r.csv"), sandbox.read_file("r.html"));
    assert!(
        [&printed, &rows, &page]
            .iter()
            .all(|text| !text.contains('\x1b'))
    );
    assert!(!printed.contains("play $(x)"));
    assert!(
        !rows
            .split([',', '\n'])
            .any(|cell| cell.starts_with(['=', '@', '+']))
    );
    for markup in ["<script", "<img", "<i>", "|<b>", "http:", "https:"] {
        assert!(!page.contains(markup), "{markup}");
    }
    assert_contains(&page, "<use href=\"#contours\"/>");
}

#[test]
fn report_with_mismatched_roster_lists_ids() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "ANN", "logs/1.jsonl", CONSERVATIVE_SCRIPT);
    record_session(&sandbox, "ann", "logs/2.jsonl", CONSERVATIVE_SCRIPT);
    record_session(&sandbox, "bob", "logs/3.jsonl", OVERCONFIDENT_SCRIPT);
    sandbox.write_file("logs/roster.csv", "id;year\nAnn;2\ncy;3\n");
    let by = |column| {
        sandbox.run(&[
            "report",
            "logs",
            "--roster",
            "logs/roster.csv",
            "--by",
            column,
            "--json",
        ])
    };
    assert_contains(&by("yaer").expect_failure(), "did you mean `year`");
    let finished = by("Year");
    assert_contains(&finished.stderr, "not in logs/roster.csv: bob");
    assert_contains(&finished.stderr, "no sessions: cy");
    let report = finished.expect_json();
    assert_eq!(
        (&report["groups"][0]["sessions"], &report["ungrouped"]),
        (&2.into(), &1.into())
    );
    assert_contains(
        &sandbox
            .run(&["report", "logs", "--by", "year"])
            .expect_failure(),
        "--roster",
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn profile_screen_starts_drill() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "ann", "data/logs/1.jsonl", CONSERVATIVE_SCRIPT);
    let mut terminal = PtySession::spawn(&sandbox.build_command(&[]));
    terminal.wait_for("My profile").send(&DOWN.repeat(3));
    terminal.wait_for("> My profile").send(ENTER);
    terminal
        .wait_for("1. So far, you use")
        .wait_for("1 session and 2 steps");
    terminal.send("p").wait_for("Before any test");
    assert!(terminal.send("\x03").wait_for_exit().success());
}

#[test]
fn report_without_roster_merges_id_spellings() {
    let sandbox = Sandbox::new();
    record_session(&sandbox, "Ann", "logs/2.jsonl", CONSERVATIVE_SCRIPT);
    record_session(&sandbox, "ann", "logs/1.jsonl", OVERCONFIDENT_SCRIPT);
    for only in [&[][..], &["--subject", "ANN"]] {
        let args = [&["report", "logs", "--json"], only].concat();
        let subjects = sandbox.run(&args).expect_json()["subjects"].take();
        assert_eq!(subjects.as_array().unwrap().len(), 1);
        assert_eq!(subjects[0]["subject"], "Ann");
        assert_eq!(subjects[0]["sessions"], 2);
    }
}
