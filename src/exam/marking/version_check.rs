//! Detects that an exam's files changed between one attempt and another, or since.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::candidate_result::CandidateResult;
use super::marked_attempt::{MarkedAttempt, MarkedCase, MarkingBasis};
use super::warning::GradingWarning;
use crate::case::{Case, Rules};
use crate::exam::definition::{CaseDefinition, Exam};
use crate::exam::error::ExamError;
use crate::scenario::Scenario;

/// Lists the first attempts whose exam differs from the majority's. A resit may differ on purpose.
pub(crate) fn list_version_warnings(candidates: &[CandidateResult]) -> Vec<GradingWarning> {
    let mut versions: Vec<(&MarkedAttempt, Vec<&str>)> = Vec::new();
    for candidate_result in candidates {
        let Some(marked_attempt) = candidate_result
            .counted_attempt()
            .filter(|marked_attempt| marked_attempt.settings.attempt == 1)
        else {
            continue;
        };
        let is_same = |other: &MarkedAttempt| list_differences(marked_attempt, other).is_empty();
        match versions.iter_mut().find(|(other, _)| is_same(other)) {
            Some((_, ids)) => ids.push(&candidate_result.id),
            None => versions.push((marked_attempt, vec![&candidate_result.id])),
        }
    }
    versions.sort_by_key(|(marked_attempt, ids)| (Reverse(ids.len()), marked_attempt.started));
    let Some(((majority, majority_ids), others)) = versions.split_first() else {
        return Vec::new();
    };
    let warning =
        |(marked_attempt, ids): &(&MarkedAttempt, Vec<&str>)| GradingWarning::OtherVersion {
            candidates: ids.iter().map(|&id| id.to_owned()).collect(),
            differences: list_differences(marked_attempt, majority),
            majority_count: majority_ids.len(),
        };
    others.iter().map(warning).collect()
}

/// Returns the settings in which two attempts differ, after any regrade.
fn list_differences(a: &MarkedAttempt, b: &MarkedAttempt) -> Vec<&'static str> {
    if a.cases.len() != b.cases.len() {
        return vec!["number of cases"];
    }
    let in_any_case = |differ: &dyn Fn(&MarkedCase, &MarkedCase) -> bool| {
        let mut pairs = a.cases.iter().zip(&b.cases);
        pairs.any(|(a, b)| !a.void && differ(a, b))
    };
    let scenarios = in_any_case(&|a, b| {
        let was_regraded = a.basis == MarkingBasis::AsShown || b.basis == MarkingBasis::AsShown;
        let (a, b) = (&a.marks.trace.case.scenario, &b.marks.trace.case.scenario);
        !was_regraded && !Arc::ptr_eq(a, b) && a.text != b.text
    });
    let setups = in_any_case(&|a, b| {
        CaseSetup::from_case(&a.marks.trace.case) != CaseSetup::from_case(&b.marks.trace.case)
    });
    let weights = a.weights != b.weights || in_any_case(&|a, b| a.weight != b.weight);
    let (timing_a, timing_b) = (a.settings.timing, b.settings.timing);
    let found = [
        (scenarios, "scenarios"),
        (setups, "patients or rules"),
        (weights, "weights"),
        (
            a.settings.marking_rules != b.settings.marking_rules,
            "marking rules",
        ),
        (timing_a.minutes != timing_b.minutes, "time limit"),
        (timing_a.closes != timing_b.closes, "closing time"),
        (a.pass_mark != b.pass_mark, "pass mark"),
    ];
    let found = found.into_iter().filter(|(differs, _)| *differs);
    found.map(|(_, label)| label).collect()
}

/// What a regrade cannot change about a case.
#[derive(PartialEq)]
struct CaseSetup<'a> {
    patient: Option<&'a str>,
    /// With no order of tests, since their positions depend on the scenario.
    rules: Rules,
    order: Option<Vec<&'a str>>,
}

impl<'a> CaseSetup<'a> {
    fn new(scenario: &'a Scenario, patient: Option<&'a str>, rules: &Rules) -> Self {
        let mut rules = rules.clone();
        let id = |test: usize| scenario.tests[test].id.as_str();
        let order = rules.order.take();
        Self {
            patient,
            rules,
            order: order.map(|order| order.into_iter().map(id).collect()),
        }
    }

    fn from_case(case: &'a Case) -> Self {
        Self::new(&case.scenario, case.patient.id.as_deref(), &case.rules)
    }

    fn from_definition(case: &'a CaseDefinition) -> Self {
        Self::new(&case.scenario, case.patient.as_deref(), &case.rules)
    }
}

impl Exam {
    /// Rejects a regrade if the cases were reordered, since each would get another's figures
    /// and weight. Otherwise warns of the changes that a regrade ignores.
    pub(crate) fn check_regrade<'a>(
        &self,
        attempts: impl Iterator<Item = &'a MarkedAttempt>,
    ) -> Result<Vec<GradingWarning>, ExamError> {
        let mut altered = BTreeSet::new();

        for marked_attempt in
            attempts.filter(|marked_attempt| marked_attempt.cases.len() == self.cases.len())
        {
            let taken_case = |position: usize| &marked_attempt.cases[position].marks.trace.case;
            let has_setup_of = |current_index: usize, original_index| {
                let defined = CaseSetup::from_definition(&self.cases[current_index]);
                let mut taken = CaseSetup::from_case(taken_case(original_index));
                // A resit replaces a listed patient whose diagnosis has been disclosed.
                if marked_attempt.settings.attempt > 1 && current_index == original_index {
                    taken.patient = taken.patient.or(defined.patient);
                }
                defined == taken
            };
            let is_same_case = |current_index: usize, original_index| {
                self.cases[current_index].scenario.name == taken_case(original_index).scenario.name
                    && has_setup_of(current_index, original_index)
            };
            let changed: Vec<usize> = (0..self.cases.len())
                .filter(|&index| !is_same_case(index, index))
                .collect();
            for &current_index in &changed {
                if let Some(original_index) = changed
                    .iter()
                    .find(|&&original_index| is_same_case(current_index, original_index))
                {
                    return Err(ExamError::ReorderedCases {
                        current_number: current_index + 1,
                        original_number: original_index + 1,
                        candidate: marked_attempt.candidate.clone(),
                    });
                }
                altered.extend(
                    (!has_setup_of(current_index, current_index)).then_some(current_index + 1),
                );
            }
        }
        let warning = |case_number| GradingWarning::IgnoredChange { case_number };
        Ok(altered.into_iter().map(warning).collect())
    }
}
