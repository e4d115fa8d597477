//! Times marking and checking exams: `cargo bench --bench exams [-- CANDIDATES]`.
//!
//! Simulated candidates take ten cases of up to six tests. Each time is that of a whole
//! `dxpath exam grade` or `dxpath exam check` process.

mod support;

use std::path::Path;
use std::process::{Command as Process, Stdio};
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use dxpath::exam::{Appraisal, Exam, ExamEnvironment, ExamStore, SimulatedPatient, Strategy};
use dxpath::scenario::ScenarioCache;
use dxpath::session::{Command, LogMetadata, LogWriter};
use dxpath::storage::OverwritePolicy;
use jiff::Timestamp;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

const GRADED_CASE_COUNT: usize = 10;
const CHECKED_CASE_COUNT: usize = 50;
const TEST_COUNT: usize = 30;
const DIAGNOSIS_COUNT: usize = 3;
const RUN_COUNT: usize = 3;
/// Candidates repeat these attempts under their own ids, which bounds the time to simulate them.
const DISTINCT_ATTEMPT_COUNT: usize = 50;

/// The tests are so weak that most cases use all six and stay unsettled, which is the most work.
fn generate_scenario(is_measured: bool, has_actions: bool) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut text = support::generate_independent_scenario(DIAGNOSIS_COUNT, TEST_COUNT, |_| {
        let (mean, standard_deviation) = (rng.random_range(0.2..0.8), rng.random_range(0.3..0.5));
        if is_measured {
            (
                "normal",
                format!("{{ mean = {mean:.3}, sd = {standard_deviation:.3} }}"),
            )
        } else {
            ("positive", format!("{mean:.3}"))
        }
    });
    if has_actions {
        text = text.replace("[[test]]\n", "[[test]]\nharm = 0.3\n");
        for action in 0..DIAGNOSIS_COUNT {
            text += &format!("[[action]]\nid = 'a{action}'\n");
            for diagnosis in 0..DIAGNOSIS_COUNT {
                text += &format!(
                    "loss.d{diagnosis} = {}\n",
                    100 * u32::from(action != diagnosis)
                );
            }
        }
    }
    text
}

/// Writes the same attempt for each of `subjects`.
fn simulate_attempts(
    exam: &Exam,
    store: &ExamStore,
    seed: usize,
    subjects: impl Iterator<Item = usize>,
) {
    let (settings, cases) = exam
        .draw_attempt("benchmark", &seed.to_string(), 1, |_| false)
        .unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
    let paths: Vec<_> = cases
        .iter()
        .map(|case| {
            let mut patient = SimulatedPatient::new(case.clone(), exam.weights);
            let (tests, answers) = Strategy::MEDIUM_ERRORS.simulate_answers(&mut patient, &mut rng);
            let appraisal = Appraisal::compute(
                &patient.policy,
                &Arc::new(case.clone()),
                &tests,
                answers.action,
            );
            (tests, answers, appraisal)
        })
        .collect();
    for subject in subjects.map(|number| format!("s{number}")) {
        let (path, started) = (store.get_log_path(&subject, 1), Timestamp::now());
        let exam = serde_json::to_value(&settings).ok();
        let mut log = LogWriter::new(
            LogMetadata {
                subject,
                started,
                exam,
            },
            cases.clone(),
        );
        for (case_index, (tests, answers, appraisal)) in paths.iter().enumerate() {
            let steps = tests.iter().zip(&answers.beliefs);
            let steps = steps.flat_map(|(&test, belief)| {
                [
                    Command::OrderTest(test),
                    Command::StateBelief(belief.clone()),
                ]
            });
            let ending = (answers.action.map(Command::Act))
                .or(answers.declared_diagnosis.map(Command::Diagnose));
            for command in steps.chain(ending) {
                log.submit_command(case_index, command, started).unwrap();
            }
            if let Some(appraisal) = appraisal {
                log.record_exam_event(appraisal.to_event(case_index), started)
                    .unwrap();
            }
        }
        log.save(&path, OverwritePolicy::Keep).unwrap();
    }
}

