//! `dxpath sites`

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::ExitStatus;
use super::output::{self, OutputFiles};
use crate::input::{self, table::Table};
use crate::presentation::sites::{build_details, build_overview, build_page, describe_warning};
use crate::report::html::write_page;
use crate::report::sites_export::{build_json, format_dot, write_draws_csv};
use crate::report::terminal::render_lines;
use crate::sites::{self, Model, Request, SitesError};

const MAX_GRAPH_MEBIBYTES: u64 = 1;
const TEXT_WIDTH: usize = 80;

/// Boxed, as it is much larger than the other commands' arguments.
pub type Args = Box<Options>;

/// Compare sites or cohorts: how a table of counts varies between them, and with what
///
/// Fits Johnson's random-effects graphical model. It samples until every R-hat is under 1.01 and
/// every effective sample size is over 400, and fails if that takes more than --max-draws.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A table with a row for each site and cell, or for each individual if there is no --count
    counts: PathBuf,
    /// The column that names each row's site
    #[arg(long, value_name = "COLUMN")]
    site: String,
    /// The categorical columns that classify individuals
    #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
    response: Vec<String>,
    /// The column of counts
    #[arg(long, value_name = "COLUMN")]
    count: Option<String>,
    /// Each row is one individual, even if the rows look like a table of counts
    #[arg(long, conflicts_with = "count")]
    individuals: bool,
    /// Columns that describe sites. Also log(X), factor(X), X^2, X:Y (a product) and X*Y (X, Y and X:Y)
    #[arg(long, value_name = "X,Y", value_delimiter = ',')]
    covariate: Vec<String>,
    /// The level that effects are measured from [default: the first in the file]
    #[arg(long, value_name = "COLUMN=LEVEL", value_delimiter = ',', value_parser = parse_reference)]
    reference: Vec<(String, String)>,
    /// The models to fit [default: all three, or none beside a --graph]
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    model: Vec<Model>,
    /// Fit this chain graph: edges such as "x -> a, a -- b", or a file of them or of DOT
    #[arg(long, value_name = "EDGES|FILE")]
    graph: Option<String>,
    /// Leave out the model of how the covariates go together
    #[arg(long)]
    no_covariate_model: bool,
    /// The same seed repeats a run
    #[arg(long, value_name = "N", default_value_t = Request::default().seed)]
    seed: u64,
    /// Draws in each of the four chains before convergence is first tested [default: 500 to 2000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(20..))]
    min_draws: Option<u32>,
    /// Draws in each chain after which a fit fails [default: 20000, or --min-draws if more]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(20..))]
    max_draws: Option<u32>,
    /// Print only the summary, the models and the graph
    #[arg(long, conflicts_with = "json")]
    brief: bool,
    /// Print every model's results as JSON
    #[arg(long)]
    json: bool,
    /// Write a page with forest plots, and the sites in a ternary plot for a response of three levels
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the chain graph for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write the posterior draws as CSV
    #[arg(long, value_name = "FILE")]
    draws: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

const EXAMPLES: &str = "Examples:
  dxpath sites patients.csv --site hospital --response diagnosis
  dxpath sites counts.csv --site clinic --response diagnosis,outcome --count n \\
      --covariate 'region,log(beds)' --html clinics.html
  dxpath sites counts.csv --site clinic --response diagnosis,outcome --count n \\
      --covariate region --graph 'region -> diagnosis, diagnosis -- outcome'";

fn parse_reference(argument: &str) -> anyhow::Result<(String, String)> {
    let (column, level) = argument
        .split_once('=')
        .context("write it as COLUMN=LEVEL")?;
    Ok((column.to_owned(), level.to_owned()))
}

impl Options {
    fn build_request(&self) -> anyhow::Result<Request> {
        let graph = match &self.graph {
            Some(edges)
                if !Path::new(edges).exists()
                    && (edges.trim().is_empty()
                        || edges.contains(['>', '<', '→', '←', '—'])
                        || edges.contains("--")) =>
            {
                Some(edges.clone())
            }
            Some(file) => Some(input::read_text(Path::new(file), MAX_GRAPH_MEBIBYTES)?),
            None => None,
        };
        let mut models = self.model.clone();
        if graph.is_some() {
            models.push(Model::Graph);
        } else if models.is_empty() {
            models.extend(Model::STANDARD);
        }
        let draws = self.min_draws.map(|draws| draws as usize);
        Ok(Request {
            site_noun: "site",
            site: self.site.clone(),
            responses: self.response.clone(),
            count: self.count.clone(),
            individuals: self.individuals,
            covariates: self.covariate.clone(),
            references: self.reference.clone(),
            models,
            graph,
            covariate_model: !self.no_covariate_model,
            seed: self.seed,
            initial_draws: draws,
            max_draws: self
                .max_draws
                .map_or(sites::MAX_DRAWS.max(draws.unwrap_or(0)), |draws| {
                    draws as usize
                }),
        })
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let request = args.build_request()?;
    let graph = args.graph.as_deref().map(Path::new);
    let mut outputs = OutputFiles::new(args.force, graph.into_iter().chain([&*args.counts]));
    let html = outputs.reserve_optional(&args.html)?;
    let dot = outputs.reserve_optional(&args.dot)?;
    let draws = outputs.reserve_optional(&args.draws)?;
    let required_columns = [&args.site]
        .into_iter()
        .chain(&args.response)
        .chain(&args.count);
    let table = Table::read(
        &args.counts,
        &required_columns.map(String::as_str).collect::<Vec<_>>(),
    )?;
    table.warnings.iter().for_each(output::print_message);
    let analysis =
        match sites::analyse_table(&table, &request, &super::progress::create_sampling_bar()) {
            Err(error @ SitesError::NotConverged { .. }) => {
                anyhow::bail!("{error}. Raise --max-draws, merge rare levels or drop covariates")
            }
            analysis => analysis?,
        };
    analysis
        .data
        .warnings
        .iter()
        .map(describe_warning)
        .for_each(output::print_message);
    if let Some(file) = html {
        file.write_with(|out| write_page(&build_page(&analysis), out))?;
    }
    if let Some(file) = dot {
        file.write(format_dot(&analysis))?;
    }
    if let Some(file) = draws {
        file.write_with(|out| write_draws_csv(&analysis, out))?;
    }
    if args.json {
        output::print_json(&build_json(&analysis))?;
    } else {
        let mut document = build_overview(&analysis);
        if !args.brief {
            document.append(build_details(&analysis));
        }
        output::print_result(render_lines(&document, TEXT_WIDTH))?;
    }
    Ok(ExitStatus::Success)
}
