use super::*;

fn sample_reason() -> String {
    "an appeal".to_owned()
}

/// Antibodies become less telling, so that the answers in [`ANSWERS`] are too bold.
fn correct_scenario(fixture: &ExamFixture) {
    fixture.write_file(
        "neck.toml",
        &format!("{NECK_SCENARIO}{PATIENTS}").replace("simple = 0.05", "simple = 0.3"),
    );
}

fn record_regrade(fixture: &ExamFixture) {
    let revision = Revision::from_exam(&fixture.load_exam().unwrap());
    fixture.record_action(
        100.0,
        ExamAction::Regrade {
            revision,
            reason: sample_reason(),
        },
    );
}

const CONSERVATIVE_ANSWERS: &str =
    "test antibodies; belief 39 59 2; test needle biopsy; belief 40 60 0; diagnose hashimoto";

#[test]
fn marks_ignore_file_changes_until_regrade() {
    let fixture = ExamFixture::new(&format!("show = []{CASE}"));
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    let before = fixture.get_marked_attempt("ann");
    let log = fs::read(&before.log_path).unwrap();
    correct_scenario(&fixture);
    assert_eq!(
        fixture.get_marked_attempt("ann").computed_mark,
        before.computed_mark
    );

    record_regrade(&fixture);
    fixture.submit_answers("bob", 101.0, ANSWERS).unwrap();
    fixture.write_file("neck.toml", "gone");
    let after = fixture.get_marked_attempt("ann");
    assert!(after.computed_mark < before.computed_mark - 5.0);
    assert_near(
        after.computed_mark,
        fixture.get_marked_attempt("bob").computed_mark,
    );
    assert_eq!(fs::read(&after.log_path).unwrap(), log);
}

#[test]
fn regrade_keeps_higher_mark_when_likelihoods_were_shown() {
    let fixture = ExamFixture::new(&format!("{CASE}tests = ['antibodies', 'needle biopsy']"));
    fixture.submit_answers("bold", 0.0, ANSWERS).unwrap();
    fixture
        .submit_answers("timid", 0.0, CONSERVATIVE_ANSWERS)
        .unwrap();
    let [liberal, conservative] =
        ["bold", "timid"].map(|id| fixture.get_marked_attempt(id).computed_mark);
    correct_scenario(&fixture);
    record_regrade(&fixture);
    assert_eq!(
        (
            fixture.get_marked_attempt("bold").computed_mark,
            fixture.get_marked_attempt("bold").cases[0].basis
        ),
        (liberal, MarkingBasis::AsShown)
    );
    assert!(fixture.get_marked_attempt("timid").computed_mark > conservative + 5.0);
}

#[test]
fn regrade_matches_diagnoses_by_id() {
    let fixture = ExamFixture::new(&format!("show = []{CASE}"));
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    let before = fixture.get_marked_attempt("ann").computed_mark;
    let hashimoto = "[[diagnosis]]\nid = \"hashimoto\"\nprior = 0.3\n";
    fixture.write_file(
        "neck.toml",
        &format!(
            "{}{PATIENTS}{hashimoto}",
            NECK_SCENARIO.replace(hashimoto, "")
        ),
    );
    record_regrade(&fixture);
    assert_eq!(
        fixture.get_marked_attempt("ann").cases[0].basis,
        MarkingBasis::Corrected
    );
    assert_near(fixture.get_marked_attempt("ann").computed_mark, before);
}

