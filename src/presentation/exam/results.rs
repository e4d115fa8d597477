//! The examiner's tables and findings, which the terminal and the HTML page share.

use jiff::tz::TimeZone;

use crate::exam::{
    ActionLog, CandidateResult, CaseStatistics, CompletionStatus, ExamResults, ExamStatistics,
    MarkedCase, format_mark, format_time,
};
use crate::plot::svg::{Axis, Chart, ColourRole};
use crate::presentation::{Block, Document, Figure, ListStyle, Page, Section, Tile};
use crate::text::{self, Column, Table};

const MAX_BAR_WIDTH: usize = 40;
/// Below this many candidates, correlations are mostly noise.
const MIN_RELIABLE_CANDIDATES: usize = 20;
/// The usual level under which a case is worth a second look.
const MIN_DISCRIMINATION: f64 = 0.2;
const CASES_NOTE: &str = "Difficulty is the mean mark as a share of 100, so a higher figure is an easier \
    case. Discrimination is the correlation between a case and the rest of the exam.";
const MARKS_NOTE: &str = "A dash under a case means that it was never opened, which counts as 0. A dash \
    for a mark means no mark at all. A negative figure is a deduction for beliefs that went \
    against the results.";

/// Returns the results for a terminal.
pub(crate) fn describe_results(results: &ExamResults, action_log: &ActionLog) -> Document {
    let statistics = ExamStatistics::from_results(results);
    let title = format!("{}: {}", results.title, format_attendance(results));
    let mut document = Document::from_iter([Block::Paragraph(title)]);
    if !results.candidates.is_empty() {
        document.extend([Block::Break, build_marks_table(results).into()]);
    }
    if !statistics.cases.is_empty() {
        for table in [
            build_histogram_table(&statistics),
            build_cases_table(&statistics),
        ] {
            document.extend([Block::Break, table.into()]);
        }
    }
    for lines in [
        list_insights(results, &statistics),
        format_history(action_log),
    ] {
        document.extend((!lines.is_empty()).then_some(Block::Break));
        document.extend(lines.into_iter().map(Block::Paragraph));
    }
    document
}

pub(crate) fn build_results_page(results: &ExamResults, action_log: &ActionLog) -> Page<'static> {
    let statistics = ExamStatistics::from_results(results);
    let tiles = [
        (statistics.marks.len().to_string(), "marked"),
        (text::format_measure(statistics.mean, 1), "mean"),
        (
            text::format_measure(statistics.standard_deviation, 1),
            "standard deviation",
        ),
        (
            text::format_measure(statistics.reliability, 2),
            "reliability",
        ),
    ];
    let passed = results
        .pass_mark
        .map(|_| (results.count_passed().to_string(), "passed"));
    let tiles = tiles.into_iter().chain(passed).map(|(value, label)| Tile {
        value,
        label: label.to_owned(),
    });
    let warnings = results.warnings.iter();
    let mut body: Document = warnings
        .map(|warning| Block::Warning(warning.to_string()))
        .collect();
    body.push(Block::Tiles(tiles.collect()));
    let insights = list_insights(results, &statistics);
    body.extend((!insights.is_empty()).then_some(Block::List(ListStyle::Numbered, insights)));
    body.extend([
        Block::Heading("Distribution".to_owned()),
        Block::Figures(vec![draw_histogram(&statistics, results.pass_mark)]),
        Block::Heading("Cases".to_owned()),
        build_cases_table(&statistics).into(),
        Block::Note(CASES_NOTE.to_owned()),
        Block::Heading("Candidates".to_owned()),
        build_marks_table(results).into(),
        Block::Note(MARKS_NOTE.to_owned()),
    ]);
    if !action_log.entries.is_empty() {
        body.push(Block::Heading("The examiner's actions".to_owned()));
        body.push(Block::List(ListStyle::Bulleted, format_history(action_log)));
    }
    Page::from(Section {
        title: results.title.clone(),
        subtitle: format_attendance(results),
        body,
    })
}

