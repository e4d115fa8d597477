//! `dxpath exam grade`

use std::path::{Path, PathBuf};

use anyhow::Context;
use rayon::prelude::*;

use super::{ExamStoreArgs, print_warnings};
use crate::cli::ExitStatus;
use crate::cli::output::{self, OutputFile, OutputFiles};
use crate::cli::roster::RosterArgs;
use crate::exam::{self, ExamResults, ExamStore};
use crate::report::exam::{self as forms, Gradebook};
use crate::report::{html, terminal};
use crate::{presentation, storage, text};

const ROSTER_HELP: &str =
    "Who should have sat it, so that absentees show [default: the class's own]";

/// Mark an exam as it was sat
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam grade spring.toml --logs logs
  dxpath exam grade spring.toml --logs logs --roster class.csv --csv marks.csv --form canvas
  dxpath exam grade spring.toml --logs logs --html examiner.html --sheets feedback")]
#[command(mut_arg("roster", |roster| roster.help(ROSTER_HELP)))]
pub struct Args {
    #[command(flatten)]
    records: ExamStoreArgs,
    #[command(flatten)]
    roster_args: RosterArgs,
    /// Print the marks, unrounded, as JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
    /// Write the marks as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// The layout of the CSV
    #[arg(
        long,
        visible_alias = "format",
        value_enum,
        default_value_t,
        requires = "csv"
    )]
    form: CsvLayout,
    /// Write the examiner's page: marks, distribution, cases and reliability
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a feedback sheet for each candidate into this directory
    #[arg(long, value_name = "DIR")]
    sheets: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum CsvLayout {
    /// Every case and part
    #[default]
    Plain,
    Moodle,
    Canvas,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let inputs = [&args.records.exam]
        .into_iter()
        .chain(&args.roster_args.roster);
    let mut outputs = OutputFiles::new(args.force, inputs);
    let csv = outputs.reserve_optional(&args.csv)?;
    let html_file = outputs.reserve_optional(&args.html)?;
    let roster = args.records.load_roster(&args.roster_args)?;
    let records = args.records.open()?;
    let store = &records.store;
    let action_log = store.load_action_log()?;
    let results = records.load_marks(&action_log, roster.as_ref())?;

    print_warnings(&results.warnings);
    let running = results.count_with_status(exam::CompletionStatus::Running);
    print_warnings((running > 0).then(|| {
        format!(
            "the attempt is still running for {}",
            text::format_count(running, "candidate")
        )
    }));
    if results.counted_attempts().next().is_none() {
        print_warnings([format_no_attempts_warning(store)]);
    }
    if let Some(directory) = &args.sheets {
        write_feedback_pages(&results, directory, args.force)?;
    }
    if let Some(file) = html_file {
        let page = presentation::exam::build_results_page(&results, &action_log);
        file.write_with(|out| html::write_page(&page, out))?;
    }
    if let Some(file) = csv {
        let gradebook = Gradebook::new(&results, roster.as_ref());
        let rows = match args.form {
            CsvLayout::Plain => gradebook.to_full_rows(),
            CsvLayout::Moodle => gradebook.to_moodle_rows(),
            CsvLayout::Canvas => {
                let assignment = gradebook.find_canvas_assignment()?;
                print_warnings((!assignment.is_in_roster).then(|| {
                    format!(
                        "marks are out of 100, for a new assignment `{}`; if Canvas already has \
                         one for this exam, give it the exam's title, and pass a new export as --roster",
                        assignment.heading
                    )
                }));
                gradebook.to_canvas_rows(&assignment)
            }
        };
        file.write_with(|out| forms::write_csv(out, &rows))?;
    }
    let written = [&args.csv, &args.html, &args.sheets].into_iter().flatten();
    written
        .clone()
        .for_each(|path| output::print_message(format!("Wrote {}", path.display())));
    if args.json {
        output::print_json(&forms::results_to_json(&results))?;
    } else if written.count() == 0 {
        let document = presentation::exam::describe_results(&results, &action_log);
        output::print_result(
            terminal::render_lines(&document, usize::MAX)
                .to_string()
                .trim_end(),
        )?;
    }
    Ok(if results.incomplete {
        ExitStatus::Failure
    } else {
        ExitStatus::Success
    })
}

fn write_feedback_pages<'a>(
    results: &'a ExamResults,
    directory: &Path,
    force: bool,
) -> anyhow::Result<()> {
    let attempts = results.candidates.iter().filter_map(|candidate_result| {
        Some((candidate_result, candidate_result.counted_attempt()?))
    });
    let with_path = |(candidate_result, marked_attempt): (&'a exam::CandidateResult, _)| {
        (
            directory.join(format!("{}.html", exam::to_file_stem(&candidate_result.id))),
            candidate_result,
            marked_attempt,
        )
    };
    let pages: Vec<_> = attempts.map(with_path).collect();
    let files = pages
        .iter()
        .map(|(path, ..)| OutputFile::reserve(path, force));
    let files = files.collect::<anyhow::Result<Vec<_>>>()?;
    storage::create_private_directory(directory)
        .with_context(|| format!("cannot create the directory {}", directory.display()))?;
    let files = files.into_par_iter().zip(&pages);
    files.try_for_each(|(file, (_, candidate_result, marked_attempt))| {
        let page = presentation::exam::build_feedback_page(candidate_result, marked_attempt);
        file.write_with(|out| html::write_page(&page, out))
    })
}

/// The exam's file may have been renamed since it was sat.
fn format_no_attempts_warning(store: &ExamStore) -> String {
    let others = ExamStore::list_exam_names(store.log_directory())
        .into_iter()
        .filter(|name| name != store.name());
    let others: Vec<String> = others.map(|name| format!("`{name}`")).collect();
    let message = format!(
        "{} has no attempt at `{}`",
        store.log_directory().display(),
        store.name()
    );
    if others.is_empty() {
        return message;
    }
    format!(
        "{message}; it has records of {}",
        text::format_list(&others, "and")
    )
}
