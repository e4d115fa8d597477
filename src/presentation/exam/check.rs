//! The findings of `exam check`.

use crate::exam::{
    Candidate, Exam, ExamPurpose, Lint, MAX_BLIND_PASS_PROBABILITY, Simulation, Strategy,
    TARGET_RELIABILITY, WeakCase, format_time,
};
use crate::presentation::{Block, Document};
use crate::text::{self, Column, Table};

/// More cases than this make a table wider than a terminal, so they get a table of their own.
const MAX_CASE_COLUMNS: usize = 2;
const MAX_LISTED_SCRIPTS: usize = 3;

pub(crate) fn describe_lint(lint: &Lint, exam: &Exam) -> String {
    match lint {
        Lint::UnknownCandidate { id } => format!("`{id}` has extra time, but is not in the class"),
        Lint::ExposedScenario {
            case_indices,
            is_built_in,
        } => {
            let cases: Vec<String> = case_indices
                .iter()
                .map(|index| format!("case {}", index + 1))
                .collect();
            format!(
                "students can practise on `{}`, the scenario of {}: it is {}",
                exam.cases[case_indices[0]].scenario.name,
                text::format_list(&cases, "and"),
                if *is_built_in {
                    "built in"
                } else {
                    "in the class's scenarios directory"
                }
            )
        }
        Lint::AlreadyClosed { closing_time } => format!(
            "the exam closed on {}",
            format_time(*closing_time, &exam.time_zone)
        ),
        Lint::ShortWindow => "the exam is open for less than its time limit".to_owned(),
    }
}

pub(crate) fn describe_simulation(simulation: &Simulation, exam: &Exam) -> Document {
    let pass_mark = exam.pass_mark.or(simulation.suggest_pass_mark());
    let mut document = Document::from_iter([build_candidate_table(simulation, pass_mark)]);
    if exam.cases.len() > MAX_CASE_COLUMNS {
        document.extend([Block::Break, build_case_table(simulation, exam).into()]);
    }
    let counts = simulation.patient_counts.iter();
    let sample = format!(
        "The figures are simulated, from at least {} for each case. Spread is the standard deviation of a mark between attempts.",
        text::format_count(counts.min().copied().unwrap_or(0), "patient")
    );
    document.extend([Block::Break, Block::Paragraph(sample)]);
    if exam.purpose == ExamPurpose::Study {
        return document;
    }
    let distinct =
        (0..exam.cases.len()).filter(|&index| exam.find_first_equivalent(index) == index);
    document.extend(
        distinct
            .take(MAX_LISTED_SCRIPTS)
            .map(|index| Block::Paragraph(describe_blind_script(simulation, exam, index))),
    );
    for paragraph in [
        describe_reliability(simulation),
        describe_pass_mark(simulation),
    ] {
        document.extend([Block::Break, Block::Paragraph(paragraph)]);
    }
    document
}

fn build_candidate_table(simulation: &Simulation, pass_mark: Option<f64>) -> Table {
    let mut columns = vec![
        Column::left("candidate"),
        Column::right("mark"),
        Column::right("spread"),
    ];
    columns.extend(
        pass_mark.map(|mark| Column::right(format!("reaches {}", text::format_amount(mark)))),
    );
    let case_count = simulation.patient_counts.len();
    if (2..=MAX_CASE_COLUMNS).contains(&case_count) {
        columns.extend((1..=case_count).map(|number| Column::right(format!("case {number}"))));
    }
    Table::new(columns).with_rows(simulation.results.iter().map(|result| {
        let mut row = vec![result.candidate.name().to_owned()];
        row.extend(
            [result.mean, result.standard_deviation].map(|value| text::format_measure(value, 1)),
        );
        row.extend(
            pass_mark.map(|mark| format!("{:.1}%", 100.0 * result.compute_pass_probability(mark))),
        );
        row.extend(
            result
                .case_means
                .iter()
                .map(|&mean| text::format_measure(mean, 1)),
        );
        row
    }))
}

fn build_case_table(simulation: &Simulation, exam: &Exam) -> Table {
    let columns = ["case", "small errors", "medium", "large", "best shortcut"].map(Column::right);
    let honest = [
        Strategy::SMALL_ERRORS,
        Strategy::MEDIUM_ERRORS,
        Strategy::LARGE_ERRORS,
    ]
    .map(|strategy| simulation.get_result(strategy));
    let rows = exam.cases.iter().enumerate().map(|(index, case)| {
        let results = honest
            .into_iter()
            .chain([simulation.find_best_shortcut(index)]);
        let marks = results.map(move |result| text::format_measure(result.case_means[index], 1));
        [(index + 1).to_string()]
            .into_iter()
            .chain(marks)
            .chain([case.scenario.name.clone()])
    });
    Table::new(columns.into_iter().chain([Column::left("scenario")])).with_rows(rows)
}

