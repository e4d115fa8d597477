//! Marking rules 2, the check for blind scripts, and the guard on opening.

use super::*;
use crate::ssh::ClassFixture;
use crate::support::{assert_contains, get_project_path};

const EMBOLISM_SCENARIO: &str = include_str!("../../fixtures/embolism-five-tests.toml");
const DRAWN_CASE: &str = "[[case]]\nscenario = 'embolism.toml'\n";
const BLIND_CASE_SCRIPT: &str = "test ct\nbelief 2 98\nact discharge\n";

fn sandbox_with_drawn_cases(case_count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("embolism.toml", EMBOLISM_SCENARIO);
    sandbox.write_file(
        "spring.toml",
        format!("pass_mark = 50\n{}", DRAWN_CASE.repeat(case_count)),
    );
    sandbox
}

#[test]
fn check_rejects_guessable_exam_and_advises_on_sound_one() {
    let check = ["exam", "check", "spring.toml", "--patients", "30"];
    let error = sandbox_with_drawn_cases(1).run(&check).expect_failure();
    for expected in [
        "Best blind script",
        "reaches the pass mark of 50",
        "add cases",
        "--force",
    ] {
        assert_contains(&error, expected);
    }

    let sandbox = sandbox_with_drawn_cases(6);
    let text = sandbox.run(&check).expect_success();
    for expected in [
        "is valid",
        "reaches 50",
        "Predicted reliability",
        "Suggested pass mark",
    ] {
        assert_contains(&text, expected);
    }
    let suggest = |size| {
        let report = sandbox
            .run(&[&check[..], &["--json", "--borderline", size]].concat())
            .expect_json();
        report["suggested_pass_mark"].as_f64().unwrap()
    };
    assert!(suggest("small") > suggest("0.4") && suggest("0.4") > suggest("large"));
    let invalid = sandbox.run(&[&check[..], &["--borderline", "NaN"]].concat());
    assert_contains(&invalid.stderr, "from 0 to 5");
}

#[test]
fn guessable_exam_opens_only_with_force_even_by_clock() {
    let fixture = ClassFixture::new();
    let sandbox = &fixture.sandbox;
    sandbox.write_file("class/exams/embolism.toml", EMBOLISM_SCENARIO);
    sandbox.write_file(
        "class/exams/quiz.toml",
        format!("pass_mark = 50\nopens = 2020-01-01T09:00:00Z\n{DRAWN_CASE}"),
    );
    assert_contains(
        &fixture.run_class_command("watch --once"),
        "`quiz` will not open",
    );
    let take = || fixture.run_ssh("ana", "exam quiz --plain", BLIND_CASE_SCRIPT);
    assert_contains(&take().expect_failure(), "not open");
    assert_contains(
        &sandbox
            .run(&["class", "open", "class", "quiz"])
            .expect_failure(),
        "add --force",
    );
    fixture.run_class_command("open quiz --force");
    assert_contains(&take().expect_success(), "Receipt");
}

#[test]
fn blind_script_fails_and_candidate_is_told_stakes() {
    let sandbox = sandbox_with_drawn_cases(6);
    let output = take_plain(&sandbox, "ann", &BLIND_CASE_SCRIPT.repeat(6)).expect_success();
    assert_contains(
        &output,
        "Loss of \"discharge\", by diagnosis: embolism 100; none 0.",
    );
    assert_contains(&output, "ct 1.2; angiogram 8.");
    assert!(!output.contains("regret"));
    let ann = &grade_candidates(&sandbox)[0];
    let cases = ann["cases"].as_array().unwrap();
    assert!(
        ann["passed"] == false
            && cases
                .iter()
                .any(|case| case["deduction"].as_f64() > Some(0.0)),
        "{ann}"
    );
    assert!(
        cases
            .iter()
            .all(|case| case["efficiency"].is_f64() && case["choice"].is_null())
    );
}

#[test]
fn grade_lists_candidates_near_pass_mark() {
    let sandbox = sandbox_with_drawn_cases(0);
    sandbox.write_file(
        "spring.toml",
        format!(
            "pass_mark = 70\n{}",
            format!("{DRAWN_CASE}patient = 'well'\n").repeat(2)
        ),
    );
    let (best, worst) = (
        "test d-dimer\nbelief 1 99\nact discharge\n",
        "act discharge\n",
    );
    let harmful = "test angiogram\nbelief 0 100\nact discharge\n";
    for (id, scripts) in [
        ("ann", [best, best]),
        ("bob", [best, harmful]),
        ("cy", [worst, worst]),
    ] {
        take_scripted(&sandbox, id, &scripts.concat()).expect_success();
    }
    // Cronbach's alpha is 0.87, so the standard error is 18.3.
    assert_contains(
        &run_exam(&sandbox, "grade", &[]).expect_success(),
        "Within one standard error of the pass mark: bob (68.25).",
    );
    assert_eq!(
        run_exam(&sandbox, "grade", &["--json"]).expect_json()["statistics"]["borderline"],
        serde_json::json!(["bob"])
    );
}

#[test]
fn rules_2_marks_are_stable() {
    let fixture = |name: &str| get_project_path(&format!("tests/fixtures/exam-rules-2/{name}"));
    let args = [
        "exam",
        "grade",
        &fixture("spring.toml"),
        "--logs",
        &fixture("logs"),
        "--json",
    ];
    let graded = Sandbox::new().run(&args).expect_json();
    let ann = &graded["candidates"][0];
    let marks = ann["cases"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|case| [&case["mark"], &case["deduction"]]);
    let marks: Vec<String> = marks
        .chain([&ann["mark"]])
        .map(|mark| format!("{:.4}", mark.as_f64().unwrap()))
        .collect();
    assert_eq!(
        marks.join(" "),
        "91.7399 0.0000 0.0000 69.8331 58.7987 0.0000 46.2488"
    );
    assert_eq!(ann["attempts"][0]["marking_rules"], 2);
}
