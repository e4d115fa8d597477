//! TOML tokens, with users' text escaped.

use std::fmt::{self, Display, Write};

use crate::text;

const COMMENT_COLUMNS: usize = 96;

/// A quoted string. Control characters are escaped, so the file is safe to print in a terminal.
pub struct QuotedString<'a>(pub &'a str);

impl Display for QuotedString<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        for c in self.0.chars() {
            let mut buffer = [0; 4];
            let encoded = &*c.encode_utf8(&mut buffer);
            match c {
                '"' | '\\' => write!(out, "\\{c}")?,
                '\n' => out.write_str("\\n")?,
                _ if text::sanitize_line(encoded) != encoded => write!(out, "\\u{:04X}", c as u32)?,
                _ => out.write_char(c)?,
            }
        }
        out.write_char('"')
    }
}

/// A key, quoted only where it must be.
pub struct Key<'a>(pub &'a str);

impl Display for Key<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_bare = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if !self.0.is_empty() && self.0.bytes().all(is_bare) {
            out.write_str(self.0)
        } else {
            QuotedString(self.0).fmt(out)
        }
    }
}

/// A number in the shortest form that round-trips.
pub struct Number(pub f64);

impl Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0.abs() {
            0.0 => out.write_char('0'),
            1e-5..1e15 => write!(out, "{}", self.0),
            _ => write!(out, "{:e}", self.0),
        }
    }
}

pub(crate) fn format_array(items: impl Iterator<Item = impl Display> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('[')?;
        for (index, item) in items.clone().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        out.write_char(']')
    })
}

pub(crate) fn format_number_array(values: &[f64]) -> impl Display {
    format_array(values.iter().map(|&value| Number(value)))
}

pub(crate) fn format_string_array(values: &[String]) -> impl Display {
    format_array(values.iter().map(|value| QuotedString(value)))
}

/// Writes TOML lines, and omits those whose value is absent or empty.
pub struct TomlWriter<'a, 'b>(pub &'a mut fmt::Formatter<'b>);

impl TomlWriter<'_, '_> {
    /// Writes `comment` as comment lines. Lines that start with a space, such as commands, are not
    /// wrapped.
    pub(crate) fn write_comment(&mut self, comment: &str) -> fmt::Result {
        for line in comment.lines() {
            let columns = if line.starts_with(' ') {
                usize::MAX
            } else {
                COMMENT_COLUMNS
            };
            for part in text::wrap_lines(line, columns) {
                writeln!(self.0, "{}", format!("# {part}").trim_end())?;
            }
        }
        Ok(())
    }

    /// A blank line, a comment and a heading such as `[[test]]`.
    pub(crate) fn write_section(&mut self, comment: &str, heading: &str) -> fmt::Result {
        writeln!(self.0)?;
        self.write_comment(comment)?;
        writeln!(self.0, "{heading}")
    }

    pub(crate) fn write_entry(&mut self, key: impl Display, value: impl Display) -> fmt::Result {
        writeln!(self.0, "{key} = {value}")
    }

    pub(crate) fn write_optional_string(
        &mut self,
        key: &str,
        value: &Option<String>,
    ) -> fmt::Result {
        value
            .iter()
            .try_for_each(|value| self.write_entry(key, QuotedString(value)))
    }

    pub(crate) fn write_optional_number(&mut self, key: &str, value: Option<f64>) -> fmt::Result {
        value.map_or(Ok(()), |value| self.write_entry(key, Number(value)))
    }

    pub(crate) fn write_nonempty_array(&mut self, key: &str, values: &[String]) -> fmt::Result {
        match values {
            [] => Ok(()),
            _ => self.write_entry(key, format_string_array(values)),
        }
    }
}
