//! The errors that a user may read.

use std::io;

use super::session_control::DisconnectReason;
use crate::class::QuotaExceeded;
use crate::exam::AdmissionError;
use crate::input::names::LookupError;

use crate::scenario::PatientError;
use crate::session::{CommandError, FeedbackWithheld};

/// Only `Local` can contain a path or a hidden figure. Errors that might are converted in
/// `disclosure.rs`, and must never get a `From` implementation.
#[derive(Debug, thiserror::Error)]
pub enum UserError {
    #[error(transparent)]
    Disconnected(#[from] DisconnectReason),
    #[error(transparent)]
    QuotaExceeded(#[from] QuotaExceeded),
    #[error(transparent)]
    UnknownName(#[from] LookupError),
    #[error(transparent)]
    Admission(#[from] AdmissionError),
    #[error(transparent)]
    FeedbackWithheld(#[from] FeedbackWithheld),
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    Patient(#[from] PatientError),

    #[error("your attempt at `{name}` is running; everything else is closed until it ends")]
    ExamInProgress { name: String },
    /// Also for a name that is no exam's, so that a draft cannot be detected.
    #[error("the exam `{name}` is not open; `list` shows those that are")]
    ExamNotListed { name: String },
    #[error("the exam `{name}` is {status}")]
    ExamUnavailable { name: String, status: String },
    #[error("the exam was changed while you were reading, and has not started")]
    ExamChanged,

    /// Omits the reason, which is that an unreleased exam lists the patient.
    #[error("that patient is not available for practice; choose another")]
    PatientReserved,
    #[error("that session is over")]
    SessionOver,
    #[error("you have no unfinished session; start one with `play`")]
    NoUnfinishedSession,
    #[error("you have no such session {number}; `replay` lists yours")]
    UnknownSessionNumber { number: usize },
    #[error("that session is no longer there")]
    LogMissing,
    #[error("that attempt is not available now")]
    LogWithheld,
    #[error("there is no profile yet: work up a patient first")]
    NoProfile,
    #[error("the profile could not be computed")]
    ProfileFailed,

    #[error("this attempt is open in another window; close that one first")]
    AttemptLocked,
    #[error("the attempt cannot be saved ({0}); tell your teacher")]
    AttemptNotWritable(io::ErrorKind),
    #[error("this exam's records cannot be opened; tell your teacher")]
    AttemptUnreadable,
    #[error("your records are in use elsewhere; try again in a moment")]
    RecordLocked,
    #[error("nothing can be saved on the server ({0}); tell your teacher")]
    RecordNotWritable(io::ErrorKind),
    #[error("this record cannot be read; tell your teacher")]
    RecordUnreadable,
    #[error("the class cannot be opened; tell your teacher")]
    ClassUnavailable,
    #[error("dxpath had an internal error; every confirmed answer is saved, so log in again")]
    Crashed,

    /// The complete error, for a user who owns the files.
    #[error("{0:#}")]
    Local(anyhow::Error),
}
