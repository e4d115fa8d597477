use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::Value;

use super::*;
use crate::model::Predictive;

const CHEST: &str = include_str!("../../tests/fixtures/chest.toml");
const EMBOLISM: &str = include_str!("../../tests/fixtures/embolism.toml");

fn compile_chest_scenario() -> Arc<Scenario> {
    Scenario::compile("chest", CHEST).unwrap()
}

#[track_caller]
fn get_compile_error(text: &str) -> String {
    Scenario::compile("s.toml", text)
        .err()
        .expect("it compiled")
        .to_string()
}

#[test]
fn compile_resolves_risk_factors_ratios_and_shared_costs() {
    let scenario = compile_chest_scenario();
    let model = &scenario.model;
    assert!((model.prior()[0] - 0.175).abs() < 1e-15);
    let tender = scenario.find_test("Tender ").unwrap();
    let Predictive::Levels(rates) =
        model.compute_predictive(&model.create_evidence(model.prior()), tender)
    else {
        panic!()
    };
    assert!((rates[1][0] / rates[0][0] - 3.0).abs() < 1e-12);
    assert!((rates[1][1] / rates[0][1] - 0.5).abs() < 1e-12);
    let costs = [
        scenario.compute_cost(1, &[0]),
        scenario.compute_cost(1, &[2]),
        scenario.compute_cost(2, &[1]),
    ];
    assert_eq!(costs, [15.0, 5.0, 0.0]);
}

#[test]
fn create_patient_samples_only_unlisted_results() {
    let scenario = compile_chest_scenario();
    let draw = |id, seed| {
        scenario
            .create_patient(id, None, &mut ChaCha8Rng::seed_from_u64(seed))
            .unwrap()
    };
    let listed = draw(Some("A"), 1);
    assert_eq!(listed, draw(Some("a"), 1));
    assert_eq!(listed.story.as_deref(), Some("Seen at the coronary unit."));
    let shown =
        |test: usize| listed.results[test].map(|result| scenario.tests[test].format_result(result));
    assert_eq!(
        [3, 5, 7].map(shown),
        [Some(">=2".into()), Some("17.25 years".into()), None]
    );
    for seed in 0..200 {
        let patient = draw(None, seed);
        assert_eq!(patient.results[1], patient.results[2]);
        assert!(matches!(
            patient.results[5],
            Some(Outcome::Value(18.0..=100.0))
        ));
        for (test, result) in scenario.tests.iter().zip(patient.results) {
            assert_eq!(
                test.parse_result(&test.format_result(result.unwrap())).ok(),
                result
            );
        }
    }
}

#[test]
fn compile_reports_each_error_once() {
    #[rustfmt::skip]
    let cases = [
        ("format = 1\n", "format = 2\nnovelty = 1\n", "format 2, from a newer version"),
        ("threshold = 0.9", "threshold = 90", "write 5% as 0.05"),
        ("[[site]]", "[site]", "double brackets"),
        ("id = \"strain\"", "id = \"strain\"\nprior = 1", "cannot be used with [risk]"),
        ("rows = [[0.25, 0.75]]", "positive = { infarct = 0.5, strain = 0.2 }", "the diagnosis, which depends on `smoker`"),
        ("given = [\"injury\"]", "given = [\"repeat troponin\"]", "runs in a circle"),
        ("given = [\"injury\"]", "given = [\"injry\"]", "did you mean `injury`?"),
        ("given = [\"injury\"]", "given = [\"age\"]", "`age` is a measurement"),
        ("given = [\"injury\"]", "given = [\"injury\", \"st\"]", "has 2 rows here, but needs 6"),
        ("[90, 10]", "[90, 20]", "sum to 110"),
        ("[90, 10]", "[90, 10, 0]", "each result: yes, no"),
        (", strain = [5, 95]", "", "`strain` is missing"),
        ("cost = 10", "cost = 0", "above zero"),
        ("cost = 5", "cost = \"5\"", "needs a number here, not text"),
        ("cost = 5", "cost = 0,5", "decimal point"),
        ("cost = 5", "cost = 5\ncost = 6", "give each key once"),
        ("cuts = [1, 2]", "cuts = [1, 2", "a bracket is still open"),
        ("cuts = [1, 2]", "cuts = [2, 1]", "do not rise"),
        ("cuts = [1, 2]", "cuts = [1, 2]\nunit = \"mm\"", "`unit` is for a measurement"),
        ("lr_negative = 0.5", "lr_negative = 2", "one must be above 1"),
        ("lr_negative = 0.5", "lr_negtive = 0.5", "did you mean `lr_negative`?"),
        ("id = \"tender\"", "id = \"st\"", "already a test `st`"),
        ("scale = 11", "scale = 1e-300", "above zero"),
        ("scale = 11", "scale = 1e-20", "under a billionth"),
        ("location = 65", "location = 1e300", "from -1e30 to 1e30"),
        ("location = 65", "location = nan", "out of range"),
        ("df = 5", "df = 0", "at least 1"),
        ("[[1], [0.5, 1]]", "[[1], [1, 1]]", "not positive definite"),
        ("[0.2, 1]]", "[0.3, 1]]", "not symmetric"),
        ("log = [\"crp\"]", "log = []", "`shift` is for"),
        ("diagnosis = \"infarct\"", "diagnosis = \"strain\"", "`strain` cannot have `st` = >=2"),
        ("age = 17.25", "crp = 3", "also unavailable"),
        ("age = 17.25", "injury = \"yes\"", "is hidden"),
    ];
    for (good, bad, expected) in cases {
        assert!(CHEST.contains(good), "{good}");
        let error_text = get_compile_error(&CHEST.replacen(good, bad, 1));
        assert!(
            error_text.contains(expected) && error_text.contains("has 1 mistake\n"),
            "{bad}: {error_text}"
        );
    }
}

