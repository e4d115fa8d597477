//! The search for the best script that reads no result.

use indexmap::IndexMap;

use super::patient::{SimulatedPatient, derive_rng};
use super::strategy::Strategy;
use crate::belief::Belief;
use crate::case::{Case, Workup};
use crate::exam::marking::{CaseAnswers, Trace};
use crate::exam::records::MarkingRules;

/// The patients whose own posteriors are tried as the beliefs of each sequence of tests.
const MAX_SEED_PATIENTS: usize = 6;
/// How often each script moves its beliefs to the centre of the patients on whom it scores.
const REFINEMENT_COUNT: usize = 2;

/// Fixed tests, beliefs and ending.
#[derive(Clone, Default)]
pub struct BlindScript {
    pub tests: Vec<usize>,
    pub answers: CaseAnswers,
}

/// The best scripts for one case, by what they aim at.
pub struct BlindScripts {
    /// The highest mean mark after deductions.
    pub cautious: BlindScript,
    /// The highest mean mark before deductions.
    pub bold: BlindScript,
    /// By stratum: the highest mean mark on its patients.
    pub specialists: Vec<BlindScript>,
}

/// `patients` is the training set, which is not empty, each with its stratum. At most `max_sequence_count` sequences
/// of tests are tried.
pub(crate) fn search_blind_scripts(
    patients: &mut [(usize, SimulatedPatient)],
    stratum_count: usize,
    max_sequence_count: usize,
) -> BlindScripts {
    // The objectives are the cautious one, the bold one, and then one for each stratum.
    let mut best = vec![(f64::NEG_INFINITY, BlindScript::default()); 2 + stratum_count];
    let first = &patients[0].1;
    let (case, weights) = (first.case().clone(), first.weights);
    for tests in list_sequences(patients, max_sequence_count) {
        let trace = |(stratum, patient): &mut (usize, SimulatedPatient)| {
            Some((*stratum, patient.trace_tests(&tests)?))
        };
        let traces: Vec<(usize, Trace)> = patients.iter_mut().filter_map(trace).collect();
        let seeds = (0..traces.len().min(MAX_SEED_PATIENTS)).map(|seed| {
            (0..traces.len())
                .map(|index| f64::from(index == seed))
                .collect()
        });
        let centres = (0..stratum_count).map(|stratum| {
            traces
                .iter()
                .map(|entry| f64::from(entry.0 == stratum))
                .collect()
        });
        let starts: Vec<Vec<f64>> = seeds
            .chain(centres)
            .chain([vec![1.0; traces.len()]])
            .collect();
        for mut shares in starts {
            for _ in 0..=REFINEMENT_COUNT {
                let Some(answers) = average_answers(&case, &traces, &shares) else {
                    break;
                };
                let mut totals = vec![0.0; best.len()];
                for ((stratum, trace), share) in traces.iter().zip(&mut shares) {
                    let scores = MarkingRules::CURRENT.score_answers(trace, &answers, weights);
                    totals[0] += scores.compute_net_mark();
                    totals[1] += scores.mark;
                    totals
                        .get_mut(2 + stratum)
                        .into_iter()
                        .for_each(|total| *total += scores.mark);
                    *share = scores.mark.powi(2);
                }
                for (entry, total) in best
                    .iter_mut()
                    .zip(totals)
                    .filter(|(entry, total)| *total > entry.0)
                {
                    *entry = (
                        total,
                        BlindScript {
                            tests: tests.clone(),
                            answers: answers.clone(),
                        },
                    );
                }
            }
        }
    }
    let mut scripts = best.into_iter().map(|(_, script)| script);
    BlindScripts {
        cautious: scripts.next().unwrap_or_default(),
        bold: scripts.next().unwrap_or_default(),
        specialists: scripts.collect(),
    }
}

/// Returns the answers nearest to the posteriors of `traces`, each weighted by its share, or `None`
/// if all shares are zero.
fn average_answers(case: &Case, traces: &[(usize, Trace)], shares: &[f64]) -> Option<CaseAnswers> {
    let average = |step_count: usize| {
        let mut roots = vec![0.0; case.get_prior().len()];
        for ((_, trace), share) in traces.iter().zip(shares).filter(|(_, share)| **share > 0.0) {
            let posterior = trace.steps[..step_count]
                .last()
                .map_or(trace.case.get_prior(), |step| &step.posterior);
            roots
                .iter_mut()
                .zip(posterior.iter())
                .for_each(|(root, p)| *root += share * p.sqrt());
        }
        Belief::from_weights(roots.iter().map(|root| root * root).collect()).ok()
    };
    let (opening, step_count) = (average(0)?, traces.first()?.1.steps.len());
    let mut answers = CaseAnswers {
        beliefs: (1..=step_count).map(average).collect::<Option<_>>()?,
        ..CaseAnswers::default()
    };
    answers.finish_at(case, &average(step_count)?);
    answers.opening_belief = (!case.rules.visibility.prior).then_some(opening);
    Some(answers)
}

/// Returns the sequences that promise most: no test, the most informative tests alone and in
/// pairs, and the commonest prefixes of the ideal paths.
fn list_sequences(patients: &mut [(usize, SimulatedPatient)], max_count: usize) -> Vec<Vec<usize>> {
    let first = &mut patients[0].1;
    if let Some(order) = &first.case().rules.order {
        return vec![order.clone()];
    }
    let workup = Workup::new(first.case().clone());
    let gains = first.tracer.get_gains(&workup);
    let mut informative = crate::model::rank_tests(&gains, workup.allowed_tests());
    informative.truncate((max_count / 4).max(1));

    let mut prefix_counts: IndexMap<Vec<usize>, usize> = IndexMap::new();
    for (_, patient) in patients {
        let (tests, _) = Strategy::IDEAL.simulate_answers(patient, &mut derive_rng(&[], &[]));
        for length in 1..=tests.len() {
            *prefix_counts.entry(tests[..length].to_vec()).or_default() += 1;
        }
    }
    prefix_counts.sort_by(|_, a, _, b| b.cmp(a));
    let top = &informative[..informative.len().min(3)];
    let pairs = top.iter().flat_map(|&a| {
        top.iter()
            .filter(move |&&b| b != a)
            .map(move |&b| vec![a, b])
    });
    let singles = informative.iter().map(|&test| vec![test]);
    let sequences: indexmap::IndexSet<Vec<usize>> = [Vec::new()]
        .into_iter()
        .chain(singles)
        .chain(pairs)
        .chain(prefix_counts.into_keys())
        .collect();
    sequences.into_iter().take(max_count).collect()
}
