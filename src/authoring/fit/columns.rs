//! Inference of a column's test kind.

use super::estimate::{self, Column, EncodedColumn, Representation};
use crate::input::names::fold_name;
use crate::input::table::{Levels, Table, TableError};
use crate::math::find_nearest_quantile;
use crate::model::MAX_MEASUREMENT;

/// A numeric column with more distinct values is a measurement.
const MAX_GRADES: usize = 7;
/// A `--graded` column with more distinct values is binned.
const MAX_REQUESTED_GRADES: usize = 15;
/// Integer grades that span at most this range include the unobserved values between them.
const MAX_GRADE_RANGE: f64 = 10.0;
pub(crate) const MAX_LEVELS: usize = 250;
const MAX_DECIMALS: i32 = 12;

/// Ordinal vocabularies, each in ascending order.
const ORDINAL_SCALES: [&[&str]; 5] = [
    &[
        "no", "n", "false", "negative", "neg", "-", "none", "absent", "normal", "trace", "slight",
        "mild", "+", "1+", "moderate", "++", "2+", "marked", "severe", "+++", "3+", "++++", "4+",
        "yes", "y", "true", "positive", "pos", "present", "abnormal",
    ],
    &[
        "very low",
        "low",
        "normal",
        "medium",
        "moderate",
        "raised",
        "high",
        "very high",
    ],
    &["never", "rarely", "sometimes", "often", "always"],
    &["0", "i", "ii", "iii", "iv", "v"],
    &["small", "medium", "large"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnKind {
    /// Named results with no order.
    Categorical,
    /// A few results in order.
    Graded,
    Measured,
}

/// A column as a test.
pub struct Variable {
    pub id: String,
    pub kind: ColumnKind,
    /// Empty for a measurement.
    pub results: Vec<String>,
    /// The cut points between consecutive results, if the results are numeric.
    pub cuts: Vec<f64>,
    pub decimals: usize,
}

/// A column's values, for the patients who have a diagnosis.
pub enum Cells {
    Numbers(Vec<Option<f64>>),
    Words(Levels),
}

impl Cells {
    pub fn read(
        table: &Table,
        column: usize,
        rows: &[usize],
        kind: Option<ColumnKind>,
    ) -> Result<Self, TableError> {
        if kind == Some(ColumnKind::Categorical) {
            return Ok(Self::Words(Self::read_levels(table, column, rows)));
        }
        match table.parse_numbers(column) {
            Ok(numbers) => {
                let is_too_large = |value: f64| value.abs() > MAX_MEASUREMENT;
                if let Some(&row) = rows
                    .iter()
                    .find(|&&row| numbers[row].is_some_and(is_too_large))
                {
                    let message = format!(
                        "`{}` is too large to be a result",
                        table.get_raw_cell(row, column)
                    );
                    return Err(table.build_cell_error(row, column, message));
                }
                Ok(Self::Numbers(
                    rows.iter().map(|&row| numbers[row]).collect(),
                ))
            }
            Err(error) if kind == Some(ColumnKind::Measured) => Err(error),
            Err(error) => match Self::read_levels(table, column, rows) {
                words if !table.is_mostly_numbers(column) || is_open_ended_scale(&words.names) => {
                    Ok(Self::Words(words))
                }
                _ => Err(error),
            },
        }
    }

    /// Reads the levels, sorted by a matching entry of [`ORDINAL_SCALES`] or else alphabetically.
    pub(crate) fn read_levels(table: &Table, column: usize, rows: &[usize]) -> Levels {
        let levels = table.read_levels(column);
        let mut is_used = vec![false; levels.names.len()];
        rows.iter()
            .filter_map(|&row| levels.codes[row])
            .for_each(|code| is_used[code] = true);
        let mut used: Vec<usize> = (0..is_used.len()).filter(|&code| is_used[code]).collect();
        let order = find_ordinal_scale(used.iter().map(|&code| &levels.names[code]));
        used.sort_by_cached_key(|&code| {
            let name = fold_name(&levels.names[code]);
            let digits = name.bytes().take_while(u8::is_ascii_digit).count();
            let rank = order.and_then(|order| order.iter().position(|&word| word == name));
            (rank, name[..digits].parse().unwrap_or(u64::MAX), name)
        });
        let mut new_codes = vec![0; is_used.len()];
        used.iter()
            .enumerate()
            .for_each(|(new_code, &code)| new_codes[code] = new_code);
        let codes = rows
            .iter()
            .map(|&row| levels.codes[row].map(|code| new_codes[code]));
        Levels {
            codes: codes.collect(),
            names: used
                .iter()
                .map(|&code| levels.names[code].clone())
                .collect(),
        }
    }

    /// Returns the number in `row`, or the index of its level.
    pub fn get_value(&self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(values) => values[row],
            Self::Words(words) => words.codes[row].map(|code| code as f64),
        }
    }

    /// Converts the cells to a test. There must be at most [`MAX_LEVELS`] levels.
    pub(crate) fn into_test(
        self,
        id: &str,
        requested_kind: Option<ColumnKind>,
    ) -> (Variable, Column) {
        let mut variable = Variable {
            id: id.to_owned(),
            kind: ColumnKind::Graded,
            results: Vec::new(),
            cuts: Vec::new(),
            decimals: 0,
        };
        let column = match self {
            Self::Numbers(values) => variable.encode_numbers(values, requested_kind),
            Self::Words(Levels { codes, names }) => {
                let is_scale = names.len() > 2 && find_ordinal_scale(names.iter()).is_some();
                variable.kind = requested_kind.unwrap_or(if is_scale {
                    ColumnKind::Graded
                } else {
                    ColumnKind::Categorical
                });
                variable.results = names;
                variable.build_column(
                    codes
                        .iter()
                        .map(|code| code.map(|code| code as u8))
                        .collect(),
                )
            }
        };
        (variable, column)
    }
}

/// Returns whether `names` are grades such as 0, 1, 2 and 3+, where text among numbers is valid.
fn is_open_ended_scale(names: &[String]) -> bool {
    let is_grade = |name: &String| {
        let digits = name.trim_matches(['+', '<', '>', '=', '≥', '≤', ' ']);
        digits.parse::<u32>().is_ok() || ORDINAL_SCALES[0].contains(&&*fold_name(name))
    };
    names.len() <= MAX_GRADES && names.iter().all(is_grade)
}

fn find_ordinal_scale<'a>(
    names: impl Iterator<Item = &'a String> + Clone,
) -> Option<&'static [&'static str]> {
    ORDINAL_SCALES
        .into_iter()
        .find(|order| names.clone().all(|name| order.contains(&&*fold_name(name))))
}

