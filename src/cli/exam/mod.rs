//! `dxpath exam`

mod admin;
mod check;
mod export;
mod grade;
mod new;
mod regrade;
mod take;

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

pub(crate) use check::{check_file, collect_warnings};

use super::roster::RosterArgs;
use super::{ExitStatus, output, progress};
use crate::app::admin::ExamRecords;
use crate::class;
use crate::exam::ExamAction;
use crate::input::table::Roster;

/// Write, sit and mark exams
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam new -o spring.toml
  dxpath exam check spring.toml
  dxpath exam take spring.toml --candidate ann --logs logs
  dxpath exam grade spring.toml --logs logs")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    New(new::Args),
    Check(check::Args),
    Take(take::Args),
    Mock(take::MockArgs),
    Grade(grade::Args),
    Release(admin::ReleaseArgs),
    Receipt(admin::ReceiptArgs),
    Regrade(regrade::Args),
    Override(admin::OverrideArgs),
    PassMark(admin::PassMarkArgs),
    Resit(admin::ResitArgs),
    Export(export::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    match args.command {
        Command::New(args) => new::run(args),
        Command::Check(args) => check::run(args),
        Command::Take(args) => take::run(args),
        Command::Mock(args) => take::run_mock(args),
        Command::Grade(args) => grade::run(args),
        Command::Release(args) => admin::run_release(args),
        Command::Receipt(args) => admin::run_receipt(args),
        Command::Regrade(args) => regrade::run(args),
        Command::Override(args) => admin::run_override(args),
        Command::PassMark(args) => admin::run_pass_mark(args),
        Command::Resit(args) => admin::run_resit(args),
        Command::Export(args) => export::run(args),
    }
}

/// An exam and its records.
#[derive(clap::Args)]
struct ExamStoreArgs {
    /// The exam's TOML file, whose stem names its records
    exam: PathBuf,
    /// The directory of attempts, or a class directory
    #[arg(long, value_name = "DIR", value_parser = PathBufValueParser::new().map(resolve_log_directory))]
    logs: PathBuf,
}

fn resolve_log_directory(given: PathBuf) -> PathBuf {
    class::find_log_directory(&given).unwrap_or(given)
}

impl ExamStoreArgs {
    fn open(&self) -> anyhow::Result<ExamRecords> {
        ExamRecords::open(&self.exam, &self.logs, || {
            Box::new(progress::create_scan_bar())
        })
    }

    /// Loads `--roster`, or else the roster of the class that contains the log directory.
    fn load_roster(&self, given: &RosterArgs) -> anyhow::Result<Option<Roster>> {
        given.load_roster(&[self.logs.join("..")])
    }
}

fn print_action(action: ExamAction) -> anyhow::Result<ExitStatus> {
    output::print_result(format!("Recorded: {action}"))?;
    Ok(ExitStatus::Success)
}

pub(super) fn print_warnings(warnings: impl IntoIterator<Item = impl ToString>) {
    for warning in warnings {
        output::print_message(format!(
            "warning: {}",
            crate::text::sanitize_line(&warning.to_string())
        ));
    }
}
