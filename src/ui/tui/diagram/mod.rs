//! Plots beliefs in a triangle, or on a line if there are only two diagnoses.

mod braille_grid;
mod decision_layer;
mod probability_line;
mod triangle;

use ratatui::layout::{Position, Rect};

use super::abbreviate::abbreviate_distinctly;
use super::canvas::{Canvas, Row, TextStyle, take_bottom};
use crate::plot::{Barycentric, Corners, Point, Scale, TRIANGLE_HEIGHT};
use crate::text;
use braille_grid::{BrailleGrid, ScreenPoint};
pub(crate) use decision_layer::{DecisionLayer, MAX_NAMED_ACTIONS};

/// A smaller diagram is not drawn.
const MIN_HEIGHT: usize = 7;
const MIN_WIDTH: u16 = 20;

/// Candidate marker offsets, nearest first: columns towards the centre, and rows down.
#[rustfmt::skip]
const MARKER_OFFSETS: [(i16, i16); 10] =
    [(0, 0), (1, 0), (-1, 0), (0, -1), (2, 0), (1, -1), (2, -1), (3, 0), (3, -1), (2, -2)];

/// A belief with a short label.
pub struct PointMarker<'a> {
    pub belief: &'a [f64],
    pub label: String,
    pub style: TextStyle,
}

/// Beliefs joined in order.
pub struct BeliefPath<'a> {
    beliefs: Vec<&'a [f64]>,
    /// The character for ASCII output.
    glyph: char,
    style: TextStyle,
}

impl<'a> BeliefPath<'a> {
    pub(crate) fn for_subject(beliefs: Vec<&'a [f64]>) -> Self {
        let (glyph, style) = ('+', TextStyle::Accent);
        Self {
            beliefs,
            glyph,
            style,
        }
    }

    pub(crate) fn for_overlay(beliefs: Vec<&'a [f64]>) -> Self {
        let (glyph, style) = ('~', TextStyle::Overlay);
        Self {
            beliefs,
            glyph,
            style,
        }
    }
}

pub struct Diagram<'a> {
    /// The name of each diagnosis.
    pub names: &'a [&'a str],
    pub corners: Corners,
    pub paths: Vec<BeliefPath<'a>>,
    /// In priority order: an earlier marker displaces a later one.
    pub markers: Vec<PointMarker<'a>>,
    pub legend: Vec<Row>,
}

/// The scale of a diagram, and what is drawn behind its paths.
#[derive(Default)]
pub struct Background<'a> {
    pub is_log_odds: bool,
    /// Replaces the triangle's entropy contours.
    pub decision: Option<DecisionLayer<'a>>,
}

/// The bounding box of a drawn triangle, or of a line with zero `height`.
#[derive(Clone, Copy, Default)]
pub struct DiagramBounds {
    left: f64,
    bottom: f64,
    width: f64,
    height: f64,
    /// The area that accepts clicks.
    area: Rect,
    scale: Scale,
}

impl DiagramBounds {
    fn to_screen_point(self, point: Point) -> ScreenPoint {
        // Clamped, so that a corner falls in the last cell and not the next.
        let x = self.left + self.width * point.x.clamp(1e-6, 1.0 - 1e-6);
        (
            x,
            self.bottom - 1e-6 - self.height * (point.y / TRIANGLE_HEIGHT).min(1.0 - 1e-6),
        )
    }

    fn locate_probabilities(&self, probabilities: Barycentric) -> ScreenPoint {
        self.to_screen_point(Point::from_barycentric(
            self.scale.to_coordinates(probabilities),
        ))
    }

    /// Returns the probabilities at a cell. Some are negative outside the triangle.
    pub(crate) fn get_probabilities_at(&self, column: u16, row: u16) -> Option<Barycentric> {
        let inside = self.area.contains(Position::new(column, row));
        inside.then(|| self.to_probabilities((f64::from(column) + 0.5, f64::from(row) + 0.5)))
    }

    fn to_probabilities(self, (x, y): ScreenPoint) -> Barycentric {
        let x = (x - self.left) / self.width;
        let up = (self.bottom - y) / self.height;
        let y = if self.height > 0.0 {
            up * TRIANGLE_HEIGHT
        } else {
            0.0
        };
        self.scale.to_probabilities(Point { x, y }.to_barycentric())
    }
}