fn describe_blind_script(simulation: &Simulation, exam: &Exam, case_index: usize) -> String {
    let (script, scenario) = (
        &simulation.blind_scripts[case_index],
        &exam.cases[case_index].scenario,
    );
    let tests: Vec<String> = script
        .tests
        .iter()
        .map(|&test| format!("`{}`", scenario.tests[test].id))
        .collect();
    let tests = if tests.is_empty() {
        "nothing".to_owned()
    } else {
        text::format_list(&tests, "and")
    };
    let action = script
        .answers
        .action
        .map(|action| &scenario.actions[action].id);
    let ending = action.or(script
        .answers
        .declared_diagnosis
        .map(|diagnosis| &scenario.diagnoses[diagnosis].id));
    let ending = ending
        .map(|id| format!(", and ends with `{id}`"))
        .unwrap_or_default();
    format!(
        "The best blind script for case {} orders {tests}{ending}.",
        case_index + 1
    )
}

fn describe_reliability(simulation: &Simulation) -> String {
    let reliability = simulation.predict_reliability();
    let length = match reliability.required_case_count {
        Some(count) => format!(
            "{} like these would reach",
            text::format_count(count, "case")
        ),
        None => "No number of cases like these would reach".to_owned(),
    };
    format!(
        "Predicted reliability: {:.2}, with a standard error of {:.1} points, for a class of whom a quarter make small errors, half medium and a quarter large. {length} {TARGET_RELIABILITY}.",
        reliability.coefficient, reliability.standard_error
    )
}

fn describe_pass_mark(simulation: &Simulation) -> String {
    let borderline = simulation.get_borderline();
    let (name, mean) = (borderline.candidate.name(), borderline.mean.round());
    let reason = match simulation.suggest_pass_mark() {
        None => "No pass mark can be suggested, since a blind script reaches every one".to_owned(),
        Some(mark) if mark > mean => format!(
            "Suggested pass mark: {mark}, the lowest that stops a blind script. The borderline candidate, \"{name}\", averages {mean}"
        ),
        Some(mark) => {
            format!("Suggested pass mark: {mark}, the mean of the borderline candidate, \"{name}\"")
        }
    };
    format!("{reason}. --borderline describes another.")
}

/// Returns a warning for each weak case, and for each shortcut that passes too often.
pub(crate) fn list_simulation_warnings(simulation: &Simulation, exam: &Exam) -> Vec<String> {
    let describe_case = |index: usize| {
        let reason = match simulation.find_weakness(index)? {
            WeakCase::ShortcutWins {
                candidate,
                mark,
                honest_mark,
            } => format!(
                "\"{}\" gets {mark:.0}, and honest work with medium errors {honest_mark:.0}",
                candidate.name()
            ),
            WeakCase::LowSeparation {
                small_error_mark,
                large_error_mark,
            } => format!(
                "small errors get {small_error_mark:.0}, and large ones {large_error_mark:.0}"
            ),
        };
        Some(format!(
            "case {} cannot tell the candidates apart: {reason}",
            index + 1
        ))
    };
    let describe_shortcut = |candidate: Candidate| {
        let result = simulation.get_result(candidate);
        let probability = result.compute_pass_probability(exam.pass_mark?);
        let remedy = result
            .find_safe_pass_mark()
            .map(|mark| format!(", or raise `pass_mark` to {mark}"));
        (probability > MAX_BLIND_PASS_PROBABILITY).then(|| {
            format!(
                "\"{}\" passes {:.0}% of attempts; add cases{}",
                candidate.name(),
                100.0 * probability,
                remedy.unwrap_or_default()
            )
        })
    };
    let shortcuts = [
        Candidate::VariedGuesses,
        Strategy::COPIES_LIKELIHOODS.into(),
        Strategy::ALL_ON_MOST_LIKELY.into(),
    ];
    let warnings = (0..exam.cases.len()).filter_map(describe_case);
    warnings
        .chain(shortcuts.into_iter().filter_map(describe_shortcut))
        .collect()
}
