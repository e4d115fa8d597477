//! Class creation and enrolment.

use std::fs;

use crate::ssh::{ClassFixture, parse_codes};
use crate::support::{Sandbox, assert_contains, get_project_path};

const CANVAS_ROSTER: &str = "Student,ID,SIS User ID,SIS Login ID,Section\n    Points Possible,,,,\n\
                      \"Silva, Ana\",501,9001,ana,Year 3\n\"Okoro, Ben\",502,9002,ben,Year 3\n";

fn init_class(sandbox: &Sandbox, roster: &str) -> crate::support::ProcessOutput {
    sandbox.write_file("students.csv", roster);
    sandbox.run(&["class", "init", "class", "students.csv"])
}

fn parse_ids(printed: &str) -> Vec<String> {
    parse_codes(printed).into_iter().map(|(id, _)| id).collect()
}

#[test]
fn init_prints_codes_and_stores_only_hashes() {
    let sandbox = Sandbox::new();
    let printed = init_class(
        &sandbox,
        "\u{feff}Year 3\r\n\r\nName;ID\r\nAna;007\r\nBen;ben\r\n",
    )
    .expect_success();
    assert_eq!(parse_ids(&printed), ["007", "ben"]);
    let stored = sandbox.read_file("class/class.journal") + &sandbox.read_file("class/roster.csv");
    for (_, code) in parse_codes(&printed) {
        assert!(!stored.contains(&code) && !stored.contains(&code.replace('-', "")));
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            sandbox
                .path("class")
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o700
        );
    }
    assert_contains(
        &init_class(&sandbox, "id,name\ncy,Cy\n").expect_failure(),
        "a class already",
    );
}

#[test]
fn init_rejects_invalid_roster() {
    let sandbox = Sandbox::new();
    assert_contains(
        &init_class(&sandbox, "id,name\nana,A\nANA,B\n").expect_failure(),
        "line 3",
    );
    assert_contains(
        &init_class(&sandbox, "Vorname;ID-Nummer\nAna;12\n").expect_failure(),
        "no column `id`; give that name",
    );
    let long = format!("id,name\n{},A\n", "x".repeat(129));
    assert_contains(&init_class(&sandbox, &long).expect_failure(), "128 bytes");
    let too_many_rows: String = (0..10_001).map(|number| format!("s{number},x\n")).collect();
    assert_contains(
        &init_class(&sandbox, &format!("id,name\n{too_many_rows}")).expect_failure(),
        "10000 students",
    );
    assert!(!sandbox.path("class").exists());
    assert_contains(
        &sandbox.run(&["serve", "."]).expect_failure(),
        "not a class directory",
    );
}

#[test]
fn canvas_roster_keeps_format_after_enrolment_changes() {
    let sandbox = Sandbox::new();
    assert_eq!(
        parse_ids(&init_class(&sandbox, CANVAS_ROSTER).expect_success()),
        ["ana", "ben"]
    );
    let class = |args: &[&str]| sandbox.run(&[&["class"], args].concat());
    assert_eq!(
        parse_ids(&class(&["add", "class", "cy", "--name", "=Cy"]).expect_success()),
        ["cy"]
    );
    sandbox.write_file(
        "later.csv",
        CANVAS_ROSTER.replace("Year 3", "Year 4") + "\"Roy, Di\",504,9004,di,Year 4\n",
    );
    assert_eq!(
        parse_ids(&class(&["add", "class", "later.csv"]).expect_success()),
        ["di"]
    );
    assert_contains(
        &class(&["remove", "class", "ana", "bem"]).expect_failure(),
        "did you mean `ben`",
    );
    class(&["remove", "class", "ben"]).expect_success();
    assert_eq!(
        sandbox.read_file("class/roster.csv"),
        "Student,ID,SIS User ID,SIS Login ID,Section\n\"Silva, Ana\",501,9001,ana,Year 4\n\
         '=Cy,,,cy,\n\"Roy, Di\",504,9004,di,Year 4\n"
    );
    assert_eq!(
        parse_ids(&class(&["code", "class", "--all"]).expect_success()),
        ["ana", "cy", "di"]
    );
    assert_contains(
        &class(&["history", "class"]).expect_success(),
        "removed ben",
    );
}

#[test]
fn add_uses_id_column_of_first_roster() {
    let sandbox = Sandbox::new();
    let export = |rows: &str| format!("First name,Last name,ID number,Email address\n{rows}");
    init_class(&sandbox, &export("Ana,Silva,,ana@example.org\n")).expect_success();
    let add = |rows| {
        sandbox.write_file("later.csv", export(rows));
        sandbox.run(&["class", "add", "class", "later.csv"])
    };
    let added = add("Ana,Silva,1,ana@example.org\nBen,Okoro,2,ben@example.org\n");
    assert_eq!(parse_ids(&added.expect_success()), ["ben@example.org"]);
    assert_contains(
        &add("Cy,Ng,3,\n").expect_failure(),
        "line 2: in column `Email address`, the id is blank",
    );
    assert_contains(
        &add("Cy,Ng,3,x@example.org\nDi,Ng,4,x@example.org\n").expect_failure(),
        "already the id on line 2",
    );
}

