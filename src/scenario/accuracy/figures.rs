//! The forms in which accuracy is published, and the likelihoods that each implies.

use crate::belief::Belief;
use crate::math;
use crate::text::{format_amount, format_list};

/// A ratio of 1 beside an informative one is a rounded figure, and is moved by this much.
const UNIT_RATIO_OFFSET: f64 = 0.01;
const RATE_TOLERANCE: f64 = 1e-9;
const BISECTION_STEPS: usize = 200;

/// The accuracy of one test for one diagnosis.
#[derive(Clone, Debug, PartialEq)]
pub enum Figures {
    Binary(BinaryFigures),
    /// The likelihood ratio of each result.
    LevelRatios(Vec<f64>),
    /// The accuracy of each result against all the other results.
    LevelRates {
        sensitivity: Vec<f64>,
        specificity: Vec<f64>,
    },
}

/// Any two of these define a test, as does one with the frequency of a positive result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BinaryFigures {
    pub sensitivity: Option<f64>,
    pub specificity: Option<f64>,
    pub lr_positive: Option<f64>,
    pub lr_negative: Option<f64>,
}

/// One diagnosis against all the others. Each list is by result.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// As stated, so they may differ from `with_target / without_target`.
    pub ratios: Vec<f64>,
    pub with_target: Vec<f64>,
    pub without_target: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AccuracyError {
    #[error("no accuracy is given")]
    Empty,
    #[error("{figure} alone does not define a test")]
    Incomplete {
        figure: &'static str,
        counterpart: &'static str,
    },
    #[error(
        "inconsistent likelihood ratios: {} must lie on opposite sides of 1",
        format_ratios(ratios)
    )]
    SameSide { ratios: Vec<f64> },
    #[error(
        "these figures imply a rate of {}, which is not a probability",
        format_amount((rate * 1e3).round() / 1e3)
    )]
    ImpossibleRate { rate: f64 },
    #[error("these two figures do not fix the rate of positive results")]
    Underdetermined,
    #[error("the levels' {figure} sum to {}, not 1", format_amount((sum * 1e3).round() / 1e3))]
    LevelSum { figure: &'static str, sum: f64 },
}

fn format_ratios(ratios: &[f64]) -> String {
    format_list(
        &Vec::from_iter(ratios.iter().copied().map(format_amount)),
        "and",
    )
}

impl AccuracyError {
    /// Returns the correction to suggest.
    pub(crate) fn get_help(&self) -> String {
        match self {
            Self::Empty | Self::Underdetermined => {
                "give sensitivity and specificity, or LR+ and LR-".to_owned()
            }
            Self::Incomplete { counterpart, .. } => format!(
                "add {counterpart}, or else `frequency`: the fraction of all patients with a positive result"
            ),
            Self::SameSide { .. } => "one must be above 1 and another below it".to_owned(),
            Self::ImpossibleRate { .. } => "look for a mistyped figure".to_owned(),
            Self::LevelSum { .. } => "give every level of the test once".to_owned(),
        }
    }
}

impl Figures {
    /// `prior` is the target's. `frequency` is each result's fraction of all patients, and is used
    /// only where the figures leave the likelihoods open.
    pub(crate) fn to_comparison(
        &self,
        prior: f64,
        frequency: Option<&[f64]>,
    ) -> Result<Comparison, AccuracyError> {
        match self {
            Self::Binary(figures) => figures.to_comparison(prior, frequency.map(|row| row[0])),
            Self::LevelRatios(ratios) => compare_levels(ratios, prior, frequency),
            Self::LevelRates {
                sensitivity,
                specificity,
            } => {
                let false_positive_rates = specificity.iter().map(|rate| 1.0 - rate).collect();
                Ok(Comparison::from_rows(
                    to_distribution("sensitivities", sensitivity.clone())?,
                    to_distribution("false-positive rates", false_positive_rates)?,
                ))
            }
        }
    }
}

