use super::*;
use crate::belief::Belief;

/// OpenMarkov's `decide-test` network, with utilities as losses from 10.
const DECIDE_TEST: &str = "diagnosis = [{ id = 'ill', prior = 0.14 }, { id = 'well', prior = 0.86 }]
action = [{ id = 'wait', loss = { ill = 6, well = 0 } }, { id = 'treat', loss = { ill = 2.75, well = 1.75 } }]
test = [{ id = 'test', harm = 0.2, target = 'ill', sensitivity = 0.91, specificity = 0.97 }]";

fn list_intervals(planner: &Planner, results: &[(usize, Outcome)]) -> Vec<Interval> {
    let map = planner.build_map(results).unwrap();
    assert!(map.is_exact);
    map.list_intervals(&[0.0, 1.0], &[1.0, 0.0])
}

#[test]
fn single_test_matches_pauker_kassirer_and_openmarkov() {
    let scenario = Scenario::compile("decide", DECIDE_TEST).unwrap();
    let planner = get_planner(&scenario, &Limits::default());
    assert_close(10.0 - planner.evaluate(&[]).unwrap().value, 9.3289, 1e-12);
    let (benefit, risk, harm, sensitivity, specificity) = (3.25, 1.75, 0.2, 0.91, 0.97);
    let intervals = list_intervals(&planner, &[]);
    assert_eq!(
        Vec::from_iter(intervals.iter().map(|interval| interval.action)),
        [Some(0), None, Some(1)]
    );
    let false_positive_risk = (1.0 - specificity) * risk;
    assert_close(
        intervals[1].start,
        (false_positive_risk + harm) / (false_positive_risk + sensitivity * benefit),
        1e-9,
    );
    assert_close(
        intervals[1].end,
        (specificity * risk - harm) / (specificity * risk + (1.0 - sensitivity) * benefit),
        1e-9,
    );
    assert_close(
        list_intervals(&planner, &[(0, Outcome::Level(0))])[0].end,
        risk / (risk + benefit),
        1e-12,
    );
}

#[test]
fn best_move_changes_at_each_threshold_of_dependent_tests() {
    for seed in 0..4 {
        let shape = Shape {
            diagnosis_count: 2,
            test_count: 6,
            has_links: true,
            ..Shape::default()
        };
        let order = (seed == 3).then(|| vec![2, 0, 1]);
        let planner = get_planner(
            &generate_scenario(shape, seed),
            &Limits {
                order,
                ..Limits::default()
            },
        );
        let intervals = list_intervals(&planner, &[]);
        assert_eq!(intervals.len(), 3);
        for Interval { start, end, action } in intervals {
            for probability in [start + 1e-6, end - 1e-6] {
                let belief = Belief::from_weights(vec![probability, 1.0 - probability]).unwrap();
                match planner.evaluate_at(&[], &belief).unwrap().get_best_move() {
                    Move::Act(best) => assert_eq!(action, Some(best)),
                    Move::Test(_) => assert_eq!(action, None),
                }
            }
        }
    }
}

#[test]
fn triangle_map_has_small_regret_between_grid_points() {
    // The first is solved exhaustively at each grid point, and the second is point-based.
    for test_count in [5, 10] {
        let shape = Shape {
            diagnosis_count: 3,
            test_count,
            ..Shape::default()
        };
        let planner = get_planner(&generate_scenario(shape, 5), &Limits::default());
        let map = planner.build_map(&[]).unwrap();
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        for _ in 0..12 {
            let belief =
                Belief::from_weights(Vec::from_iter((0..3).map(|_| rng.random::<f64>().powi(3))))
                    .unwrap();
            let evaluation = planner.evaluate_at(&[], &belief).unwrap();
            let regret = evaluation
                .find_move(map.find_best_move(&belief))
                .unwrap()
                .regret;
            assert!(
                regret <= 0.02 * evaluation.value,
                "regret {regret} at {belief:?}"
            );
        }
    }
}

#[test]
fn dominated_moves_are_listed_only_past_their_break_even() {
    let list_moves = |from: &str, to: &str| {
        let scenario = Scenario::compile("decide", &DECIDE_TEST.replace(from, to)).unwrap();
        scenario
            .get_decision_model()
            .unwrap()
            .list_dominated_moves()
    };
    // At the treatment threshold of 0.35 the test saves 0.35 * 3.25 * (0.91 + 0.97 - 1) = 1.001.
    assert_eq!(list_moves("harm = 0.2", "harm = 1"), []);
    assert_eq!(list_moves("harm = 0.2", "harm = 1.002"), [Move::Test(0)]);
    // An even mixture of the two actions loses 4.375 and 0.875.
    let add_action =
        |loss| format!("action = [{{ id = 'half', loss = {{ ill = {loss}, well = 0.875 }} }}, ");
    assert_eq!(list_moves("action = [", &add_action(4.37)), []);
    assert_eq!(list_moves("action = [", &add_action(4.38)), [Move::Act(0)]);
}
