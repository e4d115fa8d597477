//! A student, a teacher and a researcher, each following the docs from start to end.

use std::fmt::Write;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::ssh::{ClassFixture, parse_codes};
use crate::support::pty::{DOWN, ENTER, PtySession, RIGHT};
use crate::support::{Sandbox, assert_contains};

/// Runs `line`, which has no quoted arguments, and asserts success.
#[track_caller]
fn run_dxpath(sandbox: &Sandbox, line: &str, input: &str) -> String {
    let args: Vec<&str> = line.split_whitespace().collect();
    let output = sandbox.run_with_input(&args, input);
    let messages = output.stderr.clone();
    output.expect_success() + &messages
}

/// Starts the menu in a new process, and opens the entry `label`.
fn open_menu_entry(sandbox: &Sandbox, label: &str) -> PtySession {
    let mut terminal = PtySession::spawn(&sandbox.build_command(&[]));
    let menu = terminal
        .wait_for("not for patient care")
        .screen()
        .contents();
    let below = menu.lines().skip_while(|line| !line.contains("> "));
    let presses = below.take_while(|line| !line.contains(label)).count();
    terminal.send(&DOWN.repeat(presses)).send(ENTER);
    terminal
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn student_workflow_from_tutorial_to_mock_exam() {
    let sandbox = Sandbox::new();
    let mut terminal = open_menu_entry(&sandbox, "Tutorial");
    terminal.wait_for("sore throat").send("\r\r50 50\r");
    terminal
        .wait_for("Bayes' rule")
        .send("d\r")
        .wait_for("whole loop");
    terminal
        .send("n")
        .wait_for("make a triangle")
        .send("\r\r20 70 10\r");
    terminal
        .wait_for("A new measure")
        .send("d\r")
        .wait_for("ideal path");

    terminal
        .send("n")
        .wait_for("Which scenario?")
        .send("/copd\r");
    terminal.wait_for("Which patient?").send(ENTER);
    for _ in 0..5 {
        terminal.wait_for("Before any test").send("\r\r30 50 20\r");
        terminal.wait_for("gap from Bayes").send("\r\r20 70 10\r");
        terminal.wait_for("2 tests").send("d\r");
        terminal.wait_for("diagnosis is").send("n");
    }
    terminal
        .wait_for("Before any test")
        .send("\x03")
        .wait_for_exit();

    let mut terminal = open_menu_entry(&sandbox, "Past sessions");
    terminal.wait_for("breathlessness").send(DOWN).send(ENTER);
    terminal
        .wait_for("move 0 of")
        .send(RIGHT)
        .send(RIGHT)
        .wait_for("move 2 of");
    open_menu_entry(&sandbox, "My profile").wait_for("12 steps");

    let mut terminal = open_menu_entry(&sandbox, "Mock exam");
    terminal.wait_for("minutes").send("s").wait_for("left");
    terminal.send("\x03").wait_for_exit();
    let cases = "diagnose simple\n";
    assert_contains(&run_dxpath(&sandbox, "exam mock --plain", cases), "saved");
}

/// Returns records in European CSV format, with a title row, semicolons and decimal commas.
fn generate_records() -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut records = "Invented patients;;;\n\nid;diagnosis;fever;marker\n".to_owned();
    for id in 0..80 {
        let (diagnosis, fever, marker) = [("viral", 0.2, 4.0), ("bacterial", 0.8, 6.0)][id % 2];
        let fever = if rng.random_bool(fever) { "Yes" } else { "no" };
        let marker = format!("{:.1}", marker + rng.random_range(0.0..4.0)).replace('.', ",");
        writeln!(records, "{id};{diagnosis};{fever};{marker}").unwrap();
    }
    records
}

