//! Conversion of a network to a scenario draft.

use super::naming::format_id;
use super::network::Network;
use crate::scenario::write::{
    Diagnosis, Discrete, Draft, Hidden, ProbabilityTable, Test, TestKind,
};

/// The default network names of common editors.
const DEFAULT_NAMES: [&str; 5] = ["unknown", "unnamed", "network", "network1", "no_name"];

const HEADER_COMMENT: &str = "\
Each row gives the chances of a node's results or states. Its label is the diagnosis, where that \
matters, and then the state of each node in `given`; the last of them varies fastest. A [[hidden]] \
node links the others but cannot be ordered.";

impl Network {
    pub(super) fn build_draft(&self, file: &str, diagnosis: usize, tests: &[usize]) -> Draft {
        let target = &self.nodes[diagnosis];
        let risk = self.build_probability_table(diagnosis, diagnosis);
        let priors = risk.given.is_empty().then(|| &risk.rows[0]);
        let diagnoses = (target
            .states
            .iter()
            .zip(target.format_diagnosis_names())
            .enumerate())
        .map(|(state, (id, name))| Diagnosis {
            id: id.clone(),
            name: Some(name),
            prior: priors.map(|priors| priors[state]),
            ..Diagnosis::default()
        })
        .collect();
        let is_root = |&node: &usize| self.nodes[node].parents.is_empty();
        let roots = (0..self.nodes.len()).filter(is_root);
        let is_cause = self.mask_with_ancestors(roots.chain([diagnosis]));
        let has_causes = tests.iter().any(|&test| is_cause[test]);
        let test = |&test: &usize| {
            let node = &self.nodes[test];
            let category = if is_cause[test] {
                "risk factor"
            } else {
                "finding"
            };
            Test {
                id: node.id.clone(),
                name: Some(node.get_display_name()),
                category: has_causes.then(|| category.to_owned()),
                description: node.metadata.description.clone(),
                cost: node.metadata.cost,
                kind: TestKind::Discrete(Discrete {
                    results: node.states.clone(),
                    probabilities: self.build_probability_table(test, diagnosis),
                    ..Discrete::default()
                }),
                ..Test::default()
            }
        };
        let metadata = self
            .metadata
            .description
            .iter()
            .map(|text| format!("\n\n{text}"));
        Draft {
            comment: format!(
                "Imported from {file}. {HEADER_COMMENT}{}",
                String::from_iter(metadata)
            ),
            title: self.choose_title(file),
            source: Some(format!("The Bayesian network in {file}")),
            description: target.metadata.description.clone(),
            diagnoses,
            tests: tests.iter().map(test).collect(),
            hidden: self.build_hidden_nodes(diagnosis, tests),
            risk: Some(risk).filter(|risk| !risk.given.is_empty()),
            ..Draft::default()
        }
    }

    fn choose_title(&self, file: &str) -> String {
        let is_custom = |label: &&str| !DEFAULT_NAMES.contains(&label.to_lowercase().as_str());
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        match self.metadata.label.as_deref().filter(is_custom) {
            Some(label) if label.contains(' ') => label.to_owned(),
            label => format_id(label.unwrap_or(if stem.is_empty() { file } else { stem })),
        }
    }

    /// Keeps only ancestors of the tests and the diagnosis; the other nodes marginalise to one.
    fn build_hidden_nodes(&self, diagnosis: usize, tests: &[usize]) -> Vec<Hidden> {
        let visible = || tests.iter().copied().chain([diagnosis]);
        let mut is_hidden = self.mask_with_ancestors(visible());
        visible().for_each(|node| is_hidden[node] = false);
        (self.nodes.iter().enumerate())
            .filter(|&(position, _)| is_hidden[position])
            .map(|(position, node)| Hidden {
                comment: node.metadata.label.clone().unwrap_or_default(),
                id: node.id.clone(),
                states: node.states.clone(),
                probabilities: self.build_probability_table(position, diagnosis),
            })
            .collect()
    }

    /// A node's table, reordered so that the diagnosis varies slowest.
    fn build_probability_table(&self, node: usize, diagnosis: usize) -> ProbabilityTable {
        let node = &self.nodes[node];
        let size = |&parent: &usize| self.nodes[parent].states.len();
        let diagnosis_axis = node.parents.iter().position(|&parent| parent == diagnosis);
        let mut rows: Vec<_> = node.table.chunks(node.states.len()).enumerate().collect();
        if let Some(diagnosis_axis) = diagnosis_axis {
            let stride: usize = node.parents[diagnosis_axis + 1..]
                .iter()
                .map(size)
                .product();
            rows.sort_by_key(|(row, _)| row / stride % size(&diagnosis));
        }
        let given = (node.parents.iter()).filter(|&&parent| parent != diagnosis);
        ProbabilityTable {
            by_diagnosis: diagnosis_axis.is_some(),
            given: given.map(|&parent| self.nodes[parent].id.clone()).collect(),
            rows: rows.into_iter().map(|(_, row)| row.to_vec()).collect(),
        }
    }
}
