//! Tables of key bindings. One table drives a screen's dispatch, footer and help.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Function(u8),
    Enter,
    Esc,
    Tab,
    Backspace,
    Up,
    Down,
    Left,
    Right,
    ShiftUp,
    ShiftDown,
    ShiftLeft,
    ShiftRight,
    PageUp,
    PageDown,
    Home,
    End,
}

impl Key {
    /// Converts letters to lower case, so that Caps Lock disables no binding.
    pub(crate) fn from_event(event: &KeyEvent) -> Option<Self> {
        let shift = event.modifiers.contains(KeyModifiers::SHIFT);
        let control = event.modifiers.contains(KeyModifiers::CONTROL);
        let alt = event.modifiers.contains(KeyModifiers::ALT);
        Some(match event.code {
            // Windows reports AltGr as Control with Alt.
            KeyCode::Char(c) if control == alt => Self::Char(c.to_ascii_lowercase()),
            KeyCode::Char('j' | 'm') if control => Self::Enter,
            KeyCode::Char('h') if control => Self::Backspace,
            KeyCode::Char(c) if control => Self::Ctrl(c.to_ascii_lowercase()),
            KeyCode::F(number) => Self::Function(number),
            KeyCode::Enter => Self::Enter,
            KeyCode::Esc => Self::Esc,
            KeyCode::Tab | KeyCode::BackTab => Self::Tab,
            KeyCode::Backspace => Self::Backspace,
            KeyCode::Up if shift => Self::ShiftUp,
            KeyCode::Down if shift => Self::ShiftDown,
            KeyCode::Left if shift => Self::ShiftLeft,
            KeyCode::Right if shift => Self::ShiftRight,
            KeyCode::Up => Self::Up,
            KeyCode::Down => Self::Down,
            KeyCode::Left => Self::Left,
            KeyCode::Right => Self::Right,
            KeyCode::PageUp => Self::PageUp,
            KeyCode::PageDown => Self::PageDown,
            KeyCode::Home => Self::Home,
            KeyCode::End => Self::End,
            _ => return None,
        })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Char(' ') => "space",
            Self::Char(c) => return write!(out, "{c}"),
            Self::Ctrl(c) => return write!(out, "ctrl-{c}"),
            Self::Function(number) => return write!(out, "F{number}"),
            Self::Enter => "enter",
            Self::Esc => "esc",
            Self::Tab => "tab",
            Self::Backspace => "backspace",
            Self::Up => "up",
            Self::Down => "down",
            Self::Left => "left",
            Self::Right => "right",
            Self::ShiftUp => "shift-up",
            Self::ShiftDown => "shift-down",
            Self::ShiftLeft => "shift-left",
            Self::ShiftRight => "shift-right",
            Self::PageUp => "pgup",
            Self::PageDown => "pgdn",
            Self::Home => "home",
            Self::End => "end",
        })
    }
}

/// A group of related keys with their actions, shown as one line of help.
pub struct Binding<A> {
    keys: Vec<(Key, A)>,
    /// The footer text; empty for a binding that only the help lists.
    pub(super) label: &'static str,
    pub(super) help: &'static str,
}

impl<A: Copy + PartialEq> Binding<A> {
    /// Binds all of `keys` to `action`. The footer shows the first.
    pub fn new(keys: &[Key], action: A, label: &'static str, help: &'static str) -> Self {
        Self::from_key_group(keys.iter().map(|&key| (key, action)), label, help)
    }

    /// Binds each key to its own action, such as up and down.
    pub(crate) fn from_key_group(
        keys: impl IntoIterator<Item = (Key, A)>,
        label: &'static str,
        help: &'static str,
    ) -> Self {
        let keys = keys.into_iter().collect();
        Self { keys, label, help }
    }

    pub fn map<B>(self, wrap: impl Fn(A) -> B) -> Binding<B> {
        let keys = self.keys.into_iter();
        Binding {
            keys: keys.map(|(key, action)| (key, wrap(action))).collect(),
            label: self.label,
            help: self.help,
        }
    }

    /// Keeps the binding in the help but omits it from the footer.
    pub(crate) fn hide_from_footer(self) -> Self {
        Self { label: "", ..self }
    }

    pub(super) fn find_action(&self, pressed: Key) -> Option<A> {
        let found = self.keys.iter().find(|(key, _)| *key == pressed);
        found.map(|&(_, action)| action)
    }

    /// Builds the footer and help text from the keys that satisfy `is_bindable`.
    pub(super) fn build_hint(&self, is_bindable: impl Fn(Key) -> bool) -> Option<Hint> {
        let keys: Vec<(Key, A)> = self
            .keys
            .iter()
            .copied()
            .filter(|k| is_bindable(k.0))
            .collect();
        let is_first = |&(index, (_, action)): &(usize, &(Key, A))| {
            !keys[..index].iter().any(|(_, earlier)| earlier == action)
        };
        let primary_keys = keys.iter().enumerate().filter(is_first);
        let primary_keys: Vec<Key> = primary_keys.map(|(_, &(key, _))| key).collect();
        let join = |keys: &[Key], separator| {
            let names: Vec<String> = keys.iter().map(Key::to_string).collect();
            names.join(separator)
        };
        let all: Vec<Key> = keys.iter().map(|&(key, _)| key).collect();
        let (short, long) = match primary_keys[..] {
            [] => return None,
            [Key::Left, _, _, _] => ("arrows".to_owned(), "arrows".to_owned()),
            [Key::ShiftLeft, _, _, _] => ("shift-arrows".to_owned(), "shift-arrows".to_owned()),
            _ => (join(&primary_keys, "/"), join(&all, ", ")),
        };
        Some(Hint {
            short_keys: short,
            all_keys: long,
            label: self.label,
            help: self.help,
        })
    }
}

/// The display text of a binding.
pub(super) struct Hint {
    /// The first key for each action.
    pub short_keys: String,
    /// Every key.
    pub all_keys: String,
    pub label: &'static str,
    pub help: &'static str,
}
