//! `dxpath fit`

use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;

use super::ExitStatus;
use super::output::{self, OutputFiles};
use crate::authoring::fit::{self, ColumnKind, FitOptions};
use crate::input::table::Table;
use crate::report::terminal::{SCREEN_TEXT_WIDTH, render_lines};
use crate::scenario::Scenario;
use crate::{presentation, text};

/// Make a scenario from patients' records, and say how well it predicts new patients
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A CSV, TSV or xlsx table with one patient a row
    records: PathBuf,
    /// The column that holds each patient's diagnosis
    #[arg(long, value_name = "COLUMN")]
    diagnosis: String,
    /// The column that names each patient's clinic; each gets a prior of its own
    #[arg(long, value_name = "COLUMN")]
    site: Option<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns to use although they look like ids or seem to give the answer away
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Columns to treat as measurements, never as grades or bands
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    measured: Vec<String>,
    /// Columns to treat as results in order; a measurement is cut into bands
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    graded: Vec<String>,
    /// Columns to treat as results with no order, even if they are numbers
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Copy the patients' rows into the scenario, as cases to play
    #[arg(long)]
    patients: bool,
    /// Take names, notes, units, costs and the words for grades from an earlier scenario
    #[arg(long, value_name = "SCENARIO")]
    wording: Option<String>,
    /// Where to write the scenario
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Replace FILE if it exists
    #[arg(long)]
    force: bool,
    /// Print the cross-validation and the choices as JSON
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "Examples:
  dxpath fit clinic.xlsx --diagnosis final_dx -o clinic.toml
  dxpath fit trial.csv --diagnosis dx --site hospital --ignore outcome -o trial.toml
  dxpath fit more.csv --diagnosis dx --wording trial.toml -o trial.toml --force";

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let file = OutputFiles::new(args.force, [&args.records]).reserve(&args.output)?;
    let expected_columns: Vec<&str> = [&*args.diagnosis]
        .into_iter()
        .chain(args.site.as_deref())
        .collect();
    let table = Table::read(&args.records, &expected_columns)?;
    if crate::authoring::accuracy::has_accuracy_columns(&table) {
        return Err(super::import::suggest_import(&args.records));
    }
    table.warnings.iter().for_each(output::print_message);
    let options = args.build_options()?;
    let spinner = ProgressBar::new_spinner().with_message("fitting and cross-validating");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let fitted = fit::fit_scenario(&table, &options);
    spinner.finish_and_clear();
    let fitted = fitted?;
    file.write(&fitted.text)?;

    let warnings = presentation::fit::list_warnings(&fitted.report, options.wording.as_deref());
    warnings.iter().for_each(output::print_message);
    if args.json {
        output::print_json(&fitted.report)?;
    } else {
        let document = presentation::fit::build_report(&fitted.report);
        output::print_result(render_lines(&document, SCREEN_TEXT_WIDTH))?;
    }
    let privacy_note = if args.patients {
        "It holds the patients' rows, so share it with care."
    } else {
        "It holds no patient's row."
    };
    output::print_message(format!("Wrote {}. {privacy_note}", args.output.display()));
    Ok(ExitStatus::Success)
}

impl Args {
    fn build_options(&self) -> anyhow::Result<FitOptions> {
        let kinds = [
            (&self.measured, ColumnKind::Measured),
            (&self.graded, ColumnKind::Graded),
            (&self.categorical, ColumnKind::Categorical),
        ];
        let kinds = kinds
            .iter()
            .flat_map(|(names, kind)| names.iter().map(|n| (n.clone(), *kind)));
        let wording = self.wording.as_ref().map(|spec| Scenario::open(spec, None));
        Ok(FitOptions {
            diagnosis: self.diagnosis.clone(),
            site: self.site.clone(),
            ignore: self.ignore.clone(),
            keep: self.keep.clone(),
            kinds: kinds.collect(),
            patients: self.patients,
            wording: wording.transpose()?,
            title: self
                .records
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            command: self.format_command(),
        })
    }

    /// Returns this command line without directory names, since the scenario may be shared.
    fn format_command(&self) -> String {
        let get_file_name = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let values = [
            ("--diagnosis", self.diagnosis.clone()),
            ("--site", self.site.clone().unwrap_or_default()),
            ("--ignore", self.ignore.join(",")),
            ("--keep", self.keep.join(",")),
            ("--measured", self.measured.join(",")),
            ("--graded", self.graded.join(",")),
            ("--categorical", self.categorical.join(",")),
            (
                "--wording",
                get_file_name(self.wording.as_deref().unwrap_or_default().as_ref()),
            ),
        ];
        let mut command = format!(
            "dxpath fit {}",
            text::quote_shell_argument(&get_file_name(&self.records))
        );
        for (option, value) in values.iter().filter(|(_, value)| !value.is_empty()) {
            command += &format!(" {option} {}", text::quote_shell_argument(value));
        }
        if self.patients {
            command += " --patients";
        }
        command + " -o " + &text::quote_shell_argument(&get_file_name(&self.output))
    }
}
