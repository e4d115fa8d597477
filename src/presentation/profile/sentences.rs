//! Sentences about a dataset: its size, exclusions, groups and model.

use super::format::get_label_and_format;
use crate::profile::{
    CovariateAnalysis, Group, GroupComparison, MIN_CLUSTERS, MIN_GOOD_TEST_SELECTION,
    POOLED_VERDICT, Profile, Subject, UnmatchedIds,
};
use crate::text;

pub(super) const INTERVAL_NOTE: &str =
    "Brackets hold 95% intervals; (?) means too little data for one.";
pub(super) const COVARIATES_HEADING: &str = "What bears on which habit";
const MAX_NAMED_IDS: usize = 5;

pub(super) fn format_subject_title(subject: &Subject) -> String {
    let name = match subject.name {
        Some(name) => format!("{name} ({})", subject.id),
        None => subject.id.to_owned(),
    };
    format!("Profile of {}", text::truncate_to_width(&name, 200))
}

/// Describes the data that `profile` includes and excludes.
pub(super) fn describe_sample(profile: &Profile) -> String {
    let mut counts = Vec::from_iter(
        profile
            .group_size
            .map(|size| text::format_count(size, "subject")),
    );
    counts.push(text::format_count(profile.sessions, "session"));
    counts.push(text::format_count(profile.steps, "step"));
    let counts = text::format_list(&counts, "and");
    let omitted = [
        (profile.assisted_steps, "assisted step"),
        (profile.repeated_steps, "repeated or copied answer"),
    ];
    let omitted = omitted.into_iter().filter(|&(count, _)| count > 0);
    let omitted: Vec<String> = omitted
        .map(|(count, noun)| text::format_count(count, noun))
        .collect();
    if omitted.is_empty() {
        format!("{counts}.")
    } else {
        format!(
            "{counts}, leaving out {}.",
            text::format_list(&omitted, "and")
        )
    }
}

pub(crate) fn describe_unmatched_ids(unmatched: &UnmatchedIds) -> Vec<String> {
    let name = unmatched.roster_name;
    let lists = [
        (format!("not in {name}"), &unmatched.only_in_logs),
        (
            format!("in {name} but with no sessions"),
            &unmatched.only_in_roster,
        ),
    ];
    let describe = |(label, ids): (String, &Vec<&str>)| {
        let ids: Vec<_> = ids
            .iter()
            .map(|id| text::truncate_to_width(id, 40))
            .collect();
        (!ids.is_empty()).then(|| {
            format!(
                "{label}: {}",
                text::format_truncated_list(&ids, MAX_NAMED_IDS)
            )
        })
    };
    lists.into_iter().filter_map(describe).collect()
}

/// Describes the differences whose intervals exclude zero.
pub(super) fn describe_differences(comparison: &GroupComparison) -> String {
    let first = format!("the {} `{}`", comparison.column, comparison.groups[0].name);
    let others = &comparison.groups[1..];
    let mut differences = others.iter().flat_map(|group| group.differences.values());
    if others.is_empty() {
        return format!("Everyone has {first}, so there is nothing to compare.");
    } else if differences.all(|difference| difference.interval().is_none()) {
        return format!(
            "There is too little data to compare the groups: each needs {MIN_CLUSTERS} subjects."
        );
    }
    let describe_group = |group: &Group| {
        let describe_direction = |(direction, sign): (&str, f64)| {
            let labels: Vec<&str> = (group.differences.iter())
                .filter(|(_, estimate)| estimate.excludes(0.0) && estimate.value.signum() == sign)
                .map(|(&statistic, _)| get_label_and_format(statistic).0)
                .collect();
            (!labels.is_empty())
                .then(|| format!("{direction} in {}", text::format_list(&labels, "and")))
        };
        let directions = [("higher", 1.0), ("lower", -1.0)].into_iter();
        let clauses: Vec<String> = directions.filter_map(describe_direction).collect();
        let (name, clauses) = (&group.name, clauses.join("; and "));
        (!clauses.is_empty()).then(|| format!("Against {first}, `{name}` is {clauses}."))
    };
    let sentences: Vec<String> = others.iter().filter_map(describe_group).collect();
    if sentences.is_empty() {
        format!("No group differs clearly from {first}: every interval holds zero.")
    } else {
        sentences.join(" ") + " One interval in twenty excludes zero by chance."
    }
}

/// Describes how the steps were classified.
pub(crate) fn describe_covariate_method(covariates: &CovariateAnalysis) -> String {
    let mut sentences = vec!["Each subject's steps are counted by kind.".to_owned()];
    if covariates.pools_rare_verdicts {
        sentences.push(format!("Rare verdicts are pooled as `{POOLED_VERDICT}`."));
    } else if !covariates.models_verdicts {
        sentences.push("Every step has the same verdict, so only choices are modelled.".into());
    }
    sentences.push(if covariates.models_test_choice {
        format!("A choice of test is good when T is {MIN_GOOD_TEST_SELECTION} or more or, in a scenario with actions, when it is sound.")
    } else {
        "Choices of test are too few or too alike to model.".into()
    });
    if covariates.omitted_step_count > 0 {
        let steps = text::format_count(covariates.omitted_step_count, "step");
        sentences.push(format!("Left out: {steps} with no real choice of test."));
    }
    sentences.join(" ")
}
