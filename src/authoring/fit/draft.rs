//! Conversion of a fitted model to a commented scenario draft.

use super::estimate::{self, EncodedColumn, HIDDEN_STATE_PRIOR, Parent, Representation, Scale};
use super::model::FittedModel;
use super::options::FitOptions;
use super::records::Records;
use super::report::FitReport;
use super::{metadata, rounding};
use crate::scenario::write::{
    Diagnosis, Discrete, Draft, Finding, Hidden, Measured, Panel, Patient, ProbabilityTable, Site,
    Test, TestKind,
};
use crate::text;

const PANEL_COMMENT: &str = "Measurements that go together, so that one tells less once another \
    is known: a multivariate Student t for each diagnosis.";

const HIDDEN_COMMENT: &str = "Something that is never seen, such as severity, and that moves \
    several findings together. It keeps them from counting as separate evidence.";

pub(crate) fn build_draft(
    records: &Records,
    model: &FittedModel,
    report: &FitReport,
    options: &FitOptions,
) -> Draft {
    let diagnoses = records
        .diagnoses
        .iter()
        .zip(records.sample.count_diagnoses());
    let diagnoses = diagnoses.zip(rounding::round_probabilities(&model.prior));
    let diagnoses = diagnoses.map(|((id, patients), prior)| Diagnosis {
        comment: text::format_count(patients, "patient"),
        id: id.clone(),
        prior: Some(prior),
        ..Diagnosis::default()
    });
    let sites = records
        .sites
        .iter()
        .flat_map(|sites| &sites.names)
        .zip(&model.site_priors);
    let sites = sites.map(|(id, prior)| Site {
        id: id.clone(),
        name: id.parse::<u64>().is_ok().then(|| format!("site {id}")),
        prior: rounding::round_probabilities(prior),
    });
    let panels = model
        .estimate
        .panels
        .iter()
        .filter(|panel| panel.members.len() > 1);
    Draft {
        comment: format_header_comment(records, report, &options.command),
        title: format_display_name(&options.title),
        source: Some(metadata::format_source(report.patient_count)),
        diagnoses: diagnoses.collect(),
        sites: sites.collect(),
        tests: build_tests(records, model, report),
        hidden: build_hidden_state(records, model).into_iter().collect(),
        panels: panels
            .map(|members| build_panel(records, members))
            .collect(),
        patients: if options.patients {
            list_patients(records, model)
        } else {
            Vec::new()
        },
        ..Draft::default()
    }
}

/// Formats an id as a display name: `basal_tsh` becomes "Basal tsh".
fn format_display_name(id: &str) -> String {
    let spaced = id.replace('_', " ");
    let mut letters = spaced.trim().chars();
    match letters.next() {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => id.to_owned(),
    }
}

fn format_header_comment(records: &Records, report: &FitReport, command: &str) -> String {
    let scores = &report.validation;
    let mut comment = format!(
        "Estimated from the records of {} patients by:\n  {}\n\
         Cross-validated in {} folds: accuracy {:.1}%, log loss {:.3}, calibration error {:.1}%.\n",
        report.patient_count,
        text::sanitize_line(command),
        scores.fold_count,
        100.0 * scores.accuracy,
        scores.log_loss,
        100.0 * scores.calibration_error,
    );
    for excluded in &records.excluded {
        comment += &format!(
            "Left out `{}`: {}.\n",
            text::sanitize_line(&excluded.column),
            excluded.reason
        );
    }
    comment
        + "\nEach distribution is a prediction for the next patient, so it is wider than the sample's \
           own. The priors are only this sample's mix. Names, descriptions, notes, units and costs \
           are yours to edit, and `dxpath fit --wording` carries them over to a new fit."
}

