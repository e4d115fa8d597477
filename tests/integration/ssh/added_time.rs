//! Extensions and outages.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::support::assert_contains;

fn run_class_command(fixture: &ClassFixture, verb: &str, arguments: &[&str]) -> ProcessOutput {
    fixture
        .sandbox
        .run(&[&["class", verb, "class", "spring"], arguments].concat())
}

#[test]
fn added_time_without_effect_is_rejected() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", "test age\n")
        .expect_success();
    let from = Timestamp::now().to_string();
    fixture.run_class_command("close spring");
    let history = fixture.run_class_command("history");
    for (verb, arguments) in [("extend", ["5", "--all"]), ("outage", ["--from", &from])] {
        assert_contains(
            &run_class_command(&fixture, verb, &arguments).expect_failure(),
            "it was closed",
        );
    }
    assert_eq!(fixture.run_class_command("history"), history);

    fixture.run_class_command("open spring");
    fixture.run_class_command("extend spring 5 --all");
    fixture.sandbox.write_file(
        "class/exams/spring.toml",
        EXAM_SOURCE.replace("minutes = 30", ""),
    );
    assert_contains(
        &run_class_command(&fixture, "extend", &["5", "ben"]).expect_failure(),
        "no time limit",
    );
}

#[test]
fn overlapping_outages_are_credited_once() {
    let fixture = ClassFixture::new();
    let definition = format!("closes = 2999-01-01T09:00:00Z\n{EXAM_SOURCE}");
    fixture
        .sandbox
        .write_file("class/exams/spring.toml", definition);
    fixture.run_class_command("open spring");
    let now = Timestamp::now();
    let record_outage = |minutes_ago: [i64; 2]| {
        let [from, to] = minutes_ago.map(|minutes| {
            now.checked_sub(SignedDuration::from_mins(minutes))
                .unwrap()
                .to_string()
        });
        run_class_command(&fixture, "outage", &["--from", &from, "--to", &to])
    };
    record_outage([30, 20]).expect_success();
    assert_contains(
        &record_outage([30, 20]).expect_failure(),
        "already given back",
    );
    assert_contains(&fixture.run_class_command("watch"), "2999 09:10");
    record_outage([35, 18]).expect_success();
    assert_contains(&fixture.run_class_command("watch"), "2999 09:17");
}

#[cfg(unix)]
#[test]
fn frozen_server_is_reported_and_outage_is_suggested() {
    let fixture = ClassFixture::new();
    fixture.run_class_command("open spring");
    fixture
        .run_ssh("ana", "exam spring", "test age\n")
        .expect_success();
    let send_signal = |name: &str| {
        let command = format!("kill -{name} {}", fixture.server().process.id());
        assert!(
            fixture
                .sandbox
                .build_shell_command(&command)
                .status()
                .unwrap()
                .success()
        );
    };
    send_signal("STOP");
    wait_until(|| {
        fixture
            .run_class_command("watch")
            .contains("has not responded")
    });
    assert_contains(
        &fixture.run_class_command("watch --json").replace(' ', ""),
        "\"serving\":false",
    );
    send_signal("CONT");

    fixture.wait_for_console("dxpath class outage");
    let watched = fixture.run_class_command("watch");
    let command = watched.lines().find_map(|line| line.split_once("run: "));
    let status = fixture
        .sandbox
        .build_shell_command(command.unwrap().1)
        .output()
        .unwrap()
        .status;
    assert!(status.success());
    assert!(!fixture.run_class_command("watch").contains("FAULT"));
}
