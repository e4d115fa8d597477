//! Integration tests of the `dxpath` binary.

mod accuracy;
mod class;
mod decisions;
mod docs;
mod exams;
mod fit;
mod formats;
mod import;
mod integrity;
mod library;
mod line_mode;
mod planning;
mod ranking;
mod replay;
mod reports;
mod scenarios;
mod sessions;
mod sites;
mod ssh;
mod support;
mod tui;
mod workflows;
