//! Simulated attempts at a whole exam, before anyone sits it.

use rand::seq::IndexedRandom;
use rayon::prelude::*;
use statrs::statistics::Statistics as _;

use super::case_trial::CaseTrial;
use super::patient::derive_rng;
use super::pool::PatientPool;
use super::prediction::{Candidate, Simulation, StrategyResult};
use super::strategy::Strategy;
use crate::exam::definition::{CaseDefinition, Exam};
use crate::exam::error::ExamError;
use crate::progress::Progress;

/// Whole attempts are assembled from the simulated patients, as real ones are from the pool.
const ATTEMPT_COUNT: usize = 2000;
const MAX_PATIENT_COUNT: usize = 240;
/// The sum over the distinct cases of their patients times their tests, and the least for a case.
const CHEAP_WORK: usize = 24_000;
const MIN_CHEAP_PATIENT_COUNT: usize = 6;
/// Likewise in patients, for costly cases.
const COSTLY_WORK: usize = 96;
const MIN_COSTLY_PATIENT_COUNT: usize = 2;
const MAX_COSTLY_PATIENT_COUNT: usize = 48;
/// With fewer patients in each stratum, attempts ignore the strata.
const MIN_STRATUM_SIZE: usize = 3;

pub struct SimulationOptions {
    /// For each case; `None` to scale it so that the work is bounded.
    pub patient_count: Option<usize>,
    /// The size of the borderline candidate's errors.
    pub borderline_error: f64,
}

impl Default for SimulationOptions {
    fn default() -> Self {
        Self {
            patient_count: None,
            borderline_error: Strategy::MEDIUM_ERROR,
        }
    }
}

impl Simulation {
    /// The same exam and options always give the same figures. `progress` counts patients.
    pub fn run(
        exam: &Exam,
        options: &SimulationOptions,
        progress: &dyn Progress,
    ) -> Result<Self, ExamError> {
        let mut strategies = Strategy::ALL.to_vec();
        let is_borderline = |strategy: &Strategy| {
            *strategy == Strategy::with_noise(strategy.name, options.borderline_error)
        };
        let borderline_index = strategies
            .iter()
            .position(is_borderline)
            .unwrap_or_else(|| {
                strategies.push(Strategy::with_noise(
                    "Honest, borderline",
                    options.borderline_error,
                ));
                strategies.len() - 1
            });
        let case_count = exam.cases.len();
        let distinct: Vec<usize> = (0..case_count)
            .filter(|&index| exam.find_first_equivalent(index) == index)
            .collect();
        let count_patients = |case_index: usize| {
            options
                .patient_count
                .unwrap_or_else(|| choose_patient_count(&exam.cases[case_index], distinct.len()))
        };
        progress.increase_total(
            distinct
                .iter()
                .map(|&index| count_patients(index) as u64)
                .sum(),
        );
        let pool = PatientPool::new(exam, [0; 32]);
        let run_trial = |&case_index: &usize| {
            CaseTrial::run(
                exam,
                &pool,
                case_index,
                &strategies,
                count_patients(case_index),
                progress,
            )
            .map_err(|cause| ExamError::from_case(case_index, cause))
        };
        let trials: Result<Vec<CaseTrial>, _> = distinct.par_iter().map(run_trial).collect();
        progress.finish();
        let trials = trials?;
        let get_trial = |index| {
            &trials[distinct.partition_point(|&other| other < exam.find_first_equivalent(index))]
        };
        let trials: Vec<&CaseTrial> = (0..case_count).map(get_trial).collect();

        let mut columns = assemble_attempts(exam, &pool, &trials).into_iter();
        let mut results: Vec<StrategyResult> = strategies
            .iter()
            .zip(columns.by_ref())
            .map(|(&strategy, column)| column.into_result(Candidate::Reference(strategy)))
            .collect();
        let candidates = [
            Candidate::BlindScript,
            Candidate::BlindScript,
            Candidate::VariedGuesses,
        ];
        results.extend(
            columns
                .zip(candidates)
                .map(|(column, candidate)| column.into_result(candidate)),
        );
        let [cautious, bold] = [0, 1].map(|offset| {
            let result = &results[strategies.len() + offset];
            (
                exam.pass_mark
                    .map(|pass_mark| result.compute_pass_probability(pass_mark)),
                result.mean,
            )
        });
        let is_bold = bold > cautious;
        results.remove(strategies.len() + usize::from(!is_bold));
        let get_script = |trial: &&CaseTrial| {
            if is_bold {
                trial.scripts.bold.clone()
            } else {
                trial.scripts.cautious.clone()
            }
        };
        Ok(Self {
            results,
            borderline_index,
            blind_scripts: trials.iter().map(get_script).collect(),
            patient_counts: trials.iter().map(|trial| trial.patients.len()).collect(),
        })
    }
}

