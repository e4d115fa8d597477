//! Creating, checking and listing scenarios.

use crate::support::{Sandbox, assert_contains, get_project_path};

#[test]
fn check_summarises_template() {
    let sandbox = Sandbox::new();
    sandbox.run(&["new", "-o", "my.toml"]).expect_success();
    insta::assert_snapshot!(sandbox.run(&["check", "my.toml"]).expect_success());
}

#[test]
fn new_copies_built_in_and_requires_force_to_overwrite() {
    let sandbox = Sandbox::new();
    sandbox.write_file("my.toml", "mine");
    assert_contains(
        &sandbox
            .run(&["new", "goitre", "-o", "my.toml"])
            .expect_failure(),
        "--force",
    );
    let misspelt = sandbox.run(&["new", "goiter", "-o", "my.toml", "--force"]);
    assert_contains(&misspelt.expect_failure(), "did you mean `goitre`?");
    assert_eq!(sandbox.read_file("my.toml"), "mine");
    sandbox
        .run(&["new", "goitre", "-o", "my.toml", "--force"])
        .expect_success();
    assert_eq!(
        sandbox.read_file("my.toml"),
        include_str!("../../scenarios/goitre.toml")
    );
}

#[test]
fn built_in_scenarios_are_listed_and_valid() {
    let sandbox = Sandbox::new();
    let (table, listed) = (
        sandbox.run(&["list"]).expect_success(),
        sandbox.run(&["list", "--json"]).expect_json(),
    );
    for entry in std::fs::read_dir(get_project_path("scenarios")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".toml") else {
            continue;
        };
        assert_contains(&table, name);
        assert!(
            listed["scenarios"]
                .as_array()
                .unwrap()
                .iter()
                .any(|each| each["name"] == name)
        );
        // Estimating a policy takes tens of seconds in a debug build.
        let is_large = ["goitre", "dermatology", "heart"].contains(&name);
        assert!(
            !sandbox
                .run(&[if is_large { "rank" } else { "check" }, name])
                .expect_success()
                .contains("NaN")
        );
    }
}

#[test]
fn check_reports_all_errors_and_continues() {
    let sandbox = Sandbox::new();
    let bad = r#"titel = "Cough"
[[diagnosis]]
id = "cold"
[[diagnosis]]
id = "flu"
[[test]]
id = "fever"
cost = -1
positive = { cold = 15, flue = 0.9 }
[[test]]
id = "sputum"
results = ["clear", "green"]
likelihood.cold = [0.5, 0.4]
[[patient]]
id = "a"
diagnosis = "flu"
results = { sputum = "gren" }
"#;
    sandbox.write_file("bad.toml", bad);
    let checked = sandbox.run(&["check", "bad.toml", "cough"]);
    assert_contains(&checked.stdout, "cough is a valid scenario");
    insta::assert_snapshot!(checked.expect_failure());
}

#[test]
fn csv_as_scenario_suggests_fit() {
    let sandbox = Sandbox::new();
    sandbox.write_file("ward.CSV", "diagnosis,age\nflu,40\n");
    assert_contains(
        &sandbox.run(&["rank", "ward.CSV"]).expect_failure(),
        "`dxpath fit`",
    );
}

#[test]
fn bom_crlf_and_utf16_scenarios_rank_identically() {
    let sandbox = Sandbox::new();
    let clean = include_str!("../fixtures/chest.toml");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    sandbox.write_file("clean.toml", clean);
    sandbox.write_file("utf8.toml", &windows);
    sandbox.write_file(
        "utf16.toml",
        windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<u8>>(),
    );
    let rank = |file| sandbox.run(&["rank", file, "--json"]).expect_success();
    assert_eq!(
        [rank("utf8.toml"), rank("utf16.toml")],
        [rank("clean.toml"), rank("clean.toml")]
    );
}

#[test]
fn output_contains_no_control_characters() {
    let sandbox = Sandbox::new();
    let hostile = r#"title = "\u001b[2J"
diagnosis = [{ id = "a\u001b[31m" }, { id = "b\u009b" }]
test = [{ id = "t\u0007", results = ["\u001b", "no"], rows = [[1, 0]] }]"#;
    sandbox.write_file("s.toml", hostile);
    sandbox.write_file("bad.toml", hostile.replace("rows", "\x1b[2Jrows"));
    for args in [
        &["check", "s.toml", "bad.toml"][..],
        &["rank", "s.toml"],
        &["rank", "s.toml", "--json"],
    ] {
        let finished = sandbox.run(args);
        assert!(!finished.stdout.is_empty());
        let shown = finished.stdout + &finished.stderr;
        assert!(
            !shown.contains(|c: char| c.is_control() && c != '\n'),
            "{shown:?}"
        );
    }
}
