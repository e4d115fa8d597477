//! What grading finds that the examiner should investigate.

use std::path::PathBuf;

use crate::storage::Alteration;
use crate::text::{format_count, format_list, format_truncated_list};

/// The most candidates that one warning names.
const MAX_LISTED_CANDIDATES: usize = 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum AttemptWarning {
    #[error("{} after the deadline, not marked", format_count(*.0, "answer"))]
    LateAnswers(usize),
    #[error("the log may have been edited: {0}")]
    Altered(String),
    #[error("not regraded: {0}")]
    NotRegraded(String),
    #[error("case {case_number} not regraded: {cause}")]
    CaseNotRegraded { case_number: usize, cause: String },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum GradingWarning {
    #[error("{0}")]
    UnreadableLog(String),
    #[error("{} may have been edited: {alteration}", path.display())]
    AlteredActionLog {
        path: PathBuf,
        alteration: Alteration,
    },
    #[error("not counted in this real exam: {}; grant a resit to anyone who has no other attempt", format_count(*.0, "mock attempt"))]
    MockAttempts(usize),
    #[error("{candidate}: {warning}")]
    Attempt {
        candidate: String,
        warning: AttemptWarning,
    },
    #[error("{candidate} began twice: {} counts, and {} does not", counted.display(), ignored.display())]
    DuplicateAttempt {
        candidate: String,
        counted: PathBuf,
        ignored: PathBuf,
    },
    #[error(
        "not on the roster, and so not in a Moodle or Canvas file: {}",
        format_truncated_list(.0, MAX_LISTED_CANDIDATES)
    )]
    NotOnRoster(Vec<String>),
    #[error(
        "{} sat a version of the exam that differs in its {} from the one that {} sat",
        format_truncated_list(.candidates, MAX_LISTED_CANDIDATES),
        format_list(.differences, "and"),
        format_count(*.majority_count, "other candidate")
    )]
    OtherVersion {
        candidates: Vec<String>,
        differences: Vec<&'static str>,
        majority_count: usize,
    },
    #[error(
        "case {case_number} keeps the patient, limits and threshold that it was sat with, \
         whatever the file says now"
    )]
    IgnoredChange { case_number: usize },
}
