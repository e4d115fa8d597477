//! A replay as an asciicast (version 2), which asciinema plays.

use std::io::{self, Write};

use jiff::SignedDuration;

use ratatui::layout::Size;
use serde_json::json;

use super::app::App;
use super::canvas::Palette;
use super::event_loop::DiffRenderer;
use super::replay::ReplayScreen;
use crate::app::Workspace;
use crate::session::Recording;
use crate::text;

const WINDOW_SIZE: Size = Size::new(100, 30);
/// The display time of the last frame.
const FINAL_PAUSE: SignedDuration = SignedDuration::from_secs(4);

/// Writes the whole replay of `recording` at its recorded speed.
pub(crate) fn write_asciicast(
    out: &mut dyn Write,
    recording: Recording,
    overlays: Vec<Recording>,
    workspace: impl Workspace + 'static,
) -> io::Result<()> {
    let start = recording.metadata.started;
    let header = json!({
        "version": 2,
        "width": WINDOW_SIZE.width,
        "height": WINDOW_SIZE.height,
        "timestamp": start.as_second(),
        "title": text::sanitize_line(&recording.first_session().case().scenario.title),
        "env": {"TERM": "xterm-256color"},
    });
    writeln!(out, "{header}")?;
    let mut replay = ReplayScreen::new(recording, overlays);
    replay.start_playback(start);
    let mut app = App::new(
        vec![replay.into()],
        Box::new(workspace),
        WINDOW_SIZE,
        Palette::new(true),
    );
    let (mut renderer, mut now) = (DiffRenderer::default(), start);
    let mut event = |offset: SignedDuration, output: &str| {
        writeln!(
            out,
            "{}",
            json!([offset.as_millis() as f64 / 1000.0, "o", output])
        )
    };
    event(SignedDuration::ZERO, "\x1b[?25l")?;
    loop {
        let mut output = Vec::new();
        app.wait_for_background_work();
        renderer.render(&mut app, now, &mut output)?;
        event(now.duration_since(start), &String::from_utf8_lossy(&output))?;
        let Some(due) = app.next_refresh_time(now) else {
            break;
        };
        now = due;
        app.refresh(now);
    }
    let epilogue = format!("\x1b[{};1H\x1b[m\r\n\x1b[?25h", WINDOW_SIZE.height);
    event(now.duration_since(start) + FINAL_PAUSE, &epilogue)
}
