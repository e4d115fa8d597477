//! A diagnostic test, and the parsing and formatting of its results.

use crate::input::names;
use crate::input::names::LookupError;
use crate::model::{Density, MAX_MEASUREMENT, Outcome};
use crate::text;

#[derive(Clone, Debug)]
pub struct Test {
    pub id: String,
    pub name: String,
    pub category: Option<String>,
    pub description: Option<String>,
    pub note: Option<String>,
    /// Where its figures come from.
    pub source: Option<String>,
    /// Excludes any shared cost.
    pub cost: f64,
    pub shared_cost: Option<usize>,
    /// On the scale of the actions' losses. Excludes any shared harm.
    pub harm: f64,
    /// The result is known on arrival, so the test is never ordered.
    pub is_presenting: bool,
    pub kind: TestKind,
    /// For results that are numeric intervals: the lower bound of each interval after the first.
    pub cuts: Vec<f64>,
    /// The range to which sampled measurements are clamped.
    pub(super) drawn_between: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TestKind {
    Discrete {
        results: Vec<String>,
    },
    Measured {
        unit: Option<String>,
        decimals: usize,
    },
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("for the test `{test_id}`, {cause}")]
pub struct ParseResultError {
    test_id: String,
    cause: ResultSyntaxError,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum ResultSyntaxError {
    #[error(transparent)]
    UnknownLevel(LookupError),
    #[error("`{input}` is not a number")]
    NotNumeric { input: String },
    #[error("`{input}` could be {decimal} or {thousands}; write it with no comma")]
    AmbiguousComma {
        input: String,
        decimal: f64,
        thousands: String,
    },
    #[error("`{input}` is past the limit of {MAX_MEASUREMENT:e}")]
    TooLarge { input: String },
}

impl Test {
    pub fn parse_result(&self, input: &str) -> Result<Outcome, ParseResultError> {
        let outcome = match &self.kind {
            TestKind::Discrete { results } => self
                .parse_level(input, results)
                .map_err(ResultSyntaxError::UnknownLevel)
                .map(Outcome::Level),
            TestKind::Measured { unit, .. } => {
                parse_measurement(input, unit.as_deref()).map(Outcome::Value)
            }
        };
        outcome.map_err(|cause| ParseResultError {
            test_id: self.id.clone(),
            cause,
        })
    }

    fn parse_level(&self, input: &str, results: &[String]) -> Result<usize, LookupError> {
        let named = names::find_name_index("result", input, results.iter().map(String::as_str));
        named.or_else(|error| match parse_measurement(input, None) {
            Ok(value) if !self.cuts.is_empty() => {
                Ok(self.cuts.partition_point(|&cut| cut <= value))
            }
            _ => Err(error),
        })
    }

    /// Returns the low, typical and high values that span the central 80% of `density`, as
    /// reportable results.
    pub(crate) fn compute_typical_values(&self, density: &Density) -> [f64; 3] {
        let (low, high) = self.drawn_between.unwrap_or((f64::MIN, f64::MAX));
        [0.1, 0.5, 0.9].map(|probability| {
            let value = density.compute_quantile(probability).clamp(low, high);
            match self.kind {
                TestKind::Measured { decimals, .. } => {
                    format!("{value:.decimals$}").parse().unwrap_or(value) + 0.0
                }
                TestKind::Discrete { .. } => value,
            }
        })
    }

    /// Formats `outcome` as "firm" or "55 years". A measurement is displayed exactly as it is
    /// scored.
    pub fn format_result(&self, outcome: Outcome) -> String {
        match (&self.kind, outcome) {
            (TestKind::Discrete { results }, Outcome::Level(level)) if level < results.len() => {
                text::sanitize_line(&results[level]).into_owned()
            }
            (TestKind::Measured { unit, decimals }, Outcome::Value(value)) => {
                let mut formatted = format!("{value:.decimals$}");
                if formatted.parse() != Ok(value) || value.abs() >= 1e15 {
                    formatted = format!("{value:?}");
                }
                match unit.as_deref() {
                    None => formatted,
                    Some("%") => formatted + "%",
                    Some(unit) => format!("{formatted} {unit}"),
                }
            }
            _ => "?".to_owned(),
        }
    }
}

/// Parses a number with a decimal point or comma, and an optional `unit`.
fn parse_measurement(input: &str, unit: Option<&str>) -> Result<f64, ResultSyntaxError> {
    let folded = names::fold_name(input);
    let parse_decimal = |digits: &str| digits.trim().replace(',', ".").parse::<f64>().ok();
    let without_unit = unit.and_then(|unit| folded.strip_suffix(&names::fold_name(unit)));
    let digits = without_unit
        .filter(|_| parse_decimal(&folded).is_none())
        .unwrap_or(&folded)
        .trim();
    let input = || text::truncate_to_width(input.trim(), 40).into_owned();
    let value = parse_decimal(digits).filter(|value| !value.is_nan());
    let value = value.ok_or_else(|| ResultSyntaxError::NotNumeric { input: input() })?;
    let could_be_thousands = digits
        .split_once(',')
        .is_some_and(|(_, rest)| rest.len() == 3);
    if could_be_thousands && (1.0..1000.0).contains(&value.abs()) {
        return Err(ResultSyntaxError::AmbiguousComma {
            input: input(),
            decimal: value,
            thousands: digits.replace(',', ""),
        });
    }
    if value.abs() > MAX_MEASUREMENT {
        return Err(ResultSyntaxError::TooLarge { input: input() });
    }
    Ok(value + 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typical_values_are_rounded_and_clamped() {
        let text = "[[diagnosis]]\nid = 'a'\n[[diagnosis]]\nid = 'b'\n\
            [[test]]\nid = 't'\ndecimals = 1\ndrawn_between = [0, 100]\n\
            normal.a = { mean = 5, sd = 10 }\nnormal.b = { mean = 50, sd = 10 }";
        let scenario = crate::scenario::Scenario::compile("s", text).unwrap();
        let evidence = scenario.model.create_evidence(scenario.get_prior(None));
        let crate::model::Predictive::Measured(densities) =
            scenario.model.compute_predictive(&evidence, 0)
        else {
            panic!("not a measurement");
        };
        // The normal's 90th centile is 1.2816 sds above its mean.
        assert_eq!(
            scenario.tests[0].compute_typical_values(&densities[0]),
            [0.0, 5.0, 17.8]
        );
    }

    #[test]
    fn parse_measurement_accepts_decimal_commas_and_units() {
        for input in ["5.5", " 5,5 ", "5.5 mmol/l", "55e-1mmol/L"] {
            assert_eq!(parse_measurement(input, Some("mmol/L")), Ok(5.5), "{input}");
        }
        assert_eq!(parse_measurement("0,125", None), Ok(0.125));
        assert!(
            parse_measurement("1,250", None)
                .unwrap_err()
                .to_string()
                .contains("1.25 or 1250")
        );
        for input in ["nan", "inf", "1e300", "", "5 kg"] {
            assert!(parse_measurement(input, Some("mmol/L")).is_err(), "{input}");
        }
    }
}
