//! Settings that an exam's file allows, but that are probably unintended.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::exam::Exam;
use super::options::ExamPurpose;
use crate::input::names;
use crate::scenario::{self, Scenario};

/// The facts about an exam's class that lints need.
#[derive(Default)]
pub struct ClassContext {
    /// `None` if there is no readable roster.
    pub student_ids: Option<Vec<String>>,
    pub practice_scenarios: Vec<Arc<Scenario>>,
}

#[derive(Debug, PartialEq)]
pub enum Lint {
    /// A key of `extra_minutes` is not on the roster.
    UnknownCandidate {
        id: String,
    },
    /// Students can practise on the scenario of these cases.
    ExposedScenario {
        case_indices: Vec<usize>,
        is_built_in: bool,
    },
    AlreadyClosed {
        closing_time: Timestamp,
    },
    /// The interval from `opens` to `closes` is shorter than `minutes`.
    ShortWindow,
}

impl Exam {
    pub(crate) fn list_lints(&self, class: &ClassContext, now: Timestamp) -> Vec<Lint> {
        let mut lints = Vec::new();
        if let Some(ids) = &class.student_ids {
            let enrolled: HashSet<String> = ids.iter().map(|id| names::fold_name(id)).collect();
            let mut unknown_ids: Vec<String> = self.extra_minutes.keys().cloned().collect();
            unknown_ids.retain(|id| !enrolled.contains(id));
            unknown_ids.sort();
            lints.extend(
                unknown_ids
                    .into_iter()
                    .map(|id| Lint::UnknownCandidate { id }),
            );
        }
        if self.purpose != ExamPurpose::Mock {
            lints.extend(self.lint_exposed_scenarios(&class.practice_scenarios));
        }
        if let Some(closing_time) = self.timing.closes.filter(|&closes| closes <= now) {
            lints.push(Lint::AlreadyClosed { closing_time });
        }
        if let (Some(opens), Some(closes), Some(minutes)) =
            (self.timing.opens, self.timing.closes, self.timing.minutes)
            && closes.duration_since(opens).as_secs_f64() < 60.0 * minutes
        {
            lints.push(Lint::ShortWindow);
        }
        lints
    }

    /// Returns whether `other` has one of this exam's scenarios, or a near copy.
    pub(crate) fn shares_scenario_with(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|exam| {
            let mut scenarios: Vec<_> = exam.iter_scenarios().collect();
            scenarios.sort_by_key(|scenario| Arc::as_ptr(scenario));
            scenarios.dedup_by_key(|scenario| Arc::as_ptr(scenario));
            scenarios
        });
        own.iter().any(|own| {
            others
                .iter()
                .any(|other| is_near_duplicate(&other.text, &own.text))
        })
    }

    fn lint_exposed_scenarios(&self, practice_scenarios: &[Arc<Scenario>]) -> Vec<Lint> {
        let lint_scenario = |(case_index, scenario): (usize, &Arc<Scenario>)| {
            let is_same = |&index: &usize| Arc::ptr_eq(&self.cases[index].scenario, scenario);
            let case_indices: Vec<usize> = (0..self.cases.len()).filter(is_same).collect();
            if case_indices[0] != case_index {
                return None;
            }
            let is_copy_of = |text: &str| is_near_duplicate(text, &scenario.text);
            let is_built_in = scenario::list_built_ins().any(|(_, text)| is_copy_of(text));
            (is_built_in
                || practice_scenarios
                    .iter()
                    .any(|other| is_copy_of(&other.text)))
            .then_some(Lint::ExposedScenario {
                case_indices,
                is_built_in,
            })
        };
        self.iter_scenarios()
            .enumerate()
            .filter_map(lint_scenario)
            .collect()
    }
}

/// Returns whether 80% of the lines of `original` that contain a digit are also in `other`.
fn is_near_duplicate(original: &str, other: &str) -> bool {
    fn list_numeric_lines(text: &str) -> impl Iterator<Item = &str> {
        let has_digit =
            |line: &&str| !line.starts_with('#') && line.contains(|c: char| c.is_ascii_digit());
        text.lines().map(str::trim).filter(has_digit)
    }
    let other_lines: HashSet<&str> = list_numeric_lines(other).collect();
    let shared = list_numeric_lines(original)
        .filter(|line| other_lines.contains(line))
        .count();
    shared > 0 && 10 * shared >= 8 * list_numeric_lines(original).count()
}
