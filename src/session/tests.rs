use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::belief::{Belief, Verdict};
use crate::case::*;
use crate::scenario::Scenario;
use crate::scenario::{EmbeddedScenario, ScenarioCache};
use crate::storage::OverwritePolicy;

const ANTIBODIES: usize = 0;
const BIOPSY: usize = 1;
const CONSISTENCY: usize = 2;

fn neck_case(mode: Mode) -> Case {
    let scenario = Scenario::compile("neck", include_str!("../../tests/fixtures/neck.toml"));
    let choice = PatientSelection {
        patient_id: Some("a".to_owned()),
        ..PatientSelection::default()
    };
    Case::draw_patient(scenario.unwrap(), &choice, mode).unwrap()
}

fn belief_command(odds: [f64; 3]) -> Command {
    Command::StateBelief(Belief::from_weights(odds.to_vec()).unwrap())
}

fn play_commands(case: Case, commands: impl IntoIterator<Item = Command>) -> Session {
    let mut session = Session::new(Arc::new(case));
    for command in commands {
        session.execute_command(command).unwrap();
    }
    session
}

fn timestamp_at(seconds: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + SignedDuration::from_secs(seconds)
}

fn create_log(case: Case) -> LogWriter {
    LogWriter::new(
        LogMetadata::for_practice("ann", timestamp_at(0)),
        vec![case],
    )
}

#[test]
fn undo_preserves_first_answer() {
    let first = [
        Command::OrderTest(ANTIBODIES),
        belief_command([6.0, 3.0, 1.0]),
    ];
    let again = [Command::Undo, belief_command([3.0, 27.0, 1.0])];
    let session = play_commands(neck_case(Mode::Practice), first.into_iter().chain(again));
    assert_eq!(session.steps()[0].measures.verdict, Verdict::Accurate);
    let [first] = session.first_answers() else {
        panic!("there is one first answer");
    };
    assert_eq!(first.measures.verdict, Verdict::Conservative);
}

#[test]
fn preview_requires_logging_and_marks_step_assisted() {
    let mut session = play_commands(neck_case(Mode::Practice), []);
    assert!(
        View::new(&session, ViewContext::default())
            .compute_previews(ANTIBODIES)
            .is_none()
    );
    session
        .execute_command(Command::Preview(ANTIBODIES))
        .unwrap();
    let previews = View::new(&session, ViewContext::default()).compute_previews(ANTIBODIES);
    let positive = &previews.unwrap()[0];
    assert!((positive.probability.unwrap() - 0.31).abs() < 1e-12);
    assert!((positive.bayes[1] - 27.0 / 31.0).abs() < 1e-12);
    for test in [BIOPSY, CONSISTENCY, ANTIBODIES] {
        session.execute_command(Command::OrderTest(test)).unwrap();
        session.execute_command(belief_command([1.0; 3])).unwrap();
    }
    let assisted: Vec<bool> = session.steps().iter().map(|step| step.assisted).collect();
    assert_eq!(assisted, [true, false, true]);
}

#[test]
fn view_hides_feedback_in_blind_and_exam_modes() {
    for (mode, revealed_at_end) in [(Mode::Blind, true), (Mode::Exam, false)] {
        let mut session = play_commands(
            neck_case(mode),
            [Command::OrderTest(ANTIBODIES), belief_command([1.0; 3])],
        );
        let view = View::new(&session, ViewContext::default());
        assert_eq!(view.visible_prior().is_some(), mode == Mode::Exam);
        assert!(
            view.list_test_options()
                .iter()
                .all(|choice| choice.gain.is_none())
        );
        assert!(
            view.list_test_options_by_value()
                .is_sorted_by_key(|choice| choice.test)
        );
        assert!(view.list_steps().all(|step| step.feedback.is_none()));
        assert!(session.execute_command(Command::Undo).is_err());
        session.execute_command(Command::Diagnose(1)).unwrap();
        let view = View::new(&session, ViewContext::default());
        assert_eq!(view.build_debrief().is_some(), revealed_at_end);
    }
}

#[test]
fn order_test_enforces_budget_and_prescribed_order() {
    let mut case = neck_case(Mode::Exam);
    case.rules.budget = Some(1.5);
    let error = play_commands(case.clone(), []).execute_command(Command::OrderTest(ANTIBODIES));
    assert!(error.unwrap_err().to_string().contains("only 1.5"));
    case.rules.order = Some(vec![CONSISTENCY]);
    assert!(
        play_commands(case.clone(), [])
            .execute_command(Command::OrderTest(BIOPSY))
            .is_err()
    );
    let session = play_commands(
        case,
        [Command::OrderTest(CONSISTENCY), belief_command([1.0; 3])],
    );
    assert_eq!(session.steps()[0].measures.test_selection, None);
}

