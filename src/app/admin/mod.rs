//! A teacher's actions on an exam, with their guards.

mod class_exam;
mod guards;
mod records;
mod regrade;

pub(crate) use class_exam::{AdminEvent, ClassExamAdmin, ClassExamRequest, list_class_actions};
pub(crate) use records::{ExamRecords, open_local_store};
pub(crate) use regrade::{RegradePreview, RegradeRequest};