#[test]
fn teacher_workflow_from_records_to_override() {
    let sandbox = Sandbox::new();
    sandbox.write_file("records.csv", generate_records());
    sandbox.write_file("roster.csv", "id,name\nana,Ana\nben,Ben\ncai,Cai\n");
    let printed = sandbox.run(&["class", "init", "class", "roster.csv"]);
    run_dxpath(
        &sandbox,
        "fit records.csv --diagnosis diagnosis -o class/exams/fever.toml",
        "",
    );
    let case = |test| format!("[[case]]\nscenario = \"fever.toml\"\ntests = [\"{test}\"]\n");
    sandbox.write_file("class/exams/spring.toml", case("fever") + &case("marker"));
    run_dxpath(
        &sandbox,
        "exam check class/exams/spring.toml --patients 10",
        "",
    );

    let fixture = ClassFixture::from_sandbox(sandbox, parse_codes(&printed.expect_success()));
    fixture.run_class_command("open spring");
    let first = "test fever\nbelief viral=70\ndiagnose viral\n";
    let both = format!("{first}test marker\nbelief viral=60\ndiagnose viral\n");
    assert_contains(
        &fixture
            .run_ssh("ana", "exam spring --plain", &both)
            .expect_success(),
        "Receipt",
    );
    fixture
        .run_ssh("ben", "exam spring --plain", first)
        .expect_success();
    fixture.run_class_command("close spring");

    let run_exam_command = |verb: &str, options: &str| {
        let line = format!("exam {verb} class/exams/spring.toml --logs class/logs {options}");
        run_dxpath(&fixture.sandbox, &line, "")
    };
    let gradebook = |id: &str| {
        run_exam_command("grade", "--csv marks.csv --form moodle --force");
        let rows = fixture.sandbox.read_file("marks.csv");
        let row = rows.lines().find(|row| row.starts_with(id)).unwrap();
        row.rsplit(',').next().unwrap().parse::<f64>().ok()
    };
    assert_eq!(gradebook("cai"), None);
    let unfinished = gradebook("ben").unwrap();
    run_exam_command("regrade", "--void 2 --apply --reason ambiguous");
    assert!((gradebook("ben").unwrap() - 2.0 * unfinished).abs() < 0.02);
    run_exam_command("override", "--candidate ana --mark 71 --reason appeal");
    assert_eq!(gradebook("ana"), Some(71.0));
    fixture.run_class_command("release spring");
    assert_contains(
        &fixture
            .run_ssh("ana", "exam spring --plain", "")
            .expect_success(),
        "appeal",
    );
}

#[test]
fn researcher_workflow_compares_groups() {
    let sandbox = crate::sessions::sandbox_with_neck();
    let mut roster = "id,profession\n".to_owned();
    std::fs::create_dir(sandbox.path("logs")).unwrap();
    // Antibodies should take Hashimoto's disease from 30% to 87%.
    for (profession, min_answer) in [("clinician", 45), ("statistician", 84)] {
        for answer in min_answer..min_answer + 6 {
            let id = format!("{profession}{answer}");
            writeln!(roster, "{id},{profession}").unwrap();
            let run = format!("run neck.toml - --patient a --subject {id} --log logs/{id}.jsonl");
            let script = format!("test antibodies\nbelief hashimoto={answer}\ndiagnose hashimoto");
            run_dxpath(&sandbox, &run, &script);
        }
    }
    sandbox.write_file("roster.csv", roster);
    let compare = "report logs --roster roster.csv --by profession";
    assert_contains(&run_dxpath(&sandbox, compare, ""), "Groups by profession");
    run_dxpath(
        &sandbox,
        &format!("{compare} --csv steps.csv --html report.html"),
        "",
    );
    assert_eq!(sandbox.read_file("steps.csv").lines().count(), 1 + 12);
    assert_contains(&sandbox.read_file("report.html"), "statistician");
    let report: serde_json::Value =
        serde_json::from_str(&run_dxpath(&sandbox, &format!("{compare} --json"), "")).unwrap();
    let weight = |group: usize| {
        report["groups"][group]["median_evidence_weight"]
            .as_f64()
            .unwrap()
    };
    assert!(weight(0) < 0.4 && (weight(1) - 1.0).abs() < 0.1);
}
