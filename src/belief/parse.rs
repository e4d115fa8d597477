//! Parses a belief from user input.

use std::borrow::Cow;

use super::distribution::{Belief, ProbabilityListError, SUM_TOLERANCE, is_near_one};
use crate::input::names;
use crate::input::names::LookupError;
use crate::text;

/// The maximum columns of input that an error message quotes.
const MAX_QUOTED_WIDTH: usize = 30;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ParseBeliefError {
    /// The full screen offers the normalised belief; a script fails.
    #[error(transparent)]
    List(#[from] ProbabilityListError),
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
}

/// Why the input is not one valid number for each diagnosis.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SyntaxError {
    #[error(
        "found {}, but there are {expected} diagnoses: give one for each, or name them, \
         as in `{example_id}=60`",
        text::format_count(*actual, "number")
    )]
    NumberCount {
        actual: usize,
        expected: usize,
        example_id: String,
    },
    #[error("a number is missing")]
    MissingNumber,
    #[error("`{}` is not a probability", text::truncate_to_width(.0, MAX_QUOTED_WIDTH))]
    InvalidNumber(String),
    #[error("`{0}` is named twice")]
    DuplicateDiagnosis(String),
    #[error("`=1` could mean 1% or certainty: type `=1%` or `=100%`")]
    AmbiguousOne,
    #[error(
        "`{}` needs a diagnosis and a number, as in `name=60`",
        text::truncate_to_width(.0, MAX_QUOTED_WIDTH)
    )]
    MissingAssignment(String),
    #[error("{0}")]
    UnknownDiagnosis(LookupError),
}

/// Parses a list (`60 30 10`), odds (`6:3:1`) or assignments (`simple=60`). Diagnoses that the
/// assignments omit divide the remainder in proportion to `before`.
pub fn parse(
    input: &str,
    ids: &[impl AsRef<str>],
    before: &Belief,
) -> Result<Belief, ParseBeliefError> {
    let input = to_half_width(input);
    let input = input.trim();
    let ids: Vec<Cow<str>> = ids.iter().map(|id| to_half_width(id.as_ref())).collect();
    let ids: Vec<&str> = ids.iter().map(AsRef::as_ref).collect();
    if input.contains('=') {
        return parse_assignments(input, &ids, before);
    }
    let is_odds = input.contains(':');
    let list = input.trim_matches(['(', ')', '[', ']']);
    let list = list.replace(" %", "%").replace("\u{a0}%", "%");
    let items = if is_odds {
        list.split(':').collect()
    } else {
        split_list(&list, ids.len())
    };
    let numbers = items.into_iter().map(Number::parse);
    let numbers: Vec<Number> = numbers.collect::<Result<_, _>>()?;
    if numbers.len() != ids.len() {
        let error = SyntaxError::NumberCount {
            actual: numbers.len(),
            expected: ids.len(),
            example_id: ids.first().copied().unwrap_or("name").to_owned(),
        };
        return Err(error.into());
    }
    if is_odds {
        let weights = numbers.iter().map(|number| number.to_probability(1.0));
        return Ok(Belief::from_weights(weights.collect())?);
    }
    resolve_complete_list(&numbers)
}

/// Chinese and Japanese keyboards type digits and punctuation in their full-width forms.
fn to_half_width(input: &str) -> Cow<'_, str> {
    let narrow = |c: char| match c {
        '。' => '.',
        '、' => ',',
        _ => text::to_half_width(c),
    };
    if input.is_ascii() {
        input.into()
    } else {
        input.chars().map(narrow).collect()
    }
}

/// Splits `list` into numbers. A comma is a decimal mark if semicolons and spaces alone give
/// `expected_count` items, or an item starts with `0,`; otherwise it is a separator.
fn split_list(list: &str, expected_count: usize) -> Vec<&str> {
    let split = |is_separator: &dyn Fn(char) -> bool| -> Vec<&str> {
        let items = list.split(is_separator).map(|item| item.trim_matches(','));
        items.filter(|item| !item.is_empty()).collect()
    };
    let space_separated = split(&|c| c == ';' || c.is_whitespace());
    let has_decimal_commas =
        space_separated.len() > 1 && space_separated.iter().any(|item| item.starts_with("0,"));
    if space_separated.len() == expected_count || has_decimal_commas {
        return space_separated;
    }
    split(&|c| c == ';' || c == ',' || c.is_whitespace())
}

#[derive(Clone, Copy)]
enum Number {
    /// A probability or a percentage, depending on the sum of the list.
    Bare(f64),
    Percent(f64),
    Fraction(f64),
}

