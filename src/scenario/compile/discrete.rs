//! Probability tables of discrete tests, hidden states and risk factors.

use super::Context;
use super::accuracy::AccuracyReader;
use super::ids::IdIndex;
use crate::belief::Belief;
use crate::input::toml_reader::{Fields, Item};
use crate::model::ConditionalTable;
use crate::scenario::limits;
use crate::text;

/// The alternative forms of a table, each as the keys that are exclusive to it.
pub(crate) const FORMS: [&[&str]; 5] = [
    &["positive"],
    &["likelihood"],
    &["rows", "by_diagnosis"],
    &[
        "target",
        "sensitivity",
        "specificity",
        "lr_positive",
        "lr_negative",
    ],
    &["accuracy"],
];

/// The names of a test's results, or of a hidden variable's states.
pub(crate) fn read_states(entry: &Fields) -> Option<Vec<String>> {
    let Some(item) = entry.get("results").or_else(|| entry.get("states")) else {
        return Some(vec!["positive".to_owned(), "negative".to_owned()]);
    };
    let listed = item.read_list()?;
    if !(1..=limits::MAX_RESULTS).contains(&listed.len()) {
        let message = format!(
            "`{}` has {}",
            item.key,
            text::format_count(listed.len(), "name")
        );
        return item.fail(
            message,
            format!("give at least one, and at most {}", limits::MAX_RESULTS),
        );
    }
    let names = IdIndex::new("result", listed.map(Some));
    Some(names.ids.into_iter().map(str::to_owned).collect())
}

/// The variables on which a table is conditioned.
struct Parents {
    variables: Vec<usize>,
    combination_count: usize,
    /// What each row represents, for error messages.
    row_description: String,
}

impl<'a> Context<'a> {
    fn read_parents(&self, item: Option<Item>) -> Option<Parents> {
        let mut parents = Parents {
            variables: Vec::new(),
            combination_count: 1,
            row_description: String::new(),
        };
        let Some(item) = item else {
            return Some(parents);
        };
        let mut names = Vec::new();
        for node in self.nodes.resolve_list(item)? {
            let id = self.nodes.ids[node];
            let Some(variable) = self.variables[node] else {
                return item.fail(
                    format!("`{id}` is a measurement, so nothing can depend on it"),
                    "put correlated measurements in a [[panel]]",
                );
            };
            parents.variables.push(variable);
            parents.combination_count = parents
                .combination_count
                .saturating_mul(self.states[node].as_ref()?.len());
            names.push(format!("`{id}`"));
        }
        parents.row_description = match &names[..] {
            [] => String::new(),
            [only] => format!("result of {only}"),
            [.., last] => format!(
                "combination of {}, with {last} varying fastest",
                text::format_list(&names, "and")
            ),
        };
        Some(parents)
    }

    pub(crate) fn read_conditional_table(
        &self,
        node: usize,
        entry: &Fields<'a>,
        accuracy_reader: &mut AccuracyReader,
    ) -> Option<ConditionalTable> {
        let first_key = |form: &&[&str]| form.iter().find_map(|key| entry.get(key));
        let mut used = FORMS
            .iter()
            .enumerate()
            .filter_map(|(form, keys)| Some((form, first_key(keys)?)));
        let Some((form, item)) = used.next() else {
            let help = "add `positive`, `likelihood`, `rows`, or `target` with `sensitivity` and `specificity`; \
                        for a measurement, add `normal` or `lognormal`, or list it in a [[panel]]";
            return entry.report_missing(
                &format!("the likelihood of `{}`", self.nodes.ids[node]),
                help,
            );
        };
        for (_, other) in used {
            other.report_key_error(
                format!("`{}` cannot be used with `{}`", other.key, item.key),
                "state the probabilities in one way",
            );
        }
        let is_published = matches!(FORMS[form][0], "target" | "accuracy");
        if let Some(frequency) = entry.get("frequency").filter(|_| !is_published) {
            frequency.report_key_error(
                format!("`frequency` cannot be used with `{}`", item.key),
                "remove it; it completes published accuracy",
            );
        }
        let parents = self.read_parents(entry.get("given"))?;
        let states = self.states[node].as_ref()?;
        if matches!(FORMS[form][0], "positive" | "target") && states.len() != 2 {
            item.report_key_error(
                format!("`{}` is for a test with two results", item.key),
                "use `likelihood`, with a row for each diagnosis, or `accuracy.DIAGNOSIS = { lr = [...] }`",
            );
            return None;
        }
        let column_description = format!(
            "result: {}",
            text::truncate_to_width(&states.join(", "), 200)
        );
        let row = |item: Item| {
            Some(
                item.read_distribution(states.len(), &column_description)?
                    .to_vec(),
            )
        };
        let mut by_diagnosis = true;
        let cells = match FORMS[form][0] {
            "positive" => self.read_per_diagnosis(item, &parents, "number", |item| {
                item.read_probability().map(to_binary_row)
            })?,
            "likelihood" => self.read_per_diagnosis(item, &parents, "row", row)?,
            "rows" => {
                by_diagnosis = entry
                    .get("by_diagnosis")
                    .map_or(Some(false), |item| item.read_bool())?;
                let (row_set_count, row_description) =
                    match (by_diagnosis, parents.variables.is_empty()) {
                        (true, true) => (self.diagnoses.len(), "diagnosis".to_owned()),
                        (true, false) => (
                            self.diagnoses.len(),
                            format!("diagnosis, and within it each {}", parents.row_description),
                        ),
                        (false, true) => {
                            (1, "diagnosis only with `by_diagnosis = true`".to_owned())
                        }
                        (false, false) => (1, parents.row_description.clone()),
                    };
                let rows = entry.require("rows", "[[0.9, 0.1], [0.2, 0.8]]")?;
                rows.read_probability_table(
                    (
                        parents.combination_count.saturating_mul(row_set_count),
                        &row_description,
                    ),
                    (states.len(), &column_description),
                )?
            }
            "target" if parents.variables.is_empty() => {
                accuracy_reader.read_target_form(node, entry)?
            }
            _ if parents.variables.is_empty() => {
                accuracy_reader.read_accuracy_form(node, entry, states.len())?
            }
            _ => {
                return item.fail(
                    format!("`{}` cannot be used with `given`", item.key),
                    "use `positive`, with a list for each diagnosis",
                );
            }
        };
        Some(ConditionalTable {
            parents: parents.variables,
            by_diagnosis,
            probabilities: cells,
        })
    }

