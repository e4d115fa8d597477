//! Parses and validates one case of an exam.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::exam::{CaseDefinition, Exam};
use super::options::Weights;
use crate::case::{Mode, Rules, Workup};
use crate::input::SourceErrors;
use crate::input::toml_reader::{Fields, Item};
use crate::scenario::{OpenError, Scenario};

/// A case set at any of very many clinics is checked at this many.
const MAX_SITES_CHECKED: usize = 100;

/// Keeps sums of weights far from overflow.
pub(crate) const MAX_WEIGHT: f64 = 1e6;

/// Opens each of an exam's scenarios once.
#[derive(Default)]
pub struct ScenarioLoader<'a> {
    pub directory: Option<&'a Path>,
    pub loaded: HashMap<String, Option<Arc<Scenario>>>,
    pub files: Vec<PathBuf>,
    pub errors: Vec<SourceErrors>,
}

impl ScenarioLoader<'_> {
    fn load_scenario(&mut self, item: Item) -> Option<Arc<Scenario>> {
        let spec = item.read_id()?;
        if let Some(cached) = self.loaded.get(spec) {
            return cached.clone();
        }
        let scenario = match Scenario::open(spec, self.directory) {
            Ok(scenario) => Some(scenario),
            Err(OpenError::Invalid(errors)) => {
                self.errors.push(errors);
                item.fail(
                    "this scenario has mistakes of its own",
                    "`dxpath check` shows them",
                )
            }
            Err(error) => item.fail(error.to_string(), ""),
        };
        self.files.extend(
            self.directory
                .map(|directory| directory.join(spec))
                .filter(|path| path.is_file()),
        );
        self.loaded.insert(spec.to_owned(), scenario.clone());
        scenario
    }
}

/// Looks up the id in `item` with `find`, and records any error at `item`.
fn resolve_id<T, E: ToString>(item: Item, find: impl FnOnce(&str) -> Result<T, E>) -> Option<T> {
    find(item.read_id()?).map_or_else(|error| item.fail(error.to_string(), ""), Some)
}

pub(crate) fn parse_integer(item: Item, min: usize) -> Option<usize> {
    let is_allowed = |n: f64| n >= min as f64 && n < 1e15 && n.fract() == 0.0;
    Some(item.read_number(is_allowed, &format!("a whole number, {min} or more"))? as usize)
}

pub(crate) fn parse_threshold(fields: &Fields) -> Option<f64> {
    let item = fields.get("threshold")?;
    item.read_number(
        |p| p > 0.0 && p < 1.0,
        "above 0 and below 1: write 95% as 0.95",
    )
}

pub(crate) fn parse_case(
    fields: &Fields,
    exam: &Exam,
    default_threshold: Option<f64>,
    loader: &mut ScenarioLoader,
) -> Option<CaseDefinition> {
    let is_weight = |weight| (1.0 / MAX_WEIGHT..=MAX_WEIGHT).contains(&weight);
    let weight = fields
        .get("weight")
        .and_then(|item| item.read_number(is_weight, "above zero, and at most a million"));
    let max_tests = fields
        .get("max_tests")
        .and_then(|item| parse_integer(item, 1));
    let budget = fields
        .get("budget")
        .and_then(|item| item.read_number(|cost| cost > 0.0 && cost.is_finite(), "above zero"));
    let threshold = parse_threshold(fields).or(default_threshold);
    let scenario = loader.load_scenario(fields.require("scenario", "\"goitre\"")?)?;

    let patient = |item| {
        resolve_id(item, |id| {
            scenario.find_patient(id).map(|patient| patient.id.clone())
        })
    };
    let patient = fields.get("patient").and_then(patient);
    let site = fields
        .get("site")
        .and_then(|item| resolve_id(item, |id| scenario.find_site(id)));
    let order = match fields.get("tests") {
        Some(item) => Some(item.read_each(|item| resolve_id(item, |id| scenario.find_test(id)))?),
        None => None,
    };
    let case = CaseDefinition {
        rules: Rules {
            mode: Mode::Exam,
            visibility: exam.visibility,
            threshold: threshold.unwrap_or(scenario.threshold),
            max_tests,
            budget,
            order,
        },
        weight: weight.unwrap_or(1.0),
        scenario,
        patient,
        site,
    };
    match validate_case(&case, exam.weights) {
        Ok(()) => Some(case),
        Err((message, help)) => fields
            .get("tests")
            .unwrap_or(fields.table)
            .fail(message, help),
    }
}

/// Rejects a case that cannot be worked or examines nothing, which no draw of results can change.
fn validate_case(
    definition: &CaseDefinition,
    weights: Weights,
) -> Result<(), (String, &'static str)> {
    let is_any_site = definition.site.is_none() && definition.patient.is_none();
    let other_sites = (0..definition.scenario.sites.len())
        .filter(|_| is_any_site)
        .take(MAX_SITES_CHECKED);
    for site in other_sites.map(Some).chain([definition.site]) {
        let case = definition.draw_case_at_site(site, &mut ChaCha8Rng::seed_from_u64(0));
        let case = Arc::new(case.map_err(|error| (error.to_string(), ""))?);
        let mut workup = Workup::new(case.clone());
        let trivial_case_error =
            |reason: &str, help| Err((format!("this case examines nothing: {reason}"), help));
        match &definition.rules.order {
            Some(order) if order.is_empty() => {
                return trivial_case_error(
                    "it has no tests",
                    "list some, or leave `tests` out for a free choice",
                );
            }
            Some(_) if weights.inference + weights.decision == 0.0 => {
                return trivial_case_error(
                    "only choice has any weight, and the tests are set",
                    "change `weights`",
                );
            }
            Some(order) => {
                let help =
                    "list each test once, and only those that the patient and the limits allow";
                let order_error =
                    |error| (format!("these tests cannot all be done: {error}"), help);
                order
                    .iter()
                    .try_for_each(|&test| workup.order_test(test).map(drop))
                    .map_err(|error| error.to_string())
                    .map_err(order_error)?;
            }
            // With actions, deciding not to test is worth examining.
            None if !definition.scenario.actions.is_empty() => {}
            None if case.is_settled(case.get_prior()) => {
                return trivial_case_error("its prior already settles it", "raise the `threshold`");
            }
            None if workup
                .find_best_test(&workup.compute_gains(case.get_prior()))
                .is_none() =>
            {
                return trivial_case_error(
                    "no test within its limits is informative",
                    "raise the `budget`, or use another scenario",
                );
            }
            None => {}
        }
    }
    Ok(())
}
