//! The end of a case, in lines.

use super::format::render_document;
use crate::presentation::session::describe_debrief;
use crate::session::View;
use crate::text::{Column, Table, format_amount};

/// Returns the table of steps and the debrief, where the mode reveals them.
pub(super) fn format_debrief(view: &View) -> Vec<String> {
    let debrief = render_document(describe_debrief(view));
    if debrief.is_empty() {
        return debrief;
    }
    [format_step_table(view), debrief].concat()
}

pub(super) fn format_step_table(view: &View) -> Vec<String> {
    let mut table = Table::new(
        [
            Column::right("step"),
            Column::left("test"),
            Column::left("result"),
        ]
        .into_iter()
        .chain(["cost", "H", "I", "J", "T"].map(Column::right))
        .chain([Column::left("verdict")]),
    );
    for step in view.list_steps() {
        let Some(feedback) = step.feedback else {
            return Vec::new();
        };
        let name = view.get_test(step.test).label.name.to_owned();
        let result = view.format_result(step.test, step.outcome);
        let cells = [
            step.number.to_string(),
            name,
            result,
            format_amount(step.cost),
        ]
        .into_iter();
        let verdict = feedback.measures.verdict.as_str().to_owned();
        table.add_row(
            cells
                .chain(feedback.measures.format_indices())
                .chain([verdict]),
        );
    }
    match view.list_steps().len() {
        0 => Vec::new(),
        _ => table.to_string().lines().map(str::to_owned).collect(),
    }
}
