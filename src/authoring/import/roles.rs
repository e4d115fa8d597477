//! Selection of the diagnosis node and the test nodes.

use std::cmp::Reverse;

use super::error::ImportError;
use super::network::Network;
use super::parsed::Role;
use crate::input::names;

const DIAGNOSIS_KEYWORDS: [&str; 7] = [
    "diagnos",
    "disease",
    "fault",
    "disorder",
    "condition",
    "cancer",
    "class",
];

/// A node that could be the diagnosis.
pub struct DiagnosisCandidate<'a> {
    pub id: &'a str,
    pub name: String,
    pub child_count: usize,
    /// Whether the file marks the node as a target.
    pub is_target: bool,
    pub states: &'a [String],
}

impl Network {
    fn find_node(&self, option: &'static str, typed: &str) -> Result<usize, ImportError> {
        let ids = self.nodes.iter().map(|node| node.id.as_str());
        names::find_name_index("node", typed, ids).or_else(|lookup_error| {
            let names: Vec<String> = self
                .nodes
                .iter()
                .map(|node| node.get_display_name())
                .collect();
            let names = || names.iter().map(|name| name.trim_end_matches('?'));
            let typed = typed.trim().trim_end_matches('?');
            let is_shared = names().filter(|name| *name == typed).count() > 1;
            let found = names::find_name_index("node", typed, names())
                .ok()
                .filter(|_| !is_shared);
            found.ok_or(ImportError::UnknownNode {
                option,
                lookup_error,
            })
        })
    }

    pub(super) fn choose_diagnosis(&self, typed: &str) -> Result<usize, ImportError> {
        let node = self.find_node("--diagnosis", typed)?;
        if self.nodes[node].states.len() < 2 {
            let id = self.nodes[node].id.clone();
            return Err(ImportError::SingleStateDiagnosis { id });
        }
        Ok(node)
    }

    /// Returns the nodes in `typed`, all nodes for `all`, or by default the observations or the
    /// leaves.
    pub(super) fn choose_tests(
        &self,
        diagnosis: usize,
        typed: &[String],
    ) -> Result<Vec<usize>, ImportError> {
        let others = || (0..self.nodes.len()).filter(|&node| node != diagnosis);
        let is_observed = |&node: &usize| self.nodes[node].metadata.role == Some(Role::Observation);
        let mut tests: Vec<usize> = match typed {
            [] if others().any(|node| is_observed(&node)) => others().filter(is_observed).collect(),
            [] => {
                let children = self.list_children();
                others().filter(|&node| children[node].is_empty()).collect()
            }
            [word] if names::fold_name(word) == "all" => others().collect(),
            _ => (typed.iter().filter(|name| !name.trim().is_empty()))
                .map(|name| self.choose_test(diagnosis, name))
                .collect::<Result<_, _>>()?,
        };
        let mut seen = vec![false; self.nodes.len()];
        tests.retain(|&test| !std::mem::replace(&mut seen[test], true));
        if tests.is_empty() {
            let diagnosis_id = self.nodes[diagnosis].id.clone();
            return Err(match others().next() {
                Some(_) => ImportError::NoDefaultTests { diagnosis_id },
                None => ImportError::SingleNode { diagnosis_id },
            });
        }
        Ok(tests)
    }

    fn choose_test(&self, diagnosis: usize, typed: &str) -> Result<usize, ImportError> {
        let node = self.find_node("--tests", typed)?;
        if node == diagnosis {
            let id = self.nodes[node].id.clone();
            return Err(ImportError::DiagnosisInTests { id });
        }
        Ok(node)
    }

    /// Returns the nodes with two or more states: targets first, then those with a
    /// [`DIAGNOSIS_KEYWORDS`] match, then by descending child count.
    pub(crate) fn rank_diagnosis_candidates(&self) -> Vec<DiagnosisCandidate<'_>> {
        let nodes = self.nodes.iter().zip(self.list_children());
        let mut candidates: Vec<_> = nodes
            .filter(|(node, _)| node.states.len() > 1)
            .map(|(node, children)| DiagnosisCandidate {
                id: &node.id,
                name: node.get_display_name(),
                child_count: children.len(),
                is_target: node.metadata.role == Some(Role::Target),
                states: &node.states,
            })
            .collect();
        candidates.sort_by_cached_key(|candidate| {
            let text = names::fold_name(&format!("{} {}", candidate.id, candidate.name));
            let has_keyword = DIAGNOSIS_KEYWORDS.iter().any(|word| text.contains(word));
            Reverse((candidate.is_target, has_keyword, candidate.child_count))
        });
        candidates
    }
}
