//! Errors that carry a span of a source file.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::text;

/// Further errors nearly always repeat an earlier one.
const MAX_RENDERED_ERRORS: usize = 100;

/// One error in a source file, with an optional suggestion.
#[derive(Clone, Debug)]
pub struct SourceError {
    /// A byte range of the source text.
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

impl SourceError {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            help: None,
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    fn render(&self, file: &str, source: &str) -> String {
        let start = source.floor_char_boundary(self.span.start);
        // Only the first line of the span is shown, since a multi-line one would obscure the
        // message.
        let line_end = source[start..].find(['\r', '\n']);
        let line_end = line_end.map_or(source.len(), |offset| start + offset);
        let end = source.floor_char_boundary(self.span.end.clamp(start, line_end));
        let line_start = source[..start].rfind('\n').map_or(0, |index| index + 1);
        let snippet = Snippet::source(&source[line_start..line_end])
            .line_start(1 + source[..line_start].matches('\n').count())
            .path(file)
            .annotation(AnnotationKind::Primary.span(start - line_start..end - line_start));
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let report = Level::ERROR
            .primary_title(&self.message)
            .element(snippet)
            .elements(help);
        text::sanitize_lines(&Renderer::plain().render(&[report])).into_owned()
    }
}

/// All the errors in one file, sorted by position.
#[derive(Clone, Debug, thiserror::Error)]
pub struct SourceErrors {
    file: String,
    error_count: usize,
    rendered: Vec<String>,
}

impl SourceErrors {
    pub fn new(file: &str, source: &str, mut errors: Vec<SourceError>) -> Self {
        errors.sort_by_key(|error| error.span.start);
        let shown = errors.iter().take(MAX_RENDERED_ERRORS);
        Self {
            file: file.to_owned(),
            error_count: errors.len(),
            rendered: shown.map(|error| error.render(file, source)).collect(),
        }
    }
}

impl fmt::Display for SourceErrors {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let count = text::format_count(self.error_count, "mistake");
        write!(out, "{} has {count}", self.file)?;
        if self.error_count > self.rendered.len() {
            write!(out, "; these are the first {}", self.rendered.len())?;
        }
        self.rendered
            .iter()
            .try_for_each(|error| write!(out, "\n\n{error}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn display_includes_position_source_and_help() {
        let error = SourceError::new(6..99, "unknown key").with_help("did you mean `prior`?");
        let shown = SourceErrors::new("a.toml", "a = 1\npiror = 2\nb = 3", vec![error]).to_string();
        for part in ["a.toml:2:1", "piror = 2", "did you mean `prior`?"] {
            assert!(shown.contains(part), "{shown}");
        }
    }
}
