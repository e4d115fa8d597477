//! Every reference candidate's marks on a sample of one case's patients.

use rayon::prelude::*;

use super::blind::{BlindScript, BlindScripts, search_blind_scripts};
use super::patient::{SimulatedPatient, derive_rng};
use super::pool::PatientPool;
use super::strategy::Strategy;
use crate::exam::definition::Exam;
use crate::progress::Progress;
use crate::scenario::PatientError;

/// The sequences of tests that the search for a blind script tries.
const MAX_SEQUENCE_COUNT: usize = 24;
const MAX_COSTLY_SEQUENCE_COUNT: usize = 6;
/// These visit states that no other candidate does, so in a costly case they meet only one in
/// [`SLOW_STRATEGY_STRIDE`] patients.
const SLOW_STRATEGIES: [Strategy; 2] = [Strategy::EVERY_TEST, Strategy::RANDOM];
const SLOW_STRATEGY_STRIDE: usize = 5;

/// The marks, less deductions, on one patient.
pub struct PatientMarks {
    pub stratum: usize,
    /// By strategy, and then those of the cautious and the bold script.
    pub marks: Vec<f64>,
    /// Of the script for each stratum; empty if the case has no strata.
    pub specialist_marks: Vec<f64>,
}

pub struct CaseTrial {
    pub patients: Vec<PatientMarks>,
    pub scripts: BlindScripts,
}

impl CaseTrial {
    pub fn run(
        exam: &Exam,
        pool: &PatientPool,
        case_index: usize,
        strategies: &[Strategy],
        patient_count: usize,
        progress: &dyn Progress,
    ) -> Result<Self, PatientError> {
        let stratum_count = pool.get_strata(case_index).len();
        // The patients of one run avoid repeats, as those of one attempt do.
        let draw_run = |indices: &[usize], is_training: bool| {
            let mut fingerprints = Vec::new();
            let draw = |&index: &usize| {
                let stratum = (index + case_index) % stratum_count.max(1);
                let mut rng = derive_rng(b"trial", &[case_index, index, is_training.into()]);
                // A blind script cannot know a listed patient, so it is trained on drawn ones.
                let case = if is_training || exam.is_balanced(case_index) {
                    pool.draw_patient(exam, case_index, stratum, &mut fingerprints, &mut rng)
                } else {
                    exam.draw_fixed_patient(case_index, &mut rng)
                };
                Ok((stratum, SimulatedPatient::new(case?, exam.weights)))
            };
            indices
                .iter()
                .map(draw)
                .collect::<Result<Vec<_>, PatientError>>()
        };
        let run_length = pool.count_group_cases(case_index);
        let draw_sample = |count: usize, is_training: bool| {
            let indices: Vec<usize> = (0..count).collect();
            let runs = indices
                .par_chunks(run_length)
                .map(|run| draw_run(run, is_training));
            Ok::<Vec<_>, PatientError>(
                runs.collect::<Result<Vec<_>, _>>()?
                    .into_iter()
                    .flatten()
                    .collect(),
            )
        };

        let is_costly = exam.cases[case_index].is_costly();
        let is_skipped = |strategy: &Strategy, index: usize| {
            is_costly
                && !index.is_multiple_of(SLOW_STRATEGY_STRIDE)
                && SLOW_STRATEGIES.contains(strategy)
        };
        let max_sequence_count = if is_costly {
            MAX_COSTLY_SEQUENCE_COUNT
        } else {
            MAX_SEQUENCE_COUNT
        };
        let mut training = draw_sample(patient_count.div_ceil(3), true)?;
        let mut scripts = search_blind_scripts(&mut training, stratum_count, max_sequence_count);
        if !exam.is_balanced(case_index) {
            // Choosing between scripts by their marks on a fixed patient would not be blind.
            scripts.bold = scripts.cautious.clone();
        }
        let mark_patient = |(index, (stratum, mut patient)): (usize, (usize, SimulatedPatient))| {
            // Common random numbers keep the honest candidates in the order of their errors.
            let create_rng = || derive_rng(b"answers", &[case_index, index]);
            let mut marks: Vec<f64> = strategies
                .iter()
                .map(|strategy| {
                    if is_skipped(strategy, index) {
                        0.0
                    } else {
                        strategy.simulate_mark(&mut patient, &mut create_rng())
                    }
                })
                .collect();
            let mut mark_script =
                |script: &BlindScript| patient.compute_net_mark(&script.tests, &script.answers);
            marks.extend([&scripts.cautious, &scripts.bold].map(&mut mark_script));
            let specialist_marks = scripts.specialists.iter().map(mark_script).collect();
            progress.advance(1);
            PatientMarks {
                stratum,
                marks,
                specialist_marks,
            }
        };
        let mut patients: Vec<PatientMarks> = draw_sample(patient_count, false)?
            .into_par_iter()
            .enumerate()
            .map(mark_patient)
            .collect();
        for index in 1..patients.len() {
            for column in
                (0..strategies.len()).filter(|&column| is_skipped(&strategies[column], index))
            {
                patients[index].marks[column] = patients[index - 1].marks[column];
            }
        }
        Ok(Self { patients, scripts })
    }
}
