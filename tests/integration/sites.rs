//! `dxpath sites`

mod simulate;
mod studies;

use serde_json::{Value, json};

use crate::support::{ProcessOutput, Sandbox, assert_contains};

/// Returns synthetic data. Larger clinics have more `severe`; the outcome is independent of both.
fn build_clinic_table() -> String {
    let mut table = String::from("clinic,kind,outcome,n,beds,region\n");
    for (index, severe) in [4, 9, 10, 19, 22, 35, 38, 50].into_iter().enumerate() {
        let region = ["north", "south"][index % 2];
        for (kind, count) in [("mild", 56 - severe), ("severe", severe)] {
            for (outcome, factor) in [("well", 3), ("ill", 1)] {
                table += &format!(
                    "c{index},{kind},{outcome},{},{},{region}\n",
                    count * factor,
                    10 * (index + 1)
                );
            }
        }
    }
    table
}

fn run_sites(sandbox: &Sandbox, table: &str, options: &[&str]) -> ProcessOutput {
    sandbox.write_file("t.csv", table);
    sandbox.run(
        &[
            &["sites", "t.csv", "--site", "clinic", "--min-draws", "300"],
            options,
        ]
        .concat(),
    )
}

fn run_with_counts(table: &str, options: &str) -> ProcessOutput {
    let options: Vec<&str> = ["--count", "n"]
        .into_iter()
        .chain(options.split(' '))
        .collect();
    run_sites(&Sandbox::new(), table, &options)
}

