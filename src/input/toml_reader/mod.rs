//! A TOML reader that reports all the errors in a file in one pass.
//!
//! On an error, a method records it and returns `None`, and the caller continues with whatever does
//! not depend on that value.

mod fields;
mod syntax_errors;
mod table_extractor;

use std::cell::RefCell;
use std::ops::{Deref, Range};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use fields::Fields;

use crate::input::{SourceError, SourceErrors, names};
use crate::text;
use table_extractor::ExtractedTable;

/// Bounds the time spent on a file with many errors.
const MAX_ERRORS: usize = 300;

/// Parses `source` and passes its root table to `build`. `file` is the file name in errors.
pub(crate) fn read_document<T>(
    file: &str,
    source: &str,
    build: impl FnOnce(Item) -> Option<T>,
) -> Result<T, SourceErrors> {
    parse_with(source, &[], build)
        .map_err(|source_errors| SourceErrors::new(file, source, source_errors))
}

/// As [`read_document`], with a fast path for large tables. `build` may be called twice.
pub(crate) fn parse<T>(
    source: &str,
    build: impl Fn(Item) -> Option<T>,
) -> Result<T, Vec<SourceError>> {
    if let Some((shortened, extracted_tables)) = table_extractor::extract_tables(source)
        && let Ok(built) = parse_with(&shortened, &extracted_tables, &build)
        && extracted_tables.iter().all(|table| table.is_read.get())
    {
        return Ok(built);
    }
    parse_with(source, &[], build)
}

fn parse_with<T>(
    source: &str,
    extracted_tables: &[ExtractedTable],
    build: impl FnOnce(Item) -> Option<T>,
) -> Result<T, Vec<SourceError>> {
    let (table, errors) = DeTable::parse_recoverable(source);
    let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let collector = ErrorCollector {
        errors: RefCell::default(),
        has_syntax_errors: !errors.is_empty(),
        extracted_tables,
    };
    let built = build(Item {
        key: "the file",
        key_span: (0, 0),
        value: &root,
        collector: &collector,
    });
    let source_errors = syntax_errors::merge_errors(source, &errors, collector.errors.into_inner());
    built
        .filter(|_| source_errors.is_empty())
        .ok_or(source_errors)
}

struct ErrorCollector<'a> {
    errors: RefCell<Vec<SourceError>>,
    has_syntax_errors: bool,
    extracted_tables: &'a [ExtractedTable],
}

/// A value and its key.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    key_span: (usize, usize),
    value: &'a Spanned<DeValue<'a>>,
    collector: &'a ErrorCollector<'a>,
}

impl<'a> Item<'a> {
    pub fn value(&self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    /// Returns whether the file has syntax errors, in which case a missing key may only be
    /// unparsed.
    pub(crate) fn has_syntax_errors(&self) -> bool {
        self.collector.has_syntax_errors
    }

    /// Returns whether `MAX_ERRORS` is reached, so that slow searches for suggestions can stop.
    pub(crate) fn is_error_limit_reached(&self) -> bool {
        self.collector.errors.borrow().len() >= MAX_ERRORS
    }

    fn record_error(&self, span: Range<usize>, message: String, help: String) {
        if !self.is_error_limit_reached() {
            let source_error = SourceError::new(span, message);
            self.collector.errors.borrow_mut().push(if help.is_empty() {
                source_error
            } else {
                source_error.with_help(help)
            });
        }
    }

    /// Records an error at the value's span.
    pub(crate) fn report_error(&self, message: impl Into<String>, help: impl Into<String>) {
        self.record_error(self.value.span(), message.into(), help.into());
    }

    /// Calls [`Self::report_error`] and returns `None`.
    pub(crate) fn fail<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Option<T> {
        self.report_error(message, help);
        None
    }

    /// Records an error at the key's span.
    pub(crate) fn report_key_error(&self, message: impl Into<String>, help: impl Into<String>) {
        self.record_error(
            self.key_span.0..self.key_span.1,
            message.into(),
            help.into(),
        );
    }

    fn report_type_error<T>(&self, kind: &str, example: &str) -> Option<T> {
        let found = match self.value() {
            DeValue::String(_) => "text",
            DeValue::Integer(_) | DeValue::Float(_) => "a number",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.fail(
            format!("`{}` needs {kind} here, not {found}", self.key),
            format!("write it like {example}"),
        )
    }

    pub(crate) fn read_text(&self) -> Option<&'a str> {
        self.value()
            .as_str()
            .or_else(|| self.report_type_error("text", "\"this\", in quotes"))
    }

    /// Reads a non-blank string, or an integer as its digits.
    pub(crate) fn read_id(&self) -> Option<&'a str> {
        match self.value() {
            DeValue::Integer(digits) => Some(digits.as_str()),
            _ => match self.read_text()? {
                id if id.trim().is_empty() => {
                    self.fail(format!("`{}` is blank here", self.key), "give it a name")
                }
                id => Some(id),
            },
        }
    }

    pub(crate) fn read_bool(&self) -> Option<bool> {
        self.value()
            .as_bool()
            .or_else(|| self.report_type_error("true or false", "true, with no quotes"))
    }

    /// Reads any number, including `nan` and `inf`.
    fn read_any_number(&self) -> Option<f64> {
        let number = match self.value() {
            DeValue::Float(float) => float.as_str().parse().ok(),
            DeValue::Integer(integer) if integer.radix() == 10 => integer.as_str().parse().ok(),
            _ => None,
        };
        number.or_else(|| self.report_type_error("a number", "0.25, with no quotes"))
    }

