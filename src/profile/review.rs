//! The planner's judgement of one session, reduced to what a profile needs.

use crate::case::{CaseReview, Grade, MoveError, Policy};
use crate::planner::{Effort, Move};
use crate::scenario::Scenario;
use crate::session::Session;

/// The policy of profiles and drills, which plan far more cases than a debrief does.
pub(crate) const PROFILE_EFFORT: Effort = Effort::Quick;

/// A choice of test, judged by the planner if the scenario has actions, and otherwise by T.
#[derive(Clone, Copy)]
pub struct ChoiceRecord {
    pub is_good: bool,
    pub best_move: Move,
    pub regret: Option<f64>,
}

/// The moves of one session that ended with an action.
#[derive(Clone, Copy)]
pub struct DecisionRecord {
    pub action: usize,
    pub regret: f64,
    pub is_exact: bool,
    pub move_count: usize,
    pub sound_move_count: usize,
    pub has_needless_test: bool,
    pub has_wrong_test: bool,
    pub is_early: bool,
    /// It treated where testing, or treating nothing, was clearly better.
    pub is_overtreatment: bool,
    pub is_wrong_action: bool,
}

/// Returns the review of every move of `session`, or `None` if its scenario has no actions.
pub(crate) fn review_session(session: &Session) -> Option<CaseReview> {
    let policy = Policy::with_effort(session.case(), PROFILE_EFFORT);
    policy.review_moves(session.case(), &session.list_moves().collect::<Vec<_>>())
}

impl DecisionRecord {
    /// Returns `None` if the case has not ended.
    pub(crate) fn from_review(review: &CaseReview, scenario: &Scenario) -> Option<Self> {
        let last = review.moves.last()?;
        let Move::Act(action) = last.choice else {
            return None;
        };
        let has_error = |error| review.moves.iter().any(|entry| entry.error == Some(error));
        let is_overtreatment = |baseline: usize| match last.error {
            _ if action == baseline => false,
            Some(MoveError::EarlyStop) => true,
            None | Some(MoveError::IncompleteOrder) => false,
            Some(_) => last.advice.get_best_action().choice == Move::Act(baseline),
        };
        let chosen_moves = (review.moves.iter()).filter(|entry| entry.grade != Grade::Prescribed);
        let sound_moves = chosen_moves.clone().filter(|entry| entry.grade.is_sound());
        Some(Self {
            action,
            regret: review.sum_regrets(),
            is_exact: review.is_exact(),
            move_count: chosen_moves.count(),
            sound_move_count: sound_moves.count(),
            has_needless_test: has_error(MoveError::NeedlessTest),
            has_wrong_test: has_error(MoveError::WrongTest),
            is_early: has_error(MoveError::EarlyStop) || has_error(MoveError::IncompleteOrder),
            is_overtreatment: scenario
                .find_baseline_action()
                .is_some_and(is_overtreatment),
            is_wrong_action: has_error(MoveError::WrongAction),
        })
    }
}
