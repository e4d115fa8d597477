//! The built-in scenarios: their completeness, calibration, thresholds and ideal paths.

use std::sync::Arc;

use dxpath::case::{Case, Mode, PatientSelection, compute_ideal_path};
use dxpath::scenario::{self, Scenario};
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_contains};

fn list_presentations() -> impl Iterator<Item = Arc<Scenario>> {
    let built_ins = scenario::list_built_ins().filter(|(name, _)| !name.starts_with("tutorial"));
    built_ins.map(|(name, text)| Scenario::compile(name, text).unwrap())
}

/// The scenarios built from published figures, as opposed to fitted or invented ones.
fn list_cited_presentations() -> impl Iterator<Item = Arc<Scenario>> {
    list_presentations().filter(|scenario| scenario.tests.iter().any(|test| test.source.is_some()))
}

fn plan_query(name: &str, query: &Value) -> Value {
    let output = Sandbox::new().run_with_input(&["plan", name, "--batch"], &query.to_string());
    output.expect_json()
}

#[test]
fn every_presentation_is_complete_and_documented() {
    let documentation = include_str!("../../docs/library.md");
    for scenario in list_presentations() {
        let name = &scenario.name;
        assert_contains(documentation, &format!("`{name}`"));
        assert!(
            scenario.complaint.is_some() && scenario.difficulty.is_some(),
            "{name}"
        );
        assert!(
            scenario.actions.len() >= 2 && scenario.patients.len() >= 4,
            "{name}"
        );
        assert!(
            scenario.format_caveat().unwrap().contains("model-written"),
            "{name}"
        );
        for patient in &scenario.patients {
            assert!(
                patient.story.is_some() && scenario.get_patient_note(&patient.id).is_some(),
                "{name} {}",
                patient.id
            );
        }
    }
    assert!(list_cited_presentations().count() >= 20);
    for scenario in list_cited_presentations() {
        assert!(
            scenario.tests.iter().any(|test| test.is_presenting),
            "{}",
            scenario.name
        );
        assert!(
            scenario.tests.iter().all(|test| test.source.is_some()),
            "{}",
            scenario.name
        );
    }
}

#[test]
fn ideal_paths_start_at_the_bedside_and_treat_listed_patients_correctly() {
    let mut problems = Vec::new();
    for scenario in list_cited_presentations() {
        for patient in &scenario.patients {
            let selection = PatientSelection {
                patient_id: Some(patient.id.clone()),
                ..PatientSelection::default()
            };
            let case =
                Arc::new(Case::draw_patient(scenario.clone(), &selection, Mode::Practice).unwrap());
            let path = compute_ideal_path(&case);
            let mut categories = path
                .iter()
                .map(|step| scenario.tests[step.test].category.as_deref());
            categories.find(|category| matches!(category, Some("imaging" | "procedure")));
            let has_late_bedside =
                categories.any(|category| matches!(category, Some("history" | "examination")));
            let belief = path.last().map_or(case.get_prior(), |step| &step.posterior);
            let action = scenario
                .get_decision_model()
                .unwrap()
                .get_stakes()
                .find_best_action(belief);
            if has_late_bedside || Some(action) != scenario.find_action_for(patient.diagnosis) {
                problems.push(format!("{} {}", scenario.name, patient.id));
            }
        }
    }
    assert_eq!(problems, [""; 0]);
}

#[test]
fn centor_scores_match_observed_rates() {
    let findings = [
        ("cough", ["present", "absent"]),
        ("fever", ["no", "yes"]),
        ("nodes", ["no", "yes"]),
        ("exudate", ["no", "yes"]),
    ];
    let scenario = Scenario::open("sore-throat", None).unwrap();
    let model = &scenario.model;
    let mut joint = [[0.0; 2]; 5];
    for pattern in 0..16_usize {
        let mut evidence = model.create_evidence(model.prior());
        let mut weights = [model.prior()[0], model.prior()[1]];
        for (bit, (id, results)) in findings.iter().enumerate() {
            let test = scenario.find_test(id).unwrap();
            let outcome = scenario.tests[test]
                .parse_result(results[pattern >> bit & 1])
                .unwrap();
            let log_likelihoods = model.compute_log_likelihood(&evidence, test, outcome);
            weights = [0, 1].map(|diagnosis| weights[diagnosis] * log_likelihoods[diagnosis].exp());
            model.observe_result(&mut evidence, test, outcome).unwrap();
        }
        let cell = &mut joint[pattern.count_ones() as usize];
        *cell = [cell[0] + weights[0], cell[1] + weights[1]];
    }
    // Fine et al., Arch Intern Med 2012;172:847-52.
    for ([strep, viral], observed) in joint.into_iter().zip([0.07, 0.12, 0.21, 0.38, 0.57]) {
        let rate = strep / (strep + viral);
        assert!((rate - observed).abs() < 0.015, "{rate} against {observed}");
    }
}

