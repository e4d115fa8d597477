//! The scenario that a table's rows describe.

use std::collections::HashMap;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::error::AccuracyImportError;
use super::priors::Prior;
use super::rows::Row;
use crate::belief::Belief;
use crate::input::names::fold_name;
use crate::scenario::accuracy::{BinaryFigures, Figures};
use crate::scenario::write::{Diagnosis, Draft, PublishedAccuracy, Test, TestKind};
use crate::text;

/// A redundant ratio that is further than this factor from the computed one gets a warning.
const MAX_RATIO_DISAGREEMENT: f64 = 1.5;

const HEADER_COMMENT: &str = "Each figure compares one diagnosis with all the others. Where a finding's \
figures cannot all hold, the nearest consistent model is used: `dxpath check` shows the stated and \
achieved ratios.

Findings are taken as independent given the diagnosis, so keep only one of any that reflect the same \
thing, such as a score and its items.

To teach decisions, add an [[action]] for each way to end a case; `dxpath new` shows how.";

pub(crate) fn build_draft(
    path: &Path,
    file: &str,
    priors: &[Prior],
    rows: &[Row],
    warnings: &mut Vec<String>,
) -> Result<Draft, AccuracyImportError> {
    let diagnosis_indices =
        HashMap::from_iter(priors.iter().map(|prior| fold_name(&prior.id)).zip(0..));
    let build_test = |rows| {
        Finding {
            file,
            priors,
            diagnosis_indices: &diagnosis_indices,
            rows,
        }
        .build_test()
    };
    let findings = group_rows(rows.iter(), |row| &row.finding).into_values();
    let tests = findings.map(build_test).collect::<Result<_, _>>()?;
    warnings.extend(rows.iter().filter_map(describe_disagreement));
    let to_diagnosis = |prior: &Prior| Diagnosis {
        id: prior.id.clone(),
        prior: Some(prior.probability),
        ..Diagnosis::default()
    };
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    Ok(Draft {
        comment: format!("Imported from {file_name}. {HEADER_COMMENT}"),
        title: path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        source: Some(format!("The table of accuracy {file_name}")),
        diagnoses: priors.iter().map(to_diagnosis).collect(),
        tests,
        ..Draft::default()
    })
}

/// Groups by folded name, in order of first appearance.
fn group_rows<'a>(
    rows: impl Iterator<Item = &'a Row>,
    get_name: impl Fn(&'a Row) -> &'a str,
) -> IndexMap<String, Vec<&'a Row>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for row in rows {
        groups
            .entry(fold_name(get_name(row)))
            .or_default()
            .push(row);
    }
    groups
}

/// Keeps two figures: the rates if both are given, or else the ratios if both are.
fn select_figures(figures: BinaryFigures) -> BinaryFigures {
    match figures {
        BinaryFigures {
            sensitivity: Some(_),
            specificity: Some(_),
            ..
        } => BinaryFigures {
            lr_positive: None,
            lr_negative: None,
            ..figures
        },
        BinaryFigures {
            lr_positive: Some(_),
            lr_negative: Some(_),
            ..
        } => BinaryFigures {
            sensitivity: None,
            specificity: None,
            ..figures
        },
        _ => figures,
    }
}

fn describe_disagreement(row: &Row) -> Option<String> {
    let comparison = Figures::Binary(select_figures(row.figures))
        .to_comparison(0.5, None)
        .ok()?;
    let mut pairs = [row.figures.lr_positive, row.figures.lr_negative]
        .into_iter()
        .zip(comparison.ratios);
    let disagrees =
        |stated: f64, computed: f64| (stated / computed).ln().abs() > MAX_RATIO_DISAGREEMENT.ln();
    pairs.any(|(stated, computed)| stated.is_some_and(|stated| disagrees(stated, computed))).then(|| {
        format!("Line {}: the ratios disagree with the sensitivity and specificity, which are used.", row.line)
    })
}

/// The rows of one finding.
struct Finding<'a> {
    file: &'a str,
    priors: &'a [Prior],
    /// By folded id.
    diagnosis_indices: &'a HashMap<String, usize>,
    rows: Vec<&'a Row>,
}

impl<'a> Finding<'a> {
    fn build_error(&self, row: &Row, problem: String) -> AccuracyImportError {
        AccuracyImportError::Row {
            file: self.file.to_owned(),
            line: row.line,
            finding: row.finding.clone(),
            problem,
        }
    }

    /// Returns the value that any of `rows` give for `column`, which must be the same in all.
    fn get_common_value<T: PartialEq>(
        &self,
        rows: &[&Row],
        column: &str,
        get_value: impl Fn(&Row) -> Option<T>,
    ) -> Result<Option<T>, AccuracyImportError> {
        let mut values = rows.iter().filter_map(|row| Some((row, get_value(row)?)));
        let Some((first_row, first)) = values.next() else {
            return Ok(None);
        };
        match values.find(|(_, value)| *value != first) {
            Some((row, _)) => Err(self.build_error(
                row,
                format!(
                    "the {column} differs from that on line {}; give it once",
                    first_row.line
                ),
            )),
            None => Ok(Some(first)),
        }
    }

