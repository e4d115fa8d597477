//! Listed patients.

use toml::de::DeValue;

use super::{Context, IdIndex};
use crate::belief::Belief;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::model::Outcome;
use crate::scenario::{ListedPatient, Scenario, Test};
use crate::text;

/// Reports each patient that has zero probability under the model.
pub(crate) fn validate_patients(scenario: &Scenario, entries: &[Fields]) {
    for (patient, entry) in scenario.patients.iter().zip(entries) {
        let diagnosis = &scenario.diagnoses[patient.diagnosis].id;
        if scenario.get_patient_prior(Some(&patient.id), patient.site)[patient.diagnosis] == 0.0 {
            let item = entry.get("diagnosis").unwrap_or(entry.table);
            item.report_error(
                format!("`{diagnosis}` has a prior of zero, so no patient has it"),
                "raise its prior, or change the diagnosis",
            );
        }
        if let Some(tests) = scenario
            .model
            .find_conflict(patient.diagnosis, &patient.results)
        {
            let conflicting = patient
                .results
                .iter()
                .filter(|(test, _)| tests.contains(test));
            let results = scenario.format_results(conflicting);
            let item = entry.get("results").unwrap_or(entry.table);
            item.report_key_error(
                format!("a patient with `{diagnosis}` cannot have {results}"),
                "change the result, the diagnosis, or the probability that is zero",
            );
        }
    }
}

impl Context<'_> {
    fn read_patient_prior(&self, table: Item) -> Option<Belief> {
        let probabilities = self
            .diagnoses
            .read_keyed_values(&[table], |_, item| item.read_weight())?;
        Belief::from_stated(probabilities).map_or_else(
            |error| table.fail(format!("in `prior`, {error}"), "look for a mistyped number"),
            Some,
        )
    }

    /// `tests` has `None` for each invalid test.
    pub(crate) fn read_patient(
        &self,
        id: &str,
        entry: &Fields,
        tests: &[Option<Test>],
        sites: &IdIndex,
    ) -> Option<ListedPatient> {
        let example = format!("\"{}\"", self.diagnoses.ids[0]);
        let diagnosis = entry
            .require("diagnosis", &example)
            .and_then(|item| self.diagnoses.resolve_value(item));
        let test = |node: usize, item: Item| {
            if node < tests.len() {
                Some(node)
            } else {
                item.fail(
                    format!("`{}` is hidden, not a test", self.nodes.ids[node]),
                    "remove it here",
                )
            }
        };
        let unavailable = entry
            .get("unavailable")
            .and_then(|list| list.read_each(|item| test(self.nodes.resolve_value(item)?, item)));
        let mut unavailable = unavailable.unwrap_or_default();
        unavailable.sort_unstable();
        let mut seen = std::collections::HashSet::new();
        let result = |item: Item| {
            let test = test(self.nodes.resolve_key(item)?, item)?;
            if unavailable.binary_search(&test).is_ok() {
                item.report_key_error(
                    format!("`{}` has a result, but is also unavailable", item.key),
                    "remove one or the other",
                );
            } else if !seen.insert(test) {
                item.report_key_error(format!("`{}` is given twice", item.key), "remove one");
            }
            Some((test, read_outcome(item, tests[test].as_ref()?)?))
        };
        let results = entry.get("results").map_or(Some(Vec::new()), |table| {
            collect_all(table.read_entries()?.map(result))
        });
        let (story, site) = (
            entry.read_multiline("story"),
            entry.get("site").and_then(|item| sites.resolve_value(item)),
        );
        let prior = entry
            .get("prior")
            .and_then(|table| self.read_patient_prior(table));
        Some(ListedPatient {
            id: id.to_owned(),
            story,
            diagnosis: diagnosis?,
            site,
            prior,
            results: results?,
            unavailable,
        })
    }
}

fn read_outcome(item: Item, test: &Test) -> Option<Outcome> {
    let input = match item.value() {
        DeValue::Float(number) => number.as_str(),
        DeValue::Boolean(flag) => ["false", "true"][usize::from(*flag)],
        _ => item.read_id()?,
    };
    test.parse_result(input)
        .map_err(|error| error.to_string())
        .map_or_else(
            |error| match error.split_once("; ") {
                Some((message, help)) => item.fail(message, help),
                None => item.fail(
                    error,
                    format!(
                        "give a result that `{}` can have",
                        text::truncate_to_width(&test.id, 60)
                    ),
                ),
            },
            Some,
        )
}
