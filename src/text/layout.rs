//! Fits text to a number of terminal columns.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::sanitize::{sanitize_line, sanitize_lines};

/// Returns the number of terminal columns that `text` occupies.
pub(crate) fn measure_width(text: &str) -> usize {
    text.width()
}

/// Returns `text` as one sanitised line of at most `column_count` columns, ending in `..` if
/// truncated.
pub(crate) fn truncate_to_width(text: &str, column_count: usize) -> Cow<'_, str> {
    let text = sanitize_line(text);
    if measure_width(&text) <= column_count {
        return text;
    }
    let ellipsis = &".."[..column_count.min(2)];
    let mut used_width = ellipsis.len();
    let fits = |c: &char| {
        used_width += c.width().unwrap_or(0);
        used_width <= column_count
    };
    let prefix: String = text.chars().take_while(fits).collect();
    Cow::Owned(prefix + ellipsis)
}

/// Returns `text` sanitised, truncated and in backticks, for use in a message.
pub(crate) fn quote_text(text: &str) -> String {
    format!("`{}`", truncate_to_width(text, 60))
}

/// Returns `text` as one sanitised line of exactly `column_count` columns.
pub(crate) fn pad_to_width(text: &str, column_count: usize) -> String {
    let text = truncate_to_width(text, column_count);
    let padding = column_count.saturating_sub(measure_width(&text));
    format!("{text}{:padding$}", "")
}

/// Wraps `text` into sanitised lines of at most `column_count` columns.
pub(crate) fn wrap_lines(text: &str, column_count: usize) -> Vec<String> {
    let options = textwrap::Options::new(column_count.max(2))
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&sanitize_lines(text), options)
        .into_iter()
        .map(Cow::into_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pad_and_truncate_count_display_columns() {
        assert_eq!(pad_to_width("甲状腺癌", 7), "甲状.. ");
        assert_eq!(pad_to_width("é", 3), "é  ");
        assert_eq!(truncate_to_width("abc", 1), ".");
    }
}
