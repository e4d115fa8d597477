//! Echo and line editing, since there is no terminal driver on the server's side.

use crossterm::event::{Event, KeyCode, KeyModifiers};

use crate::session::script::MAX_LINE_BYTES;
use crate::text;

#[derive(Debug, PartialEq, Eq)]
pub enum LineEvent {
    Line(String),
    /// Ctrl-C, or Ctrl-D on an empty line.
    Eof,
}

#[derive(Default)]
pub struct LineEditor {
    line: String,
    /// The output that brings the terminal up to date with `line`.
    pub echo: String,
}

impl LineEditor {
    pub fn handle_event(&mut self, event: &Event) -> Option<LineEvent> {
        let key = event.as_key_press_event()?;
        let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match (key.code, with_control) {
            (KeyCode::Enter, _) => {
                self.echo.push('\n');
                return Some(LineEvent::Line(std::mem::take(&mut self.line)));
            }
            (KeyCode::Char('c'), true) => {
                self.echo.push('\n');
                return Some(LineEvent::Eof);
            }
            (KeyCode::Char('d'), true) if self.line.is_empty() => return Some(LineEvent::Eof),
            (KeyCode::Char('u'), true) => self.truncate_line(0),
            (KeyCode::Char('w'), true) => {
                let space = self.line.trim_end().rfind(' ');
                self.truncate_line(space.map_or(0, |index| index + 1));
            }
            (KeyCode::Backspace, _) => {
                let last = self.line.char_indices().next_back();
                self.truncate_line(last.map_or(0, |(index, _)| index));
            }
            (KeyCode::Tab, _) => self.insert_char(' '),
            (KeyCode::Char(c), false) => self.insert_char(c),
            _ => {}
        }
        None
    }

    /// One character past the limit is kept, so that the line is rejected, not truncated.
    fn insert_char(&mut self, c: char) {
        if self.line.len() <= MAX_LINE_BYTES {
            self.line.push(c);
            self.echo += &text::sanitize_line(c.encode_utf8(&mut [0; 4]));
        }
    }

    fn truncate_line(&mut self, length: usize) {
        let columns = text::measure_width(&self.line.split_off(length));
        self.echo += &"\x08 \x08".repeat(columns);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::decoder::InputDecoder;

    fn edit_input(bytes: &str) -> (Vec<LineEvent>, String) {
        let (mut decoder, mut editor) = (InputDecoder::default(), LineEditor::default());
        decoder.feed_bytes(bytes.as_bytes());
        let events = std::iter::from_fn(|| decoder.pop_event());
        let lines = events
            .filter_map(|event| editor.handle_event(&event))
            .collect();
        (lines, editor.echo)
    }

    #[test]
    fn editing_keys_modify_line_and_arrows_are_ignored() {
        let (lines, _) = edit_input("junk\x15test wrong\x17\x1b[Dagx\x7fe\r\x04");
        assert_eq!(lines, [LineEvent::Line("test age".into()), LineEvent::Eof]);
    }

    #[test]
    fn backspace_erases_both_columns_of_wide_character() {
        assert_eq!(edit_input("甲\x7f\x7f").1, "甲\x08 \x08\x08 \x08");
    }
}
