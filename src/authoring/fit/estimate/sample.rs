//! The numeric sample, and its split into cross-validation folds.

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

/// Fixed, so that the same records always give the same scenario.
const SHUFFLE_SEED: u64 = 1;

pub enum Column {
    Levels {
        codes: Vec<Option<u8>>,
        count: usize,
        is_ordered: bool,
    },
    Values {
        values: Vec<Option<f64>>,
        /// The reporting resolution.
        step: f64,
        allows_banding: bool,
    },
}

impl Column {
    pub(crate) fn count_missing(&self) -> usize {
        match self {
            Self::Levels { codes, .. } => codes.iter().filter(|code| code.is_none()).count(),
            Self::Values { values, .. } => values.iter().filter(|value| value.is_none()).count(),
        }
    }
}

pub struct Sample {
    pub diagnosis_count: usize,
    pub true_diagnoses: Vec<usize>,
    pub columns: Vec<Column>,
}

impl Sample {
    pub fn len(&self) -> usize {
        self.true_diagnoses.len()
    }

    pub(crate) fn select_subset(&self, rows: &[usize]) -> Self {
        fn select_rows<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| all[row]).collect()
        }
        let columns = self.columns.iter().map(|column| match *column {
            Column::Levels {
                ref codes,
                count,
                is_ordered,
            } => Column::Levels {
                codes: select_rows(codes, rows),
                count,
                is_ordered,
            },
            Column::Values {
                ref values,
                step,
                allows_banding,
            } => Column::Values {
                values: select_rows(values, rows),
                step,
                allows_banding,
            },
        });
        Self {
            diagnosis_count: self.diagnosis_count,
            true_diagnoses: select_rows(&self.true_diagnoses, rows),
            columns: columns.collect(),
        }
    }

    /// Returns a measured column's values and resolution. A discrete column has no values.
    pub(crate) fn get_values(&self, column: usize) -> (&[Option<f64>], f64) {
        match &self.columns[column] {
            Column::Values { values, step, .. } => (values, *step),
            Column::Levels { .. } => (&[], 1.0),
        }
    }

    pub(crate) fn count_diagnoses(&self) -> Vec<usize> {
        let mut counts = vec![0; self.diagnosis_count];
        self.true_diagnoses
            .iter()
            .for_each(|&true_diagnosis| counts[true_diagnosis] += 1);
        counts
    }

    /// Returns the diagnosis frequencies with Laplace smoothing.
    pub(crate) fn estimate_prior(&self) -> Vec<f64> {
        let total = (self.len() + self.diagnosis_count) as f64;
        let counts = self.count_diagnoses().into_iter();
        counts.map(|count| (count + 1) as f64 / total).collect()
    }

    /// Returns all rows, sorted by diagnosis and shuffled within each.
    fn shuffle_within_diagnoses(&self) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..self.len()).collect();
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(SHUFFLE_SEED));
        rows.sort_by_key(|&row| self.true_diagnoses[row]);
        rows
    }

    /// Returns a stratified subsample of at most `max_count` patients.
    pub(crate) fn subsample(&self, max_count: usize) -> Self {
        let (rows, sample_size) = (self.shuffle_within_diagnoses(), max_count.min(self.len()));
        let rows: Vec<usize> = (0..sample_size)
            .map(|index| rows[index * rows.len() / sample_size])
            .collect();
        self.select_subset(&rows)
    }

    /// Returns the training rows and held-out rows of each fold.
    pub(crate) fn split_folds(&self, count: usize) -> Vec<(Vec<usize>, Vec<usize>)> {
        let count = count.min(self.len());
        let mut folds = vec![(Vec::new(), Vec::new()); count];
        for (index, row) in self.shuffle_within_diagnoses().into_iter().enumerate() {
            for (fold, (training, held_out)) in folds.iter_mut().enumerate() {
                if index % count == fold {
                    held_out
                } else {
                    training
                }
                .push(row);
            }
        }
        folds
    }
}

/// Returns the non-missing values in ascending order.
pub(crate) fn sort_present(values: &[Option<f64>]) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.iter().flatten().copied().collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn split_folds_holds_out_each_row_once_and_stratifies() {
        let true_diagnoses = (0..50).map(|row| usize::from(row < 10)).collect();
        let sample = Sample {
            diagnosis_count: 2,
            true_diagnoses,
            columns: Vec::new(),
        };
        let mut observed = Vec::new();
        for (training, held_out) in sample.split_folds(5) {
            assert_eq!(sample.select_subset(&held_out).count_diagnoses(), [8, 2]);
            assert!(training.len() == 40 && !training.iter().any(|row| held_out.contains(row)));
            observed.extend(held_out);
        }
        observed.sort_unstable();
        assert!(observed.into_iter().eq(0..50));
    }
}
