//! The plan at one state, as `dxpath plan` shows it.

mod tree;

use super::document::{Block, Document};
use super::ranking::{describe_state, tabulate_diagnoses};
use crate::model::Outcome;
use crate::planner::{Evaluation, Move, PlanError, Planner, PolicyTree, REASONABLE_REGRET};
use crate::scenario::Scenario;
use crate::text::{self, Column, Table};

const MAX_ACTION_ROWS: usize = 10;
/// The significant digits of an expected loss.
pub(super) const LOSS_DIGITS: usize = 4;

pub(crate) fn describe_plan(
    scenario: &Scenario,
    planner: &Planner,
    results: &[(usize, Outcome)],
) -> Result<Document, PlanError> {
    let evaluation = planner.evaluate(results)?;
    let presenting = &planner.get_setup().presenting;
    let mut document = describe_state(scenario, &[&presenting[..], results].concat());
    let unknown = scenario
        .list_presenting_tests()
        .filter(|&test| presenting.iter().all(|result| result.0 != test));
    let unknown: Vec<_> = unknown
        .map(|test| format!("`{}`", scenario.tests[test].id))
        .collect();
    if !unknown.is_empty() {
        document.push_paragraphs(&format!(
            "Presenting findings left out: {}. Give them with --observe.",
            text::format_truncated_list(&unknown, 8)
        ));
    }
    let (qualifier, policy) = if evaluation.is_exact {
        ("exact", "The best policy")
    } else {
        (
            "an estimate, as are the tests' losses",
            "The best policy found",
        )
    };
    document.extend([
        Block::Break,
        tabulate_diagnoses(scenario, &evaluation.belief, None).into(),
        Block::Break,
        tabulate_moves(scenario, &evaluation).into(),
        Block::Break,
        Block::Paragraph(format!(
            "Expected loss: {} ({qualifier}).",
            scenario.format_rounded_loss(evaluation.value, LOSS_DIGITS)
        )),
        Block::Paragraph(format!(
            "With the diagnosis known: {}.",
            scenario.format_rounded_loss(evaluation.known_diagnosis_loss, LOSS_DIGITS)
        )),
        Block::Break,
        Block::Paragraph(format!("{policy} starts:")),
        Block::Drawing(tree::draw_policy(
            scenario,
            &PolicyTree::build(planner, results)?,
        )),
    ]);
    Ok(document)
}

fn tabulate_moves(scenario: &Scenario, evaluation: &Evaluation) -> Table {
    let actions = evaluation.actions.iter().take(MAX_ACTION_ROWS);
    let mut entries: Vec<_> = actions.chain(&evaluation.tests).collect();
    entries.sort_by(|a, b| a.regret.total_cmp(&b.regret));
    let tolerance = REASONABLE_REGRET * evaluation.compute_avoidable_loss();
    // Four significant figures of the value, so that the columns line up at any scale.
    let magnitude = evaluation.value.abs().log10().floor();
    let decimals = if magnitude.is_finite() {
        (3.0 - magnitude).clamp(0.0, 9.0) as usize
    } else {
        3
    };
    let mut table = Table::new([
        Column::left("move"),
        Column::right("harm"),
        Column::right("expected loss"),
        Column::right("regret"),
        Column::left(""),
    ]);
    for entry in entries {
        let rating = match entry.choice {
            choice if choice == evaluation.get_best_move() => "best",
            _ if entry.regret <= tolerance => "reasonable",
            _ => "",
        };
        let is_test = matches!(entry.choice, Move::Test(_));
        table.add_row([
            tree::format_move(scenario, entry.choice),
            if is_test {
                text::format_amount(entry.harm)
            } else {
                String::new()
            },
            text::format_measure(entry.expected_loss, decimals),
            text::format_measure(entry.regret, decimals),
            rating.to_owned(),
        ]);
    }
    if evaluation.actions.len() > MAX_ACTION_ROWS {
        table.add_row([text::format_count(
            evaluation.actions.len() - MAX_ACTION_ROWS,
            "worse action",
        )]);
    }
    table
}
