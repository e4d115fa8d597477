//! The choices and cross-validation results of a fit, as data. Its serialised form is `--json`.

use serde::Serialize;

use super::column_filter;
use super::columns::ColumnKind;
use super::estimate::{Representation, Scale};
use super::exclusion::ExcludedColumn;
use super::model::FittedModel;
use super::records::Records;
use super::validation::Validation;

/// A diagnosis with fewer patients is reported as rare.
pub(crate) const MIN_PATIENTS_PER_DIAGNOSIS: usize = 5;

#[derive(Serialize)]
pub struct FitReport {
    #[serde(rename = "patients")]
    pub patient_count: usize,
    pub rows_without_diagnosis: usize,
    #[serde(rename = "sites")]
    pub site_count: usize,
    #[serde(flatten)]
    pub validation: Validation,
    pub diagnoses: Vec<DiagnosisRow>,
    pub tests: Vec<TestRow>,
    #[serde(rename = "left_out")]
    pub excluded: Vec<ExcludedColumn>,
}

#[derive(Serialize)]
pub struct DiagnosisRow {
    pub id: String,
    #[serde(rename = "patients")]
    pub patient_count: usize,
    #[serde(rename = "right")]
    pub correct_count: usize,
}

#[derive(Serialize)]
pub struct TestRow {
    pub id: String,
    pub kind: ReportedKind,
    #[serde(rename = "missing")]
    pub missing_count: usize,
    pub scale: Option<ReportedScale>,
    /// The id of the test or hidden state that this test is conditional on.
    #[serde(rename = "given")]
    pub parent_id: Option<String>,
    /// One-based.
    #[serde(rename = "panel")]
    pub panel_number: Option<usize>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReportedKind {
    Banded,
    Categorical,
    Graded,
    Measured,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportedScale {
    Plain,
    Log,
}

impl FitReport {
    pub(super) fn new(records: &Records, model: &FittedModel, validation: Validation) -> Self {
        let estimate = &model.estimate;
        let tests = records
            .variables
            .iter()
            .zip(&estimate.representations)
            .zip(&records.sample.columns);
        let tests = tests.map(|((variable, representation), column)| TestRow {
            id: variable.id.clone(),
            kind: match (variable.kind, representation) {
                (_, Representation::Banded(_)) => ReportedKind::Banded,
                (ColumnKind::Categorical, _) => ReportedKind::Categorical,
                (ColumnKind::Graded, _) => ReportedKind::Graded,
                (ColumnKind::Measured, _) => ReportedKind::Measured,
            },
            missing_count: column.count_missing(),
            scale: match representation {
                Representation::Scaled(Scale::Plain) => Some(ReportedScale::Plain),
                Representation::Scaled(Scale::Log { .. }) => Some(ReportedScale::Log),
                Representation::Levels | Representation::Banded(_) => None,
            },
            parent_id: None,
            panel_number: None,
        });
        let mut tests: Vec<TestRow> = tests.collect();
        for finding in &estimate.findings {
            tests[finding.column].parent_id =
                finding.parent.map(|parent| records.get_parent_id(parent));
        }
        for (panel, number) in estimate
            .panels
            .iter()
            .filter(|p| p.members.len() > 1)
            .zip(1..)
        {
            panel
                .members
                .iter()
                .for_each(|&(column, _)| tests[column].panel_number = Some(number));
        }
        let diagnoses = records
            .diagnoses
            .iter()
            .zip(records.sample.count_diagnoses())
            .zip(&validation.correct_counts);
        let diagnoses = diagnoses.map(|((id, patient_count), &correct_count)| DiagnosisRow {
            id: id.clone(),
            patient_count,
            correct_count,
        });
        Self {
            patient_count: records.sample.len(),
            rows_without_diagnosis: records.undiagnosed_count,
            site_count: model.site_priors.len(),
            diagnoses: diagnoses.collect(),
            validation,
            tests,
            excluded: records.excluded.clone(),
        }
    }

    /// Returns the ids of the diagnoses with fewer than [`MIN_PATIENTS_PER_DIAGNOSIS`] patients.
    pub(crate) fn list_rare_diagnoses(&self) -> impl Iterator<Item = &str> {
        let rows = self.diagnoses.iter();
        let rare = rows.filter(|row| row.patient_count < MIN_PATIENTS_PER_DIAGNOSIS);
        rare.map(|row| row.id.as_str())
    }

    /// Returns the id of a test that is named like a site column, if the fit has no sites.
    pub(crate) fn find_probable_site_column(&self) -> Option<&str> {
        let mut ids = self.tests.iter().map(|test| test.id.as_str());
        ids.find(|id| self.site_count == 0 && column_filter::is_site_heading(id))
    }

    /// Returns whether the cross-validated log loss is no better than the prior's.
    pub(crate) fn is_uninformative(&self) -> bool {
        self.validation.log_loss >= self.validation.prior_log_loss
    }
}
