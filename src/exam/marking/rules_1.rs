//! Marking rules 1: a weighted mean of the parts. Stored attempts depend on it, so it never changes.

use super::case_mark::{BeliefErrors, CaseAnswers, MarkPart, PartMark, Scores};
use super::trace::Trace;
use crate::exam::definition::Weights;

/// Keeps small errors from costing everything where the evidence hardly moves the posterior.
const MIN_MOVEMENT: f64 = 0.1;

pub(crate) fn score_by_rules_1(trace: &Trace, answers: &CaseAnswers, weights: Weights) -> Scores {
    let (prior, counted) = (trace.case.get_prior(), trace.counted_steps());
    let pairs = counted.iter().zip(&answers.beliefs);
    let errors: Vec<f64> = pairs
        .map(|(step, stated)| step.posterior.compute_distance(stated))
        .collect();
    let movement: f64 = counted
        .iter()
        .map(|step| step.posterior.compute_distance(prior))
        .sum();
    let max_sum = movement.max(MIN_MOVEMENT);
    let inference =
        (!counted.is_empty()).then(|| (1.0 - errors.iter().sum::<f64>() / max_sum).max(0.0));
    let choices: Vec<f64> = counted.iter().filter_map(|step| step.choice).collect();
    let choice = (!choices.is_empty()).then(|| choices.iter().sum::<f64>() / choices.len() as f64);
    let decision = trace.score_diagnosis(answers.declared_diagnosis);
    let is_answered = !trace.steps.is_empty() || answers.is_finished();
    let completeness = (trace.completeness.filter(|_| is_answered)).map_or(0.0, |(score, _)| score);

    let weights = weights.normalize(choice.is_some(), inference.is_some());
    let mut parts = vec![PartMark {
        part: MarkPart::Completeness,
        score: Some(completeness),
        points_lost: 100.0 * (1.0 - completeness),
    }];
    // The weights sum to 1 only within rounding, and full marks must be exactly 100.
    let (mut earned, mut available) = (0.0, 0.0);
    for (part, score, weight) in [
        (MarkPart::Choice, choice, weights.choice),
        (MarkPart::Inference, inference, weights.inference),
        (MarkPart::Decision, Some(decision), weights.decision),
    ] {
        earned += weight * score.unwrap_or(0.0);
        available += weight;
        let points_lost = 100.0 * completeness * weight * (1.0 - score.unwrap_or(1.0));
        parts.push(PartMark {
            part,
            score,
            points_lost,
        });
    }
    Scores {
        mark: 100.0 * completeness * (earned / available),
        deduction: 0.0,
        parts,
        belief_errors: BeliefErrors {
            by_step: errors,
            max_sum,
            ..BeliefErrors::default()
        },
        move_deficits: trace
            .steps
            .iter()
            .map(|step| 1.0 - step.choice.unwrap_or(1.0))
            .collect(),
    }
}