fn draw_histogram(statistics: &ExamStatistics, pass_mark: Option<f64>) -> Figure {
    let counts = statistics.compute_histogram().map(|count| count as f64);
    let max_count = counts.into_iter().fold(1.0, f64::max);
    let mut chart = Chart::new(
        Axis::new("mark", 0.0, 100.0),
        Axis::from_values("candidates", [0.0, max_count]).with_integer_ticks(),
    );
    for (bin, count) in counts.into_iter().enumerate() {
        let from = 10.0 * bin as f64;
        chart.draw_column((from, from + 10.0), count, ColourRole::Subject);
    }
    let mut caption = "Those with no mark are left out.".to_owned();
    if let Some(mark) = pass_mark {
        chart.draw_reference_line((mark, 0.0), (mark, max_count));
        caption += " The dashed line is the pass mark.";
    }
    Figure::new(chart.into_svg(), &caption)
}

fn format_attendance(results: &ExamResults) -> String {
    let unfinished = results.count_with_status(CompletionStatus::Unfinished)
        + results.count_with_status(CompletionStatus::Running);
    let others = [CompletionStatus::Absent, CompletionStatus::Unreadable]
        .map(|status| (results.count_with_status(status), status));
    let others = [(unfinished, CompletionStatus::Unfinished)]
        .into_iter()
        .chain(others)
        .filter(|(count, _)| *count > 0);
    let counts = [(
        results.count_with_status(CompletionStatus::Finished),
        CompletionStatus::Finished,
    )]
    .into_iter()
    .chain(others);
    counts
        .map(|(count, status)| format!("{count} {}", status.as_str()))
        .collect::<Vec<_>>()
        .join(", ")
}

fn build_marks_table(results: &ExamResults) -> Table {
    let count = results.case_count();
    let mut headings = vec![Column::left("candidate"), Column::right("mark")];
    headings.extend((1..=count).map(|case| Column::right(format!("case {case}"))));
    headings.push(Column::left("status"));
    let format_case_mark = |case: &MarkedCase| match case.status {
        _ if case.void => "void".to_owned(),
        CompletionStatus::Unopened => "-".to_owned(),
        _ => text::format_measure(case.marks.scores.compute_net_mark(), 1),
    };
    let row = |candidate_result: &CandidateResult| {
        let mut row = vec![
            candidate_result.id.clone(),
            candidate_result.mark.map_or("-".to_owned(), format_mark),
        ];
        row.extend(
            candidate_result
                .counted_attempt()
                .into_iter()
                .flat_map(|marked_attempt| &marked_attempt.cases)
                .map(format_case_mark),
        );
        row.resize(count + 2, String::new());
        row.push(format_status(candidate_result));
        row
    };
    let mut rows: Vec<_> = results.candidates.iter().map(row).collect();
    if results
        .candidates
        .iter()
        .any(|candidate_result| candidate_result.name.is_some())
    {
        headings.insert(1, Column::left("name"));
        for (row, candidate_result) in rows.iter_mut().zip(&results.candidates) {
            row.insert(1, candidate_result.name.clone().unwrap_or_default());
        }
    }
    Table::new(headings).with_rows(rows)
}

