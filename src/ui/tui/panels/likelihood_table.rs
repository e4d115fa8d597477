//! Tables of a test's likelihoods and of the posterior after each result.

use std::borrow::Cow;

use crate::model::{Outcome, Predictive};
use crate::presentation::session::describe_likelihoods;
use crate::scenario::TestKind;
use crate::session::{Label, Preview, View};
use crate::text::{self, format_percent};
use crate::ui::tui::abbreviate::{abbreviate_name, choose_name_or_id};
use crate::ui::tui::canvas::{Row, TextStyle};

/// The width of ">99.9%" and a space.
const MIN_COLUMN_WIDTH: usize = 7;
/// The minimum width of the row labels.
const MIN_LABEL_WIDTH: usize = 12;
/// The width of the narrowest panel, less `MIN_LABEL_WIDTH`.
const HEADER_WIDTH: usize = 30;

/// A title, and a cell for each diagnosis that is listed.
type Column = (String, Vec<String>);

/// Formats `value` to three significant digits, or two below 1.
fn format_rounded(value: f64) -> String {
    let digits = if value.abs() < 1.0 { 1 } else { 2 };
    text::format_amount(format!("{value:.digits$e}").parse().unwrap_or(value))
}

fn format_range([low, _, high]: [f64; 3]) -> String {
    // A dash beside a minus sign would read as another.
    let separator = if low < 0.0 { ".." } else { "-" };
    format!("{}{separator}{}", format_rounded(low), format_rounded(high))
}

/// Returns the pending result's likelihood under each diagnosis, if it is discrete.
pub(crate) fn get_pending_likelihoods(view: &View) -> Option<Vec<f64>> {
    let (test, outcome) = view.pending_result()?;
    match (view.compute_likelihoods(test)?, outcome) {
        (Predictive::Levels(rows), Outcome::Level(level)) => {
            Some(rows.iter().map(|row| row[level]).collect())
        }
        _ => None,
    }
}

/// Formats the typical range of the pending measurement under each diagnosis.
pub(crate) fn format_pending_ranges(view: &View) -> Option<Vec<String>> {
    let (test, _) = view.pending_result()?;
    match view.compute_likelihoods(test)? {
        Predictive::Measured(densities) => Some(
            densities
                .iter()
                .map(|density| format_range(view.compute_typical_range(test, density)))
                .collect(),
        ),
        Predictive::Levels(_) => None,
    }
}

/// Whether the diagnosis names fit as column headings, so that each result has a row.
fn is_transposed(view: &View) -> bool {
    let count = view.diagnosis_count();
    let available_width = (HEADER_WIDTH / count).saturating_sub(1);
    count <= 3
        && (0..count).all(|diagnosis| {
            text::measure_width(&shorten_name(view, diagnosis, available_width)) <= available_width
        })
}

/// Returns the preferred row count, excluding the header, for a limit of `max_count`.
pub(crate) fn compute_height(view: &View, max_count: usize) -> usize {
    match view.diagnosis_count() {
        _ if is_transposed(view) => max_count.min(4),
        // One extra row is allowed if it completes the table.
        all if all <= max_count + 1 => all,
        _ => max_count,
    }
}

fn shorten_name<'a>(view: &View<'a>, diagnosis: usize, available_width: usize) -> Cow<'a, str> {
    let Label { id, name, .. } = view.get_diagnosis(diagnosis);
    choose_name_or_id(name, id, available_width)
}

/// Returns the maximum number of results that fit in `rows` by `width`.
fn max_result_count(view: &View, rows: usize, width: usize) -> usize {
    if is_transposed(view) {
        rows
    } else {
        width.saturating_sub(MIN_LABEL_WIDTH) / MIN_COLUMN_WIDTH
    }
}

/// Builds a table with a cell for each of `diagnoses` in each of `columns`.
fn build_table(view: &View, diagnoses: &[usize], columns: &[Column], width: usize) -> Vec<Row> {
    let widest_name = super::max_name_width(view);
    if !is_transposed(view) {
        let corner = match view.diagnosis_count() {
            all if all > diagnoses.len() => format!("{} of {all} (i: all)", diagnoses.len()),
            _ => String::new(),
        };
        let label = |row: Option<usize>, columns| match row {
            Some(row) => Row::default().append_left(
                &super::fit_diagnosis_name(view, diagnoses[row], columns),
                columns,
                TextStyle::Plain,
            ),
            None => Row::default().append_left(&corner, columns, TextStyle::Dim),
        };
        return layout_grid(label, widest_name.max(corner.len()), columns, width);
    }
    let column_width = width.saturating_sub(MIN_LABEL_WIDTH) / diagnoses.len();
    let transpose = |(index, &diagnosis): (usize, &usize)| {
        let cells = columns.iter().map(|(_, cells)| cells[index].clone());
        (
            shorten_name(view, diagnosis, column_width - 1).into_owned(),
            cells.collect(),
        )
    };
    let transposed: Vec<Column> = diagnoses.iter().enumerate().map(transpose).collect();
    let label = |row: Option<usize>, available_width| {
        Row::default().append_name(
            row.map_or("", |row| &columns[row].0),
            available_width,
            TextStyle::Plain,
        )
    };
    layout_grid(label, MIN_LABEL_WIDTH, &transposed, width)
}

