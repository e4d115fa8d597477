//! Makes users' text safe for a terminal, a shell or a spreadsheet.

use std::borrow::Cow;

/// Returns whether `c` is a control character, a line separator or a bidirectional override.
pub(super) fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replace_unsafe(text: &str, is_allowed: impl Fn(char) -> bool) -> Cow<'_, str> {
    let needs_replacement = |c| is_unsafe(c) && !is_allowed(c);
    if !text.contains(needs_replacement) {
        return Cow::Borrowed(text);
    }
    text.chars()
        .map(|c| match c {
            _ if !needs_replacement(c) => c,
            _ if c.is_whitespace() => ' ',
            _ => char::REPLACEMENT_CHARACTER,
        })
        .collect()
}

/// Returns `text` as one line, with unsafe whitespace replaced by a space and other unsafe
/// characters by U+FFFD.
pub(crate) fn sanitize_line(text: &str) -> Cow<'_, str> {
    replace_unsafe(text, |_| false)
}

/// Replaces the unsafe characters of `text`, except `\n`.
pub fn sanitize_lines(text: &str) -> Cow<'_, str> {
    replace_unsafe(text, |c| c == '\n')
}

/// Maps a full-width form of an ASCII character, as East Asian keyboards type it, to ASCII.
pub(crate) fn to_half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from((c as u32 - '！' as u32) as u8 + b'!'),
        _ => c,
    }
}

/// Quotes `text` as one argument of a shell command. Windows' `cmd` accepts only double quotes.
pub(crate) fn quote_shell_argument(text: &str) -> Cow<'_, str> {
    // PowerShell expands these inside double quotes, so they need single quotes.
    if cfg!(windows) && !text.contains(['$', '`', '"']) {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.:/".contains(c);
        if text.chars().all(is_plain) {
            return Cow::Borrowed(text);
        }
        // A directory's trailing backslash would escape the closing quote.
        return Cow::Owned(format!("\"{}\"", text.trim_end_matches('\\')));
    }
    shell_words::quote(text)
}

/// Escapes `text` as a CSV cell that no spreadsheet evaluates as a formula.
pub(crate) fn escape_spreadsheet_cell(text: &str) -> Cow<'_, str> {
    let text = sanitize_line(text);
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    if !is_number && text.trim_start().starts_with(['=', '+', '-', '@']) {
        return Cow::Owned(format!("'{text}"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sanitize_replaces_control_characters() {
        assert_eq!(
            sanitize_line("a\x1b[2J\tb\n\u{9b}"),
            "a\u{fffd}[2J b \u{fffd}"
        );
        assert_eq!(sanitize_lines("a\nb\u{202e}"), "a\nb\u{fffd}");
    }

    #[test]
    fn spreadsheet_cell_escapes_formulas_but_not_numbers() {
        assert_eq!(escape_spreadsheet_cell(" =1+1"), "' =1+1");
        assert_eq!(escape_spreadsheet_cell("-1.5"), "-1.5");
    }
}
