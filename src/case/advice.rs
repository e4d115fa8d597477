//! The planner's values as judgements of moves: before they are made, and after.

use std::sync::Arc;

use crate::model::Outcome;
use crate::planner::{Evaluation, Move, MoveValue, PlanError, Planner, REASONABLE_REGRET};

/// The greatest regrets of an inaccuracy and of a mistake, as fractions of the avoidable loss.
const MAX_INACCURACY_REGRET: f64 = 0.2;
const MAX_MISTAKE_REGRET: f64 = 1.0;
/// Losses that differ by less than this fraction of their magnitude are equal.
const RELATIVE_TIE: f64 = 1e-9;

/// The value of every allowed move at one state.
#[derive(Clone, Debug)]
pub struct Advice {
    pub evaluation: Arc<Evaluation>,
    /// The greatest regret of a reasonable move.
    pub tolerance: f64,
    /// The next test of a set order. The subject must answer it, whatever its worth.
    pub prescribed_test: Option<usize>,
}

/// Whether a test is worth ordering now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    Best,
    Reasonable,
    /// It is better than acting now, but another test is clearly better.
    Inferior,
    /// Its result could change the action, but its harm outweighs that.
    TooHarmful,
    /// No result of it would change the next move.
    Futile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// A test of a set order, which the subject did not choose.
    Prescribed,
    Best,
    Reasonable,
    /// A reasonable action, taken before the end of a set order.
    Incomplete,
    Inaccuracy,
    Mistake,
    Blunder,
}

/// How a move that is not sound differs from the best one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveError {
    /// A test, where acting was reasonable.
    NeedlessTest,
    WrongTest,
    /// An action, where testing was clearly better.
    EarlyStop,
    /// An action whose regret is due mostly to another action being better.
    WrongAction,
    /// An action before the end of a set order.
    IncompleteOrder,
}

#[derive(Clone, Debug)]
pub struct MoveReview {
    pub choice: Move,
    pub regret: f64,
    pub grade: Grade,
    /// `None` for a sound move.
    pub error: Option<MoveError>,
    /// At the state before the move.
    pub advice: Advice,
}

#[derive(Clone, Debug)]
pub struct CaseReview {
    /// Every test ordered, and then the action if the case has ended.
    pub moves: Vec<MoveReview>,
}

impl Grade {
    pub(crate) fn is_sound(self) -> bool {
        self <= Self::Reasonable
    }
}

impl Advice {
    /// Evaluates the state after `results`, and waits for `planner`.
    pub fn compute(planner: &Planner, results: &[(usize, Outcome)]) -> Result<Self, PlanError> {
        let evaluation = planner.evaluate(results)?;
        let has_set_order = planner.get_setup().limits.order.is_some();
        let prescribed_test = match evaluation.tests.first().map(|entry| entry.choice) {
            Some(Move::Test(test)) if has_set_order => Some(test),
            _ => None,
        };
        Ok(Self {
            tolerance: planner.compute_tolerance(results)?,
            evaluation,
            prescribed_test,
        })
    }

    /// Returns `None` if `choice` is not allowed at this state.
    pub(crate) fn get_regret(&self, choice: Move) -> Option<f64> {
        Some(self.evaluation.find_move(choice)?.regret)
    }

    /// Returns the action of least expected loss, even if a test is better.
    pub(crate) fn get_best_action(&self) -> &MoveValue {
        &self.evaluation.actions[0]
    }

    pub(crate) fn is_acting_reasonable(&self) -> bool {
        self.prescribed_test.is_none() && self.get_best_action().regret <= self.tolerance
    }

    /// Returns `None` if `test` is not allowed at this state.
    pub(crate) fn get_worth(&self, test: usize) -> Option<Worth> {
        let entry = self.evaluation.find_move(Move::Test(test))?;
        // An estimate caps a regret at the harm wherever it finds no use, which proves nothing.
        let is_futile = self.is_irrelevant_to_action(entry)
            || (self.evaluation.is_exact && self.is_harm_wasted(entry));
        Some(match entry.regret {
            _ if is_futile => Worth::Futile,
            0.0 => Worth::Best,
            regret if regret <= self.tolerance => Worth::Reasonable,
            regret if regret < self.get_best_action().regret => Worth::Inferior,
            _ => Worth::TooHarmful,
        })
    }

    /// Returns whether, apart from its harm, the test of `entry` is no better than acting now.
    fn is_irrelevant_to_action(&self, entry: &MoveValue) -> bool {
        entry.regret - entry.harm >= self.get_best_action().regret - self.compute_tie(entry)
    }

    /// Returns whether the test of `entry` recovers no part of its harm.
    fn is_harm_wasted(&self, entry: &MoveValue) -> bool {
        entry.regret > 0.0 && (entry.regret - entry.harm).abs() <= self.compute_tie(entry)
    }

