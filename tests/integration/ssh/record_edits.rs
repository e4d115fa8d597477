//! A class's exam files and records that are edited while they matter.

use std::fs;

use super::*;
use crate::support::assert_contains;

const EXAM_PATH: &str = "class/exams/spring.toml";

fn get_mock_source() -> String {
    format!("mock = true\n{EXAM_SOURCE}")
}

fn take_exam(class: &ClassFixture, id: &str, name: &str) -> ProcessOutput {
    class.run_ssh(id, &format!("exam {name}"), PRACTICE_SCRIPT)
}

fn grade_ana(class: &ClassFixture, exam: &str) -> serde_json::Value {
    let args = ["exam", "grade", exam, "--logs", "class", "--json"];
    class.sandbox.run(&args).expect_json()["candidates"][0].clone()
}

#[test]
fn invalid_exam_reserves_patients_across_restart() {
    let mut class = ClassFixture::new();
    class
        .sandbox
        .write_file("class/exams/quiz.toml", get_mock_source());
    class.run_class_command("open quiz");
    class.run_class_command("open spring");
    for definition in [
        EXAM_SOURCE.replace("minutes", "minuts"),
        EXAM_SOURCE.replace("private", "missing"),
        "[[cas]]\nscenario = 'private.toml'\npatient = 'a'\n".to_owned(),
        String::new(),
    ] {
        class.sandbox.write_file(EXAM_PATH, definition);
        class.restart_server();
        assert_contains(
            &take_exam(&class, "ben", "quiz").expect_failure(),
            "not open",
        );
        assert_contains(
            &class.run_class_command("watch"),
            "until `spring` loads again",
        );
    }
    class
        .run_ssh("ben", "play neck --patient a", "")
        .expect_failure();
    class
        .run_ssh("ben", "play neck", PRACTICE_SCRIPT)
        .expect_success();

    class
        .sandbox
        .write_file("class/exams/draft.toml", "mock = true\n[[case]]\n");
    class.run_class_command("release spring");
    assert_contains(
        &take_exam(&class, "ben", "quiz").expect_success(),
        "Your mark",
    );
}

#[test]
fn mock_that_becomes_real_exam_keeps_its_attempts_apart() {
    let mut class = ClassFixture::new();
    class.sandbox.write_file(EXAM_PATH, get_mock_source());
    class.run_class_command("open spring");
    assert_contains(
        &take_exam(&class, "ana", "spring").expect_success(),
        "Your mark",
    );

    class.sandbox.write_file(EXAM_PATH, EXAM_SOURCE);
    assert_eq!(grade_ana(&class, EXAM_PATH)["status"], "absent");
    assert_eq!(grade_ana(&class, "spring:mock")["status"], "finished");
    for _ in 0..2 {
        assert!(
            !class
                .run_ssh("ana", "list", "")
                .expect_success()
                .contains("released")
        );
        class.run_ssh("ana", "replay 1", "").expect_failure();
        class.restart_server();
    }
    // The mock has shown ana the listed patient, so she gets another.
    for (id, has_listed_patient) in [("ana", false), ("ben", true)] {
        let output = take_exam(&class, id, "spring").expect_success();
        assert_eq!(count_confirmations(&output), 4);
        assert_eq!(output.contains("painless"), has_listed_patient);
        assert!(!output.contains("Your mark"), "{output}");
    }
    assert_eq!(
        grade_ana(&class, EXAM_PATH)["attempts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    class.run_class_command("release spring");
    for name in ["spring", "spring:mock"] {
        assert_contains(
            &class
                .run_ssh("ana", &format!("exam {name}"), "")
                .expect_success(),
            "Your mark",
        );
    }
}

#[test]
fn real_exam_that_becomes_mock_releases_and_supersedes_nothing() {
    let class = ClassFixture::new();
    class.run_class_command("open spring");
    take_exam(&class, "ana", "spring").expect_success();
    let graded = grade_ana(&class, EXAM_PATH);

    class.sandbox.write_file(EXAM_PATH, get_mock_source());
    take_exam(&class, "ben", "spring").expect_failure();
    assert!(
        !class
            .run_ssh("ana", "exam spring", "")
            .expect_success()
            .contains("Your mark")
    );
    assert_contains(&class.run_class_command("watch"), "cannot become a mock");

    let quiz_path = class.sandbox.path("class/exams/quiz.toml");
    fs::rename(class.sandbox.path(EXAM_PATH), &quiz_path).unwrap();
    class.run_class_command("open quiz");
    assert_contains(
        &take_exam(&class, "ben", "quiz").expect_failure(),
        "not open",
    );

    fs::rename(quiz_path, class.sandbox.path(EXAM_PATH)).unwrap();
    class.run_class_command("release spring");
    class
        .run_ssh("ana", "exam spring --new", PRACTICE_SCRIPT)
        .expect_failure();
    assert_eq!(grade_ana(&class, EXAM_PATH), graded);
}

#[test]
fn ambiguous_rename_cannot_be_opened_or_taken() {
    let class = ClassFixture::new();
    class.run_class_command("open spring");
    take_exam(&class, "ana", "spring").expect_success();
    fs::remove_file(class.sandbox.path(EXAM_PATH)).unwrap();
    let definition = format!(
        "opens = 2001-01-01T09:00:00Z\n{}",
        EXAM_SOURCE
            .replace("private.toml", "goitre")
            .replace("patient = \"a\"", "")
    );
    class
        .sandbox
        .write_file("class/exams/final.toml", definition);
    assert_contains(
        &take_exam(&class, "ana", "final").expect_failure(),
        "not open",
    );
    for verb in ["open", "close"] {
        let refused = class.sandbox.run(&["class", verb, "class", "final"]);
        assert_contains(&refused.expect_failure(), "may be a renamed `spring`");
    }
    assert_contains(
        &class.run_class_command("watch"),
        "may be a renamed `spring`",
    );
}
