//! Cross-validation: each patient is predicted by a model fitted without their fold.

use rayon::prelude::*;
use serde::Serialize;

use super::error::FitError;
use super::model::FittedModel;
use super::records::Records;

const FOLD_COUNT: usize = 5;
/// The bin edges of the calibration table.
const CALIBRATION_EDGES: [f64; 6] = [0.0, 0.6, 0.8, 0.95, 0.99, 1.0];

#[derive(Serialize)]
pub struct Validation {
    #[serde(rename = "folds")]
    pub fold_count: usize,
    /// The fraction of patients whose most likely diagnosis was the true one.
    pub accuracy: f64,
    /// The mean of -ln P(true diagnosis).
    pub log_loss: f64,
    /// The mean of |`mean_confidence` - `accuracy`| over bins, weighted by `patient_count`.
    pub calibration_error: f64,
    pub calibration: Vec<CalibrationBin>,
    /// Accuracy and log loss of the prior alone.
    pub prior_accuracy: f64,
    pub prior_log_loss: f64,
    /// The number of correct predictions, by true diagnosis.
    #[serde(skip)]
    pub correct_counts: Vec<usize>,
}

/// The patients whose most likely diagnosis had a probability in (`from`, `to`].
#[derive(Serialize)]
pub struct CalibrationBin {
    pub from: f64,
    pub to: f64,
    #[serde(rename = "patients")]
    pub patient_count: usize,
    #[serde(rename = "stated")]
    pub mean_confidence: f64,
    #[serde(rename = "right")]
    pub accuracy: f64,
}

/// The prediction for one held-out patient.
struct Prediction {
    true_diagnosis: usize,
    is_correct: bool,
    confidence: f64,
    loss: f64,
}

impl Prediction {
    fn new(log_probabilities: &[f64], true_diagnosis: usize) -> Self {
        let most_likely = (0..log_probabilities.len()).fold(0, |best, index| {
            if log_probabilities[index] > log_probabilities[best] {
                index
            } else {
                best
            }
        });
        Self {
            true_diagnosis,
            is_correct: most_likely == true_diagnosis,
            confidence: log_probabilities[most_likely].exp(),
            loss: -log_probabilities[true_diagnosis],
        }
    }
}

fn compute_mean<'a>(
    predictions: impl IntoIterator<Item = &'a Prediction>,
    statistic: fn(&Prediction) -> f64,
) -> f64 {
    let (sum, count) = predictions
        .into_iter()
        .fold((0.0, 0.0), |(s, n), prediction| {
            (s + statistic(prediction), n + 1.0)
        });
    sum / count
}

fn score_correctness(prediction: &Prediction) -> f64 {
    prediction.is_correct.into()
}

impl Validation {
    pub fn new(records: &Records) -> Result<Self, FitError> {
        let folds = records.sample.split_folds(FOLD_COUNT);
        let predictions = folds.par_iter().map(|(training, held_out)| {
            let model = FittedModel::new(records, training)?;
            let posteriors = model.compute_log_posteriors(records, held_out);
            let predictions = held_out.iter().zip(posteriors).map(|(&row, posterior)| {
                let prior = model
                    .get_prior(records.get_site(row))
                    .iter()
                    .map(|probability| probability.ln());
                let true_diagnosis = records.sample.true_diagnoses[row];
                (
                    Prediction::new(&Vec::from_iter(prior), true_diagnosis),
                    Prediction::new(&posterior, true_diagnosis),
                )
            });
            Ok(predictions.collect())
        });
        let predictions: Vec<Vec<(Prediction, Prediction)>> =
            predictions.collect::<Result<_, FitError>>()?;
        let (from_prior, from_posterior): (Vec<Prediction>, Vec<Prediction>) =
            predictions.into_iter().flatten().unzip();

        let calibration = compute_calibration(&from_posterior);
        let gaps = calibration
            .iter()
            .map(|bin| (bin.mean_confidence - bin.accuracy).abs() * bin.patient_count as f64);
        let mut correct_counts = vec![0; records.diagnoses.len()];
        from_posterior.iter().for_each(|prediction| {
            correct_counts[prediction.true_diagnosis] += usize::from(prediction.is_correct)
        });
        Ok(Self {
            fold_count: folds.len(),
            accuracy: compute_mean(&from_posterior, score_correctness),
            log_loss: compute_mean(&from_posterior, |prediction| prediction.loss),
            calibration_error: gaps.sum::<f64>() / from_posterior.len() as f64,
            calibration,
            prior_accuracy: compute_mean(&from_prior, score_correctness),
            prior_log_loss: compute_mean(&from_prior, |prediction| prediction.loss),
            correct_counts,
        })
    }
}

fn compute_calibration(predictions: &[Prediction]) -> Vec<CalibrationBin> {
    let bins = CALIBRATION_EDGES.array_windows().filter_map(|&[from, to]| {
        let is_inside = |prediction: &&Prediction| {
            from < prediction.confidence && prediction.confidence.min(1.0) <= to
        };
        let inside = predictions.iter().filter(is_inside);
        let patient_count = inside.clone().count();
        (patient_count > 0).then(|| CalibrationBin {
            from,
            to,
            patient_count,
            mean_confidence: compute_mean(inside.clone(), |prediction| prediction.confidence),
            accuracy: compute_mean(inside, score_correctness),
        })
    });
    bins.collect()
}
