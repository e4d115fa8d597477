//! The means and scatter of a panel of measurements, by diagnosis.

use nalgebra::{DMatrix, DVector};

use super::sample::Sample;
use super::scale::{Member, Scale};

/// With fewer patients, outliers cannot be distinguished from the variance.
const MIN_VALUES_TO_CLIP: usize = 8;
/// The clipping margin, in units of the 10% to 90% range: about five standard deviations of a
/// normal.
const CLIP_MARGIN: f64 = 1.5;

/// The moments of one diagnosis. Each vector has an entry for each measurement.
pub struct ClassMoments {
    pub counts: DVector<f64>,
    pub means: DVector<f64>,
    /// The variance that rounding to the reported step adds.
    pub rounding_variance: DVector<f64>,
    /// Sums of products of residuals.
    pub scatter: DMatrix<f64>,
    /// The degrees of freedom behind each entry of `scatter`.
    pub degrees_of_freedom: DMatrix<f64>,
}

pub struct Moments {
    pub members: Vec<Member>,
    pub classes: Vec<ClassMoments>,
}

impl Moments {
    pub fn new(sample: &Sample, members: Vec<Member>) -> Self {
        let classes = Residuals::compute_by_diagnosis(sample, &members).map(|residuals| {
            let Residuals {
                values,
                observed,
                means,
                rounding_variance,
            } = residuals;
            let pairs = observed.transpose() * &observed;
            ClassMoments {
                counts: pairs.diagonal(),
                means,
                rounding_variance,
                scatter: values.transpose() * &values,
                degrees_of_freedom: pairs.map(|count| (count - 1.0).max(0.0)),
            }
        });
        Self {
            classes: classes.collect(),
            members,
        }
    }
}

/// One diagnosis's residuals: a row for each patient, zero where missing.
pub struct Residuals {
    pub values: DMatrix<f64>,
    /// 1 where the value is observed, else 0.
    pub observed: DMatrix<f64>,
    means: DVector<f64>,
    rounding_variance: DVector<f64>,
}

impl Residuals {
    pub(crate) fn compute_by_diagnosis(
        sample: &Sample,
        members: &[Member],
    ) -> impl Iterator<Item = Self> {
        let mut rows = vec![Vec::new(); sample.diagnosis_count];
        for (row, &true_diagnosis) in sample.true_diagnoses.iter().enumerate() {
            rows[true_diagnosis].push(row);
        }
        rows.into_iter()
            .map(|rows| Self::new(sample, members, &rows))
    }

    fn new(sample: &Sample, members: &[Member], rows: &[usize]) -> Self {
        let mut all = Self {
            values: DMatrix::zeros(rows.len(), members.len()),
            observed: DMatrix::zeros(rows.len(), members.len()),
            means: DVector::zeros(members.len()),
            rounding_variance: DVector::zeros(members.len()),
        };
        for (member, &(column, scale)) in members.iter().enumerate() {
            let (values, step) = sample.get_values(column);
            let scaled = rows.iter().enumerate();
            let scaled = scaled
                .filter_map(|(index, &row)| Some((index, scale.transform_value(values[row]?)?)));
            let (indices, mut scaled): (Vec<usize>, Vec<f64>) = scaled.unzip();
            clip_outliers(&mut scaled);
            let mean = scaled.iter().sum::<f64>() / scaled.len().max(1) as f64;
            for (index, value) in indices.into_iter().zip(scaled) {
                all.values[(index, member)] = value - mean;
                all.observed[(index, member)] = 1.0;
            }
            all.means[member] = mean;
            all.rounding_variance[member] = compute_rounding_variance(scale, mean, step);
        }
        all
    }
}

fn compute_rounding_variance(scale: Scale, mean: f64, step: f64) -> f64 {
    (step * scale.log_jacobian(mean).exp()).powi(2) / 12.0
}

/// Clips outliers, so that one typing error cannot distort a mean or variance.
fn clip_outliers(values: &mut [f64]) {
    if values.len() < MIN_VALUES_TO_CLIP {
        return;
    }
    let mut order = values.to_vec();
    let tenth = (values.len() / 10).max(1);
    let [low, high] = [tenth, values.len() - 1 - tenth]
        .map(|rank| *order.select_nth_unstable_by(rank, f64::total_cmp).1);
    if low < high {
        let margin = CLIP_MARGIN * (high - low);
        for value in values {
            *value = value.clamp(low - margin, high + margin);
        }
    }
}
