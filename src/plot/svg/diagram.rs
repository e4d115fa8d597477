//! Plots beliefs in the triangle, or on the entropy curve if there are two diagnoses.

use std::f64::consts::LN_2;

use super::canvas::{ANCHOR_END, ANCHOR_MIDDLE, ANCHOR_START, Canvas, ColourRole, Position, Svg};
use crate::belief::compute_entropy;
use crate::plot::contour::{CONTOUR_LEVELS, compute_contour, compute_entropy_curve};
use crate::plot::regions::Regions;
use crate::plot::ternary::{Corners, Point, TRIANGLE_HEIGHT};
use crate::text;

const SIZE: Position = (300.0, 286.0);
const SIDE_LENGTH: f64 = 272.0;
/// The lower left corner.
const ORIGIN: Position = (14.0, 260.0);
/// The height of the curve for two diagnoses, as a fraction of its width.
const CURVE_ASPECT_RATIO: f64 = 0.8;
const MAX_NAME_WIDTH: usize = 22;
const LEGEND_ROW_HEIGHT: f64 = 16.0;

fn to_position(point: Point) -> Position {
    (
        ORIGIN.0 + SIDE_LENGTH * point.x,
        ORIGIN.1 - SIDE_LENGTH * point.y,
    )
}

fn to_curve_position(Point { x, y }: Point) -> Position {
    let y = y * CURVE_ASPECT_RATIO;
    to_position(Point { x, y })
}

