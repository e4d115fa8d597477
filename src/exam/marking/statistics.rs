//! How an exam and its cases performed, by classical test theory.

use statrs::statistics::Statistics as _;

use super::candidate_result::CandidateResult;
use super::marked_attempt::{CompletionStatus, MarkedAttempt};
use super::results::ExamResults;

/// With fewer candidates, a correlation is always 1 or -1.
const MIN_CORRELATION_SAMPLES: usize = 3;
/// Marks that vary by less than this are all the same but for rounding.
const MIN_VARIANCE: f64 = 1e-12;
pub(crate) const HISTOGRAM_BINS: usize = 10;

pub struct ExamStatistics {
    /// Of those who have a mark, from the lowest up.
    pub marks: Vec<f64>,
    pub mean: Option<f64>,
    pub standard_deviation: Option<f64>,
    /// Cronbach's alpha of the weighted cases.
    pub reliability: Option<f64>,
    /// The standard error of one candidate's mark.
    pub standard_error: Option<f64>,
    pub cases: Vec<CaseStatistics>,
}

pub struct CaseStatistics {
    pub title: String,
    pub void: bool,
    /// The mean mark as a fraction of 100, so that a higher value is an easier case.
    pub difficulty: f64,
    /// The correlation of its marks with those on the rest of the exam.
    pub discrimination: Option<f64>,
    /// The candidates who did not finish it.
    pub unfinished_count: usize,
}

impl ExamStatistics {
    pub(crate) fn from_results(results: &ExamResults) -> Self {
        let mut marks: Vec<f64> = results
            .candidates
            .iter()
            .filter_map(|candidate_result| candidate_result.mark)
            .collect();
        marks.sort_by(f64::total_cmp);

        // Cases can be compared only between attempts at the same exam.
        let count = find_modal_case_count(results);
        let attempts: Vec<&MarkedAttempt> = results
            .counted_attempts()
            .filter(|marked_attempt| marked_attempt.cases.len() == count)
            .collect();
        let column = |value: &dyn Fn(&MarkedAttempt) -> f64| {
            attempts
                .iter()
                .map(|marked_attempt| value(marked_attempt))
                .collect::<Vec<f64>>()
        };
        let points = |marked_attempt: &MarkedAttempt, case: usize| {
            marked_attempt.get_weight_fraction(&marked_attempt.cases[case])
                * marked_attempt.cases[case].marks.scores.compute_net_mark()
        };
        // Unlike `computed_mark`, this may be negative, as a sum of the cases must be allowed to.
        let sum_points = |marked_attempt: &MarkedAttempt| {
            (0..count)
                .map(|case| points(marked_attempt, case))
                .sum::<f64>()
        };
        let describe = |case: usize| {
            let case_marks = column(&|marked_attempt| marked_attempt.cases[case].marks.scores.mark);
            let rest_marks =
                column(&|marked_attempt| sum_points(marked_attempt) - points(marked_attempt, case));
            let unfinished = attempts.iter().filter(|marked_attempt| {
                marked_attempt.cases[case].status != CompletionStatus::Finished
            });
            CaseStatistics {
                title: attempts[0].cases[case].marks.case().scenario.title.clone(),
                void: attempts[0].cases[case].void,
                difficulty: case_marks.iter().mean() / 100.0,
                discrimination: compute_correlation(&case_marks, &rest_marks),
                unfinished_count: unfinished.count(),
            }
        };
        let cases: Vec<CaseStatistics> = (0..count).map(describe).collect();
        let counted_cases = (0..count).filter(|&case| !cases[case].void);
        let items: Vec<Vec<f64>> = counted_cases
            .map(|case| column(&|marked_attempt| points(marked_attempt, case)))
            .collect();
        let totals = column(&sum_points);
        let reliability = compute_cronbach_alpha(&items, &totals);
        Self {
            mean: (!marks.is_empty()).then(|| marks.iter().mean()),
            standard_deviation: (marks.len() > 1).then(|| marks.iter().std_dev()),
            standard_error: reliability
                .map(|alpha| totals.iter().std_dev() * (1.0 - alpha.clamp(0.0, 1.0)).sqrt()),
            reliability,
            marks,
            cases,
        }
    }

    /// Returns the candidates whose mark is within one standard error of their pass mark.
    pub(crate) fn list_borderline<'a>(&self, results: &'a ExamResults) -> Vec<&'a CandidateResult> {
        let is_borderline = |candidate: &CandidateResult| {
            let pass_mark = candidate
                .counted_attempt()
                .map_or(results.pass_mark, |attempt| attempt.pass_mark);
            Some((candidate.mark? - pass_mark?).abs() <= self.standard_error?)
        };
        results
            .candidates
            .iter()
            .filter(|candidate| is_borderline(candidate) == Some(true))
            .collect()
    }

    pub fn compute_quantile(&self, probability: f64) -> Option<f64> {
        crate::math::interpolate_quantile(&self.marks, probability)
    }

    /// Returns the count of marks in each bin of ten points. The last bin includes 100.
    pub(crate) fn compute_histogram(&self) -> [usize; HISTOGRAM_BINS] {
        let mut bins = [0; HISTOGRAM_BINS];
        for mark in &self.marks {
            bins[((mark / 10.0) as usize).min(HISTOGRAM_BINS - 1)] += 1;
        }
        bins
    }
}

fn find_modal_case_count(results: &ExamResults) -> usize {
    let count_attempts = |count: &usize| {
        results
            .counted_attempts()
            .filter(|marked_attempt| marked_attempt.cases.len() == *count)
            .count()
    };
    (0..=results.case_count())
        .max_by_key(count_attempts)
        .unwrap_or(0)
}

fn compute_variance(values: &[f64]) -> Option<f64> {
    let has_enough_samples = values.len() >= MIN_CORRELATION_SAMPLES;
    has_enough_samples
        .then(|| values.variance())
        .filter(|&variance| variance > MIN_VARIANCE)
}

fn compute_correlation(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let scale = (compute_variance(xs)? * compute_variance(ys)?).sqrt();
    Some((xs.covariance(ys) / scale).clamp(-1.0, 1.0))
}

fn compute_cronbach_alpha(items: &[Vec<f64>], totals: &[f64]) -> Option<f64> {
    let (count, total) = (items.len() as f64, compute_variance(totals)?);
    let within: f64 = items.iter().filter_map(|item| compute_variance(item)).sum();
    (items.len() > 1).then(|| count / (count - 1.0) * (1.0 - within / total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alpha_and_correlation_match_reference_values() {
        // Variances 5/3 and 5/3, covariance 1, so the totals have variance 16/3.
        let items = [vec![1.0, 2.0, 3.0, 4.0], vec![2.0, 1.0, 4.0, 3.0]];
        assert!((compute_correlation(&items[0], &items[1]).unwrap() - 0.6).abs() < 1e-12);
        assert!(
            (compute_cronbach_alpha(&items, &[3.0, 3.0, 7.0, 7.0]).unwrap() - 0.75).abs() < 1e-12
        );
        assert_eq!(compute_correlation(&items[0], &[5.0; 4]), None);
        assert_eq!(compute_cronbach_alpha(&items[..1], &items[0]), None);
    }
}
