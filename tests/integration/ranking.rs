//! `dxpath rank`, as a table, as JSON and in batches.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Map, Value, json};

use crate::support::{Sandbox, assert_contains, get_project_path, get_shared_path};

fn chest_fixture_path() -> String {
    get_project_path("tests/fixtures/chest.toml")
}

fn run_rank(options: &[&str]) -> crate::support::ProcessOutput {
    Sandbox::new().run(&[&["rank", &chest_fixture_path()], options].concat())
}

fn parse_json_lines(output: &str) -> Vec<Value> {
    output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn table_shows_beliefs_costs_and_gains() {
    insta::assert_snapshot!(
        run_rank(&["--observe", "Troponin = POSITIVE", "--belief", "infarct=60"]).expect_success()
    );
}

#[test]
fn repeated_test_has_zero_gain() {
    let once = run_rank(&["--observe", "troponin=positive", "--json"]).expect_json();
    let (infarct, strain) = (0.175 * (0.9 + 0.1 * 0.1), 0.825 * (0.05 + 0.95 * 0.1));
    assert!((once["posterior"][0].as_f64().unwrap() - infarct / (infarct + strain)).abs() < 1e-12);
    assert_eq!(once["belief"], once["posterior"]);
    assert_eq!(
        once["tests"][6],
        json!({ "id": "repeat troponin", "gain": 0.0 })
    );
}

#[test]
fn site_option_sets_prior() {
    let posterior = run_rank(&["--site", "ccu", "--json"]).expect_json()["posterior"].clone();
    assert!((posterior[0].as_f64().unwrap() - 0.8).abs() < 1e-12);
}

#[test]
fn invalid_observations_are_reported() {
    let results = [
        "--observe=st=>=2",
        "--observe=troponin=positive",
        "--observe=repeat troponin=negative",
    ];
    assert_contains(
        &run_rank(&results).expect_failure(),
        "can give `troponin` = positive and `repeat troponin` = negative",
    );
    for (option, expected) in [
        ("--observe=tropinin=positive", "did you mean `troponin`?"),
        ("--observe=age=old", "`old` is not a number"),
        ("--observe=age", "TEST=RESULT"),
        ("--observe=crp=-1", "no diagnosis can give `crp` = -1"),
        ("--belief=60 30", "sum to 90"),
    ] {
        assert_contains(&run_rank(&[option]).expect_failure(), expected);
    }
}

#[test]
fn batch_queries_are_independent() {
    let queries = [
        ("\u{feff}{}", vec![]),
        (r#"{"observe": {"pulse": 80}}"#, vec!["--observe=pulse=80"]),
        (
            r#"{"observe": {"pulse": "80", "ST": "\u003c1"}}"#,
            vec!["--observe=pulse=80", "--observe=st=<1"],
        ),
        (
            r#"{"observe": {"pulse": 99, "age": null}, "belief": [30, 70]}"#,
            vec!["--observe=pulse=99", "--belief=30 70"],
        ),
        (
            r#"{"observe": null, "belief": "3:7"}"#,
            vec!["--belief=30 70"],
        ),
    ];
    let input: String = queries
        .iter()
        .map(|(query, _)| format!("{query}\r\n\n"))
        .collect();
    let output = Sandbox::new()
        .run_with_input(
            &["rank", &chest_fixture_path(), "--batch"],
            input.trim_end(),
        )
        .expect_success();
    let individual = queries
        .iter()
        .map(|(_, options)| run_rank(&[&options[..], &["--json"]].concat()).expect_success());
    assert_eq!(output, individual.collect::<String>());
}

#[test]
fn batch_error_keeps_line_alignment() {
    let input = "{\"observ\": {}}\n{\"belief\": [1]}\n{\"observe\": {\"age\": 1, \"AGE\": 2}}\nnonsense\n{}\n";
    let finished =
        Sandbox::new().run_with_input(&["rank", &chest_fixture_path(), "--batch"], input);
    let answers = parse_json_lines(&finished.stdout);
    let causes = [
        "line 1: unknown field `observ`",
        "2 numbers",
        "two results",
        "line 4",
    ];
    for (answer, cause) in answers.iter().zip(causes) {
        assert_contains(answer["error"].as_str().unwrap(), cause);
    }
    assert_eq!(answers[4], run_rank(&["--json"]).expect_json());
    assert_contains(&finished.expect_failure(), "line 2");
}

#[test]
fn batch_flushes_before_next_query() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.build_command(&["rank", &chest_fixture_path(), "--batch"]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for sent in ["{}\n{", "}\n"] {
        stdin.write_all(sent.as_bytes()).unwrap();
        assert_contains(&lines.next().unwrap().unwrap(), "\"tests\"");
    }
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
#[ignore = "needs Warner's published matrix"]
fn posteriors_match_warner_1961() {
    let table = |name: &str| -> Vec<Vec<String>> {
        let text = std::fs::read_to_string(get_shared_path(&format!(
            "data/published/warner_1961_{name}.csv"
        )));
        let text = text.unwrap();
        text.lines()
            .skip(1)
            .map(|line| line.split(',').map(str::to_owned).collect())
            .collect()
    };
    let (matrix, printed) = (table("matrix"), table("posteriors"));
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    let total: f64 = matrix.iter().map(|row| number(&row[2])).sum();
    let mut scenario = String::new();
    for row in &matrix {
        scenario += &format!(
            "[[diagnosis]]\nid = '{}'\nprior = {}\n",
            row[0],
            number(&row[2]) / total
        );
    }
    for finding in 1..=50 {
        scenario += &format!("[[test]]\nid = '{finding}'\n");
        scenario.extend(
            matrix
                .iter()
                .map(|row| format!("positive.{} = {}\n", row[0], row[2 + finding])),
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write_file("warner.toml", scenario);
    let query = |row: &Vec<String>| {
        let present = row[1]
            .split(' ')
            .map(|finding| (finding.to_owned(), json!("positive")));
        format!("{}\n", json!({ "observe": present.collect::<Map<_, _>>() }))
    };
    let queries: String = printed.iter().map(query).collect();
    let answers = parse_json_lines(
        &sandbox
            .run_with_input(&["rank", "warner.toml", "--batch"], &queries)
            .expect_success(),
    );
    assert_eq!(answers.len(), printed.len());
    for (row, answer) in printed.iter().zip(answers) {
        let diagnosis = matrix.iter().position(|each| each[0] == row[2]).unwrap();
        let excess = answer["posterior"][diagnosis].as_f64().unwrap() - number(&row[3]);
        // The reference listing truncates its values to four decimals.
        assert!((-1e-9..1e-4).contains(&excess), "{row:?}: {excess}");
    }
}

#[test]
fn belief_accepts_diagnosis_names() {
    let (sandbox, neck) = (Sandbox::new(), get_project_path("tests/fixtures/neck.toml"));
    let rank_with_belief = |belief| sandbox.run(&["rank", &neck, "--json", "--belief", belief]);
    let by_id = rank_with_belief("simple=20").expect_json();
    assert_eq!(rank_with_belief("simple goitre=20").expect_json(), by_id);
    let query = r#"{"belief": "Simple goitre=20"}"#;
    assert_eq!(
        sandbox
            .run_with_input(&["rank", &neck, "--batch"], query)
            .expect_json(),
        by_id
    );
}