impl Number {
    fn parse(item: &str) -> Result<Self, SyntaxError> {
        let item = item.trim();
        let parse_decimal = |digits: &str| digits.trim().replace(',', ".").parse::<f64>().ok();
        let number = match (item.strip_suffix('%'), item.split_once('/')) {
            (Some(digits), _) => parse_decimal(digits).map(Self::Percent),
            (_, Some((numerator, denominator))) => parse_decimal(numerator)
                .zip(parse_decimal(denominator))
                .map(|(numerator, denominator)| Self::Fraction(numerator / denominator)),
            _ => parse_decimal(item).map(Self::Bare),
        };
        match number {
            Some(number) if (0.0..f64::INFINITY).contains(&number.to_probability(1.0)) => {
                Ok(number)
            }
            _ if item.is_empty() => Err(SyntaxError::MissingNumber),
            _ => Err(SyntaxError::InvalidNumber(item.to_owned())),
        }
    }

    fn to_probability(self, scale: f64) -> f64 {
        match self {
            Self::Bare(value) => value / scale,
            Self::Percent(value) => value / 100.0,
            Self::Fraction(value) => value,
        }
    }

    fn is_bare(&self) -> bool {
        matches!(self, Self::Bare(_))
    }
}

/// Builds a belief from `numbers`, which has one entry for each diagnosis.
fn resolve_complete_list(numbers: &[Number]) -> Result<Belief, ParseBeliefError> {
    let probabilities =
        |scale| -> Vec<f64> { numbers.iter().map(|n| n.to_probability(scale)).collect() };
    if numbers.iter().all(Number::is_bare) {
        return Ok(Belief::from_stated(probabilities(1.0))?);
    }
    let sum_error = |probabilities: &[f64]| (probabilities.iter().sum::<f64>() - 1.0).abs();
    let (as_fractions, as_percentages) = (probabilities(1.0), probabilities(100.0));
    normalize_probabilities(if sum_error(&as_fractions) <= sum_error(&as_percentages) {
        as_fractions
    } else {
        as_percentages
    })
}

/// Builds a belief from `probabilities`, which must sum to 1 within `SUM_TOLERANCE`.
fn normalize_probabilities(probabilities: Vec<f64>) -> Result<Belief, ParseBeliefError> {
    let sum: f64 = probabilities.iter().sum();
    let normalized = Belief::from_weights(probabilities)?;
    if is_near_one(sum) {
        return Ok(normalized);
    }
    Err(ProbabilityListError::InvalidPercentSum { sum, normalized }.into())
}

fn parse_assignments(
    input: &str,
    ids: &[&str],
    before: &Belief,
) -> Result<Belief, ParseBeliefError> {
    let mut given: Vec<Option<Number>> = vec![None; ids.len()];
    let mut rest = input;
    while !rest.is_empty() {
        let (diagnosis, after_name) = take_name(rest, ids)?;
        let (digits, after_number) = take_number(after_name);
        if given[diagnosis].replace(Number::parse(digits)?).is_some() {
            return Err(SyntaxError::DuplicateDiagnosis(ids[diagnosis].to_owned()).into());
        }
        rest = after_number.trim_start_matches(|c: char| ",;".contains(c) || c.is_whitespace());
    }
    let numbers: Vec<Number> = given.iter().flatten().copied().collect();
    match numbers[..] {
        _ if numbers.len() == ids.len() => resolve_complete_list(&numbers),
        [Number::Bare(1.0)] => Err(SyntaxError::AmbiguousOne.into()),
        _ => resolve_partial_list(&given, before),
    }
}

fn resolve_partial_list(
    given: &[Option<Number>],
    before: &Belief,
) -> Result<Belief, ParseBeliefError> {
    let bare = given.iter().flatten().filter(|number| number.is_bare());
    let is_percent =
        bare.map(|number| number.to_probability(1.0)).sum::<f64>() > 1.0 + SUM_TOLERANCE;
    let scale = if is_percent { 100.0 } else { 1.0 };
    let stated: f64 = given
        .iter()
        .flatten()
        .map(|n| n.to_probability(scale))
        .sum();
    // If the assigned probabilities sum to 1 within rounding error, the remainder is exactly zero.
    let remaining = Some(1.0 - stated).filter(|&remainder| remainder > 1e-14);
    let omitted = || (0..given.len()).filter(|&i| given[i].is_none());
    let omitted_total: f64 = omitted().map(|i| before[i]).sum();
    let equal_fraction = 1.0 / omitted().count() as f64;
    let probability = |(number, before): (&Option<Number>, &f64)| match number {
        Some(number) => number.to_probability(scale),
        None if omitted_total > 0.0 => remaining.unwrap_or(0.0) * (before / omitted_total),
        None => remaining.unwrap_or(0.0) * equal_fraction,
    };
    normalize_probabilities(given.iter().zip(before.iter()).map(probability).collect())
}

