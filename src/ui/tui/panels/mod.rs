//! The panels that play and replay share. Each shows only what its [`View`] exposes.

pub(crate) mod action_list;
pub(crate) mod belief_path;
pub(crate) mod debrief;
mod decision_regions;
pub(crate) mod detail_pages;
pub(crate) mod diagnosis_list;
pub(crate) mod likelihood_table;
pub(crate) mod step_feedback;
pub(crate) mod step_table;
pub(crate) mod test_ranking;

use std::borrow::Cow;

use ratatui::layout::Rect;

use super::abbreviate::abbreviate_distinctly;
use super::canvas::{
    Canvas, Row, TextStyle, take_bottom, take_left, take_top, to_sentence, wrap_paragraph,
};
use crate::session::{Phase, View};
use crate::text::{self, format_percent};

/// From this height, the side area holds two panels.
const MIN_TALL_ROWS: u16 = 38;
const MAX_STORY_ROWS: usize = 4;

pub struct Layout {
    pub path: Rect,
    /// The area of the probability bars; empty if each diagnosis has a corner.
    pub bars: Rect,
    pub side: Rect,
    /// The full width, under both.
    pub bottom: Rect,
    pub is_tall: bool,
}

impl Layout {
    /// Draws the scenario's caveat and population, and divides the remaining area. `bottom` gets at
    /// least `bottom_rows`.
    pub fn new(canvas: &mut Canvas, mut area: Rect, view: &View, bottom_rows: usize) -> Self {
        let is_tall = area.height >= MIN_TALL_ROWS;
        let bottom = take_bottom(
            &mut area.clone(),
            bottom_rows.max(usize::from(area.height) / 5 - 1),
        );
        area.height -= bottom.height;
        if let Some(story) = view.get_story().filter(|_| is_tall) {
            let rows = wrap_paragraph(story, area.width, TextStyle::Plain);
            canvas.draw_rows(&mut area, &rows[..rows.len().min(MAX_STORY_ROWS)]);
        }
        let caveat = view.format_caveat().map(|caveat| to_sentence(&caveat));
        let notes: Vec<&str> = caveat
            .as_deref()
            .into_iter()
            .chain(view.get_population())
            .collect();
        canvas.draw_text(take_top(&mut area, 1), &notes.join(" "), TextStyle::Dim);
        if is_tall {
            take_top(&mut area, 1);
            take_bottom(&mut area, 1);
        }
        // In a short window the bars span the full width, so that the triangle keeps its size. At
        // the opening the belief editor shows the same values, and the story needs the rows.
        let listed = Some(view.diagnosis_count().min(8))
            .filter(|&count| count > 3)
            .unwrap_or(0);
        let is_short = area.height < 28;
        let has_horizontal_bars = listed > 0 && is_short && view.get_phase() != Phase::Opening;
        let mut bars = take_bottom(
            &mut area,
            if has_horizontal_bars {
                listed.div_ceil(2).min(3)
            } else {
                0
            },
        );

        // The triangle gets the width that its height allows, and the side panel the rest, clamped.
        let width = usize::from(area.width);
        let side = width.saturating_sub(usize::from(area.height) * 5 / 2 + 2);
        let side = side
            .clamp((width * 2 / 5).clamp(42, 76), 76)
            .min(width - 36);
        let mut path = take_left(&mut area, width - side - 2);
        take_left(&mut area, 2);
        let inset_width = (path.width / 2).saturating_sub(listed as u16 + 4).min(44);
        if !is_short && inset_width >= 28 {
            bars = Rect::new(
                path.right() - inset_width,
                path.y + 2,
                inset_width,
                listed as u16,
            );
        } else if !is_short {
            bars = take_bottom(&mut path, listed);
        }
        Self {
            path,
            bars,
            side: area,
            bottom,
            is_tall,
        }
    }
}

/// Returns the diagnosis's name within `columns`, distinct from every other name.
pub(crate) fn fit_diagnosis_name<'a>(
    view: &View<'a>,
    diagnosis: usize,
    columns: usize,
) -> Cow<'a, str> {
    let all = view.list_diagnoses().map(|label| label.name);
    abbreviate_distinctly(view.get_diagnosis(diagnosis).name, all, columns)
}

/// Formats a computed loss to three significant digits, and at most two decimals.
pub(crate) fn format_loss_cell(loss: f64) -> String {
    let decimals = match loss.abs() {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    text::format_measure(loss, decimals)
}

pub(crate) fn max_name_width(view: &View) -> usize {
    let widths = view
        .list_diagnoses()
        .map(|label| text::measure_width(label.name));
    widths.max().unwrap_or(0)
}

/// Applies [`select_top_indices`] to the diagnoses.
pub(crate) fn select_top_diagnoses(
    view: &View,
    max_count: usize,
    weight: impl Fn(usize) -> f64,
) -> Vec<usize> {
    select_top_indices(view.diagnosis_count(), max_count, weight)
}

/// Returns `0..count` if `count` is at most `max_count`, and otherwise the `max_count` indices of
/// greatest `weight`, in descending order.
fn select_top_indices(count: usize, max_count: usize, weight: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..count).collect();
    if count > max_count {
        indices.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        indices.truncate(max_count);
    }
    indices
}

/// Appends a percentage and its bar to `row`, up to `width`.
pub(crate) fn append_probability_bar(
    row: Row,
    canvas: &Canvas,
    probability: f64,
    width: usize,
) -> Row {
    let row = row
        .append_right(&format_percent(probability), 7, TextStyle::Plain)
        .append(" ", TextStyle::Plain);
    let available_width = width.saturating_sub(row.measure_width());
    row.append(
        canvas.format_bar(probability, available_width),
        TextStyle::Accent,
    )
}
