//! Ranks a scenario's unused tests by gain, for a series of queries.

use super::Scenario;
use crate::belief::Belief;
use crate::model::{self, Evidence, Outcome};

/// A list of impossible results is reduced to a minimal subset only within this length.
const MAX_MINIMIZED_RESULTS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum ObservationError {
    #[error("the test `{test_id}` is given two results")]
    DuplicateTest { test_id: String },
    #[error("impossible results: no diagnosis can give {results}")]
    Impossible { results: String },
}

/// Keeps its evidence between queries, since a query often adds one result to the previous one.
pub struct Ranker<'a> {
    pub scenario: &'a Scenario,
    initial_evidence: Evidence,
    evidence: Evidence,
    /// By test.
    observed: Vec<Option<Outcome>>,
}

pub struct Ranking {
    pub posterior: Belief,
    /// The belief at which `gains` are computed, if it is not the posterior.
    pub belief: Option<Belief>,
    /// By test.
    pub gains: Vec<f64>,
    /// The unused tests, by descending gain.
    pub order: Vec<usize>,
}

impl<'a> Ranker<'a> {
    pub fn new(scenario: &'a Scenario, prior: &Belief) -> Self {
        let start = scenario.model.create_evidence(prior);
        Self {
            scenario,
            evidence: start.clone(),
            initial_evidence: start,
            observed: vec![None; scenario.tests.len()],
        }
    }

    /// Makes these the only results, and returns the posterior.
    pub(crate) fn set_observations(
        &mut self,
        results: &[(usize, Outcome)],
    ) -> Result<Belief, ObservationError> {
        let mut observed = vec![None; self.observed.len()];
        for &(test, outcome) in results {
            if observed[test]
                .replace(outcome)
                .is_some_and(|other| other != outcome)
            {
                let test_id = self.scenario.tests[test].id.clone();
                return Err(ObservationError::DuplicateTest { test_id });
            }
        }
        if self
            .observed
            .iter()
            .zip(&observed)
            .any(|(old, new)| old.is_some() && old != new)
        {
            self.evidence.clone_from(&self.initial_evidence);
            self.observed.fill(None);
        }
        let added = results
            .iter()
            .copied()
            .filter(|(test, _)| self.observed[*test].is_none());
        let added: Vec<_> = added.collect();
        if self
            .scenario
            .model
            .observe_results(&mut self.evidence, &added)
            .is_err()
        {
            let results = self.scenario.format_results(&self.find_conflict(results));
            return Err(ObservationError::Impossible { results });
        }
        self.observed = observed;
        Ok(self.evidence.compute_posterior())
    }

    /// Returns a minimal subset of `results` that is impossible.
    fn find_conflict(&self, results: &[(usize, Outcome)]) -> Vec<(usize, Outcome)> {
        let mut conflict = results.to_vec();
        for index in (0..results.len().min(MAX_MINIMIZED_RESULTS)).rev() {
            let dropped = conflict.remove(index);
            if self
                .scenario
                .model
                .observe_results(&mut self.initial_evidence.clone(), &conflict)
                .is_ok()
            {
                conflict.insert(index, dropped);
            }
        }
        conflict
    }

    pub fn rank_tests(&self, posterior: Belief, belief: Option<Belief>) -> Ranking {
        let gains = self
            .scenario
            .model
            .compute_gains(&self.evidence, belief.as_ref().unwrap_or(&posterior));
        let unused = (0..gains.len()).filter(|&test| {
            self.observed[test].is_none() && !self.scenario.tests[test].is_presenting
        });
        Ranking {
            order: model::rank_tests(&gains, unused),
            posterior,
            belief,
            gains,
        }
    }
}
