//! Scenarios from a table of published accuracy, with a row for each finding and diagnosis.

mod columns;
mod draft;
mod error;
mod priors;
mod rows;

use std::path::Path;
use std::sync::Arc;

use super::compile::serialize_and_validate;
use crate::input::table::Table;
use crate::scenario::Scenario;
use columns::Columns;
use error::AccuracyImportError;

/// A scenario generated from a table.
pub struct ImportedTable {
    /// Its `text` is what to save.
    pub scenario: Arc<Scenario>,
    /// What was skipped or assumed.
    pub warnings: Vec<String>,
}

fn read_table(path: &Path) -> Result<Table, AccuracyImportError> {
    Ok(Table::read(path, &columns::COMMON_HEADINGS)?)
}

/// Whether `table` has published accuracy rather than patients' records.
pub(crate) fn has_accuracy_columns(table: &Table) -> bool {
    Columns::from_table(table).is_ok()
}

/// Whether `path` is a readable table of published accuracy.
pub(crate) fn is_accuracy_table(path: &Path) -> bool {
    read_table(path).is_ok_and(|table| has_accuracy_columns(&table))
}

/// Each of `prior_arguments` is `ID=P`.
pub(crate) fn import_table(
    path: &Path,
    prior_arguments: &[String],
) -> Result<ImportedTable, AccuracyImportError> {
    let table = read_table(path)?;
    let columns = Columns::from_table(&table)?;
    let mut warnings = Vec::from_iter(table.warnings.iter().map(ToString::to_string));
    warnings.extend(columns.describe_unused(&table));
    let priors = priors::parse_priors(prior_arguments)?;
    let sole_diagnosis = priors
        .first()
        .filter(|_| priors.len() == 1)
        .map(|prior| prior.id.clone());
    let rows = rows::read_rows(&table, &columns, sole_diagnosis.as_deref())?;
    let priors = priors::complete_priors(priors, &rows, &mut warnings)?;
    let draft = draft::build_draft(path, &table.name, &priors, &rows, &mut warnings)?;
    let scenario = Scenario::compile(&table.name, &serialize_and_validate(&draft)?)?;
    Ok(ImportedTable { scenario, warnings })
}
