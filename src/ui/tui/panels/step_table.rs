//! The table of steps, with the four measures if the view exposes them.

use ratatui::layout::Rect;

use super::step_feedback::{get_grade_style, get_verdict_style};
use crate::presentation::session::format_grade;
use crate::session::{Phase, StepView, View};
use crate::text::{self, format_percent};
use crate::ui::tui::abbreviate::abbreviate_name;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle};

const NUMBER_WIDTH: usize = 6;
const VERDICT_WIDTH: usize = 15;
const GRADE_WIDTH: usize = 11;
/// From this width, each measure has a bar, which makes the table a chart of the session.
const MIN_WIDTH_FOR_BARS: usize = 120;
const BAR_WIDTH: usize = 9;

/// Draws the rows that end at step `focus`, or by default at the latest step.
pub fn draw(canvas: &mut Canvas, mut area: Rect, view: &View, focus: Option<usize>) {
    let width = usize::from(area.width);
    let steps: Vec<StepView> = view.list_steps().collect();
    // The column of grades leaves a narrow table no width for the prefix.
    let prefix = if view.has_actions() && width < MIN_WIDTH_FOR_BARS {
        ""
    } else {
        "Steps: "
    };
    let header = format_header(view, &steps, width);
    canvas.draw_heading(
        &mut area,
        &format!("{prefix}{}", format_usage(view)),
        &header,
    );
    let pending = view.pending_result().map(|(test, outcome)| {
        let number =
            Row::default().append_left(&(steps.len() + 1).to_string(), 3, TextStyle::Subject);
        number.append(view.format_finding(test, outcome), TextStyle::Plain)
    });
    if steps.is_empty() && pending.is_none() {
        let note = view
            .get_story()
            .filter(|_| view.get_phase() != Phase::Opening && area.height < 6);
        return canvas.draw_paragraph(&mut area, note.unwrap_or("No tests yet."), TextStyle::Dim);
    }
    let page = usize::from(area.height);
    let first = focus
        .unwrap_or(steps.len() + pending.iter().len())
        .saturating_sub(page);
    let shown = steps.iter().skip(first).take(page);
    let rows = shown.map(|step| build_row(canvas, view, step, width, focus == Some(step.number)));
    let rows: Vec<Row> = rows.chain(pending).collect();
    canvas.draw_rows(&mut area, &rows);
}

/// Formats the test count, cost and harm, with any limits on them.
fn format_usage(view: &View) -> String {
    let ordered_count = view.list_steps().len() + usize::from(view.pending_result().is_some());
    let max_count = view
        .prescribed_order()
        .map(<[usize]>::len)
        .or(view.max_tests());
    let tests = match max_count {
        Some(max_count) => format!(
            "{ordered_count} of {}",
            text::format_count(max_count, "test")
        ),
        None => text::format_count(ordered_count, "test"),
    };
    let budget = view
        .get_budget()
        .map(|budget| format!(" of {}", text::format_amount(budget)));
    let cost = (!view.has_actions() || budget.is_some()).then(|| {
        format!(
            ", cost {}{}",
            text::format_amount(view.total_cost()),
            budget.unwrap_or_default()
        )
    });
    let harm = view
        .has_actions()
        .then(|| format!(", harm {}", text::format_amount(view.total_harm())));
    tests + &cost.unwrap_or_default() + &harm.unwrap_or_default()
}

fn get_grade_width(view: &View) -> usize {
    if view.shows_advice() { GRADE_WIDTH } else { 0 }
}

fn get_bar_width(width: usize) -> usize {
    if width >= MIN_WIDTH_FOR_BARS {
        BAR_WIDTH
    } else {
        0
    }
}

/// Formats the measures' column titles, aligned with the end of the row.
fn format_header(view: &View, steps: &[StepView], width: usize) -> String {
    if steps.iter().all(|step| step.feedback.is_none()) {
        return String::new();
    }
    let gap = get_bar_width(width);
    let letters = ["H", "I", "J", "T"].map(|letter| format!("{letter:>NUMBER_WIDTH$}{:gap$}", ""));
    let is_estimate = |step: &StepView| {
        view.review_step(step.number)
            .is_some_and(|review| !review.advice.evaluation.is_exact)
    };
    let grade = if steps.iter().any(is_estimate) {
        "est. choice"
    } else {
        "choice"
    };
    let verdict = if view.has_actions() {
        "  update"
    } else {
        "  verdict"
    };
    let titles = format!("{}{verdict:VERDICT_WIDTH$}", letters.concat());
    if view.shows_advice() {
        format!("{grade}{titles}")
    } else {
        titles[2..].to_owned()
    }
}

fn build_row(canvas: &Canvas, view: &View, step: &StepView, width: usize, focused: bool) -> Row {
    let bar = get_bar_width(width);
    let finding_width =
        width.saturating_sub(3 + 4 * (NUMBER_WIDTH + bar) + VERDICT_WIDTH + get_grade_width(view));
    // The name is abbreviated, so that the result is never the part that is truncated.
    let result = view.format_result(step.test, step.outcome);
    let name_width = finding_width
        .saturating_sub(text::measure_width(&result) + 2)
        .max(finding_width / 3);
    let finding = format!(
        "{}: {result}",
        abbreviate_name(view.get_test(step.test).label.name, name_width)
    );
    let assisted = step.feedback.is_some_and(|feedback| feedback.step.assisted);
    let finding = if assisted {
        format!("{finding} (assisted)")
    } else {
        finding
    };
    let mut row = Row::default().append_left(&step.number.to_string(), 3, TextStyle::Subject);
    row = row.append_left(
        &finding,
        finding_width,
        if focused {
            TextStyle::Inverse
        } else {
            TextStyle::Plain
        },
    );
    let Some(measures) = step.feedback.map(|feedback| feedback.measures) else {
        let most_likely = step.after.find_most_likely_diagnosis();
        let name = view.get_diagnosis(most_likely).name;
        return row.append(
            format!(
                "  you said {} {name}",
                format_percent(step.after[most_likely])
            ),
            TextStyle::Dim,
        );
    };
    let (grade, style) = view
        .review_step(step.number)
        .map_or(("", TextStyle::Plain), |review| {
            (format_grade(review.grade), get_grade_style(review.grade))
        });
    row = row.append_right(grade, get_grade_width(view), style);
    let max_uncertainty = (view.diagnosis_count() as f64).ln();
    let scaled = [
        (Some(measures.uncertainty), max_uncertainty),
        (measures.inference_discrepancy.map(|i| i.0), 0.5),
        (measures.gain_index.map(|j| j.0), 2.0),
        (measures.test_selection, 1.0),
    ];
    for (value, full) in scaled {
        let length = canvas.format_bar(value.unwrap_or(0.0) / full, bar.saturating_sub(1));
        let decimals = if value.is_some_and(|value| value.abs() >= 9.995) {
            0
        } else {
            2
        };
        row = row.append_right(
            &text::format_measure(value, decimals),
            NUMBER_WIDTH,
            TextStyle::Plain,
        );
        row = row.append_left(&format!(" {length}"), bar, TextStyle::Accent);
    }
    row.append(
        format!("  {}", measures.verdict.as_str()),
        get_verdict_style(measures.verdict),
    )
}
