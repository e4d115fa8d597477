//! The plot for two diagnoses: a probability line under the entropy curve, with any thresholds.

use std::f64::consts::LN_2;

use ratatui::layout::{Margin, Rect};

use super::braille_grid::BrailleGrid;
use super::decision_layer::TEST_REGION_NAME;
use super::{DecisionLayer, Diagram, DiagramBounds};
use crate::belief::compute_entropy;
use crate::plot::Scale;
use crate::text::format_percent;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_bottom, take_top};

const CURVE_SEGMENT_COUNT: usize = 64;
/// In priority order: a tick is omitted if it would touch an earlier one.
const LINEAR_TICKS: [f64; 5] = [0.0, 1.0, 0.5, 0.25, 0.75];
const LOG_ODDS_TICKS: [f64; 9] = [0.5, 0.01, 0.99, 0.1, 0.9, 0.001, 0.999, 0.0001, 0.9999];
/// From this width, a threshold's label includes the word "threshold".
const MIN_WIDTH_FOR_LONG_LABELS: u16 = 56;

/// Returns the bounds, and the first row below the diagram.
pub fn draw(
    diagram: &Diagram,
    canvas: &mut Canvas,
    full_area: Rect,
    scale: Scale,
    decision: Option<&DecisionLayer>,
) -> (DiagramBounds, u16) {
    let mut area = full_area;
    let rows = (area.width / 3 + 6).min(area.height);
    take_top(&mut area, usize::from(full_area.height - rows) / 2);
    area.height = rows;
    let bottom = area.bottom();
    let append_entry =
        |row: Row, entry: &Row| row.append_row(entry.clone()).append("  ", TextStyle::Plain);
    let legend = diagram.legend.iter().fold(Row::default(), append_entry);
    canvas.draw_row_centred(take_bottom(&mut area, 1), &legend);
    let names = take_bottom(&mut area, diagram.count_name_rows(full_area.width).into());
    let ticks = take_bottom(&mut area, 1);
    let clickable = area.union(names);
    let top = take_top(&mut area, 1);
    let mut curve_area = area.inner(Margin::new(1, 0));
    let band_height = decision.map_or(0, |_| 1 + usize::from(rows) / 24);
    let band = take_bottom(&mut curve_area, band_height);
    let axis = take_bottom(&mut curve_area, 1);
    let bounds = DiagramBounds {
        left: axis.x.into(),
        bottom: f64::from(axis.y) + 0.5,
        width: axis.width.into(),
        height: 0.0,
        area: clickable,
        scale,
    };

    canvas.fill(
        axis,
        if canvas.palette.unicode { '─' } else { '-' },
        TextStyle::Plain,
    );
    draw_entropy_curve(diagram, canvas, curve_area, &bounds, decision.is_some());
    match decision {
        Some(layer) => draw_thresholds(canvas, top, band, &bounds, layer),
        None => canvas.draw_row_centred(top, &Row::new("most uncertain", TextStyle::Dim)),
    }
    diagram.draw_paths(canvas, &mut BrailleGrid::new(axis), &bounds);
    if decision.is_some() || scale != Scale::Linear {
        draw_ticks(canvas, ticks, &bounds);
    } else {
        canvas.draw_text(ticks, "certain", TextStyle::Dim);
        canvas.draw_row_centred(ticks, &Row::new("50:50", TextStyle::Dim));
        canvas.draw_row_right(ticks, &Row::new("certain", TextStyle::Dim));
    }
    diagram.draw_lower_names(canvas, names, &bounds);
    (bounds, bottom)
}

/// Returns the column at which the right corner has `probability`.
fn find_column(bounds: &DiagramBounds, probability: f64) -> u16 {
    bounds
        .locate_probabilities([1.0 - probability, probability, 0.0])
        .0 as u16
}

/// Draws the curve, with `o` at the entropy of the first marker.
fn draw_entropy_curve(
    diagram: &Diagram,
    canvas: &mut Canvas,
    area: Rect,
    bounds: &DiagramBounds,
    is_dim: bool,
) {
    let compute_y = |belief: &[f64]| {
        let height = (compute_entropy(belief) / LN_2).max(1e-6);
        f64::from(area.bottom()) - height * f64::from(area.height)
    };
    let mut grid = BrailleGrid::new(area);
    grid.draw_polyline((0..=CURVE_SEGMENT_COUNT).map(|index| {
        let fraction = index as f64 / CURVE_SEGMENT_COUNT as f64;
        let belief = bounds
            .scale
            .to_probabilities([1.0 - fraction, fraction, 0.0]);
        (bounds.left + fraction * bounds.width, compute_y(&belief))
    }));
    grid.flush(
        canvas,
        if is_dim {
            TextStyle::Dim
        } else {
            TextStyle::Plain
        },
        None,
    );
    if let Some(marker) = diagram.markers.first() {
        let x = find_column(bounds, marker.belief[diagram.corners.right]);
        canvas.set_cell(x, compute_y(marker.belief) as u16, 'o', TextStyle::Subject);
    }
}