#[test]
fn ideal_path_continues_until_required_rule_out() {
    let mut case = neck_case(Mode::Practice);
    case.rules.threshold = 0.8;
    let path = compute_ideal_path(&Arc::new(case));
    // Antibodies alone give Hashimoto 27 in 31, but leave carcinoma at 1 in 31.
    assert_eq!(path[0].test, ANTIBODIES);
    assert!((path[0].posterior[1] - 27.0 / 31.0).abs() < 1e-12);
    assert!(path.len() > 1 && path[path.len() - 1].posterior[2] < 0.02);
}

#[test]
fn natural_frequencies_match_bayes_update() {
    let session = play_commands(
        neck_case(Mode::Practice),
        [Command::OrderTest(ANTIBODIES), belief_command([1.0; 3])],
    );
    let feedback = Feedback::new(&session, &session.steps()[0]);
    let frequencies = feedback.compute_frequencies().unwrap();
    let counts = frequencies
        .counts
        .iter()
        .map(|t| (t.patient_count, t.with_result));
    assert_eq!(
        counts.collect::<Vec<_>>(),
        [(300, 270), (600, 30), (100, 10)]
    );
    assert_eq!(
        (frequencies.cohort_size, frequencies.with_result),
        (1000, 310)
    );
}

#[test]
fn feedback_describes_uninformative_result_and_correct_top_diagnosis() {
    let describe_answer = |test, before, after| {
        let commands = [
            belief_command(before),
            Command::OrderTest(test),
            belief_command(after),
        ];
        let session = play_commands(neck_case(Mode::Practice), commands);
        Feedback::new(&session, &session.steps()[0]).describe_verdict()
    };
    let sentence = describe_answer(ANTIBODIES, [6.0, 3.0, 1.0], [8.0, 1.0, 1.0]);
    assert!(sentence.starts_with("Wrong direction"), "{sentence}");
    let alike = "diagnosis = [{ id = 'a' }, { id = 'b' }, { id = 'c' }]
        test = [{ id = 't', positive = { a = 0.5, b = 0.48, c = 0.5 } }]";
    let scenario = Scenario::compile("alike", alike).unwrap();
    let case = Case::draw_patient(scenario, &PatientSelection::default(), Mode::Practice).unwrap();
    for answer in [[2.0, 7.0, 1.0], [5.0, 1.0, 4.0], [7.0, 2.0, 1.0]] {
        let session = play_commands(
            case.clone(),
            [Command::OrderTest(0), belief_command(answer)],
        );
        let sentence = Feedback::new(&session, &session.steps()[0]).describe_verdict();
        assert!(sentence.contains("next to nothing"), "{sentence}");
    }
    let sentence = describe_answer(CONSISTENCY, [3.0, 3.0, 4.0], [1.0, 6.0, 3.0]);
    assert!(sentence.starts_with("Right favourite"), "{sentence}");
}

#[test]
fn script_accepts_any_line_ending_and_unicode_spaces() {
    for line_ending in ["\n", "\r\n", "\r"] {
        let lines = ["# mine", "test needle\u{a0}biopsy", "belief 1:1:1", "oops"];
        let mut practice = PracticeController::new(create_log(neck_case(Mode::Practice)));
        let error = script::run_script(&mut practice, "s", &lines.join(line_ending)).unwrap_err();
        assert_eq!(error.line, 4, "{error}");
        assert!(script::parse_line("# mine\rtest age", &practice.get_view()).is_err());
    }
}

#[test]
fn thinking_time_excludes_pause_before_resume() {
    let mut log = create_log(neck_case(Mode::Practice));
    log.submit_command(0, Command::OrderTest(ANTIBODIES), timestamp_at(5))
        .unwrap();
    log.record_resumption(timestamp_at(9000)).unwrap();
    log.submit_command(0, belief_command([1.0; 3]), timestamp_at(9007))
        .unwrap();
    let step = &log.recording().first_session().steps()[0];
    assert_eq!(step.thinking_time().as_secs(), 12);
}