impl Diagram<'_> {
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) -> DiagramBounds {
        self.draw_over(canvas, area, &Background::default())
    }

    pub(crate) fn draw_over(
        &self,
        canvas: &mut Canvas,
        mut area: Rect,
        background: &Background,
    ) -> DiagramBounds {
        let decision = background.decision.as_ref();
        let legend = decision.map_or(Vec::new(), |layer| layer.build_legend(area.width.into()));
        if usize::from(area.height) < MIN_HEIGHT + legend.len() || area.width < MIN_WIDTH {
            return DiagramBounds::default();
        }
        take_bottom(&mut area, legend.len());
        let scale = if background.is_log_odds {
            self.fit_log_odds(decision)
        } else {
            Scale::Linear
        };
        let (bounds, bottom) = match self.names.len() {
            2 => probability_line::draw(self, canvas, area, scale, decision),
            _ => triangle::draw(self, canvas, area, scale, decision),
        };
        let indent = area
            .width
            .saturating_sub(legend.first().map_or(0, Row::measure_width) as u16)
            / 2;
        let mut legend_area = Rect::new(
            area.x + indent,
            bottom,
            area.width - indent,
            legend.len() as u16,
        );
        canvas.draw_rows(&mut legend_area, &legend);
        self.draw_markers(canvas, &bounds);
        bounds
    }

    /// The cursor is not fitted, so that the scale is constant while a belief is edited.
    fn fit_log_odds(&self, decision: Option<&DecisionLayer>) -> Scale {
        let beliefs = self.paths.iter().flat_map(|path| &path.beliefs);
        let points = beliefs.map(|belief| self.corners.compute_barycentric(belief));
        let intervals = decision.into_iter().flat_map(|layer| &layer.intervals);
        let thresholds = intervals.map(|interval| [1.0 - interval.end, interval.end, 0.0]);
        let regions = decision
            .and_then(|layer| layer.regions.as_ref())
            .filter(|_| self.names.len() > 2);
        let centres = regions
            .into_iter()
            .flat_map(|regions| &regions.0)
            .map(|region| region.compute_vertex_mean());
        Scale::fit_log_odds(
            self.names.len().min(3),
            points.chain(thresholds).chain(centres),
        )
    }

    fn draw_paths(&self, canvas: &mut Canvas, grid: &mut BrailleGrid, bounds: &DiagramBounds) {
        for path in &self.paths {
            let points = path
                .beliefs
                .iter()
                .map(|b| self.corners.compute_barycentric(b));
            grid.draw_polyline(points.map(|point| bounds.locate_probabilities(point)));
            grid.flush(canvas, path.style, Some(path.glyph));
        }
    }

    /// A marker whose cell is occupied moves to a free neighbour, or is omitted if there is none.
    fn draw_markers(&self, canvas: &mut Canvas, bounds: &DiagramBounds) {
        let mut occupied: Vec<(Rect, bool)> = Vec::new();
        for marker in &self.markers {
            let (x, y) =
                bounds.locate_probabilities(self.corners.compute_barycentric(marker.belief));
            let width = text::measure_width(&marker.label) as u16;
            let is_number = marker.label.ends_with(|c: char| c.is_ascii_digit());
            let inwards = if x < bounds.left + bounds.width / 2.0 {
                1
            } else {
                -1
            };
            let nearby = MARKER_OFFSETS.map(|(dx, dy)| (dx * inwards, dy));
            let candidates = nearby.into_iter().map(|(dx, dy)| {
                let x = (x as u16).saturating_add_signed(dx);
                let x = x.min(bounds.area.right().saturating_sub(width));
                Rect::new(x, (y as u16).saturating_add_signed(dy), width, 1)
            });
            let is_free = |cell_area: &Rect| {
                // Adjacent numbers would read as one number.
                let spaced = Rect::new(cell_area.x.saturating_sub(1), cell_area.y, width + 2, 1);
                let blocks = |&(other, numbered): &(Rect, bool)| {
                    other.intersects(if numbered && is_number {
                        spaced
                    } else {
                        *cell_area
                    })
                };
                cell_area.y > bounds.area.y && !occupied.iter().any(blocks)
            };
            if let Some(cell_area) = candidates.into_iter().find(is_free) {
                canvas.draw_text(cell_area, &marker.label, marker.style);
                occupied.push((cell_area, is_number));
            }
        }
    }

    /// Returns the row count that fits the names of any two lower corners.
    fn count_name_rows(&self, columns: u16) -> u16 {
        let mut widths: Vec<usize> = self
            .names
            .iter()
            .map(|name| text::measure_width(name))
            .collect();
        if widths.len() == 3 {
            widths.pop();
        }
        widths.sort_unstable();
        let widest_pair: usize = widths.iter().rev().take(2).sum();
        1 + u16::from(widest_pair + 2 > columns.into())
    }

    /// Draws the lower corners' names in `area`, each centred on its corner as far as they fit.
    fn draw_lower_names(&self, canvas: &mut Canvas, area: Rect, bounds: &DiagramBounds) {
        let [left, right] = [self.corners.left, self.corners.right].map(|index| self.names[index]);
        let widest = |lines: &[String]| {
            lines
                .iter()
                .map(|line| text::measure_width(line))
                .max()
                .unwrap_or(0)
        };
        let available_width = usize::from(area.width) - 2;
        let left = wrap_name(
            left,
            self.names,
            available_width
                .saturating_sub(text::measure_width(right))
                .max(available_width / 2),
        );
        let right = wrap_name(right, self.names, available_width - widest(&left));
        let [left_width, right_width] = [&left, &right].map(|lines| widest(lines) as u16);
        let last_start = area.right() - right_width;
        let left_start = (bounds.left as u16).saturating_sub(left_width / 2);
        let left_start = left_start.min(last_start - left_width - 2).max(area.x);
        let centred = ((bounds.left + bounds.width) as u16).saturating_sub(right_width / 2);
        let right_start = centred.max(left_start + left_width + 2).min(last_start);
        for (x, width, lines) in [
            (left_start, left_width, left),
            (right_start, right_width, right),
        ] {
            for (y, line) in (area.y..area.bottom()).zip(lines) {
                canvas
                    .draw_row_centred(Rect::new(x, y, width, 1), &Row::new(line, TextStyle::Bold));
            }
        }
    }
}

/// Wraps `name` to at most two lines of `columns`.
fn wrap_name<'a>(name: &'a str, all: &[&'a str], columns: usize) -> Vec<String> {
    match &text::wrap_lines(name, columns)[..] {
        [first, rest @ ..] if rest.len() > 1 => {
            let after_first = |name: &&'a str| Some(name.strip_prefix(first)?.trim_start());
            let rest = after_first(&name).map_or_else(|| rest.join(" "), str::to_owned);
            let second = abbreviate_distinctly(&rest, all.iter().filter_map(after_first), columns);
            vec![first.clone(), second.into_owned()]
        }
        lines => lines.to_vec(),
    }
}
