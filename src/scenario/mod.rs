//! The TOML format of scenarios, and the built-in ones.

pub(crate) mod accuracy;
mod action;
mod built_in;
mod cache;
mod compile;
mod decision;
mod diagnostic_test;
mod difficulty;
mod embedded;
pub(crate) mod keys;
mod likelihood_ratio;
mod listing;
mod patient;
mod ranker;
#[cfg(test)]
mod tests;
pub mod write;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub(crate) use action::Action;
pub use built_in::list_built_ins;
pub(crate) use built_in::{TEMPLATE, get_built_in_listings};
pub(crate) use cache::LoadError;
pub use cache::ScenarioCache;
pub(crate) use diagnostic_test::{ParseResultError, Test, TestKind};
pub(crate) use difficulty::Difficulty;
pub(crate) use embedded::{EmbeddedScenario, has_source};
pub(crate) use keys::build_scenario_schema;
pub(crate) use listing::{Listing, group_listings};
pub(crate) use patient::{ListedPatient, Patient, PatientError};
pub(crate) use ranker::{Ranker, Ranking};

use crate::belief::{self, Belief, ParseBeliefError};
use crate::input::names::LookupError;
use crate::input::toml_reader;
use crate::input::{self, ReadError, SourceError, SourceErrors, names};
use crate::model::{Model, Outcome};
use crate::planner::DecisionModel;
use crate::text;

/// The newest version of the format that this program reads.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// The largest magnitude of a loss or harm.
const MAX_LOSS: f64 = 1e12;
/// The loss of leaving a target untreated, which sets the scale when actions give thresholds.
pub(crate) const MISSED_TARGET_LOSS: f64 = 100.0;

/// The size limits of a scenario.
pub mod limits {
    pub(crate) const MAX_FILE_MEBIBYTES: u64 = 32;
    pub(crate) const MAX_DIAGNOSES: usize = 1000;
    /// Hidden states and shared costs have the same limit.
    pub(crate) const MAX_TESTS: usize = 10_000;
    pub(crate) const MAX_ACTIONS: usize = 1000;
    pub(crate) const MAX_RESULTS: usize = 1000;
    /// In one test's `accuracy`: diagnoses times results.
    pub(crate) const MAX_STATED_RATIOS: usize = 120;
    pub(crate) const MAX_PANEL_SIZE: usize = 100;
    pub(crate) const MAX_SITES: usize = 10_000;
    pub(crate) const MAX_PATIENTS: usize = 100_000;
}

/// Diagnoses, tests and sites are identified by index, in file order.
pub struct Scenario {
    /// The built-in name, or the file's stem.
    pub name: String,
    /// The TOML source.
    pub text: Arc<str>,
    pub title: String,
    /// The presenting complaint, by which scenarios are grouped.
    pub complaint: Option<String>,
    /// Abbreviations and synonyms, for searches only.
    pub keywords: Option<String>,
    pub difficulty: Option<Difficulty>,
    pub source: Option<String>,
    pub description: Option<String>,
    /// The population that the study sampled.
    pub population: Option<String>,
    pub note: Option<String>,
    /// The probability at which a case is settled.
    pub threshold: f64,
    pub diagnoses: Vec<Diagnosis>,
    pub tests: Vec<Test>,
    /// Empty, or at least two.
    pub actions: Vec<Action>,
    /// Shown after a loss or harm.
    pub loss_unit: Option<String>,
    pub sites: Vec<Site>,
    pub shared_costs: Vec<SharedCost>,
    pub patients: Vec<ListedPatient>,
    pub model: Arc<Model>,
    /// Published ratios that the model may have had to adjust.
    pub stated_ratios: Vec<accuracy::StatedRatios>,
    /// Whether its probabilities are invented.
    pub is_illustrative: bool,
    /// Whether its costs are invented, alone or with its probabilities.
    pub has_illustrative_costs: bool,
    /// The `caveat` key, which replaces the standard line for `illustrative`.
    pub custom_caveat: Option<String>,
    caveat: Option<String>,
    /// The index in `patients` of each patient that has its own prior, by id.
    own_prior_indices: HashMap<String, usize>,
    /// The teaching point of each listed patient that has one, by id.
    patient_notes: HashMap<String, String>,
    decision_model: OnceLock<Arc<DecisionModel>>,
}

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub id: String,
    pub name: String,
    pub description: Option<String>,
    pub note: Option<String>,
    pub rule_out_below: Option<f64>,
}

