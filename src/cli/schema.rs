//! `dxpath schema`

use super::{ExitStatus, output};
use crate::{exam, scenario};

/// Print a JSON Schema, with which an editor can check a file as you type
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath schema scenario > scenario.schema.json

Then start the TOML file with the line:  #:schema ./scenario.schema.json")]
pub struct Args {
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Scenario,
    Exam,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let schema = match args.format {
        Format::Scenario => scenario::build_scenario_schema(),
        Format::Exam => exam::build_exam_schema(),
    };
    output::print_result(format!("{schema:#}"))?;
    Ok(ExitStatus::Success)
}
