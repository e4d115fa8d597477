//! A test harness for screens, with a temporary workspace directory and a simulated clock.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use jiff::{SignedDuration, Timestamp};
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use ratatui::layout::Size;
use tempfile::TempDir;

use super::screen::ScreenContext;
use super::{AnyScreen, App, Palette};
use crate::app::LocalWorkspace;
use crate::scenario::ScenarioCache;
use crate::session::LogStore;
use crate::text;

const DEFAULT_SEED_COUNT: u64 = 4;

const NAMED_KEYS: [(&str, KeyCode); 12] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("backspace", KeyCode::Backspace),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pgdn", KeyCode::PageDown),
    ("F3", KeyCode::F(3)),
];

pub struct Harness {
    pub app: App,
    pub now: Timestamp,
    pub store: LogStore,
    _directory: TempDir,
}

impl Harness {
    /// Opens the screen that `open` returns, at 80x24.
    pub fn new<S: Into<AnyScreen>>(open: impl FnOnce(&mut ScreenContext) -> S) -> Self {
        let directory = TempDir::new().unwrap();
        let store = LogStore {
            directory: directory.path().join("logs"),
            subject: "ana".to_owned(),
            scenario_cache: ScenarioCache::default(),
        };
        let (mut workspace, now) = (
            LocalWorkspace(store.clone()),
            "2027-03-01T12:00Z".parse().unwrap(),
        );
        let screen = open(&mut ScreenContext {
            workspace: &mut workspace,
            now,
        })
        .into();
        let mut app = App::new(
            vec![screen],
            Box::new(workspace),
            Size::new(80, 24),
            Palette::new(true),
        );
        app.refresh(now);
        Self {
            app,
            now,
            store,
            _directory: directory,
        }
    }

    pub(crate) fn send_event(&mut self, event: Event) -> &mut Self {
        self.app.handle_event(&event, self.now);
        self
    }

    /// Sends key events. Special keys are named in angle brackets: `60 30 10<enter>`.
    pub(crate) fn send_keys(&mut self, mut keys: &str) -> &mut Self {
        while let Some(first) = keys.chars().next() {
            let named = NAMED_KEYS
                .iter()
                .find_map(|&(name, code)| Some((code, keys.strip_prefix(&format!("<{name}>"))?)));
            let (code, rest) = named.unwrap_or((KeyCode::Char(first), &keys[first.len_utf8()..]));
            self.send_event(Event::Key(code.into()));
            keys = rest;
        }
        self
    }

    pub(crate) fn send_click(&mut self, column: u16, row: u16) -> &mut Self {
        self.render_text();
        self.send_event(build_click_event(column, row))
    }

    /// Advances the clock, refreshing the screen at each time that it requests.
    pub(crate) fn advance_seconds(&mut self, seconds: i64) -> &mut Self {
        let end = self.now + SignedDuration::from_secs(seconds);
        while let Some(refresh_time) = self
            .app
            .next_refresh_time(self.now)
            .filter(|&refresh_time| refresh_time <= end)
        {
            self.now = refresh_time;
            self.app.refresh(refresh_time);
        }
        self.now = end;
        self
    }

    /// Draws the frame that is shown once the planner has finished.
    pub(crate) fn render_text(&mut self) -> String {
        self.app.wait_for_background_work();
        self.app.draw(self.now).to_text()
    }

    #[track_caller]
    pub(crate) fn assert_shows(&mut self, expected: &str) -> &mut Self {
        let screen = self.render_text();
        assert!(screen.contains(expected), "no `{expected}` in:\n{screen}");
        self
    }

    #[track_caller]
    pub(crate) fn assert_hides(&mut self, expected: &str) -> &mut Self {
        let screen = self.render_text();
        assert!(!screen.contains(expected), "`{expected}` is in:\n{screen}");
        self
    }

    /// Sends `event_count` random keys, pastes, clicks and resizes for each seed, and checks each
    /// frame. `open` is called again after each exit. `DXPATH_FUZZ_SEEDS` sets the seed count.
    pub(crate) fn fuzz_input(open: impl Fn() -> Self, event_count: usize) {
        let seed_count = std::env::var("DXPATH_FUZZ_SEEDS");
        for seed in 0..seed_count.map_or(DEFAULT_SEED_COUNT, |count| count.parse().unwrap()) {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            let (mut harness, mut columns) = (open(), 80);
            for index in 0..event_count {
                let event = generate_random_event(&mut rng);
                if let Event::Resize(width, _) = event {
                    columns = width.into();
                }
                let screen = harness.send_event(event).advance_seconds(1).render_text();
                let is_valid = is_valid_frame(&screen, columns);
                assert!(is_valid, "seed {seed}, event {index}:\n{screen}");
                if harness.app.has_exited() {
                    // The old screen's locks are released before the new one takes them.
                    drop(harness);
                    (harness, columns) = (open(), 80);
                }
            }
        }
    }
}

/// No random input contains "NaN" in this letter case, so it can only come from a computation.
fn is_valid_frame(screen: &str, columns: usize) -> bool {
    let is_printable =
        |line: &str| text::measure_width(line) <= columns && text::sanitize_line(line) == line;
    screen.lines().all(is_printable) && !screen.contains("NaN")
}

#[test]
fn frame_with_nan_is_invalid() {
    assert!(is_valid_frame(&text::format_percent(0.5), 80));
    assert!(!is_valid_frame(&text::format_percent(f64::NAN), 80));
}

fn build_click_event(column: u16, row: u16) -> Event {
    Event::Mouse(MouseEvent {
        kind: MouseEventKind::Down(MouseButton::Left),
        column,
        row,
        modifiers: KeyModifiers::NONE,
    })
}

fn generate_random_event(rng: &mut ChaCha8Rng) -> Event {
    const TYPED: &str = "0123456789 .,=%:/?+-<>abcdilmnoprstuwyyyyé甲";
    const PASTED: [&str; 7] = [
        "60 30 10",
        "1e308 1e308 1",
        "0 0 0",
        "nan inf 1",
        "\x1b[2J\r\n",
        "甲状腺=50",
        "1:0:0",
    ];
    const SIZES: [(u16, u16); 8] = [
        (80, 24),
        (80, 22),
        (81, 41),
        (123, 23),
        (160, 50),
        (99, 31),
        (0, 0),
        (30, 9),
    ];
    match rng.random_range(0..100) {
        ..2 => SIZES
            .choose(rng)
            .map(|&(width, height)| Event::Resize(width, height))
            .unwrap(),
        2..5 => Event::Resize(80, rng.random_range(22..28)),
        5..8 => Event::Paste((*PASTED.choose(rng).unwrap()).to_owned()),
        8..15 => build_click_event(rng.random_range(0..90), rng.random_range(0..30)),
        15..32 => Event::Key(KeyCode::Enter.into()),
        32..65 => {
            let modifiers = if rng.random_bool(0.1) {
                KeyModifiers::SHIFT
            } else {
                KeyModifiers::NONE
            };
            Event::Key(KeyEvent::new(NAMED_KEYS.choose(rng).unwrap().1, modifiers))
        }
        _ => Event::Key(KeyCode::Char(TYPED.chars().choose(rng).unwrap()).into()),
    }
}
