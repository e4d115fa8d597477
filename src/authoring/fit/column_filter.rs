//! Detection of columns that are not tests: ids, dates, free text and target leakage.
//!
//! The filter reads every patient, but it only removes columns, so it cannot inflate the
//! cross-validation scores.

use super::columns::Cells;
use super::estimate::{self, Column};
use super::exclusion::ExclusionReason;
use crate::input::names::fold_name;
use crate::input::table::Levels;
use crate::math::find_nearest_quantile;

/// With fewer patients, a valid test could predict perfectly by chance.
const MIN_SAMPLE_SIZE: usize = 20;
const MAX_CATEGORIES: usize = 50;
/// The error reduction at which a column counts as leakage: through its values, through its values
/// when its name is also suspicious, and through its missingness.
const MIN_LEAK_ERROR_REDUCTION: f64 = 0.98;
const MIN_SUSPICIOUS_NAME_ERROR_REDUCTION: f64 = 0.8;
const MIN_MISSINGNESS_ERROR_REDUCTION: f64 = 2.0 / 3.0;

const ID_WORDS: [&str; 5] = ["id", "mrn", "identifier", "uuid", "pid"];
/// Words that indicate an id only if the heading has no other words.
const ID_NAMES: [&str; 16] = [
    "case",
    "patient",
    "subject",
    "participant",
    "record",
    "row",
    "rownames",
    "index",
    "name",
    "no",
    "nr",
    "number",
    "serial",
    "sample",
    "study",
    "hospital",
];
const DATE_WORDS: [&str; 3] = ["date", "dob", "timestamp"];
const SITE_WORDS: [&str; 7] = [
    "hospital", "site", "clinic", "centre", "center", "zip", "postcode",
];
const TARGET_WORDS: [&str; 13] = [
    "diagnosis",
    "diag",
    "dx",
    "icd",
    "outcome",
    "label",
    "class",
    "target",
    "final",
    "discharge",
    "treatment",
    "answer",
    "truth",
];

/// Splits `heading` into lowercase words, whether it is `patient_id` or `PatientID`.
fn split_words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in heading.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(fold_name).collect()
}

fn has_word(heading: &str, vocabulary: &[&str]) -> bool {
    split_words(heading)
        .iter()
        .any(|word| vocabulary.contains(&&**word))
}

/// Returns whether `heading` is one of [`SITE_WORDS`], optionally with "code" or "id".
pub(crate) fn is_site_heading(heading: &str) -> bool {
    let is_filler = |word: &str| matches!(word, "code" | "id" | "no" | "number" | "name");
    let rest: Vec<String> = split_words(heading)
        .into_iter()
        .filter(|w| !is_filler(w))
        .collect();
    matches!(&rest[..], [word] if SITE_WORDS.contains(&&**word))
}

/// Returns the number of non-missing cells and of distinct values.
pub(crate) fn count_values(cells: &Cells) -> (usize, usize) {
    match cells {
        Cells::Words(words) => (words.codes.iter().flatten().count(), words.names.len()),
        Cells::Numbers(values) => {
            let sorted = estimate::sort_present(values);
            (sorted.len(), sorted.chunk_by(|a, b| a == b).count())
        }
    }
}

/// Returns the reason to exclude a column by its `heading` alone.
pub(crate) fn check_heading(heading: &str) -> Option<ExclusionReason> {
    if has_word(heading, &DATE_WORDS) {
        return Some(ExclusionReason::Dates);
    }
    let is_id = has_word(heading, &ID_WORDS) && !is_site_heading(heading);
    is_id.then_some(ExclusionReason::Identifier)
}

/// Returns the reason to exclude `cells`, of which `present_count` are non-missing, with
/// `distinct_count` values.
pub(crate) fn check_cells(
    heading: &str,
    cells: &Cells,
    present_count: usize,
    distinct_count: usize,
) -> Option<ExclusionReason> {
    let words = split_words(heading);
    let is_id_name = !words.is_empty() && words.iter().all(|word| ID_NAMES.contains(&&**word));
    let is_integral = |values: &[Option<f64>]| values.iter().flatten().all(|v| v.fract() == 0.0);
    let reason = match cells {
        Cells::Numbers(values) if !is_integral(values) => {
            is_nearly_constant(values).then_some(ExclusionReason::NearlyConstant)?
        }
        Cells::Numbers(_) if is_site_heading(heading) => ExclusionReason::SiteNumber,
        Cells::Numbers(values) if distinct_count == present_count && is_serial(values) => {
            ExclusionReason::Identifier
        }
        _ if is_id_name && 4 * distinct_count > present_count && distinct_count > 3 => {
            ExclusionReason::Identifier
        }
        Cells::Words(words) if words.names.iter().all(|name| is_date(name)) => {
            ExclusionReason::Dates
        }
        Cells::Words(_)
            if distinct_count > MAX_CATEGORIES
                || (distinct_count > 4 && 2 * distinct_count > present_count) =>
        {
            ExclusionReason::FreeText {
                value_count: distinct_count,
            }
        }
        _ => return None,
    };
    Some(reason)
}