#[test]
fn best_move_changes_at_published_thresholds() {
    let embolism = json!({"sudden": "no", "surgery": "no", "leg": "no", "breathing": "no", "perc": "positive"});
    let dissection =
        json!({"onset": "no", "hypertension": "no", "pulses": "no", "murmur": "no", "x-ray": "no"});
    let cough = json!({"breathless": "no", "runny-nose": "no", "vital-signs": "no", "crackles": "no", "crp": "no"});
    let throat = json!({"cough": "absent", "fever": "no", "nodes": "no", "exudate": "no"});
    let dysuria = json!({"burning": "no", "discharge": "no", "blood": "no", "nocturia": "no", "cloudy": "no"});
    let malaria =
        json!({"prophylaxis": "taken properly", "sweats": "no", "spleen": "no", "platelets": "no"});
    for (name, results, threshold, expected) in [
        ("embolism", &embolism, 0.018, ["discharge", "d-dimer"]),
        (
            "aortic-dissection",
            &dissection,
            0.00013,
            ["look-elsewhere", "d-dimer"],
        ),
        ("aortic-dissection", &dissection, 0.006, ["d-dimer", "ct"]),
        ("cough", &cough, 0.095, ["advise", "x-ray"]),
        ("cough", &cough, 0.431, ["x-ray", "antibiotic"]),
        ("sore-throat", &throat, 0.12, ["advise", "rapid-test"]),
        ("sore-throat", &throat, 0.85, ["rapid-test", "penicillin"]),
        ("dysuria", &dysuria, 0.3, ["look-elsewhere", "dipstick"]),
        ("dysuria", &dysuria, 0.7, ["dipstick", "antibiotic"]),
        ("malaria", &malaria, 0.8, ["rapid-test", "treat"]),
    ] {
        let find_best_move = |odds_factor: f64| {
            let odds = odds_factor * threshold / (1.0 - threshold);
            let belief = [odds / (1.0 + odds), 1.0 / (1.0 + odds)];
            let plan = plan_query(name, &json!({"observe": results, "belief": belief}));
            assert_eq!(plan["exact"], true);
            let kind = if plan["actions"][0]["regret"] == 0.0 {
                "actions"
            } else {
                "tests"
            };
            plan[kind][0]["id"].clone()
        };
        assert_eq!(
            [0.85, 1.15].map(find_best_move),
            expected,
            "{name} at {threshold}"
        );
    }
}

#[test]
fn debrief_alone_shows_the_teaching_point() {
    let play = |input| {
        let arguments = ["play", "embolism", "--patient", "ms-ellis", "--plain"];
        Sandbox::new().run_with_input(&arguments, input).stdout
    };
    assert!(!play("quit\n").contains("needless"));
    assert_contains(&play("act discharge\n"), "needless");
}

#[test]
fn search_matches_keywords_at_word_starts() {
    let sandbox = Sandbox::new();
    assert_contains(
        &sandbox.run(&["list", "dvt"]).expect_success(),
        "swollen-leg",
    );
    let output = sandbox.run(&["list", "PE"]).expect_success();
    assert_contains(&output, "embolism");
    assert!(!output.contains("Appendicitis in an adult"), "{output}");
}

#[test]
fn list_groups_and_searches() {
    let sandbox = Sandbox::new();
    insta::assert_snapshot!(sandbox.run(&["list"]).expect_success());
    let found = sandbox
        .run(&["list", "Bronchitis", "introductory", "--json"])
        .expect_json();
    assert_eq!(found["scenarios"].as_array().unwrap().len(), 1);
    assert_eq!(found["scenarios"][0]["name"], "cough");
    assert_contains(
        &sandbox.run(&["list", "gardening"]).expect_failure(),
        "no built-in scenario matches",
    );
}
