//! `dxpath play`

use jiff::Timestamp;

use super::ExitStatus;
use super::session_runner::{self, SessionArgs};
use crate::session::LogStore;

/// Work one patient, full screen or line by line
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath play thyroid
  dxpath play goitre --seed 7 --blind
  dxpath play goitre --patient a --plain --log monday.jsonl")]
pub struct Args {
    /// A TOML file, or a name from `dxpath list`
    #[arg(default_value = "goitre")]
    scenario: String,
    #[command(flatten)]
    session: SessionArgs,
    /// Line mode, for screen readers; chosen by itself when there is no terminal
    #[arg(long)]
    plain: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let case = args.session.draw_case(&args.scenario)?;
    let practice = match args.session.reserve_log_file(&[args.scenario.as_ref()])? {
        Some(file) => {
            let mut practice = args.session.create_unsaved_session(case);
            practice.save(file.path, file.existing)?;
            practice
        }
        None => {
            let subject = args.session.resolve_subject();
            LogStore {
                subject,
                ..LogStore::for_current_user()?
            }
            .start_session(case, Timestamp::now())?
        }
    };
    session_runner::run_practice(practice, args.plain)?;
    Ok(ExitStatus::Success)
}
