//! `dxpath report`

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::output::{self, OutputFiles};
use super::roster::RosterArgs;
use super::{ExitStatus, progress};
use crate::input::table::Roster;
use crate::presentation::profile::{
    ProfileReport, build_report_document, build_report_page, describe_unmatched_ids,
};
use crate::profile::{
    CovariateAnalysis, Dataset, DatasetStatistics, SessionRecord, compare_groups,
};
use crate::report::html::write_page;
use crate::report::terminal::{SCREEN_TEXT_WIDTH, render_lines};
use crate::report::{ReportJson, write_step_csv};
use crate::session::{self, LogStore, Recording};
use crate::{class, text};

/// Turn logs into profiles of each subject, and compare groups
#[derive(clap::Args)]
#[command(
    after_help = "A damaged log or a stray file is named and skipped, and the exit status is then 1.

Examples:
  dxpath report
  dxpath report logs --html report.html --csv steps.csv
  dxpath report logs --subject ann
  dxpath report logs --roster roster.csv --by year
  dxpath report logs --roster roster.csv --explain year,course"
)]
pub struct Args {
    /// Logs, directories of logs, or a class directory [default: your own logs]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Report on this subject only; may be repeated
    #[arg(long = "subject", value_name = "ID")]
    subjects: Vec<String>,
    #[command(flatten)]
    people: RosterArgs,
    /// Compare the groups in this column of the roster
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Say which of these columns of the roster bear on which habit
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    explain: Vec<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write one row for each step; - is standard output
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write one page, with charts, that needs no network
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Replace the CSV or HTML file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let prints_csv = args.csv.as_deref() == Some(Path::new("-"));
    ensure!(
        !(prints_csv && args.json),
        "--json and `--csv -` cannot share standard output"
    );
    let mut outputs = OutputFiles::new(args.force, &args.people.roster);
    let csv = outputs.reserve_optional(&args.csv)?;
    let html = outputs.reserve_optional(&args.html)?;

    let roster = args.read_roster()?;
    let (sessions, skipped) = args.read_logs()?;
    let mut dataset = Dataset::new(sessions, roster);
    if args.subjects.is_empty() {
        let unmatched = dataset.find_unmatched_ids();
        unmatched
            .iter()
            .flat_map(describe_unmatched_ids)
            .for_each(output::print_message);
    } else {
        dataset.retain_subjects(&args.subjects)?;
    }
    let status = if skipped.is_empty() {
        ExitStatus::Success
    } else {
        ExitStatus::Failure
    };

    let prints_tables = args.csv.is_none() && html.is_none() && !args.json;
    let is_comparing = args.by.is_some() || !args.explain.is_empty();
    if prints_tables || args.json || html.is_some() || is_comparing {
        let report = ProfileReport::new(args.compute_statistics(&dataset)?, skipped);
        if let Some(file) = html {
            file.write_with(|out| write_page(&build_report_page(&report), out))?;
        }
        if args.json {
            output::print_json(&ReportJson::new(&report))?;
        } else if args.html.is_none() && !prints_csv {
            output::print_result(render_lines(
                &build_report_document(&report),
                SCREEN_TEXT_WIDTH,
            ))?;
        }
    }
    if let Some(file) = csv {
        file.write_with(|out| write_step_csv(&dataset, out))?;
    }
    for file in [args.csv.filter(|_| !prints_csv), args.html]
        .into_iter()
        .flatten()
    {
        output::print_message(format_args!("Wrote {}", file.display()));
    }
    Ok(status)
}

impl Args {
    /// Runs first, so that an unknown `--by` column is rejected before the slow work.
    fn read_roster(&self) -> anyhow::Result<Option<Roster>> {
        let Some(roster) = self.people.load_roster(&self.paths)? else {
            let is_needed = self.by.is_some() || !self.explain.is_empty();
            ensure!(
                !is_needed,
                "--by and --explain name columns of a roster; add --roster FILE"
            );
            return Ok(None);
        };
        if let Some(column) = &self.by {
            roster.table.find_column(column)?;
        }
        Ok(Some(roster))
    }

    /// The sessions, and a sentence for each file that was skipped.
    fn read_logs(&self) -> anyhow::Result<(Vec<SessionRecord>, Vec<String>)> {
        let arguments = self.paths.iter();
        let mut paths: Vec<PathBuf> = arguments
            .map(|path| class::find_log_directory(path).unwrap_or_else(|| path.clone()))
            .collect();
        if paths.is_empty() {
            let store = LogStore::for_current_user()?;
            ensure!(
                !store.list_logs().is_empty(),
                "you have no sessions yet; try `dxpath play`"
            );
            paths.push(store.directory);
        }
        let reduce = |path: &Path, recording: Recording| {
            let first = recording.mismatches.first();
            let mismatch = first.map(|first| format!("{}, {first}", path.display()));
            let is_withheld = recording.check_reviewable().is_err();
            (
                SessionRecord::from_recording(path, &recording),
                mismatch,
                is_withheld,
            )
        };
        let scan = session::scan_logs(&paths, &progress::create_scan_bar(), reduce);
        let mut sessions = Vec::with_capacity(scan.logs.len());
        let withheld_count = scan
            .logs
            .iter()
            .filter(|(.., is_withheld)| *is_withheld)
            .count();
        if withheld_count > 0 {
            let withheld = text::format_count(withheld_count, "unfinished blind session");
            output::print_message(format_args!("left out {withheld}"));
        }
        for (records, mismatch, _) in scan.logs {
            sessions.extend(records);
            if let Some(mismatch) = mismatch {
                output::print_message(format_args!(
                    "warning: {mismatch}; the report uses the recomputed value"
                ));
            }
        }
        if scan.duplicate_count > 0 {
            output::print_message(format_args!(
                "left out {}",
                text::format_count(scan.duplicate_count, "repeated log")
            ));
        }
        // The roster and earlier reports often lie beside the logs.
        let named = [&self.people.roster, &self.csv, &self.html];
        let is_named = |path: &Path| {
            let mut named = named.into_iter().flatten();
            named.any(|other| same_file::is_same_file(path, other).unwrap_or(false))
        };
        let skipped = scan
            .skipped
            .into_iter()
            .filter(|file| !is_named(&file.path));
        let skipped: Vec<String> = skipped.map(|file| file.reason).collect();
        for reason in &skipped {
            output::print_message(format_args!("skipped: {}", text::sanitize_line(reason)));
        }
        if sessions.is_empty() {
            let names: Vec<_> = paths
                .iter()
                .take(3)
                .map(|path| path.to_string_lossy())
                .collect();
            bail!(
                "there are no sessions to report in {}",
                text::format_list(&names, "or")
            );
        }
        Ok((sessions, skipped))
    }

    fn compute_statistics<'a>(
        &self,
        dataset: &'a Dataset,
    ) -> anyhow::Result<DatasetStatistics<'a>> {
        let mut statistics = DatasetStatistics::from_dataset(dataset);
        let Some(roster) = dataset.roster() else {
            return Ok(statistics);
        };
        if let Some(column) = &self.by {
            statistics.groups = Some(compare_groups(&mut statistics.subjects, roster, column)?);
        }
        if !self.explain.is_empty() {
            let analysis = CovariateAnalysis::fit(
                &statistics.subjects,
                roster,
                &self.explain,
                &progress::create_sampling_bar(),
            );
            statistics.covariates = Some(analysis.context("cannot explain the subjects' habits")?);
        }
        Ok(statistics)
    }
}