fn draw_ticks(canvas: &mut Canvas, area: Rect, bounds: &DiagramBounds) {
    let (ticks, min_tail): (&[f64], f64) = match bounds.scale {
        Scale::Linear => (&LINEAR_TICKS, 0.0),
        Scale::LogOdds { decades, .. } => (&LOG_ODDS_TICKS, 0.5 * 10f64.powf(-decades)),
    };
    let mut occupied: Vec<Rect> = Vec::new();
    for &tick in ticks
        .iter()
        .filter(|tick| tick.min(1.0 - **tick) >= min_tail)
    {
        let label = format!("{}%", (tick * 1e4).round() / 100.0);
        let label_area = centre_label(area, find_column(bounds, tick), label.len());
        let padded = label_area.outer(Margin::new(1, 0));
        if !occupied.iter().any(|other| other.intersects(padded)) {
            canvas.draw_text(label_area, &label, TextStyle::Dim);
            occupied.push(label_area);
        }
    }
}

/// Returns the part of `area` of `width` columns that is nearest to being centred on `column`.
fn centre_label(area: Rect, column: u16, width: usize) -> Rect {
    let width = (width as u16).min(area.width);
    let x = column
        .saturating_sub(width / 2)
        .clamp(area.x, area.right() - width);
    Rect { x, width, ..area }
}

/// Fills `band` with the regions' patterns, and joins each boundary to its label in `top`.
fn draw_thresholds(
    canvas: &mut Canvas,
    top: Rect,
    band: Rect,
    bounds: &DiagramBounds,
    layer: &DecisionLayer,
) {
    // The cell beyond each end shows certainty, so that a region narrower than a cell is visible.
    for cell in band.outer(Margin::new(1, 0)).positions() {
        let probabilities = match cell.x {
            x if x < band.left() => [1.0, 0.0, 0.0],
            x if x >= band.right() => [0.0, 1.0, 0.0],
            x => bounds.to_probabilities((f64::from(x) + 0.5, 0.0)),
        };
        if let Some((glyph, style)) = layer.find_pattern(probabilities) {
            canvas.set_cell(cell.x, cell.y, glyph, style);
        }
    }
    for interval in layer
        .intervals
        .iter()
        .filter(|interval| interval.action.is_none())
    {
        let [start, end] = [interval.start, interval.end].map(|p| find_column(bounds, p));
        if usize::from(end - start) > TEST_REGION_NAME.len() {
            let label_area = Rect::new(start + 1, band.y, end - start - 1, 1);
            canvas.draw_row_centred(label_area, &Row::new(TEST_REGION_NAME, TextStyle::Dim));
        }
    }
    let labels = format_threshold_labels(layer, top.width >= MIN_WIDTH_FOR_LONG_LABELS);
    let mut remaining_width: usize = labels.iter().map(|(_, label)| label.len() + 2).sum();
    let mut free = top;
    for (threshold, label) in labels {
        let column = find_column(bounds, threshold);
        let rule = Rect::new(
            column,
            top.bottom(),
            1,
            band.bottom().saturating_sub(top.bottom()),
        );
        canvas.fill(
            rule,
            if canvas.palette.unicode { '│' } else { '|' },
            TextStyle::Plain,
        );
        // Each label leaves enough columns for those that follow it.
        remaining_width -= label.len() + 2;
        let width = free.width.saturating_sub(remaining_width as u16);
        if usize::from(width) >= label.len() {
            let label_area = centre_label(Rect { width, ..free }, column, label.len());
            canvas.draw_text(label_area, &label, TextStyle::Bold);
            free.x = (label_area.right() + 2).min(top.right());
            free.width = top.right() - free.x;
        }
    }
}

/// Returns each threshold with its label. They are named only in Pauker and Kassirer's case of two
/// actions.
fn format_threshold_labels(layer: &DecisionLayer, is_long: bool) -> Vec<(f64, String)> {
    let actions: Vec<_> = layer
        .intervals
        .iter()
        .map(|interval| interval.action)
        .collect();
    let [test, treatment] = if is_long {
        ["test threshold ", "treatment threshold "]
    } else {
        ["test ", "treat "]
    };
    let names: &[&str] = match actions[..] {
        [Some(_), None, Some(_)] => &[test, treatment],
        [Some(_), Some(_)] => &[treatment],
        _ => &[],
    };
    let prefix = if layer.is_exact { "" } else { "~" };
    let thresholds = layer
        .intervals
        .iter()
        .skip(1)
        .map(|interval| interval.start);
    let format_label = |(index, threshold): (usize, f64)| {
        let name = names.get(index).unwrap_or(&"");
        (
            threshold,
            format!("{name}{prefix}{}", format_percent(threshold)),
        )
    };
    thresholds.enumerate().map(format_label).collect()
}