fn is_nearly_constant(values: &[Option<f64>]) -> bool {
    let sorted = estimate::sort_present(values);
    sorted[sorted.len() - 1] - sorted[0] < 1e-6 * sorted[0].abs()
}

/// Returns whether distinct integers are dense, sorted, or all long and of equal length.
fn is_serial(values: &[Option<f64>]) -> bool {
    let sorted = estimate::sort_present(values);
    let (min, max) = (sorted[0], sorted[sorted.len() - 1]);
    let is_dense = max - min < 1.3 * sorted.len() as f64;
    let is_long = min >= 1e5 && min.log10().floor() == max.log10().floor();
    let is_large_sample = sorted.len() >= MIN_SAMPLE_SIZE;
    let is_sorted = values.iter().flatten().is_sorted();
    let is_mostly_unrounded =
        sorted.iter().filter(|&value| value % 10.0 == 0.0).count() < sorted.len() / 2;
    (is_dense && sorted.len() >= 8)
        || (is_large_sample && (is_sorted || (is_long && is_mostly_unrounded)))
}

fn is_date(cell: &str) -> bool {
    let parts: Vec<&str> = cell
        .split(['-', '/', '.', ' ', 'T', ','])
        .filter(|p| !p.is_empty())
        .collect();
    let is_number = |part: &&&str| part.bytes().all(|byte| byte.is_ascii_digit());
    let numbers: Vec<&&str> = parts.iter().take(3).filter(is_number).collect();
    let has_year = numbers
        .iter()
        .any(|part| part.len() == 4 && part.starts_with(['1', '2']));
    parts.len() >= 3 && (numbers.len() == 3 || (numbers.len() == 2 && has_year))
}

/// Detects target leakage by comparing a column with the diagnosis column.
pub struct LeakageDetector<'a> {
    pub heading: &'a str,
    pub names: &'a [String],
    pub true_diagnoses: &'a [usize],
    pub sites: Option<&'a Levels>,
}