/// Returns the `<defs>` with the contours that every diagram references. A page includes it once.
pub(crate) fn render_definitions() -> Svg {
    let mut canvas = Canvas::default();
    canvas.0.push_str("<g id=\"contours\">");
    for level in CONTOUR_LEVELS {
        let lines = compute_contour(level);
        let points = lines.iter().flatten().copied().map(to_position);
        let highest = points.min_by(|a, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
        for line in &lines {
            canvas.draw_polyline("contour", line.iter().copied().map(to_position));
        }
        if let Some((x, y)) = highest {
            canvas.draw_text("level", (x, y + 9.0), &text::format_amount(level));
        }
    }
    canvas.0.push_str("</g><g id=\"curve\">");
    canvas.draw_polyline(
        "contour",
        compute_entropy_curve(64).into_iter().map(to_curve_position),
    );
    let peak = to_curve_position(Point { x: 0.5, y: 1.0 });
    canvas.draw_text("level", (peak.0, peak.1 - 12.0), "greatest uncertainty");
    let markup = canvas.0;
    Svg(format!(
        "<svg class=\"definitions\" aria-hidden=\"true\"><defs>{markup}</g></defs></svg>"
    ))
}

pub struct Diagram {
    canvas: Canvas,
    corners: Corners,
    description: String,
    is_line: bool,
    legend_row_count: usize,
}

impl Diagram {
    /// Creates a diagram with entropy contours. `names` has one entry for each diagnosis.
    pub fn new(names: &[&str], corners: Corners) -> Self {
        let mut diagram = Self::without_contours(names, corners);
        if names.len() > 2 {
            diagram.canvas.0.push_str("<use href=\"#contours\"/>");
        }
        diagram
    }

    pub(crate) fn without_contours(names: &[&str], corners: Corners) -> Self {
        let mut canvas = Canvas::default();
        let [left, right, top] = [(0.0, 0.0), (1.0, 0.0), (0.5, TRIANGLE_HEIGHT)]
            .map(|(x, y)| to_position(Point { x, y }));
        let name = |diagnosis: usize| text::truncate_to_width(names[diagnosis], MAX_NAME_WIDTH);
        if names.len() > 2 {
            canvas.draw_polyline("frame floor", [left, right, top, left]);
            let others = || format!("{} others", names.len() - 2).into();
            let label = corners
                .get_top_diagnosis(names.len())
                .map_or_else(others, name);
            canvas.draw_text(
                format_args!("{ANCHOR_MIDDLE} name"),
                (top.0, top.1 - 11.0),
                &label,
            );
        } else {
            canvas.draw_polyline("frame", [left, right]);
            canvas.0.push_str("<use href=\"#curve\"/>");
        }
        let (first, second) = (name(corners.left), name(corners.right));
        let label_y = ORIGIN.1 + 20.0;
        canvas.draw_text(format_args!("{ANCHOR_START} name"), (2.0, label_y), &first);
        canvas.draw_text(
            format_args!("{ANCHOR_END} name"),
            (SIZE.0 - 2.0, label_y),
            &second,
        );
        Self {
            canvas,
            corners,
            is_line: names.len() == 2,
            legend_row_count: 0,
            description: format!("Probabilities of {first} and {second}"),
        }
    }

    fn to_position(&self, belief: &[f64]) -> Position {
        let point = self.corners.compute_point(belief);
        if belief.len() > 2 {
            return to_position(point);
        }
        let y = compute_entropy(belief) / LN_2;
        to_curve_position(Point { y, ..point })
    }

    fn to_positions<'a>(&self, beliefs: impl IntoIterator<Item = &'a [f64]>) -> Vec<Position> {
        beliefs
            .into_iter()
            .map(|belief| self.to_position(belief))
            .collect()
    }

    /// Shades each action's region and adds a legend. `action_names` is by action. Call it once,
    /// before any path is drawn.
    pub(crate) fn draw_regions(
        &mut self,
        regions: &Regions,
        action_names: &[&str],
        is_exact: bool,
    ) {
        let mut legend = Vec::new();
        for (index, region) in regions.0.iter().enumerate() {
            let points = region.vertices.iter().copied().map(Point::from_barycentric);
            let outline: Vec<Position> = if self.is_line {
                let ends = points.filter(|point| point.y == 0.0).map(|point| point.x);
                let (Some(start), Some(end)) =
                    (ends.clone().reduce(f64::min), ends.reduce(f64::max))
                else {
                    continue;
                };
                let corners = [(start, 0.0), (end, 0.0), (end, 1.0), (start, 1.0)];
                corners
                    .map(|(x, y)| to_curve_position(Point { x, y }))
                    .to_vec()
            } else {
                points.map(to_position).collect()
            };
            let class = format!("region {}", ColourRole::Series(index + 1));
            self.canvas
                .draw_polygon(&class, outline, action_names[region.action]);
            legend.push((class, action_names[region.action]));
        }
        legend.push((
            "frame floor".to_owned(),
            if is_exact {
                "test more"
            } else {
                "test more (estimated)"
            },
        ));
        self.legend_row_count = legend.len().div_ceil(2);
        for (index, (class, name)) in legend.into_iter().enumerate() {
            let x = 2.0 + SIZE.0 / 2.0 * (index % 2) as f64;
            let y = SIZE.1 + 2.0 + LEGEND_ROW_HEIGHT * (index / 2) as f64;
            let swatch = [(x, y), (x + 10.0, y), (x + 10.0, y + 10.0), (x, y + 10.0)];
            self.canvas.draw_polygon(class, swatch, name);
            let name = text::truncate_to_width(name, MAX_NAME_WIDTH);
            self.canvas
                .draw_text(ANCHOR_START, (x + 14.0, y + 9.0), &name);
        }
    }

    /// Draws `beliefs` as connected markers, numbered from 0.
    pub(crate) fn draw_numbered_path<'a>(
        &mut self,
        beliefs: impl IntoIterator<Item = &'a [f64]>,
        colour: ColourRole,
    ) {
        let positions = self.to_positions(beliefs);
        self.canvas
            .draw_polyline(format_args!("path {colour}"), positions.clone());
        for (number, (x, y)) in positions.into_iter().enumerate() {
            self.canvas.draw_circle(colour, (x, y), 6.5, "");
            self.canvas
                .draw_text("stop", (x, y + 3.0), &number.to_string());
        }
    }

    /// Draws a thin path with a dot at its end, for overlaying many paths.
    pub(crate) fn draw_thin_path<'a>(
        &mut self,
        beliefs: impl IntoIterator<Item = &'a [f64]>,
        colour: ColourRole,
    ) {
        let positions = self.to_positions(beliefs);
        if let Some(&end) = positions.last() {
            self.canvas
                .draw_polyline(format_args!("thread {colour}"), positions);
            self.canvas.draw_circle(colour, end, 2.6, "");
        }
    }

    /// Draws a dashed line from the belief `from` to a ring at its Bayes update `to`.
    pub(crate) fn draw_bayes_update(&mut self, from: &[f64], to: &[f64]) {
        let (from, to) = (self.to_position(from), self.to_position(to));
        self.canvas.draw_polyline("guide ideal", [from, to]);
        self.canvas.draw_circle("ring ideal", to, 4.0, "");
    }

    pub(crate) fn draw_dot(&mut self, belief: &[f64], colour: ColourRole, tooltip: &str) {
        self.canvas
            .draw_circle(colour, self.to_position(belief), 3.2, tooltip);
    }

    pub(crate) fn into_svg(self) -> Svg {
        let height = SIZE.1 + LEGEND_ROW_HEIGHT * self.legend_row_count as f64;
        self.canvas.into_svg((SIZE.0, height), &self.description)
    }
}
