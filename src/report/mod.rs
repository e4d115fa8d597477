//! Renders a `Document` as terminal lines or HTML, and records as CSV or JSON.

pub(crate) mod class_json;
pub mod exam;
pub(crate) mod html;
mod profile_json;
pub(crate) mod sites_export;
mod step_csv;
pub(crate) mod terminal;

pub(crate) use profile_json::ReportJson;
pub(crate) use step_csv::write_step_csv;
