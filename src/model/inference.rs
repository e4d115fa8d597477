//! The compiled model: predictive distributions, likelihoods and conditioning on results.

use std::sync::{Arc, OnceLock};

use super::density::Density;
use super::evidence::Evidence;
use super::gain_table::GainTable;
use super::group::{ConditionedGroup, Group, get_member_densities};
use super::junction_tree::JunctionTree;
use super::lanes;
use super::outcome::{Finding, Outcome};
use crate::belief::Belief;
use crate::math;

/// The distribution of a test's result under each diagnosis, given the earlier results.
#[derive(Clone, Debug, PartialEq)]
pub enum Predictive {
    /// Probabilities, indexed by diagnosis and then result.
    Levels(Vec<Vec<f64>>),
    Measured(Vec<Density>),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("no diagnosis can give these results together")]
pub struct ImpossibleResultsError;

pub struct Model {
    prior: Belief,
    pub(super) groups: Vec<Group>,
    /// For each test, its group index and its member index within that group.
    pub(super) test_locations: Vec<(usize, usize)>,
    /// The gain table of every test before any result, ordered by group, and each group's offset in
    /// it.
    pub(super) unconditioned_gains: OnceLock<(GainTable, Vec<usize>)>,
}

impl Model {
    pub(super) fn new(prior: Belief, groups: Vec<Group>) -> Self {
        let mut test_locations = Vec::new();
        for (group, tests) in groups.iter().map(Group::list_tests).enumerate() {
            for (member, test) in tests.into_iter().enumerate() {
                test_locations.resize(test_locations.len().max(test + 1), (0, 0));
                test_locations[test] = (group, member);
            }
        }
        Self {
            prior,
            groups,
            test_locations,
            unconditioned_gains: OnceLock::new(),
        }
    }

    pub fn prior(&self) -> &Belief {
        &self.prior
    }

    pub fn create_evidence(&self, prior: &Belief) -> Evidence {
        Evidence {
            log_weights: prior.iter().map(|p| p.ln()).collect(),
            conditioned_groups: Vec::new(),
        }
    }

    /// Returns whether `test` and `other` can be dependent given the diagnosis.
    pub(crate) fn are_related(&self, test: usize, other: usize) -> bool {
        self.test_locations[test].0 == self.test_locations[other].0
    }

    /// Returns the tests of each group. Groups are independent given the diagnosis.
    pub(crate) fn list_groups(&self) -> impl Iterator<Item = Vec<usize>> {
        self.groups
            .iter()
            .map(Group::list_tests)
            .filter(|tests| !tests.is_empty())
    }

    /// Returns the distribution of `test` given `evidence`, or given no results if `test` is
    /// already observed.
    pub fn compute_predictive(&self, evidence: &Evidence, test: usize) -> Predictive {
        let (group, member) = self.test_locations[test];
        let conditioned = evidence.find_group_if_unobserved(group, member);
        match &self.groups[group] {
            Group::Measured(panel) => {
                Predictive::Measured(get_member_densities(panel, member, conditioned).to_vec())
            }
            Group::Discrete(tree) => {
                let rows = self.get_level_rows(tree, member, conditioned);
                let column =
                    |diagnosis: usize| rows.clone().map(|row| row[diagnosis].min(1.0)).collect();
                Predictive::Levels((0..self.prior.len()).map(column).collect())
            }
        }
    }

    /// Returns the log likelihood of `outcome` under each diagnosis, given `evidence`. It is
    /// negative infinity only where `outcome` is impossible.
    pub fn compute_log_likelihood(
        &self,
        evidence: &Evidence,
        test: usize,
        outcome: Outcome,
    ) -> Vec<f64> {
        let (group, member) = self.test_locations[test];
        let conditioned = evidence.find_group_if_unobserved(group, member);
        let log_likelihood = match (&self.groups[group], outcome) {
            (Group::Discrete(tree), Outcome::Level(level)) => {
                let row = self.get_level_rows(tree, member, conditioned).nth(level);
                row.map(|row| row.iter().map(|p| p.ln()).collect())
            }
            (Group::Measured(panel), Outcome::Value(value)) => {
                let densities = get_member_densities(panel, member, conditioned).iter();
                Some(densities.map(|density| density.log_pdf(value)).collect())
            }
            _ => None,
        };
        log_likelihood.unwrap_or_else(|| vec![f64::NEG_INFINITY; self.prior.len()])
    }

