//! Excel and OpenDocument workbooks.

use std::io::Cursor;

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};

use super::columns::Table;
use super::error::{TableError, TableErrorKind};
use super::grid::{Grid, Origin};
use super::layout;
use super::warning::TableWarning;

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;

/// Detects a zip archive (xlsx, ods) or a compound file (xls) by its signature.
pub(crate) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

/// Reads the first visible sheet that has the most columns of `expected_columns`.
pub(crate) fn read_table(
    name: &str,
    bytes: &[u8],
    expected_columns: &[&str],
) -> Result<Table, TableError> {
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| TableErrorKind::UnreadableWorkbook.in_file(name))?;
    let sheets: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let mut best: Option<(usize, &str, Grid)> = None;
    for sheet in &sheets {
        let grid = read_sheet(name, &mut workbook, sheet)?;
        let Some(match_count) =
            layout::find_header(&grid, expected_columns).map(|header| header.match_count)
        else {
            continue;
        };
        if best
            .as_ref()
            .is_none_or(|(best_count, ..)| match_count > *best_count)
        {
            best = Some((match_count, sheet, grid));
        }
        if match_count == expected_columns.len() {
            break;
        }
    }
    let (_, sheet, grid) = best.ok_or_else(|| TableErrorKind::EmptyWorkbook.in_file(name))?;
    let mut table = layout::extract_table(name, grid, expected_columns)?;
    if sheets.len() > 1 {
        let warning = TableWarning::SelectedSheet {
            file: name.to_owned(),
            sheet: sheet.to_owned(),
            sheet_count: sheets.len(),
        };
        table.warnings.insert(0, warning);
    }
    Ok(table)
}

fn read_sheet(name: &str, workbook: &mut Workbook, sheet: &str) -> Result<Grid, TableError> {
    let to_error = |cause| {
        let sheet = sheet.to_owned();
        TableErrorKind::UnreadableSheet { sheet, cause }.in_file(name)
    };
    let mut grid = Grid::new(Origin::Workbook);
    if let Sheets::Xlsx(xlsx) = workbook {
        // Streams the cells, since a range allocates every blank up to the last cell.
        let mut cells =
            (xlsx.worksheet_cells_reader(sheet)).map_err(|error| to_error(error.into()))?;
        while let Some(cell) = cells.next_cell().map_err(|error| to_error(error.into()))? {
            let (row, column) = cell.get_position();
            let value = Data::from(cell.get_value().clone());
            append_cell(name, &mut grid, row as usize, column as usize, &value)?;
        }
    } else {
        let range = (workbook.worksheet_range(sheet)).map_err(|error| to_error(error.into()))?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            append_cell(
                name,
                &mut grid,
                top as usize + row,
                left as usize + column,
                value,
            )?;
        }
    }
    Ok(grid)
}

fn append_cell(
    name: &str,
    grid: &mut Grid,
    row: usize,
    column: usize,
    value: &Data,
) -> Result<(), TableError> {
    let text = format_cell(value);
    if text.trim().is_empty() {
        return Ok(());
    }
    if grid.row_count() == 0 || grid.get_line_number(grid.row_count() - 1) != row + 1 {
        grid.start_row(row + 1);
    }
    let blanks = column
        .checked_sub(grid.count_cells(grid.row_count() - 1))
        .ok_or_else(|| {
            let column_number = column + 1;
            TableErrorKind::UnorderedCell { column_number }.on_line(name, row + 1)
        })?;
    grid.check_capacity(name, blanks + 1)?;
    (0..blanks).for_each(|_| grid.push(""));
    grid.push(&text);
    if matches!(value, Data::Float(_)) {
        grid.mark_stored_number();
    }
    Ok(())
}

/// Formats a date as ISO 8601, so that its serial number is not read as a measurement.
fn format_cell(value: &Data) -> String {
    match value {
        Data::DateTime(datetime) if datetime.is_datetime() => match datetime.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        _ => value.to_string(),
    }
}
