use super::*;

const WELL: &str = "[[case]]\nscenario = 'embolism.toml'\npatient = 'well'\n";
const GUIDELINE: &str =
    "test calf; belief 8 92; test pulse; belief 7 93; test d-dimer; belief 0.6 99.4; act discharge";

fn mark_answers(exam: &str, answers: &str) -> (Scores, String) {
    let fixture = ExamFixture::new(exam);
    let patient = "[[patient]]\nid = 'bedbound'\ndiagnosis = 'none'\nprior = { embolism = 0.6, none = 0.4 }\nresults = { ct = 'negative' }
[[patient]]\nid = 'athlete'\ndiagnosis = 'none'\nprior = { embolism = 0.001, none = 0.999 }\nresults = { ct = 'negative' }";
    fixture.write_file("embolism.toml", &format!("{EMBOLISM_SCENARIO}{patient}"));
    fixture.submit_answers("ann", 0.0, answers).unwrap();
    let scores = fixture
        .get_marked_attempt("ann")
        .cases
        .remove(0)
        .marks
        .scores;
    let part_losses = scores.parts.iter().map(|part| part.points_lost);
    assert_near(scores.mark + part_losses.sum::<f64>(), 100.0);
    let move_losses =
        [MarkPart::Choice, MarkPart::Efficiency].map(|part| scores.get_points_lost(part));
    assert_near(
        scores.list_move_losses().iter().sum(),
        move_losses.iter().sum(),
    );
    (scores, fixture.render_feedback("ann"))
}

#[test]
fn marks_match_independent_implementation() {
    // The mark and the deduction, from a separate Python implementation of docs/marks.md.
    #[rustfmt::skip]
    let cases = [
        (WELL, GUIDELINE, [100.000, 0.000]),
        (WELL, "test ct; belief 2 98; act discharge", [93.998, 0.000]),
        (WELL, "test angiogram; belief 0.2 99.8; act discharge", [36.492, 0.000]),
        (WELL, "test d-dimer; belief 1 99; act anticoagulate", [13.782, 0.000]),
        (WELL, "test d-dimer; belief 1 99", [13.782, 0.000]),
        (WELL, "act discharge", [0.000, 0.000]),
        (WELL, "test calf; belief 8 92; act discharge", [18.925, 0.000]),
        (WELL, "test d-dimer; belief 3 97; test ct; belief 1 99; act discharge", [77.184, 0.000]),
        (WELL, "test d-dimer; belief 1 99; test calf; belief 1 99; test pulse; belief 1 99; test ct; belief 0 100; test angiogram; belief 0 100; act discharge", [25.022, 0.000]),
        (WELL, "test ct; belief 15 85; act discharge", [0.000, 74.375]),
        (WELL, "test ct; belief 70 30; act anticoagulate", [0.000, 68.300]),
    ];
    for (exam, answers, expected) in cases {
        let (scores, _) = mark_answers(exam, answers);
        let actual = [scores.mark, scores.deduction];
        assert!(
            actual
                .iter()
                .zip(expected)
                .all(|(a, b): (&f64, f64)| (a - b).abs() < 1e-3),
            "{answers}: {actual:?}"
        );
    }
}

#[test]
fn feedback_names_better_move_and_faults_no_reasonable_one() {
    let (_, feedback) = mark_answers(WELL, GUIDELINE);
    assert!(
        feedback.contains("Each of your moves was reasonable.")
            && !feedback.contains("Lost 0")
            && !feedback.contains("better"),
        "{feedback}"
    );
    for (answers, expected) in [
        (
            "test angiogram; belief 0.2 99.8; act discharge",
            "was the better test here: yours added 5.3",
        ),
        (
            "test d-dimer; belief 1 99; test ct; belief 0.2 99.8; act discharge",
            "already knew enough to choose \"discharge\"",
        ),
        (
            "test d-dimer; belief 1 99; act anticoagulate",
            "On these results \"discharge\" was better",
        ),
        ("act discharge", "too early to act"),
        ("test d-dimer; belief 1 99", "charged the worst one"),
        (
            "test ct; belief 70 30; act anticoagulate",
            "moved against the results",
        ),
    ] {
        let (_, feedback) = mark_answers(WELL, answers);
        assert!(feedback.contains(expected), "{feedback}");
    }
}

