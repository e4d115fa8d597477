//! Recognising a listed patient in other exams and in practice.

use std::collections::BTreeMap;

use super::exam::Exam;
use crate::case::Case;
use crate::input::names;
use crate::model::Outcome;
use crate::scenario::Scenario;

/// Identifies a listed patient across copies of its scenario.
#[derive(Clone, Debug)]
pub struct PatientIdentity {
    id: String,
    story: Option<String>,
    diagnosis: String,
    /// By folded test id.
    results: BTreeMap<String, Outcome>,
}

impl PatientIdentity {
    fn new(
        scenario: &Scenario,
        id: &str,
        story: Option<&String>,
        diagnosis: usize,
        results: impl Iterator<Item = (usize, Outcome)>,
    ) -> Self {
        Self {
            id: names::fold_name(id),
            story: story.cloned(),
            diagnosis: names::fold_name(&scenario.diagnoses[diagnosis].id),
            results: results
                .map(|(test, outcome)| (names::fold_name(&scenario.tests[test].id), outcome))
                .collect(),
        }
    }

    /// Returns `None` for a patient drawn from the model.
    pub(crate) fn from_case(case: &Case) -> Option<Self> {
        let patient = &case.patient;
        let results = patient.results.iter().enumerate();
        Some(Self::new(
            &case.scenario,
            patient.id.as_deref()?,
            patient.story.as_ref(),
            patient.diagnosis,
            results.filter_map(|(test, outcome)| Some((test, (*outcome)?))),
        ))
    }

    /// Returns whether both have the same id or story, the same diagnosis, and no differing result.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        // A patient in a case has the site's name before the listed story.
        let stories = self.story.as_ref().zip(other.story.as_ref());
        let has_same_story = stories.is_some_and(|(a, b)| a.ends_with(b) || b.ends_with(a));
        let mut shared_results = (self.results.iter())
            .filter_map(|(test, outcome)| Some((outcome, other.results.get(test)?)))
            .peekable();
        (self.id == other.id || has_same_story)
            && self.diagnosis == other.diagnosis
            && (shared_results.peek().is_some()
                || self.results.is_empty()
                || other.results.is_empty())
            && shared_results.all(|(a, b)| a == b)
    }
}

impl Exam {
    /// Returns the listed patients that its cases name.
    pub(crate) fn list_patients(&self) -> Vec<PatientIdentity> {
        let identities = self.cases.iter().filter_map(|case| {
            let listed = case.scenario.find_patient(case.patient.as_deref()?).ok()?;
            Some(PatientIdentity::new(
                &case.scenario,
                &listed.id,
                listed.story.as_ref(),
                listed.diagnosis,
                listed.results.iter().copied(),
            ))
        });
        identities.collect()
    }
}
