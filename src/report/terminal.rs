//! Renders a [`Document`] as sanitised lines, each with a role that the full screen styles.

use std::fmt;

use crate::presentation::{Block, CaptionedTable, Document, Indicator, ListStyle};
use crate::text::{self, Column};

/// The text width that fits the smallest supported screen.
pub(crate) const SCREEN_TEXT_WIDTH: usize = 78;
/// Names are not truncated below this width to make a table fit.
const MIN_NAME_WIDTH: usize = 16;
const BAR_WIDTH: usize = 25;
/// Odd, so that a reference at half scale has the middle cell.
const GAUGE_WIDTH: usize = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Title,
    Heading,
    Note,
    Body,
}

/// `Display` underlines titles, since plain text has no other style.
pub struct Lines {
    lines: Vec<(String, Role)>,
    max_width: usize,
}

/// Renders `document` with its text wrapped to `max_width` columns.
pub(crate) fn render_lines(document: &Document, max_width: usize) -> Lines {
    let mut lines = Lines {
        lines: Vec::new(),
        max_width,
    };
    (document.blocks.iter()).for_each(|block| lines.add_block(block));
    lines
}

/// Renders `document` as pairs of a heading and the unwrapped lines under it.
pub(crate) fn render_topics(document: &Document) -> Vec<(String, String)> {
    let is_heading = |block: &Block| matches!(block, Block::Title(_) | Block::Heading(_));
    let render_topic = |blocks: &[Block]| {
        let mut body = Lines {
            lines: Vec::new(),
            max_width: usize::MAX,
        };
        let (heading, blocks) = match blocks {
            [Block::Title(heading) | Block::Heading(heading), rest @ ..] => {
                (text::sanitize_line(heading).into_owned(), rest)
            }
            _ => (String::new(), blocks),
        };
        blocks.iter().for_each(|block| body.add_block(block));
        (heading, body.to_string().trim_end().to_owned())
    };
    let topics = document.blocks.chunk_by(|_, next| !is_heading(next));
    topics.map(render_topic).collect()
}

impl IntoIterator for Lines {
    type Item = (String, Role);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.lines.into_iter()
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (line, role) in &self.lines {
            writeln!(out, "{line}")?;
            if *role == Role::Title {
                writeln!(out, "{}", "=".repeat(text::measure_width(line)))?;
            }
        }
        Ok(())
    }
}

impl Lines {
    fn add_block(&mut self, block: &Block) {
        match block {
            Block::Title(title) => self.add_heading(title, Role::Title),
            Block::Heading(heading) => self.add_heading(heading, Role::Heading),
            Block::Paragraph(paragraph) => self.add_wrapped("", paragraph, Role::Body),
            Block::Note(note) | Block::Warning(note) => self.add_wrapped("", note, Role::Note),
            Block::List(style, items) => {
                for (number, item) in (1..).zip(items) {
                    let marker = match style {
                        ListStyle::Bulleted => "- ".to_owned(),
                        ListStyle::Numbered => format!("{number}. "),
                    };
                    self.add_wrapped(&marker, item, Role::Body);
                }
            }
            Block::Definitions(definitions) => {
                for (term, definition) in definitions {
                    self.add_wrapped("", term, Role::Heading);
                    (definition.lines()).for_each(|line| self.add_wrapped("  ", line, Role::Body));
                }
            }
            Block::Commands(commands) => self.add_verbatim("  ", commands),
            Block::Drawing(lines) => self.add_verbatim("", lines),
            Block::Table(table) => self.add_table_lines(table.format_lines(usize::MAX, 0)),
            Block::CaptionedTables(tables) => {
                let tables = tables.iter().filter(|table| !table.is_empty());
                tables.for_each(|table| self.add_captioned_table(table));
            }
            Block::Tiles(tiles) => {
                for tile in tiles {
                    self.add_wrapped("", &format!("{} {}", tile.value, tile.label), Role::Body);
                }
            }
            Block::Figures(_) | Block::FigureGrid(_) | Block::Legend(_) => {}
            Block::Break => self.add_blank_line(),
        }
    }

    fn add_heading(&mut self, heading: &str, role: Role) {
        self.add_blank_line();
        let heading = text::truncate_to_width(heading, self.max_width);
        self.lines.push((heading.into(), role));
    }

    fn add_blank_line(&mut self) {
        if !self.lines.is_empty() {
            self.lines.push((String::new(), Role::Body));
        }
    }

    /// Adds `paragraph` after the ASCII `marker`, with a hanging indent of the marker's width.
    fn add_wrapped(&mut self, marker: &str, paragraph: &str, role: Role) {
        let indent = marker.len();
        let lines = text::wrap_lines(
            &text::sanitize_line(paragraph),
            self.max_width.saturating_sub(indent),
        );
        let mut prefix = marker;
        for line in lines.iter().filter(|line| !line.is_empty()) {
            self.lines.push((format!("{prefix:indent$}{line}"), role));
            prefix = "";
        }
    }

    fn add_verbatim(&mut self, indent: &str, lines: &[String]) {
        let lines = lines.iter().map(|line| text::sanitize_line(line));
        (self.lines).extend(lines.map(|line| (format!("{indent}{line}"), Role::Body)));
    }

    fn add_table_lines(&mut self, lines: Vec<String>) {
        let roles = std::iter::once(Role::Note).chain(std::iter::repeat(Role::Body));
        self.lines.extend(lines.into_iter().zip(roles));
    }

    fn add_captioned_table(&mut self, captioned: &CaptionedTable) {
        self.add_heading(&captioned.title, Role::Heading);
        if !captioned.table.rows().is_empty() {
            let mut table = captioned.table.clone();
            let indicators = captioned.indicators.iter();
            let cells = indicators.map(|cell| cell.map(draw_indicator).unwrap_or_default());
            table.insert_column(table.columns().len(), Column::left(""), cells);
            self.add_table_lines(table.format_lines(self.max_width, MIN_NAME_WIDTH));
        }
        self.add_wrapped("", &captioned.note, Role::Note);
    }
}

/// A gauge has `o` at the value, `=` over the interval and `|` at the reference.
fn draw_indicator(indicator: Indicator) -> String {
    match indicator {
        Indicator::Bar(fraction) => "#".repeat((fraction * BAR_WIDTH as f64).ceil() as usize),
        Indicator::Gauge {
            value,
            interval,
            reference,
        } => {
            let to_index = |x: f64| (x.clamp(0.0, 1.0) * (GAUGE_WIDTH - 1) as f64).round() as usize;
            let mut cells = ['.'; GAUGE_WIDTH];
            if let Some((low, high)) = interval {
                cells[to_index(low)..=to_index(high)].fill('=');
            }
            cells[to_index(reference)] = '|';
            cells[to_index(value)] = 'o';
            cells.iter().collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn render_lines_indents_list_items_and_sanitises_text() {
        let document = Document::from_iter([
            Block::Title("Ann\x1b".into()),
            Block::List(ListStyle::Numbered, vec!["one two three".into()]),
            Block::Heading("Next".into()),
        ]);
        let expected = "Ann\u{fffd}\n====\n1. one two\n   three\n\nNext\n";
        assert_eq!(render_lines(&document, 12).to_string(), expected);
    }
}
