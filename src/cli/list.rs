//! `dxpath list`

use anyhow::ensure;
use serde_json::json;

use super::{ExitStatus, output};
use crate::scenario::{self, Difficulty, Scenario};
use crate::text::{self, Column, Table};

/// List the built-in scenarios by complaint and difficulty
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath list
  dxpath list pneumonia
  dxpath list fever advanced
  dxpath list --json")]
pub struct Args {
    /// Words to find in a name, title, complaint, difficulty or diagnosis
    words: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let query = args.words.join(" ");
    let groups = scenario::group_listings(scenario::get_built_in_listings(), &query);
    if args.json {
        let is_listed = |name: &str| groups.iter().flatten().any(|listing| listing.name == name);
        let sources = scenario::list_built_ins().filter(|(name, _)| is_listed(name));
        let scenarios = sources.map(|(name, text)| Scenario::compile(name, text));
        let scenarios = scenarios.collect::<Result<Vec<_>, _>>()?;
        let scenarios = scenarios.iter().map(|scenario| {
            json!({
                "name": scenario.name,
                "title": scenario.title,
                "complaint": scenario.complaint,
                "difficulty": scenario.difficulty.map(Difficulty::as_str),
                "source": scenario.source,
                "population": scenario.population,
                "caveat": scenario.format_caveat(),
                "diagnoses": scenario.list_diagnosis_ids(),
                "tests": scenario.tests.iter().map(|test| &test.id).collect::<Vec<_>>(),
                "patients": scenario.patients.iter().map(|patient| &patient.id).collect::<Vec<_>>(),
            })
        });
        output::print_json(&json!({ "scenarios": scenarios.collect::<Vec<_>>() }))?;
        return Ok(ExitStatus::Success);
    }
    ensure!(
        !groups.is_empty(),
        "no built-in scenario matches {}; `dxpath list` shows them all",
        text::quote_text(&query)
    );
    let mut table = Table::new([
        Column::left("name"),
        Column::left("difficulty"),
        Column::right("diagnoses"),
        Column::left("title"),
    ]);
    for group in &groups {
        table.add_row([group[0].get_complaint(), "", "", ""]);
        for listing in group {
            table.add_row([
                &*format!("  {}", listing.name),
                listing.get_difficulty_name(),
                &listing.diagnosis_names.len().to_string(),
                &listing.title,
            ]);
        }
    }
    output::print_result(table)?;
    output::print_message(
        "Play one with `dxpath play NAME`, or see its sources with `dxpath check NAME`.\nSome figures are illustrative, and no clinician has reviewed these scenarios.",
    );
    Ok(ExitStatus::Success)
}
