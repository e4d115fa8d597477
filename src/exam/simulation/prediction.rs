//! What simulated attempts predict about an exam: who passes, and how reliable its marks are.

use super::blind::BlindScript;
use super::strategy::Strategy;
use crate::exam::marking::is_passing;

/// The greatest probability with which a candidate who reads no result may pass.
pub(crate) const MAX_BLIND_PASS_PROBABILITY: f64 = 0.05;
pub(crate) const TARGET_RELIABILITY: f64 = 0.8;
/// The class for which reliability is predicted, with each candidate's share of it.
const REFERENCE_CLASS: [(Strategy, f64); 3] = [
    (Strategy::SMALL_ERRORS, 0.25),
    (Strategy::MEDIUM_ERRORS, 0.5),
    (Strategy::LARGE_ERRORS, 0.25),
];
/// A case should put small errors at least this many points above large ones.
const MIN_MARK_SEPARATION: f64 = 10.0;
/// With fewer patients, a case's own means are too noisy to warn about.
const MIN_WARNING_PATIENT_COUNT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Candidate {
    Reference(Strategy),
    /// One script for each distinct case.
    BlindScript,
    /// Blind scripts that differ between equal cases, as a guess at the secret order of the mix.
    VariedGuesses,
}

impl Candidate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reference(strategy) => strategy.name,
            Self::BlindScript => "Best blind script",
            Self::VariedGuesses => "Blind guesses that vary by case",
        }
    }

    /// Returns whether an exam that this candidate passes too often must not open.
    fn must_fail(self) -> bool {
        [
            Self::BlindScript,
            Self::Reference(Strategy::NEVER_MOVES),
            Self::Reference(Strategy::NO_TESTS),
        ]
        .contains(&self)
    }

    fn weighs_evidence(self) -> bool {
        matches!(self, Self::Reference(strategy) if strategy.weighs_evidence())
    }
}

pub struct StrategyResult {
    pub candidate: Candidate,
    pub mean: f64,
    /// Between attempts: from the draw of patients, and the candidate's own errors.
    pub standard_deviation: f64,
    /// The mean mark on each case, less its deduction.
    pub case_means: Vec<f64>,
    pub(super) sorted_marks: Vec<f64>,
}

impl StrategyResult {
    pub(crate) fn compute_pass_probability(&self, pass_mark: f64) -> f64 {
        let failure_count = self
            .sorted_marks
            .partition_point(|&mark| !is_passing(mark, pass_mark));
        (self.sorted_marks.len() - failure_count) as f64 / self.sorted_marks.len() as f64
    }

    /// Returns the least whole pass mark that it reaches rarely enough; `None` if there is none.
    pub(crate) fn find_safe_pass_mark(&self) -> Option<f64> {
        let mut marks = (1..=100).map(f64::from);
        marks.find(|&mark| self.compute_pass_probability(mark) <= MAX_BLIND_PASS_PROBABILITY)
    }
}

pub struct Simulation {
    pub results: Vec<StrategyResult>,
    pub(super) borderline_index: usize,
    /// By case: what [`Candidate::BlindScript`] answers.
    pub blind_scripts: Vec<BlindScript>,
    /// By case.
    pub patient_counts: Vec<usize>,
}

pub struct Reliability {
    pub coefficient: f64,
    pub standard_error: f64,
    /// The cases like these that reach [`TARGET_RELIABILITY`]; `None` if no number does.
    pub required_case_count: Option<usize>,
}

/// A case that cannot tell the candidates apart.
pub enum WeakCase {
    /// `candidate` does as well as honest work with medium errors.
    ShortcutWins {
        candidate: Candidate,
        mark: f64,
        honest_mark: f64,
    },
    LowSeparation {
        small_error_mark: f64,
        large_error_mark: f64,
    },
}

/// A candidate who reads no result passes too often.
#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "\"{name}\" weighs no result, yet reaches the pass mark of {} in {} of attempts, and the limit is {}; {}add \
     cases, or give them more tests that matter or more conclusions",
    crate::text::format_amount(*.pass_mark),
    crate::text::format_percent(*.probability),
    crate::text::format_percent(MAX_BLIND_PASS_PROBABILITY),
    .safe_pass_mark.map(|mark| format!("raise `pass_mark` to {mark}, ")).unwrap_or_default()
)]
pub struct BlindPassError {
    pub name: &'static str,
    pub pass_mark: f64,
    pub probability: f64,
    pub safe_pass_mark: Option<f64>,
}

