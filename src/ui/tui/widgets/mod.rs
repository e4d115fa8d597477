//! Widgets that several screens use.

mod list;
mod text_field;

pub(crate) use list::{ListState, Movement};
pub(crate) use text_field::TextField;
