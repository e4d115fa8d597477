//! Sanitises, formats and aligns users' text and numbers for display.

mod join;
mod json;
mod layout;
mod number;
mod sanitize;
mod table;

pub(crate) use join::{format_list, format_truncated_list, join_paragraphs};
pub(crate) use json::{ExtendedReal, write_json};
pub(crate) use layout::{measure_width, pad_to_width, quote_text, truncate_to_width, wrap_lines};
pub use number::format_measure;
pub(crate) use number::{
    format_amount, format_count, format_duration, format_percent, format_thousands,
};
pub use sanitize::sanitize_lines;
pub(crate) use sanitize::{
    escape_spreadsheet_cell, quote_shell_argument, sanitize_line, to_half_width,
};
pub(crate) use table::Alignment;
pub use table::{Column, Table};