/// A clinic with its own prior.
#[derive(Clone, Debug)]
pub struct Site {
    pub id: String,
    pub name: String,
    pub prior: Belief,
}

/// A procedure that is charged once, however many of its tests are ordered.
#[derive(Clone, Debug)]
pub struct SharedCost {
    pub id: String,
    pub name: String,
    pub cost: f64,
    /// Incurred once, like `cost`.
    pub harm: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("there is no file or built-in scenario `{spec}`; {advice}")]
    NotFound { spec: String, advice: String },
    #[error("{file} is not a scenario; make one from it with {commands}")]
    NeedsConversion {
        file: String,
        commands: &'static str,
    },
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Invalid(#[from] SourceErrors),
}

impl Scenario {
    /// Opens the file `spec`, resolved against the directory `relative_to`, or else the built-in
    /// scenario of that name.
    pub fn open(spec: &str, relative_to: Option<&Path>) -> Result<Arc<Self>, OpenError> {
        let path = relative_to.map_or_else(|| spec.into(), |directory| directory.join(spec));
        let exists = !path.is_dir() && path.try_exists().unwrap_or(true);
        if exists || path == Path::new("-") {
            return Self::read_file(&path);
        }
        if let Some((name, text)) =
            list_built_ins().find(|(name, _)| *name == names::fold_name(spec))
        {
            return Ok(Self::compile(name, text)?);
        }
        let advice = if path.with_extension("toml").is_file() {
            Some(format!(
                "did you mean `{}`?",
                Path::new(spec).with_extension("toml").display()
            ))
        } else {
            let name = names::find_nearest(spec, list_built_ins().map(|(name, _)| name));
            name.map(|name| format!("did you mean `{name}`?"))
        };
        Err(OpenError::NotFound {
            spec: path.display().to_string(),
            advice: advice.unwrap_or_else(|| "`dxpath list` shows the built-in ones".to_owned()),
        })
    }