    /// Reads a number that satisfies `is_allowed`. `rule` describes the constraint: "above zero".
    pub(crate) fn read_number(&self, is_allowed: impl Fn(f64) -> bool, rule: &str) -> Option<f64> {
        match self.read_any_number()? {
            number if !number.is_nan() && is_allowed(number) => Some(number + 0.0),
            _ => self.fail(
                format!("this number is out of range for `{}`", self.key),
                format!("it must be {rule}"),
            ),
        }
    }

    pub(crate) fn read_probability(&self) -> Option<f64> {
        self.read_number(
            |p| (0.0..=1.0).contains(&p),
            "from 0 to 1: write 85% as 0.85",
        )
    }

    pub(crate) fn read_list(
        &self,
    ) -> Option<impl ExactSizeIterator<Item = Self> + Clone + use<'a>> {
        let parent = *self;
        let values = self
            .value()
            .as_array()
            .or_else(|| self.report_type_error("a list", "[a, b, c]"))?;
        Some(values.iter().map(move |value| Self { value, ..parent }))
    }

    /// Reads every item of a list, even after one has failed.
    pub(crate) fn read_each<T>(&self, read: impl FnMut(Self) -> Option<T>) -> Option<Vec<T>> {
        collect_all(self.read_list()?.map(read))
    }

    /// Requires a list of `size` items: one `noun` for each `item_description`.
    pub(crate) fn require_length(
        &self,
        size: usize,
        noun: &str,
        item_description: &str,
    ) -> Option<Self> {
        match self.read_list()?.len() {
            found if found == size => Some(*self),
            found => self.fail(
                format!(
                    "`{}` has {} here, but needs {size}",
                    self.key,
                    text::format_count(found, noun)
                ),
                format!("give one for each {item_description}"),
            ),
        }
    }

    /// Reads `row_count` lists of numbers, concatenated. `read_row` reads one list and reports its
    /// errors. `convert_row` does the same on the fast path, where `None` restarts on the slow one.
    pub(crate) fn read_number_table<R: Deref<Target = [f64]>>(
        &self,
        (row_count, row_description): (usize, &str),
        read_row: impl Fn(Self) -> Option<R>,
        convert_row: impl Fn(Vec<f64>) -> Option<R>,
    ) -> Option<Vec<f64>> {
        let extracted_tables = self.collector.extracted_tables;
        let Ok(index) =
            extracted_tables.binary_search_by_key(&self.value.span().start, |table| table.offset)
        else {
            let rows = self.require_length(row_count, "row", row_description)?;
            return Some(
                rows.read_each(|item| Some(read_row(item)?.to_vec()))?
                    .concat(),
            );
        };
        let table = &extracted_tables[index];
        let mut cells = Vec::new();
        for row in &table.rows {
            cells.extend_from_slice(&convert_row(row.clone())?);
        }
        table.is_read.set(true);
        (table.rows.len() == row_count).then_some(cells)
    }

    /// Reads one element of a list of probabilities.
    pub(crate) fn read_weight(&self) -> Option<f64> {
        self.read_number(
            |p| (0.0..f64::INFINITY).contains(&p),
            "a probability or a percentage, and not negative",
        )
    }

    /// Reads the entries of a table with user-defined keys.
    pub(crate) fn read_entries(&self) -> Option<impl Iterator<Item = Self> + use<'a>> {
        let collector = self.collector;
        let table = self
            .value()
            .as_table()
            .or_else(|| self.report_type_error("a table", "{ name = value, other = value }"))?;
        Some(table.iter().map(move |(key, value)| Self {
            key: key.get_ref(),
            key_span: (key.span().start, key.span().end),
            value,
            collector,
        }))
    }

    /// Reads a table, and reports any unknown key.
    pub(crate) fn read_fields<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k str, IntoIter: Clone>,
    ) -> Option<Fields<'a>> {
        let keys = keys.into_iter();
        let mut fields = Fields {
            table: *self,
            items: Vec::new(),
        };
        let mut misspelt = Vec::new();
        for item in self.read_entries()? {
            if keys.clone().any(|key| key == item.key) {
                fields.items.push((item.key.into(), item));
            } else if !self.is_error_limit_reached() {
                let nearest = names::find_nearest(item.key, keys.clone());
                let help = match nearest {
                    Some(key) => format!("did you mean `{key}`?"),
                    None => format!(
                        "the keys here are {}",
                        text::format_list(&keys.clone().collect::<Vec<_>>(), "and")
                    ),
                };
                item.report_key_error(format!("unknown key {}", text::quote_text(item.key)), help);
                misspelt.extend(nearest.map(|key| (key.to_owned().into(), item)));
            }
        }
        // Reading a misspelt key as the intended one validates its value, and avoids a spurious
        // "missing" error.
        fields.items.extend(misspelt);
        Some(fields)
    }

    /// Rejects a file whose `format` exceeds `max_version`. The caller should then read nothing
    /// else.
    pub(crate) fn check_format(&self, kind: &str, max_version: u32) -> Option<()> {
        let Some(item) = self.read_entries()?.find(|item| item.key == "format") else {
            return Some(());
        };
        match item.read_number(
            |n| n >= 1.0 && n.fract() == 0.0,
            "a whole number, such as 1",
        ) {
            Some(format) if format > f64::from(max_version) => item.fail(
                format!("this {kind} is in format {format}, from a newer version of dxpath"),
                format!("this version reads up to format {max_version}; upgrade dxpath"),
            ),
            _ => Some(()),
        }
    }
}

/// Returns all values, or `None` if any failed. Unlike `collect`, it does not short-circuit.
pub(crate) fn collect_all<T>(values: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    let mut found = Vec::with_capacity(values.size_hint().0);
    let mut is_complete = true;
    for value in values {
        is_complete &= value.is_some();
        found.extend(value);
    }
    is_complete.then_some(found)
}