#[test]
fn mark_actions_apply_in_order() {
    let fixture = ExamFixture::new(&format!("{CASE}weight = 3{CASE}"));
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    let case = fixture.get_marked_attempt("ann").cases[0].marks.scores.mark;
    assert_near(fixture.get_marked_attempt("ann").computed_mark, 0.75 * case);
    assert_eq!(
        fixture.get_marked_attempt("ann").cases[1].status,
        CompletionStatus::Unopened
    );

    fixture.write_file("paper.toml", &format!("{CASE}{CASE}"));
    record_regrade(&fixture);
    assert_near(fixture.get_marked_attempt("ann").computed_mark, 0.5 * case);
    fixture.record_action(
        101.0,
        ExamAction::Void {
            case: 2,
            void: true,
            reason: sample_reason(),
        },
    );
    assert_near(fixture.get_marked_attempt("ann").computed_mark, case);
    fixture.record_action(
        102.0,
        ExamAction::Void {
            case: 2,
            void: false,
            reason: sample_reason(),
        },
    );
    fixture.record_action(103.0, ExamAction::PassMark { mark: 60.0 });
    assert_eq!(fixture.compute_results().candidates[0].passed, Some(false));

    let set = |mark| ExamAction::Override {
        candidate: "ANN".to_owned(),
        mark,
        reason: sample_reason(),
    };
    fixture.record_action(104.0, set(Some(59.996)));
    assert_eq!(fixture.compute_results().candidates[0].passed, Some(true));
    fixture.record_action(105.0, set(None));
    assert_near(
        fixture.compute_results().candidates[0].mark.unwrap(),
        0.5 * case,
    );
    assert!(
        fixture
            .store
            .record_action(set(Some(101.0)), timestamp_at(106.0))
            .is_err()
    );
}

#[test]
fn corrupt_log_and_late_answers_are_not_marked() {
    let fixture = ExamFixture::new(&format!("minutes = 30{CASE}"));
    fixture
        .submit_answers("ann", 0.0, "test antibodies; belief 10 85 5")
        .unwrap();
    fixture
        .submit_answers("ann", 29.0, "diagnose hashimoto")
        .unwrap();
    let path = fixture.get_marked_attempt("ann").log_path;
    let log = fs::read_to_string(&path).unwrap();

    fs::write(&path, log.replace("T09:29", "T09:31")).unwrap();
    assert_eq!(
        fixture.get_marked_attempt("ann").cases[0]
            .marks
            .answers
            .declared_diagnosis,
        None
    );
    assert!(fixture.list_warnings()[0].contains("after the deadline"));

    for (corruption, expected) in [
        (("\"n\":2", "\"n\":9"), "line 3"),
        (
            ("\"marking_rules\":2", "\"marking_rules\":3"),
            "newer dxpath",
        ),
    ] {
        fs::write(&path, log.replace(corruption.0, corruption.1)).unwrap();
        let results = fixture.compute_results();
        let ann = results.find_candidate("ann").unwrap();
        assert!(
            results.incomplete && ann.status == CompletionStatus::Unreadable && ann.mark.is_none()
        );
        assert!(
            results.warnings[0].to_string().contains(expected),
            "{:?}",
            results.warnings
        );
    }
}

#[test]
fn receipt_depends_on_id_answers_and_results() {
    let receipt = |patient: &str, id, minute, answers: &str| {
        let fixture = ExamFixture::new(&CASE.replace("'b'", patient));
        fixture.submit_answers(id, minute, answers).unwrap();
        fixture.get_marked_attempt(id).receipt
    };
    let ann = receipt("'b'", "ann", 0.0, ANSWERS);
    assert_eq!(ann, receipt("'a'", "Ann", 5.0, ANSWERS));
    assert_ne!(ann, receipt("'b'", "bob", 0.0, ANSWERS));
    assert_ne!(ann, receipt("'c'", "ann", 0.0, ANSWERS));
    assert_ne!(
        ann,
        receipt("'b'", "ann", 0.0, &ANSWERS.replace("85 5", "84 6"))
    );
    assert!(ann.matches(&ann.to_string().to_uppercase().replace('-', " ")) && !ann.matches(""));
}

