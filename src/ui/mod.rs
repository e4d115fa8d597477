//! The full screen and line mode.

mod case_options;
pub(crate) mod decoder;
pub(crate) mod line;
pub mod tui;

pub(crate) use case_options::CaseOptions;
