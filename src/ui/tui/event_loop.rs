//! The event loop that connects an [`App`] to a local or remote terminal.

use std::io::{self, Write};
use std::time::Duration;

use crossterm::event::Event;
use jiff::Timestamp;

use super::app::App;
pub use super::diff_renderer::DiffRenderer;

/// Enables the alternate screen, bracketed paste, and click and drag reports, and hides the cursor.
pub(crate) const ENTER_SEQUENCE: &str =
    "\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1000h\x1b[?1002h\x1b[?1006h";
/// Undoes [`ENTER_SEQUENCE`].
pub(crate) const LEAVE_SEQUENCE: &str =
    "\x1b[?1006l\x1b[?1002l\x1b[?1000l\x1b[?2004l\x1b[0m\x1b[?25h\x1b[?1049l";

/// Continuous input still causes a frame after this many events.
const MAX_EVENTS_PER_FRAME: usize = 256;

pub enum InputEvent {
    Event(Event),
    /// The timeout expired, or [`EventSource::is_escape_pending`] changed.
    Timeout,
    /// The state of the workspace or of a session has changed.
    Refresh,
    /// The input was closed, or the server is disconnecting the user.
    Closed,
}

pub trait EventSource {
    /// Waits for at most `timeout`, or indefinitely for `None`. A zero `timeout` only polls.
    fn next_event(&mut self, timeout: Option<Duration>) -> io::Result<InputEvent>;

    /// Whether an ESC byte has arrived that is not yet known to be the Escape key.
    fn is_escape_pending(&self) -> bool {
        false
    }
}

/// Runs until the user quits or the events close. `terminal` is written and flushed once for each
/// frame that differs from the last, and never otherwise.
pub fn run(
    mut app: App,
    terminal: &mut impl Write,
    events: &mut impl EventSource,
) -> io::Result<()> {
    let mut renderer = DiffRenderer::default();
    app.refresh(Timestamp::now());
    while !app.has_exited() {
        let now = Timestamp::now();
        app.is_escape_pending = events.is_escape_pending();
        renderer.render(&mut app, now, terminal)?;
        let refresh_time = app.next_refresh_time(now);
        let until =
            |refresh_time: Timestamp| refresh_time.duration_since(Timestamp::now()).try_into();
        let mut timeout =
            refresh_time.map(|refresh_time| until(refresh_time).unwrap_or(Duration::ZERO));
        for _ in 0..MAX_EVENTS_PER_FRAME {
            match events.next_event(timeout)? {
                InputEvent::Event(event) => app.handle_event(&event, Timestamp::now()),
                InputEvent::Refresh => app.refresh(Timestamp::now()),
                InputEvent::Timeout => break,
                InputEvent::Closed => return Ok(()),
            }
            if app.has_exited() {
                return Ok(());
            }
            timeout = Some(Duration::ZERO);
        }
        if refresh_time.is_some_and(|refresh_time| refresh_time <= Timestamp::now()) {
            app.refresh(Timestamp::now());
        }
    }
    Ok(())
}
