//! The probability triangle with its entropy contours or decision regions.

use std::sync::LazyLock;

use ratatui::layout::Rect;

use super::braille_grid::BrailleGrid;
use super::decision_layer::TEST_REGION_NAME;
use super::{DecisionLayer, Diagram, DiagramBounds};
use crate::plot::{self, CONTOUR_LEVELS, Point, Scale, TRIANGLE_HEIGHT};
use crate::text::format_percent;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_bottom, take_top};

static CONTOURS: LazyLock<[Vec<Vec<Point>>; 4]> =
    LazyLock::new(|| CONTOUR_LEVELS.map(plot::compute_contour));

/// With fewer rows, the full set of contours and their labels is illegible.
const MIN_ROWS_FOR_ALL_CONTOURS: u16 = 22;

/// Half the width that the name of the test region needs, with a margin.
const LABEL_HALF_WIDTH: u16 = 6;

/// Returns the bounds, and the first row below the diagram.
pub fn draw(
    diagram: &Diagram,
    canvas: &mut Canvas,
    full_area: Rect,
    scale: Scale,
    decision: Option<&DecisionLayer>,
) -> (DiagramBounds, u16) {
    // A cell is twice as tall as wide. ASCII sides are straight only at one column to a row.
    let columns_per_row = if canvas.palette.unicode {
        2.0 / TRIANGLE_HEIGHT
    } else {
        2.0
    };
    let name_rows = diagram.count_name_rows(full_area.width);
    let available = full_area.height - 1 - name_rows;
    let rows = available.min((f64::from(full_area.width) / columns_per_row) as u16);
    let columns = (f64::from(rows) * columns_per_row / 2.0) as u16 * 2;
    let mut area = full_area;
    take_top(&mut area, usize::from(available - rows) / 2);
    area.height = 1 + rows + name_rows;
    let (above, below) = (
        take_top(&mut area, 1),
        take_bottom(&mut area, name_rows.into()),
    );
    let inside = Rect::new(area.x + (area.width - columns) / 2, area.y, columns, rows);
    let bounds = DiagramBounds {
        left: inside.x.into(),
        bottom: inside.bottom().into(),
        width: columns.into(),
        height: rows.into(),
        area: above.union(below),
        scale,
    };

    let mut grid = BrailleGrid::new(inside);
    let has_contours = decision.is_none() && scale == Scale::Linear;
    if has_contours {
        draw_contours(canvas, &mut grid, &bounds, rows);
    }
    draw_sides(canvas, &mut grid, &bounds, inside);
    // With more than three diagnoses the top corner hides part of H, so the levels would be wrong.
    if has_contours && rows >= MIN_ROWS_FOR_ALL_CONTOURS && diagram.names.len() == 3 {
        label_contours(canvas, &bounds);
    }
    if let Some(layer) = decision.filter(|layer| layer.regions.is_some()) {
        fill_regions(canvas, &bounds, inside, layer);
    }
    if scale != Scale::Linear {
        label_log_odds_scale(canvas, &bounds, inside);
    }
    diagram.draw_paths(canvas, &mut grid, &bounds);

    let count = diagram.names.len();
    let top = match diagram.corners.get_top_diagnosis(count) {
        Some(top) => diagram.names[top].to_owned(),
        None => "all others".to_owned(),
    };
    canvas.draw_row_centred(above, &Row::new(top, TextStyle::Bold));
    diagram.draw_lower_names(canvas, below, &bounds);
    for (row, entry) in (0..rows / 2).zip(&diagram.legend) {
        let side = f64::from(row + 1) * columns_per_row / 2.0;
        let available = (full_area.width / 2).saturating_sub(side.ceil() as u16 + 1);
        canvas.draw_row(Rect::new(full_area.x, inside.y + row, available, 1), entry);
    }
    (bounds, below.bottom())
}

fn draw_sides(canvas: &mut Canvas, grid: &mut BrailleGrid, bounds: &DiagramBounds, inside: Rect) {
    if canvas.palette.unicode {
        let corners = [
            [1.0, 0.0, 0.0],
            [0.0, 1.0, 0.0],
            [0.0, 0.0, 1.0],
            [1.0, 0.0, 0.0],
        ];
        grid.draw_polyline(
            corners.map(|corner| bounds.to_screen_point(Point::from_barycentric(corner))),
        );
        return grid.flush(canvas, TextStyle::Plain, None);
    }
    let base = Rect::new(inside.x, inside.bottom() - 1, inside.width, 1);
    canvas.fill(base, '_', TextStyle::Plain);
    let middle = inside.x + inside.width / 2;
    for row in 0..inside.height {
        canvas.set_cell(middle - 1 - row, inside.y + row, '/', TextStyle::Plain);
        canvas.set_cell(middle + row, inside.y + row, '\\', TextStyle::Plain);
    }
}

