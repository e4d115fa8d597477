//! Renders a [`Document`] or a [`Page`] as self-contained HTML. Text is sanitised, then escaped.

use std::io::{self, Write};

use askama::Template;
use askama::filters::HtmlSafe;

use crate::presentation::{
    Block, CaptionedTable, Document, Figure, Indicator, ListStyle, Page, Section,
};
use crate::text::{Alignment, Column, Table, sanitize_line};

const BAR_STEP_COUNT: f64 = 25.0;
const BAR_STEP_PIXELS: usize = 5;

pub(crate) fn write_page(page: &Page, out: &mut dyn Write) -> io::Result<()> {
    HtmlPage { page }.write_into(out)
}

#[derive(Template)]
#[template(path = "report/html/page.html")]
struct HtmlPage<'a> {
    page: &'a Page<'a>,
}

impl HtmlPage<'_> {
    fn build_linked_sections(&self) -> impl Iterator<Item = Section> {
        (0..self.page.linked_section_count).map_while(&self.page.build_linked_section)
    }
}

#[derive(Template)]
#[template(path = "report/html/document.html")]
struct HtmlDocument<'a> {
    document: &'a Document,
}

impl HtmlSafe for HtmlDocument<'_> {}

impl<'a> HtmlDocument<'a> {
    fn new(document: &'a Document) -> Self {
        Self { document }
    }
}

/// A line break in a cell becomes `<br>`.
#[derive(Template)]
#[template(path = "report/html/table.html")]
pub(super) struct HtmlTable<'a> {
    table: &'a Table,
    /// In pixels: empty, or one for each row.
    bar_widths: Vec<usize>,
    linked_row_count: usize,
}

impl HtmlSafe for HtmlTable<'_> {}

impl<'a> HtmlTable<'a> {
    pub(super) fn new(table: &'a Table) -> Self {
        Self {
            table,
            bar_widths: Vec::new(),
            linked_row_count: 0,
        }
    }

    fn from_captioned(captioned: &'a CaptionedTable) -> Self {
        let to_bar_width = |indicator: &Option<Indicator>| match indicator {
            Some(Indicator::Bar(fraction)) => {
                Some(BAR_STEP_PIXELS * (fraction * BAR_STEP_COUNT).ceil() as usize)
            }
            _ => None,
        };
        let bar_widths: Option<_> = captioned.indicators.iter().map(to_bar_width).collect();
        Self {
            table: &captioned.table,
            bar_widths: bar_widths.unwrap_or_default(),
            linked_row_count: captioned.linked_row_count,
        }
    }
}

fn get_class_attribute(column: &Column) -> &'static str {
    match column.alignment {
        Alignment::Left => "",
        Alignment::Right => " class=n",
    }
}

/// A long index is laid out alone, so that it can break across printed pages.
fn has_links(tables: &[CaptionedTable]) -> bool {
    tables.iter().any(|table| table.linked_row_count > 0)
}

fn get_grid_class(figures: &[Figure]) -> &'static str {
    if figures.len() == 4 {
        "quarters"
    } else {
        "thirds"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn render_document_escapes_and_sanitises_text() {
        let table = Table::new([Column::right("<n>")]).with_rows([["a\n<b>"]]);
        let document = Document::from_iter([Block::Paragraph("<i>\x1b".into()), table.into()]);
        let html = HtmlDocument::new(&document).render().unwrap();
        assert!(html.contains("<p>&#60;i&#62;\u{fffd}</p>"), "{html}");
        assert!(html.contains("<td class=n>a<br>&#60;b&#62;</td>"), "{html}");
    }
}
