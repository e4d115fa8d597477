//! The one table type: typed columns and rows of text, for a terminal or a page.

use std::fmt;

use super::{measure_width, pad_to_width, truncate_to_width};

/// Keeps one long name from pushing every other column off the screen.
const MAX_COLUMN_WIDTH: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Left,
    Right,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub heading: String,
    pub alignment: Alignment,
}

impl Column {
    pub fn left(heading: impl Into<String>) -> Self {
        let (heading, alignment) = (heading.into(), Alignment::Left);
        Self { heading, alignment }
    }

    pub fn right(heading: impl Into<String>) -> Self {
        let (heading, alignment) = (heading.into(), Alignment::Right);
        Self { heading, alignment }
    }
}

/// Cells are stored unsanitised. `Display` sanitises them and aligns them by display width; it
/// never truncates the last column.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
        }
    }

    pub(crate) fn with_rows(
        mut self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>,
    ) -> Self {
        rows.into_iter().for_each(|cells| self.add_row(cells));
        self
    }

    /// Appends a row. Cells past the last column are dropped.
    pub fn add_row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let cells = cells.into_iter().take(self.columns.len());
        self.rows.push(cells.map(Into::into).collect());
    }

    /// Inserts `column` at `index`, with one of `cells` in each row.
    pub(crate) fn insert_column(
        &mut self,
        index: usize,
        column: Column,
        cells: impl IntoIterator<Item = String>,
    ) {
        self.columns.insert(index, column);
        let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.resize(row.len().max(index), String::new());
            row.insert(index, cell);
        }
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    /// Returns the aligned lines, the headings first. If they exceed `max_width`, the first
    /// column's cells are truncated, but not below `min_first_width`.
    pub(crate) fn format_lines(&self, max_width: usize, min_first_width: usize) -> Vec<String> {
        let mut widths = self.compute_widths();
        let lines = self.align_lines(&widths);
        let table_width = lines
            .iter()
            .map(|line| measure_width(line))
            .max()
            .unwrap_or(0);
        if table_width <= max_width {
            return lines;
        }
        let min_width = min_first_width.max(measure_width(&self.columns[0].heading));
        let reduced = widths[0].saturating_sub(table_width - max_width);
        widths[0] = widths[0].min(reduced.max(min_width));
        self.align_lines(&widths)
    }

    fn compute_widths(&self) -> Vec<usize> {
        let compute_width = |(index, column): (usize, &Column)| {
            let cells = self.rows.iter().filter_map(|row| row.get(index));
            let widths = cells.map(|cell| measure_width(cell));
            let max_width = widths.fold(measure_width(&column.heading), usize::max);
            if index + 1 == self.columns.len() {
                max_width
            } else {
                max_width.min(MAX_COLUMN_WIDTH)
            }
        };
        self.columns.iter().enumerate().map(compute_width).collect()
    }

    fn align_lines(&self, widths: &[usize]) -> Vec<String> {
        let headings = self.columns.iter().map(|column| column.heading.clone());
        let headings: Vec<String> = headings.collect();
        let align_row = |row: &Vec<String>| {
            let mut line = String::new();
            for ((cell, &cell_width), column) in row.iter().zip(widths).zip(&self.columns) {
                match column.alignment {
                    Alignment::Left => line += &pad_to_width(cell, cell_width),
                    Alignment::Right => {
                        let cell = truncate_to_width(cell, cell_width);
                        line += &" ".repeat(cell_width.saturating_sub(measure_width(&cell)));
                        line += &cell;
                    }
                }
                line += "  ";
            }
            line.truncate(line.trim_end().len());
            line
        };
        let rows = std::iter::once(&headings).chain(&self.rows);
        rows.map(align_row).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let lines = self.align_lines(&self.compute_widths());
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn display_aligns_wide_characters() {
        let table = Table::new([Column::left("test"), Column::right("gain")]);
        let table = table.with_rows([["甲状腺", "1"]]);
        assert_eq!(table.to_string(), "test    gain\n甲状腺     1\n");
    }

    #[test]
    fn format_lines_truncates_first_column_down_to_minimum() {
        let table =
            Table::new([Column::left("id"), Column::left("n")]).with_rows([["abcdefghij", "1"]]);
        assert_eq!(table.format_lines(13, 4)[1], "abcdefghij  1");
        assert_eq!(table.format_lines(9, 4)[1], "abcd..  1");
        assert_eq!(table.format_lines(3, 4)[1], "ab..  1");
    }
}
