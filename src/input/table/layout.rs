//! Detection of the header, data rows and footer in a grid.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::columns::Table;
use super::error::{TableError, TableErrorKind};
use super::grid::{Grid, Origin};
use super::limits::MAX_CELLS;
use super::missing::{is_missing, is_one_of};
use super::notation::is_number;
use super::warning::{SkippedRegion, TableWarning};
use crate::input::names;

/// The number of rows searched for the header.
pub(crate) const MAX_SAMPLED_ROWS: usize = 200;
const TOTAL_LABELS: [&str; 16] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "mean",
    "average",
    "median",
    "count",
    "sd",
    "min",
    "max",
    "summe",
    "gesamt",
    "totale",
    "合计",
];
const NOTE_PREFIXES: [&str; 7] = ["# ", "* ", "```", "note:", "notes:", "source:", "©"];

pub struct Header {
    pub row: usize,
    pub match_count: usize,
}

/// Returns the row that has the most names of `expected_columns`, or else the first mostly
/// non-empty row.
pub(crate) fn find_header(grid: &Grid, expected_columns: &[&str]) -> Option<Header> {
    let sample = 0..grid.row_count().min(MAX_SAMPLED_ROWS);
    let expected_columns: Vec<String> = expected_columns
        .iter()
        .map(|name| names::fold_name(name))
        .collect();
    // A data value that equals an expected name recurs further down its column.
    let recurs = |row: usize, column: usize| {
        (row + 2..sample.end).any(|other| {
            grid.get_cell(other, column) == grid.get_cell(row, column)
                && !grid.are_rows_equal(other, row)
        })
    };
    let count_matches = |row: usize| {
        let named = grid
            .iter_non_empty(row)
            .map(|(column, cell)| (column, names::fold_name(cell)));
        let named: Vec<_> = named
            .filter(|(_, name)| expected_columns.contains(name))
            .collect();
        let is_heading = |name: &&String| {
            let first = named.iter().find(|(_, cell)| cell == *name);
            first.is_some_and(|(column, _)| !recurs(row, *column))
        };
        expected_columns.iter().filter(is_heading).count()
    };
    let mut counts: Vec<usize> = sample
        .clone()
        .map(|row| grid.iter_non_empty(row).count())
        .collect();
    let found = sample
        .clone()
        .map(|row| (count_matches(row), counts[row], Reverse(row)));
    let (match_count, _, Reverse(row)) = found.max()?;
    if match_count > 0 {
        return Some(Header { row, match_count });
    }
    counts.sort_unstable();
    let typical_count = counts[counts.len() * 3 / 4];
    let is_full = |&row: &usize| 3 * grid.iter_non_empty(row).count() > 2 * typical_count;
    let row = sample.clone().find(is_full)?;
    Some(Header { row, match_count })
}

pub(crate) fn extract_table(
    name: &str,
    grid: Grid,
    expected_columns: &[&str],
) -> Result<Table, TableError> {
    let header = find_header(&grid, expected_columns)
        .ok_or_else(|| TableErrorKind::EmptyFile.in_file(name))?
        .row;
    let is_data =
        |&row: &usize| !is_horizontal_rule(&grid, row) && !grid.are_rows_equal(row, header);
    let mut rows: Vec<usize> = (header + 1..grid.row_count()).filter(is_data).collect();
    let mut warnings = Vec::new();
    let mut warn_skipped = |rows: &[usize], region| {
        if let (Some(&first), Some(&last)) = (rows.first(), rows.last()) {
            let (file, lines) = (
                name.to_owned(),
                grid.get_line_number(first)..=grid.get_line_number(last),
            );
            warnings.push(TableWarning::SkippedLines {
                file,
                lines,
                region,
            });
        }
    };
    warn_skipped(&Vec::from_iter(0..header), SkippedRegion::Preamble);
    if has_units_row(&grid, &rows) {
        warn_skipped(&[rows.remove(0)], SkippedRegion::Units);
    }
    let footer = rows.split_off(find_footer_start(&grid, header, &rows));
    warn_skipped(&footer, SkippedRegion::Footer);
    if rows.is_empty() {
        return Err(TableErrorKind::NoRows.on_line(name, grid.get_line_number(header)));
    }
    let columns = list_used_columns(name, &grid, header, &rows)?;
    let mut table = Table {
        name: name.to_owned(),
        header: Vec::new(),
        warnings,
        grid,
        rows,
        columns,
        duplicated_columns: Vec::new(),
        file_decimal_marks: OnceLock::new(),
    };
    name_columns(&mut table, header);
    Ok(table)
}

