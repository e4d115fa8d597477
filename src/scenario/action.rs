//! The actions that end a case, and their roles.

use super::Scenario;
use crate::math;

/// A way to end a case.
#[derive(Clone, Debug)]
pub struct Action {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub note: Option<String>,
    /// By diagnosis.
    pub losses: Vec<f64>,
    /// The other actions state their thresholds against this one.
    pub(super) is_baseline: bool,
}

impl Scenario {
    /// Returns the action that is best if `diagnosis` is certain, the first of equals.
    pub fn find_action_for(&self, diagnosis: usize) -> Option<usize> {
        let get_loss = |action: usize| self.actions[action].losses[diagnosis];
        (0..self.actions.len()).min_by(|&a, &b| get_loss(a).total_cmp(&get_loss(b)))
    }

    /// Returns the action of least expected loss at `belief`, the first of equals.
    pub fn find_best_action(&self, belief: &[f64]) -> Option<usize> {
        Some(
            self.get_decision_model()?
                .get_stakes()
                .find_best_action(belief),
        )
    }

    /// Returns the action that treats nothing. Where the file gives losses, that is the one action
    /// with both the greatest and the least loss of the table, if there is one.
    pub(crate) fn find_baseline_action(&self) -> Option<usize> {
        if let Some(stated) = self.actions.iter().position(|action| action.is_baseline) {
            return Some(stated);
        }
        let losses = || (self.actions.iter()).flat_map(|action| action.losses.iter().copied());
        let extremes = [math::find_max(losses()), losses().reduce(f64::min)?];
        let mut candidates = (0..self.actions.len()).filter(|&action| {
            let losses = &self.actions[action].losses;
            extremes.iter().all(|extreme| losses.contains(extreme))
        });
        candidates.next().filter(|_| candidates.next().is_none())
    }

    /// Returns the diagnosis that is worst to leave untreated, against whose probability
    /// thresholds are stated. It is the first if no action is the baseline.
    pub(crate) fn find_target_diagnosis(&self) -> usize {
        let find_worst = |baseline: usize| {
            let losses = &self.actions[baseline].losses;
            (0..losses.len()).min_by(|&a, &b| losses[b].total_cmp(&losses[a]))
        };
        (self.find_baseline_action().and_then(find_worst)).unwrap_or(0)
    }
}
