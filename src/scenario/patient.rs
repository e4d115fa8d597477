//! Patients, listed in the file or drawn from the model.

use rand::{Rng, RngExt};

use super::Scenario;
use crate::belief::Belief;
use crate::input::names::{self, LookupError};
use crate::model::{self, Outcome};

/// A patient whose results are all determined.
#[derive(Clone, Debug, PartialEq)]
pub struct Patient {
    pub id: Option<String>,
    pub story: Option<String>,
    pub diagnosis: usize,
    pub site: Option<usize>,
    /// Replaces the prior of the scenario or site.
    pub prior: Option<Belief>,
    /// By test; `None` where it is unavailable.
    pub results: Vec<Option<Outcome>>,
}

/// A patient as specified in the file.
#[derive(Clone, Debug)]
pub struct ListedPatient {
    pub id: String,
    pub story: Option<String>,
    pub diagnosis: usize,
    pub site: Option<usize>,
    /// Replaces the prior of the scenario or site.
    pub prior: Option<Belief>,
    pub results: Vec<(usize, Outcome)>,
    pub unavailable: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PatientError {
    #[error("`{scenario}` lists no patients; name none, and one is drawn")]
    NoneListed { scenario: String },
    #[error("this patient's diagnosis never occurs at that site")]
    ImpossibleDiagnosis,
    #[error("no diagnosis can give the presenting findings {findings}")]
    ImpossibleFindings { findings: String },
    #[error(transparent)]
    Lookup(#[from] LookupError),
}

impl Scenario {
    /// Returns the prior of `patient` before any result: their own, or else that of their site.
    pub(crate) fn resolve_prior<'a>(&'a self, patient: &'a Patient) -> &'a Belief {
        (patient.prior.as_ref()).unwrap_or_else(|| self.get_prior(patient.site))
    }

    /// Returns `story` followed by the presenting `findings`.
    pub(crate) fn build_story(&self, story: Option<&str>, findings: &[(usize, Outcome)]) -> String {
        let format_finding = |&(test, outcome): &(usize, Outcome)| {
            let test = &self.tests[test];
            format!("{} ({})", test.name, test.format_result(outcome))
        };
        let findings: Vec<String> = findings.iter().map(format_finding).collect();
        let story = story.unwrap_or_default().trim();
        let story = format!("{story} Known on arrival: {}.", findings.join(", "));
        story.trim_start().to_owned()
    }

    pub(crate) fn find_patient(&self, input: &str) -> Result<&ListedPatient, PatientError> {
        if self.patients.is_empty() {
            let scenario = self.name.clone();
            return Err(PatientError::NoneListed { scenario });
        }
        let ids = self.patients.iter().map(|patient| patient.id.as_str());
        Ok(&self.patients[names::find_name_index("patient", input, ids)?])
    }

    /// Returns the listed patient with the given id, or a random one. Unspecified values are
    /// sampled, including a random patient's site.
    pub fn create_patient(
        &self,
        listed: Option<&str>,
        site: Option<usize>,
        rng: &mut impl Rng,
    ) -> Result<Patient, PatientError> {
        let listed = listed.map(|id| self.find_patient(id)).transpose()?;
        let (site, diagnosis) = match listed {
            Some(listed) => (site.or(listed.site), listed.diagnosis),
            None => {
                let site_count = self.sites.len() as u32;
                let site = site
                    .or_else(|| (site_count > 0).then(|| rng.random_range(..site_count) as usize));
                (site, model::sample_index(self.get_prior(site), rng))
            }
        };
        self.sample_patient(listed, diagnosis, site, rng)
    }

    /// Returns a random patient who has `diagnosis`.
    pub(crate) fn create_patient_with_diagnosis(
        &self,
        diagnosis: usize,
        site: Option<usize>,
        rng: &mut impl Rng,
    ) -> Result<Patient, PatientError> {
        self.sample_patient(None, diagnosis, site, rng)
    }

    fn sample_patient(
        &self,
        listed: Option<&ListedPatient>,
        diagnosis: usize,
        site: Option<usize>,
        rng: &mut impl Rng,
    ) -> Result<Patient, PatientError> {
        let known = listed.map_or(&[][..], |listed| &listed.results);
        let listed_id = listed.map(|listed| listed.id.as_str());
        if self.get_patient_prior(listed_id, site)[diagnosis] == 0.0 {
            return Err(PatientError::ImpossibleDiagnosis);
        }
        let sampled = self
            .model
            .sample_results(diagnosis, known, rng)
            .into_iter()
            .zip(&self.tests);
        let mut results: Vec<_> = sampled
            .map(|(outcome, test)| match (outcome, test.drawn_between) {
                // Resampling would change the probability of every value, not only of these
                // outliers.
                (Outcome::Value(value), Some((low, high))) => {
                    Some(Outcome::Value(value.clamp(low, high)))
                }
                _ => Some(outcome),
            })
            .collect();
        for &(test, outcome) in known {
            results[test] = Some(outcome);
        }
        for &test in listed.iter().flat_map(|listed| &listed.unavailable) {
            results[test] = None;
        }
        let clinic = site.map(|site| format!("Seen at {}.", self.sites[site].name));
        let story = listed.and_then(|listed| listed.story.clone());
        Ok(Patient {
            id: listed.map(|listed| listed.id.clone()),
            story: clinic
                .into_iter()
                .chain(story)
                .reduce(|clinic, story| format!("{clinic} {story}")),
            diagnosis,
            site,
            prior: listed.and_then(|listed| listed.prior.clone()),
            results,
        })
    }
}
