//! `dxpath import`, and inference on the imported scenarios.

use serde_json::Value;

use crate::support::{ProcessOutput, Sandbox, assert_contains, get_project_path, get_shared_path};

const FORMATS: [&str; 3] = ["bif", "net", "xdsl"];

fn get_fixture_path(format: &str) -> String {
    get_project_path(&format!("tests/fixtures/networks/fever.{format}"))
}

fn get_network_path(name: &str) -> String {
    get_shared_path(&format!("data/networks/{name}"))
}

/// Imports to `s.toml`.
fn run_import(sandbox: &Sandbox, network: &str, diagnosis: &str, tests: &str) -> ProcessOutput {
    let mut args = vec![
        "import",
        network,
        "--diagnosis",
        diagnosis,
        "-o",
        "s.toml",
        "--force",
    ];
    if !tests.is_empty() {
        args.extend(["--tests", tests]);
    }
    sandbox.run(&args)
}

fn run_rank(sandbox: &Sandbox, findings: &[&str]) -> Value {
    let mut args = vec!["rank", "s.toml", "--json"];
    args.extend(findings.iter().flat_map(|finding| ["--observe", finding]));
    sandbox.run(&args).expect_json()
}

fn get_gain(ranking: &Value, test: &str) -> Value {
    let mut tests = ranking["tests"].as_array().unwrap().iter();
    tests.find(|entry| entry["id"] == test).unwrap()["gain"].clone()
}

