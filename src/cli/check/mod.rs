//! `dxpath check`

mod action_log;
mod log;

use std::path::{Path, PathBuf};

use super::{ExitStatus, output};
use crate::authoring::accuracy::is_accuracy_table;
use crate::presentation::scenario::describe_scenario;
use crate::report::terminal::render_lines;
use crate::scenario::{Scenario, limits};
use crate::{exam, input};

const PAGE_WIDTH: usize = 80;

/// Find every mistake in scenarios, exams or logs, and read good ones back
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath check my.toml
  dxpath check goitre
  dxpath check exam.toml session.jsonl")]
pub struct Args {
    /// Scenario, exam, log or .acts files, or the names of built-in scenarios
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let mut status = ExitStatus::Success;
    for (index, path) in args.files.iter().enumerate() {
        if index > 0 {
            output::print_result("")?;
        }
        match check_file(path) {
            Ok(ExitStatus::Success) => continue,
            Ok(ExitStatus::Failure) => {}
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => output::print_message(format!("error: {error:#}")),
        }
        status = ExitStatus::Failure;
    }
    Ok(status)
}

fn check_file(path: &Path) -> anyhow::Result<ExitStatus> {
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
    {
        return log::check_log(path);
    }
    if path
        .extension()
        .is_some_and(|extension| extension == exam::ActionLog::EXTENSION)
    {
        return action_log::check_action_log(path);
    }
    let spec = path.to_string_lossy();
    let is_exam = || {
        input::read_text(path, limits::MAX_FILE_MEBIBYTES).is_ok_and(|text| exam::is_exam(&text))
    };
    match Scenario::open(&spec, None) {
        Err(_) if path.is_file() && is_exam() => return super::exam::check_file(path),
        Err(_) if is_accuracy_table(path) => return Err(super::import::suggest_import(path)),
        scenario => {
            let document = describe_scenario(&spec, &*scenario?)?;
            output::print_result(render_lines(&document, PAGE_WIDTH))?;
        }
    }
    Ok(ExitStatus::Success)
}
