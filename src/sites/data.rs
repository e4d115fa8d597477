//! A table of rows, as counts by site and cell.

use nalgebra::DMatrix;

use super::count_detection::CountDetector;
use super::design::Design;
use super::error::{ColumnError, DataError, SitesError};
use super::request::Request;
use super::rows::{Factor, Rows, check_site_count};
use crate::input::table::Table;

const MAX_CELLS: usize = 4_096;
const MAX_SITE_CELLS: usize = 10_000_000;

/// An assumption or omission made in reading a table.
#[derive(Clone, Debug)]
pub enum DataWarning {
    /// Rows were read as individuals, although `column` could hold counts.
    PossibleCountColumn {
        column: String,
    },
    MissingResponses {
        row_count: usize,
        first_line: usize,
    },
}

pub struct Data {
    /// The file's display name.
    pub file_name: String,
    pub sites: Vec<String>,
    /// The noun for a site in generated text.
    pub site_noun: &'static str,
    pub responses: Vec<Factor>,
    /// By site and cell. The last response varies fastest over the cells.
    pub counts: DMatrix<f64>,
    pub warnings: Vec<DataWarning>,
    pub(crate) design: Design,
}

impl Data {
    /// `row_counts`, if given, has a count for each row and replaces `request.count`.
    pub(super) fn read(
        table: &Table,
        row_counts: Option<Vec<f64>>,
        request: &Request,
    ) -> Result<Self, SitesError> {
        let data_error = |error| SitesError::Data {
            file: table.name.clone(),
            error,
        };
        let mut rows = Rows::new(table, request)?;
        let sites = rows.sites.len();
        let has_counts = row_counts.is_some() || request.count.is_some();
        let weights = match (row_counts, &request.count) {
            (Some(row_counts), _) => row_counts,
            (None, Some(name)) => rows.read_counts(name)?,
            (None, None) => vec![1.0; table.row_count()],
        };
        let (mut responses, mut cells) = (Vec::new(), 1);
        let mut cell_by_row = vec![Some(0); table.row_count()];
        for name in &request.responses {
            let column = rows.assign_column(name)?;
            let (response, codes) = rows.read_factor(column)?;
            let level_count = response.levels.len();
            cells *= level_count;
            check_cell_count(level_count, cells, sites, rows.noun)
                .map_err(|error| rows.column_error(column, error))?;
            for (cell, code) in cell_by_row.iter_mut().zip(codes) {
                *cell = cell.zip(code).map(|(cell, code)| cell * level_count + code);
            }
            responses.push(response);
        }
        if responses.is_empty() {
            return Err(data_error(DataError::NoResponse));
        }
        let mut counts = DMatrix::zeros(sites, cells);
        for ((&site, cell), weight) in rows.site_by_row.iter().zip(&cell_by_row).zip(weights) {
            if let Some(cell) = *cell {
                counts[(site, cell)] += weight;
            }
        }
        if counts.sum() == 0.0 {
            return Err(data_error(DataError::NoCounts));
        }
        let design = Design::read(&mut rows, &request.covariates)?;
        let mut warnings = Vec::new();
        if !has_counts && !request.individuals {
            let detector = CountDetector {
                rows: &rows,
                cell_by_row: &cell_by_row,
                counts: &counts,
            };
            let sources: Vec<&str> = design
                .covariates
                .iter()
                .map(|covariate| &*covariate.source)
                .collect();
            let column = detector
                .find_possible_count_column(&rows.list_unused_columns(&sources))
                .map_err(data_error)?;
            warnings.extend(column.map(|column| DataWarning::PossibleCountColumn { column }));
        }
        if let Some(&(column, _)) = rows.references.first() {
            return Err(rows.column_error(column, ColumnError::UnusedReference));
        }
        if let Some(first) = cell_by_row.iter().position(Option::is_none) {
            warnings.push(DataWarning::MissingResponses {
                row_count: cell_by_row.iter().filter(|cell| cell.is_none()).count(),
                first_line: table.get_line_number(first),
            });
        }
        Ok(Self {
            file_name: table.name.clone(),
            site_noun: rows.noun,
            sites: rows.sites,
            responses,
            counts,
            warnings,
            design,
        })
    }

