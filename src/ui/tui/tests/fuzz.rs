//! Seeded random keys, pastes, clicks and resizes.

use super::*;
use crate::ui::tui::ReplayScreen;
use crate::ui::tui::event_loop::DiffRenderer;

const CORNERS_SCENARIO: &str = include_str!("../../../../tests/fixtures/sessions/corners.toml");

fn run_fuzz(open: impl Fn() -> Harness) {
    Harness::fuzz_input(open, 150);
}

#[test]
fn play_screen_survives_fuzzed_input() {
    for text in [
        NECK_SCENARIO,
        CORNERS_SCENARIO,
        &twelve_diagnosis_scenario(),
        &wide_name_scenario(),
        &scenario_with_diagnoses(&["A", "B"]),
    ] {
        run_fuzz(|| play_harness(text, Mode::Practice));
    }
    run_fuzz(|| play_harness(NECK_SCENARIO, Mode::Blind));
    run_fuzz(|| final_answers::timed_harness(2));
}

#[test]
fn menu_and_replay_survive_fuzzed_input() {
    run_fuzz(|| Harness::new(|_| MenuScreen::default()));
    run_fuzz(replays::many_diagnosis_replay);
    run_fuzz(|| {
        Harness::new(|_| {
            ReplayScreen::new(
                replays::sample_recording(),
                vec![replays::sample_recording()],
            )
        })
    });
}

#[test]
fn diff_output_reproduces_full_frame() {
    let mut play = play_harness(&wide_name_scenario(), Mode::Practice);
    let (mut renderer, mut terminal) = (DiffRenderer::default(), create_emulator(24, 80));
    let show = |renderer: &mut DiffRenderer, play: &mut Harness| {
        let mut sent = Vec::new();
        renderer.render(&mut play.app, play.now, &mut sent).unwrap();
        sent
    };
    let styles = |terminal: &vt100::Parser| -> Vec<_> {
        let positions = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
        let cells = positions.map(|(row, column)| terminal.screen().cell(row, column).unwrap());
        let nonblank = cells.filter(|cell| !cell.contents().trim().is_empty() || cell.inverse());
        nonblank
            .map(|cell| (cell.fgcolor(), cell.bold(), cell.inverse()))
            .collect()
    };
    let keys = "<enter> <down> <down> <enter> 甲 <tab> x <enter> <esc> <up> <enter> w q b <down> d <enter>";
    for key in keys.split(' ') {
        terminal.process(&show(&mut renderer, play.send_keys(key)));
        let rows = terminal.screen().rows(0, 80);
        let actual: String = rows.map(|row| row.trim_end().to_owned() + "\n").collect();
        assert_eq!(actual, play.render_text(), "after {key}");
        assert_eq!(
            show(&mut renderer, &mut play),
            b"",
            "an unchanged frame sends nothing"
        );

        let mut full_render = create_emulator(24, 80);
        full_render.process(&show(&mut DiffRenderer::default(), &mut play));
        assert_eq!(styles(&terminal), styles(&full_render), "after {key}");
    }
}
