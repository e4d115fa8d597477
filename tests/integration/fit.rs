//! `dxpath fit`, from patient records to a scenario.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use crate::support::{Sandbox, assert_contains, get_project_path, get_shared_path};

/// Returns synthetic patients. Flu is common in the north and rare in the south, and the hills site
/// has two patients, both with flu. Every tenth temperature is missing.
fn generate_records() -> String {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let mut text = "id,clinic,dx,temperature,cough\n".to_owned();
    for row in 0..82 {
        let (clinic, has_flu) = match row {
            0..40 => ("north", row % 5 != 0),
            40..80 => ("south", row % 5 == 0),
            _ => ("hills", true),
        };
        let fever = 36.5 + 1.2 * f64::from(has_flu) + random.random_range(0.0..2.0);
        let fever = if row % 10 == 3 {
            String::new()
        } else {
            format!("{fever:.1}")
        };
        let cough = if random.random_bool(if has_flu { 0.8 } else { 0.3 }) {
            "yes"
        } else {
            "no"
        };
        let dx = if has_flu { "flu" } else { "cold" };
        text += &format!("P{row},{clinic},{dx},{fever},{cough}\n");
    }
    text
}

fn run_fit(sandbox: &Sandbox, records: &str, options: &[&str]) -> crate::support::ProcessOutput {
    sandbox.write_file("ward.csv", records);
    let command = [
        "fit",
        "ward.csv",
        "--diagnosis",
        "dx",
        "-o",
        "ward.toml",
        "--force",
    ];
    sandbox.run(&[&command, options].concat())
}

#[test]
fn fit_writes_predictive_scenario_without_patient_rows() {
    let sandbox = Sandbox::new();
    let finished = run_fit(&sandbox, &generate_records(), &["--ignore", "clinic"]);
    assert_contains(&finished.stderr, "Left out `id`");
    let printed = finished.expect_success();
    for statistic in ["accuracy", "log loss", "calibration error"] {
        assert_contains(&printed, statistic);
    }
    assert!(!sandbox.read_file("ward.toml").contains("[[patient]]"));
    let flu = |result: &str| {
        let ranked = sandbox
            .run(&["rank", "ward.toml", "--observe", result, "--json"])
            .expect_json();
        ranked["posterior"][1].as_f64().unwrap()
    };
    assert!(flu("temperature=40") > 0.9 && flu("temperature=36.4") < 0.1);
    assert!(flu("cough=yes") > 0.6 && flu("cough=no") < 0.4);
}

#[test]
fn fit_spreadsheet_export_matches_clean_csv() {
    let sandbox = Sandbox::new();
    run_fit(&sandbox, &generate_records(), &[]).expect_success();
    let clean = sandbox.read_file("ward.toml");
    let saved = generate_records()
        .replace(",,", ",NA,")
        .replace(',', ";")
        .replace('.', ",");
    let saved = saved
        .replacen("flu", "FLU", 2)
        .replacen("P9;", ";;;;\nP9;", 1)
        .replace('\n', "\r\n");
    run_fit(
        &sandbox,
        &format!("\u{feff}Winter audit\r\n\r\n{saved}"),
        &[],
    )
    .expect_success();
    assert_eq!(sandbox.read_file("ward.toml"), clean);
}

#[test]
fn fit_with_patients_marks_missing_results_unavailable() {
    let sandbox = Sandbox::new();
    run_fit(&sandbox, &generate_records(), &["--patients"]).expect_success();
    let play = ["play", "ward.toml", "--patient", "4", "--plain"];
    let played = sandbox.run_with_input(&play, "test temperature\n");
    assert_contains(&(played.stdout + &played.stderr), "available");
    assert!(!sandbox.read_file("ward.toml").contains("P3"));
}