fn read_test_ids(sandbox: &Sandbox) -> Vec<String> {
    let scenario: toml::Table = sandbox.read_file("s.toml").parse().unwrap();
    let tests = scenario["test"].as_array().unwrap().iter();
    tests
        .map(|test| test["id"].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn assert_close(actual: &Value, expected: &Value) {
    let difference = actual.as_f64().unwrap() - expected.as_f64().unwrap();
    assert!(difference.abs() < 1e-9, "expected {expected}, got {actual}");
}

#[test]
fn import_each_format_matches_analytic_posterior() {
    // Summed over travel: P(travel) P(illness | travel) P(39 and over | ..) P(tired | ..).
    let cold = 0.8 * 0.99 * 0.1 * 0.2 + 0.2 * 0.6 * 0.1 * 0.4;
    let malaria = 0.8 * 0.01 * 0.5 * 0.7 + 0.2 * 0.4 * 0.7 * 0.9;
    let sandbox = Sandbox::new();
    for format in FORMATS {
        run_import(
            &sandbox,
            &get_fixture_path(format),
            "illness",
            "temperature,tired,Pale skin",
        )
        .expect_success();
        let ranking = run_rank(&sandbox, &["temperature=39 and over", "tired=yes"]);
        assert_eq!(
            ranking["diagnoses"],
            serde_json::json!(["cold", "malaria", "absurd"])
        );
        assert_close(
            &ranking["posterior"][1],
            &(malaria / (cold + malaria)).into(),
        );
        assert_eq!(ranking["posterior"][2], 0.0);
    }
}

#[test]
fn import_defaults_tests_to_observations_or_leaves() {
    let sandbox = Sandbox::new();
    let chosen = |format, tests| {
        run_import(&sandbox, &get_fixture_path(format), "ILLNESS", tests).expect_success();
        read_test_ids(&sandbox).join(" ")
    };
    assert_eq!(chosen("xdsl", ""), "travel pallor temperature");
    assert_eq!(chosen("bif", ""), "pallor temperature tired");
    assert_eq!(
        chosen("net", "all"),
        "travel anaemia pallor temperature tired"
    );
    assert_eq!(chosen("net", "tired, pallor,tired"), "tired pallor");
}

#[test]
fn import_preserves_names_and_costs() {
    let sandbox = Sandbox::new();
    run_import(&sandbox, &get_fixture_path("xdsl"), "illness", "").expect_success();
    insta::assert_snapshot!(sandbox.read_file("s.toml"));
    let script = "test pallor\nbelief 50 50 0\ndiagnose cold\n";
    let session = sandbox
        .run_with_input(&["run", "s.toml", "-", "--seed", "1", "--json"], script)
        .expect_json();
    assert_eq!(session["declared"], "cold");
}

#[test]
fn import_without_diagnosis_lists_candidates() {
    let sandbox = Sandbox::new();
    let listed = sandbox
        .run(&["import", &get_fixture_path("xdsl")])
        .expect_success();
    assert!(
        listed.lines().nth(3).unwrap().starts_with("illness"),
        "{listed}"
    );
    let error = sandbox
        .run(&["import", &get_fixture_path("bif"), "-o", "s.toml"])
        .expect_failure();
    assert_contains(&error, "3: cold, malaria, absurd");
    assert!(!sandbox.path("s.toml").exists());
}

#[test]
fn failed_import_preserves_existing_output() {
    let sandbox = Sandbox::new();
    sandbox.write_file("s.toml", "mine");
    sandbox.write_file(
        "bad.bif",
        "network x {}\nvariable a {\n type discrete [ 2 ] { y, n ;\n}",
    );
    let bif = get_fixture_path("bif");
    let unforced = sandbox.run(&["import", &bif, "--diagnosis", "illness", "-o", "s.toml"]);
    assert_contains(&unforced.expect_failure(), "--force");
    for (network, diagnosis, tests, expected) in [
        ("bad.bif", "a", "", "bad.bif:3:"),
        (&bif, "ilness", "", "did you mean `illness`?"),
        (&bif, "illness", "illness", "is the diagnosis"),
    ] {
        assert_contains(
            &run_import(&sandbox, network, diagnosis, tests).expect_failure(),
            expected,
        );
    }
    assert_eq!(sandbox.read_file("s.toml"), "mine");
}

#[test]
fn import_intractable_network_reports_limit() {
    // Every table is small, but each pair of roots shares a child, so all roots form one clique.
    let node = |name: &str| format!("variable {name} {{ type discrete[4] {{a, b, c, d}}; }}\n");
    let table = |family: &str| format!("probability ({family}) {{ default .1 .2 .3 .4; }}\n");
    let mut network = String::new();
    for a in 0..18 {
        network += &(node(&format!("r{a}")) + &table(&format!("r{a}")));
        for b in 0..a {
            network += &(node(&format!("c{a}_{b}")) + &table(&format!("c{a}_{b} r{a} r{b}")));
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write_file("tangle.bif", network);
    assert_contains(
        &run_import(&sandbox, "tangle.bif", "r0", "").expect_failure(),
        "limit",
    );
    assert!(!sandbox.path("s.toml").exists());
    run_import(&sandbox, "tangle.bif", "r0", "c1_0,c2_1").expect_success();
}

#[test]
#[ignore = "needs the public networks"]
fn rankings_match_pyagrum() {
    let sandbox = Sandbox::new();
    for name in ["asia", "child", "pathfinder"] {
        let path = get_shared_path(&format!("reference/rank-{name}.jsonl"));
        let lines = std::fs::read_to_string(path).unwrap();
        let cases: Vec<Value> = lines.lines().map(|entry| entry.parse().unwrap()).collect();
        let diagnosis = cases[0]["diagnosis_node"].as_str().unwrap();
        run_import(
            &sandbox,
            &get_network_path(&format!("{name}.bif")),
            diagnosis,
            "all",
        )
        .expect_success();
        let queries: String = cases
            .iter()
            .map(|entry| format!("{}\n", entry["query"]))
            .collect();
        let answers = sandbox
            .run_with_input(&["rank", "s.toml", "--batch"], &queries)
            .expect_success();
        assert_eq!(answers.lines().count(), cases.len());
        for (case, answer) in cases.iter().zip(answers.lines()) {
            let answer: Value = answer.parse().unwrap();
            for (state, expected) in case["posterior"].as_array().unwrap().iter().enumerate() {
                assert_close(&answer["posterior"][state], expected);
            }
            for (test, expected) in case["gains"].as_object().unwrap() {
                assert_close(&get_gain(&answer, test), expected);
            }
        }
    }
}

#[test]
#[ignore = "needs the public networks"]
fn asia_rankings_match_across_formats() {
    let sandbox = Sandbox::new();
    // The posterior for cancer and the gain of each other node, after dyspnoea and a visit.
    let answers = |file, cancer: (&str, usize), findings: [&str; 2], tests: [&str; 5]| {
        run_import(&sandbox, &get_network_path(file), cancer.0, "all").expect_success();
        let ranking = run_rank(&sandbox, &findings);
        let mut answers = tests.map(|test| get_gain(&ranking, test)).to_vec();
        answers.push(ranking["posterior"][cancer.1].clone());
        answers
    };
    let bif = answers(
        "asia.bif",
        ("lung", 0),
        ["dysp=yes", "asia=yes"],
        ["xray", "smoke", "tub", "bronc", "either"],
    );
    let net = answers(
        "chest_clinic.net",
        ("L", 0),
        ["D=yes", "A=yes"],
        ["X", "S", "T", "B", "E"],
    );
    let xdsl = answers(
        "AsiaDiagnosis.xdsl",
        ("LungCancer", 1),
        ["Dyspnea=Present", "VisitToAsia=Visit"],
        ["XRay", "Smoking", "Tuberculosis", "Bronchitis", "TbOrCa"],
    );
    for other in [net, xdsl] {
        bif.iter().zip(&other).for_each(|(a, b)| assert_close(a, b));
    }
}

#[test]
#[ignore = "needs the public networks"]
fn import_public_networks_gives_readable_names() {
    let sandbox = Sandbox::new();
    for (file, diagnosis, name) in [
        ("asia.bif", "lung", "Yes: Lung"),
        ("chest_clinic.net", "L", "Yes: Has lung cancer"),
        ("AsiaDiagnosis.xdsl", "LungCancer", "Present: Lung Cancer"),
        ("child.bif", "Disease", "Fallot"),
        ("pathfinder.bif", "Fault", "Nodular sclerosis"),
        ("pathfinder_unbbayes.net", "Fault", "Large cell dif"),
        ("HeparII.xdsl", "Cirrhosis", "Absent: Cirrhosis"),
    ] {
        let listed = sandbox
            .run(&["import", &get_network_path(file)])
            .expect_success();
        assert_contains(&listed, &format!("\n{diagnosis} "));
        for tests in ["", "all"] {
            run_import(&sandbox, &get_network_path(file), diagnosis, tests).expect_success();
            assert_contains(
                &sandbox.run(&["play", "s.toml", "--plain"]).expect_success(),
                name,
            );
        }
    }
}

#[test]
#[ignore = "needs the public networks"]
fn import_munin_reports_size_limit() {
    let error = run_import(
        &Sandbox::new(),
        &get_network_path("munin1.bif"),
        "DIFFN_TYPE",
        "all",
    )
    .expect_failure();
    assert_contains(&error, "limit");
}
