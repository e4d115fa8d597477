//! Tables from delimited text or workbooks, as spreadsheets save them and users type them.

mod columns;
mod delimited;
mod error;
mod grid;
mod layout;
mod levels;
mod limits;
mod load;
mod missing;
mod notation;
mod numbers;
mod roster;
#[cfg(test)]
mod tests;
mod warning;
mod workbook;

pub use columns::Table;
pub(crate) use error::TableError;
pub use levels::Levels;
pub(crate) use roster::{IdColumn, Person, Roster, RosterKind};
