use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::progress::SilentProgress;

const PASS_MARK: f64 = 50.0;

fn run_simulation(fixture: &ExamFixture, patient_count: Option<usize>) -> Simulation {
    let options = SimulationOptions {
        patient_count,
        ..SimulationOptions::default()
    };
    Simulation::run(&fixture.load_exam().unwrap(), &options, &SilentProgress).unwrap()
}

fn build_exam(scenario: &str, case_count: usize) -> String {
    format!(
        "pass_mark = {PASS_MARK}\n{}",
        format!("[[case]]\nscenario = '{scenario}'\n").repeat(case_count)
    )
}

/// Returns the targets that an exam of six drawn cases misses, and prints its figures.
fn list_missed_targets(name: &str, simulation: &Simulation) -> Vec<String> {
    let means: Vec<f64> = simulation
        .results
        .iter()
        .map(|result| result.mean)
        .collect();
    let pass_percentages = [Candidate::BlindScript, Candidate::VariedGuesses].map(|candidate| {
        100.0
            * simulation
                .get_result(candidate)
                .compute_pass_probability(PASS_MARK)
    });
    println!("{name:24} {means:3.0?} {pass_percentages:.1?}");
    let get_mean = |strategy: Strategy| simulation.get_result(strategy).mean;
    let targets = [
        (
            "exact candidate",
            simulation
                .get_result(Strategy::IDEAL)
                .compute_pass_probability(97.0)
                == 1.0,
        ),
        ("small errors", get_mean(Strategy::SMALL_ERRORS) >= 80.0),
        ("copying", get_mean(Strategy::COPIES_LIKELIHOODS) < 50.0),
        ("refused", simulation.check_pass_mark(PASS_MARK).is_ok()),
    ];
    let missed = targets.into_iter().filter(|(_, is_met)| !is_met);
    missed
        .map(|(target, _)| format!("{name}: {target}"))
        .collect()
}

fn generate_scenario(seed: u64) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (diagnosis_count, has_actions) = (rng.random_range(2..=5), seed.is_multiple_of(2));
    let mut text = String::new();
    for diagnosis in 0..diagnosis_count {
        text += &format!("[[diagnosis]]\nid = 'd{diagnosis}'\nprior = PRIOR{diagnosis}\n");
    }
    let weights: Vec<f64> = (0..diagnosis_count)
        .map(|_| rng.random_range(0.0..2.5_f64).exp())
        .collect();
    for (diagnosis, weight) in weights.iter().enumerate() {
        text = text.replace(
            &format!("PRIOR{diagnosis}"),
            &(weight / weights.iter().sum::<f64>()).to_string(),
        );
    }
    for test in 0..rng.random_range(5..=12) {
        text += &format!("[[test]]\nid = 't{test}'\n");
        if has_actions {
            text += &format!("harm = {}\n", rng.random_range(-3.0..1.0_f64).exp());
        }
        for diagnosis in 0..diagnosis_count {
            text += &format!("positive.d{diagnosis} = {}\n", rng.random_range(0.03..0.97));
        }
    }
    for action in (0..diagnosis_count).filter(|_| has_actions) {
        text += &format!("[[action]]\nid = 'a{action}'\n");
        for diagnosis in 0..diagnosis_count {
            let loss = if action == diagnosis {
                rng.random_range(0..10)
            } else {
                rng.random_range(20..100)
            };
            text += &format!("loss.d{diagnosis} = {loss}\n");
        }
    }
    text
}

