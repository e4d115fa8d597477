//! Tests that are stated as published accuracy.

use super::ids::IdIndex;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::scenario::accuracy::{self, BinaryFigures, Comparison, Figures, StatedRatios};
use crate::scenario::{keys, limits};

const BINARY_KEYS: [&str; 4] = ["sensitivity", "specificity", "lr_positive", "lr_negative"];

pub struct AccuracyReader<'r, 'a> {
    pub diagnoses: &'r IdIndex<'a>,
    /// `None` if risk factors take its place.
    pub prior: Option<&'r [f64]>,
    pub stated_ratios: Vec<StatedRatios>,
}

impl AccuracyReader<'_, '_> {
    /// Reads a test for one `target`, or a few, against all the other diagnoses.
    pub(crate) fn read_target_form(&mut self, test: usize, entry: &Fields) -> Option<Vec<f64>> {
        let example = format!("\"{}\"", self.diagnoses.ids[0]);
        let targets = entry.require("target", &example).and_then(|item| {
            if item.value().is_array() {
                self.diagnoses.resolve_list(item)
            } else {
                Some(vec![self.diagnoses.resolve_value(item)?])
            }
        });
        let figures = read_binary_figures(entry)?;
        let frequency = self.read_frequency(entry, 2)?;
        let prior = targets
            .iter()
            .flatten()
            .map(|&target| self.get_prior(target))
            .sum();
        let comparison = compare(
            entry,
            &Figures::Binary(figures),
            prior,
            frequency.as_deref(),
        )?;
        let targets = targets?;
        let mut rows = vec![comparison.without_target.clone(); self.diagnoses.len()];
        for &target in &targets {
            rows[target].clone_from(&comparison.with_target);
        }
        // Only a ratio of 1 beside another is adjusted.
        let is_adjusted = comparison
            .ratios
            .iter()
            .filter(|&&ratio| ratio == 1.0)
            .count()
            == 1;
        if let ([target], true) = (&targets[..], is_adjusted) {
            self.record_ratios(test, &[(*target, comparison)], &rows);
        }
        Some(rows.concat())
    }

    /// Reads `accuracy`, which has figures for any of the diagnoses.
    pub(crate) fn read_accuracy_form(
        &mut self,
        test: usize,
        entry: &Fields,
        result_count: usize,
    ) -> Option<Vec<f64>> {
        let table = entry.get("accuracy")?;
        let items = Vec::from_iter(table.read_entries()?);
        if items.is_empty() || items.len() * result_count > limits::MAX_STATED_RATIOS {
            return table.fail(
                format!(
                    "`accuracy` has {} likelihood ratios",
                    items.len() * result_count
                ),
                format!(
                    "give those of at least one diagnosis, and at most {} in all",
                    limits::MAX_STATED_RATIOS
                ),
            );
        }
        if items.len() > 1 {
            self.require_prior(table, "`accuracy` for several diagnoses")?;
        }
        let frequency = self.read_frequency(entry, result_count)?;
        let mut targets = Vec::new();
        let comparisons = collect_all(items.into_iter().map(|item| {
            let target = self.diagnoses.resolve_key(item)?;
            if targets.contains(&target) {
                return item.fail(format!("`{}` is given twice", item.key), "remove one");
            }
            targets.push(target);
            let fields = item.read_fields(keys::list_names(keys::ACCURACY))?;
            let figures = read_figures(&fields, result_count)?;
            Some((
                target,
                compare(
                    &fields,
                    &figures,
                    self.get_prior(target),
                    frequency.as_deref(),
                )?,
            ))
        }))?;
        let rows = accuracy::reconcile_comparisons(&self.list_priors(), &comparisons);
        self.record_ratios(test, &comparisons, &rows);
        Some(rows.concat())
    }

    /// With risk factors the priors are equal, and no accepted form's ratios depend on them.
    fn get_prior(&self, diagnosis: usize) -> f64 {
        self.prior
            .map_or(1.0 / self.diagnoses.len() as f64, |prior| prior[diagnosis])
    }

    fn list_priors(&self) -> Vec<f64> {
        (0..self.diagnoses.len())
            .map(|diagnosis| self.get_prior(diagnosis))
            .collect()
    }

    fn require_prior(&self, item: Item, subject: &str) -> Option<()> {
        match self.prior {
            Some(_) => Some(()),
            None => item.fail(
                format!("{subject} cannot be used with [risk]"),
                "give each diagnosis a `prior`, or state this test with `likelihood`",
            ),
        }
    }