impl Simulation {
    /// Panics if `candidate` was not simulated.
    pub(crate) fn get_result(&self, candidate: impl Into<Candidate>) -> &StrategyResult {
        let candidate = candidate.into();
        let result = self
            .results
            .iter()
            .find(|result| result.candidate == candidate);
        result.expect("every reference candidate is simulated")
    }

    pub(crate) fn get_borderline(&self) -> &StrategyResult {
        &self.results[self.borderline_index]
    }

    /// Returns the least whole pass mark that [`Self::check_pass_mark`] accepts.
    pub(crate) fn find_safe_pass_mark(&self) -> Option<f64> {
        let mut blind = self
            .results
            .iter()
            .filter(|result| result.candidate.must_fail());
        blind.try_fold(0.0, |mark: f64, result| {
            Some(mark.max(result.find_safe_pass_mark()?))
        })
    }

    /// Returns the borderline candidate's mean, or the least safe pass mark if that is higher.
    pub(crate) fn suggest_pass_mark(&self) -> Option<f64> {
        Some(
            self.find_safe_pass_mark()?
                .max(self.get_borderline().mean.round()),
        )
    }

    pub(crate) fn check_pass_mark(&self, pass_mark: f64) -> Result<(), BlindPassError> {
        let blind = self
            .results
            .iter()
            .filter(|result| result.candidate.must_fail());
        let probabilities =
            blind.map(|result| (result, result.compute_pass_probability(pass_mark)));
        match probabilities.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((result, probability)) if probability > MAX_BLIND_PASS_PROBABILITY => {
                Err(BlindPassError {
                    name: result.candidate.name(),
                    pass_mark,
                    probability,
                    safe_pass_mark: self.find_safe_pass_mark(),
                })
            }
            _ => Ok(()),
        }
    }

    /// Reliability is the variance between the candidates' means, over that plus the variance
    /// between one candidate's attempts.
    pub(crate) fn predict_reliability(&self) -> Reliability {
        let average = |get_value: &dyn Fn(&StrategyResult) -> f64| -> f64 {
            REFERENCE_CLASS
                .iter()
                .map(|&(strategy, share)| share * get_value(self.get_result(strategy)))
                .sum()
        };
        let mean = average(&|result| result.mean);
        let true_variance = average(&|result| (result.mean - mean).powi(2));
        // Resampling n patients understates their variance by (n - 1) / n.
        let sample_size =
            self.patient_counts.iter().sum::<usize>() as f64 / self.patient_counts.len() as f64;
        let error_variance = average(&|result| result.standard_deviation.powi(2)) * sample_size
            / (sample_size - 1.0).max(1.0);
        // The Spearman-Brown formula.
        let length_factor =
            TARGET_RELIABILITY / (1.0 - TARGET_RELIABILITY) * error_variance / true_variance;
        let case_count = (length_factor * self.patient_counts.len() as f64).ceil();
        Reliability {
            coefficient: true_variance / (true_variance + error_variance).max(f64::MIN_POSITIVE),
            standard_error: error_variance.sqrt(),
            required_case_count: (case_count < 1e4).then(|| (case_count as usize).max(1)),
        }
    }

    /// Returns the candidate who does best on a case without weighing the evidence.
    pub(crate) fn find_best_shortcut(&self, case_index: usize) -> &StrategyResult {
        let shortcuts = self
            .results
            .iter()
            .filter(|result| !result.candidate.weighs_evidence());
        let best =
            shortcuts.max_by(|a, b| a.case_means[case_index].total_cmp(&b.case_means[case_index]));
        best.expect("shortcuts are always simulated")
    }

    pub(crate) fn find_weakness(&self, case_index: usize) -> Option<WeakCase> {
        let [small_error_mark, honest_mark, large_error_mark] =
            REFERENCE_CLASS.map(|(strategy, _)| self.get_result(strategy).case_means[case_index]);
        let shortcut = self.find_best_shortcut(case_index);
        let (candidate, mark) = (shortcut.candidate, shortcut.case_means[case_index]);
        if self.patient_counts[case_index] < MIN_WARNING_PATIENT_COUNT {
            None
        } else if mark >= honest_mark {
            Some(WeakCase::ShortcutWins {
                candidate,
                mark,
                honest_mark,
            })
        } else {
            (small_error_mark - large_error_mark < MIN_MARK_SEPARATION).then_some(
                WeakCase::LowSeparation {
                    small_error_mark,
                    large_error_mark,
                },
            )
        }
    }
}

impl From<Strategy> for Candidate {
    fn from(strategy: Strategy) -> Self {
        Self::Reference(strategy)
    }
}