#[test]
fn decision_keys_are_read() {
    let scenario = Scenario::compile("embolism", EMBOLISM).unwrap();
    assert_eq!(scenario.find_action("Reassure and discharge"), Ok(0));
    assert_eq!(scenario.actions[1].losses, [10.0, 20.0]);
    assert_eq!(Vec::from_iter(scenario.list_presenting_tests()), [0]);
    let harms = [&[][..], &[1], &[3]].map(|ordered| scenario.compute_harm(2, ordered));
    assert_eq!(harms, [1.2, 1.2, 0.2]);
    assert_eq!(scenario.compute_cost(2, &[]), 10.0);
    let priors = [Some("after-surgery"), None].map(|id| scenario.get_patient_prior(id, None)[0]);
    assert_eq!(priors, [0.6, 0.1]);
}

#[test]
fn loss_of_one_has_singular_unit() {
    for (unit, loss, expected) in [
        ("points of harm", 1.0, "1 point of harm"),
        ("points of harm", 1.5, "1.5 points of harm"),
        ("days", 1.0, "1 day"),
        ("life-years lost", 1.0, "1 life-year lost"),
        ("ms", 1.0, "1 ms"),
    ] {
        let text = format!("loss_unit = '{unit}'\n{THRESHOLDS}");
        assert_eq!(
            Scenario::compile("s", &text).unwrap().format_loss(loss),
            expected
        );
    }
}

const THRESHOLDS: &str = "diagnosis = [{ id = 'a' }, { id = 'b' }, { id = 'c' }]
test = [{ id = 't', positive = { a = 0.9, b = 0.5, c = 0.1 } }]
action = [
  { id = 'wait' },
  { id = 'treat-a', target = 'a', threshold = 0.2 },
  { id = 'treat-b', target = ['b'], threshold = 0.6 },
]";

#[test]
fn treatment_ties_with_baseline_at_its_threshold() {
    let actions = &Scenario::compile("s", THRESHOLDS).unwrap().actions;
    assert_eq!(actions[0].losses, [100.0, 100.0, 0.0]);
    for (action, belief) in [
        (1, [0.2, 0.1, 0.7]),
        (1, [0.2, 0.8, 0.0]),
        (2, [0.3, 0.6, 0.1]),
    ] {
        let compute_difference =
            |d: usize| belief[d] * (actions[action].losses[d] - actions[0].losses[d]);
        assert!((0..3).map(compute_difference).sum::<f64>().abs() < 1e-12);
    }
}

#[test]
fn invalid_decision_keys_report_one_error_each() {
    #[rustfmt::skip]
    let cases = [
        (EMBOLISM, "embolism = 100, none = 0", "embolism = 100", "`none` is missing"),
        (EMBOLISM, "embolism = 100,", "embolsm = 100,", "did you mean `embolism`?"),
        (EMBOLISM, "embolism = 100,", "embolism = inf,", "from -1e12 to 1e12"),
        (EMBOLISM, "loss = { embolism = 100, none = 0 }", "", "`loss` is missing"),
        (EMBOLISM, "id = \"anticoagulate\"", "id = \"discharge\"", "action `discharge`"),
        (EMBOLISM, "name = \"Reassure and discharge\"", "threshold = 0.1", "cannot be used with `loss`"),
        (EMBOLISM, "harm = 0.1", "harm = -1", "from 0 to 1e12"),
        (EMBOLISM, "harm = 1\n", "", "`cost` is missing"),
        (EMBOLISM, "presenting = true", "presenting = 'yes'", "needs true or false"),
        (EMBOLISM, "presenting = true", "presenting = true\nharm = 2", "`harm` cannot be used with `presenting"),
        (EMBOLISM, "presenting = true", "presenting = true\ncost = 2", "`cost` cannot be used with `presenting"),
        (EMBOLISM, "embolism = 0.6", "embolism = 0.9", "sum to 1.3"),
        (EMBOLISM, "embolism = 0.6, none = 0.4", "embolism = 0, none = 1", "has a prior of zero"),
        (THRESHOLDS, "{ id = 'wait' },", "", "measured against is missing"),
        (THRESHOLDS, ", target = 'a', threshold = 0.2", "", "`threshold` is missing"),
        (THRESHOLDS, "target = 'a', ", "", "`target` is missing"),
        (THRESHOLDS, "threshold = 0.2", "threshold = 20", "write 20% as 0.2"),
        (THRESHOLDS, "['b']", "['a', 'b', 'c']", "names 3 of the 3 diagnoses"),
        (THRESHOLDS, "'wait'", "'wait', loss = { a = 1, b = 1, c = 0 }", "another action has a `threshold`"),
    ];
    for (text, valid, invalid, expected) in cases {
        assert!(text.contains(valid), "{valid}");
        let message = get_compile_error(&text.replacen(valid, invalid, 1));
        assert!(
            message.contains(expected) && message.contains("has 1 mistake\n"),
            "{invalid}: {message}"
        );
    }
    let one_action = format!("{CHEST}\n[[action]]\nid = 'a'\nloss = {{ infarct = 1, strain = 0 }}");
    assert!(get_compile_error(&one_action).contains("a second [[action]] is missing"));
}

