//! Estimation of a scenario from patient records, with cross-validation.

mod column_filter;
mod columns;
mod draft;
mod error;
mod estimate;
mod exclusion;
mod metadata;
mod model;
mod options;
mod records;
mod report;
mod rounding;
mod site_priors;
#[cfg(test)]
mod tests;
mod validation;

use super::compile::serialize_and_validate;
use crate::input::table::Table;
pub(crate) use columns::ColumnKind;
use error::FitError;
pub(crate) use exclusion::ExcludedColumn;
use model::FittedModel;
pub(crate) use options::FitOptions;
use records::Records;
pub(crate) use report::{FitReport, MIN_PATIENTS_PER_DIAGNOSIS, ReportedScale};
use validation::Validation;

pub struct FittedScenario {
    /// The scenario's TOML, which is known to compile.
    pub text: String,
    pub report: FitReport,
}

/// Fits and cross-validates a scenario. The result is deterministic in `table` and `options`.
pub(crate) fn fit_scenario(
    table: &Table,
    options: &FitOptions,
) -> Result<FittedScenario, FitError> {
    let records = Records::read(table, options)?;
    let all_rows: Vec<usize> = (0..records.sample.len()).collect();
    let (model, validation) = rayon::join(
        || FittedModel::new(&records, &all_rows),
        || Validation::new(&records),
    );
    let model = model?;
    let report = FitReport::new(&records, &model, validation?);
    let mut draft = draft::build_draft(&records, &model, &report, options);
    if let Some(wording) = &options.wording {
        metadata::copy_metadata(wording, &mut draft);
    }
    let text = serialize_and_validate(&draft)?;
    Ok(FittedScenario { text, report })
}
