//! The local terminal, whose modes are restored on exit, panic or signal.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

#[cfg(windows)]
use crossterm::event;
use crossterm::{cursor, execute, style::Print, terminal};

use ratatui::layout::Size;

use super::app::App;
use super::canvas::Palette;
use super::event_loop::{self, ENTER_SEQUENCE, LEAVE_SEQUENCE};
use super::keyboard::Keyboard;
use super::screen::AnyScreen;
use crate::app::Workspace;

static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// Whether standard input and output are a terminal that supports the full screen.
pub(crate) fn is_available() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

/// Runs the event loop from `screen` until the user exits.
pub fn run_screen(
    screen: impl Into<AnyScreen>,
    workspace: impl Workspace + 'static,
) -> io::Result<()> {
    let (width, height) = match terminal::size()? {
        // Serial lines and some containers report no size.
        (0, _) | (_, 0) => (80, 24),
        size => size,
    };
    let (size, palette) = (
        Size::new(width, height),
        Palette::from_env(|name| std::env::var(name).ok()),
    );
    let app = App::new(vec![screen.into()], Box::new(workspace), size, palette);

    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore_terminal();
        report_panic(panic);
    }));
    #[cfg(unix)]
    signals::spawn_watchers()?;
    let mut keyboard = Keyboard::open()?;
    let result =
        enter_full_screen().and_then(|()| event_loop::run(app, &mut io::stdout(), &mut keyboard));
    restore_terminal();
    result
}

fn enter_full_screen() -> io::Result<()> {
    IS_ACTIVE.store(true, Ordering::SeqCst);
    terminal::enable_raw_mode()?;
    #[cfg(windows)]
    execute!(io::stdout(), event::EnableMouseCapture)?;
    // On Windows, the first command is what turns escape codes on.
    execute!(io::stdout(), cursor::Hide, Print(ENTER_SEQUENCE))
}

/// Failures are ignored: they mean that there is no terminal left to restore.
fn restore_terminal() {
    if IS_ACTIVE.swap(false, Ordering::SeqCst) {
        let mut out = io::stdout();
        #[cfg(windows)]
        let _ = execute!(out, event::DisableMouseCapture);
        let _ = out
            .write_all(LEAVE_SEQUENCE.as_bytes())
            .and_then(|()| out.flush());
        let _ = terminal::disable_raw_mode();
    }
}

/// Exiting at any time is safe, because the log holds every answer that was shown as saved.
#[cfg(unix)]
mod signals {
    use std::{io, thread};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    pub(crate) fn spawn_watchers() -> io::Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        thread::spawn(move || signals.forever().for_each(exit_on_signal));
        Ok(())
    }

    fn exit_on_signal(signal: i32) {
        // The lock stops a later frame from being written to the restored screen.
        let _output = io::stdout().lock();
        super::restore_terminal();
        let _ = emulate_default_handler(signal);
    }
}
