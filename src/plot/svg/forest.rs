//! Forest plots: one estimate and its interval in each row.

use super::canvas::{ANCHOR_END, ANCHOR_MIDDLE, Canvas, ColourRole, Svg};
use super::chart::Axis;
use crate::text;

const PLOT_WIDTH: f64 = 200.0;
const ROW_HEIGHT: f64 = 20.0;
const MAX_LABEL_WIDTH: usize = 44;
/// The approximate width of a character in the style sheet's font.
const CHARACTER_WIDTH: f64 = 6.2;

pub struct ForestRow {
    pub label: String,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    pub colour: ColourRole,
}

/// Renders `rows` as a forest plot, with a dashed line at `reference`.
pub(crate) fn render_forest_plot(title: &str, rows: &[ForestRow], reference: Option<f64>) -> Svg {
    let extent = |row: &ForestRow| {
        let (low, high) = row.interval.unwrap_or((row.value, row.value));
        [low, row.value, high]
    };
    let axis = Axis::from_values(title, rows.iter().flat_map(extent).chain(reference));
    let label_width = rows.iter().map(|row| text::measure_width(&row.label)).max();
    let left = (label_width.unwrap_or(0).clamp(10, MAX_LABEL_WIDTH) as f64 * CHARACTER_WIDTH
        + 20.0)
        .round();
    let (right, bottom) = (left + PLOT_WIDTH, ROW_HEIGHT * rows.len() as f64 + 8.0);
    let to_x = |value| axis.map_value(value, left, right);

    let mut canvas = Canvas::default();
    for (value, label) in axis.list_ticks() {
        canvas.draw_polyline("grid", [(to_x(value), 0.0), (to_x(value), bottom)]);
        canvas.draw_text(ANCHOR_MIDDLE, (to_x(value), bottom + 15.0), &label);
    }
    canvas.draw_polyline("frame", [(left, bottom), (right, bottom)]);
    let title_position = ((left + right) / 2.0, bottom + 31.0);
    canvas.draw_text(format_args!("{ANCHOR_MIDDLE} name"), title_position, title);
    if let Some(x) = reference.map(to_x) {
        canvas.draw_polyline("guide ideal", [(x, 0.0), (x, bottom)]);
    }
    for (index, row) in rows.iter().enumerate() {
        let y = ROW_HEIGHT * index as f64 + 14.0;
        let label = text::truncate_to_width(&row.label, MAX_LABEL_WIDTH);
        canvas.draw_text(ANCHOR_END, (left - 10.0, y + 3.5), &label);
        if let Some((low, high)) = row.interval {
            let ends = [(to_x(low), y), (to_x(high), y)];
            canvas.draw_polyline(format_args!("path {}", row.colour), ends);
        }
        let tooltip = text::format_amount(row.value);
        canvas.draw_circle(row.colour, (to_x(row.value), y), 3.6, &tooltip);
    }
    canvas.into_svg((right + 18.0, bottom + 38.0), title)
}
