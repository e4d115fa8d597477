//! A case: a scenario, a patient and the rules.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::belief::Belief;
use crate::model::{Evidence, Outcome};
use crate::scenario::{Patient, PatientError, Scenario};

/// `scenario` and `patient` are not to be replaced: `arrival` is computed from them.
#[derive(Clone)]
pub struct Case {
    pub scenario: Arc<Scenario>,
    pub patient: Patient,
    /// The seed that draws this patient again, if there is one to share.
    pub seed: Option<u64>,
    pub rules: Rules,
    arrival: Arrival,
}

/// What is known before any test is ordered.
#[derive(Clone)]
struct Arrival {
    findings: Vec<(usize, Outcome)>,
    evidence: Evidence,
    posterior: Belief,
    story: Option<String>,
}

impl Arrival {
    fn new(scenario: &Scenario, patient: &Patient) -> Result<Self, PatientError> {
        let prior = scenario.resolve_prior(patient);
        let get_finding = |test: usize| Some((test, patient.results[test]?));
        let findings: Vec<_> = (scenario.list_presenting_tests().filter_map(get_finding)).collect();
        let mut evidence = scenario.model.create_evidence(prior);
        let (mut posterior, mut story) = (prior.clone(), patient.story.clone());
        if !findings.is_empty() {
            let observed = scenario.model.observe_results(&mut evidence, &findings);
            observed.map_err(|_| PatientError::ImpossibleFindings {
                findings: scenario.format_results(&findings),
            })?;
            posterior = evidence.compute_posterior();
            story = Some(scenario.build_story(patient.story.as_deref(), &findings));
        }
        Ok(Self {
            findings,
            evidence,
            posterior,
            story,
        })
    }
}

/// When feedback is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// After each answer.
    Practice,
    /// After the diagnosis, as in Aitchison's study.
    Blind,
    /// Only in a replay.
    Exam,
}

/// Which probabilities are visible to the subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Visibility {
    pub prior: bool,
    pub likelihoods: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    pub mode: Mode,
    pub visibility: Visibility,
    /// The posterior at which a case is settled.
    pub threshold: f64,
    pub max_tests: Option<usize>,
    pub budget: Option<f64>,
    /// The tests, when their order is prescribed.
    pub order: Option<Vec<usize>>,
}

impl Rules {
    /// Returns rules with no limits. Only blind mode hides the prior and likelihoods.
    pub(crate) fn new_unrestricted(mode: Mode, scenario: &Scenario) -> Self {
        let is_visible = mode != Mode::Blind;
        Self {
            mode,
            visibility: Visibility {
                prior: is_visible,
                likelihoods: is_visible,
            },
            threshold: scenario.threshold,
            max_tests: None,
            budget: None,
            order: None,
        }
    }
}

/// Selects a patient. The default draws a new one from the model.
#[derive(Clone, Debug, Default)]
pub struct PatientSelection {
    /// The id of a listed patient.
    pub patient_id: Option<String>,
    /// The id of a site.
    pub site: Option<String>,
    pub seed: Option<u64>,
}

impl Case {
    /// Fails if no diagnosis can give the patient's presenting findings.
    pub fn new(
        scenario: Arc<Scenario>,
        patient: Patient,
        seed: Option<u64>,
        mut rules: Rules,
    ) -> Result<Self, PatientError> {
        if let Some(order) = &mut rules.order {
            order.retain(|&test| !scenario.tests[test].is_presenting);
        }
        Ok(Self {
            arrival: Arrival::new(&scenario, &patient)?,
            scenario,
            patient,
            seed,
            rules,
        })
    }

    /// Returns the same patient in practice mode, with no limits.
    pub(crate) fn to_practice(&self) -> Self {
        Self {
            rules: Rules::new_unrestricted(Mode::Practice, &self.scenario),
            ..self.clone()
        }
    }

    pub fn draw_patient(
        scenario: Arc<Scenario>,
        selection: &PatientSelection,
        mode: Mode,
    ) -> Result<Self, PatientError> {
        let site = selection
            .site
            .as_deref()
            .map(|id| scenario.find_site(id))
            .transpose()?;
        // Short enough to read out to a class.
        let seed = selection
            .seed
            .unwrap_or_else(|| rand::random_range(0..1_000_000));
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let patient = scenario.create_patient(selection.patient_id.as_deref(), site, &mut rng)?;
        let rules = Rules::new_unrestricted(mode, &scenario);
        Self::new(scenario, patient, Some(seed), rules)
    }

    /// Returns the pre-test probabilities: the prior of the patient, the site or the scenario,
    /// updated by the presenting findings.
    pub fn get_prior(&self) -> &Belief {
        &self.arrival.posterior
    }

    /// Returns the patient's story, with the presenting findings.
    pub(crate) fn get_story(&self) -> Option<&str> {
        self.arrival.story.as_deref()
    }

    pub(crate) fn presenting_findings(&self) -> &[(usize, Outcome)] {
        &self.arrival.findings
    }

    pub(super) fn initial_evidence(&self) -> &Evidence {
        &self.arrival.evidence
    }

    /// Returns the command that messages offer for ending this case.
    pub(crate) fn get_ending_keyword(&self) -> &'static str {
        if self.scenario.actions.is_empty() {
            "diagnose"
        } else {
            "act"
        }
    }

    /// Returns whether the most likely diagnosis has reached `rules.threshold`, and every other is
    /// below its `rule_out_below`.
    pub(crate) fn is_settled(&self, posterior: &Belief) -> bool {
        // A posterior of exactly 19 in 20 must count, however its last bit was rounded.
        posterior[posterior.find_most_likely_diagnosis()]
            >= self.rules.threshold - crate::belief::EPSILON
            && self.find_not_ruled_out(posterior).next().is_none()
    }

    /// The diagnoses, other than the likeliest, that must be ruled out and are not.
    pub(crate) fn find_not_ruled_out(&self, posterior: &Belief) -> impl Iterator<Item = usize> {
        let most_likely = posterior.find_most_likely_diagnosis();
        (0..posterior.len()).filter(move |&diagnosis| {
            let limit = self.scenario.diagnoses[diagnosis].rule_out_below;
            diagnosis != most_likely && limit.is_some_and(|limit| posterior[diagnosis] >= limit)
        })
    }

    /// Returns whether both cases have the same scenario, diagnosis, site, prior and results.
    pub(crate) fn has_same_patient(&self, other: &Self) -> bool {
        let (left, right) = (&self.patient, &other.patient);
        (left.diagnosis, left.site, &left.results) == (right.diagnosis, right.site, &right.results)
            && left.prior == right.prior
            && self.scenario.text == other.scenario.text
    }
}
