//! `dxpath` with no command.

use clap::CommandFactory;

use super::{Cli, ExitStatus, output};
use crate::app::LocalWorkspace;
use crate::session::LogStore;
use crate::ui::tui::{MenuScreen, terminal};

pub fn run() -> anyhow::Result<ExitStatus> {
    if terminal::is_available() {
        terminal::run_screen(
            MenuScreen::default(),
            LocalWorkspace(LogStore::for_current_user()?),
        )?;
    } else {
        output::print_message(
            "The menu needs a terminal. `dxpath play --plain` works line by line anywhere.\n",
        );
        output::print_result(Cli::command().render_help())?;
    }
    Ok(ExitStatus::Success)
}
