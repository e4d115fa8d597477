//! Admission to attempts, and reservation of exam patients.

use std::fs;

use super::*;
use crate::support::assert_contains;

const DRAWN_MOCK: &str = "mock = true\n[[case]]\nscenario = '../scenarios/neck.toml'\n";
const MOCK_ANSWERS: &str = "test antibodies\nbelief 1:1:1\ndiagnose simple\n";

impl ClassFixture {
    fn grade_exam(&self, name: &str) -> serde_json::Value {
        let path = format!("class/exams/{name}.toml");
        let args = ["exam", "grade", &path, "--logs", "class", "--json"];
        self.sandbox.run(&args).expect_json()["candidates"][0].clone()
    }

    fn rename_exam(&self, from: &str, to: &str) {
        let [from, to] =
            [from, to].map(|name| self.sandbox.path(&format!("class/exams/{name}.toml")));
        fs::rename(from, to).unwrap();
    }

    fn open_mock(&self, definition: &str) {
        self.sandbox.write_file("class/exams/quiz.toml", definition);
        self.run_class_command("open quiz");
    }
}

#[test]
fn finished_mock_restarts_only_when_new_attempt_starts() {
    let fixture = ClassFixture::new();
    fixture.open_mock(DRAWN_MOCK);
    fixture
        .run_ssh("ana", "exam quiz", MOCK_ANSWERS)
        .expect_success();
    let (graded, history) = (
        fixture.grade_exam("quiz"),
        fixture.run_class_command("history"),
    );

    let viewed = fixture.run_ssh("ana", "exam quiz", "").expect_success();
    assert_contains(&viewed, "Your mark");
    assert_contains(&viewed, "--new");
    assert_contains(
        &fixture
            .run_ssh("ana", "exam quiz", MOCK_ANSWERS)
            .expect_failure(),
        "final",
    );
    let mut screen = fixture.open_terminal("ana", "exam quiz");
    screen.wait_for("Your mark").send("n").wait_for("press s");
    drop(screen);
    assert_contains(
        &fixture.run_ssh("ana", "exam quiz", "").expect_success(),
        "Your mark",
    );
    assert_eq!(
        (
            fixture.grade_exam("quiz"),
            fixture.run_class_command("history")
        ),
        (graded, history)
    );

    let retaken = fixture
        .run_ssh("ana", "exam quiz --new", MOCK_ANSWERS)
        .expect_success();
    assert_eq!(count_confirmations(&retaken), 3);
    fixture.run_class_command("close quiz");
    assert_contains(
        &fixture
            .run_ssh("ana", "exam quiz --new", "")
            .expect_failure(),
        "not open",
    );

    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    assert_contains(
        &fixture
            .run_ssh("ana", "exam spring --new", "")
            .expect_failure(),
        "one attempt",
    );
}

#[test]
fn plain_login_does_not_start_exam_from_interrupted_rules_page() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture
        .open_terminal("ana", "exam spring")
        .wait_for("press s");
    fixture.wait_for_console("ana disconnected");
    fixture.run_ssh("ana", "", "").expect_success();
    assert_eq!(fixture.grade_exam("spring")["status"], "absent");
}

#[test]
fn class_mock_counts_towards_disk_quota() {
    let fixture = ClassFixture::new();
    fixture.open_mock(DRAWN_MOCK);
    fixture
        .run_ssh("ana", "exam quiz", MOCK_ANSWERS)
        .expect_success();
    fixture
        .run_ssh("ana", "play neck", PRACTICE_SCRIPT)
        .expect_success();
    let practice = fs::read_dir(fixture.sandbox.path("class/logs/practice")).unwrap();
    let directory = practice.flatten().next().unwrap().path();
    let entries = fs::read_dir(&directory).unwrap().flatten();
    let used: u64 = entries.map(|entry| entry.metadata().unwrap().len()).sum();
    // Practice alone is one byte under the quota.
    let padding = File::create(directory.join("padding")).unwrap();
    padding.set_len((200 << 20) - used - 1).unwrap();

    assert_contains(
        &fixture
            .run_ssh("ana", "exam quiz --new", "")
            .expect_failure(),
        "limit",
    );
    assert_contains(
        &fixture.run_ssh("ana", "exam quiz", "").expect_success(),
        "Your mark",
    );
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
}

