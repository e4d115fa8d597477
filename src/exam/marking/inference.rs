//! The beliefs of a case under marking rules 2: their errors, against those of the best shortcut.

use super::case_mark::{BeliefErrors, CaseAnswers, Shortcut};
use super::trace::Trace;
use crate::belief::Belief;

/// Each stated probability may be this far off at no cost, so that whole percentages are exact.
const ROUNDING: f64 = 0.005;
/// The Hellinger distance that costs nothing at step 1. It grows as the root of the step's number,
/// as the sum of independent small errors does.
const FREE_DISTANCE: f64 = 0.02;
/// Above 1, so that small errors cost less than in proportion.
const ERROR_EXPONENT: f64 = 1.5;
/// The least sum of errors that scores 0, where the posterior hardly moves.
const MIN_PRIOR_ERROR: f64 = 0.05;
/// Likewise where another shortcut is nearly right. It grows as the root of the number of steps.
const MIN_SHORTCUT_ERROR: f64 = 0.12;
/// The error of an opening belief that scores 0.
const MAX_OPENING_ERROR: f64 = 0.5;
/// An opening belief is carried forward within this factor of the true prior.
const MAX_OPENING_RATIO: f64 = 3.0;
/// From these distances on, the posterior and the stated belief have clearly moved.
const CLEAR_POSTERIOR_MOVEMENT: f64 = 0.1;
const CLEAR_BELIEF_MOVEMENT: f64 = 0.03;

/// Returns the Hellinger distance, from 0 to 1.
fn compute_distance(left: &[f64], right: impl IntoIterator<Item = f64>) -> f64 {
    let squares = left
        .iter()
        .zip(right)
        .map(|(a, b)| (a.sqrt() - b.sqrt()).powi(2));
    (0.5 * squares.sum::<f64>()).sqrt()
}

/// Returns the distance of `stated` from `posterior`, less what is free.
fn compute_error(posterior: &[f64], stated: &[f64], step_index: usize) -> f64 {
    let free_distance = FREE_DISTANCE * ((step_index + 1) as f64).sqrt();
    (compute_unrounded_distance(posterior, stated) - free_distance).max(0.0)
}

/// Returns the distance of `stated` from `exact` that rounding does not explain.
fn compute_unrounded_distance(exact: &[f64], stated: &[f64]) -> f64 {
    let pairs = exact.iter().zip(stated);
    compute_distance(
        exact,
        pairs.map(|(p, s)| p.clamp(s - ROUNDING, s + ROUNDING)),
    )
}

impl Shortcut {
    /// Returns what this shortcut states after a result with `log_likelihood`.
    pub(crate) fn compute_belief(
        self,
        prior: &Belief,
        log_likelihood: &[f64],
        posterior: &Belief,
    ) -> Belief {
        let belief = match self {
            Self::KeepPrior => None,
            Self::CopyLikelihood => Belief::from_log_weights(log_likelihood),
            Self::AllOnMostLikely => {
                let mut weights = vec![0.0; posterior.len()];
                weights[posterior.find_most_likely_diagnosis()] = 1.0;
                Belief::from_weights(weights).ok()
            }
        };
        belief.unwrap_or_else(|| prior.clone())
    }
}

/// Returns the opening belief, or the uniform one that a session starts from if none is stated.
pub(crate) fn get_opening_belief(trace: &Trace, answers: &CaseAnswers) -> Belief {
    let uniform = || Belief::uniform(trace.case.get_prior().len());
    answers.opening_belief.clone().unwrap_or_else(uniform)
}

pub(crate) fn score_opening(prior: &Belief, opening: &Belief) -> f64 {
    (1.0 - compute_error(prior, opening, 0) / MAX_OPENING_ERROR).max(0.0)
}

/// Returns the score of `beliefs`, and their errors. `opening` is `None` if the prior was shown.
pub(crate) fn score_beliefs(
    trace: &Trace,
    opening: Option<&Belief>,
    beliefs: &[Belief],
) -> (f64, BeliefErrors) {
    let (prior, steps) = (trace.case.get_prior(), trace.counted_steps());
    let posteriors: Vec<&Belief> = steps.iter().map(|step| &step.posterior).collect();
    let from_prior = compare_with_shortcuts(trace, prior, &posteriors, beliefs);
    // A misjudged story has cost the opening already, so correct updates from it are not wrong.
    let from_opening = opening.and_then(|opening| {
        let clamp = |(&stated, &p): (&f64, &f64)| {
            stated.clamp(p / MAX_OPENING_RATIO, p * MAX_OPENING_RATIO)
        };
        let start =
            Belief::from_weights(opening.iter().zip(prior.iter()).map(clamp).collect()).ok()?;
        let mut own_posteriors: Vec<Belief> = Vec::with_capacity(steps.len());
        for step in steps {
            own_posteriors.push(
                own_posteriors
                    .last()
                    .unwrap_or(&start)
                    .apply_likelihood(&step.log_likelihood)?,
            );
        }
        let (score, errors) = compare_with_shortcuts(
            trace,
            &start,
            &own_posteriors.iter().collect::<Vec<_>>(),
            beliefs,
        );
        Some((
            score,
            BeliefErrors {
                own_posteriors: Some(own_posteriors),
                ..errors
            },
        ))
    });
    from_opening
        .filter(|own| own.0 > from_prior.0)
        .unwrap_or(from_prior)
}

