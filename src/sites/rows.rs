//! A table whose rows are assigned to sites, and whose columns are assigned roles.

use super::error::{ColumnError, SitesError};
use super::request::Request;
use crate::input::names;
use crate::input::table::{Levels, Table};
use crate::text;

const MAX_SITES: usize = 100_000;
/// With a larger count, rounding error would affect the log-likelihood.
const MAX_COUNT: f64 = 1e10;

/// A categorical variable. Its first level is the reference.
#[derive(Clone, Debug)]
pub struct Factor {
    pub name: String,
    pub levels: Vec<String>,
}

impl Factor {
    /// Such as `habit=column`.
    pub(crate) fn format_level(&self, level: usize) -> String {
        format!("{}={}", self.name, self.levels[level])
    }
}

/// A table whose rows have been assigned to sites.
pub(super) struct Rows<'a> {
    pub table: &'a Table,
    pub sites: Vec<String>,
    pub noun: &'static str,
    pub site_by_row: Vec<usize>,
    /// Columns with a role, which cannot have another.
    used: Vec<usize>,
    /// Reference levels that no factor has yet consumed.
    pub references: Vec<(usize, &'a str)>,
}

impl<'a> Rows<'a> {
    pub fn new(table: &'a Table, request: &'a Request) -> Result<Self, SitesError> {
        let column = table.find_column(&request.site)?;
        let Levels { names, codes } = table.read_levels(column);
        let site = |(row, code): (usize, Option<usize>)| {
            code.ok_or_else(|| table.build_cell_error(row, column, "the site is missing"))
        };
        let reference =
            |(name, level): &'a (String, String)| Ok((table.find_column(name)?, &level[..]));
        let rows = Self {
            table,
            sites: names,
            noun: request.site_noun,
            site_by_row: codes
                .into_iter()
                .enumerate()
                .map(site)
                .collect::<Result<_, _>>()?,
            used: vec![column],
            references: request
                .references
                .iter()
                .map(reference)
                .collect::<Result<_, SitesError>>()?,
        };
        check_site_count(rows.sites.len(), rows.noun)
            .map_err(|error| rows.column_error(column, error))?;
        Ok(rows)
    }

    pub(crate) fn column_error(&self, column: usize, error: ColumnError) -> SitesError {
        SitesError::Column {
            file: self.table.name.clone(),
            column: self.table.header[column].clone(),
            error,
        }
    }

    /// Finds the column `name`, which must not already be the site, the count or a response.
    pub(crate) fn find_unused_column(&self, name: &str) -> Result<usize, SitesError> {
        let column = self.table.find_column(name)?;
        if self.used.contains(&column) {
            return Err(self.column_error(column, ColumnError::DuplicateRole));
        }
        Ok(column)
    }

    pub(crate) fn assign_column(&mut self, name: &str) -> Result<usize, SitesError> {
        let column = self.find_unused_column(name)?;
        self.used.push(column);
        Ok(column)
    }

    /// The column's levels with the chosen reference first, and each row's level.
    pub(crate) fn read_factor(
        &mut self,
        column: usize,
    ) -> Result<(Factor, Vec<Option<usize>>), SitesError> {
        let Levels {
            names: mut levels,
            mut codes,
        } = self.table.read_levels(column);
        if let Some(index) = self.references.iter().position(|chosen| chosen.0 == column) {
            let (_, name) = self.references.remove(index);
            let first = names::find_name_index("level", name, levels.iter().map(String::as_str))
                .map_err(|reason| {
                    self.column_error(
                        column,
                        ColumnError::UnknownReference {
                            reason: Box::new(reason),
                        },
                    )
                })?;
            levels[..=first].rotate_right(1);
            for code in codes.iter_mut().flatten().filter(|code| **code <= first) {
                *code = (*code + 1) % (first + 1);
            }
        }
        let name = self.table.header[column].clone();
        Ok((Factor { name, levels }, codes))
    }

    /// The columns that have no role and are not among `covariate_columns`.
    pub(crate) fn list_unused_columns(&self, covariate_columns: &[&str]) -> Vec<usize> {
        let header = &self.table.header;
        let is_unused = |column: &usize| {
            !self.used.contains(column) && !covariate_columns.contains(&&*header[*column])
        };
        (0..header.len()).filter(is_unused).collect()
    }

    pub(crate) fn read_counts(&mut self, name: &str) -> Result<Vec<f64>, SitesError> {
        let column = self.assign_column(name)?;
        let checked = |(row, count): (usize, Option<f64>)| {
            let message = match count {
                None => {
                    return Err(self.table.build_cell_error(
                        row,
                        column,
                        "the count is missing; write 0 for none",
                    ));
                }
                Some(count) if count < 0.0 => "is negative",
                Some(count) if count > MAX_COUNT => "is past the limit of 1e10",
                Some(count) if count.fract() != 0.0 => "is not an integer",
                Some(count) => return Ok(count),
            };
            let cell = text::truncate_to_width(self.table.get_raw_cell(row, column), 40);
            Err(self
                .table
                .build_cell_error(row, column, format!("the count `{cell}` {message}")))
        };
        let counts = self
            .table
            .parse_numbers(column)?
            .into_iter()
            .enumerate()
            .map(checked);
        Ok(counts.collect::<Result<_, _>>()?)
    }
}

pub(super) fn check_site_count(site_count: usize, noun: &'static str) -> Result<(), ColumnError> {
    match site_count {
        ..2 => Err(ColumnError::TooFewSites { site_count, noun }),
        2..=MAX_SITES => Ok(()),
        _ => Err(ColumnError::TooManySites {
            site_count,
            noun,
            max: MAX_SITES,
        }),
    }
}