    fn build_test(&self) -> Result<Test, AccuracyImportError> {
        let rows = &self.rows;
        let sources =
            IndexSet::<&str>::from_iter(rows.iter().filter_map(|row| row.source.as_deref()));
        Ok(Test {
            comment: format!("From line {} of the table", rows[0].line),
            id: rows[0].finding.clone(),
            category: self.get_common_value(rows, "category", |row| {
                row.category.as_deref().map(str::to_lowercase)
            })?,
            source: (!sources.is_empty()).then(|| Vec::from_iter(sources).join("; ")),
            cost: self.get_common_value(rows, "cost", |row| row.cost)?,
            harm: self
                .get_common_value(rows, "harm", |row| row.harm)?
                .unwrap_or_default(),
            kind: TestKind::Published(self.build_accuracy()?),
            ..Test::default()
        })
    }

    fn build_accuracy(&self) -> Result<PublishedAccuracy, AccuracyImportError> {
        let levels = group_rows(self.rows.iter().copied(), get_result);
        if let Some(blank) = levels.get("").filter(|_| levels.len() > 2) {
            return Err(self.build_error(
                blank[0],
                "the result is blank, but other rows name its levels".to_owned(),
            ));
        }
        let levels = Vec::from_iter(levels.into_values());
        let has_levels = levels
            .iter()
            .filter(|rows| rows[0].result.is_some())
            .count()
            > 1;
        let (results, frequency) = if has_levels {
            let results = levels.iter().map(|rows| get_result(rows[0]).to_owned());
            (results.collect(), self.read_level_frequencies(&levels)?)
        } else {
            let frequency = self.get_common_value(&self.rows, "frequency", |row| row.frequency)?;
            let name = self.rows.iter().find_map(|row| row.result.as_deref());
            (
                name_binary_results(name),
                frequency.map(|rate| vec![rate, 1.0 - rate]),
            )
        };
        let mut figures = Vec::new();
        for (id, rows) in group_rows(self.rows.iter().copied(), |row| &row.diagnosis) {
            let stated = if has_levels {
                self.read_level_figures(&rows, &results)?
            } else {
                Figures::Binary(select_figures(self.get_only_row(&rows)?.figures))
            };
            let diagnosis = self.diagnosis_indices[&id];
            (stated.to_comparison(self.priors[diagnosis].probability, frequency.as_deref()))
                .map_err(|error| {
                    self.build_error(rows[0], format!("{error}; {}", error.get_help()))
                })?;
            figures.push((diagnosis, stated));
        }
        Ok(PublishedAccuracy {
            results,
            frequency,
            figures,
        })
    }

    fn get_only_row(&self, rows: &[&'a Row]) -> Result<&'a Row, AccuracyImportError> {
        let Some(duplicate) = rows.get(1) else {
            return Ok(rows[0]);
        };
        let problem = format!(
            "line {} already has figures for {}; keep one, or name each level in a `result` column",
            rows[0].line,
            text::quote_text(&duplicate.diagnosis)
        );
        Err(self.build_error(duplicate, problem))
    }

    fn read_level_frequencies(
        &self,
        levels: &[Vec<&Row>],
    ) -> Result<Option<Vec<f64>>, AccuracyImportError> {
        if self.rows.iter().all(|row| row.frequency.is_none()) {
            return Ok(None);
        }
        let read_frequency = |rows: &Vec<&Row>| {
            (self.get_common_value(rows, "frequency", |row| row.frequency)?).ok_or_else(|| {
                self.build_error(
                    rows[0],
                    "the frequency is blank; give one for every level, or for none".to_owned(),
                )
            })
        };
        let frequencies: Vec<f64> = levels
            .iter()
            .map(read_frequency)
            .collect::<Result<_, _>>()?;
        Belief::from_stated(frequencies.clone()).map_err(|error| {
            self.build_error(self.rows[0], format!("in the levels' frequencies, {error}"))
        })?;
        Ok(Some(frequencies))
    }

    /// `rows` are those of one diagnosis.
    fn read_level_figures(
        &self,
        rows: &[&'a Row],
        results: &[String],
    ) -> Result<Figures, AccuracyImportError> {
        let levels = group_rows(rows.iter().copied(), get_result);
        let find_row = |result: &String| match levels.get(&fold_name(result)) {
            Some(rows) => self.get_only_row(rows),
            None => Err(self.build_error(
                rows[0],
                format!(
                    "{} has no row for the result {}; give one for every level",
                    text::quote_text(&rows[0].diagnosis),
                    text::quote_text(result)
                ),
            )),
        };
        let rows: Vec<&Row> = results.iter().map(find_row).collect::<Result<_, _>>()?;
        let rates = rows
            .iter()
            .map(|row| row.figures.sensitivity.zip(row.figures.specificity));
        if let Some((sensitivity, specificity)) = rates.collect() {
            return Ok(Figures::LevelRates {
                sensitivity,
                specificity,
            });
        }
        let get_ratio = |row: &&Row| {
            let problem = "this level has no likelihood ratio; give it under `LR` or `LR+`";
            // A negative result's ratio is often filed under LR-.
            (row.figures.lr_positive.or(row.figures.lr_negative))
                .ok_or_else(|| self.build_error(row, problem.to_owned()))
        };
        rows.iter()
            .map(get_ratio)
            .collect::<Result<_, _>>()
            .map(Figures::LevelRatios)
    }
}

fn get_result(row: &Row) -> &str {
    row.result.as_deref().unwrap_or_default()
}

/// `name` is that of the positive result.
fn name_binary_results(name: Option<&str>) -> Vec<String> {
    let name = name.unwrap_or("positive");
    let opposite = match &*fold_name(name) {
        "positive" => "negative".to_owned(),
        "present" => "absent".to_owned(),
        "yes" => "no".to_owned(),
        _ => format!("not {name}"),
    };
    vec![name.to_owned(), opposite]
}
