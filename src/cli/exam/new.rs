//! `dxpath exam new`

use std::path::PathBuf;

use anyhow::Context;

use crate::cli::ExitStatus;
use crate::cli::output::{self, OutputFiles};
use crate::exam::Exam;

/// Start an exam of your own from the sample
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam new -o spring.toml")]
pub struct Args {
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let sample = Exam::get_built_in_source("sample").context("there is no sample exam")?;
    OutputFiles::new(args.force, None::<&PathBuf>)
        .reserve(&args.output)?
        .write(sample)?;
    output::print_message(format!(
        "Wrote {0}. Edit it, then run: dxpath exam check {0}",
        args.output.display()
    ));
    Ok(ExitStatus::Success)
}
