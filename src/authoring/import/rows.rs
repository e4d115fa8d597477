//! One node's table, from entries in any of the formats' orders.

use super::name_index::NameIndex;
use super::parsed::{Entry, EntryData, Name, Number, Table};
use crate::belief::Belief;
use crate::input::SourceError;
use crate::text::{self, quote_text};

/// The tolerance for files written in single precision.
const ROUNDING_TOLERANCE: f64 = 1e-6;

/// A parent of the node.
pub struct Axis<'a> {
    pub states: &'a NameIndex<'a>,
    pub possible: &'a [bool],
}

pub struct NodeTable {
    pub table: Vec<f64>,
    /// By state; false if the tables directly give it zero probability.
    pub possible: Vec<bool>,
}

struct TableBuilder<'a> {
    source: &'a Table<'a>,
    states: &'a NameIndex<'a>,
    axes: &'a [Axis<'a>],
    width: usize,
    table: Vec<f64>,
    /// The source byte offset of each row that has been set.
    starts: Vec<Option<usize>>,
}

pub(crate) fn build_table(
    source: &Table,
    states: &NameIndex,
    axes: &[Axis],
) -> Result<NodeTable, SourceError> {
    let width = states.names().len();
    let rows: usize = axes.iter().map(|axis| axis.states.names().len()).product();
    let mut builder = TableBuilder {
        source,
        states,
        axes,
        width,
        table: vec![0.0; rows * width],
        starts: vec![None; rows],
    };
    let is_default = |entry: &&Entry| matches!(entry.data, EntryData::Default(_));
    let (defaults, given): (Vec<_>, Vec<_>) = source.entries.iter().partition(is_default);
    if let Some(second) = defaults.get(1) {
        return Err(SourceError::new(
            second.span.clone(),
            format!(
                "the table of {} has more than one `default` row",
                quote_text(&source.child.text)
            ),
        ));
    }
    for entry in given.into_iter().chain(defaults) {
        builder.add_entry(entry)?;
    }
    builder.finish()
}

impl TableBuilder<'_> {
    fn add_entry(&mut self, entry: &Entry) -> Result<(), SourceError> {
        let (rows, width) = (self.starts.len(), self.width);
        match &entry.data {
            EntryData::Rows(numbers) => {
                self.check_count(entry, numbers.len(), rows * width, "number")?;
                (numbers.chunks(width).enumerate())
                    .try_for_each(|(row, values)| self.set_row(row, values.iter()))
            }
            EntryData::Columns(numbers) => {
                self.check_count(entry, numbers.len(), rows * width, "number")?;
                (0..rows).try_for_each(|row| self.set_row(row, numbers[row..].iter().step_by(rows)))
            }
            EntryData::Deterministic(results) => {
                self.check_count(entry, results.len(), rows, "state")?;
                for (row, result) in results.iter().enumerate() {
                    let state = find_state(self.states, result, &self.source.child)?;
                    self.mark_row_set(row, result.span.start)?;
                    self.table[row * width + state] = 1.0;
                }
                Ok(())
            }
            EntryData::Keyed(key, numbers) => {
                self.check_count(entry, key.len(), self.axes.len(), "parent state")?;
                self.check_count(entry, numbers.len(), width, "number")?;
                let mut row = 0;
                for ((state, axis), parent) in key.iter().zip(self.axes).zip(&self.source.parents) {
                    row = row * axis.states.names().len() + find_state(axis.states, state, parent)?;
                }
                self.set_row(row, numbers.iter())
            }
            EntryData::Default(numbers) => {
                self.check_count(entry, numbers.len(), width, "number")?;
                (0..rows).try_for_each(|row| match self.starts[row] {
                    Some(_) => Ok(()),
                    None => self.set_row(row, numbers.iter()),
                })
            }
        }
    }

    fn check_count(
        &self,
        entry: &Entry,
        found: usize,
        expected: usize,
        noun: &str,
    ) -> Result<(), SourceError> {
        if found == expected {
            return Ok(());
        }
        let (child, expected) = (
            quote_text(&self.source.child.text),
            text::format_count(expected, noun),
        );
        let message = format!("expected {expected} for {child}, found {found}");
        Err(SourceError::new(entry.span.clone(), message))
    }

    fn mark_row_set(&mut self, row: usize, start: usize) -> Result<(), SourceError> {
        match self.starts[row].replace(start) {
            Some(_) => Err(SourceError::new(
                start..start + 1,
                self.describe_row(row) + " is given twice",
            )),
            None => Ok(()),
        }
    }

    fn set_row<'n>(
        &mut self,
        row: usize,
        numbers: impl Iterator<Item = &'n Number>,
    ) -> Result<(), SourceError> {
        for (state, number) in numbers.enumerate() {
            if state == 0 {
                self.mark_row_set(row, number.start)?;
            }
            let is_rounding = (-ROUNDING_TOLERANCE..0.0).contains(&number.value);
            self.table[row * self.width + state] = if is_rounding { 0.0 } else { number.value };
        }
        Ok(())
    }

    /// The state of each parent in this row, from the last parent to the first.
    fn decode_row(&self, mut row: usize) -> impl Iterator<Item = (&Axis<'_>, usize)> {
        self.axes.iter().rev().map(move |axis| {
            let state = row % axis.states.names().len();
            row /= axis.states.names().len();
            (axis, state)
        })
    }

    fn describe_row(&self, row: usize) -> String {
        let child = quote_text(&self.source.child.text);
        let mut key: Vec<&str> = self
            .decode_row(row)
            .map(|(axis, index)| axis.states.names()[index])
            .collect();
        key.reverse();
        match key[..] {
            [] => format!("the table of {child}"),
            _ => format!(
                "the row ({}) of {child}",
                text::truncate_to_width(&key.join(", "), 100)
            ),
        }
    }

    fn finish(mut self) -> Result<NodeTable, SourceError> {
        let mut possible = vec![false; self.width];
        for row in 0..self.starts.len() {
            let cells = row * self.width..(row + 1) * self.width;
            let stated = &self.table[cells.clone()];
            let is_reachable = self
                .decode_row(row)
                .all(|(axis, state)| axis.possible[state]);
            let checked = match self.starts[row] {
                // Files omit or zero the rows of impossible parent states; use a uniform row.
                _ if !is_reachable && stated.iter().all(|&p| p == 0.0) => {
                    Belief::uniform(self.width)
                }
                None => {
                    let span = self.source.child.span.clone();
                    return Err(SourceError::new(
                        span,
                        self.describe_row(row) + " is missing",
                    ));
                }
                Some(start) => Belief::from_stated(stated.to_vec()).map_err(|error| {
                    SourceError::new(
                        start..start + 1,
                        format!("in {}, {error}", self.describe_row(row)),
                    )
                })?,
            };
            // The scenario reader normalises rows, so a row within tolerance keeps the file's
            // digits.
            if (stated.iter().sum::<f64>() - 1.0).abs() > ROUNDING_TOLERANCE {
                self.table[cells].copy_from_slice(&checked);
            }
            for (is_possible, &p) in possible.iter_mut().zip(checked.iter()) {
                *is_possible |= is_reachable && p > 0.0;
            }
        }
        Ok(NodeTable {
            table: self.table,
            possible,
        })
    }
}

fn find_state(states: &NameIndex, state: &Name, node: &Name) -> Result<usize, SourceError> {
    states.find_index(state, || format!("a state of {}", quote_text(&node.text)))
}