fn to_distribution(figure: &'static str, rates: Vec<f64>) -> Result<Vec<f64>, AccuracyError> {
    let sum = rates.iter().sum();
    let distribution = Belief::from_stated(rates).map(|belief| belief.to_vec());
    distribution.map_err(|_| AccuracyError::LevelSum { figure, sum })
}

/// A result that neither side can give has a ratio of 1.
pub(super) fn divide_rates(with_target: f64, without_target: f64) -> f64 {
    if with_target == without_target {
        1.0
    } else {
        with_target / without_target
    }
}

impl Comparison {
    fn from_rows(with_target: Vec<f64>, without_target: Vec<f64>) -> Self {
        let pairs = with_target.iter().zip(&without_target);
        Self {
            ratios: pairs
                .map(|(&with, &without)| divide_rates(with, without))
                .collect(),
            with_target,
            without_target,
        }
    }
}

impl BinaryFigures {
    /// Returns each figure that is given, with its key in a scenario.
    pub(crate) fn list_entries(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let entries = [
            ("sensitivity", self.sensitivity),
            ("specificity", self.specificity),
            ("lr_positive", self.lr_positive),
            ("lr_negative", self.lr_negative),
        ];
        entries
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
    }

    fn to_comparison(
        self,
        prior: f64,
        frequency: Option<f64>,
    ) -> Result<Comparison, AccuracyError> {
        let rates = self.solve_rates(prior, frequency)?;
        let is_probability = |rate: f64| (-RATE_TOLERANCE..=1.0 + RATE_TOLERANCE).contains(&rate);
        if let Some(rate) = rates.into_iter().find(|&rate| !is_probability(rate)) {
            return Err(AccuracyError::ImpossibleRate { rate });
        }
        let [with_target, without_target] = rates
            .map(|rate| rate.clamp(0.0, 1.0))
            .map(|rate| vec![rate, 1.0 - rate]);
        let mut comparison = Comparison::from_rows(with_target, without_target);
        for (ratio, stated) in
            (comparison.ratios.iter_mut()).zip([self.lr_positive, self.lr_negative])
        {
            *ratio = stated.unwrap_or(*ratio);
        }
        Ok(comparison)
    }

    /// Returns the true-positive and false-positive rates.
    fn solve_rates(self, prior: f64, frequency: Option<f64>) -> Result<[f64; 2], AccuracyError> {
        match (
            self.sensitivity,
            self.specificity,
            self.lr_positive,
            self.lr_negative,
        ) {
            (Some(sensitivity), Some(specificity), ..) => Ok([sensitivity, 1.0 - specificity]),
            (None, None, None, None) => Err(AccuracyError::Empty),
            (None, None, Some(1.0) | None, Some(1.0) | None) => Ok([frequency.unwrap_or(0.5); 2]),
            (.., Some(positive), Some(negative)) => solve_ratio_pair(positive, negative),
            _ => self.solve_linear_system(prior, frequency),
        }
    }

    /// Each figure is a linear equation `a × true-positive rate + b × false-positive rate = c`.
    fn solve_linear_system(
        self,
        prior: f64,
        frequency: Option<f64>,
    ) -> Result<[f64; 2], AccuracyError> {
        let equations = [
            self.sensitivity.map(|rate| [1.0, 0.0, rate]),
            self.specificity.map(|rate| [0.0, 1.0, 1.0 - rate]),
            self.lr_positive.map(|ratio| match ratio {
                f64::INFINITY => [0.0, 1.0, 0.0],
                _ => [1.0, -ratio, 0.0],
            }),
            self.lr_negative.map(|ratio| match ratio {
                f64::INFINITY => [0.0, 1.0, 1.0],
                _ => [1.0, -ratio, 1.0 - ratio],
            }),
            frequency.map(|rate| [prior, 1.0 - prior, rate]),
        ];
        let mut equations = equations.into_iter().flatten();
        let (Some([a, b, c]), Some([d, e, f])) = (equations.next(), equations.next()) else {
            let (figure, counterpart) = match self {
                Self {
                    sensitivity: Some(_),
                    ..
                } => ("a sensitivity", "the specificity, LR+ or LR-"),
                Self {
                    specificity: Some(_),
                    ..
                } => ("a specificity", "the sensitivity, LR+ or LR-"),
                Self {
                    lr_positive: Some(_),
                    ..
                } => ("LR+", "LR-, the sensitivity or the specificity"),
                _ => ("LR-", "LR+, the sensitivity or the specificity"),
            };
            return Err(AccuracyError::Incomplete {
                figure,
                counterpart,
            });
        };
        let determinant = a * e - b * d;
        if determinant == 0.0 {
            return Err(AccuracyError::Underdetermined);
        }
        Ok([(c * e - b * f) / determinant, (a * f - c * d) / determinant])
    }
}

