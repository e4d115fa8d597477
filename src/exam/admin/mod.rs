//! The examiner's actions and exports.

mod actions;
mod anonymize;

pub(crate) use anonymize::AnonymizedExport;
