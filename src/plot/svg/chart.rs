//! Lines, dots and columns between two axes.

use super::canvas::{ANCHOR_END, ANCHOR_MIDDLE, ANCHOR_START, Canvas, ColourRole, Position, Svg};
use crate::text;

const SIZE: Position = (300.0, 210.0);
const LEFT: f64 = 40.0;
const RIGHT: f64 = 286.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = 174.0;
const MAX_TICK_INTERVALS: f64 = 6.0;
/// Values of greater magnitude are clamped to the end of their axis.
const MAX_AXIS_MAGNITUDE: f64 = 1e12;

#[derive(Clone, Copy, PartialEq)]
enum TickFormat {
    Decimal,
    Integer,
    Percent,
}

#[derive(Clone)]
pub struct Axis {
    pub(super) title: String,
    low: f64,
    high: f64,
    tick_format: TickFormat,
}

impl Axis {
    pub fn new(title: &str, low: f64, high: f64) -> Self {
        let [low, high] = [low, high].map(|end| end.clamp(-MAX_AXIS_MAGNITUDE, MAX_AXIS_MAGNITUDE));
        let is_degenerate = high - low <= 1e-9 * high.abs().max(1.0);
        Self {
            title: title.to_owned(),
            low,
            high: if is_degenerate {
                low + low.abs().max(1.0)
            } else {
                high
            },
            tick_format: TickFormat::Decimal,
        }
    }

    /// Returns an axis that covers the finite `values`, with both ends on ticks.
    pub(crate) fn from_values(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.map(|value| (value, value));
        let ends = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();
        let mut axis = Self::new(title, low, high);
        let step = axis.compute_tick_step();
        axis.low = (axis.low / step + 1e-9).floor() * step;
        axis.high = (axis.high / step - 1e-9).ceil() * step;
        axis
    }

    /// Restricts the ticks to integers.
    pub(crate) fn with_integer_ticks(self) -> Self {
        let tick_format = TickFormat::Integer;
        Self {
            tick_format,
            ..self
        }
    }

    /// Labels the ticks as percentages: 0.5 as 50%.
    pub(crate) fn with_percent_ticks(self) -> Self {
        let tick_format = TickFormat::Percent;
        Self {
            tick_format,
            ..self
        }
    }

    /// Returns the distance between ticks: 1, 2 or 5 times a power of ten.
    fn compute_tick_step(&self) -> f64 {
        let min_step = (self.high - self.low) / MAX_TICK_INTERVALS;
        let power = 10f64.powf(min_step.log10().floor());
        let mut steps = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|multiplier| multiplier * power);
        let step = steps.find(|&step| step >= min_step * (1.0 - 1e-9));
        let step = step.unwrap_or(10.0 * power);
        match self.tick_format {
            TickFormat::Integer => step.max(1.0),
            TickFormat::Decimal | TickFormat::Percent => step,
        }
    }

    pub(super) fn list_ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let step = self.compute_tick_step();
        let first = (self.low / step - 1e-9).ceil() as i64;
        let last = (self.high / step + 1e-9).floor() as i64;
        (first..=last).map(move |count| {
            let value = count as f64 * step;
            match self.tick_format {
                TickFormat::Percent => (value, format!("{}%", text::format_amount(100.0 * value))),
                TickFormat::Decimal | TickFormat::Integer => (value, text::format_amount(value)),
            }
        })
    }

    /// Maps `value` linearly from this axis to the range from `start` to `end`.
    pub(super) fn map_value(&self, value: f64, start: f64, end: f64) -> f64 {
        let fraction = (value - self.low) / (self.high - self.low);
        start + fraction.clamp(0.0, 1.0) * (end - start)
    }
}

pub struct Chart {
    x: Axis,
    y: Axis,
    canvas: Canvas,
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Self {
        let mut canvas = Canvas::default();
        for (value, label) in y.list_ticks() {
            let y_position = y.map_value(value, BOTTOM, TOP);
            canvas.draw_polyline("grid", [(LEFT, y_position), (RIGHT, y_position)]);
            canvas.draw_text(ANCHOR_END, (LEFT - 6.0, y_position + 3.5), &label);
        }
        for (value, label) in x.list_ticks() {
            let x_position = x.map_value(value, LEFT, RIGHT);
            canvas.draw_text(ANCHOR_MIDDLE, (x_position, BOTTOM + 15.0), &label);
        }
        canvas.draw_polyline("frame", [(LEFT, BOTTOM), (RIGHT, BOTTOM)]);
        canvas.draw_text(format_args!("{ANCHOR_START} name"), (2.0, 12.0), &y.title);
        canvas.draw_text(
            ANCHOR_MIDDLE,
            ((LEFT + RIGHT) / 2.0, BOTTOM + 31.0),
            &x.title,
        );
        Self { x, y, canvas }
    }

    fn to_position(&self, (x, y): (f64, f64)) -> Position {
        (
            self.x.map_value(x, LEFT, RIGHT),
            self.y.map_value(y, BOTTOM, TOP),
        )
    }

    pub(crate) fn draw_line(&mut self, points: &[(f64, f64)], colour: ColourRole) {
        let positions: Vec<Position> = points
            .iter()
            .map(|&point| self.to_position(point))
            .collect();
        self.canvas
            .draw_polyline(format_args!("path {colour}"), positions);
    }

    pub(crate) fn draw_dot(&mut self, point: (f64, f64), colour: ColourRole) {
        self.canvas
            .draw_circle(colour, self.to_position(point), 3.2, "");
    }

    /// Draws a vertical interval at `x`, with an arrowhead at each end that is clipped.
    pub(crate) fn draw_whisker(&mut self, x: f64, (low, high): (f64, f64), colour: ColourRole) {
        let ends = [self.to_position((x, low)), self.to_position((x, high))];
        self.canvas
            .draw_polyline(format_args!("whisker {colour}"), ends);
        let is_clipped = [low < self.y.low - 1e-9, high > self.y.high + 1e-9];
        for (((x, y), offset), is_clipped) in ends.into_iter().zip([-6.0, 6.0]).zip(is_clipped) {
            if is_clipped {
                let head = [(x - 4.0, y + offset), (x, y), (x + 4.0, y + offset)];
                self.canvas
                    .draw_polyline(format_args!("path {colour}"), head);
            }
        }
    }

    /// Draws a bar from the x axis up to `height`.
    pub(crate) fn draw_column(&mut self, (from, to): (f64, f64), height: f64, colour: ColourRole) {
        let ((x, y), (right, _)) = (
            self.to_position((from, height)),
            self.to_position((to, height)),
        );
        self.canvas.append_markup(format_args!(
            "<rect class=\"{colour}\" x=\"{x:.1}\" y=\"{y:.1}\" width=\"{:.1}\" height=\"{:.1}\"/>",
            (right - x).max(0.0),
            BOTTOM - y
        ));
    }

    /// Draws a dashed reference line that shows the correct values.
    pub(crate) fn draw_reference_line(&mut self, from: (f64, f64), to: (f64, f64)) {
        let ends = [self.to_position(from), self.to_position(to)];
        self.canvas.draw_polyline("guide ideal", ends);
    }

    pub(crate) fn into_svg(self) -> Svg {
        let description = format!("{} by {}", self.y.title, self.x.title);
        self.canvas.into_svg(SIZE, &description)
    }
}