    /// Reads a table keyed by diagnosis. With `given`, each entry is a list with one item per
    /// combination of parent states.
    fn read_per_diagnosis(
        &self,
        table: Item<'a>,
        parents: &Parents,
        noun: &str,
        read: impl Fn(Item) -> Option<Vec<f64>>,
    ) -> Option<Vec<f64>> {
        let entry = |_, item: Item| {
            if parents.variables.is_empty() {
                read(item)
            } else {
                Some(
                    item.require_length(parents.combination_count, noun, &parents.row_description)?
                        .read_each(&read)?
                        .concat(),
                )
            }
        };
        Some(self.diagnoses.read_keyed_values(&[table], entry)?.concat())
    }

    pub(crate) fn read_risk_table(&self, entry: &Fields) -> Option<ConditionalTable> {
        let (listed, rows) = (
            entry.require("given", "[\"smoker\"]"),
            entry.require("rows", "[[0.9, 0.1], [0.99, 0.01]]"),
        );
        let parents = self.read_parents(Some(listed?))?;
        if parents.variables.is_empty() {
            return listed?.fail(
                "there are no risk factors",
                "name one, or remove [risk] and give each diagnosis a `prior`",
            );
        }
        let cells = rows?.read_probability_table(
            (parents.combination_count, &parents.row_description),
            (self.diagnoses.len(), "diagnosis"),
        )?;
        Some(ConditionalTable {
            parents: parents.variables,
            by_diagnosis: false,
            probabilities: cells,
        })
    }
}

fn to_binary_row(positive: f64) -> Vec<f64> {
    vec![positive, 1.0 - positive]
}

/// Returns a dependency cycle, if any: each node depends on the next, and the last on the first.
pub(crate) fn find_cycle(parents: &[Vec<usize>]) -> Option<Vec<usize>> {
    let (mut is_visited, mut is_on_path) = (vec![false; parents.len()], vec![false; parents.len()]);
    for start in 0..parents.len() {
        let mut path = vec![(start, parents[start].iter())];
        while let Some((node, rest)) = path.last_mut() {
            is_on_path[*node] = true;
            match rest.find(|parent| !is_visited[**parent]) {
                Some(&parent) if is_on_path[parent] => {
                    let nodes = path.iter().map(|(node, _)| *node);
                    return Some(nodes.skip_while(|&node| node != parent).collect());
                }
                Some(&parent) => path.push((parent, parents[parent].iter())),
                None => {
                    is_visited[*node] = true;
                    path.pop();
                }
            }
        }
    }
    None
}

impl Item<'_> {
    /// Reads a list of `size` probabilities, normalised to sum to 1.
    pub(super) fn read_distribution(&self, size: usize, item_description: &str) -> Option<Belief> {
        let numbers = self
            .require_length(size, "number", item_description)?
            .read_each(|item| item.read_weight())?;
        Belief::from_stated(numbers).map_or_else(
            |error| self.fail(error.to_string(), "look for a mistyped number"),
            Some,
        )
    }

    /// Reads `row_count` lists of `size` probabilities, concatenated. The descriptions are for
    /// errors.
    pub(super) fn read_probability_table(
        &self,
        (row_count, row_description): (usize, &str),
        (size, item_description): (usize, &str),
    ) -> Option<Vec<f64>> {
        self.read_number_table(
            (row_count, row_description),
            |row| row.read_distribution(size, item_description),
            |row| {
                Belief::from_stated(row)
                    .ok()
                    .filter(|row| row.len() == size)
            },
        )
    }
}