fn copy_directory(from: &std::path::Path, to: &std::path::Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let copy = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &copy);
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
}

#[test]
fn version_1_class_is_served_and_newer_version_rejected() {
    let sandbox = Sandbox::new();
    copy_directory(
        get_project_path("tests/fixtures/class-1").as_ref(),
        &sandbox.path("class"),
    );
    let codes = parse_codes(&sandbox.read_file("class/codes.csv"));
    let fixture = ClassFixture::from_sandbox(sandbox, codes);
    assert_eq!(
        fixture.run_class_command("list"),
        "id   name\nana  Ana Silva\n"
    );
    assert_contains(
        &fixture.run_ssh("ana", "replay 1", "").expect_success(),
        "antibodies",
    );
    assert_contains(
        &fixture.run_ssh("ana", "list", "").expect_success(),
        "results released",
    );

    let newer = fixture
        .sandbox
        .read_file("class/class.journal")
        .replacen(":1,", ":2,", 1);
    fixture.sandbox.write_file("class/class.journal", newer);
    let error = fixture
        .sandbox
        .run(&["class", "list", "class"])
        .expect_failure();
    assert_contains(
        &error,
        "class.journal has format version 2, from a newer dxpath",
    );
}

#[test]
fn explicit_id_column_persists() {
    let sandbox = Sandbox::new();
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>());
    sandbox.write_file(
        "first.csv",
        "Jahr 3\n\nid;Kennung;Gruppe\n1;ana;A\n2;ben;B\n",
    );
    let typo_error = run("class init class first.csv --id-column Kenung").expect_failure();
    assert_contains(&typo_error, "did you mean `Kennung`");
    let created = run("class init class first.csv --id-column kennung").expect_success();
    assert_eq!(parse_ids(&created), ["ana", "ben"]);
    sandbox.write_file("later.csv", "Kennung,Gruppe\nben,B\ncy,A\n");
    assert_eq!(
        parse_ids(&run("class add class later.csv").expect_success()),
        ["cy"]
    );
    sandbox.write_file("other.csv", "Login,Gruppe\ndi,B\n");
    assert_contains(
        &run("class add class other.csv").expect_failure(),
        "--id-column",
    );
    let added = run("class add class other.csv --id-column Login").expect_success();
    assert_eq!(parse_ids(&added), ["di"]);

    let exam = "extra_minutes = { ana = 5, zed = 5 }\nminutes = 30\n[[case]]\nscenario = 'cough'";
    sandbox.write_file("class/exams/spring.toml", exam);
    let warnings = run("check class/exams/spring.toml").stderr;
    assert_contains(&warnings, "`zed` has extra time");
    assert!(!warnings.contains("`ana`"), "{warnings}");
    let listed = |options: &str| {
        let grade = "exam grade class/exams/spring.toml --logs class/logs --json";
        let graded = run(&format!("{grade}{options}")).expect_json();
        let candidates = graded["candidates"].as_array().unwrap().iter();
        let ids = candidates.map(|candidate| candidate["id"].as_str().unwrap().to_owned());
        ids.collect::<Vec<_>>()
    };
    assert_eq!(listed(""), ["ana", "ben", "cy", "di"]);
    assert_eq!(listed(" --roster other.csv --id-column Login"), ["di"]);

    run("run cough - --subject di --log class/logs/di.jsonl").expect_success();
    for options in ["", " --roster other.csv --id-column Login"] {
        let report = run(&format!("report class --json --by Gruppe{options}")).expect_json();
        assert_eq!(report["subjects"][0]["group"], "B");
    }
}

#[test]
fn class_directory_resolves_to_log_directory() {
    let sandbox = Sandbox::new();
    init_class(&sandbox, "id,name\nana,Ana Silva\n").expect_success();
    sandbox
        .run(&["exam", "new", "-o", "class/exams/spring.toml"])
        .expect_success();
    let run_exam = |command, logs, more: &[&str]| {
        let start = ["exam", command, "class/exams/spring.toml", "--logs", logs];
        sandbox.run(&[&start, more].concat()).expect_success()
    };
    run_exam(
        "override",
        "class",
        &["--candidate", "ana", "--mark", "55", "--reason", "ill"],
    );
    let marks = run_exam("grade", "class/logs", &[]);
    assert_contains(&marks, "Ana Silva  55.00");
    assert_eq!(run_exam("grade", "class", &[]), marks);
}
