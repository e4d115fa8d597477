//! What a student in a class may start and see.

mod access;
mod activity;
mod exams;
mod logs;
mod practice;
mod workspace;

pub(crate) use access::StudentAccess;
pub(crate) use activity::{Activity, PracticeRequest};
pub(crate) use workspace::ClassWorkspace;
