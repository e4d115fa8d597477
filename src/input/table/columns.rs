//! The table type, with access by row and column.

use std::sync::OnceLock;

use super::error::{TableError, TableErrorKind};
use super::grid::{self, Grid};
use super::missing::is_missing;
use super::notation::DecimalMarks;
use super::warning::TableWarning;
use crate::input::names;

/// Named columns of trimmed cells, excluding any preamble, totals and notes.
#[derive(Debug)]
pub struct Table {
    /// The file's display name.
    pub name: String,
    /// Non-empty, and unique ignoring case.
    pub header: Vec<String>,
    /// What was skipped or renamed. Callers must show these to the user.
    pub warnings: Vec<TableWarning>,
    pub(super) grid: Grid,
    /// The grid indices of the table's rows and columns.
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    /// Columns whose name is duplicated by a later one.
    pub(super) duplicated_columns: Vec<usize>,
    pub(super) file_decimal_marks: OnceLock<DecimalMarks>,
}

impl Table {
    /// Builds a table in memory. Its header is line 1.
    pub fn from_rows(
        name: impl Into<String>,
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
    ) -> Self {
        let header: Vec<String> = header.into_iter().map(Into::into).collect();
        let mut grid = Grid::new(grid::Origin::Delimited(b','));
        for (index, row) in rows.into_iter().enumerate() {
            grid.start_row(index + 2);
            row.into_iter().for_each(|cell| grid.push(cell.as_ref()));
        }
        Self {
            name: name.into(),
            rows: (0..grid.row_count()).collect(),
            columns: (0..header.len()).collect(),
            header,
            warnings: Vec::new(),
            grid,
            duplicated_columns: Vec::new(),
            file_decimal_marks: OnceLock::new(),
        }
    }

    pub(crate) fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Returns the one-based line of the file, or row of the sheet.
    pub(crate) fn get_line_number(&self, row: usize) -> usize {
        self.grid.get_line_number(self.rows[row])
    }

    /// Returns the index of the column `name`, ignoring case and surrounding whitespace.
    pub(crate) fn find_column(&self, name: &str) -> Result<usize, TableError> {
        let column = names::find_name_index("column", name, self.header.iter().map(String::as_str))
            .map_err(|cause| TableError::UnknownColumn {
                name: self.name.clone(),
                cause,
            })?;
        if self.duplicated_columns.contains(&column) {
            let column = self.header[column].clone();
            return Err(TableErrorKind::DuplicateColumn { column }.in_file(&self.name));
        }
        Ok(column)
    }

    /// Returns the cell's text, so that an id such as `007` or `NA` is preserved.
    pub(crate) fn get_raw_cell(&self, row: usize, column: usize) -> &str {
        self.grid.get_cell(self.rows[row], self.columns[column])
    }

    /// Returns `None` if the cell is blank or a missing-value marker, such as `NA` or `?`.
    pub(crate) fn get_cell(&self, row: usize, column: usize) -> Option<&str> {
        Some(self.get_raw_cell(row, column)).filter(|cell| !is_missing(cell))
    }

    /// Returns the error for a cell that fails a check of the caller's.
    pub(crate) fn build_cell_error(
        &self,
        row: usize,
        column: usize,
        message: impl Into<String>,
    ) -> TableError {
        self.locate_error(row, column, TableErrorKind::Custom(message.into()))
    }

    pub(super) fn locate_error(
        &self,
        row: usize,
        column: usize,
        kind: TableErrorKind,
    ) -> TableError {
        TableError::Cell {
            name: self.name.clone(),
            line: self.get_line_number(row),
            column: self.header[column].clone(),
            kind: Box::new(kind),
        }
    }

    pub(super) fn iter_cells(&self, column: usize) -> impl Iterator<Item = Option<&str>> {
        (0..self.row_count()).map(move |row| self.get_cell(row, column))
    }
}
