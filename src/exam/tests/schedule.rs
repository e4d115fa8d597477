use super::*;

fn fixture_with_timing(settings: &str) -> ExamFixture {
    ExamFixture::new(&format!("{settings}\n{CASE}"))
}

fn ann_id() -> String {
    "Ann".to_owned()
}

#[test]
fn disconnect_does_not_pause_or_reset_timer() {
    let fixture = fixture_with_timing("minutes = 30");
    fixture
        .submit_answers("ann", 0.0, "test antibodies")
        .unwrap();
    fixture
        .submit_answers(" ANN ", 29.9, "belief 10 85 5")
        .unwrap();
    let late = fixture.submit_answers("ann", 30.0, "diagnose hashimoto");
    assert!(matches!(late, Err(CommandError::Closed(_))));
    let marked_attempt = fixture.get_marked_attempt("ann");
    assert_eq!(
        (
            marked_attempt.status,
            marked_attempt.cases[0].marks.trace.steps.len()
        ),
        (CompletionStatus::Unfinished, 1)
    );
    assert!(
        marked_attempt.cases[0]
            .marks
            .scores
            .get_score(MarkPart::Inference)
            > Some(0.9)
    );
}

#[test]
fn deadline_is_earlier_of_limit_and_close_with_extra_time() {
    let fixture = fixture_with_timing(
        "minutes = 30\nopens = 2027-03-01T10:00:00+01:00\ncloses = 2027-03-01T10:00:00Z\nextra_minutes = { Bob = 10, cy = 10 }",
    );
    assert_eq!(
        fixture.get_state("ann", -1.0),
        AttemptState::NotOpen {
            opening_time: Some(timestamp_at(0.0))
        }
    );
    assert!(
        fixture
            .for_candidate("ann")
            .start_or_resume(timestamp_at(-1.0))
            .is_err()
    );
    assert_eq!(
        (
            fixture.get_state("ann", 60.0),
            fixture.get_state("bob", 60.0)
        ),
        (AttemptState::Missed, AttemptState::Ready)
    );
    for (candidate, start, end) in [
        ("ann", 50.0, 60.0),
        ("bob", 50.0, 70.0),
        ("cy", 0.0, 40.0),
        ("di", 0.0, 30.0),
    ] {
        fixture.submit_answers(candidate, start, "").unwrap();
        assert_eq!(
            fixture.get_deadline(candidate),
            Some(timestamp_at(end)),
            "{candidate}"
        );
    }
}

#[test]
fn class_exam_requires_open_and_close_ends_running_attempt() {
    let fixture = ExamFixture::with_environment(CASE, ExamEnvironment::Class);
    assert_eq!(
        fixture.get_state("ann", 0.0),
        AttemptState::NotOpen { opening_time: None }
    );
    fixture.record_action(1.0, ExamAction::Open);
    let mut attempt = fixture
        .for_candidate("ann")
        .start_or_resume(timestamp_at(2.0))
        .unwrap();
    fixture.record_action(3.0, ExamAction::Close);
    assert!(matches!(
        submit_commands(&mut attempt, 4.0, "test antibodies"),
        Err(CommandError::Closed(_))
    ));
    assert_eq!(fixture.get_state("bob", 4.0), AttemptState::Missed);
    let add_time = ExamAction::AddTime {
        candidate: Some(ann_id()),
        minutes: 5.0,
    };
    assert!(
        fixture
            .store
            .record_action(add_time, timestamp_at(5.0))
            .unwrap_err()
            .to_string()
            .contains("reopen")
    );

    fixture.record_action(
        6.0,
        ExamAction::Reopen {
            candidate: ann_id(),
            minutes: 5.0,
        },
    );
    submit_commands(&mut attempt, 10.0, ANSWERS).unwrap();
    assert_eq!(fixture.get_state("bob", 10.0), AttemptState::Missed);
    assert_eq!(
        fixture.get_marked_attempt("ann").status,
        CompletionStatus::Finished
    );
}

#[test]
fn added_time_is_copied_to_attempt_log() {
    let fixture = fixture_with_timing("minutes = 30");
    let mut attempt = fixture
        .for_candidate("ann")
        .start_or_resume(timestamp_at(0.0))
        .unwrap();
    fixture.record_action(
        10.0,
        ExamAction::AddTime {
            candidate: None,
            minutes: 5.0,
        },
    );
    fixture.record_action(
        10.0,
        ExamAction::AddTime {
            candidate: Some(ann_id()),
            minutes: 5.0,
        },
    );
    fixture.record_action(
        10.0,
        ExamAction::AddTime {
            candidate: Some("bob".to_owned()),
            minutes: 60.0,
        },
    );
    submit_commands(&mut attempt, 39.0, ANSWERS).unwrap();
    assert_eq!(
        attempt.get_view().context.deadline,
        Some(timestamp_at(40.0))
    );

    let log_only_results = ExamResults::compute(
        &fixture.store,
        &ActionLog::default(),
        None,
        &SilentProgress,
        timestamp_at(99.0),
    )
    .unwrap();
    assert_eq!(
        log_only_results.candidates[0].status,
        CompletionStatus::Finished
    );
    assert!(log_only_results.warnings.is_empty());
}