#[test]
fn corrupt_log_is_attributed_and_superseded_by_resit() {
    let fixture = ExamFixture::new(CASE);
    fixture.submit_answers("a.lee", 0.0, ANSWERS).unwrap();
    let path = fixture.get_marked_attempt("a.lee").log_path;
    let corrupt = fs::read_to_string(&path)
        .unwrap()
        .replace("\"n\":2", "\"n\":9");
    let renamed = path.with_file_name("from the lab.jsonl");
    fs::remove_file(&path).unwrap();
    fs::write(&renamed, &corrupt).unwrap();
    let results = fixture.compute_results();
    assert!(
        results.incomplete
            && results.find_candidate("a.lee").unwrap().status == CompletionStatus::Unreadable
    );

    fs::remove_file(&renamed).unwrap();
    fs::write(&path, corrupt.replacen("subject\"", "", 1)).unwrap();
    assert!(fixture.compute_results().incomplete);
    let candidate = "a.lee".to_owned();
    fixture.record_action(10.0, ExamAction::Resit { candidate });
    fixture.submit_answers("a.lee", 11.0, ANSWERS).unwrap();
    let results = fixture.compute_results();
    assert!(!results.incomplete && results.find_candidate("a.lee").unwrap().mark.is_some());
    fixture.record_action(12.0, ExamAction::Release);
    assert_eq!(
        fixture
            .for_candidate("a.lee")
            .list_released_logs(timestamp_at(13.0))
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn version_mismatch_warns_until_regrade() {
    let fixture = ExamFixture::new(&format!("minutes = 30\nextra_minutes.bob = 5{CASE}"));
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    fixture
        .submit_answers("bob", 0.0, CONSERVATIVE_ANSWERS)
        .unwrap();
    assert_eq!(fixture.list_warnings(), [""; 0]);

    correct_scenario(&fixture);
    fixture.submit_answers("cy", 1.0, ANSWERS).unwrap();
    fixture.write_file(
        "paper.toml",
        &format!("minutes = 300\nthreshold = 0.7{CASE}"),
    );
    fixture.submit_answers("dee", 2.0, ANSWERS).unwrap();
    let warning = |candidate_id, difference| {
        format!("{candidate_id} sat a version of the exam that differs in its {difference}")
    };
    let warnings = fixture.list_warnings();
    assert!(warnings[0].starts_with(&warning("cy", "scenarios from the one that 2 other")));

    record_regrade(&fixture);
    let warnings = fixture.list_warnings();
    let dee = warning("dee", "patients or rules and time limit from");
    assert!(
        warnings.len() == 1 && warnings[0].starts_with(&dee),
        "{warnings:?}"
    );
}

#[test]
fn regrade_rejects_reordered_cases_and_warns_of_ignored_changes() {
    let other = CASE.replace("'b'", "'c'");
    let fixture = ExamFixture::new(&format!("{CASE}weight = 3{other}"));
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    let check = |exam_source: String| {
        fixture.write_file("paper.toml", &exam_source);
        fixture
            .load_exam()
            .unwrap()
            .check_regrade(fixture.compute_results().counted_attempts())
    };
    assert!(check(format!("{CASE}{other}")).unwrap().is_empty());
    let moved = check(format!("{other}{CASE}weight = 3")).unwrap_err();
    assert!(moved.to_string().contains("case 1 was case 2"));
    let warnings = check(format!("{CASE}{other}threshold = 0.9")).unwrap();
    assert!(warnings.len() == 1 && warnings[0].to_string().starts_with("case 2 keeps"));
}

#[test]
fn regrade_accepts_replacement_patient_of_resit() {
    let fixture = ExamFixture::new(CASE);
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    fixture.record_action(1.0, ExamAction::Release);
    let candidate = "ann".to_owned();
    fixture.record_action(2.0, ExamAction::Resit { candidate });
    fixture.submit_answers("ann", 3.0, "").unwrap();
    let resit = fixture.get_marked_attempt("ann");
    assert_eq!(resit.cases[0].marks.case().patient.id, None);
    let warnings = fixture
        .load_exam()
        .unwrap()
        .check_regrade([&resit].into_iter());
    assert!(warnings.unwrap().is_empty());
}

#[test]
fn untimed_attempt_is_running_until_closed() {
    let fixture = ExamFixture::new(CASE);
    fixture
        .submit_answers("ann", 0.0, "test antibodies")
        .unwrap();
    assert_eq!(
        fixture.get_marked_attempt("ann").status,
        CompletionStatus::Running
    );
    fixture.record_action(1.0, ExamAction::Close);
    assert_eq!(
        fixture.get_marked_attempt("ann").status,
        CompletionStatus::Unfinished
    );
}