    /// Returns one row for each result of `member`: its probability under each diagnosis.
    fn get_level_rows<'a>(
        &self,
        tree: &'a JunctionTree,
        member: usize,
        conditioned: Option<&'a ConditionedGroup>,
    ) -> impl Iterator<Item = &'a [f64]> + Clone + use<'a> {
        let diagnosis_count = self.prior.len();
        let level_likelihoods = conditioned.map_or(&tree.initial_likelihoods, |conditioned| {
            &conditioned.level_likelihoods
        });
        let rows = level_likelihoods[tree.members[member].cells.clone()]
            .chunks_exact(lanes::compute_width(diagnosis_count));
        rows.map(move |row| &row.as_flattened()[..diagnosis_count])
    }

    /// Conditions `evidence` on `outcome`. On error, `evidence` is unchanged.
    pub fn observe_result(
        &self,
        evidence: &mut Evidence,
        test: usize,
        outcome: Outcome,
    ) -> Result<(), ImpossibleResultsError> {
        self.observe_results(evidence, &[(test, outcome)])
    }

    /// Conditions `evidence` on all `results`, updating each group once. On error, `evidence` is
    /// unchanged.
    pub fn observe_results(
        &self,
        evidence: &mut Evidence,
        results: &[(usize, Outcome)],
    ) -> Result<(), ImpossibleResultsError> {
        let mut log_weights = evidence.log_weights.clone();
        let changed = self
            .partition_by_group(results)
            .into_iter()
            .map(|(group, mut findings)| {
                let before = evidence.find_group(group);
                findings.extend(before.iter().flat_map(|before| &before.findings));
                let after = self.condition_group(group, findings)?;
                for (diagnosis, weight) in log_weights.iter_mut().enumerate() {
                    if weight.is_finite() {
                        let previous_log_likelihood =
                            before.map_or(0.0, |before| before.log_likelihood[diagnosis]);
                        *weight += after.log_likelihood[diagnosis] - previous_log_likelihood;
                    }
                }
                Ok(Arc::new(after))
            });
        let changed: Vec<Arc<ConditionedGroup>> = changed.collect::<Result<_, _>>()?;
        let max_weight = math::find_max(log_weights.iter().copied());
        if !max_weight.is_finite() {
            return Err(ImpossibleResultsError);
        }
        // After an extreme measurement, unnormalised log weights would lose later updates to
        // rounding.
        log_weights
            .iter_mut()
            .for_each(|weight| *weight -= max_weight);
        evidence.log_weights = log_weights;
        for conditioned in changed {
            match evidence.search_group_index(conditioned.group) {
                Ok(index) => evidence.conditioned_groups[index] = conditioned,
                Err(index) => evidence.conditioned_groups.insert(index, conditioned),
            }
        }
        Ok(())
    }

    /// Returns the index and findings of each group in `results`, sorted by group and then member.
    pub(super) fn partition_by_group(
        &self,
        results: &[(usize, Outcome)],
    ) -> Vec<(usize, Vec<Finding>)> {
        let mut results = results.to_vec();
        results.sort_by_key(|(test, _)| self.test_locations[*test]);
        let finding = |&(test, outcome): &(usize, Outcome)| Finding {
            member: self.test_locations[test].1,
            outcome,
        };
        let chunks = results.chunk_by(|a, b| self.are_related(a.0, b.0));
        chunks
            .map(|chunk| {
                (
                    self.test_locations[chunk[0].0].0,
                    chunk.iter().map(finding).collect(),
                )
            })
            .collect()
    }

    fn condition_group(
        &self,
        group: usize,
        mut findings: Vec<Finding>,
    ) -> Result<ConditionedGroup, ImpossibleResultsError> {
        findings.sort_by_key(|finding| finding.member);
        findings.dedup_by_key(|finding| (finding.member, finding.outcome));
        if findings
            .windows(2)
            .any(|pair| pair[0].member == pair[1].member)
        {
            return Err(ImpossibleResultsError);
        }
        let log_likelihood;
        let (mut level_likelihoods, mut densities) = (Vec::new(), Vec::new());
        match &self.groups[group] {
            Group::Discrete(tree) => {
                (log_likelihood, level_likelihoods) = tree.condition_on_findings(&findings)
            }
            Group::Measured(panel) => {
                (log_likelihood, densities) = panel.condition_on_findings(&findings)
            }
        }
        Ok(ConditionedGroup {
            group,
            findings,
            log_likelihood,
            level_likelihoods,
            densities,
            gain_table: OnceLock::new(),
        })
    }
}
