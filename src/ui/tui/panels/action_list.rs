//! The selectable list of actions, with their losses.

use ratatui::layout::Rect;

use super::{fit_diagnosis_name, format_loss_cell};
use crate::session::View;
use crate::text::{self, format_percent};
use crate::ui::tui::abbreviate::{abbreviate_distinctly, abbreviate_name, choose_name_or_id};
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_top, wrap_paragraph};
use crate::ui::tui::widgets::ListState;

const MIN_COLUMN_WIDTH: usize = 7;
const MAX_COLUMN_WIDTH: usize = 20;
const MIN_NAME_WIDTH: usize = 14;
const EXPECTED_TITLE: &str = " on avg";
/// The minimum height of the selected action's losses, when they are not in the list.
const MIN_DETAIL_ROWS: usize = 7;

/// Returns a list with the action of least expected loss selected, if `view` shows those losses.
pub(crate) fn create_list(view: &View) -> ListState {
    let losses = view.compute_expected_losses().unwrap_or_default();
    let mut list = ListState::default();
    list.selected = (0..losses.len())
        .min_by(|&a, &b| losses[a].total_cmp(&losses[b]))
        .unwrap_or(0);
    list
}

/// Draws a column of losses for each diagnosis if they fit, and otherwise the selected action's
/// losses under the list.
pub fn draw(canvas: &mut Canvas, mut area: Rect, view: &View, list: &mut ListState) {
    let (width, belief) = (usize::from(area.width), view.current_belief());
    let expected_losses = view.compute_expected_losses();
    let expected_width = expected_losses.as_ref().map_or(0, |_| EXPECTED_TITLE.len());
    let name_widths = view
        .list_actions()
        .map(|action| text::measure_width(action.label.name) + 2);
    let preferred_name_width = name_widths.fold(MIN_NAME_WIDTH, usize::max);
    let column_widths = compute_column_widths(view, preferred_name_width, width - expected_width);
    let name_width =
        preferred_name_width.min(width - expected_width - column_widths.iter().sum::<usize>());
    let append_cells = |row: Row, style, format_cell: &dyn Fn(usize, usize) -> String| {
        let columns = column_widths.iter().enumerate();
        columns.fold(row, |row, (diagnosis, &width)| {
            row.append_right(&format_cell(diagnosis, width - 1), width, style)
        })
    };
    let start_row = |label| Row::default().append_left(label, name_width, TextStyle::Dim);

    canvas.draw_heading(&mut area, "What will you do?", "");
    let has_columns = !column_widths.is_empty();
    let titles = if has_columns {
        ["", "  loss if it's"]
    } else {
        ["", "  loss"]
    };
    let [upper, lower] = [0, 1].map(|line| {
        append_cells(
            start_row(titles[line]),
            TextStyle::Dim,
            &|diagnosis, width| split_heading(view, diagnosis, width)[line].clone(),
        )
    });
    let is_split = |(diagnosis, width): (usize, &usize)| {
        !split_heading(view, diagnosis, width - 1)[0].is_empty()
    };
    if column_widths.iter().enumerate().any(is_split) {
        canvas.draw_rows(&mut area, &[upper]);
    }
    canvas.draw_rows(
        &mut area,
        &[lower.append_right(EXPECTED_TITLE, expected_width, TextStyle::Dim)],
    );

    let reserved_rows = if has_columns { 4 } else { MIN_DETAIL_ROWS };
    let list_rows = view.action_count().min(
        usize::from(area.height)
            .saturating_sub(reserved_rows)
            .max(2),
    );
    list.draw(
        canvas,
        take_top(&mut area, list_rows),
        view.action_count(),
        |_, action, highlighted| {
            let label = view.get_action(action).label;
            let name = choose_name_or_id(label.name, label.id, name_width - 2);
            let row = ListState::build_label(&name, name_width, highlighted);
            let losses = view.get_action(action).losses;
            let row = append_cells(row, TextStyle::Plain, &|diagnosis, _| {
                text::format_amount(losses[diagnosis])
            });
            match &expected_losses {
                Some(losses) => row.append_right(
                    &format_loss_cell(losses[action]),
                    expected_width,
                    TextStyle::Bold,
                ),
                None => row,
            }
        },
    );

    let action = view.get_action(list.selected);
    let mut sections = Vec::new();
    if has_columns {
        let row = append_cells(
            start_row("  your belief"),
            TextStyle::Subject,
            &|diagnosis, _| format_percent(belief[diagnosis]),
        );
        canvas.draw_rows(&mut area, &[row]);
    }
    let mut description = wrap_paragraph(action.label.name, width, TextStyle::Bold);
    description.extend(
        action
            .label
            .description
            .into_iter()
            .flat_map(|text| wrap_paragraph(text, width, TextStyle::Plain)),
    );
    take_top(&mut area, 1);
    if !has_columns {
        let max_rows = usize::from(area.height).saturating_sub(3).min(12);
        sections.push(build_loss_rows(view, list.selected, max_rows, width));
    }
    if action.label.description.is_some() || text::measure_width(action.label.name) + 2 > name_width
    {
        sections.push(description);
    }
    let note = wrap_paragraph(&describe_losses(view), width, TextStyle::Dim);
    let used_rows: usize = sections.iter().map(|section| section.len() + 1).sum();
    if used_rows + note.len() <= area.height.into() {
        sections.push(note);
    }
    canvas.draw_rows(&mut area, &sections.join(&Row::default()));
}