    pub fn read_file(path: &Path) -> Result<Arc<Self>, OpenError> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let conversion_commands = match extension.to_str() {
            Some("csv" | "tsv" | "xlsx") => Some(
                "`dxpath fit` if it holds patients' records, or `dxpath import` if it holds likelihood ratios",
            ),
            Some("bif" | "xdsl" | "net") => Some("`dxpath import`"),
            _ => None,
        };
        if let Some(commands) = conversion_commands {
            let file = path.display().to_string();
            return Err(OpenError::NeedsConversion { file, commands });
        }
        let text = input::read_text(path, limits::MAX_FILE_MEBIBYTES)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let source_errors = |errors| SourceErrors::new(&path.display().to_string(), &text, errors);
        Ok(Arc::new(
            Self::compile_unsaved(&name, &text).map_err(source_errors)?,
        ))
    }

    pub(crate) fn to_listing(&self) -> Listing {
        Listing {
            name: self.name.clone(),
            title: self.title.clone(),
            complaint: self.complaint.clone(),
            keywords: self.keywords.clone(),
            difficulty: self.difficulty,
            diagnosis_names: self
                .diagnoses
                .iter()
                .map(|diagnosis| diagnosis.name.clone())
                .collect(),
        }
    }

    /// Returns the teaching point of the listed patient `id`, which gives away the diagnosis.
    pub fn get_patient_note(&self, id: &str) -> Option<&str> {
        self.patient_notes.get(id).map(String::as_str)
    }

    pub fn compile(name: &str, text: &str) -> Result<Arc<Self>, SourceErrors> {
        let source_errors = |errors| SourceErrors::new(name, text, errors);
        Self::compile_unsaved(name, text)
            .map(Arc::new)
            .map_err(source_errors)
    }

    /// Compiles generated `text` that is in no file, so that line numbers would not help.
    pub(crate) fn compile_unsaved(name: &str, text: &str) -> Result<Self, Vec<SourceError>> {
        toml_reader::parse(text, |root| compile::compile_scenario(name, text, root))
    }

    /// Finds a test by id, or else by name.
    pub fn find_test(&self, input: &str) -> Result<usize, LookupError> {
        find_by_id_or_name("test", input, &self.tests, |test| (&test.id, &test.name))
    }

    pub fn find_diagnosis(&self, input: &str) -> Result<usize, LookupError> {
        find_by_id_or_name("diagnosis", input, &self.diagnoses, |diagnosis| {
            (&diagnosis.id, &diagnosis.name)
        })
    }

    pub(crate) fn find_action(&self, input: &str) -> Result<usize, LookupError> {
        find_by_id_or_name("action", input, &self.actions, |action| {
            (&action.id, &action.name)
        })
    }

    pub fn find_site(&self, input: &str) -> Result<usize, LookupError> {
        find_by_id_or_name("site", input, &self.sites, |site| (&site.id, &site.name))
    }

    /// Parses a belief that names diagnoses by id or name. Omitted diagnoses divide the remaining
    /// probability in proportion to `before`.
    pub(crate) fn parse_belief(
        &self,
        input: &str,
        before: &Belief,
    ) -> Result<Belief, ParseBeliefError> {
        belief::parse(input, &self.list_diagnosis_ids(), before).or_else(|by_id| {
            let names: Vec<&str> = self
                .diagnoses
                .iter()
                .map(|diagnosis| &*diagnosis.name)
                .collect();
            match belief::parse(input, &names, before) {
                Err(ParseBeliefError::Syntax(_)) => Err(by_id),
                by_name => by_name,
            }
        })
    }

    pub fn list_diagnosis_ids(&self) -> Vec<&str> {
        self.diagnoses
            .iter()
            .map(|diagnosis| diagnosis.id.as_str())
            .collect()
    }

    pub fn get_prior(&self, site: Option<usize>) -> &Belief {
        site.map_or(self.model.prior(), |site| &self.sites[site].prior)
    }

    /// Returns the prior before any result, presenting findings included: that of the listed
    /// patient `patient_id` if it has one, and otherwise that of `site`.
    pub(crate) fn get_patient_prior(
        &self,
        patient_id: Option<&str>,
        site: Option<usize>,
    ) -> &Belief {
        let index = patient_id.and_then(|id| self.own_prior_indices.get(id));
        let own_prior = index.and_then(|&index| self.patients[index].prior.as_ref());
        own_prior.unwrap_or_else(|| self.get_prior(site))
    }

    /// Returns the tests whose results are known on arrival.
    pub(crate) fn list_presenting_tests(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.tests.len()).filter(|&test| self.tests[test].is_presenting)
    }

    /// A shared cost is charged to the first test that needs it, so later ones may cost nothing.
    pub(crate) fn compute_cost(&self, test: usize, already_ordered: &[usize]) -> f64 {
        let unpaid = self.find_unpaid_shared_cost(test, already_ordered);
        self.tests[test].cost + unpaid.map_or(0.0, |shared| shared.cost)
    }

    /// Returns the harm of `test`, with its shared harm unless `already_ordered` incurred that.
    pub(crate) fn compute_harm(&self, test: usize, already_ordered: &[usize]) -> f64 {
        let unpaid = self.find_unpaid_shared_cost(test, already_ordered);
        self.tests[test].harm + unpaid.map_or(0.0, |shared| shared.harm)
    }

    fn find_unpaid_shared_cost(&self, test: usize, ordered: &[usize]) -> Option<&SharedCost> {
        let shared = self.tests[test].shared_cost?;
        let is_sharing = |&other: &usize| self.tests[other].shared_cost == Some(shared);
        (!ordered.iter().any(is_sharing)).then(|| &self.shared_costs[shared])
    }

    /// Formats results for a message: "`cough` = positive and `age` = 55 years".
    pub(crate) fn format_results<'a>(
        &self,
        results: impl IntoIterator<Item = &'a (usize, Outcome)>,
    ) -> String {
        let describe = |&(test, outcome): &(usize, Outcome)| {
            format!(
                "`{}` = {}",
                self.tests[test].id,
                self.tests[test].format_result(outcome)
            )
        };
        text::format_list(
            &results.into_iter().map(describe).collect::<Vec<_>>(),
            "and",
        )
    }

    /// Returns the one-line caveat to display with this scenario's illustrative values.
    pub fn format_caveat(&self) -> Option<String> {
        self.caveat.clone()
    }
}

fn find_by_id_or_name<T>(
    kind: &'static str,
    input: &str,
    items: &[T],
    labels: fn(&T) -> (&String, &String),
) -> Result<usize, LookupError> {
    let ids = items.iter().map(|item| labels(item).0.as_str());
    let display_names = items.iter().map(|item| labels(item).1.as_str());
    names::find_name_index(kind, input, ids)
        .or_else(|error| names::find_name_index(kind, input, display_names).or(Err(error)))
}
