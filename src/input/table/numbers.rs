//! A column as numbers, in any locale's notation.

use super::columns::Table;
use super::error::{TableError, TableErrorKind};
use super::grid::Origin;
use super::missing::is_one_of;
use super::notation::{DecimalMarks, ParsedNumber, is_number, parse_number};

/// Missing-value markers of numeric columns only; elsewhere `-` may be a negative result.
const NUMERIC_MISSING_MARKERS: [&str; 8] =
    ["-", "--", "–", "—", "nd", "n/d", "unknown", "not done"];

impl Table {
    /// A unit or % sign that the cells share is dropped, so `12%` is 12.
    pub(crate) fn parse_numbers(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.parse_trimmed_numbers(column, |cell| cell)
    }

    /// As [`Self::parse_numbers`], but a number may be followed by its interval: `2.8 (0.8-8.6)`.
    pub(crate) fn parse_estimates(&self, column: usize) -> Result<Vec<Option<f64>>, TableError> {
        self.parse_trimmed_numbers(column, strip_interval)
    }

    fn parse_trimmed_numbers(
        &self,
        column: usize,
        trim: fn(&str) -> &str,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let numbers = (0..self.row_count()).map(|row| {
            let Some(cell) = self.get_numeric_cell(row, column) else {
                return Ok(None);
            };
            let to_error = || {
                let cell = cell.to_owned();
                self.locate_error(row, column, TableErrorKind::InvalidNumber { cell })
            };
            self.parse_cell(row, column, trim)
                .map(Some)
                .ok_or_else(to_error)
        });
        let numbers: Vec<Option<ParsedNumber>> = numbers.collect::<Result<_, _>>()?;
        self.check_units(column, &numbers)?;
        let marks = DecimalMarks::from_numbers(numbers.iter().flatten().copied());
        let value = |row: usize, parsed: ParsedNumber| match (parsed.point, parsed.comma) {
            (Some(point), Some(comma)) if point != comma => {
                let cell = trim(self.get_raw_cell(row, column));
                let to_error =
                    || self.locate_error(row, column, build_ambiguity_error(cell, point, comma));
                self.resolve_ambiguity(cell, parsed, marks)
                    .map(Some)
                    .ok_or_else(to_error)
            }
            (point, comma) => Ok(point.or(comma)),
        };
        (numbers.iter().enumerate())
            .map(|(row, parsed)| parsed.map_or(Ok(None), |parsed| value(row, parsed)))
            .collect()
    }

    /// Returns whether over half of the column's values are numbers. If so, an error from
    /// [`Table::parse_numbers`] indicates a typo rather than a text column.
    pub(crate) fn is_mostly_numbers(&self, column: usize) -> bool {
        let cells = (0..self.row_count()).filter_map(|row| self.get_numeric_cell(row, column));
        cells
            .map(|cell| if is_number(cell) { 1 } else { -1 })
            .sum::<isize>()
            > 0
    }

    fn get_numeric_cell(&self, row: usize, column: usize) -> Option<&str> {
        self.get_cell(row, column)
            .filter(|cell| !is_one_of(cell, &NUMERIC_MISSING_MARKERS))
    }

    fn parse_cell(
        &self,
        row: usize,
        column: usize,
        trim: fn(&str) -> &str,
    ) -> Option<ParsedNumber<'_>> {
        let mut parsed = parse_number(trim(self.get_raw_cell(row, column)))?;
        if self
            .grid
            .is_stored_number(self.rows[row], self.columns[column])
        {
            // A numeric cell is unambiguous, and is no evidence of the text cells' decimal mark.
            parsed.comma = parsed.point;
        }
        Some(parsed)
    }

    /// Resolves the ambiguous `1,234` or `1.234` by the column's decimal mark, then by the file's.
    fn resolve_ambiguity(
        &self,
        cell: &str,
        parsed: ParsedNumber,
        column_marks: DecimalMarks,
    ) -> Option<f64> {
        if column_marks.point || column_marks.comma {
            return column_marks.resolve_ambiguity(parsed);
        }
        let file_decimal_marks = self.file_decimal_marks.get_or_init(|| {
            let in_row = |row| {
                (0..self.header.len())
                    .filter_map(move |index| self.parse_cell(row, index, |cell| cell))
            };
            let numbers = (0..self.row_count()).flat_map(in_row);
            DecimalMarks::from_numbers(numbers.filter(|parsed| parsed.unit.is_empty()))
        });
        // Spreadsheets save with semicolons where the comma is the decimal mark.
        let is_plain = cell.contains('.') && self.grid.origin != Origin::Delimited(b';');
        file_decimal_marks
            .resolve_ambiguity(parsed)
            .or(parsed.point.filter(|_| is_plain))
    }

    fn check_units(
        &self,
        column: usize,
        numbers: &[Option<ParsedNumber>],
    ) -> Result<(), TableError> {
        let numbers =
            || (numbers.iter().enumerate()).filter_map(|(row, index)| Some((row, (*index)?)));
        let Some((first, reference)) = numbers().find(|(_, parsed)| !parsed.unit.is_empty()) else {
            return Ok(());
        };
        // In a column with 12%, a unitless 30 is 30%, but 0.3 is ambiguous.
        let is_percent = |value: f64| value == 0.0 || value.abs() > 1.0;
        let has_same_unit = |parsed: &ParsedNumber| match parsed.unit {
            "" => reference.unit == "%" && parsed.point.or(parsed.comma).is_some_and(is_percent),
            unit => unit.eq_ignore_ascii_case(reference.unit),
        };
        let Some((other, _)) = numbers().find(|(_, parsed)| !has_same_unit(parsed)) else {
            return Ok(());
        };
        let kind = TableErrorKind::MixedUnits {
            cell: self.get_raw_cell(first, column).to_owned(),
            other_cell: self.get_raw_cell(other, column).to_owned(),
            other_line: self.get_line_number(other),
        };
        Err(self.locate_error(first, column, kind))
    }
}

fn build_ambiguity_error(cell: &str, a: f64, b: f64) -> TableErrorKind {
    let (smaller, larger) = if a.abs() < b.abs() { (a, b) } else { (b, a) };
    let cell = cell.to_owned();
    TableErrorKind::AmbiguousNumber {
        cell,
        smaller,
        larger,
    }
}

/// Removes a bracketed range. Any other bracket stays, since in `24 (80%)` it holds the estimate.
fn strip_interval(cell: &str) -> &str {
    let is_range = |text: &str| {
        ["-", "–", "—", ", ", " to "]
            .iter()
            .any(|separator| text.contains(separator))
    };
    match cell.split_once(['(', '[']) {
        Some((estimate, bracketed)) if is_range(bracketed) => estimate.trim_end(),
        _ => cell,
    }
}