/// Returns a diagnosis's name as two lines of `width`. The first is empty if one line suffices.
fn split_heading<'a>(view: &View<'a>, diagnosis: usize, width: usize) -> [String; 2] {
    let split_name = |name: &'a str| {
        let halves = name
            .split_once(' ')
            .filter(|_| text::measure_width(name) > width);
        halves.unwrap_or(("", name))
    };
    let (first, rest) = split_name(view.get_diagnosis(diagnosis).name);
    let others = view.list_diagnoses().map(|label| split_name(label.name).1);
    [
        abbreviate_name(first, width),
        abbreviate_distinctly(rest, others, width),
    ]
    .map(String::from)
}

fn describe_losses(view: &View) -> String {
    let unit = view
        .loss_unit()
        .map(|unit| format!(", in {unit}"))
        .unwrap_or_default();
    let average = view
        .compute_expected_losses()
        .map_or("", |_| " The average weighs each loss by your belief.");
    format!("A loss is how badly the patient fares{unit}: lower is better.{average}")
}

/// Returns the width of each diagnosis's column, or no widths if they do not fit in `width`.
fn compute_column_widths(view: &View, preferred_name_width: usize, width: usize) -> Vec<usize> {
    let count = view.diagnosis_count();
    let losses = view.list_actions().flat_map(|action| action.losses);
    let min_width = || {
        losses
            .map(|&loss| text::format_amount(loss).len() + 1)
            .fold(MIN_COLUMN_WIDTH, usize::max)
    };
    let available_width = width.saturating_sub(MIN_NAME_WIDTH) / count;
    let Some(min_width) = (available_width >= MIN_COLUMN_WIDTH)
        .then(min_width)
        .filter(|&min| min <= available_width)
    else {
        return Vec::new();
    };
    let max_width = (width.saturating_sub(preferred_name_width.min(width / 2)) / count)
        .min(MAX_COLUMN_WIDTH)
        .max(min_width);
    let widths = view
        .list_diagnoses()
        .map(|label| text::measure_width(label.name) + 2);
    widths
        .map(|width| width.clamp(min_width, max_width))
        .collect()
}

/// Builds the table of the losses of `action` under the `max_rows` most likely diagnoses.
fn build_loss_rows(view: &View, action: usize, max_rows: usize, width: usize) -> Vec<Row> {
    let (belief, losses) = (view.current_belief(), view.get_action(action).losses);
    let name_width = super::max_name_width(view).max(24).min(width - 18);
    let build_row = |name: &str, probability: &str, loss: &str, style| {
        Row::default()
            .append_left(name, name_width, style)
            .append_right(probability, 9, style)
            .append_right(loss, 9, style)
    };
    let title = match view.diagnosis_count() {
        count if count > max_rows => format!("{max_rows} of {count} (i: all)"),
        _ => "if it is".to_owned(),
    };
    let diagnoses = super::select_top_diagnoses(view, max_rows, |diagnosis| belief[diagnosis]);
    let rows = diagnoses.into_iter().map(|diagnosis| {
        let name = fit_diagnosis_name(view, diagnosis, name_width);
        build_row(
            &name,
            &format_percent(belief[diagnosis]),
            &text::format_amount(losses[diagnosis]),
            TextStyle::Plain,
        )
    });
    std::iter::once(build_row(&title, "you say", "loss", TextStyle::Dim))
        .chain(rows)
        .collect()
}
