//! The errors that end a remote command.

use std::io;

use crate::app::UserError;

/// Each is shown to the student.
#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error(transparent)]
    Usage(clap::Error),
    #[error("error: {0}\n")]
    User(#[from] UserError),
    /// An error of the connection, which names no file.
    #[error("error: {0}\n")]
    Connection(#[from] io::Error),
    /// Line mode rejected piped input.
    #[error("error: {0}\n")]
    RejectedInput(crate::ui::line::InputError),
}

impl RemoteError {
    pub(crate) fn get_exit_status(&self) -> u32 {
        match self {
            Self::Usage(_) => 2,
            Self::User(_) | Self::Connection(_) | Self::RejectedInput(_) => 1,
        }
    }
}
