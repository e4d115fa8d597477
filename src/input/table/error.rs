//! The errors of reading a table.

use crate::input::ReadError;
use crate::input::names::LookupError;
use crate::text::{self, quote_text};

/// `name` is the file's display name, and `line` is one-based.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A failed check of the caller's.
    #[error("{name}: {message}")]
    File { name: String, message: String },
    #[error("{name}: {cause}")]
    UnknownColumn { name: String, cause: LookupError },
    #[error("{name}: {kind}")]
    Content {
        name: String,
        kind: Box<TableErrorKind>,
    },
    #[error("{name}, line {line}: {kind}")]
    Line {
        name: String,
        line: usize,
        kind: Box<TableErrorKind>,
    },
    #[error("{name}, line {line}: in column {}, {kind}", quote_text(.column))]
    Cell {
        name: String,
        line: usize,
        column: String,
        kind: Box<TableErrorKind>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum TableErrorKind {
    #[error("the file is empty")]
    EmptyFile,
    #[error("every sheet is empty")]
    EmptyWorkbook,
    #[error("there are no rows under the column names")]
    NoRows,
    #[error("the table exceeds the limit of {limit} {unit}")]
    LimitExceeded { limit: usize, unit: &'static str },
    #[error(transparent)]
    Csv(csv::Error),
    #[error("a cell opens a quotation mark (\") and never closes it")]
    UnterminatedQuote,
    #[error(
        "{} is past the last of the {} named on line {header_line}; put quotation marks \
         around any cell that contains the separator, such as a decimal comma",
        quote_text(.cell),
        text::format_count(*.column_count, "column")
    )]
    ExtraCell {
        cell: String,
        column_count: usize,
        header_line: usize,
    },
    #[error(
        "this is not a workbook that can be read; \
         if it has a password or is damaged, save it again as xlsx or CSV"
    )]
    UnreadableWorkbook,
    #[error("cannot read the sheet {}: {cause}", quote_text(.sheet))]
    UnreadableSheet {
        sheet: String,
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    #[error("the cell in column {column_number} is stored out of order; save the workbook again")]
    UnorderedCell { column_number: usize },
    #[error("more than one column is named {}; rename all but one", quote_text(.column))]
    DuplicateColumn { column: String },
    #[error("{} is not a number", quote_text(.cell))]
    InvalidNumber { cell: String },
    #[error("{} could be {smaller} or {larger}; write it as {smaller:.4} or {larger}", quote_text(.cell))]
    AmbiguousNumber {
        cell: String,
        smaller: f64,
        larger: f64,
    },
    #[error(
        "{} is not in the same unit as {} on line {other_line}; write every number the same way",
        quote_text(.cell),
        quote_text(.other_cell)
    )]
    MixedUnits {
        cell: String,
        other_cell: String,
        other_line: usize,
    },
    #[error("the roster has no row for a person")]
    EmptyRoster,
    #[error(
        "there is no column `id`; give that name to the column of people's ids, \
         or choose one with --id-column"
    )]
    MissingIdColumn,
    #[error("the id is blank")]
    BlankId,
    #[error("{} is already the id on line {first_line}", quote_text(.id))]
    DuplicateId { id: String, first_line: usize },
    /// A failed check of the caller's.
    #[error("{0}")]
    Custom(String),
}

impl TableErrorKind {
    pub(super) fn in_file(self, name: &str) -> TableError {
        let (name, kind) = (name.to_owned(), Box::new(self));
        TableError::Content { name, kind }
    }

    pub(super) fn on_line(self, name: &str, line: usize) -> TableError {
        let (name, kind) = (name.to_owned(), Box::new(self));
        TableError::Line { name, line, kind }
    }
}
