//! The expected loss of every move at one state.

use super::problem::Move;
use crate::belief::Belief;

/// A move is reasonable if its regret is within this fraction of the avoidable loss.
pub(crate) const REASONABLE_REGRET: f64 = 0.02;
/// Expected losses that differ by less than this fraction of the loss at stake are equal.
const RELATIVE_TIE: f64 = 1e-10;

/// One move at one state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MoveValue {
    pub choice: Move,
    /// Q: the move's harm, plus the least expected loss that can follow it.
    pub expected_loss: f64,
    /// `expected_loss` less the state's value; exactly 0 for a tie with the best move.
    pub regret: f64,
    /// The harm of the move itself, with any shared harm still due; 0 for an action.
    pub harm: f64,
}

/// Every allowed move at one state. Harms already incurred are in none of the losses.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub belief: Belief,
    /// V: the least expected loss.
    pub value: f64,
    /// The expected loss if the diagnosis were known at no harm.
    pub known_diagnosis_loss: f64,
    /// Whether the losses of tests are optimal values. Those of actions always are.
    pub is_exact: bool,
    /// The allowed tests, least loss first.
    pub tests: Vec<MoveValue>,
    /// Least loss first.
    pub actions: Vec<MoveValue>,
}

impl MoveValue {
    pub(super) fn new(choice: Move, expected_loss: f64, harm: f64) -> Self {
        Self {
            choice,
            expected_loss,
            regret: 0.0,
            harm,
        }
    }
}

impl Evaluation {
    /// Fills in the regrets, and sorts the moves. `actions` is not empty.
    pub(super) fn new(
        belief: Belief,
        mut tests: Vec<MoveValue>,
        mut actions: Vec<MoveValue>,
        known_diagnosis_loss: f64,
        is_exact: bool,
    ) -> Self {
        let losses = tests
            .iter()
            .chain(&actions)
            .map(|entry| entry.expected_loss);
        let value = losses.fold(f64::INFINITY, f64::min);
        let tie = RELATIVE_TIE * value.abs().max(known_diagnosis_loss.abs());
        for entries in [&mut tests, &mut actions] {
            for entry in entries.iter_mut() {
                if entry.expected_loss - value > tie {
                    entry.regret = entry.expected_loss - value;
                } else {
                    entry.expected_loss = value;
                }
            }
            entries.sort_by(|a, b| {
                a.regret
                    .total_cmp(&b.regret)
                    .then(a.harm.total_cmp(&b.harm))
            });
        }
        Self {
            belief,
            value,
            known_diagnosis_loss,
            is_exact,
            tests,
            actions,
        }
    }

    /// Returns the move of least loss. A tie goes to an action, and then to the least harm.
    pub fn get_best_move(&self) -> Move {
        match self.tests.first() {
            Some(test) if self.actions[0].regret > 0.0 => test.choice,
            _ => self.actions[0].choice,
        }
    }

    /// Returns `None` if `choice` is not allowed at this state.
    pub(crate) fn find_move(&self, choice: Move) -> Option<&MoveValue> {
        self.actions
            .iter()
            .chain(&self.tests)
            .find(|entry| entry.choice == choice)
    }

    /// Returns the part of `value` that is due to not knowing the diagnosis.
    pub(crate) fn compute_avoidable_loss(&self) -> f64 {
        (self.value - self.known_diagnosis_loss).max(0.0)
    }

    /// Returns the moves whose regret is at most `tolerance`, least harmful first.
    pub(crate) fn list_reasonable_moves(&self, tolerance: f64) -> Vec<MoveValue> {
        let entries = self.actions.iter().chain(&self.tests);
        let mut moves: Vec<_> = entries
            .filter(|entry| entry.regret <= tolerance)
            .copied()
            .collect();
        moves.sort_by(|a, b| {
            a.harm
                .total_cmp(&b.harm)
                .then(a.regret.total_cmp(&b.regret))
        });
        moves
    }
}
