//! `dxpath resume`

use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;

use super::{ExitStatus, output, session_runner};
use crate::scenario::ScenarioCache;
use crate::session::{LogStore, PracticeController};

/// Carry on an unfinished session
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath resume
  dxpath resume monday.jsonl --plain")]
pub struct Args {
    /// The session's log [default: your latest unfinished one]
    log: Option<PathBuf>,
    /// Line mode, for screen readers; chosen by itself when there is no terminal
    #[arg(long)]
    plain: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let (path, library) = match args.log {
        Some(path) => (path, ScenarioCache::default()),
        None => {
            let store = LogStore::for_current_user()?;
            let latest = store
                .find_latest_unfinished(|error| output::print_message(format!("skipped: {error}")));
            let none = "you have no unfinished session; start one with `dxpath play`";
            (latest.context(none)?, store.scenario_cache)
        }
    };
    let practice = PracticeController::resume(&path, &library, Timestamp::now())?;
    session_runner::run_practice(practice, args.plain)?;
    Ok(ExitStatus::Success)
}
