//! The feedback panel: a step's answer, the Bayes update and the measures.

use ratatui::layout::Rect;

use crate::belief::{Belief, Verdict};
use crate::case::Grade;
use crate::presentation::session::{describe_test_choice, format_grade};
use crate::session::Feedback;
use crate::session::{StepView, View};
use crate::text::{self, format_percent};
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, wrap_paragraph};

/// H, I, J, T and the drift.
pub(crate) const MEASURE_COUNT: usize = 5;
const MEASURES_THROUGH_J: usize = 3;
const NUMBER_WIDTH: usize = 7;

pub(crate) fn get_verdict_style(verdict: Verdict) -> TextStyle {
    match verdict {
        Verdict::Accurate => TextStyle::Success,
        Verdict::Conservative | Verdict::Liberal => TextStyle::Bold,
        _ => TextStyle::Error,
    }
}

pub(crate) fn get_grade_style(grade: Grade) -> TextStyle {
    match grade {
        Grade::Best | Grade::Reasonable => TextStyle::Success,
        Grade::Prescribed => TextStyle::Plain,
        Grade::Incomplete | Grade::Inaccuracy => TextStyle::Bold,
        Grade::Mistake | Grade::Blunder => TextStyle::Error,
    }
}

/// Draws the first `measures` measures, and as many notes as fit.
pub fn draw(canvas: &mut Canvas, mut area: Rect, view: &View, step: &StepView, measures: usize) {
    let Some(feedback) = step.feedback else {
        return;
    };
    let finding = view.format_finding(step.test, step.outcome);
    canvas.draw_heading(&mut area, &format!("{}. {finding}", step.number), "");
    let width = usize::from(area.width);
    let mut text_rows = wrap_paragraph(
        &feedback.describe_verdict(),
        width,
        get_verdict_style(feedback.measures.verdict),
    );
    let mut measure_lines = build_measure_rows(&feedback, view.has_actions());
    measure_lines.truncate(measures);

    // The table's header and two blank rows.
    let mut free_rows =
        usize::from(area.height).saturating_sub(3 + text_rows.len() + measure_lines.len());
    let max_choice_rows = free_rows.saturating_sub(view.diagnosis_count().min(3));
    let choice_rows = build_choice_rows(view, step.number, width, max_choice_rows);
    free_rows = free_rows.saturating_sub(choice_rows.len());
    let listed = view
        .diagnosis_count()
        .min(free_rows.saturating_sub(3).max(3).min(free_rows))
        .min(8);
    free_rows -= listed;
    for note in list_notes(view, &feedback, measures) {
        let rows = wrap_paragraph(&note, width, TextStyle::Plain);
        if rows.len() <= free_rows {
            free_rows -= rows.len();
            text_rows.extend(rows);
        }
    }
    text_rows.extend(choice_rows);
    let comparison = build_comparison_rows(canvas, view, &feedback, listed, width);
    canvas.draw_rows(
        &mut area,
        &[comparison, text_rows, measure_lines].join(&Row::default()),
    );
}

