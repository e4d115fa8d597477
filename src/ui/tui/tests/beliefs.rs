//! Tests of belief input.

use super::*;

#[track_caller]
fn assert_initial_belief(play: &Harness, expected: &[f64]) {
    let recording = read_latest_log(play);
    let stated = recording
        .first_session()
        .first_initial_belief()
        .expect("nothing was stated");
    let is_close = stated
        .iter()
        .zip(expected)
        .all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(is_close, "{stated:?} is not {expected:?}");
}

#[test]
fn all_input_methods_give_same_belief() {
    for keys in [
        "50 40 10",
        "0,5; 0,4; 0,1",
        "5:4:1",
        "hashimoto=40, Simple goitre=50",
        "ha<tab>40 si<tab>50",
        "<right><right>",
        "<tab>50 40",
        "50 40<enter>y",
    ] {
        let mut play = neck_harness();
        play.send_keys(keys).send_keys("<enter>");
        assert_initial_belief(&play, &[0.5, 0.4, 0.1]);
    }
}

#[test]
fn paste_does_not_submit() {
    let mut play = neck_harness();
    play.send_event(Event::Paste("50\n40\n10\n".into()))
        .assert_shows("> 50 40 10");
    assert!(read_latest_log(&play).commands.is_empty());
}

#[test]
fn click_moves_cursor_and_avoids_zero() {
    let mut play = neck_harness();
    let screen = play.send_click(20, 12).render_text();
    assert_eq!(screen.lines().nth(12).unwrap().find('@'), Some(20));
    play.send_click(1, 19).send_keys("<enter>");
    assert_initial_belief(&play, &[0.98, 0.01, 0.01]);
}

#[test]
fn typed_zero_requires_confirmation() {
    let mut play = neck_harness();
    assert_snapshot!(
        "zero",
        play.send_keys("60 40 0<enter><enter>").render_text()
    );
    assert_initial_belief(play.send_keys("s"), &[0.597, 0.398, 0.005]);
    assert_initial_belief(
        neck_harness().send_keys("60 40 0<enter>i"),
        &[0.6, 0.4, 0.0],
    );
}

#[test]
fn wrong_sum_is_normalized_and_invalid_input_rejected() {
    let mut play = neck_harness();
    assert_snapshot!("scaled", play.send_keys("40 30 10<enter>").render_text());
    assert_initial_belief(play.send_keys("y"), &[0.5, 0.375, 0.125]);
    assert_snapshot!(
        "refusal",
        neck_harness().send_keys("40 3o 30<enter>").render_text()
    );
}

#[test]
fn repeated_enter_does_not_submit_unchanged_belief() {
    let mut play = neck_harness();
    play.send_keys(&"<enter>".repeat(9))
        .assert_shows("Your belief has not moved");
    assert!(read_latest_log(&play).first_session().steps().is_empty());
}

#[test]
fn long_list_supports_name_search() {
    let mut play = play_harness(&twelve_diagnosis_scenario(), Mode::Practice);
    play.send_keys("30tuberc<tab>20<enter>");
    assert_initial_belief(&play, &[&[0.3], [0.05; 10].as_slice(), &[0.2]].concat());
}

#[test]
fn exclude_impossible_diagnoses_needs_no_confirmation() {
    let text = scenario_with_diagnoses(&["A", "B", "C", "D"])
        + "[[test]]\nid = \"rare\"\npositive = { d0 = 0, d1 = 0.5, d2 = 0.5, d3 = 0 }\n\
           [[patient]]\nid = \"a\"\ndiagnosis = \"d1\"\nresults = { rare = \"positive\" }";
    let mut play = play_harness(&text, Mode::Practice);
    play.send_keys("<enter>/rare<enter>")
        .assert_shows("never seen in 2");
    play.send_keys("x<enter>").assert_shows("Spot on");
}

#[test]
fn one_point_moves_need_no_shift_key() {
    use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
    let keys = [
        ("<", KeyCode::Left),
        (">", KeyCode::Right),
        ("+", KeyCode::Up),
        ("-", KeyCode::Down),
    ];
    for (typed, arrow) in keys {
        let shifted = Event::Key(KeyEvent::new(arrow, KeyModifiers::SHIFT));
        let expected = neck_harness().send_event(shifted).render_text();
        assert_ne!(neck_harness().render_text(), expected);
        assert_eq!(
            neck_harness().send_keys(typed).render_text(),
            expected,
            "{typed}"
        );
    }
}

#[test]
fn pending_escape_is_previewed_without_state_change() {
    let get_body = |screen: String| screen.lines().take(23).collect::<Vec<_>>().join("\n");
    for keys in [
        "<enter><enter>25 70 5",
        "?",
        "<enter>d",
        "<enter><enter>25 70 5<enter>",
    ] {
        let mut play = neck_harness();
        let before = play.send_keys(keys).render_text();
        play.app.is_escape_pending = true;
        let preview = play.render_text();
        play.app.is_escape_pending = false;
        assert_eq!(play.render_text(), before, "{keys}");
        assert_ne!(preview, before, "{keys}");
        assert_eq!(
            get_body(preview),
            get_body(play.send_keys("<esc>").render_text()),
            "{keys}"
        );
    }
}
