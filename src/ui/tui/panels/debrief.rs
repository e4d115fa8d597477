//! The debrief panel: the true diagnosis, and the session compared with the ideal one.

use ratatui::layout::Rect;

use super::belief_path::{self, DiagramOverlay};
use crate::presentation::session::describe_review;
use crate::session::{Debrief, View};
use crate::text::{self, format_percent};
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, wrap_paragraph};
use crate::ui::tui::diagram::{BeliefPath, PointMarker};
use crate::ui::tui::document_rows::build_document_rows;
use crate::ui::tui::pager::ScrollState;

/// Returns the height of the step table in a finished session.
pub(crate) fn count_bottom_rows(view: &View) -> usize {
    let max_count = if view.diagnosis_count() > 3 { 3 } else { 5 };
    1 + view.list_steps().len().clamp(2, max_count)
}

/// Returns the ideal path, with a letter at each step.
pub(crate) fn build_ideal_path_overlay<'a>(
    view: &View<'a>,
    debrief: &Debrief<'a>,
) -> DiagramOverlay<'a> {
    let beliefs = debrief.ideal_path.iter().map(|step| &step.posterior[..]);
    let mark = |(index, belief)| PointMarker {
        belief,
        label: belief_path::index_to_letter(index),
        style: TextStyle::Overlay,
    };
    let start = view.visible_prior().map(|prior| &prior[..]);
    DiagramOverlay {
        cursor: None,
        markers: beliefs.clone().enumerate().rev().map(mark).collect(),
        paths: vec![BeliefPath::for_overlay(
            start.into_iter().chain(beliefs).collect(),
        )],
        legend: vec![belief_path::build_legend_entry(
            "a",
            "ideal",
            TextStyle::Overlay,
        )],
    }
}

pub fn draw(
    canvas: &mut Canvas,
    mut area: Rect,
    view: &View,
    debrief: &Debrief,
    scroll: &mut ScrollState,
) {
    canvas.draw_heading(&mut area, "Outcome", "");
    let width = usize::from(area.width);
    let mut style = get_outcome_style(debrief);
    let mut rows = Vec::new();
    for sentence in debrief.format_sentences(view) {
        rows.extend(wrap_paragraph(&sentence, width, std::mem::take(&mut style)));
    }
    rows.push(Row::default());
    if debrief.is_pending {
        rows.push(Row::new("Reviewing your moves...", TextStyle::Dim));
    } else {
        if debrief.review.is_some() {
            rows.extend(build_document_rows(&describe_review(view), width));
            rows.push(Row::default());
        }
        rows.extend(build_path_rows(view, debrief, width));
    }
    let patient_label = match (debrief.patient_id, debrief.seed) {
        (Some(id), _) => Some(format!("This was patient {id}.")),
        (None, seed) => seed.map(|seed| format!("This patient was drawn with seed {seed}.")),
    };
    let notes = [
        (debrief.patient_note, TextStyle::Plain),
        (
            view.get_diagnosis(debrief.true_diagnosis).teaching_note,
            TextStyle::Plain,
        ),
        (
            debrief
                .action
                .and_then(|action| view.get_action(action).label.teaching_note),
            TextStyle::Plain,
        ),
        (view.teaching_note(), TextStyle::Plain),
        (patient_label.as_deref(), TextStyle::Dim),
    ];
    for (note, style) in notes {
        if let Some(note) = note {
            rows.push(Row::default());
            rows.extend(wrap_paragraph(note, width, style));
        }
    }
    scroll.draw(canvas, area, &rows);
}

/// With actions, the outcome is not styled as right or wrong, since luck has a part in it.
fn get_outcome_style(debrief: &Debrief) -> TextStyle {
    match debrief.declared_diagnosis {
        _ if debrief.action.is_some() => TextStyle::Bold,
        Some(declared) if declared == debrief.true_diagnosis => TextStyle::Success,
        _ => TextStyle::Error,
    }
}

/// Compares the subject's tests with the ideal path, and lists that path's steps.
fn build_path_rows(view: &View, debrief: &Debrief, width: usize) -> Vec<Row> {
    let build_total_row = |label, test_count, cost, harm, style| {
        let (name, amount) = if view.has_actions() {
            ("harm", harm)
        } else {
            ("cost", cost)
        };
        let total = format!(
            "{}, {name} {}",
            text::format_count(test_count, "test"),
            text::format_amount(amount)
        );
        Row::default()
            .append_left(label, 12, style)
            .append(total, TextStyle::Plain)
    };
    let is_estimate = debrief.review.is_some_and(|review| !review.is_exact());
    let mut rows = vec![
        build_total_row(
            "Your path",
            view.list_steps().len(),
            view.total_cost(),
            view.total_harm(),
            TextStyle::Subject,
        ),
        build_total_row(
            if is_estimate {
                "Best found"
            } else {
                "Ideal path"
            },
            debrief.ideal_path.len(),
            debrief.compute_ideal_cost(),
            debrief.compute_ideal_harm(),
            TextStyle::Overlay,
        ),
    ];
    // Thresholds apply to the target diagnosis, whether or not it is the true one.
    let is_line = view.has_actions() && view.diagnosis_count() == 2;
    let diagnosis = if is_line {
        view.get_target_diagnosis()
    } else {
        debrief.true_diagnosis
    };
    for (index, step) in debrief.ideal_path.iter().enumerate() {
        let row = Row::default()
            .append_left(&belief_path::index_to_letter(index), 2, TextStyle::Overlay)
            .append_left(
                &view.format_finding(step.test, step.outcome),
                width.min(60) - 9,
                TextStyle::Plain,
            );
        rows.push(row.append_right(
            &format_percent(step.posterior[diagnosis]),
            7,
            TextStyle::Plain,
        ));
    }
    if let Some(action) = debrief.ideal_action {
        let name = view.get_action(action).label.name;
        let when = if debrief.ideal_path.is_empty() {
            "at once"
        } else {
            "then"
        };
        rows.push(Row::new(format!("  {when}: {name}"), TextStyle::Plain));
    }
    if !debrief.ideal_path.is_empty() {
        let note = format!(
            "(with the chance of {} after each)",
            view.get_diagnosis(diagnosis).name
        );
        rows.extend(wrap_paragraph(&note, width, TextStyle::Dim));
    }
    rows
}
