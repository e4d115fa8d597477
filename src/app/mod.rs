//! The use cases and the access policy, shared by the full screen, line mode, SSH and the command
//! line. Everything here returns data, and no query changes a student's presence.

pub(crate) mod admin;
mod class_service;
mod disclosure;
mod error;
mod exam_flow;
mod heartbeat;
mod local_workspace;
mod own_profile;
mod session_control;
mod student;
mod workspace;

pub(crate) use class_service::{ClassService, Login};
pub(crate) use error::UserError;
pub(crate) use exam_flow::ExamFlow;
pub(crate) use exam_flow::{ExamPage, ExamStage};
pub(crate) use heartbeat::start_heartbeat;
pub use local_workspace::LocalWorkspace;
pub(crate) use own_profile::{PendingProfile, ProfileSource};
pub(crate) use session_control::{DisconnectReason, SessionControl};
pub(crate) use student::{Activity, ClassWorkspace, PracticeRequest, StudentAccess};
pub(crate) use workspace::{ExamListing, Workspace};

#[cfg(test)]
mod tests;
