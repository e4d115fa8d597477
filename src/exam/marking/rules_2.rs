//! Marking rules 2: a product of the parts, so that none can make up for another.

use super::case_mark::{BeliefErrors, CaseAnswers, MarkPart, PartMark, Scores, split_by_weights};
use super::efficiency::score_efficiency;
use super::inference::{
    get_opening_belief, measure_contradiction, measure_movement, score_beliefs, score_opening,
};
use super::trace::Trace;
use crate::exam::definition::Weights;

/// A test with at least this T is as good as the best.
const MIN_FULL_CHOICE: f64 = 0.95;
/// The deduction for beliefs that move directly against the results.
pub(crate) const MAX_DEDUCTION: f64 = 75.0;

/// The deduction falls to zero as the inference score rises to this.
const MAX_DEDUCTED_INFERENCE: f64 = 0.3;

/// A part, its score if it has something to measure, and its exponent.
type Factor = (MarkPart, Option<f64>, f64);

pub(crate) fn score_by_rules_2(trace: &Trace, answers: &CaseAnswers, weights: Weights) -> Scores {
    let case = &trace.case;
    let opening = (!case.rules.visibility.prior).then(|| get_opening_belief(trace, answers));
    let (mut inference, mut belief_errors) =
        score_beliefs(trace, opening.as_ref(), &answers.beliefs);
    let mut factors: Vec<Factor> = Vec::with_capacity(5);
    if let Some(opening) = &opening {
        factors.push((
            MarkPart::Opening,
            Some(score_opening(case.get_prior(), opening)),
            1.0,
        ));
    }
    if trace.steps.is_empty() && !answers.is_finished() {
        factors = vec![(MarkPart::Completeness, Some(0.0), 1.0)];
        return multiply_factors(&factors, belief_errors, Vec::new());
    }
    factors.extend(
        trace
            .completeness
            .map(|(score, _)| (MarkPart::Completeness, Some(score), 1.0)),
    );

    let inference_weight = weights.normalize(true, true).inference;
    let move_deficits = if let Some(appraisal) = &trace.appraisal {
        // Otherwise one useless test and an unchanged belief would be perfect inference.
        let max_inference = measure_movement(trace);
        if max_inference < inference && appraisal.is_early_stop(case, trace.steps.len()) {
            (inference, belief_errors.is_capped) = (max_inference, true);
        }
        let (efficiency, charges) = score_efficiency(trace, appraisal, answers.action);
        factors.push((
            MarkPart::Efficiency,
            Some(efficiency),
            2.0 * (1.0 - inference_weight),
        ));
        factors.push((MarkPart::Inference, Some(inference), inference_weight));
        charges
    } else {
        let compute_deficit = |choice: f64| {
            if choice < MIN_FULL_CHOICE {
                1.0 - choice
            } else {
                0.0
            }
        };
        let deficits: Vec<f64> = trace
            .steps
            .iter()
            .map(|step| step.choice.map_or(0.0, compute_deficit))
            .collect();
        let choice_count = trace.steps.iter().filter_map(|step| step.choice).count();
        let choice =
            (choice_count > 0).then(|| 1.0 - deficits.iter().sum::<f64>() / choice_count as f64);
        let inference = (!trace.counted_steps().is_empty()).then_some(inference);
        let weights = weights.normalize(choice.is_some(), inference.is_some());
        let decision = trace.score_diagnosis(answers.declared_diagnosis);
        factors.extend([
            (MarkPart::Choice, choice, weights.choice),
            (MarkPart::Inference, inference, weights.inference),
            (MarkPart::Decision, Some(decision), weights.decision),
        ]);
        deficits
    };
    let mut scores = multiply_factors(&factors, belief_errors, move_deficits);
    // A lucky guess of the results earns full marks, so an unlucky one must cost more than the case.
    if inference < MAX_DEDUCTED_INFERENCE {
        let contradiction = measure_contradiction(trace, opening.as_ref(), &answers.beliefs);
        scores.deduction = MAX_DEDUCTION
            * contradiction
            * (1.0 - inference / MAX_DEDUCTED_INFERENCE)
            * (2.0 * inference_weight).min(1.0);
    }
    scores
}

/// Each factor takes a share of the lost points in proportion to what it would lose alone.
fn multiply_factors(
    factors: &[Factor],
    belief_errors: BeliefErrors,
    move_deficits: Vec<f64>,
) -> Scores {
    let values = factors
        .iter()
        .map(|&(_, score, exponent)| score.unwrap_or(1.0).powf(exponent));
    let deficits: Vec<f64> = values.map(|value| 1.0 - value).collect();
    let mark = 100.0
        * deficits
            .iter()
            .map(|deficit| 1.0 - deficit)
            .product::<f64>();
    let parts = factors
        .iter()
        .zip(split_by_weights(100.0 - mark, &deficits));
    Scores {
        mark,
        deduction: 0.0,
        parts: parts
            .map(|(&(part, score, _), points_lost)| PartMark {
                part,
                score,
                points_lost,
            })
            .collect(),
        belief_errors,
        move_deficits,
    }
}