/// Returns the notes that accompany the first `measures` measures, in priority order.
pub(crate) fn list_notes(view: &View, feedback: &Feedback, measures: usize) -> Vec<String> {
    let finding = &feedback.step.finding;
    let better = feedback
        .measures
        .test_selection
        .filter(|&score| score < 1.0 && !view.has_actions())
        .map(|_| {
            format!(
                "The most informative test was {}.",
                view.get_test(finding.find_best_test()).label.name
            )
        });
    let note = view
        .get_test(finding.test)
        .label
        .teaching_note
        .map(|note| format!("About this test: {note}"));
    let warning = feedback
        .get_gain_index_warning()
        .filter(|_| measures >= MEASURES_THROUGH_J)
        .map(str::to_owned);
    [
        feedback.describe_redundancy(),
        feedback.describe_largest_error(),
        warning,
        better,
        note,
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn build_comparison_rows(
    canvas: &Canvas,
    view: &View,
    feedback: &Feedback,
    listed: usize,
    width: usize,
) -> Vec<Row> {
    let (step, bayes) = (feedback.step, feedback.measures.bayes.as_ref());
    let beliefs = [Some(&step.before), bayes, Some(&step.after)];
    let highest = |d: usize| {
        beliefs
            .iter()
            .flatten()
            .map(|belief| belief[d])
            .fold(0.0, f64::max)
    };
    let name_width = super::max_name_width(view).min(width - 3 * NUMBER_WIDTH);
    let bar = match (width - name_width).saturating_sub(3 * NUMBER_WIDTH + 3) / 3 {
        ..5 => 0,
        available_width => available_width.min(14),
    };
    let gap = bar + usize::from(bar > 0);
    let mut header = Row::default().append_left("", name_width, TextStyle::Plain);
    let columns = [
        ("before", TextStyle::Plain),
        ("Bayes", TextStyle::Bayes),
        ("you", TextStyle::Subject),
    ];
    for (title, style) in columns {
        header =
            header
                .append_right(title, NUMBER_WIDTH, style)
                .append_left("", gap, TextStyle::Plain);
    }
    let row = |diagnosis: usize| {
        let add = |row: Row, (belief, (_, style)): (Option<&Belief>, _)| {
            let probability = belief.map(|belief| belief[diagnosis]);
            let length = format!(" {}", canvas.format_bar(probability.unwrap_or(0.0), bar));
            row.append_right(
                &probability.map_or("-".to_owned(), format_percent),
                NUMBER_WIDTH,
                style,
            )
            .append_left(&length, gap, style)
        };
        let name = Row::default().append_left(
            &super::fit_diagnosis_name(view, diagnosis, name_width),
            name_width,
            TextStyle::Plain,
        );
        beliefs.into_iter().zip(columns).fold(name, add)
    };
    let rows = super::select_top_diagnoses(view, listed, highest)
        .into_iter()
        .map(row);
    std::iter::once(header).chain(rows).collect()
}

fn build_measure_rows(feedback: &Feedback, has_actions: bool) -> Vec<Row> {
    let measures = feedback.measures;
    let row = |letter, name, value: String, interpretation: &str| {
        let row = Row::default()
            .append_left(letter, 2, TextStyle::Bold)
            .append_left(name, 17, TextStyle::Plain);
        row.append_right(&value, 6, TextStyle::Bold)
            .append(format!("  {interpretation}"), TextStyle::Dim)
    };
    let number = |value: Option<f64>| text::format_measure(value, 2);
    let now = format!("now {}", number(Some(measures.uncertainty_after)));
    let choice = match measures.test_selection {
        // With actions, the most informative test need not be the best.
        Some(_) if has_actions => "1 is most gain",
        Some(_) => "1 is the best",
        None => "no real choice",
    };
    vec![
        row(
            "H",
            "uncertainty was",
            number(Some(measures.uncertainty)),
            &now,
        ),
        row(
            "I",
            "gap from Bayes",
            number(measures.inference_discrepancy.map(|i| i.0)),
            "0 is perfect",
        ),
        row(
            "J",
            "certainty gained",
            number(measures.gain_index.map(|j| j.0)),
            feedback
                .get_gain_index_warning()
                .map_or("1 is just right", |_| "misleads here"),
        ),
        row(
            "T",
            "choice of test",
            number(measures.test_selection),
            choice,
        ),
        row(
            "",
            "drift so far",
            format!("{:.0}%", 100.0 * feedback.step.compute_drift()),
            "0% is on track",
        ),
    ]
}

/// Reviews the choice of test in step `number`: only its grade if that needs over `max_rows`.
fn build_choice_rows(view: &View, number: usize, width: usize, max_rows: usize) -> Vec<Row> {
    let Some((sentence, review)) = describe_test_choice(view, number).zip(view.review_step(number))
    else {
        return Vec::new();
    };
    let style = if review.grade.is_sound() {
        TextStyle::Plain
    } else {
        get_grade_style(review.grade)
    };
    let rows = wrap_paragraph(&format!("Choice: {sentence}"), width, style);
    if rows.len() <= max_rows {
        return rows;
    }
    let qualifier = if review.advice.evaluation.is_exact {
        ""
    } else {
        "probably "
    };
    vec![Row::new(
        format!("Choice: {qualifier}{} (w: why)", format_grade(review.grade)),
        style,
    )]
}