/// Returns the true-positive and false-positive rates.
fn solve_ratio_pair(positive: f64, negative: f64) -> Result<[f64; 2], AccuracyError> {
    let oppose = |other: f64| 1.0 - UNIT_RATIO_OFFSET.copysign(other - 1.0);
    match (positive, negative) {
        (1.0, 1.0) => Ok([0.5; 2]),
        (1.0, _) => solve_ratio_pair(oppose(negative), negative),
        (_, 1.0) => solve_ratio_pair(positive, oppose(positive)),
        (f64::INFINITY, ..1.0) => Ok([1.0 - negative, 0.0]),
        (..1.0, f64::INFINITY) => Ok([positive, 1.0]),
        _ if (positive - 1.0) * (negative - 1.0) < 0.0 => {
            let false_positive_rate = (1.0 - negative) / (positive - negative);
            Ok([
                (positive * false_positive_rate).min(1.0),
                false_positive_rate,
            ])
        }
        _ => Err(AccuracyError::SameSide {
            ratios: vec![positive, negative],
        }),
    }
}

/// Ratios hold only if their mean without the target is 1. Starts from the distribution
/// implied by `frequency`, or by equal frequencies, and tilts it exponentially until that is so.
fn compare_levels(
    ratios: &[f64],
    prior: f64,
    frequency: Option<&[f64]>,
) -> Result<Comparison, AccuracyError> {
    if let [positive, negative] = *ratios {
        let figures = BinaryFigures {
            lr_positive: Some(positive),
            lr_negative: Some(negative),
            ..BinaryFigures::default()
        };
        return figures.to_comparison(prior, frequency.map(|row| row[0]));
    }
    if ratios.iter().any(|&ratio| ratio > 1.0) != ratios.iter().any(|&ratio| ratio < 1.0) {
        return Err(AccuracyError::SameSide {
            ratios: ratios.to_vec(),
        });
    }
    let log_weights = Vec::from_iter(ratios.iter().enumerate().map(|(level, ratio)| {
        let weight = frequency.map_or(1.0, |row| row[level].max(RATE_TOLERANCE));
        (weight / (prior * ratio + 1.0 - prior).max(RATE_TOLERANCE)).ln()
    }));
    // The tilt is linear in a bounded function of the ratio, so that a large ratio keeps a
    // plausible frequency.
    let tilt = |strength: f64| {
        let terms = log_weights.iter().zip(ratios);
        let terms = terms.map(|(weight, ratio)| weight + strength * (ratio - 1.0) / (ratio + 1.0));
        let total = math::log_sum_exp(terms.clone());
        Vec::from_iter(terms.map(|term| (term - total).exp()))
    };
    let multiply =
        |row: &[f64]| Vec::from_iter(row.iter().zip(ratios).map(|(rate, ratio)| rate * ratio));
    let (mut low, mut high) = (-1e6, 1e6);
    for _ in 0..BISECTION_STEPS {
        let middle = f64::midpoint(low, high);
        if multiply(&tilt(middle)).iter().sum::<f64>() > 1.0 {
            high = middle;
        } else {
            low = middle;
        }
    }
    let without_target = tilt(low);
    let mut with_target = multiply(&without_target);
    math::normalize_weights(&mut with_target);
    Ok(Comparison {
        ratios: ratios.to_vec(),
        with_target,
        without_target,
    })
}