#[test]
fn rules_page_follows_edited_postponed_and_deleted_exam() {
    let fixture = ClassFixture::new();
    let write_exam = |year: u32, minutes: &str| {
        let definition = format!(
            "opens = {year}-01-01T09:00:00Z\n{}",
            EXAM_SOURCE.replace("30", minutes)
        );
        fixture
            .sandbox
            .write_file("class/exams/spring.toml", definition);
    };
    write_exam(2001, "30");
    let mut screen = fixture.open_terminal("ana", "exam spring");
    let mut lines = fixture.open_terminal("ben", "exam spring --plain");
    screen.wait_for("30 minutes");
    lines.wait_for("Type `start`");

    write_exam(2001, "145");
    screen.wait_for("145 minutes");
    lines.send("start\r");
    while !String::from_utf8_lossy(&lines.stdout).contains("145 minutes") {
        assert!(lines.read_message());
    }
    write_exam(2999, "30");
    screen.wait_for("not open until");
    lines.send("start\r").wait_for("not open until");
    fs::remove_file(fixture.sandbox.path("class/exams/spring.toml")).unwrap();
    screen
        .wait_for("not open yet")
        .send("sq")
        .wait_for("Practise");
    assert!(!fixture.run_class_command("watch").contains("case 1"));
}

#[test]
fn renamed_exam_keeps_its_attempts_and_copy_is_new_exam() {
    let mut fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    let mut running = fixture.open_pipe("ben", "exam spring");
    running.send("belief 60 30 10\n").wait_for("saved");
    let graded = fixture.grade_exam("spring");

    fixture.rename_exam("spring", "final");
    assert_eq!(fixture.grade_exam("final"), graded);
    assert_contains(
        &fixture
            .run_ssh("ana", "exam final", PRACTICE_SCRIPT)
            .expect_failure(),
        "final",
    );
    running
        .send("diagnose simple\n")
        .send_eof()
        .wait_for_exit()
        .expect_success();
    assert!(
        !fixture
            .run_ssh("ana", "list", "")
            .expect_success()
            .contains("exam spring")
    );

    // The match survives an edit and a restart.
    let edited = EXAM_SOURCE.replace("Spring exam", "Final exam");
    fixture
        .sandbox
        .write_file("class/exams/final.toml", &edited);
    fixture.restart_server();
    assert_eq!(fixture.grade_exam("final"), graded);
    fixture.run_class_command("resit final ana");
    fixture
        .run_ssh("ana", "exam final", "diagnose simple\n")
        .expect_success();
    assert_eq!(fixture.grade_exam("final")["mark"], 0.0);

    fixture
        .sandbox
        .write_file("class/exams/autumn.toml", EXAM_SOURCE);
    fixture.run_class_command("open autumn");
    let copy = fixture
        .run_ssh("ana", "exam autumn", PRACTICE_SCRIPT)
        .expect_success();
    assert_eq!(count_confirmations(&copy), 4);
    assert_eq!(fixture.grade_exam("autumn")["mark"], graded["mark"]);
}

