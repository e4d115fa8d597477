//! Where each result of a test would move the belief.

use super::state_machine::Session;
use crate::belief::Belief;
use crate::model::{Outcome, Predictive};

/// A measurement is previewed at its median under this many of the most likely diagnoses.
const MAX_PREVIEW_VALUES: usize = 5;

/// The Bayes move for one possible result.
#[derive(Clone, Debug)]
pub struct Preview {
    pub outcome: Outcome,
    /// At the subject's belief. `None` for a measurement.
    pub probability: Option<f64>,
    pub bayes: Belief,
}

pub(crate) fn compute_previews(
    session: &Session,
    test: usize,
    likelihoods: &Predictive,
) -> Vec<Preview> {
    let (belief, model) = (session.current_belief(), &session.case().scenario.model);
    let outcomes: Vec<(Outcome, Option<f64>)> = match likelihoods {
        Predictive::Levels(rows) => {
            let probability = |level| {
                rows.iter()
                    .zip(belief.iter())
                    .map(move |(row, p)| p * row[level])
            };
            let levels = 0..rows.first().map_or(0, Vec::len);
            let outcome = |level: usize| (Outcome::Level(level), Some(probability(level).sum()));
            levels.map(outcome).collect()
        }
        Predictive::Measured(densities) => {
            let most_likely = belief.rank_diagnoses().into_iter().take(MAX_PREVIEW_VALUES);
            let mut values: Vec<f64> = most_likely
                .map(|d| densities[d].compute_quantile(0.5))
                .collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            let outcome = |value| (Outcome::Value(value), None);
            values.into_iter().map(outcome).collect()
        }
    };
    let evidence = session.current_workup().evidence();
    let preview = |(outcome, probability)| {
        Some(Preview {
            outcome,
            probability,
            bayes: belief
                .apply_likelihood(&model.compute_log_likelihood(evidence, test, outcome))?,
        })
    };
    outcomes.into_iter().filter_map(preview).collect()
}
