use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::exclusion::ExclusionReason;
use super::*;
use crate::scenario::{Scenario, TestKind};

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Builds a table in which `patient` generates each row from its diagnosis and standard normal
/// draws.
fn simulate_table(
    patients: usize,
    header: &[&str],
    mut patient: impl FnMut(usize, f64, &mut dyn FnMut() -> f64) -> Vec<String>,
) -> Table {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let rows = (0..patients).map(|row| {
        let results = patient(row, (row % 3) as f64, &mut || random.sample(StandardNormal));
        [vec![NAMES[row % 3].to_owned()], results].concat()
    });
    Table::from_rows("t", ["dx"].iter().chain(header).copied(), rows)
}

fn default_options() -> FitOptions {
    FitOptions {
        diagnosis: "dx".to_owned(),
        title: "t".to_owned(),
        ..FitOptions::default()
    }
}

fn format_cells<const N: usize>(values: [f64; N]) -> Vec<String> {
    values.map(|value| format!("{value:.2}")).to_vec()
}

fn fit_and_compile(table: &Table, options: &FitOptions) -> Arc<Scenario> {
    Scenario::compile("t", &fit_scenario(table, options).unwrap().text).unwrap()
}

#[test]
fn written_scenario_matches_cross_validated_model() {
    let header = ["x", "y", "skewed", "heaped", "grade", "echo", "sign"];
    let table = simulate_table(300, &header, |_, dx, noise| {
        let (shared, severity) = (noise(), dx + noise());
        let grade = |value: f64| value.round().clamp(0.0, 3.0);
        let mut row = format_cells([
            shared + 0.3 * noise() + 0.4 * dx,
            shared + 0.3 * noise(),
            (dx + shared + noise()).exp(),
            (dx - 1.0 + noise()).max(0.0),
            grade(severity),
            grade(severity + 0.4 * noise()),
            f64::from(severity + 0.4 * noise() > 1.0),
        ]);
        // As words, these two have no order, so only links can join them.
        row[4..6]
            .iter_mut()
            .for_each(|cell| cell.insert_str(0, "type "));
        row.iter_mut()
            .filter(|_| noise() > 1.0)
            .for_each(String::clear);
        row
    });
    assert_scenario_matches_model(
        &table,
        &["[[panel]]", "log = [", "given = [\"grade", "\"under "],
    );
}

#[test]
fn fit_with_common_cause_adds_hidden_state() {
    let table = simulate_table(300, &["p", "q", "r", "s", "t", "u"], |_, dx, noise| {
        let severity = 1.5 * noise();
        let grade = |sign: f64| {
            (1.5 + 0.5 * dx + sign * severity + 0.8 * noise())
                .round()
                .clamp(0.0, 4.0)
        };
        let mut row = format_cells([1.0, 1.0, -1.0, 1.0, -1.0, 1.0].map(grade));
        row.iter_mut()
            .filter(|_| noise() > 1.3)
            .for_each(String::clear);
        row
    });
    assert_scenario_matches_model(&table, &["[[hidden]]"]);
}

/// Asserts that exact inference in the compiled scenario gives the posteriors that cross-validation
/// scores.
fn assert_scenario_matches_model(table: &Table, features: &[&str]) {
    let options = FitOptions {
        patients: true,
        ..default_options()
    };
    let scenario = fit_and_compile(table, &options);
    for feature in features {
        assert!(
            scenario.text.contains(feature),
            "no {feature} in {}",
            &scenario.text[..4000]
        );
    }
    let records = Records::read(table, &options).unwrap();
    let all_rows: Vec<usize> = (0..table.row_count()).collect();
    let scored = FittedModel::new(&records, &all_rows)
        .unwrap()
        .compute_log_posteriors(&records, &all_rows);
    for (patient, logs) in scenario.patients.iter().zip(scored) {
        let mut evidence = scenario.model.create_evidence(scenario.model.prior());
        for &(test, outcome) in &patient.results {
            scenario
                .model
                .observe_result(&mut evidence, test, outcome)
                .unwrap();
        }
        for (written, scored) in evidence.compute_posterior().iter().zip(logs) {
            assert!(
                (written.ln() - scored).abs() < 0.02,
                "patient {}",
                patient.id
            );
        }
    }
}