/// `DXPATH_SEED` chooses the random scenarios, and `DXPATH_SHARED` adds the shared ones.
#[test]
#[ignore = "takes minutes without --release"]
fn marks_meet_targets_on_built_in_shared_and_random_scenarios() {
    let built_ins =
        crate::scenario::list_built_ins().map(|(name, text)| (name.to_owned(), text.to_owned()));
    let shared = std::env::var("DXPATH_SHARED")
        .into_iter()
        .filter(|directory| std::path::Path::new(directory).is_dir())
        .flat_map(|directory| {
            [
                "cases/exams/embolism.toml",
                "cases/exams/one-strong-test.toml",
                "reference/goitre-decision.toml",
            ]
            .map(|path| {
                (
                    path.to_owned(),
                    fs::read_to_string(format!("{directory}/{path}")).unwrap(),
                )
            })
        });
    let first_seed: u64 = std::env::var("DXPATH_SEED").map_or(1000, |seed| seed.parse().unwrap());
    let random = (first_seed..first_seed + 40)
        .map(|seed| (format!("random {seed}"), generate_scenario(seed)));
    let mut missed = Vec::new();
    for (name, text) in built_ins.chain(shared).chain(random) {
        let fixture = ExamFixture::new(&build_exam("scenario.toml", 6));
        fixture.write_file("scenario.toml", &text);
        let simulation = run_simulation(&fixture, None);
        let targets = list_missed_targets(&name, &simulation);
        // Refusing an exam that can be passed blind is correct, unless its scenario is built in.
        if !name.starts_with("random") || simulation.check_pass_mark(PASS_MARK).is_ok() {
            missed.extend(targets);
        }
    }
    // docs/marks.md states this exception.
    assert_eq!(missed, ["dysuria: small errors"]);
}

#[test]
fn marks_meet_targets_on_small_scenarios() {
    for scenario in ["embolism.toml", "tutorial", "neck.toml"] {
        let simulation = run_simulation(&ExamFixture::new(&build_exam(scenario, 6)), Some(60));
        assert_eq!(list_missed_targets(scenario, &simulation), [""; 0]);
    }
}

#[test]
fn short_exam_is_refused_until_pass_mark_or_length_is_raised() {
    let short = run_simulation(&ExamFixture::new(&build_exam("embolism.toml", 1)), Some(60));
    let error = short.check_pass_mark(PASS_MARK).unwrap_err();
    assert!(error.probability > 0.25, "{error}");
    assert!(
        error
            .safe_pass_mark
            .is_none_or(|mark| mark > 90.0 && short.check_pass_mark(mark).is_ok())
    );
}

#[test]
fn predicted_case_count_reaches_target_reliability() {
    let predict = |count| {
        run_simulation(&ExamFixture::new(&build_exam("tutorial", count)), Some(240))
            .predict_reliability()
    };
    let short = predict(2);
    let long = predict(short.required_case_count.unwrap());
    assert!(short.coefficient < 0.6 && long.standard_error < short.standard_error);
    assert!(
        (long.coefficient - TARGET_RELIABILITY).abs() < 0.06,
        "{}",
        long.coefficient
    );
}

#[test]
fn ideal_strategy_scores_100_under_any_limits() {
    let mut exam = "show = []\nweights = { choice = 1, inference = 7, decision = 3 }\n".to_owned();
    for (scenario, test) in [("neck.toml", "age"), ("embolism.toml", "angiogram")] {
        for limit in [
            "budget = 2",
            "max_tests = 1",
            &format!("tests = ['{test}']"),
        ] {
            exam += &format!("[[case]]\nscenario = '{scenario}'\n{limit}\n");
        }
    }
    let simulation = run_simulation(&ExamFixture::new(&exam), Some(8));
    assert_eq!(
        simulation.get_result(Strategy::IDEAL).case_means,
        [100.0; 6]
    );
}

#[test]
fn case_with_uninformative_test_is_weak() {
    let fixture = ExamFixture::new(&format!(
        "[[case]]\nscenario = 'neck.toml'{CASE}tests = ['coin']"
    ));
    let coin =
        "[[test]]\nid = 'coin'\npositive = { simple = 0.5, hashimoto = 0.52, carcinoma = 0.5 }";
    fixture.write_file("neck.toml", &format!("{NECK_SCENARIO}{PATIENTS}{coin}"));
    let simulation = run_simulation(&fixture, Some(30));
    assert_eq!(
        [0, 1].map(|case| simulation.find_weakness(case).is_some()),
        [false, true]
    );
}