#[test]
fn unreleased_exam_reserves_its_patient_from_mocks_practice_and_other_results() {
    let fixture = ClassFixture::new();
    let private = fixture.sandbox.read_file("class/exams/private.toml");
    fixture.sandbox.write_file(
        "class/scenarios/copy.toml",
        private.replace("Secret lump", "Copy"),
    );
    fixture.open_mock(&format!("mock = true\n{EXAM_SOURCE}"));
    fixture
        .sandbox
        .write_file("class/exams/early.toml", EXAM_SOURCE);
    fixture.run_class_command("open early");
    fixture
        .run_ssh("ana", "exam early", PRACTICE_SCRIPT)
        .expect_success();
    fixture.run_class_command("release early");

    assert_contains(
        &fixture
            .run_ssh("ana", "exam quiz", PRACTICE_SCRIPT)
            .expect_failure(),
        "not open",
    );
    assert_contains(
        &fixture
            .run_ssh("ana", "play copy --patient a", "")
            .expect_failure(),
        "not available",
    );
    assert!(
        !fixture
            .run_ssh("ana", "exam early", "")
            .expect_success()
            .contains("Your mark")
    );
    fixture.run_ssh("ana", "replay 1", "").expect_failure();
    let watched = fixture.run_class_command("watch");
    assert_contains(
        &watched,
        "the mock `quiz` is hidden until `spring` is released",
    );
    assert_contains(&watched, "the results of `early` are withheld");
    // An error in the exam file does not cancel the reservation.
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", "[[case]] broken");
    fixture
        .run_ssh("ana", "exam quiz", PRACTICE_SCRIPT)
        .expect_failure();
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", EXAM_SOURCE);

    fixture.run_class_command("release spring");
    assert_contains(
        &fixture.run_ssh("ana", "exam early", "").expect_success(),
        "Your mark",
    );
    assert_contains(
        &fixture
            .run_ssh("ana", "exam quiz", PRACTICE_SCRIPT)
            .expect_success(),
        "Your mark",
    );
    fixture
        .run_ssh("ana", "play copy --patient a", PRACTICE_SCRIPT)
        .expect_success();
}

#[test]
fn resit_after_release_replaces_listed_patient() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    assert_contains(
        &fixture
            .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
            .expect_success(),
        "painless",
    );
    fixture.run_class_command("release spring");
    fixture.run_class_command("resit spring ana");
    let resit = fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    assert_eq!(count_confirmations(&resit), 4);
    assert!(!resit.contains("painless"), "{resit}");
}

#[test]
fn exam_without_opens_is_hidden_until_opened_with_check_warnings() {
    let fixture = ClassFixture::new();
    let definition =
        format!("closes = 2999-01-01T09:00:00Z\nextra_minutes = {{ anna = 5 }}\n{EXAM_SOURCE}");
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", definition);
    assert!(
        !fixture
            .run_ssh("ana", "list", "")
            .expect_success()
            .contains("spring")
    );
    assert_contains(
        &fixture.run_ssh("ana", "exam spring", "").expect_failure(),
        "not open",
    );

    let opened = fixture.sandbox.run(&["class", "open", "class", "spring"]);
    let checked = fixture
        .sandbox
        .run(&["exam", "check", "class/exams/spring.toml"])
        .expect_success();
    assert_contains(&checked, "warning: `anna` has extra time");
    for warning in checked.lines().filter(|line| line.starts_with("warning")) {
        assert_contains(&opened.stderr, warning);
    }
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
}

#[test]
fn release_keeps_replay_numbers() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "play neck", "test age\n")
        .expect_success();
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    fixture
        .run_ssh(
            "ana",
            "play goitre",
            "test tpo\nbelief 1:1:1\ndiagnose simple\n",
        )
        .expect_success();
    fixture.run_class_command("release spring");
    fixture
        .run_ssh("ana", "play neck --new", PRACTICE_SCRIPT)
        .expect_success();
    fixture
        .run_ssh("ana", "resume", "belief 1:1:1\n")
        .expect_success();
    let listed = fixture.run_ssh("ana", "replay", "").expect_success();
    let exam_row = listed.lines().find(|row| row.contains("Spring exam"));
    assert_eq!(
        exam_row.unwrap().split_whitespace().next(),
        Some("3"),
        "{listed}"
    );
}