#[test]
fn fit_with_correlated_measurements_approaches_true_log_loss() {
    // Only x - y separates the diagnoses: its means are 2 standard deviations apart.
    let mut true_loss = 0.0;
    let table = simulate_table(300, &["x", "y"], |_, dx, noise| {
        let (shared, difference) = (5.0 * noise(), 2.0 * dx + noise());
        let density = |dx: f64| (-0.5 * (difference - 2.0 * dx).powi(2)).exp();
        true_loss -= (density(dx) / (density(0.0) + density(1.0) + density(2.0))).ln() / 300.0;
        format_cells([shared + difference, shared])
    });
    let scores = fit_scenario(&table, &default_options())
        .unwrap()
        .report
        .validation;
    assert!(
        (scores.log_loss - true_loss).abs() < 0.05,
        "{} for {true_loss}",
        scores.log_loss
    );
    assert!((scores.prior_log_loss - 3f64.ln()).abs() < 1e-9);
    assert!(
        scores.calibration_error < 0.1,
        "{}",
        scores.calibration_error
    );
}

#[test]
fn fit_with_only_noise_columns_scores_near_prior() {
    let header: Vec<String> = (0..25).map(|index| format!("x{index}")).collect();
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    let table = simulate_table(21, &header, |_, _, noise| {
        format_cells([(); 25].map(|()| noise()))
    });
    let loss = fit_scenario(&table, &default_options())
        .unwrap()
        .report
        .validation
        .log_loss;
    assert!((0.9..1.6).contains(&loss), "{loss}");
}

#[test]
fn fit_with_degenerate_columns_beats_prior() {
    let table = simulate_table(40, &["x", "y", "sum", "same", "once"], |row, dx, noise| {
        let (x, y) = (
            (10.0 * (2.0 * dx + noise())).round(),
            (10.0 * noise()).round(),
        );
        let x = if row == 5 { 1e9 } else { x };
        let mut results = format_cells([x, y, x + y, 1.0]);
        results.push(if row < 2 {
            format!("{row}.5")
        } else {
            String::new()
        });
        results
    });
    let cell = |row, column| {
        if (row, column) == (0, 0) {
            "lone"
        } else {
            table.get_raw_cell(row, column)
        }
    };
    let rows = (0..40).map(|row| (0..6).map(move |column| cell(row, column)));
    let report = fit_scenario(
        &Table::from_rows("t", &table.header, rows),
        &default_options(),
    )
    .unwrap()
    .report;
    assert!(report.validation.log_loss < report.validation.prior_log_loss);
    let constant = report.excluded.iter().find(|entry| entry.column == "same");
    assert_eq!(constant.unwrap().reason, ExclusionReason::Constant);
    assert!(report.list_rare_diagnoses().eq(["lone"]));
}

#[test]
fn filter_excludes_ids_dates_and_leakage_only() {
    let header = [
        "PatientID",
        "n",
        "seen",
        "remark",
        "code",
        "biopsy",
        "strong",
        "sign",
    ];
    let table = simulate_table(90, &header, |row, dx, noise| {
        let sign = if row % 20 == 0 {
            (row + 1) % 3
        } else {
            row % 3
        };
        vec![
            (row / 2).to_string(),
            (row * 7 % 90).to_string(),
            format!("2024-01-0{}", 1 + row % 7),
            format!("seen by doctor {row}"),
            format!("K{dx}"),
            if dx == 0.0 {
                String::new()
            } else {
                (row % 2).to_string()
            },
            format!("{:.1}", 8.0 * dx + noise()),
            format!("type {sign}"),
        ]
    });
    let ids = |options: &FitOptions| -> Vec<String> {
        fit_and_compile(&table, options)
            .tests
            .iter()
            .map(|test| test.id.clone())
            .collect()
    };
    assert_eq!(ids(&default_options()), ["strong", "sign"]);
    let keep = vec!["CODE".to_owned()];
    assert_eq!(
        ids(&FitOptions {
            keep,
            ..default_options()
        }),
        ["code", "strong", "sign"]
    );
}