/// Returns the median time of `dxpath exam` with `args`.
fn measure_seconds(directory: &Path, args: &str) -> f64 {
    let mut process = Process::new(env!("CARGO_BIN_EXE_dxpath"));
    process
        .arg("exam")
        .args(args.split(' '))
        .current_dir(directory);
    process.stdout(Stdio::null()).stderr(Stdio::null());
    let mut times: [f64; RUN_COUNT] = std::array::from_fn(|_| {
        let start_time = Instant::now();
        assert!(process.status().unwrap().success());
        start_time.elapsed().as_secs_f64()
    });
    times.sort_by(f64::total_cmp);
    times[RUN_COUNT / 2]
}

fn time_grading(candidate_count: usize, label: &str, scenario: &str) {
    let temp_directory = tempfile::tempdir().unwrap();
    let directory = temp_directory.path();
    let cases = "[[case]]\nscenario = 'scenario.toml'\nmax_tests = 6\n".repeat(GRADED_CASE_COUNT);
    fs::write(directory.join("scenario.toml"), scenario).unwrap();
    fs::write(directory.join("exam.toml"), cases).unwrap();
    fs::create_dir(directory.join("logs")).unwrap();
    let exam = Exam::open(&directory.join("exam.toml")).unwrap();
    let store = ExamStore::new(
        &directory.join("logs"),
        &exam.name,
        ExamEnvironment::Local,
        ScenarioCache::default(),
    );
    let simulate = |seed: usize| {
        simulate_attempts(
            &exam,
            &store,
            seed,
            (seed..candidate_count).step_by(DISTINCT_ATTEMPT_COUNT),
        )
    };
    // The first draw builds the shared pool, which a rayon job must not do.
    simulate(0);
    (1..DISTINCT_ATTEMPT_COUNT)
        .into_par_iter()
        .for_each(simulate);

    let [json, sheets] = ["--json", "--sheets sheets --force"]
        .map(|output| measure_seconds(directory, &format!("grade exam.toml --logs logs {output}")));
    println!(
        "grade {candidate_count} candidates, {GRADED_CASE_COUNT} cases, {TEST_COUNT} {label}: {json:.2} s; with sheets {sheets:.2} s"
    );
}

fn time_check(label: &str, build_case: impl Fn(usize) -> String) {
    let directory = tempfile::tempdir().unwrap();
    let cases = (0..CHECKED_CASE_COUNT).map(|index| format!("[[case]]\n{}\n", build_case(index)));
    fs::write(
        directory.path().join("exam.toml"),
        cases.collect::<String>(),
    )
    .unwrap();
    fs::write(
        directory.path().join("plain.toml"),
        generate_scenario(true, false),
    )
    .unwrap();
    let seconds = measure_seconds(directory.path(), "check exam.toml");
    println!("check {CHECKED_CASE_COUNT} different cases, {label}: {seconds:.2} s");
}

/// An argument that is not a number selects the rows whose label contains it.
fn main() {
    let (counts, filters): (Vec<String>, Vec<String>) = (env::args().skip(1))
        .filter(|word| !word.starts_with('-'))
        .partition(|word| word.parse::<usize>().is_ok());
    let candidate_count = counts.first().map_or(1000, |count| count.parse().unwrap());
    let is_selected = |label: &str| filters.iter().all(|filter| label.contains(filter));
    for (label, is_measured, has_actions) in [
        ("discrete tests", false, false),
        ("measured tests", true, false),
        ("tests with harms", false, true),
    ] {
        if is_selected(label) {
            time_grading(
                candidate_count,
                label,
                &generate_scenario(is_measured, has_actions),
            );
        }
    }
    let built_ins: Vec<&str> = dxpath::scenario::list_built_ins()
        .map(|(name, _)| name)
        .collect();
    for (label, names) in [
        ("every built-in", &built_ins[..]),
        ("goitre", &["goitre"]),
        ("no actions", &["plain.toml"]),
    ] {
        if is_selected(label) {
            time_check(label, |index| {
                format!(
                    "scenario = '{}'\nmax_tests = {}",
                    names[index % names.len()],
                    4 + index / names.len()
                )
            });
        }
    }
}
