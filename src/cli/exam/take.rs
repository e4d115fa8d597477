//! `dxpath exam take` and `dxpath exam mock`

use std::path::{Path, PathBuf};

use anyhow::bail;
use jiff::Timestamp;

use super::ExamStoreArgs;
use crate::app::admin::open_local_store;
use crate::app::{ExamFlow, ExamStage, LocalWorkspace, Workspace};
use crate::cli::{ExitStatus, output, session_runner};
use crate::presentation::exam::describe_receipt;
use crate::session::LogStore;
use crate::ui::line::exam::{format_conclusion, format_document, run_exam};
use crate::ui::tui::exam::ExamScreen;
use crate::ui::tui::terminal;

/// Take an exam, or resume it
#[derive(clap::Args)]
#[command(
    after_help = "An exam on your own machine keeps no secrets from someone who can read its files.
For one that counts, use `dxpath serve`.

Examples:
  dxpath exam take spring.toml --candidate ann --logs logs
  dxpath exam take spring.toml --candidate ann --logs logs --script answers.txt"
)]
pub struct Args {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// The candidate's id
    #[arg(long, value_name = "ID")]
    candidate: String,
    /// Line by line, with no full screen
    #[arg(long)]
    plain: bool,
    /// Take the answers from a file, or - for standard input
    #[arg(long, value_name = "FILE", conflicts_with = "plain")]
    script: Option<PathBuf>,
    /// Start another attempt at a mock exam that the candidate has finished
    #[arg(long)]
    new: bool,
}

/// Take the built-in mock exam, which is marked at once
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam mock
  dxpath exam mock --new --plain")]
pub struct MockArgs {
    /// Start another attempt if you have finished one
    #[arg(long)]
    new: bool,
    /// Line by line, with no full screen
    #[arg(long)]
    plain: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let store = open_local_store(&args.records.exam, &args.records.logs)?;
    let mut flow = ExamFlow::open_local(args.records.exam, store, args.candidate)?;
    if args.new {
        flow.request_new_attempt(Timestamp::now())?;
    }
    match &args.script {
        Some(script) => take_from_script(&flow, script),
        None => take_interactively(flow, args.plain),
    }
}

pub(crate) fn run_mock(args: MockArgs) -> anyhow::Result<ExitStatus> {
    let mut flow = LocalWorkspace(LogStore::for_current_user()?).enter_mock()?;
    if args.new {
        flow.request_new_attempt(Timestamp::now())?;
    }
    take_interactively(flow, args.plain)
}

fn take_interactively(mut flow: ExamFlow, plain: bool) -> anyhow::Result<ExitStatus> {
    if plain || !terminal::is_available() {
        let exit_reason = session_runner::with_console(|console| run_exam(flow, console))?;
        exit_reason.into_result()?;
        return Ok(ExitStatus::Success);
    }
    let workspace = LocalWorkspace(LogStore::for_current_user()?);
    terminal::run_screen(ExamScreen::new(flow.clone()), workspace)?;
    // Printed after leaving the alternate screen, so that it stays in the scrollback.
    flow.reload();
    let page = flow.load_page(Timestamp::now())?;
    let status = page.status;
    match page.stage {
        ExamStage::Over(conclusion) => {
            output::print_lines(format_document(&describe_receipt(&conclusion)))?
        }
        ExamStage::Ready(_) | ExamStage::Running(_) => output::print_message(format!(
            "The exam is still {status}. Run the same command to come back."
        )),
        ExamStage::Unavailable => bail!("{} is {status}", status.title),
    }
    Ok(ExitStatus::Success)
}

fn take_from_script(flow: &ExamFlow, path: &Path) -> anyhow::Result<ExitStatus> {
    // Read before the timer starts, so that a mistyped path costs no time.
    let (name, script) = session_runner::read_script(path)?;
    let outcome = flow.run_script(&name, &script)?;
    let page = flow.load_page(Timestamp::now())?;
    let mut lines = vec![format!(
        "Answers taken: {}, after {} already on record.",
        outcome.added_count, outcome.previous_count
    )];
    if let ExamStage::Running(progress) = page.stage {
        lines.push(format!(
            "The attempt is unfinished, at case {} of {}.",
            progress.case_number, progress.case_count
        ));
    }
    lines.extend(format_conclusion(flow, &page));
    // An error in the script has priority over a closed pipe.
    let printed = output::print_lines(lines);
    outcome.error.map_or(Ok(()), Err)?;
    printed?;
    Ok(ExitStatus::Success)
}
