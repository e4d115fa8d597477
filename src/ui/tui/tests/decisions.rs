//! Tests of scenarios with actions: advice, regions, the choice of action and the review.

use super::*;
use crate::ui::tui::ReplayScreen;
use crate::ui::tui::event_loop::DiffRenderer;

const EMBOLISM_SCENARIO: &str = include_str!("../../../../tests/fixtures/embolism.toml");

/// The neck scenario, with three actions and a harm for each test.
fn build_neck_with_actions() -> String {
    NECK_SCENARIO.replace("[[test]]\n", "[[test]]\nharm = 1.5\n")
        + "[[action]]\nid = \"observe\"\nloss = { simple = 0, hashimoto = 20, carcinoma = 60 }\n\
           [[action]]\nid = \"thyroxine\"\nloss = { simple = 10, hashimoto = 0, carcinoma = 60 }\n\
           [[action]]\nid = \"surgery\"\nloss = { simple = 30, hashimoto = 30, carcinoma = 0 }\n"
}

/// Seven diagnoses, each with its own action and test.
fn build_many_actions() -> String {
    let names = [
        "Asthma",
        "Bronchitis",
        "Croup",
        "Emphysema",
        "Fibrosis",
        "Influenza",
        "Pleurisy",
    ];
    let format_action = |(action, name): (usize, &&str)| {
        let losses = (0..names.len()).map(|d| format!("d{d} = {}", 20 * usize::from(d != action)));
        let losses = losses.collect::<Vec<_>>().join(", ");
        format!("[[action]]\nid = \"a{action}\"\nname = \"Treat {name}\"\nloss = {{ {losses} }}\n")
    };
    let actions: String = names.iter().enumerate().map(format_action).collect();
    scenario_with_diagnoses(&names).replace("[[test]]\n", "[[test]]\nharm = 1\n") + &actions
}

#[test]
fn line_case_matches_snapshots() {
    let mut play = play_harness(EMBOLISM_SCENARIO, Mode::Practice);
    assert_snapshot!("line_opening", play.render_text());
    assert_snapshot!("line_choosing", play.send_keys("<enter>").render_text());
    assert_snapshot!("line_log_odds_by_worth", play.send_keys("lo").render_text());
    assert_snapshot!(
        "line_feedback",
        play.send_keys("o<enter>40 60<enter>").render_text()
    );
    assert_snapshot!("line_acting", play.send_keys("a").render_text());
    assert_snapshot!("action_info", play.send_keys("i").render_text());
    assert_snapshot!(
        "line_debrief",
        play.send_keys("q<home><enter>").render_text()
    );
    assert_eq!(
        read_latest_log(&play).first_session().chosen_action(),
        Some(0)
    );
    assert_snapshot!(
        "line_debrief_large",
        play.send_event(Event::Resize(200, 60)).render_text()
    );
}

#[test]
fn triangle_regions_match_snapshots() {
    let mut play = play_harness(&build_neck_with_actions(), Mode::Practice);
    assert_snapshot!("triangle_choosing", play.send_keys("<enter>").render_text());
    assert_snapshot!(
        "triangle_after_test",
        play.send_keys("<enter>10 87 3<enter><enter>").render_text()
    );
    assert_snapshot!("triangle_log_odds", play.send_keys("l").render_text());
    assert_snapshot!("triangle_acting", play.send_keys("a").render_text());
    assert_snapshot!(
        "triangle_large",
        play.send_keys("<esc>l")
            .send_event(Event::Resize(200, 60))
            .render_text()
    );
}

#[test]
fn many_actions_match_snapshots() {
    let mut play = play_harness(&build_many_actions(), Mode::Practice);
    assert_snapshot!(
        "many_actions_choosing",
        play.send_keys("<enter>").render_text()
    );
    assert_snapshot!("many_actions_acting", play.send_keys("a").render_text());
}

