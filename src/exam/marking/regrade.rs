//! Marking the same answers on corrected figures.

use std::sync::Arc;

use super::case_mark::{CaseAnswers, CaseMark};
use crate::belief::Belief;
use crate::case::{Case, Rules};
use crate::exam::definition::Weights;
use crate::exam::records::MarkingRules;
use crate::input::names;
use crate::model::Outcome;
use crate::scenario::{ParseResultError, Patient, PatientError, Scenario, Test, TestKind};

/// Why answers cannot be marked on a corrected scenario.
#[derive(Debug, thiserror::Error)]
pub enum MigrationError {
    #[error("its scenario now has {current_count} diagnoses, not {original_count}")]
    DiagnosisCount {
        original_count: usize,
        current_count: usize,
    },
    #[error("`{id}` is now another kind of test")]
    TestKind { id: String },
    #[error(transparent)]
    Lookup(#[from] names::LookupError),
    #[error(transparent)]
    Belief(#[from] crate::belief::ProbabilityListError),
    #[error(transparent)]
    Result(#[from] ParseResultError),
    #[error(transparent)]
    Patient(#[from] PatientError),
    #[error(transparent)]
    Order(#[from] crate::case::OrderError),
}

/// Marks the same patient, rules and answers on a corrected `scenario`, matched by id.
pub(crate) fn mark_on_scenario(
    marked: &CaseMark,
    scenario: &Arc<Scenario>,
    marking_rules: MarkingRules,
    weights: Weights,
) -> Result<CaseMark, MigrationError> {
    let (original, answers) = (marked.case(), &marked.answers);
    let old = &original.scenario;
    if old.diagnoses.len() != scenario.diagnoses.len() {
        return Err(MigrationError::DiagnosisCount {
            original_count: old.diagnoses.len(),
            current_count: scenario.diagnoses.len(),
        });
    }
    let diagnosis_indices = old
        .diagnoses
        .iter()
        .map(|diagnosis| scenario.find_diagnosis(&diagnosis.id));
    let diagnosis_indices: Vec<usize> = diagnosis_indices.collect::<Result<_, _>>()?;
    let find_test_index = |test: usize| scenario.find_test(&old.tests[test].id);

    // A test that was not on offer then is not held against the candidate now.
    let mut results = vec![None; scenario.tests.len()];
    for (test, outcome) in original.patient.results.iter().enumerate() {
        if let (Ok(index), Some(outcome)) = (find_test_index(test), *outcome) {
            results[index] = Some(migrate_outcome(
                &old.tests[test],
                outcome,
                &scenario.tests[index],
            )?);
        }
    }
    let sites = || scenario.sites.iter().map(|site| site.id.as_str());
    let site = original
        .patient
        .site
        .map(|site| names::find_name_index("clinic", &old.sites[site].id, sites()));
    let order = original.rules.order.as_ref();
    let order = order.map(|order| order.iter().map(|&test| find_test_index(test)).collect());
    let reorder = |belief: &Belief| {
        let mut reordered = vec![0.0; diagnosis_indices.len()];
        for (&index, &probability) in diagnosis_indices.iter().zip(belief.iter()) {
            reordered[index] = probability;
        }
        Belief::try_from(reordered)
    };
    // A correction may change a listed patient's own prior.
    let listed = (original.patient.id.as_deref()).and_then(|id| scenario.find_patient(id).ok());
    let prior = match listed {
        Some(listed) => listed.prior.clone(),
        None => original.patient.prior.as_ref().map(reorder).transpose()?,
    };
    let patient = Patient {
        diagnosis: diagnosis_indices[original.patient.diagnosis],
        site: site.transpose()?,
        prior,
        results,
        ..original.patient.clone()
    };
    let rules = Rules {
        order: order.transpose()?,
        ..original.rules.clone()
    };
    let case = Case::new(scenario.clone(), patient, None, rules)?;

    let tests = marked
        .trace
        .steps
        .iter()
        .map(|step| find_test_index(step.test));
    let tests: Vec<usize> = tests.collect::<Result<_, _>>()?;
    let declared_diagnosis = answers
        .declared_diagnosis
        .map(|declared| diagnosis_indices[declared]);
    let action_ids = scenario.actions.iter().map(|action| action.id.as_str());
    let answers = CaseAnswers {
        opening_belief: answers.opening_belief.as_ref().map(reorder).transpose()?,
        beliefs: answers
            .beliefs
            .iter()
            .map(reorder)
            .collect::<Result<_, _>>()?,
        declared_diagnosis,
        action: match (answers.action, declared_diagnosis) {
            (Some(action), _) => Some(names::find_name_index(
                "action",
                &old.actions[action].id,
                action_ids,
            )?),
            (None, declared) => declared.and_then(|declared| scenario.find_action_for(declared)),
        },
    };
    Ok(marking_rules.mark_case(&Arc::new(case), &tests, answers, weights, None)?)
}

fn migrate_outcome(old: &Test, outcome: Outcome, new: &Test) -> Result<Outcome, MigrationError> {
    match (outcome, &old.kind, &new.kind) {
        (Outcome::Level(level), TestKind::Discrete { results }, TestKind::Discrete { .. }) => new
            .parse_result(&results[level])
            .map_err(MigrationError::Result),
        (Outcome::Value(_), _, TestKind::Measured { .. }) => Ok(outcome),
        _ => Err(MigrationError::TestKind { id: old.id.clone() }),
    }
}

/// Returns whether the candidate could have been misled by the figures that a correction replaces.
pub(crate) fn showed_incorrect_figures(original: &Case, corrected: &Case) -> bool {
    let sorted_prior = |case: &Case| {
        let ids = case
            .scenario
            .diagnoses
            .iter()
            .map(|diagnosis| names::fold_name(&diagnosis.id));
        let mut pairs: Vec<(String, f64)> = ids.zip(case.get_prior().iter().copied()).collect();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs
    };
    let visibility = original.rules.visibility;
    // Losses and harms are always shown.
    let list_stakes = |case: &Case| {
        let scenario = &case.scenario;
        let losses = scenario
            .actions
            .iter()
            .flat_map(|action| action.losses.iter().copied());
        let harms = scenario
            .tests
            .iter()
            .map(|test| test.harm)
            .chain(scenario.shared_costs.iter().map(|shared| shared.harm));
        losses
            .chain(harms.filter(|&harm| harm > 0.0))
            .collect::<Vec<f64>>()
    };
    visibility.likelihoods
        || list_stakes(original) != list_stakes(corrected)
        || (visibility.prior && sorted_prior(original) != sorted_prior(corrected))
}
