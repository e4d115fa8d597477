//! Snapshot and interaction tests of the screens.

mod beliefs;
mod decisions;
mod final_answers;
mod fuzz;
mod replays;

use std::sync::Arc;

use crossterm::event::Event;
use insta::assert_snapshot;

use super::test_harness::Harness;
use super::{MenuScreen, practice};
use crate::case::{Case, Mode, PatientSelection};
use crate::scenario::Scenario;
use crate::session::Recording;

const NECK_SCENARIO: &str = include_str!("../../../../tests/fixtures/neck.toml");
/// Accepts the prior, and answers two tests.
const TWO_STEP_KEYS: &str = "<enter><enter>25 70 5<enter><enter>/age<enter>10 85 5<enter>";

fn create_case(scenario: Arc<Scenario>, mode: Mode) -> Case {
    let choice = PatientSelection {
        patient_id: scenario.patients.first().map(|patient| patient.id.clone()),
        site: None,
        seed: Some(1),
    };
    Case::draw_patient(scenario, &choice, mode).unwrap()
}

fn play_harness(text: &str, mode: Mode) -> Harness {
    let case = create_case(Scenario::compile("scenario", text).unwrap(), mode);
    Harness::new(|context| practice::start_session(case, context).unwrap())
}

fn neck_harness() -> Harness {
    play_harness(NECK_SCENARIO, Mode::Practice)
}

/// A scenario with a yes-or-no test for each diagnosis.
fn scenario_with_diagnoses(names: &[impl AsRef<str>]) -> String {
    let table = |(index, name): (usize, &str)| {
        format!(
            "[[diagnosis]]\nid = \"d{index}\"\nname = \"{name}\"\n\
             [[test]]\nid = \"t{index}\"\nname = \"Sign of {name}\"\ntarget = \"d{index}\"\n\
             sensitivity = 0.9\nspecificity = {}\n",
            0.9 - index as f64 / 100.0
        )
    };
    let tables: String = names
        .iter()
        .map(AsRef::as_ref)
        .enumerate()
        .map(table)
        .collect();
    format!("title = \"Many\"\n{tables}")
}

fn twelve_diagnosis_scenario() -> String {
    let names = "Asthma Bronchitis Croup Emphysema Fibrosis Influenza Laryngitis Pertussis \
                 Pleurisy Pneumonia Sarcoid Tuberculosis";
    scenario_with_diagnoses(&names.split(' ').collect::<Vec<_>>())
}

fn wide_name_scenario() -> String {
    let long = "Très long nom de maladie ".repeat(8);
    scenario_with_diagnoses(&[
        "甲状腺癌",
        "Maladie de Behçet",
        &long,
        "桥本甲状腺炎伴结节性甲状腺肿大与功能减退",
    ])
}

fn create_emulator(rows: u16, columns: u16) -> vt100::Parser {
    vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0)
}

/// Reads the newest log.
fn read_latest_log(harness: &Harness) -> Recording {
    harness
        .store
        .read_recording(&harness.store.list_logs()[0])
        .unwrap()
}

#[test]
fn full_session_matches_snapshots() {
    let mut play = neck_harness();
    assert_snapshot!("opening", play.render_text());
    assert_snapshot!("choosing", play.send_keys("<enter>").render_text());
    assert_snapshot!(
        "answering",
        play.send_keys("<enter>25 70")
            .assert_hides("Bayes")
            .render_text()
    );
    assert_snapshot!("feedback", play.send_keys(" 5<enter>").render_text());
    assert_snapshot!("working", play.send_keys("w").render_text());
    assert_snapshot!("searching", play.send_keys("q/age").render_text());
    assert_snapshot!("about_a_test", play.send_keys("<tab>").render_text());
    assert_snapshot!(
        "diagnosing",
        play.send_keys("q<enter>10 85 5<enter>d").render_text()
    );
    assert_snapshot!("outcome", play.send_keys("<enter>").render_text());
    assert_snapshot!("notes", play.send_keys("s").render_text());
    play.send_keys("q<right>")
        .assert_shows("1. antibodies: positive");
    play.send_keys("n").assert_shows("Before any test");
    assert_eq!(play.store.list_logs().len(), 2);
}

#[test]
fn large_window_shows_feedback_and_tests() {
    let mut play = neck_harness();
    play.send_event(Event::Resize(160, 50))
        .send_keys(TWO_STEP_KEYS)
        .send_keys("<enter>");
    assert!(play.render_text().is_ascii());
    assert_snapshot!("large", play.render_text());
    assert_snapshot!(
        "braille",
        play.send_event(Event::Resize(80, 24))
            .send_keys("b")
            .render_text()
    );
}

#[test]
fn small_window_shows_warning_and_ignores_input() {
    let mut play = neck_harness();
    assert_snapshot!(
        "too_small",
        play.send_event(Event::Resize(60, 5))
            .send_keys("<enter>")
            .render_text()
    );
    play.send_event(Event::Resize(80, 24))
        .assert_shows("Before any test");
}

