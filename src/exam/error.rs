//! The errors of exams.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use jiff::Timestamp;

use super::file_names::REAL_RECORD_SUFFIX;
use crate::input::{ReadError, SourceErrors};
use crate::storage;
use crate::text::{self, format_amount};

type Cause = Box<dyn Error + Send + Sync>;

/// Every variant but `Admission` may contain a path or a scenario's figures.
#[derive(Debug, thiserror::Error)]
pub enum ExamError {
    #[error(transparent)]
    Admission(#[from] AdmissionError),
    #[error(transparent)]
    Action(#[from] ActionError),
    #[error(transparent)]
    Conflict(#[from] RecordConflict),
    #[error(transparent)]
    Parse(#[from] ExamParseError),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Storage(#[from] storage::Error),
    #[error("cannot {operation} {}: {cause}", path.display())]
    Io {
        operation: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("{}: {cause}", path.display())]
    Settings { path: PathBuf, cause: SettingsError },
    #[error("{} is not an attempt at an exam", path.display())]
    NotAttempt { path: PathBuf },
    #[error(
        "{} is missing, though {} confirms that attempt; restore the log, or grant a resit or override the mark",
        log_path.display(),
        receipt_path.display()
    )]
    MissingLog {
        log_path: PathBuf,
        receipt_path: PathBuf,
    },
    #[error("{}", .reasons.join("\n"))]
    UnreadableLogs { reasons: Vec<String> },
    #[error("case {case_number}: {cause}")]
    Case { case_number: usize, cause: Cause },
    #[error(
        "{} records actions that would not count here (the examiner {action}); give --logs {}, \
         or move that file elsewhere and repeat its actions here",
        path.display(),
        storage::get_parent_directory(path).display()
    )]
    NestedActionLog { path: PathBuf, action: String },
    #[error(
        "the file's case {current_number} was case {original_number} when {} sat it; put the \
         cases back in that order",
        text::sanitize_line(.candidate)
    )]
    ReorderedCases {
        current_number: usize,
        original_number: usize,
        candidate: String,
    },
}

impl ExamError {
    pub(crate) fn from_io(operation: &'static str, path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        Self::Io {
            operation,
            path,
            cause,
        }
    }

    pub(crate) fn from_case(case_index: usize, cause: impl Into<Cause>) -> Self {
        Self::Case {
            case_number: case_index + 1,
            cause: cause.into(),
        }
    }
}

/// Why an exam's file cannot be used with the records in a log directory.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RecordConflict {
    #[error(
        "`{name}` may be a renamed `{former_name}`, which has attempts but no file; to continue \
         those attempts, name the file {}.toml; to make it a new exam, set its `opens` to a time \
         after {last_attempt_time:.0}",
        former_name.trim_end_matches(REAL_RECORD_SUFFIX)
    )]
    AmbiguousRename {
        name: String,
        former_name: String,
        last_attempt_time: Timestamp,
    },
    #[error(
        "`{name}` has real attempts, so it cannot become a mock; remove `mock = true`, and put the \
         mock in a file with another name"
    )]
    MockHasRealAttempts { name: String },
    #[error("the `mock` key of `{name}` has just changed; run the command again")]
    PurposeChanged { name: String },
}

/// Why a candidate may not start an attempt. It contains no path or hidden fact.
#[derive(Debug, thiserror::Error)]
pub enum AdmissionError {
    #[error("a candidate's id has 1 to {max_length} characters, got {length}")]
    InvalidCandidateId { length: usize, max_length: usize },
    #[error("{} is {status}", text::sanitize_line(.title))]
    Unavailable { title: String, status: String },
    #[error("`--new` applies only to a mock exam; this exam allows one attempt")]
    NotMock,
    #[error("this mock exam is not open for a new attempt")]
    RetakeUnavailable,
    #[error("{0}")]
    Quota(Cause),
}

/// Why an examiner's action is not recorded.
#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    #[error("a change to the marks needs a reason")]
    MissingReason,
    #[error("the minutes must be above 0 and at most {max_minutes}, got {}", format_amount(*.minutes))]
    InvalidMinutes { minutes: f64, max_minutes: f64 },
    #[error("a mark must be from 0 to 100, got {}", format_amount(*.mark))]
    InvalidMark { mark: f64 },
    #[error("an outage must end after it begins, got {from:.0} to {to:.0}")]
    EmptyOutage { from: Timestamp, to: Timestamp },
    #[error("an outage can be given back only once it has ended, and {to:.0} is in the future")]
    UnfinishedOutage { to: Timestamp },
    #[error("the time from {from:.0} to {to:.0} overlaps an outage that was already given back")]
    OverlappingOutage { from: Timestamp, to: Timestamp },
    #[error("{candidate} has an attempt that is not begun; reopen the exam to them instead")]
    AttemptNotStarted { candidate: String },
    #[error("{candidate} has finished; only a resit lets them go on")]
    AttemptFinished { candidate: String },
    #[error("{candidate} can see the answers; only a resit lets them go on")]
    AttemptReleased { candidate: String },
    #[error(
        "the exam was closed, so more time would not help {candidate}; reopen it to them instead"
    )]
    ExamClosed { candidate: String },
}

/// Why the exam settings in a log's header cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("it was sat under marking rules {version}, from a newer dxpath; upgrade to open it")]
    UnsupportedRules { version: u64 },
    #[error("its exam settings are invalid: {0}")]
    Invalid(serde_json::Error),
    #[error("the `order` or `case_weights` of its exam settings do not fit its {case_count} cases")]
    CaseMismatch { case_count: usize },
}

#[derive(Debug, thiserror::Error)]
pub struct ExamParseError {
    pub exam_errors: SourceErrors,
    /// These quote figures, so a candidate must not be shown them.
    pub(crate) scenario_errors: Vec<SourceErrors>,
}

impl fmt::Display for ExamParseError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.exam_errors)?;
        self.scenario_errors
            .iter()
            .try_for_each(|errors| write!(out, "\n\n{errors}"))
    }
}
