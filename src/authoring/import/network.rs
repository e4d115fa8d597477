//! A discrete Bayesian network whose names, sizes and probabilities have been checked.

use super::name_index::NameIndex;
use super::parsed::{Metadata, ParsedNetwork, Table};
use super::rows;
use crate::input::SourceError;
use crate::scenario::limits;
use crate::text::quote_text;

const MAX_NODES: usize = 5_000;

/// The total over all of a network's tables.
const MAX_PROBABILITIES: usize = 2_000_000;

#[derive(Debug)]
pub struct Network {
    pub metadata: Metadata,
    pub nodes: Vec<Node>,
}

#[derive(Debug)]
pub struct Node {
    pub id: String,
    pub states: Vec<String>,
    pub metadata: Metadata,
    pub parents: Vec<usize>,
    /// A row for each combination of the parents' states, the last parent varying fastest.
    pub table: Vec<f64>,
}

impl Network {
    pub(crate) fn from_parsed(parsed: ParsedNetwork) -> Result<Self, SourceError> {
        let names = || parsed.variables.iter().map(|variable| &variable.name);
        let ids = NameIndex::new("node", MAX_NODES, names())?;
        if ids.names().is_empty() {
            return Err(SourceError::new(0..0, "this network has no nodes"));
        }
        let mut states = Vec::new();
        for variable in &parsed.variables {
            if variable.states.is_empty() {
                return Err(variable.name.to_error("has no states"));
            }
            states.push(NameIndex::new(
                "state",
                limits::MAX_RESULTS,
                variable.states.iter(),
            )?);
        }
        let (tables, parents) = resolve_families(&parsed, &ids)?;
        check_size(&tables, &parents, &states)?;
        let mut nodes: Vec<Node> = (parsed.variables.iter().zip(parents))
            .map(|(variable, parents)| Node {
                id: variable.name.text.to_string(),
                states: variable
                    .states
                    .iter()
                    .map(|state| state.text.to_string())
                    .collect(),
                metadata: variable.metadata.clone(),
                parents,
                table: Vec::new(),
            })
            .collect();
        let order = sort_topologically(&nodes).map_err(|node| {
            tables[node]
                .child
                .to_error("is its own ancestor: the network has a cycle")
        })?;
        let mut possible = vec![Vec::new(); nodes.len()];
        for node in order {
            let axis = |&parent: &usize| rows::Axis {
                states: &states[parent],
                possible: &possible[parent],
            };
            let axes: Vec<_> = nodes[node].parents.iter().map(axis).collect();
            let filled = rows::build_table(tables[node], &states[node], &axes)?;
            (nodes[node].table, possible[node]) = (filled.table, filled.possible);
        }
        let metadata = parsed.metadata.clone();
        Ok(Self { metadata, nodes })
    }

    pub(crate) fn list_children(&self) -> Vec<Vec<usize>> {
        list_children(&self.nodes)
    }

    /// Returns a mask of `nodes` and their ancestors.
    pub(crate) fn mask_with_ancestors(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        let mut stack = Vec::from_iter(nodes);
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                stack.extend(&self.nodes[node].parents);
            }
        }
        reached
    }
}

type Families<'a> = (Vec<&'a Table<'a>>, Vec<Vec<usize>>);

/// Returns each node's table and parent indices.
fn resolve_families<'a>(
    parsed: &'a ParsedNetwork,
    ids: &NameIndex,
) -> Result<Families<'a>, SourceError> {
    let find = |name| ids.find_index(name, || "a node of this network".to_owned());
    let mut found = vec![None; parsed.variables.len()];
    for table in &parsed.tables {
        NameIndex::new("parent", MAX_NODES, table.parents.iter())?;
        let child = find(&table.child)?;
        let parents = table
            .parents
            .iter()
            .map(find)
            .collect::<Result<Vec<_>, _>>()?;
        if found[child].replace((table, parents)).is_some() {
            return Err(table.child.to_error("has more than one probability table"));
        }
    }
    (found.into_iter().zip(&parsed.variables))
        .map(|(family, variable)| {
            family.ok_or_else(|| variable.name.to_error("has no table of probabilities"))
        })
        .collect()
}

/// Runs before any table is allocated, since a `default` row can describe an exponentially large
/// one.
fn check_size(
    tables: &[&Table],
    parents: &[Vec<usize>],
    states: &[NameIndex],
) -> Result<(), SourceError> {
    let count = |node: usize| states[node].names().len();
    let size = |node: usize| {
        parents[node]
            .iter()
            .fold(count(node), |n, &p| n.saturating_mul(count(p)))
    };
    let nodes = 0..tables.len();
    if nodes.clone().map(size).fold(0, usize::saturating_add) <= MAX_PROBABILITIES {
        return Ok(());
    }
    let largest = nodes.max_by_key(|&node| size(node)).unwrap_or(0);
    let child = &tables[largest].child;
    let qualifier = if size(largest) == usize::MAX {
        "over "
    } else {
        ""
    };
    let message = format!(
        "the network's tables exceed the limit of {MAX_PROBABILITIES} probabilities; \
         the largest, for {}, has {qualifier}{}",
        quote_text(&child.text),
        size(largest),
    );
    Err(SourceError::new(child.span.clone(), message)
        .with_help("give it fewer parents, or merge states"))
}

fn list_children(nodes: &[Node]) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (child, node) in nodes.iter().enumerate() {
        node.parents
            .iter()
            .for_each(|&parent| children[parent].push(child));
    }
    children
}

/// Returns the nodes in topological order, or else a node on a cycle.
fn sort_topologically(nodes: &[Node]) -> Result<Vec<usize>, usize> {
    let children = list_children(nodes);
    let mut unsorted_parent_counts: Vec<usize> =
        nodes.iter().map(|node| node.parents.len()).collect();
    let mut ready: Vec<usize> = (0..nodes.len())
        .filter(|&node| unsorted_parent_counts[node] == 0)
        .collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop() {
        order.push(node);
        for &child in &children[node] {
            unsorted_parent_counts[child] -= 1;
            if unsorted_parent_counts[child] == 0 {
                ready.push(child);
            }
        }
    }
    let is_unsorted = |&node: &usize| unsorted_parent_counts[node] > 0;
    // Every unsorted node has an unsorted parent, so `nodes.len()` steps upwards end on a cycle.
    let find_unsorted_parent =
        |&node: &usize| nodes[node].parents.iter().copied().find(is_unsorted);
    let mut path = std::iter::successors((0..nodes.len()).find(is_unsorted), find_unsorted_parent);
    path.nth(nodes.len()).map_or(Ok(order), Err)
}
