//! A group of tests that is independent of all other groups given the diagnosis.

use std::sync::OnceLock;

use super::density::Density;
use super::gain_table::GainTable;
use super::junction_tree::JunctionTree;
use super::lanes::{self, Lanes};
use super::outcome::{Finding, list_unobserved_members};
use super::panel::Panel;
use super::quadrature;

pub enum Group {
    Discrete(JunctionTree),
    Measured(Panel),
}

/// A group conditioned on its `findings`, which are sorted by member.
pub struct ConditionedGroup {
    pub group: usize,
    pub findings: Vec<Finding>,
    pub log_likelihood: Vec<f64>,
    /// For a junction tree, its members' likelihoods. Empty once every member has a finding.
    pub level_likelihoods: Vec<Lanes>,
    /// For a panel, its densities, indexed by member and then diagnosis.
    pub densities: Vec<Density>,
    pub gain_table: OnceLock<GainTable>,
}

impl Group {
    pub(crate) fn list_tests(&self) -> Vec<usize> {
        match self {
            Self::Discrete(tree) => tree.members.iter().map(|member| member.test).collect(),
            Self::Measured(panel) => panel.members.iter().map(|member| member.test).collect(),
        }
    }

    /// Appends the rows of every member without a finding to `gain_table`.
    pub(crate) fn append_gain_rows(
        &self,
        conditioned: Option<&ConditionedGroup>,
        diagnosis_count: usize,
        gain_table: &mut GainTable,
    ) {
        let findings = conditioned.map_or(&[][..], |conditioned| &conditioned.findings);
        lanes::run_vectorized(
            lanes::compute_width(diagnosis_count),
            #[inline(always)]
            |width| match self {
                Self::Discrete(tree) => {
                    let level_likelihoods = conditioned
                        .map_or(&tree.initial_likelihoods, |conditioned| {
                            &conditioned.level_likelihoods
                        });
                    for index in list_unobserved_members(tree.members.len(), findings) {
                        let member = &tree.members[index];
                        gain_table.push_test(
                            member.test,
                            &level_likelihoods[member.cells.clone()],
                            width,
                        );
                    }
                }
                Self::Measured(panel) => {
                    for index in list_unobserved_members(panel.members.len(), findings) {
                        let densities = get_member_densities(panel, index, conditioned);
                        let likelihood = quadrature::compute_likelihood(densities, width);
                        gain_table.push_test(panel.members[index].test, &likelihood, width);
                    }
                }
            },
        );
    }
}

/// Returns the density of `member` under each diagnosis, given the findings in `conditioned`.
pub(crate) fn get_member_densities<'a>(
    panel: &'a Panel,
    member: usize,
    conditioned: Option<&'a ConditionedGroup>,
) -> &'a [Density] {
    let marginals = &panel.members[member].densities;
    conditioned.map_or(marginals, |conditioned| {
        &conditioned.densities[member * marginals.len()..][..marginals.len()]
    })
}
