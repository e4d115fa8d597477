//! The model's tests as tables of discrete results. Measurements are cut into bands.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::problem::quantize_value;
use crate::model::{Axis, Density, Evidence, Model, Outcome, Predictive};

/// Quantiles taken from each diagnosis's density, per band, to locate the cuts.
const SAMPLES_PER_BAND: usize = 4;
/// Above this many degrees of freedom, Student's t is taken as normal.
const MAX_STUDENT_DEGREES: f64 = 1e5;

/// The results that look-ahead distinguishes for one test.
#[derive(Clone)]
pub struct Results {
    /// For a measurement, a typical value of each band.
    pub outcomes: Vec<Outcome>,
    /// For a measurement, where each band after the first starts.
    pub cuts: Vec<f64>,
    /// By result, then by diagnosis, given the evidence that these results were built from.
    pub likelihoods: Vec<f64>,
}

/// Reads likelihoods from the model, given the results so far.
#[derive(Clone)]
pub struct Predictor<'a> {
    pub model: &'a Model,
    pub evidence: Evidence,
}

impl Predictor<'_> {
    /// Returns the results of `test`. A measurement gets `band_count` bands, placed where the
    /// diagnoses that `belief` favours have their values.
    pub(crate) fn build_results(&self, test: usize, belief: &[f64], band_count: usize) -> Results {
        let predictive = self.model.compute_predictive(&self.evidence, test);
        let (outcomes, cuts) = match &predictive {
            Predictive::Levels(rows) => ((0..rows[0].len()).map(Outcome::Level).collect(), vec![]),
            Predictive::Measured(densities) => place_bands(densities, belief, band_count),
        };
        Results {
            likelihoods: tabulate(&predictive, &cuts),
            outcomes,
            cuts,
        }
    }

    /// Returns the likelihoods of `results`, by result and then diagnosis, given this evidence.
    pub(crate) fn compute_likelihoods(&self, test: usize, results: &Results) -> Vec<f64> {
        tabulate(
            &self.model.compute_predictive(&self.evidence, test),
            &results.cuts,
        )
    }

    /// Returns this predictor with one more result.
    pub(crate) fn with_result(&self, test: usize, outcome: Outcome) -> Self {
        let mut next = self.clone();
        // An impossible result has no weight under any diagnosis that is still possible, so the
        // unchanged evidence serves.
        let _ = self.model.observe_result(&mut next.evidence, test, outcome);
        next
    }

    /// Returns the likelihood of every combination of the results of `members`, the last varying
    /// fastest, and then by diagnosis. It is exact unless a member is a measurement.
    pub(crate) fn compute_joint(&self, members: &[(usize, &Results)]) -> Vec<f64> {
        let (&(test, results), rest) = members.split_first().expect("a group has a member");
        let likelihoods = self.compute_likelihoods(test, results);
        if rest.is_empty() {
            return likelihoods;
        }
        let diagnosis_count = self.model.prior().len();
        let mut joint = Vec::new();
        for (&outcome, row) in results
            .outcomes
            .iter()
            .zip(likelihoods.chunks(diagnosis_count))
        {
            let tail = self.with_result(test, outcome).compute_joint(rest);
            joint.extend(tail.iter().zip(row.iter().cycle()).map(|(a, b)| a * b));
        }
        joint
    }
}

fn tabulate(predictive: &Predictive, cuts: &[f64]) -> Vec<f64> {
    let transpose = |rows: &[Vec<f64>]| {
        let get_column = |result| rows.iter().map(move |row| row[result]);
        (0..rows[0].len()).flat_map(get_column).collect()
    };
    match predictive {
        Predictive::Levels(rows) => transpose(rows),
        Predictive::Measured(densities) => {
            let compute_row = |density| compute_band_probabilities(density, cuts);
            transpose(&densities.iter().map(compute_row).collect::<Vec<_>>())
        }
    }
}

fn compute_band_probabilities(density: &Density, cuts: &[f64]) -> Vec<f64> {
    let student = StudentsT::new(0.0, 1.0, density.df).ok();
    let student = student.filter(|_| density.df < MAX_STUDENT_DEGREES);
    let compute_cdf = |&cut: &f64| {
        let position = match density.axis {
            Axis::Linear => cut,
            Axis::Log { shift } => libm::log((cut + shift).max(0.0)),
        };
        let z = ((position - density.location) / density.scale).clamp(-1e100, 1e100);
        match &student {
            Some(student) => student.cdf(z),
            None => 0.5 * libm::erfc(-z * std::f64::consts::FRAC_1_SQRT_2),
        }
    };
    // Absolute rounding, since a difference of two values near 1 has few significant bits.
    let rounded = cuts
        .iter()
        .map(compute_cdf)
        .map(|p| quantize_value(1.0 + p) - 1.0);
    let mut previous = 0.0;
    let take_difference = |cumulative: f64| {
        let cumulative = cumulative.max(previous);
        cumulative - std::mem::replace(&mut previous, cumulative)
    };
    rounded.chain([1.0]).map(take_difference).collect()
}

/// Returns each band's median and the cuts between bands. The bands are equally likely under a
/// mixture of `densities` that weights rare diagnoses above `belief`, since those move it most.
fn place_bands(
    densities: &[Density],
    belief: &[f64],
    band_count: usize,
) -> (Vec<Outcome>, Vec<f64>) {
    let sample_count = band_count * SAMPLES_PER_BAND;
    let compute_score =
        |index| Normal::standard().inverse_cdf((index as f64 + 0.5) / sample_count as f64);
    let scores: Vec<f64> = (0..sample_count).map(compute_score).collect();
    let mut samples = Vec::with_capacity(densities.len() * sample_count);
    for (density, &probability) in densities.iter().zip(belief) {
        let weight = quantize_value(probability).sqrt().sqrt();
        samples.extend(
            scores
                .iter()
                .map(|&z| (quantize_value(density.get_value_at(z)), weight)),
        );
    }
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in &mut samples {
        total += *weight;
        *weight = total;
    }
    let find_quantile = |bands_below: f64| {
        let target = total * bands_below / band_count as f64;
        let index = samples.partition_point(|&(_, cumulative)| cumulative < target);
        samples[index.min(samples.len() - 1)].0
    };
    let medians = (0..band_count).map(|band| Outcome::Value(find_quantile(band as f64 + 0.5)));
    let cuts = (1..band_count).map(|band| find_quantile(band as f64));
    (medians.collect(), cuts.collect())
}
