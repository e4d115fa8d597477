use super::*;

fn to_strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|&item| item.to_owned()).collect()
}

fn build_discrete_test(id: &str, results: &[&str], given: &[&str], rows: Vec<Vec<f64>>) -> Test {
    let probability_table = ProbabilityTable {
        by_diagnosis: true,
        given: to_strings(given),
        rows,
    };
    let results = to_strings(results);
    Test {
        id: id.to_owned(),
        kind: TestKind::Discrete(Discrete {
            results,
            probabilities: probability_table,
            ..Discrete::default()
        }),
        ..Test::default()
    }
}

/// Two diagnoses, and a test that depends on another. `word` is every name and comment.
fn build_draft(word: &str) -> Draft {
    let diagnosis = |id: &str| Diagnosis {
        id: id.to_owned(),
        ..Diagnosis::default()
    };
    let rows = vec![vec![1.0 / 3.0, 2.0 / 3.0], vec![1.0, 1e-300]];
    Draft {
        comment: word.to_owned(),
        title: word.to_owned(),
        diagnoses: vec![diagnosis(word), diagnosis("b")],
        tests: vec![
            build_discrete_test(word, &[word, "no"], &[], rows.clone()),
            build_discrete_test(
                "next",
                &["yes", "no"],
                &[word],
                [rows.clone(), rows].concat(),
            ),
        ],
        ..Draft::default()
    }
}

#[test]
fn draft_round_trips_any_text_and_number() {
    for word in [
        "plain",
        "a.b c",
        "\"\\'''",
        "x\n[[test]]\r\x1b[2J\u{7f}\u{202e}",
        "甲状腺",
    ] {
        let printed = build_draft(word).to_string();
        assert_eq!(crate::text::sanitize_lines(&printed), printed);
        let read: toml::Table = printed.parse().unwrap();
        assert_eq!(read["title"].as_str(), Some(word));
        assert_eq!(read["test"].as_array().unwrap().len(), 2);
        let likelihood = &read["test"][0]["likelihood"];
        assert_eq!(likelihood[word][0].as_float(), Some(1.0 / 3.0));
        assert_eq!(likelihood["b"][1].as_float(), Some(1e-300));
    }
}

#[test]
fn long_table_prints_labelled_positional_rows() {
    let mut draft = build_draft("a");
    let keyed =
        "likelihood.b = [\n  [0.3333333333333333, 0.6666666666666666], # a\n  [1, 1e-300], # no\n]";
    assert!(draft.to_string().contains(keyed), "{draft}");
    draft.tests[1] = build_discrete_test("next", &["only"], &["a"; 5], vec![vec![1.0]; 64]);
    let positional =
        "by_diagnosis = true\nrows = [\n  [1], # a, a, a, a, a, a\n  [1], # a, a, a, a, a, no\n";
    assert!(draft.to_string().contains(positional), "{draft}");
}

#[test]
fn decision_keys_round_trip() {
    let mut draft = build_draft("a b");
    let build_action = |id: &str, losses: [f64; 2]| Action {
        id: id.to_owned(),
        losses: losses.to_vec(),
        ..Action::default()
    };
    draft.loss_unit = Some("days".to_owned());
    draft.actions = vec![
        build_action("wait", [9.5, 0.0]),
        build_action("treat", [1.0, 2.0]),
    ];
    draft.shared_costs = vec![SharedCost {
        id: "biopsy".to_owned(),
        harm: 3.0,
        ..SharedCost::default()
    }];
    draft.tests[0].is_presenting = true;
    draft.tests[1].harm = 0.25;
    draft.tests[1].shared_cost = Some("biopsy".to_owned());
    draft.patients = vec![Patient {
        id: "p".to_owned(),
        diagnosis: "b".to_owned(),
        prior: Some(vec![0.25, 0.75]),
        ..Patient::default()
    }];
    let scenario = crate::scenario::Scenario::compile("s", &draft.to_string()).unwrap();
    assert_eq!(scenario.loss_unit.as_deref(), Some("days"));
    assert_eq!(scenario.actions[0].losses, [9.5, 0.0]);
    assert_eq!(Vec::from_iter(scenario.list_presenting_tests()), [0]);
    assert_eq!(scenario.compute_harm(1, &[]), 3.25);
    assert_eq!(
        scenario.get_patient_prior(Some("p"), None)[..],
        [0.25, 0.75]
    );
}
