//! One candidate's attempts, and the mark that counts.

use super::marked_attempt::{CompletionStatus, MarkedAttempt};

/// One candidate's result.
pub struct CandidateResult {
    /// As the roster spells it, or else the log.
    pub id: String,
    pub name: Option<String>,
    pub status: CompletionStatus,
    /// `None` is no mark at all, which is not zero.
    pub mark: Option<f64>,
    pub passed: Option<bool>,
    pub overridden: bool,
    /// From the one that counts, which is the latest, back.
    pub attempts: Vec<MarkedAttempt>,
}

impl CandidateResult {
    pub(crate) fn counted_attempt(&self) -> Option<&MarkedAttempt> {
        self.attempts
            .first()
            .filter(|_| self.status != CompletionStatus::Unreadable)
    }
}
