//! Traversals of the best policy: its first levels, and the set of moves that it uses.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::planning::{Branch, Planner};
use super::problem::Move;
use super::setup::PlanError;
use crate::belief::Belief;
use crate::model::Outcome;

const MAX_DEPTH: usize = 3;
/// The likeliest results of a test are kept, up to this many.
const MAX_BRANCHES: usize = 8;
/// No node of a [`PolicyTree`] is expanded once this many states have been evaluated.
const MAX_TREE_STATES: usize = 12;
/// [`collect_policy_moves`] visits at most this many states.
const MAX_VISITED_STATES: usize = 2000;

/// The first levels of the best policy.
pub struct PolicyTree {
    /// The root is at index 0.
    pub nodes: Vec<PolicyNode>,
}

pub struct PolicyNode {
    pub choice: Move,
    /// Empty for an action, and for a test that was not expanded.
    pub edges: Vec<PolicyEdge>,
    /// The number of results beyond `MAX_BRANCHES`.
    pub omitted_count: usize,
    results: Vec<(usize, Outcome)>,
    /// The probability of reaching this node from the root.
    path_probability: f64,
    depth: usize,
}

/// One result, or adjacent bands of a measurement that lead to the same action.
pub struct PolicyEdge {
    pub test: usize,
    pub branch: Branch,
    /// After `branch.outcome`.
    pub posterior: Belief,
    /// An index into [`PolicyTree::nodes`].
    pub child: usize,
}

impl PolicyTree {
    /// Expands the policy after `results`, the likeliest paths first.
    pub fn build(planner: &Planner, results: &[(usize, Outcome)]) -> Result<Self, PlanError> {
        let root = PolicyNode {
            choice: planner.evaluate(results)?.get_best_move(),
            edges: Vec::new(),
            omitted_count: 0,
            results: results.to_vec(),
            path_probability: 1.0,
            depth: 0,
        };
        let mut tree = Self { nodes: vec![root] };
        let (mut frontier, mut state_count) = (vec![0], 0);
        while let Some(index) = frontier.pop().filter(|_| state_count < MAX_TREE_STATES) {
            let node = &mut tree.nodes[index];
            let (Move::Test(test), ..MAX_DEPTH) = (node.choice, node.depth) else {
                continue;
            };
            let mut branches = planner.list_branches(&node.results, test)?;
            node.omitted_count = branches.len().saturating_sub(MAX_BRANCHES);
            if node.omitted_count > 0 {
                branches.sort_by(|a, b| b.probability.total_cmp(&a.probability));
                branches.truncate(MAX_BRANCHES);
            }
            state_count += branches.len();
            tree.add_children(planner, index, test, branches)?;
            frontier.extend(tree.nodes[index].edges.iter().map(|edge| edge.child));
            let get_probability = |index: usize| tree.nodes[index].path_probability;
            frontier.sort_by(|&a, &b| get_probability(a).total_cmp(&get_probability(b)));
        }
        Ok(tree)
    }

    fn add_children(
        &mut self,
        planner: &Planner,
        parent: usize,
        test: usize,
        branches: Vec<Branch>,
    ) -> Result<(), PlanError> {
        let evaluate = |branch: Branch| {
            let results = append_result(&self.nodes[parent].results, test, &branch);
            Ok((branch, planner.evaluate(&results)?))
        };
        let evaluated: Vec<_> = branches
            .into_par_iter()
            .map(evaluate)
            .collect::<Result<_, PlanError>>()?;
        let runs = evaluated.chunk_by(|(branch, a), (_, b)| {
            branch.band.is_some()
                && matches!(a.get_best_move(), Move::Act(_))
                && a.get_best_move() == b.get_best_move()
        });
        for run in runs {
            let ((first, evaluation), (last, _)) = (&run[0], &run[run.len() - 1]);
            let branch = Branch {
                outcome: first.outcome,
                probability: run.iter().map(|(branch, _)| branch.probability).sum(),
                band: (first.band.zip(last.band)).map(|((start, _), (_, end))| (start, end)),
            };
            let child = self.nodes.len();
            let node = &mut self.nodes[parent];
            node.edges.push(PolicyEdge {
                test,
                branch,
                posterior: evaluation.belief.clone(),
                child,
            });
            let child_node = PolicyNode {
                choice: evaluation.get_best_move(),
                edges: Vec::new(),
                omitted_count: 0,
                results: append_result(&node.results, test, &branch),
                path_probability: node.path_probability * branch.probability,
                depth: node.depth + 1,
            };
            self.nodes.push(child_node);
        }
        Ok(())
    }
}

/// Returns every move that the best policy makes for some patient, or `None` if the policy is an
/// estimate or has more than `MAX_VISITED_STATES` states.
pub(crate) fn collect_policy_moves(planner: &Planner) -> Result<Option<BTreeSet<Move>>, PlanError> {
    let (mut used, mut pending) = (BTreeSet::new(), vec![Vec::new()]);
    for _ in 0..MAX_VISITED_STATES {
        let Some(results) = pending.pop() else {
            return Ok(Some(used));
        };
        let evaluation = planner.evaluate(&results)?;
        if !evaluation.is_exact {
            break;
        }
        used.insert(evaluation.get_best_move());
        if let Move::Test(test) = evaluation.get_best_move() {
            let branches = planner.list_branches(&results, test)?;
            pending.extend(
                branches
                    .iter()
                    .map(|branch| append_result(&results, test, branch)),
            );
        }
    }
    Ok(None)
}

fn append_result(
    results: &[(usize, Outcome)],
    test: usize,
    branch: &Branch,
) -> Vec<(usize, Outcome)> {
    [results, &[(test, branch.outcome)]].concat()
}
