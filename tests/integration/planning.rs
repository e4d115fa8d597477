//! `dxpath plan`, and the decision summary of `check`.

use serde_json::Value;

use crate::support::{Sandbox, assert_contains, get_shared_path};

const EMBOLISM: &str = include_str!("../fixtures/embolism.toml");

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_file("pe.toml", EMBOLISM);
    sandbox
}

fn run_plan(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox
        .run(&[&["plan", "pe.toml", "--json"], options].concat())
        .expect_json()
}

fn list_test_ids(plan: &Value) -> Vec<&str> {
    let tests = plan["tests"].as_array().unwrap().iter();
    let mut ids: Vec<&str> = tests.map(|test| test["id"].as_str().unwrap()).collect();
    ids.sort_unstable();
    ids
}

#[track_caller]
fn assert_close(actual: &Value, expected: f64) {
    assert!(
        (actual.as_f64().unwrap() - expected).abs() < 1e-8,
        "expected {expected}, got {actual}"
    );
}

#[test]
fn plan_prints_moves_and_policy_tree() {
    let output = create_sandbox().run(&["plan", "pe.toml", "--observe", "breathless=positive"]);
    insta::assert_snapshot!(output.expect_success());
}

#[test]
fn check_reads_back_thresholds_and_dominated_test() {
    let output = create_sandbox().run(&["check", "pe.toml"]).expect_success();
    insta::assert_snapshot!(output[output.find("\naction ").unwrap()..].trim());
}

#[test]
fn patient_option_sets_prior_findings_and_available_tests() {
    let plan = run_plan(&create_sandbox(), &["--patient", "after-surgery"]);
    let probability = 0.6 * 0.8 / (0.6 * 0.8 + 0.4 * 0.5);
    assert_close(&plan["posterior"][0], probability);
    assert_eq!(list_test_ids(&plan), ["angiogram", "ct", "d-dimer"]);
    assert_eq!(plan["actions"][0]["id"], "anticoagulate");
    assert_close(
        &plan["actions"][0]["expected_loss"],
        20.0 - 10.0 * probability,
    );
}

#[test]
fn limits_count_observed_tests_but_not_presenting_findings() {
    let sandbox = create_sandbox();
    let plan = run_plan(
        &sandbox,
        &["--max-tests", "1", "--observe", "breathless=negative"],
    );
    assert_eq!(list_test_ids(&plan).len(), 4);
    let plan = run_plan(&sandbox, &["--max-tests", "1", "--observe", "ct=positive"]);
    assert!(list_test_ids(&plan).is_empty());
    let plan = run_plan(&sandbox, &["--budget", "15", "--observe", "ct=positive"]);
    assert_eq!(list_test_ids(&plan), ["d-dimer", "venogram"]);
}

#[test]
fn batch_answers_each_query_and_survives_an_invalid_one() {
    let sandbox = create_sandbox();
    let queries = "{\"observe\": {\"ct\": \"positive\"}}\n{\"observe\": {\"mri\": 1}}\n{\"belief\": [1, 0]}\n";
    let output = sandbox.run_with_input(&["plan", "pe.toml", "--batch"], queries);
    assert_eq!(output.status, Some(1));
    let answers: Vec<Value> = output
        .stdout
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert_eq!(
        answers[0],
        run_plan(&sandbox, &["--observe", "ct=positive", "--exact"])
    );
    assert_contains(answers[1]["error"].as_str().unwrap(), "line 2");
    assert_close(&answers[2]["value"], 10.0);
}

#[test]
fn invalid_requests_name_their_cause() {
    let sandbox = create_sandbox();
    let extra = "[[test]]\nid = 'po2'\nnormal.embolism = { mean = 9, sd = 2 }\nnormal.none = { mean = 12, sd = 1 }";
    sandbox.write_file("measured.toml", format!("{EMBOLISM}{extra}"));
    sandbox.write_file("chest.toml", include_str!("../fixtures/chest.toml"));
    for (arguments, expected) in [
        (&["plan", "chest.toml"][..], "has no actions"),
        (&["plan", "pe.toml", "--budget", "-1"], "at least 0, got -1"),
        (
            &["plan", "pe.toml", "--patient", "after-surgry"],
            "after-surgery",
        ),
        (&["plan", "measured.toml", "--exact"], "observe `po2`"),
    ] {
        assert_contains(&sandbox.run(arguments).expect_failure(), expected);
    }
    assert_contains(
        &sandbox.run(&["plan", "measured.toml"]).expect_success(),
        "an estimate",
    );
}

#[test]
#[ignore = "needs DXPATH_SHARED and Python"]
fn values_match_the_rational_oracle() {
    let run_peer = |script: &str, arguments: &[&str]| {
        let mut python = std::process::Command::new("python3");
        python
            .args(["-B", &get_shared_path(script)])
            .args(arguments)
            .output()
            .unwrap()
            .stdout
    };
    let sandbox = Sandbox::new();
    let options = [
        "generate", "--tests", "6", "--seed", "77", "--family", "tiered",
    ];
    sandbox.write_file("pe.toml", run_peer("peers/plan_peers.py", &options));
    let path = sandbox.path("pe.toml");
    for options in [
        &[][..],
        &["--observe", "t2=positive", "--observe", "t0=negative"],
    ] {
        let output = run_peer(
            "peers/plan_oracle.py",
            &[&[path.to_str().unwrap()], options].concat(),
        );
        let expected: Value = serde_json::from_slice(&output).unwrap();
        let plan = run_plan(&sandbox, options);
        assert_close(&plan["value"], expected["value"].as_f64().unwrap());
        for test in plan["tests"].as_array().unwrap() {
            let q = &expected["test_q_values"][test["id"].as_str().unwrap()];
            assert_close(&test["expected_loss"], q.as_f64().unwrap());
        }
    }
}