#[test]
fn thresholds_match_pauker_and_kassirer() {
    let scenario = "title = \"One test\"\n\
        diagnosis = [{ id = \"ill\", prior = 0.2 }, { id = \"well\", prior = 0.8 }]\n\
        action = [{ id = \"wait\", loss = { ill = 30, well = 0 } }, { id = \"treat\", loss = { ill = 0, well = 10 } }]\n\
        test = [{ id = \"t\", harm = 1, target = \"ill\", sensitivity = 0.9, specificity = 0.9 }]";
    let mut play = play_harness(scenario, Mode::Practice);
    // (0.1 * 10 + 1) / (0.1 * 10 + 0.9 * 30), and (0.9 * 10 - 1) / (0.9 * 10 + 0.1 * 30).
    play.assert_shows("test 7%").assert_shows("treat 67%");
    // With no test left, they meet at 10 / (10 + 30).
    play.send_keys("<enter><enter>50 50<enter>")
        .assert_shows("treat 25%")
        .assert_hides("test 7%");
}

#[test]
fn exam_and_blind_mode_show_losses_but_no_advice() {
    for (mode, name) in [(Mode::Exam, "exam"), (Mode::Blind, "blind")] {
        let mut play = play_harness(EMBOLISM_SCENARIO, mode);
        for keys in ["20 80<enter>y", "l", "o", "a"] {
            play.send_keys(keys);
            for advice in [
                "worth",
                "test more",
                "treat ",
                "avg",
                "best",
                "[:]",
                "enough",
            ] {
                play.assert_hides(advice);
            }
            assert_eq!(play.app.next_refresh_time(play.now), None);
        }
        assert_snapshot!(format!("{name}_acting"), play.render_text());
        assert_snapshot!(
            format!("{name}_choosing"),
            play.send_keys("<esc>l").render_text()
        );
        play.send_keys("s")
            .assert_hides("When to test")
            .send_keys("qi")
            .assert_hides("Worth")
            .assert_shows("Harm: 0.1");
    }
}

#[test]
fn blind_debrief_reveals_review_and_regions() {
    let mut play = play_harness(EMBOLISM_SCENARIO, Mode::Blind);
    play.send_keys("20 80<enter>a<enter>")
        .assert_shows("Your moves")
        .assert_shows("test more");
}

#[test]
fn replay_shows_advice_and_review() {
    let mut play = play_harness(EMBOLISM_SCENARIO, Mode::Practice);
    play.send_keys("<enter><enter>40 60<enter>a<enter>");
    let mut replay = Harness::new(|_| ReplayScreen::new(read_latest_log(&play), Vec::new()));
    assert_snapshot!(
        "replay_ranking",
        replay.send_keys("<right><right>l").render_text()
    );
    replay.send_keys("<end>").assert_shows("Your moves");
}

#[test]
fn pending_advice_is_redrawn_and_idle_screen_sends_nothing() {
    let mut play = play_harness(&build_many_actions(), Mode::Practice);
    let (mut renderer, mut terminal) = (DiffRenderer::default(), create_emulator(24, 80));
    play.send_keys("<enter><down>");
    // As the event loop does, but with no further key.
    let mut refresh_time = Some(play.now);
    while let Some(now) = refresh_time {
        let mut sent = Vec::new();
        play.app.refresh(now);
        renderer.render(&mut play.app, now, &mut sent).unwrap();
        terminal.process(&sent);
        refresh_time = play.app.next_refresh_time(now);
    }
    let contents = terminal.screen().contents();
    assert!(
        contents.contains("best") && contents.contains("> Sign of Br"),
        "{contents}"
    );
    let mut sent = Vec::new();
    renderer.render(&mut play.app, play.now, &mut sent).unwrap();
    assert_eq!(sent, b"");
}

#[test]
fn click_on_log_odds_scale_moves_cursor_there() {
    let mut play = neck_harness();
    let screen = play.send_keys("l").send_click(20, 13).render_text();
    assert_eq!(
        screen.lines().nth(13).unwrap().find('@'),
        Some(20),
        "{screen}"
    );
    assert_snapshot!("log_odds_without_actions", screen);
}

#[test]
fn screens_with_actions_survive_fuzzed_input() {
    for text in [
        EMBOLISM_SCENARIO,
        &build_neck_with_actions(),
        &build_many_actions(),
    ] {
        Harness::fuzz_input(|| play_harness(text, Mode::Practice), 150);
    }
    Harness::fuzz_input(|| play_harness(EMBOLISM_SCENARIO, Mode::Blind), 150);
}