#[test]
fn fork_excludes_recorded_first_answers() {
    let mut log = create_log(neck_case(Mode::Practice));
    for test in [ANTIBODIES, BIOPSY] {
        log.submit_command(0, Command::OrderTest(test), timestamp_at(1))
            .unwrap();
        log.submit_command(0, belief_command([1.0; 3]), timestamp_at(2))
            .unwrap();
    }
    let fork_point = &log.recording().build_frames(0)[3].session;
    let metadata = LogMetadata::for_practice("bob", timestamp_at(9));
    let mut forked = LogWriter::fork(metadata, log.recording(), fork_point).unwrap();
    forked
        .submit_command(0, belief_command([1.0; 3]), timestamp_at(10))
        .unwrap();
    let session = forked.recording().first_session();
    assert_eq!(session.steps().len(), 2);
    assert!(matches!(session.first_answers(), [only] if only.assisted));
}

#[test]
fn an_unfinished_blind_session_cannot_be_taken_over() {
    let log = create_log(neck_case(Mode::Blind));
    let (metadata, recording) = (
        LogMetadata::for_practice("ann", timestamp_at(9)),
        log.recording(),
    );
    assert!(LogWriter::fork(metadata, recording, recording.first_session()).is_err());
}

#[test]
fn the_library_shares_a_scenario_and_frees_it_when_unused() {
    let (library, text) = (
        ScenarioCache::default(),
        neck_case(Mode::Practice).scenario.text.clone(),
    );
    let scenario = library.get_or_compile("neck", &text).unwrap();
    assert!(Arc::ptr_eq(
        &scenario,
        &library.get_or_compile("neck", &text).unwrap()
    ));
    let (embedded, compiled) = (
        EmbeddedScenario::encode(&scenario),
        Arc::downgrade(&scenario),
    );
    drop(scenario);
    assert_eq!(compiled.strong_count(), 0);

    let loaded = Arc::downgrade(&library.load_embedded(&embedded).unwrap());
    assert_eq!(loaded.strong_count(), 1);
    for version in 0..10 {
        let edited = Scenario::compile(&format!("neck-{version}"), &text).unwrap();
        library
            .load_embedded(&EmbeddedScenario::encode(&edited))
            .unwrap();
    }
    assert_eq!(loaded.strong_count(), 0);
}

fn any_command() -> impl Strategy<Value = Command> {
    let odds = prop_oneof![Just(0.0), 0.0..1.0];
    prop_oneof![
        6 => [0.01..1.0, 0.0..1.0, 0.0..1.0].prop_map(belief_command),
        2 => odds.prop_map(|odds| belief_command([0.0, 1.0, odds])),
        6 => (0..5usize).prop_map(Command::OrderTest),
        1 => (0..5usize).prop_map(Command::Preview),
        3 => Just(Command::Undo),
        1 => (2..9usize).prop_map(Command::Diagnose),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn whatever_is_played_reads_back_the_same(commands in prop::collection::vec(any_command(), 0..30)) {
        let directory = tempfile::TempDir::new().unwrap();
        let path = directory.path().join("log.jsonl");
        let mut log = create_log(neck_case(Mode::Practice));
        log.save(&path, OverwritePolicy::Keep).unwrap();
        for command in commands {
            let _ = log.submit_command(0, command, timestamp_at(1));
        }
        let read = Recording::read(&path, &ScenarioCache::default()).unwrap();
        let json = |session| serde_json::to_string(&SessionSummary::from_session(session)).unwrap();
        let played = log.recording().first_session();
        prop_assert!(read.mismatches.is_empty());
        prop_assert_eq!(json(read.first_session()), json(played));
        // Gains that outlived an undo would differ from fresh ones.
        prop_assert_eq!(&played.get_gains()[..], played.current_workup().compute_gains(played.current_belief()));
    }
}

#[test]
fn view_is_pending_until_planner_is_done_and_exam_hides_advice() {
    let scenario = Scenario::compile("e", include_str!("../../tests/fixtures/embolism.toml"));
    let draw_session = |mode| {
        let scenario = scenario.as_ref().unwrap().clone();
        let case = Case::draw_patient(scenario, &PatientSelection::default(), mode);
        play_commands(case.unwrap(), [Command::Act(0)])
    };
    let session = draw_session(Mode::Practice);
    let view = View::new(&session, ViewContext::default());
    assert!(view.build_debrief().unwrap().is_pending);
    while view.poll_planner() {
        std::thread::yield_now();
    }
    assert_eq!(view.build_debrief().unwrap().review.unwrap().moves.len(), 1);
    assert!(view.list_thresholds().is_some());

    let session = draw_session(Mode::Exam);
    let view = View::new(&session, ViewContext::default()).to_blocking();
    assert!(view.get_advice().is_none() && view.get_decision_map().is_none());
    assert!(view.build_debrief().is_none() && view.is_settled().is_none());
    assert_eq!(view.list_test_options()[0].harm, 0.1);
}