fn list_parameter_names(fit: &Value) -> Vec<&str> {
    fit["parameters"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

#[test]
fn sites_compares_models_and_writes_every_output() {
    let sandbox = Sandbox::new();
    let options = "--count n --response kind,outcome --covariate beds --dot g.dot --draws d.csv --html p.html";
    let options: Vec<&str> = options.split(' ').collect();
    let report = run_sites(&sandbox, &build_clinic_table(), &options).expect_success();
    assert!(
        report.starts_with("The independent model fits these 8 sites best"),
        "{report}"
    );
    for part in [
        "- beds acts on kind: a rise of 24.49 (one sd)",
        "beds    ",
        "kind ◀",
        "is preservative",
        "sd(kind=severe)",
        "Fitted shares of outcome",
    ] {
        assert_contains(&report.replace('─', " "), part);
    }
    assert_contains(
        &sandbox.read_file("g.dot"),
        "\"beds\" -> \"kind\" [style=bold];",
    );
    assert_contains(&sandbox.read_file("p.html"), "<svg viewBox");
    let draws = sandbox.read_file("d.csv");
    assert!(draws.starts_with("model,chain,draw,kind=severe ~ 1,kind=severe ~ beds,"));
    assert_contains(&draws, "\ncorrelated,4,300,");
    assert_contains(
        &run_sites(&sandbox, &build_clinic_table(), &options).expect_failure(),
        "--force",
    );

    let options = [
        "--count",
        "n",
        "--response",
        "kind,outcome",
        "--covariate",
        "beds",
        "--graph",
        "g.dot",
        "--json",
    ];
    let again = run_sites(&sandbox, &build_clinic_table(), &options).expect_json();
    assert_eq!(
        again["models"]["graph"]["firm_edges"],
        json!(["beds -> kind"])
    );
}

#[test]
fn graph_option_selects_terms() {
    let options = "--response kind,outcome --covariate region,log(beds) --reference region=south --json --graph";
    let result = run_with_counts(
        &build_clinic_table(),
        &format!("{options} beds->kind,kind--outcome,region--beds"),
    )
    .expect_json();
    let fit = &result["models"]["graph"];
    assert_eq!(
        list_parameter_names(fit)[..4],
        [
            "kind=severe ~ 1",
            "kind=severe ~ log(beds)",
            "outcome=ill ~ 1",
            "kind=severe:outcome=ill ~ 1"
        ]
    );
    assert_contains(
        fit["not_preservative_because"].as_str().unwrap(),
        "log(beds) acts on only one",
    );
    assert_eq!(
        list_parameter_names(&result["covariates"]),
        [
            "precision(log(beds), log(beds))",
            "mean(log(beds)) ~ 1",
            "mean(log(beds)) ~ region=north",
            "lambda(region=north)"
        ]
    );
    for (graph, expected_error) in [
        ("kind->outcome", "`kind -- outcome`"),
        ("kind->region", "`region -> kind`"),
        ("regoin->kind", "did you mean `region`"),
    ] {
        assert_contains(
            &run_with_counts(&build_clinic_table(), &format!("{options} {graph}")).expect_failure(),
            expected_error,
        );
    }
}

#[test]
fn formulas_and_references_name_coefficients() {
    let result = run_with_counts(
        &build_clinic_table(),
        "--response kind --covariate beds*region,beds^2 --reference kind=SEVERE --json",
    )
    .expect_json();
    let fit = &result["models"]["independent"];
    let columns = ["1", "beds", "region=south", "beds:region=south", "beds^2"];
    assert_eq!(
        list_parameter_names(fit)[..5],
        columns.map(|column| format!("kind=mild ~ {column}"))
    );
    assert!(
        fit["parameters"]["kind=mild ~ beds"]["hpd95"][1]
            .as_f64()
            .unwrap()
            < 0.0
    );
    assert_eq!(fit["dic"], result["models"]["correlated"]["dic"]);
}

#[test]
fn individual_rows_match_counts_with_same_seed() {
    let counts = "clinic,kind,n\na,x,3\na,y,1\na,<z>,0\nb,y,2\nb,<z>,1\nb,x,0\nc,x,1\n";
    let individuals = "clinic,kind\na,x\nA,y\na,X\nb,y\na,x\nb,<z>\nb,\nb,y\nc,x\n";
    let sandbox = Sandbox::new();
    let run = run_sites(
        &sandbox,
        individuals,
        &["--response", "kind", "--json", "--html", "p.html"],
    );
    assert_contains(
        &run.stderr,
        "Left out 1 row with a missing response, starting at line 8",
    );
    let result = run.expect_json();
    assert_eq!(
        result,
        run_with_counts(counts, "--response kind --json").expect_json()
    );
    assert_ne!(
        result["models"],
        run_with_counts(counts, "--response kind --json --seed 2").expect_json()["models"]
    );
    let probabilities = result["models"]["independent"]["sites"][2]["composition"]
        .as_array()
        .unwrap();
    assert!((probabilities.iter().filter_map(Value::as_f64).sum::<f64>() - 1.0).abs() < 1e-9);
    let page = sandbox.read_file("p.html");
    assert!(page.contains("<title>c: ") && !page.contains("<z>"));
}

fn get_summary(table: &str, options: &str) -> String {
    let result =
        run_with_counts(table, &format!("{options} --json --no-covariate-model")).expect_json();
    result["summary"].as_str().unwrap().to_owned()
}

#[test]
fn summary_states_conditions_of_nested_effect() {
    let options = "--response kind,outcome --model dependent --covariate beds,beds^2";
    assert_contains(
        &get_summary(&build_clinic_table(), options),
        "), where outcome is well and beds is near its mean.",
    );
    let alone = get_summary(
        &build_clinic_table(),
        "--response kind --covariate log(beds)",
    );
    assert_contains(&alone, "a 2.02-fold rise (one sd) multiplies");
    assert!(!alone.contains("where") && !alone.contains("told apart"));
}

#[test]
fn summary_reports_collinear_covariates() {
    let mut table = String::from("clinic,kind,n,teaching,code\n");
    for index in 0..12 {
        let (teaching, severe) = (index % 2, [100, 300][index % 2]);
        for (kind, count) in [("mild", 100), ("severe", severe)] {
            table += &format!("c{index},{kind},{count},{teaching},{}\n", 7 - 2 * teaching);
        }
    }
    let both = get_summary(&table, "--response kind --covariate teaching,code");
    assert_contains(&both, "teaching and code cannot be told apart");
    assert!(!both.contains("No effect was seen"), "{both}");
    let one = get_summary(&table, "--response kind --covariate teaching");
    let lead = "1 in place of 0 multiplies the odds of severe against mild by ";
    let odds: f64 = one.split_once(lead).unwrap().1[..4].parse().unwrap();
    assert!((odds - 3.0).abs() < 0.15, "{one}");
}

#[test]
fn missing_count_option_is_rejected() {
    let valid_table = build_clinic_table();
    let sparse = valid_table.replace("c0,severe,ill,4,10,north\n", "");
    for (table, responses) in [
        (&valid_table.replace(",n,", ",seen,"), "kind,outcome"),
        (&valid_table, "kind"),
        (&sparse, "kind,outcome"),
    ] {
        let run = run_sites(&Sandbox::new(), table, &["--response", responses]);
        assert_contains(
            &run.expect_failure(),
            "name the column of counts with --count",
        );
    }
}

#[test]
fn sparse_counts_are_detected_under_any_heading() {
    let sparse = build_clinic_table()
        .replace("c0,severe,ill,4,10,north\n", "")
        .replace(",n,", ",seen,");
    let run = |table: &str, options: &[&str]| run_sites(&Sandbox::new(), table, options);
    for responses in ["kind,outcome", "kind"] {
        let error_text = run(&sparse, &["--response", responses]).expect_failure();
        assert_contains(&error_text, "`seen` could be their counts");
    }
    let insisted = run(&sparse, &["--response", "kind", "--individuals", "--json"]).expect_json();
    assert_eq!(
        insisted["models"]["independent"]["sites"][0]["count"].as_f64(),
        Some(3.0)
    );

    let patients = "clinic,kind,age\na,x,31\na,x,47\na,y,52\nb,y,60\nb,y,28\nb,x,75\n";
    let accepted = run(patients, &["--response", "kind"]);
    assert_contains(&accepted.stderr, "If a column such as `age` holds counts");
    accepted.expect_success();
}

#[test]
fn unconverged_fit_fails() {
    let run = run_with_counts(
        &build_clinic_table(),
        "--response kind --max-draws 20 --json",
    );
    assert_eq!(run.stdout, "");
    assert_contains(
        &run.expect_failure(),
        "has not converged: at the cap of 20 draws",
    );
}

#[test]
fn invalid_table_errors_give_location() {
    let table = "clinic,kind,n,x\na,p,1,5\na,q,2,5\nb,p,3,6\nb,q,4,6\nc,q,4,7\n";
    let cases = [
        (
            "a,q,2,5",
            "a,q,-2,5",
            "line 3: in column `n`, the count `-2` is negative",
        ),
        (
            "a,q,2,5",
            "a,q,2.5,5",
            "line 3: in column `n`, the count `2.5` is not an integer",
        ),
        (
            "a,q,2,5",
            "a,q,,5",
            "line 3: in column `n`, the count is missing",
        ),
        (
            "a,q,2,5",
            "a,q,1e12,5",
            "line 3: in column `n`, the count `1e12` is past the limit",
        ),
        (
            "a,q,2,5",
            ",q,2,5",
            "line 3: in column `clinic`, the site is missing",
        ),
        (
            "a,q,2,5",
            "a,q,2,",
            "line 3: in column `x`, the covariate of site `a` is missing",
        ),
        (
            "a,q,2,5",
            "a,q,2,8",
            "site `a` varies within the site: it is `8` here and `5` on line 2",
        ),
        ("c,q,4,7", "c,q,4,7o7", "line 6"),
        (",6\nb,q,4,6\nc,q,4,7", ",5", "column `x` is constant"),
        (",q,", ",p,", "column `kind` has 1 level"),
    ];
    for (old, new, expected_error) in cases {
        assert_contains(
            &run_with_counts(&table.replace(old, new), "--response kind --covariate x")
                .expect_failure(),
            expected_error,
        );
    }
    let zero = table.replace(",7", ",0");
    assert_contains(
        &run_with_counts(&zero, "--response kind --covariate log(x)").expect_failure(),
        "line 6: in column `x`, `0` has no logarithm",
    );
    assert_contains(
        &run_with_counts(table, "--response kind --covariate kind").expect_failure(),
        "only one role",
    );
    assert_contains(
        &run_with_counts(table, "--response kind --reference kind=r").expect_failure(),
        "use `p` or `q`",
    );
    let wide: String = (0..200)
        .map(|level| format!("s{},l{level},1\n", level % 2))
        .collect();
    assert_contains(
        &run_with_counts(&format!("clinic,kind,n\n{wide}"), "--response kind").expect_failure(),
        "199 random effects",
    );
}
