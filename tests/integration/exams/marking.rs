use super::*;
use crate::support::{assert_contains, get_project_path};

/// Ann finishes, Bob stops halfway, Cy scores zero, and one candidate is not on the roster.
fn sandbox_with_attempts() -> Sandbox {
    let sandbox = sandbox_with_exam("");
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    take_scripted(&sandbox, "bob", FIRST_CASE_SCRIPT).expect_success();
    take_scripted(&sandbox, "cy", "diagnose simple\ndiagnose simple").expect_success();
    take_scripted(&sandbox, "=<b>x", FIRST_CASE_SCRIPT).expect_success();
    sandbox.write_file("roster.csv", "id,name,year,email\nAnn,Ann Lee,2,ann@example.org\nbob,Bob Roy,3,\ncy,Cy Tan,2,\ndee,Dee Fox,3,\n");
    sandbox
}

fn export_gradebook(sandbox: &Sandbox, roster: &str, form: &str) -> Vec<String> {
    run_exam(
        sandbox,
        "grade",
        &[
            "--roster",
            roster,
            "--csv",
            "marks.csv",
            "--form",
            form,
            "--force",
        ],
    )
    .expect_success();
    sandbox
        .read_file("marks.csv")
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn gradebooks_distinguish_absent_unfinished_and_zero() {
    let sandbox = sandbox_with_attempts();
    let graded = run_exam(&sandbox, "grade", &["--roster", "roster.csv", "--json"]).expect_json();
    let [_, ann, bob, cy, dee] = &graded["candidates"].as_array().unwrap()[..] else {
        panic!("{graded}")
    };
    assert_eq!(
        [&bob["status"], &cy["status"], &dee["status"]],
        ["unfinished", "finished", "absent"]
    );
    assert!(cy["mark"] == 0.0 && dee["mark"].is_null() && ann["cases"][1]["choice"].is_null());
    let [ann, bob] = [ann, bob].map(|one| format!("{:.2}", one["mark"].as_f64().unwrap()));

    let plain = export_gradebook(&sandbox, "roster.csv", "plain");
    assert!(plain[1].starts_with("'=<b>x,") && plain[5].starts_with("dee,Dee Fox,absent,,"));
    let moodle = [
        "id,Spring exam",
        &format!("Ann,{ann}"),
        &format!("bob,{bob}"),
        "cy,0.00",
        "dee,",
    ];
    assert_eq!(export_gradebook(&sandbox, "roster.csv", "moodle"), moodle);
    assert_eq!(
        export_gradebook(&sandbox, "roster.csv", "canvas")[2],
        format!("Ann Lee,,Ann,Ann,,{ann}")
    );

    let heading = "Student,ID,SIS User ID,SIS Login ID,Section";
    sandbox.write_file(
        "canvas.csv",
        format!("{heading},Quiz\n    Points Possible,,,,,10\n\"Lee, Ann\",17,S1,ann,A,9\n"),
    );
    let canvas = [
        &format!("{heading},Spring exam"),
        "Points Possible,,,,,100",
        &format!("\"Lee, Ann\",17,S1,ann,A,{ann}"),
    ];
    assert_eq!(export_gradebook(&sandbox, "canvas.csv", "canvas"), canvas);
    assert_contains(
        &run_exam(&sandbox, "grade", &["--csv", "marks.csv"]).expect_failure(),
        "--force",
    );
}

#[test]
fn canvas_marks_scale_to_points_possible() {
    let sandbox = sandbox_with_attempts();
    let heading = "Student,ID,SIS User ID,SIS Login ID,Section,Spring exam (777)";
    let rows = "Ann,17,S1,ann,A,,\nDee,18,S2,dee,A,,\n";
    let points = "    Points Possible,,,,,20.00,(read only)";
    sandbox.write_file(
        "canvas.csv",
        format!("{heading},Current Score\n{points}\n{rows}"),
    );
    let graded = run_exam(&sandbox, "grade", &["--json"]).expect_json();
    let mark = graded["candidates"][1]["mark"].as_f64().unwrap();
    assert!(mark > 20.0);
    let expected = [
        heading,
        "Points Possible,,,,,20",
        &format!("Ann,17,S1,ann,A,{:.2}", mark / 5.0),
        "Dee,18,S2,dee,A,",
    ];
    assert_eq!(export_gradebook(&sandbox, "canvas.csv", "canvas"), expected);
}

#[test]
fn html_pages_explain_marks_and_escape_user_text() {
    let sandbox = sandbox_with_attempts();
    run_exam(
        &sandbox,
        "grade",
        &["--html", "all.html", "--sheets", "sheets"],
    )
    .expect_success();
    let sheets = list_files(&sandbox, "sheets", "html");
    let sheets: Vec<String> = sheets
        .iter()
        .map(|path| fs::read_to_string(path).unwrap())
        .collect();
    assert_eq!(sheets.len(), 4);
    assert_contains(&sheets[1], "you had not ruled out carcinoma.");
    assert_contains(&sandbox.read_file("all.html"), "Cronbach");
    assert!(!sheets[0].contains("<b>x") && !sandbox.read_file("all.html").contains("<b>x"));
    insta::assert_snapshot!(
        run_exam(&sandbox, "grade", &["--roster", "roster.csv"]).expect_success()
    );
}

#[test]
fn regrade_previews_and_override_requires_reason() {
    let sandbox = sandbox_with_attempts();
    let logs = || {
        list_files(&sandbox, "logs", "jsonl")
            .iter()
            .map(|log| fs::read(log).unwrap())
            .collect::<Vec<_>>()
    };
    let (before, original_logs) = (grade_candidates(&sandbox), logs());
    sandbox.write_file("spring.toml", format!("{EXAM_SOURCE}weight = 3"));
    assert_contains(
        &run_exam(&sandbox, "regrade", &[]).expect_success(),
        "3 marks would change",
    );
    assert_eq!(grade_candidates(&sandbox), before);
    run_exam(&sandbox, "regrade", &["--apply", "--reason", "new weights"]).expect_success();
    assert_eq!(
        grade_candidates(&sandbox)[2]["mark"].as_f64().unwrap() * 2.0,
        before[2]["mark"]
    );

    let void = |case| {
        run_exam(
            &sandbox,
            "regrade",
            &["--void", case, "--apply", "--reason", "unfair"],
        )
    };
    void("2").expect_success();
    assert_contains(&void("1").expect_failure(), "no case");
    assert_eq!(
        grade_candidates(&sandbox)[2]["mark"],
        before[2]["cases"][0]["mark"]
    );

    let set = |id, reason| {
        run_exam(
            &sandbox,
            "override",
            &["--candidate", id, "--mark", "55", "--reason", reason],
        )
    };
    set("cy", " ").expect_failure();
    set("nobody", "appeal").expect_failure();
    set("CY", "appeal upheld").expect_success();
    run_exam(&sandbox, "pass-mark", &["55"]).expect_success();
    assert!(
        grade_candidates(&sandbox)[3]["mark"] == 55.0
            && grade_candidates(&sandbox)[3]["passed"] == true
    );
    assert_contains(
        &run_exam(&sandbox, "grade", &[]).expect_success(),
        "set cy's mark to 55: appeal upheld",
    );
    assert_eq!(logs(), original_logs);
    assert_contains(
        &sandbox
            .run(&["exam", "grade", "sprong.toml", "--logs", "logs"])
            .expect_failure(),
        "`spring`",
    );
}

#[test]
fn study_is_unmarked_and_export_is_anonymized() {
    let sandbox = sandbox_with_exam("study = true\nextra_minutes = { quigley = 5 }");
    sandbox.write_file("people.csv", "id,Full name,grade,Contact\nquigley,Ann Quigley,student,q@example.org\nzhivago,Yuri Zhivago,consultant,\n");
    take_scripted(&sandbox, "Quigley", &full_script()).expect_success();
    take_scripted(&sandbox, "zhivago", FIRST_CASE_SCRIPT).expect_success();
    let error = run_exam(&sandbox, "resit", &["--candidate", "zhivago"]).expect_failure();
    assert_contains(&error, "would end the running attempt");
    run_exam(&sandbox, "resit", &["--candidate", "zhivago", "--force"]).expect_success();
    take_scripted(&sandbox, "zhivago", &full_script()).expect_success();
    assert_contains(&run_exam(&sandbox, "grade", &[]).expect_failure(), "study");

    run_exam(
        &sandbox,
        "export",
        &["--roster", "people.csv", "-o", "out", "--key", "key.csv"],
    )
    .expect_success();
    let mut exported = list_files(&sandbox, "out/logs", "jsonl");
    assert_eq!(exported.len(), 3);
    sandbox
        .run(&["check", exported[0].to_str().unwrap()])
        .expect_success();
    exported.push(sandbox.path("out/roster.csv"));
    for path in exported {
        let all = format!("{path:?}{}", fs::read_to_string(&path).unwrap()).to_lowercase();
        assert!(
            ["quigley", "zhivago", "example.org"]
                .iter()
                .all(|identifier| !all.contains(identifier)),
            "{all}"
        );
    }
    let report = [
        "report",
        "out/logs",
        "--roster",
        "out/roster.csv",
        "--by",
        "grade",
    ];
    assert_contains(&sandbox.run(&report).expect_success(), "consultant");
    let key = sandbox.read_file("key.csv");
    let pseudonym = key
        .lines()
        .find_map(|line| line.strip_suffix(",zhivago"))
        .unwrap();
    assert_contains(
        &sandbox.read_file("out/roster.csv"),
        &format!("{pseudonym},consultant\n"),
    );
}

#[test]
fn check_simulates_sample_and_warns_of_exposed_scenario() {
    let sandbox = sandbox_with_exam("");
    sandbox
        .run(&["exam", "new", "-o", "sample.toml"])
        .expect_success();
    let check = |file| {
        sandbox
            .run(&["exam", "check", file, "--patients", "2"])
            .expect_success()
    };
    assert_contains(&check("sample.toml"), "students can practise on `goitre`");
    assert!(!check("spring.toml").contains("practise"));
    assert_contains(
        &sandbox.run(&["check", "spring.toml"]).expect_success(),
        "an exam of 2 cases",
    );

    sandbox.write_file(
        "class/exams/spring.toml",
        format!("extra_minutes = {{ anne = 5 }}\n{EXAM_SOURCE}"),
    );
    sandbox.write_file("class/roster.csv", "id\nann\n");
    sandbox.write_file("class/exams/neck.toml", NECK_SCENARIO);
    sandbox.write_file(
        "class/scenarios/lumps.toml",
        NECK_SCENARIO.replace("Neck swelling", "Lumps"),
    );
    let in_class = check("class/exams/spring.toml");
    assert_contains(&in_class, "practise on `neck`");
    assert_contains(&in_class, "`anne` has extra time, but is not in the class");
}

#[test]
fn version_1_marks_are_stable_and_newer_version_rejected() {
    let fixture = |name: &str| get_project_path(&format!("tests/fixtures/exam-v1/{name}"));
    let sandbox = Sandbox::new();
    sandbox
        .run(&["exam", "check", &fixture("spring.toml"), "--patients", "2"])
        .expect_success();
    let graded = sandbox
        .run(&[
            "exam",
            "grade",
            &fixture("spring.toml"),
            "--logs",
            &fixture("logs"),
            "--json",
        ])
        .expect_json();
    let ann = &graded["candidates"][0];
    assert!(
        (ann["attempts"][0]["mark"].as_f64().unwrap() - 68.103785).abs() < 1e-6,
        "{ann}"
    );
    assert!(ann["mark"] == 80.0 && ann["passed"] == true);
    assert_eq!(ann["attempts"][0]["receipt"], "d654-1799-d601-50ec");

    let sandbox = sandbox_with_exam("format = 2");
    assert_contains(
        &take_scripted(&sandbox, "ann", "").expect_failure(),
        "from a newer version of dxpath",
    );
    let sandbox = sandbox_with_attempts();
    let action_log = &list_files(&sandbox, "logs", "acts")[0];
    fs::write(
        action_log,
        fs::read_to_string(action_log)
            .unwrap()
            .replace("\"version\":2", "\"version\":3"),
    )
    .unwrap();
    assert_contains(
        &run_exam(&sandbox, "grade", &[]).expect_failure(),
        ".acts has format version 3",
    );
}

#[test]
fn release_with_pending_resit_requires_force() {
    let sandbox = sandbox_with_exam("");
    let first = take_scripted(&sandbox, "ann", &full_script()).expect_success();
    let grant = || run_exam(&sandbox, "resit", &["--candidate", "ANN"]);
    grant().expect_success();
    let error = run_exam(&sandbox, "release", &[]).expect_failure();
    assert_contains(&error, "would cancel the resit of ANN");

    run_exam(&sandbox, "release", &["--force"]).expect_success();
    let feedback = take_plain(&sandbox, "ann", "").expect_success();
    let mark = grade_candidates(&sandbox)[0]["mark"].as_f64().unwrap();
    assert_contains(&feedback, &format!("Your mark: {mark:.2}"));
    assert_eq!(extract_receipt(&feedback), extract_receipt(&first));
    run_exam(&sandbox, "release", &[]).expect_success();

    grant().expect_success();
    assert_contains(&grant().expect_failure(), "not begun");
    let again = take_scripted(&sandbox, "ann", &full_script()).expect_success();
    assert_contains(&again, "Results have not been released yet");
}

#[test]
fn grade_rejects_ignored_actions_in_subdirectory() {
    let sandbox = sandbox_with_exam("");
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    run_exam(&sandbox, "release", &[]).expect_success();
    let grade_from_parent = || sandbox.run(&["exam", "grade", "spring.toml", "--logs", "."]);
    assert_contains(&grade_from_parent().expect_success(), "ann");

    let set = ["--candidate", "ann", "--mark", "12", "--reason", "appeal"];
    run_exam(&sandbox, "override", &set).expect_success();
    assert_contains(
        &grade_from_parent().expect_failure(),
        "set ann's mark to 12",
    );

    let action_log = &list_files(&sandbox, "logs", "acts")[0];
    fs::copy(
        action_log,
        sandbox.path(".").join(action_log.file_name().unwrap()),
    )
    .unwrap();
    assert_contains(&grade_from_parent().expect_success(), "12.00");
}

#[test]
fn output_never_overwrites_input_or_attempt() {
    let sandbox = sandbox_with_exam("");
    take_scripted(&sandbox, "ann", &full_script()).expect_success();
    sandbox.write_file("roster.csv", "id\nann\n");
    let attempt = list_files(&sandbox, "logs", "jsonl").remove(0);
    let attempt = attempt.to_str().unwrap();
    for (file, error) in [
        (attempt, "one of dxpath's own records"),
        ("roster.csv", "is an input"),
        ("./spring.toml", "is an input"),
    ] {
        let before = sandbox.read_file(file);
        let overwrite_args = ["--roster", "roster.csv", "--csv", file, "--force"];
        assert_contains(
            &run_exam(&sandbox, "grade", &overwrite_args).expect_failure(),
            error,
        );
        assert_eq!(sandbox.read_file(file), before);
    }
    let cast = sandbox.run(&["replay", attempt, "--cast", attempt, "--force"]);
    assert_contains(&cast.expect_failure(), "own records");
    let missing_directory = run_exam(&sandbox, "grade", &["--csv", "none/marks.csv"]);
    assert_contains(
        &missing_directory.expect_failure(),
        "there is no directory none",
    );
}
