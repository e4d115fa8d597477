//! The format-independent structure that `report` renders as terminal lines or HTML.
//!
//! Text is stored as plain, unsanitised strings with no markup. Each renderer sanitises and
//! escapes it.

use crate::plot::svg::{ColourRole, Svg};
use crate::text::{self, Column, Table};

const MAX_CELL_WIDTH: usize = 200;
const MAX_CAPTION_WIDTH: usize = 300;

/// A sequence of blocks. A terminal puts a blank line before each title, heading and captioned
/// table, and elsewhere only at a [`Block::Break`].
#[derive(Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

pub enum Block {
    Title(String),
    Heading(String),
    Paragraph(String),
    /// Secondary text, such as how to read a table.
    Note(String),
    Warning(String),
    List(ListStyle, Vec<String>),
    /// Terms with their definitions, which may have several lines.
    Definitions(Vec<(String, String)>),
    /// Shell commands, which are never wrapped.
    Commands(Vec<String>),
    /// The lines of a drawing in characters.
    Drawing(Vec<String>),
    Table(Table),
    /// A page puts them side by side if they fit.
    CaptionedTables(Vec<CaptionedTable>),
    Tiles(Vec<Tile>),
    /// Figures at their own sizes. A terminal omits figures and legends.
    Figures(Vec<Figure>),
    /// Figures scaled to equal columns.
    FigureGrid(Vec<Figure>),
    Legend(Vec<(ColourRole, String)>),
    /// A blank line in a terminal. A page has margins instead.
    Break,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListStyle {
    Bulleted,
    Numbered,
}

/// A headline statistic.
pub struct Tile {
    pub value: String,
    pub label: String,
}

pub struct Figure {
    pub svg: Svg,
    pub caption: String,
}

/// A table whose first column holds names, which a terminal truncates to fit. It is omitted if it
/// has no rows and no note.
pub struct CaptionedTable {
    pub title: String,
    pub table: Table,
    /// Empty, or one for each row.
    pub indicators: Vec<Option<Indicator>>,
    pub note: String,
    /// Each row below this index links to the [`Page`]'s linked section of the same index.
    pub linked_row_count: usize,
}

/// A small graphic at the end of a row.
#[derive(Clone, Copy)]
pub enum Indicator {
    /// A bar of this fraction of the full length.
    Bar(f64),
    /// An estimate beside a reference value, all as fractions of the scale. A page omits it.
    Gauge {
        value: f64,
        interval: Option<(f64, f64)>,
        reference: f64,
    },
}

pub struct Section {
    pub title: String,
    pub subtitle: String,
    pub body: Document,
}

/// A standalone HTML page.
pub struct Page<'a> {
    pub main: Section,
    /// Follows the main section's subtitle.
    pub note: String,
    pub linked_section_count: usize,
    /// Called with each index as it is written, so that only one is in memory at a time.
    pub build_linked_section: Box<dyn Fn(usize) -> Option<Section> + 'a>,
    pub appendix: Option<Section>,
}

impl Document {
    pub fn push(&mut self, block: impl Into<Block>) {
        self.blocks.push(block.into());
    }

    /// Appends a heading, and a paragraph for each of `lines`.
    pub(crate) fn push_topic(
        &mut self,
        heading: impl Into<String>,
        lines: impl IntoIterator<Item = String>,
    ) {
        self.push(Block::Heading(heading.into()));
        self.extend(lines.into_iter().map(Block::Paragraph));
    }

    /// Appends a paragraph for each line of `text`, and a break for each blank line.
    pub(crate) fn push_paragraphs(&mut self, text: &str) {
        self.extend(text.lines().map(|line| match line.trim() {
            "" => Block::Break,
            _ => Block::Paragraph(line.to_owned()),
        }));
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }
}

impl<B: Into<Block>> Extend<B> for Document {
    fn extend<I: IntoIterator<Item = B>>(&mut self, blocks: I) {
        self.blocks.extend(blocks.into_iter().map(Into::into));
    }
}

impl<B: Into<Block>> FromIterator<B> for Document {
    fn from_iter<I: IntoIterator<Item = B>>(blocks: I) -> Self {
        let blocks = blocks.into_iter().map(Into::into).collect();
        Self { blocks }
    }
}

impl From<Table> for Block {
    fn from(table: Table) -> Self {
        Self::Table(table)
    }
}

impl From<CaptionedTable> for Block {
    fn from(table: CaptionedTable) -> Self {
        Self::CaptionedTables(vec![table])
    }
}

impl Figure {
    pub fn new(svg: Svg, caption: &str) -> Self {
        let caption = text::truncate_to_width(caption, MAX_CAPTION_WIDTH).into();
        Self { svg, caption }
    }
}

impl CaptionedTable {
    pub fn new(
        title: impl Into<String>,
        columns: impl IntoIterator<Item = Column>,
        note: impl Into<String>,
    ) -> Self {
        Self {
            title: title.into(),
            table: Table::new(columns),
            indicators: Vec::new(),
            note: note.into(),
            linked_row_count: 0,
        }
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells = cells.into_iter();
        self.table.add_row(cells.map(|cell| truncate_cell(&cell)));
    }

    pub(crate) fn add_row_with_indicator(
        &mut self,
        cells: impl IntoIterator<Item = String>,
        indicator: Option<Indicator>,
    ) {
        self.add_row(cells);
        self.indicators.push(indicator);
    }

    /// Inserts `column` at `index`, unless all of `cells` are `None`.
    pub(crate) fn insert_optional_column<'a>(
        &mut self,
        index: usize,
        column: Column,
        cells: impl Iterator<Item = Option<&'a str>> + Clone,
    ) {
        if cells.clone().any(|cell| cell.is_some()) {
            let cells = cells.map(|cell| truncate_cell(cell.unwrap_or_default()));
            self.table.insert_column(index, column, cells);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.table.rows().is_empty() && self.note.is_empty()
    }
}

fn truncate_cell(cell: &str) -> String {
    text::truncate_to_width(cell, MAX_CELL_WIDTH).into()
}

impl From<Section> for Page<'_> {
    fn from(main: Section) -> Self {
        Self {
            main,
            note: String::new(),
            linked_section_count: 0,
            build_linked_section: Box::new(|_| None),
            appendix: None,
        }
    }
}
