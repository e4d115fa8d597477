//! `dxpath exam release`, `receipt`, `override`, `pass-mark` and `resit`

use anyhow::{Context, bail};

use super::{ExamStoreArgs, print_action, print_warnings};
use crate::cli::roster::RosterArgs;
use crate::cli::{ExitStatus, output};
use crate::exam::format_mark;

const ROSTER_HELP: &str = "Lets an absentee on it be given a mark [default: the class's own]";

/// Close an exam, and let `exam take` show each candidate their feedback
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam release spring.toml --logs logs")]
pub struct ReleaseArgs {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// Even if that ends running attempts, or cancels resits
    #[arg(long)]
    force: bool,
}

/// Check a candidate's receipt against their log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam receipt spring.toml --logs logs --candidate ann 3f2a-91c0-77de-04b5
  dxpath exam receipt spring.toml --logs logs --candidate ann")]
pub struct ReceiptArgs {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// The receipt that the candidate holds; without it, the log's own is printed
    receipt: Option<String>,
    /// Whose it is
    #[arg(long, value_name = "ID")]
    candidate: String,
}

/// Set a candidate's mark by hand, with a recorded reason
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam override spring.toml --logs logs --candidate ann --mark 62 --reason \"appeal upheld\"
  dxpath exam override spring.toml --logs logs --candidate ann --withdraw --reason \"set in error\"")]
#[command(mut_arg("roster", |roster| roster.help(ROSTER_HELP)))]
pub struct OverrideArgs {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// Whose mark it is
    #[arg(long, value_name = "ID")]
    candidate: String,
    /// Out of 100
    #[arg(long, required_unless_present = "withdraw")]
    mark: Option<f64>,
    /// Go back to the mark that the answers earn
    #[arg(long, conflicts_with = "mark")]
    withdraw: bool,
    /// Why; the candidate sees it in their feedback
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    roster_args: RosterArgs,
}

/// Set the pass mark
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam pass-mark spring.toml 55 --logs logs")]
pub struct PassMarkArgs {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// Out of 100
    mark: f64,
}

/// Grant a candidate a new attempt, which then counts in place of the last
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam resit spring.toml --logs logs --candidate ann")]
pub struct ResitArgs {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// The candidate who may resit
    #[arg(long, value_name = "ID")]
    candidate: String,
    /// Even if their attempt is running, which ends it for good
    #[arg(long)]
    force: bool,
}

pub(crate) fn run_release(args: ReleaseArgs) -> anyhow::Result<ExitStatus> {
    print_action(args.records.open()?.release_results(args.force)?)
}

pub(crate) fn run_receipt(args: ReceiptArgs) -> anyhow::Result<ExitStatus> {
    let results = args.records.open()?.load_attempts()?;
    print_warnings(&results.warnings);
    let candidate_result = results.find_candidate(&args.candidate)?;
    let (id, attempts) = (&candidate_result.id, &candidate_result.attempts);
    let latest = attempts
        .first()
        .with_context(|| format!("{id} has no attempt"))?;
    let Some(input) = args.receipt else {
        output::print_result(format!("{}  {}", latest.receipt, latest.log_path.display()))?;
        return Ok(ExitStatus::Success);
    };
    let Some(matching) = attempts
        .iter()
        .find(|marked_attempt| marked_attempt.receipt.matches(&input))
    else {
        bail!(
            "that receipt does not match: {id}'s log, {}, gives {}",
            latest.log_path.display(),
            latest.receipt
        );
    };
    output::print_result(format!(
        "The receipt matches attempt {} by {id}: {}",
        matching.settings.attempt,
        matching.log_path.display()
    ))?;
    Ok(ExitStatus::Success)
}

pub(crate) fn run_override(args: OverrideArgs) -> anyhow::Result<ExitStatus> {
    let (records, roster) = (
        args.records.open()?,
        args.records.load_roster(&args.roster_args)?,
    );
    let (action, previous_mark) =
        records.override_mark(&args.candidate, args.mark, args.reason, roster.as_ref())?;
    let status = print_action(action)?;
    let previous_mark = previous_mark.map_or("blank".to_owned(), format_mark);
    output::print_message(format!("The mark was {previous_mark}."));
    Ok(status)
}

pub(crate) fn run_pass_mark(args: PassMarkArgs) -> anyhow::Result<ExitStatus> {
    print_action(args.records.open()?.set_pass_mark(args.mark)?)
}

pub(crate) fn run_resit(args: ResitArgs) -> anyhow::Result<ExitStatus> {
    print_action(
        args.records
            .open()?
            .grant_resit(&args.candidate, args.force)?,
    )
}