/// Lays out a header and rows, each starting with `label` in the remaining width. Columns are
/// right-aligned, so that they do not move between tests.
fn layout_grid(
    label: impl Fn(Option<usize>, usize) -> Row,
    preferred_label_width: usize,
    columns: &[Column],
    width: usize,
) -> Vec<Row> {
    let min_width =
        |(_, cells): &Column| 1 + cells.iter().map(String::len).max().unwrap_or(0).max(4);
    let gap = if width >= 56 { 3 } else { 1 };
    let preferred_width = |column: &Column| {
        min_width(column)
            .max(MIN_COLUMN_WIDTH)
            .max(gap + text::measure_width(&column.0))
    };
    let mut widths: Vec<usize> = columns.iter().map(preferred_width).collect();
    let reserved_label_width = preferred_label_width.min(width * 2 / 5);
    while widths.iter().sum::<usize>() + reserved_label_width > width {
        let shrinkable =
            (0..widths.len()).filter(|&index| widths[index] > min_width(&columns[index]));
        let Some(widest) = shrinkable.max_by_key(|&index| widths[index]) else {
            break;
        };
        widths[widest] -= 1;
    }
    let label_width = width.saturating_sub(widths.iter().sum());
    let line = |row: Option<usize>| {
        let start = label(row, label_width);
        let add = |line: Row, ((title, cells), &width): (&Column, &usize)| {
            let cell = row.map_or(title, |row| &cells[row]);
            line.append_right(&abbreviate_name(cell, width - 1), width, TextStyle::Plain)
        };
        columns.iter().zip(&widths).fold(start, add)
    };
    std::iter::once(None)
        .chain((0..columns.first().map_or(0, |(_, cells)| cells.len())).map(Some))
        .map(line)
        .collect()
}

/// Returns a title and a table for the most likely diagnoses, or `None` if likelihoods are hidden.
pub(crate) fn build_test_table(
    view: &View,
    test: usize,
    rows: usize,
    width: usize,
) -> Option<(String, Vec<Row>)> {
    let belief = view.current_belief();
    let diagnoses = super::select_top_diagnoses(view, rows.max(3), |diagnosis| belief[diagnosis]);
    let column = |title: &str, cell: &dyn Fn(usize) -> String| {
        (
            title.to_owned(),
            diagnoses.iter().map(|&d| cell(d)).collect(),
        )
    };
    let (title, columns) = match (view.compute_likelihoods(test)?, view.get_test(test).kind) {
        (Predictive::Levels(probabilities), TestKind::Discrete { results }) => {
            let expected = |level: usize| diagnoses.iter().map(|&d| probabilities[d][level]).sum();
            let mut levels = super::select_top_indices(
                results.len(),
                max_result_count(view, rows, width),
                expected,
            );
            levels.sort_unstable();
            let title = if levels.len() == results.len() {
                "How often each result is seen".to_owned()
            } else {
                format!("The commonest of {} results (i: all)", results.len())
            };
            let level = |level: usize| {
                column(&results[level], &|d| {
                    format_percent(probabilities[d][level])
                })
            };
            (title, levels.into_iter().map(level).collect())
        }
        (Predictive::Measured(densities), TestKind::Measured { unit, .. }) => {
            let unit = unit.as_deref().map(|unit| format!(", in {unit}"));
            let mut columns =
                ["low", "typical", "high"].map(|title| (title.to_owned(), Vec::new()));
            for &diagnosis in &diagnoses {
                let values = view.compute_typical_range(test, &densities[diagnosis]);
                for ((_, cells), value) in columns.iter_mut().zip(values) {
                    cells.push(format_rounded(value));
                }
            }
            (
                format!("The middle 80% of values{}", unit.unwrap_or_default()),
                columns.to_vec(),
            )
        }
        _ => return None,
    };
    Some((title, build_table(view, &diagnoses, &columns, width)))
}

/// Builds the table of the most likely results, with the diagram's letters.
pub(crate) fn build_preview_table(
    view: &View,
    test: usize,
    previews: &[Preview],
    rows: usize,
    width: usize,
) -> Vec<Row> {
    let probability = |preview: &Preview| preview.probability.unwrap_or(1.0);
    let highest = |d: usize| {
        previews
            .iter()
            .map(|p| p.bayes[d] * probability(p))
            .fold(0.0, f64::max)
    };
    let diagnoses = super::select_top_diagnoses(view, rows.max(3), highest);
    let column = |index: usize| {
        let result = match previews[index].outcome {
            Outcome::Value(value) => format_rounded(value),
            level => view.format_result(test, level),
        };
        let cells = diagnoses
            .iter()
            .map(|&d| format_percent(previews[index].bayes[d]))
            .collect();
        (
            format!("{} {result}", super::belief_path::index_to_letter(index)),
            cells,
        )
    };
    let mut shown = super::select_top_indices(
        previews.len(),
        max_result_count(view, rows, width),
        |index| probability(&previews[index]),
    );
    shown.sort_unstable();
    build_table(
        view,
        &diagnoses,
        &shown.into_iter().map(column).collect::<Vec<_>>(),
        width,
    )
}

/// Describes every likelihood as text. Empty if likelihoods are hidden.
pub(crate) fn describe_all_likelihoods(view: &View, test: usize) -> Vec<String> {
    let Some(likelihoods) = view.compute_likelihoods(test) else {
        return Vec::new();
    };
    let line = |diagnosis: usize| {
        let description = describe_likelihoods(view, test, &likelihoods, diagnosis);
        format!("{}: {description}", view.get_diagnosis(diagnosis).name)
    };
    view.current_belief()
        .rank_diagnoses()
        .into_iter()
        .map(line)
        .collect()
}
