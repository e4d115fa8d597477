//! A single-line text field.

use crossterm::event::Event;
use ratatui::layout::{Position, Rect};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use crate::text;
use crate::ui::tui::canvas::{Canvas, TextStyle, take_left};

/// Enough for a named probability for each of hundreds of diagnoses.
const MAX_TEXT_BYTES: usize = 8192;

#[derive(Clone, Default)]
pub struct TextField(Input);

impl TextField {
    pub fn text(&self) -> &str {
        self.0.value()
    }

    pub fn is_empty(&self) -> bool {
        self.text().is_empty()
    }

    pub(crate) fn set_text(&mut self, text: String) {
        self.0 = Input::new(text);
    }

    /// Applies a key or paste, and returns whether the text changed. A pasted line break becomes a
    /// space, so a paste never submits.
    pub(crate) fn handle_input(&mut self, event: &Event) -> bool {
        match (event, to_input_request(event)) {
            (Event::Paste(pasted), _) => self.insert_text(pasted.trim()),
            (_, Some(InputRequest::InsertChar(character))) => {
                self.insert_text(&character.to_string())
            }
            (_, Some(InputRequest::Yank) | None) => false,
            (_, Some(request)) => self.0.handle(request).is_some_and(|change| change.value),
        }
    }

    fn insert_text(&mut self, added: &str) -> bool {
        if added.is_empty() || self.text().len() + added.len() > MAX_TEXT_BYTES {
            return false;
        }
        let (added, cursor) = (text::sanitize_line(added), self.0.cursor());
        let old = || self.text().chars();
        let new = old()
            .take(cursor)
            .chain(added.chars())
            .chain(old().skip(cursor));
        self.0 = Input::new(new.collect()).with_cursor(cursor + added.chars().count());
        true
    }

    /// Draws `prompt`, then the text or `placeholder` if it is empty, and sets the caret.
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, prompt: &str, placeholder: &str) {
        let used = canvas.draw_text(area, prompt, TextStyle::Subject);
        take_left(&mut area, used.into());
        if area.is_empty() {
            return;
        }
        let cursor = self.text().char_indices().nth(self.0.cursor());
        let (mut before, after) = self
            .text()
            .split_at(cursor.map_or(self.text().len(), |cursor| cursor.0));
        let starts = before.char_indices().rev().map(|(start, _)| start);
        let fitting =
            starts.take_while(|&start| text::measure_width(&before[start..]) < area.width.into());
        before = &before[fitting.last().unwrap_or(before.len())..];
        let used = canvas.draw_text(area, before, TextStyle::Bold);
        take_left(&mut area, used.into());
        canvas.caret = Some(Position::new(area.x, area.y));
        if self.is_empty() {
            canvas.draw_text(area, placeholder, TextStyle::Dim)
        } else {
            canvas.draw_text(area, after, TextStyle::Bold)
        };
    }
}
