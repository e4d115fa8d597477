//! The log's header on disk. It names things by id, so that people can read it.

use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::DecodeError;
use super::event::Event;
use super::stored_outcome::{deserialize_outcome, serialize_outcome};
use crate::belief::Belief;
use crate::case::{Case, Mode, Rules, Visibility};
use crate::scenario::{EmbeddedScenario, Patient, Scenario, ScenarioCache};
use crate::storage::Format;

/// The subject, start time and exam settings of a log.
#[derive(Clone, Debug)]
pub struct LogMetadata {
    pub subject: String,
    pub started: Timestamp,
    /// The settings of an exam attempt, which only `exam` decodes.
    pub exam: Option<Value>,
}

impl LogMetadata {
    pub fn for_practice(subject: &str, started: Timestamp) -> Self {
        Self {
            subject: subject.to_owned(),
            started,
            exam: None,
        }
    }
}

pub struct SessionLogFormat;

impl Format for SessionLogFormat {
    const NAME: &str = "dxpath-session";
    const VERSION: u32 = 2;
    const DESCRIPTION: &str = "session log";
    type Header = LogHeader;
    type Event = Event;

    fn has_digests(version: u32) -> bool {
        version >= 2
    }

    fn decode_event(version: u32, line: &[u8]) -> serde_json::Result<Event> {
        let mut event = serde_json::from_slice(line)?;
        if let (1, Event::Belief { is_version_1, .. }) = (version, &mut event) {
            *is_version_1 = true;
        }
        Ok(event)
    }
}

#[derive(Serialize, Deserialize)]
pub struct LogHeader {
    id: String,
    subject: String,
    started: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exam: Option<Value>,
    cases: Vec<StoredCase>,
    scenarios: Vec<EmbeddedScenario>,
}

#[derive(Serialize, Deserialize)]
struct StoredCase {
    /// An index into the header's `scenarios`.
    scenario: usize,
    seed: Option<u64>,
    patient: StoredPatient,
    rules: StoredRules,
}

#[derive(Serialize, Deserialize)]
struct StoredPatient {
    id: Option<String>,
    story: Option<String>,
    site: Option<String>,
    /// The patient's own prior, which the embedded scenario lacks. By diagnosis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prior: Option<Belief>,
    diagnosis: String,
    /// A test that is left out is unavailable.
    results: IndexMap<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct StoredRules {
    mode: Mode,
    show: Visibility,
    threshold: f64,
    max_tests: Option<usize>,
    budget: Option<f64>,
    order: Option<Vec<String>>,
}

impl LogHeader {
    pub fn new(id: &str, metadata: &LogMetadata, cases: &[Arc<Case>]) -> Self {
        let mut scenarios: Vec<EmbeddedScenario> = Vec::new();
        let mut store = |case: &Arc<Case>| {
            let embedded = EmbeddedScenario::encode(&case.scenario);
            let existing = scenarios.iter().position(|stored| *stored == embedded);
            let scenario_index = existing.unwrap_or_else(|| {
                scenarios.push(embedded);
                scenarios.len() - 1
            });
            StoredCase::new(scenario_index, case)
        };
        Self {
            id: id.to_owned(),
            subject: metadata.subject.clone(),
            started: metadata.started,
            exam: metadata.exam.clone(),
            cases: cases.iter().map(&mut store).collect(),
            scenarios,
        }
    }

    /// Returns the log's id, metadata and cases.
    pub(crate) fn decode(
        self,
        scenario_cache: &ScenarioCache,
    ) -> Result<(String, LogMetadata, Vec<Arc<Case>>), DecodeError> {
        if self.cases.is_empty() {
            return Err(DecodeError::NoCases);
        }
        let compile = |stored| scenario_cache.load_embedded(stored);
        let scenarios: Result<Vec<_>, _> = self.scenarios.iter().map(compile).collect();
        let scenarios = scenarios?;
        let cases = self.cases.into_iter().map(|case| case.decode(&scenarios));
        let cases = cases.collect::<Result<_, _>>()?;
        let metadata = LogMetadata {
            subject: self.subject,
            started: self.started,
            exam: self.exam,
        };
        Ok((self.id, metadata, cases))
    }
}

impl StoredCase {
    fn new(scenario_index: usize, case: &Case) -> Self {
        let (scenario, patient, rules) = (&case.scenario, &case.patient, &case.rules);
        let results = scenario.tests.iter().zip(&patient.results);
        let results = results.filter_map(|(test, outcome)| {
            Some((test.id.clone(), serialize_outcome(test, (*outcome)?)))
        });
        let ids = |tests: &Vec<usize>| {
            tests
                .iter()
                .map(|&t| scenario.tests[t].id.clone())
                .collect()
        };
        Self {
            scenario: scenario_index,
            seed: case.seed,
            patient: StoredPatient {
                id: patient.id.clone(),
                story: patient.story.clone(),
                site: patient.site.map(|site| scenario.sites[site].id.clone()),
                prior: patient.prior.clone(),
                diagnosis: scenario.diagnoses[patient.diagnosis].id.clone(),
                results: results.collect(),
            },
            rules: StoredRules {
                mode: rules.mode,
                show: rules.visibility,
                threshold: rules.threshold,
                max_tests: rules.max_tests,
                budget: rules.budget,
                order: rules.order.as_ref().map(ids),
            },
        }
    }

    fn decode(self, scenarios: &[Arc<Scenario>]) -> Result<Arc<Case>, DecodeError> {
        let scenario = scenarios
            .get(self.scenario)
            .ok_or(DecodeError::MissingScenario {
                index: self.scenario,
            })?;
        let find_tests = |ids: Vec<String>| ids.iter().map(|id| scenario.find_test(id)).collect();
        let rules = Rules {
            mode: self.rules.mode,
            visibility: self.rules.show,
            threshold: self.rules.threshold,
            max_tests: self.rules.max_tests,
            budget: self.rules.budget,
            order: self.rules.order.map(find_tests).transpose()?,
        };
        let patient = self.patient.decode(scenario)?;
        Ok(Arc::new(Case::new(
            scenario.clone(),
            patient,
            self.seed,
            rules,
        )?))
    }
}

impl StoredPatient {
    fn decode(self, scenario: &Scenario) -> Result<Patient, DecodeError> {
        let mut results = vec![None; scenario.tests.len()];
        for (id, stored) in &self.results {
            let test = scenario.find_test(id)?;
            results[test] = Some(deserialize_outcome(&scenario.tests[test], stored)?);
        }
        let expected = scenario.diagnoses.len();
        let actual = self.prior.as_ref().map_or(expected, |prior| prior.len());
        if actual != expected {
            return Err(DecodeError::PriorLength { expected, actual });
        }
        let site = self.site.map(|id| scenario.find_site(&id));
        Ok(Patient {
            id: self.id,
            story: self.story,
            diagnosis: scenario.find_diagnosis(&self.diagnosis)?,
            site: site.transpose()?,
            prior: self.prior,
            results,
        })
    }
}
