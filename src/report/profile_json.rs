//! The object that `report --json` prints.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::sites_export;
use crate::learning::Drill;
use crate::presentation::profile::{ProfileReport, describe_covariate_method, describe_insight};
use crate::profile::{
    CommonErrors, Estimate, Group, GroupStatistic, Insight, Profile, Skill, Subject, find_insights,
};

#[derive(Serialize)]
pub struct ReportJson<'a> {
    subjects: Vec<SubjectJson<'a>>,
    everyone: Option<ProfileJson<'a>>,
    #[serde(flatten)]
    groups: Option<GroupsJson<'a>>,
    #[serde(flatten)]
    common_errors: &'a CommonErrors<'a>,
    /// The object of `sites --json`, with `method` added.
    #[serde(skip_serializing_if = "Option::is_none")]
    explain: Option<serde_json::Value>,
    skipped: &'a [String],
    caveats: &'a BTreeSet<String>,
}

#[derive(Serialize)]
struct SubjectJson<'a> {
    subject: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
    #[serde(flatten)]
    profile: ProfileJson<'a>,
    practice: Option<DrillJson<'a>>,
}

#[derive(Serialize)]
struct ProfileJson<'a> {
    #[serde(flatten)]
    statistics: &'a Profile,
    findings: Vec<InsightJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subjects: Option<usize>,
}

#[derive(Serialize)]
struct InsightJson {
    text: String,
    focus: Option<Skill>,
    firm: bool,
}

#[derive(Serialize)]
struct DrillJson<'a> {
    focus: Skill,
    scenario: &'a str,
    seeds: &'a [u64],
}

#[derive(Serialize)]
struct GroupsJson<'a> {
    by: &'a str,
    groups: Vec<GroupJson<'a>>,
    ungrouped: usize,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    group: &'a str,
    #[serde(flatten)]
    profile: ProfileJson<'a>,
    differences: IndexMap<&'static str, Estimate>,
}

impl<'a> ReportJson<'a> {
    pub fn new(report: &'a ProfileReport) -> Self {
        let statistics = &report.statistics;
        Self {
            subjects: report
                .subjects_with_drills()
                .map(SubjectJson::new)
                .collect(),
            everyone: statistics.everyone.as_ref().map(ProfileJson::new),
            groups: statistics.groups.as_ref().map(|comparison| GroupsJson {
                by: &comparison.column,
                groups: comparison.groups.iter().map(GroupJson::new).collect(),
                ungrouped: comparison.ungrouped_count,
            }),
            common_errors: &statistics.common_errors,
            explain: statistics.covariates.as_ref().map(|covariates| {
                let mut object = sites_export::build_json(&covariates.analysis);
                object["method"] = describe_covariate_method(covariates).into();
                object
            }),
            skipped: &report.skipped,
            caveats: &report.caveats,
        }
    }
}

impl<'a> SubjectJson<'a> {
    fn new((subject, drill): (&'a Subject, Option<&'a Drill>)) -> Self {
        Self {
            subject: subject.id,
            name: subject.name,
            group: subject.group.as_deref(),
            profile: ProfileJson::new(&subject.profile),
            practice: drill.map(|drill| DrillJson {
                focus: drill.skill,
                scenario: &drill.scenario.name,
                seeds: &drill.seeds,
            }),
        }
    }
}

impl<'a> ProfileJson<'a> {
    fn new(profile: &'a Profile) -> Self {
        let to_json = |insight: Insight| InsightJson {
            text: describe_insight(&insight, profile),
            focus: insight.skill,
            firm: insight.is_firm,
        };
        Self {
            statistics: profile,
            findings: find_insights(profile).into_iter().map(to_json).collect(),
            subjects: profile.group_size,
        }
    }
}

impl<'a> GroupJson<'a> {
    fn new(group: &'a Group) -> Self {
        let differences = group.differences.iter();
        Self {
            group: &group.name,
            profile: ProfileJson::new(&group.profile),
            differences: differences
                .map(|(&statistic, &estimate)| (get_key(statistic), estimate))
                .collect(),
        }
    }
}

fn get_key(statistic: GroupStatistic) -> &'static str {
    match statistic {
        GroupStatistic::MedianInferenceDiscrepancy => "median_inference_discrepancy",
        GroupStatistic::MeanInferenceDiscrepancy => "mean_inference_discrepancy",
        GroupStatistic::MedianGainIndex => "median_gain_index",
        GroupStatistic::MeanTestSelection => "mean_test_selection",
        GroupStatistic::EvidenceWeight => "weight_on_evidence",
        GroupStatistic::PriorWeight => "weight_on_prior",
        GroupStatistic::AccurateSteps => "accurate_steps",
        GroupStatistic::Accuracy => "accuracy",
        GroupStatistic::BrierScore => "brier",
    }
}