/// Returns whether `row` is blank or a horizontal rule, such as `---`.
fn is_horizontal_rule(grid: &Grid, row: usize) -> bool {
    let is_dashes = |cell: &str| cell.len() >= 3 && cell.bytes().all(|b| b"-=:".contains(&b));
    grid.iter_non_empty(row).all(|(_, cell)| is_dashes(cell))
}

/// Returns whether the first row has text only above numeric columns, and above at least two.
fn has_units_row(grid: &Grid, rows: &[usize]) -> bool {
    let [first, below @ ..] = rows else {
        return false;
    };
    let is_numeric = |column: usize| {
        let cells = below
            .iter()
            .take(MAX_SAMPLED_ROWS)
            .map(|&row| grid.get_cell(row, column));
        let mut values = cells.filter(|cell| !is_missing(cell)).take(20).peekable();
        values.peek().is_some() && values.all(is_number)
    };
    let words = || {
        grid.iter_non_empty(*first)
            .filter(|(_, cell)| !is_missing(cell) && *cell != "-")
    };
    words().count() >= 2 && words().all(|(column, cell)| !is_number(cell) && is_numeric(column))
}

/// Returns the index in `rows` at which the trailing totals and notes start.
fn find_footer_start(grid: &Grid, header: usize, rows: &[usize]) -> usize {
    let columns = grid.iter_non_empty(header).count();
    let earliest = rows.len().saturating_sub(MAX_SAMPLED_ROWS);
    let is_footer = |&position: &usize| {
        let row = rows[position];
        let Some((column, label)) = grid.iter_non_empty(row).next() else {
            return true;
        };
        let is_alone = grid.iter_non_empty(row).count() == 1;
        let lower = label.to_lowercase();
        let prefix = lower.split([':', '(']).next().unwrap_or_default();
        let is_total = is_one_of(prefix.trim_end(), &TOTAL_LABELS)
            && columns > 1
            && (grid.iter_non_empty(row).skip(1))
                .all(|(_, cell)| is_number(cell) || is_missing(cell));
        let is_marked = label.ends_with(':') || NOTE_PREFIXES.iter().any(|o| lower.starts_with(o));
        // A single word may be a student with no name, or a patient with no findings.
        let follows_blank_line = grid.get_line_number(row) > grid.get_line_number(row - 1) + 1;
        let words = label.split_whitespace().count();
        let is_prose = is_alone && words > 1 && (columns > 1 || follows_blank_line && words > 3);
        let is_value =
            || (rows[..position].iter()).any(|&above| grid.get_cell(above, column) == label);
        is_marked || (is_total || is_prose) && !is_value()
    };
    let footer = (earliest..rows.len()).rev().take_while(is_footer);
    footer.last().unwrap_or(rows.len())
}

/// Returns the columns with a name or a value. In delimited text, a cell beyond the header is an
/// error.
fn list_used_columns(
    name: &str,
    grid: &Grid,
    header: usize,
    rows: &[usize],
) -> Result<Vec<usize>, TableError> {
    let max_width = rows
        .iter()
        .map(|&row| grid.count_cells(row))
        .max()
        .unwrap_or(0);
    let mut used = vec![false; max_width.max(grid.count_cells(header))];
    for &row in [header].iter().chain(rows) {
        for (column, cell) in grid.iter_non_empty(row) {
            if column >= grid.count_cells(header) && grid.origin != Origin::Workbook {
                let kind = TableErrorKind::ExtraCell {
                    cell: cell.to_owned(),
                    column_count: grid.count_cells(header),
                    header_line: grid.get_line_number(header),
                };
                return Err(kind.on_line(name, grid.get_line_number(row)));
            }
            used[column] = true;
        }
    }
    let columns: Vec<usize> = (0..used.len()).filter(|&column| used[column]).collect();
    if columns.len() * rows.len() > MAX_CELLS {
        let (limit, unit) = (MAX_CELLS, "cells");
        return Err(TableErrorKind::LimitExceeded { limit, unit }.in_file(name));
    }
    Ok(columns)
}

fn name_columns(table: &mut Table, header: usize) {
    let mut index_by_name: HashMap<String, usize> = HashMap::new();
    for (position, &column) in table.columns.iter().enumerate() {
        let words: Vec<&str> = table
            .grid
            .get_cell(header, column)
            .split_whitespace()
            .collect();
        let mut name = match words[..] {
            [] => format!("column {}", column + 1),
            _ => words.join(" "),
        };
        while let Some(&first) = index_by_name.get(&names::fold_name(&name)) {
            let renamed = format!("{name} (column {})", column + 1);
            table.warnings.push(TableWarning::RenamedColumn {
                file: table.name.clone(),
                old_name: name,
                new_name: renamed.clone(),
            });
            table.duplicated_columns.push(first);
            name = renamed;
        }
        index_by_name.insert(names::fold_name(&name), position);
        table.header.push(name);
    }
}
