//! The corrected scenarios and weights that a regrade stores.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::exam::definition::{Exam, Weights};
use crate::scenario::Scenario;
use crate::scenario::{EmbeddedScenario, LoadError, ScenarioCache};

/// Why a revision cannot be applied to an attempt.
#[derive(Debug, thiserror::Error)]
pub enum RevisionError {
    #[error(
        "it was sat with {original_count} cases and the exam now has {current_count}; to leave one out, void it"
    )]
    CaseCount {
        original_count: usize,
        current_count: usize,
    },
    #[error("the stored regrade has an invalid scenario index or weight")]
    Corrupted,
    #[error(transparent)]
    Load(#[from] LoadError),
}

/// The scenarios and weights of an exam's files at the time of a regrade, embedded so that the
/// marks never depend on those files again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub weights: Weights,
    cases: Vec<RevisedCase>,
    scenarios: Vec<EmbeddedScenario>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct RevisedCase {
    /// An index into the revision's `scenarios`.
    scenario: usize,
    weight: f64,
}

impl Revision {
    pub(crate) fn from_exam(exam: &Exam) -> Self {
        let mut scenarios: Vec<EmbeddedScenario> = Vec::new();
        let mut cases = Vec::new();
        for case in &exam.cases {
            let revised = EmbeddedScenario::encode(&case.scenario);
            let existing = scenarios.iter().position(|other| *other == revised);
            cases.push(RevisedCase {
                scenario: existing.unwrap_or(scenarios.len()),
                weight: case.weight,
            });
            scenarios.extend(existing.is_none().then_some(revised));
        }
        Self {
            weights: exam.weights,
            cases,
            scenarios,
        }
    }

    /// Returns the scenario and weight of each case of an attempt.
    pub(crate) fn compile_cases(
        &self,
        case_count: usize,
        scenario_cache: &ScenarioCache,
    ) -> Result<Vec<(Arc<Scenario>, f64)>, RevisionError> {
        if case_count != self.cases.len() {
            return Err(RevisionError::CaseCount {
                original_count: case_count,
                current_count: self.cases.len(),
            });
        }
        let compile = |case: &RevisedCase| {
            let stored = self
                .scenarios
                .get(case.scenario)
                .filter(|_| case.weight > 0.0);
            let stored = stored.ok_or(RevisionError::Corrupted)?;
            Ok((scenario_cache.load_embedded(stored)?, case.weight))
        };
        self.cases.iter().map(compile).collect()
    }
}