    fn compute_tie(&self, entry: &MoveValue) -> f64 {
        RELATIVE_TIE * (self.get_best_action().expected_loss.abs() + entry.harm)
    }

    /// Returns the reasonable moves but the useless tests, least harmful first, or else only the
    /// prescribed test. It is never empty.
    pub(crate) fn list_recommended_moves(&self) -> Vec<Move> {
        let entries = self.list_recommended_entries().into_iter();
        entries.map(|entry| entry.choice).collect()
    }

    fn list_recommended_entries(&self) -> Vec<MoveValue> {
        if self.prescribed_test.is_some() {
            return self.evaluation.tests[..1].to_vec();
        }
        let is_test = |entry: &MoveValue| matches!(entry.choice, Move::Test(_));
        let best_move = self.evaluation.get_best_move();
        let mut entries = self.evaluation.list_reasonable_moves(self.tolerance);
        entries.retain(|entry| {
            let is_useless = self.is_irrelevant_to_action(entry) || self.is_harm_wasted(entry);
            !is_test(entry) || !is_useless || entry.choice == best_move
        });
        // An action goes before even a harmless test.
        entries.sort_by_key(is_test);
        entries
    }

    /// Returns the tests that tie for the first recommendation; none if that is an action.
    pub(super) fn list_first_choice_tests(&self) -> Vec<usize> {
        let entries = self.list_recommended_entries();
        let get_tied_test = |entry: &MoveValue| match entry.choice {
            Move::Test(test) => {
                ((entry.harm, entry.regret) == (entries[0].harm, entries[0].regret)).then_some(test)
            }
            Move::Act(_) => None,
        };
        entries.iter().map_while(get_tied_test).collect()
    }

    /// Returns `None` if `choice` is not allowed at this state.
    pub(crate) fn review_move(&self, choice: Move) -> Option<MoveReview> {
        let regret = self.get_regret(choice)?;
        let is_prescribed = self.prescribed_test.map(Move::Test) == Some(choice);
        let regret = if is_prescribed { 0.0 } else { regret };
        let avoidable_loss = self.tolerance / REASONABLE_REGRET;
        let grade = match regret {
            _ if is_prescribed => Grade::Prescribed,
            _ if self.prescribed_test.is_some() && regret <= self.tolerance => Grade::Incomplete,
            0.0 => Grade::Best,
            _ if regret <= self.tolerance => Grade::Reasonable,
            _ if regret <= MAX_INACCURACY_REGRET * avoidable_loss => Grade::Inaccuracy,
            _ if regret <= MAX_MISTAKE_REGRET * avoidable_loss => Grade::Mistake,
            _ => Grade::Blunder,
        };
        let stop_regret = self.get_best_action().regret;
        let error = match choice {
            Move::Test(_) if self.is_acting_reasonable() => MoveError::NeedlessTest,
            Move::Test(_) => MoveError::WrongTest,
            Move::Act(_) if grade == Grade::Incomplete => MoveError::IncompleteOrder,
            Move::Act(_) if stop_regret <= self.tolerance => MoveError::WrongAction,
            Move::Act(_) if regret - stop_regret > stop_regret => MoveError::WrongAction,
            Move::Act(_) => MoveError::EarlyStop,
        };
        Some(MoveReview {
            choice,
            regret,
            grade,
            error: (!grade.is_sound()).then_some(error),
            advice: self.clone(),
        })
    }
}

impl MoveReview {
    /// Returns the best action and the expected loss that it saves, if this move is a clearly
    /// worse action.
    pub(crate) fn find_better_action(&self) -> Option<(Move, f64)> {
        let best = self.advice.get_best_action();
        let saving = self.regret - best.regret;
        let is_worse = matches!(self.choice, Move::Act(_)) && saving > self.advice.tolerance;
        is_worse.then_some((best.choice, saving))
    }
}

impl CaseReview {
    pub(crate) fn sum_regrets(&self) -> f64 {
        self.moves.iter().fold(0.0, |sum, entry| sum + entry.regret)
    }

    /// Returns the index of the unsound move of greatest regret, the first of equals.
    pub(crate) fn find_costliest_move(&self) -> Option<usize> {
        let unsound = (0..self.moves.len()).filter(|&index| !self.moves[index].grade.is_sound());
        unsound.min_by(|&a, &b| self.moves[b].regret.total_cmp(&self.moves[a].regret))
    }

    /// Returns whether every regret is exact.
    pub fn is_exact(&self) -> bool {
        let mut moves = self.moves.iter();
        moves.all(|entry| entry.advice.evaluation.is_exact)
    }

    /// Returns the review of the action, if the case has ended.
    pub(crate) fn get_action_review(&self) -> Option<&MoveReview> {
        let last = self.moves.last();
        last.filter(|entry| matches!(entry.choice, Move::Act(_)))
    }
}
