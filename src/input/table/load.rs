//! Reading a table from a file of any supported format.

use std::path::Path;

use super::columns::Table;
use super::error::TableError;
use super::limits::MAX_MEBIBYTES;
use super::{delimited, layout, workbook};
use crate::input::{decode_text, read_bytes};

impl Table {
    /// Reads delimited text or a workbook. `expected_columns` guides detection of the separator,
    /// sheet and header row; [`Table::find_column`] reports any that is absent.
    pub fn read(path: &Path, expected_columns: &[&str]) -> Result<Self, TableError> {
        let bytes = read_bytes(path, MAX_MEBIBYTES)?;
        Self::from_bytes(&path.display().to_string(), &bytes, expected_columns)
    }

    pub(crate) fn from_bytes(
        name: &str,
        bytes: &[u8],
        expected_columns: &[&str],
    ) -> Result<Self, TableError> {
        if workbook::is_workbook(bytes) {
            return workbook::read_table(name, bytes, expected_columns);
        }
        let grid = delimited::read_grid(name, decode_text(name, bytes)?, expected_columns)?;
        layout::extract_table(name, grid, expected_columns)
    }
}