#[test]
fn help_lists_keys_and_measures() {
    let mut play = neck_harness();
    assert_snapshot!("help", play.send_keys("<enter>?").render_text());
    play.send_keys(" ").assert_shows("inference discrepancy");
    play.send_keys("?").assert_shows("Which test next?");
}

#[test]
fn preview_and_undo_are_logged() {
    let mut play = neck_harness();
    assert_snapshot!("preview", play.send_keys("<enter>p").render_text());
    play.send_keys("<enter>25 70 5<enter>")
        .assert_shows("(assisted)");
    play.send_keys("u")
        .assert_shows("How likely is each diagnosis now?");
    let recording = read_latest_log(&play);
    assert!(
        recording.first_session().used_undo()
            && recording.first_session().first_answers()[0].assisted
    );
}

#[test]
fn sort_orders_tests_by_gain_per_cost() {
    let mut play = neck_harness();
    play.send_keys("<enter>").assert_shows("> antibodies");
    play.send_keys("o").assert_shows("> consistency");
}

#[test]
fn blind_mode_hides_probabilities_until_finished() {
    let mut play = play_harness(NECK_SCENARIO, Mode::Blind);
    play.assert_hides("usual")
        .send_keys("<enter>")
        .assert_shows("every diagnosis equally");
    play.send_keys("n50 30 20<enter>")
        .assert_hides("gain")
        .assert_hides("90%");
    // Without undo, an Enter that may be a key repeat needs confirmation.
    play.send_keys("<enter>").assert_shows("Order antibodies?");
    assert_snapshot!(
        "blind",
        play.send_keys("y25 70 5<enter>")
            .assert_hides("Bayes")
            .render_text()
    );
    play.send_keys("d<enter>")
        .assert_shows("conservative")
        .assert_shows("Bayes");
}

#[test]
fn many_diagnoses_share_corner_and_show_bars() {
    let mut play = play_harness(&twelve_diagnosis_scenario(), Mode::Practice);
    assert_snapshot!("many_rows", play.send_keys("<down>40").render_text());
    assert_snapshot!("many_choosing", play.send_keys("<enter>").render_text());
    assert_snapshot!("corners", play.send_keys("c<end><left>").render_text());
}

#[test]
fn gain_index_is_flagged_when_it_contradicts_verdict() {
    // The antibodies should take 60 30 10 to 10 87 3, through the uncertain middle.
    let mut play = neck_harness();
    play.send_keys("<enter><enter>45 47 8<enter>");
    play.assert_shows("conservative")
        .assert_shows("misleads here");
    play.send_keys("u12 84 4<enter>")
        .assert_shows("1 is just right");
}

#[test]
fn wide_names_keep_columns_aligned() {
    let mut play = play_harness(&wide_name_scenario(), Mode::Practice);
    assert_snapshot!("awkward_choosing", play.send_keys("<enter>").render_text());
    assert_snapshot!(
        "awkward_feedback",
        play.send_keys("<enter>甲状腺癌=50<enter>").render_text()
    );
}

#[test]
fn scenario_picker_skips_complaints_and_searches() {
    let mut menu = Harness::new(|_| MenuScreen::default());
    assert_snapshot!(
        "scenarios",
        menu.send_keys("<down><enter><down><down>").render_text()
    );
    menu.send_keys("<up>").assert_shows("An adult has had a");
    menu.send_keys("<up><up>")
        .assert_shows("Use the four Centor");
    menu.send_keys("/fever adv")
        .assert_shows("Fever in Manila")
        .assert_hides("Sore throat");
    menu.send_keys("q").assert_shows("No scenario matches.");
    menu.send_keys("<enter><esc>")
        .assert_shows("Sore throat in an adult");
}

#[test]
fn tutorial_leads_new_user_to_scenario_picker() {
    let mut menu = Harness::new(|_| MenuScreen::default());
    assert_snapshot!("menu", menu.render_text());
    assert_snapshot!(
        "line",
        menu.send_keys("<enter><enter><enter>50 50<enter>")
            .render_text()
    );
    menu.send_keys("<enter><enter>n<enter><enter><right><up><enter>");
    menu.assert_shows("gap from Bayes")
        .assert_hides("certainty gained");
    menu.send_keys("<enter><enter>20 20 60<enter>")
        .assert_shows("certainty gained")
        .assert_hides("choice of test");
    menu.send_keys("d<enter>n").assert_shows("Which scenario?");
    menu.send_keys("/copd");
    assert_snapshot!("patients", menu.send_keys("<enter>").render_text());
    menu.advance_seconds(1)
        .send_keys("<enter><enter>qq")
        .assert_shows("Resume")
        .assert_hides("start here");
    menu.send_keys("<home><enter>")
        .assert_shows("Tests by gain");
}
