//! Drawing primitives that clip to their area, sanitise text, and never depend on colour.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style};

use super::abbreviate::abbreviate_name;
pub(crate) use super::abbreviate::to_sentence;
use crate::text;

/// Muted colours of the 256-colour cube, which keep markers legible on them.
const REGION_COLOURS: [u8; 6] = [71, 137, 131, 67, 103, 244];

/// The colour and character support of one terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    pub colour: bool,
    /// Use Braille, box-drawing and block characters instead of ASCII.
    pub unicode: bool,
}

impl Palette {
    /// Detects colour support from the variables `NO_COLOR` and `TERM`.
    pub(crate) fn from_env(get_env: impl Fn(&str) -> Option<String>) -> Self {
        let no_color = get_env("NO_COLOR").is_some_and(|value| !value.is_empty());
        let monochrome = get_env("TERM").is_some_and(|name| name.starts_with("vt"));
        Self::new(!no_color && !monochrome)
    }

    /// Starts in ASCII; a key enables `unicode`.
    pub fn new(colour: bool) -> Self {
        Self {
            colour,
            unicode: false,
        }
    }

    fn resolve_style(self, text_style: TextStyle) -> Style {
        // Mid-tones of the 256-colour cube, which read on both light and dark backgrounds.
        let coloured = |index| {
            if self.colour {
                Style::new().fg(Color::Indexed(index))
            } else {
                Style::new()
            }
        };
        match text_style {
            TextStyle::Plain => Style::new(),
            TextStyle::Bold => Style::new().bold(),
            TextStyle::Dim => Style::new().dim(),
            TextStyle::Inverse => Style::new().reversed(),
            TextStyle::Accent => coloured(32),
            TextStyle::Subject => coloured(32).bold(),
            TextStyle::Bayes => coloured(166).bold(),
            TextStyle::Success => coloured(29).bold(),
            TextStyle::Error => coloured(167).bold(),
            TextStyle::Overlay => coloured(134).bold(),
            TextStyle::Region(_) if !self.colour => Style::new().dim(),
            TextStyle::Region(index) => coloured(REGION_COLOURS[index % REGION_COLOURS.len()]),
        }
    }
}

/// The semantic role of text, which the palette maps to a style.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextStyle {
    #[default]
    Plain,
    Bold,
    Dim,
    Inverse,
    Accent,
    /// The subject's own beliefs.
    Subject,
    /// The Bayes update.
    Bayes,
    Success,
    Error,
    /// Another session's path, the ideal path or a preview.
    Overlay,
    /// The decision region with this index in the legend.
    Region(usize),
}

/// One line of styled spans.
#[derive(Clone, Debug, Default)]
pub struct Row(Vec<(String, TextStyle)>);

impl Row {
    pub fn new(text: impl Into<String>, text_style: TextStyle) -> Self {
        Self::default().append(text, text_style)
    }

    pub(crate) fn append(mut self, text: impl Into<String>, text_style: TextStyle) -> Self {
        self.0.push((text.into(), text_style));
        self
    }

    /// Appends `text`, left-aligned in exactly `columns`.
    pub(crate) fn append_left(self, text: &str, columns: usize, text_style: TextStyle) -> Self {
        let text = text::truncate_to_width(text, columns);
        let free_width = columns.saturating_sub(text::measure_width(&text));
        self.append(text, text_style)
            .append(" ".repeat(free_width), TextStyle::Plain)
    }

    /// As [`Self::append_left`], but abbreviates `name` before truncating it.
    pub(crate) fn append_name(self, name: &str, columns: usize, text_style: TextStyle) -> Self {
        self.append_left(&abbreviate_name(name, columns), columns, text_style)
    }

    /// Appends `text`, right-aligned in exactly `columns`.
    pub(crate) fn append_right(self, text: &str, columns: usize, text_style: TextStyle) -> Self {
        let text = text::truncate_to_width(text, columns);
        let free_width = columns.saturating_sub(text::measure_width(&text));
        self.append(" ".repeat(free_width), TextStyle::Plain)
            .append(text, text_style)
    }

    pub(crate) fn append_row(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub(crate) fn measure_width(&self) -> usize {
        self.0
            .iter()
            .map(|(text, _)| text::measure_width(text))
            .sum()
    }
}

/// Returns `text` wrapped to `columns`.
pub(crate) fn wrap_paragraph(
    text: &str,
    columns: impl Into<usize>,
    text_style: TextStyle,
) -> Vec<Row> {
    let lines = text::wrap_lines(text, columns.into()).into_iter();
    lines.map(|line| Row::new(line, text_style)).collect()
}

/// Splits up to `rows` from the top of `area`.
pub(crate) fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    let taken = Rect { height, ..*area };
    (area.y, area.height) = (area.y + height, area.height - height);
    taken
}

/// Splits up to `rows` from the bottom of `area`.
pub(crate) fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let retained_area = take_top(area, usize::from(area.height).saturating_sub(rows));
    std::mem::replace(area, retained_area)
}

/// Splits up to `columns` from the left of `area`.
pub(crate) fn take_left(area: &mut Rect, columns: usize) -> Rect {
    let width = columns.min(area.width.into()) as u16;
    let taken = Rect { width, ..*area };
    (area.x, area.width) = (area.x + width, area.width - width);
    taken
}

/// One frame being drawn.
pub struct Canvas {
    pub(super) buffer: Buffer,
    /// The position of the terminal's cursor, while a text field has focus.
    pub(super) caret: Option<Position>,
    pub palette: Palette,
}

impl Canvas {
    pub(super) fn new(area: Rect, palette: Palette) -> Self {
        Self {
            buffer: Self::create_blank_buffer(area),
            caret: None,
            palette,
        }
    }

