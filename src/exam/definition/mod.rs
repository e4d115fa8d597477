//! An exam's TOML file: its types, parser and lints.

mod exam;
mod lint;
mod load;
mod options;
mod parse;
mod parse_case;
mod patient_identity;
mod schema;

pub(crate) use exam::CaseDefinition;
pub use exam::Exam;
pub(crate) use lint::{ClassContext, Lint};
pub(crate) use options::{ExamPurpose, Timing, Weights};
pub(crate) use patient_identity::PatientIdentity;
pub(crate) use schema::{build_exam_schema, is_exam, is_mock_source, is_scenario_source};
