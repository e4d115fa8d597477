//! SVG elements, with all text escaped.

use std::fmt::{self, Display, Write};

use askama::filters::{Html, HtmlSafe, escape};

use crate::text;

/// The number of series colours in the style sheet.
const SERIES_COLOUR_COUNT: usize = 8;

/// Complete SVG markup, in which all text is escaped.
#[derive(Clone, Debug)]
pub struct Svg(pub(super) String);

impl Display for Svg {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl HtmlSafe for Svg {}

/// What an element represents, which determines its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColourRole {
    Subject,
    /// The right answer.
    Ideal,
    Muted,
    /// One of several groups.
    Series(usize),
}

/// Formats the CSS class name.
impl Display for ColourRole {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Subject => formatter.write_str("subject"),
            Self::Ideal => formatter.write_str("ideal"),
            Self::Muted => formatter.write_str("faint"),
            Self::Series(index) => write!(formatter, "series{}", index % SERIES_COLOUR_COUNT),
        }
    }
}

/// A position in SVG user units, in which `y` increases downwards.
pub(super) type Position = (f64, f64);

/// CSS classes that set the text anchor.
pub(super) const ANCHOR_START: &str = "start";
pub(super) const ANCHOR_MIDDLE: &str = "middle";
pub(super) const ANCHOR_END: &str = "end";

#[derive(Default)]
pub(super) struct Canvas(pub(super) String);

impl Canvas {
    pub(super) fn append_markup(&mut self, markup: fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = self.0.write_fmt(markup);
    }

    pub(super) fn draw_polyline(
        &mut self,
        class: impl Display,
        positions: impl IntoIterator<Item = Position>,
    ) {
        self.append_markup(format_args!("<polyline class=\"{class}\" points=\""));
        self.append_positions(positions);
        self.0.push_str("\"/>");
    }

    pub(super) fn draw_polygon(
        &mut self,
        class: impl Display,
        positions: impl IntoIterator<Item = Position>,
        tooltip: &str,
    ) {
        self.append_markup(format_args!("<polygon class=\"{class}\" points=\""));
        self.append_positions(positions);
        self.append_markup(format_args!(
            "\"><title>{}</title></polygon>",
            escape_text(tooltip)
        ));
    }

    fn append_positions(&mut self, positions: impl IntoIterator<Item = Position>) {
        for (x, y) in positions {
            self.append_markup(format_args!("{x:.1},{y:.1} "));
        }
    }

    pub(super) fn draw_circle(
        &mut self,
        class: impl Display,
        (x, y): Position,
        radius: f64,
        tooltip: &str,
    ) {
        self.append_markup(format_args!(
            "<circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\""
        ));
        match tooltip {
            "" => self.0.push_str("/>"),
            _ => self.append_markup(format_args!(
                "><title>{}</title></circle>",
                escape_text(tooltip)
            )),
        }
    }

    pub(super) fn draw_text(&mut self, class: impl Display, (x, y): Position, content: &str) {
        self.append_markup(format_args!(
            "<text class=\"{class}\" x=\"{x:.1}\" y=\"{y:.1}\">{}</text>",
            escape_text(content)
        ));
    }

    /// `description` becomes the accessible label.
    pub(super) fn into_svg(self, (width, height): Position, description: &str) -> Svg {
        Svg(format!(
            "<svg viewBox=\"0 0 {width} {height}\" width=\"{width}\" role=\"img\" \
             aria-label=\"{}\">{}</svg>",
            escape_text(description),
            self.0
        ))
    }
}

fn escape_text(content: &str) -> impl Display {
    let Ok(escaped) = escape(text::sanitize_line(content), Html);
    escaped
}