impl LeakageDetector<'_> {
    /// Returns the reason to exclude a column whose missingness predicts the diagnosis.
    pub(crate) fn check_missingness(&self, cells: &Cells) -> Option<ExclusionReason> {
        let mut rows = 0..self.true_diagnoses.len();
        rows.find(|&row| cells.get_value(row).is_none())?;
        let presence = (0..self.true_diagnoses.len())
            .map(|row| Some(usize::from(cells.get_value(row).is_some())));
        let (accuracy, error_reduction) =
            self.score_majority_vote(presence.clone(), 2, |true_diagnosis| true_diagnosis)?;
        if error_reduction >= MIN_MISSINGNESS_ERROR_REDUCTION {
            return Some(ExclusionReason::MissingnessPredictsDiagnosis { accuracy });
        }
        let diagnosis = self.find_identified_diagnosis(presence, 2)?;
        Some(ExclusionReason::MissingnessIdentifies { diagnosis })
    }

    /// Returns the reason to exclude a column that is constant within every site, and so is
    /// redundant with the site priors.
    pub(crate) fn check_site_redundancy(&self, cells: &Cells) -> Option<ExclusionReason> {
        let sites = self.sites?;
        let mut first = vec![None; sites.names.len()];
        let mut repeats = 0;
        for (row, site) in sites.codes.iter().enumerate() {
            if let (Some(site), Some(value)) = (site, cells.get_value(row)) {
                match first[*site].replace(value) {
                    Some(earlier) if earlier != value => return None,
                    earlier => repeats += usize::from(earlier.is_some()),
                }
            }
        }
        (repeats >= MIN_SAMPLE_SIZE).then_some(ExclusionReason::ConstantWithinSite)
    }

    /// Returns the reason to exclude a column whose values predict the diagnosis.
    pub(crate) fn check_values(&self, heading: &str, column: &Column) -> Option<ExclusionReason> {
        let own_words = split_words(self.heading).into_iter();
        let own_words: Vec<String> = own_words
            .chain(self.names.iter().map(|name| fold_name(name)))
            .collect();
        let suspect = own_words
            .iter()
            .map(String::as_str)
            .filter(|word| word.len() > 3);
        let has_suspicious_name =
            has_word(heading, &suspect.chain(TARGET_WORDS).collect::<Vec<_>>());
        let (codes, count) = match column {
            Column::Levels { codes, count, .. } => (
                codes.iter().map(|code| code.map(usize::from)).collect(),
                *count,
            ),
            Column::Values { values, .. } => self.bin_values(values, has_suspicious_name)?,
        };
        let codes: Vec<Option<usize>> = codes;
        let (accuracy, error_reduction) =
            self.score_majority_vote(codes.iter().copied(), count, |true_diagnosis| {
                true_diagnosis
            })?;
        let threshold = if has_suspicious_name {
            MIN_SUSPICIOUS_NAME_ERROR_REDUCTION
        } else {
            MIN_LEAK_ERROR_REDUCTION
        };
        if error_reduction >= threshold {
            return Some(ExclusionReason::ValuesPredictDiagnosis { accuracy });
        }
        let diagnosis = has_suspicious_name
            .then(|| self.find_identified_diagnosis(codes.iter().copied(), count))??;
        Some(ExclusionReason::ValuesIdentify { diagnosis })
    }

    /// Returns a diagnosis that `codes` separate from all the others.
    fn find_identified_diagnosis(
        &self,
        codes: impl Iterator<Item = Option<usize>> + Clone,
        count: usize,
    ) -> Option<String> {
        let diagnosis = (0..self.names.len()).find(|&diagnosis| {
            let scores = self.score_majority_vote(codes.clone(), count, |true_diagnosis| {
                usize::from(true_diagnosis == diagnosis)
            });
            scores.is_some_and(|(_, error_reduction)| error_reduction >= MIN_LEAK_ERROR_REDUCTION)
        })?;
        Some(self.names[diagnosis].clone())
    }

    /// Bins a measurement, and returns the codes and bin count. A valid test may separate the
    /// diagnoses, so unless `has_suspicious_name`, only clusters with wide gaps between them count.
    fn bin_values(
        &self,
        values: &[Option<f64>],
        has_suspicious_name: bool,
    ) -> Option<(Vec<Option<usize>>, usize)> {
        let sorted = estimate::sort_present(values);
        let mut gaps: Vec<(f64, f64)> = sorted.windows(2).map(|w| (w[1] - w[0], w[1])).collect();
        let mut cuts: Vec<f64> = if has_suspicious_name {
            let groups = (sorted.len() / 10).clamp(2, 50);
            (1..groups)
                .map(|index| find_nearest_quantile(&sorted, index as f64 / groups as f64))
                .collect()
        } else {
            gaps.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let (wide, narrow) = gaps.split_at_checked(self.names.len() - 1)?;
            let within = narrow.iter().map(|gap| gap.0).sum::<f64>() / self.names.len() as f64;
            let is_clustered = narrow.iter().all(|gap| gap.0 == 0.0)
                || wide.iter().all(|gap| gap.0 > 2.0 * within);
            is_clustered.then(|| wide.iter().map(|gap| gap.1).collect())?
        };
        cuts.sort_by(f64::total_cmp);
        let group = |value: f64| cuts.partition_point(|&cut| cut <= value);
        Some((
            values.iter().map(|value| value.map(group)).collect(),
            cuts.len() + 1,
        ))
    }

    /// Predicts each code's majority class, and returns the accuracy and the relative error
    /// reduction over the overall majority class. Returns `None` if the sample is too small.
    fn score_majority_vote(
        &self,
        codes: impl Iterator<Item = Option<usize>>,
        count: usize,
        class: impl Fn(usize) -> usize,
    ) -> Option<(f64, f64)> {
        let mut table = vec![vec![0_usize; self.names.len()]; count];
        let mut totals = vec![0_usize; self.names.len()];
        for (code, &true_diagnosis) in codes.zip(self.true_diagnoses) {
            if let Some(code) = code {
                table[code][class(true_diagnosis)] += 1;
                totals[class(true_diagnosis)] += 1;
            }
        }
        let count_errors =
            |row: &Vec<usize>| row.iter().sum::<usize>() - row.iter().max().unwrap_or(&0);
        let (patient_count, baseline_errors) =
            (totals.iter().sum::<usize>(), count_errors(&totals));
        let error_count = table.iter().map(count_errors).sum::<usize>() as f64;
        let is_enough = patient_count >= MIN_SAMPLE_SIZE.max(3 * count)
            && baseline_errors >= MIN_SAMPLE_SIZE / 2;
        is_enough.then(|| {
            (
                1.0 - error_count / patient_count as f64,
                1.0 - error_count / baseline_errors as f64,
            )
        })
    }
}
