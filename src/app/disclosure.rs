//! Decides what a user is told of an error. A student in a class gets only its category; the
//! details, which may contain paths and hidden figures, go to the teacher's log.

use std::fmt::Display;

use std::sync::Arc;

use super::class_service::ClassService;
use super::error::UserError;
use crate::exam::ExamError;
use crate::session::LogStoreError;
use crate::storage;

#[derive(Clone)]
pub(super) enum Audience {
    /// A user on their own machine, who can read the files anyway.
    Owner,
    Student {
        service: Arc<ClassService>,
        id: String,
    },
}

impl Audience {
    /// Writes `error` in full to the class's connection log, if there is one.
    pub(crate) fn report_error(&self, error: impl Display) {
        if let Self::Student { service, id } = self {
            service.log_error(format!("for {id}: {error:#}"));
        }
    }

    pub(crate) fn disclose_exam_error(&self, error: ExamError) -> UserError {
        let category = match error {
            ExamError::Admission(error) => return error.into(),
            ExamError::Storage(storage::Error::Locked { .. }) => return UserError::AttemptLocked,
            ExamError::Storage(storage::Error::Write { ref cause, .. }) => {
                UserError::AttemptNotWritable(cause.kind())
            }
            _ => UserError::AttemptUnreadable,
        };
        self.disclose(error.into(), category)
    }

    /// For an error from a practice log or a presence record.
    pub(crate) fn disclose_record_error(&self, error: impl Into<LogStoreError>) -> UserError {
        let error = error.into();
        let category = match error {
            LogStoreError::Command(error) => return error.into(),
            LogStoreError::Storage(storage::Error::Locked { .. }) => UserError::RecordLocked,
            LogStoreError::Storage(storage::Error::Write { ref cause, .. })
            | LogStoreError::CreateDirectory {
                source: ref cause, ..
            } => UserError::RecordNotWritable(cause.kind()),
            _ => UserError::RecordUnreadable,
        };
        self.disclose(error.into(), category)
    }

    fn disclose(&self, error: anyhow::Error, category: UserError) -> UserError {
        self.report_error(&error);
        match self {
            Self::Owner => UserError::Local(error),
            Self::Student { .. } => category,
        }
    }
}
