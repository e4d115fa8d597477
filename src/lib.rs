//! Learn and examine diagnostic reasoning in the terminal.
//!
//! `docs/architecture.md` lists the modules and the order in which they may import each other.

pub mod app;
mod authoring;
pub mod belief;
pub mod case;
mod class;
pub mod cli;
pub mod exam;
pub mod input;
mod learning;
mod math;
pub mod model;
pub mod planner;
mod plot;
mod presentation;
mod profile;
pub mod progress;
mod report;
pub mod scenario;
pub mod server;
pub mod session;
pub mod sites;
pub mod storage;
pub mod text;
pub mod ui;
