//! Converts a [`Document`] to styled rows.

use super::canvas::{Row, TextStyle};
use crate::presentation::Document;
use crate::report::terminal::{Role, render_lines};

pub(crate) fn build_document_rows(document: &Document, width: usize) -> Vec<Row> {
    let build_row = |(line, role)| {
        let style = match role {
            Role::Title => TextStyle::Subject,
            Role::Heading => TextStyle::Bold,
            Role::Note => TextStyle::Dim,
            Role::Body => TextStyle::Plain,
        };
        Row::new(line, style)
    };
    render_lines(document, width)
        .into_iter()
        .map(build_row)
        .collect()
}
