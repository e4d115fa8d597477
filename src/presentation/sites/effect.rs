//! A coefficient as a sentence.

use std::collections::BTreeSet;

use crate::sites::{Analysis, CovariateValues, Edge, ParameterRole, Product};
use crate::text::{self, format_amount, format_measure};

/// Describes the representative coefficient of `edge`.
pub(super) fn describe_effect(analysis: &Analysis, edge: &Edge) -> String {
    let parameter = &analysis.get_best_fit().parameters[edge.representative_parameter];
    let ParameterRole::Coefficient { levels, column } = &parameter.role else {
        return parameter.name.clone();
    };
    let contrast = |&(response, level): &(usize, usize)| {
        let levels = &analysis.data.responses[response].levels;
        format!("{} against {}", levels[level], levels[0])
    };
    let contrasts: Vec<String> = levels.iter().map(contrast).collect();
    let target = match &contrasts[..] {
        [only] => format!("the odds of {only}"),
        several => format!(
            "the odds ratio between {}",
            text::format_list(several, "and")
        ),
    };
    let product = &analysis.data.design.columns[*column];
    let (claim, units) = match describe_change(analysis, product) {
        Some((change, units)) => {
            // A directed edge has already named its covariate; an undirected one has not.
            let topic = match product[..] {
                [(index, _)] if !edge.directed => {
                    format!("in {}, ", analysis.data.design.covariates[index].source)
                }
                _ => String::new(),
            };
            (format!("{topic}{change} multiplies {target} by"), units)
        }
        None => (format!("{target} is"), 1.0),
    };
    let estimate = parameter.estimate;
    let [mean, low, high] =
        [estimate.mean, estimate.hpd95[0], estimate.hpd95[1]].map(|item| format_odds(item * units));
    let conditions = describe_conditions(analysis, levels, product);
    format!("{claim} {mean} (95% interval {low} to {high}){conditions}")
}

/// Describes an interpretable change in a design column, and returns its size in the column's
/// units.
fn describe_change(analysis: &Analysis, product: &Product) -> Option<(String, f64)> {
    let design = &analysis.data.design;
    let &(index, choice) = product.first()?;
    let covariate = &design.covariates[index];
    let change = match &covariate.values {
        CovariateValues::Categorical { factor, .. } if product.len() == 1 => {
            format!("{} in place of {}", factor.levels[choice], factor.levels[0])
        }
        CovariateValues::Continuous { standard, mean, sd } if product.len() == 1 && choice == 1 => {
            let low = standard.iter().copied().fold(f64::INFINITY, f64::min);
            let high = standard.iter().copied().fold(low, f64::max);
            if covariate.name != covariate.source {
                format!("a {}-fold rise (one sd)", format_odds(*sd))
            } else if standard.iter().all(|&item| item == low || item == high) {
                // Undoing the centring would turn a zero into a rounding error.
                let [from, to] =
                    [low, high].map(|item| format_amount(((mean + sd * item) * 1e9).round() / 1e9));
                return Some((format!("{to} in place of {from}"), high - low));
            } else {
                format!("a rise of {} (one sd)", format_amount(*sd))
            }
        }
        _ => format!("each unit of {}", design.format_product(product)),
    };
    Some((change, 1.0))
}

/// A coefficient nested in higher-order terms gives the effect only where those are zero.
fn describe_conditions(analysis: &Analysis, levels: &Product, product: &Product) -> String {
    let design = &analysis.data.design;
    let contains = |outer: &Product, inner: &Product| {
        let has = |(index, _): &(usize, usize)| outer.iter().any(|(other, _)| other == index);
        inner.iter().all(has)
    };
    let (mut responses, mut covariates) = (BTreeSet::new(), BTreeSet::new());
    for parameter in &analysis.get_best_fit().parameters {
        let ParameterRole::Coefficient {
            levels: outer,
            column,
        } = &parameter.role
        else {
            continue;
        };
        let column = &design.columns[*column];
        if contains(outer, levels) && contains(column, product) {
            let is_extra = |(index, _): &&(usize, usize)| levels.iter().all(|own| own.0 != *index);
            responses.extend(outer.iter().filter(is_extra).map(|part| part.0));
            let is_extra = |&&(index, power): &&(usize, usize)| {
                let is_factor = design.covariates[index].as_factor().is_some();
                !(product.iter()).any(|own| own.0 == index && (is_factor || own.1 >= power))
            };
            covariates.extend(column.iter().filter(is_extra).map(|part| part.0));
        }
    }
    let covariates = covariates.iter().map(|&index| &design.covariates[index]);
    let factors = responses
        .into_iter()
        .map(|index| &analysis.data.responses[index]);
    let mut clauses: Vec<String> = factors
        .chain(covariates.clone().filter_map(|item| item.as_factor()))
        .map(|factor| format!("{} is {}", factor.name, factor.levels[0]))
        .collect();
    let continuous = covariates.filter(|item| item.as_factor().is_none());
    clauses.extend(match &continuous.collect::<Vec<_>>()[..] {
        [] => None,
        [only] => Some(format!("{} is near its mean", only.name)),
        several => {
            let names: Vec<&str> = several.iter().map(|item| &item.name[..]).collect();
            Some(format!(
                "{} are near their means",
                text::format_list(&names, "and")
            ))
        }
    });
    if clauses.is_empty() {
        String::new()
    } else {
        format!(", where {}", text::format_list(&clauses, "and"))
    }
}

fn format_odds(log_odds: f64) -> String {
    match log_odds.exp() {
        odds @ 0.1..10.0 => format_measure(odds, 2),
        odds => format_amount(format!("{odds:.1e}").parse().unwrap_or(odds)),
    }
}
