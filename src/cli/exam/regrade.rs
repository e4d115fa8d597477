//! `dxpath exam regrade`

use super::{ExamStoreArgs, print_action, print_warnings};
use crate::app::admin::{RegradePreview, RegradeRequest};
use crate::cli::{ExitStatus, output};
use crate::presentation::regrade::describe_mark_changes;

/// Show how corrected files or a void case would change the marks; --apply records it
#[derive(clap::Args)]
#[command(
    after_help = "With no --void or --restore, the answers are marked on the scenarios and weights that the
exam's files have now. No log is ever altered.

Examples:
  dxpath exam regrade spring.toml --logs logs
  dxpath exam regrade spring.toml --logs logs --apply --reason \"TSH figures were swapped\"
  dxpath exam regrade spring.toml --logs logs --void 2 --apply --reason \"ambiguous story\""
)]
pub struct Args {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// Leave this case, as numbered in the exam's file, out of the marks
    #[arg(long, value_name = "CASE")]
    void: Option<usize>,
    /// Put a void case back
    #[arg(long, value_name = "CASE", conflicts_with = "void")]
    restore: Option<usize>,
    /// Record the change, so that every later marking follows it
    #[arg(long, requires = "reason")]
    apply: bool,
    /// Why; candidates see it in their feedback
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let records = args.records.open()?;
    let request = match args.void.or(args.restore) {
        Some(case_number) => RegradeRequest::SetVoid {
            case_number,
            is_void: args.void.is_some(),
        },
        None => RegradeRequest::UseCorrectedFiles {
            exam_path: &args.records.exam,
        },
    };
    let reason = args.reason.unwrap_or_default();
    let preview = RegradePreview::compute(&records, request, reason, |warning| {
        print_warnings([warning])
    })?;
    output::print_unwrapped(&describe_mark_changes(&preview.before, &preview.after))?;
    if args.apply {
        return print_action(records.record_action(preview.action)?);
    }
    output::print_message(
        "Nothing is recorded yet. To make this change, add --apply --reason \"...\"",
    );
    Ok(ExitStatus::Success)
}
