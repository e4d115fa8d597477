use std::sync::Arc;

use super::*;
use crate::planner::Move;
use crate::scenario::Scenario;

const DISCHARGE: Move = Move::Act(0);
const TREAT: Move = Move::Act(1);

/// Acting at once loses 100p or 20 - 10p. `perfect` leaves 10p, so it loses 5 + 10p in all.
fn create_case(prior: f64) -> Case {
    let text = format!(
        "diagnosis = [{{ id = 'ill', prior = {prior} }}, {{ id = 'well', prior = {} }}]
        action = [
          {{ id = 'discharge', loss = {{ ill = 100, well = 0 }} }},
          {{ id = 'treat', loss = {{ ill = 10, well = 20 }} }},
        ]
        test = [
          {{ id = 'perfect', harm = 5, cost = 9, positive = {{ ill = 1, well = 0 }} }},
          {{ id = 'useless', harm = 0.01, positive = {{ ill = 0.5, well = 0.5 }} }},
          {{ id = 'risky', harm = 6, cost = 2, positive = {{ ill = 1, well = 0 }} }},
        ]
        patient = [{{ id = 'p', diagnosis = 'well' }}]",
        1.0 - prior
    );
    let selection = PatientSelection {
        patient_id: Some("p".to_owned()),
        site: None,
        seed: Some(1),
    };
    let scenario = Scenario::compile("s", &text).unwrap();
    Case::draw_patient(scenario, &selection, Mode::Practice).unwrap()
}

fn advise_at_start(case: Case) -> Advice {
    let policy = Policy::for_case(&case);
    policy.compute_advice(&Workup::new(Arc::new(case))).unwrap()
}

fn list_ideal_tests(case: Case) -> Vec<usize> {
    let path = compute_ideal_path(&Arc::new(case));
    path.iter().map(|step| step.test).collect()
}

#[test]
fn worth_separates_information_from_value() {
    let list_worths = |prior| {
        let advice = advise_at_start(create_case(prior));
        [0, 1, 2].map(|test| advice.get_worth(test).unwrap())
    };
    assert_eq!(
        list_worths(0.1),
        [Worth::Best, Worth::Futile, Worth::Inferior]
    );
    assert_eq!(
        list_worths(0.02),
        [Worth::TooHarmful, Worth::Futile, Worth::TooHarmful]
    );
}

#[test]
fn review_grades_regret_against_avoidable_loss() {
    // V is 6, of which 5 is avoidable.
    let advice = advise_at_start(create_case(0.1));
    for (choice, regret, grade, error) in [
        (Move::Test(0), 0.0, Grade::Best, None),
        (Move::Test(1), 0.01, Grade::Reasonable, None),
        (DISCHARGE, 4.0, Grade::Mistake, Some(MoveError::EarlyStop)),
        // Stopping accounts for 4 of the 13.
        (TREAT, 13.0, Grade::Blunder, Some(MoveError::WrongAction)),
    ] {
        let review = advice.review_move(choice).unwrap();
        assert!((review.regret - regret).abs() < 1e-9, "{review:?}");
        assert_eq!((review.grade, review.error), (grade, error));
    }
    let advice = advise_at_start(create_case(0.02));
    let errors = [Move::Test(0), TREAT].map(|choice| advice.review_move(choice).unwrap().error);
    assert_eq!(
        errors,
        [Some(MoveError::NeedlessTest), Some(MoveError::WrongAction)]
    );
}

#[test]
fn ideal_path_skips_futile_test_and_stops_outside_thresholds() {
    // The test and treatment thresholds are 1/18 and 3/4.
    let paths = [0.05, 0.06, 0.74, 0.76].map(|prior| list_ideal_tests(create_case(prior)));
    assert_eq!(paths, [vec![], vec![0], vec![0], vec![]]);
}

#[test]
fn ideal_path_obeys_limits() {
    let list_tests_under = |restrict: fn(&mut Rules)| {
        let mut case = create_case(0.1);
        restrict(&mut case.rules);
        list_ideal_tests(case)
    };
    assert_eq!(list_tests_under(|rules| rules.budget = Some(5.0)), [2]);
    assert!(list_tests_under(|rules| rules.max_tests = Some(0)).is_empty());
    assert_eq!(
        list_tests_under(|rules| rules.order = Some(vec![1, 2, 0])),
        [1, 2, 0]
    );
}

#[test]
fn information_gain_policy_ignores_actions_and_harms() {
    let case = Arc::new(create_case(0.8));
    assert!(compute_ideal_path(&case).is_empty());
    assert_eq!(Policy::InformationGain.compute_path(&case).len(), 1);
}

#[test]
fn planner_chooses_at_given_belief() {
    let case = Arc::new(create_case(0.1));
    let (policy, workup) = (Policy::for_case(&case), Workup::new(case.clone()));
    assert!(!policy.should_stop(&workup, case.get_prior()));
    assert!(policy.should_stop(&workup, create_case(0.9).get_prior()));
}

#[test]
fn set_order_excuses_its_tests_and_must_be_completed() {
    // At this prior no test is worth its harm.
    let mut case = create_case(0.02);
    case.rules.order = Some(vec![1, 2]);
    let (policy, case) = (Policy::for_case(&case), Arc::new(case));
    let review_moves = |moves: &[Move]| policy.review_moves(&case, moves).unwrap();

    let complete = review_moves(&[Move::Test(1), Move::Test(2), DISCHARGE]);
    let grades = Vec::from_iter(complete.moves.iter().map(|entry| entry.grade));
    assert_eq!(grades, [Grade::Prescribed, Grade::Prescribed, Grade::Best]);
    assert_eq!(complete.sum_regrets(), 0.0);
    assert_eq!(complete.find_costliest_move(), None);

    let stop = &review_moves(&[Move::Test(1), DISCHARGE]).moves[1];
    assert_eq!(stop.grade, Grade::Incomplete);
    assert_eq!(stop.error, Some(MoveError::IncompleteOrder));
    assert_eq!(stop.advice.list_recommended_moves(), [Move::Test(2)]);
}