    /// One response with no covariates, from `counts` by site and level. Sites and levels are
    /// named by their indices.
    pub(super) fn from_counts(
        response_name: &str,
        counts: DMatrix<f64>,
        noun: &'static str,
    ) -> Result<Self, SitesError> {
        let (name, (site_count, level_count)) = (format!("the {noun}s' counts"), counts.shape());
        let to_error = |column: &str, error| SitesError::Column {
            file: name.clone(),
            column: column.to_owned(),
            error,
        };
        check_site_count(site_count, noun).map_err(|error| to_error(noun, error))?;
        check_cell_count(level_count, level_count, site_count, noun)
            .map_err(|error| to_error(response_name, error))?;
        let list_indices = |count: usize| (0..count).map(|index| index.to_string()).collect();
        Ok(Self {
            file_name: name,
            sites: list_indices(site_count),
            site_noun: noun,
            responses: vec![Factor {
                name: response_name.to_owned(),
                levels: list_indices(level_count),
            }],
            counts,
            warnings: Vec::new(),
            design: Design::with_intercept(site_count),
        })
    }

    /// The number of individuals at a site.
    pub(crate) fn count_individuals(&self, site: usize) -> f64 {
        self.counts.row(site).sum()
    }

    pub(crate) fn response_names(&self) -> Vec<&str> {
        self.responses
            .iter()
            .map(|response| &*response.name)
            .collect()
    }

    /// The number of levels of each response.
    pub(crate) fn get_shape(&self) -> Vec<usize> {
        self.responses
            .iter()
            .map(|response| response.levels.len())
            .collect()
    }

    /// A site's counts by the levels of one response.
    pub(crate) fn compute_margin(&self, site: usize, response: usize) -> Vec<f64> {
        compute_margin(
            &self.get_shape(),
            response,
            self.counts.row(site).iter().copied(),
        )
    }

    /// Formats responses and their `levels` as `habit=column:tolerance=high`.
    pub(crate) fn format_cell_label(&self, levels: &[(usize, usize)]) -> String {
        let labels = levels
            .iter()
            .map(|&(response, level)| self.responses[response].format_level(level));
        labels.collect::<Vec<_>>().join(":")
    }

    /// Returns the name of a design column, or `None` for the intercept.
    pub(crate) fn format_column_name(&self, column: usize) -> Option<String> {
        (column > 0).then(|| self.design.format_product(&self.design.columns[column]))
    }

    /// The graph's vertices: the covariates, then the responses.
    pub(crate) fn list_vertex_names(&self) -> Vec<&str> {
        let covariates = self
            .design
            .covariates
            .iter()
            .map(|covariate| &covariate.name[..]);
        covariates.chain(self.response_names()).collect()
    }
}

/// Checks a response of `level_count` levels that brings the table to `cell_count` cells.
fn check_cell_count(
    level_count: usize,
    cell_count: usize,
    site_count: usize,
    noun: &'static str,
) -> Result<(), ColumnError> {
    let max = MAX_CELLS.min(MAX_SITE_CELLS / site_count);
    if level_count < 2 {
        Err(ColumnError::TooFewLevels { level_count })
    } else if cell_count > max {
        Err(ColumnError::TooManyCells {
            level_count,
            cell_count,
            site_count,
            noun,
            max,
        })
    } else {
        Ok(())
    }
}

/// The level of one variable in a cell of a table of this shape.
pub(crate) fn get_level(shape: &[usize], variable: usize, cell: usize) -> usize {
    cell / shape[variable + 1..].iter().product::<usize>() % shape[variable]
}

/// Sums a table's cells over every variable but one.
pub(super) fn compute_margin(
    shape: &[usize],
    variable: usize,
    cells: impl Iterator<Item = f64>,
) -> Vec<f64> {
    let mut sums = vec![0.0; shape[variable]];
    for (cell, value) in cells.enumerate() {
        sums[get_level(shape, variable, cell)] += value;
    }
    sums
}
