//! A scenario as `dxpath check` shows it, for its author to verify.

mod decision;
mod summary;

use super::accuracy::{compare_ratios, list_test_sources};
use super::document::{Block, Document};
use crate::planner::PlanError;
use crate::scenario::Scenario;

/// `file` is the path or built-in name that the user gave.
pub(crate) fn describe_scenario(file: &str, scenario: &Scenario) -> Result<Document, PlanError> {
    let mut document = summary::describe_model(file, scenario);
    for section in [
        compare_ratios(scenario),
        list_test_sources(scenario),
        decision::describe_decision(scenario)?,
    ] {
        if !section.blocks.is_empty() {
            document.push(Block::Break);
            document.append(section);
        }
    }
    Ok(document)
}
