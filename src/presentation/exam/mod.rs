//! Exams as documents: instructions, feedback, results and checks.

mod check;
mod feedback;
mod instructions;
mod move_explanation;
mod part_explanation;
mod results;
mod rubric;
mod sheet;

pub(crate) use check::{describe_lint, describe_simulation, list_simulation_warnings};
pub(crate) use feedback::{describe_conclusion, describe_receipt};
pub(crate) use instructions::describe_instructions;
pub(crate) use results::{build_results_page, describe_results};
pub(crate) use sheet::build_feedback_page;
