use super::*;

/// The mark and its parts, from a separate NumPy implementation of the rules.
type Expected = (f64, Option<f64>, f64, f64, f64);

#[rustfmt::skip]
const REFERENCE_CASES: [(&str, &str, Expected); 7] = [
    // Settled at the last test, which was no choice.
    ("patient = 'b'",
     "test consistency; belief 40 50 10; test antibodies; belief 10 85 5; test needle biopsy; belief 5 95 0; diagnose hashimoto",
     (84.835031449, Some(0.642353194), 0.911288713, 1.0, 1.0)),
    // Stopped early, on the wrong diagnosis.
    ("patient = 'b'",
     "test antibodies; belief 20 70 10; diagnose simple",
     (52.433594722, Some(1.0), 0.700564972, 0.111111111, 0.779676247)),
    // A wild belief after the case is settled costs nothing.
    ("patient = 'b'\nthreshold = 0.85",
     "test antibodies; belief 10 85 5; test needle biopsy; belief 10 90 0; test consistency; belief 100 0 0; diagnose hashimoto",
     (83.86394901, Some(0.5), 0.97727898, 1.0, 1.0)),
    // The best value for money, within a budget.
    ("patient = 'b'\nbudget = 2",
     "test consistency; belief 40 50 10; test needle biopsy; belief 45 50 5; diagnose hashimoto",
     (91.050771208, Some(1.0), 0.821015424, 1.0, 1.0)),
    // Half of a set order; a result with no answer does not count.
    ("patient = 'b'\ntests = ['needle biopsy', 'antibodies']",
     "test needle biopsy; belief 60 35 5; test antibodies",
     (16.233766234, None, 0.454545455, 0.0, 0.5)),
    // Completeness by the share of the ideal gain,
    ("patient = 'b'",
     ANSWERS,
     (73.687483741, Some(0.5), 0.97727898, 1.0, 0.878655067)),
    // and by the share of the way to the threshold.
    ("patient = 'c'",
     "test consistency; belief 90 8 2; test needle biopsy; belief 90 10 0; diagnose simple",
     (57.416866848, Some(0.142353194), 0.954123711, 1.0, 0.797713731)),
];

#[test]
fn marks_match_reference_and_losses_sum_to_100() {
    for (settings, answers, (mark, choice, inference, decision, completeness)) in REFERENCE_CASES {
        let fixture = ExamFixture::new(&format!("[[case]]\nscenario = 'neck.toml'\n{settings}"));
        fixture.start_under_rules_1("ann");
        fixture.submit_answers("ann", 0.0, answers).unwrap();
        let actual = fixture
            .get_marked_attempt("ann")
            .cases
            .remove(0)
            .marks
            .scores;
        let scores = [
            MarkPart::Choice,
            MarkPart::Inference,
            MarkPart::Decision,
            MarkPart::Completeness,
        ]
        .map(|part| actual.get_score(part));
        let expected = [choice, Some(inference), Some(decision), Some(completeness)];
        for (score, expected) in scores.into_iter().zip(expected) {
            assert_near(score.unwrap_or(-1.0), expected.unwrap_or(-1.0));
        }
        assert_near(actual.mark, mark);
        let step_losses = actual
            .list_move_losses()
            .into_iter()
            .chain(actual.list_belief_losses());
        let case_losses =
            [MarkPart::Completeness, MarkPart::Decision].map(|part| actual.get_points_lost(part));
        assert_near(mark + step_losses.chain(case_losses).sum::<f64>(), 100.0);
    }
}

#[test]
fn feedback_names_completeness_measure() {
    for (example, expected) in [
        (
            1,
            "95%, and you had not ruled out carcinoma. Your tests had 78% of the ideal",
        ),
        (6, "threshold of 95%. In log odds, that is 80% of the way"),
    ] {
        let (settings, answers, _) = REFERENCE_CASES[example];
        let fixture = ExamFixture::new(&format!("[[case]]\nscenario = 'neck.toml'\n{settings}"));
        fixture.start_under_rules_1("ann");
        fixture.submit_answers("ann", 0.0, answers).unwrap();
        let feedback = fixture.render_feedback("ann");
        assert!(feedback.contains(expected), "{feedback}");
    }
}
