//! Text delimited by commas, semicolons, tabs or pipes.

use super::error::{TableError, TableErrorKind};
use super::grid::{Grid, Origin};
use super::layout;
use super::limits::MAX_COLUMNS;

/// The last has priority in a tie: a comma is the most likely to occur inside a cell.
const SEPARATORS: [u8; 4] = *b",|;\t";

pub(crate) fn read_grid(
    name: &str,
    mut text: String,
    expected_columns: &[&str],
) -> Result<Grid, TableError> {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    let first_line = text.lines().next().unwrap_or_default();
    let separator = match parse_separator_directive(first_line) {
        Some(separator) => {
            // The line break is kept, so that line numbers are unchanged.
            text.drain(..first_line.len());
            separator
        }
        None => detect_separator(name, &text, expected_columns),
    };
    let mut grid = Grid::new(Origin::Delimited(separator));
    parse_rows(name, &text, separator, usize::MAX, &mut grid)?;
    Ok(grid)
}

/// Parses Excel's `sep=;` directive.
fn parse_separator_directive(first_line: &str) -> Option<u8> {
    let (key, rest) = first_line.trim_start_matches('"').split_at_checked(4)?;
    let separator = rest.bytes().next().filter(u8::is_ascii)?;
    key.eq_ignore_ascii_case("sep=").then_some(separator)
}

/// Returns the separator that yields the most columns of `expected_columns`, then the most rows of
/// the header's width.
fn detect_separator(name: &str, text: &str, expected_columns: &[&str]) -> u8 {
    let score = |&separator: &u8| {
        let mut grid = Grid::new(Origin::Delimited(separator));
        // The rows before an error still count; the full parse reports the error.
        parse_rows(name, text, separator, layout::MAX_SAMPLED_ROWS, &mut grid).ok();
        let header = layout::find_header(&grid, expected_columns)?;
        let width = grid.count_cells(header.row);
        let matching = (header.row..grid.row_count()).filter(|&row| grid.count_cells(row) == width);
        Some((header.match_count, width > 1, matching.count()))
    };
    SEPARATORS.into_iter().max_by_key(score).unwrap_or(b',')
}

fn parse_rows(
    name: &str,
    text: &str,
    separator: u8,
    max_rows: usize,
    grid: &mut Grid,
) -> Result<(), TableError> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    while grid.row_count() < max_rows {
        let start = reader.position().clone();
        let has_record = reader.read_record(&mut record);
        if !has_record.map_err(|error| TableErrorKind::Csv(error).in_file(name))? {
            break;
        }
        if record.as_slice().trim().is_empty() {
            continue;
        }
        let source = text.get(start.byte() as usize..reader.position().byte() as usize);
        let source = source.unwrap_or_default();
        let blank_lines = source.bytes().take_while(|&byte| byte == b'\n').count();
        let line = start.line() as usize + blank_lines;
        if record.as_slice().contains('\n') && !has_terminated_quotes(source, &record) {
            return Err(TableErrorKind::UnterminatedQuote.on_line(name, line));
        }
        grid.start_row(line);
        // A row past the limit still shows which separator the file uses.
        let capacity = grid.check_capacity(name, record.len());
        (record.iter().take(MAX_COLUMNS)).for_each(|cell| grid.push(unquote(cell)));
        capacity?;
    }
    Ok(())
}

/// Detects an unterminated quote, with which the csv crate silently merges the following rows.
fn has_terminated_quotes(source: &str, record: &csv::StringRecord) -> bool {
    let mut rest = source;
    let mut spanning = record.iter().filter(|cell| cell.contains('\n'));
    spanning.all(|cell| {
        let quoted = format!("\"{}\"", cell.replace('"', "\"\""));
        let found = rest.split_once(&quoted);
        rest = found.map_or("", |(_, after)| after);
        // A valid closing quote is followed by a separator or the end of the line.
        found.is_some() && !rest.starts_with(char::is_alphanumeric)
    })
}

/// The csv crate keeps quotation marks after a space, or after the `=` that preserves leading
/// zeros.
fn unquote(cell: &str) -> &str {
    let inner = || {
        cell.strip_suffix('"')?
            .trim_start_matches([' ', '='])
            .strip_prefix('"')
    };
    if cell.starts_with([' ', '=']) {
        inner().unwrap_or(cell)
    } else {
        cell
    }
}