/// Draws each level where its contour crosses the vertical axis.
fn label_contours(canvas: &mut Canvas, bounds: &DiagramBounds) {
    for (level, lines) in CONTOUR_LEVELS.iter().zip(CONTOURS.iter()) {
        let central = lines.iter().flatten().filter(|p| (p.x - 0.5).abs() < 1e-3);
        if let Some(&highest) = central.max_by(|a, b| a.y.total_cmp(&b.y)) {
            let (x, y) = bounds.to_screen_point(highest);
            let cell_area = Rect::new(x.round() as u16 - 2, y as u16, 4, 1);
            canvas.draw_text(cell_area, &format!("{level:.2}"), TextStyle::Dim);
        }
    }
}

fn draw_contours(canvas: &mut Canvas, grid: &mut BrailleGrid, bounds: &DiagramBounds, rows: u16) {
    // In a small triangle, the outer contours would overlap the corners and each other.
    let drawn = match rows + if canvas.palette.unicode { 9 } else { 0 } {
        ..12 => &CONTOURS[1..2],
        12..MIN_ROWS_FOR_ALL_CONTOURS => &CONTOURS[..2],
        _ => &CONTOURS[..],
    };
    for line in drawn.iter().flatten() {
        grid.draw_polyline(line.iter().map(|&point| bounds.to_screen_point(point)));
    }
    grid.flush(canvas, TextStyle::Dim, None);
}

/// Fills each cell between the sides with the pattern of the action that is best there.
fn fill_regions(canvas: &mut Canvas, bounds: &DiagramBounds, inside: Rect, layer: &DecisionLayer) {
    let middle = inside.x + inside.width / 2;
    let mut blank_rows = Vec::new();
    for y in inside.top()..inside.bottom() {
        let half_width = compute_half_width(inside, y);
        let is_base = y + 1 == inside.bottom();
        let label_columns = middle - LABEL_HALF_WIDTH.min(middle)..middle + LABEL_HALF_WIDTH;
        let mut is_label_blank = half_width >= LABEL_HALF_WIDTH && !is_base;
        for x in middle - half_width..middle + half_width {
            // Regions are often thinner than a cell, so the cells at a corner or on the base show
            // the corner or the base itself.
            let probabilities = match x {
                _ if y == inside.top() + 1 => [0.0, 0.0, 1.0],
                _ if is_base && x == middle - half_width => [1.0, 0.0, 0.0],
                _ if is_base && x + 1 == middle + half_width => [0.0, 1.0, 0.0],
                _ => bounds.to_probabilities((
                    f64::from(x) + 0.5,
                    f64::from(y) + if is_base { 1.0 } else { 0.5 },
                )),
            };
            if let Some((glyph, style)) = layer.find_pattern(probabilities) {
                canvas.set_cell(x, y, glyph, style);
                is_label_blank &= !label_columns.contains(&x);
            }
        }
        blank_rows.extend(is_label_blank.then_some(y));
    }
    if let Some(&y) = blank_rows.get(blank_rows.len() / 4) {
        let label = Row::new(TEST_REGION_NAME, TextStyle::Dim);
        canvas.draw_row_centred(
            Rect {
                y,
                height: 1,
                ..inside
            },
            &label,
        );
    }
}

/// Labels rows, beside the right side, with the top corner's probability on the vertical axis.
fn label_log_odds_scale(canvas: &mut Canvas, bounds: &DiagramBounds, inside: Rect) {
    let mut previous_y = inside.bottom() + 1;
    for top in [0.001, 0.01, 0.1, 0.5, 0.9, 0.99] {
        let (x, y) = bounds.locate_probabilities([(1.0 - top) / 2.0, (1.0 - top) / 2.0, top]);
        let (label, y) = (format_percent(top), y as u16);
        let x = x.round() as u16 + compute_half_width(inside, y) + 2;
        let label_area = Rect::new(x, y, label.len() as u16, 1);
        // The last row also holds every probability that is beyond the range.
        if y + 1 < previous_y
            && y + 1 < inside.bottom()
            && label_area.right() <= bounds.area.right()
        {
            canvas.draw_text(label_area, &label, TextStyle::Dim);
            previous_y = y;
        }
    }
}

/// Returns the number of cells between the vertical axis and a side of the triangle in row `y`.
fn compute_half_width(inside: Rect, y: u16) -> u16 {
    (u32::from(y.saturating_sub(inside.y)) * u32::from(inside.width) / u32::from(inside.height) / 2)
        as u16
}