#[test]
fn fit_with_site_shrinks_small_site_prior() {
    let sandbox = Sandbox::new();
    let report = run_fit(
        &sandbox,
        &generate_records(),
        &["--site", "clinic", "--json"],
    )
    .expect_json();
    assert!(report["prior_accuracy"].as_f64().unwrap() > 0.75);
    let scenario: toml::Table = sandbox.read_file("ward.toml").parse().unwrap();
    let flu = |site: usize| scenario["site"][site]["prior"][1].as_float().unwrap();
    let [hills, north, south] = [0, 1, 2].map(flu);
    assert!((0.55..0.92).contains(&hills), "{hills}");
    assert!((0.72..0.82).contains(&north) && (0.18..0.28).contains(&south));
}

#[test]
fn refit_with_wording_keeps_test_metadata() {
    let sandbox = Sandbox::new();
    run_fit(&sandbox, &generate_records(), &[]).expect_success();
    let metadata = "id = \"temperature\"\nname = \"Fever\"\ncost = 3\nunit = \"°C\"";
    sandbox.write_file(
        "ward.toml",
        sandbox
            .read_file("ward.toml")
            .replace("id = \"temperature\"", metadata),
    );
    let fewer: String = generate_records().split_inclusive('\n').take(60).collect();
    run_fit(&sandbox, &fewer, &["--wording", "ward.toml"]).expect_success();
    assert_contains(&sandbox.read_file("ward.toml"), metadata);
    assert_contains(&sandbox.read_file("ward.toml"), "of 59 patients by");
}

#[test]
fn refit_with_wording_keeps_caveat_and_states_true_provenance() {
    let sandbox = Sandbox::new();
    run_fit(&sandbox, &generate_records(), &[]).expect_success();
    let original = sandbox.read_file("ward.toml");
    let source = "source = \"Estimated from the records of 82 patients\"";
    let fewer: String = generate_records().split_inclusive('\n').take(60).collect();
    let refit = |keys: &str| {
        sandbox.write_file("earlier.toml", original.replace(source, keys));
        let finished = run_fit(&sandbox, &fewer, &["--wording", "earlier.toml"]);
        let scenario: toml::Table = sandbox.read_file("ward.toml").parse().unwrap();
        let values = ["source", "illustrative", "caveat"].map(|key| {
            scenario
                .get(key)
                .map_or("-", |value| value.as_str().unwrap())
        });
        (values.join("|"), finished.stderr)
    };
    let generated = "Estimated from the records of 59 patients";
    assert_eq!(refit(source).0, format!("{generated}|-|-"));
    assert_eq!(
        refit("source = 'Audit'\ncaveat = 'Adults only'").0,
        "Audit|-|Adults only"
    );
    assert_eq!(
        refit("source = 'Audit'\nillustrative = 'costs'\ncaveat = 'Adults only'").0,
        "Audit|costs|Adults only"
    );
    let (values, stderr) = refit("source = 'Invented'\nillustrative = true\ncaveat = 'A sketch'");
    assert_eq!(values, format!("{generated}|costs|A sketch"));
    assert_contains(&stderr, "Kept the caveat `A sketch`");
}

#[test]
fn fit_invalid_records_reports_location_without_output() {
    let sandbox = Sandbox::new();
    let with_typo = generate_records().replacen(",,", ",3B.5x,", 1);
    assert_contains(
        &run_fit(&sandbox, &with_typo, &[]).expect_failure(),
        "line 5: in column `temperature`",
    );
    assert_contains(
        &run_fit(&sandbox, &generate_records().replace("cold", "flu"), &[]).expect_failure(),
        "two diagnoses",
    );
    let get_error =
        |options: &[&str]| run_fit(&sandbox, &generate_records(), options).expect_failure();
    assert_contains(&get_error(&["--ignore", "coff"]), "no column `coff`");
    assert_contains(
        &get_error(&["--ignore", "cough", "--keep", "cough"]),
        "both --ignore and --keep",
    );
    assert_contains(
        &get_error(&["--ignore", "clinic,cough,temperature"]),
        "no column is left",
    );
    assert!(!sandbox.path("ward.toml").exists());
    let over_records = [
        "fit",
        "ward.csv",
        "--diagnosis",
        "dx",
        "-o",
        "ward.csv",
        "--force",
    ];
    assert_contains(
        &sandbox.run(&over_records).expect_failure(),
        "is an input of this command",
    );
}

