//! The errors of a multi-site analysis.

use super::covariates::CovariateModelError;
use crate::input::names::LookupError;
use crate::input::table::TableError;
use crate::text::{self, format_count, quote_text};

const COUNT_ADVICE: &str =
    "name the column of counts with --count, or add --individuals if each row is one";

#[derive(Debug, thiserror::Error)]
pub enum SitesError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("{error}; if its values are categories, write `factor({column})`")]
    NonNumericCovariate {
        error: Box<TableError>,
        column: String,
    },
    #[error("{file}: column {} {error}", quote_text(.column))]
    Column {
        file: String,
        column: String,
        error: ColumnError,
    },
    #[error("{file}: {error}")]
    Data { file: String, error: DataError },
    #[error(transparent)]
    Formula(#[from] FormulaError),
    /// `line` is `None` for a graph of one line.
    #[error("{}{error}", format_graph_location(*.line))]
    Graph {
        line: Option<usize>,
        error: GraphError,
    },
    #[error("name a model to fit")]
    NoModel,
    #[error("the graph model needs a graph")]
    MissingGraph,
    #[error("{file}: the {model} model of {} has {error}{}", format_names(.responses), suggest_smaller_model(.responses))]
    ModelTooLarge {
        file: String,
        model: &'static str,
        responses: Vec<String>,
        error: SizeError,
    },
    #[error("{file}: {error}; add --no-covariate-model to fit the responses alone")]
    CovariateModel {
        file: String,
        error: CovariateModelError,
    },
    #[error("the {model} model has not converged: {error}")]
    NotConverged {
        model: &'static str,
        error: ConvergenceError,
    },
}

/// Each message continues a sentence whose subject is the column.
#[derive(Debug, thiserror::Error)]
pub enum ColumnError {
    #[error("names {}; a comparison needs at least 2", format_count(*.site_count, .noun))]
    TooFewSites {
        site_count: usize,
        noun: &'static str,
    },
    #[error("names {}; the limit is {max}", format_count(*.site_count, .noun))]
    TooManySites {
        site_count: usize,
        noun: &'static str,
        max: usize,
    },
    #[error("is named twice; a column can have only one role")]
    DuplicateRole,
    #[error("has an invalid --reference: {reason}")]
    UnknownReference { reason: Box<LookupError> },
    #[error(
        "has an invalid --reference: only a response or a categorical covariate has one, and only one"
    )]
    UnusedReference,
    #[error("has {}; a response needs at least 2", format_count(*.level_count, "level"))]
    TooFewLevels { level_count: usize },
    #[error("has {}, which makes a table of {cell_count} cells; the limit for {} is {max}", format_count(*.level_count, "level"), format_count(*.site_count, .noun))]
    TooManyCells {
        level_count: usize,
        cell_count: usize,
        site_count: usize,
        noun: &'static str,
        max: usize,
    },
    #[error("is past the limit of {max} covariates")]
    TooManyCovariates { max: usize },
    #[error("is categorical, so it has no powers")]
    CategoricalPower,
    #[error("brings each effect to {coefficient_count} coefficients; the limit is {max}")]
    TooManyCoefficients {
        coefficient_count: usize,
        max: usize,
    },
    #[error("has values too large or too close together to scale; change its unit")]
    Unscalable,
    #[error("is constant: it is `{value}` for every {noun}, so it can explain nothing")]
    Constant { value: String, noun: &'static str },
}

#[derive(Debug, thiserror::Error)]
pub enum DataError {
    #[error("name at least one response")]
    NoResponse,
    #[error("there is nothing to fit: every count is zero or lacks a response")]
    NoCounts,
    #[error("its rows look like the cells of a table, and {} could be their counts; {COUNT_ADVICE}", quote_text(.column))]
    UnnamedCountColumn { column: String },
    #[error("its rows look like the cells of a table, not individuals; {COUNT_ADVICE}")]
    RowsAreCells,
}

#[derive(Debug, thiserror::Error)]
pub enum FormulaError {
    #[error("in `{formula}`, a power must be an integer from 1 to {max}")]
    InvalidPower { formula: String, max: u32 },
    #[error("`{formula}` crosses more than the limit of {max} covariates")]
    TooManyCrossed { formula: String, max: usize },
}

#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    #[error("cannot read `{line}`; write edges such as `a -> b` or `a -- b`, with commas between")]
    Syntax { line: String },
    #[error("{reason}")]
    UnknownVertex { reason: LookupError },
    #[error("`{vertex}` is joined to itself")]
    SelfLoop { vertex: String },
    #[error("a covariate acts on a response, so write `{covariate} -> {response}`")]
    ExpectedDirected { covariate: String, response: String },
    #[error("an arrow goes only from a covariate to a response, so write `{left} -- {right}`")]
    ExpectedUndirected { left: String, right: String },
}

#[derive(Debug, thiserror::Error)]
pub enum SizeError {
    #[error(
        "{effect_count} random effects for each {noun}; the limit for {site_count} {noun}s is {max}. Merge some levels"
    )]
    Effects {
        effect_count: usize,
        site_count: usize,
        noun: &'static str,
        max: usize,
    },
    #[error("{coefficient_count} coefficients; the limit is {max}. Use fewer covariates or levels")]
    Coefficients {
        coefficient_count: usize,
        max: usize,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ConvergenceError {
    #[error("its counts or covariates are too extreme for the sampler to start")]
    Initialisation,
    #[error(
        "at the cap of {max_draws} draws in each of {} chains, `{parameter}` has R-hat {rhat:.3} and \
         ESS {ess:.0}, where under {} and over {} are needed",
        super::sampler::CHAIN_COUNT,
        super::diagnostics::MAX_RHAT,
        super::diagnostics::MIN_ESS
    )]
    DrawLimit {
        max_draws: usize,
        parameter: String,
        rhat: f64,
        ess: f64,
    },
}

fn format_graph_location(line: Option<usize>) -> String {
    line.map_or_else(
        || "in the graph, ".to_owned(),
        |line| format!("line {line} of the graph: "),
    )
}

fn format_names(names: &[String]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    text::format_list(&names, "and")
}

fn suggest_smaller_model(responses: &[String]) -> &'static str {
    if responses.len() > 1 {
        ", or fit the independent model alone"
    } else {
        ""
    }
}
