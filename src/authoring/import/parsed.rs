//! The unvalidated syntax tree that all network formats parse to.

use std::borrow::Cow;
use std::ops::Range;

use crate::input::SourceError;
use crate::text::quote_text;

#[derive(Default)]
pub struct ParsedNetwork<'a> {
    pub metadata: Metadata,
    pub variables: Vec<Variable<'a>>,
    pub tables: Vec<Table<'a>>,
}

/// Metadata of a node or of the network.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub label: Option<String>,
    pub description: Option<String>,
    pub role: Option<Role>,
    pub cost: Option<f64>,
    /// By state, or empty.
    pub state_labels: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Target,
    Observation,
}

pub struct Variable<'a> {
    pub name: Name<'a>,
    pub states: Vec<Name<'a>>,
    pub metadata: Metadata,
}

pub struct Table<'a> {
    pub child: Name<'a>,
    pub parents: Vec<Name<'a>>,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub span: Range<usize>,
    pub data: EntryData<'a>,
}

/// Wherever rows are positional, the last parent varies fastest.
pub enum EntryData<'a> {
    /// The whole table, row after row.
    Rows(Vec<Number>),
    /// The whole table, with the child's state varying slowest.
    Columns(Vec<Number>),
    /// The child's deterministic state in each row.
    Deterministic(Vec<Name<'a>>),
    /// The row for these states of the parents.
    Keyed(Vec<Name<'a>>, Vec<Number>),
    /// Every row that is not given.
    Default(Vec<Number>),
}

#[derive(Clone)]
pub struct Name<'a> {
    pub text: Cow<'a, str>,
    pub span: Range<usize>,
}

impl Name<'_> {
    pub(crate) fn to_error(&self, predicate: impl AsRef<str>) -> SourceError {
        let message = format!("{} {}", quote_text(&self.text), predicate.as_ref());
        SourceError::new(self.span.clone(), message)
    }

    pub(crate) fn to_unsupported_error(&self, kind: &str) -> SourceError {
        self.to_error(format!("is {kind}, which cannot be imported"))
            .with_help("give every node discrete states and a full table of probabilities")
    }
}

#[derive(Clone, Copy)]
pub struct Number {
    pub value: f64,
    pub start: usize,
}

impl Number {
    pub fn parse(text: &str, start: usize) -> Option<Self> {
        let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
        Some(Self { value, start })
    }
}

/// Returns names for the intervals between `bounds`, such as "under 30", "30 to 50" and "50 and
/// over".
pub(crate) fn format_interval_names(bounds: &[&str]) -> Vec<String> {
    let is_open = |bound: &str| bound.parse().is_ok_and(f64::is_infinite);
    let name = |pair: &[&str]| match (pair[0], pair[1]) {
        (low, high) if is_open(low) => format!("under {high}"),
        (low, high) if is_open(high) => format!("{low} and over"),
        (low, high) if low == high => low.to_owned(),
        (low, high) => format!("{low} to {high}"),
    };
    bounds.windows(2).map(name).collect()
}

/// Assigns each unnamed state the entry of `names` at its index.
pub(crate) fn name_blank_states(states: &mut [Name], names: impl IntoIterator<Item = String>) {
    for (state, name) in states.iter_mut().zip(names) {
        if state.text.trim().is_empty() {
            state.text = name.into();
        }
    }
}

pub(crate) fn trim_non_empty(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
