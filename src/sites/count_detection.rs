//! Distinguishes rows of individuals from a table of cells whose column of counts was not named.

use std::collections::HashSet;

use nalgebra::DMatrix;

use super::error::DataError;
use super::rows::Rows;
use crate::input::names;
use crate::input::table::Levels;

const COUNT_HEADINGS: [&str; 5] = ["count", "counts", "n", "freq", "frequency"];
/// A column with more distinct values is not treated as a factor.
const MAX_FACTOR_LEVELS: usize = 12;
/// With more possible cells per row, all individuals may differ by chance.
const MAX_CELLS_PER_ROW: f64 = 4.0;

/// A table's rows, counted as if each were an individual.
pub(super) struct CountDetector<'a> {
    pub rows: &'a Rows<'a>,
    /// By row; `None` where a response is missing.
    pub cell_by_row: &'a [Option<usize>],
    /// By site and cell.
    pub counts: &'a DMatrix<f64>,
}

impl CountDetector<'_> {
    /// Fails if the rows are probably cells. Otherwise returns the heading of any of
    /// `unused_columns` that might still hold counts.
    pub(crate) fn find_possible_count_column(
        &self,
        unused_columns: &[usize],
    ) -> Result<Option<String>, DataError> {
        let table = self.rows.table;
        let varying = unused_columns
            .iter()
            .map(|&column| (column, table.read_levels(column)));
        let varying: Vec<(usize, Levels)> = varying
            .filter(|(_, levels)| self.varies_within_site(levels))
            .collect();
        let columns = varying.iter().map(|(column, _)| *column);
        let candidates: Vec<usize> = columns
            .filter(|&index| self.could_be_counts(index))
            .collect();

        let max_count = self.counts.max();
        let is_uniform = self
            .counts
            .iter()
            .all(|&rows| rows == 0.0 || rows == max_count);
        let is_named =
            |&index: &usize| COUNT_HEADINGS.contains(&&*names::fold_name(&table.header[index]));
        let named = unused_columns
            .iter()
            .copied()
            .find(is_named)
            .filter(|_| is_uniform);
        let leaves_one_row_per_cell = |&candidate: &usize| {
            let others = varying.iter().filter(|(column, _)| *column != candidate);
            let factors = others.map(|(_, levels)| levels);
            let factors = factors.filter(|levels| levels.names.len() <= MAX_FACTOR_LEVELS);
            max_count == 1.0 || self.is_one_row_per_cell(&factors.collect::<Vec<_>>())
        };
        let heading = |column: usize| table.header[column].clone();
        match named.or_else(|| candidates.iter().copied().find(leaves_one_row_per_cell)) {
            Some(column) => Err(DataError::UnnamedCountColumn {
                column: heading(column),
            }),
            None if self.counts.iter().all(|&rows| rows == 1.0) => Err(DataError::RowsAreCells),
            None => Ok(candidates.first().copied().map(heading)),
        }
    }

    fn varies_within_site(&self, levels: &Levels) -> bool {
        let mut first = vec![None; self.rows.sites.len()];
        let mut rows = self.rows.site_by_row.iter().zip(&levels.codes);
        rows.any(|(&site, code)| *first[site].get_or_insert(code) != code)
    }

    fn could_be_counts(&self, column: usize) -> bool {
        let is_count = |number: f64| number >= 0.0 && number.fract() == 0.0;
        let numbers = self.rows.table.parse_numbers(column);
        numbers.is_ok_and(|numbers| numbers.into_iter().flatten().all(is_count))
    }

    /// Returns whether splitting the cells by `factors` leaves at most one row per cell, in a table
    /// too dense for that to be chance.
    fn is_one_row_per_cell(&self, factors: &[&Levels]) -> bool {
        let occupied = self.counts.iter().filter(|&&rows| rows > 0.0).count() as f64;
        let splits = factors.iter().map(|factor| factor.names.len() as f64);
        let mut seen = HashSet::new();
        let is_new = |(row, cell): (usize, &Option<usize>)| {
            let codes: Vec<_> = factors.iter().map(|factor| factor.codes[row]).collect();
            cell.is_none_or(|cell| seen.insert((self.rows.site_by_row[row], cell, codes)))
        };
        occupied * splits.product::<f64>() <= MAX_CELLS_PER_ROW * self.counts.sum()
            && self.cell_by_row.iter().enumerate().all(is_new)
    }
}
