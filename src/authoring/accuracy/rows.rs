//! The typed rows of a table.

use super::columns::{Columns, Field, build_missing_column_error};
use super::error::AccuracyImportError;
use crate::input::table::{Table, TableError};
use crate::scenario::accuracy::BinaryFigures;

pub struct Row {
    pub line: usize,
    pub finding: String,
    pub diagnosis: String,
    pub result: Option<String>,
    pub figures: BinaryFigures,
    pub frequency: Option<f64>,
    pub category: Option<String>,
    pub cost: Option<f64>,
    pub harm: Option<f64>,
    pub source: Option<String>,
}

/// `sole_diagnosis` stands in for a missing diagnosis column.
pub(crate) fn read_rows(
    table: &Table,
    columns: &Columns,
    sole_diagnosis: Option<&str>,
) -> Result<Vec<Row>, AccuracyImportError> {
    if columns.get(Field::Diagnosis).is_none() && sole_diagnosis.is_none() {
        return Err(build_missing_column_error(table, "the diagnosis"));
    }
    let reader = ColumnReader { table, columns };
    let sensitivities = reader.read_rates(Field::Sensitivity)?;
    let specificities = reader.read_rates(Field::Specificity)?;
    let frequencies = reader.read_rates(Field::Frequency)?;
    let read_non_negative =
        |field| reader.read_numbers(field, |value| value >= 0.0, "must not be negative");
    let positive_ratios = read_non_negative(Field::LrPositive)?;
    let negative_ratios = read_non_negative(Field::LrNegative)?;
    let harms = read_non_negative(Field::Harm)?;
    let costs = reader.read_numbers(
        Field::Cost,
        |cost| cost > 0.0,
        "must be above zero; leave it blank for a cost of 1",
    )?;
    let mut rows: Vec<Row> = Vec::new();
    for index in 0..table.row_count() {
        let get_text = |field| {
            let cell = table.get_raw_cell(index, columns.get(field)?);
            (!cell.is_empty()).then(|| cell.to_owned())
        };
        // A merged cell is saved in its first row only.
        let get_merged_text = |field, previous: Option<&str>| {
            get_text(field)
                .or(previous.map(str::to_owned))
                .ok_or_else(|| {
                    table.build_cell_error(
                        index,
                        columns.get(field).unwrap_or_default(),
                        "the cell is blank",
                    )
                })
        };
        let previous = rows.last();
        rows.push(Row {
            line: table.get_line_number(index),
            finding: get_merged_text(Field::Finding, previous.map(|row| &*row.finding))?,
            diagnosis: get_merged_text(
                Field::Diagnosis,
                previous.map(|row| &*row.diagnosis).or(sole_diagnosis),
            )?,
            result: get_text(Field::Result),
            figures: BinaryFigures {
                sensitivity: sensitivities[index],
                specificity: specificities[index],
                lr_positive: positive_ratios[index],
                lr_negative: negative_ratios[index],
            },
            frequency: frequencies[index],
            category: get_text(Field::Category),
            cost: costs[index],
            harm: harms[index],
            source: get_text(Field::Source),
        });
    }
    Ok(rows)
}

struct ColumnReader<'a> {
    table: &'a Table,
    columns: &'a Columns,
}

impl ColumnReader<'_> {
    /// An absent column is all `None`. `rule` describes `is_allowed`.
    fn read_numbers(
        &self,
        field: Field,
        is_allowed: impl Fn(f64) -> bool,
        rule: &str,
    ) -> Result<Vec<Option<f64>>, TableError> {
        let Some(column) = self.columns.get(field) else {
            return Ok(vec![None; self.table.row_count()]);
        };
        let numbers = self.table.parse_estimates(column)?;
        match numbers
            .iter()
            .position(|number| number.is_some_and(|value| !is_allowed(value)))
        {
            Some(row) => Err(self.build_error(row, column, rule)),
            None => Ok(numbers),
        }
    }

    /// Reads a column of proportions or of percentages, and returns proportions.
    fn read_rates(&self, field: Field) -> Result<Vec<Option<f64>>, TableError> {
        let rule = "must be from 0 to 1, or from 0% to 100%";
        let rates = self.read_numbers(field, |rate| (0.0..=100.0).contains(&rate), rule)?;
        let Some(column) = self.columns.get(field) else {
            return Ok(rates);
        };
        let has_percent_sign = (0..rates.len()).any(|row| {
            self.table
                .get_raw_cell(row, column)
                .split(['(', '['])
                .take(1)
                .any(|estimate| estimate.contains('%'))
        });
        if !has_percent_sign && rates.iter().flatten().all(|&rate| rate <= 1.0) {
            return Ok(rates);
        }
        let is_marked = has_percent_sign || self.table.header[column].contains('%');
        let is_fraction = |rate: &Option<f64>| rate.is_some_and(|rate| rate > 0.0 && rate <= 1.0);
        if let Some(row) = rates.iter().position(is_fraction).filter(|_| !is_marked) {
            let problem = "could be a proportion, but other rows are percentages; write them all one way, with % for percentages";
            return Err(self.build_error(row, column, problem));
        }
        // Rounding keeps 0.857 from being written as 0.8570000000000001.
        Ok(rates
            .iter()
            .map(|rate| rate.map(|percent| (percent * 1e8).round() / 1e10))
            .collect())
    }

    fn build_error(&self, row: usize, column: usize, problem: &str) -> TableError {
        let cell = crate::text::quote_text(self.table.get_raw_cell(row, column));
        self.table
            .build_cell_error(row, column, format!("{cell} {problem}"))
    }
}
