//! The class directory: enrolment, catalogue, presence and quota.
//!
//! The server, the teacher's commands and logins through another sshd are separate processes, which
//! share state only through the files in this directory.

mod access_code;
mod catalogue;
mod connection_log;
mod create;
mod directory;
mod enrolment;
mod error;
mod exam_entry;
mod file_cache;
mod heartbeat;
mod outages;
mod presence;
mod quota;
mod roster;
mod status;

pub(crate) use catalogue::{Catalogue, CatalogueSnapshot};
pub(crate) use connection_log::ConnectionLog;
pub(crate) use create::create_class;
pub(crate) use directory::{Class, PRACTICE_DIRECTORY, find_log_directory, find_roster_file};
pub(crate) use enrolment::{
    ChangeKind, Credential, Enrolment, EnrolmentChange, EnrolmentWriter, IssuedCode,
};
pub(crate) use exam_entry::{ExamEntry, Withholding};
pub(crate) use file_cache::FileVersion;
pub(crate) use heartbeat::{HEARTBEAT_TIMEOUT, Heartbeat};
pub(crate) use outages::Outage;
pub(crate) use presence::{Location, PresenceLock, TakeoverRequest};
pub(crate) use quota::{DiskUsage, QuotaExceeded};
pub(crate) use roster::StudentDetails;
pub(crate) use status::{AttemptOverview, ClassProblem, ClassStatus, ServerHealth, StudentStatus};