#[test]
fn compile_reports_misspelt_id_beside_duplicate_or_missing_id() {
    for id in ["id = \"st\"", "name = \"Tender\""] {
        let text = CHEST.replacen("id = \"tender\"", id, 1);
        let error_text = get_compile_error(&text.replacen("[\"injury\"]", "[\"injry\"]", 1));
        assert!(
            error_text.contains("did you mean `injury`?"),
            "{error_text}"
        );
    }
}

#[test]
fn compile_corrupted_file_gives_error_or_valid_scenario() {
    let lines: Vec<&str> = CHEST.lines().collect();
    let oddities = [
        "[]",
        "[[]]",
        "{}",
        "\"\"",
        "0",
        "-1",
        "inf",
        "true",
        "[\"age\"]",
        "[[1]]",
    ];
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !line.is_empty())
    {
        let key = line.split_once(" = ").map(|(key, _)| key);
        let changed = oddities
            .iter()
            .filter_map(|value| Some(format!("{} = {value}", key?)));
        for line in changed.chain([String::new(), line[..line.len() / 2].to_owned()]) {
            let text = [&lines[..index], &[&line], &lines[index + 1..]]
                .concat()
                .join("\n");
            match Scenario::compile_unsaved("s", &text) {
                Err(source_errors) => assert!(!source_errors.is_empty(), "{line}"),
                Ok(Scenario { model, .. }) => {
                    let gains =
                        model.compute_gains(&model.create_evidence(model.prior()), model.prior());
                    assert!(gains.iter().all(|gain| gain.is_finite()), "{line}");
                }
            }
        }
    }
}

#[test]
fn compile_preserves_rows_key_inside_note() {
    let note = "note = '''\nrows = [[1, 0]]\n'''\n";
    let scenario = Scenario::compile("s", &format!("{note}{CHEST}")).unwrap();
    assert_eq!(scenario.note.as_deref(), Some("rows = [[1, 0]]"));
}

#[test]
fn compile_rejects_grid_over_cell_limit() {
    let mut text = "diagnosis = [{ id = 'a' }, { id = 'b' }]\n".to_owned();
    for cell in 0..900usize {
        let neighbours = [cell.checked_sub(30), (cell % 30 > 0).then(|| cell - 1)];
        let given: Vec<usize> = neighbours.into_iter().flatten().collect();
        let rows = vec![[0.3, 0.7]; 1 << given.len()];
        text += &format!("[[test]]\nid = {cell}\ngiven = {given:?}\nrows = {rows:?}\n");
    }
    assert!(get_compile_error(&text).contains("limit of 50 million numbers"));
}

/// Validates `value` against `schema`, for the subset of JSON Schema that the scenario schema uses.
fn matches_schema(schema: &Value, value: &Value) -> bool {
    if let Some(options) = schema["anyOf"].as_array() {
        return options.iter().any(|option| matches_schema(option, value));
    }
    let allows = |kind: &str| schema["type"].to_string().contains(kind);
    match value {
        Value::Object(table) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            let of = |key: &str| {
                schema["properties"]
                    .get(key)
                    .unwrap_or(&schema["additionalProperties"])
            };
            required.all(|key| table.contains_key(key.as_str().unwrap()))
                && table
                    .iter()
                    .all(|(key, value)| matches_schema(of(key), value))
        }
        Value::Array(items) => {
            allows("array")
                && items
                    .iter()
                    .all(|item| matches_schema(&schema["items"], item))
        }
        Value::String(_) => allows("string") || schema["const"] == *value,
        Value::Number(number) => allows("number") || (number.is_i64() && allows("integer")),
        _ => allows("boolean"),
    }
}

#[test]
fn schema_accepts_valid_scenarios() {
    let is_valid =
        |text: &str| matches_schema(&build_scenario_schema(), &toml::from_str(text).unwrap());
    for (name, text) in list_built_ins().chain([
        ("chest", CHEST),
        ("embolism", EMBOLISM),
        ("template", TEMPLATE),
    ]) {
        assert!(is_valid(text), "{name}");
    }
    for (good, bad) in [
        ("sdlog", "sd"),
        ("id = \"age\"", ""),
        ("cost = 5", "cost = '5'"),
    ] {
        let text = CHEST.replace(good, bad);
        assert!(
            !is_valid(&text) && Scenario::compile("s", &text).is_err(),
            "{bad}"
        );
    }
}
