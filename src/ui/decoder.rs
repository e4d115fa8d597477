//! Decodes key, mouse and paste events from a terminal's bytes, locally or over SSH.

use std::collections::VecDeque;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use termina::event as parsed;

const MAX_PASTE_BYTES: usize = 16 * 1_024;
/// The time in which a lone ESC byte may still start a sequence. A slow link can split one by 300
/// ms.
const ESCAPE_TIMEOUT: Duration = Duration::from_millis(400);

const ESC: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
const MAX_SEQUENCE_BYTES: usize = 32;

#[derive(Default)]
pub struct InputDecoder {
    parser: termina::Parser,
    /// The bytes of an incomplete sequence.
    partial_sequence: Vec<u8>,
    /// The first `MAX_PASTE_BYTES` of a paste in progress, then its last few bytes.
    paste: Option<Vec<u8>>,
    after_return: bool,
    /// The last byte was an ESC that timed out.
    after_escape: bool,
    events: VecDeque<Event>,
}

impl InputDecoder {
    pub(crate) fn pop_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Returns the timeout of a partial sequence or paste, after which [`Self::expire_sequence`] is
    /// due, or `None` if none is pending.
    pub(crate) fn get_sequence_timeout(&self) -> Option<Duration> {
        match self.partial_sequence[..] {
            _ if self.paste.is_some() => Some(Duration::from_secs(3)),
            [] => None,
            [ESC] => Some(ESCAPE_TIMEOUT),
            _ => Some(Duration::from_secs(1)),
        }
    }

    /// Whether the last byte was an ESC that may yet turn out to start a sequence.
    pub(crate) fn is_escape_pending(&self) -> bool {
        self.partial_sequence == [ESC]
    }

    /// Ends a partial sequence: a lone ESC becomes the Escape key, and any other is discarded.
    pub(crate) fn expire_sequence(&mut self) {
        self.after_escape = self.is_escape_pending();
        if self.after_escape {
            self.events.push_back(Event::Key(KeyCode::Esc.into()));
        }
        if !self.partial_sequence.is_empty() {
            self.parser = termina::Parser::default();
        }
        self.partial_sequence.clear();
        self.paste = None;
    }

    /// Returns true if [`Self::is_escape_pending`] changed and no event is queued to cause a redraw.
    pub(crate) fn feed_bytes(&mut self, bytes: &[u8]) -> bool {
        let was_pending = self.is_escape_pending();
        self.decode_bytes(bytes);
        was_pending != self.is_escape_pending() && self.events.is_empty()
    }

    fn decode_bytes(&mut self, bytes: &[u8]) {
        // The rest of a sequence that missed the timeout must not be taken for typed characters.
        if self.after_escape && matches!(bytes, [b'[', ..] | [b'O', b'A'..=b'D', ..]) {
            self.decode_key_byte(ESC);
        }
        // In a read of its own this is Alt with a key, which is unbound. In a longer read it is a
        // buffered Escape.
        if matches!(bytes, [ESC, key] if ![ESC, b'[', b'O'].contains(key)) && self.paste.is_none() {
            return self.expire_sequence();
        }
        for &byte in bytes {
            match &mut self.paste {
                Some(paste) => {
                    if let Some(text) = append_to_paste(paste, byte) {
                        self.events.push_back(Event::Paste(text));
                        self.paste = None;
                    }
                }
                None => self.decode_key_byte(byte),
            }
        }
    }

    fn decode_key_byte(&mut self, byte: u8) {
        let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
        // The parser would append these to the sequence, and so consume even Ctrl-C.
        if byte < b' '
            || self.partial_sequence.len() >= MAX_SEQUENCE_BYTES
            || self.is_escape_pending() && !matches!(byte, b'[' | b'O')
        {
            self.expire_sequence();
        }
        self.after_escape = false;
        let byte = match byte {
            b'\n' | 0 if after_return => return,
            b'\n' => b'\r',
            0x08 => 0x7f,
            byte => byte,
        };
        self.partial_sequence.push(byte);
        self.parser.parse(&[byte], true);
        if let Some(event) = self.parser.pop() {
            self.partial_sequence.clear();
            self.events.extend(convert_event(event));
        } else if self.partial_sequence == PASTE_START {
            self.expire_sequence();
            self.paste = Some(Vec::new());
        }
    }
}

/// Returns the text when `byte` ends the paste. Bytes past the limit are discarded, never decoded
/// as keys.
fn append_to_paste(paste: &mut Vec<u8>, byte: u8) -> Option<String> {
    if paste.len() == MAX_PASTE_BYTES + PASTE_END.len() {
        paste.remove(MAX_PASTE_BYTES);
    }
    paste.push(byte);
    let text = paste.strip_suffix(PASTE_END)?;
    Some(String::from_utf8_lossy(text).into_owned())
}

fn convert_event(event: termina::Event) -> Option<Event> {
    match event {
        termina::Event::Key(key) if key.kind != parsed::KeyEventKind::Release => {
            let code = convert_key_code(key.code)?;
            Some(Event::Key(KeyEvent::new(
                code,
                convert_modifiers(key.modifiers),
            )))
        }
        termina::Event::Mouse(mouse) => Some(Event::Mouse(MouseEvent {
            kind: convert_mouse_kind(mouse.kind)?,
            column: mouse.column,
            row: mouse.row,
            modifiers: convert_modifiers(mouse.modifiers),
        })),
        _ => None,
    }
}

