//! All the cells of a file, before the table is located in them.

use super::error::{TableError, TableErrorKind};
use super::limits::{MAX_CELLS, MAX_COLUMNS, MAX_MEBIBYTES};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Delimited(u8),
    Workbook,
}

#[derive(Debug)]
struct Row {
    first_cell: usize,
    line: usize,
}

/// Rows of any length. All cells share one string, so a large file costs few allocations.
#[derive(Debug)]
pub struct Grid {
    pub origin: Origin,
    text: String,
    /// Cell `i` is `text[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
    rows: Vec<Row>,
    /// By cell, whether a workbook stores it as a number. Trailing `false` entries are omitted.
    stored_numbers: Vec<bool>,
}

impl Grid {
    pub fn new(origin: Origin) -> Self {
        Self {
            origin,
            text: String::new(),
            bounds: vec![0],
            rows: Vec::new(),
            stored_numbers: Vec::new(),
        }
    }

    pub(crate) fn start_row(&mut self, line: usize) {
        let first_cell = self.bounds.len() - 1;
        self.rows.push(Row { first_cell, line });
    }

    pub fn push(&mut self, cell: &str) {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}');
        let cell = cell.trim_matches(is_padding);
        if cell.is_ascii() {
            self.text += cell;
        } else {
            let plain = |c: char| if c.is_whitespace() { ' ' } else { c };
            self.text.extend(cell.chars().map(plain));
        }
        self.bounds.push(self.text.len());
    }

    /// Marks the last cell as a workbook number, whose point is always a decimal point.
    pub(crate) fn mark_stored_number(&mut self) {
        self.stored_numbers.resize(self.bounds.len() - 2, false);
        self.stored_numbers.push(true);
    }

    pub(crate) fn is_stored_number(&self, row: usize, column: usize) -> bool {
        let cell = self.rows[row].first_cell + column;
        column < self.count_cells(row) && self.stored_numbers.get(cell) == Some(&true)
    }

    /// Fails if adding `cells` cells to the last row would exceed a limit.
    pub(crate) fn check_capacity(&self, name: &str, cells: usize) -> Result<(), TableError> {
        let last = self.row_count() - 1;
        let (limit, unit) = if self.count_cells(last) + cells > MAX_COLUMNS {
            (MAX_COLUMNS, "columns")
        } else if self.bounds.len() - 1 + cells > MAX_CELLS {
            (MAX_CELLS, "cells")
        } else if self.text.len() as u64 > MAX_MEBIBYTES << 20 {
            (MAX_MEBIBYTES as usize, "MiB of text")
        } else {
            return Ok(());
        };
        Err(TableErrorKind::LimitExceeded { limit, unit }.on_line(name, self.get_line_number(last)))
    }

    pub(crate) fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn get_line_number(&self, row: usize) -> usize {
        self.rows[row].line
    }

    /// Returns the number of cells in `row`, including blank ones.
    pub(crate) fn count_cells(&self, row: usize) -> usize {
        let next = self.rows.get(row + 1);
        next.map_or(self.bounds.len() - 1, |next| next.first_cell) - self.rows[row].first_cell
    }

    /// Returns an empty string past the end of a short row.
    pub(crate) fn get_cell(&self, row: usize, column: usize) -> &str {
        if column >= self.count_cells(row) {
            return "";
        }
        let cell = self.rows[row].first_cell + column;
        &self.text[self.bounds[cell]..self.bounds[cell + 1]]
    }

    /// Iterates over the non-empty cells of `row`, with their column indices.
    pub(crate) fn iter_non_empty(&self, row: usize) -> impl Iterator<Item = (usize, &str)> {
        (0..self.count_cells(row))
            .map(move |column| (column, self.get_cell(row, column)))
            .filter(|(_, cell)| !cell.is_empty())
    }

    pub(crate) fn are_rows_equal(&self, a: usize, b: usize) -> bool {
        (0..self.count_cells(a).max(self.count_cells(b))).all(|column| {
            self.get_cell(a, column)
                .eq_ignore_ascii_case(self.get_cell(b, column))
        })
    }
}