fn format_status(candidate_result: &CandidateResult) -> String {
    let attempt = candidate_result
        .counted_attempt()
        .map(|marked_attempt| marked_attempt.settings.attempt);
    let labels = [
        Some(candidate_result.status.as_str().to_owned()),
        candidate_result
            .passed
            .map(|passed| if passed { "pass" } else { "fail" }.to_owned()),
        attempt
            .filter(|&number| number > 1)
            .map(|number| format!("attempt {number}")),
        candidate_result.overridden.then(|| "overridden".to_owned()),
    ];
    labels.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn build_histogram_table(statistics: &ExamStatistics) -> Table {
    let bins = statistics.compute_histogram();
    let scale = bins.iter().copied().max().unwrap_or(0).max(MAX_BAR_WIDTH);
    let mut table = Table::new([
        Column::right("marks"),
        Column::right("count"),
        Column::left("distribution"),
    ]);
    for (bin, count) in bins.into_iter().enumerate() {
        let bar = "#".repeat((count * MAX_BAR_WIDTH).div_ceil(scale));
        table.add_row([
            format!("{}-{}", 10 * bin, 10 * bin + 10),
            count.to_string(),
            bar,
        ]);
    }
    table
}

fn build_cases_table(statistics: &ExamStatistics) -> Table {
    let row = |(number, case): (usize, &CaseStatistics)| {
        vec![
            number.to_string(),
            text::format_measure(case.difficulty, 2),
            text::format_measure(case.discrimination, 2),
            case.unfinished_count.to_string(),
            format!("{}{}", case.title, if case.void { " (void)" } else { "" }),
        ]
    };
    let columns = ["case", "difficulty", "discrimination", "unfinished"].map(Column::right);
    Table::new(columns.into_iter().chain([Column::left("scenario")]))
        .with_rows((1..).zip(&statistics.cases).map(row))
}

fn list_insights(results: &ExamResults, statistics: &ExamStatistics) -> Vec<String> {
    let Some(mean) = statistics.mean else {
        return Vec::new();
    };
    let [min, low, median, high, max] = [0.0, 0.25, 0.5, 0.75, 1.0]
        .map(|fraction| text::format_measure(statistics.compute_quantile(fraction), 1));
    let deviation = text::format_measure(statistics.standard_deviation, 1);
    let mut insights = vec![format!(
        "Mean {mean:.1}, SD {deviation}; median {median}, quartiles {low} and {high}, range {min} to {max}."
    )];
    if let Some(pass_mark) = results.pass_mark {
        let passed = results.count_passed();
        insights.push(format!(
            "{passed} of {} reached the pass mark of {}.",
            statistics.marks.len(),
            text::format_amount(pass_mark)
        ));
    }
    insights.push(match statistics.reliability.zip(statistics.standard_error) {
        Some((alpha, error)) => format!("Reliability (Cronbach's alpha) is {alpha:.2}, so a mark has a standard error of {error:.1}."),
        None => "Reliability needs two cases, and three candidates whose marks differ.".to_owned(),
    });
    let borderline = statistics.list_borderline(results).into_iter();
    let borderline: Vec<String> = borderline
        .map(|candidate| {
            format!(
                "{} ({})",
                candidate.id,
                candidate.mark.map(format_mark).unwrap_or_default()
            )
        })
        .collect();
    if results.pass_mark.is_some() && statistics.standard_error.is_some() {
        let names = if borderline.is_empty() {
            "nobody".to_owned()
        } else {
            text::format_list(&borderline, "and")
        };
        insights.push(format!(
            "Within one standard error of the pass mark: {names}."
        ));
    }
    if results.counted_attempts().count() < MIN_RELIABLE_CANDIDATES {
        insights.push(format!("With fewer than {MIN_RELIABLE_CANDIDATES} candidates, discrimination and reliability are rough."));
        return insights;
    }
    let is_weak = |case: &CaseStatistics| {
        !case.void && case.discrimination.is_some_and(|r| r < MIN_DISCRIMINATION)
    };
    let weak = (1..)
        .zip(&statistics.cases)
        .filter(|(_, case)| is_weak(case));
    insights.extend(weak.map(|(number, _): (usize, _)| {
        format!("Case {number} hardly agrees with the rest of the exam: look at it again.")
    }));
    insights
}

/// Returns one line for each action.
fn format_history(action_log: &ActionLog) -> Vec<String> {
    let zone = TimeZone::system();
    let line = |(timestamp, action): &(_, crate::exam::ExamAction)| {
        format!(
            "{}: {}",
            format_time(*timestamp, &zone),
            text::sanitize_line(&action.to_string())
        )
    };
    action_log.entries.iter().map(line).collect()
}
