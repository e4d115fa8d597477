//! How well one patient tells reasoning from shortcuts.

use super::patient::{SimulatedPatient, derive_rng};
use super::strategy::Strategy;
use crate::case::{Case, Workup};
use crate::exam::definition::Weights;
use crate::exam::marking::CaseAnswers;
use crate::exam::records::MarkingRules;
use crate::model;

/// One exact step is reasoning too, so its mark counts for this much.
const ONE_TEST_WEIGHT: f64 = 0.4;
/// Each point that small errors lose counts for this much.
const HONEST_LOSS_WEIGHT: f64 = 2.5;
const HONEST_REPEAT_COUNT: usize = 4;
/// The most informative tests that are tried alone, where that is cheap.
const MAX_SINGLE_TESTS: usize = 4;
const MAX_PREFIX_LENGTH: usize = 3;

/// Equal for patients whose ideal paths have the same length and end at the same posterior.
pub type Fingerprint = (usize, u64);

#[derive(Clone, Copy)]
pub struct Assessment {
    /// The action, or without actions the diagnosis, with which the ideal path ends.
    pub conclusion: usize,
    /// The best mark of a shortcut, or the weighted loss of small errors if that is greater.
    pub weakness: f64,
    pub fingerprint: Fingerprint,
}

impl Assessment {
    pub fn compute(case: Case, weights: Weights, is_costly: bool) -> Self {
        let (mut patient, mut rng) = (
            SimulatedPatient::new(case, weights),
            derive_rng(b"assessment", &[]),
        );
        let (tests, answers) = Strategy::IDEAL.simulate_answers(&mut patient, &mut rng);
        let conclusion = answers.get_conclusion().unwrap_or(0);
        let posterior = answers.beliefs.last().unwrap_or(patient.case().get_prior());
        let fingerprint = (tests.len(), (1e9 * posterior[0]) as u64);

        let mut simulate = |strategy: Strategy| strategy.simulate_mark(&mut patient, &mut rng);
        let honest_losses =
            (0..HONEST_REPEAT_COUNT).map(|_| 100.0 - simulate(Strategy::SMALL_BELIEF_ERRORS));
        let mut weakness =
            HONEST_LOSS_WEIGHT * honest_losses.sum::<f64>() / HONEST_REPEAT_COUNT as f64;
        weakness = weakness.max(ONE_TEST_WEIGHT * simulate(Strategy::ONE_TEST));
        for strategy in [
            Strategy::COPIES_LIKELIHOODS,
            Strategy::ALL_ON_MOST_LIKELY,
            Strategy::NEVER_MOVES,
            Strategy::NO_TESTS,
        ] {
            weakness = weakness.max(simulate(strategy));
        }

        // A short script that suits another conclusion must not suit this patient as well, or one
        // constant answer would fit more than its share of the mix.
        let mut sequences: Vec<Vec<usize>> = (1..tests.len().min(MAX_PREFIX_LENGTH + 1))
            .map(|length| tests[..length].to_vec())
            .collect();
        if !is_costly {
            let workup = Workup::new(patient.case().clone());
            let ranked =
                model::rank_tests(&patient.tracer.get_gains(&workup), workup.allowed_tests());
            sequences.extend(
                ranked
                    .into_iter()
                    .take(MAX_SINGLE_TESTS)
                    .map(|test| vec![test]),
            );
        }
        for trace in sequences
            .iter()
            .filter_map(|tests| patient.trace_tests(tests))
        {
            let mut answers = CaseAnswers {
                opening_belief: Some(trace.case.get_prior().clone()),
                beliefs: trace
                    .steps
                    .iter()
                    .map(|step| step.posterior.clone())
                    .collect(),
                ..CaseAnswers::default()
            };
            answers.finish_at(&trace.case, trace.final_posterior());
            if answers.get_conclusion() != Some(conclusion) {
                weakness = weakness.max(
                    MarkingRules::CURRENT
                        .score_answers(&trace, &answers, weights)
                        .mark,
                );
            }
        }
        Self {
            conclusion,
            weakness,
            fingerprint,
        }
    }
}
