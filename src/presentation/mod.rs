//! Domain data as a [`Document`] of sentences, tables and figures, built once for every front end.

pub(crate) mod accuracy;
pub(crate) mod class;
mod document;
pub(crate) mod exam;
pub(crate) mod fit;
pub(crate) mod import;
pub(crate) mod plan;
pub(crate) mod profile;
pub(crate) mod ranking;
pub(crate) mod regrade;
pub(crate) mod scenario;
pub mod session;
pub(crate) mod sites;

pub(crate) use document::{
    Block, CaptionedTable, Document, Figure, Indicator, ListStyle, Page, Section, Tile,
};
