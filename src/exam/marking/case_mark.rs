//! The mark of one case, in the form that every version of the rules produces.

use super::trace::Trace;
use crate::belief::Belief;
use crate::case::Case;

/// What a candidate answered in one case, apart from the tests that they ordered.
#[derive(Clone, Debug, Default)]
pub struct CaseAnswers {
    pub opening_belief: Option<Belief>,
    /// One after each test.
    pub beliefs: Vec<Belief>,
    pub declared_diagnosis: Option<usize>,
    /// The action that was chosen, or that `declared_diagnosis` implies.
    pub action: Option<usize>,
}

impl CaseAnswers {
    /// Returns the action, or else the diagnosis, with which the case ended.
    pub(crate) fn get_conclusion(&self) -> Option<usize> {
        self.action.or(self.declared_diagnosis)
    }

    pub fn is_finished(&self) -> bool {
        self.get_conclusion().is_some()
    }

    /// Ends `case` in the way that is best at `belief`.
    pub(crate) fn finish_at(&mut self, case: &Case, belief: &Belief) {
        match case.scenario.get_decision_model() {
            Some(model) => self.action = Some(model.get_stakes().find_best_action(belief)),
            None => self.declared_diagnosis = Some(belief.find_most_likely_diagnosis()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkPart {
    Opening,
    Completeness,
    Choice,
    Efficiency,
    Inference,
    Decision,
}

impl MarkPart {
    /// In the order of the gradebook's columns.
    pub(crate) const ALL: [Self; 6] = [
        Self::Choice,
        Self::Inference,
        Self::Decision,
        Self::Completeness,
        Self::Efficiency,
        Self::Opening,
    ];

    /// Returns the key in JSON and CSV.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Opening => "opening",
            Self::Completeness => "completeness",
            Self::Choice => "choice",
            Self::Efficiency => "efficiency",
            Self::Inference => "inference",
            Self::Decision => "decision",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct PartMark {
    pub part: MarkPart,
    /// From 0 to 1; `None` if the part had nothing to measure.
    pub score: Option<f64>,
    /// Of the case's 100 points.
    pub points_lost: f64,
}

/// A way to state beliefs without weighing the evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    KeepPrior,
    CopyLikelihood,
    AllOnMostLikely,
}

/// How the stated beliefs compare with the posteriors.
#[derive(Clone, Debug, Default)]
pub struct BeliefErrors {
    /// By counted step.
    pub by_step: Vec<f64>,
    /// The sum of errors at which inference scores 0.
    pub max_sum: f64,
    /// The shortcut whose errors set `max_sum`; `None` where a lower bound does.
    pub shortcut: Option<Shortcut>,
    /// The posteriors from the candidate's own opening belief, if they gave the better score.
    pub own_posteriors: Option<Vec<Belief>>,
    /// The score was lowered, because the case ended early with almost nothing inferred.
    pub is_capped: bool,
}

/// The scores of one set of answers.
#[derive(Clone, Debug)]
pub struct Scores {
    /// Out of 100. With the points lost in `parts` it sums to 100.
    pub mark: f64,
    /// Points, on the scale of `mark`, that the case takes off the attempt's other cases.
    pub deduction: f64,
    pub parts: Vec<PartMark>,
    pub belief_errors: BeliefErrors,
    /// The shares of the points lost on choice or efficiency: one for each test, and with actions
    /// two more, for the ending and for the sum of small harms.
    pub move_deficits: Vec<f64>,
}

impl Scores {
    fn find_part(&self, part: MarkPart) -> Option<&PartMark> {
        self.parts.iter().find(|entry| entry.part == part)
    }

    pub(crate) fn get_score(&self, part: MarkPart) -> Option<f64> {
        self.find_part(part)?.score
    }

    pub(crate) fn get_points_lost(&self, part: MarkPart) -> f64 {
        self.find_part(part).map_or(0.0, |entry| entry.points_lost)
    }

    /// Returns what the case adds to the attempt, which may be negative.
    pub(crate) fn compute_net_mark(&self) -> f64 {
        self.mark - self.deduction
    }

    /// Returns the points lost on each entry of `move_deficits`.
    pub(crate) fn list_move_losses(&self) -> Vec<f64> {
        let points =
            self.get_points_lost(MarkPart::Choice) + self.get_points_lost(MarkPart::Efficiency);
        split_by_weights(points, &self.move_deficits)
    }

    /// Returns the points lost on the belief of each counted step.
    pub(crate) fn list_belief_losses(&self) -> Vec<f64> {
        let errors = &self.belief_errors;
        let points = if errors.is_capped {
            0.0
        } else {
            self.get_points_lost(MarkPart::Inference)
        };
        split_by_weights(points, &errors.by_step)
    }
}

#[derive(Clone)]
pub struct CaseMark {
    pub trace: Trace,
    pub answers: CaseAnswers,
    pub scores: Scores,
}

impl CaseMark {
    /// Returns the case on which it was marked.
    pub fn case(&self) -> &Case {
        &self.trace.case
    }
}

/// Splits `total` in proportion to `weights`; all zeros if they sum to zero.
pub(crate) fn split_by_weights(total: f64, weights: &[f64]) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    let scale = if sum > 0.0 { total / sum } else { 0.0 };
    weights.iter().map(|weight| weight * scale).collect()
}
