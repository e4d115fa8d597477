//! `dxpath run`

use std::path::PathBuf;

use super::session_runner::{self, SessionArgs};
use super::{ExitStatus, output};
use crate::session::{SessionSummary, View, ViewContext, script};
use crate::ui::line::transcript;

/// Run a scripted session; it is logged only with --log
#[derive(clap::Args)]
#[command(after_help = "A script has one command a line:
  belief 60 30 10
  test tpo
  belief 10 85 5
  diagnose hashimoto      or `act ID`, if the scenario has actions

Examples:
  dxpath run goitre answers.txt --patient a
  dxpath run goitre - --seed 7 --json < answers.txt")]
pub struct Args {
    /// A TOML file, or a name from `dxpath list`
    scenario: String,
    /// The script, or - for standard input
    script: PathBuf,
    #[command(flatten)]
    session: SessionArgs,
    /// Print the session as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let log_file = args
        .session
        .reserve_log_file(&[args.scenario.as_ref(), &args.script])?;
    let mut practice = args
        .session
        .create_unsaved_session(args.session.draw_case(&args.scenario)?);
    let (name, commands) = session_runner::read_script(&args.script)?;
    script::run_script(&mut practice, &name, &commands)?;
    // Without a log, the session cannot be resumed, so it has ended.
    let reviewable = practice.log().recording().check_reviewable();
    let withheld = reviewable.err().filter(|_| log_file.is_some());
    if let Some(reason) = withheld.as_ref().filter(|_| args.json) {
        anyhow::bail!(
            "{reason}; end the script with `diagnose` or `act`, or leave out --json or --log"
        );
    }
    if let Some(file) = log_file {
        practice.save(file.path, file.existing)?;
    }
    let session = practice.log().recording().first_session();
    if args.json {
        output::print_json(&SessionSummary::from_session(session))?;
    } else if withheld.is_some() {
        output::print_lines(transcript::format_session(&View::new(
            session,
            ViewContext::default(),
        )))?;
    } else {
        output::print_lines(transcript::format_session(&View::for_replay(
            session,
            ViewContext::default(),
        )))?;
    }
    Ok(ExitStatus::Success)
}
