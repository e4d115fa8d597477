//! Startup time, key latency and output size of the full screen.
//!
//! `cargo bench --bench screen`. Set `DXPATH_SCENARIO` to a file to time that one as well.

use std::io::Read;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode};
use dxpath::app::LocalWorkspace;
use dxpath::case::{Case, Mode, PatientSelection};
use dxpath::scenario::ScenarioCache;
use dxpath::scenario::{self, Scenario};
use dxpath::session::LogStore;
use dxpath::ui::tui::event_loop::DiffRenderer;
use dxpath::ui::tui::{AnyScreen, App, Palette, ReplayScreen, practice};
use jiff::Timestamp;
use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use ratatui::layout::Size;
use tempfile::TempDir;

/// A scenario with actions.
const DECISION_SCENARIO: &str = "tests/fixtures/embolism.toml";
const PATIENT_COUNT: u64 = 10;
const STEP_COUNT: usize = 6;
const STARTUP_RUN_COUNT: usize = 21;
const LARGE_WINDOW: Size = Size::new(200, 60);

fn main() {
    let built_ins = scenario::list_built_ins().map(|(name, _)| name.to_owned());
    let built_ins = built_ins.filter(|name| !name.starts_with("tutorial"));
    println!(
        "--help, as the process startup baseline: {:.1?}",
        measure_first_frame(&["--help"])
    );
    println!("menu: first frame {:.1?}", measure_first_frame(&[]));
    println!(
        "scenario      first frame | key at 200x60: median, p99 | bytes: 80x24, 200x60 | seek: median, p99"
    );
    for name in built_ins
        .chain([DECISION_SCENARIO.to_owned()])
        .chain(std::env::var("DXPATH_SCENARIO"))
    {
        let (small, large) = (
            measure_sessions(&name, Size::new(80, 24)),
            measure_sessions(&name, LARGE_WINDOW),
        );
        println!(
            "{:<13} {:>11.1?} | {:>17.0?} {:>8.0?} | {:>12} {:>7} | {:>9.0?} {:>7.0?}",
            Scenario::open(&name, None).unwrap().name,
            measure_first_frame(&["play", &name]),
            compute_quantile(&large.keys.times, 0.5),
            compute_quantile(&large.keys.times, 0.99),
            compute_quantile(&small.keys.bytes, 0.5),
            compute_quantile(&large.keys.bytes, 0.5),
            compute_quantile(&large.seeks.times, 0.5),
            compute_quantile(&large.seeks.times, 0.99),
        );
    }
}

fn compute_quantile<T: Ord + Copy>(values: &[T], fraction: f64) -> T {
    let mut sorted = values.to_vec();
    sorted.sort();
    sorted[(fraction * (sorted.len() - 1) as f64) as usize]
}

/// The median time from starting the real binary to the end of its first frame.
fn measure_first_frame(args: &[&str]) -> Duration {
    let data = TempDir::new().unwrap();
    let start = |_| {
        let mut command = CommandBuilder::new(env!("CARGO_BIN_EXE_dxpath"));
        command.args(args);
        command.cwd(env!("CARGO_MANIFEST_DIR"));
        command.env("DXPATH_DATA", data.path());
        command.env("TERM", "xterm-256color");
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut output = pair.master.try_clone_reader().unwrap();
        let (mut received, mut chunk, start_time) = (String::new(), [0; 8192], Instant::now());
        let mut child = pair.slave.spawn_command(command).unwrap();
        while !received.contains("help") {
            let length = output.read(&mut chunk).unwrap();
            received += &String::from_utf8_lossy(&chunk[..length]);
        }
        let elapsed = start_time.elapsed();
        let _ = child.kill();
        child.wait().unwrap();
        elapsed
    };
    compute_quantile(&(0..STARTUP_RUN_COUNT).map(start).collect::<Vec<_>>(), 0.5)
}

#[derive(Default)]
struct KeySamples {
    times: Vec<Duration>,
    bytes: Vec<usize>,
}

impl KeySamples {
    /// Each key is handled, synced to disk if it is an answer, drawn and encoded.
    fn measure_keys(&mut self, screen: AnyScreen, store: &LogStore, size: Size, keys: &[KeyCode]) {
        let workspace = Box::new(LocalWorkspace(store.clone()));
        let mut app = App::new(vec![screen], workspace, size, Palette::new(true));
        let mut renderer = DiffRenderer::default();
        let mut show = |app: &mut App| {
            let mut sent = Vec::new();
            renderer.render(app, Timestamp::now(), &mut sent).unwrap();
            sent.len()
        };
        show(&mut app);
        for &key in keys {
            let start_time = Instant::now();
            app.handle_event(&Event::Key(key.into()), Timestamp::now());
            let sent = show(&mut app);
            // A key that draws nothing would bias the latency downwards.
            if sent > 0 {
                self.times.push(start_time.elapsed());
                self.bytes.push(sent);
            }
            // The next key is measured with the advice and regions on the screen.
            app.wait_for_background_work();
            show(&mut app);
        }
    }
}

#[derive(Default)]
struct SessionSamples {
    keys: KeySamples,
    seeks: KeySamples,
}

/// Each step scrolls the list, orders a test, and enters a belief by arrow keys or digits
/// alternately.
fn measure_sessions(name: &str, size: Size) -> SessionSamples {
    use KeyCode::{Char, Down, End, Enter, Home, Left, Right, Up};
    let (directory, mut sessions) = (TempDir::new().unwrap(), SessionSamples::default());
    let store = LogStore {
        directory: directory.path().to_owned(),
        subject: "bench".to_owned(),
        scenario_cache: ScenarioCache::default(),
    };
    let scenario = Scenario::open(name, None).unwrap();
    let mut keys = vec![Enter];
    let orderable_count = scenario
        .tests
        .iter()
        .filter(|test| !test.is_presenting)
        .count();
    for step in 0..STEP_COUNT.min(orderable_count - 1) {
        keys.extend([Down, Down, Down, Up, Up, Enter]);
        match (step % 2, scenario.diagnoses.len()) {
            (0, _) => keys.extend([Right, Right, Up, Right, Down, Down]),
            (_, 2) => keys.extend(format!("{} {}", 60 + step, 40 - step).chars().map(Char)),
            (_, 3) => keys.extend(format!("{} {} 10", 60 + step, 30 - step).chars().map(Char)),
            _ => keys.extend(format!("{} {}", 40 + step, 30 - step).chars().map(Char)),
        }
        // `y` confirms an auto-completed belief, and otherwise does nothing.
        keys.extend([Enter, Char('y'), Enter]);
    }
    keys.extend([Char('d'), Enter]);
    let seeks = [
        &[Right; 2 * STEP_COUNT + 2][..],
        &[Home, End],
        &[Left; 2 * STEP_COUNT + 2],
    ]
    .concat();
    for seed in 0..PATIENT_COUNT {
        let choice = PatientSelection {
            seed: Some(seed),
            ..PatientSelection::default()
        };
        let case = Case::draw_patient(scenario.clone(), &choice, Mode::Practice).unwrap();
        let controller = store.start_session(case.clone(), Timestamp::now()).unwrap();
        let screen = practice::create_play_screen(Box::new(controller), &case);
        sessions
            .keys
            .measure_keys(screen.into(), &store, size, &keys);
        let recording = store.read_recording(&store.list_logs()[0]).unwrap();
        assert!(recording.is_finished(), "the keys did not finish {name}");
        sessions.seeks.measure_keys(
            ReplayScreen::new(recording, Vec::new()).into(),
            &store,
            size,
            &seeks,
        );
    }
    sessions
}
