//! Scrollable text, and a screen that shows only that.

use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Row, TextStyle, take_bottom, take_top, wrap_paragraph};
use super::key_bindings::{Binding, Hint, Key};
use super::screen::{HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::Movement;
use crate::text;

/// Longer lines are hard to read.
const MAX_TEXT_WIDTH: u16 = 100;

/// The scroll position of a list of rows.
#[derive(Default)]
pub struct ScrollState {
    offset: usize,
    max_offset: usize,
    page_height: usize,
}

impl ScrollState {
    pub(crate) fn scroll_by(&mut self, step: Movement) {
        self.offset = step.apply(self.offset, self.max_offset, self.page_height);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, rows: &[Row]) {
        let overflows = rows.len() > area.height.into();
        let indicator_area = take_bottom(&mut area, overflows.into());
        self.page_height = area.height.into();
        self.max_offset = rows.len().saturating_sub(self.page_height);
        self.offset = self.offset.min(self.max_offset);
        canvas.draw_rows(&mut area, &rows[self.offset..]);
        let note = match self.max_offset - self.offset {
            0 => "(end)".to_owned(),
            below => format!("({} below)", text::format_count(below, "more line")),
        };
        canvas.draw_text(indicator_area, &note, TextStyle::Dim);
    }
}

/// A read-only page of scrollable text.
pub struct Pager {
    title: String,
    /// Builds the rows for a width in columns.
    build_rows: Box<dyn Fn(usize) -> Vec<Row>>,
    scroll: ScrollState,
    is_help: bool,
}

impl Pager {
    pub fn new(title: impl Into<String>, rows: impl Fn(usize) -> Vec<Row> + 'static) -> Self {
        Self {
            title: title.into(),
            build_rows: Box::new(rows),
            scroll: ScrollState::default(),
            is_help: false,
        }
    }

    pub(crate) fn from_topics(title: impl Into<String>, topics: Vec<HelpTopic>) -> Self {
        Self::new(title, move |width| build_topic_rows(&topics, width))
    }

    pub(super) fn for_help(hints: Vec<Hint>, topics: Vec<HelpTopic>) -> Self {
        let rows = move |width: usize| {
            let indent = hints
                .iter()
                .map(|hint| hint.all_keys.len())
                .max()
                .unwrap_or(0)
                + 2;
            let mut rows = vec![Row::new("Keys", TextStyle::Bold)];
            for hint in &hints {
                let lines =
                    wrap_paragraph(hint.help, width.saturating_sub(indent), TextStyle::Plain);
                let keys = std::iter::once(hint.all_keys.as_str()).chain(std::iter::repeat(""));
                let start = |keys| Row::default().append_left(keys, indent, TextStyle::Subject);
                rows.extend(
                    keys.zip(lines)
                        .map(|(keys, line)| start(keys).append_row(line)),
                );
            }
            rows.push(Row::default());
            rows.extend(build_topic_rows(&topics, width));
            rows
        };
        Self {
            is_help: true,
            ..Self::new("Help: the keys, and then what everything means", rows)
        }
    }
}

fn build_topic_rows(topics: &[HelpTopic], width: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for (heading, body) in topics {
        if !rows.is_empty() {
            rows.push(Row::default());
        }
        rows.extend(wrap_paragraph(heading, width, TextStyle::Bold));
        rows.extend(wrap_paragraph(body, width, TextStyle::Plain));
    }
    rows
}

impl Screen for Pager {
    /// `None` closes the page.
    type Action = Option<Movement>;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: self.title.clone(),
            ..TitleBar::default()
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Self::Action>> {
        let close = [Key::Esc, Key::Enter, Key::Char('q')];
        let mut bindings = Movement::list_bindings("scroll", Some);
        let page = Some(Movement::PageDown);
        bindings.push(Binding::new(
            &[Key::Char(' ')],
            page,
            "next page",
            "move by a page",
        ));
        bindings.push(Binding::new(&close, None, "back", "close this page"));
        bindings
    }

    fn closes_on_escape(&self) -> bool {
        true
    }

    fn handle_action(&mut self, action: Self::Action, _: &mut ScreenContext) -> ScreenResult {
        let Some(step) = action else {
            return Ok(Navigation::Back);
        };
        self.scroll.scroll_by(step);
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        take_top(&mut area, 1);
        area.width = area.width.min(MAX_TEXT_WIDTH);
        let rows = (self.build_rows)(area.width.into());
        self.scroll.draw(canvas, area, &rows);
    }

    fn is_help(&self) -> bool {
        self.is_help
    }
}
