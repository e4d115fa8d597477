//! `dxpath replay`

use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use serde_json::json;

use super::ExitStatus;
use super::output::{self, OutputFiles};
use crate::app::LocalWorkspace;
use crate::scenario::ScenarioCache;
use crate::session::{LogStore, Recording, Session, SessionSummary};
use crate::text;
use crate::ui::line::transcript;
use crate::ui::tui::{ReplayScreen, terminal, write_asciicast};

/// Step through a recorded session
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath replay monday.jsonl
  dxpath replay ann.jsonl bob.jsonl      overlay two paths for the same patient
  dxpath replay monday.jsonl --cast monday.cast")]
pub struct Args {
    /// A session's log, or an exam attempt's
    log: PathBuf,
    /// More logs of the same patient, to overlay in the triangle
    #[arg(value_name = "OTHER", conflicts_with_all = ["json", "plain"])]
    others: Vec<PathBuf>,
    /// Only this case of an exam attempt
    #[arg(long, value_name = "N")]
    case: Option<usize>,
    /// Print the session as JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Print a transcript; chosen by itself when there is no terminal
    #[arg(long, group = "form")]
    plain: bool,
    /// Write an asciicast, which asciinema plays
    #[arg(long, group = "form", value_name = "FILE")]
    cast: Option<PathBuf>,
    /// Replace the --cast file if it exists
    #[arg(long, requires = "cast")]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let cast = OutputFiles::new(args.force, [&args.log]).reserve_optional(&args.cast)?;
    let scenario_cache = ScenarioCache::default();
    let mut recording = read_reviewable(&args.log, &scenario_cache)?;
    if let Some(number) = args.case {
        let (name, total) = (args.log.display(), recording.sessions.len());
        let case_count = text::format_count(total, "case");
        ensure!(
            (1..=total).contains(&number),
            "there is no case {number}: {name} has {case_count}"
        );
        recording.retain_case(number - 1);
    }
    let others = args
        .others
        .iter()
        .map(|path| read_overlay(path, &recording, &scenario_cache));
    let others: Vec<Recording> = others.collect::<Result<_, _>>()?;

    if args.json {
        let summaries: Vec<SessionSummary> = recording
            .sessions
            .iter()
            .map(SessionSummary::from_session)
            .collect();
        match (&recording.metadata.exam, args.case) {
            (Some(_), None) => output::print_json(&json!({ "cases": summaries }))?,
            _ => output::print_json(&summaries[0])?,
        }
    } else if let Some(cast) = cast {
        let workspace = LocalWorkspace(LogStore::for_current_user()?);
        cast.write_with(|out| write_asciicast(out, recording, others, workspace))?;
    } else if !args.plain && terminal::is_available() {
        terminal::run_screen(
            ReplayScreen::new(recording, others),
            LocalWorkspace(LogStore::for_current_user()?),
        )?;
    } else {
        let recordings = [&recording].into_iter().chain(&others);
        output::print_lines(recordings.flat_map(transcript::format_recording).collect())?;
    }
    Ok(ExitStatus::Success)
}

/// Reads a log to overlay, which must share a patient with `first`.
fn read_overlay(
    path: &Path,
    first: &Recording,
    scenario_cache: &ScenarioCache,
) -> anyhow::Result<Recording> {
    let other = read_reviewable(path, scenario_cache)?;
    let is_shared = |other_session: &Session| {
        let mut base_session = first.sessions.iter();
        base_session.any(|base_session| base_session.case().has_same_patient(other_session.case()))
    };
    ensure!(
        other.sessions.iter().any(is_shared),
        "{} is of another patient; sessions share one when they have the same scenario and --seed",
        path.display()
    );
    Ok(other)
}

fn read_reviewable(path: &Path, scenario_cache: &ScenarioCache) -> anyhow::Result<Recording> {
    let recording = read_recording(path, scenario_cache)?;
    let name = path.display();
    let reviewable = recording.check_reviewable();
    reviewable.map_err(|reason| anyhow!("{name}: {reason}; carry it on with `dxpath resume`"))?;
    Ok(recording)
}

/// Reads a log, and prints each mismatch to standard error.
pub(super) fn read_recording(
    path: &Path,
    scenario_cache: &ScenarioCache,
) -> anyhow::Result<Recording> {
    let recording = Recording::read(path, scenario_cache)?;
    for mismatch in &recording.mismatches {
        output::print_message(format!("{}, {mismatch}", path.display()));
    }
    Ok(recording)
}
