//! Tables that compare subjects, groups and tests.

use super::format::{
    format_decimal, format_estimate, format_fine_decimal, format_integer_percent, format_value,
    get_label_and_format,
};
use super::insights::get_skill_label;
use super::sentences::describe_differences;
use crate::presentation::document::CaptionedTable;
use crate::profile::{
    CommonErrors, GroupComparison, GroupStatistic, MIN_GOOD_TEST_SELECTION, Subject, TestName,
    find_insights,
};
use crate::text::{self, Column};

const MAX_MISJUDGED_ROWS: usize = 10;
const MAX_POOR_CHOICE_ROWS: usize = 5;

pub(super) fn build_subject_table(subjects: &[Subject]) -> CaptionedTable {
    let columns = [
        Column::left("subject"),
        Column::right("sessions"),
        Column::right("steps"),
        Column::right("I"),
        Column::right("T"),
        Column::right("evid."),
        Column::right("prior"),
        Column::right("right"),
        Column::left("weakest point"),
    ];
    let note = "The median I, the mean T, the weights on evidence and on the earlier belief, and \
                the share of right diagnoses. A weak point marked ? is not yet certain.";
    let mut table = CaptionedTable::new("Subjects", columns, note);
    for Subject { id, profile, .. } in subjects {
        let weakest = find_insights(profile).iter().find_map(|insight| {
            let suffix = if insight.is_firm { "" } else { "?" };
            Some(format!("{}{suffix}", get_skill_label(insight.skill?)))
        });
        table.add_row([
            (*id).to_owned(),
            profile.sessions.to_string(),
            profile.steps.to_string(),
            format_value(
                profile.measures.inference_discrepancy.median,
                format_fine_decimal,
            ),
            format_value(profile.measures.test_selection.mean, format_decimal),
            format_value(profile.grether.all.evidence, format_decimal),
            format_value(profile.grether.all.prior, format_decimal),
            format_value(profile.outcomes.accuracy.subject, format_integer_percent),
            weakest.unwrap_or_default(),
        ]);
    }
    table
}

/// Includes each subject's name and group, which are too wide for a terminal.
pub(super) fn build_wide_subject_table(subjects: &[Subject]) -> CaptionedTable {
    let mut table = build_subject_table(subjects);
    let groups = subjects.iter().map(|subject| subject.group.as_deref());
    table.insert_optional_column(1, Column::left("group"), groups);
    table.insert_optional_column(
        1,
        Column::left("name"),
        subjects.iter().map(|subject| subject.name),
    );
    table
}

pub(super) fn build_group_tables(groups: &GroupComparison) -> [CaptionedTable; 2] {
    [
        build_group_size_table(groups),
        build_difference_table(groups),
    ]
}

fn build_group_size_table(groups: &GroupComparison) -> CaptionedTable {
    let note = match groups.ungrouped_count {
        0 => String::new(),
        count => format!("In no group: {}.", text::format_count(count, "subject")),
    };
    let columns = [
        Column::left("group"),
        Column::right("subjects"),
        Column::right("sessions"),
        Column::right("steps"),
        Column::right("inf I"),
        Column::right("null I"),
    ];
    let mut table = CaptionedTable::new(format!("Groups by {}", groups.column), columns, note);
    for group in &groups.groups {
        let profile = &group.profile;
        let discrepancy = profile.measures.inference_discrepancy;
        let subjects = profile.group_size.unwrap_or(1);
        let counts = [
            subjects,
            profile.sessions,
            profile.steps,
            discrepancy.infinite,
            discrepancy.null,
        ];
        table.add_row(
            std::iter::once(group.name.clone()).chain(counts.map(|count| count.to_string())),
        );
    }
    table
}

fn build_difference_table(groups: &GroupComparison) -> CaptionedTable {
    let columns = ["", "group", "estimate", "difference from the first"].map(Column::left);
    let mut table = CaptionedTable::new("Groups compared", columns, describe_differences(groups));
    for statistic in GroupStatistic::ALL {
        let estimates = groups
            .groups
            .iter()
            .map(|group| statistic.get_estimate(&group.profile));
        if estimates.clone().all(|estimate| estimate.is_none()) {
            continue;
        }
        let (label, format) = get_label_and_format(statistic);
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        for ((group, estimate), label) in groups.groups.iter().zip(estimates).zip(labels) {
            let difference = group.differences.get(&statistic);
            table.add_row([
                label.to_owned(),
                group.name.clone(),
                format_estimate(estimate, format),
                difference.map_or_else(String::new, |&estimate| format_estimate(estimate, format)),
            ]);
        }
    }
    table
}

/// Returns a formatter of test names, which adds the scenario if there are several.
fn build_name_formatter<'a>(
    mut listed: impl Iterator<Item = &'a TestName<'a>>,
) -> impl Fn(&TestName) -> String {
    let first = listed.next().map(|test| test.scenario);
    let is_mixed = listed.any(|test| Some(test.scenario) != first);
    move |test| {
        if is_mixed {
            format!("{} ({})", test.name, test.scenario)
        } else {
            test.name.to_owned()
        }
    }
}

pub(super) fn build_error_tables(errors: &CommonErrors) -> [CaptionedTable; 2] {
    [
        build_misjudged_table(errors),
        build_poor_choice_table(errors),
    ]
}

fn build_misjudged_table(errors: &CommonErrors) -> CaptionedTable {
    let listed = &errors.misjudged[..errors.misjudged.len().min(MAX_MISJUDGED_ROWS)];
    let name = build_name_formatter(listed.iter().map(|entry| &entry.test));
    let columns = [
        Column::left("test"),
        Column::left("result"),
        Column::right("misjudged"),
        Column::left("mostly"),
        Column::right("median w"),
        Column::right("error"),
    ];
    let mut table = CaptionedTable::new("Results most often misjudged", columns, "");
    for entry in listed {
        table.add_row([
            name(&entry.test),
            entry.result.clone().unwrap_or_else(|| "any".to_owned()),
            format!("{} of {}", entry.misjudged, entry.answers),
            entry.commonest_verdict.as_str().to_owned(),
            format_value(entry.median_evidence_weight, format_decimal),
            format_value(entry.mean_error, format_integer_percent),
        ]);
    }
    table
}

fn build_poor_choice_table(errors: &CommonErrors) -> CaptionedTable {
    let listed = &errors.poor_choices[..errors.poor_choices.len().min(MAX_POOR_CHOICE_ROWS)];
    let name = build_name_formatter(listed.iter().map(|entry| &entry.test));
    let columns = [
        Column::left("test"),
        if listed.iter().any(|entry| entry.is_judged_by_planner) {
            Column::right("poor choices")
        } else {
            Column::right(format!("T under {MIN_GOOD_TEST_SELECTION}"))
        },
        Column::left("the best was usually"),
    ];
    let mut table = CaptionedTable::new("Tests most often chosen poorly", columns, "");
    for entry in listed {
        table.add_row([
            name(&entry.test),
            format!("{} of {}", entry.poor, entry.choices),
            entry.better_name.to_owned(),
        ]);
    }
    table
}
