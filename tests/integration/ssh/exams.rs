//! Exams, and the teacher's actions on them.

use serde_json::Value;

use super::*;
use crate::support::assert_contains;

const SCRIPT_START: &str = "belief 60 30 10\ntest antibodies\n";
const SCRIPT_END: &str = "belief 10 85 5\ndiagnose hashimoto\n";

impl ClassFixture {
    pub(super) fn grade_candidates(&self) -> Vec<Value> {
        let grade = [
            "exam",
            "grade",
            "class/exams/spring.toml",
            "--logs",
            "class/logs",
            "--json",
        ];
        self.sandbox.run(&grade).expect_json()["candidates"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn get_student_status(&self, id: &str) -> Value {
        let all: Value = serde_json::from_str(&self.run_class_command("watch --json")).unwrap();
        let mut students = all["students"].as_array().unwrap().iter();
        students
            .find(|student| student["id"] == id)
            .unwrap()
            .clone()
    }
}

#[test]
fn exam_requires_open_and_hides_results_until_release() {
    let fixture = ClassFixture::new();
    assert_contains(
        &fixture
            .run_ssh("ana", "exam spring --plain", PRACTICE_SCRIPT)
            .expect_failure(),
        "not open",
    );
    fixture
        .run_ssh("ana", "play neck", PRACTICE_SCRIPT)
        .expect_success();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring --plain", SCRIPT_START)
        .expect_success();
    for command in [
        "play neck",
        "resume",
        "replay",
        "replay 1",
        "profile",
        "mock",
    ] {
        assert_contains(
            &fixture.run_ssh("ana", command, "").expect_failure(),
            "closed until it ends",
        );
    }
    fixture
        .run_ssh("ben", "play neck", PRACTICE_SCRIPT)
        .expect_success();
    let early = fixture
        .sandbox
        .run(&["class", "release", "class", "spring"]);
    assert_contains(&early.expect_failure(), "1 running attempt");

    // A started attempt does not depend on the exam's files.
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", "[[case]] broken");
    assert_eq!(
        count_confirmations(&fixture.run_ssh("ana", "", SCRIPT_END).expect_success()),
        2
    );
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", EXAM_SOURCE);
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_failure();
    assert_contains(
        &fixture.run_ssh("ana", "profile", "").expect_success(),
        "1 session",
    );
    fixture.run_ssh("ana", "replay 2", "").expect_failure();
    let mark = fixture.grade_candidates()[0]["mark"].as_f64().unwrap();
    let mark = format!("{mark:.2}");
    assert!(
        !fixture
            .run_ssh("ana", "exam spring", "")
            .expect_success()
            .contains(&mark)
    );

    fixture.run_class_command("release spring");
    assert_contains(
        &fixture.run_ssh("ana", "exam spring", "").expect_success(),
        &mark,
    );
    assert_contains(
        &fixture.run_ssh("ana", "replay 2", "").expect_success(),
        "Secret lump",
    );
    assert_contains(
        &fixture.run_ssh("ben", "exam spring", "").expect_failure(),
        "closed",
    );
    fixture.run_ssh("ben", "replay 2", "").expect_failure();
}

#[test]
fn practice_closes_when_attempt_starts_or_reopens() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    let mut practice = fixture.open_pipe("ana", "play neck");
    practice.wait_for("Prior");
    let mut exam = fixture.open_pipe("ana", "exam spring");
    exam.send(SCRIPT_START).wait_for("positive");
    assert_eq!(
        count_confirmations(&practice.send(PRACTICE_SCRIPT).wait_for_exit().stdout),
        0
    );
    // A rejected command does not affect the attempt.
    fixture.run_ssh("ana", "play neck", "").expect_failure();
    assert_eq!(fixture.get_student_status("ana")["connected"], true);

    fixture.run_class_command("close spring");
    assert_eq!(
        count_confirmations(&exam.send(SCRIPT_END).send_eof().wait_for_exit().stdout),
        2
    );
    let mut screen = fixture.open_terminal("ana", "play neck --new");
    screen.wait_for("Neck swelling");
    fixture.run_class_command("reopen spring 5 ana");
    screen.wait_for(" left | ");
    assert!(!screen.get_text().contains("Neck swelling"));
}

#[test]
fn teacher_actions_apply_immediately_and_are_recorded() {
    let fixture = ClassFixture::new();
    let mut ana = fixture.open_terminal("ana", "");
    ana.wait_for("Practise");
    fixture.run_class_command("open spring");
    ana.wait_for("Exam: Spring exam");
    // A menu reload keeps the selection, but a new login selects the exam.
    assert_contains(&ana.get_text(), "> Tutorial");
    let mut ana = fixture.open_terminal("ana", "");
    ana.wait_for("> Exam: Spring exam")
        .send("\r")
        .wait_for("press s");
    let mut ana = fixture.open_terminal("ana", "exam spring");
    ana.wait_for("press s").send("s").wait_for(" left | ");
    assert_eq!(fixture.get_student_status("ana")["place"], "exam spring");
    fixture.run_class_command("extend spring 60 ana");
    ana.wait_for("1:2");
    fixture.run_class_command("extend spring 60 --all");
    ana.wait_for("2:2");

    drop(ana);
    fixture.wait_for_console("ana disconnected (connection lost) in exam spring");
    wait_until(|| fixture.run_class_command("watch").contains("DISCONNECTED"));
    let seconds_left = fixture.get_student_status("ana")["attempt"]["seconds_left"]
        .as_u64()
        .unwrap();
    assert!((8_400..9_000).contains(&seconds_left), "{seconds_left}");
    fixture.open_terminal("ana", "").wait_for("2:2");

    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    fixture.run_class_command("resit spring ana");
    assert_eq!(
        count_confirmations(
            &fixture
                .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
                .expect_success()
        ),
        4
    );
    let history = fixture.run_class_command("history");
    for action in [
        "opened",
        "60 minutes for ana",
        "60 minutes for everyone",
        "resit",
    ] {
        assert_contains(&history, action);
    }
}

#[test]
fn destructive_actions_require_force() {
    let fixture = ClassFixture::new();
    let run_rejected = |verb, rest: &[&str]| {
        let words = [&["class", verb, "class", "spring"], rest].concat();
        fixture.sandbox.run(&words).expect_failure()
    };
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", SCRIPT_START)
        .expect_success();
    assert_contains(&run_rejected("resit", &["ANA"]), "running attempt of ana");
    fixture.run_class_command("resit spring ana --force");
    assert_contains(&run_rejected("release", &[]), "cancel the resit of ana");
    fixture
        .run_ssh("ana", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
    assert_contains(
        &fixture.run_ssh("ana", "replay", "").expect_success(),
        "no past sessions",
    );
    fixture.run_class_command("release spring");
    assert_contains(
        &fixture.run_ssh("ana", "replay", "").expect_success(),
        "Spring exam",
    );
    assert_contains(&run_rejected("open", &[]), "can see its answers");
    fixture.run_class_command("open spring --force");
    fixture
        .run_ssh("ben", "exam spring", PRACTICE_SCRIPT)
        .expect_success();
}

#[test]
fn watch_shows_server_and_exam_state() {
    let mut fixture = ClassFixture::new();
    assert_contains(
        &fixture.run_class_command("watch"),
        "spring is not open yet",
    );
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", SCRIPT_START)
        .expect_success();
    assert_contains(
        &fixture.run_class_command("watch"),
        "connected\nspring is open\n",
    );

    // A second server does not interpret the first one's last heartbeat as an outage.
    let first = fixture.server.take();
    fixture.restart_server();
    fixture.run_ssh("ana", "exam spring", "").expect_success();
    fixture.wait_for_console("ana connected");
    assert!(!fixture.sandbox.read_file("console").contains("outage"));
    drop(first);
    assert!(!fixture.run_class_command("watch").contains("not running"));
    fixture.server = None;
    assert_contains(
        &fixture.run_class_command("watch"),
        "`dxpath serve` is not running",
    );
}

/// Kills the server while every student is mid-attempt, some with an answer in flight.
fn assert_kill_preserves_answers(students: usize) {
    let ids: Vec<String> = (0..students).map(|number| format!("s{number}")).collect();
    let mut fixture = ClassFixture::from_roster(&format!("id,name\n{},x\n", ids.join(",x\n")));
    fixture.run_class_command("open spring");
    let script = "belief 60 30 10\ntest antibodies\nbelief 10 85 5\ntest age\nbelief 5 90 5\n\
                  test consistency\nbelief 2 96 2\ndiagnose hashimoto\n";
    let lines: Vec<&str> = script.split_inclusive('\n').collect();
    let mut clients: Vec<RemoteSession> = ids
        .iter()
        .map(|id| fixture.open_pipe(id, "exam spring"))
        .collect();
    for (number, student) in clients.iter_mut().enumerate() {
        let answers = 1 + number % 4;
        student.send(&lines[..answers].concat());
        student.wait_until(|shown| count_confirmations(shown) == answers);
    }
    for (number, student) in clients.iter_mut().enumerate() {
        student.send(&lines[1 + number % 4..7].concat());
    }
    fixture.restart_server();

    fixture.wait_for_console("dxpath class outage");
    let console = fixture.sandbox.read_file("console");
    let hint = console
        .lines()
        .find_map(|line| line.trim().strip_prefix("dxpath "));
    let outage_output = fixture
        .sandbox
        .run(&hint.unwrap().split(' ').collect::<Vec<_>>());
    assert_contains(&outage_output.expect_success(), "gave back");

    let class_status: Value =
        serde_json::from_str(&fixture.run_class_command("watch --json")).unwrap();
    for (student, student_status) in clients
        .iter_mut()
        .zip(class_status["students"].as_array().unwrap())
    {
        let (id, saved) = (
            student_status["id"].as_str().unwrap(),
            student_status["attempt"]["answers"].as_u64(),
        );
        let (confirmed, saved) = (
            count_confirmations(&student.wait_for_exit().stdout),
            saved.unwrap() as usize,
        );
        assert!(
            saved >= confirmed,
            "{id}: {saved} answers saved, but {confirmed} confirmed"
        );
        let rest = fixture
            .run_ssh(id, "exam spring", &lines[saved..].concat())
            .expect_success();
        assert_eq!(saved + count_confirmations(&rest), lines.len());
    }
    // The same answers to the same patient, each counted once, earn the same mark.
    let grades = fixture.grade_candidates();
    assert_eq!(grades.len(), students);
    assert!(grades[0]["mark"].as_f64().unwrap() > 0.0);
    assert!(
        grades
            .iter()
            .all(|graded| graded["mark"] == grades[0]["mark"])
    );
}

#[test]
fn server_kill_preserves_confirmed_answers() {
    assert_kill_preserves_answers(12);
}

#[test]
#[ignore = "needs a release build"]
fn server_kill_preserves_confirmed_answers_with_300_students() {
    rlimit::increase_nofile_limit(4_096).unwrap();
    assert_kill_preserves_answers(300);
}
