//! The results that are most often misjudged, and the tests most often chosen badly.

use indexmap::IndexMap;
use serde::Serialize;

use super::estimate::{Clustered, Estimate, compute_proportion_interval};
use super::record::{SessionRecord, StepRecord, get_scenario_key};
use super::sample::{Sample, filter_map_clustered};

use crate::belief::Verdict;
use crate::model::Outcome;
use crate::planner::Move;
use crate::scenario::Scenario;

const MAX_LISTED: usize = 50;

/// Each list is sorted worst first.
#[derive(Serialize)]
pub struct CommonErrors<'a> {
    pub misjudged: Vec<MisjudgedResult<'a>>,
    pub poor_choices: Vec<PoorChoice<'a>>,
}

#[derive(Serialize)]
pub struct MisjudgedResult<'a> {
    #[serde(flatten)]
    pub test: TestName<'a>,
    /// `None` for a measurement, whose values are pooled.
    pub result: Option<String>,
    pub answers: usize,
    /// Answers with any verdict but `accurate`.
    pub misjudged: usize,
    pub share: Option<Estimate>,
    pub commonest_verdict: Verdict,
    pub median_evidence_weight: Option<Estimate>,
    /// The mean distance of an answer from the Bayes move.
    pub mean_error: Option<Estimate>,
}

#[derive(Serialize)]
pub struct PoorChoice<'a> {
    #[serde(flatten)]
    pub test: TestName<'a>,
    /// The number of times that it was ordered when there was a choice of test.
    pub choices: usize,
    pub poor: usize,
    /// The test that was most often the best on those occasions.
    pub better_test: &'a str,
    #[serde(skip)]
    pub better_name: &'a str,
    #[serde(skip)]
    pub is_judged_by_planner: bool,
}

#[derive(Serialize)]
pub struct TestName<'a> {
    pub scenario: &'a str,
    #[serde(rename = "test")]
    pub id: &'a str,
    #[serde(skip)]
    pub name: &'a str,
}

/// The steps in which one test of one scenario was ordered.
struct TestSteps<'a> {
    scenario: &'a Scenario,
    steps: Vec<Clustered<&'a StepRecord>>,
}

impl<'a> CommonErrors<'a> {
    pub(crate) fn from_sample(sample: &Sample<'a>) -> Self {
        let level = |step: &StepRecord| match step.outcome {
            Outcome::Level(level) => Some(level),
            Outcome::Value(_) => None,
        };
        let by_result = group_steps(sample, level);
        let by_test = group_steps(sample, |_| None);
        let mut misjudged: Vec<_> = by_result
            .filter_map(|group| group.summarise_misjudged())
            .collect();
        let mut poor_choices: Vec<_> = by_test
            .filter_map(|group| group.summarise_poor_choices())
            .collect();
        let error = |result: &MisjudgedResult| result.mean_error.map_or(1.0, |error| error.value);
        misjudged.sort_by(|a, b| {
            let [first, second] =
                [a, b].map(|result| compute_lower_bound(result.misjudged, result.answers));
            (second.total_cmp(&first)).then(error(b).total_cmp(&error(a)))
        });
        poor_choices.sort_by(|a, b| {
            compute_lower_bound(b.poor, b.choices)
                .total_cmp(&compute_lower_bound(a.poor, a.choices))
        });
        misjudged.truncate(MAX_LISTED);
        poor_choices.truncate(MAX_LISTED);
        Self {
            misjudged,
            poor_choices,
        }
    }
}

/// Returns the lower 95% bound of `count / total`, so that 1 of 1 does not rank first.
fn compute_lower_bound(count: usize, total: usize) -> f64 {
    compute_proportion_interval(count as f64 / total as f64, total).0
}

/// By scenario and test, and then by `subkey`.
fn group_steps<'a>(
    sample: &Sample<'a>,
    subkey: impl Fn(&StepRecord) -> Option<usize>,
) -> indexmap::map::IntoValues<(usize, usize, Option<usize>), TestSteps<'a>> {
    let mut groups = IndexMap::new();
    for (cluster, session @ SessionRecord { scenario, .. }) in sample.iter_sessions() {
        for step in session.iter_profiled_steps() {
            let entry = groups.entry((get_scenario_key(scenario), step.test, subkey(step)));
            let steps = Vec::new();
            entry
                .or_insert(TestSteps { scenario, steps })
                .steps
                .push((cluster, step));
        }
    }
    groups.into_values()
}

impl<'a> TestSteps<'a> {
    fn get_name(&self) -> TestName<'a> {
        let test = &self.scenario.tests[self.steps[0].1.test];
        TestName {
            scenario: &self.scenario.name,
            id: &test.id,
            name: &test.name,
        }
    }

    fn summarise_misjudged(&self) -> Option<MisjudgedResult<'a>> {
        let (steps, first) = (&self.steps, self.steps[0].1);
        let verdicts = steps.iter().map(|(_, step)| step.verdict);
        let wrong = verdicts.filter(|&verdict| verdict != Verdict::Accurate);
        let weights: Vec<_> = filter_map_clustered(steps, |step| step.evidence_weight).collect();
        let is_named = matches!(first.outcome, Outcome::Level(_));
        Some(MisjudgedResult {
            commonest_verdict: find_mode(wrong.clone())?,
            test: self.get_name(),
            result: is_named.then(|| self.scenario.tests[first.test].format_result(first.outcome)),
            answers: steps.len(),
            misjudged: wrong.count(),
            share: Estimate::event_proportion(filter_map_clustered(steps, |step| {
                Some(step.verdict != Verdict::Accurate)
            })),
            median_evidence_weight: Estimate::compute_median(&weights),
            mean_error: Estimate::compute_mean(filter_map_clustered(steps, |step| step.error))
                .map(|mean| mean.clamp_interval(0.0, 1.0)),
        })
    }

    fn summarise_poor_choices(&self) -> Option<PoorChoice<'a>> {
        let steps = self.steps.iter().map(|&(_, step)| step);
        let poor = steps
            .clone()
            .filter(|step| step.is_good_choice() == Some(false));
        let best_moves = poor.clone().filter_map(|step| Some(step.choice?.best_move));
        let (scenario, better) = (self.scenario, find_mode(best_moves)?);
        let (better_test, better_name) = match better {
            Move::Test(test) => (&scenario.tests[test].id, &scenario.tests[test].name),
            Move::Act(action) => (&scenario.actions[action].id, &scenario.actions[action].name),
        };
        Some(PoorChoice {
            test: self.get_name(),
            choices: steps.filter_map(StepRecord::is_good_choice).count(),
            poor: poor.count(),
            better_test,
            better_name,
            is_judged_by_planner: !scenario.actions.is_empty(),
        })
    }
}

/// Returns the most frequent item; the first, if several tie.
pub(crate) fn find_mode<T: Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts: IndexMap<T, usize> = IndexMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    let mode = counts.into_iter().rev().max_by_key(|&(_, count)| count);
    mode.map(|(item, _)| item)
}