    /// The outer `None` is an error, and the inner one an absent key.
    fn read_frequency(&self, entry: &Fields, result_count: usize) -> Option<Option<Vec<f64>>> {
        let Some(item) = entry.get("frequency") else {
            return Some(None);
        };
        self.require_prior(item, "`frequency`")?;
        if result_count == 2 && !item.value().is_array() {
            return item
                .read_probability()
                .map(|rate| Some(vec![rate, 1.0 - rate]));
        }
        Some(Some(
            item.read_distribution(result_count, "result")?.to_vec(),
        ))
    }

    fn record_ratios(
        &mut self,
        test: usize,
        comparisons: &[(usize, Comparison)],
        rows: &[Vec<f64>],
    ) {
        let prior = self.list_priors();
        self.stated_ratios.extend(
            comparisons
                .iter()
                .map(|(diagnosis, comparison)| StatedRatios {
                    test,
                    diagnosis: *diagnosis,
                    stated: comparison.ratios.clone(),
                    achieved: accuracy::compute_ratios(&prior, rows, *diagnosis),
                }),
        );
    }
}

fn compare(
    fields: &Fields,
    figures: &Figures,
    prior: f64,
    frequency: Option<&[f64]>,
) -> Option<Comparison> {
    figures.to_comparison(prior, frequency).map_or_else(
        |error| {
            let last_figure = keys::list_names(keys::ACCURACY)
                .filter_map(|key| fields.get(key))
                .last();
            let item = last_figure.unwrap_or(fields.table);
            // A figure may be missing only because its line could not be parsed.
            if !item.has_syntax_errors() {
                item.report_error(error.to_string(), error.get_help());
            }
            None
        },
        Some,
    )
}

/// Reports the first key after the first `allowed_count` of `keys` that are present.
fn reject_extra_keys(fields: &Fields, keys: &[&str], allowed_count: usize) -> Option<()> {
    let items = Vec::from_iter(keys.iter().filter_map(|key| fields.get(key)));
    let Some(extra) = items.get(allowed_count) else {
        return Some(());
    };
    extra.report_key_error(
        format!("`{}` cannot be used with `{}`", extra.key, items[0].key),
        "give sensitivity and specificity, or the likelihood ratios",
    );
    None
}

fn read_binary_figures(fields: &Fields) -> Option<BinaryFigures> {
    let read_rate = |key| fields.get(key).map(|item| item.read_probability());
    let read_ratio = |key| {
        fields
            .get(key)
            .map(|item| item.read_number(|ratio| ratio >= 0.0, "zero or more"))
    };
    let values = [
        read_rate("sensitivity"),
        read_rate("specificity"),
        read_ratio("lr_positive"),
        read_ratio("lr_negative"),
    ];
    reject_extra_keys(fields, &BINARY_KEYS, 2)?;
    let [sensitivity, specificity, lr_positive, lr_negative] = values.map(Option::flatten);
    (!values.contains(&Some(None))).then_some(BinaryFigures {
        sensitivity,
        specificity,
        lr_positive,
        lr_negative,
    })
}

fn read_figures(fields: &Fields, result_count: usize) -> Option<Figures> {
    if let Some(item) = fields.get("lr") {
        reject_extra_keys(fields, &[&["lr"][..], &BINARY_KEYS].concat(), 1)?;
        let read_ratio =
            |item: Item| item.read_number(|ratio| (0.0..=1e6).contains(&ratio), "from 0 to 1e6");
        let ratios = item.require_length(result_count, "ratio", "result")?;
        return ratios.read_each(read_ratio).map(Figures::LevelRatios);
    }
    let has_lists = fields
        .get("sensitivity")
        .is_some_and(|item| item.value().is_array());
    if has_lists {
        reject_extra_keys(fields, &BINARY_KEYS, 2)?;
        let [sensitivity, specificity] = ["sensitivity", "specificity"].map(|key| {
            let rates = fields.require(key, "[0.9, 0.6, 0.5]")?.require_length(
                result_count,
                "number",
                "result",
            )?;
            rates.read_each(|item| item.read_probability())
        });
        return Some(Figures::LevelRates {
            sensitivity: sensitivity?,
            specificity: specificity?,
        });
    }
    if result_count != 2 {
        return fields.report_missing(
            "`lr`",
            format!("give a likelihood ratio for each of the {result_count} results"),
        );
    }
    read_binary_figures(fields).map(Figures::Binary)
}
