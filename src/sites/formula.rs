//! The terms that follow `--covariate`: columns, their logs and powers, and products of those.

use super::error::FormulaError;
use crate::input::names;

const MAX_POWER: u32 = 6;
/// `a*b*c*...` doubles its terms with each name.
const MAX_CROSSED: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    /// Continuous if the column holds numbers, and otherwise categorical.
    Identity,
    Log,
    Categorical,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub column: String,
    pub transform: Transform,
}

/// A product of variables, each to a power.
pub type Term = Vec<(Variable, u32)>;

/// Expands `formula` into terms. The name of a column in `header` is matched literally, even if it
/// contains operators.
pub(crate) fn parse_terms(formula: &str, header: &[String]) -> Result<Vec<Term>, FormulaError> {
    let is_column = |name: &str| {
        header
            .iter()
            .any(|column| names::fold_name(column) == names::fold_name(name))
    };
    let is_named = |text: &str| is_column(text) || is_column(&parse_variable(text).column);
    let split = |text: &str, separator: char| -> Vec<String> {
        if is_named(text) {
            vec![text.to_owned()]
        } else {
            text.split(separator).map(str::to_owned).collect()
        }
    };
    let power = |text: String| {
        let (base, power) = match text.rsplit_once('^') {
            Some((base, power)) if !is_named(&text) => (base, power.trim().parse().unwrap_or(0)),
            _ => (&text[..], 1),
        };
        if !(1..=MAX_POWER).contains(&power) {
            return Err(FormulaError::InvalidPower {
                formula: formula.to_owned(),
                max: MAX_POWER,
            });
        }
        let variable = if is_column(base) {
            parse_column(base)
        } else {
            parse_variable(base)
        };
        Ok((variable, power))
    };
    let crossed = split(formula, '*');
    if crossed.len() > MAX_CROSSED {
        return Err(FormulaError::TooManyCrossed {
            formula: formula.to_owned(),
            max: MAX_CROSSED,
        });
    }
    let mut terms: Vec<Term> = Vec::new();
    for part in crossed {
        let term: Term = split(&part, ':')
            .into_iter()
            .map(power)
            .collect::<Result<_, _>>()?;
        let products: Vec<Term> = terms
            .iter()
            .map(|earlier| [&earlier[..], &term].concat())
            .collect();
        terms.push(term);
        terms.extend(products);
    }
    Ok(terms)
}

fn parse_column(column: &str) -> Variable {
    let column = column.trim().to_owned();
    Variable {
        column,
        transform: Transform::Identity,
    }
}

fn parse_variable(text: &str) -> Variable {
    let call = text
        .trim()
        .strip_suffix(')')
        .and_then(|text| text.split_once('('));
    let (transform, column) =
        match call.map(|(function, column)| (names::fold_name(function), column)) {
            Some((function, column)) if function == "log" || function == "ln" => {
                (Transform::Log, column)
            }
            Some((function, column)) if function == "factor" => (Transform::Categorical, column),
            _ => (Transform::Identity, text),
        };
    Variable {
        transform,
        ..parse_column(column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_terms(formula: &str) -> Vec<String> {
        let header = ["area (m^2)", "a", "b", "log(a)"].map(String::from);
        let part = |(variable, power): &(Variable, u32)| {
            format!("{:?} {} {power}", variable.transform, variable.column)
        };
        let terms = parse_terms(formula, &header).unwrap();
        terms
            .iter()
            .map(|term| term.iter().map(part).collect::<Vec<_>>().join(", "))
            .collect()
    }

    #[test]
    fn parse_terms_adds_main_effects_only_for_star() {
        assert_eq!(format_terms("a : Log(b)^2"), ["Identity a 1, Log b 2"]);
        assert_eq!(
            format_terms("a*factor(b)"),
            [
                "Identity a 1",
                "Categorical b 1",
                "Identity a 1, Categorical b 1"
            ]
        );
    }

    #[test]
    fn parse_terms_takes_column_name_literally() {
        assert_eq!(format_terms("area (m^2)"), ["Identity area (m^2) 1"]);
        assert_eq!(format_terms("log(area (m^2))"), ["Log area (m^2) 1"]);
        assert_eq!(format_terms("log(a)"), ["Identity log(a) 1"]);
        assert!(matches!(
            parse_terms("a^0.5", &[]),
            Err(FormulaError::InvalidPower { .. })
        ));
    }
}
