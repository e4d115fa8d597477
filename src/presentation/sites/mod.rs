//! A multi-site analysis as sentences, tables and figures.

mod effect;
mod figures;
mod graph_drawing;
mod layout;
mod summary;
mod tables;

pub(crate) use layout::{build_details, build_overview, build_page, build_summary};
pub(crate) use summary::{describe_preservation_failure, describe_warning};
