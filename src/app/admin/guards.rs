//! The guards that reject a teacher's action, for `dxpath exam` and `dxpath class` alike.

use crate::text;

#[derive(Debug, thiserror::Error)]
pub enum GuardError {
    #[error(
        "releasing would end {} for good; wait until none is still running, or add --force",
        text::format_count(*running_count, "running attempt")
    )]
    ReleaseEndsAttempts { running_count: usize },
    #[error(
        "releasing would cancel the resit of {}; wait until it is sat, or add --force",
        text::format_list(ids, "and")
    )]
    ReleaseCancelsResits { ids: Vec<String> },
    #[error(
        "a resit would end the running attempt of {} for good; if you mean that, add --force",
        text::format_list(ids, "and")
    )]
    ResitEndsAttempts { ids: Vec<String> },
    #[error(
        "those who sat `{name}` can see its answers; to let the rest sit it even so, add --force"
    )]
    AlreadyReleased { name: String },
    #[error("`{name}` is too easy to pass: {cause}. To open it even so, add --force")]
    BlindPass {
        name: String,
        cause: crate::exam::BlindPassError,
    },
    #[error("that time was already given back; `dxpath class history` lists the outages")]
    DuplicateOutage,
    #[error(
        "that would add no time for {} at `{name}`: {cause}",
        id.as_deref().unwrap_or("any student")
    )]
    NoTimeAdded {
        name: String,
        id: Option<String>,
        cause: NoEffectCause,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum NoEffectCause {
    #[error(
        "it was closed; first undo that with `dxpath class open`, or use `dxpath class reopen`"
    )]
    Closed,
    #[error("no unfinished attempt and no closing time lost any of that time")]
    NoTimeLost,
    #[error("the deadline would still be in the past; use `dxpath class reopen`")]
    DeadlinePassed,
    #[error("there is no time limit or closing time to extend")]
    NoDeadline,
}

/// Fails if a release would end a running attempt or cancel a resit that has not started.
pub(crate) fn check_release(
    running_ids: Vec<String>,
    pending_resit_ids: Vec<String>,
) -> Result<(), GuardError> {
    if let running_count @ 1.. = running_ids.len() {
        return Err(GuardError::ReleaseEndsAttempts { running_count });
    }
    if !pending_resit_ids.is_empty() {
        return Err(GuardError::ReleaseCancelsResits {
            ids: pending_resit_ids,
        });
    }
    Ok(())
}

/// `running_ids` are the candidates for a resit whose attempts are running.
pub(crate) fn check_resit(running_ids: Vec<String>) -> Result<(), GuardError> {
    if !running_ids.is_empty() {
        return Err(GuardError::ResitEndsAttempts { ids: running_ids });
    }
    Ok(())
}