impl Variable {
    fn build_column(&self, codes: Vec<Option<u8>>) -> Column {
        Column::Levels {
            codes,
            count: self.results.len(),
            is_ordered: self.kind == ColumnKind::Graded,
        }
    }

    fn encode_numbers(
        &mut self,
        values: Vec<Option<f64>>,
        requested_kind: Option<ColumnKind>,
    ) -> Column {
        let sorted = estimate::sort_present(&values);
        let mut grades = sorted.clone();
        grades.dedup();
        self.decimals = count_decimals(&grades);
        let step = self.get_resolution();
        let (min, max) = (sorted[0], sorted[sorted.len() - 1]);
        let is_scale = grades.iter().all(|v| v.fract() == 0.0) && max - min <= MAX_GRADE_RANGE;
        let repeats = if is_scale { 2 } else { 5 };
        let has_few_values = grades.len() <= MAX_GRADES && grades.len() * repeats <= sorted.len();
        self.kind = requested_kind.unwrap_or(if has_few_values {
            ColumnKind::Graded
        } else {
            ColumnKind::Measured
        });
        let column = Column::Values {
            values,
            step,
            allows_banding: requested_kind.is_none(),
        };
        if self.kind == ColumnKind::Measured {
            return column;
        }
        if grades.len() > MAX_REQUESTED_GRADES {
            self.cuts = estimate::choose_cuts(&sorted, step);
            self.results = self.format_band_names(&self.cuts);
        } else {
            if is_scale && max - min < (2 * grades.len()) as f64 {
                grades = (0..=(max - min) as u8)
                    .map(|index| min + f64::from(index))
                    .collect();
            }
            let midpoint = |pair: &[f64]| {
                estimate::round_to(pair[0].midpoint(pair[1]), (pair[1] - pair[0]) / 10.0)
            };
            self.cuts = grades.windows(2).map(midpoint).collect();
            self.results = grades
                .iter()
                .map(|grade| (grade + 0.0).to_string())
                .collect();
        }
        let encoded = EncodedColumn::new(&column, &Representation::Banded(self.cuts.clone()));
        self.build_column(encoded.map(|encoded| encoded.codes).unwrap_or_default())
    }

    pub(crate) fn get_resolution(&self) -> f64 {
        10f64.powi(-(self.decimals as i32))
    }

    pub(crate) fn format_band_names(&self, cuts: &[f64]) -> Vec<String> {
        let between = cuts.windows(2).map(|pair| {
            match estimate::round_to(pair[1] - self.get_resolution(), self.get_resolution()) {
                last if last <= pair[0] => pair[0].to_string(),
                last => format!("{} to {last}", pair[0]),
            }
        });
        let first = cuts.first().map(|cut| format!("under {cut}"));
        let last = cuts.last().map(|cut| format!("{cut} or more"));
        first.into_iter().chain(between).chain(last).collect()
    }
}

/// Returns the decimal places that the values use, capped relative to their range.
fn count_decimals(distinct: &[f64]) -> usize {
    let (low, high) = (
        find_nearest_quantile(distinct, 0.1),
        find_nearest_quantile(distinct, 0.9),
    );
    let finest = if low > 0.0 {
        (low / 10.0).min((high - low) / 200.0)
    } else {
        (high - low) / 200.0
    };
    let default_decimals = ((-finest.log10()).ceil() as i32).clamp(0, MAX_DECIMALS);
    let is_exact = |&decimal_places: &i32| {
        let mut scaled = distinct
            .iter()
            .map(|value| value * 10f64.powi(decimal_places));
        scaled.all(|value| (value - value.round()).abs() <= 1e-6 * value.abs().min(1.0))
    };
    let max_decimals = (default_decimals + 1).min(MAX_DECIMALS);
    (0..=max_decimals)
        .find(is_exact)
        .unwrap_or(default_decimals) as usize
}
