//! The Bayes move in natural frequencies: counts of patients, which are easier than probabilities.

use crate::model::Outcome;
use crate::scenario::Scenario;
use crate::session::Step;
use crate::text::{self, format_percent};

/// The cohort grows until this many patients have the result, which bounds the rounding error.
const MIN_PATIENTS_WITH_RESULT: f64 = 50.0;
const MAX_COHORT_SIZE: u64 = 1_000_000_000;
/// An exact measurement has zero probability, so "near" is the interval that has this probability
/// under the best-fitting diagnosis. Its width cancels out of the posterior.
const NEAR_VALUE_PROBABILITY: f64 = 0.2;
const MAX_LISTED_DIAGNOSES: usize = 6;

/// A cohort of patients like this one, split by diagnosis and then by result.
#[derive(Clone, Debug)]
pub struct NaturalFrequencies {
    pub cohort_size: u64,
    /// "Antibodies: positive", or "Age near 55 years".
    pub result: String,
    /// The diagnoses that matter most, likeliest after the result first.
    pub counts: Vec<DiagnosisCount>,
    /// Patients with the result, whatever their diagnosis.
    pub with_result: u64,
}

#[derive(Clone, Debug)]
pub struct DiagnosisCount {
    pub name: String,
    pub patient_count: u64,
    pub with_result: u64,
    /// Their fraction of all patients with the result: the Bayes move.
    pub posterior: f64,
}

pub(crate) fn compute_frequencies(step: &Step, scenario: &Scenario) -> Option<NaturalFrequencies> {
    let (bayes, finding) = (step.measures.bayes.as_ref()?, &step.finding);
    let test = &scenario.tests[finding.test];
    let likelihood_prior_pairs = || finding.log_likelihood.iter().zip(step.before.iter());
    let best_fit = likelihood_prior_pairs()
        .filter(|(_, p)| **p > 0.0)
        .map(|(log, _)| *log);
    let (separator, log_width) = match finding.outcome {
        Outcome::Level(_) => (":", 0.0),
        Outcome::Value(_) => (
            " near",
            NEAR_VALUE_PROBABILITY.ln() - best_fit.reduce(f64::max)?,
        ),
    };
    let joint: Vec<f64> = likelihood_prior_pairs()
        .map(|(log, p)| p * (log + log_width).exp().min(1.0))
        .collect();
    let probability: f64 = joint.iter().sum();
    let mut cohort_size = 1000;
    while probability * (cohort_size as f64) < MIN_PATIENTS_WITH_RESULT
        && cohort_size < MAX_COHORT_SIZE
    {
        cohort_size *= 10;
    }
    let count = |name: &str, diagnoses: &[usize]| {
        let total =
            |probabilities: &[f64]| diagnoses.iter().map(|&d| probabilities[d]).sum::<f64>();
        let count_patients =
            |probabilities: &[f64]| (total(probabilities) * cohort_size as f64).round() as u64;
        DiagnosisCount {
            name: name.to_owned(),
            patient_count: count_patients(&step.before),
            with_result: count_patients(&joint),
            posterior: total(bayes),
        }
    };
    let ranked = bayes.rank_diagnoses();
    let listed_count = match ranked.len() {
        all @ ..=MAX_LISTED_DIAGNOSES => all,
        _ => MAX_LISTED_DIAGNOSES - 1,
    };
    let (named, others) = ranked.split_at(listed_count);
    let named = named
        .iter()
        .map(|&d| count(&scenario.diagnoses[d].name, &[d]));
    let others = (!others.is_empty()).then(|| count("another diagnosis", others));
    let counts: Vec<DiagnosisCount> = named.chain(others).collect();
    Some(NaturalFrequencies {
        cohort_size,
        result: format!(
            "{}{separator} {}",
            test.name,
            test.format_result(finding.outcome)
        ),
        with_result: counts.iter().map(|count| count.with_result).sum(),
        counts,
    })
}

impl NaturalFrequencies {
    pub(crate) fn format_introduction(&self) -> String {
        let cohort_size = text::format_thousands(self.cohort_size);
        format!("Of {cohort_size} patients like this, by your own earlier belief:")
    }

    pub(crate) fn format_conclusion(&self) -> String {
        let most_likely = &self.counts[0];
        format!(
            "So {} have this result, and {} of those have {}: {}.",
            text::format_thousands(self.with_result),
            text::format_thousands(most_likely.with_result),
            most_likely.name,
            format_percent(most_likely.posterior)
        )
    }

    /// Returns the whole calculation, one sentence a line.
    pub(crate) fn format_sentences(&self) -> Vec<String> {
        let counts = self.counts.iter().map(|count| {
            format!(
                "{} have {}, and {} of them have {}.",
                text::format_thousands(count.patient_count),
                count.name,
                text::format_thousands(count.with_result),
                self.result
            )
        });
        let mut sentences = vec![self.format_introduction()];
        sentences.extend(counts);
        sentences.push(self.format_conclusion());
        sentences
    }
}
