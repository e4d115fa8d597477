//! The errors of a fit, and the limits that they report.

use super::exclusion::ExcludedColumn;
use crate::authoring::compile::DraftError;
use crate::input::table::TableError;
use crate::sites::SitesError;
use crate::text::{self, quote_text};

pub(crate) const MIN_PATIENTS: usize = 4;
pub(crate) const MAX_DIAGNOSES: usize = 200;
pub(crate) const MAX_TESTS: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum FitError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("{0}\nCorrect or clear the cell, or list its column under --ignore.")]
    InvalidCell(TableError),
    #[error("{file}: {cause}")]
    Records { file: String, cause: RecordsError },
    #[error("cannot estimate the site priors: {0}")]
    Sites(#[from] SitesError),
    #[error("cannot generate a valid scenario from these records: {cause}{}", get_draft_hint(.cause))]
    Draft { cause: DraftError },
}

impl From<DraftError> for FitError {
    fn from(cause: DraftError) -> Self {
        Self::Draft { cause }
    }
}

/// A well-formed table that cannot be fitted with the given options.
#[derive(Debug, thiserror::Error)]
pub enum RecordsError {
    #[error("the column {} is given to both {first_option} and {second_option}", quote_text(.column))]
    ConflictingOptions {
        column: String,
        first_option: &'static str,
        second_option: &'static str,
    },
    #[error("the --diagnosis column {} is empty", quote_text(.column))]
    NoDiagnoses { column: String },
    #[error("the --diagnosis column {} has only the value {}; a scenario needs two diagnoses", quote_text(.column), quote_text(.value))]
    SingleDiagnosis { column: String, value: String },
    #[error("at least {MIN_PATIENTS} patients must have a diagnosis, found {patient_count}")]
    TooFewPatients { patient_count: usize },
    #[error(
        "the --diagnosis column {} has {value_count} distinct values among {patient_count} \
         patients; expected at most {max_count}",
        quote_text(.column)
    )]
    TooManyDiagnoses {
        column: String,
        value_count: usize,
        patient_count: usize,
        max_count: usize,
    },
    #[error(
        "{test_count} columns are tests, over the limit of {MAX_TESTS}; list some under --ignore"
    )]
    TooManyTests { test_count: usize },
    #[error("no column is left to use as a test{}", list_exclusions(.excluded))]
    NoTests { excluded: Vec<ExcludedColumn> },
    #[error("the --site column {} must have at least 2 distinct values, found {site_count}; omit --site", quote_text(.column))]
    TooFewSites { column: String, site_count: usize },
}

fn get_draft_hint(cause: &DraftError) -> &'static str {
    match cause {
        DraftError::TooLarge { .. } => "; omit --patients, or list columns under --ignore",
        DraftError::Invalid(_) => "",
    }
}

fn list_exclusions(excluded: &[ExcludedColumn]) -> String {
    let lines = excluded.iter().map(|entry| {
        let hint = if entry.is_overridable {
            " (--keep overrides this)"
        } else {
            ""
        };
        format!(
            "\n  {}: {}{hint}",
            text::truncate_to_width(&entry.column, 60),
            entry.reason
        )
    });
    lines.collect()
}