#[test]
fn acting_at_once_earns_full_marks_where_no_test_is_needed() {
    let exam = WELL.replace("well", "athlete");
    assert_eq!(mark_answers(&exam, "act discharge").0.mark, 100.0);
    assert!(
        mark_answers(&exam, "test ct; belief 0 100; act discharge")
            .0
            .mark
            < 10.0
    );
    assert_eq!(mark_answers(&exam, "").0.mark, 0.0);
}

#[test]
fn hidden_prior_rewards_reading_story() {
    let exam = format!(
        "show = ['likelihoods']\n{}tests = ['ct']",
        WELL.replace("well", "bedbound")
    );
    let mark = |answers| mark_answers(&exam, answers).0;
    let exact = mark("belief 60 40; test ct; belief 21 79; act anticoagulate");
    let rough = mark("belief 70 30; test ct; belief 29 71; act anticoagulate");
    let unread = mark("belief 10 90; test ct; belief 2 98; act anticoagulate");
    assert_eq!(exact.mark, 100.0);
    assert!(
        rough.get_score(MarkPart::Inference) == Some(1.0) && (85.0..95.0).contains(&rough.mark)
    );
    assert!(unread.mark < 30.0, "{unread:?}");
}

#[test]
fn set_order_charges_action_but_not_prescribed_tests() {
    let exam = format!("{WELL}tests = ['angiogram', 'ct']");
    let mark = |answers| mark_answers(&exam, answers).0.mark;
    assert_eq!(
        mark("test angiogram; belief 0 100; test ct; belief 0 100; act discharge"),
        100.0
    );
    assert_eq!(mark("test angiogram; belief 0 100; act discharge"), 50.0);
}

#[test]
fn deduction_comes_off_other_cases_but_mark_is_never_negative() {
    let guess = "test ct; belief 70 30; act anticoagulate";
    let fixture = ExamFixture::new(&WELL.repeat(2));
    fixture
        .submit_answers("ann", 0.0, &format!("{GUIDELINE}; {guess}"))
        .unwrap();
    fixture
        .submit_answers("bob", 0.0, &format!("{guess}; {guess}"))
        .unwrap();
    let ann = fixture.get_marked_attempt("ann");
    assert_near(
        ann.computed_mark,
        (100.0 - ann.cases[1].marks.scores.deduction) / 2.0,
    );
    assert!(ann.computed_mark < 25.0);
    assert_eq!(fixture.get_marked_attempt("bob").computed_mark, 0.0);
}

#[test]
fn marks_use_logged_regrets_and_recompute_missing_ones() {
    let fixture = ExamFixture::new(WELL);
    fixture
        .submit_answers("ann", 0.0, "test angiogram; belief 0.2 99.8; act discharge")
        .unwrap();
    let marked = fixture.get_marked_attempt("ann");
    let log = fs::read_to_string(&marked.log_path).unwrap();
    let (earlier, last) = log.trim_end().rsplit_once('\n').unwrap();
    assert!(
        last.contains("\"planner_version\":") && last.contains("\"regret\":5.3"),
        "{last}"
    );

    fs::write(&marked.log_path, format!("{earlier}\n")).unwrap();
    assert_eq!(
        fixture.get_marked_attempt("ann").computed_mark,
        marked.computed_mark
    );
    fs::write(
        &marked.log_path,
        log.replace("\"regret\":5.3", "\"regret\":0.3"),
    )
    .unwrap();
    let edited = fixture.get_marked_attempt("ann");
    assert!(edited.computed_mark > 80.0 && edited.is_altered);
}

#[test]
fn regrade_recomputes_regrets_and_keeps_better_mark() {
    let fixture = ExamFixture::new(&format!("show = ['prior']\n{WELL}"));
    fixture
        .submit_answers("ann", 0.0, "test angiogram; belief 0.2 99.8; act discharge")
        .unwrap();
    fixture.submit_answers("bob", 0.0, GUIDELINE).unwrap();
    fixture.write_file(
        "embolism.toml",
        &EMBOLISM_SCENARIO.replace("harm = 8", "harm = 0.08"),
    );
    let (revision, reason) = (
        Revision::from_exam(&fixture.load_exam().unwrap()),
        "a typing error".to_owned(),
    );
    fixture.record_action(1.0, ExamAction::Regrade { revision, reason });
    assert!(fixture.get_marked_attempt("ann").computed_mark > 80.0);
    assert_eq!(
        fixture.get_marked_attempt("bob").cases[0].basis,
        MarkingBasis::AsShown
    );
}