fn convert_key_code(code: parsed::KeyCode) -> Option<KeyCode> {
    use parsed::KeyCode as From;
    Some(match code {
        From::Char(c) => KeyCode::Char(c),
        From::Function(number) => KeyCode::F(number),
        From::Enter => KeyCode::Enter,
        From::Backspace => KeyCode::Backspace,
        From::Delete => KeyCode::Delete,
        From::Escape => KeyCode::Esc,
        From::Tab => KeyCode::Tab,
        From::BackTab => KeyCode::BackTab,
        From::Left => KeyCode::Left,
        From::Right => KeyCode::Right,
        From::Up => KeyCode::Up,
        From::Down => KeyCode::Down,
        From::Home => KeyCode::Home,
        From::End => KeyCode::End,
        From::PageUp => KeyCode::PageUp,
        From::PageDown => KeyCode::PageDown,
        _ => return None,
    })
}

fn convert_modifiers(modifiers: parsed::Modifiers) -> KeyModifiers {
    let pairs = [
        (parsed::Modifiers::SHIFT, KeyModifiers::SHIFT),
        (parsed::Modifiers::CONTROL, KeyModifiers::CONTROL),
        (parsed::Modifiers::ALT, KeyModifiers::ALT),
    ];
    let modifiers = pairs.into_iter().filter(|pair| modifiers.contains(pair.0));
    modifiers.map(|pair| pair.1).collect()
}

fn convert_mouse_kind(kind: parsed::MouseEventKind) -> Option<MouseEventKind> {
    use parsed::MouseButton::Left;
    use parsed::MouseEventKind as From;
    Some(match kind {
        From::Down(Left) => MouseEventKind::Down(MouseButton::Left),
        From::Drag(Left) => MouseEventKind::Drag(MouseButton::Left),
        From::Up(Left) => MouseEventKind::Up(MouseButton::Left),
        From::ScrollUp => MouseEventKind::ScrollUp,
        From::ScrollDown => MouseEventKind::ScrollDown,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{SeedableRng, seq::IndexedRandom};

    use super::*;

    fn decode_reads(reads: &[&[u8]]) -> Vec<Event> {
        let mut decoder = InputDecoder::default();
        reads.iter().for_each(|bytes| decoder.decode_bytes(bytes));
        decoder.expire_sequence();
        decoder.events.into()
    }

    fn build_key_events(codes: &[KeyCode]) -> Vec<Event> {
        codes.iter().map(|&code| Event::Key(code.into())).collect()
    }

    fn build_ctrl_c_event() -> Event {
        Event::Key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL))
    }

    #[test]
    fn decoder_joins_sequences_split_between_reads() {
        let actual = decode_reads(&[b"\x1b", b"[", b"A\xc3", b"\xa9\x1b"]);
        let expected = [KeyCode::Up, KeyCode::Char('é'), KeyCode::Esc];
        assert_eq!(actual, build_key_events(&expected));
    }

    #[test]
    fn sequence_after_escape_timeout_emits_no_characters() {
        for rest in [b"[A", b"OA"] {
            let mut decoder = InputDecoder::default();
            assert!(decoder.feed_bytes(b"\x1b") && decoder.is_escape_pending());
            decoder.expire_sequence();
            decoder.feed_bytes(rest);
            assert_eq!(
                decoder.events,
                build_key_events(&[KeyCode::Esc, KeyCode::Up])
            );
        }
    }

    #[test]
    fn each_line_ending_decodes_as_one_enter() {
        let actual = decode_reads(&[b"\r", b"\n\n\r\0\x08"]);
        let enter = KeyCode::Enter;
        assert_eq!(
            actual,
            build_key_events(&[enter, enter, enter, KeyCode::Backspace])
        );
    }

    #[test]
    fn buffered_escape_preserves_following_keys() {
        let (esc, q) = (KeyCode::Esc, KeyCode::Char('q'));
        assert_eq!(
            decode_reads(&[b"\x1b\x1bq"]),
            build_key_events(&[esc, esc, q])
        );
        assert_eq!(decode_reads(&[b"\x1b", b"q"]), build_key_events(&[esc, q]));
        assert_eq!(
            decode_reads(&[b"\x1b]", b"\x1bP", b"q"]),
            build_key_events(&[q])
        );
    }

    #[test]
    fn click_reports_zero_based_position() {
        let [Event::Mouse(click)] = decode_reads(&[b"\x1b[<0;10;5M"])[..] else {
            panic!("expected exactly one mouse event");
        };
        assert_eq!((click.column, click.row), (9, 4));
    }

    #[test]
    fn oversized_paste_is_truncated_without_key_events() {
        let long = "a\r".repeat(MAX_PASTE_BYTES);
        let actual = decode_reads(&[PASTE_START, long.as_bytes(), PASTE_END, b"\x03"]);
        let truncated = Event::Paste(long[..MAX_PASTE_BYTES].to_owned());
        assert!(actual == [truncated, build_ctrl_c_event()]);
    }

    #[test]
    fn ctrl_c_is_decoded_after_random_input() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let pieces =
            "\x1b \x1b[ \x1b[< \x1b[M \x1b[? \x1b[> \x1bO ; : 0 1 65535 99999 M m ~ u R q é ] P";
        let pieces: Vec<&str> = pieces.split(' ').chain([" "]).collect();
        for _ in 0..5_000 {
            let noise = (0..12).map(|_| *pieces.choose(&mut rng).unwrap());
            let noise: String = noise.collect();
            let actual = decode_reads(&[noise.as_bytes(), b"\x03"]);
            assert_eq!(actual.last(), Some(&build_ctrl_c_event()), "{noise:?}");
        }
    }
}
