//! The full screen, through the real binary in a pseudo-terminal.

use std::process::Command;

use crate::support::pty::{DOWN, ENTER, PtySession, RIGHT};
use crate::support::{Sandbox, assert_contains, get_project_path};

const SCRIPT: &str = "test antibodies\nbelief 25 70 5\ndiagnose hashimoto\n";

fn build_play_command(sandbox: &Sandbox) -> Command {
    let neck = get_project_path("tests/fixtures/neck.toml");
    sandbox.build_command(&["play", &neck, "--patient", "a", "--log", "a.jsonl"])
}

fn record_session(sandbox: &Sandbox) {
    let neck = get_project_path("tests/fixtures/neck.toml");
    let args = ["run", &neck, "-", "--patient", "a", "--log", "a.jsonl"];
    sandbox.run_with_input(&args, SCRIPT).expect_success();
}

#[track_caller]
fn assert_restored(terminal: &PtySession) {
    let screen = terminal.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    #[cfg(unix)]
    assert!(terminal.is_echo_enabled());
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn buffered_keys_are_logged_once() {
    let sandbox = Sandbox::new();
    let mut terminal = PtySession::spawn(&build_play_command(&sandbox));
    terminal.wait_for("Before any test");
    terminal.send("\r\r\x1b[200~25 70 5\n\x1b[201~\r\rd\r\r");
    terminal.wait_for("Correct: the diagnosis is hashimoto");
    assert!(terminal.send("q").wait_for_exit().success());
    assert_restored(&terminal);
    let session = sandbox.run(&["replay", "a.jsonl", "--json"]).expect_json();
    assert_eq!(session["steps"].as_array().unwrap().len(), 1);
    assert_eq!(session["steps"][0]["after"][1], 0.7);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn first_launch_offers_tutorial() {
    let sandbox = Sandbox::new();
    let mut terminal = PtySession::spawn(&sandbox.build_command(&[]));
    terminal.wait_for("> Tutorial: start here").send(ENTER);
    terminal
        .wait_for("sore throat")
        .send("\r\r")
        .wait_for("swab: positive");
    // A click near the right-hand end of the line.
    terminal
        .send("\x1b[<0;25;14M\x1b[<0;25;14m\r")
        .wait_for("Spot on");
    terminal
        .resize(50, 10)
        .wait_for("too small")
        .resize(160, 50)
        .wait_for("Unused tests");
    assert!(terminal.send("\x03").wait_for_exit().success());
    assert_restored(&terminal);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn no_color_disables_colour_codes() {
    let sent = |no_colour: &str| {
        let sandbox = Sandbox::new();
        let mut terminal =
            PtySession::spawn(build_play_command(&sandbox).env("NO_COLOR", no_colour));
        terminal.wait_for("Before any test").send(ENTER).send(DOWN);
        terminal.wait_for("> consistency").send("q").wait_for_exit();
        String::from_utf8(std::mem::take(&mut terminal.received)).unwrap()
    };
    assert!(sent("").contains("38;5;"));
    let plain = sent("1");
    assert!(!plain.contains("38;5;") && plain.contains("\x1b[7m"));
}

#[cfg(unix)]
#[test]
fn sigterm_restores_terminal_and_sigkill_keeps_answers() {
    let sandbox = Sandbox::new();
    let mut terminal = PtySession::spawn(&build_play_command(&sandbox));
    terminal.wait_for("Before any test").send("\r\r25 70 5\r");
    terminal
        .wait_for("gap from Bayes")
        .send_signal("KILL")
        .wait_for_exit();

    let mut terminal = PtySession::spawn(&sandbox.build_command(&["resume", "a.jsonl"]));
    terminal
        .wait_for("antibodies: positive")
        .wait_for("Which test next?");
    assert!(!terminal.send_signal("TERM").wait_for_exit().success());
    assert_restored(&terminal);
}

/// No input makes the binary panic, so the test re-executes itself in the pseudo-terminal.
#[cfg(unix)]
#[test]
fn panic_restores_terminal_before_report() {
    use dxpath::app::LocalWorkspace;
    use dxpath::session::LogStore;
    use dxpath::ui::tui::{MenuEntry, PickerScreen, terminal};

    const INSIDE: &str = "DXPATH_TEST_INSIDE_TERMINAL";
    if std::env::var_os(INSIDE).is_some() {
        let entry = MenuEntry::new("Break", "", |_| panic!("intentional test panic"));
        let picker = PickerScreen::new("", "", vec![entry]);
        return terminal::run_screen(
            picker,
            LocalWorkspace(LogStore::for_current_user().unwrap()),
        )
        .unwrap();
    }
    let sandbox = Sandbox::new();
    let mut child_command = Command::new(std::env::current_exe().unwrap());
    child_command
        .args(["--nocapture", "panic_restores_terminal"])
        .envs([(INSIDE, "1"), ("RUST_BACKTRACE", "0")])
        .env("DXPATH_DATA", sandbox.path("data"));
    let mut terminal = PtySession::spawn(&child_command);
    terminal.wait_for("Break");
    assert!(terminal.screen().alternate_screen() && !terminal.is_echo_enabled());
    assert!(!terminal.send(ENTER).wait_for_exit().success());
    assert_restored(&terminal);
    assert_contains(&terminal.screen().contents(), "intentional test panic");
}

/// The shell ignores SIGHUP and forwards no signal, so the process must detect the hangup itself.
#[cfg(target_os = "linux")]
#[test]
fn process_exits_on_terminal_hangup() {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    let sandbox = Sandbox::new();
    let mut shell = CommandBuilder::new("sh");
    shell.args([
        "-c",
        "trap '' HUP; timeout --foreground -s KILL 60 \"$0\"; exit $?",
        crate::support::BINARY,
    ]);
    shell.env("DXPATH_DATA", sandbox.path("data"));
    shell.env("TERM", "xterm");
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut child = pair.slave.spawn_command(shell).unwrap();
    pair.master
        .try_clone_reader()
        .unwrap()
        .read_exact(&mut [0; 200])
        .unwrap();
    drop(pair);
    const KILLED: u32 = 128 + 9;
    assert_ne!(child.wait().unwrap().exit_code(), KILLED);
}

#[test]
#[cfg_attr(windows, ignore = "needs a Unix pseudo-terminal")]
fn replay_steps_and_forks() {
    let sandbox = Sandbox::new();
    record_session(&sandbox);
    let original = sandbox.read_file("a.jsonl");
    let mut terminal = PtySession::spawn(&sandbox.build_command(&["replay", "a.jsonl"]));
    terminal
        .wait_for("move 0 of 3")
        .send(RIGHT)
        .wait_for("It was the best test");
    terminal.send("t10 87 3\r").wait_for("Spot on").send("q");
    terminal
        .wait_for("move 1 of 3")
        .send("+++ ")
        .wait_for("Correct");
    assert!(terminal.send("q").wait_for_exit().success());
    assert_eq!(sandbox.read_file("a.jsonl"), original);
}

#[test]
#[ignore = "needs asciinema"]
fn asciinema_plays_asciicast() {
    let sandbox = Sandbox::new();
    record_session(&sandbox);
    sandbox
        .run(&["replay", "a.jsonl", "--cast", "a.cast"])
        .expect_success();
    let mut player = Command::new("asciinema");
    player
        .args(["play", "--speed", "20"])
        .arg(sandbox.path("a.cast"));
    let mut terminal = PtySession::spawn(player.env("HOME", sandbox.path("")));
    terminal
        .resize(100, 32)
        .wait_for("Correct: the diagnosis is hashimoto");
    assert!(terminal.wait_for_exit().success());
}

#[test]
fn menu_without_terminal_prints_help() {
    assert_contains(&Sandbox::new().run(&[]).expect_success(), "play");
}

#[cfg(unix)]
#[test]
fn split_escape_sequence_is_one_key_and_lone_escape_resets() {
    let sandbox = Sandbox::new();
    let mut terminal = PtySession::spawn(&build_play_command(&sandbox));
    terminal.wait_for("Before any test").send("\r\r");
    // Each left arrow moves the caret, so the missing digit is typed in the first number.
    terminal.send("2 70 5").wait_for("2 70 5");
    for (first, second, gap_ms) in [
        ("\x1b", "[D", 5),
        ("\x1b", "[D", 80),
        ("\x1b", "[D", 300),
        ("\x1b", "OD", 80),
        ("\x1b[", "D", 300),
    ] {
        terminal.send(first);
        std::thread::sleep(std::time::Duration::from_millis(gap_ms));
        terminal.send(second);
    }
    terminal.send("5").wait_for("25 70 5");
    terminal.send("\x1b").wait_for("arrows move");
    assert!(!terminal.screen().contents().contains("25 70 5"));
}
