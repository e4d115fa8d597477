//! The moves of a case with actions under marking rules 2: their regrets, against the loss at stake.

use super::trace::Trace;
use crate::belief::Belief;
use crate::case::Case;
use crate::exam::records::Appraisal;

/// A move whose regret is within this fraction of the avoidable loss costs nothing.
const FREE_REGRET: f64 = 0.03;
/// Where tests avoid nearly all loss, this fraction of the loss of acting at once is at stake.
const MIN_STAKE: f64 = 0.05;

impl Appraisal {
    /// Returns the avoidable loss, with a lower bound above zero.
    pub(crate) fn compute_stake(&self) -> f64 {
        let untested_loss = self.avoidable_loss + self.states[0].stop_regret;
        (self.avoidable_loss.max(MIN_STAKE * untested_loss)).max(f64::MIN_POSITIVE)
    }

    fn compute_free_regret(&self, state_index: usize) -> f64 {
        (FREE_REGRET * self.compute_stake()).max(self.states[state_index].tolerance)
    }

    /// Returns whether testing further was clearly better than acting after `step_count` steps.
    pub(crate) fn is_early_stop(&self, case: &Case, step_count: usize) -> bool {
        case.rules.order.is_none()
            && self.states[step_count].stop_regret > self.compute_free_regret(step_count)
    }
}

/// Returns the expected loss of each action of `case` at `belief`.
pub(crate) fn compute_action_losses(case: &Case, belief: &Belief) -> Vec<f64> {
    let actions = case.scenario.actions.iter();
    actions
        .map(|action| {
            action
                .losses
                .iter()
                .zip(belief.iter())
                .map(|(loss, p)| loss * p)
                .sum()
        })
        .collect()
}

/// Returns the regret of each test and then of the ending. A case with no action is charged the
/// worst one. In a set order the candidate chooses only the action, so nothing else has a regret.
pub(crate) fn list_regrets(
    trace: &Trace,
    appraisal: &Appraisal,
    action: Option<usize>,
) -> Vec<f64> {
    let losses = compute_action_losses(&trace.case, trace.final_posterior());
    let min_loss = losses.iter().copied().fold(f64::INFINITY, f64::min);
    let loss = action.map_or_else(
        || crate::math::find_max(losses.iter().copied()),
        |action| losses[action],
    );
    let step_count = trace.steps.len();
    let mut regrets = vec![0.0; step_count + 1];
    if trace.case.rules.order.is_none() {
        regrets
            .iter_mut()
            .zip(&appraisal.states)
            .for_each(|(regret, state)| *regret = state.regret.unwrap_or(0.0));
        regrets[step_count] = appraisal.states[step_count].stop_regret;
    }
    regrets[step_count] += loss - min_loss;
    regrets
}

/// Returns the efficiency, and the regrets that it charges, as [`Scores::move_deficits`].
pub(crate) fn score_efficiency(
    trace: &Trace,
    appraisal: &Appraisal,
    action: Option<usize>,
) -> (f64, Vec<f64>) {
    let regrets = list_regrets(trace, appraisal, action);
    let mut charges = Vec::with_capacity(regrets.len() + 1);
    // Tests that follow the moment to act share one allowance, or many small harms would be free.
    let (mut surplus, mut allowance) = (0.0, 0.0_f64);
    for (index, &regret) in regrets.iter().enumerate() {
        let free_regret = appraisal.compute_free_regret(index);
        charges.push((regret - free_regret).max(0.0));
        if index < trace.steps.len() && appraisal.states[index].stop_regret == 0.0 {
            surplus += regret.min(free_regret);
            allowance = allowance.max(free_regret);
        }
    }
    charges.push((surplus - allowance).max(0.0));
    let stake = appraisal.compute_stake();
    (stake / (stake + charges.iter().sum::<f64>()), charges)
}
