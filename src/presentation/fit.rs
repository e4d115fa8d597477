//! The report and warnings of `dxpath fit`.

use super::document::{Block, Document};
use crate::authoring::fit::{ExcludedColumn, FitReport, MIN_PATIENTS_PER_DIAGNOSIS, ReportedScale};
use crate::scenario::Scenario;
use crate::text::{self, Column, Table, format_percent};

/// The scenario file lists any further tests.
const MAX_LISTED_TESTS: usize = 40;

pub(crate) fn build_report(report: &FitReport) -> Document {
    let fold_count = report.validation.fold_count;
    Document::from_iter([
        Block::Paragraph(format_summary(report)),
        Block::Break,
        build_test_table(report).into(),
        Block::Break,
        build_diagnosis_table(report).into(),
        Block::Break,
        build_calibration_table(report).into(),
        Block::Break,
        Block::Paragraph(format!("Cross-validated in {fold_count} folds:")),
        Block::Drawing(format_scores(report)),
    ])
}

/// Returns a sentence for each thing that the author should check. `wording` is the scenario
/// given to `--wording`.
pub(crate) fn list_warnings(report: &FitReport, wording: Option<&Scenario>) -> Vec<String> {
    let mut warnings = Vec::new();
    if report.rows_without_diagnosis > 0 {
        let rows = text::format_count(report.rows_without_diagnosis, "row");
        warnings.push(format!("Left out {rows} with no diagnosis."));
    }
    warnings.extend(report.excluded.iter().map(format_exclusion));
    let rare = Vec::from_iter(report.list_rare_diagnoses().map(|id| format!("`{id}`")));
    if !rare.is_empty() {
        warnings.push(format!(
            "Fewer than {MIN_PATIENTS_PER_DIAGNOSIS} patients have {}. Check the spelling; \
             figures from so few are rough, and close to those patients' own results.",
            text::format_list(&rare, "or")
        ));
    }
    if let Some(id) = report.find_probable_site_column() {
        warnings.push(format!(
            "`{id}` is used as a test. If it names clinics, give it to --site."
        ));
    }
    if report.is_uninformative() {
        warnings.push("These tests predict the diagnosis no better than the prior does.".into());
    }
    let illustrative = wording.filter(|scenario| scenario.is_illustrative);
    if let Some(caveat) = illustrative.and_then(|scenario| scenario.custom_caveat.as_ref()) {
        warnings.push(format!(
            "Kept the caveat `{caveat}`, which was written for invented probabilities. \
             Check that it still holds."
        ));
    }
    warnings
}

fn format_exclusion(entry: &ExcludedColumn) -> String {
    let hint = if entry.is_overridable {
        " If it is a real test, name it under --keep."
    } else {
        ""
    };
    format!("Left out `{}`: {}.{hint}", entry.column, entry.reason)
}

fn format_summary(report: &FitReport) -> String {
    let sites = match report.site_count {
        0 => String::new(),
        count => format!(" at {count} sites"),
    };
    format!(
        "{} patients{sites}, {} diagnoses, {}",
        report.patient_count,
        report.diagnoses.len(),
        text::format_count(report.tests.len(), "test")
    )
}

fn build_test_table(report: &FitReport) -> Table {
    let mut table = Table::new([
        Column::left("Test"),
        Column::left("Kind"),
        Column::right("Missing"),
        Column::left("Goes with"),
    ]);
    for test in report.tests.iter().take(MAX_LISTED_TESTS) {
        let scale = match test.scale {
            Some(ReportedScale::Log) => ", log scale",
            Some(ReportedScale::Plain) | None => "",
        };
        let panel = test.panel_number.map(|number| format!("panel {number}"));
        table.add_row([
            test.id.clone(),
            format!("{}{scale}", test.kind),
            test.missing_count.to_string(),
            panel.or(test.parent_id.clone()).unwrap_or_default(),
        ]);
    }
    if report.tests.len() > MAX_LISTED_TESTS {
        table.add_row([format!(
            "and {} more",
            report.tests.len() - MAX_LISTED_TESTS
        )]);
    }
    table
}

fn build_diagnosis_table(report: &FitReport) -> Table {
    let rows = report.diagnoses.iter().map(|row| {
        let recall = format_percent(row.correct_count as f64 / row.patient_count as f64);
        [row.id.clone(), row.patient_count.to_string(), recall]
    });
    Table::new([
        Column::left("Diagnosis"),
        Column::right("Patients"),
        Column::right("Right when held out"),
    ])
    .with_rows(rows)
}

fn build_calibration_table(report: &FitReport) -> Table {
    let rows = report.validation.calibration.iter().map(|bin| {
        [
            format!("{} to {}", format_percent(bin.from), format_percent(bin.to)),
            bin.patient_count.to_string(),
            format_percent(bin.mean_confidence),
            format_percent(bin.accuracy),
        ]
    });
    Table::new([
        Column::left("Stated probability"),
        Column::right("Patients"),
        Column::right("Mean"),
        Column::right("Right"),
    ])
    .with_rows(rows)
}

fn format_scores(report: &FitReport) -> Vec<String> {
    let scores = &report.validation;
    let [accuracy, prior_accuracy, error] = [
        scores.accuracy,
        scores.prior_accuracy,
        scores.calibration_error,
    ]
    .map(|fraction| format!("{:.1}%", 100.0 * fraction));
    let (loss, prior_loss) = (scores.log_loss, scores.prior_log_loss);
    vec![
        format!("  accuracy           {accuracy:<6} (prior alone: {prior_accuracy})"),
        format!("  log loss           {loss:<6.3} (prior alone: {prior_loss:.3}; lower is better)"),
        format!("  calibration error  {error:<6} (mean gap between stated and right)"),
    ]
}