#[test]
fn outage_compensates_lost_time_per_candidate() {
    let fixture = fixture_with_timing("minutes = 30");
    let expected = [
        ("over", -40.0, -10.0),
        ("cut", -15.0, 30.0),
        ("through", 0.0, 40.0),
        ("during", 15.0, 50.0),
        ("after", 22.0, 52.0),
    ];
    for (candidate, start, _) in expected {
        fixture.submit_answers(candidate, start, "").unwrap();
    }
    fixture.record_action(
        25.0,
        ExamAction::Outage {
            from: timestamp_at(10.0),
            to: timestamp_at(20.0),
        },
    );
    for (candidate, _, end) in expected {
        assert_eq!(
            fixture.get_deadline(candidate),
            Some(timestamp_at(end)),
            "{candidate}"
        );
    }
}

#[test]
fn release_finalizes_attempt_and_resit_starts_unreleased() {
    let fixture = ExamFixture::new("closes = 2027-03-01T10:00:00Z\n[[case]]\nscenario = 'goitre'");
    fixture.submit_answers("ann", 0.0, "test age").unwrap();
    let count_released = |minute| {
        fixture
            .for_candidate("ann")
            .list_released_logs(timestamp_at(minute))
            .unwrap()
            .len()
    };
    assert_eq!(count_released(70.0), 0);
    fixture.record_action(70.0, ExamAction::Release);
    fixture.record_action(71.0, ExamAction::Open);
    assert_eq!(
        (fixture.get_state("ann", 72.0), count_released(72.0)),
        (AttemptState::Expired, 1)
    );
    assert!(
        fixture
            .store
            .record_action(
                ExamAction::Reopen {
                    candidate: ann_id(),
                    minutes: 5.0
                },
                timestamp_at(72.0)
            )
            .is_err()
    );

    fixture.record_action(73.0, ExamAction::Close);
    fixture.record_action(
        80.0,
        ExamAction::Resit {
            candidate: ann_id(),
        },
    );
    assert!(
        fixture
            .store
            .record_action(
                ExamAction::Resit {
                    candidate: ann_id()
                },
                timestamp_at(81.0)
            )
            .is_err()
    );
    fixture
        .submit_answers("ann", 90.0, "diagnose simple")
        .unwrap();
    assert_eq!(count_released(91.0), 1);
    let results = fixture.compute_results();
    let [resit, first] = &results.candidates[0].attempts[..] else {
        panic!("two attempts")
    };
    assert_eq!(
        (resit.settings.attempt, resit.status),
        (2, CompletionStatus::Finished)
    );
    assert!(
        !resit.cases[0]
            .marks
            .case()
            .has_same_patient(first.cases[0].marks.case())
    );
    fixture.record_action(92.0, ExamAction::Release);
    assert_eq!(count_released(93.0), 2);
}

#[test]
fn missed_resit_falls_back_to_released_attempt_until_reopened() {
    let fixture = ExamFixture::new(CASE);
    let pending_resits = |minute| {
        fixture
            .store
            .list_pending_resits(None, timestamp_at(minute))
            .unwrap()
    };
    fixture.submit_answers("ann", 0.0, ANSWERS).unwrap();
    fixture.record_action(
        1.0,
        ExamAction::Resit {
            candidate: ann_id(),
        },
    );
    assert_eq!(pending_resits(1.5), [ann_id()]);
    fixture.record_action(2.0, ExamAction::Close);
    assert_eq!(fixture.get_state("ann", 3.0), AttemptState::Missed);
    assert!(pending_resits(3.0).is_empty());

    fixture.record_action(4.0, ExamAction::Release);
    let status = fixture
        .for_candidate("ann")
        .get_status(timestamp_at(5.0))
        .unwrap();
    assert_eq!((status.attempt, status.released), (1, true));
    let (candidate, minutes) = (ann_id(), 10.0);
    fixture.record_action(6.0, ExamAction::Reopen { candidate, minutes });
    assert_eq!(fixture.get_state("ann", 7.0), AttemptState::Ready);
    assert_eq!(pending_resits(7.0), [ann_id()]);
}

#[test]
fn concurrent_writers_share_secret_and_keep_all_actions() {
    let fixture = fixture_with_timing("minutes = 30");
    let logs = fixture.store.log_directory();
    let secrets: Vec<String> = std::thread::scope(|scope| {
        let work = || {
            let store = ExamStore::new(
                logs,
                "paper",
                ExamEnvironment::Class,
                ScenarioCache::default(),
            );
            store
                .record_action(
                    ExamAction::AddTime {
                        candidate: None,
                        minutes: 1.0,
                    },
                    timestamp_at(0.0),
                )
                .unwrap();
            store.get_or_create_secret().unwrap()
        };
        let threads: Vec<_> = (0..8).map(|_| scope.spawn(work)).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    assert!(secrets.iter().all(|secret| *secret == secrets[0]));
    fixture.submit_answers("ann", 1.0, "").unwrap();
    assert_eq!(fixture.get_deadline("ann"), Some(timestamp_at(39.0)));
}

#[test]
fn second_outage_skips_time_while_attempt_was_expired() {
    let fixture = fixture_with_timing("minutes = 15");
    fixture.submit_answers("ann", 0.0, "").unwrap();
    fixture.submit_answers("bob", 8.0, "").unwrap();
    fixture.start_under_rules_1("cy");
    for (minute, from, to) in [(25.0, 10.0, 20.0), (26.0, 20.0, 24.0)] {
        let [from, to] = [from, to].map(timestamp_at);
        fixture.record_action(minute, ExamAction::Outage { from, to });
    }
    // Ann lost minutes 10 to 15, and Bob 10 to 23. Rules 1 keep the deadline that they gave.
    let deadlines = ["ann", "bob", "cy"].map(|id| fixture.get_deadline(id).unwrap());
    assert_eq!(deadlines, [30.0, 38.0, 34.0].map(timestamp_at));
}
