//! `dxpath exam export`

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::ExamStoreArgs;
use crate::cli::output::{self, OutputFile};
use crate::cli::roster::RosterArgs;
use crate::cli::{ExitStatus, progress};
use crate::exam::AnonymizedExport;
use crate::input::table::Roster;
use crate::report::exam::write_csv;
use crate::text;

const ROSTER_HELP: &str = "The participants and their groups [default: the class's own]";

/// Copy a study's logs and groups under pseudonyms, for `dxpath report`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam export study.toml --logs logs --roster people.csv -o shared
  dxpath exam export study.toml --logs logs --roster people.csv --keep year -o shared --key key.csv")]
#[command(mut_arg("roster", |roster| roster.help(ROSTER_HELP)))]
pub struct Args {
    #[command(flatten)]
    records: ExamStoreArgs,
    /// A new directory, which gets logs/ and roster.csv
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    roster_args: RosterArgs,
    /// The roster's columns to keep [default: those that look like groups]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Option<Vec<String>>,
    /// Also write who has which pseudonym to this file, which must stay private
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let (store, directory) = (args.records.open()?.store, &args.output);
    ensure!(
        !directory.exists(),
        "{} exists; name a new directory",
        directory.display()
    );
    let key = args
        .key
        .as_deref()
        .map(|path| OutputFile::reserve(path, false))
        .transpose()?;
    let is_inside = |path: &Path, outer: &Path| {
        Some(
            std::path::absolute(path)
                .ok()?
                .starts_with(std::path::absolute(outer).ok()?),
        )
    };
    ensure!(
        is_inside(directory, store.log_directory()) != Some(true),
        "export to a directory outside {}, or each attempt would be there twice",
        store.log_directory().display()
    );
    ensure!(
        args.key.as_ref().and_then(|key| is_inside(key, directory)) != Some(true),
        "the key must be kept outside the export"
    );
    let roster = args.records.load_roster(&args.roster_args)?;
    let columns = select_columns(roster.as_ref(), args.keep.as_deref())?;

    // The directory is renamed only once it is complete.
    let write_error = || format!("cannot write {}", directory.display());
    let parent = std::path::absolute(directory)?.with_file_name("");
    let temp_directory = tempfile::Builder::new()
        .prefix(".dxpath-")
        .tempdir_in(parent)
        .with_context(write_error)?;
    let logs = temp_directory.path().join("logs");
    fs::create_dir(&logs).with_context(write_error)?;
    let export = AnonymizedExport::write_logs(&store, &logs, &progress::create_scan_bar())?;
    ensure!(
        export.log_count > 0,
        "{} has no attempt at `{}`",
        store.log_directory().display(),
        store.name()
    );
    super::print_warnings(&export.warnings);
    let rows = export.anonymize_roster(roster.as_ref(), &columns);
    OutputFile::reserve(&temp_directory.path().join("roster.csv"), false)?
        .write_with(|out| write_csv(out, &rows))?;
    if let Some(file) = key {
        let pairs = export
            .participants
            .iter()
            .map(|(pseudonym, id)| vec![pseudonym.as_str(), id]);
        let rows: Vec<_> = [vec!["pseudonym", "id"]].into_iter().chain(pairs).collect();
        file.write_with(|out| write_csv(out, &rows))?;
    }
    fs::rename(temp_directory.path(), directory).with_context(write_error)?;

    let retained_columns = match &rows[0][1..] {
        [] => "no other column".to_owned(),
        columns => text::format_list(columns, "and"),
    };
    let logs = text::format_count(export.log_count, "log");
    output::print_message(format!(
        "Wrote {logs} to {}, and a roster of pseudonyms with {retained_columns}.",
        directory.display()
    ));
    Ok(ExitStatus::Success)
}

fn select_columns(
    roster: Option<&Roster>,
    requested: Option<&[String]>,
) -> anyhow::Result<Vec<usize>> {
    let Some(requested) = requested else {
        return Ok(roster
            .map(AnonymizedExport::find_group_columns)
            .unwrap_or_default());
    };
    let roster = roster.context("--keep needs a --roster")?;
    let find = |name: &String| {
        let column = roster.table.find_column(name)?;
        let is_personal = column == roster.id_column || Some(column) == roster.name_column;
        ensure!(
            !is_personal,
            "the column `{name}` says who people are, so it cannot be kept"
        );
        Ok(column)
    };
    requested.iter().map(find).collect()
}
