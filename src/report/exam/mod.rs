//! An exam's results as CSV and JSON.

mod canvas;

mod gradebook;
mod json;

pub(crate) use gradebook::{Gradebook, write_csv};
pub(crate) use json::results_to_json;
