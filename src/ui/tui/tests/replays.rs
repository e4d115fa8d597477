//! Replays, the list of past sessions, and casts.

use super::*;
use crate::app::LocalWorkspace;
use crate::ui::tui::{ReplayScreen, write_asciicast};

/// Two steps and a diagnosis, with 600 seconds of thinking time for the first answer.
pub(super) fn sample_recording() -> Recording {
    let mut play = neck_harness();
    play.send_keys("<enter>")
        .advance_seconds(3)
        .send_keys("<down><enter>")
        .advance_seconds(600);
    play.send_keys("45 45 10<enter><enter><enter>10 85 5<enter>d<enter>");
    read_latest_log(&play)
}

fn replay_harness() -> Harness {
    Harness::new(|_| ReplayScreen::new(sample_recording(), Vec::new()))
}

#[test]
fn replay_step_shows_time_ranking_and_bayes_update() {
    let mut replay = replay_harness();
    assert_snapshot!("ranking", replay.send_keys("<right><right>").render_text());
    assert_snapshot!("step", replay.send_keys("<right>").render_text());
    replay
        .send_keys("<end>")
        .assert_shows("Correct")
        .send_keys("<home>")
        .assert_shows("move 0 of 6");
}

#[test]
fn playback_keeps_timing_and_caps_pauses() {
    let mut replay = replay_harness();
    replay
        .send_keys("<right> ")
        .advance_seconds(2)
        .assert_shows("move 1 of")
        .advance_seconds(1)
        .assert_shows("move 2 of");
    replay
        .advance_seconds(5)
        .assert_shows("move 3 of")
        .send_keys("+++")
        .advance_seconds(1)
        .assert_shows("move 6 of 6 | replay x8");
    assert_eq!(replay.app.next_refresh_time(replay.now), None);
}

#[test]
fn history_supports_fork_and_overlay() {
    let mut menu = Harness::new(|context| {
        let case = create_case(
            Scenario::compile("neck", NECK_SCENARIO).unwrap(),
            Mode::Practice,
        );
        let mut controller = context.workspace.start_session(case, context.now).unwrap();
        let original = sample_recording().commands.into_iter();
        original.for_each(|made| {
            controller
                .submit_command(made.command, context.now)
                .unwrap()
        });
        MenuScreen::default()
    });
    let (path, before) = (
        menu.store.list_logs().remove(0),
        read_latest_log(&menu).commands.len(),
    );
    menu.advance_seconds(60)
        .send_keys("<down><down><enter><enter><right><right>t");
    menu.send_keys("10 30 60<enter>qq")
        .assert_shows("unfinished");
    assert_eq!(
        menu.store.read_recording(&path).unwrap().commands.len(),
        before
    );
    // The times are in the machine's own zone.
    let listed = menu
        .render_text()
        .lines()
        .map(|line| line.get(21..).unwrap_or(""))
        .collect::<Vec<_>>()
        .join("\n");
    assert_snapshot!("past_sessions", listed.trim_end());
    assert_snapshot!("overlay", menu.send_keys("o<end>").render_text());
}

#[test]
fn unfinished_blind_session_cannot_be_replayed() {
    let mut menu = Harness::new(|_| MenuScreen::default());
    menu.send_keys("<down><down><enter><enter><enter>qq<home><down><down><down><enter><enter>");
    menu.assert_shows("shows nothing until it is finished")
        .send_keys("r")
        .assert_shows("blind | saved");
}

#[test]
fn asciicast_plays_to_debrief() {
    let mut cast = Vec::new();
    write_asciicast(
        &mut cast,
        sample_recording(),
        Vec::new(),
        LocalWorkspace(neck_harness().store),
    )
    .unwrap();
    let cast = String::from_utf8(cast).unwrap();
    let (mut terminal, mut end) = (create_emulator(31, 100), 0.0);
    for line in cast.lines().skip(1) {
        let (time, _, output): (f64, String, String) = serde_json::from_str(line).unwrap();
        assert!(time >= end);
        end = time;
        terminal.process(output.as_bytes());
    }
    assert!(
        terminal
            .screen()
            .contents()
            .contains("Correct: the diagnosis is hashimoto")
    );
    assert!((10.0..30.0).contains(&end), "{end}");
}

/// One step among twelve diagnoses.
pub(super) fn many_diagnosis_replay() -> Harness {
    let mut play = play_harness(&twelve_diagnosis_scenario(), Mode::Practice);
    play.send_keys("<enter><enter><right><enter>");
    Harness::new(|_| ReplayScreen::new(read_latest_log(&play), Vec::new()))
}

#[test]
fn chosen_corners_persist_across_frames() {
    let mut replay = many_diagnosis_replay();
    replay.send_keys("c<down><down><left><down><right>");
    assert_snapshot!("corners", replay.render_text());
    replay.send_keys("<enter><right>").assert_hides("Which two");
    let is_base = |line: &str| line.trim_start().starts_with("Croup") && line.contains("Emphysema");
    assert!(
        replay.render_text().lines().any(is_base),
        "{}",
        replay.render_text()
    );
}
