use std::fs;

use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use tempfile::TempDir;

use super::*;
use crate::exam::{ExamAction, ExamEnvironment, ExamStore};
use crate::scenario::ScenarioCache;
use crate::ui::tui::test_harness::Harness;

const NECK_SCENARIO: &str = include_str!("../../../../tests/fixtures/neck.toml");
const TWIN_SCENARIO: &str = include_str!("../../../../tests/fixtures/neck-twin.toml");
const EXAM_SOURCE: &str = "title = 'Spring exam'\nminutes = 30\nshow = []
[[case]]\nscenario = 'neck.toml'\npatient = 'a'\nmax_tests = 3
[[case]]\nscenario = 'neck.toml'\npatient = 'a'\ntests = ['age', 'antibodies']";

struct ExamFixture {
    store: ExamStore,
    flow: ExamFlow,
    _directory: TempDir,
}

impl ExamFixture {
    fn new(scenario: &str) -> Self {
        let directory = TempDir::new().unwrap();
        let path = |name| directory.path().join(name);
        fs::write(path("neck.toml"), scenario).unwrap();
        fs::write(path("spring.toml"), EXAM_SOURCE).unwrap();
        let store = ExamStore::new(
            &path("logs"),
            "spring",
            ExamEnvironment::Local,
            ScenarioCache::default(),
        );
        let flow = ExamFlow::open_local(path("spring.toml"), store.clone(), "ann".into()).unwrap();
        Self {
            store,
            flow,
            _directory: directory,
        }
    }

    fn open_screen(&self) -> Harness {
        Harness::new(|_| ExamScreen::new(self.flow.clone()))
    }

    fn count_answers(&self, now: Timestamp) -> Option<usize> {
        Some(self.flow.get_status(now).unwrap().progress?.answer_count)
    }
}

#[test]
fn screens_do_not_depend_on_hidden_facts() {
    let answer_keys = [
        "<enter>", "<enter>y", "<enter>y", "<down>", "<right>", "<esc>", "20 70 10",
    ];
    let probing_keys = [
        "<tab>", "s", "i", "d", "w", "p", "o", "u", "r", "n", "?", "/", "b", "q", "y",
    ];
    for seed in 0..3 {
        let (fixtures, mut rng) = (
            [NECK_SCENARIO, TWIN_SCENARIO].map(ExamFixture::new),
            ChaCha8Rng::seed_from_u64(seed),
        );
        let mut screens = fixtures.each_ref().map(ExamFixture::open_screen);
        let now = screens[0].now;
        let is_over = (0..2000).any(|_| {
            let keys = if rng.random() {
                &answer_keys[..]
            } else {
                &probing_keys
            };
            let keys = keys.choose(&mut rng).unwrap();
            let [one, other] = screens
                .each_mut()
                .map(|screen| screen.send_keys(keys).app.draw(now));
            assert!(
                one.buffer == other.buffer,
                "{}\n{}",
                one.to_text(),
                other.to_text()
            );
            if screens[0].app.has_exited() {
                screens = fixtures.each_ref().map(ExamFixture::open_screen);
            }
            one.to_text().contains("Receipt:")
        });
        assert!(is_over, "seed {seed} never reached the end");
    }
}

#[test]
fn enter_does_not_start_exam_or_confirm_answer() {
    let fixture = ExamFixture::new(NECK_SCENARIO);
    let mut screen = fixture.open_screen();
    insta::assert_snapshot!("rules", screen.send_keys("<enter><enter>").render_text());
    assert_eq!(fixture.count_answers(screen.now), None);
    insta::assert_snapshot!("opening", screen.send_keys("s").render_text());
    screen.send_keys("<enter><enter><enter>");
    assert_eq!(fixture.count_answers(screen.now), Some(0));
    screen.send_keys("y");
    assert_eq!(fixture.count_answers(screen.now), Some(1));
}

#[test]
fn prescribed_order_lists_only_next_test() {
    let fixture = ExamFixture::new(NECK_SCENARIO);
    let mut screen = fixture.open_screen();
    insta::assert_snapshot!(
        "prescribed",
        screen.send_keys("s<enter>yd<enter>y<enter>y").render_text()
    );
}

#[test]
fn exam_screen_updates_on_deadline_and_actions() {
    let fixture = ExamFixture::new(NECK_SCENARIO);
    fixture.open_screen().send_keys("s<enter>y<enter>y");
    let mut screen = fixture.open_screen();
    screen
        .assert_shows("antibodies: positive")
        .send_keys("10 85 5<enter>y");
    insta::assert_snapshot!(
        "receipt",
        screen.advance_seconds(1800).send_keys("r").render_text()
    );

    let action = |action, screen: &mut Harness| {
        fixture.store.record_action(action, screen.now).unwrap();
        screen.advance_seconds(1);
        screen.app.refresh(screen.now);
    };
    let candidate = "ann".to_owned();
    action(
        ExamAction::Reopen {
            candidate,
            minutes: 5.0,
        },
        &mut screen,
    );
    screen.send_keys("s").assert_shows("4:59 left");
    action(ExamAction::Release, &mut screen);
    insta::assert_snapshot!("feedback", screen.render_text());
    screen.send_keys("r").assert_shows("replay");
}

#[test]
fn exam_screen_survives_fuzzed_input() {
    let fixture = std::cell::RefCell::new(ExamFixture::new(NECK_SCENARIO));
    let open_new_exam = || {
        fixture.replace(ExamFixture::new(NECK_SCENARIO));
        fixture.borrow().open_screen()
    };
    Harness::fuzz_input(open_new_exam, 150);
    let fixture = fixture.into_inner();
    fixture
        .store
        .record_action(ExamAction::Release, fixture.open_screen().now)
        .unwrap();
    Harness::fuzz_input(|| fixture.open_screen(), 50);
}