fn compare_with_shortcuts(
    trace: &Trace,
    prior: &Belief,
    posteriors: &[&Belief],
    beliefs: &[Belief],
) -> (f64, BeliefErrors) {
    let pairs = posteriors.iter().zip(beliefs);
    let by_step: Vec<f64> = pairs
        .enumerate()
        .map(|(index, (posterior, stated))| compute_error(posterior, stated, index))
        .collect();
    let min_shortcut_error = MIN_SHORTCUT_ERROR * (posteriors.len().max(1) as f64).sqrt();
    let mut shortcuts = vec![
        (Shortcut::KeepPrior, MIN_PRIOR_ERROR),
        (Shortcut::AllOnMostLikely, min_shortcut_error),
    ];
    if trace.case.rules.visibility.likelihoods {
        shortcuts.push((Shortcut::CopyLikelihood, min_shortcut_error));
    }
    let mut errors = BeliefErrors {
        max_sum: f64::INFINITY,
        by_step,
        ..BeliefErrors::default()
    };
    for (shortcut, min_sum) in shortcuts {
        let compute_step_error = |(index, posterior): (usize, &&Belief)| {
            let stated =
                shortcut.compute_belief(prior, &trace.steps[index].log_likelihood, posterior);
            compute_error(posterior, &stated, index)
        };
        let sum: f64 = posteriors.iter().enumerate().map(compute_step_error).sum();
        if sum.max(min_sum) < errors.max_sum {
            errors.max_sum = sum.max(min_sum);
            errors.shortcut = (sum >= min_sum).then_some(shortcut);
        }
    }
    let score = 1.0 - (errors.by_step.iter().sum::<f64>() / errors.max_sum).powf(ERROR_EXPONENT);
    (score.max(0.0), errors)
}

/// Returns how clearly the counted results moved the posterior, from 0 to 1.
pub(crate) fn measure_movement(trace: &Trace) -> f64 {
    let distances = (trace.counted_steps().iter())
        .map(|step| compute_distance(trace.case.get_prior(), step.posterior.iter().copied()));
    (distances.fold(0.0, f64::max) / CLEAR_POSTERIOR_MOVEMENT).min(1.0)
}

/// Returns how directly `beliefs` moved against the results, from 0 to 1: minus the cosine between
/// their movement and the posterior's, reduced where either hardly moved. It is the greatest over
/// all prefixes of the steps, so that later steps cannot hide a wrong guess.
pub(crate) fn measure_contradiction(
    trace: &Trace,
    opening: Option<&Belief>,
    beliefs: &[Belief],
) -> f64 {
    let prior = trace.case.get_prior();
    let start = opening.unwrap_or(prior);
    let (mut product, mut true_norm, mut stated_norm) = (0.0, 0.0, 0.0);
    let (mut true_distance, mut stated_distance, mut contradiction) = (0.0_f64, 0.0_f64, 0.0_f64);
    for (step, stated) in trace.counted_steps().iter().zip(beliefs) {
        for diagnosis in 0..prior.len() {
            let true_change = step.posterior[diagnosis].sqrt() - prior[diagnosis].sqrt();
            let stated_change = stated[diagnosis].sqrt() - start[diagnosis].sqrt();
            product += true_change * stated_change;
            true_norm += true_change * true_change;
            stated_norm += stated_change * stated_change;
        }
        true_distance = true_distance.max(compute_distance(prior, step.posterior.iter().copied()));
        stated_distance = stated_distance.max(compute_unrounded_distance(start, stated));
        if product < 0.0 {
            let opposition = (-product / (true_norm * stated_norm).sqrt()).min(1.0);
            let clarity = (true_distance / CLEAR_POSTERIOR_MOVEMENT).min(1.0)
                * (stated_distance / CLEAR_BELIEF_MOVEMENT).min(1.0);
            contradiction = contradiction.max(opposition * clarity);
        }
    }
    contradiction
}
