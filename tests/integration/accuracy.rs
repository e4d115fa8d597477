//! Scenarios from published accuracy, by `import` and in TOML.

use crate::support::{Sandbox, assert_contains};

const CHEST_PAIN: &str = "finding,diagnosis,LR+,LR-,cost
Diaphoresis,ACS,2.0,0.64,1
Pleuritic pain,ACS,0.2,1.2,1
Pleuritic pain,PE,1.5,0.8,1
Troponin,ACS,9,0.1,10
";

fn import_table(table: &str, priors: &str) -> (Sandbox, crate::support::ProcessOutput) {
    let sandbox = Sandbox::new();
    sandbox.write_file("t.csv", table);
    let output = sandbox.run(&["import", "t.csv", "--prior", priors, "-o", "t.toml"]);
    (sandbox, output)
}

/// Returns the factor by which `observation` multiplies the odds of the first diagnosis.
fn measure_ratio(sandbox: &Sandbox, observation: &str) -> f64 {
    let get_odds = |options: &[&str]| {
        let ranking = sandbox
            .run(&[&["rank", "t.toml", "--json"], options].concat())
            .expect_json();
        let probability = ranking["posterior"][0].as_f64().unwrap();
        probability / (1.0 - probability)
    };
    get_odds(&["--observe", observation]) / get_odds(&[])
}

#[test]
fn import_keeps_ratios_and_adds_other_diagnosis() {
    let (sandbox, output) = import_table(CHEST_PAIN, "acs=0.15,PE=5%");
    insta::assert_snapshot!(output.expect_success() + &sandbox.read_file("t.toml"));
    assert!((measure_ratio(&sandbox, "troponin=positive") - 9.0).abs() < 1e-9);
    assert!((measure_ratio(&sandbox, "pleuritic pain=positive") - 0.2).abs() < 0.01);
    assert_contains(
        &sandbox.run(&["check", "t.toml"]).expect_success(),
        "stated LR  achieved",
    );
}

#[test]
fn import_reads_levels_percentages_and_merged_cells() {
    let table = "Test;Condition;Level;Sens (%);Spec (%);Likelihood ratio;Reference
Ferritin;iron;low;;;41,5;Guyatt 1990
;;middle;;;1;
;;high;;;0,13;
MCV;iron;;42;93;;
History;iron;typical;86;80;;
;;vague;13;61;;
;;atypical;1;59;;
";
    let (sandbox, output) = import_table(table, "iron=36");
    output.expect_success();
    for (observation, expected) in [
        ("ferritin=low", 41.5),
        ("ferritin=middle", 1.0),
        ("mcv=positive", 6.0),
        ("history=typical", 4.3),
    ] {
        let ratio = measure_ratio(&sandbox, observation);
        assert!((ratio - expected).abs() < 1e-6, "{observation}: {ratio}");
    }
    assert_contains(
        &sandbox.run(&["check", "t.toml"]).expect_success(),
        "Source of `Ferritin`: Guyatt 1990",
    );
}

#[test]
fn import_ignores_confidence_intervals() {
    let table =
        "finding,diagnosis,LR+ (95% CI),LR- (95% CI)\nfever,flu,2.8 (0.8-8.6),0.5 [0.3 to 0.9]\n";
    let (sandbox, output) = import_table(table, "flu=0.2");
    output.expect_success();
    assert!((measure_ratio(&sandbox, "fever=positive") - 2.8).abs() < 1e-6);
    let (_, output) = import_table(
        "finding,diagnosis,sensitivity,specificity\nfever,flu,24 (80%),70\n",
        "flu=0.2",
    );
    assert_contains(&output.expect_failure(), "24 (80%)");
}

#[test]
fn import_errors_name_line_and_remedy() {
    let header = "finding,diagnosis,sensitivity,specificity,LR+,cost\n";
    for (rows, priors, expected) in [
        (
            "a,flu,,,3,\n",
            "flu=0.1",
            "line 2: for `a`, LR+ alone does not define a test; add LR-",
        ),
        (
            "a,flu,0.8,0.9,,\na,flu,0.7,0.9,,\n",
            "flu=0.1",
            "line 2 already has figures for `flu`",
        ),
        (
            "a,flu,80,0.9,,\nb,flu,0.7,0.9,,\n",
            "flu=0.1",
            "`0.7` could be a proportion",
        ),
        (
            "a,flu,0.8,0.9,,1\na,cold,0.7,0.9,,2\n",
            "flu=0.1,cold=0.1",
            "the cost differs from that on line 2",
        ),
        (
            "a,flu,0.8,0.9,,\nb,cold,0.7,0.9,,\n",
            "flu=0.1",
            "--prior 'cold=P'",
        ),
        (
            "a,influenza,0.8,0.9,,\n",
            "influensa=0.1",
            "did you mean `influenza`?",
        ),
        ("a,flu,0.8,0.9,,\n", "flu=0.7,cold=0.6", "sum to 130%"),
        ("a,flu,0.8,0.9,,\n", "flu", "is not ID=P"),
    ] {
        let (sandbox, output) = import_table(&format!("{header}{rows}"), priors);
        assert_contains(&output.expect_failure(), expected);
        assert!(!sandbox.path("t.toml").exists());
    }
}

#[test]
fn fit_and_check_point_to_import() {
    let sandbox = Sandbox::new();
    sandbox.write_file("t.csv", CHEST_PAIN);
    let fit = ["fit", "t.csv", "--diagnosis", "diagnosis", "-o", "t.toml"];
    for arguments in [&fit[..], &["check", "t.csv"]] {
        assert_contains(
            &sandbox.run(arguments).expect_failure(),
            "dxpath import t.csv --prior",
        );
    }
}

#[test]
fn lone_ratio_in_toml_is_completed_by_frequency() {
    let sandbox = Sandbox::new();
    let scenario = "diagnosis = [{ id = 'a', prior = 0.2 }, { id = 'b', prior = 0.8 }]
[[test]]\nid = 't'\ntarget = 'a'\nlr_positive = 6\n";
    sandbox.write_file("t.toml", scenario);
    assert_contains(
        &sandbox.run(&["check", "t.toml"]).expect_failure(),
        "add LR-, the sensitivity or the specificity",
    );
    // A frequency of 0.2 is a sensitivity of 0.6 and a specificity of 0.9.
    sandbox.write_file("t.toml", format!("{scenario}frequency = 0.2\n"));
    assert!((measure_ratio(&sandbox, "t=negative") - 0.4 / 0.9).abs() < 1e-9);
}