/// Returns the diagnosis that `input` starts with, and the text after its `=`. An id may contain
/// `=`, so the longest match wins.
fn take_name<'a>(input: &'a str, ids: &[&str]) -> Result<(usize, &'a str), SyntaxError> {
    let max_sign_count = ids.iter().map(|id| id.matches('=').count()).max();
    let ends = input
        .match_indices('=')
        .take(1 + max_sign_count.unwrap_or(0));
    let candidates = ends.map(|(index, _)| {
        let found = names::find_name_index("diagnosis", &input[..index], ids.iter().copied());
        found.map(|diagnosis| (diagnosis, &input[index + 1..]))
    });
    match candidates.reduce(|shorter, longer| if longer.is_ok() { longer } else { shorter }) {
        Some(candidate) => candidate.map_err(SyntaxError::UnknownDiagnosis),
        None => Err(SyntaxError::MissingAssignment(input.to_owned())),
    }
}

/// Splits `input` after its leading number. A comma between digits is a decimal mark, unless it
/// precedes an id that starts with a digit.
fn take_number(input: &str) -> (&str, &str) {
    let input = input.trim_start();
    let separator_index = input.find(|c: char| c == ';' || c.is_whitespace());
    let mut end = separator_index.unwrap_or(input.len());
    if let Some(next_sign) = input[..end].find('=') {
        end = input[..next_sign].rfind(',').unwrap_or(end);
    } else if let Some(after_sign) = input[end..].trim_start().strip_prefix('%') {
        end = input.len() - after_sign.len();
    }
    let starts_name =
        |&(index, _): &(usize, &str)| !input[index + 1..].starts_with(|c: char| c.is_ascii_digit());
    let comma = input[..end].match_indices(',').find(starts_name);
    input.split_at(comma.map_or(end, |(index, _)| index))
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDS: [&str; 3] = ["simple", "hashimoto", "carcinoma"];

    fn parse_input(input: &str) -> Result<Belief, ParseBeliefError> {
        let before = Belief::from_stated(vec![0.2, 0.6, 0.2]).unwrap();
        parse(input, &IDS, &before)
    }

    #[test]
    fn parse_accepts_every_notation() {
        let expected = Belief::from_stated(vec![0.6, 0.3, 0.1]).unwrap();
        for input in [
            "0.6 0.3 0.1",
            "0.6,0.3,0.1",
            "60 30 10",
            "60,30, 10",
            "60%, 30%, 10%",
            "60 % 30 % 10 %",
            "60 30 10%",
            "0,6 0,3 0,1",
            "0,6, 0,3, 0,1",
            "0,6; 0,3; 0,1",
            "6/10 3/10 1/10",
            "6 : 3 : 1",
            "(0.6, 0.3, 0.1)",
            "simple=60, hashimoto=30, carcinoma=10",
            "simple=60,hashimoto=30",
            "Simple = 0,6 carcinoma = 10 %",
            "simple=0,6,hashimoto=0,3",
            "simple=60",
            "simple=3/5",
            "６０％，３０％，１０％",
            "0。6、0。3、0。1",
            "6：3：1",
            "simple＝60；hashimoto＝30",
        ] {
            let belief = parse_input(input).unwrap_or_else(|error| panic!("{input}: {error}"));
            assert!(
                belief.compute_distance(&expected) < 1e-12,
                "{input}: {belief:?}"
            );
        }
    }

    #[test]
    fn parse_error_names_cause() {
        for (input, expected_message) in [
            ("60 30 20", "sum to 110"),
            ("0.6% 0.3% 0.1%", "sum to 1%"),
            ("60 40", "found 2 numbers"),
            ("0,6 0,4", "found 2 numbers"),
            ("60 -30 70", "`-30` is not"),
            ("nan 1 0", "`nan` is not"),
            ("1/0 0 0", "`1/0` is not"),
            ("0:0:0", "all zero"),
            ("simple=1", "could mean 1%"),
            ("simple=70, hashimoto=50", "sum to 120%"),
            ("simple=60, simple=10", "twice"),
            ("simpel=60", "did you mean `simple`"),
            ("simple=", "missing"),
        ] {
            let error = parse_input(input).unwrap_err().to_string();
            assert!(error.contains(expected_message), "{input}: {error}");
        }
    }

    #[test]
    fn parse_accepts_ids_with_punctuation() {
        let ids = ["T>=2, left", "3 vessel", "rest"];
        let belief = parse("t>=2, left=50, 3 vessel=30", &ids, &Belief::uniform(3)).unwrap();
        assert!((belief[0] - 0.5).abs() + (belief[2] - 0.2).abs() < 1e-12);
        let belief = parse("炎（慢）＝75", &["肿", "炎（慢）"], &Belief::uniform(2));
        assert_eq!(belief.unwrap()[..], [0.25, 0.75]);
    }

    #[test]
    fn parse_splits_remainder_equally_among_zero_probabilities() {
        let certain = Belief::from_stated(vec![1.0, 0.0, 0.0]).unwrap();
        let belief = parse("simple=50", &IDS, &certain).unwrap();
        assert_eq!(belief[..], [0.5, 0.25, 0.25]);
    }
}