fn choose_patient_count(case: &CaseDefinition, distinct_count: usize) -> usize {
    let count = if case.is_costly() {
        (COSTLY_WORK / distinct_count).clamp(MIN_COSTLY_PATIENT_COUNT, MAX_COSTLY_PATIENT_COUNT)
    } else {
        (CHEAP_WORK / (distinct_count * case.scenario.tests.len().max(1)))
            .max(MIN_CHEAP_PATIENT_COUNT)
    };
    count.min(MAX_PATIENT_COUNT)
}

/// One candidate's marks over the assembled attempts.
#[derive(Clone)]
struct MarkColumn {
    attempt_marks: Vec<f64>,
    case_sums: Vec<f64>,
}

impl MarkColumn {
    fn into_result(mut self, candidate: Candidate) -> StrategyResult {
        self.attempt_marks
            .iter_mut()
            .for_each(|mark| *mark = mark.clamp(0.0, 100.0));
        self.attempt_marks.sort_by(f64::total_cmp);
        StrategyResult {
            candidate,
            mean: self.attempt_marks.iter().mean(),
            standard_deviation: self.attempt_marks.iter().std_dev(),
            case_means: self
                .case_sums
                .iter()
                .map(|sum| sum / ATTEMPT_COUNT as f64)
                .collect(),
            sorted_marks: self.attempt_marks,
        }
    }
}

/// Returns a column for each entry of [`PatientMarks::marks`], and a last one for a candidate who
/// guesses which stratum each case is from.
fn assemble_attempts(exam: &Exam, pool: &PatientPool, trials: &[&CaseTrial]) -> Vec<MarkColumn> {
    let case_count = trials.len();
    let total_weight: f64 = exam.cases.iter().map(|case| case.weight).sum();
    let group_by_stratum = |(case_index, trial): (usize, &&CaseTrial)| {
        let stratum_count = pool.get_strata(case_index).len().max(1);
        let is_stratified = trial.patients.len() >= MIN_STRATUM_SIZE * stratum_count;
        let list_members = |stratum| {
            (0..trial.patients.len())
                .filter(|&index| !is_stratified || trial.patients[index].stratum == stratum)
                .collect()
        };
        (0..stratum_count).map(list_members).collect()
    };
    let members: Vec<Vec<Vec<usize>>> = trials.iter().enumerate().map(group_by_stratum).collect();
    let empty_column = MarkColumn {
        attempt_marks: vec![0.0; ATTEMPT_COUNT],
        case_sums: vec![0.0; case_count],
    };
    let mut columns = vec![empty_column; trials[0].patients[0].marks.len() + 1];
    let mut rng = derive_rng(b"attempts", &[]);
    for attempt in 0..ATTEMPT_COUNT {
        let [strata, guesses] = [(); 2].map(|()| pool.assign_strata(case_count, &mut rng));
        for (case_index, trial) in trials.iter().enumerate() {
            let patient = &trial.patients[*members[case_index][strata[case_index]]
                .choose(&mut rng)
                .unwrap_or(&0)];
            let guess = patient
                .specialist_marks
                .get(guesses[case_index])
                .or(patient.marks.last());
            for (column, mark) in columns.iter_mut().zip(patient.marks.iter().chain(guess)) {
                column.attempt_marks[attempt] +=
                    mark * (exam.cases[case_index].weight / total_weight);
                column.case_sums[case_index] += mark;
            }
        }
    }
    columns
}
