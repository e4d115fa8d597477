//! Practice, in line mode and on the full screen.

use super::*;
use crate::support::assert_contains;
use crate::support::pty::{DOWN, ENTER, RIGHT};

#[test]
fn piped_practice_is_logged_and_reported() {
    let fixture = ClassFixture::new();
    assert_contains(
        &fixture.server().banner,
        &format!("ssh -p {} ID@127.0.0.1", fixture.server().port),
    );
    fixture.wait_for_console("--listen 0.0.0.0");
    let played = fixture
        .run_ssh("ana", "play neck --plain --patient a", PRACTICE_SCRIPT)
        .expect_success();
    assert_eq!(count_confirmations(&played), 4);
    assert!(!played.contains(['\x1b', '\r']));

    assert_contains(
        &fixture.run_ssh("ana", "replay", "").expect_success(),
        "Neck swelling",
    );
    assert_contains(
        &fixture.run_ssh("ana", "replay 1", "").expect_success(),
        "antibodies",
    );
    assert_contains(
        &fixture.run_ssh("ana", "profile", "").expect_success(),
        "1 session",
    );
    assert_contains(
        &fixture.run_ssh("ben", "replay 1", "").expect_failure(),
        "no such session",
    );
    for directory in ["class", "class/logs"] {
        let finished = fixture.sandbox.run(&["report", directory, "--json"]);
        assert!(!finished.stderr.contains("skipped"), "{}", finished.stderr);
        assert_eq!(finished.expect_json()["subjects"][0]["subject"], "ana");
    }
}

#[test]
fn line_mode_echoes_and_edits_on_terminal() {
    let fixture = ClassFixture::new();
    let mut ana = fixture.open_terminal("ana", "play neck --plain --patient a");
    ana.wait_for("Prior")
        .send("test agx\x7fe")
        .wait_for("test age");
    ana.send("\r").wait_for("55 years").send("\x04");
    assert_eq!(
        count_confirmations(&ana.wait_for_exit().expect_success()),
        1
    );
}

#[test]
fn tui_follows_client_terminal_size_and_type() {
    let fixture = ClassFixture::new();
    let mut ana = fixture.open_terminal("ana", "");
    ana.wait_for("Ana Silva (ana)")
        .resize(40, 10)
        .wait_for("too small: 40x10");
    let is_widest = |shown: &str| shown.lines().any(|line| line.len() > 480);
    ana.resize(u32::MAX, u32::MAX).wait_until(is_widest);
    assert!(ana.get_text().lines().all(|line| line.len() <= 500));
    ana.resize(80, 24).wait_until(|shown| {
        shown
            .lines()
            .nth(23)
            .is_some_and(|line| line.contains("help"))
    });

    let shown = ana.get_text();
    let (row, line) = (1..)
        .zip(shown.lines())
        .find(|(_, line)| line.contains("Quit"))
        .unwrap();
    let click = format!("\x1b[<0;{};{row}M", line.find("Quit").unwrap() + 1);
    ana.send(&click)
        .send(&click)
        .wait_for_exit()
        .expect_success();
    assert!(!ana.emulator.unwrap().screen().alternate_screen());

    let is_coloured = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("38;5;");
    assert!(is_coloured(&ana.stdout));
    let mut ben = RemoteSession::open(fixture.log_in("ben"), Some("vt100"), "");
    assert!(!is_coloured(&ben.wait_for("help").stdout));
}

#[test]
fn buffered_keys_are_processed_once() {
    let fixture = ClassFixture::new();
    let mut ana = fixture.open_terminal("ana", "play neck --patient a");
    ana.send(&[ENTER, DOWN, ENTER, RIGHT, ENTER, "\x03"].concat())
        .wait_for_exit()
        .expect_success();
    let transcript = fixture.run_ssh("ana", "replay 1", "").expect_success();
    assert_contains(&transcript, "Step 1");
    assert!(!transcript.contains("Step 2"), "{transcript}");
}

#[test]
fn new_login_resumes_same_step_after_takeover_or_crash() {
    let mut fixture = ClassFixture::new();
    let mut first_session = fixture.open_pipe("ana", "play neck --plain --patient a");
    first_session
        .send("test age\nbelief 5")
        .wait_for("55 years");

    let mut second = fixture.open_terminal("ana", "");
    second.wait_for("55 years");
    assert_contains(
        &first_session.wait_for_exit().expect_failure(),
        "logged in again elsewhere",
    );
    assert_contains(&fixture.run_class_command("watch"), "neck, step 1");

    let fingerprint =
        |fixture: &ClassFixture| fixture.server().banner.lines().nth(1).unwrap().to_owned();
    let before = fingerprint(&fixture);
    fixture.restart_server();
    assert_contains(&before, "SHA256:");
    assert_eq!(fingerprint(&fixture), before);
    let again = fixture.run_ssh("ana", "play neck --plain --patient a", "belief 30 50 20\n");
    assert_eq!(count_confirmations(&again.expect_success()), 1);

    // The session was quit explicitly, so the same command starts a new one.
    let fresh = fixture.run_ssh("ana", "play neck --plain --patient a", "test age\n");
    assert_eq!(count_confirmations(&fresh.expect_success()), 1);
    assert_contains(
        &fixture.sandbox.read_file("class/connections.log"),
        "ana disconnected (taken over",
    );
}

