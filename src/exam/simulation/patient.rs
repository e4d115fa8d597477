//! One patient as simulated candidates work and are marked on them.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use crate::case::{Case, Policy, Workup};
use crate::exam::definition::Weights;
use crate::exam::file_names::compute_digest;
use crate::exam::marking::{CaseAnswers, Trace, Tracer};
use crate::exam::records::{Appraisal, MarkingRules};
use crate::planner::Effort;

/// No simulated candidate orders more tests, which bounds the work on very large scenarios.
pub(crate) const MAX_SIMULATED_STEPS: usize = 60;

pub struct SimulatedPatient {
    pub tracer: Tracer,
    pub policy: Policy,
    pub weights: Weights,
}

impl SimulatedPatient {
    pub fn new(case: Case, weights: Weights) -> Self {
        let policy = Policy::with_effort(&case, Effort::Quick);
        Self {
            tracer: Tracer::new(Arc::new(case)),
            policy,
            weights,
        }
    }

    pub fn case(&self) -> &Arc<Case> {
        self.tracer.case()
    }

    /// Returns the ideal diagnostician's next test. A set order is followed to its end.
    pub(crate) fn choose_ideal_test(&mut self, workup: &Workup) -> Option<usize> {
        if workup.case().rules.order.is_some() {
            return workup.allowed_tests().next();
        }
        self.tracer.choose_test(&self.policy, workup)
    }

    /// Returns `None` if this patient cannot have `tests`.
    pub(crate) fn trace_tests(&mut self, tests: &[usize]) -> Option<Trace> {
        let appraisal = Appraisal::compute(&self.policy, self.case(), tests, None);
        self.tracer.trace_tests(tests, appraisal).ok()
    }

    /// Returns the mark less the deduction.
    pub(crate) fn compute_net_mark(&mut self, tests: &[usize], answers: &CaseAnswers) -> f64 {
        let Some(trace) = self.trace_tests(tests) else {
            return 0.0;
        };
        MarkingRules::CURRENT
            .score_answers(&trace, answers, self.weights)
            .compute_net_mark()
    }
}

/// Returns a generator that no other `seed` and `numbers` share.
pub(crate) fn derive_rng(seed: &[u8], numbers: &[usize]) -> ChaCha8Rng {
    let numbers: Vec<u8> = numbers
        .iter()
        .flat_map(|&number| (number as u64).to_le_bytes())
        .collect();
    ChaCha8Rng::from_seed(compute_digest([seed, &numbers]))
}
