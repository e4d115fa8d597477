//! Columns as level codes, and probability vectors over those levels.

use super::sample::{Column, Sample};
use super::scale::Scale;

/// How a column is represented in the scenario.
#[derive(Clone, Debug, PartialEq)]
pub enum Representation {
    Levels,
    Scaled(Scale),
    /// The lower bound of each band after the first.
    Banded(Vec<f64>),
}

/// A discrete or banded column.
pub struct EncodedColumn {
    pub codes: Vec<Option<u8>>,
    pub level_count: usize,
    pub is_ordered: bool,
}

impl EncodedColumn {
    pub fn new(column: &Column, representation: &Representation) -> Option<Self> {
        match (column, representation) {
            (
                Column::Levels {
                    codes,
                    count,
                    is_ordered,
                },
                _,
            ) => Some(Self {
                codes: codes.clone(),
                level_count: *count,
                is_ordered: *is_ordered,
            }),
            (Column::Values { values, .. }, Representation::Banded(cuts)) => {
                let band = |value: f64| cuts.partition_point(|&cut| cut <= value) as u8;
                let codes = values.iter().map(|value| value.map(band)).collect();
                Some(Self {
                    codes,
                    level_count: cuts.len() + 1,
                    is_ordered: true,
                })
            }
            _ => None,
        }
    }

    /// By column.
    pub(crate) fn encode_sample(
        sample: &Sample,
        representations: &[Representation],
    ) -> Vec<Option<Self>> {
        let columns = sample.columns.iter().zip(representations);
        columns
            .map(|(column, representation)| Self::new(column, representation))
            .collect()
    }

    /// Returns patient counts, indexed by diagnosis, then the level of `parent` if any, then level.
    pub(crate) fn count_levels(&self, parent: Option<&Self>, sample: &Sample) -> Vec<f64> {
        let state_count = parent.map_or(1, |parent| parent.level_count);
        let mut counts = vec![0.0; sample.diagnosis_count * state_count * self.level_count];
        for (row, (code, true_diagnosis)) in
            self.codes.iter().zip(&sample.true_diagnoses).enumerate()
        {
            if let (Some(code), Some(state)) = (code, parent.map_or(Some(0), |p| p.codes[row])) {
                let row = true_diagnosis * state_count + usize::from(state);
                counts[row * self.level_count + usize::from(*code)] += 1.0;
            }
        }
        counts
    }
}

pub(crate) fn compute_mean_grade(row: &[f64]) -> f64 {
    row.iter()
        .zip(0..)
        .map(|(probability, grade)| probability * f64::from(grade))
        .sum()
}
