//! The feedback sheet: a page for one candidate.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;

use super::feedback::{describe_case, list_attempt_notes, list_titled_cases};
use super::rubric::describe_rubric;
use crate::exam::{CandidateResult, MarkPart, MarkedAttempt, format_mark, format_time};
use crate::presentation::{Block, Document, ListStyle, Page, Section, Tile};
use crate::text::{Column, Table};

/// The page names no other candidate and no path, so it can be sent as it is.
pub(crate) fn build_feedback_page(
    candidate: &CandidateResult,
    attempt: &MarkedAttempt,
) -> Page<'static> {
    let (overview, part_losses) = build_overview(attempt);
    let create_tile = |mark, label: &str| Tile {
        value: format_mark(mark),
        label: label.to_owned(),
    };
    let mut tiles = match attempt.override_mark {
        Some(mark) => vec![
            create_tile(mark, "out of 100, set by the examiner"),
            create_tile(attempt.computed_mark, "from the cases alone"),
        ],
        None => vec![create_tile(attempt.computed_mark, "out of 100")],
    };
    tiles.extend(
        part_losses
            .into_iter()
            .map(|(part, points)| create_tile(points, &format!("lost on {}", part.as_str()))),
    );

    let deductions = attempt
        .cases
        .iter()
        .map(|case| attempt.get_weight_fraction(case) * case.marks.scores.deduction);
    let deduction: f64 = deductions.sum();
    tiles.extend((deduction > 0.0).then(|| create_tile(deduction, "deducted")));

    let cases = attempt.cases.iter().map(|case| case.marks.case());
    let cases: Vec<_> = cases.map(|case| (&*case.scenario, &case.rules)).collect();
    let mut body = Document::from_iter([Block::Tiles(tiles)]);
    body.extend(
        list_attempt_notes(attempt)
            .into_iter()
            .map(Block::Paragraph),
    );
    body.extend([
        Block::Heading("Where the points went".to_owned()),
        overview.into(),
        Block::Note(
            "These are points of the whole exam. Below, each case is out of 100. A mark is never below 0.".to_owned(),
        ),
    ]);
    list_titled_cases(attempt).for_each(|(title, case)| body.append(describe_case(&title, case)));
    body.extend([
        Block::Heading("How each case is marked".to_owned()),
        Block::List(
            ListStyle::Bulleted,
            describe_rubric(attempt.settings.marking_rules, attempt.weights, &cases),
        ),
        Block::Note(format!(
            "The receipt for these answers is {}. Quote it in an appeal.",
            attempt.receipt
        )),
    ]);
    let label = match &candidate.name {
        Some(name) => format!("{name} ({})", candidate.id),
        None => candidate.id.clone(),
    };
    let start_time = format_time(attempt.started, &TimeZone::system());
    Page::from(Section {
        title: attempt.settings.title.clone(),
        subtitle: format!(
            "{label}, attempt {}, {start_time}",
            attempt.settings.attempt
        ),
        body,
    })
}

/// Returns a table of each case in points of the whole exam, and the points lost on each part.
fn build_overview(attempt: &MarkedAttempt) -> (Table, Vec<(MarkPart, f64)>) {
    let entries = attempt
        .cases
        .iter()
        .flat_map(|case| &case.marks.scores.parts);
    let parts: BTreeSet<MarkPart> = entries.map(|entry| entry.part).collect();
    let columns = [
        Column::left("Case"),
        Column::right("Worth"),
        Column::right("Earned"),
    ];
    let loss_columns = parts
        .iter()
        .map(|part| Column::right(format!("Lost: {}", part.as_str())));
    let has_deduction = attempt
        .cases
        .iter()
        .any(|case| case.marks.scores.deduction > 0.0);
    let deduction_column = has_deduction.then(|| Column::right("Deducted"));
    // A row's last cell is dropped if there is no column for it.
    let mut table = Table::new(
        columns
            .into_iter()
            .chain(loss_columns)
            .chain(deduction_column),
    );
    let mut totals = vec![0.0; parts.len() + 1];
    let mut add_row = |title: String, earned: [f64; 2], losses: &[f64]| {
        let points = earned.iter().chain(losses).copied().map(format_mark);
        table.add_row([title].into_iter().chain(points));
    };
    for (title, case) in list_titled_cases(attempt) {
        let fraction = attempt.get_weight_fraction(case);
        let losses: Vec<f64> = parts
            .iter()
            .map(|&part| fraction * case.marks.scores.get_points_lost(part))
            .chain([fraction * case.marks.scores.deduction])
            .collect();
        totals
            .iter_mut()
            .zip(&losses)
            .for_each(|(total, loss)| *total += loss);
        add_row(
            title,
            [
                100.0 * fraction,
                fraction * case.marks.scores.compute_net_mark(),
            ],
            &losses,
        );
    }
    add_row(
        "All cases".to_owned(),
        [100.0, attempt.computed_mark],
        &totals,
    );
    (table, parts.into_iter().zip(totals).collect())
}
