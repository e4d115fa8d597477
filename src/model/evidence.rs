//! The state of inference for one patient.

use std::sync::Arc;

use super::group::ConditionedGroup;
use crate::belief::Belief;

/// The prior and the results observed so far.
#[derive(Clone)]
pub struct Evidence {
    pub(super) log_weights: Vec<f64>,
    /// The groups with at least one finding, sorted by group index.
    pub(super) conditioned_groups: Vec<Arc<ConditionedGroup>>,
}

impl Evidence {
    /// Returns the prior updated by every observed result.
    pub fn compute_posterior(&self) -> Belief {
        Belief::from_log_weights(&self.log_weights)
            .expect("impossible results are rejected when observed")
    }

    pub(super) fn search_group_index(&self, group: usize) -> Result<usize, usize> {
        self.conditioned_groups
            .binary_search_by_key(&group, |conditioned| conditioned.group)
    }

    pub(super) fn find_group(&self, group: usize) -> Option<&ConditionedGroup> {
        self.search_group_index(group)
            .ok()
            .map(|index| &*self.conditioned_groups[index])
    }

    /// Returns `group` conditioned on its findings, or `None` if it has none or `member` has one.
    pub(super) fn find_group_if_unobserved(
        &self,
        group: usize,
        member: usize,
    ) -> Option<&ConditionedGroup> {
        let conditioned = self.find_group(group)?;
        conditioned
            .findings
            .iter()
            .all(|finding| finding.member != member)
            .then_some(conditioned)
    }
}