#[test]
fn filter_excludes_column_constant_within_site() {
    let table = simulate_table(60, &["ward", "town", "x"], |row, dx, noise| {
        format_cells([(row % 4) as f64, (row % 2) as f64, dx + noise()])
    });
    let options = FitOptions {
        site: Some("ward".to_owned()),
        ..default_options()
    };
    let records = Records::read(&table, &options).unwrap();
    assert_eq!(
        (&*records.excluded[0].column, records.variables.len()),
        ("town", 1)
    );
}

#[test]
fn likelihood_outside_observed_range_is_finite() {
    let table = simulate_table(120, &["grade", "hormone"], |row, dx, noise| {
        format_cells([[0.0, 1.0, 3.0][row % 4 % 3], 0.1 + (dx + noise()).exp()])
    });
    let scenario = fit_and_compile(&table, &default_options());
    let results = ["0", "1", "2", "3"].map(str::to_owned).to_vec();
    assert_eq!(scenario.tests[0].kind, TestKind::Discrete { results });
    for (test, typed) in [(0, "2"), (0, "4"), (1, "0"), (1, "5000")] {
        let outcome = scenario.tests[test].parse_result(typed).unwrap();
        let evidence = scenario.model.create_evidence(scenario.model.prior());
        let logs = scenario
            .model
            .compute_log_likelihood(&evidence, test, outcome);
        assert!(logs.iter().all(|log| log.is_finite()), "{typed}");
    }
}

#[test]
fn kind_options_override_inferred_kinds() {
    let table = simulate_table(60, &["count", "size", "type"], |row, dx, noise| {
        format_cells([(row % 4) as f64, dx + noise(), (row % 5) as f64])
    });
    let kinds = |options: &FitOptions| -> Vec<String> {
        fit_scenario(&table, options)
            .unwrap()
            .report
            .tests
            .iter()
            .map(|test| test.kind.to_string())
            .collect()
    };
    assert_eq!(kinds(&default_options()), ["graded", "measured", "graded"]);
    let requested_kind = [
        ("count", ColumnKind::Measured),
        ("size", ColumnKind::Graded),
        ("type", ColumnKind::Categorical),
    ];
    let requested_kind = requested_kind
        .map(|(name, kind)| (name.to_owned(), kind))
        .to_vec();
    assert_eq!(
        kinds(&FitOptions {
            kinds: requested_kind,
            ..default_options()
        }),
        ["measured", "graded", "categorical"]
    );
}

#[test]
fn refit_with_wording_keeps_grade_names() {
    let table = simulate_table(60, &["scale"], |row, dx, _| {
        vec![(dx as usize + row / 3 % 2).to_string()]
    });
    let text = fit_scenario(&table, &default_options()).unwrap().text;
    let named = text.replace(r#""0", "1", "2", "3""#, r#""none", "fine", "thick", "1""#);
    let refit_options = FitOptions {
        wording: Some(Scenario::compile("t", &named).unwrap()),
        patients: true,
        ..default_options()
    };
    let scenario = fit_and_compile(&table, &refit_options);
    let test = &scenario.tests[0];
    assert_eq!(test.format_result(test.parse_result("2").unwrap()), "thick");
    let grade = |id| {
        let patient = scenario.create_patient(Some(id), None, &mut ChaCha8Rng::seed_from_u64(1));
        test.format_result(patient.unwrap().results[0].unwrap())
    };
    assert_eq!(["1", "2", "6"].map(grade), ["none", "fine", "1"]);
}
