//! Marks of cases, attempts and whole exams. They depend only on the records.

mod candidate_result;
mod case_mark;
mod efficiency;
mod inference;
mod marked_attempt;
mod marker;
mod regrade;
mod results;
mod rules_1;
mod rules_2;
mod statistics;
mod trace;
mod version_check;
mod warning;

pub(crate) use candidate_result::CandidateResult;
#[cfg(test)]
pub(crate) use case_mark::Scores;
pub(crate) use case_mark::{CaseAnswers, CaseMark, MarkPart, Shortcut};
pub(crate) use efficiency::{compute_action_losses, list_regrets};
pub(crate) use inference::get_opening_belief;
pub(crate) use marked_attempt::{
    CompletionStatus, MarkedAttempt, MarkedCase, MarkingBasis, format_mark, is_passing,
};
pub(crate) use results::ExamResults;
pub(crate) use rules_2::MAX_DEDUCTION;
pub(crate) use statistics::{CaseStatistics, ExamStatistics};
pub(crate) use trace::{CompletenessBasis, Trace, Tracer};
