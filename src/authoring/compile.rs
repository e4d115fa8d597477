//! Validation of a generated scenario, so that a file that would not open is never saved.

use crate::input::SourceError;
use crate::scenario::write::Draft;
use crate::scenario::{Scenario, limits};

const MAX_REPORTED_ERRORS: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum DraftError {
    #[error(
        "the scenario has {byte_count} bytes, over the limit of {} MiB",
        limits::MAX_FILE_MEBIBYTES
    )]
    TooLarge { byte_count: usize },
    #[error("{}", join_messages(.0))]
    Invalid(Vec<SourceError>),
}

/// Omits positions, since they refer to text that the user has not seen.
fn join_messages(errors: &[SourceError]) -> String {
    let messages = errors.iter().map(|error| error.message.as_str());
    Vec::from_iter(messages.take(MAX_REPORTED_ERRORS)).join("\n")
}

/// Serialises `draft` and returns its TOML if that compiles.
pub(crate) fn serialize_and_validate(draft: &Draft) -> Result<String, DraftError> {
    let text = draft.to_string();
    let byte_count = text.len();
    if byte_count as u64 > limits::MAX_FILE_MEBIBYTES << 20 {
        return Err(DraftError::TooLarge { byte_count });
    }
    Scenario::compile_unsaved("", &text).map_err(DraftError::Invalid)?;
    Ok(text)
}