#[test]
fn heart_posterior_depends_on_site() {
    let heart = dxpath::scenario::Scenario::open("heart", None).unwrap();
    let disease = |site: &str| {
        let mut evidence = heart
            .model
            .create_evidence(heart.get_prior(heart.find_site(site).ok()));
        for (test, result) in [("exercise_angina", "no"), ("st_depression", "0.8")] {
            let test = heart.find_test(test).unwrap();
            let outcome = heart.tests[test].parse_result(result).unwrap();
            heart
                .model
                .observe_result(&mut evidence, test, outcome)
                .unwrap();
        }
        evidence.compute_posterior()[heart.find_diagnosis("disease").unwrap()]
    };
    assert!(disease("Budapest") < 0.3 && disease("Switzerland") > 0.7);
}

#[test]
#[ignore = "needs the public records"]
fn built_in_scenarios_match_their_recorded_commands() {
    for name in ["thyroid", "dermatology", "spine", "heart"] {
        let shipped =
            std::fs::read_to_string(get_project_path(&format!("scenarios/{name}.toml"))).unwrap();
        let command = shipped
            .lines()
            .find_map(|line| line.strip_prefix("#   dxpath "))
            .unwrap();
        let command: Vec<&str> = command.split(' ').chain(["--force"]).collect();
        let (sandbox, file) = (Sandbox::new(), format!("{name}.toml"));
        let records = std::fs::read(get_shared_path(&format!("data/records/{}", command[1])));
        sandbox.write_file(command[1], records.unwrap());
        sandbox.write_file(&file, &shipped);
        sandbox.run(&command).expect_success();
        let [generated, shipped] =
            [sandbox.read_file(&file), shipped].map(|text| text.parse::<toml::Table>().unwrap());
        let [mut generated, mut shipped] = [generated, shipped];
        // A refit does not keep the model-written patients.
        shipped.remove("patient");
        // The sampler is not bit-reproducible across machines.
        if let (Some(generated), Some(shipped)) = (generated.remove("site"), shipped.remove("site"))
        {
            let first =
                |sites: &toml::Value, index: usize| sites[index]["prior"][0].as_float().unwrap();
            assert!(
                (0..4)
                    .all(|index| (first(&generated, index) - first(&shipped, index)).abs() < 0.01)
            );
        }
        assert!(generated == shipped, "{name} is out of date");
    }
}

#[test]
#[ignore = "needs the public records"]
fn fit_public_records_beats_gaussian_naive_bayes() {
    // The maximum log loss and the expected excluded columns. For the first two tables,
    // scikit-learn's GaussianNB has a log loss of 0.172 and 0.498.
    let tables: [(&str, f64, &[&str]); 6] = [
        ("thyroid", 0.086, &[]),
        ("vertebral_column", 0.37, &[]),
        ("dermatology", 0.06, &[]),
        ("heart_disease_4_hospitals", 0.45, &["outcome_code_0_4"]),
        ("meningitis", 0.36, &["case", "gram_stain_code"]),
        ("stroke_ist_patients", 0.40, &["hospital"]),
    ];
    for (name, max_log_loss, excluded) in tables {
        let records = get_shared_path(&format!("data/records/{name}.csv"));
        let command = [
            "fit",
            &records,
            "--diagnosis",
            "diagnosis",
            "-o",
            "s.toml",
            "--json",
        ];
        let report = Sandbox::new().run(&command).expect_json();
        assert!(
            report["log_loss"].as_f64().unwrap() < max_log_loss,
            "{name}: {}",
            report["log_loss"]
        );
        let columns = report["left_out"].as_array().unwrap().iter();
        let columns: Vec<&Value> = columns.map(|entry| &entry["column"]).collect();
        assert_eq!(columns, excluded);
    }
}
