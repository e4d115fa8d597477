//! How a test behaves under one diagnosis, in words.

use crate::model::{Outcome, Predictive};
use crate::session::View;
use crate::text::{format_amount, format_percent};

/// "positive 90%, negative 10%", or "typically 52 years, and 80% from 39 to 65".
pub(crate) fn describe_likelihoods(
    view: &View,
    test: usize,
    likelihoods: &Predictive,
    diagnosis: usize,
) -> String {
    match likelihoods {
        Predictive::Levels(probabilities) => {
            let result = |(level, &probability): (usize, &f64)| {
                format!(
                    "{} {}",
                    view.format_result(test, Outcome::Level(level)),
                    format_percent(probability)
                )
            };
            let results: Vec<String> = probabilities[diagnosis]
                .iter()
                .enumerate()
                .map(result)
                .collect();
            results.join(", ")
        }
        Predictive::Measured(densities) => {
            let [low, median, high] = view.compute_typical_range(test, &densities[diagnosis]);
            let median = view.format_result(test, Outcome::Value(median));
            format!(
                "typically {median}, and 80% from {} to {}",
                format_amount(low),
                format_amount(high)
            )
        }
    }
}