fn build_tests(records: &Records, model: &FittedModel, report: &FitReport) -> Vec<Test> {
    let tests = records
        .variables
        .iter()
        .zip(&report.tests)
        .map(|(variable, row)| Test {
            comment: format!(
                "{} in {} patients",
                format_display_name(&row.kind.to_string()),
                report.patient_count - row.missing_count
            ),
            id: variable.id.clone(),
            name: variable
                .id
                .contains('_')
                .then(|| format_display_name(&variable.id)),
            ..Test::default()
        });
    let mut tests: Vec<Test> = tests.collect();
    for finding in &model.estimate.findings {
        let (results, cuts) = list_results(records, model, finding.column);
        let parent = finding.parent.map(|parent| records.get_parent_id(parent));
        let probability_table = ProbabilityTable {
            by_diagnosis: true,
            given: parent.into_iter().collect(),
            rows: finding
                .table
                .chunks(finding.level_count)
                .map(rounding::round_probabilities)
                .collect(),
        };
        tests[finding.column].kind = TestKind::Discrete(Discrete {
            results,
            cuts,
            probabilities: probability_table,
        });
    }
    for panel in &model.estimate.panels {
        let is_univariate = panel.members.len() == 1;
        for &(column, scale) in &panel.members {
            let (values, step) = records.sample.get_values(column);
            let given = panel.given.iter().filter(|_| is_univariate);
            tests[column].kind = TestKind::Measured(Measured {
                unit: None,
                decimals: Some(records.variables[column].decimals),
                drawn_between: Some(rounding::compute_plausible_range(
                    &estimate::sort_present(values),
                    step,
                )),
                shift: match scale {
                    Scale::Log { shift } if shift > 0.0 => Some(shift),
                    _ => None,
                },
                is_log_scale: is_univariate && scale != Scale::Plain,
                densities: given.map(|t| rounding::round_density(t, 0)).collect(),
            });
            if !is_univariate {
                tests[column].comment += "; its figures are in a panel below";
            }
        }
    }
    tests
}

/// Returns a discrete test's result names and cut points.
fn list_results(records: &Records, model: &FittedModel, column: usize) -> (Vec<String>, Vec<f64>) {
    let variable = &records.variables[column];
    match &model.estimate.representations[column] {
        Representation::Banded(cuts) => (variable.format_band_names(cuts), cuts.clone()),
        _ => (variable.results.clone(), variable.cuts.clone()),
    }
}

fn build_hidden_state(records: &Records, model: &FittedModel) -> Option<Hidden> {
    let mut findings = model.estimate.findings.iter();
    findings
        .any(|finding| finding.parent == Some(Parent::Hidden))
        .then(|| Hidden {
            comment: HIDDEN_COMMENT.to_owned(),
            id: records.get_parent_id(Parent::Hidden),
            states: ["lowest", "low", "middle", "high", "highest"]
                .map(str::to_owned)
                .to_vec(),
            probabilities: ProbabilityTable {
                by_diagnosis: false,
                given: Vec::new(),
                rows: vec![HIDDEN_STATE_PRIOR.to_vec()],
            },
        })
}

fn build_panel(records: &Records, panel: &estimate::Panel) -> Panel {
    let id = |&(column, _): &(usize, Scale)| records.variables[column].id.clone();
    let log_scaled = panel
        .members
        .iter()
        .filter(|(_, scale)| *scale != Scale::Plain);
    Panel {
        comment: PANEL_COMMENT.to_owned(),
        tests: panel.members.iter().map(id).collect(),
        log_scale_tests: log_scaled.map(id).collect(),
        densities: panel
            .given
            .iter()
            .map(rounding::round_joint_density)
            .collect(),
    }
}

/// A patient's id is their row number, since the records' own ids may identify them.
fn list_patients(records: &Records, model: &FittedModel) -> Vec<Patient> {
    let patients = records.rows.iter().enumerate().map(|(index, row)| Patient {
        id: (row + 1).to_string(),
        diagnosis: records.diagnoses[records.sample.true_diagnoses[index]].clone(),
        site: records
            .sites
            .as_ref()
            .and_then(|sites| Some(sites.names[sites.codes[index]?].clone())),
        ..Patient::default()
    });
    let mut patients: Vec<Patient> = patients.collect();
    for (index, column) in records.sample.columns.iter().enumerate() {
        let (names, _) = list_results(records, model, index);
        let encoded = EncodedColumn::new(column, &model.estimate.representations[index]);
        let id = &records.variables[index].id;
        for (row, patient) in patients.iter_mut().enumerate() {
            let level = |code: u8| Finding::Level(names[usize::from(code)].clone());
            let finding = match &encoded {
                Some(encoded) => encoded.codes[row].map(level),
                None => records.sample.get_values(index).0[row].map(Finding::Value),
            };
            match finding {
                Some(finding) => patient.results.push((id.clone(), finding)),
                None => patient.unavailable.push(id.clone()),
            }
        }
    }
    patients
}
