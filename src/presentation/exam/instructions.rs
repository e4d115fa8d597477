//! What a candidate is told before an attempt. None of it depends on a hidden fact.

use indexmap::IndexMap;
use jiff::Timestamp;

use super::rubric::{describe_rubric, describe_stakes};
use crate::exam::{
    CaseDefinition, Exam, ExamPurpose, Instructions, MarkingRules, format_minutes, format_time,
};
use crate::presentation::Document;
use crate::text;

pub(crate) fn describe_instructions(instructions: &Instructions) -> Document {
    let (exam, mut document) = (&*instructions.exam, Document::default());
    if let Some(text) = &exam.instructions {
        document.push_topic("Instructions", text.trim().lines().map(str::to_owned));
    }
    document.push_topic(
        "Time",
        describe_time_limit(exam, instructions.minutes, instructions.closing_time),
    );
    document.push_topic("Cases", describe_cases(exam));
    document.push_topic("Rules", describe_procedure(exam));
    if exam.purpose == ExamPurpose::Study {
        document.push_topic("Marks", ["This is a study: it is not marked.".to_owned()]);
    } else {
        let cases: Vec<_> = exam
            .cases
            .iter()
            .map(|case| (&*case.scenario, &case.rules))
            .collect();
        let pass_mark = exam
            .pass_mark
            .map(|mark| format!("The pass mark is {}.", text::format_amount(mark)));
        document.push_topic(
            "Marks",
            describe_rubric(MarkingRules::CURRENT, exam.weights, &cases)
                .into_iter()
                .chain(pass_mark),
        );
    }
    let mut described = std::collections::HashSet::new();
    for scenario in exam.iter_scenarios() {
        if !scenario.actions.is_empty() && described.insert(&scenario.text) {
            document.append(describe_stakes(scenario));
        }
    }
    document
}

fn describe_time_limit(
    exam: &Exam,
    minutes: Option<f64>,
    closes: Option<Timestamp>,
) -> Vec<String> {
    let closes = closes.map(|closes| format_time(closes, &exam.time_zone));
    let allowance = match (minutes.map(format_minutes), closes) {
        (None, None) => return vec!["There is no time limit.".to_owned()],
        (Some(limit), None) => format!("You have {limit}."),
        (None, Some(closes)) => format!("You have until {closes}."),
        (Some(limit), Some(closes)) => {
            format!("You have {limit}, or until {closes} if that is sooner.")
        }
    };
    vec![format!(
        "{allowance} The clock runs on if you leave, and late answers are refused."
    )]
}

/// Returns one line for each kind of case.
fn describe_cases(exam: &Exam) -> Vec<String> {
    let total: f64 = exam.cases.iter().map(|case| case.weight).sum();
    let mut groups: IndexMap<String, Vec<String>> = IndexMap::new();
    for (number, case) in (1..).zip(&exam.cases) {
        let mut description = describe_limits(case);
        if exam.purpose != ExamPurpose::Study {
            description += &format!(
                "; {} of the mark",
                text::format_percent(case.weight / total)
            );
        }
        groups
            .entry(description)
            .or_default()
            .push(number.to_string());
    }
    let line = |(description, numbers): (String, Vec<String>)| match numbers.len() {
        count if exam.shuffle => format!("{}: {description}.", text::format_count(count, "case")),
        1 => format!("Case {}: {description}.", numbers[0]),
        _ => format!(
            "Cases {}, each: {description}.",
            text::format_list(&numbers, "and")
        ),
    };
    let shuffled = exam
        .shuffle
        .then(|| "They come in an order of your own.".to_owned());
    groups.into_iter().map(line).chain(shuffled).collect()
}

fn describe_limits(case: &CaseDefinition) -> String {
    let rules = &case.rules;
    let mut tests = match (&rules.order, rules.max_tests) {
        (Some(order), _) => format!("{} in a set order", text::format_count(order.len(), "test")),
        (None, Some(max_count)) => format!("up to {}", text::format_count(max_count, "test")),
        (None, None) => "any tests".to_owned(),
    };
    if let Some(budget) = rules.budget {
        tests += &format!(" within a budget of {}", text::format_amount(budget));
    }
    if !case.scenario.actions.is_empty() {
        return format!("{tests}; ends with an action");
    }
    format!(
        "{tests}; threshold {}%",
        text::format_amount(100.0 * rules.threshold)
    )
}

fn describe_procedure(exam: &Exam) -> Vec<String> {
    let shown = match (exam.visibility.prior, exam.visibility.likelihoods) {
        (true, true) => "You are shown the prior and the likelihoods.",
        (true, false) => "You are shown the prior, but not the likelihoods.",
        (false, true) => {
            "You are shown the likelihoods but not the prior: open each case with your own belief."
        }
        (false, false) => {
            "You are shown no prior and no likelihoods: open each case with your own belief."
        }
    };
    let has_actions = exam
        .iter_scenarios()
        .any(|scenario| !scenario.actions.is_empty());
    let ending = if has_actions {
        "end the case"
    } else {
        "diagnose"
    };
    let attempts = match exam.purpose {
        ExamPurpose::Mock => "Your marks come at the end, and you may sit it again.",
        ExamPurpose::Exam | ExamPurpose::Study => {
            "You have one attempt, and no feedback during it."
        }
    };
    vec![
        format!(
            "Order a test, state your belief after its result, and go on until you are ready to {ending}. {shown}"
        ),
        format!(
            "An answer is final once confirmed. If you leave, you come back to the same step. {attempts}"
        ),
    ]
}
