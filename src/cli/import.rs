//! `dxpath import`

use std::path::{Path, PathBuf};

use anyhow::{anyhow, bail};

use super::ExitStatus;
use super::output::{self, OutputFiles};
use crate::authoring::accuracy::{self, ImportedTable};
use crate::authoring::import::{Imported, Network};
use crate::report::terminal::{SCREEN_TEXT_WIDTH, render_lines};
use crate::{presentation, text};

/// Make a scenario from a table of likelihood ratios, or from a Bayesian network
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A CSV, TSV or xlsx table of accuracy, or a BIF, GeNIe XDSL or Hugin NET network
    file: PathBuf,

    /// For a table: each diagnosis's prior; the remainder goes to `other`
    #[arg(long, value_name = "ID=P,...", value_delimiter = ',', requires = "output", conflicts_with_all = ["diagnosis", "tests"])]
    prior: Vec<String>,

    /// For a network: the node whose states are the diagnoses; leave it out to list the likely ones
    #[arg(long, value_name = "NODE", requires = "output")]
    diagnosis: Option<String>,

    /// For a network: the nodes that can be ordered, or `all` [default: the file's observations, or the leaves]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tests: Vec<String>,

    /// Where to write the scenario
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

const EXAMPLES: &str = "Examples:
  dxpath import chest-pain.csv --prior ACS=0.15,PE=0.05 -o chest-pain.toml
  dxpath import child.bif
  dxpath import child.bif --diagnosis Disease -o child.toml
  dxpath import asia.xdsl --diagnosis LungCancer --tests XRay,Smoking -o asia.toml
  dxpath import pathfinder.bif --diagnosis Fault --tests all -o pathfinder.toml";

const TABLE_EXTENSIONS: [&str; 5] = ["csv", "tsv", "xlsx", "xls", "ods"];

/// Returns the error for a table of accuracy that was given to another command.
pub(crate) fn suggest_import(path: &Path) -> anyhow::Error {
    let file = path.to_string_lossy();
    anyhow!(
        "{file} is a table of test accuracy; make a scenario from it with\n  dxpath import {} --prior ID=P,... -o FILE",
        text::quote_shell_argument(&file)
    )
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let extension = args.file.extension().unwrap_or_default();
    let is_table = TABLE_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    if is_table || !args.prior.is_empty() {
        import_table(&args)
    } else {
        import_network(&args)
    }
}

fn import_table(args: &Args) -> anyhow::Result<ExitStatus> {
    let ImportedTable { scenario, warnings } = accuracy::import_table(&args.file, &args.prior)?;
    let Some(path) = &args.output else {
        bail!("give the scenario's path with -o FILE");
    };
    OutputFiles::new(args.force, [&args.file])
        .reserve(path)?
        .write(&*scenario.text)?;
    warnings.iter().for_each(output::print_message);
    let comparison = presentation::accuracy::compare_ratios(&scenario);
    output::print_result(render_lines(&comparison, SCREEN_TEXT_WIDTH))?;
    output::print_message(format!(
        "Wrote {}: {} and {}.",
        path.display(),
        text::format_count(scenario.diagnoses.len(), "diagnosis"),
        text::format_count(scenario.tests.len(), "test"),
    ));
    Ok(ExitStatus::Success)
}

fn import_network(args: &Args) -> anyhow::Result<ExitStatus> {
    let (Some(diagnosis), Some(path)) = (&args.diagnosis, &args.output) else {
        let network = Network::read(&args.file)?;
        let document =
            presentation::import::build_candidate_list(&network.rank_diagnosis_candidates());
        let candidates = render_lines(&document, SCREEN_TEXT_WIDTH);
        let message =
            format!("the diagnosis with --diagnosis NODE. The likeliest nodes:\n\n{candidates}");
        if args.output.is_some() {
            bail!("choose {message}");
        }
        output::print_result(format!("Choose {message}"))?;
        return Ok(ExitStatus::Success);
    };
    let output_file = OutputFiles::new(args.force, [&args.file]).reserve(path)?;
    let network = Network::read(&args.file)?;
    let file = args.file.file_name().unwrap_or_default().to_string_lossy();
    let Imported { draft, toml } = network.to_scenario(&file, diagnosis, &args.tests)?;
    output_file.write(&toml)?;
    output::print_message(format!(
        "Wrote {}: {}, {} and {}.",
        path.display(),
        text::format_count(draft.diagnoses.len(), "diagnosis"),
        text::format_count(draft.tests.len(), "test"),
        text::format_count(draft.hidden.len(), "hidden node"),
    ));
    Ok(ExitStatus::Success)
}
