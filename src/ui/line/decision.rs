//! Actions, thresholds and advice, in lines.

use super::format::{MAX_LISTED_DIAGNOSES, format_id_and_name, format_labelled};
use crate::planner::Move;
use crate::presentation::session::{describe_contrast, describe_thresholds, describe_worth};
use crate::session::{TestOption, View};
use crate::text::format_amount;

const MAX_LISTED_ACTIONS: usize = 8;

/// Lists the actions for a case's introduction, unless the list would be long.
pub(super) fn introduce_actions(view: &View) -> Vec<String> {
    match view.action_count() {
        0 => Vec::new(),
        1..=MAX_LISTED_ACTIONS if view.diagnosis_count() <= MAX_LISTED_DIAGNOSES => {
            list_actions(view, None)
        }
        count => vec![format!(
            "There are {count} actions; `actions` lists them with their losses."
        )],
    }
}

/// Answers `actions`.
pub(super) fn describe_actions(view: &View) -> Vec<String> {
    let mut lines = list_actions(view, view.compute_expected_losses());
    lines.extend(describe_thresholds(view));
    lines
}

fn list_actions(view: &View, expected_losses: Option<Vec<f64>>) -> Vec<String> {
    let unit = view.loss_unit().map(|unit| format!(", in {unit}"));
    let mut lines = vec![format!(
        "Actions, with the loss under each diagnosis{}:",
        unit.unwrap_or_default()
    )];
    for (index, action) in view.list_actions().enumerate() {
        let losses = view.list_diagnoses().zip(action.losses);
        let losses = losses.map(|(label, &loss)| format!("{} {}", label.name, format_amount(loss)));
        let name = format_id_and_name(action.label.id, action.label.name);
        let mut line = format!("  - {name}: {}", losses.collect::<Vec<_>>().join(", "));
        if let Some(expected_losses) = &expected_losses {
            line += &format!(
                "; by your belief, expect {}",
                view.format_loss(expected_losses[index])
            );
        }
        line.extend(
            action
                .label
                .description
                .map(|text| format!(". {}", text.trim())),
        );
        lines.push(line);
    }
    lines
}

/// Returns what precedes the list of tests when a move is to be chosen.
pub(super) fn describe_advice(view: &View) -> Vec<String> {
    let Some(advice) = view.get_advice() else {
        return Vec::new();
    };
    let mut lines = Vec::from_iter(describe_thresholds(view));
    if advice.is_acting_reasonable() {
        let is_best = matches!(advice.evaluation.get_best_move(), Move::Act(_));
        lines.push(match (is_best, advice.evaluation.is_exact) {
            (true, true) => "The results so far are enough to act on.".to_owned(),
            (true, false) => "The results so far seem enough to act on.".to_owned(),
            (false, _) => "It is reasonable to act now: more tests would add little.".to_owned(),
        });
    }
    lines.extend(format_labelled("Note", describe_contrast(view)));
    lines
}

/// Returns whether the test of `option` is worth ordering, where advice is shown.
pub(super) fn format_worth(option: &TestOption, view: &View) -> Option<&'static str> {
    Some(describe_worth(option.worth?, view.get_advice()?))
}
