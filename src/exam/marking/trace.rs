//! What a sequence of tests yields for one patient, whatever beliefs were stated.

use std::collections::HashMap;
use std::sync::Arc;

use crate::belief::Belief;
use crate::case::{Case, OrderError, Policy, Workup};
use crate::exam::records::Appraisal;
use crate::math::{find_max, logit};
use crate::model::Outcome;

/// What determined a case's completeness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletenessBasis {
    SetOrder {
        test_count: usize,
    },
    Unanswered,
    Settled,
    /// The fraction of the ideal diagnostician's expected gain.
    Gain,
    /// The fraction of the log-odds distance from the prior to the threshold.
    LogOdds,
}

#[derive(Clone, Debug)]
pub struct TracedStep {
    pub test: usize,
    pub outcome: Outcome,
    /// Of `outcome` under each diagnosis, given the earlier results.
    pub log_likelihood: Vec<f64>,
    pub posterior: Belief,
    /// False for a step after the case was settled.
    pub is_counted: bool,
    /// T at the true posterior; `None` if there was no real choice, or if regret is marked.
    pub choice: Option<f64>,
    /// The most informative test, where `choice` is marked.
    pub best_test: Option<usize>,
}

#[derive(Clone)]
pub struct Trace {
    pub case: Arc<Case>,
    pub steps: Vec<TracedStep>,
    /// `None` where regret marks an early stop instead.
    pub completeness: Option<(f64, CompletenessBasis)>,
    /// `None` where the tests are marked by information gain.
    pub appraisal: Option<Appraisal>,
}

impl Trace {
    pub(crate) fn counted_steps(&self) -> &[TracedStep] {
        &self.steps[..self.steps.partition_point(|step| step.is_counted)]
    }

    pub(crate) fn final_posterior(&self) -> &Belief {
        (self.steps.last()).map_or(self.case.get_prior(), |step| &step.posterior)
    }

    /// Returns the probability of `declared_diagnosis` over the largest one; 0 if there is none.
    pub(crate) fn score_diagnosis(&self, declared_diagnosis: Option<usize>) -> f64 {
        let posterior = self.final_posterior();
        declared_diagnosis.map_or(0.0, |declared| {
            posterior[declared] / find_max(posterior.iter().copied())
        })
    }
}

/// Traces sequences of tests for one case, and computes the gains of each state once.
pub struct Tracer {
    case: Arc<Case>,
    /// By the tests done, in ascending order. One patient has one result for each test.
    gains: HashMap<Vec<usize>, Arc<[f64]>>,
}

impl Tracer {
    pub fn new(case: Arc<Case>) -> Self {
        let gains = HashMap::new();
        Self { case, gains }
    }

    pub fn case(&self) -> &Arc<Case> {
        &self.case
    }

    /// Returns each test's gain at the true posterior.
    pub fn get_gains(&mut self, workup: &Workup) -> Arc<[f64]> {
        let mut key = workup.ordered_tests().to_vec();
        key.sort_unstable();
        let compute = || workup.compute_gains(&workup.compute_posterior()).into();
        self.gains.entry(key).or_insert_with(compute).clone()
    }

    /// With no `appraisal`, the tests are scored by information gain. Fails if the case's rules
    /// or figures do not allow them.
    pub(crate) fn trace_tests(
        &mut self,
        tests: &[usize],
        appraisal: Option<Appraisal>,
    ) -> Result<Trace, OrderError> {
        let case = self.case.clone();
        let is_marked_by_gain = case.rules.order.is_none() && appraisal.is_none();
        let mut workup = Workup::new(case.clone());
        let mut is_settled = is_marked_by_gain && case.is_settled(case.get_prior());
        let (mut steps, mut total_gain) = (Vec::with_capacity(tests.len()), 0.0);
        for &test in tests {
            let (mut choice, mut best_test) = (None, None);
            if is_marked_by_gain && !is_settled {
                let gains = self.get_gains(&workup);
                choice = workup.compute_test_selection(&gains, test);
                best_test = workup.find_best_test(&gains);
                total_gain += gains[test];
            }
            let outcome = workup.get_outcome(test)?;
            let log_likelihood =
                case.scenario
                    .model
                    .compute_log_likelihood(workup.evidence(), test, outcome);
            workup.order_test(test)?;
            let (posterior, is_counted) = (workup.compute_posterior(), !is_settled);
            is_settled |= is_marked_by_gain && case.is_settled(&posterior);
            steps.push(TracedStep {
                test,
                outcome,
                log_likelihood,
                posterior,
                is_counted,
                choice,
                best_test,
            });
        }
        let completeness = match (&case.rules.order, steps.last()) {
            (Some(order), _) => Some((
                steps.len() as f64 / order.len().max(1) as f64,
                CompletenessBasis::SetOrder {
                    test_count: order.len(),
                },
            )),
            _ if !is_marked_by_gain => None,
            _ if is_settled => Some((1.0, CompletenessBasis::Settled)),
            (None, None) => Some((0.0, CompletenessBasis::Unanswered)),
            (None, Some(last)) => {
                let by_gain = self.compute_gain_fraction(total_gain);
                Some(match compute_log_odds_progress(&case, &last.posterior) {
                    progress if progress > by_gain => {
                        (progress.min(1.0), CompletenessBasis::LogOdds)
                    }
                    _ => (by_gain, CompletenessBasis::Gain),
                })
            }
        };
        Ok(Trace {
            case,
            steps,
            completeness,
            appraisal,
        })
    }

    /// Returns the next test of `policy` at the true posterior, or `None` to stop.
    pub fn choose_test(&mut self, policy: &Policy, workup: &Workup) -> Option<usize> {
        policy.choose_test_at(workup, &workup.compute_posterior(), || {
            self.get_gains(workup)
        })
    }

    /// Returns `total_gain` as a fraction of the ideal diagnostician's, at most 1.
    fn compute_gain_fraction(&mut self, total_gain: f64) -> f64 {
        let (mut workup, mut ideal_gain) = (Workup::new(self.case.clone()), 0.0);
        while let Some(test) = self.choose_test(&Policy::InformationGain, &workup) {
            let gain = self.get_gains(&workup)[test];
            if workup.order_test(test).is_err() {
                break;
            }
            ideal_gain += gain;
        }
        if total_gain >= ideal_gain {
            1.0
        } else {
            total_gain / ideal_gain
        }
    }
}

/// Returns the log-odds change of the largest probability from the prior to `posterior`, as a
/// fraction of the change needed to reach `case.rules.threshold`.
fn compute_log_odds_progress(case: &Case, posterior: &Belief) -> f64 {
    let [start, end] = [case.get_prior(), posterior].map(|belief| find_max(belief.iter().copied()));
    let threshold = case.rules.threshold;
    if start >= threshold || case.find_not_ruled_out(posterior).next().is_some() {
        return 0.0;
    }
    ((logit(end) - logit(start)) / (logit(threshold) - logit(start))).max(0.0)
}
