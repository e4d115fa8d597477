//! The effects of a roster's columns on verdicts and test choices: the multi-site model, with
//! subjects as its sites and steps as its individuals.

use std::collections::BTreeMap;

use super::dataset::Subject;
use super::record::{SessionRecord, StepRecord};
use crate::belief::Verdict;
use crate::input::table::{Person, Roster, Table};
use crate::progress::Progress;
use crate::sites::{self, Analysis, Request, SitesError};

/// Not `subject`, which a roster may use for the field of study.
const SUBJECT_COLUMN: &str = "id";
const VERDICT_COLUMN: &str = "verdict";
const CHOICE_COLUMN: &str = "choice";
/// Rarer verdicts are pooled, because each alone has too few observations.
const MIN_VERDICT_FRACTION: f64 = 0.03;
pub(crate) const POOLED_VERDICT: &str = "other";

pub struct CovariateAnalysis {
    pub analysis: Analysis,
    /// Whether the verdicts vary, and so are a response.
    pub models_verdicts: bool,
    /// Rare verdicts were merged into [`POOLED_VERDICT`].
    pub pools_rare_verdicts: bool,
    pub models_test_choice: bool,
    /// The number of steps omitted because they had no choice of test.
    pub omitted_step_count: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum CovariateError {
    #[error("the steps of those on the roster do not differ in verdict or in choice")]
    NoVariation,
    #[error(transparent)]
    Sites(#[from] SitesError),
}

/// Assigns steps to cells. A constant response is omitted.
struct StepClassifier {
    /// By verdict. The reference level is `accurate`, or else the first that occurs.
    verdicts: Option<[&'static str; Verdict::ALL.len()]>,
    by_choice: bool,
}

impl StepClassifier {
    fn from_steps<'a>(steps: impl Iterator<Item = &'a StepRecord> + Clone) -> Self {
        let choices = steps.clone().filter_map(StepRecord::is_good_choice);
        let (good, chosen) = (
            choices.clone().filter(|&good| good).count(),
            choices.count(),
        );
        // Omitting the steps with no choice must not discard most of the verdicts.
        let by_choice = 0 < good && good < chosen && 2 * chosen >= steps.clone().count();
        let mut counts = [0.0; Verdict::ALL.len()];
        for step in steps.filter(|step| !by_choice || step.choice.is_some()) {
            counts[step.verdict as usize] += 1.0;
        }
        let min_count = MIN_VERDICT_FRACTION * counts.iter().sum::<f64>();
        let is_rare = |count: f64| 0.0 < count && count < min_count;
        let pools = counts.iter().filter(|&&count| is_rare(count)).count() > 1;
        let label = |verdict: Verdict| {
            if pools && is_rare(counts[verdict as usize]) {
                POOLED_VERDICT
            } else {
                verdict.as_str()
            }
        };
        let verdict_count = counts.iter().filter(|&&count| count > 0.0).count();
        Self {
            verdicts: (verdict_count > 1).then(|| Verdict::ALL.map(label)),
            by_choice,
        }
    }

    fn list_responses(&self) -> Vec<&'static str> {
        let used = [
            self.verdicts.map(|_| VERDICT_COLUMN),
            self.by_choice.then_some(CHOICE_COLUMN),
        ];
        used.into_iter().flatten().collect()
    }

    fn classify_step(&self, step: &StepRecord) -> Option<Vec<&'static str>> {
        let mut cell = Vec::from_iter(self.verdicts.map(|all| all[step.verdict as usize]));
        if self.by_choice {
            cell.push(if step.is_good_choice()? {
                "good"
            } else {
                "poor"
            });
        }
        Some(cell)
    }
}

impl CovariateAnalysis {
    /// `covariates` are columns of the roster, or terms such as `log(x)` and `x:y`.
    pub fn fit(
        subjects: &[Subject],
        roster: &Roster,
        covariates: &[String],
        progress: &dyn Progress,
    ) -> Result<Self, CovariateError> {
        let listed = subjects
            .iter()
            .filter_map(|subject| Some((subject.person?, subject.sessions)));
        let mut listed: Vec<(&Person, &[SessionRecord])> = listed.collect();
        listed.sort_by_key(|(person, _)| person.row);
        let steps = listed.iter().flat_map(|(_, sessions)| list_steps(sessions));
        let classifier = StepClassifier::from_steps(steps.clone());
        let responses = classifier.list_responses();
        if responses.is_empty() {
            return Err(CovariateError::NoVariation);
        }
        let (mut rows, mut row_counts) = (Vec::new(), Vec::new());
        for &(person, sessions) in &listed {
            let mut counts: BTreeMap<Vec<&str>, usize> = BTreeMap::new();
            for cell in list_steps(sessions).filter_map(|step| classifier.classify_step(step)) {
                *counts.entry(cell).or_default() += 1;
            }
            let site = to_site_name(&person.id);
            for (cell, count) in counts {
                let cells = std::iter::once(&*site).chain(cell).map(str::to_owned);
                rows.push((person, cells.collect()));
                row_counts.push(count as f64);
            }
        }
        let has_level = |level: &str| {
            rows.iter()
                .any(|(_, cells): &(_, Vec<String>)| cells[1..].iter().any(|cell| cell == level))
        };
        let references = [
            (VERDICT_COLUMN, Verdict::Accurate.as_str()),
            (CHOICE_COLUMN, "good"),
        ]
        .into_iter();
        let references = references.filter(|(_, level)| has_level(level));
        let request = Request {
            site: SUBJECT_COLUMN.to_owned(),
            site_noun: "subject",
            responses: responses.iter().map(|&name| name.to_owned()).collect(),
            covariates: covariates.to_vec(),
            references: references
                .map(|(a, b)| (a.to_owned(), b.to_owned()))
                .collect(),
            ..Request::default()
        };
        let table = roster.join_rows(&[&[SUBJECT_COLUMN][..], &responses].concat(), rows);
        Ok(Self {
            analysis: sites::analyse_rows(&table, Some(row_counts), &request, progress)?,
            models_verdicts: classifier.verdicts.is_some(),
            pools_rare_verdicts: classifier
                .verdicts
                .is_some_and(|labels| labels.contains(&POOLED_VERDICT)),
            models_test_choice: classifier.by_choice,
            omitted_step_count: steps
                .filter(|step| classifier.classify_step(step).is_none())
                .count(),
        })
    }
}

/// Quotes an id such as NA, which a table would read as a missing value.
fn to_site_name(id: &str) -> String {
    let table = Table::from_rows("", [SUBJECT_COLUMN], [[id]]);
    table
        .get_cell(0, 0)
        .map_or_else(|| format!("'{id}'"), str::to_owned)
}

fn list_steps(sessions: &[SessionRecord]) -> impl Iterator<Item = &StepRecord> + Clone {
    sessions.iter().flat_map(SessionRecord::iter_profiled_steps)
}
