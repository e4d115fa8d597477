//! Users' files as text or tables, and errors that carry a position in them.

mod file;
pub(crate) mod names;
mod source_error;
pub mod table;
pub(crate) mod toml_reader;

pub(crate) use file::{ReadError, decode_text, read_bytes, read_text};
pub(crate) use source_error::{SourceError, SourceErrors};