    /// As `Buffer::empty`, which is several times slower because it clones each cell.
    pub(super) fn create_blank_buffer(area: Rect) -> Buffer {
        let content = (0..area.area()).map(|_| Cell::EMPTY).collect();
        Buffer { area, content }
    }

    pub(crate) fn set_cell(&mut self, x: u16, y: u16, glyph: char, text_style: TextStyle) {
        let style = self.palette.resolve_style(text_style);
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.reset();
            // A space looks the same in every style except `Inverse`, and unstyled needs fewest
            // bytes.
            if glyph != ' ' || text_style == TextStyle::Inverse {
                cell.set_char(glyph).set_style(style);
            }
        }
    }

    /// Draws `text` on the first row of `area`, truncated to fit. Returns its width in columns.
    pub(crate) fn draw_text(&mut self, area: Rect, text: &str, text_style: TextStyle) -> u16 {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return 0;
        }
        let text = text::truncate_to_width(text, area.width.into());
        if text.is_ascii() {
            for (x, glyph) in (area.x..).zip(text.chars()) {
                self.set_cell(x, area.y, glyph, text_style);
            }
            return text.len() as u16;
        }
        let (style, free_width) = (self.palette.resolve_style(text_style), area.width.into());
        self.buffer
            .set_stringn(area.x, area.y, text, free_width, style)
            .0
            - area.x
    }

    pub(crate) fn draw_row(&mut self, mut area: Rect, row: &Row) {
        for (text, text_style) in &row.0 {
            if *text_style == TextStyle::Plain && text.bytes().all(|byte| byte == b' ') {
                take_left(&mut area, text.len());
            } else {
                let used = self.draw_text(area, text, *text_style);
                take_left(&mut area, used.into());
            }
        }
    }

    pub(crate) fn draw_row_right(&mut self, mut area: Rect, row: &Row) {
        let free_width = usize::from(area.width).saturating_sub(row.measure_width());
        take_left(&mut area, free_width);
        self.draw_row(area, row);
    }

    pub(crate) fn draw_row_centred(&mut self, mut area: Rect, row: &Row) {
        let free_width = usize::from(area.width).saturating_sub(row.measure_width());
        take_left(&mut area, free_width / 2);
        self.draw_row(area, row);
    }

    /// Draws as many rows as fit, and removes them from the top of `area`.
    pub(crate) fn draw_rows(&mut self, area: &mut Rect, rows: &[Row]) {
        for row in rows.iter().take(area.height.into()) {
            self.draw_row(take_top(area, 1), row);
        }
    }

    /// Draws wrapped text, and removes its rows from the top of `area`.
    pub(crate) fn draw_paragraph(&mut self, area: &mut Rect, text: &str, text_style: TextStyle) {
        self.draw_rows(area, &wrap_paragraph(text, area.width, text_style));
    }

    pub fn fill(&mut self, area: Rect, glyph: char, text_style: TextStyle) {
        for cell in area.positions() {
            self.set_cell(cell.x, cell.y, glyph, text_style);
        }
    }

    /// Draws `title`, a rule and `note` on one row, and removes that row from the top of `area`.
    pub(crate) fn draw_heading(&mut self, area: &mut Rect, title: &str, note: &str) {
        let mut line = take_top(area, 1);
        let note = text::truncate_to_width(note, usize::from(line.width).saturating_sub(8));
        self.draw_row_right(line, &Row::new(note.as_ref(), TextStyle::Dim));
        line.width -= text::measure_width(&note) as u16 + u16::from(!note.is_empty());
        let used = self.draw_text(line, title, TextStyle::Bold);
        take_left(&mut line, usize::from(used) + usize::from(used > 0));
        self.fill(
            line,
            if self.palette.unicode { '─' } else { '-' },
            TextStyle::Dim,
        );
    }

    /// Returns a bar whose length is `fraction` of `columns`.
    pub(crate) fn format_bar(&self, fraction: f64, columns: usize) -> String {
        let length = fraction.clamp(0.0, 1.0) * columns as f64;
        if !self.palette.unicode {
            return "#".repeat(length.round() as usize);
        }
        let eighths = (8.0 * length).round() as usize;
        "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
    }

    /// Clears `area`, draws its border, and returns the inner area.
    pub(crate) fn draw_border(&mut self, area: Rect, text_style: TextStyle) -> Rect {
        let [horizontal, vertical, corners @ ..] = if self.palette.unicode {
            ['─', '│', '╭', '╮', '╰', '╯']
        } else {
            ['-', '|', '+', '+', '+', '+']
        };
        let (left, right) = (area.left(), area.right().saturating_sub(1));
        let (top, bottom) = (area.top(), area.bottom().saturating_sub(1));
        self.fill(area, ' ', TextStyle::Plain);
        for y in [top, bottom] {
            self.fill(Rect::new(left, y, area.width, 1), horizontal, text_style);
        }
        for x in [left, right] {
            self.fill(Rect::new(x, top, 1, area.height), vertical, text_style);
        }
        let positions = [(left, top), (right, top), (left, bottom), (right, bottom)];
        for ((x, y), corner) in positions.into_iter().zip(corners) {
            self.set_cell(x, y, corner, text_style);
        }
        self.caret = None;
        area.inner(ratatui::layout::Margin::new(2, 1))
    }

    /// Returns the frame as plain text without trailing spaces.
    #[cfg(test)]
    pub(crate) fn to_text(&self) -> String {
        let width = usize::from(self.buffer.area.width).max(1);
        let lines = self.buffer.content.chunks(width).map(|cells| {
            let (mut line, mut column) = (String::new(), 0);
            while let Some(cell) = cells.get(column) {
                line += cell.symbol();
                column += text::measure_width(cell.symbol()).max(1);
            }
            line.trim_end().to_owned() + "\n"
        });
        lines.collect()
    }
}
