//! `dxpath class watch`

use jiff::Timestamp;

use super::ClassDirectoryArg;
use crate::app::LocalWorkspace;
use crate::class::{Catalogue, ClassStatus};
use crate::cli::output;
use crate::presentation::class::describe_status;
use crate::report::class_json::build_class_json;
use crate::report::terminal::render_lines;
use crate::scenario::ScenarioCache;
use crate::ui::tui::{WatchScreen, terminal};

/// Show live who is connected, where they are, and their time left
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath class watch year3
  dxpath class watch year3 --json")]
pub struct Args {
    #[command(flatten)]
    directory: ClassDirectoryArg,
    /// Print the table once; chosen by itself when there is no terminal
    #[arg(long)]
    once: bool,
    /// Print it once, as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let class = args.directory.open_class()?;
    let mut catalogue = Catalogue::new(&class, ScenarioCache::default());
    let status = ClassStatus::from_class(&class, &mut catalogue, Timestamp::now())?;
    if args.json {
        output::print_json(&build_class_json(&class, &status))?;
    } else if args.once || !terminal::is_available() {
        output::print_result(render_lines(&describe_status(&class, &status), usize::MAX))?;
    } else {
        // This screen opens nothing, so its workspace is never used.
        let workspace = LocalWorkspace(class.get_practice_store("", ScenarioCache::default()));
        terminal::run_screen(WatchScreen::new(class, catalogue, status), workspace)?;
    }
    Ok(())
}
