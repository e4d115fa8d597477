//! Commands, events, and the state they lead to.
//!
//! A [`Command`] is validated against a [`Session`], appended to its [`LogWriter`] as an event, and
//! only then applied. Reading a log into a [`Recording`] validates and applies the same commands, so
//! play, resume, replay and marking cannot disagree. Screens get a [`View`] from a
//! [`SessionController`]. Neither submitting a command nor reading a log runs the planner.

mod background;
mod command;
mod controller;
mod decision_point;
mod error;
mod event;
mod json_summary;
mod log_header;
mod log_store;
mod log_writer;
mod measure_check;
mod preview;
mod recording;
mod scan;
pub(crate) mod script;
mod state_machine;
mod step;
mod stored_outcome;
mod view;

pub(crate) use background::{Access, Deferred};
pub use command::Command;
pub(crate) use command::{CommandError, FeedbackWithheld};
pub(crate) use controller::{PracticeController, SessionController};
pub(crate) use error::LogStoreError;
pub(crate) use json_summary::SessionSummary;
pub use log_header::LogMetadata;
pub use log_store::LogStore;
pub use log_writer::LogWriter;
pub(crate) use preview::Preview;
pub(crate) use recording::{RecordedCommand, Recording, ReplayFrame};
pub(crate) use scan::{is_journal, list_files, scan_logs};
pub(crate) use state_machine::{Phase, Session};
pub(crate) use step::{Finding, Step};
pub(crate) use view::{Debrief, Feedback, Label, StepView, TestOption, View, ViewContext};

#[cfg(test)]
mod tests;
