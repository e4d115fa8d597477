//! Errors in the contents of a log, and in starting or resuming one.

use std::io;
use std::path::PathBuf;

use serde_json::Value;

use super::command::CommandError;
use crate::input::names::LookupError;
use crate::scenario::{LoadError, PatientError};
use crate::storage;

/// Why a well-formed line of a log cannot be applied.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("it has no case")]
    NoCases,
    #[error("its scenario {0}")]
    Scenario(#[from] LoadError),
    #[error("the scenario with index {index} is missing")]
    MissingScenario { index: usize },
    #[error("the patient's prior has {actual} probabilities, expected {expected}")]
    PriorLength { expected: usize, actual: usize },
    #[error("`{test_id}` cannot have the result {result}")]
    InvalidResult { test_id: String, result: Value },
    #[error("{result} is not this patient's `{test_id}`")]
    ResultMismatch { test_id: String, result: Value },
    #[error("the diagnosis `{diagnosis_id}` does not lead to the action `{action_id}`")]
    ActionMismatch {
        diagnosis_id: String,
        action_id: String,
    },
    #[error("unexpected belief event: no belief is due at this step")]
    UnexpectedBelief,
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Patient(#[from] PatientError),
    #[error(transparent)]
    Command(#[from] CommandError),
}

/// Why a practice session cannot be started, forked or resumed. All but `Command` may hold a path.
#[derive(Debug, thiserror::Error)]
pub enum LogStoreError {
    #[error("there is no home directory; set DXPATH_DATA to a directory")]
    NoHomeDirectory,
    #[error("cannot create the directory {}", path.display())]
    CreateDirectory { path: PathBuf, source: io::Error },
    #[error("{} is an exam attempt; carry it on with `dxpath exam take`", path.display())]
    ExamAttempt { path: PathBuf },
    #[error("{} is finished; see it with `dxpath replay`", path.display())]
    Finished { path: PathBuf },
    #[error(transparent)]
    Storage(#[from] storage::Error),
    #[error(transparent)]
    Command(#[from] CommandError),
}
