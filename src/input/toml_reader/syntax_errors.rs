//! TOML syntax errors, without cascading errors.

use std::collections::HashSet;

use toml::de::Error;

use super::MAX_ERRORS;
use crate::input::SourceError;

/// Merges the syntax errors with those of `others` that they did not cause. Keeps one error per
/// line, and none after an unclosed bracket.
pub(crate) fn merge_errors(
    source: &str,
    errors: &[Error],
    semantic_errors: Vec<SourceError>,
) -> Vec<SourceError> {
    let start = |error: &Error| source.floor_char_boundary(error.span().unwrap_or_default().start);
    let line_start = |offset: usize| {
        source[..source.floor_char_boundary(offset)]
            .rfind('\n')
            .map_or(0, |offset| offset + 1)
    };
    let mut errors: Vec<&Error> = errors.iter().take(MAX_ERRORS).collect();
    errors.sort_by_key(|error| start(error));
    let (mut source_errors, mut invalid_lines) = (Vec::new(), HashSet::new());
    let mut valid_prefix_end = usize::MAX;
    for error in errors {
        let offset = start(error);
        let (before, rest) = source.split_at(line_start(offset));
        let line = rest.lines().next().unwrap_or_default();
        let is_statement = line.contains('=') || line.starts_with("[[") || offset == source.len();
        let starts_line = source[before.len()..offset].trim().is_empty();
        if starts_line
            && is_statement
            && ["array", "inline table"]
                .iter()
                .any(|open| error.message().contains(open))
        {
            let end = before.trim_end().len();
            let source_error =
                SourceError::new(end.saturating_sub(1)..end, "a bracket is still open here");
            source_errors
                .push(source_error.with_help("close the list with `]`, or the table with `}`"));
            valid_prefix_end = line_start(end);
            break;
        }
        if invalid_lines.insert(before.len()) {
            let message = format!("this is not valid TOML: {}", error.message());
            let help = suggest_fix(error, &source[offset..], line);
            source_errors
                .push(SourceError::new(error.span().unwrap_or_default(), message).with_help(help));
        }
    }
    let is_on_invalid_line =
        |offset| !invalid_lines.is_empty() && invalid_lines.contains(&line_start(offset));
    source_errors.extend(semantic_errors.into_iter().filter(|other| {
        other.span.start < valid_prefix_end && !is_on_invalid_line(other.span.start)
    }));
    source_errors
}

fn suggest_fix(error: &Error, offending: &str, line: &str) -> &'static str {
    if error.message().contains("duplicate") {
        "give each key once; a new entry starts with its own [[heading]]"
    } else if line.contains(['“', '”', '‘', '’']) {
        "use straight quotes, as in \"text\""
    } else if line.contains('\u{a0}') {
        "this line has a no-break space, as word processors make; type an ordinary one"
    } else if line.contains('\r') {
        "lines end in a bare carriage return; save the file with Windows or Unix line endings"
    } else if line.starts_with("```") {
        "remove this Markdown fence"
    } else if matches!(offending.as_bytes(), [b',', b'0'..=b'9', ..]) {
        "write numbers with a decimal point, as in 0.5"
    } else {
        "write `key = value`, with text in \"quotes\", numbers like 0.5 and lists like [1, 2]"
    }
}
