//! The diagnoses and their priors, from `--prior` and the table.

use indexmap::IndexMap;

use super::error::AccuracyImportError;
use super::rows::Row;
use crate::input::names::{self, fold_name};
use crate::text;

/// The id of the diagnosis that takes the probability that the priors leave over.
const REMAINDER_ID: &str = "other";
/// Rounded priors may sum to this much, as in a scenario.
const MAX_PRIOR_SUM: f64 = 1.035;
const MAX_LISTED_DIAGNOSES: usize = 8;

pub struct Prior {
    pub id: String,
    pub probability: f64,
}

/// Parses `ID=P` arguments. Numbers with no % sign are percentages if any of them is above 1.
pub(crate) fn parse_priors(arguments: &[String]) -> Result<Vec<Prior>, AccuracyImportError> {
    let mut parsed = IndexMap::new();
    for argument in arguments
        .iter()
        .filter(|argument| !argument.trim().is_empty())
    {
        let parse = || {
            let (id, value) = argument.rsplit_once('=')?;
            let number: f64 = value.trim().trim_end_matches('%').trim_end().parse().ok()?;
            (number > 0.0 && !id.trim().is_empty()).then_some((
                id.trim(),
                number,
                value.contains('%'),
            ))
        };
        let entry = parse().ok_or_else(|| AccuracyImportError::InvalidPrior {
            argument: argument.clone(),
        })?;
        if parsed.insert(fold_name(entry.0), entry).is_some() {
            return Err(AccuracyImportError::DuplicatePrior {
                id: entry.0.to_owned(),
            });
        }
    }
    let are_percentages = parsed
        .values()
        .any(|&(_, number, has_sign)| !has_sign && number > 1.0);
    let to_prior = |(id, number, has_sign): (&str, f64, bool)| Prior {
        id: id.to_owned(),
        probability: round_probability(if has_sign || are_percentages {
            number / 100.0
        } else {
            number
        }),
    };
    Ok(parsed.into_values().map(to_prior).collect())
}

/// Removes the floating-point error of a sum or quotient of decimals.
fn round_probability(probability: f64) -> f64 {
    (probability * 1e12).round() / 1e12
}

/// Checks that every diagnosis of `rows` has a prior, and adds the remainder.
pub(crate) fn complete_priors(
    mut priors: Vec<Prior>,
    rows: &[Row],
    warnings: &mut Vec<String>,
) -> Result<Vec<Prior>, AccuracyImportError> {
    let mut unmatched = IndexMap::new();
    for row in rows {
        unmatched
            .entry(fold_name(&row.diagnosis))
            .or_insert(&*row.diagnosis);
    }
    let mut extra_ids = Vec::new();
    for prior in &mut priors {
        match unmatched.shift_remove(&fold_name(&prior.id)) {
            Some(id) => id.clone_into(&mut prior.id),
            None if fold_name(&prior.id) == REMAINDER_ID => {}
            None => extra_ids.push(prior.id.clone()),
        }
    }
    let has_remainder_rows = unmatched.shift_remove(REMAINDER_ID).is_some();
    let sum: f64 = priors.iter().map(|prior| prior.probability).sum();
    let remainder = round_probability(1.0 - sum);
    if has_remainder_rows && remainder <= 0.0 {
        unmatched.insert(REMAINDER_ID.to_owned(), REMAINDER_ID);
    }
    if !unmatched.is_empty() {
        return Err(build_missing_prior_error(
            &Vec::from_iter(unmatched.into_values()),
            extra_ids,
        ));
    }
    if sum > MAX_PRIOR_SUM {
        return Err(AccuracyImportError::ExcessivePriors { sum });
    }
    let describe = |id: &String| {
        format!(
            "The table has no row for {}, so no finding tells it from the other such diagnoses.",
            text::quote_text(id)
        )
    };
    warnings.extend(extra_ids.iter().map(describe));
    if remainder > 0.0 {
        match priors
            .iter_mut()
            .find(|prior| fold_name(&prior.id) == REMAINDER_ID)
        {
            Some(prior) => prior.probability = round_probability(prior.probability + remainder),
            None => priors.push(Prior {
                id: REMAINDER_ID.to_owned(),
                probability: remainder,
            }),
        }
    }
    Ok(priors)
}

fn build_missing_prior_error(missing_ids: &[&str], extra_ids: Vec<String>) -> AccuracyImportError {
    for typed in extra_ids {
        if let Some(nearest) = names::find_nearest(&typed, missing_ids.iter().copied()) {
            return AccuracyImportError::MisspeltPrior {
                typed,
                nearest: nearest.to_owned(),
            };
        }
    }
    let quoted = Vec::from_iter(missing_ids.iter().map(|id| text::quote_text(id)));
    let pairs = missing_ids
        .iter()
        .take(MAX_LISTED_DIAGNOSES)
        .map(|id| format!("{id}=P"));
    AccuracyImportError::MissingPriors {
        missing: text::format_truncated_list(&quoted, MAX_LISTED_DIAGNOSES),
        example: text::quote_shell_argument(&Vec::from_iter(pairs).join(",")).into_owned(),
    }
}
