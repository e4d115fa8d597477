//! The errors of importing a table.

use crate::authoring::compile::DraftError;
use crate::input::SourceErrors;
use crate::input::table::TableError;
use crate::text::{format_amount, quote_text};

#[derive(Debug, thiserror::Error)]
pub enum AccuracyImportError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(
        "{file} has no column for {missing}; its columns are {found}. A table of accuracy has `finding`, \
         `diagnosis`, and `sensitivity` and `specificity` or `LR+` and `LR-`. For patients' records, use `dxpath fit`"
    )]
    MissingColumn {
        file: String,
        missing: &'static str,
        found: String,
    },
    #[error("{file}: the columns {} and {} mean the same; remove or rename one", quote_text(.first), quote_text(.second))]
    DuplicateColumn {
        file: String,
        first: String,
        second: String,
    },
    #[error("{file}, line {line}: for {}, {problem}", quote_text(.finding))]
    Row {
        file: String,
        line: usize,
        finding: String,
        problem: String,
    },
    #[error("--prior: {} is not ID=P with P above 0, such as flu=0.15 or flu=15%", quote_text(.argument))]
    InvalidPrior { argument: String },
    #[error("--prior: {} is given twice", quote_text(.id))]
    DuplicatePrior { id: String },
    #[error("--prior: the priors sum to {}%, which is over 100%", format_amount((sum * 1e4).round() / 100.0))]
    ExcessivePriors { sum: f64 },
    #[error("--prior: the table has no diagnosis {}; did you mean {}?", quote_text(.typed), quote_text(.nearest))]
    MisspeltPrior { typed: String, nearest: String },
    #[error("give the probability of {missing} before any test: --prior {example}")]
    MissingPriors { missing: String, example: String },
    #[error(transparent)]
    Draft(#[from] DraftError),
    #[error(transparent)]
    Invalid(#[from] SourceErrors),
}
