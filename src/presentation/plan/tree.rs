//! The first levels of the best policy, as an indented tree.

use crate::belief::Belief;
use crate::planner::{Move, PolicyEdge, PolicyNode, PolicyTree};
use crate::scenario::Scenario;
use crate::text;

/// Returns "test ID" or "act ID", as typed in a script.
pub(crate) fn format_move(scenario: &Scenario, choice: Move) -> String {
    let verb = if matches!(choice, Move::Act(_)) {
        "act"
    } else {
        "test"
    };
    format!(
        "{verb} {}",
        text::sanitize_line(scenario.get_move_id(choice))
    )
}

/// Returns the lines of the tree.
pub(crate) fn draw_policy(scenario: &Scenario, tree: &PolicyTree) -> Vec<String> {
    let root = &tree.nodes[0];
    let mut lines = vec![format_move(scenario, root.choice)];
    draw_children(scenario, &tree.nodes, root, "", &mut lines);
    lines
}

fn format_edge(scenario: &Scenario, edge: &PolicyEdge) -> String {
    let probability = text::format_percent(edge.branch.probability);
    match edge.branch.band {
        Some((start, end)) => format!("{} ({probability})", format_band(start, end)),
        None => format!(
            "{} ({probability}), {}",
            scenario.tests[edge.test].format_result(edge.branch.outcome),
            format_belief(scenario, &edge.posterior)
        ),
    }
}

fn format_band(start: f64, end: f64) -> String {
    match (start.is_finite(), end.is_finite()) {
        (true, true) => format!(
            "about {} to {}",
            text::format_amount(start),
            text::format_amount(end)
        ),
        (true, false) => format!("above about {}", text::format_amount(start)),
        (false, true) => format!("below about {}", text::format_amount(end)),
        (false, false) => "any value".to_owned(),
    }
}

/// Gives the first of two diagnoses throughout, and otherwise the likeliest.
fn format_belief(scenario: &Scenario, belief: &Belief) -> String {
    let diagnosis = if belief.len() == 2 {
        0
    } else {
        belief.find_most_likely_diagnosis()
    };
    let id = text::truncate_to_width(&scenario.diagnoses[diagnosis].id, 24);
    format!("P({id}) = {}", text::format_percent(belief[diagnosis]))
}

fn draw_children(
    scenario: &Scenario,
    nodes: &[PolicyNode],
    parent: &PolicyNode,
    indent: &str,
    lines: &mut Vec<String>,
) {
    for (position, edge) in parent.edges.iter().enumerate() {
        let node = &nodes[edge.child];
        let is_last = position + 1 == parent.edges.len() && parent.omitted_count == 0;
        let (connector, continuation) = if is_last {
            ("`-", "   ")
        } else {
            ("|-", "|  ")
        };
        let is_cut_short = matches!(node.choice, Move::Test(_)) && node.edges.is_empty();
        let ellipsis = if is_cut_short { " ..." } else { "" };
        lines.push(format!(
            "{indent}{connector} {}: {}{ellipsis}",
            format_edge(scenario, edge),
            format_move(scenario, node.choice)
        ));
        draw_children(
            scenario,
            nodes,
            node,
            &format!("{indent}{continuation}"),
            lines,
        );
    }
    if parent.omitted_count > 0 {
        lines.push(format!(
            "{indent}`- {}",
            text::format_count(parent.omitted_count, "rarer result")
        ));
    }
}