#[test]
fn catalogue_reloads_changed_files_and_skips_invalid() {
    let fixture = ClassFixture::new();
    let neck = fixture.sandbox.read_file("class/scenarios/neck.toml");
    let mut playing = fixture.open_pipe("ben", "play neck --plain --patient a");
    playing.wait_for("Prior");
    fixture.sandbox.write_file(
        "class/scenarios/two words.toml",
        neck.replace("Neck swelling", "Second"),
    );
    fixture
        .sandbox
        .write_file("class/scenarios/neck.toml", "title = ");
    fixture.sandbox.write_file(
        "class/exams/bad.toml",
        "[[case]]\nscenario = \"late.toml\"\n",
    );
    assert_contains(
        &fixture
            .run_ssh("ana", "play 'two words'", "")
            .expect_success(),
        "Second",
    );
    fixture.run_ssh("ana", "play neck", "").expect_failure();
    fixture.wait_for_console("neck.toml is broken");
    fixture.wait_for_console("bad.toml is broken");
    assert_contains(&fixture.run_class_command("watch"), "neck.toml is broken");
    assert_eq!(
        count_confirmations(
            &playing
                .send(PRACTICE_SCRIPT)
                .wait_for_exit()
                .expect_success()
        ),
        4
    );

    fixture.sandbox.write_file(
        "class/scenarios/neck.toml",
        neck.replace("Neck swelling", "Mended"),
    );
    assert_contains(
        &fixture.run_ssh("ana", "play neck", "").expect_success(),
        "Mended",
    );
    assert!(
        !fixture
            .sandbox
            .read_file("console")
            .contains("private.toml")
    );
}

#[test]
fn special_character_ids_get_distinct_safe_directories() {
    let ids = [
        "../up", "a/b", "a_b", "..", "Mary Ann", "CON", "李雷", "o@x.edu",
    ];
    let fixture = ClassFixture::from_roster(&format!("id,name\n{},x\n", ids.join(",x\n")));
    for id in ids {
        fixture
            .run_ssh(id, "play neck --patient a", PRACTICE_SCRIPT)
            .expect_success();
        assert_eq!(
            fixture
                .run_ssh(id, "replay", "")
                .expect_success()
                .lines()
                .count(),
            2
        );
    }
    let directories = std::fs::read_dir(fixture.sandbox.path("class/logs/practice"));
    assert_eq!(directories.unwrap().count(), ids.len());
    let uppercase_login =
        fixture.try_log_in("MARY ANN", &fixture.codes["Mary Ann"], DEFAULT_WINDOW_BYTES);
    RemoteSession::open(uppercase_login.unwrap(), None, "replay 1").wait_for("Subject: Mary Ann");
}

#[test]
fn split_escape_sequence_is_one_key_in_tui_and_line_mode() {
    let send_split_arrow = |remote: &mut RemoteSession| {
        remote.send("\x1b");
        std::thread::sleep(Duration::from_millis(300));
        remote.send("[D");
    };
    let fixture = ClassFixture::new();
    let mut screen = fixture.open_terminal("ana", "play neck --patient a");
    screen.wait_for("Before any test").send("\r\r25 70 5");
    send_split_arrow(screen.wait_for("25 70 5"));
    screen.send("0").wait_for("25 70 05");

    let mut lines = fixture.open_terminal("ben", "play neck --plain");
    send_split_arrow(lines.wait_for("Unused tests").send("belief 25 70"));
    lines
        .send(" 5\r")
        .wait_for("saved: belief Simple goitre 25%");
}

#[test]
fn advice_and_review_arrive_without_further_keys() {
    let mut fixture = ClassFixture::new();
    let scenario = std::fs::read(get_project_path("tests/fixtures/embolism.toml")).unwrap();
    fixture
        .sandbox
        .write_file("class/scenarios/clot.toml", scenario);
    fixture.restart_server();
    let mut ana = fixture.open_terminal("ana", "play clot --patient after-surgery");
    ana.wait_for("treat 91%")
        .send(ENTER)
        .wait_for("too harmful");
    ana.send("a").wait_for("What will you do?");
    ana.send(ENTER).wait_for("Your moves");
}
