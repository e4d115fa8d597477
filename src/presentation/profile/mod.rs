//! Profiles as sentences, tables and figures, and their layout in a terminal and on a page.

mod class_tables;
mod figures;
mod format;
mod insights;
mod page_layout;
mod report;
mod sentences;
mod tables;
mod terminal_layout;

pub(crate) use insights::describe_insight;
pub(crate) use page_layout::build_report_page;
pub(crate) use report::ProfileReport;
pub(crate) use sentences::{describe_covariate_method, describe_unmatched_ids};
pub(crate) use terminal_layout::{build_own_profile_document, build_report_document};
