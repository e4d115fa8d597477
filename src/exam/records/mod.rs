//! An exam's files in a log directory, and the schedule that they imply.

mod action_log;
mod appraisal;
mod attempt_files;
mod attempt_settings;
mod binding;
mod receipt;
mod renames;
mod reservation;
mod revision;
mod scan;
mod schedule;
mod similarity;
mod store;

pub(crate) use action_log::{ActionLog, ExamAction, TimedAction};
pub use appraisal::Appraisal;
pub(crate) use attempt_settings::{AttemptSettings, MarkingRules};
pub(crate) use binding::{bind_records, resolve_record_name};
pub(crate) use receipt::{Receipt, ReceiptRecord};
pub(crate) use reservation::{Reservation, ReservationSource};
pub(crate) use revision::Revision;
pub(crate) use scan::{AttemptScan, CorruptLog};
pub(crate) use schedule::AttemptSchedule;
pub(crate) use store::{AttemptProgress, AttemptSummary, read_settings};
pub use store::{ExamEnvironment, ExamStore};
