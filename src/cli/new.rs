//! `dxpath new`

use std::path::PathBuf;

use super::ExitStatus;
use super::output::{self, OutputFiles};
use crate::scenario::{Scenario, TEMPLATE};

/// Start a scenario from a commented template, or from a copy of another
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath new -o my.toml
  dxpath new goitre -o my-goitre.toml")]
pub struct Args {
    /// The scenario to copy: a file, or the name of a built-in one
    scenario: Option<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let file = OutputFiles::new(args.force, &args.scenario).reserve(&args.output)?;
    match &args.scenario {
        Some(spec) => file.write(&*Scenario::open(spec, None)?.text)?,
        None => file.write(TEMPLATE)?,
    }
    let path = args.output.display();
    output::print_message(format!(
        "Wrote {path}. Edit it, then run: dxpath check {path}"
    ));
    Ok(ExitStatus::Success)
}
